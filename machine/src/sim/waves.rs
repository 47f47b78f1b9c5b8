//! Finds runs of steps that can be simulated tile by tile, while a tile's data is in cache.
//!
//! Tiles meet only in exchanges. So the order is free as long as no step of the run writes an
//! address that one of its exchanges reads for another tile. Every copy is still performed.

use std::ops::Range;

use super::memory::TileMemories;
use crate::tile::{Action, Program, Route, Step, VariableId};

/// Longer runs gain nothing, and cost more pairs to check.
const MAX_WAVE_STEPS: usize = 16;

/// What a wave writes before it moves on to other tiles. This stays in the host's cache.
const GROUP_BYTES: u64 = 24 << 10;

pub fn written_bytes(program: &Program, step: &Step) -> u64 {
    let variables = step.writes().into_iter().map(|id| program.variable(id));
    variables.map(|variable| variable.layout.most_on_a_tile() * variable.dtype.bytes()).sum()
}

/// How many tiles go through a wave together, given what each of its steps writes on one.
pub fn tiles_at_once(written_bytes: &[u64]) -> u32 {
    (GROUP_BYTES / written_bytes.iter().sum::<u64>().max(1)).max(1) as u32
}

/// By step: whether it may run tile by tile together with the steps before it that may.
///
/// `is_by_tile` says whether a step can be executed for one tile alone.
pub fn joins_previous(program: &Program, memories: &TileMemories, is_by_tile: impl Fn(usize) -> bool) -> Vec<bool> {
    let ranges = |ids: Vec<VariableId>| -> Vec<Vec<Range<usize>>> {
        ids.into_iter().map(|id| memories.ranges(program, id).collect()).collect()
    };
    let (mut sent, mut written) = (Vec::new(), Vec::new());
    let mut length = 0;
    let mut joins = Vec::with_capacity(program.steps.len());
    for (index, step) in program.steps.iter().enumerate() {
        let sends = ranges(if step.exchange_bytes() > 0 { step.reads() } else { Vec::new() });
        let writes = ranges(step.writes());
        let is_open = (1..MAX_WAVE_STEPS).contains(&length) && is_by_tile(index - 1) && is_by_tile(index);
        let does_join = is_open && !any_overlap(&sends, &written) && !any_overlap(&sent, &writes);
        if !does_join {
            (sent, written, length) = (Vec::new(), Vec::new(), 0);
        }
        sent.extend(sends);
        sent.extend(ranges(relayed(step)));
        written.extend(writes);
        length += 1;
        joins.push(does_join);
    }
    joins
}

/// The messages that tiles may pass on to later tiles.
fn relayed(step: &Step) -> Vec<VariableId> {
    let Action::Exchange(transfers) = &step.action else { return Vec::new() };
    let fetches = transfers.iter().filter(|transfer| matches!(transfer.route, Route::Fetch { .. }));
    fetches.filter_map(|transfer| transfer.route.destination()).collect()
}

/// Each variable is a sorted list of ranges of the arena.
fn any_overlap(some: &[Vec<Range<usize>>], others: &[Vec<Range<usize>>]) -> bool {
    let overlaps = |range: &Range<usize>, other: &[Range<usize>]| {
        other
            .get(other.partition_point(|candidate| candidate.end <= range.start))
            .is_some_and(|next| next.start < range.end)
    };
    some.iter().any(|ranges| others.iter().any(|other| ranges.iter().any(|range| overlaps(range, other))))
}
