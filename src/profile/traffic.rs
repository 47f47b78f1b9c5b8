//! What tiles do and send. Pairs of tiles come from the moves that the simulator performs.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;

use super::Inspector;
use crate::error::Result;
use crate::tile::{Action, Step, Traffic, expand};

/// All figures are by tile.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// Estimated cycles of computing, copying and receiving; not of waiting, nor of host transfers.
    pub cycles: Vec<u64>,
    /// Bytes that reach other tiles, counted once for each receiver.
    pub sent_bytes: Vec<u64>,
    pub received_bytes: Vec<u64>,
}

/// Pairs of tiles in one exchange, the largest first.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Transfers {
    pub from: Vec<u32>,
    pub to: Vec<u32>,
    pub bytes: Vec<u64>,
    /// The number of pairs, also those beyond the limit.
    pub total: usize,
}

/// Visits the sender, the receiver and the bytes of each move between two tiles.
fn for_each_crossing(step: &Step, mut visit: impl FnMut(u32, u32, u64)) -> Result<()> {
    let Action::Exchange(transfers) = &step.action else { return Ok(()) };
    transfers.iter().try_for_each(|transfer| {
        expand::moves(&transfer.route, &mut |moved| {
            if let Some(from) = moved.from.filter(|from| from.tile != moved.to.tile) {
                visit(from.tile, moved.to.tile, moved.size.iter().product::<u64>() * transfer.dtype.bytes());
            }
        })
    })
}

impl Inspector<'_> {
    /// The activity in one execution of a step, or in a whole run.
    pub fn activity(&self, step: Option<usize>) -> Result<Activity> {
        let (program, target) = (&self.compiled.program, &self.compiled.program.target);
        let steps: Vec<(&Step, u64)> = match step {
            Some(step) => vec![(self.step(step)?, 1)],
            None => program.steps.iter().map(|step| (step, step.repeats)).collect(),
        };
        let zeros = vec![0; target.tiles as usize];
        let mut activity = Activity { cycles: zeros.clone(), sent_bytes: zeros.clone(), received_bytes: zeros };
        for (step, repeats) in steps {
            match &step.action {
                Action::Compute(compute) => {
                    compute.classes.tiles().for_each(|(tile, boxes)| {
                        activity.cycles[tile] += repeats * compute.vertex.cycles(target, boxes)
                    });
                }
                Action::Exchange(transfers) => {
                    let received = Traffic::bytes_by_tile(target, transfers, |traffic| &traffic.received);
                    let copied = Traffic::bytes_by_tile(target, transfers, |traffic| &traffic.copied);
                    for (tile, (received, copied)) in received.into_iter().zip(copied).enumerate() {
                        activity.received_bytes[tile] += repeats * received;
                        activity.cycles[tile] +=
                            repeats * (target.exchange_cycles(received) + target.local_copy_cycles(copied));
                    }
                    for_each_crossing(step, |from, _, bytes| activity.sent_bytes[from as usize] += repeats * bytes)?;
                }
                Action::HostWrite { .. } | Action::HostRead { .. } => {}
            }
        }
        Ok(activity)
    }

    /// The pairs of a step, or those of them that `tile` is part of.
    pub fn transfers(&self, step: usize, tile: Option<u32>, limit: usize) -> Result<Transfers> {
        tile.map(|tile| self.check_tile(tile)).transpose()?;
        let mut pairs: HashMap<(u32, u32), u64> = HashMap::new();
        for_each_crossing(self.step(step)?, |from, to, bytes| {
            if tile.is_none_or(|tile| tile == from || tile == to) {
                *pairs.entry((from, to)).or_default() += bytes;
            }
        })?;
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        let total = pairs.len();
        pairs.sort_unstable_by_key(|&(pair, bytes)| (Reverse(bytes), pair));
        let ((from, to), bytes) = pairs.into_iter().take(limit).unzip();
        Ok(Transfers { from, to, bytes, total })
    }
}
