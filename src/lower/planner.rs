//! Chooses the plan of a matrix product or a convolution.
//!
//! The search minimises estimated cycles among the plans whose temporaries fit the allowed
//! share of a tile. If none does the bound is doubled, as PopLibs does, and at last dropped.

use std::collections::HashMap;

use smallvec::smallvec;

use super::plan::{PinnedPlan, PlanCost, Problem, Splits};
use super::splits::{self, distribute};
use crate::error::{Result, ensure, refusal};
use crate::tensor::shape::elements;
use crate::tile::{Dims, Target};
use crate::vertex::Held;

const SERIAL_SPLITS: [u64; 16] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 128, 256];
const MAX_SERIAL_SPLIT: u64 = 256;

#[derive(Debug, Clone)]
pub struct Weighed {
    pub splits: Splits,
    pub cost: PlanCost,
}

/// A problem with its outcome.
#[derive(Debug)]
pub struct Search {
    pub problem: Problem,
    pub chosen: Weighed,
}

/// The plans so far. `row_splits` remembers how a convolution's rows are cut, which is a search of its own.
#[derive(Default)]
struct Weighing {
    plans: Vec<Weighed>,
    row_splits: HashMap<u64, Dims>,
}

fn candidates(size: u64, most: u64, pinned: Option<u64>) -> Vec<u64> {
    pinned.map_or_else(|| splits::candidates(size, most), |pinned| vec![pinned])
}

impl Weighing {
    fn fastest_within(&self, bound: u64) -> Option<&Weighed> {
        self.plans.iter().filter(|plan| plan.cost.temporary_bytes <= bound).min_by_key(|plan| plan.cost.cycles)
    }
}

impl Search {
    pub(super) fn new(problem: Problem, target: &Target) -> Result<Self> {
        problem.check_pins()?;
        let bound_bytes = problem.bound_bytes;
        let mut weighing = Weighing::default();
        for serial in problem.serials() {
            problem.weigh(target, serial, &mut weighing);
            // More passes only add cycles, once half as many were enough for the fastest plan with room.
            if weighing.fastest_within(bound_bytes).is_some_and(|plan| 2 * plan.splits.serial <= serial) {
                break;
            }
        }
        let bounds = std::iter::successors(Some(bound_bytes), |bound| Some(2 * bound));
        let mut bounds = bounds.take_while(|&bound| bound > 0 && bound <= 2 * target.bytes_per_tile);
        let smallest = || weighing.plans.iter().min_by_key(|plan| (plan.cost.temporary_bytes, plan.cost.cycles));
        let chosen = bounds.find_map(|bound| weighing.fastest_within(bound)).or_else(smallest).cloned();
        let chosen = chosen.ok_or_else(|| refusal!(InvalidOption, "no plan has the pinned splits"))?;
        Ok(Self { problem, chosen })
    }

    /// Every plan that the planner would weigh with no split pinned, under any bound.
    pub fn alternatives(&self, target: &Target) -> Vec<Weighed> {
        let pinned = PinnedPlan::default();
        let (problem, mut weighing) = (Problem { pinned, ..self.problem.clone() }, Weighing::default());
        problem.serials().into_iter().for_each(|serial| problem.weigh(target, serial, &mut weighing));
        weighing.plans
    }
}

impl Problem {
    fn serials(&self) -> Vec<u64> {
        let most = self.columns / self.pinned.columns.unwrap_or(1);
        let free = || SERIAL_SPLITS.into_iter().filter(|&serial| serial <= most).collect();
        self.pinned.serial.map_or_else(free, |serial| vec![serial])
    }

    fn check_pins(&self) -> Result<()> {
        let PinnedPlan { batch, rows, columns, inner, serial, held } = self.pinned;
        let (sizes, per_pass) = (self.sizes(), self.columns.div_ceil(serial.unwrap_or(1).max(1)));
        let limits = [
            ("batch", batch, sizes[0]),
            ("rows", rows, sizes[1]),
            ("inner", inner, sizes[2]),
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
        let (needed, tiles) =
            ([batch, rows, columns, inner].into_iter().flatten().fold(1, u64::saturating_mul), self.tiles);
        ensure!(needed <= tiles, InvalidOption, "the plan needs {needed} tiles, but the target has {tiles}");
        let holds_input = held == Some(Held::Lhs) && !self.field.is_empty();
        ensure!(!holds_input, InvalidOption, "a convolution holds its weights: the plan's held must be \"rhs\"");
        Ok(())
    }

    /// A product that is cut over tiles holds its left operand, as the published cycles show that PopLibs' does.
    /// A tile that has whole matrices may hold either.
    fn weigh(&self, target: &Target, serial: u64, weighing: &mut Weighing) {
        let usual = if self.field.is_empty() { Held::Lhs } else { Held::Rhs };
        self.weigh_holding(self.pinned.held.unwrap_or(usual), target, serial, weighing);
        let PinnedPlan { rows, columns, inner, held, .. } = self.pinned;
        if usual == Held::Lhs && held.is_none() && [rows, columns, inner].into_iter().flatten().all(|split| split == 1)
        {
            let pinned = PinnedPlan { rows: Some(1), columns: Some(1), inner: Some(1), ..self.pinned };
            Self { pinned, ..self.clone() }.weigh_holding(Held::Rhs, target, serial, weighing);
        }
    }

    fn weigh_holding(&self, held: Held, target: &Target, serial: u64, weighing: &mut Weighing) {
        let (grains, pinned, tiles) = (self.grains(target, held), self.pinned, self.tiles);
        let (taps, inner_grains) = (self.kernel(), self.inner.div_ceil(grains.inner));
        let column_grains = self.columns.div_ceil(serial).div_ceil(grains.columns);
        for batch in candidates(self.batch, tiles, pinned.batch) {
            for parts in candidates(inner_grains * elements(&taps), tiles / batch, pinned.inner) {
                // The kernel is cut only once each tile is down to one pass of input channels.
                let kernel = distribute(&taps, parts / inner_grains, &elements);
                let inner = match pinned.inner {
                    Some(_) => self.inner.min(parts / elements(&kernel)),
                    None => splits::least_split(inner_grains, parts / elements(&kernel)),
                };
                let left = tiles / batch / inner / elements(&kernel);
                let Weighing { plans, row_splits } = weighing;
                let mut add = |rows: Dims, columns: u64| {
                    let splits = Splits { batch, rows, kernel: kernel.clone(), inner, columns, serial, held };
                    plans.push(Weighed { cost: self.cost(target, &splits), splits });
                };
                // Cutting the streamed operand further costs neither cycles nor memory, so it takes the tiles that are left.
                if held == Held::Lhs {
                    let most_rows = left / pinned.columns.unwrap_or(1);
                    for rows in candidates(self.rows.div_ceil(grains.rows), most_rows, pinned.rows) {
                        let columns = pinned.columns.unwrap_or(splits::least_split(column_grains, left / rows));
                        if rows * columns <= left {
                            add(smallvec![rows], columns);
                        }
                    }
                    continue;
                }
                let most_rows = elements(&self.row_sizes()).div_ceil(target.workers);
                for columns in candidates(column_grains, left, pinned.columns) {
                    let most = pinned.rows.unwrap_or(most_rows.min(left / columns));
                    if (1..=left / columns).contains(&most) {
                        add(self.split_rows(most, row_splits), columns);
                    }
                }
            }
        }
    }

    fn split_rows(&self, most: u64, known: &mut HashMap<u64, Dims>) -> Dims {
        if self.field.is_empty() && self.pinned.rows.is_some() {
            return smallvec![most];
        }
        let kernel = self.kernel();
        // Compute follows the rows, and the exchange what they read.
        let cost = |block: &[u64]| (2 * elements(block)).saturating_add(self.fetched(block, &kernel));
        known.entry(most).or_insert_with(|| distribute(&self.row_sizes(), most, &cost)).clone()
    }
}
