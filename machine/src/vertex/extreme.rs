//! The largest or least element along any axes. The same vertex combines partials from other tiles.

use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::number::{Number, Row, with_number};
use super::{Expr, Fold, Formula, Rate};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// NaN wins.
#[derive(Debug, Clone, Copy)]
pub struct Extreme {
    pub dtype: DType,
    pub is_largest: bool,
}

impl Extreme {
    /// The result for no elements: the other end of the type's range.
    pub fn identity(self) -> f64 {
        if self.is_largest { Fold::Max } else { Fold::Min }.identity(self.dtype)
    }

    /// The extreme of an expression of several inputs, evaluated in `dtype`'s arithmetic.
    pub fn of(self, dtype: DType, term: Expr) -> impl Vertex {
        ExtremeOf { extreme: self, term: Formula::new(dtype, &[term]) }
    }

    fn accumulate<T: Number>(&self, term: &Formula, memory: &mut [u8], task: &Task, context: &mut Context) {
        let keep = |best: &mut T, &value: &T| {
            let is_nan = value.partial_cmp(&value).is_none();
            let is_better = if self.is_largest { value > *best } else { value < *best };
            *best = if is_nan | is_better { value } else { *best };
        };
        let (bytes, width) = (&task.outputs[0], self.dtype.bytes() as usize);
        let whole = Row { dtype: self.dtype, start: (bytes.start / width) as isize, stride: 1 };
        T::write(memory, whole, &vec![T::from_f64(self.identity()); bytes.len() / width], context.overflow);
        with_scratch::<T>(context, CHUNK + term.scratch_elements(), |scratch, context| {
            let (bests, scratch) = scratch.split_at_mut(CHUNK);
            let mut evaluator = Evaluator::new(term, scratch);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                let output = chunk.patch(chunk.region.operands.len() - 1).distinct();
                evaluator.evaluate(memory, chunk, &[], context);
                let (values, bests) =
                    (evaluator.borrow_result(0, memory, chunk.elements()), &mut bests[..output.elements()]);
                output.load(memory, bests);
                if output.columns == 1 {
                    let rows = values.chunks_exact(values.len() / bests.len());
                    bests.iter_mut().zip(rows).for_each(|(best, row)| row.iter().for_each(|value| keep(best, value)));
                } else {
                    for row in values.chunks_exact(bests.len()) {
                        bests.iter_mut().zip(row).for_each(|(best, value)| keep(best, value));
                    }
                }
                chunk.store(memory, output, bests, context);
            });
        });
    }
}

impl Vertex for Extreme {
    fn name(&self) -> String {
        format!("{}<{}>", if self.is_largest { "max" } else { "min" }, self.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::reduction(1.0 / Rate::vector_width(self.dtype)).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_number!(self.dtype, self.accumulate(&Formula::identity(self.dtype), memory, task, context));
    }
}

struct ExtremeOf {
    extreme: Extreme,
    term: Formula,
}

impl Vertex for ExtremeOf {
    fn name(&self) -> String {
        format!("{} of {}", self.extreme.name(), self.term.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::reduction(1.0 + self.term.cycles_per_element()).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let Self { extreme, term } = self;
        with_number!(term.dtype, extreme.accumulate(term, memory, task, context));
    }
}
