//! Cutting a strided box where a layout's cells end. Every owner and exchange comes from here.
//!
//! The cost follows the number of fragments: rows that share a cell are never visited singly.

use smallvec::SmallVec;

use super::geometry::{Affine, Block, copied};
use super::layout::{Cell, Layout};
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

/// An axis along which a box moves through a layout, with its stride made positive.
#[derive(Clone, Copy)]
struct Moving {
    axis: usize,
    stride: u64,
    /// The part of the axis that is being cut, counted from the box's start.
    start: u64,
    size: u64,
}

/// Where the part starts along one axis of the layout, and the range that holds that place.
#[derive(Clone, Copy, Default)]
struct Corner {
    at: u64,
    range: usize,
}

/// Cuts one part in place, since copying boxes would cost more than all the arithmetic.
struct Splitter<'a, Cuts> {
    pitches: &'a [u64],
    cuts: &'a [Cuts],
    moving: SmallVec<[Moving; 8]>,
    /// Each stride written out over the layout's axes: by axis of the layout, then by moving axis.
    digits: SmallVec<[u64; 32]>,
    corner: SmallVec<[Corner; 8]>,
    fragments_left: u64,
}

impl<'a, Cuts: AsRef<[u64]>> Splitter<'a, Cuts> {
    #[inline(always)]
    fn new(pitches: &'a [u64], cuts: &'a [Cuts]) -> Self {
        let (moving, digits, corner) = (SmallVec::new(), SmallVec::new(), SmallVec::new());
        Self { pitches, cuts, moving, digits, corner, fragments_left: MAX_FRAGMENTS }
    }

    /// Takes on a non-empty box, and gives its least flat index.
    fn begin(&mut self, block: &Block, map: &Affine) -> u64 {
        let mut lowest = map.at(&block.start);
        for (axis, (&size, &stride)) in block.size.iter().zip(&map.strides).enumerate() {
            if size > 1 && stride != 0 {
                self.moving.push(Moving { axis, stride: stride.unsigned_abs(), start: 0, size });
                lowest += stride.min(0) * (size as i64 - 1);
            }
        }
        let mut above = None;
        for &pitch in self.pitches {
            for Moving { stride, .. } in &self.moving {
                self.digits.push(take_digit(&mut above.map_or(*stride, |above| stride % above), pitch));
            }
            self.corner.push(Corner::default());
            above = Some(pitch);
        }
        lowest as u64
    }

    fn digits(&self, layout_axis: usize) -> &[u64] {
        &self.digits[layout_axis * self.moving.len()..][..self.moving.len()]
    }

    /// Puts the part at a flat index. If it leaves that cell: the moving axis to cut, and how much comes first.
    fn first_cut(&mut self, mut flat: u64) -> Option<(usize, u64)> {
        for (layout_axis, (cuts, &pitch)) in self.cuts.iter().zip(self.pitches).enumerate() {
            let (cuts, at, corner) = (cuts.as_ref(), take_digit(&mut flat, pitch), &mut self.corner[layout_axis]);
            // One part mostly lies in the same range as the last.
            if !(cuts[corner.range] <= at && at < cuts[corner.range + 1]) {
                corner.range = cuts.partition_point(|&cut| cut <= at) - 1;
            }
            corner.at = at;
            let room = cuts[corner.range + 1] - 1 - at;
            let (moving, digits) = (&self.moving[..], self.digits(layout_axis));
            let reach: u64 = moving.iter().zip(digits).map(|(axis, digit)| (axis.size - 1) * digit).sum();
            if reach > room {
                let cut = (0..moving.len()).filter(|&axis| moving[axis].size > 1).max_by_key(|&axis| digits[axis])?;
                let others = reach - (moving[cut].size - 1) * digits[cut];
                return Some((cut, room.checked_sub(others).map_or(1, |room| room / digits[cut] + 1)));
            }
        }
        None
    }

    fn descend(&mut self, flat: u64, emit: &mut dyn FnMut(&Self)) -> Result<()> {
        let Some((axis, mut taken)) = self.first_cut(flat) else { return self.emit(emit) };
        let (whole, mut flat) = (self.moving[axis], flat);
        loop {
            let Moving { start, size, stride, .. } = self.moving[axis];
            self.moving[axis].size = taken;
            self.descend(flat, emit)?;
            self.moving[axis] = Moving { start: start + taken, size: size - taken, ..whole };
            flat += taken * stride;
            match self.first_cut(flat) {
                Some((next, more)) if next == axis => taken = more,
                Some(_) => break self.descend(flat, emit)?,
                None => break self.emit(emit)?,
            }
        }
        self.moving[axis] = whole;
        Ok(())
    }

    fn emit(&mut self, emit: &mut dyn FnMut(&Self)) -> Result<()> {
        ensure!(
            self.fragments_left > 0,
            TooLarge,
            "a view cuts across a grid mapping, into more than {MAX_FRAGMENTS} pieces; give the view a mapping of its own"
        );
        self.fragments_left -= 1;
        emit(self);
        Ok(())
    }

    /// The elements of the part, with those that the box repeats counted once.
    fn distinct(&self) -> u64 {
        self.moving.iter().map(|axis| axis.size).product()
    }
}

fn take_digit(rest: &mut u64, pitch: u64) -> u64 {
    let digit = if pitch == 1 { *rest } else { *rest / pitch };
    *rest -= digit * pitch;
    digit
}

impl Layout {
    /// Cuts `block`, whose coordinates `map` takes to flat indices, into fragments.
    pub fn split(&self, block: &Block, map: &Affine, mut emit: impl FnMut(Fragment)) -> Result<()> {
        self.visit(block, map, &mut |part| emit(self.fragment(part, block, map)))
    }

    /// As [`Self::split`], giving only each fragment's tile and how many different elements it has.
    pub fn tally(&self, block: &Block, map: &Affine, mut add: impl FnMut(u32, u64)) -> Result<()> {
        self.visit(block, map, &mut |part| add(self.cell(part).tile, part.distinct()))
    }

    fn visit(&self, block: &Block, map: &Affine, emit: &mut dyn FnMut(&Splitter<'_, Vec<u64>>)) -> Result<()> {
        if block.elements() == 0 {
            return Ok(());
        }
        let mut splitter = Splitter::new(&self.pitches, &self.cuts);
        let lowest = splitter.begin(block, map);
        splitter.descend(lowest, emit)
    }

    /// The local addresses of a non-empty block, if it lies within one cell on `tile`.
    pub fn locate(&self, tile: u32, block: &Block, map: &Affine) -> Option<Affine> {
        if self.owner(map.at(&block.start) as u64) != tile {
            return None;
        }
        let mut splitter = Splitter::new(&self.pitches, &self.cuts);
        let lowest = splitter.begin(block, map);
        splitter.first_cut(lowest).is_none().then(|| self.fragment(&splitter, block, map).local)
    }

    /// Whether some axis of a non-empty block runs off the end of a row of the grid into the next.
    ///
    /// Such a block is cut into a fragment for every row of every cell that it meets.
    pub fn wraps_rows(&self, block: &Block, map: &Affine) -> bool {
        let uncut: Vec<Vec<u64>> = self.cuts.iter().map(|cuts| vec![0, cuts[cuts.len() - 1]]).collect();
        let mut splitter = Splitter::new(&self.pitches, &uncut);
        let lowest = splitter.begin(block, map);
        splitter.first_cut(lowest).is_some()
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
        let (cells, mut count) = (self.cell_numbers_on(tile), 0);
        if cells.len() > MAX_CLIPPED_CELLS {
            self.tally(block, map, |holder, elements| count += if holder == tile { elements } else { 0 })?;
        }
        for &cell in cells.iter().filter(|_| cells.len() <= MAX_CLIPPED_CELLS) {
            count += self.count_in(cell as usize, block, map)?;
        }
        let repeats = block.size.iter().zip(&map.strides).filter(|(_, stride)| **stride == 0);
        Ok(repeats.fold(count, |count, (size, _)| count * size))
    }

    /// How many different elements of a block lie in one cell.
    fn count_in(&self, mut cell: usize, block: &Block, map: &Affine) -> Result<u64> {
        // Each axis is cut into what comes before the cell, the cell, and what follows.
        let (mut around, mut first, mut last) = (SmallVec::<[[u64; 4]; 8]>::new(), 0, 0);
        for (cuts, pitch) in self.cuts.iter().zip(&self.pitches).rev() {
            let (ranges, range) = (cuts.len() - 1, cell % (cuts.len() - 1));
            around.push([0, cuts[range], cuts[range + 1], cuts[ranges]]);
            (first, last, cell) = (first + cuts[range] * pitch, last + (cuts[range + 1] - 1) * pitch, cell / ranges);
        }
        let ((low, high), moved) = (map.bounds(&block.size), map.at(&block.start) - map.offset);
        if high + moved < first as i64 || low + moved > last as i64 {
            return Ok(0);
        }
        around.reverse();
        let (mut splitter, mut count) = (Splitter::new(&self.pitches, &around), 0);
        let lowest = splitter.begin(block, map);
        if splitter.misses_middle(lowest) {
            return Ok(0);
        }
        splitter.descend(lowest, &mut |part| {
            count += if part.corner.iter().all(|corner| corner.range == 1) { part.distinct() } else { 0 };
        })?;
        Ok(count)
    }

    fn cell(&self, part: &Splitter<'_, Vec<u64>>) -> Cell {
        let ranges = self.cuts.iter().zip(&part.corner);
        self.cells[ranges.fold(0, |cell, (cuts, corner)| cell * (cuts.len() - 1) + corner.range)]
    }

    /// Gives a part of `whole` its local addresses, and turns reversed axes round again.
    fn fragment(&self, part: &Splitter<'_, Vec<u64>>, whole: &Block, map: &Affine) -> Fragment {
        let Cell { tile, base } = self.cell(part);
        let local = Affine { offset: base as i64, strides: copied(&map.strides) };
        let mut fragment = Fragment { block: whole.clone(), tile, local };
        let Fragment { block, local, .. } = &mut fragment;
        let (strides, mut pitch) = (&mut local.strides[..], 1);
        strides.fill(0);
        for (layout_axis, (cuts, corner)) in self.cuts.iter().zip(&part.corner).enumerate().rev() {
            local.offset += (corner.at - cuts[corner.range]) as i64 * pitch;
            for (moving, &digit) in part.moving.iter().zip(part.digits(layout_axis)) {
                strides[moving.axis] += digit as i64 * pitch;
            }
            pitch *= (cuts[corner.range + 1] - cuts[corner.range]) as i64;
        }
        for &Moving { axis, start, size, .. } in &part.moving {
            let is_reversed = map.strides[axis] < 0;
            block.start[axis] += if is_reversed { whole.size[axis] - start - size } else { start };
            block.size[axis] = size;
            if is_reversed {
                local.offset += (size as i64 - 1) * strides[axis];
                strides[axis] = -strides[axis];
            }
        }
        fragment
    }
}

impl Splitter<'_, [u64; 4]> {
    /// A quick test of whether the box stays clear of the middle range of some axis.
    fn misses_middle(&self, mut flat: u64) -> bool {
        let mut misses = false;
        for (layout_axis, (&[_, begin, end, size], &pitch)) in self.cuts.iter().zip(self.pitches).enumerate() {
            let reach = self.moving.iter().zip(self.digits(layout_axis)).map(|(axis, digit)| (axis.size - 1) * digit);
            let first = take_digit(&mut flat, pitch);
            let last = first + reach.sum::<u64>();
            // It then runs on into other rows.
            if last >= size {
                return false;
            }
            misses |= last < begin || first >= end;
        }
        misses
    }
}
