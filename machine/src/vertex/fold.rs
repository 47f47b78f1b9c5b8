//! The ways to combine numbers that meet in one element, and a vertex that reduces by any of them.

use super::Rate;
use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::number::{Number, Row, with_number};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// NaN wins in `Max` and `Min`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Product,
    Max,
    Min,
}

impl Fold {
    pub fn name(self) -> &'static str {
        ["sum", "prod", "max", "min"][self as usize]
    }

    /// The result for no elements.
    pub fn identity(self, dtype: DType) -> f64 {
        let [least, greatest] = dtype.range();
        [0.0, 1.0, least, greatest][self as usize]
    }

    #[inline]
    pub(super) fn add<T: Number>(self, total: &mut T, value: T) {
        let is_nan = value.partial_cmp(&value).is_none();
        *total = match self {
            Self::Sum => total.plus(value),
            Self::Product => total.times(value),
            Self::Max if is_nan || value > *total => value,
            Self::Min if is_nan || value < *total => value,
            Self::Max | Self::Min => *total,
        };
    }

    /// Sets all that the tile holds of the one output to the identity.
    pub(super) fn start<T: Number>(self, memory: &mut [u8], task: &Task, context: &Context) {
        let Some(output) = task.regions.first().and_then(|region| region.operands.last()) else { return };
        let (dtype, bytes) = (output.dtype, &task.outputs[0]);
        let width = dtype.bytes() as usize;
        let whole = Row { dtype, start: (bytes.start / width) as isize, stride: 1 };
        T::write(memory, whole, &vec![T::from_f64(self.identity(dtype)); bytes.len() / width], context.overflow);
    }
}

/// Folds its input into its output, which is broadcast along the axes being reduced.
#[derive(Debug, Clone, Copy)]
pub struct Folding {
    pub fold: Fold,
    pub dtype: DType,
}

impl Folding {
    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        self.fold.start::<T>(memory, task, context);
        with_scratch::<T>(context, 2 * CHUNK, |scratch, context| {
            let (values, totals) = scratch.split_at_mut(CHUNK);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                let output = chunk.patch(1).distinct();
                chunk.patch(0).load(memory, values);
                output.load(memory, totals);
                for (row, values) in values[..chunk.elements()].chunks_exact(chunk.columns).enumerate() {
                    let totals = &mut totals[row.min(output.rows - 1) * output.columns..];
                    for (column, &value) in values.iter().enumerate() {
                        self.fold.add(&mut totals[column.min(output.columns - 1)], value);
                    }
                }
                chunk.store(memory, output, totals, context);
            });
        });
    }
}

impl Vertex for Folding {
    fn name(&self) -> String {
        format!("{}<{}>", self.fold.name(), self.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::reduction(1.0 / Rate::vector_width(self.dtype)).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_number!(self.dtype, self.accumulate(memory, task, context));
    }
}
