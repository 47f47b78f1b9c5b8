//! Fits the machine to a graph's labels, and splits a graph that has none over several IPUs.

use crate::compile::{Compiled, Schedule, compile, compile_in_order, tile_set};
use crate::error::{Result, ensure, refusal};
use crate::graph::{Graph, GraphId, Ir, TileSet};
use crate::lower::Settings;
use crate::ops::programs::IPU_COPY;
use crate::tensor::shape::elements;
use crate::tile::{Category, Mapping, Target, Topology};
use crate::transform::{OpCost, Row, place_on_ipus};
use crate::words::plural;

/// PopART's examples set this many aside.
const USUAL_IO_TILES: u32 = 32;
/// No mapping fills all tiles evenly, so a stage is planned for this share of an IPU's memory.
const STAGE_FILL: f64 = 0.75;

/// One attempt at the automatic split.
struct Split {
    graph: Graph,
    compiled: Compiled,
    available_memory_proportion: f64,
    /// The bytes on the fullest tile.
    fullest: u64,
}

/// Gives the target the IPUs and I/O tiles that the graph names, unless the user has chosen.
pub(super) fn suit(mut target: Target, graph: &Graph, are_ipus_given: bool) -> Result<Target> {
    let last_ipu = graph.locations().map(|location| location.ipu).max().unwrap_or(0);
    if !are_ipus_given {
        target.ipus = last_ipu.saturating_add(1).min(16);
    }
    if target.io_tiles == 0 && graph.locations().any(|location| location.tile_set == TileSet::Io) {
        target.io_tiles = USUAL_IO_TILES.min(target.tiles.div_ceil(4)).min(target.tiles.saturating_sub(1));
    }
    target.check()?;
    for (id, node) in graph.nodes() {
        let (ipu, ipus) = (node.location.ipu.max(graph.location_of(node).ipu), plural(target.ipus.into(), "IPU"));
        if ipu >= target.ipus {
            let error = refusal!(PlacementMismatch, "it needs IPU {ipu}, but the session has {ipus}, counted from 0");
            return Err(graph.blame(id, error));
        }
    }
    Ok(target)
}

/// Compiles a graph where its labels say, or in stages if it names no IPU. Gives the graph as it was compiled.
///
/// `may_save_memory` lets a split that does not fit have leaner plans than `settings` ask for.
pub(super) fn place(
    ir: &Ir,
    schedule: Schedule,
    target: Target,
    settings: Settings,
    may_save_memory: bool,
) -> Result<(Ir, Compiled)> {
    let is_labelled =
        ir.graph.locations().any(|location| location.ipu > 0) || ir.graph.nodes().any(|(_, node)| node.is(&IPU_COPY));
    if is_labelled {
        check_mappings(&ir.graph, &target)?;
    }
    if is_labelled || target.ipus == 1 {
        return Ok((ir.clone(), compile_in_order(&ir.graph, schedule, target, settings)?));
    }
    // The cuts decide the order of sums, which the topology must not change.
    let direct = Target { exchange: Topology::AllToAll, ..target.clone() };
    let row = Row::new(&ir.graph, &costs(&ir.graph, &compile_in_order(&ir.graph, schedule, direct, settings.clone())?));
    let staged = |ipus: &[u32], available_memory_proportion: f64| -> Result<Split> {
        let graph = place_on_ipus(&ir.graph, ipus.to_vec())?;
        let compiled = compile(&graph, target.clone(), Settings { available_memory_proportion, ..settings.clone() })?;
        let fullest = compiled.memory.peak.iter().copied().max().unwrap_or(0);
        Ok(Split { graph, compiled, available_memory_proportion, fullest })
    };
    let (room, proportion) = (STAGE_FILL * target.bytes_per_tile as f64, settings.available_memory_proportion);
    let [balanced, leanest] =
        [room as u64 * u64::from(target.tiles), 0].map(|room| row.split(&ir.graph, target.ipus, room));
    let mut best = staged(&balanced, proportion)?;
    if best.fullest > target.bytes_per_tile && leanest != balanced {
        best = std::cmp::min_by_key(best, staged(&leanest, proportion)?, |split| split.fullest);
    }
    let mut notices = ir.notices.clone();
    let weights = best.compiled.memory.always_live.iter().copied().max().unwrap_or(0);
    if best.fullest > target.bytes_per_tile && may_save_memory && weights < target.bytes_per_tile {
        // The planner does not know what the weights leave, of which half goes to temporaries.
        let lower = (50.0 * (1.0 - weights as f64 / target.bytes_per_tile as f64)).floor() / 100.0;
        best = Some(staged(&leanest, lower)?).filter(|split| split.fullest <= target.bytes_per_tile).unwrap_or(best);
    }
    notices.push(notice(&best.graph, &target));
    if best.available_memory_proportion != proportion {
        notices.push(format!("To make it fit, availableMemoryProportion is {}.", best.available_memory_proportion));
    }
    Ok((Ir { graph: best.graph, notices, session: None, ui: None }, best.compiled))
}

fn notice(graph: &Graph, target: &Target) -> String {
    let stages = graph.locations().map(|location| location.ipu + 1).max().unwrap_or(1);
    if stages == target.ipus {
        return format!("No op names an IPU, so the graph is split into {stages} stages, one on each IPU.");
    }
    format!(
        "No op names an IPU, and the graph is split over only {stages} of the {} IPUs. An op is never cut, and neither \
         are the calls of one graph or the uses of a tensor that is written in place.",
        target.ipus
    )
}

/// By op. An op of a subgraph counts for the first op of the main graph that reaches it.
fn costs(graph: &Graph, Compiled { program, liveness, .. }: &Compiled) -> Vec<OpCost> {
    let mut costs = vec![OpCost::default(); program.ops.len()];
    for step in &program.steps {
        step.op.inspect(|&op| costs[op].cycles += step.cycles.total * step.repeats);
        let used = step.reads().into_iter().chain(step.writes()).filter(|&id| liveness.lifetime(id).is_some());
        let variables = used.map(|id| program.variable(id));
        let temporary =
            variables.filter(|variable| matches!(variable.category, Category::Temporary | Category::Message));
        let bytes = temporary.map(|variable| variable.bytes()).sum::<u64>();
        step.op.inspect(|&op| costs[op].temporary_bytes = bytes.max(costs[op].temporary_bytes));
    }
    for &id in &graph.subgraph(GraphId::MAIN).nodes {
        for inner in graph.reached_from(graph.node(id)).into_iter().flat_map(|callee| &graph.subgraph(callee).nodes) {
            let (inner, caller) = (std::mem::take(&mut costs[inner.index()]), &mut costs[id.index()]);
            caller.cycles += inner.cycles;
            caller.temporary_bytes = caller.temporary_bytes.max(inner.temporary_bytes);
        }
    }
    costs
}

/// Refuses a mapping that takes a tensor off the IPU that the user put it on.
fn check_mappings(graph: &Graph, target: &Target) -> Result<()> {
    for (_, tensor) in graph.tensors() {
        let (Some(mapping), Some(location)) = (&tensor.mapping, tensor.location) else { continue };
        let check = |mapping: &Mapping| {
            let (blocks, tiles) =
                (if let Mapping::Grid { splits } = mapping { elements(splits) } else { 1 }, target.tiles);
            ensure!(blocks <= tiles.into(), InvalidMapping, "the grid needs {blocks} tiles, but an IPU has {tiles}");
            let layout = mapping.layout(&tensor.spec, target, tile_set(target, location))?;
            let (ipu, first) = (location.ipu, location.ipu * target.tiles);
            let stray = layout.shares().map(|(tile, _)| tile).find(|tile| tile / target.tiles != ipu);
            ensure!(
                stray.is_none(),
                InvalidMapping,
                "the mapping uses tile {}, but the tensor is on IPU {ipu}, whose tiles are {first} to {}",
                stray.unwrap_or(0),
                first + target.tiles - 1
            );
            Ok(())
        };
        check(mapping).map_err(|error: crate::Error| error.in_tensor(&tensor.name))?;
    }
    Ok(())
}
