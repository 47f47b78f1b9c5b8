//! The arithmetic of a block. Every sum takes its terms in the row-major order of the inner axes.

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::SmallVec;

use super::walk::{self, INDEX, LHS, OUTPUT, Places, RHS, Runs, Walk};
use super::{MatMul, Roles};
use crate::tensor::DType;
use crate::tile::{Context, Region};
use crate::vertex::chunk::{Patch, with_scratch};
use crate::vertex::number::{Number, Row, dithered};

/// Four rows by eight columns make eight vector accumulators, which all stay in registers.
const ROWS: usize = 4;
const PANEL: usize = 8;

/// Four rows of the left operand, each a list of runs in `values`.
struct Left<'a, T> {
    values: &'a [T],
    rows: [isize; ROWS],
    /// Counted from the start of a row.
    runs: &'a [isize],
    run_length: usize,
}

impl MatMul {
    pub(super) fn multiply<T: Number>(&self, memory: &mut [u8], region: &Region, context: &mut Context) {
        let Roles { batch, rows, inner: inner_axes } = self.roles(region.size.len());
        let (columns, across) = (region.size[inner_axes.end] as usize, walk::strides(region, inner_axes.end));
        let (mut batch, mut rows) = (Walk::new(region, batch), Walk::new(region, rows));
        let (mut left_runs, mut right_runs) =
            (Runs::new(region, LHS, inner_axes.clone()), Runs::new(region, RHS, inner_axes));
        let (inner, width) = (left_runs.starts.length * left_runs.length, columns.next_multiple_of(PANEL));
        let runs: SmallVec<[isize; 16]> =
            (0..left_runs.starts.length).map(|_| left_runs.starts.next([0; 4])[LHS]).collect();
        let row_of =
            |operand: usize, start: isize, stride: isize| Row { dtype: region.operands[operand].dtype, start, stride };
        let is_read_in_place = self.dtype == T::DTYPE && left_runs.stride == 1;
        let is_stored_in_place = region.operands[OUTPUT].dtype == T::DTYPE && across[OUTPUT] == 1;
        with_scratch::<T>(context, inner * width + ROWS * (inner + width), |scratch, context| {
            let (panels, scratch) = scratch.split_at_mut(inner * width);
            let (packed, scratch) = scratch.split_at_mut(ROWS * inner);
            let (panels, products) = (panels.as_chunks_mut::<PANEL>().0, &mut scratch[..ROWS * width]);
            for _ in 0..batch.length {
                let origin = batch.next(walk::origin(region));
                pack_panels(
                    memory,
                    row_of(RHS, origin[RHS], across[RHS]),
                    &mut right_runs,
                    &mut products[..columns],
                    panels,
                );
                for first in (0..rows.length).step_by(ROWS) {
                    let count = ROWS.min(rows.length - first);
                    // Rows beyond the last repeat the first, and are not stored.
                    let mut at = [rows.next(origin); ROWS];
                    at[1..count].iter_mut().for_each(|at| *at = rows.next(origin));
                    if !is_read_in_place {
                        packed[count * inner..].fill(T::default());
                        for (at, row) in at[..count].iter().zip(packed.chunks_exact_mut(inner)) {
                            for (start, run) in runs.iter().zip(row.chunks_exact_mut(left_runs.length)) {
                                T::read(memory, row_of(LHS, at[LHS] + start, left_runs.stride), run);
                            }
                        }
                    }
                    let index_of =
                        |row: usize, column: usize| (at[row][INDEX] + column as isize * across[INDEX]) as u64;
                    for column in (0..width).step_by(PANEL) {
                        let left = if is_read_in_place {
                            let rows = [at[0][LHS], at[1][LHS], at[2][LHS], at[3][LHS]];
                            Left { values: cast_slice(memory), rows, runs: &runs, run_length: left_runs.length }
                        } else {
                            let rows = [0, 1, 2, 3].map(|row| row * inner as isize);
                            Left { values: packed, rows, runs: &[0], run_length: inner }
                        };
                        let (panel, mut sums) =
                            (&panels[column / PANEL * inner..][..inner], [[T::default(); PANEL]; ROWS]);
                        if self.partials == DType::Float16 {
                            self.accumulate_halves(&left, panel, &mut sums, context, &|row, lane| {
                                index_of(row, column + lane)
                            });
                        } else {
                            accumulate(&left, panel, &mut sums);
                        }
                        for (row, sums) in sums[..count].iter().enumerate() {
                            if !is_stored_in_place {
                                products[row * width + column..][..PANEL].copy_from_slice(sums);
                                continue;
                            }
                            let output = &mut cast_slice_mut(memory)[at[row][OUTPUT] as usize..][column..columns];
                            match output.first_chunk_mut() {
                                Some(whole) => *whole = *sums,
                                None => output.iter_mut().zip(sums).for_each(|(output, &sum)| *output = sum),
                            }
                        }
                    }
                    let together = if width == columns && is_evenly_spaced(&at[..count]) { count } else { 1 };
                    for row in (0..count).step_by(together).filter(|_| !is_stored_in_place) {
                        let Row { dtype, start, stride } = row_of(OUTPUT, at[row][OUTPUT], across[OUTPUT]);
                        let row_stride = at[1][OUTPUT] - at[0][OUTPUT];
                        let patch = Patch { dtype, start, rows: together, columns, row_stride, column_stride: stride };
                        let overflows = patch.store(memory, &products[row * width..], context);
                        context.record(overflows, |at| index_of(row + at / columns, at % columns));
                    }
                }
            }
        });
    }

    /// As [`accumulate`], but rounds the sums to float16 after each pass. Each row must be one run.
    fn accumulate_halves<T: Number>(
        &self,
        left: &Left<'_, T>,
        panel: &[[T; PANEL]],
        sums: &mut [[T; PANEL]; ROWS],
        context: &mut Context,
        index_of: &dyn Fn(usize, usize) -> u64,
    ) {
        for (pass, weights) in panel.chunks(self.pass_depth()).enumerate() {
            let runs = &[(pass * self.pass_depth()) as isize];
            accumulate(&Left { runs, run_length: weights.len(), ..*left }, weights, sums);
            let mut halves = [0; ROWS * PANEL];
            let dither = context.dither.map(|dither| dither.at(index_of(0, 0)).at(pass as u64));
            let overflows =
                T::narrow(&dithered(sums.as_flattened(), dither, |at| at as u64), &mut halves, context.overflow);
            context.record(overflows, |at| index_of(at / PANEL, at % PANEL));
            T::widen(&halves, sums.as_flattened_mut());
        }
    }
}

fn is_evenly_spaced(rows: &[Places]) -> bool {
    rows.windows(3).all(|three| three[1][OUTPUT] - three[0][OUTPUT] == three[2][OUTPUT] - three[1][OUTPUT])
}

/// Lays the right operand out as panels of eight columns, padded with zeros. `first` is its first row.
fn pack_panels<T: Number>(memory: &[u8], first: Row, rows: &mut Runs, buffer: &mut [T], panels: &mut [[T; PANEL]]) {
    let (inner, columns) = (rows.starts.length * rows.length, buffer.len());
    let is_plain = first.dtype == T::DTYPE && first.stride == 1;
    for run in 0..rows.starts.length {
        let start = first.start + rows.starts.next([0; 4])[RHS];
        if is_plain && columns.is_multiple_of(PANEL) {
            let values: &[T] = cast_slice(memory);
            for (number, panel) in panels.chunks_exact_mut(inner).enumerate() {
                let mut at = start + (number * PANEL) as isize;
                for row in &mut panel[run * rows.length..][..rows.length] {
                    row.copy_from_slice(&values[at as usize..][..PANEL]);
                    at += rows.stride;
                }
            }
            continue;
        }
        for within in 0..rows.length {
            T::read(memory, Row { start: start + within as isize * rows.stride, ..first }, buffer);
            for (number, values) in buffer.chunks(PANEL).enumerate() {
                let row = &mut panels[number * inner + run * rows.length + within];
                *row = values
                    .try_into()
                    .unwrap_or_else(|_| std::array::from_fn(|column| values.get(column).copied().unwrap_or_default()));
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
        let row = |row: usize| &left.values[(left.rows[row] + run) as usize..][..weights.len()];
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
