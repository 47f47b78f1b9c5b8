//! Where the rows and the terms of a block lie, listed once so that the inner loops only add.

use std::ops::Range;

use smallvec::SmallVec;

use crate::tile::Region;

pub const LHS: usize = 0;
pub const RHS: usize = 1;
pub const OUTPUT: usize = 2;
pub const INDEX: usize = 3;

/// Where the two inputs and the output are, and the output's index.
pub type Places = [isize; 4];
pub type Table = SmallVec<[Places; 64]>;

#[inline]
pub fn origin(region: &Region) -> Places {
    let operands = &region.operands;
    [operands[LHS].map.offset, operands[RHS].map.offset, operands[OUTPUT].map.offset, region.index.offset]
        .map(|at| at as isize)
}

#[inline]
pub fn strides(region: &Region, axis: usize) -> Places {
    let along = |operand: usize| region.operands[operand].map.strides[axis] as isize;
    [along(LHS), along(RHS), along(OUTPUT), region.index.strides[axis] as isize]
}

#[inline]
pub fn sum(a: Places, b: Places) -> Places {
    std::array::from_fn(|operand| a[operand].wrapping_add(b[operand]))
}

/// Follows the table with copies of itself, each `step` further than the last, until there are `count`.
fn repeat(table: &mut Table, count: usize, step: Places) {
    let length = table.len();
    table.resize(length * count, [0; 4]);
    let table = &mut table[..];
    for at in length..table.len() {
        table[at] = sum(table[at - length], step);
    }
}

/// Repeats a table along some axes, so that it lists them in row-major order.
pub fn extend(table: &mut Table, region: &Region, axes: Range<usize>) {
    for axis in axes.rev().filter(|&axis| region.size[axis] > 1) {
        repeat(table, region.size[axis] as usize, strides(region, axis));
    }
}

/// Terms that are equally spaced in both inputs.
#[derive(Clone, Copy)]
pub struct Run {
    pub length: usize,
    pub strides: Places,
}

/// Cuts the inner axes into equal runs, and lists where each starts. Their length divides `pass`, if that is given.
pub fn runs(starts: &mut Table, region: &Region, mut axes: Range<usize>, pass: Option<usize>) -> Run {
    let mut run = Run { length: 1, strides: [0; 4] };
    while axes.start < axes.end {
        let (size, along) = (region.size[axes.end - 1] as usize, strides(region, axes.end - 1));
        let continues = |operand: usize| along[operand] == run.strides[operand].wrapping_mul(run.length as isize);
        if run.length == 1 {
            run.strides = along;
        } else if size > 1 && !(continues(LHS) && continues(RHS)) {
            break;
        }
        (run.length, axes.end) = (run.length * size, axes.end - 1);
    }
    if let Some(pass) = pass {
        let length = 1 << (run.length | pass).trailing_zeros();
        repeat(starts, run.length / length, run.strides.map(|stride| stride.wrapping_mul(length as isize)));
        run.length = length;
    }
    extend(starts, region, axes);
    run
}
