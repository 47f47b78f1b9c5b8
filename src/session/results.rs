//! What a run left behind: values, their errors, and overflows.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::Session;
use super::run::State;
use crate::error::{Code, Result, bail, refusal};
use crate::graph::{Aliases, GraphId, TensorId};
use crate::profile::{Evidence, OverflowReport, Precision, Quantity};
use crate::sim::Simulator;
use crate::tensor::HostTensor;
use crate::tensor::shape::{flat_index, unflatten};

/// How many tensors that had to be read from the tiles or worked out are kept for the next question.
const RECENT_KEPT: usize = 3;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ElementReport {
    pub tile: u32,
    pub flat_index: u64,
    /// The step that completes the tensor.
    pub step: Option<usize>,
    /// The largest value of the tensor's float type.
    pub limit: Option<f64>,
    /// If a run kept it.
    pub value: Option<f64>,
    /// These four need a precision run.
    pub reference: Option<f64>,
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
    pub ulps: Option<f64>,
    /// What an element-wise op made it from.
    pub operands: Option<Vec<OperandElement>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct OperandElement {
    pub operand: &'static str,
    pub tensor: String,
    pub index: Vec<u64>,
    pub value: Option<f64>,
}

impl Session {
    /// The value of an output, a variable, a constant or a watched tensor in the last run.
    pub fn value(&mut self, name: &str) -> Result<HostTensor> {
        let id = self.graph.find(name)?.id;
        if let Some(probed) = self.probed.get(&id) {
            return Ok(probed.clone());
        }
        let tensor = self.graph.tensor(id);
        if let Some(data) = tensor.data.as_ref().filter(|_| self.simulator.is_none() || !self.compiled.has(id)) {
            return Ok(data.clone());
        }
        let (is_stored, is_finished) = (tensor.data.is_some(), matches!(self.state, State::Finished));
        let Some(simulator) = self.simulator.as_mut().filter(|_| is_stored || is_finished) else {
            return Err(refusal!(InvalidState, "\"{name}\" has no value until a run has finished").about(name));
        };
        if !is_stored && !tensor.is_output {
            let advice = match tensor.graph {
                GraphId::MAIN => "watch it, or make it an output",
                _ => "watch it. It is kept if its graph runs, and in a repeat only if it runs in the last pass",
            };
            return Err(refusal!(InvalidState, "\"{name}\" was not kept; {advice}").about(name));
        }
        simulator.read(&self.compiled.program, self.compiled.view(id))
    }

    /// As [`Self::value`], or its float64 value or error. A view asks again at every pan, so it is kept.
    pub fn quantity(&mut self, name: &str, quantity: Quantity) -> Result<HostTensor> {
        let key = (self.graph.find(name)?.id, quantity);
        let tensor = match (self.recent.iter().position(|(known, _)| *known == key), quantity) {
            (Some(position), _) => self.recent.remove(position).1,
            (None, Quantity::Values) if self.probed.contains_key(&key.0) => return self.value(name),
            (None, Quantity::Values) => self.value(name)?,
            (None, Quantity::Reference) => return self.twin()?.quantity(name, Quantity::Values),
            (None, _) => quantity
                .of_tensor(&self.quantity(name, Quantity::Values)?, &self.quantity(name, Quantity::Reference)?)?,
        };
        self.recent.insert(0, (key, tensor.clone()));
        self.recent.truncate(RECENT_KEPT);
        Ok(tensor)
    }

    pub fn element(&mut self, name: &str, index: &[u64]) -> Result<ElementReport> {
        let id = self.graph.find(name)?.id;
        let view = self.compiled.view(id);
        let (flat_index, format) = (flat_index(view.shape(), index)?, view.dtype().float_format());
        let (tile, step) = (view.owner(flat_index), self.compiled.last_write(id));
        let value = self.one(name, Quantity::Values, flat_index)?;
        let reference = self.one(name, Quantity::Reference, flat_index)?;
        let error = |quantity: Quantity| Some(quantity.of(value?, reference?, format));
        Ok(ElementReport {
            tile,
            flat_index,
            step,
            limit: format.map(|format| format.largest),
            value,
            reference,
            absolute: error(Quantity::Absolute),
            relative: error(Quantity::Relative),
            ulps: error(Quantity::Ulps),
            operands: self.operands(id, index)?,
        })
    }

    /// The float16 overflows of the current or last run, by op in the order that they began.
    pub fn overflows(&self) -> Vec<OverflowReport> {
        let by_step = self.simulator.as_ref().map_or(&[][..], Simulator::overflows);
        OverflowReport::by_op(&self.compiled.program, by_step)
    }

    pub fn overflows_by_tile(&self) -> Vec<u64> {
        let none = || vec![0; self.compiled.program.target.all_tiles() as usize];
        self.simulator.as_ref().map_or_else(none, |simulator| simulator.overflows_by_tile().to_vec())
    }

    /// Every tensor's error in the last run, and where each fault began.
    pub fn precision(&self) -> Result<Precision> {
        let (Some(study), State::Finished) = (&self.study, &self.state) else { bail!(InvalidState, "{NO_STUDY}") };
        let notice = study.twin.as_ref().err().map(String::as_str);
        let evidence =
            Evidence { deviations: &study.deviations, overflows: &self.overflows(), mode: self.overflow, notice };
        Ok(self.inspector().precision(&evidence))
    }

    fn twin(&mut self) -> Result<&mut Self> {
        let (Some(study), State::Finished) = (&mut self.study, &self.state) else { bail!(InvalidState, "{NO_STUDY}") };
        study.twin.as_deref_mut().map_err(|notice| refusal!(InvalidState, "{notice}"))
    }

    /// `None` if the run did not keep it.
    fn one(&mut self, name: &str, quantity: Quantity, flat_index: u64) -> Result<Option<f64>> {
        match self.quantity(name, quantity) {
            Err(error) if error.code == Code::InvalidState => Ok(None),
            tensor => Ok(Some(tensor?.value(flat_index as usize))),
        }
    }

    fn operands(&mut self, id: TensorId, index: &[u64]) -> Result<Option<Vec<OperandElement>>> {
        let node = self.graph.tensor(id).producer.map(|node| self.graph.node(node).clone());
        let Some(node) = node.filter(|node| node.op.is_elementwise()) else { return Ok(None) };
        let aliases = Aliases::of(&self.graph);
        let element = |(position, &operand): (usize, &TensorId)| {
            let source = self.graph.tensor(operand);
            let (tensor, shape) = (source.name.clone(), source.spec.shape.clone());
            let mut at = unflatten(&shape, 0);
            for ((at, size), own) in at.iter_mut().zip(&shape).rev().zip(index.iter().rev()) {
                *at = own % size;
            }
            // The tiles no longer hold what was read from a tensor that is written in place.
            let is_known = aliases.writers(operand).is_empty();
            let value = self.one(&tensor, Quantity::Values, flat_index(&shape, &at)?)?.filter(|_| is_known);
            Ok(OperandElement { operand: node.schema.operand(position).name, tensor, index: at, value })
        };
        node.inputs.positions().map(element).collect::<Result<_>>().map(Some)
    }
}

const NO_STUDY: &str = "errors against float64 need a finished run with the option precision";
