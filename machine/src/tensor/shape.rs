//! Shapes. Sizes are 64-bit on every host, since compiling never touches the elements.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::DType;
use crate::error::{Result, bail, ensure};

pub const MAX_RANK: usize = 32;
/// Keeps every byte and cycle count of a profile exact as a JavaScript number.
pub const MAX_ELEMENTS: u64 = 1 << 40;

/// The type and shape of a tensor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Spec {
    pub dtype: DType,
    pub shape: Vec<u64>,
}

impl Spec {
    pub fn new(dtype: DType, shape: impl Into<Vec<u64>>) -> Self {
        Self { dtype, shape: shape.into() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn elements(&self) -> u64 {
        elements(&self.shape)
    }

    pub fn bytes(&self) -> u64 {
        self.elements().saturating_mul(self.dtype.bytes())
    }

    /// Refuses a shape beyond the limits that the engine's arithmetic relies on.
    pub fn check_limits(&self) -> Result<()> {
        let rank = self.rank();
        ensure!(rank <= MAX_RANK, TooLarge, "a tensor may have {MAX_RANK} axes, found {rank}");
        // An empty axis must not hide the others, whose strides are still computed.
        let span = self.shape.iter().fold(1u64, |span, &size| span.saturating_mul(size.max(1)));
        ensure!(span <= MAX_ELEMENTS, TooLarge, "a tensor may have 2^40 elements, found the shape {:?}", self.shape);
        Ok(())
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}

pub fn elements(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}

/// The shape that both broadcast to, by NumPy's rule.
pub fn broadcast(a: &[u64], b: &[u64]) -> Option<Vec<u64>> {
    let rank = a.len().max(b.len());
    let size = |shape: &[u64], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(1, |axis| shape[axis]);
    (0..rank)
        .map(|axis| match (size(a, axis), size(b, axis)) {
            (1, other) | (other, 1) => Some(other),
            (a, b) => (a == b).then_some(a),
        })
        .collect()
}

/// Resolves axes that may count from the end, refusing any out of range or given twice.
pub fn resolve_axes(attribute: &str, axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let mut resolved = Vec::with_capacity(rank);
    for &given in axes {
        let axis = if given < 0 { given + rank as i64 } else { given };
        if !(0..rank as i64).contains(&axis) {
            bail!(InvalidAttribute, "{attribute} holds {given}, which is no axis of a tensor of rank {rank}");
        }
        ensure!(!resolved.contains(&(axis as usize)), InvalidAttribute, "{attribute} holds axis {axis} twice");
        resolved.push(axis as usize);
    }
    Ok(resolved)
}

pub fn resolve_axis(attribute: &str, axis: i64, rank: usize) -> Result<usize> {
    Ok(resolve_axes(attribute, &[axis], rank)?[0])
}

/// The shape of `rank` axes that has `size` elements along `axis`, and one along the others.
pub fn along(rank: usize, axis: usize, size: u64) -> Vec<u64> {
    (0..rank).map(|other| if other == axis { size } else { 1 }).collect()
}

/// The shape with another size along one axis.
pub fn resized(shape: &[u64], axis: usize, size: u64) -> Vec<u64> {
    [&shape[..axis], &[size], &shape[axis + 1..]].concat()
}

/// The permutation that undoes the given one.
pub fn inverse_permutation(permutation: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; permutation.len()];
    for (position, &axis) in permutation.iter().enumerate() {
        inverse[axis] = position;
    }
    inverse
}

/// The coordinates of the element at a row-major position.
pub fn unflatten(shape: &[u64], mut flat_index: u64) -> Vec<u64> {
    let mut index = shape.to_vec();
    for at in index.iter_mut().rev() {
        (*at, flat_index) = (flat_index % *at, flat_index / *at);
    }
    index
}

/// The row-major position of an element.
pub fn flat_index(shape: &[u64], index: &[u64]) -> Result<u64> {
    let is_inside = index.len() == shape.len() && index.iter().zip(shape).all(|(position, size)| position < size);
    ensure!(is_inside, InvalidOption, "the index {index:?} lies outside the shape {shape:?}");
    Ok(index.iter().zip(shape).fold(0, |flat, (position, size)| flat * size + position))
}
