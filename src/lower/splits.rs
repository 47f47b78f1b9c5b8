//! Ways to cut axes into parts.

use crate::tile::{Dims, even_cuts};

/// An axis is cut at multiples of `grain`, unless that would leave a part empty.
fn usable_grain(size: u64, parts: u64, grain: u64) -> u64 {
    if size.div_ceil(grain) >= parts { grain } else { 1 }
}

pub(super) fn cuts(size: u64, parts: u64, grain: u64) -> Vec<u64> {
    even_cuts(size, parts, usable_grain(size, parts, grain))
}

pub(super) fn largest_part(size: u64, parts: u64, grain: u64) -> u64 {
    let grain = usable_grain(size, parts, grain);
    size.min(size.div_ceil(grain).div_ceil(parts) * grain)
}

/// The least split that gives parts as small as `most` parts would be.
pub(super) fn least_split(size: u64, most: u64) -> u64 {
    size.div_ceil(size.div_ceil(most.max(1)))
}

/// The splits worth trying: the least for each size of part, thinned out as they grow.
pub(super) fn candidates(size: u64, most: u64) -> Vec<u64> {
    let mut splits = Vec::new();
    let mut split = 1;
    while split <= most.min(size) {
        splits.push(least_split(size, split));
        split += 1 + split / 16;
    }
    splits.push(least_split(size, most));
    splits.dedup();
    splits
}

/// Splits of several axes into at most `most` blocks in all, for the least `cost` of the largest block.
///
/// Of equal ones it takes that which cuts the outer axes most, which keeps runs long.
pub(super) fn distribute(sizes: &[u64], most: u64, cost: &dyn Fn(&[u64]) -> u64) -> Dims {
    fn search(sizes: &[u64], most: u64, block: &mut Dims, cost: &dyn Fn(&[u64]) -> u64, best: &mut (u64, Dims)) {
        let Some((&size, rest)) = sizes.split_first() else {
            let cost = cost(block);
            if cost < best.0 || best.1.is_empty() {
                *best = (cost, block.clone());
            }
            return;
        };
        let is_last = rest.iter().all(|&size| size == 1);
        let splits = if is_last { vec![least_split(size, most)] } else { candidates(size, most) };
        for split in splits.into_iter().rev() {
            block.push(size.div_ceil(split));
            search(rest, most / split, block, cost, best);
            block.pop();
        }
    }
    let mut best = (u64::MAX, Dims::new());
    search(sizes, most.max(1), &mut Dims::new(), cost, &mut best);
    sizes.iter().zip(best.1).map(|(size, part)| size.div_ceil(part)).collect()
}
