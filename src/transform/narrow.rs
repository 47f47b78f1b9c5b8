//! A float32 model in float16, but for chosen ops.

use std::collections::HashMap;

use super::marks::{Marks, is_returned};
use super::misfits::{self, Misfit, round_to_float16};
use super::retype::{Plan, is_cast};
use crate::error::{Result, ensure};
use crate::graph::{Control, Graph, Ir, Node, TensorKind};
use crate::sort::Sort;
use crate::tensor::DType;
use crate::words::distinct;

/// ONNX's ops on floats whose kinds here go by other names.
const ONNX_KINDS: &[(&str, &[&str])] = &[
    ("Gelu", &["gelu", "geluerf"]),
    ("Gemm", &["matmul"]),
    ("GlobalAveragePool", &["mean"]),
    ("GlobalMaxPool", &["max"]),
    ("InstanceNormalization", &["group_norm"]),
    ("Max", &["maximum"]),
    ("Min", &["minimum"]),
    ("Mod", &["fmod", "remainder"]),
    ("Neg", &["negate"]),
    ("Resize", &["interpolate"]),
    ("ScatterElements", &["scatter"]),
    ("Sum", &["add"]),
    ("Upsample", &["interpolate"]),
];

/// The graph in float16 where it was float32, and what did not fit. Its notices say so too.
///
/// Each of `keep_float32` is the name, the kind or a scope of ops that stay as they are, or `op:` and
/// the exact name of one. Names stay, and
/// so do the types of inputs and streams. Where the two types meet, a tensor is cast to `<name>.<type>`.
pub fn to_float16(ir: &Ir, keep_float32: &[String]) -> Result<(Ir, Vec<Misfit>)> {
    let graph = &ir.graph;
    let kept = kept_tensors(graph, keep_float32)?;
    let target = |id| Some(if kept.has(id) { DType::Float32 } else { DType::Float16 });
    let mut plan = Plan {
        from: &[DType::Float32],
        targets: graph.tensors().map(|(id, _)| target(id)).collect(),
        converted: HashMap::new(),
        keeps_mappings: true,
    };
    let (mut found, mut unchecked) = (Vec::new(), 0);
    for (id, tensor) in graph.tensors().filter(|(_, tensor)| tensor.spec.dtype == DType::Float32) {
        let readers: Vec<&Node> = kept.readers(id).filter(|(_, is_kept)| !is_kept).map(|(node, _)| node).collect();
        let is_weight = matches!(tensor.kind, TensorKind::Variable | TensorKind::Constant);
        if !is_weight || (kept.has(id) && readers.is_empty()) {
            continue;
        }
        let Some(data) = &tensor.data else {
            unchecked += 1;
            continue;
        };
        let (rounded, losses) = round_to_float16(data).map_err(|error| error.in_tensor(&tensor.name))?;
        // Cast on the tiles, what overflows is counted and follows the session's option.
        if kept.has(id) || (losses.overflows() && !kept.is_tied(id)) {
            plan.targets[id.index()] = None;
        } else {
            plan.converted.insert(id, rounded);
        }
        found.extend(losses.of_tensor(tensor, &readers));
    }
    let reads_float32 = |node: &&Node| {
        node.inputs.present().chain(&node.outputs).any(|&id| graph.tensor(id).spec.dtype == DType::Float32)
    };
    let is_narrow = |node: &&Node| node.control.is_none() && !kept.has(node.outputs[0]);
    let narrowed = graph.nodes().map(|(_, node)| node).filter(is_narrow).filter(reads_float32);
    found.extend(narrowed.flat_map(misfits::of_attributes));
    found.order_by(Misfit::rank);
    let mut converted = Ir { graph: plan.apply(graph)?, ..ir.clone() };
    converted.notices.extend(misfits::notices(&found, unchecked));
    Ok((converted, found))
}

/// The sources that stay float32, and the results of the ops that do.
fn kept_tensors<'a>(graph: &'a Graph, selectors: &[String]) -> Result<Marks<'a>> {
    let (mut kept, mut is_whole) = (Marks::new(graph), vec![false; graph.subgraphs().len()]);
    let nodes = || graph.nodes().map(|(_, node)| node);
    let loads = nodes().filter(|node| matches!(node.control, Some(Control::Load(_))));
    for from_host in graph.inputs().chain(loads.map(|node| node.outputs[0])) {
        kept.add(from_host);
    }
    let is_chosen = |node: &Node, selector: &str| {
        graph.subgraph(node.graph).name == selector && !selector.is_empty()
            || [node, forward_of(graph, node)].iter().any(|op| selects(selector, op))
    };
    for selector in selectors {
        ensure!(
            nodes().any(|node| is_chosen(node, selector)),
            InvalidOption,
            "\"{selector}\" cannot be kept in float32: no op has this name, kind or scope. The kinds in the graph are: {}",
            distinct(nodes().map(|node| node.schema.name.to_owned())).join(", ")
        );
    }
    // To keep a call is to keep all that it runs.
    for id in graph.callees_first().into_iter().rev() {
        for node in graph.subgraph(id).nodes.iter().map(|&node| graph.node(node)) {
            if is_whole[id.index()] || selectors.iter().any(|selector| is_chosen(node, selector)) {
                node.outputs.iter().for_each(|&output| _ = kept.add(output));
                node.callees().iter().for_each(|callee| is_whole[callee.index()] = true);
            }
        }
    }
    while spread(graph, &mut kept) {}
    Ok(kept)
}

/// Keeps what a kept op needs unrounded. Says whether there was any.
fn spread(graph: &Graph, kept: &mut Marks<'_>) -> bool {
    let mut has_grown = false;
    for (id, tensor) in graph.tensors().rev() {
        let is_needed = match tensor.producer.map(|node| graph.node(node)) {
            _ if !kept.readers(id).any(|(_, is_kept)| is_kept) => false,
            None => true,
            // A view or a cast on the way to kept ops would round their operand for nothing.
            Some(node) => {
                (is_cast(node) || node.schema.is_view)
                    && kept.readers(id).all(|(_, is_kept)| is_kept)
                    && !is_returned(graph, id)
            }
        };
        has_grown |= is_needed && kept.add(id);
    }
    has_grown
}

/// The ops of a gradient go with the op that they differentiate.
fn forward_of<'a>(graph: &'a Graph, node: &'a Node) -> &'a Node {
    let forward = node.scope.as_deref().and_then(|scope| graph.find_node(scope.strip_suffix(".grad")?));
    forward.map_or(node, |forward| graph.node(forward))
}

fn selects(selector: &str, node: &Node) -> bool {
    if selector.strip_prefix("op:") == Some(&node.name) {
        return true;
    }
    let scope = selector.trim_end_matches('/');
    let is_within = |path: &str| {
        let rest = path.trim_start_matches('/').strip_prefix(scope.trim_start_matches('/'));
        !scope.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
    };
    is_within(&node.name)
        || node.scope.as_deref().is_some_and(is_within)
        || match ONNX_KINDS.iter().find(|(onnx, _)| *onnx == selector) {
            Some((_, kinds)) => kinds.contains(&node.schema.name),
            None => kind_of(selector) == kind_of(node.schema.name),
        }
}

/// One spelling for `layer_norm`, `layerNorm` and `LayerNormalization`.
fn kind_of(name: &str) -> String {
    let plain = name.to_ascii_lowercase().replace('_', "");
    let endings = ["alization", "inference"];
    let stem = endings.iter().find_map(|ending| plain.strip_suffix(ending)).unwrap_or(&plain);
    stem.strip_prefix("reduce").unwrap_or(stem).to_owned()
}
