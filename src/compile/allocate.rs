//! Gives variables their addresses. Those that are never live together share memory.

use std::ops::Range;
use std::rc::Rc;

use super::{Lifetime, Liveness};
use crate::error::{Result, ensure};
use crate::tile::{Layout, Program, VariableId};

/// One vector of the host, and a multiple of every element's size.
const ALIGNMENT: u64 = 16;

pub struct Allocation {
    /// By variable: its layout, and its address on each tile that the layout uses.
    addresses: Vec<(Rc<Layout>, Vec<u64>)>,
    /// By tile: the end of its highest variable.
    pub tile_bytes: Vec<u64>,
}

/// The state of one tile's first-fit allocator.
#[derive(Default, Clone)]
struct Heap {
    /// The end of the always-live variables, which come first.
    floor: u64,
    /// (begin, end, last step) of the others, by address.
    blocks: Vec<(u64, u64, usize)>,
}

impl Heap {
    fn allocate(&mut self, bytes: u64, lifetime: Lifetime) -> u64 {
        let mut address = self.floor;
        if lifetime == Lifetime::ALWAYS {
            self.floor += bytes;
            return address;
        }
        self.blocks.retain(|&(_, _, last)| last >= lifetime.first);
        let mut position = 0;
        while let Some(&(_, end, _)) = self.blocks.get(position).filter(|(begin, ..)| *begin < address + bytes) {
            (address, position) = (end, position + 1);
        }
        self.blocks.insert(position, (address, address + bytes, lifetime.last));
        address
    }
}

impl Allocation {
    /// Allocates on `tiles` alone; each tile's addresses are independent of the others'.
    pub fn of(program: &Program, liveness: &Liveness, tiles: Range<u32>) -> Self {
        let mut addresses: Vec<_> =
            program.variables.iter().map(|variable| (variable.layout.clone(), Vec::new())).collect();
        let mut heaps = vec![Heap::default(); program.target.tiles as usize];
        let mut tile_bytes = vec![0; heaps.len()];
        let mut order: Vec<_> = liveness.iter().collect();
        order.sort_by_key(|&(_, lifetime)| (lifetime.first, std::cmp::Reverse(lifetime.last)));
        for (id, lifetime) in order {
            let variable = program.variable(id);
            let place = |(tile, elements): (u32, u64)| {
                if !tiles.contains(&tile) {
                    return 0;
                }
                let bytes = (elements * variable.dtype.bytes()).next_multiple_of(ALIGNMENT);
                let address = heaps[tile as usize].allocate(bytes, lifetime);
                tile_bytes[tile as usize] = tile_bytes[tile as usize].max(address + bytes);
                address
            };
            addresses[id.index()].1 = variable.layout.shares().map(place).collect();
        }
        Self { addresses, tile_bytes }
    }

    /// The byte at which a variable starts on a tile, or 0 if it has nothing there.
    pub fn address(&self, variable: VariableId, tile: u32) -> u64 {
        let (layout, addresses) = &self.addresses[variable.index()];
        layout.share_index(tile).and_then(|share| addresses.get(share)).copied().unwrap_or(0)
    }

    /// Replays a run, repeats and all, to show that nothing is overwritten before it is read.
    ///
    /// This does not rely on [`Liveness`], so it checks that too.
    pub(super) fn verify(&self, program: &Program) -> Result<()> {
        let mut holders: Vec<Vec<(Range<u64>, VariableId)>> = vec![Vec::new(); self.tile_bytes.len()];
        let mut is_intact = vec![true; program.variables.len()];
        let mut write = |id: VariableId, is_intact: &mut [bool]| {
            let variable = program.variable(id);
            for (tile, elements) in variable.layout.shares() {
                let begin = self.address(id, tile);
                let bytes = begin..begin + elements * variable.dtype.bytes();
                holders[tile as usize].retain(|(held, holder)| {
                    let overlaps = held.start < bytes.end && bytes.start < held.end;
                    is_intact[holder.index()] &= !overlaps;
                    !overlaps
                });
                holders[tile as usize].push((bytes, id));
            }
            is_intact[id.index()] = true;
        };
        let weights: Vec<VariableId> = program.uploads.iter().flat_map(|upload| upload.view.variables()).collect();
        weights.iter().for_each(|&id| write(id, &mut is_intact));
        let check = |ids: &[VariableId], is_intact: &[bool], when: &str| {
            let lost = ids.iter().find(|id| !is_intact[id.index()]).map(|&id| &program.variable(id).name);
            ensure!(lost.is_none(), Internal, "{lost:?} overlaps another live variable at {when}");
            Ok(())
        };
        for (index, _) in program.schedule() {
            let (reads, writes) = (program.steps[index].reads(), program.steps[index].writes());
            check(&reads, &is_intact, &format!("step {index}"))?;
            writes.iter().for_each(|&id| write(id, &mut is_intact));
            check(&[reads, writes].concat(), &is_intact, &format!("step {index}"))?;
        }
        check(&weights, &is_intact, "the end of a run")
    }
}
