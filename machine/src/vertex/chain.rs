//! Several maps as one vertex. Each result is rounded as if it were stored, so fusing changes no bit.

use std::ops::Range;

use super::chunk::{CHUNK, Patch, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::formula::{Node, Unary};
use super::number::{Number, with_number};
use super::{Formula, Map, Rate};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// One map of a chain.
#[derive(Debug, Clone)]
pub struct Link {
    pub map: Map,
    pub operands: Vec<Feed>,
    /// The type of its one result.
    pub dtype: DType,
}

#[derive(Debug, Clone, Copy)]
pub enum Feed {
    /// An input of the compute set.
    Input(usize),
    /// The result of an earlier link.
    Link(usize),
}

impl Link {
    /// Whether a later map can take this one's result without a store between them.
    pub fn can_feed(&self, next: &Map) -> bool {
        let arithmetic = self.map.formula.dtype.arithmetic();
        let is_rounded_simply =
            [arithmetic, DType::Bool].contains(&self.dtype) || (self.dtype == DType::Float16 && arithmetic.is_float());
        is_rounded_simply && next.formula.dtype.arithmetic() == arithmetic
    }
}

/// Its outputs are the results of the stored links, which all lie alike in their variables.
pub struct Chain {
    name: String,
    /// With one result for each link.
    formula: Formula,
    /// By link: its steps of the formula, its result's type, and whether that is an output.
    links: Vec<(Range<usize>, DType, bool)>,
    rate: Rate,
}

impl Chain {
    /// The last link must be stored.
    pub fn new(links: &[Link], is_stored: impl Fn(usize) -> bool) -> Self {
        let mut formula = Formula::new(links[0].map.formula.dtype, &[]);
        let (mut parts, mut rate) = (Vec::new(), Rate { per_element: 0.0, ..links[0].map.rate });
        for (number, link) in links.iter().enumerate() {
            let first = formula.steps.len();
            let result = append(&mut formula, link);
            let result = if number + 1 == links.len() { result } else { rounded(&mut formula, result, link.dtype) };
            formula.results.push(result);
            parts.push((first..formula.steps.len(), link.dtype, is_stored(number)));
            rate.per_element += link.map.rate.per_element;
        }
        let names: Vec<String> = links.iter().map(|link| link.map.name()).collect();
        Self { name: names.join(" + "), formula, links: parts, rate }
    }

    fn run_regions<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_scratch::<T>(context, self.formula.scratch_elements(), |scratch, context| {
            let mut evaluator = Evaluator::new(&self.formula, scratch);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                let mut output = chunk.region.operands.len() - task.outputs.len();
                for (link, (steps, _, is_stored)) in self.links.iter().enumerate() {
                    context.link = link;
                    if link + 1 == self.links.len() {
                        return evaluator.finish(steps.start, memory, chunk, &[], context);
                    }
                    evaluator.evaluate_steps(steps.clone(), memory, chunk, &[], context);
                    if *is_stored {
                        evaluator.settle_all(0..steps.end, memory, &[]);
                        let values = evaluator.result(link, memory, &[], chunk.elements());
                        // It counted its overflows when it rounded.
                        chunk.patch(output).store(memory, values, context);
                        output += 1;
                    }
                }
            });
        });
        context.link = 0;
    }

    fn probe_regions<T: Number>(
        &self,
        link: usize,
        memory: &[u8],
        task: &Task,
        context: &mut Context,
        share: &mut [u8],
    ) {
        let (steps, dtype, _) = &self.links[link];
        with_scratch::<T>(context, self.formula.scratch_elements(), |scratch, context| {
            let mut evaluator = Evaluator::new(&self.formula, scratch);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                evaluator.evaluate_steps(0..steps.end, memory, chunk, &[], context);
                let last = chunk.patch(chunk.region.operands.len() - 1);
                let base = task.outputs[task.outputs.len() - 1].start / last.dtype.bytes() as usize;
                let patch = Patch { dtype: *dtype, start: last.start - base as isize, ..last };
                patch.store(share, evaluator.result(link, memory, &[], chunk.elements()), context);
            });
        });
    }
}

fn push(formula: &mut Formula, step: Node<usize>) -> usize {
    formula.steps.push(step);
    formula.steps.len() - 1
}

/// Adds a link's steps, and gives the one that has its result.
fn append(formula: &mut Formula, link: &Link) -> usize {
    let mut moved: Vec<usize> = Vec::new();
    for step in &link.map.formula.steps {
        moved.push(match *step {
            Node::Input(operand) => match link.operands[operand] {
                Feed::Input(input) => push(formula, Node::Input(input)),
                Feed::Link(earlier) => formula.results[earlier],
            },
            Node::Supplied | Node::Constant(_) => push(formula, step.clone()),
            Node::Unary(op, a) => push(formula, Node::Unary(op, moved[a])),
            Node::Binary(op, a, b) => push(formula, Node::Binary(op, moved[a], moved[b])),
            Node::Select(a, b, c) => push(formula, Node::Select(moved[a], moved[b], moved[c])),
        });
    }
    moved[link.map.formula.results[0]]
}

/// What a store in `dtype` and a load would make of a step.
fn rounded(formula: &mut Formula, step: usize, dtype: DType) -> usize {
    match dtype {
        DType::Float16 => push(formula, Node::Unary(Unary::RoundToHalf, step)),
        DType::Bool => {
            let [yes, no] = [1.0, 0.0].map(|value| push(formula, Node::Constant(value)));
            push(formula, Node::Select(step, yes, no))
        }
        _ => step,
    }
}

impl Vertex for Chain {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        self.rate.cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_number!(self.formula.dtype, self.run_regions(memory, task, context));
    }

    fn probe(&self, link: usize, memory: &[u8], task: &Task, context: &mut Context, share: &mut [u8]) {
        with_number!(self.formula.dtype, self.probe_regions(link, memory, task, context, share));
    }
}
