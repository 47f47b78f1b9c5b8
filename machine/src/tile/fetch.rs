//! How a tile gets the inputs of its boxes: in place if it holds them, else in a message.
//!
//! Both stages of compiling call [`plan`], which is why their bytes agree.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::{Affine, Block, Fragment, Layout, PerTile, Target, Traffic, VariableId, View};
use crate::error::Result;
use crate::sort::Sort;

/// A tile with more boxes than this shares buffers only with the largest ones.
const MAX_SHARED_SLOTS: usize = 16;

/// Neighbours along one axis that a vertex reads as well. They end where the tensor does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Halo {
    pub axis: usize,
    pub before: u64,
    pub after: u64,
}

/// Two axes of the work that read one axis of an input, at `position × stride + tap × dilation`.
///
/// Windows overlap, and a tile fetches the elements that its windows share once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Window {
    pub axis: usize,
    /// The input has one element along this axis.
    pub tap_axis: usize,
    pub stride: u64,
    pub dilation: u64,
}

/// An input of a compute set, in the shape of the work but for its windows' axes.
#[derive(Debug, Clone)]
pub struct Input {
    pub view: View,
    pub halo: Option<Halo>,
    pub windows: Vec<Window>,
    /// Holds what tiles cannot read in place.
    pub message: Option<VariableId>,
    /// Whether any tile reads the view's own variables.
    pub is_read_in_place: bool,
}

impl Input {
    /// The part of the view that a box of the work reads.
    fn need(&self, work: &Block) -> Block {
        let mut block = work.clone();
        if let Some(Halo { axis, before, after }) = self.halo {
            let end = self.view.shape[axis].min(block.end(axis) + after);
            block.start[axis] = block.start[axis].saturating_sub(before);
            block.size[axis] = end - block.start[axis];
        }
        for &Window { axis, tap_axis, stride, dilation } in &self.windows {
            block.start[axis] = work.start[axis] * stride + work.start[tap_axis] * dilation;
            block.size[axis] = (work.size[axis] - 1) * stride + (work.size[tap_axis] - 1) * dilation + 1;
        }
        distinct(block, |axis| self.view.is_broadcast_along(axis))
    }

    /// The addresses for a box of the work, from those of a slot that holds what it reads.
    pub(super) fn addresses(&self, slot: &Block, of_slot: &Affine, work: &Block) -> Affine {
        let mut map = of_slot.clone();
        map.offset -= of_slot.at(&slot.start) - of_slot.offset;
        for &Window { axis, tap_axis, stride, dilation } in &self.windows {
            map.strides[tap_axis] = map.strides[axis] * dilation as i64;
            map.strides[axis] *= stride as i64;
        }
        map.moved(&work.start)
    }
}

/// The distinct boxes that a tile needs. A box inside another shares that one's elements.
pub(super) struct Slots {
    pub blocks: SmallVec<[Block; 2]>,
    /// For each box that was asked for, its position in `blocks`.
    pub of_need: SmallVec<[usize; 8]>,
}

impl Slots {
    /// `need` gives the box that is needed for one of the work.
    #[inline]
    pub fn of(work: &[Fragment], need: impl Fn(&Block) -> Block) -> Self {
        let [only] = work else {
            return Self::share(&Vec::from_iter(work.iter().map(|fragment| need(&fragment.block))));
        };
        let mut slots = Self { blocks: SmallVec::new(), of_need: SmallVec::new() };
        slots.blocks.push(need(&only.block));
        slots.of_need.push(0);
        slots
    }

    fn share(needs: &[Block]) -> Self {
        let mut largest_first: SmallVec<[usize; 8]> = (0..needs.len()).collect();
        largest_first.order_by(|&need| Reverse(needs[need].elements()));
        let mut slots = Self { blocks: SmallVec::new(), of_need: smallvec![0; needs.len()] };
        for need in largest_first {
            let shared = slots.blocks.iter().take(MAX_SHARED_SLOTS).position(|slot| slot.contains(&needs[need]));
            slots.of_need[need] = shared.unwrap_or_else(|| {
                slots.blocks.push(needs[need].clone());
                slots.blocks.len() - 1
            });
        }
        slots
    }
}

/// `block` with one element left on each axis where all are the same.
pub(super) fn distinct(mut block: Block, is_broadcast: impl Fn(usize) -> bool) -> Block {
    for axis in (0..block.size.len()).filter(|&axis| is_broadcast(axis)) {
        (block.start[axis], block.size[axis]) = (0, 1);
    }
    block
}

/// Where one tile finds one input.
pub(super) struct Plan {
    pub slots: Slots,
    /// For each slot: its variable, or `None` for the message, and its local addresses.
    pub homes: SmallVec<[(Option<VariableId>, Affine); 2]>,
    pub message_elements: u64,
}

/// Plans one tile's reads of an input for its fragments of the work.
pub(super) fn plan(input: &Input, work: &[Fragment]) -> Plan {
    let (view, slots) = (&input.view, Slots::of(work, |block| input.need(block)));
    let mut message_elements = 0;
    let home = |slot: &Block| match view.locate(work[0].tile, slot) {
        Some((variable, local)) => (Some(variable), local),
        None => {
            message_elements += slot.elements();
            (None, Affine::dense(&slot.size).shifted(message_elements - slot.elements()))
        }
    };
    let homes = slots.blocks.iter().map(home).collect();
    Plan { slots, homes, message_elements }
}

/// The first stage's view of fetching one input.
pub(super) struct Summary {
    pub message: Layout,
    pub traffic: Traffic,
    pub is_read_in_place: bool,
}

pub(super) fn summarise(input: &Input, work: &[Fragment], target: &Target) -> Result<Summary> {
    let (view, mut tally) = (&input.view, Tally::new(target.all_tiles()));
    let (mut message, mut is_read_in_place) = (Vec::new(), false);
    let (mut shared, mut neighbour) = (vec![0; tally.kept.len()], None);
    for work in work.chunk_by(|a, b| a.tile == b.tile) {
        let (tile, plan) = (work[0].tile, plan(input, work));
        for (slot, (variable, _)) in plan.slots.blocks.iter().zip(&plan.homes) {
            if variable.is_some() {
                is_read_in_place = true;
                tally.kept[tile as usize] += slot.elements();
            } else {
                tally.bring(view, slot, tile)?;
            }
        }
        message.push((plan.message_elements, tile));
        let is_second_on_bus = target.has_shared_buses() && tile % target.tiles % 2 == 1;
        let is_alike = |(other, needs): &(u32, SmallVec<_>)| other + 1 == tile && *needs == plan.slots.blocks;
        if is_second_on_bus && neighbour.as_ref().is_some_and(is_alike) {
            let pair = tile as usize - 1..=tile as usize;
            shared[pair.clone()].fill(tally.received[pair].iter().copied().min().unwrap_or(0));
        }
        neighbour = Some((tile, plan.slots.blocks));
    }
    let traffic = Traffic { shared: PerTile::new(&shared), ..tally.finish(view)? };
    Ok(Summary { message: Layout::from_runs(message), traffic, is_read_in_place })
}

/// The traffic of copying `view` onto the tiles of `destination`.
pub(super) fn copy_traffic(view: &View, destination: &[Fragment], tiles: u32) -> Result<Traffic> {
    let mut tally = Tally::new(tiles);
    for fragment in destination {
        tally.bring(view, &fragment.block, fragment.tile)?;
    }
    tally.finish(view)
}

/// Counts elements by tile without ever pairing tiles.
struct Tally {
    received: Vec<u64>,
    copied: Vec<u64>,
    /// Needed by the tile that holds them.
    kept: Vec<u64>,
}

impl Tally {
    fn new(tiles: u32) -> Self {
        let zeros = vec![0; tiles as usize];
        Self { received: zeros.clone(), copied: zeros.clone(), kept: zeros }
    }

    fn bring(&mut self, view: &View, block: &Block, tile: u32) -> Result<()> {
        for piece in &view.pieces {
            let Some(part) = piece.block.intersect(block) else { continue };
            let Some(source) = &piece.source else {
                self.copied[tile as usize] += part.elements();
                continue;
            };
            let local = source.layout.count_on(tile, &part, &piece.map)?;
            self.copied[tile as usize] += local;
            self.kept[tile as usize] += local;
            self.received[tile as usize] += part.elements() - local;
        }
        Ok(())
    }

    /// A tile sends its share of the demand, less what it keeps, and each element at most once.
    ///
    /// That is exact when all elements are needed equally often.
    fn finish(self, view: &View) -> Result<Traffic> {
        let mut sent = vec![0; self.kept.len()];
        if self.received.iter().any(|&received| received > 0) {
            for piece in &view.pieces {
                let Some(source) = &piece.source else { continue };
                source.layout.tally(&piece.block, &piece.map, |tile, elements| sent[tile as usize] += elements)?;
            }
            let supply = u128::from(sent.iter().sum::<u64>());
            let demand = u128::from(self.received.iter().chain(&self.kept).sum::<u64>());
            for (held, kept) in sent.iter_mut().zip(&self.kept) {
                *held = ((u128::from(*held) * demand / supply) as u64).saturating_sub(*kept).min(*held);
            }
        }
        Ok(Traffic {
            received: PerTile::new(&self.received),
            copied: PerTile::new(&self.copied),
            sent: PerTile::new(&sent),
            shared: PerTile::default(),
        })
    }
}
