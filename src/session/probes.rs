//! The tensors that a run reads off the tiles as it goes, each just after the step that completes it.

use std::collections::HashMap;

use crate::compile::Compiled;
use crate::error::Result;
use crate::graph::TensorId;
use crate::sim::Simulator;
use crate::tensor::HostTensor;
use crate::tile::VariableId;

#[derive(Default)]
pub(super) struct Probes {
    /// By step, or under `None` before the first: a tensor, or one variable's part of it.
    due: HashMap<Option<usize>, Vec<(TensorId, Option<VariableId>)>>,
    /// Those parts, with zeros around them, until the rest of their tensor is there.
    parts: Vec<(TensorId, VariableId, HostTensor)>,
}

impl Probes {
    /// Has the simulator pause wherever one of the tensors must be read.
    pub fn new(compiled: &Compiled, simulator: &mut Simulator, tensors: &[TensorId]) -> Self {
        let mut probes = Self::default();
        for &id in tensors.iter().filter(|&&id| compiled.has(id)) {
            let parts = compiled.passing_parts(id).into_iter().map(|(variable, step)| (Some(step), Some(variable)));
            for (step, part) in parts.chain([(compiled.last_write(id), None)]) {
                step.inspect(|&step| simulator.pause_after(step));
                probes.due.entry(step).or_default().push((id, part));
            }
        }
        probes
    }

    pub fn is_due_at_start(&self) -> bool {
        self.due.contains_key(&None)
    }

    /// Gives the tensors that a step has completed, or under `None` those that the run starts with.
    pub fn read(
        &mut self,
        compiled: &Compiled,
        simulator: &mut Simulator,
        step: Option<usize>,
    ) -> Result<Vec<(TensorId, HostTensor)>> {
        let due = if step.is_some() { self.due.get(&step).cloned() } else { self.due.remove(&None) };
        let mut values = Vec::new();
        for (id, part) in due.unwrap_or_default() {
            let mut read =
                |kept: &dyn Fn(_) -> bool| simulator.read(&compiled.program, &compiled.view(id).masked(kept));
            if let Some(part) = part {
                self.parts.push((id, part, read(&|variable| variable == part)?));
                continue;
            }
            let earlier: Vec<_> = self.parts.extract_if(.., |(owner, ..)| *owner == id).collect();
            let rest = read(&|variable| earlier.iter().all(|(_, part, _)| *part != variable))?;
            values.push((id, earlier.iter().try_fold(rest, |whole, (.., part)| overlaid(&whole, part))?));
        }
        Ok(values)
    }
}

/// Each holds zeros where the other has its elements.
fn overlaid(a: &HostTensor, b: &HostTensor) -> Result<HostTensor> {
    let mut bytes = a.spec().buffer()?;
    bytes.extend(a.bytes().iter().zip(b.bytes()).map(|(a, b)| a | b));
    HostTensor::new(a.spec().clone(), bytes)
}
