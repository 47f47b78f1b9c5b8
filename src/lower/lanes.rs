//! Dividing work that turns lines along one axis into other lines, such as a table's rows into lookups.
//!
//! The work has the operand's shape with one more axis, for the lines that are made. The other
//! axes, the lanes, are independent and are split first.

use std::iter::successors;
use std::rc::Rc;

use super::Lowering;
use crate::error::{Result, ensure};
use crate::tensor::shape::elements;
use crate::tensor::shape::resized;
use crate::tensor::{DType, Spec};
use crate::tile::{ComputeSet, Layout, Placement, Vertex, View, even_cuts};

/// Fewer tiles are used rather than give one less than this.
pub(super) const MIN_TILE_BYTES: u64 = 256;
/// The last axis is cut no finer than this while memory allows, since short runs are slow to move.
const GRAIN_BYTES: u64 = 16;
/// What an element costs if it is one of several partials, and if it is one of several copies.
const PARTIAL_COST: u64 = 5;
const REPLICA_COST: u64 = 2;
/// The strides of the work are 64-bit and signed.
const MAX_WORK: u64 = 1 << 62;

/// The view with a new axis at `axis`, along which it is broadcast.
pub fn with_axis(view: &View, axis: usize, size: u64) -> View {
    let order: Vec<usize> = (1..=axis).chain([0]).chain(axis + 1..=view.shape().len()).collect();
    view.broadcast(&[&[size], view.shape()].concat()).permute(&order)
}

/// The placement with a new axis at `axis`, along which the tile stays the same.
pub(super) fn repeated(placement: &Placement, axis: usize, size: u64) -> Placement {
    let mut placement = placement.clone();
    placement.shape.insert(axis, size);
    placement.map.strides.insert(axis, 0);
    placement
}

/// How to cut an operand and a result that differ only along `axis`. Neither is empty.
#[derive(Clone)]
pub(super) struct Division {
    shape: Vec<u64>,
    axis: usize,
    made: u64,
    /// The parts of each of the operand's axes, and of the result's own.
    parts: Vec<u64>,
    made_parts: u64,
    grain: u64,
}

impl Division {
    /// Splits the lanes alone, so that each tile has whole lines.
    pub fn of_lanes(lowering: &Lowering, operand: &Spec, axis: usize, made: u64) -> Result<Self> {
        Self::search(lowering, operand, axis, made, false)
    }

    /// Splits the lines too, where the lanes are too few.
    pub fn of_all(lowering: &Lowering, operand: &Spec, axis: usize, made: u64) -> Result<Self> {
        Self::search(lowering, operand, axis, made, true)
    }

    fn search(lowering: &Lowering, operand: &Spec, axis: usize, made: u64, splits_lines: bool) -> Result<Self> {
        let (shape, width, target) = (&operand.shape, operand.dtype.bytes(), lowering.target());
        ensure!(
            operand.elements().saturating_mul(made) <= MAX_WORK,
            TooLarge,
            "making {made} elements from each line of {operand} takes more than 2^62 pairs of elements"
        );
        let bytes = (operand.elements() + elements(&resized(shape, axis, made))) * width;
        let tiles = (bytes / MIN_TILE_BYTES).clamp(1, lowering.tile_count());
        // Each count is larger than the last by one part in `fineness`.
        let counts = |most: u64, fineness: u64| {
            let most = if splits_lines { most } else { 1 };
            successors(Some(1), move |&count: &u64| {
                (count < most).then(|| (count + count.div_ceil(fineness)).min(most))
            })
        };
        let best_with = |grain: u64| {
            let whole = Self { shape: shape.clone(), axis, made, parts: vec![1; shape.len()], made_parts: 1, grain };
            let mut best = whole.clone();
            for parts in counts(tiles.min(shape[axis]), 16) {
                for made_parts in counts((tiles / parts).min(made), if parts == 1 { 16 } else { 1 }) {
                    let mut division = Self { made_parts, ..whole.with_lanes_on(tiles / parts / made_parts) };
                    division.parts[axis] = parts;
                    best = if division.cost() < best.cost() { division } else { best };
                }
            }
            best
        };
        let coarse = best_with(GRAIN_BYTES / width);
        let is_roomy = coarse.most_on_a_tile().iter().sum::<u64>() * width <= target.bytes_per_tile / 4;
        Ok(if is_roomy { coarse } else { best_with(1) })
    }

    fn grain_of(&self, axis: usize) -> u64 {
        if axis + 1 == self.shape.len() && axis != self.axis { self.grain } else { 1 }
    }

    /// Splits the outer lanes first, or the longest axis of lanes alone if that is more even.
    fn with_lanes_on(&self, tiles: u64) -> Self {
        let split = |axes: &mut dyn Iterator<Item = usize>| {
            let (mut division, mut left) = (self.clone(), tiles);
            for axis in axes {
                let grains = self.shape[axis].div_ceil(self.grain_of(axis));
                division.parts[axis] = grains.div_ceil(grains.div_ceil(left));
                left /= division.parts[axis];
            }
            division
        };
        let mut axes = (0..self.shape.len()).filter(|&axis| axis != self.axis);
        let longest = split(&mut axes.clone().max_by_key(|&axis| self.shape[axis]).into_iter());
        let outer = split(&mut axes);
        if 4 * longest.cost() < 3 * outer.cost() { longest } else { outer }
    }

    /// The elements of the operand and of the result on the fullest tile.
    pub fn most_on_a_tile(&self) -> [u64; 2] {
        let longest = |axis: usize| {
            let (size, grain) = (self.shape[axis], self.grain_of(axis));
            size.min(size.div_ceil(grain).div_ceil(self.parts[axis]) * grain)
        };
        let lanes: u64 = (0..self.shape.len()).filter(|&axis| axis != self.axis).map(longest).product();
        [lanes * longest(self.axis), lanes * self.made.div_ceil(self.made_parts)]
    }

    fn cost(&self) -> u64 {
        let ([read, made], [parts, made_parts]) = (self.most_on_a_tile(), self.line_parts());
        read * if made_parts > 1 { REPLICA_COST } else { 1 } + made * if parts > 1 { PARTIAL_COST } else { 1 }
    }

    /// The parts of a line of the operand, and of one of the result.
    pub fn line_parts(&self) -> [u64; 2] {
        [self.parts[self.axis], self.made_parts]
    }

    /// A grid of the lanes' cuts, with these axes, as (size, parts), in the place of the lines.
    pub fn grid(&self, lowering: &mut Lowering, lines: &[(u64, u64)]) -> Placement {
        let cuts_of = |axis: usize| even_cuts(self.shape[axis], self.parts[axis], self.grain_of(axis));
        let mut cuts: Vec<Vec<u64>> = (0..self.shape.len()).map(cuts_of).collect();
        cuts.splice(self.axis..=self.axis, lines.iter().map(|&(size, parts)| even_cuts(size, parts.min(size), 1)));
        let shape: Vec<u64> = cuts.iter().map(|cuts| cuts[cuts.len() - 1]).collect();
        let count: u64 = cuts.iter().map(|cuts| cuts.len() as u64 - 1).product();
        // Large grids all start on the first tile, so that a table and its gradient lie alike.
        let is_large = 2 * count > lowering.tile_count();
        let tiles = if is_large { lowering.tiles().take(count as usize).collect() } else { lowering.next_tiles(count) };
        Placement::dense(&shape, Layout::new(cuts, tiles))
    }

    /// Where each part of the work is done.
    pub fn work(&self, lowering: &mut Lowering) -> Placement {
        self.grid(lowering, &[(self.shape[self.axis], self.parts[self.axis]), (self.made, self.made_parts)])
    }
}

/// A vertex's work along two axes, of which one is reduced away.
pub(super) struct Transform<'a> {
    pub set: ComputeSet,
    pub division: &'a Division,
    pub combine: Rc<dyn Vertex>,
    pub dtype: DType,
    /// The result has the operand's lines, not the made ones.
    pub is_transposed: bool,
}

impl Lowering {
    /// Runs the work, and combines partials on the tiles that share their lanes.
    pub(super) fn transform(&mut self, transform: Transform<'_>) -> Result<View> {
        let Transform { set, division, combine, dtype, is_transposed } = transform;
        let (axis, [parts, made_parts]) = (division.axis, division.line_parts());
        let size = if is_transposed { division.shape[axis] } else { division.made };
        let kept = resized(&set.work.shape, axis + usize::from(is_transposed), 1);
        let place = |lowering: &mut Self| division.grid(lowering, &[(size, parts * made_parts)]);
        let result = self.reduce_to(set, combine, &kept, &[dtype], Some(&place))?.remove(0);
        self.reshape(&result, &resized(&division.shape, axis, size))
    }
}
