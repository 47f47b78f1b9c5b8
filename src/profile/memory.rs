//! What the tiles hold: by category, by variable, and from step to step.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::Inspector;
use crate::compile::Compiled;
use crate::error::Result;
use crate::sort::Sort;
use crate::storage::{Allocation, Lifetime};
use crate::tile::{Category, VariableId};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct VariableUse {
    pub name: String,
    pub tensor: Option<String>,
    pub op: Option<String>,
    pub category: Category,
    pub bytes: u64,
    /// Counted from the start of the tile's data.
    pub address: Option<u64>,
}

/// All figures are by tile.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MemoryReport {
    pub bytes: Vec<u64>,
    pub peak_steps: Vec<usize>,
    /// The parts of `bytes`.
    pub by_category: ByCategory,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(
    type = "Record<\"overhead\" | \"input\" | \"variable\" | \"constant\" | \"result\" | \"temporary\" | \"message\", Array<number>>"
)]
pub struct ByCategory {
    pub overhead: Vec<u64>,
    #[serde(flatten)]
    pub variables: BTreeMap<Category, Vec<u64>>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TileReport {
    pub tile: u32,
    pub step: usize,
    /// The variables and the overhead together.
    pub bytes: u64,
    pub overhead_bytes: u64,
    /// Padding and holes below the highest variable. They are not part of `bytes`.
    pub gap_bytes: u64,
    /// The largest first.
    pub variables: Vec<VariableUse>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LivenessReport {
    pub tile: u32,
    /// By step, with the next two.
    pub bytes: Vec<u64>,
    pub overhead_bytes: u64,
    pub always_live_bytes: u64,
    pub peak_step: usize,
    /// The end of the highest variable.
    pub address_bytes: u64,
    pub variables: Vec<PlacedVariable>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PlacedVariable {
    #[serde(flatten)]
    pub variable: VariableUse,
    /// The half-open range of steps through which it keeps its address. With calls a variable may be listed for several.
    pub steps: [usize; 2],
    pub always_live: bool,
}

impl Inspector<'_> {
    /// The bytes on each tile during a step, or at the tile's own peak.
    pub fn memory(&self, step: Option<usize>) -> Result<MemoryReport> {
        step.map(|step| self.step(step)).transpose()?;
        let Compiled { program, liveness, memory, .. } = self.compiled;
        let mut bytes = memory.overhead.clone();
        let mut variables = BTreeMap::new();
        variables.extend(Category::ALL.map(|category| (category, vec![0; bytes.len()])));
        for (id, lifetime) in liveness.with_visits() {
            let variable = program.variable(id);
            let part = variables.entry(variable.category).or_default();
            for (tile, share) in variable.shares_in_bytes() {
                if memory.is_live(program, lifetime, tile, step.unwrap_or(memory.peak_step[tile])) {
                    part[tile] += share;
                    bytes[tile] += share;
                }
            }
        }
        let by_category = ByCategory { overhead: memory.overhead.clone(), variables };
        Ok(MemoryReport { bytes, peak_steps: memory.peak_step.clone(), by_category })
    }

    /// What a tile holds during a step, or at its own peak.
    pub fn tile(&self, tile: u32, step: Option<usize>) -> Result<TileReport> {
        let allocation = self.allocate(tile)?;
        step.map(|step| self.step(step)).transpose()?;
        let memory = &self.compiled.memory;
        let (step, overhead_bytes) = (step.unwrap_or(memory.peak_step[tile as usize]), memory.overhead[tile as usize]);
        let variables = self.variables_on(tile, step, Some(&allocation));
        let data_bytes: u64 = variables.iter().map(|variable| variable.bytes).sum();
        let top = variables.iter().map(|variable| variable.address.unwrap_or(0) + variable.bytes).max().unwrap_or(0);
        let (bytes, gap_bytes) = (overhead_bytes + data_bytes, top - data_bytes);
        Ok(TileReport { tile, step, bytes, overhead_bytes, gap_bytes, variables })
    }

    pub fn liveness(&self, tile: u32) -> Result<LivenessReport> {
        let allocation = self.allocate(tile)?;
        let Compiled { program, liveness, memory, .. } = self.compiled;
        // Runs of steps of one function. A caller's variable is live in all of a callee's run, or in none of it.
        let mut runs: Vec<Range<usize>> = Vec::new();
        for steps in program.steps.chunk_by(|a, b| a.function == b.function) {
            let begin = runs.last().map_or(0, |run| run.end);
            runs.push(begin..begin + steps.len());
        }
        let mut calls: Vec<usize> = program.call_sites.iter().map(|site| site.before.end).collect();
        calls.order();
        let mut variables = Vec::new();
        for (id, lifetime) in liveness.with_visits() {
            let Some(variable) = self.variable_use(id, tile, Some(&allocation)) else { continue };
            let [first, end] = lifetime.steps(program.steps.len());
            let live_part = |run: &Range<usize>| match program.steps[run.start].function == lifetime.function {
                true => Some([run.start.max(first), run.end.min(end)]).filter(|[begin, end]| begin < end),
                false => memory.is_live(program, lifetime, tile as usize, run.start).then_some([run.start, run.end]),
            };
            let spans_call = calls.get(calls.partition_point(|&call| call < first)).is_some_and(|&call| call < end);
            let parts = if spans_call { runs.iter().filter_map(live_part).collect() } else { vec![[first, end]] };
            let always_live = lifetime == Lifetime::ALWAYS;
            for touching in parts.chunk_by(|a, b| a[1] == b[0]) {
                let steps = [touching[0][0], touching[touching.len() - 1][1]];
                variables.push(PlacedVariable { variable: variable.clone(), steps, always_live });
            }
        }
        let (mut born, mut freed) = (vec![0; program.steps.len() + 1], vec![0; program.steps.len() + 1]);
        for PlacedVariable { variable, steps: [begin, end], .. } in &variables {
            born[*begin] += variable.bytes;
            freed[*end] += variable.bytes;
        }
        let overhead_bytes = memory.overhead[tile as usize];
        let mut live = overhead_bytes;
        let update = |step: usize| {
            live = live + born[step] - freed[step];
            live
        };
        let bytes = (0..program.steps.len()).map(update).collect();
        Ok(LivenessReport {
            tile,
            bytes,
            overhead_bytes,
            always_live_bytes: memory.always_live[tile as usize],
            peak_step: memory.peak_step[tile as usize],
            address_bytes: allocation.tile_bytes[tile as usize],
            variables,
        })
    }

    pub(super) fn variables_on(&self, tile: u32, step: usize, allocation: Option<&Allocation>) -> Vec<VariableUse> {
        let Compiled { program, liveness, memory, .. } = self.compiled;
        let live =
            liveness.with_visits().filter(|&(_, lifetime)| memory.is_live(program, lifetime, tile as usize, step));
        let mut uses: Vec<_> = live.filter_map(|(id, _)| self.variable_use(id, tile, allocation)).collect();
        uses.order_by(|variable| Reverse(variable.bytes));
        uses
    }

    fn variable_use(&self, id: VariableId, tile: u32, allocation: Option<&Allocation>) -> Option<VariableUse> {
        let variable = self.compiled.program.variable(id);
        let bytes = variable.bytes_on(tile);
        (bytes > 0).then(|| VariableUse {
            name: variable.name.clone(),
            tensor: variable.tensor.clone(),
            op: self.op_name(variable.op),
            category: variable.category,
            bytes,
            address: allocation.map(|allocation| allocation.address(id, tile)),
        })
    }

    fn allocate(&self, tile: u32) -> Result<Allocation> {
        self.check_tile(tile)?;
        Ok(Allocation::of(&self.compiled.program, &self.compiled.liveness, tile..tile + 1))
    }
}
