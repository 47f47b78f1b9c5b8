//! The arithmetic of a block. Every sum takes its terms in the row-major order of the inner axes.
//!
//! A tile's block is small, so operands are read and results written where they lie whenever they can be.

use bytemuck::cast_slice_mut;

use super::panel::{COLUMNS, Panel, ROWS};
use super::tables::{self, INDEX, LHS, OUTPUT, Places, RHS, Run, Table, sum};
use super::{MatMul, Roles};
use crate::tensor::DType;
use crate::tile::{Context, Region};
use crate::vertex::chunk::{Patch, with_scratch};
use crate::vertex::number::{Number, Row, dithered};

/// With this many rows, copying a panel side by side costs less than the cache misses that it saves.
const PACKING_ROWS: usize = 64;

/// The first element that a region reaches of an operand, and how many follow up to its last.
fn span(region: &Region, operand: usize, memory: &[u8]) -> (isize, usize) {
    let access = &region.operands[operand];
    let (low, high) = access.map.bounds(&region.size);
    assert!(low >= 0 && (high as u64 + 1) * access.dtype.bytes() <= memory.len() as u64, "a product leaves its tile");
    (low as isize, (high + 1 - low) as usize)
}

impl MatMul {
    pub(super) fn multiply<T: Number>(&self, memory: &mut [u8], region: &Region, context: &mut Context) {
        let Roles { batch, rows: row_axes, inner: inner_axes } = self.roles(region.size.len());
        let (columns, across) = (region.size[inner_axes.end] as usize, tables::strides(region, inner_axes.end));
        let [mut origins, mut rows, mut starts] = [Table::new(), Table::new(), Table::new()];
        origins.push(tables::origin(region));
        rows.push([0; 4]);
        starts.push([0; 4]);
        tables::extend(&mut origins, region, batch);
        tables::extend(&mut rows, region, row_axes);
        let rounds = self.partials == DType::Float16;
        let run = tables::runs(&mut starts, region, inner_axes, rounds.then(|| self.pass_depth()));
        let inner = starts.len() * run.length;

        let dtype = |operand: usize| region.operands[operand].dtype;
        let spans = [LHS, RHS, OUTPUT].map(|operand| span(region, operand, memory));
        let converted = [LHS, RHS].map(|operand| if dtype(operand) == T::DTYPE { 0 } else { spans[operand].1 });
        let is_stored_in_place = dtype(OUTPUT) == T::DTYPE && across[OUTPUT] == 1 && !rounds;
        let is_read_in_place = across[RHS] == 1 && rows.len() < PACKING_ROWS;
        let mut packed_starts = Table::new();
        if !is_read_in_place || columns % COLUMNS > 0 {
            let packed =
                |(number, start): (usize, &Places)| [start[LHS], (number * run.length * COLUMNS) as isize, 0, 0];
            packed_starts.extend(starts.iter().enumerate().map(packed));
        }
        with_scratch::<T>(context, converted[LHS] + converted[RHS] + inner * COLUMNS, |mut scratch, context| {
            // From here on, `None` stands for an input that is read from the tile's memory.
            let copies = [LHS, RHS].map(|operand| {
                let copy;
                (copy, scratch) = std::mem::take(&mut scratch).split_at_mut(converted[operand]);
                (!copy.is_empty()).then(|| {
                    T::read(memory, Row { dtype: dtype(operand), start: spans[operand].0, stride: 1 }, copy);
                    copy.as_ptr().wrapping_offset(-spans[operand].0)
                })
            });
            let packed = &mut scratch.as_chunks_mut::<COLUMNS>().0[..inner];
            for &origin in &origins {
                for column in (0..columns).step_by(COLUMNS) {
                    let width = COLUMNS.min(columns - column);
                    let at = sum(origin, across.map(|stride| stride.wrapping_mul(column as isize)));
                    let locate = |memory: &mut [u8]| {
                        let base = cast_slice_mut::<u8, T>(memory).as_mut_ptr();
                        let input = |operand: usize| copies[operand].unwrap_or(base).wrapping_offset(at[operand]);
                        let output = base.wrapping_offset(at[OUTPUT]);
                        Panel { lhs: input(LHS), rhs: input(RHS), output, starts: &starts, run }
                    };
                    let is_packed = width < COLUMNS || !is_read_in_place;
                    if is_packed {
                        // SAFETY: these are elements of the region, whose spans were checked.
                        unsafe { pack(&locate(memory), across[RHS], width, packed) };
                    }
                    let locate = |memory: &mut [u8]| match locate(memory) {
                        panel if is_packed => {
                            let run = Run { strides: [run.strides[LHS], COLUMNS as isize, 0, 0], ..run };
                            Panel { rhs: packed.as_ptr().cast(), starts: &packed_starts, run, ..panel }
                        }
                        panel => panel,
                    };
                    if is_stored_in_place && width == COLUMNS {
                        // SAFETY: every access is to an element of the region, or to `packed`.
                        unsafe { locate(memory).multiply(&rows, false) };
                        continue;
                    }
                    for group in rows.chunks(ROWS) {
                        let index_of = |row: usize, lane: usize| {
                            (at[INDEX] + group[row][INDEX] + lane as isize * across[INDEX]) as u64
                        };
                        // SAFETY: every input is an element of the region, or of `packed`.
                        let sums = unsafe { self.sums_apart(locate(memory), group, context, &index_of) };
                        for (row, (place, sums)) in group.iter().zip(&sums).enumerate() {
                            let (dtype, start, column_stride) =
                                (dtype(OUTPUT), at[OUTPUT] + place[OUTPUT], across[OUTPUT]);
                            if dtype == T::DTYPE {
                                let memory = cast_slice_mut::<u8, T>(memory);
                                (0..).zip(&sums[..width]).for_each(|(lane, &sum): (isize, _)| {
                                    memory[(start + lane * column_stride) as usize] = sum
                                });
                                continue;
                            }
                            let patch = Patch { dtype, start, rows: 1, columns: width, row_stride: 0, column_stride };
                            let overflows = patch.store(memory, sums, context);
                            context.record(overflows, |lane| index_of(row, lane));
                        }
                    }
                }
            }
        });
    }

    /// The sums of up to four rows, which are not stored. In float16 they are rounded after each pass.
    ///
    /// # Safety
    /// The panel's inputs must be as [`Panel::multiply`] needs them.
    unsafe fn sums_apart<T: Number>(
        &self,
        panel: Panel<'_, T>,
        group: &[Places],
        context: &mut Context,
        index_of: &dyn Fn(usize, usize) -> u64,
    ) -> [[T; COLUMNS]; ROWS] {
        let (mut sums, mut rows) = ([[T::default(); COLUMNS]; ROWS], [[0; 4]; ROWS]);
        for (number, (row, place)) in rows.iter_mut().zip(group).enumerate() {
            (row[LHS], row[OUTPUT]) = (place[LHS], (number * COLUMNS) as isize);
        }
        let rounds = self.partials == DType::Float16;
        let runs_in_pass = if rounds { self.pass_depth() / panel.run.length } else { panel.starts.len() };
        for (pass, starts) in panel.starts.chunks(runs_in_pass).enumerate() {
            // SAFETY: `sums` has eight values for each row.
            unsafe { Panel { output: sums.as_mut_ptr().cast(), starts, ..panel }.multiply(&rows[..group.len()], true) };
            if rounds {
                let dither = context.dither.map(|dither| dither.at(index_of(0, 0)).at(pass as u64));
                let unrounded = sums;
                let unrounded = dithered(unrounded.as_flattened(), dither, |at| at as u64);
                let overflows = T::round_to_halves(&unrounded, sums.as_flattened_mut(), context.overflow);
                context.record(overflows, |at| index_of(at / COLUMNS, at % COLUMNS));
            }
        }
        sums
    }
}

/// Copies `width` columns of a panel's right operand side by side, and pads them with zeros.
///
/// # Safety
/// Those columns, which are `stride` apart, must be readable for every term.
unsafe fn pack<T: Number>(panel: &Panel<'_, T>, stride: isize, width: usize, packed: &mut [[T; COLUMNS]]) {
    for (start, packed) in panel.starts.iter().zip(packed.chunks_exact_mut(panel.run.length)) {
        let mut from = panel.rhs.wrapping_offset(start[RHS]);
        for row in packed {
            if stride == 1 && width == COLUMNS {
                *row = unsafe { from.cast::<[T; COLUMNS]>().read() };
            } else {
                *row = [T::default(); COLUMNS];
                (0..).zip(&mut row[..width]).for_each(|(lane, value)| *value = unsafe { *from.offset(lane * stride) });
            }
            from = from.wrapping_offset(panel.run.strides[RHS]);
        }
    }
}
