//! The totals that the first stage of compiling keeps for a step, and the cycles they imply.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::routes::Loads;
use super::{Dims, PerTile, Target, Transfer, Vertex};

const LOCAL_COPY_SETUP_CYCLES: u64 = 120;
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
        Self::new(0, 0, 0, target.cycles_at(bytes, target.host_bytes_per_second).saturating_add(target.sync_cycles))
    }

    /// A step lasts as long as its slowest tile.
    pub(super) fn of_compute(target: &Target, vertex: &dyn Vertex, classes: &Classes) -> Self {
        Self::new(classes.boxes.iter().map(|boxes| vertex.cycles(target, boxes)).max().unwrap_or(0), 0, 0, 0)
    }

    /// The busiest tile, link of the mesh or IPU sets the pace. `loads` are in bytes.
    pub(super) fn of_exchange(target: &Target, transfers: &[Transfer], loads: &Loads) -> Self {
        let most = |figures: &[u64]| figures.iter().copied().max().unwrap_or(0);
        let copying = target.local_copy_cycles(most(&Traffic::bytes_by_tile(target, transfers, |each| &each.copied)));
        if transfers.iter().all(|transfer| transfer.traffic.received.sum() == 0) {
            return Self::new(copying, 0, 0, 0);
        }
        let on_chip = target.exchange_cycles(most(&Traffic::port_bytes(target, transfers)).max(most(&loads.mesh)));
        let link_bytes = most(&loads.leaving).max(most(&loads.arriving));
        let moving = on_chip.max(target.cycles_at(link_bytes, target.link_bytes_per_second));
        let sync = if link_bytes > 0 { target.link_sync_cycles } else { target.sync_cycles };
        Self::new(copying, moving.saturating_add(loads.hops * target.hop_cycles), sync, 0)
    }
}

impl Target {
    pub fn exchange_cycles(&self, bytes: u64) -> u64 {
        bytes.div_ceil(self.exchange_bytes_per_cycle)
    }

    pub fn local_copy_cycles(&self, bytes: u64) -> u64 {
        if bytes == 0 { 0 } else { LOCAL_COPY_SETUP_CYCLES + bytes.div_ceil(self.vector_bytes) }
    }

    /// Beyond the arithmetic on these bytes of partials: a stage's fixed cost, and storing the running result.
    pub fn combining_cycles(&self, stage_cycles: u64, bytes: u64) -> u64 {
        stage_cycles + bytes / self.vector_bytes
    }

    fn cycles_at(&self, bytes: u64, bytes_per_second: u64) -> u64 {
        (u128::from(bytes) * u128::from(self.clock_hz)).div_ceil(bytes_per_second.into()).try_into().unwrap_or(u64::MAX)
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
    /// The part of `received` that the other tile on the bus needs too, and so comes at twice the rate.
    pub shared: PerTile,
}

impl Traffic {
    /// By tile: the bytes that keep it sending or receiving, whichever takes longer.
    pub fn port_bytes(target: &Target, transfers: &[Transfer]) -> Vec<u64> {
        let parts: [fn(&Self) -> &PerTile; 3] = [|each| &each.received, |each| &each.shared, |each| &each.sent];
        let [received, shared, sent] = parts.map(|part| Self::bytes_by_tile(target, transfers, part));
        received
            .iter()
            .zip(shared)
            .zip(sent)
            .map(|((received, shared), sent)| sent.max(received - shared / 2))
            .collect()
    }

    pub fn bytes_by_tile(target: &Target, transfers: &[Transfer], part: fn(&Self) -> &PerTile) -> Vec<u64> {
        let mut bytes = vec![0; target.all_tiles() as usize];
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
        let mut known = HashMap::default();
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
