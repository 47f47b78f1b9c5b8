//! The arithmetic of a block. Every sum takes its terms in the row-major order of the inner axes.

use bytemuck::cast_slice;
use smallvec::SmallVec;

use super::walk::{self, INDEX, LHS, OUTPUT, Places, RHS, Runs, Walk};
use super::{MatMul, Roles};
use crate::tensor::DType;
use crate::tile::{Context, Region};
use crate::vertex::chunk::{Patch, with_scratch};
use crate::vertex::number::{Number, Row};

/// Four rows by eight columns make eight vector accumulators, which all stay in registers.
const ROWS: usize = 4;
const PANEL: usize = 8;

/// Four rows of the left operand, each a list of runs in `values`.
struct Left<'a, T> {
    values: &'a [T],
    rows: [usize; ROWS],
    /// Counted from the start of a row.
    runs: &'a [usize],
    run_length: usize,
}

impl MatMul {
    pub(super) fn multiply<T: Number>(&self, memory: &mut [u8], region: &Region, context: &mut Context) {
        let Roles { batch, rows, inner: inner_axes } = self.roles(region.size.len());
        let (columns, across) = (region.size[inner_axes.end] as usize, walk::strides(region, inner_axes.end));
        let (mut batch, mut rows) = (Walk::new(region, batch), Walk::new(region, rows));
        let [mut left_runs, mut right_runs] = [LHS, RHS].map(|operand| Runs::new(region, operand, inner_axes.clone()));
        let (inner, width) = (left_runs.starts.length * left_runs.length, columns.next_multiple_of(PANEL));
        let starts: SmallVec<[i64; 16]> =
            (0..left_runs.starts.length).map(|_| left_runs.starts.next([0; 4])[LHS]).collect();
        let is_read_in_place =
            self.dtype == T::DTYPE && left_runs.stride == 1 && starts.iter().all(|&start| start >= 0);
        let runs: SmallVec<[usize; 16]> = starts.iter().map(|&start| start as usize).collect();
        let row_of = |operand: usize, start: i64, stride: i64| Row {
            dtype: region.operands[operand].dtype,
            start: start as isize,
            stride: stride as isize,
        };
        with_scratch::<T>(context, inner * width + ROWS * (inner + width), |scratch, context| {
            let (panels, scratch) = scratch.split_at_mut(inner * width);
            let (packed, scratch) = scratch.split_at_mut(ROWS * inner);
            let products = &mut scratch[..ROWS * width];
            for _ in 0..batch.length {
                let origin = batch.next(walk::origin(region));
                let weights = row_of(RHS, origin[RHS], across[RHS]);
                pack_panels(memory, weights, &mut right_runs, &mut products[..columns], panels);
                for first in (0..rows.length).step_by(ROWS) {
                    let count = ROWS.min(rows.length - first);
                    // Rows beyond the last repeat the first, and are not stored.
                    let mut at = [rows.next(origin); ROWS];
                    at[1..count].iter_mut().for_each(|at| *at = rows.next(origin));
                    let left = if is_read_in_place {
                        let rows = at.map(|at| at[LHS] as usize);
                        Left { values: cast_slice(memory), rows, runs: &runs, run_length: left_runs.length }
                    } else {
                        packed[count * inner..].fill(T::default());
                        for (at, row) in at[..count].iter().zip(packed.chunks_exact_mut(inner)) {
                            for (start, run) in starts.iter().zip(row.chunks_exact_mut(left_runs.length)) {
                                T::read(memory, row_of(LHS, at[LHS] + start, left_runs.stride), run);
                            }
                        }
                        Left {
                            values: packed,
                            rows: std::array::from_fn(|row| row * inner),
                            runs: &[0],
                            run_length: inner,
                        }
                    };
                    let index_of = |row: usize, column: usize| (at[row][INDEX] + column as i64 * across[INDEX]) as u64;
                    self.multiply_rows(&left, panels, products, context, &index_of);
                    let together = if width == columns && is_evenly_spaced(&at[..count]) { count } else { 1 };
                    for row in (0..count).step_by(together) {
                        let Row { dtype, start, stride } = row_of(OUTPUT, at[row][OUTPUT], across[OUTPUT]);
                        let row_stride = (at[1][OUTPUT] - at[0][OUTPUT]) as isize;
                        let patch = Patch { dtype, start, rows: together, columns, row_stride, column_stride: stride };
                        let overflows = patch.store(memory, &products[row * width..], context);
                        context.record(overflows, |at| index_of(row + at / columns, at % columns));
                    }
                }
            }
        });
    }

    /// Fills `products` with four rows of `left` times every panel.
    fn multiply_rows<T: Number>(
        &self,
        left: &Left<'_, T>,
        panels: &[T],
        products: &mut [T],
        context: &mut Context,
        index_of: &dyn Fn(usize, usize) -> u64,
    ) {
        let (inner, width) = (left.runs.len() * left.run_length, products.len() / ROWS);
        for (number, panel) in panels.as_chunks::<PANEL>().0.chunks_exact(inner).enumerate() {
            let mut sums = [[T::default(); PANEL]; ROWS];
            if self.partials == DType::Float16 {
                // float16 is never read in place, so each row is one run.
                for (pass, weights) in panel.chunks(self.pass_depth()).enumerate() {
                    let runs = &[pass * self.pass_depth()];
                    accumulate(&Left { runs, run_length: weights.len(), ..*left }, weights, &mut sums);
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

fn is_evenly_spaced(rows: &[Places]) -> bool {
    rows.windows(3).all(|three| three[1][OUTPUT] - three[0][OUTPUT] == three[2][OUTPUT] - three[1][OUTPUT])
}

/// Lays the right operand out as panels of eight columns, padded with zeros. `first` is its first row.
fn pack_panels<T: Number>(memory: &[u8], first: Row, rows: &mut Runs, buffer: &mut [T], panels: &mut [T]) {
    let (panels, inner) = (panels.as_chunks_mut::<PANEL>().0, rows.starts.length * rows.length);
    let is_plain = first.dtype == T::DTYPE && first.stride == 1;
    for run in 0..rows.starts.length {
        let start = first.start + rows.starts.next([0; 4])[RHS] as isize;
        for within in 0..rows.length {
            let (row, start) = (run * rows.length + within, start + within as isize * rows.stride as isize);
            let values: &[T] = if is_plain {
                &cast_slice(memory)[start as usize..][..buffer.len()]
            } else {
                T::read(memory, Row { start, ..first }, buffer);
                buffer
            };
            let (whole, rest) = values.as_chunks::<PANEL>();
            for (number, values) in whole.iter().enumerate() {
                panels[number * inner + row] = *values;
            }
            if !rest.is_empty() {
                panels[whole.len() * inner + row] =
                    std::array::from_fn(|column| rest.get(column).copied().unwrap_or_default());
            }
        }
    }
}

#[inline(never)]
fn accumulate<T: Number>(left: &Left<'_, T>, mut panel: &[[T; PANEL]], totals: &mut [[T; PANEL]; ROWS]) {
    let lanes =
        |values: &[T; PANEL]| -> [T::Lanes; 2] { std::array::from_fn(|half| values.as_chunks::<4>().0[half].into()) };
    let mut sums = [lanes(&totals[0]), lanes(&totals[1]), lanes(&totals[2]), lanes(&totals[3])];
    for run in left.runs {
        let weights;
        (weights, panel) = panel.split_at(left.run_length);
        let row = |row: usize| &left.values[left.rows[row] + run..][..weights.len()];
        let (first, second, third, fourth) = (row(0), row(1), row(2), row(3));
        for (at, weights) in weights.iter().enumerate() {
            let weights = lanes(weights);
            for (sums, factor) in sums.iter_mut().zip([first[at], second[at], third[at], fourth[at]]) {
                let factor = factor.splat();
                *sums = [sums[0] + factor * weights[0], sums[1] + factor * weights[1]];
            }
        }
    }
    for (totals, [low, high]) in totals.iter_mut().zip(sums) {
        totals.as_chunks_mut::<4>().0.copy_from_slice(&[low.into(), high.into()]);
    }
}
