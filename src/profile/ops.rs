//! What each of the user's ops costs.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::Inspector;
use super::steps::slowest;
use crate::compile::Compiled;
use crate::error::Result;
use crate::storage::Lifetime;
use crate::tile::{Category, Variable};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct OpReport {
    pub name: String,
    pub op: &'static str,
    /// A half-open range. A view has no steps. That of a call may enclose its graph's, whose costs are their own ops'.
    pub steps: Option<[usize; 2]>,
    pub cycles: u64,
    /// Of the run's cycles.
    pub share: f64,
    /// The mean busy cycles of all tiles over those of each step's slowest.
    pub balance: Option<f64>,
    pub exchange_bytes: u64,
    /// The most that its temporaries and messages take at once, on all tiles together.
    pub temporary_bytes: u64,
    /// The most that those and its results take at once on the fullest tile.
    pub fullest_tile_bytes: u64,
    /// The tiles that compute, send or receive for it.
    pub tiles: usize,
    /// The busy cycles of the tile that was asked about.
    pub tile_cycles: Option<u64>,
}

/// The greatest sum of the bytes that are live in one of `steps`.
fn peak(variables: &[(&Variable, Lifetime)], steps: &[usize], bytes: impl Fn(&Variable) -> u64) -> u64 {
    let live_in =
        |&step| variables.iter().filter(|(_, life)| life.contains(step)).map(|(variable, _)| bytes(variable)).sum();
    steps.iter().map(live_in).max().unwrap_or(0)
}

impl Inspector<'_> {
    pub fn ops(&self, tile: Option<u32>) -> Result<Vec<OpReport>> {
        tile.map(|tile| self.check_tile(tile)).transpose()?;
        let Compiled { program, liveness, memory, .. } = self.compiled;
        let fullest = slowest(&memory.peak).0 as u32;
        let mut variables = vec![Vec::new(); program.ops.len()];
        for (id, lifetime) in liveness.iter() {
            let variable = program.variable(id);
            variable.op.inspect(|&op| variables[op].push((variable, lifetime)));
        }
        let report = |(op, label): (usize, &crate::tile::OpLabel)| {
            let steps = self.compiled.steps_of(op);
            let (mut busy, mut longest) = (vec![0; program.target.all_tiles() as usize], 0);
            let (mut cycles, mut exchange_bytes) = (0, 0);
            for step in steps.iter().map(|&step| &program.steps[step]) {
                let in_step = self.busy_cycles(step);
                longest += slowest(&in_step).1 * step.repeats;
                busy.iter_mut().zip(in_step).for_each(|(total, cycles)| *total += cycles * step.repeats);
                cycles += step.cycles.total * step.repeats;
                exchange_bytes += step.exchange_bytes() * step.repeats;
            }
            let mean = busy.iter().map(|&cycles| cycles as f64).sum::<f64>() / busy.len() as f64;
            let temporary = |variable: &Variable| match variable.category {
                Category::Temporary | Category::Message => variable.bytes(),
                _ => 0,
            };
            OpReport {
                name: label.name.clone(),
                op: label.kind,
                steps: steps.first().zip(steps.last()).map(|(&first, last)| [first, last + 1]),
                cycles,
                share: cycles as f64 / program.cycles.total.max(1) as f64,
                balance: (longest > 0).then(|| mean / longest as f64),
                exchange_bytes,
                temporary_bytes: peak(&variables[op], steps, temporary),
                fullest_tile_bytes: peak(&variables[op], steps, |variable| variable.bytes_on(fullest)),
                tiles: busy.iter().filter(|&&cycles| cycles > 0).count(),
                tile_cycles: tile.map(|tile| busy[tile as usize]),
            }
        };
        Ok(program.ops.iter().enumerate().map(report).collect())
    }
}
