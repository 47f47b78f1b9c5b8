//! Lists of strided copies, whose bounds are checked once and not on every row.

use std::cmp::Reverse;
use std::ptr;

use crate::error::{Result, ensure};
use crate::sort::Sort;
use crate::tensor::DType;
use crate::tile::{Affine, Dims, for_each_coordinate, merge_axes, permuted};

/// Holds a list to about 800 MB.
const MAX_COPIES: usize = 1 << 25;

/// Rows of equal length at equal distances. All figures are bytes.
#[derive(Debug, Clone, Copy)]
pub struct Copy {
    pub from: u32,
    pub to: u32,
    pub length: u32,
    pub rows: u32,
    from_stride: i32,
    to_stride: i32,
}

/// How far one execution of a step has come through its copies or tasks, and its fills.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub item: usize,
    fill: usize,
}

/// The items from `next` on for which `is_due` holds, up to the first for which it does not.
pub fn take_while<'a, T>(items: &'a [T], next: &mut usize, is_due: impl Fn(&T) -> bool) -> &'a [T] {
    let rest = &items[*next..];
    let count = rest.iter().take_while(|item| is_due(item)).count();
    *next += count;
    &rest[..count]
}

#[derive(Default)]
pub struct CopyList {
    copies: Vec<Copy>,
    /// These have no source, and fill with zeros.
    fills: Vec<Copy>,
    /// One past the last byte that is read, and that is written.
    from_end: u64,
    to_end: u64,
    is_full: bool,
}

/// One past the last byte of a box, or more than any memory has if the box starts below zero.
fn end_of(map: &Affine, size: &[u64], width: i64) -> u64 {
    let (low, high) = map.bounds(size);
    if low < 0 { u64::MAX } else { ((high + 1) * width) as u64 }
}

impl CopyList {
    /// Adds a non-empty box, with addresses in elements.
    pub fn push(&mut self, mut size: Dims, from: Option<Affine>, mut to: Affine, dtype: DType) {
        let (width, is_fill) = (dtype.bytes() as i64, from.is_none());
        let mut from = from.unwrap_or_else(|| to.clone());
        self.from_end = self.from_end.max(if is_fill { 0 } else { end_of(&from, &size, width) });
        self.to_end = self.to_end.max(end_of(&to, &size, width));

        if !to.strides.is_sorted_by_key(|stride| Reverse(stride.abs())) {
            let order = to.memory_order();
            (size, from, to) = (permuted(&size, &order), from.permuted(&order), to.permuted(&order));
        }
        merge_axes(&mut size, &mut [&mut from, &mut to], None);
        let is_contiguous = from.strides.last() == Some(&1) && to.strides.last() == Some(&1);
        let length = if is_contiguous { size.pop().unwrap_or(1) } else { 1 };
        let (mut rows, mut from_stride, mut to_stride) = (1, 0, 0);
        if let Some(axis) = (0..size.len()).max_by_key(|&axis| size[axis]) {
            (rows, from_stride, to_stride) = (size.remove(axis), from.strides.remove(axis), to.strides.remove(axis));
        }
        let list = if is_fill { &mut self.fills } else { &mut self.copies };
        let count = size.iter().product::<u64>();
        self.is_full |= list.len() as u64 + count > MAX_COPIES as u64 || list.try_reserve(count as usize).is_err();
        if self.is_full {
            return;
        }
        for_each_coordinate(&size, |at| {
            list.push(Copy {
                from: (from.at(at) * width) as u32,
                to: (to.at(at) * width) as u32,
                length: (length as i64 * width) as u32,
                rows: rows as u32,
                from_stride: (from_stride * width) as i32,
                to_stride: (to_stride * width) as i32,
            });
        });
    }

    /// Empties the list, and gives its copies and its fills.
    pub fn drain(&mut self) -> impl Iterator<Item = Copy> {
        self.copies.drain(..).chain(self.fills.drain(..))
    }

    pub fn check_length(&self, further: usize) -> Result<()> {
        let is_full = self.is_full || further > MAX_COPIES;
        ensure!(!is_full, TooLarge, "one step would take more than {MAX_COPIES} separate copies to simulate");
        Ok(())
    }

    /// Grows another list by an entry for each of these copies, or refuses where growing would trap.
    pub fn make_room_in<T>(&mut self, other: &mut Vec<T>) -> Result<()> {
        let further = self.copies.len() + self.fills.len();
        self.check_length(other.len() + further)?;
        self.is_full = other.try_reserve(further).is_err();
        self.check_length(0)
    }

    pub fn with_room_for(copies: usize) -> Result<Self> {
        let mut list = Self::default();
        list.is_full = list.copies.try_reserve_exact(copies).is_err();
        list.check_length(copies).map(|()| list)
    }

    /// Adds a copy with its ends moved by some bytes; without a source, as a fill.
    pub fn push_moved(&mut self, copy: Copy, from: Option<u32>, to: u32) {
        let end_of = |start: u32, stride: i32| {
            let last = i64::from(start) + (i64::from(copy.rows) - 1) * i64::from(stride);
            if last < 0 { u64::MAX } else { last.max(start.into()) as u64 + u64::from(copy.length) }
        };
        let moved = Copy { from: copy.from.wrapping_add(from.unwrap_or(to)), to: copy.to.wrapping_add(to), ..copy };
        self.to_end = self.to_end.max(end_of(moved.to, moved.to_stride));
        if from.is_none() {
            return self.fills.push(moved);
        }
        self.from_end = self.from_end.max(end_of(moved.from, moved.from_stride));
        self.copies.push(moved);
    }

    /// Orders the copies by the end that lies on a tile, so that each tile's are together.
    pub fn finish(mut self, end_on_tile: fn(&Copy) -> u32) -> Result<Self> {
        self.check_length(0)?;
        self.copies.order_by(end_on_tile);
        self.copies.shrink_to_fit();
        self.fills.order_by(|fill| fill.to);
        Ok(self)
    }

    pub fn copies(&self) -> &[Copy] {
        &self.copies
    }

    pub fn has_fills(&self) -> bool {
        !self.fills.is_empty()
    }

    /// Performs the copies from `next` on that write below the byte `end`, and moves `next` past them.
    pub fn run_within(&self, memory: &mut [u8], next: &mut Cursor, end: usize) {
        self.check_bounds(memory.len(), memory.len());
        let copies = take_while(&self.copies, &mut next.item, |copy| (copy.to as usize) < end);
        let fills = take_while(&self.fills, &mut next.fill, |fill| (fill.to as usize) < end);
        let base = memory.as_mut_ptr();
        // SAFETY: both ends of every copy were just checked to lie within `memory`.
        unsafe { run(copies, fills, base, base) }
    }

    pub fn run_between(&self, from: &[u8], to: &mut [u8]) {
        self.check_bounds(from.len(), to.len());
        // SAFETY: every source was just checked to lie within `from`, and every destination within `to`.
        unsafe { run(&self.copies, &self.fills, from.as_ptr(), to.as_mut_ptr()) }
    }

    fn check_bounds(&self, from_length: usize, to_length: usize) {
        let within = |end: u64, length: usize| end <= (length as u64).min(u32::MAX.into());
        assert!(within(self.from_end, from_length) && within(self.to_end, to_length), "a copy leaves its memory");
    }
}

/// # Safety
/// The copies must be of a list whose `from_end` bytes are readable at `from`, and whose `to_end`
/// bytes are writable at `to`, both below 2^32.
unsafe fn run(copies: &[Copy], fills: &[Copy], from: *const u8, to: *mut u8) {
    // SAFETY: adding a copy raised both ends to cover each row, and each closure stays within its row.
    unsafe {
        // These come first, since a tile may pass its zeros on.
        for fill in fills {
            fill.each_row(to, to, |_, to| to.write_bytes(0, fill.length as usize));
        }
        for copy in copies {
            let length = copy.length as usize;
            match length {
                1 => copy.each_row(from, to, |from, to| move_bytes::<1>(from, to)),
                2..4 => copy.each_row(from, to, |from, to| move_ends::<2>(from, to, length)),
                4 => copy.each_row(from, to, |from, to| move_bytes::<4>(from, to)),
                5..8 => copy.each_row(from, to, |from, to| move_ends::<4>(from, to, length)),
                8..16 => copy.each_row(from, to, |from, to| move_ends::<8>(from, to, length)),
                // A block of a product is mostly 8, 16 or 32 floats wide.
                32 => copy.each_row(from, to, |from, to| move_vectors(from, to, 32)),
                64 => copy.each_row(from, to, |from, to| move_vectors(from, to, 64)),
                128 => copy.each_row(from, to, |from, to| move_vectors(from, to, 128)),
                // A call to the host's memmove costs more than it saves on a short row.
                16..=1024 => copy.each_row(from, to, |from, to| move_vectors(from, to, length)),
                _ => copy.each_row(from, to, |from, to| ptr::copy(from, to, length)),
            }
        }
    }
}

impl Copy {
    #[inline(always)]
    fn each_row(&self, from: *const u8, to: *mut u8, copy_row: impl Fn(*const u8, *mut u8)) {
        let (mut source, mut destination) = (self.from, self.to);
        for _ in 0..self.rows {
            copy_row(from.wrapping_add(source as usize), to.wrapping_add(destination as usize));
            source = source.wrapping_add_signed(self.from_stride);
            destination = destination.wrapping_add_signed(self.to_stride);
        }
    }
}

/// # Safety
/// Both pointers must be valid for `N` bytes.
#[inline(always)]
unsafe fn move_bytes<const N: usize>(from: *const u8, to: *mut u8) {
    unsafe { to.cast::<[u8; N]>().write_unaligned(from.cast::<[u8; N]>().read_unaligned()) }
}

/// Copies from `N` to 2`N` bytes as two pieces that may overlap.
///
/// # Safety
/// Both pointers must be valid for `length` bytes, and `length` at least `N`.
#[inline(always)]
unsafe fn move_ends<const N: usize>(from: *const u8, to: *mut u8, length: usize) {
    unsafe {
        move_bytes::<N>(from, to);
        move_bytes::<N>(from.add(length - N), to.add(length - N));
    }
}

/// # Safety
/// Both pointers must be valid for `length` bytes, and `length` at least 16.
#[inline(always)]
unsafe fn move_vectors(from: *const u8, to: *mut u8, length: usize) {
    let move_at = |at: usize| unsafe {
        to.add(at).cast::<wide::u8x16>().write_unaligned(from.add(at).cast::<wide::u8x16>().read_unaligned())
    };
    let mut at = 0;
    while at + 64 < length {
        [0, 16, 32, 48].into_iter().for_each(|offset| move_at(at + offset));
        at += 64;
    }
    while at + 16 < length {
        move_at(at);
        at += 16;
    }
    move_at(length - 16);
}
