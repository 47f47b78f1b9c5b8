//! Sums along any axes, of any formula. The same vertex combines partials from other tiles.

use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::number::{Number, lane_sums, with_number};
use super::{Expr, Formula, Rate};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// Adds each term into its output, which is broadcast along the axes being summed.
pub struct Sum {
    terms: Formula,
}

impl Sum {
    pub fn new(dtype: DType, terms: &[Expr]) -> Self {
        Self { terms: Formula::new(dtype, terms) }
    }

    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_scratch::<T>(context, 2 * CHUNK + self.terms.scratch_elements(), |scratch, context| {
            let (sums, scratch) = scratch.split_at_mut(CHUNK);
            let (totals, scratch) = scratch.split_at_mut(CHUNK);
            let mut evaluator = Evaluator::new(&self.terms, scratch);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                evaluator.evaluate(memory, chunk, &[], context);
                for term in 0..task.outputs.len() {
                    let output = chunk.patch(chunk.region.operands.len() - task.outputs.len() + term).distinct();
                    let terms = evaluator.borrow_result(term, memory, chunk.elements());
                    let sums = &mut sums[..output.elements()];
                    if output.columns == 1 {
                        let rows = terms.chunks_exact(terms.len() / sums.len());
                        sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum = lane_sums(row, |lanes| [lanes])[0]);
                    } else {
                        sums.copy_from_slice(&terms[..sums.len()]);
                        terms.chunks_exact(sums.len()).skip(1).for_each(|row| add_into(sums, row));
                    }
                    output.load(memory, totals);
                    add_into(totals, sums);
                    chunk.store(memory, output, totals, context);
                }
            });
        });
    }
}

pub(super) fn add_into<T: Number>(sums: &mut [T], terms: &[T]) {
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = sum.plus(term));
}

/// Accumulators start from zero bytes, whatever their type.
pub(super) fn clear_outputs(memory: &mut [u8], task: &Task) {
    task.outputs.iter().for_each(|output| memory[output.clone()].fill(0));
}

impl Vertex for Sum {
    fn name(&self) -> String {
        format!("sum<{}>", self.terms.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let adding = self.terms.results.len() as f64 / Rate::vector_width(self.terms.dtype);
        Rate::reduction(adding + self.terms.cycles_per_element()).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        clear_outputs(memory, task);
        with_number!(self.terms.dtype, self.accumulate(memory, task, context));
    }
}
