//! Mean and variance without cancellation, in a form that tiles can combine (Chan et al., 1979).
//!
//! The four components are a count, a pivot near the mean, the mean's offset from the pivot, and
//! the sum of squared deviations. The pivot keeps the mean's low bits when the mean is large.

use bytemuck::cast_slice_mut;

use super::Rate;
use super::chunk::{CHUNK, Chunk, Patch, for_each_chunk, with_scratch};
use super::number::{Number, lane_sums, with_float};
use super::sum::clear_outputs;
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

const COMPONENTS: usize = 4;

fn moments_of<T: Number>(values: &[T]) -> [T; COMPONENTS] {
    let count = T::from_f64(values.len() as f64);
    // Taking off the first value keeps the sum finite, and makes it exact for a constant input.
    let first = values[0].splat();
    let pivot = values[0].plus(lane_sums(values, |lanes| [lanes - first])[0].over(count));
    let pivots = pivot.splat();
    let [residue, squares] = lane_sums(values, |lanes| [lanes - pivots, (lanes - pivots) * (lanes - pivots)]);
    let offset = residue.over(count);
    let about_the_mean = squares.minus(residue.times(offset));
    [count, pivot, offset, if about_the_mean < T::default() { T::default() } else { about_the_mean }]
}

fn merged<T: Number>(ours: [T; COMPONENTS], theirs: [T; COMPONENTS]) -> [T; COMPONENTS] {
    let ([count, pivot, offset, squares], [their_count, their_pivot, their_offset, their_squares]) = (ours, theirs);
    if count == T::default() {
        return theirs;
    }
    if their_count == T::default() {
        return ours;
    }
    let total = count.plus(their_count);
    let gap = their_pivot.minus(pivot).plus(their_offset.minus(offset));
    let shift = gap.times(their_count.over(total));
    [total, pivot, offset.plus(shift), squares.plus(their_squares).plus(gap.times(shift).times(count))]
}

/// The positions of one element of four consecutive operands.
fn component_positions(patches: &[Patch; COMPONENTS], row: usize, column: usize) -> [usize; COMPONENTS] {
    patches.map(|patch| (patch.row(row).start + column as isize * patch.column_stride) as usize)
}

fn components(chunk: &Chunk<'_>, first_operand: usize) -> [Patch; COMPONENTS] {
    std::array::from_fn(|component| chunk.patch(first_operand + component))
}

fn merge_into<T: Number>(memory: &mut [T], positions: [usize; COMPONENTS], moments: [T; COMPONENTS]) {
    let moments = merged(positions.map(|position| memory[position]), moments);
    positions.into_iter().zip(moments).for_each(|(position, moment)| memory[position] = moment);
}

/// Accumulates one input into four outputs that are broadcast along the axes being reduced.
pub struct Moments(pub DType);

impl Moments {
    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_scratch::<T>(context, CHUNK, |buffer, _| {
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                let (input, outputs) = (chunk.patch(0), components(chunk, 1));
                let kept = outputs[0].distinct();
                let (rows, columns) = (chunk.rows / kept.rows, chunk.columns / kept.columns);
                for (row, column) in (0..kept.rows).flat_map(|row| (0..kept.columns).map(move |column| (row, column))) {
                    let start = input.row(row).start + column as isize * input.column_stride;
                    let moments = moments_of(Patch { start, rows, columns, ..input }.values(memory, buffer));
                    merge_into(cast_slice_mut(memory), component_positions(&outputs, row, column), moments);
                }
            });
        });
    }
}

impl Vertex for Moments {
    fn name(&self) -> String {
        format!("moments<{}>", self.0)
    }

    /// One pass for the mean and one, with a subtraction, for the squares.
    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate { setup: 20, per_box: 40, per_element: 4.0 / Rate::vector_width(self.0) }.cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        clear_outputs(memory, task);
        with_float!(self.0, self.accumulate(memory, task, context));
    }
}

/// Accumulates four inputs of moments into four outputs.
pub struct MergeMoments(pub DType);

fn merge_regions<T: Number>(memory: &mut [u8], task: &Task) {
    let memory: &mut [T] = cast_slice_mut(memory);
    for_each_chunk(&task.regions, CHUNK, |chunk| {
        let (inputs, outputs) = (components(chunk, 0), components(chunk, COMPONENTS));
        for row in 0..chunk.rows {
            for column in 0..chunk.columns {
                let moments = component_positions(&inputs, row, column).map(|position| memory[position]);
                merge_into(memory, component_positions(&outputs, row, column), moments);
            }
        }
    });
}

impl Vertex for MergeMoments {
    fn name(&self) -> String {
        format!("merge_moments<{}>", self.0)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate { setup: 20, per_box: 17, per_element: 16.0 }.cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, _: &mut Context) {
        clear_outputs(memory, task);
        with_float!(self.0, merge_regions(memory, task));
    }
}
