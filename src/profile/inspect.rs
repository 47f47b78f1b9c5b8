//! Detail on demand. Each report extends [`Inspector`] in a file of its own.

use std::ops::Range;

use super::traffic::RecentPairs;
use crate::compile::Compiled;
use crate::error::{Result, bail, ensure, refusal};
use crate::graph::Graph;
use crate::tile::Step;

pub struct Inspector<'a> {
    pub(super) graph: &'a Graph,
    pub(super) compiled: &'a Compiled,
    pub(super) recent: &'a RecentPairs,
}

/// The part of a run that a report covers.
#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    Run,
    Op(&'a str),
    /// One execution of a step.
    Step(usize),
}

impl<'a> Scope<'a> {
    pub fn new(step: Option<usize>, op: Option<&'a str>) -> Result<Self> {
        Ok(match (step, op) {
            (None, None) => Self::Run,
            (None, Some(op)) => Self::Op(op),
            (Some(step), None) => Self::Step(step),
            (Some(_), Some(_)) => bail!(InvalidOption, "give a step or an op, not both"),
        })
    }
}

/// A half-open range that was asked for, within `0..count`. By default it is all of that.
pub(super) fn clip(name: &str, range: Option<[usize; 2]>, count: usize) -> Result<Range<usize>> {
    let [begin, end] = range.unwrap_or([0, count]);
    ensure!(begin <= end, InvalidOption, "{name} must be [begin, end], found [{begin}, {end}]");
    Ok(begin.min(count)..end.min(count))
}

impl<'a> Inspector<'a> {
    pub fn new(graph: &'a Graph, compiled: &'a Compiled, recent: &'a RecentPairs) -> Self {
        Self { graph, compiled, recent }
    }

    /// The numbers of a scope's steps, each with the number of its executions.
    pub(super) fn executions(&self, scope: Scope<'_>) -> Result<Vec<(usize, u64)>> {
        let steps = &self.compiled.program.steps;
        let executed = |step: usize| (step, steps[step].repeats);
        Ok(match scope {
            Scope::Step(step) => self.step(step).map(|_| vec![(step, 1)])?,
            Scope::Run => (0..steps.len()).map(executed).filter(|&(_, times)| times > 0).collect(),
            Scope::Op(name) => {
                let op = self.graph.find_node(name);
                let op = op.ok_or_else(|| refusal!(InvalidOption, "the graph has no op named \"{name}\""))?;
                self.compiled
                    .steps_of(op.index())
                    .iter()
                    .copied()
                    .map(executed)
                    .filter(|&(_, times)| times > 0)
                    .collect()
            }
        })
    }

    pub(super) fn op_name(&self, op: Option<usize>) -> Option<String> {
        op.map(|op| self.compiled.program.ops[op].name.clone())
    }

    pub fn step(&self, step: usize) -> Result<&'a Step> {
        let steps = &self.compiled.program.steps;
        ensure!(
            step < steps.len(),
            InvalidOption,
            "there is no step {step}: the program has {} steps, counted from 0",
            steps.len()
        );
        Ok(&steps[step])
    }

    pub fn check_tile(&self, tile: u32) -> Result<()> {
        let last = self.compiled.program.target.all_tiles() - 1;
        ensure!(tile <= last, InvalidOption, "there is no tile {tile}: the target has tiles 0 to {last}");
        Ok(())
    }
}
