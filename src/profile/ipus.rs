//! What each IPU holds and does.

use serde::Serialize;
use ts_rs::TS;

use super::OpProfile;
use crate::compile::Compiled;
use crate::tile::Action;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct IpuProfile {
    pub ops: usize,
    pub fullest_tile: u32,
    pub max_tile_bytes: u64,
    pub total_bytes: u64,
    /// Its variables and constants.
    pub always_live_bytes: u64,
    /// Of the steps in which it takes part, host transfers aside.
    pub cycles: u64,
    /// Received from other IPUs in one run.
    pub link_bytes: u64,
}

pub(super) fn by_ipu(Compiled { program, memory, .. }: &Compiled, ops: &[OpProfile]) -> Vec<IpuProfile> {
    let tiles = program.target.tiles as usize;
    let holdings = |ipu: usize| {
        let own = ipu * tiles..(ipu + 1) * tiles;
        let (fullest, max_tile_bytes) = super::steps::slowest(&memory.peak[own.clone()]);
        IpuProfile {
            ops: ops.iter().filter(|op| op.ipu as usize == ipu).count(),
            fullest_tile: (own.start + fullest) as u32,
            max_tile_bytes,
            total_bytes: memory.peak[own.clone()].iter().sum(),
            always_live_bytes: memory.always_live[own].iter().sum(),
            cycles: 0,
            link_bytes: 0,
        }
    };
    let mut ipus: Vec<IpuProfile> = (0..program.target.ipus as usize).map(holdings).collect();
    for step in &program.steps {
        if !matches!(step.action, Action::HostWrite { .. } | Action::HostRead { .. }) {
            step.lanes.ipus().for_each(|ipu| ipus[ipu as usize].cycles += step.cycles.total * step.repeats);
        }
        ipus.iter_mut().zip(&step.link_bytes).for_each(|(ipu, bytes)| ipu.link_bytes += bytes * step.repeats);
    }
    ipus
}
