//! The cross-tile half of a reduction: each tile's partials go to the tiles that combine them.

use std::rc::Rc;

use foldhash::HashMap;
use smallvec::smallvec;

use super::fetch::{Slots, distinct};
use super::geometry::squeeze;
use super::{
    Affine, Block, Classes, Context, Dims, Fragment, Layout, PerTile, Placement, Target, Task, Traffic, VariableId,
    Vertex,
};
use crate::error::Result;

/// What the tiles of `work` accumulated, one variable for each component.
#[derive(Debug, Clone)]
pub struct Partials {
    pub work: Placement,
    /// From the work's coordinates to the flat index of the output; 0 along reduced axes.
    pub projection: Affine,
    pub outputs: u64,
    pub variables: Vec<VariableId>,
    /// The elements in each of `variables`, over all tiles.
    pub count: u64,
}

/// Combines partials into `groups` values for each output; tile t adds to group t mod `groups`.
#[derive(Debug)]
pub struct Merge {
    pub partials: Partials,
    pub groups: u64,
    /// The layout of each of `outputs`, which hold [groups, outputs] elements.
    pub layout: Rc<Layout>,
    pub messages: Vec<VariableId>,
    pub outputs: Vec<VariableId>,
}

/// A vertex at work on partials, with what such a stage costs beyond its arithmetic.
pub(super) struct Combining {
    pub vertex: Rc<dyn Vertex>,
    pub stage_cycles: u64,
    /// Of all components together.
    pub element_bytes: u64,
}

impl Vertex for Combining {
    fn name(&self) -> String {
        self.vertex.name()
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let stage = |size: &Dims| target.combining_cycles(self.stage_cycles, size[0] * size[1] * self.element_bytes);
        boxes.iter().map(stage).fold(self.vertex.cycles(target, boxes), u64::saturating_add)
    }

    fn keeps_axes(&self) -> bool {
        self.vertex.keeps_axes()
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        self.vertex.run(memory, task, context);
    }
}

/// The outputs that one tile's fragments add to. Its partials are these slots, end to end.
pub(super) fn partial_slots(projection: &Affine, work: &[Fragment]) -> Slots {
    Slots::of(work, |block| distinct(block.clone(), |axis| projection.strides[axis] == 0))
}

/// A box of partials on its way to one tile.
pub(super) struct Delivery {
    pub from_tile: u32,
    /// Its place among the sender's partials.
    pub partial: Affine,
    /// Its place in the receiver's message, unless the receiver is the sender.
    pub message: Option<Affine>,
    pub output: Fragment,
    /// Its place among the outputs, from the box's first corner.
    pub index: Affine,
}

impl Partials {
    /// Visits each tile's slots, with the slot's local offset and its map into the merged values.
    fn for_each_slot(&self, groups: u64, mut visit: impl FnMut(u32, &Block, u64, &Affine) -> Result<()>) -> Result<()> {
        for work in self.work.fragments()?.chunk_by(|a, b| a.tile == b.tile) {
            let tile = work[0].tile;
            let map = self.projection.clone().shifted(u64::from(tile) % groups * self.outputs);
            let mut offset = 0;
            for slot in &partial_slots(&self.projection, work).blocks {
                visit(tile, slot, offset, &map)?;
                offset += slot.elements();
            }
        }
        Ok(())
    }

    /// The first stage's totals for merging into `layout`: the message, traffic and classes.
    pub(super) fn summarise(&self, groups: u64, layout: &Layout, tiles: u32) -> Result<(Layout, Traffic, Classes)> {
        let zeros = vec![0; tiles as usize];
        let (mut sent, mut kept, mut incoming, mut boxes) = (zeros.clone(), zeros.clone(), zeros.clone(), zeros);
        // Tiles that reduce onto the same outputs are split once, not once each.
        let mut senders: HashMap<(Block, Affine), u64> = HashMap::default();
        self.for_each_slot(groups, |tile, slot, _, map| {
            let local = layout.count_on(tile, slot, map)?;
            kept[tile as usize] += local;
            sent[tile as usize] += slot.elements() - local;
            *senders.entry((slot.clone(), map.clone())).or_default() += 1;
            Ok(())
        })?;
        for ((slot, map), count) in &senders {
            layout.tally(slot, map, |tile, elements| {
                incoming[tile as usize] += count * elements;
                boxes[tile as usize] += count;
            })?;
        }
        let received: Vec<u64> = incoming.iter().zip(&kept).map(|(incoming, kept)| incoming - kept).collect();
        let as_one_box = |(tile, _): (u32, u64)| {
            let rows = boxes[tile as usize].max(1);
            (tile, vec![smallvec![rows, incoming[tile as usize].div_ceil(rows)]])
        };
        Ok((
            Layout::from_runs(received.iter().copied().zip(0..)),
            Traffic { received: PerTile::new(&received), sent: PerTile::new(&sent), ..Traffic::default() },
            Classes::new(tiles, layout.shares().map(as_one_box)),
        ))
    }
}

impl Merge {
    /// Visits every box of partials, in the order of the sending tiles.
    pub(super) fn for_each_delivery(&self, mut visit: impl FnMut(Delivery)) -> Result<()> {
        let mut filled = vec![0; self.layout.shares().last().map_or(0, |(tile, _)| tile as usize + 1)];
        self.partials.for_each_slot(self.groups, |from_tile, slot, offset, map| {
            let (mut size, mut partials) = (slot.size.clone(), Affine::dense(&slot.size).shifted(offset));
            let (mut map, mut index) = (map.moved(&slot.start), self.partials.projection.moved(&slot.start));
            squeeze(&mut size, &mut [&mut partials, &mut map, &mut index]);
            self.layout.split(&Block::whole(&size), &map, |output| {
                let message = (output.tile != from_tile).then(|| {
                    let (filled, elements) = (&mut filled[output.tile as usize], output.block.elements());
                    *filled += elements;
                    Affine::dense(&output.block.size).shifted(*filled - elements)
                });
                visit(Delivery {
                    from_tile,
                    partial: partials.moved(&output.block.start),
                    index: index.moved(&output.block.start),
                    message,
                    output,
                });
            })
        })
    }
}
