//! Chooses how a matrix product or a convolution is split over tiles, and over time.
//!
//! The search minimises estimated cycles among the plans whose temporaries fit the allowed
//! share of a tile. If none does the bound is doubled, as PopLibs does, and at last dropped.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use smallvec::smallvec;
use ts_rs::TS;

use super::Slide;
use super::splits::{self, distribute, largest_part};
use crate::error::{Result, ensure, refusal};
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{Dims, Target};
use crate::vertex::{BlockSize, MatMul, Rate};

const MAX_SERIAL_SPLIT: u64 = 256;

/// Into how many parts each axis of [batch, rows, inner] × [batch, inner, columns] is cut.
///
/// A convolution's batch is its groups, its rows are the samples and the output field, its inner
/// axis is the kernel and the input channels, and its columns are the output channels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
pub struct Plan {
    pub batch: u64,
    pub rows: u64,
    pub columns: u64,
    /// More than 1 makes partial sums, which tiles must exchange.
    pub inner: u64,
    /// Passes of a loop over the columns, which trade cycles for memory.
    pub serial: u64,
}

/// Splits that the planner must use. It still searches for the others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct PinnedPlan {
    pub batch: Option<u64>,
    pub rows: Option<u64>,
    pub columns: Option<u64>,
    pub inner: Option<u64>,
    pub serial: Option<u64>,
}

/// A product with no empty axis.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    pub batch: u64,
    pub rows: u64,
    /// Empty but for a convolution.
    pub field: Vec<Slide>,
    pub inner: u64,
    pub columns: u64,
    pub dtype: DType,
    pub partials: DType,
    pub pinned: PinnedPlan,
}

/// A plan, axis by axis.
#[derive(Debug, Clone)]
pub(super) struct Splits {
    pub batch: u64,
    /// The rows, and then the field.
    pub rows: Dims,
    pub kernel: Dims,
    pub inner: u64,
    pub columns: u64,
    pub serial: u64,
}

#[derive(Clone, Copy)]
struct Cost {
    cycles: u64,
    temporary_bytes: u64,
}

impl Splits {
    pub fn plan(&self) -> Plan {
        let Self { batch, columns, serial, .. } = *self;
        Plan { batch, rows: elements(&self.rows), columns, inner: self.inner * elements(&self.kernel), serial }
    }
}

fn candidates(size: u64, most: u64, pinned: Option<u64>) -> Vec<u64> {
    pinned.map_or_else(|| splits::candidates(size, most), |pinned| vec![pinned])
}

impl Problem {
    pub fn vertex(&self) -> MatMul {
        MatMul { dtype: self.dtype, partials: self.partials, field_rank: self.field.len() }
    }

    pub fn row_sizes(&self) -> Dims {
        [self.rows].into_iter().chain(self.field.iter().map(|slide| slide.outputs)).collect()
    }

    pub fn kernel(&self) -> Dims {
        self.field.iter().map(|slide| slide.taps).collect()
    }

    pub fn search(&self, target: &Target, available_memory_proportion: f64) -> Result<Splits> {
        self.check_pins(target)?;
        let mut bound = (available_memory_proportion * target.bytes_per_tile as f64) as u64;
        let (mut weighed, mut row_splits) = (Vec::new(), HashMap::new());
        let fastest_within = |weighed: &[(Splits, Cost)], bound: u64| {
            let fitting = weighed.iter().filter(|(_, cost)| cost.temporary_bytes <= bound);
            fitting.min_by_key(|(_, cost)| cost.cycles).map(|(splits, _)| splits.clone())
        };
        let serials =
            (0..=MAX_SERIAL_SPLIT.min(self.columns / self.pinned.columns.unwrap_or(1)).ilog2()).map(|power| 1 << power);
        for serial in self.pinned.serial.map_or_else(|| serials.collect(), |serial| vec![serial]) {
            self.weigh(target, serial, &mut row_splits, &mut weighed);
            // More passes only add cycles, once the fastest plan with this many has room.
            if fastest_within(&weighed, bound).is_some_and(|splits| splits.serial < serial) {
                break;
            }
        }
        while bound > 0 && bound <= 2 * target.bytes_per_tile {
            if let Some(splits) = fastest_within(&weighed, bound) {
                return Ok(splits);
            }
            bound *= 2;
        }
        let smallest = weighed.into_iter().min_by_key(|(_, cost)| (cost.temporary_bytes, cost.cycles));
        smallest.map(|(splits, _)| splits).ok_or_else(|| refusal!(InvalidOption, "no plan has the pinned splits"))
    }

    fn check_pins(&self, target: &Target) -> Result<()> {
        let PinnedPlan { batch, rows, columns, inner, serial } = self.pinned;
        let per_pass = self.columns.div_ceil(serial.unwrap_or(1).max(1));
        let limits = [
            ("batch", batch, self.batch),
            ("rows", rows, elements(&self.row_sizes())),
            ("inner", inner, self.inner * elements(&self.kernel())),
            ("serial", serial, self.columns.min(MAX_SERIAL_SPLIT)),
            ("columns", columns, per_pass),
        ];
        for (axis, split, most) in limits.into_iter().filter_map(|(axis, split, most)| Some((axis, split?, most))) {
            ensure!(
                (1..=most).contains(&split),
                InvalidOption,
                "the plan's {axis} split must be from 1 to {most}, found {split}"
            );
        }
        let needed = [batch, rows, columns, inner].into_iter().flatten().fold(1, u64::saturating_mul);
        ensure!(
            needed <= target.tiles.into(),
            InvalidOption,
            "the plan needs {needed} tiles, but the target has {}",
            target.tiles
        );
        Ok(())
    }

    /// `row_splits` remembers [`Self::split_rows`], which is a search of its own.
    fn weigh(
        &self,
        target: &Target,
        serial: u64,
        row_splits: &mut HashMap<u64, Dims>,
        weighed: &mut Vec<(Splits, Cost)>,
    ) {
        let ((depth, units), pinned, tiles) = (self.vertex().pass_size(target), self.pinned, u64::from(target.tiles));
        let (taps, inner_grains) = (self.kernel(), self.inner.div_ceil(depth));
        let most_rows = elements(&self.row_sizes()).div_ceil(target.workers);
        for batch in candidates(self.batch, tiles, pinned.batch) {
            for parts in candidates(inner_grains * elements(&taps), tiles / batch, pinned.inner) {
                // The kernel is cut only once each tile is down to one pass of input channels.
                let kernel = distribute(&taps, parts / inner_grains, &elements);
                let inner = match pinned.inner {
                    Some(_) => self.inner.min(parts / elements(&kernel)),
                    None => splits::least_split(inner_grains, parts / elements(&kernel)),
                };
                let left = tiles / batch / inner / elements(&kernel);
                for columns in candidates(self.columns.div_ceil(serial).div_ceil(units), left, pinned.columns) {
                    // Splitting rows further costs neither cycles nor memory, so they take the tiles that are left.
                    let most = pinned.rows.unwrap_or(most_rows.min(left / columns));
                    if (1..=left / columns).contains(&most) {
                        let rows = row_splits.entry(most).or_insert_with(|| self.split_rows(most)).clone();
                        let splits = Splits { batch, rows, kernel: kernel.clone(), inner, columns, serial };
                        let cost = self.cost(target, &splits);
                        weighed.push((splits, cost));
                    }
                }
            }
        }
    }

    fn split_rows(&self, most: u64) -> Dims {
        if self.field.is_empty() && self.pinned.rows.is_some() {
            return smallvec![most];
        }
        let kernel = self.kernel();
        // Compute follows the rows, and the exchange what they read.
        distribute(&self.row_sizes(), most, &|block| (2 * elements(block)).saturating_add(self.fetched(block, &kernel)))
    }

    /// The positions of the input that a block of rows reads through a block of the kernel.
    fn fetched(&self, rows: &[u64], kernel: &[u64]) -> u64 {
        let along = self.field.iter().zip(&rows[1..]).zip(kernel);
        along.fold(rows[0], |count, ((slide, &outputs), &taps)| count.saturating_mul(slide.fetched(outputs, taps)))
    }

    /// The steps that `Lowering::product` adds, priced for the fullest tile.
    fn cost(&self, target: &Target, splits: &Splits) -> Cost {
        let ((depth, units), plan) = (self.vertex().pass_size(target), splits.plan());
        let block = |sizes: Dims, parts: &[u64]| -> Dims {
            sizes.iter().zip(parts).map(|(size, &parts)| size.div_ceil(parts)).collect()
        };
        let (row_block, kernel) = (block(self.row_sizes(), &splits.rows), block(self.kernel(), &splits.kernel));
        let (batch, rows) = (self.batch.div_ceil(plan.batch), elements(&row_block));
        let inner = largest_part(self.inner, splits.inner, depth);
        let columns = largest_part(self.columns.div_ceil(plan.serial), plan.columns, units);
        let operand_bytes =
            batch * inner * (self.fetched(&row_block, &kernel) + elements(&kernel) * columns) * self.dtype.bytes();
        let sums = batch * rows * columns;
        let sum_bytes = sums * if plan.inner > 1 { self.partials } else { self.dtype }.bytes();

        let exchange = |bytes: u64| target.sync_cycles + target.exchange_cycles(bytes);
        let multiplying =
            self.vertex().block_cycles(target, BlockSize { batch, rows, kernel: &kernel, inner, columns });
        let mut pass = exchange(operand_bytes) + multiplying;
        let mut temporary_bytes = operand_bytes + sum_bytes;
        if plan.inner > 1 {
            pass += exchange(sum_bytes) + 120 + (sums as f64 / Rate::vector_width(self.partials)) as u64;
            temporary_bytes = temporary_bytes.max(2 * sum_bytes);
        }
        let mut once = 0;
        if plan.serial > 1 {
            let tiles = plan.batch * plan.rows * plan.columns * plan.inner;
            let weights = self.batch * elements(&self.kernel()) * self.inner * self.columns;
            let stacked_bytes = weights.div_ceil(tiles) * self.dtype.bytes();
            pass += target.local_copy_cycles(stacked_bytes.div_ceil(plan.serial))
                + target.local_copy_cycles(sum_bytes / plan.inner + 1);
            temporary_bytes += stacked_bytes + stacked_bytes / plan.serial;
            once = exchange(stacked_bytes);
        }
        Cost { cycles: pass.saturating_mul(plan.serial) + once, temporary_bytes }
    }
}
