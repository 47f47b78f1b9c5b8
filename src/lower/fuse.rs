//! Fuses a map with the maps just before it, if it reads their results where they lie.
//!
//! The earlier steps are taken back and made again as one. Which results need memory is known
//! only at the end: those that nothing else reads get none.

use std::collections::HashMap;
use std::rc::Rc;

use super::Lowering;
use crate::error::Result;
use crate::tile::{Action, Compute, ComputeSet, Fused, Outputs, Placement, Program, Tasks, VariableId, View};
use crate::vertex::{Chain, Feed, Link, Map};

/// A probe of a link evaluates all the links before it.
const MAX_LINKS: usize = 8;
/// A chain's messages are all live at once, so more would cost more memory than fusing saves.
const MAX_FETCHED_INPUTS: usize = 2;

/// The maps of one compute set.
#[derive(Clone)]
struct Maps {
    work: Placement,
    inputs: Vec<View>,
    links: Vec<Link>,
    /// These two are by link.
    results: Vec<View>,
    ops: Vec<Option<usize>>,
}

#[derive(Default)]
pub struct Fusion {
    /// The compute sets of maps that end the program so far, each with the step count before its steps.
    open: Vec<(Maps, usize)>,
    /// The step count after them.
    end: usize,
    /// By the variable of the last link.
    chains: HashMap<VariableId, Maps>,
    /// The step count of each [`Mark`], in rising order.
    marks: Vec<usize>,
}

/// A place in the program, which moves to the end of a chain that takes in the steps before it.
#[derive(Clone, Copy)]
pub struct Mark(usize);

fn variable_of(result: &View) -> VariableId {
    result.variables().next().expect("a map's result is a variable")
}

impl Maps {
    /// The maps with one more, or `None` if that one reads a result other than where it lies.
    fn with(mut self, map: &Map, inputs: &[View], result: &View, op: Option<usize>) -> Option<Self> {
        let mut operands = Vec::new();
        for input in inputs.iter().map(|input| input.broadcast(&self.work.shape)) {
            let link = self.results.iter().position(|result| input.variables().any(|id| id == variable_of(result)));
            operands.push(match (link, self.inputs.iter().position(|known| *known == input)) {
                (Some(link), _) if input == self.results[link].broadcast(&self.work.shape) => Feed::Link(link),
                (Some(_), _) => return None,
                (None, Some(known)) => Feed::Input(known),
                (None, None) => {
                    self.inputs.push(input);
                    Feed::Input(self.inputs.len() - 1)
                }
            });
        }
        self.links.push(Link { map: map.clone(), operands, dtype: result.dtype() });
        self.results.push(result.clone());
        self.ops.push(op);
        Some(self)
    }

    /// The maps with all of some later ones, if those read one of their results and the whole is worth it.
    fn joined(&self, later: &Self) -> Option<Self> {
        let is_result = |id| self.results.iter().any(|result| variable_of(result) == id);
        later.inputs.iter().flat_map(View::variables).find(|&id| is_result(id))?;
        let mut joined = self.clone();
        for (number, link) in later.links.iter().enumerate() {
            let view_of = |operand: &Feed| match *operand {
                Feed::Input(input) => later.inputs[input].clone(),
                Feed::Link(earlier) => later.results[earlier].clone(),
            };
            let inputs: Vec<View> = link.operands.iter().map(view_of).collect();
            joined = joined.with(&link.map, &inputs, &later.results[number], later.ops[number])?;
        }
        Some(joined).filter(Self::is_worth_fusing)
    }

    fn is_worth_fusing(&self) -> bool {
        let (next, earlier) = self.links.split_last().expect("there is a link");
        let is_fetched = |input: &&View| {
            let is_small =
                (0..input.shape().len()).any(|axis| input.shape()[axis] > 1 && input.is_broadcast_along(axis));
            !is_small && input.placement().is_none_or(|placement| placement.layout != self.work.layout)
        };
        earlier.len() < MAX_LINKS
            && earlier.iter().all(|link| link.can_feed(&next.map))
            && self.inputs.iter().filter(is_fetched).count() <= MAX_FETCHED_INPUTS
    }

    /// The op of the costliest link, which the step is credited to.
    fn main_op(&self) -> Option<usize> {
        let costs = self.links.iter().map(|link| link.map.cycles_per_element()).zip(&self.ops);
        costs.reduce(|most, next| if next.0 > most.0 { next } else { most }).and_then(|(_, op)| *op)
    }
}

impl Lowering {
    /// Evaluates a map into `result`, a new variable with the placement `work`.
    pub(super) fn map_fused(&mut self, map: Map, inputs: &[View], result: &View, work: Placement) -> Result<()> {
        let (op, mut begin, fusion) = (self.builder.op_index(), self.builder.step_count(), &mut self.fusion);
        if !self.builder.ends_with_step(fusion.end) || fusion.open.last().is_some_and(|(maps, _)| maps.work != work) {
            fusion.open.clear();
        }
        let none = Maps { work, inputs: Vec::new(), links: Vec::new(), results: Vec::new(), ops: Vec::new() };
        let mut maps = none.with(&map, inputs, result, op).expect("there is no result to read");
        // In `a * x + b * y`, the sum joins the second product, and then both join the first.
        while let Some((earlier, first)) = fusion.open.last()
            && let Some(joined) = earlier.joined(&maps)
        {
            fusion.chains.remove(&variable_of(&earlier.results[earlier.results.len() - 1]));
            (maps, begin) = (joined, *first);
            fusion.open.pop();
        }
        if maps.links.len() == 1 {
            self.map_into(map, inputs, std::slice::from_ref(result))?;
        } else {
            self.remake(begin, &maps)?;
            self.fusion.chains.insert(variable_of(result), maps.clone());
        }
        self.fusion.open.push((maps, begin));
        self.fusion.end = self.builder.step_count();
        Ok(())
    }

    /// Replaces the steps from `begin` on with those of a chain.
    fn remake(&mut self, begin: usize, maps: &Maps) -> Result<()> {
        self.builder.retract(begin);
        let names: Vec<&str> = maps.links.iter().map(|link| link.map.name).collect();
        let set =
            ComputeSet::new(&names.join(" + "), Chain::new(&maps.links, |_| true), maps.work.clone(), &maps.inputs);
        let op = self.builder.begin_op(maps.main_op());
        let added = self.builder.compute(set, &maps.results);
        self.builder.begin_op(op);
        let end = self.builder.step_count();
        self.fusion.marks.iter_mut().rev().take_while(|count| **count > begin).for_each(|count| *count = end);
        added
    }

    /// The place after the steps so far.
    pub fn mark(&mut self) -> Mark {
        self.fusion.marks.push(self.builder.step_count());
        Mark(self.fusion.marks.len() - 1)
    }
}

impl Fusion {
    pub fn steps_before(&self, mark: Mark) -> usize {
        self.marks[mark.0]
    }

    /// Takes the memory from the results that only their own chain reads, but for those in `pinned`.
    pub fn drop_stores(&self, program: &mut Program, pinned: impl Iterator<Item = VariableId>) {
        let mut uses = vec![0; program.variables.len()];
        let by_steps = program.steps.iter().flat_map(|step| step.reads().into_iter().chain(step.writes()));
        by_steps.chain(pinned).for_each(|id| uses[id.index()] += 1);
        for step in &mut program.steps {
            let Action::Compute(Compute {
                vertex,
                tasks: Tasks::Blocks { outputs: Outputs::Views(views), .. },
                fused,
                ..
            }) = &mut step.action
            else {
                continue;
            };
            let chain = views.last().and_then(|last| self.chains.get(&last.variables().next()?));
            // A later step may write the same variable in place.
            let Some(maps) = chain.filter(|maps| maps.results.len() == views.len()) else { continue };
            let link = |(number, (result, &op)): (usize, (&View, &Option<usize>))| {
                let variable = variable_of(result);
                Fused { op, variable, is_stored: number + 1 == maps.links.len() || uses[variable.index()] > 1 }
            };
            *fused = maps.results.iter().zip(&maps.ops).enumerate().map(link).collect();
            *vertex = Rc::new(Chain::new(&maps.links, |link| fused[link].is_stored));
            let mut links = fused.iter();
            views.retain(|_| links.next().is_some_and(|link| link.is_stored));
        }
    }
}
