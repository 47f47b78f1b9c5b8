//! The largest or least element along any axes. The same vertex combines partials from other tiles.

use super::Rate;
use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::number::{Number, Row, with_number};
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
        self.dtype.range()[usize::from(!self.is_largest)]
    }

    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let keep = |best: &mut T, &value: &T| {
            let is_nan = value.partial_cmp(&value).is_none();
            if is_nan || if self.is_largest { value > *best } else { value < *best } {
                *best = value;
            }
        };
        let (bytes, width) = (&task.outputs[0], self.dtype.bytes() as usize);
        let whole = Row { dtype: self.dtype, start: (bytes.start / width) as isize, stride: 1 };
        T::write(memory, whole, &vec![T::from_f64(self.identity()); bytes.len() / width], context.overflow);
        with_scratch::<T>(context, 2 * CHUNK, |scratch, context| {
            let (values, bests) = scratch.split_at_mut(CHUNK);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                let output = chunk.patch(1).distinct();
                let (values, bests) = (&mut values[..chunk.elements()], &mut bests[..output.elements()]);
                chunk.patch(0).load(memory, values);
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
        with_number!(self.dtype, self.accumulate(memory, task, context));
    }
}
