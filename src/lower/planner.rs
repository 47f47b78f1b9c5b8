//! Chooses how a matrix product is split over tiles, and over time.
//!
//! The search minimises estimated cycles among the plans whose temporaries fit the allowed
//! share of a tile. If none does the bound is doubled, as PopLibs does, and at last dropped.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{Result, bail, ensure};
use crate::tensor::DType;
use crate::tile::Target;
use crate::vertex::{MatMul, Rate};

const MAX_SERIAL_SPLIT: u64 = 256;

/// Into how many parts each axis of [batch, rows, inner] × [batch, inner, columns] is cut.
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    pub batch: u64,
    pub rows: u64,
    pub inner: u64,
    pub columns: u64,
    pub dtype: DType,
    pub partials: DType,
    pub pinned: PinnedPlan,
}

#[derive(Clone, Copy)]
struct Cost {
    cycles: u64,
    temporary_bytes: u64,
}

/// An axis is cut at multiples of `grain`, unless that would leave a part empty.
pub(super) fn usable_grain(size: u64, parts: u64, grain: u64) -> u64 {
    if size.div_ceil(grain) >= parts { grain } else { 1 }
}

fn largest_part(size: u64, parts: u64, grain: u64) -> u64 {
    let grain = usable_grain(size, parts, grain);
    size.min(size.div_ceil(grain).div_ceil(parts) * grain)
}

/// The splits worth trying: the least for each size of part, thinned out as they grow.
fn candidates(size: u64, grain: u64, most: u64, pinned: Option<u64>) -> Vec<u64> {
    if let Some(pinned) = pinned {
        return vec![pinned];
    }
    let grains = size.div_ceil(grain);
    let mut splits = Vec::new();
    let mut split = 1;
    while split <= most.min(grains) {
        splits.push(grains.div_ceil(grains.div_ceil(split)));
        split += 1 + split / 16;
    }
    splits.push(grains.div_ceil(grains.div_ceil(most.max(1))));
    splits.dedup();
    splits
}

impl Problem {
    pub fn vertex(&self) -> MatMul {
        MatMul { dtype: self.dtype, partials: self.partials }
    }

    pub fn search(&self, target: &Target, available_memory_proportion: f64) -> Result<Plan> {
        self.check_pins(target)?;
        let mut bound = (available_memory_proportion * target.bytes_per_tile as f64) as u64;
        let mut weighed = Vec::new();
        let fastest_within = |weighed: &[(Plan, Cost)], bound: u64| {
            weighed
                .iter()
                .filter(|(_, cost)| cost.temporary_bytes <= bound)
                .min_by_key(|(_, cost)| cost.cycles)
                .copied()
        };
        let serials =
            (0..=MAX_SERIAL_SPLIT.min(self.columns / self.pinned.columns.unwrap_or(1)).ilog2()).map(|power| 1 << power);
        for serial in self.pinned.serial.map_or_else(|| serials.collect(), |serial| vec![serial]) {
            self.weigh(target, serial, &mut weighed);
            // More passes only add cycles, once the fastest plan with this many has room.
            if fastest_within(&weighed, bound).is_some_and(|(plan, _)| plan.serial < serial) {
                break;
            }
        }
        while bound > 0 && bound <= 2 * target.bytes_per_tile {
            if let Some((plan, _)) = fastest_within(&weighed, bound) {
                return Ok(plan);
            }
            bound *= 2;
        }
        match weighed.iter().min_by_key(|(_, cost)| (cost.temporary_bytes, cost.cycles)) {
            Some((plan, _)) => Ok(*plan),
            None => bail!(InvalidOption, "no plan has the pinned splits"),
        }
    }

    fn check_pins(&self, target: &Target) -> Result<()> {
        let PinnedPlan { batch, rows, columns, inner, serial } = self.pinned;
        let per_pass = self.columns.div_ceil(serial.unwrap_or(1).max(1));
        let limits = [
            ("batch", batch, self.batch),
            ("rows", rows, self.rows),
            ("inner", inner, self.inner),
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

    fn weigh(&self, target: &Target, serial: u64, weighed: &mut Vec<(Plan, Cost)>) {
        let ((depth, units), pinned, tiles) = (self.vertex().pass_size(target), self.pinned, u64::from(target.tiles));
        for batch in candidates(self.batch, 1, tiles, pinned.batch) {
            for inner in candidates(self.inner, depth, tiles / batch, pinned.inner) {
                for columns in candidates(self.columns.div_ceil(serial), units, tiles / batch / inner, pinned.columns) {
                    // Splitting rows further costs neither cycles nor memory, so they take the tiles that are left.
                    let left = tiles / batch / inner / columns;
                    let rows = pinned
                        .rows
                        .unwrap_or_else(|| self.rows.div_ceil(self.rows.div_ceil(left.max(1)).max(target.workers)));
                    let plan = Plan { batch, rows, columns, inner, serial };
                    weighed.extend((rows <= left).then(|| (plan, self.cost(target, plan))));
                }
            }
        }
    }

    /// The steps that `Lowering::matmul` adds, priced for the fullest tile.
    fn cost(&self, target: &Target, plan: Plan) -> Cost {
        let (depth, units) = self.vertex().pass_size(target);
        let (batch, rows) = (largest_part(self.batch, plan.batch, 1), largest_part(self.rows, plan.rows, 1));
        let inner = largest_part(self.inner, plan.inner, depth);
        let columns = largest_part(self.columns.div_ceil(plan.serial), plan.columns, units);
        let operand_bytes = batch * inner * (rows + columns) * self.dtype.bytes();
        let sums = batch * rows * columns;
        let sum_bytes = sums * if plan.inner > 1 { self.partials } else { self.dtype }.bytes();

        let exchange = |bytes: u64| target.sync_cycles + target.exchange_cycles(bytes);
        let mut pass = exchange(operand_bytes) + self.vertex().block_cycles(target, batch, rows, inner, columns);
        let mut temporary_bytes = operand_bytes + sum_bytes;
        if plan.inner > 1 {
            pass += exchange(sum_bytes) + 120 + (sums as f64 / Rate::vector_width(self.partials)) as u64;
            temporary_bytes = temporary_bytes.max(2 * sum_bytes);
        }
        let mut once = 0;
        if plan.serial > 1 {
            let tiles = plan.batch * plan.rows * plan.columns * plan.inner;
            let stacked_bytes = (self.batch * self.inner * self.columns).div_ceil(tiles) * self.dtype.bytes();
            pass += target.local_copy_cycles(stacked_bytes.div_ceil(plan.serial))
                + target.local_copy_cycles(sum_bytes / plan.inner + 1);
            temporary_bytes += stacked_bytes + stacked_bytes / plan.serial;
            once = exchange(stacked_bytes);
        }
        Cost { cycles: pass.saturating_mul(plan.serial) + once, temporary_bytes }
    }
}
