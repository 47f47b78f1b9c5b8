//! Walking a region whose vertex turns lines of elements along one axis into other lines.
//!
//! Such work has two neighbouring axes of its own: the one that is read, and the one that is
//! written. Each operand is broadcast along one of them. Every coordinate of the others is a lane.

use super::chunk::Patch;
use super::number::Number;
use crate::tile::{Context, Dims, Region, for_each_coordinate};

/// Some neighbouring lanes, which are the columns of each operand's patch.
pub struct Bundle<'a> {
    pub region: &'a Region,
    at: Dims,
    /// The axis on which the lanes are neighbours.
    across: usize,
    pub lanes: usize,
}

/// Visits the lanes of a region whose own axes are `axis` and the next.
///
/// `most` says how many lanes may be taken together, given the axis on which they are neighbours.
pub fn for_each_bundle(region: &Region, axis: usize, most: impl Fn(usize) -> u64, visit: &mut dyn FnMut(&Bundle<'_>)) {
    let mut counts = region.size.clone();
    counts[axis..axis + 2].fill(1);
    let across = (axis + 2..counts.len()).rfind(|&later| counts[later] > 1).unwrap_or(axis);
    let (lanes, most) = (counts[across], most(across));
    counts[across] = lanes.div_ceil(most);
    for_each_coordinate(&counts, |at| {
        let mut at = Dims::from_slice(at);
        at[across] *= most;
        visit(&Bundle { region, lanes: most.min(lanes - at[across]) as usize, at, across });
    });
}

impl Bundle<'_> {
    /// An operand's elements, with one row for each coordinate along `axis`.
    pub fn patch(&self, operand: usize, axis: usize) -> Patch {
        let access = &self.region.operands[operand];
        Patch {
            dtype: access.dtype,
            start: access.map.at(&self.at) as isize,
            rows: self.region.size[axis] as usize,
            columns: self.lanes,
            row_stride: access.map.strides[axis] as isize,
            column_stride: access.map.strides[self.across] as isize,
        }
    }

    /// Writes an output along `axis`, rounding to its type and counting what overflows.
    pub fn store<T: Number>(
        &self,
        memory: &mut [u8],
        [operand, axis]: [usize; 2],
        values: &[T],
        context: &mut Context,
    ) {
        let (overflows, index) = (self.patch(operand, axis).store(memory, values, context), &self.region.index);
        context.record(overflows, |position| {
            let (row, lane) = ((position / self.lanes) as i64, (position % self.lanes) as i64);
            (index.at(&self.at) + row * index.strides[axis] + lane * index.strides[self.across]) as u64
        });
    }
}

/// Replaces the contents of `values` with those of a patch.
pub fn load<T: Number>(memory: &[u8], patch: Patch, values: &mut Vec<T>) {
    values.resize(patch.elements(), T::default());
    patch.load(memory, values);
}

/// Copies one row of a patch to one of another, bit for bit.
pub fn copy_row(memory: &mut [u8], (from, from_row): (Patch, usize), (to, to_row): (Patch, usize)) {
    let (source, target, width) = (from.row(from_row), to.row(to_row), from.dtype.bytes() as isize);
    let run = if source.stride == 1 && target.stride == 1 { from.columns } else { 1 };
    for column in (0..from.columns as isize).step_by(run) {
        let [first, destination] = [source, target].map(|row| ((row.start + column * row.stride) * width) as usize);
        memory.copy_within(first..first + run * width as usize, destination);
    }
}

/// The boxes with one element left along `axis`, for an estimate that this axis adds nothing to.
pub fn without_axis(boxes: &[Dims], axis: usize) -> Vec<Dims> {
    let mut boxes = boxes.to_vec();
    for size in &mut boxes {
        size.remove(axis);
    }
    boxes
}
