//! The memories of all tiles, end to end in one arena.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice_mut};

use super::Simulator;
use crate::error::{Result, refusal};
use crate::storage::Allocation;
use crate::tensor::DType;
use crate::tile::expand::Site;
use crate::tile::{Affine, Program, VariableId};

pub struct TileMemories {
    pub allocation: Allocation,
    /// Words, so that every element type is aligned.
    arena: Vec<u64>,
    /// The byte at which each tile's memory starts, and then the arena's end.
    starts: Vec<usize>,
}

/// At least `bytes` of zeros, or a refusal where the host has no room for them.
pub fn zeroed<T: Zeroable>(what: &str, bytes: u64) -> Result<Vec<T>> {
    Simulator::check_host_bytes(what, bytes)?;
    bytemuck::try_zeroed_vec(bytes.div_ceil(size_of::<T>() as u64) as usize).map_err(|()| {
        refusal!(TooLarge, "{what} would take {bytes} bytes, which this computer's memory has no room for")
    })
}

impl TileMemories {
    pub fn new(allocation: Allocation) -> Result<Self> {
        let arena = zeroed("the tiles", allocation.tile_bytes.iter().sum())?;
        let mut starts = vec![0];
        allocation.tile_bytes.iter().for_each(|&bytes| starts.push(starts[starts.len() - 1] + bytes as usize));
        Ok(Self { allocation, arena, starts })
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        cast_slice_mut(&mut self.arena)
    }

    pub fn tile_mut(&mut self, tile: u32) -> &mut [u8] {
        let range = self.starts[tile as usize]..self.starts[tile as usize + 1];
        &mut self.bytes_mut()[range]
    }

    pub fn tiles(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The byte of the arena at which a tile's memory starts; for the count of tiles, its end.
    pub fn tile_start(&self, tile: u32) -> usize {
        self.starts[tile as usize]
    }

    pub fn start_of(&self, variable: VariableId, tile: u32) -> usize {
        self.starts[tile as usize] + self.allocation.address(variable, tile) as usize
    }

    /// A site's elements, counted from the start of the arena.
    pub fn locate(&self, site: Site, dtype: DType) -> Affine {
        site.map.shifted(self.start_of(site.variable, site.tile) as u64 / dtype.bytes())
    }

    /// The bytes of the arena that hold a variable.
    pub fn ranges(&self, program: &Program, id: VariableId) -> impl Iterator<Item = Range<usize>> {
        let variable = program.variable(id);
        variable.layout.shares().map(move |(tile, elements)| {
            let start = self.start_of(id, tile);
            start..start + (elements * variable.dtype.bytes()) as usize
        })
    }
}
