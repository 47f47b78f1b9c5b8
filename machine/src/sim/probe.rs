//! Probes: reading a value off the tiles, which changes nothing on them.

use bytemuck::{cast_slice, cast_slice_mut};
use foldhash::HashMap;

use super::copies::Cursor;
use super::host::HostCopy;
use super::memory::zeroed;
use super::steps::Executable;
use super::{MemoryHost, Simulator};
use crate::error::Result;
use crate::tensor::HostTensor;
use crate::tile::expand::Site;
use crate::tile::{Context, Program, Variable, VariableId, View};

/// The step and the link of each fused result that has no memory.
pub(super) fn unstored(program: &Program) -> HashMap<VariableId, (usize, usize)> {
    let mut found = HashMap::default();
    for (index, step) in program.steps.iter().enumerate() {
        let links = step.fused().iter().enumerate().filter(|(_, link)| !link.is_stored);
        found.extend(links.map(|(number, link)| (link.variable, (index, number))));
    }
    found
}

impl Simulator {
    /// What a view's addresses hold now. A fused result without memory must be read just after its step.
    pub fn read(&mut self, program: &Program, view: &View) -> Result<HostTensor> {
        let mut host =
            MemoryHost { inputs: Vec::new(), outputs: vec![zeroed("a tensor's value", view.spec().bytes())?] };
        let next = &mut Cursor::default();
        match view.variables().find_map(|id| Some((program.variable(id), *self.unstored.get(&id)?))) {
            Some((variable, (step, link))) => {
                let (shares, starts) = self.tap(program, variable, step, link)?;
                let locate = |site: Site| site.map.shifted(starts[site.tile as usize]);
                let copy = HostCopy::located(&locate, view, false, &mut self.staging)?;
                copy.read(cast_slice(&shares), next, &mut host, 0, &mut self.staging);
            }
            None => {
                let copy = HostCopy::new(&self.memories, view, false, &mut self.staging)?;
                copy.read(self.memories.bytes_mut(), next, &mut host, 0, &mut self.staging);
            }
        }
        HostTensor::new(view.spec(), host.outputs.remove(0))
    }

    /// Has each tile's vertex give a link's result. Gives the shares end to end, and the element where each starts.
    fn tap(
        &mut self,
        program: &Program,
        variable: &Variable,
        step: usize,
        link: usize,
    ) -> Result<(Vec<u64>, Vec<u64>)> {
        let (mut shares, mut starts) =
            (zeroed("a tensor's value", variable.bytes())?, vec![0; program.target.all_tiles() as usize]);
        let beyond_budget = self.expand(program, step..step + 1)?;
        if let Some(Executable::Compute(vertex, calls)) = &self.steps[step] {
            // A context of its own keeps the step's overflows from being counted twice.
            let scratch = std::mem::take(&mut self.context.scratch);
            let (mut context, mut start) =
                (Context { overflow: self.context.overflow, scratch, ..Context::default() }, 0);
            calls.for_each(&mut 0, program.target.all_tiles(), |task| {
                let (first, bytes) = ((start * variable.dtype.bytes()) as usize, variable.bytes_on(task.tile) as usize);
                let share = &mut cast_slice_mut(&mut shares)[first..][..bytes];
                context.dither = self.dithers[step].map(|dither| dither.at(task.tile.into()));
                vertex.probe(link, self.memories.tile_mut(task.tile), task, &mut context, share);
                starts[task.tile as usize] = start;
                start += variable.layout.elements_on(task.tile);
            });
            self.context.scratch = context.scratch;
        }
        beyond_budget.into_iter().for_each(|step| self.steps[step] = None);
        Ok((shares, starts))
    }
}
