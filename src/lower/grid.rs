//! Work that is cut into blocks, one for each tile, and where its operands then live best.

use crate::tensor::shape::{elements, inverse_permutation};
use crate::tile::{Affine, Dims, Layout, Placement, even_cuts, for_each_coordinate, permuted};

/// Cuts of each axis of the work. The blocks go to consecutive tiles.
#[derive(Clone)]
pub(super) struct Grid {
    pub cuts: Vec<Vec<u64>>,
    first_tile: u32,
    /// The axis along which neighbouring tiles differ. The others follow in row-major order.
    pub fastest: usize,
}

/// An operand that has some of a grid's axes, and one element along the others.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    /// In the order of memory.
    pub axes: &'a [usize],
    /// A block is not shared out in pieces smaller than this.
    pub least_piece: u64,
}

impl Grid {
    pub fn new(cuts: Vec<Vec<u64>>, first_tile: u32) -> Self {
        Self { fastest: cuts.len() - 1, cuts, first_tile }
    }

    /// From a block's coordinates to its tile, counted from the first.
    fn tile_order(&self) -> Affine {
        let mut order: Vec<usize> = (0..self.cuts.len()).collect();
        order[self.fastest..].rotate_left(1);
        Affine::dense(&permuted(&self.parts(), &order)).permuted(&inverse_permutation(&order))
    }

    pub fn shape(&self) -> Dims {
        self.cuts.iter().map(|cuts| cuts[cuts.len() - 1]).collect()
    }

    fn parts(&self) -> Dims {
        self.cuts.iter().map(|cuts| cuts.len() as u64 - 1).collect()
    }

    pub fn work(&self) -> Placement {
        let (order, mut tiles) = (self.tile_order(), Vec::new());
        for_each_coordinate(&self.parts(), |block| tiles.push(self.first_tile + order.at(block) as u32));
        Placement::dense(&self.shape(), Layout::new(self.cuts.clone(), tiles))
    }

    /// The operand at the work's rank, with each block shared out among the tiles that use it.
    pub fn place(&self, operand: Operand<'_>) -> Placement {
        let mut stack = self.stack(operand, 1);
        let passes = stack.shape.len() - 2;
        stack.shape.remove(passes);
        stack.map.strides.remove(passes);
        stack
    }

    /// [`Self::place`] for each of `passes`, along a new axis before the last, in memory too.
    pub fn stack(&self, operand: Operand<'_>, passes: u64) -> Placement {
        let (parts, shape, axes) = (self.parts(), self.shape(), operand.axes);
        let others: Vec<usize> = (0..parts.len()).filter(|axis| !axes.contains(axis)).collect();
        let tile_order = self.tile_order();
        let (by_block, by_sharer) = (tile_order.permuted(axes), tile_order.permuted(&others));
        let mut sharers = Vec::new();
        for_each_coordinate(&permuted(&parts, &others), |at| sharers.push(by_sharer.at(at)));

        let block: Dims = axes.iter().map(|&axis| (shape[axis] / parts[axis]).max(1)).collect();
        let pieces = pieces_of(&block, (sharers.len() as u64).min(elements(&block) / operand.least_piece).max(1));
        let recut = |(&axis, &pieces): (&usize, &u64)| -> Vec<u64> {
            let within = |range: &[u64]| {
                let begin = range[0];
                even_cuts(range[1] - begin, pieces, 1).into_iter().skip(1).map(move |cut| begin + cut)
            };
            [0].into_iter().chain(self.cuts[axis].windows(2).flat_map(within)).collect()
        };
        let mut cuts: Vec<Vec<u64>> = axes.iter().zip(&pieces).map(recut).collect();
        let (mut tiles, piece_count) = (Vec::new(), elements(&pieces));
        for_each_coordinate(&cuts.iter().map(|axis| axis.len() as u64 - 1).collect::<Dims>(), |cell| {
            let block: Dims = cell.iter().zip(&pieces).map(|(at, pieces)| at / pieces).collect();
            let piece = cell.iter().zip(&pieces).fold(0, |piece, (at, pieces)| piece * pieces + at % pieces);
            let sharer = sharers[(piece * sharers.len() as u64 / piece_count) as usize];
            tiles.push(self.first_tile + (by_block.at(&block) + sharer) as u32);
        });
        let mut stored: Dims = others.iter().map(|_| 1).chain(permuted(&shape, axes)).collect();
        let (last, mut order) = (parts.len() - 1, [&others, axes].concat());
        cuts.insert(cuts.len() - 1, vec![0, passes]);
        stored.insert(last, passes);
        order.iter_mut().filter(|axis| **axis == last).for_each(|axis| *axis += 1);
        order.insert(last, last);
        Placement::dense(&stored, Layout::new(cuts, tiles)).permute(&inverse_permutation(&order))
    }
}

/// Cuts a block into at most `most` pieces. Whole rows make long copies, so outer axes go first.
fn pieces_of(block: &[u64], mut most: u64) -> Dims {
    let take = |&size: &u64| {
        let pieces = size.min(most);
        most /= pieces;
        pieces
    };
    block.iter().map(take).collect()
}
