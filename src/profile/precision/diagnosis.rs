//! Judges one tensor after another, each in the light of its operands.

use super::order::{operands, reaches_host};
use super::sentences::{describe, earlier_start, noun, turn_to_nan};
use super::{Cause, Evidence, Origin, Status, TensorPrecision};
use crate::graph::{Graph, Tensor, TensorId, TensorKind};
use crate::ops::CAST;
use crate::profile::{Deviation, Inspector};
use crate::tensor::float16::Overflow;
use crate::tensor::{DType, FloatFormat};

/// An error above this leaves fewer than two good digits. One rounding to float16 gives 0.05%.
const TOLERATED_ERROR: f64 = 0.01;
/// What the few roundings within one op can add up to.
const ROUNDING_ULPS: f64 = 4.0;

enum Judgement {
    Sound,
    Begins(Cause),
    Inherits(usize),
}

pub struct Diagnosis<'a> {
    inspector: &'a Inspector<'a>,
    evidence: &'a Evidence<'a>,
    order: &'a [TensorId],
    pub origins: Vec<Origin>,
    /// By tensor: the position in `origins` of its fault.
    faults: Vec<Option<usize>>,
    does_harm: Vec<bool>,
    outputs_are_finite: bool,
}

/// By tensor: whether it is off, and so is everything from it to an output or to a last result.
///
/// The mean of centred values has no correct digit, for one, and yet spoils nothing.
fn does_harm(graph: &Graph, order: &[TensorId], deviations: &[Deviation]) -> Vec<bool> {
    let is_off = |id: TensorId| deviations[id.index()].error() > TOLERATED_ERROR;
    let mut harms = vec![false; deviations.len()];
    for &id in order.iter().rev() {
        let tensor = graph.tensor(id);
        let is_first_result = tensor.producer.is_some_and(|node| graph.node(node).outputs[0] == id);
        let is_last =
            is_first_result && tensor.consumers.is_empty() && !graph.subgraph(tensor.graph).outputs.contains(&id);
        harms[id.index()] = is_off(id) && (harms[id.index()] || is_last || reaches_host(graph, id));
        let operands = if harms[id.index()] { operands(graph, id) } else { Vec::new() };
        for &operand in operands.iter().filter(|&&operand| is_off(operand)) {
            // An epsilon that became 0 is not to blame for a sum whose other term is off.
            let is_weight = matches!(graph.tensor(operand).kind, TensorKind::Variable | TensorKind::Constant);
            harms[operand.index()] |= !is_weight || operands.iter().all(|&other| other == operand || !is_off(other));
        }
    }
    harms
}

impl<'a> Diagnosis<'a> {
    /// `order` is that in which the tensors will be examined.
    pub fn new(inspector: &'a Inspector<'a>, evidence: &'a Evidence<'a>, order: &'a [TensorId]) -> Self {
        let (graph, deviations) = (inspector.graph, evidence.deviations);
        let outputs_are_finite =
            order.iter().all(|&id| deviations[id.index()].non_finite() == 0 || !reaches_host(graph, id));
        let (faults, does_harm) = (vec![None; order.len()], does_harm(graph, order, deviations));
        Self { inspector, evidence, order, origins: Vec::new(), faults, does_harm, outputs_are_finite }
    }

    fn tensor(&self, id: TensorId) -> &Tensor {
        self.inspector.graph.tensor(id)
    }

    fn deviation(&self, id: TensorId) -> &Deviation {
        &self.evidence.deviations[id.index()]
    }

    fn operands(&self, id: TensorId) -> Vec<TensorId> {
        operands(self.inspector.graph, id)
    }

    fn op(&self, id: TensorId) -> Option<String> {
        self.tensor(id).producer.map(|node| self.inspector.graph.node(node).name.clone())
    }

    pub fn examine(&mut self, id: TensorId) -> TensorPrecision {
        let overflows = self.overflows(id);
        let status = match self.judge(id, overflows) {
            Judgement::Sound => Status::Ok,
            Judgement::Inherits(fault) => {
                self.faults[id.index()] = Some(fault);
                self.note_first_nan(id, fault);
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
            is_output: reaches_host(self.inspector.graph, id),
            status,
            origin: self.faults[id.index()].map(|fault| self.origins[fault].tensor.clone()),
        }
    }

    /// An infinity may be harmless until some op makes NaN of it, so the origin names that op too.
    fn note_first_nan(&mut self, id: TensorId, fault: usize) {
        let (graph, operands) = (self.inspector.graph, self.operands(id));
        let is_new = self.deviation(id).nans > 0 && operands.iter().all(|&operand| self.deviation(operand).nans == 0);
        let infinite = operands.iter().find_map(|&operand| self.deviation(operand).first_non_finite);
        let origin = &mut self.origins[fault];
        if let (true, None, Some(node), Some(infinite)) =
            (is_new, &origin.first_nan, graph.tensor(id).producer, infinite)
        {
            origin.first_nan = Some(graph.tensor(id).name.clone());
            origin.summary += &turn_to_nan(graph.node(node), infinite.value);
        }
    }

    /// The input or weight that a tensor is a cast of.
    fn cast_source(&self, id: TensorId) -> Option<&Tensor> {
        let node = self.inspector.graph.node(self.tensor(id).producer?);
        Some(self.tensor(*node.inputs.get(0)?)).filter(|source| node.is(&CAST) && source.producer.is_none())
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
        if !self.does_harm[id.index()] {
            return Judgement::Sound;
        }
        // Among subnormals, the spacing alone accounts for the error.
        let is_subnormal = |format: FloatFormat| {
            found.largest_reference < format.least_normal && found.absolute <= ROUNDING_ULPS * format.ulp(0.0)
        };
        let underflows = tensor.spec.dtype.float_format().is_some_and(is_subnormal);
        Judgement::Begins(if underflows { Cause::Underflow } else { Cause::Digits })
    }

    /// An infinity that float64 has too, as in a mask, is no fault if every output is finite.
    fn is_harmless_infinity(&self, id: TensorId) -> bool {
        self.deviation(id).nans == 0 && self.deviation(id).error() <= TOLERATED_ERROR && self.outputs_are_finite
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
        let float32_from = if is_exact { Vec::new() } else { self.float32_from(id, cause) };
        let who = match self.cast_source(id).filter(|_| cause != Cause::NonFinite) {
            Some(source) => Some(format!("The {} {}", noun(source.kind), source.name)),
            None => self.op(id),
        };
        Origin {
            tensor: tensor.name.clone(),
            op: self.op(id),
            cause,
            count,
            index: element.map(|element| element.index),
            tile: element.map(|element| self.inspector.compiled.view(id).owner(element.index)),
            first_nan: None,
            summary: describe(tensor, who, found, cause, count, element) + &earlier_start(tensor, &float32_from),
            float32_from,
        }
    }

    /// A loss of digits lays bare the roundings before it, so its repair begins where they did.
    fn float32_from(&self, id: TensorId, cause: Cause) -> Vec<String> {
        let graph = self.inspector.graph;
        let is_half = |id: TensorId| self.tensor(id).spec.dtype == DType::Float16;
        let contributes = |id: TensorId| {
            self.deviation(id).absolute > 0.0 && (cause != Cause::Overflow || self.faults[id.index()].is_some())
        };
        let mut matters = vec![false; graph.tensors().len()];
        matters[id.index()] = true;
        for &other in self.order.iter().rev() {
            if matters[other.index()] {
                self.operands(other).into_iter().for_each(|operand| matters[operand.index()] |= contributes(operand));
            }
        }
        let (mut is_covered, mut from) = (vec![false; matters.len()], Vec::new());
        for &other in self.order {
            let operands = self.operands(other);
            is_covered[other.index()] = operands.iter().any(|operand| is_covered[operand.index()]);
            let is_narrow = is_half(other) || (other == id && operands.into_iter().any(is_half));
            if matters[other.index()] && is_narrow && !is_covered[other.index()] {
                is_covered[other.index()] = true;
                from.push(self.tensor(other).name.clone());
            }
        }
        from
    }
}
