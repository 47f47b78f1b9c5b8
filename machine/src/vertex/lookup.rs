//! Reading and writing rows of a table by index. Each tile serves only the rows that it has.

use super::chunk::Patch;
use super::lanes::{Bundle, copy_row, for_each_bundle, load, without_axis};
use super::number::{Number, with_number};
use super::sum::clear_outputs;
use super::{Expr, Fold, Rate, Sum};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// Worker cycles to load an index and test it against the tile's rows.
const INDEX_CYCLES: f64 = 7.0;
/// A scatter converts this many lanes of the table at a time.
const SCATTERED_LANES: u64 = 64;

/// Work whose `axis` runs over a table's rows, and whose next axis over the lookups.
///
/// The indices are the second input. A negative one counts from the end, and one that is still
/// outside the table meets no row.
#[derive(Debug, Clone, Copy)]
pub struct Lookups {
    pub dtype: DType,
    pub axis: usize,
    pub rows: u64,
}

impl Lookups {
    /// Visits lanes that have the same indices, at most `most` at a time.
    fn for_each_bundle(&self, task: &Task, most: u64, visit: &mut dyn FnMut(&Bundle<'_>)) {
        for region in &task.regions {
            let most = |across: usize| if region.operands[1].map.strides[across] == 0 { most } else { 1 };
            for_each_bundle(region, self.axis, most, visit);
        }
    }

    /// The lookups that meet a row of the bundle, each as (lookup, row within the bundle).
    fn hits<'a>(
        &self,
        memory: &[u8],
        bundle: &Bundle<'_>,
        indices: &'a mut Vec<i64>,
    ) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let patch = Patch { columns: 1, ..bundle.patch(1, self.axis + 1) };
        load(memory, patch, indices);
        let wrap = if patch.dtype.is_signed_integer() { self.rows as i64 } else { 0 };
        let (first, held) = (bundle.region.start[self.axis], bundle.region.size[self.axis]);
        indices.iter().enumerate().filter_map(move |(lookup, &index)| {
            let row = ((if index < 0 { index + wrap } else { index }) as u64).wrapping_sub(first);
            (row < held).then_some((lookup, row as usize))
        })
    }

    /// Every lookup is priced as a hit, since the estimate cannot depend on the indices.
    fn cycles(&self, target: &Target, boxes: &[Dims], per_vector: f64) -> u64 {
        let is_by_element = boxes.iter().all(|size| size.len() == self.axis + 2);
        let per_element = per_vector / Rate::vector_width(self.dtype) + if is_by_element { INDEX_CYCLES } else { 0.0 };
        Rate::elementwise(per_element).cycles(target, &without_axis(boxes, self.axis))
    }
}

/// Copies the rows that the tile has of its first input, and leaves zero bits for the others.
pub struct Gather(pub Lookups);

impl Vertex for Gather {
    fn name(&self) -> String {
        format!("gather<{}>", self.0.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        self.0.cycles(target, boxes, 2.0)
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn working_bytes(&self, size: &[u64]) -> u64 {
        8 * size[self.0.axis + 1]
    }

    fn run(&self, memory: &mut [u8], task: &Task, _: &mut Context) {
        clear_outputs(memory, task);
        let (axis, mut indices) = (self.0.axis, Vec::new());
        self.0.for_each_bundle(task, u64::MAX, &mut |bundle| {
            let (table, output) = (bundle.patch(0, axis), bundle.patch(2, axis + 1));
            for (lookup, row) in self.0.hits(memory, bundle, &mut indices) {
                copy_row(memory, (table, row), (output, lookup));
            }
        });
    }
}

/// Combines the partials of a gather, of which at most one has any bit set.
///
/// Adding them as integers keeps every bit, where adding floats would lose the sign of a zero.
pub struct Selection {
    dtype: DType,
    sum: Sum,
}

impl Selection {
    pub fn new(dtype: DType) -> Self {
        Self { dtype, sum: Sum::new(DType::Uint64, &[Expr::input(0)]) }
    }
}

impl Vertex for Selection {
    fn name(&self) -> String {
        format!("select<{}>", self.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::reduction(1.0 / Rate::vector_width(self.dtype)).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let bits = [DType::Uint8, DType::Uint16, DType::Uint32, DType::Uint64][self.dtype.bytes().ilog2() as usize];
        let mut task = task.clone();
        task.regions.iter_mut().flat_map(|region| &mut region.operands).for_each(|access| access.dtype = bits);
        self.sum.run(memory, &task, context);
    }
}

/// Folds each row of its first input into the row of the output that its index names.
pub struct Scatter(pub Lookups, pub Fold);

impl Scatter {
    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let Self(lookups, fold) = self;
        fold.start::<T>(memory, task, context);
        let (mut indices, mut values, mut totals) = (Vec::new(), Vec::<T>::new(), Vec::<T>::new());
        lookups.for_each_bundle(task, SCATTERED_LANES, &mut |bundle| {
            let (axis, lanes) = (lookups.axis, bundle.lanes);
            load(memory, bundle.patch(0, axis + 1), &mut values);
            load(memory, bundle.patch(2, axis), &mut totals);
            for (lookup, row) in lookups.hits(memory, bundle, &mut indices) {
                let pairs = totals[row * lanes..][..lanes].iter_mut().zip(&values[lookup * lanes..]);
                pairs.for_each(|(total, &value)| fold.add(total, value));
            }
            bundle.store(memory, [2, axis], &totals, context);
        });
    }
}

impl Vertex for Scatter {
    fn name(&self) -> String {
        format!("scatter_{}<{}>", self.1.name(), self.0.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let starting = Rate::elementwise(1.0 / Rate::vector_width(self.0.dtype));
        starting.cycles(target, &without_axis(boxes, self.0.axis + 1)) + self.0.cycles(target, boxes, 3.0)
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn working_bytes(&self, size: &[u64]) -> u64 {
        8 * size[self.0.axis + 1]
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_number!(self.0.dtype, self.accumulate(memory, task, context));
    }
}
