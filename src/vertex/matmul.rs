//! One tile's block of a matrix product, and the estimate for the IPU's matrix unit.

use super::chunk::{Patch, with_scratch};
use super::number::{Number, with_number};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Region, Target, Task, Vertex, for_each_coordinate};

/// Four rows by eight columns make eight vector accumulators, which all stay in registers.
const ROWS: usize = 4;
const PANEL: usize = 8;

/// Works on the axes [batch…, rows, inner, columns] and overwrites its output.
#[derive(Debug, Clone, Copy)]
pub struct MatMul {
    pub dtype: DType,
    /// The accumulators' type. In float16 they are rounded after each pass of the matrix unit.
    pub partials: DType,
}

impl MatMul {
    /// The inner elements and the columns that the matrix unit takes in one pass.
    pub fn pass_size(self, target: &Target) -> (u64, u64) {
        let is_mixed = self.dtype == DType::Float16 && self.partials != DType::Float16;
        (self.pass_depth() as u64, if is_mixed { target.mixed_matrix_units } else { target.matrix_units })
    }

    fn pass_depth(self) -> usize {
        if self.dtype == DType::Float16 { 16 } else { 8 }
    }

    /// Each pass loads a block of weights and streams every row through it.
    pub fn block_cycles(self, target: &Target, batch: u64, rows: u64, inner: u64, columns: u64) -> u64 {
        let ((depth, units), workers) = (self.pass_size(target), target.workers);
        let passes = batch * inner.div_ceil(depth) * columns.div_ceil(units);
        let row_cycles = match self.dtype {
            DType::Float16 => 4,
            DType::Float32 => 8,
            // Other types have no matrix unit: a multiply and an add for each weight.
            _ => 2 * depth * units,
        };
        100 + passes * (40 + 4 * units + workers * (20 + row_cycles * rows.div_ceil(workers)))
    }

    fn multiply<T: Number>(&self, memory: &mut [u8], region: &Region, context: &mut Context) {
        let (batch, &[rows, inner, columns]) = region.size.split_last_chunk().unwrap_or((&[], &[0; 3]));
        let (inner, columns) = (inner as usize, columns as usize);
        let width = columns.next_multiple_of(PANEL);
        with_scratch::<T>(context, inner * width + ROWS * (inner + width), |scratch, context| {
            let (panels, scratch) = scratch.split_at_mut(inner * width);
            let (left, scratch) = scratch.split_at_mut(ROWS * inner);
            let products = &mut scratch[..ROWS * width];
            for_each_coordinate(batch, |at| {
                let matrix = |operand: usize, row_axis: usize, column_axis: usize, rows: usize, columns: usize| {
                    let (access, axes) = (&region.operands[operand], batch.len());
                    let stride = |axis: usize| access.map.strides[axes + axis] as isize;
                    let start = access.map.at(at) as isize;
                    Patch {
                        dtype: access.dtype,
                        start,
                        rows,
                        columns,
                        row_stride: stride(row_axis),
                        column_stride: stride(column_axis),
                    }
                };
                pack_panels(memory, matrix(1, 1, 2, inner, columns), products, panels);
                let (lhs, output) = (matrix(0, 0, 1, 0, inner), matrix(2, 0, 2, 0, columns));
                for first in (0..rows as usize).step_by(ROWS) {
                    let count = ROWS.min(rows as usize - first);
                    let index_of = |row: usize, column: usize| {
                        let strides = &region.index.strides[batch.len()..];
                        (region.index.at(at) + (first + row) as i64 * strides[0] + column as i64 * strides[2]) as u64
                    };
                    let left = four_rows(memory, Patch { start: lhs.row(first).start, rows: count, ..lhs }, left);
                    self.multiply_rows(left, panels, products, context, &index_of);
                    // Without padding the rows are one patch, and often one slice.
                    let together = if width == columns { count } else { 1 };
                    for row in (0..count).step_by(together) {
                        let patch = Patch { start: output.row(first + row).start, rows: together, ..output };
                        let overflows = patch.store(memory, &products[row * width..], context);
                        context.record(overflows, |at| index_of(row + at / columns, at % columns));
                    }
                }
            });
        });
    }

    /// Fills `products` with four rows of `left` times every panel.
    fn multiply_rows<T: Number>(
        &self,
        left: &[T],
        panels: &[T],
        products: &mut [T],
        context: &mut Context,
        index_of: &dyn Fn(usize, usize) -> u64,
    ) {
        let (inner, width) = (left.len() / ROWS, products.len() / ROWS);
        let left: [&[T]; ROWS] = std::array::from_fn(|row| &left[row * inner..][..inner]);
        for (number, panel) in panels.as_chunks::<PANEL>().0.chunks_exact(inner).enumerate() {
            let mut sums = [[T::default(); PANEL]; ROWS];
            if self.partials == DType::Float16 {
                for (pass, weights) in panel.chunks(self.pass_depth()).enumerate() {
                    accumulate(left.map(|row| &row[pass * self.pass_depth()..]), weights, &mut sums);
                    let mut halves = [0; ROWS * PANEL];
                    let overflows = T::narrow(sums.as_flattened(), &mut halves, context.overflow);
                    context.record(overflows, |at| index_of(at / PANEL, number * PANEL + at % PANEL));
                    T::widen(&halves, sums.as_flattened_mut());
                }
            } else {
                accumulate(left, panel, &mut sums);
            }
            for (row, sums) in sums.iter().enumerate() {
                products[row * width + number * PANEL..][..PANEL].copy_from_slice(sums);
            }
        }
    }
}

/// Up to four rows of the left matrix, filled up with zeros.
fn four_rows<'a, T: Number>(memory: &'a [u8], rows: Patch, buffer: &'a mut [T]) -> &'a [T] {
    if rows.rows == ROWS {
        return rows.values(memory, buffer);
    }
    buffer[rows.elements()..].fill(T::default());
    rows.load(memory, buffer);
    buffer
}

/// Lays the right matrix out as panels of eight columns, padded with zeros.
fn pack_panels<T: Number>(memory: &[u8], rhs: Patch, buffer: &mut [T], panels: &mut [T]) {
    let panels = panels.as_chunks_mut::<PANEL>().0;
    for row in 0..rhs.rows {
        let (whole, rest) =
            Patch { start: rhs.row(row).start, rows: 1, ..rhs }.values(memory, buffer).as_chunks::<PANEL>();
        for (number, values) in whole.iter().enumerate() {
            panels[number * rhs.rows + row] = *values;
        }
        if !rest.is_empty() {
            panels[whole.len() * rhs.rows + row] =
                std::array::from_fn(|column| rest.get(column).copied().unwrap_or_default());
        }
    }
}

#[inline(never)]
fn accumulate<T: Number>(left: [&[T]; ROWS], panel: &[[T; PANEL]], totals: &mut [[T; PANEL]; ROWS]) {
    let lanes =
        |values: &[T; PANEL]| -> [T::Lanes; 2] { std::array::from_fn(|half| values.as_chunks::<4>().0[half].into()) };
    let mut sums = [lanes(&totals[0]), lanes(&totals[1]), lanes(&totals[2]), lanes(&totals[3])];
    let [first, second, third, fourth] = left.map(|row| &row[..panel.len()]);
    for (at, weights) in panel.iter().enumerate() {
        let weights = lanes(weights);
        for (sums, factor) in sums.iter_mut().zip([first[at], second[at], third[at], fourth[at]]) {
            let factor = factor.splat();
            *sums = [sums[0] + factor * weights[0], sums[1] + factor * weights[1]];
        }
    }
    for (totals, [low, high]) in totals.iter_mut().zip(sums) {
        totals.as_chunks_mut::<4>().0.copy_from_slice(&[low.into(), high.into()]);
    }
}

impl Vertex for MatMul {
    fn name(&self) -> String {
        format!("matmul<{}, {}>", self.dtype, self.partials)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let blocks = boxes.iter().filter_map(|size| size.split_last_chunk());
        blocks
            .map(|(batch, &[rows, inner, columns])| {
                self.block_cycles(target, batch.iter().product(), rows, inner, columns)
            })
            .sum()
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        for region in &task.regions {
            with_number!(self.dtype, self.multiply(memory, region, context));
        }
    }
}
