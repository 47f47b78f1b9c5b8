//! The totals that the first stage of compiling keeps for a step, and the cycles they imply.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Dims, PerTile, Target, Transfer, Vertex};

const LOCAL_COPY_SETUP_CYCLES: u64 = 120;
const LOCAL_COPY_BYTES_PER_CYCLE: u64 = 8;
const JUMP_CYCLES: u64 = 6;

/// Estimated cycles of the modelled machine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Cycles {
    /// The sum of the other four.
    pub total: u64,
    pub compute: u64,
    pub exchange: u64,
    pub sync: u64,
    pub host: u64,
}

impl Cycles {
    fn new(compute: u64, exchange: u64, sync: u64, host: u64) -> Self {
        Self {
            total: [compute, exchange, sync, host].into_iter().fold(0, u64::saturating_add),
            compute,
            exchange,
            sync,
            host,
        }
    }

    pub fn add_repeated(self, step: Self, repeats: u64) -> Self {
        let sum = |part: fn(&Self) -> u64| part(&self).saturating_add(part(&step).saturating_mul(repeats));
        Self::new(
            sum(|cycles| cycles.compute),
            sum(|cycles| cycles.exchange),
            sum(|cycles| cycles.sync),
            sum(|cycles| cycles.host),
        )
    }

    pub(super) fn of_jump() -> Self {
        Self::new(JUMP_CYCLES, 0, 0, 0)
    }

    pub(super) fn of_host_copy(target: &Target, bytes: u64) -> Self {
        let cycles = (u128::from(bytes) * u128::from(target.clock_hz)).div_ceil(target.host_bytes_per_second.into());
        Self::new(0, 0, target.sync_cycles, cycles.try_into().unwrap_or(u64::MAX))
    }

    /// A step lasts as long as its slowest tile.
    pub(super) fn of_compute(target: &Target, vertex: &dyn Vertex, classes: &Classes) -> Self {
        Self::new(classes.boxes.iter().map(|boxes| vertex.cycles(target, boxes)).max().unwrap_or(0), 0, 0, 0)
    }

    pub(super) fn of_exchange(target: &Target, transfers: &[Transfer]) -> Self {
        let most = |part| Traffic::bytes_by_tile(target, transfers, part).into_iter().max().unwrap_or(0);
        let (received, sent) = (most(|traffic| &traffic.received), most(|traffic| &traffic.sent));
        let copying = target.local_copy_cycles(most(|traffic| &traffic.copied));
        match received {
            0 => Self::new(copying, 0, 0, 0),
            _ => Self::new(copying, target.exchange_cycles(received.max(sent)), target.sync_cycles, 0),
        }
    }
}

impl Target {
    pub fn exchange_cycles(&self, bytes: u64) -> u64 {
        bytes.div_ceil(self.exchange_bytes_per_cycle)
    }

    pub fn local_copy_cycles(&self, bytes: u64) -> u64 {
        if bytes == 0 { 0 } else { LOCAL_COPY_SETUP_CYCLES + bytes.div_ceil(LOCAL_COPY_BYTES_PER_CYCLE) }
    }
}

/// What one transfer moves, in elements.
#[derive(Debug, Default)]
pub struct Traffic {
    /// From other tiles. This is exact.
    pub received: PerTile,
    /// Copied within the tile, or filled with zeros. This is exact.
    pub copied: PerTile,
    /// Put on the exchange, where one send reaches any number of tiles. Only cycles rest on this.
    pub sent: PerTile,
}

impl Traffic {
    pub fn bytes_by_tile(target: &Target, transfers: &[Transfer], part: fn(&Self) -> &PerTile) -> Vec<u64> {
        let mut bytes = vec![0; target.tiles as usize];
        for transfer in transfers {
            part(&transfer.traffic).add_scaled_to(&mut bytes, transfer.dtype.bytes());
        }
        bytes
    }
}

/// The tiles of a compute set, grouped by the sizes of the boxes that they work on.
#[derive(Debug)]
pub struct Classes {
    boxes: Vec<Vec<Dims>>,
    /// One more than the tile's position in `boxes`, or 0 for an idle tile.
    class: PerTile,
}

impl Classes {
    pub(super) fn new(tiles: u32, work: impl Iterator<Item = (u32, Vec<Dims>)>) -> Self {
        let mut known = HashMap::new();
        let mut class = vec![0; tiles as usize];
        for (tile, boxes) in work {
            let next = known.len() as u64 + 1;
            class[tile as usize] = *known.entry(boxes).or_insert(next);
        }
        let mut boxes = vec![Vec::new(); known.len()];
        for (sizes, class) in known {
            boxes[class as usize - 1] = sizes;
        }
        Self { boxes, class: PerTile::new(&class) }
    }

    /// Each busy tile, with its estimated cycles.
    pub fn cycles(&self, target: &Target, vertex: &dyn Vertex) -> impl Iterator<Item = (usize, u64)> {
        let by_class: Vec<u64> = self.boxes.iter().map(|boxes| vertex.cycles(target, boxes)).collect();
        self.class.iter().map(move |(tile, class)| (tile, by_class[class as usize - 1]))
    }

    /// Each busy tile, with the sizes of its boxes.
    pub fn tiles(&self) -> impl Iterator<Item = (usize, &[Dims])> {
        self.class.iter().map(|(tile, class)| (tile, &self.boxes[class as usize - 1][..]))
    }
}
