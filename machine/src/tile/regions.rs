//! Shapes regions so that vertices get few of them, with long inner loops.

use super::geometry::{merge_axes, permuted};
use super::{Access, Affine, Dims, Region};

/// Puts a region's axes in the order of `memory`, as few as possible and at least two.
pub(super) fn arrange(mut region: Region, memory: &Affine) -> Region {
    let mut maps: Vec<&mut Affine> =
        region.operands.iter_mut().map(|access| &mut access.map).chain([&mut region.index]).collect();
    let size = &mut region.size;
    let reorder = |size: &mut Dims, maps: &mut [&mut Affine], order: &[usize]| {
        *size = permuted(size, order);
        maps.iter_mut().for_each(|map| **map = map.permuted(order));
    };
    let order = memory.memory_order();
    reorder(size, &mut maps, &order);
    let pinned = region.halo.and_then(|halo| order.iter().position(|&axis| axis == halo.axis));
    let mut pinned = merge_axes(size, &mut maps, pinned);
    while size.len() < 2 {
        size.insert(0, 1);
        maps.iter_mut().for_each(|map| map.strides.insert(0, 0));
        pinned = pinned.map(|axis| axis + 1);
    }
    if let (Some(pinned), Some(halo)) = (pinned, &mut region.halo) {
        halo.axis = size.len() - 2;
        let mut order: Vec<usize> = (0..size.len()).filter(|&axis| axis != pinned).collect();
        order.insert(halo.axis, pinned);
        reorder(size, &mut maps, &order);
    }
    region
}

/// Adds a region of a merge, as one more row of the last if it has the same outputs.
pub(super) fn push_stacked(regions: &mut Vec<Region>, region: Region, inputs: usize) {
    let distances = |last: &Region| -> Option<Vec<i64>> {
        let (rows, is_row) = (last.size[0] as i64, region.size[..] == [1, last.size[last.size.len() - 1]]);
        let pairs = last.operands.iter().zip(&region.operands).enumerate();
        let distance = |(operand, (earlier, next)): (usize, (&Access, &Access))| {
            let gap = next.map.offset - earlier.map.offset;
            let stride = if operand >= inputs {
                0
            } else if rows == 1 {
                gap
            } else {
                earlier.map.strides[0]
            };
            let is_even = gap == rows * stride && (rows == 1 || earlier.map.strides[0] == stride);
            (is_even && earlier.variable == next.variable && earlier.map.strides[1] == next.map.strides[1])
                .then_some(stride)
        };
        if is_row && last.size.len() == 2 { pairs.map(distance).collect() } else { None }
    };
    match regions.last_mut().and_then(|last| Some((distances(last)?, last))) {
        Some((distances, last)) => {
            last.operands.iter_mut().zip(distances).for_each(|(access, distance)| access.map.strides[0] = distance);
            (last.size[0], last.index.strides[0]) = (last.size[0] + 1, 0);
        }
        None => regions.push(region),
    }
}
