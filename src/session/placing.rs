//! Fits the machine to a graph's labels, and splits a graph that has none over several IPUs.

use crate::compile::{Compiled, Schedule, compile, compile_in_order, tile_set};
use crate::error::{Result, ensure, refusal};
use crate::graph::{Graph, GraphId, Ir, TileSet};
use crate::lower::Settings;
use crate::tile::{Category, Mapping, Target};
use crate::transform::{OpCost, Row, place_on_ipus};
use crate::words::plural;

/// PopART's examples set this many aside.
const USUAL_IO_TILES: u32 = 32;
/// No mapping fills all tiles evenly, so a stage is planned for this share of an IPU's memory.
const STAGE_FILL: f64 = 0.75;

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
pub(super) fn place(ir: &Ir, schedule: Schedule, target: Target, settings: Settings) -> Result<(Ir, Compiled)> {
    let is_labelled =
        ir.graph.locations().any(|location| location.ipu > 0) || ir.graph.nodes().any(|(_, node)| node.is_relocation);
    if is_labelled {
        check_mappings(&ir.graph, &target)?;
    }
    let whole = compile_in_order(&ir.graph, schedule, target.clone(), settings.clone())?;
    if is_labelled || target.ipus == 1 {
        return Ok((ir.clone(), whole));
    }
    let row = Row::new(&ir.graph, &costs(&ir.graph, &whole));
    drop(whole);
    let staged = |ipus: &[u32]| -> Result<(Graph, Compiled)> {
        let graph = place_on_ipus(&ir.graph, ipus.to_vec())?;
        compile(&graph, target.clone(), settings.clone()).map(|compiled| (graph, compiled))
    };
    let fullest = |compiled: &Compiled| compiled.memory.peak.iter().copied().max().unwrap_or(0);
    let room = STAGE_FILL * target.bytes_per_tile as f64 * f64::from(target.tiles);
    let [balanced, leanest] = [room as u64, 0].map(|room| row.split(&ir.graph, target.ipus, room));
    let mut best = staged(&balanced)?;
    if fullest(&best.1) > target.bytes_per_tile && leanest != balanced {
        best = std::cmp::min_by_key(best, staged(&leanest)?, |(_, compiled)| fullest(compiled));
    }
    let (graph, compiled) = best;
    let notices = [ir.notices.clone(), vec![notice(&graph, &target)]].concat();
    Ok((Ir { graph, notices, session: None, ui: None }, compiled))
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
