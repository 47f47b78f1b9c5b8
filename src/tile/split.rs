//! Cutting a strided box where a layout's cells end. Every owner and exchange comes from here.
//!
//! The cost follows the number of fragments: rows that share a cell are never visited singly.

use smallvec::{SmallVec, smallvec};

use super::geometry::{Affine, Block, Dims};
use super::layout::Layout;
use crate::error::{Result, ensure};

/// Only a view that cuts across a grid's rows can come near this.
const MAX_FRAGMENTS: u64 = 1 << 22;
/// Beyond this many cells on a tile, one split of the box is cheaper than a clip to each.
const MAX_CLIPPED_CELLS: usize = 4;

/// A box whose elements all lie in one cell.
#[derive(Debug, Clone)]
pub struct Fragment {
    pub block: Block,
    pub tile: u32,
    /// The elements' places in the tile's share of the variable, from the box's first corner.
    pub local: Affine,
}

/// A map into a layout, with each stride made positive and written out over the layout's axes.
struct Splitter<'a, Cuts> {
    pitches: &'a [u64],
    cuts: &'a [Cuts],
    strides: Dims,
    /// By axis of the layout, then by axis of the box.
    digits: SmallVec<[Dims; 4]>,
    fragments_left: u64,
}

/// Where a box starts in a layout: its coordinates, and the range that holds each.
struct Corner {
    at: Dims,
    range: SmallVec<[usize; 4]>,
}

impl<'a, Cuts: AsRef<[u64]>> Splitter<'a, Cuts> {
    fn new(pitches: &'a [u64], cuts: &'a [Cuts], size: &[u64], map: &Affine) -> Self {
        let strides: Dims = size
            .iter()
            .zip(&map.strides)
            .map(|(&size, stride)| if size > 1 { stride.unsigned_abs() } else { 0 })
            .collect();
        let mut rest = strides.clone();
        let digits =
            pitches.iter().map(|&pitch| rest.iter_mut().map(|rest| take_digit(rest, pitch)).collect()).collect();
        Self { pitches, cuts, strides, digits, fragments_left: MAX_FRAGMENTS }
    }

    fn corner(&self, mut flat: u64) -> Corner {
        let at: Dims = self.pitches.iter().map(|&pitch| take_digit(&mut flat, pitch)).collect();
        let range =
            self.cuts.iter().zip(&at).map(|(cuts, at)| cuts.as_ref().partition_point(|cut| cut <= at) - 1).collect();
        Corner { at, range }
    }

    /// If the box leaves its first cell: the axis to cut it on, and how much comes first.
    fn first_cut(&self, size: &[u64], corner: &Corner) -> Option<(usize, u64)> {
        self.digits.iter().enumerate().find_map(|(layout_axis, digits)| {
            let room = self.cuts[layout_axis].as_ref()[corner.range[layout_axis] + 1] - 1 - corner.at[layout_axis];
            let reach: u64 = size.iter().zip(digits).map(|(size, digit)| (size - 1) * digit).sum();
            if reach <= room {
                return None;
            }
            let axis = (0..size.len()).filter(|&axis| size[axis] > 1).max_by_key(|&axis| digits[axis])?;
            let others = reach - (size[axis] - 1) * digits[axis];
            Some((axis, room.checked_sub(others).map_or(1, |room| room / digits[axis] + 1)))
        })
    }

    fn descend(&mut self, mut part: Block, mut flat: u64, emit: &mut dyn FnMut(&Self, Block, &Corner)) -> Result<()> {
        loop {
            let corner = self.corner(flat);
            let Some((axis, taken)) = self.first_cut(&part.size, &corner) else {
                ensure!(
                    self.fragments_left > 0,
                    TooLarge,
                    "a view cuts across a grid mapping, into more than {MAX_FRAGMENTS} pieces; give the view a mapping of its own"
                );
                self.fragments_left -= 1;
                emit(self, part, &corner);
                return Ok(());
            };
            let mut head = part.clone();
            head.size[axis] = taken;
            self.descend(head, flat, emit)?;
            part.start[axis] += taken;
            part.size[axis] -= taken;
            flat += taken * self.strides[axis];
        }
    }
}

fn take_digit(rest: &mut u64, pitch: u64) -> u64 {
    let digit = if pitch == 1 { *rest } else { *rest / pitch };
    *rest -= digit * pitch;
    digit
}

/// The least flat index in a box, where the splitter starts.
fn lowest(block: &Block, map: &Affine) -> u64 {
    map.moved(&block.start).bounds(&block.size).0 as u64
}

impl Layout {
    /// Cuts `block`, whose coordinates `map` takes to flat indices, into fragments.
    pub fn split(&self, block: &Block, map: &Affine, mut emit: impl FnMut(Fragment)) -> Result<()> {
        if block.elements() == 0 {
            return Ok(());
        }
        let mut splitter = Splitter::new(&self.pitches, &self.cuts, &block.size, map);
        splitter.descend(block.clone(), lowest(block, map), &mut |splitter, part, corner| {
            emit(self.fragment(splitter, block, map, part, corner));
        })
    }

    /// A non-empty block as one fragment, if it lies within one cell.
    pub fn locate(&self, block: &Block, map: &Affine) -> Option<Fragment> {
        let splitter = Splitter::new(&self.pitches, &self.cuts, &block.size, map);
        let corner = splitter.corner(lowest(block, map));
        let is_whole = splitter.first_cut(&block.size, &corner).is_none();
        is_whole.then(|| self.fragment(&splitter, block, map, block.clone(), &corner))
    }

    /// Whether some axis of a non-empty block runs off the end of a row of the grid into the next.
    ///
    /// Such a block is cut into a fragment for every row of every cell that it meets.
    pub fn wraps_rows(&self, block: &Block, map: &Affine) -> bool {
        let uncut: Vec<[u64; 2]> = self.cuts.iter().map(|cuts| [0, cuts[cuts.len() - 1]]).collect();
        let splitter = Splitter::new(&self.pitches, &uncut, &block.size, map);
        splitter.first_cut(&block.size, &splitter.corner(lowest(block, map))).is_some()
    }

    /// The tile of the element at a flat index.
    pub fn owner(&self, mut flat: u64) -> u32 {
        let cell = self.cuts.iter().zip(&self.pitches).fold(0, |cell, (cuts, &pitch)| {
            let at = take_digit(&mut flat, pitch);
            cell * (cuts.len() - 1) + cuts.partition_point(|&cut| cut <= at) - 1
        });
        self.cells[cell].tile
    }

    /// How many of a block's elements live on `tile`, found without visiting the other tiles.
    pub fn count_on(&self, tile: u32, block: &Block, map: &Affine) -> Result<u64> {
        let cells = self.cells_on(tile);
        let mut count = 0;
        if cells.len() > MAX_CLIPPED_CELLS {
            self.split(block, map, |fragment| {
                count += if fragment.tile == tile { fragment.block.elements() } else { 0 }
            })?;
            return Ok(count);
        }
        let (low, high) = map.moved(&block.start).bounds(&block.size);
        for cell in cells {
            let flat = |at: &dyn Fn(usize) -> u64| {
                (0..self.cuts.len()).map(|axis| at(axis) * self.pitches[axis]).sum::<u64>() as i64
            };
            if high < flat(&|axis| cell.start[axis]) || low > flat(&|axis| cell.end(axis) - 1) {
                continue;
            }
            let around = |(axis, cuts): (usize, &Vec<u64>)| [0, cell.start[axis], cell.end(axis), cuts[cuts.len() - 1]];
            let cuts: SmallVec<[[u64; 4]; 4]> = self.cuts.iter().enumerate().map(around).collect();
            let mut splitter = Splitter::new(&self.pitches, &cuts, &block.size, map);
            splitter.descend(block.clone(), low as u64, &mut |_, part, corner| {
                count += if corner.range.iter().all(|&range| range == 1) { part.elements() } else { 0 };
            })?;
        }
        Ok(count)
    }

    /// Gives a part of `whole` its local addresses, and turns reversed axes round again.
    fn fragment(
        &self,
        splitter: &Splitter<'_, Vec<u64>>,
        whole: &Block,
        map: &Affine,
        mut block: Block,
        corner: &Corner,
    ) -> Fragment {
        let mut local = Affine { offset: 0, strides: smallvec![0; block.size.len()] };
        let (mut cell, mut cell_pitch, mut pitch) = (0, 1, 1);
        for (axis, cuts) in self.cuts.iter().enumerate().rev() {
            let range = corner.range[axis];
            local.offset += (corner.at[axis] - cuts[range]) as i64 * pitch;
            local
                .strides
                .iter_mut()
                .zip(&splitter.digits[axis])
                .for_each(|(stride, &digit)| *stride += digit as i64 * pitch);
            pitch *= (cuts[range + 1] - cuts[range]) as i64;
            cell += range * cell_pitch;
            cell_pitch *= cuts.len() - 1;
        }
        for axis in (0..block.size.len()).filter(|&axis| map.strides[axis] < 0) {
            block.start[axis] = whole.start[axis] + whole.end(axis) - block.end(axis);
            local.offset += (block.size[axis] as i64 - 1) * local.strides[axis];
            local.strides[axis] = -local.strides[axis];
        }
        let cell = self.cells[cell];
        Fragment { block, tile: cell.tile, local: local.shifted(cell.base) }
    }
}
