//! A variable's layout: a rule that gives each element its tile and its place there.
//!
//! The flat elements are read as a shape of the layout's own, and each axis is cut into
//! ranges. A *cell* is one range of every axis, and lives on one tile in row-major order.
//! Flat mappings have one axis, grids several.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;

use super::geometry::{Affine, Block, Dims, for_each_coordinate};
use crate::sort::Sort;
use crate::tensor::shape::{elements, unflatten};

/// The most runs that a layout copied from an irregular view may list one by one.
const MAX_LISTED_RUNS: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub tile: u32,
    /// Elements of this variable that come before the cell on its tile.
    pub base: u64,
}

/// All that one tile holds of a variable.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Share {
    tile: u32,
    elements: u64,
    /// A range of `cells_by_tile`.
    cells: Range<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    fingerprint: u64,
    /// For each axis, from 0 up to its size.
    pub(super) cuts: Vec<Vec<u64>>,
    /// The flat distance between neighbours on each axis.
    pub(super) pitches: Dims,
    /// In row-major order.
    pub(super) cells: Vec<Cell>,
    cells_by_tile: Vec<u32>,
    shares: Vec<Share>,
}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

/// Cuts `size` elements into `parts` ranges of whole grains that differ by at most one grain.
pub fn even_cuts(size: u64, parts: u64, grain: u64) -> Vec<u64> {
    let grains = u128::from(size.div_ceil(grain));
    (0..=parts).map(|part| size.min(grain * (u128::from(part) * grains / u128::from(parts)) as u64)).collect()
}

impl Layout {
    /// A layout from each axis's cuts and the tile of each cell, in row-major order.
    pub fn new(axes: Vec<Vec<u64>>, mut tiles: Vec<u32>) -> Self {
        let size = |cuts: &[u64]| cuts[cuts.len() - 1];
        let mut cuts: Vec<Vec<u64>> = vec![vec![0, 1]];
        if axes.iter().any(|axis| size(axis) == 0) {
            (cuts, tiles) = (vec![vec![0]], Vec::new());
        } else {
            // An uncut axis only makes the one before it longer.
            for axis in axes {
                let last = cuts.len() - 1;
                if axis.len() == 2 {
                    cuts[last].iter_mut().for_each(|cut| *cut *= axis[1]);
                } else if cuts[last] == [0, 1] {
                    cuts[last] = axis;
                } else {
                    cuts.push(axis);
                }
            }
        }
        let sizes: Dims = cuts.iter().map(|axis| size(axis)).collect();
        let mut layout = Self {
            fingerprint: FixedState::default().hash_one((&cuts, &tiles)),
            pitches: (0..sizes.len()).map(|axis| elements(&sizes[axis + 1..])).collect(),
            cuts,
            cells: tiles.into_iter().map(|tile| Cell { tile, base: 0 }).collect(),
            cells_by_tile: Vec::new(),
            shares: Vec::new(),
        };
        layout.stack_cells();
        layout
    }

    /// A flat layout from the length and tile of each successive run.
    pub fn from_runs(runs: impl IntoIterator<Item = (u64, u32)>) -> Self {
        let (mut cuts, mut tiles, mut end) = (vec![0], Vec::new(), 0);
        for (length, tile) in runs.into_iter().filter(|(length, _)| *length > 0) {
            end += length;
            if tiles.last() == Some(&tile) {
                cuts.pop();
            } else {
                tiles.push(tile);
            }
            cuts.push(end);
        }
        Self::new(vec![cuts], tiles)
    }

    /// The layout in which each of `blocks`, a partition of `shape`, lies within one cell.
    pub fn from_blocks(shape: &[u64], blocks: &[(u32, Block)]) -> Option<Self> {
        if blocks.iter().all(|(_, block)| block.runs(shape) == 1) {
            return Self::from_runs_of(shape, blocks);
        }
        let cuts_of = |axis: usize| {
            let mut cuts: Vec<u64> = blocks.iter().map(|(_, block)| block.start[axis]).chain([shape[axis]]).collect();
            cuts.order();
            cuts.dedup();
            cuts
        };
        let cuts: Vec<Vec<u64>> = (0..shape.len()).map(cuts_of).collect();
        let counts: Dims = cuts.iter().map(|axis| axis.len() as u64 - 1).collect();
        if elements(&counts) != blocks.len() as u64 {
            return None;
        }
        let mut tiles = vec![0; blocks.len()];
        let cell_order = Affine::dense(&counts);
        for (tile, block) in blocks {
            let cell: Dims = cuts
                .iter()
                .zip(&block.start)
                .map(|(axis, start)| axis.partition_point(|cut| cut < start) as u64)
                .collect();
            tiles[cell_order.at(&cell) as usize] = *tile;
        }
        Some(Self::new(cuts, tiles))
    }

    /// The flat layout that lists every run of `blocks`, unless there are too many.
    pub fn from_runs_of(shape: &[u64], blocks: &[(u32, Block)]) -> Option<Self> {
        if blocks.iter().map(|(_, block)| block.runs(shape)).sum::<u64>() > MAX_LISTED_RUNS {
            return None;
        }
        let mut runs = Vec::new();
        for (tile, block) in blocks {
            block.for_each_run(shape, |begin, end| runs.push((begin, end - begin, *tile)));
        }
        runs.order();
        Some(Self::from_runs(runs.into_iter().map(|(_, length, tile)| (length, tile))))
    }

    /// The same cells, each on the tile that `moved` gives for its own.
    pub fn with_tiles(&self, moved: impl Fn(u32) -> u32) -> Self {
        Self::new(self.cuts.clone(), self.cells.iter().map(|cell| moved(cell.tile)).collect())
    }

    /// Places each tile's cells one after the other.
    fn stack_cells(&mut self) {
        let counts: Dims = self.cuts.iter().map(|axis| axis.len() as u64 - 1).collect();
        let mut sizes = Vec::with_capacity(self.cells.len());
        for_each_coordinate(&counts, |cell| {
            let lengths = self.cuts.iter().zip(cell).map(|(axis, &at)| axis[at as usize + 1] - axis[at as usize]);
            sizes.push(lengths.product::<u64>());
        });
        self.cells_by_tile = (0..self.cells.len() as u32).filter(|&cell| sizes[cell as usize] > 0).collect();
        self.cells_by_tile.order_by(|&cell| self.cells[cell as usize].tile);
        for (position, &cell) in self.cells_by_tile.iter().enumerate() {
            let (size, cell) = (sizes[cell as usize], &mut self.cells[cell as usize]);
            match self.shares.last_mut().filter(|share| share.tile == cell.tile) {
                Some(share) => {
                    cell.base = share.elements;
                    share.elements += size;
                    share.cells.end += 1;
                }
                None => self.shares.push(Share { tile: cell.tile, elements: size, cells: position..position + 1 }),
            }
        }
    }

    pub fn elements(&self) -> u64 {
        self.pitches[0] * self.cuts[0][self.cuts[0].len() - 1]
    }

    /// The tiles that hold any element, in order, each with its number of elements.
    pub fn shares(&self) -> impl ExactSizeIterator<Item = (u32, u64)> + DoubleEndedIterator {
        self.shares.iter().map(|share| (share.tile, share.elements))
    }

    /// The place of a tile among [`Self::shares`].
    pub fn share_index(&self, tile: u32) -> Option<usize> {
        // Most layouts use consecutive tiles.
        let guess = tile.wrapping_sub(self.shares.first()?.tile) as usize;
        match self.shares.get(guess) {
            Some(share) if share.tile == tile => Some(guess),
            _ => self.shares.binary_search_by_key(&tile, |share| share.tile).ok(),
        }
    }

    pub fn elements_on(&self, tile: u32) -> u64 {
        self.share_index(tile).map_or(0, |share| self.shares[share].elements)
    }

    pub fn most_on_a_tile(&self) -> u64 {
        self.shares().map(|(_, elements)| elements).max().unwrap_or(0)
    }

    /// The flat distances at which a new row of some cut axis starts.
    pub fn row_pitches(&self) -> &[u64] {
        &self.pitches[..self.pitches.len() - 1]
    }

    /// The mean length of the runs that lie within one cell.
    pub fn mean_run(&self) -> u64 {
        let cuts = &self.cuts[self.cuts.len() - 1];
        (cuts[cuts.len() - 1] / (cuts.len() as u64 - 1).max(1)).max(1)
    }

    /// The flat index of the element at a place in a tile's share.
    pub fn flat_index(&self, tile: u32, mut place: u64) -> Option<u64> {
        let cell = self.cells_on(tile).find(|cell| {
            let is_inside = place < cell.elements();
            place -= if is_inside { 0 } else { cell.elements() };
            is_inside
        })?;
        let within = unflatten(&cell.size, place);
        Some(within.iter().zip(&cell.start).zip(&self.pitches).map(|((at, start), pitch)| (at + start) * pitch).sum())
    }

    pub(super) fn cell_numbers_on(&self, tile: u32) -> &[u32] {
        self.share_index(tile).map_or(&[], |share| &self.cells_by_tile[self.shares[share].cells.clone()])
    }

    /// The cells on a tile, as boxes in the layout's own shape.
    pub(super) fn cells_on(&self, tile: u32) -> impl ExactSizeIterator<Item = Block> {
        self.cell_numbers_on(tile).iter().map(|&cell| {
            let mut block = Block::whole(&self.pitches);
            let mut cell = cell as usize;
            for (axis, cuts) in self.cuts.iter().enumerate().rev() {
                let at = cell % (cuts.len() - 1);
                (block.start[axis], block.size[axis]) = (cuts[at], cuts[at + 1] - cuts[at]);
                cell /= cuts.len() - 1;
            }
            block
        })
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.shares[..] {
            [] => f.write_str("no elements"),
            [only] => write!(f, "whole on tile {}", only.tile),
            shares if self.cuts.len() > 1 => {
                let counts: Vec<String> = self.cuts.iter().map(|axis| (axis.len() - 1).to_string()).collect();
                write!(f, "a {} grid on {} tiles", counts.join(" × "), shares.len())
            }
            shares if shares.len() == self.cells.len() => {
                write!(f, "one run on each of {} tiles, from tile {}", shares.len(), self.cells[0].tile)
            }
            shares => write!(f, "{} runs on {} tiles", self.cells.len(), shares.len()),
        }
    }
}
