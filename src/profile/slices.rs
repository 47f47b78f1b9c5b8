//! Sets of elements as NumPy would index them.

use crate::tensor::shape::{elements, unflatten};
use crate::tile::Block;

/// Such as `[0, 2:4, :]`.
pub fn slice_text(shape: &[u64], block: &Block) -> String {
    let axis = |axis: usize| match block.size[axis] {
        1 => block.start[axis].to_string(),
        size if size == shape[axis] => ":".to_owned(),
        _ => format!("{}:{}", block.start[axis], block.end(axis)),
    };
    format!("[{}]", (0..shape.len()).map(axis).collect::<Vec<_>>().join(", "))
}

/// Few boxes that hold exactly these sorted ranges of the flattened tensor.
pub fn boxes(shape: &[u64], intervals: &[[u64; 2]]) -> Vec<Block> {
    let mut boxes: Vec<Block> = Vec::new();
    for &[mut begin, end] in intervals {
        while begin < end {
            let mut next = largest_box(shape, begin, end);
            begin += next.elements();
            while let Some(joined) = boxes.last().and_then(|last| join(last, &next)) {
                boxes.pop();
                next = joined;
            }
            boxes.push(next);
        }
    }
    boxes
}

/// The longest run from `begin` that is a box and stops by `end`.
fn largest_box(shape: &[u64], begin: u64, end: u64) -> Block {
    let mut block = Block { start: unflatten(shape, begin).into(), size: shape.into() };
    for axis in 0..shape.len() {
        let pitch = elements(&shape[axis + 1..]);
        if begin.is_multiple_of(pitch) && pitch <= end - begin {
            block.size[axis] = ((end - begin) / pitch).min(shape[axis] - block.start[axis]);
            break;
        }
        block.size[axis] = 1;
    }
    block
}

fn join(first: &Block, second: &Block) -> Option<Block> {
    let differs = |&axis: &usize| (first.start[axis], first.size[axis]) != (second.start[axis], second.size[axis]);
    let mut axes = (0..first.size.len()).filter(differs);
    let axis = axes.next().filter(|&axis| first.end(axis) == second.start[axis] && axes.next().is_none())?;
    let mut joined = first.clone();
    joined.size[axis] += second.size[axis];
    Some(joined)
}
