//! A profile's findings in words.

use super::words::grouped;
use super::{MemoryProfile, Verdict};
use crate::graph::{Ir, Location};
use crate::tensor::DType;
use crate::tile::Program;

const LARGEST_NAMED: usize = 3;

pub(super) fn verdict(program: &Program, memory: &MemoryProfile) -> String {
    let (tile, bytes, capacity) =
        (memory.fullest_tile, grouped(memory.max_tile_bytes), grouped(program.target.bytes_per_tile));
    if memory.verdict == Verdict::Fits {
        return format!("Fits: the fullest tile, tile {tile}, needs {bytes} of its {capacity} bytes.");
    }
    let mut text = format!("Does not fit: tile {tile} needs {bytes} bytes and has {capacity}");
    if let Some(step) = program.steps.get(memory.peak_step) {
        let op = step.op.map(|op| format!("{}: ", program.ops[op].name)).unwrap_or_default();
        text += &format!(", at step {} ({op}{})", memory.peak_step, step.name);
    }
    let largest = memory.largest.iter().take(LARGEST_NAMED);
    let largest: Vec<String> =
        largest.map(|variable| format!("\"{}\" ({} bytes)", variable.name, grouped(variable.bytes))).collect();
    if !largest.is_empty() {
        text += &format!(". Its largest variables: {}", largest.join(", "));
    }
    text + match memory.verdict {
        _ if memory.certain => ". The weights alone exceed the chip, so no mapping can fit.",
        Verdict::Unbalanced => ". The chip as a whole has room, so another mapping may fit.",
        _ => ". With this mapping the total exceeds the chip too.",
    }
}

pub(super) fn notices(ir: &Ir, program: &Program) -> Vec<String> {
    let mut notices = ir.notices.clone();
    for dtype in DType::ALL.into_iter().filter(|&dtype| !program.target.supports(dtype)) {
        if let Some((_, tensor)) = ir.graph.tensors().find(|(_, tensor)| tensor.spec.dtype == dtype) {
            notices.push(format!(
                "The target has no {dtype}, which \"{}\" uses. It is simulated all the same.",
                tensor.name
            ));
        }
    }
    if let Some((_, node)) = ir.graph.nodes().find(|(_, node)| node.location != Location::default()) {
        notices.push(format!(
            "Op \"{}\" is labelled for another IPU or for I/O tiles. Every op runs on the compute tiles of one IPU.",
            node.name
        ));
    }
    notices
}
