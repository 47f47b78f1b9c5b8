//! How a matrix product or a convolution is split over tiles and over time, and what that costs.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Slide;
use super::splits::largest_part;
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{Dims, Target};
use crate::vertex::{BlockSize, Held, MatMul, Rate};

/// Columns that stream through the matrix unit are cut into whole 16-byte loads of float16.
const STREAMED_COLUMNS_GRAIN: u64 = 8;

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
    pub held: Held,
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
    pub held: Option<Held>,
}

/// A product with no empty axis.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub(super) batch: u64,
    pub(super) rows: u64,
    /// Empty but for a convolution.
    pub(super) field: Vec<Slide>,
    pub(super) inner: u64,
    pub(super) columns: u64,
    pub(super) dtype: DType,
    pub(super) partials: DType,
    pub(super) pinned: PinnedPlan,
    /// The tiles that it may use.
    pub(super) tiles: u64,
    /// What its temporaries may take on a tile.
    pub bound_bytes: u64,
}

/// A plan, axis by axis.
#[derive(Debug, Clone)]
pub struct Splits {
    pub(super) batch: u64,
    /// The rows, and then the field.
    pub(super) rows: Dims,
    pub(super) kernel: Dims,
    pub(super) inner: u64,
    pub(super) columns: u64,
    pub(super) serial: u64,
    pub(super) held: Held,
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlanCost {
    pub cycles: u64,
    /// The part of `cycles` that goes into syncs and exchanges.
    pub exchange_cycles: u64,
    pub temporary_bytes: u64,
}

/// Axes are cut at multiples of these.
pub(super) struct Grains {
    pub rows: u64,
    pub inner: u64,
    pub columns: u64,
}

impl Plan {
    pub fn tiles(&self) -> u64 {
        self.batch * self.rows * self.columns * self.inner
    }
}

impl Splits {
    pub fn plan(&self) -> Plan {
        let Self { batch, columns, serial, held, .. } = *self;
        Plan { batch, rows: elements(&self.rows), columns, inner: self.inner * elements(&self.kernel), serial, held }
    }
}

impl Problem {
    /// As [batch, rows, inner, columns].
    pub fn sizes(&self) -> [u64; 4] {
        [self.batch, elements(&self.row_sizes()), self.inner * elements(&self.kernel()), self.columns]
    }

    pub fn is_pinned(&self) -> bool {
        self.pinned != PinnedPlan::default()
    }

    pub(super) fn vertex(&self, held: Held) -> MatMul {
        MatMul { dtype: self.dtype, partials: self.partials, field_rank: self.field.len(), held }
    }

    pub(super) fn row_sizes(&self) -> Dims {
        [self.rows].into_iter().chain(self.field.iter().map(|slide| slide.outputs)).collect()
    }

    pub(super) fn kernel(&self) -> Dims {
        self.field.iter().map(|slide| slide.taps).collect()
    }

    /// The held operand is cut into whole blocks of the matrix unit.
    pub(super) fn grains(&self, target: &Target, held: Held) -> Grains {
        let (inner, units) = self.vertex(held).pass_size(target);
        match held {
            Held::Lhs => Grains { rows: units, inner, columns: STREAMED_COLUMNS_GRAIN },
            Held::Rhs => Grains { rows: 1, inner, columns: units },
        }
    }

    /// The positions of the input that a block of rows reads through a block of the kernel.
    pub(super) fn fetched(&self, rows: &[u64], kernel: &[u64]) -> u64 {
        let along = self.field.iter().zip(&rows[1..]).zip(kernel);
        along.fold(rows[0], |count, ((slide, &outputs), &taps)| count.saturating_mul(slide.fetched(outputs, taps)))
    }

    /// The steps that `Lowering::product` adds, priced for the fullest tile.
    pub(super) fn cost(&self, target: &Target, splits: &Splits) -> PlanCost {
        let (grains, plan, width) = (self.grains(target, splits.held), splits.plan(), self.dtype.bytes());
        let block = |sizes: Dims, parts: &[u64], grain: u64| -> Dims {
            sizes.iter().zip(parts).map(|(&size, &parts)| largest_part(size, parts, grain)).collect()
        };
        let (row_block, kernel) =
            (block(self.row_sizes(), &splits.rows, grains.rows), block(self.kernel(), &splits.kernel, 1));
        let (batch, rows) = (self.batch.div_ceil(plan.batch), elements(&row_block));
        let inner = largest_part(self.inner, splits.inner, grains.inner);
        let columns = largest_part(self.columns.div_ceil(plan.serial), plan.columns, grains.columns);
        let [lhs_bytes, rhs_bytes] =
            [self.fetched(&row_block, &kernel), elements(&kernel) * columns].map(|count| batch * inner * count * width);
        let (sums, operand_bytes) = (batch * rows * columns, lhs_bytes + rhs_bytes);
        let (sum_bytes, results) = (sums * self.partials.bytes(), sums.div_ceil(plan.inner));

        // Neighbours differ in the held operand, so with an even split each pair needs the same of the other.
        // The topology is left out, so that it changes no plan and no bit.
        let (streamed_bytes, sharers) =
            if plan.held == Held::Lhs { (rhs_bytes, plan.rows) } else { (lhs_bytes, plan.columns) };
        let saved_bytes = if target.tiles_per_bus == 2 && sharers % 2 == 0 { streamed_bytes / 2 } else { 0 };
        let exchange = |bytes: u64| target.sync_cycles + target.exchange_cycles(bytes);
        let mut exchanging = exchange(operand_bytes - saved_bytes);
        let mut computing =
            self.vertex(plan.held).block_cycles(target, BlockSize { batch, rows, kernel: &kernel, inner, columns });
        let mut temporary_bytes = operand_bytes + sum_bytes;
        if plan.inner > 1 {
            let adding = Rate::reduction(1.0 / Rate::vector_width(self.partials));
            exchanging += exchange(sum_bytes - sum_bytes / plan.inner);
            computing = computing.saturating_add(adding.cycles(target, &[Dims::from_slice(&[plan.inner, results])]));
            computing = computing.saturating_add(target.combining_cycles(target.product_stage_cycles, sum_bytes));
            temporary_bytes = temporary_bytes.max(2 * sum_bytes);
        }
        if self.partials != self.dtype {
            let casting = Rate::cast(self.partials, self.dtype).cycles(target, &[Dims::from_slice(&[results])]);
            computing = computing.saturating_add(casting);
        }
        let mut once = 0;
        if plan.serial > 1 {
            let weights = self.batch * elements(&self.kernel()) * self.inner * self.columns;
            let stacked_bytes = weights.div_ceil(plan.tiles()) * width;
            let slicing = target.local_copy_cycles(stacked_bytes.div_ceil(plan.serial));
            computing = computing.saturating_add(slicing + target.local_copy_cycles(results * width));
            temporary_bytes += stacked_bytes / plan.serial;
            // Passes of unequal width need a padded copy of the weights.
            if !self.columns.is_multiple_of(plan.serial) {
                (temporary_bytes, once) = (temporary_bytes + stacked_bytes, exchange(stacked_bytes));
            }
        }
        let exchange_cycles = exchanging.saturating_mul(plan.serial).saturating_add(once);
        let cycles = computing.saturating_mul(plan.serial).saturating_add(exchange_cycles);
        PlanCost { cycles, exchange_cycles, temporary_bytes }
    }
}
