//! Where a run's numbers went wrong: the origin of each fault, apart from what inherits it.

use serde::Serialize;
use ts_rs::TS;

use super::deviation::{Deviation, Witness};
use super::words::{grouped, listed, number, percent, plural};
use super::{Inspector, OverflowReport};
use crate::graph::{Tensor, TensorId};
use crate::tensor::DType;
use crate::tensor::float16::Overflow;
use crate::tensor::shape::unflatten;

/// An error above this leaves fewer than two good digits. One rounding to float16 gives 0.05%.
const TOLERATED_ERROR: f64 = 0.01;

#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct Precision {
    pub summary: String,
    /// Whether there was a float64 run to compare with. If not, `notice` says why.
    pub compared: bool,
    pub notice: Option<String>,
    /// Both are in the order of execution.
    pub origins: Vec<Origin>,
    pub tensors: Vec<TensorPrecision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Overflow,
    /// NaN or infinity from finite operands, or in an input.
    NonFinite,
    Underflow,
    Digits,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Origin {
    pub tensor: String,
    /// An input or a weight has none.
    pub op: Option<String>,
    pub cause: Cause,
    /// The overflows, the values that are not finite, or the zeros from underflow.
    pub count: u64,
    /// The flat index and the tile of the first such element, or else of the worst.
    pub index: Option<u64>,
    pub tile: Option<u32>,
    pub summary: String,
    /// What to give `toFloat32`. It is empty if float32 cannot help.
    pub float32_from: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "PrecisionStatus")]
pub enum Status {
    Ok,
    Origin,
    Inherits,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TensorPrecision {
    pub name: String,
    pub op: Option<String>,
    pub dtype: DType,
    pub count: u64,
    /// The largest finite magnitude, and the largest that the float type holds.
    pub largest: f64,
    pub limit: Option<f64>,
    /// Counted as they happened, inside its op too.
    pub overflows: u64,
    pub underflows: u64,
    pub nans: u64,
    pub infinities: u64,
    /// `absoluteError` over the largest magnitude in float64.
    pub error: Option<f64>,
    /// The largest error, and the flat index of its element.
    pub absolute_error: Option<f64>,
    pub worst_index: Option<u64>,
    /// The largest error in units of the last place.
    pub ulps: Option<f64>,
    pub is_output: bool,
    pub status: Status,
    /// The tensor at which its fault began.
    pub origin: Option<String>,
}

/// What a precision run saw.
pub struct Evidence<'a> {
    /// By tensor.
    pub deviations: &'a [Deviation],
    pub overflows: &'a [OverflowReport],
    pub mode: Overflow,
    /// Why there was no float64 run.
    pub notice: Option<&'a str>,
}

struct Diagnosis<'a> {
    inspector: &'a Inspector<'a>,
    evidence: &'a Evidence<'a>,
    origins: Vec<Origin>,
    /// By tensor: the position in `origins` of its fault.
    faults: Vec<Option<usize>>,
}

impl Inspector<'_> {
    pub fn precision(&self, evidence: &Evidence<'_>) -> Precision {
        let graph = self.graph;
        let mut diagnosis =
            Diagnosis { inspector: self, evidence, origins: Vec::new(), faults: vec![None; graph.tensors().len()] };
        let mut tensors = Vec::new();
        let mut is_listed = vec![false; graph.tensors().len()];
        // An input or a weight comes just before the op that first reads it.
        let by_op = graph.nodes().flat_map(|(_, node)| node.inputs.present().chain(&node.outputs).copied());
        for id in by_op.chain(graph.tensors().map(|(id, _)| id)) {
            if !std::mem::replace(&mut is_listed[id.index()], true) {
                tensors.push(diagnosis.examine(id));
            }
        }
        let (origins, notice) = (diagnosis.origins, evidence.notice.map(str::to_owned));
        Precision { summary: summarise(&origins, &tensors), compared: notice.is_none(), notice, origins, tensors }
    }
}

impl Diagnosis<'_> {
    fn tensor(&self, id: TensorId) -> &Tensor {
        self.inspector.graph.tensor(id)
    }

    fn deviation(&self, id: TensorId) -> &Deviation {
        &self.evidence.deviations[id.index()]
    }

    fn operands(&self, id: TensorId) -> Vec<TensorId> {
        let node = self.tensor(id).producer.map(|node| self.inspector.graph.node(node));
        node.map_or_else(Vec::new, |node| node.inputs.present().copied().collect())
    }

    fn op(&self, id: TensorId) -> Option<String> {
        self.tensor(id).producer.map(|node| self.inspector.graph.node(node).name.clone())
    }

    fn examine(&mut self, id: TensorId) -> TensorPrecision {
        let overflows = self.overflows(id);
        let status = match self.judge(id, overflows) {
            Judgement::Sound => Status::Ok,
            Judgement::Inherits(fault) => {
                self.faults[id.index()] = Some(fault);
                Status::Inherits
            }
            Judgement::Begins(cause) => {
                self.faults[id.index()] = Some(self.origins.len());
                self.origins.push(self.origin(id, cause, overflows));
                Status::Origin
            }
        };
        let (tensor, found, compared) = (self.tensor(id), self.deviation(id), self.evidence.notice.is_none());
        TensorPrecision {
            name: tensor.name.clone(),
            op: self.op(id),
            dtype: tensor.spec.dtype,
            count: tensor.spec.elements(),
            largest: found.largest,
            limit: tensor.spec.dtype.float_format().map(|format| format.largest),
            overflows,
            underflows: found.underflows,
            nans: found.nans,
            infinities: found.infinities,
            error: compared.then(|| found.error()),
            absolute_error: compared.then_some(found.absolute),
            worst_index: found.worst.map(|worst| worst.index),
            ulps: compared.then_some(found.ulps),
            is_output: self.inspector.graph.outputs().contains(&id),
            status,
            origin: self.faults[id.index()].map(|fault| self.origins[fault].tensor.clone()),
        }
    }

    /// An op's overflows go to the first of its results that shows any, or else to its first.
    fn overflows(&self, id: TensorId) -> u64 {
        let Some(node) = self.tensor(id).producer.map(|node| self.inspector.graph.node(node)) else {
            return self.deviation(id).beyond;
        };
        let shown = node.outputs.iter().find(|&&output| self.deviation(output).beyond > 0);
        let of_op = self.evidence.overflows.iter().filter(|report| report.op == node.name);
        if *shown.unwrap_or(&node.outputs[0]) == id { of_op.map(|report| report.count).sum() } else { 0 }
    }

    fn judge(&self, id: TensorId, overflows: u64) -> Judgement {
        let (graph, tensor, found) = (self.inspector.graph, self.tensor(id), self.deviation(id));
        let siblings = tensor.producer.map_or(&[][..], |node| &graph.node(node).outputs);
        let operands = self.operands(id);
        let fault_among = |tensors: &[TensorId], shows: &dyn Fn(TensorId, Cause) -> bool| {
            let faults = tensors.iter().filter_map(|&other| Some((other, self.faults[other.index()]?)));
            faults.filter(|&(other, fault)| shows(other, self.origins[fault].cause)).map(|(_, fault)| fault).min()
        };
        let begins = |fault: Option<usize>, cause| fault.map_or(Judgement::Begins(cause), Judgement::Inherits);
        if overflows > 0 {
            // Infinity and NaN cause no further overflow, but a saturated value does.
            let is_saturated = |_, cause| self.evidence.mode == Overflow::Saturate && cause == Cause::Overflow;
            return begins(fault_among(&operands, &is_saturated), Cause::Overflow);
        }
        let of_op = fault_among(siblings, &|_, _| true);
        if found.non_finite() > 0 {
            if self.is_harmless_infinity(id) {
                return Judgement::Sound;
            }
            let inherited = fault_among(&operands, &|other, _| self.deviation(other).non_finite() > 0).or(of_op);
            // The simulator counts float16's overflows alone. Those of float32 show against float64.
            let overflowed = found.first_beyond.is_some_and(|element| element.reference.is_some());
            return begins(inherited, if overflowed { Cause::Overflow } else { Cause::NonFinite });
        }
        if found.error() <= TOLERATED_ERROR {
            return Judgement::Sound;
        }
        if let Some(fault) = fault_among(&operands, &|_, _| true).or(of_op) {
            return Judgement::Inherits(fault);
        }
        // A norm's mean, say, which nobody asked for.
        if siblings.first().is_some_and(|&first| first != id)
            && tensor.consumers.is_empty()
            && !graph.outputs().contains(&id)
        {
            return Judgement::Sound;
        }
        let least_normal = tensor.spec.dtype.float_format().map_or(0.0, |format| format.least_normal);
        let is_tiny = found.largest.max(found.largest_reference) < least_normal;
        Judgement::Begins(if is_tiny { Cause::Underflow } else { Cause::Digits })
    }

    /// An infinity that float64 has too, as in a mask, is no fault if every output is finite.
    fn is_harmless_infinity(&self, id: TensorId) -> bool {
        let outputs_are_finite =
            self.inspector.graph.outputs().iter().all(|&output| self.deviation(output).non_finite() == 0);
        self.deviation(id).nans == 0 && self.deviation(id).error() <= TOLERATED_ERROR && outputs_are_finite
    }

    fn origin(&self, id: TensorId, cause: Cause, overflows: u64) -> Origin {
        let (tensor, found) = (self.tensor(id), self.deviation(id));
        let (count, element) = match cause {
            Cause::Overflow if overflows == 0 => (found.beyond, found.first_beyond),
            Cause::Overflow => (overflows, found.first_beyond.or(found.worst)),
            Cause::NonFinite => (found.non_finite(), found.first_non_finite),
            Cause::Underflow | Cause::Digits => (found.underflows, found.worst),
        };
        let is_exact = cause == Cause::NonFinite && self.evidence.notice.is_none() && found.absolute.is_finite();
        Origin {
            tensor: tensor.name.clone(),
            op: self.op(id),
            cause,
            count,
            index: element.map(|element| element.index),
            tile: element.map(|element| self.inspector.compiled.view(id).owner(element.index)),
            summary: self.describe(id, cause, count, element),
            float32_from: if is_exact { Vec::new() } else { self.float32_from(id, cause) },
        }
    }

    /// A loss of digits lays bare the roundings before it, so its repair begins where they did.
    fn float32_from(&self, id: TensorId, cause: Cause) -> Vec<String> {
        let graph = self.inspector.graph;
        let is_half = |id: TensorId| self.tensor(id).spec.dtype == DType::Float16;
        let contributes = |id: TensorId| {
            let is_rounded = cause != Cause::Overflow && self.tensor(id).producer.is_some();
            self.deviation(id).absolute > 0.0 && (is_rounded || self.faults[id.index()].is_some())
        };
        let mut matters = vec![false; graph.tensors().len()];
        matters[id.index()] = true;
        for (other, _) in graph.tensors().rev() {
            if matters[other.index()] {
                self.operands(other).into_iter().for_each(|operand| matters[operand.index()] |= contributes(operand));
            }
        }
        let (mut is_covered, mut from) = (vec![false; matters.len()], Vec::new());
        for (other, tensor) in graph.tensors() {
            let operands = self.operands(other);
            is_covered[other.index()] = operands.iter().any(|operand| is_covered[operand.index()]);
            let is_narrow = is_half(other) || (other == id && operands.into_iter().any(is_half));
            if matters[other.index()] && is_narrow && !is_covered[other.index()] {
                is_covered[other.index()] = true;
                from.push(tensor.name.clone());
            }
        }
        from
    }

    fn describe(&self, id: TensorId, cause: Cause, count: u64, element: Option<Witness>) -> String {
        let (Tensor { name, spec, .. }, found, op) = (self.tensor(id), self.deviation(id), self.op(id));
        let (dtype, who) = (spec.dtype, op.as_ref().unwrap_or(name));
        let at =
            element.map_or_else(String::new, |element| format!("{name}{:?}", unflatten(&spec.shape, element.index)));
        let exact = element.and_then(|element| element.reference).map(|exact| number(exact, 4));
        let format = dtype.float_format();
        match cause {
            Cause::Overflow if found.beyond == 0 => {
                format!("{who} overflows float16 inside the op, {}, on the way to {name}.", plural(count, "time"))
            }
            Cause::Overflow => {
                let limit = number(format.map_or(0.0, |format| format.largest), 4);
                let value = exact.map_or_else(|| "is out of range".to_owned(), |exact| format!("should be {exact}"));
                format!(
                    "{who} overflows {dtype} in {}: {at} {value}, and the limit is {limit}.",
                    plural(count, "element")
                )
            }
            Cause::NonFinite if op.is_none() => {
                format!("{name} already holds {}, from {at}.", non_finite(found.nans, found.infinities))
            }
            Cause::NonFinite => {
                format!("{who} makes {} from finite operands, first at {at}.", non_finite(found.nans, found.infinities))
            }
            Cause::Underflow => format!(
                "{who} underflows {dtype}: {at} should be {}, and digits are lost below {}.",
                exact.unwrap_or_default(),
                number(format.map_or(0.0, |format| format.least_normal), 2)
            ),
            Cause::Digits => format!(
                "{who} loses digits: {at} is {} and should be {}.",
                number(element.map_or(0.0, |element| element.value), 4),
                exact.unwrap_or_default()
            ),
        }
    }
}

enum Judgement {
    Sound,
    Begins(Cause),
    Inherits(usize),
}

fn non_finite(nans: u64, infinities: u64) -> String {
    let nans = (nans > 0).then(|| format!("{} NaN", grouped(nans)));
    listed(&nans.into_iter().chain((infinities > 0).then(|| plural(infinities, "infinite value"))).collect::<Vec<_>>())
}

fn summarise(origins: &[Origin], tensors: &[TensorPrecision]) -> String {
    let outputs = || tensors.iter().filter(|tensor| tensor.is_output);
    let worst = outputs().filter_map(|tensor| Some((tensor, tensor.error?))).max_by(|a, b| a.1.total_cmp(&b.1));
    let spoilt = outputs().find(|tensor| tensor.nans + tensor.infinities > 0);
    let Some(first) = origins.first() else {
        return match worst {
            None => "No overflow, and no NaN.".to_owned(),
            Some((_, 0.0)) => "No overflow, and the outputs equal those of float64.".to_owned(),
            Some((_, error)) => format!("No overflow, and the outputs are within {} of float64.", percent(error)),
        };
    };
    let effect = match (spoilt, worst) {
        (Some(output), _) => format!(" {} has {}.", output.name, non_finite(output.nans, output.infinities)),
        (_, Some((output, error))) if error.is_finite() => format!(" {} is off by {}.", output.name, percent(error)),
        _ => String::new(),
    };
    format!("{}{effect}", first.summary)
}
