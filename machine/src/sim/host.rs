//! Copies between the host's row-major tensors and the tiles.

use bytemuck::cast_slice_mut;

use super::copies::{Copy, CopyList, Cursor, take_while};
use super::memory::{TileMemories, zeroed};
use crate::error::Result;
use crate::tile::expand::Site;
use crate::tile::{Affine, Block, View};

/// Below this mean length, calls to the host cost more than one more pass over the tensor.
const MIN_DIRECT_BYTES: usize = 1024;

/// The caller's tensors. Every slice holds whole elements and is aligned for them.
pub trait Host {
    /// Fills `into` with an input's bytes from `byte_offset` on.
    fn read(&mut self, input: usize, byte_offset: usize, into: &mut [u8]);

    /// Overwrites elements of a float16 input, from the element `first` on, with what they were
    /// before this host rounded them. A host that was given float16 has nothing to add.
    fn read_unrounded(&mut self, _input: usize, _first: usize, _into: &mut [f64]) {}

    /// Takes an output's bytes from `byte_offset` on.
    fn write(&mut self, output: usize, byte_offset: usize, bytes: &[u8]);
}

/// Tensors that are bytes in this process. The outputs must have their full length.
pub struct MemoryHost<'a> {
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<Vec<u8>>,
}

impl Host for MemoryHost<'_> {
    fn read(&mut self, input: usize, byte_offset: usize, into: &mut [u8]) {
        into.copy_from_slice(&self.inputs[input][byte_offset..][..into.len()]);
    }

    fn write(&mut self, output: usize, byte_offset: usize, bytes: &[u8]) {
        self.outputs[output][byte_offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// One slice of each of a host's arrays, from a byte on.
pub(super) struct Slice<'a> {
    pub host: &'a mut dyn Host,
    pub start: usize,
}

impl Host for Slice<'_> {
    fn read(&mut self, input: usize, byte_offset: usize, into: &mut [u8]) {
        self.host.read(input, self.start + byte_offset, into);
    }

    fn write(&mut self, output: usize, byte_offset: usize, bytes: &[u8]) {
        self.host.write(output, self.start + byte_offset, bytes);
    }
}

pub(super) struct HostCopy {
    copies: CopyList,
    /// The tensor's size, if it goes through the staging buffer.
    staged_bytes: Option<usize>,
}

impl HostCopy {
    /// Plans a copy in one direction, and grows `staging` to what that needs.
    pub fn new(memories: &TileMemories, view: &View, to_tiles: bool, staging: &mut Vec<u64>) -> Result<Self> {
        Self::located(&|site| memories.locate(site, view.dtype()), view, to_tiles, staging)
    }

    /// As [`Self::new`], for the memory in which `locate` finds elements.
    pub fn located(
        locate: &dyn Fn(Site) -> Affine,
        view: &View,
        to_tiles: bool,
        staging: &mut Vec<u64>,
    ) -> Result<Self> {
        let (view, dtype) = (view.simplified(), view.dtype());
        let row_major = Affine::dense(view.shape());
        let mut copies = CopyList::default();
        view.split(&Block::whole(view.shape()), |variable, fragment| {
            let on_host = row_major.moved(&fragment.block.start);
            let on_tile = variable.map(|variable| locate(Site { variable, tile: fragment.tile, map: fragment.local }));
            match on_tile {
                Some(on_tile) if to_tiles => copies.push(fragment.block.size, Some(on_host), on_tile, dtype),
                on_tile => copies.push(fragment.block.size, on_tile, on_host, dtype),
            }
        })?;
        let bytes = view.spec().bytes() as usize;
        let runs: usize = copies.copies().iter().map(|copy| copy.rows as usize).sum();
        let is_direct =
            !copies.has_fills() && runs == copies.copies().len() && runs <= (bytes / MIN_DIRECT_BYTES).max(1);
        if !is_direct && size_of_val(&staging[..]) < bytes {
            *staging = zeroed("a copy to or from the host", bytes as u64)?;
        }
        let end_on_tile: fn(&Copy) -> u32 = if to_tiles { |copy| copy.to } else { |copy| copy.from };
        Ok(Self { copies: copies.finish(end_on_tile)?, staged_bytes: (!is_direct).then_some(bytes) })
    }

    /// A staged copy always moves the whole tensor.
    pub fn is_by_tile(&self) -> bool {
        self.staged_bytes.is_none()
    }

    /// Fills the tiles from `next` on that lie in `arena`, which may be only the arena's start.
    pub fn write(&self, arena: &mut [u8], next: &mut Cursor, host: &mut dyn Host, input: usize, staging: &mut [u64]) {
        if let Some(bytes) = self.staged_bytes {
            let staged = &mut cast_slice_mut(staging)[..bytes];
            host.read(input, 0, staged);
            return self.copies.run_between(staged, arena);
        }
        for copy in take_while(self.copies.copies(), &mut next.item, |copy| (copy.to as usize) < arena.len()) {
            host.read(input, copy.from as usize, &mut arena[copy.to as usize..][..copy.length as usize]);
        }
    }

    /// The reverse of [`Self::write`].
    pub fn read(&self, arena: &[u8], next: &mut Cursor, host: &mut dyn Host, output: usize, staging: &mut [u64]) {
        if let Some(bytes) = self.staged_bytes {
            let staged = &mut cast_slice_mut(staging)[..bytes];
            self.copies.run_between(arena, staged);
            return host.write(output, 0, staged);
        }
        for copy in take_while(self.copies.copies(), &mut next.item, |copy| (copy.from as usize) < arena.len()) {
            host.write(output, copy.to as usize, &arena[copy.from as usize..][..copy.length as usize]);
        }
    }
}
