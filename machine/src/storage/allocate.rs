//! Gives variables their addresses. Those that are never live together share memory.
//!
//! A function's variables are placed before its callers', which go above them if they are live at a call.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::{Lifetime, Liveness};
use crate::error::{Result, ensure};
use crate::sort::Sort;
use crate::tile::{Action, Item, Layout, Program, VariableId};

/// One vector of the host, and a multiple of every element's size.
const ALIGNMENT: u64 = 16;
const MAX_REPLAYED: usize = 1 << 14;

pub struct Allocation {
    /// By variable: its layout, and its address on each tile that the layout uses.
    addresses: Vec<(Rc<Layout>, Vec<u64>)>,
    /// By tile: the end of its highest variable.
    pub tile_bytes: Vec<u64>,
}

/// The state of one tile's first-fit allocator: (begin, end, last step) of each block, by address.
#[derive(Default, Clone)]
struct Heap(Vec<(u64, u64, usize)>);

impl Heap {
    fn allocate(&mut self, bytes: u64, lifetime: Lifetime, floor: u64) -> u64 {
        self.0.retain(|&(_, _, last)| last >= lifetime.first);
        let (mut address, mut position) = (floor, 0);
        while let Some(&(_, end, _)) = self.0.get(position).filter(|(begin, ..)| *begin < address + bytes) {
            (address, position) = (end.max(address), position + 1);
        }
        self.0.insert(position, (address, address + bytes, lifetime.last));
        address
    }
}

/// By the function that is called: the steps of one caller during which its memory is in use, in order.
type Calls = BTreeMap<usize, Vec<Range<usize>>>;

fn called_during(calls: &Calls, lifetime: Lifetime) -> impl Iterator<Item = usize> {
    let overlaps = move |sites: &[Range<usize>]| {
        let next = sites.get(sites.partition_point(|site| site.end <= lifetime.first));
        next.is_some_and(|site| site.start <= lifetime.last)
    };
    calls.iter().filter(move |(_, sites)| overlaps(sites)).map(|(&function, _)| function)
}

impl Allocation {
    /// Allocates on `tiles` alone; each tile's addresses are independent of the others'.
    pub fn of(program: &Program, liveness: &Liveness, tiles: Range<u32>) -> Self {
        let addresses = program.variables.iter().map(|variable| (variable.layout.clone(), Vec::new())).collect();
        let mut allocation = Self { addresses, tile_bytes: vec![0; program.target.all_tiles() as usize] };
        let slot = |function: Option<usize>| function.unwrap_or(program.functions.len());
        let mut frames = vec![(Vec::new(), Calls::new()); program.functions.len() + 1];
        for (id, lifetime) in liveness.iter() {
            if lifetime == Lifetime::ALWAYS {
                allocation.place(program, id, &tiles, &mut |_, top, _| top);
            } else {
                frames[slot(lifetime.function)].0.push((id, lifetime));
            }
        }
        for site in &program.call_sites {
            let calls = &mut frames[slot(program.steps[site.before.end].function)].1;
            calls.entry(site.function).or_default().push(site.before.start..site.after.end);
        }
        let (floors, mut tops) = (allocation.tile_bytes.clone(), vec![Vec::new(); frames.len()]);
        for function in program.callees_first() {
            let (mut variables, calls) = std::mem::take(&mut frames[slot(function)]);
            variables.order_by(|&(_, lifetime)| (lifetime.first, std::cmp::Reverse(lifetime.last)));
            let above = |callees: &[usize], tile: usize| {
                callees.iter().map(|&callee| tops[callee][tile]).fold(floors[tile], u64::max)
            };
            let callees = Vec::from_iter(calls.keys().copied());
            allocation.tile_bytes = (0..floors.len()).map(|tile| above(&callees, tile)).collect();
            let mut heaps = vec![Heap::default(); floors.len()];
            for (id, lifetime) in variables {
                let callees = Vec::from_iter(called_during(&calls, lifetime));
                // What an exchange read stays for the next step, so that the two can be simulated tile by tile.
                let is_sent = matches!(program.steps[lifetime.last].action, Action::Exchange(_));
                let lifetime = Lifetime { last: lifetime.last + usize::from(is_sent), ..lifetime };
                let mut choose = |tile: usize, _, bytes| heaps[tile].allocate(bytes, lifetime, above(&callees, tile));
                allocation.place(program, id, &tiles, &mut choose);
            }
            tops[slot(function)].clone_from(&allocation.tile_bytes);
        }
        allocation
    }

    /// `choose` gives an address from the tile, the end of its highest variable, and the bytes wanted.
    fn place(
        &mut self,
        program: &Program,
        id: VariableId,
        tiles: &Range<u32>,
        choose: &mut dyn FnMut(usize, u64, u64) -> u64,
    ) {
        let variable = program.variable(id);
        let place = |(tile, elements): (u32, u64)| {
            if !tiles.contains(&tile) {
                return 0;
            }
            let (bytes, top) =
                ((elements * variable.dtype.bytes()).next_multiple_of(ALIGNMENT), &mut self.tile_bytes[tile as usize]);
            let address = choose(tile as usize, *top, bytes);
            *top = (address + bytes).max(*top);
            address
        };
        self.addresses[id.index()].1 = variable.layout.shares().map(place).collect();
    }

    /// The byte at which a variable starts on a tile, or 0 if it has nothing there.
    pub fn address(&self, variable: VariableId, tile: u32) -> u64 {
        let (layout, addresses) = &self.addresses[variable.index()];
        layout.share_index(tile).and_then(|share| addresses.get(share)).copied().unwrap_or(0)
    }

    /// Replays a run to show that nothing is overwritten before it is read.
    ///
    /// This does not rely on [`Liveness`], so it checks that too.
    pub fn verify(&self, program: &Program) -> Result<()> {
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
        let mut replayed = Vec::new();
        replay(program, &program.body, &mut replayed);
        for index in replayed {
            let (reads, writes) = (program.steps[index].reads(), program.steps[index].writes());
            check(&reads, &is_intact, &format!("step {index}"))?;
            writes.iter().for_each(|&id| write(id, &mut is_intact));
            check(&[reads, writes].concat(), &is_intact, &format!("step {index}"))?;
        }
        check(&weights, &is_intact, "the end of a run")
    }
}

/// The steps of a run with two passes of each repeat and both arms of each branch, as far as is quick to check.
fn replay(program: &Program, items: &[Item], steps: &mut Vec<usize>) {
    for item in items {
        match item {
            _ if steps.len() > MAX_REPLAYED + program.steps.len() => return,
            Item::Step(step) => steps.push(*step),
            Item::Repeat { body, .. } => (0..2).for_each(|_| replay(program, body, steps)),
            Item::Call(function) => replay(program, &program.functions[*function].body, steps),
            Item::If(arms) => arms.iter().for_each(|arm| replay(program, arm, steps)),
        }
    }
}
