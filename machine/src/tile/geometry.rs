//! Boxes of coordinates, and strided maps from coordinates to flat indices.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use crate::sort::Sort;
use crate::tensor::shape::elements;

pub type Dims = SmallVec<[u64; 4]>;

/// `SmallVec`'s own clone goes element by element, and took a fifth of the time to compile.
#[inline]
pub(super) fn copied<T: Copy + Default>(values: &[T]) -> SmallVec<[T; 4]> {
    if values.len() > 4 {
        return SmallVec::from_vec(values.to_vec());
    }
    SmallVec::from_buf_and_len(std::array::from_fn(|at| values.get(at).copied().unwrap_or_default()), values.len())
}

/// A box of coordinates.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub start: Dims,
    pub size: Dims,
}

impl Clone for Block {
    fn clone(&self) -> Self {
        Self { start: copied(&self.start), size: copied(&self.size) }
    }
}

impl Block {
    pub fn whole(shape: &[u64]) -> Self {
        Self { start: smallvec![0; shape.len()], size: copied(shape) }
    }

    pub fn elements(&self) -> u64 {
        self.size.iter().product()
    }

    pub fn end(&self, axis: usize) -> u64 {
        self.start[axis] + self.size[axis]
    }

    pub fn contains(&self, inner: &Self) -> bool {
        (0..self.size.len()).all(|axis| self.start[axis] <= inner.start[axis] && inner.end(axis) <= self.end(axis))
    }

    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let range = |axis: usize| self.start[axis].max(other.start[axis])..self.end(axis).min(other.end(axis));
        if (0..self.size.len()).any(|axis| range(axis).is_empty()) {
            return None;
        }
        let mut shared = self.clone();
        for axis in 0..self.size.len() {
            (shared.start[axis], shared.size[axis]) = (range(axis).start, range(axis).end - range(axis).start);
        }
        Some(shared)
    }

    /// Calls `emit` with the half-open range of each run that the box has in row-major `shape`.
    pub fn for_each_run(&self, shape: &[u64], mut emit: impl FnMut(u64, u64)) {
        let (outer, length) = self.run_structure(shape);
        let dense = Affine::dense(shape).moved(&self.start);
        for_each_coordinate(&self.size[..outer], |at| {
            let begin = dense.at(at) as u64;
            emit(begin, begin + length);
        });
    }

    pub fn runs(&self, shape: &[u64]) -> u64 {
        elements(&self.size[..self.run_structure(shape).0])
    }

    /// The number of leading axes that separate runs, and the length of one run.
    fn run_structure(&self, shape: &[u64]) -> (usize, u64) {
        let outer = (0..shape.len()).rfind(|&axis| self.size[axis] != shape[axis]).unwrap_or(0);
        (outer, elements(&self.size[outer..]))
    }
}

/// Visits the coordinates of a shape in row-major order.
pub fn for_each_coordinate(shape: &[u64], mut visit: impl FnMut(&[u64])) {
    let mut at: Dims = smallvec![0; shape.len()];
    for _ in 0..elements(shape) {
        visit(&at);
        for (coordinate, &size) in at.iter_mut().zip(shape).rev() {
            *coordinate += 1;
            if *coordinate < size {
                break;
            }
            *coordinate = 0;
        }
    }
}

/// `offset + Σ coordinate × stride`, in elements. A stride of 0 broadcasts.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    pub offset: i64,
    pub strides: SmallVec<[i64; 4]>,
}

impl Clone for Affine {
    fn clone(&self) -> Self {
        Self { offset: self.offset, strides: copied(&self.strides) }
    }
}

impl Affine {
    /// Row-major order. Axes of one element get stride 0, so the map also broadcasts along them.
    pub fn dense(shape: &[u64]) -> Self {
        let mut strides: SmallVec<[i64; 4]> = smallvec![0; shape.len()];
        let mut pitch = 1;
        for (stride, &size) in strides.iter_mut().zip(shape).rev() {
            *stride = if size == 1 { 0 } else { pitch };
            pitch *= size.max(1) as i64;
        }
        Self { offset: 0, strides }
    }

    pub fn at(&self, coordinates: &[u64]) -> i64 {
        self.offset + coordinates.iter().zip(&self.strides).map(|(&at, stride)| at as i64 * stride).sum::<i64>()
    }

    /// The same map with its origin at `coordinates`.
    pub fn moved(&self, coordinates: &[u64]) -> Self {
        Self { offset: self.at(coordinates), strides: copied(&self.strides) }
    }

    /// The same map with its origin moved from `from` to `to`.
    pub fn rebased(&self, from: &[u64], to: &[u64]) -> Self {
        Self { offset: self.offset + self.at(to) - self.at(from), strides: copied(&self.strides) }
    }

    pub fn shifted(mut self, elements: u64) -> Self {
        self.offset += elements as i64;
        self
    }

    /// The least and greatest index that a non-empty box of this size at the origin reaches.
    pub fn bounds(&self, size: &[u64]) -> (i64, i64) {
        let reaches = size.iter().zip(&self.strides).map(|(&size, stride)| (size as i64 - 1) * stride);
        reaches.fold((self.offset, self.offset), |(low, high), reach| (low + reach.min(0), high + reach.max(0)))
    }

    /// The axes from the longest stride to the shortest.
    pub fn memory_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.strides.len()).collect();
        order.order_by(|&axis| Reverse(self.strides[axis].abs()));
        order
    }

    pub fn permuted(&self, order: &[usize]) -> Self {
        Self { offset: self.offset, strides: order.iter().map(|&axis| self.strides[axis]).collect() }
    }

    pub fn broadcasts(&self, shape: &[u64]) -> bool {
        shape.iter().zip(&self.strides).any(|(&size, &stride)| size > 1 && stride == 0)
    }

    /// The same elements in row-major order under another shape, if strides can express that.
    pub fn reshaped(&self, from: &[u64], to: &[u64]) -> Option<Self> {
        if elements(from) == 0 {
            return Some(Self::dense(to));
        }
        let mut merged = self.clone();
        let mut runs = Dims::from_slice(from);
        merge_axes(&mut runs, &mut [&mut merged], None);
        let mut runs = runs.into_iter().zip(merged.strides).rev();
        let (mut left, mut stride) = (1, 0);
        let mut strides: SmallVec<[i64; 4]> = smallvec![0; to.len()];
        for (axis, &size) in to.iter().enumerate().rev().filter(|(_, size)| **size > 1) {
            if left == 1 {
                (left, stride) = runs.next()?;
            }
            if left % size != 0 {
                return None;
            }
            strides[axis] = stride;
            (left, stride) = (left / size, stride * size as i64);
        }
        Some(Self { offset: self.offset, strides })
    }
}

pub fn permuted(dims: &[u64], order: &[usize]) -> Dims {
    order.iter().map(|&axis| dims[axis]).collect()
}

/// Drops axes of one element and joins neighbours that every map walks as one.
///
/// The `pinned` axis stays as it is; its new number is returned.
pub fn merge_axes(shape: &mut Dims, maps: &mut [&mut Affine], mut pinned: Option<usize>) -> Option<usize> {
    let mut axis = 0;
    while axis < shape.len() {
        let size = shape[axis];
        let continues_previous = axis > 0
            && pinned != Some(axis - 1)
            && maps.iter().all(|map| map.strides[axis - 1] == map.strides[axis] * size as i64);
        if pinned == Some(axis) || !(size == 1 || continues_previous) {
            axis += 1;
            continue;
        }
        let dropped = if size == 1 { axis } else { axis - 1 };
        shape[axis] *= if size == 1 { 1 } else { shape[dropped] };
        shape.remove(dropped);
        for map in maps.iter_mut() {
            map.strides.remove(dropped);
        }
        pinned = pinned.map(|pinned| pinned - usize::from(pinned > dropped));
    }
    pinned
}

/// Drops the axes of one element from a shape of so many axes that [`Dims`] holds it on the heap.
pub fn squeeze(shape: &mut Dims, maps: &mut [&mut Affine]) {
    if shape.len() > shape.inline_size() {
        for map in maps {
            map.strides =
                shape.iter().zip(&map.strides).filter(|(size, _)| **size > 1).map(|(_, &stride)| stride).collect();
        }
        *shape = shape.iter().copied().filter(|&size| size > 1).collect();
    }
}

/// Refactors a shape, keeping its row-major order, so that tiles get few and plain boxes of it.
///
/// `pitches` gives, for each map, the flat distances at which its layout starts a new row.
/// An axis that ran across such rows would be cut into one box per row.
pub fn simplify(
    shape: &mut Dims,
    maps: &mut [&mut Affine],
    pitches: &[&[u64]],
    pinned: Option<usize>,
) -> Option<usize> {
    let mut pinned = merge_axes(shape, maps, pinned);
    let mut axis = 0;
    while axis < shape.len() {
        let size = shape[axis];
        let row_length = maps.iter().zip(pitches).find_map(|(map, pitches)| {
            let stride = map.strides[axis].unsigned_abs();
            let lengths =
                pitches.iter().filter(|&&pitch| stride > 0 && pitch % stride == 0).map(|pitch| pitch / stride);
            lengths.into_iter().find(|&length| 1 < length && length < size && size.is_multiple_of(length))
        });
        let Some(length) = row_length.filter(|_| pinned != Some(axis)) else {
            axis += 1;
            continue;
        };
        shape[axis] = length;
        shape.insert(axis, size / length);
        for map in maps.iter_mut() {
            map.strides.insert(axis, map.strides[axis] * length as i64);
        }
        pinned = pinned.map(|pinned| pinned + usize::from(pinned > axis));
    }
    pinned
}
