//! The splits that the planner weighs for an op, with their costs.

use serde::Serialize;
use ts_rs::TS;

use super::Inspector;
use crate::error::{Result, refusal};
use crate::lower::{Plan, PlanCost, Weighed};
use crate::sort::Sort;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlanReport {
    /// The product, as [batch, rows, inner, columns].
    pub sizes: [u64; 4],
    /// The temporary bytes that `availableMemoryProportion` allows a tile.
    pub bound_bytes: u64,
    /// The plan in use, which the option `plans` decided in whole or in part if it `isPinned`.
    pub chosen: WeighedPlan,
    pub is_pinned: bool,
    /// The fastest plans, and those that no other beats in both cycles and bytes. The fastest comes first.
    pub plans: Vec<WeighedPlan>,
    /// How many were weighed.
    pub total: usize,
}

#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WeighedPlan {
    pub plan: Plan,
    pub tiles: u64,
    /// The planner's figures, for the fullest tile. It assumes that both operands must be fetched.
    #[serde(flatten)]
    pub cost: PlanCost,
    /// No other plan is both faster and smaller.
    pub is_unbeaten: bool,
}

impl Inspector<'_> {
    /// Lists `limit` of the fastest, and as many of the unbeaten.
    pub fn plans(&self, op: &str, limit: usize) -> Result<PlanReport> {
        let is_pinnable = self.graph.find_node(op).is_some_and(|id| self.graph.node(id).schema.is_planned);
        let search = self.compiled.plans.get(op).filter(|_| is_pinnable);
        let search =
            search.ok_or_else(|| refusal!(InvalidOption, "\"{op}\" is no matmul or convolution with a plan"))?;
        let mut all = search.alternatives(&self.compiled.program.target);
        all.order_by(|Weighed { cost, .. }| (cost.cycles, cost.temporary_bytes));
        let describe = |Weighed { splits, cost }: &Weighed| {
            let plan = splits.plan();
            WeighedPlan { plan, tiles: plan.tiles(), cost: *cost, is_unbeaten: false }
        };
        let (mut plans, mut least_bytes) = (Vec::<WeighedPlan>::new(), u64::MAX);
        for mut weighed in all.iter().map(describe) {
            weighed.is_unbeaten = weighed.cost.temporary_bytes < least_bytes;
            least_bytes = least_bytes.min(weighed.cost.temporary_bytes);
            if (plans.len() < limit || weighed.is_unbeaten) && plans.iter().all(|known| known.plan != weighed.plan) {
                plans.push(weighed);
            }
        }
        let mut chosen = describe(&search.chosen);
        chosen.is_unbeaten = plans.iter().any(|known| known.plan == chosen.plan && known.is_unbeaten);
        let slower = plans.split_off(limit.min(plans.len()));
        plans.extend(slower.iter().rev().step_by(slower.len().div_ceil(limit.max(1)).max(1)).rev());
        let (sizes, is_pinned) = (search.problem.sizes(), search.problem.is_pinned());
        Ok(PlanReport { sizes, bound_bytes: search.problem.bound_bytes, chosen, is_pinned, plans, total: all.len() })
    }
}
