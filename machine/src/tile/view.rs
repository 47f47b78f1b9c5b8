//! Poplar's tensor: a shape whose elements are strided pieces of variables, or zeros.
//!
//! Making a view moves no data and adds no step.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::geometry::{Affine, Block, Dims, permuted, simplify};
use super::layout::Layout;
use super::placement::Placement;
use super::program::VariableId;
use super::split::Fragment;
use crate::error::Result;
use crate::tensor::shape::elements;
use crate::tensor::{DType, Spec};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Source {
    pub variable: VariableId,
    pub layout: Rc<Layout>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Piece {
    /// The part of the view that this piece fills.
    pub block: Block,
    /// `None` stands for zeros, as in padding.
    pub source: Option<Source>,
    /// From the view's coordinates, not the block's, to the variable's flat index.
    pub map: Affine,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct View {
    dtype: DType,
    pub(super) shape: Dims,
    /// Never empty; the blocks partition the shape.
    pub(super) pieces: SmallVec<[Piece; 1]>,
}

impl View {
    pub(super) fn of_variable(variable: VariableId, dtype: DType, placement: Placement) -> Self {
        Self::single(dtype, &placement.shape, Some(Source { variable, layout: placement.layout }), placement.map)
    }

    pub fn zeros(dtype: DType, shape: &[u64]) -> Self {
        Self::single(dtype, shape, None, Affine { offset: 0, strides: smallvec![0; shape.len()] })
    }

    fn single(dtype: DType, shape: &[u64], source: Option<Source>, map: Affine) -> Self {
        Self {
            dtype,
            shape: Dims::from_slice(shape),
            pieces: smallvec![Piece { block: Block::whole(shape), source, map }],
        }
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub fn spec(&self) -> Spec {
        Spec::new(self.dtype, self.shape())
    }

    pub fn elements(&self) -> u64 {
        elements(&self.shape)
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.pieces.iter().filter_map(|piece| Some(piece.source.as_ref()?.variable))
    }

    /// The view with zeros in the place of the variables that are not `kept`.
    pub fn masked(&self, kept: &dyn Fn(VariableId) -> bool) -> Self {
        let mut masked = self.clone();
        for piece in &mut masked.pieces {
            piece.source.take_if(|source| !kept(source.variable));
        }
        masked
    }

    /// Where the elements are, if the view is one piece of one variable.
    pub fn placement(&self) -> Option<Placement> {
        let [Piece { source: Some(source), map, .. }] = &self.pieces[..] else { return None };
        Some(Placement { shape: self.shape.clone(), map: map.clone(), layout: source.layout.clone() })
    }

    /// `count` elements along `axis`, from `first` and `step` apart. A negative step reverses.
    pub fn slice_by(&self, axis: usize, first: u64, count: u64, step: i64) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = count;
        let (first, distance) = (first as i64, step.unsigned_abs());
        // How many of the chosen elements come before a boundary between two coordinates.
        let before = |boundary: u64| {
            let span = if step > 0 { boundary as i64 - first } else { first + 1 - boundary as i64 };
            (span.max(0) as u64).div_ceil(distance).min(count)
        };
        let mut pieces = self.pieces.clone();
        for piece in &mut pieces {
            let (a, b) = (before(piece.block.start[axis]), before(piece.block.end(axis)));
            (piece.block.start[axis], piece.block.size[axis]) = (a.min(b), a.abs_diff(b));
            piece.map.offset += first * piece.map.strides[axis];
            piece.map.strides[axis] *= if count > 1 { step } else { 0 };
        }
        Self::from_pieces(self.dtype, shape, pieces)
    }

    pub fn slice(&self, axis: usize, begin: u64, end: u64) -> Self {
        self.slice_by(axis, begin, end - begin, 1)
    }

    /// Axis `i` of the result is axis `order[i]` of this view.
    pub fn permute(&self, order: &[usize]) -> Self {
        let pieces = self.pieces.iter().map(|piece| Piece {
            block: Block { start: permuted(&piece.block.start, order), size: permuted(&piece.block.size, order) },
            source: piece.source.clone(),
            map: piece.map.permuted(order),
        });
        Self { dtype: self.dtype, shape: permuted(&self.shape, order), pieces: pieces.collect() }
    }

    /// Repeats axes of one element, and adds leading ones, to fill `shape`.
    pub fn broadcast(&self, shape: &[u64]) -> Self {
        let added = shape.len() - self.shape.len();
        let mut pieces = self.pieces.clone();
        for piece in &mut pieces {
            let mut spread = Piece {
                block: Block::whole(shape),
                source: piece.source.take(),
                map: Affine { offset: piece.map.offset, strides: smallvec![0; shape.len()] },
            };
            for axis in (0..self.shape.len()).filter(|&axis| self.shape[axis] != 1) {
                spread.block.start[added + axis] = piece.block.start[axis];
                spread.block.size[added + axis] = piece.block.size[axis];
                spread.map.strides[added + axis] = piece.map.strides[axis];
            }
            *piece = spread;
        }
        Self { dtype: self.dtype, shape: Dims::from_slice(shape), pieces }
    }

    /// The view under another shape, if strides can express that.
    pub fn reshape(&self, shape: &[u64]) -> Option<Self> {
        match &self.pieces[..] {
            [piece] => {
                Some(Self::single(self.dtype, shape, piece.source.clone(), piece.map.reshaped(&self.shape, shape)?))
            }
            _ => self.with_unit_axes_as(shape),
        }
    }

    /// The view in a shape that differs only by axes of one element.
    fn with_unit_axes_as(&self, shape: &[u64]) -> Option<Self> {
        let long_axes = |shape: &[u64]| Vec::from_iter((0..shape.len()).filter(|&axis| shape[axis] != 1));
        let (old, new) = (long_axes(&self.shape), long_axes(shape));
        let moved = |piece: &Piece| {
            let mut block = Block::whole(shape);
            let mut map = Affine { offset: piece.map.offset, strides: smallvec![0; shape.len()] };
            for (&from, &to) in old.iter().zip(&new) {
                (block.start[to], block.size[to]) = (piece.block.start[from], piece.block.size[from]);
                map.strides[to] = piece.map.strides[from];
            }
            Piece { block, source: piece.source.clone(), map }
        };
        let is_alike = old.iter().map(|&axis| self.shape[axis]).eq(new.iter().map(|&axis| shape[axis]));
        is_alike.then(|| Self::from_pieces(self.dtype, shape.into(), self.pieces.iter().map(moved).collect()))
    }

    /// Joins views that differ in shape only along `axis`. There must be at least one.
    pub fn concat(views: &[Self], axis: usize) -> Self {
        let mut shape = views[0].shape.clone();
        shape[axis] = 0;
        let mut pieces = SmallVec::new();
        for view in views {
            for mut piece in view.pieces.iter().cloned() {
                piece.block.start[axis] += shape[axis];
                piece.map.offset -= shape[axis] as i64 * piece.map.strides[axis];
                pieces.push(piece);
            }
            shape[axis] += view.shape[axis];
        }
        Self::from_pieces(views[0].dtype, shape, pieces)
    }

    /// Adds zeros on both ends of an axis.
    pub fn pad(&self, axis: usize, before: u64, after: u64) -> Self {
        let zeros = |count| {
            let mut shape = self.shape.clone();
            shape[axis] = count;
            Self::zeros(self.dtype, &shape)
        };
        Self::concat(&[zeros(before), self.clone(), zeros(after)], axis)
    }

    fn from_pieces(dtype: DType, shape: Dims, mut pieces: SmallVec<[Piece; 1]>) -> Self {
        pieces.retain(|piece| piece.block.elements() > 0);
        if pieces.is_empty() { Self::zeros(dtype, &shape) } else { Self { dtype, shape, pieces } }
    }

    /// The tile of the element at a flat index. Padding lives nowhere, and reads as tile 0.
    pub fn owner(&self, mut flat_index: u64) -> u32 {
        let mut element = Block { start: self.shape.clone(), size: smallvec![1; self.shape.len()] };
        for at in element.start.iter_mut().rev() {
            (*at, flat_index) = (flat_index % *at, flat_index / *at);
        }
        let piece = self.pieces.iter().find(|piece| piece.block.contains(&element));
        piece
            .and_then(|piece| Some(piece.source.as_ref()?.layout.owner(piece.map.at(&element.start) as u64)))
            .unwrap_or(0)
    }

    /// The same elements in the same order, in the shape that cuts into the fewest fragments.
    pub fn simplified(&self) -> Self {
        let mut view = self.clone();
        simplify_together(&mut [&mut view], &mut [], &[], None);
        view
    }

    /// Visits the fragments of `block`. Those of padding come with no variable and no tile.
    pub fn split(&self, block: &Block, mut emit: impl FnMut(Option<VariableId>, Fragment)) -> Result<()> {
        for piece in &self.pieces {
            match (piece.block.intersect(block), &piece.source) {
                (Some(part), Some(source)) => {
                    source.layout.split(&part, &piece.map, |fragment| emit(Some(source.variable), fragment))?
                }
                (Some(block), None) => emit(None, Fragment { block, tile: 0, local: piece.map.clone() }),
                (None, _) => {}
            }
        }
        Ok(())
    }

    /// The variable and the local addresses of a non-empty block, if it is one fragment on `tile`.
    pub fn locate(&self, tile: u32, block: &Block) -> Option<(VariableId, Affine)> {
        let piece = self.pieces.iter().find(|piece| piece.block.contains(block))?;
        let source = piece.source.as_ref()?;
        Some((source.variable, source.layout.locate(tile, block, &piece.map)?))
    }

    /// Whether every element along `axis` is the same one.
    pub fn is_broadcast_along(&self, axis: usize) -> bool {
        self.pieces.iter().all(|piece| piece.map.strides[axis] == 0 && piece.block.size[axis] == self.shape[axis])
    }

    /// The view with its variables forgotten: views with equal geometry move data alike.
    pub(super) fn geometry(&self) -> Self {
        let mut geometry = self.clone();
        geometry
            .pieces
            .iter_mut()
            .filter_map(|piece| piece.source.as_mut())
            .for_each(|source| source.variable = VariableId::new(0));
        geometry
    }
}

/// Applies [`simplify`] to views and further maps of one shape; gives the new pinned axis.
///
/// Views of several pieces keep their shape, and so then do the others.
pub(super) fn simplify_together(
    views: &mut [&mut View],
    maps: &mut [&mut Affine],
    pitches: &[&[u64]],
    pinned: Option<usize>,
) -> Option<usize> {
    if views.iter().any(|view| view.pieces.len() > 1) {
        return pinned;
    }
    let mut shape = views[0].shape.clone();
    let layouts: Vec<_> =
        views.iter().map(|view| view.pieces[0].source.as_ref().map(|source| source.layout.clone())).collect();
    let of_views = layouts.iter().map(|layout| layout.as_deref().map_or(&[][..], Layout::row_pitches));
    let pitches: Vec<&[u64]> = of_views.chain(pitches.iter().copied()).collect();
    let mut all: Vec<&mut Affine> =
        views.iter_mut().map(|view| &mut view.pieces[0].map).chain(maps.iter_mut().map(|map| &mut **map)).collect();
    let pinned = simplify(&mut shape, &mut all, &pitches, pinned);
    for view in views {
        view.pieces[0].block = Block::whole(&shape);
        view.shape = shape.clone();
    }
    pinned
}
