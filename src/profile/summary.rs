//! A profile's findings in words.

use super::words::{grouped, plural};
use super::{MemoryProfile, OpProfile, UnsupportedOp, VariableUse, Verdict, unsupported};
use crate::compile::Compiled;
use crate::graph::Ir;
use crate::tensor::DType;
use crate::tile::{Category, Program};

const LARGEST_NAMED: usize = 3;

pub(super) fn verdict(
    program: &Program,
    memory: &MemoryProfile,
    ops: &[OpProfile],
    missing: &[UnsupportedOp],
) -> String {
    if missing.is_empty() {
        return fit(program, memory, ops, "Fits");
    }
    let (fit, list) = (fit(program, memory, ops, "May fit"), unsupported::listing(missing));
    format!("{fit} This is a lower bound, and the graph cannot run: placeholders stand in for {list}.")
}

/// An op's name, with the user's module unless the name says it, and the user's line.
fn located(op: &OpProfile) -> String {
    let scope = op.scope.as_ref().filter(|scope| !op.name.contains(*scope)).map(|scope| format!(" in {scope}"));
    let source = op.source.as_ref().map(|source| format!(" at {source}"));
    format!("{}{}{}", op.name, scope.unwrap_or_default(), source.unwrap_or_default())
}

fn fit(program: &Program, memory: &MemoryProfile, ops: &[OpProfile], if_it_fits: &str) -> String {
    let (tile, bytes, capacity) =
        (memory.fullest_tile, grouped(memory.max_tile_bytes), grouped(program.target.bytes_per_tile));
    let is_single = program.target.ipus == 1;
    let tile = if is_single { tile.to_string() } else { format!("{tile} (on IPU {})", tile / program.target.tiles) };
    if memory.verdict == Verdict::Fits {
        return format!("{if_it_fits}: the fullest tile, tile {tile}, needs {bytes} of its {capacity} bytes.");
    }
    let mut text = format!("Does not fit: tile {tile} needs {bytes} bytes and has {capacity}");
    if let Some(step) = program.steps.get(memory.peak_step) {
        let op = step.op.map(|op| format!("{}: ", located(&ops[op]))).unwrap_or_default();
        text += &format!(", at step {} ({op}{})", memory.peak_step, step.name);
    }
    let largest = memory.largest.iter().take(LARGEST_NAMED);
    let largest: Vec<String> =
        largest.map(|variable| format!("\"{}\" ({} bytes)", variable.name, grouped(variable.bytes))).collect();
    if !largest.is_empty() {
        text += &format!(". Its largest variables: {}", largest.join(", "));
    }
    text += match (memory.verdict, is_single) {
        (_, true) if memory.certain => ". The weights alone exceed the chip, so no mapping can fit.",
        (_, false) if memory.certain => ". The weights alone exceed all IPUs together, so no mapping can fit.",
        (Verdict::Unbalanced, true) => ". The chip as a whole has room, so another mapping may fit.",
        (Verdict::Unbalanced, false) => ". That IPU as a whole has room, so another mapping may fit.",
        (_, true) => ". With this mapping the total exceeds the chip too.",
        (_, false) => ". With this placement the total of one IPU exceeds that IPU too.",
    };
    let is_planned = program.steps.get(memory.peak_step).and_then(|step| ops[step.op?].plan).is_some();
    let is_passing = |first: &VariableUse| matches!(first.category, Category::Temporary | Category::Message);
    if is_planned && !memory.certain && memory.largest.first().is_some_and(is_passing) {
        text += " A lower availableMemoryProportion may shrink that op's temporaries.";
    }
    text
}

pub(super) fn notices(ir: &Ir, Compiled { program, plans, .. }: &Compiled) -> Vec<String> {
    let mut notices = ir.notices.clone();
    for dtype in DType::ALL.into_iter().filter(|&dtype| !program.target.supports(dtype)) {
        if let Some((_, tensor)) = ir.graph.tensors().find(|(_, tensor)| tensor.spec.dtype == dtype) {
            notices.push(format!(
                "The target has no {dtype}, which \"{}\" uses. It is simulated all the same.",
                tensor.name
            ));
        }
    }
    let planned = program.ops.iter().filter_map(|op| Some((&op.name, plans.get(&op.name)?)));
    let over = planned.filter(|(_, search)| search.problem.bound_bytes > 0 && !search.problem.is_pinned());
    let over: Vec<_> =
        over.filter(|(_, search)| search.chosen.cost.temporary_bytes > search.problem.bound_bytes).collect();
    if let Some((name, search)) = over.iter().max_by_key(|(_, search)| search.chosen.cost.temporary_bytes) {
        notices.push(format!(
            "For {}, no plan keeps the temporaries within availableMemoryProportion, {} bytes on a tile. \"{name}\" takes {}.",
            plural(over.len() as u64, "op"),
            grouped(search.problem.bound_bytes),
            grouped(search.chosen.cost.temporary_bytes)
        ));
    }
    notices
}
