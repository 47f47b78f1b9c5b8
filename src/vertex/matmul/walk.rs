//! Stepping through some axes of a region, with the place of each operand.

use std::ops::Range;

use smallvec::SmallVec;

use crate::tile::Region;

pub const LHS: usize = 0;
pub const RHS: usize = 1;
pub const OUTPUT: usize = 2;
pub const INDEX: usize = 3;

/// Where the two inputs and the output are, and the output's index.
pub type Places = [isize; 4];

#[derive(Clone, Copy)]
struct Axis {
    at: isize,
    size: isize,
    strides: Places,
}

pub fn origin(region: &Region) -> Places {
    let operands = &region.operands;
    [operands[LHS].map.offset, operands[RHS].map.offset, operands[OUTPUT].map.offset, region.index.offset]
        .map(|at| at as isize)
}

pub fn strides(region: &Region, axis: usize) -> Places {
    let along = |operand: usize| region.operands[operand].map.strides[axis];
    [along(LHS), along(RHS), along(OUTPUT), region.index.strides[axis]].map(|stride| stride as isize)
}

/// Gives the places in row-major order, and then starts again.
pub struct Walk {
    /// The innermost first.
    axes: SmallVec<[Axis; 4]>,
    moved: Places,
    pub length: usize,
}

impl Walk {
    pub fn new(region: &Region, axes: Range<usize>) -> Self {
        let axes = axes.rev().filter(|&axis| region.size[axis] > 1);
        let axes: SmallVec<[Axis; 4]> =
            axes.map(|axis| Axis { at: 0, size: region.size[axis] as isize, strides: strides(region, axis) }).collect();
        Self { length: axes.iter().map(|axis| axis.size as usize).product(), axes, moved: [0; 4] }
    }

    /// The next places, counted from `start`.
    #[inline]
    pub fn next(&mut self, start: Places) -> Places {
        let places = std::array::from_fn(|operand| start[operand] + self.moved[operand]);
        for axis in &mut self.axes {
            axis.at += 1;
            let is_within = axis.at < axis.size;
            let steps = if is_within { 1 } else { 1 - std::mem::take(&mut axis.at) };
            self.moved.iter_mut().zip(axis.strides).for_each(|(moved, stride)| *moved += steps * stride);
            if is_within {
                break;
            }
        }
        places
    }
}

/// An operand's elements along some axes, as equally spaced runs.
pub struct Runs {
    pub starts: Walk,
    pub length: usize,
    pub stride: isize,
}

impl Runs {
    pub fn new(region: &Region, operand: usize, mut axes: Range<usize>) -> Self {
        let (mut length, mut stride) = (1, 1);
        while axes.start < axes.end {
            let (size, along) =
                (region.size[axes.end - 1], region.operands[operand].map.strides[axes.end - 1] as isize);
            if length == 1 && size > 1 {
                stride = along;
            } else if size > 1 && along != stride * length as isize {
                break;
            }
            (length, axes.end) = (length * size as usize, axes.end - 1);
        }
        Self { starts: Walk::new(region, axes), length, stride }
    }
}
