//! Which tile has each element of a shape: a layout seen through a strided map.
//!
//! A placement says where a new variable goes, and where the work of a compute set is done.

use std::rc::Rc;

use super::geometry::{Affine, Block, Dims, permuted, simplify};
use super::layout::Layout;
use super::split::Fragment;
use crate::error::Result;
use crate::sort::Sort;
use crate::tensor::shape::{elements, inverse_permutation};

const MAX_RAGGED_RUNS: u64 = 1 << 16;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Placement {
    pub shape: Dims,
    pub map: Affine,
    pub layout: Rc<Layout>,
}

impl Placement {
    /// The layout's elements in row-major order.
    pub fn dense(shape: &[u64], layout: Layout) -> Self {
        Self { shape: Dims::from_slice(shape), map: Affine::dense(shape), layout: Rc::new(layout) }
    }

    pub fn permute(&self, order: &[usize]) -> Self {
        Self { shape: permuted(&self.shape, order), map: self.map.permuted(order), layout: self.layout.clone() }
    }

    pub fn reshape(&self, shape: &[u64]) -> Option<Self> {
        let map = self.map.reshaped(&self.shape, shape)?;
        Some(Self { shape: Dims::from_slice(shape), map, layout: self.layout.clone() })
    }

    /// Whether the shape runs across so many rows of a grid that compiling would follow its size.
    pub fn is_ragged(&self) -> bool {
        let runs = elements(&self.shape) / self.layout.mean_run();
        runs > MAX_RAGGED_RUNS && self.layout.wraps_rows(&Block::whole(&self.shape), &self.map)
    }

    /// The shape cut into boxes that each lie on one tile, in the order of their tiles.
    pub fn fragments(&self) -> Result<Vec<Fragment>> {
        let mut fragments = Vec::with_capacity(self.layout.shares().len());
        self.layout.split(&Block::whole(&self.shape), &self.map, |fragment| fragments.push(fragment))?;
        fragments.order_by(|fragment| fragment.tile);
        Ok(fragments)
    }

    /// The same tile and memory order for each element, in a layout that holds nothing else.
    ///
    /// This is Poplar's `clone`. A broadcast has none, nor has a view too irregular to list.
    pub fn compact(&self) -> Result<Option<Self>> {
        if self.map.broadcasts(&self.shape) {
            return Ok(None);
        }
        if elements(&self.shape) == self.layout.elements() {
            return Ok(Some(self.clone()));
        }
        let memory_order = self.map.memory_order();
        let ordered = self.permute(&memory_order);
        let mut simple = ordered.clone();
        simplify(&mut simple.shape, &mut [&mut simple.map], &[self.layout.row_pitches()], None);
        let blocks: Vec<_> = simple.fragments()?.into_iter().map(|fragment| (fragment.tile, fragment.block)).collect();
        let layout =
            Layout::from_blocks(&simple.shape, &blocks).or_else(|| Layout::from_runs_of(&simple.shape, &blocks));
        Ok(layout.map(|layout| Self::dense(&ordered.shape, layout).permute(&inverse_permutation(&memory_order))))
    }
}
