//! A float32 model in float16, but for chosen ops.

use std::collections::HashMap;

use super::misfits::{self, Misfit, round_to_float16};
use super::retype::{Plan, is_cast};
use crate::error::{Result, ensure};
use crate::graph::{Aliases, Graph, Ir, Node, TensorId, TensorKind};
use crate::ops;
use crate::tensor::DType;
use crate::words::distinct;

/// The graph in float16 where it was float32, and what did not fit. Its notices say so too.
///
/// Each of `keep_float32` is the name, the kind or a scope of ops that stay as they are. Names stay, and
/// so do the types of inputs. Where the two types meet, a tensor is cast to `<name>.<type>`.
pub fn to_float16(ir: &Ir, keep_float32: &[String]) -> Result<(Ir, Vec<Misfit>)> {
    let graph = &ir.graph;
    let aliases = Aliases::of(graph);
    let is_kept = kept_tensors(graph, &aliases, keep_float32)?;
    let target = |is_kept: &bool| Some(if *is_kept { DType::Float32 } else { DType::Float16 });
    let mut plan = Plan {
        from: &[DType::Float32],
        targets: is_kept.iter().map(target).collect(),
        converted: HashMap::new(),
        keeps_mappings: true,
    };
    let (mut found, mut unchecked) = (Vec::new(), 0);
    let is_narrow = |node: &&Node| !is_kept[node.outputs[0].index()];
    for (id, tensor) in graph.tensors().filter(|(_, tensor)| tensor.spec.dtype == DType::Float32) {
        let readers: Vec<&Node> = tensor.consumers.iter().map(|&node| graph.node(node)).filter(is_narrow).collect();
        let is_weight = matches!(tensor.kind, TensorKind::Variable | TensorKind::Constant);
        if !is_weight || (is_kept[id.index()] && readers.is_empty()) {
            continue;
        }
        let Some(data) = &tensor.data else {
            unchecked += 1;
            continue;
        };
        let (rounded, losses) = round_to_float16(data).map_err(|error| error.in_tensor(&tensor.name))?;
        // Cast on the tiles, what overflows is counted and follows the session's option.
        if is_kept[id.index()] || (losses.overflows() && aliases.writers(id).is_empty()) {
            plan.targets[id.index()] = None;
        } else {
            plan.converted.insert(id, rounded);
        }
        found.extend(losses.of_tensor(tensor, &readers));
    }
    let reads_float32 = |node: &&Node| {
        node.inputs.present().chain(&node.outputs).any(|&id| graph.tensor(id).spec.dtype == DType::Float32)
    };
    let narrowed = graph.nodes().map(|(_, node)| node).filter(is_narrow).filter(reads_float32);
    found.extend(narrowed.flat_map(misfits::of_attributes));
    found.sort_by_key(Misfit::rank);
    let mut converted = Ir { graph: plan.apply(graph)?, ..ir.clone() };
    converted.notices.extend(misfits::notices(&found, unchecked));
    Ok((converted, found))
}

/// By tensor: whether it is a source that stays float32, or the result of an op that does.
fn kept_tensors(graph: &Graph, aliases: &Aliases, selectors: &[String]) -> Result<Vec<bool>> {
    let mut is_kept: Vec<bool> = graph.tensors().map(|(_, tensor)| tensor.kind == TensorKind::Input).collect();
    for selector in selectors {
        let chosen: Vec<&Node> = graph.nodes().map(|(_, node)| node).filter(|node| selects(selector, node)).collect();
        ensure!(
            !chosen.is_empty(),
            InvalidOption,
            "\"{selector}\" cannot be kept in float32: no op has this name, kind or scope. The kinds in the graph are: {}",
            distinct(graph.nodes().map(|(_, node)| node.schema.name.to_owned())).join(", ")
        );
        chosen.iter().flat_map(|node| &node.outputs).for_each(|output| is_kept[output.index()] = true);
    }
    while spread(graph, aliases, &mut is_kept) {}
    Ok(is_kept)
}

/// Keeps what a kept op needs unrounded. Says whether there was any.
fn spread(graph: &Graph, aliases: &Aliases, is_kept: &mut [bool]) -> bool {
    let mut has_grown = false;
    for (id, tensor) in graph.tensors().rev() {
        let is_op_kept = |&node| is_kept[graph.node(node).outputs[0].index()];
        let is_read_kept = tensor.consumers.iter().any(is_op_kept);
        let producer = tensor.producer.map(|node| graph.node(node));
        // A view or a cast on the way to kept ops would round their operand for nothing.
        let only_passes_on = producer.is_some_and(|node| {
            node.outputs.len() == 1 && (is_cast(node) || node.schema.category == ops::RESHAPE.category)
        });
        let is_needed = is_read_kept
            && (producer.is_none()
                || (only_passes_on && tensor.consumers.iter().all(is_op_kept) && !graph.outputs().contains(&id)));
        // All that write one piece of memory must agree on its type.
        let is_written_kept = is_kept[aliases.root(id).index()] || aliases.writers(id).iter().any(is_op_kept);
        if !is_kept[id.index()] && (is_needed || is_written_kept) {
            let made: &[TensorId] = producer.map_or(std::slice::from_ref(&id), |node| &node.outputs);
            made.iter().for_each(|id| is_kept[id.index()] = true);
            has_grown = true;
        }
    }
    has_grown
}

fn selects(selector: &str, node: &Node) -> bool {
    let scope = selector.trim_end_matches('/');
    let is_within = |path: &str| {
        let rest = path.trim_start_matches('/').strip_prefix(scope.trim_start_matches('/'));
        !scope.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
    };
    is_within(&node.name)
        || node.scope.as_deref().is_some_and(is_within)
        || kind_of(selector) == kind_of(node.schema.name)
}

/// One spelling for `layer_norm`, `layerNorm` and `LayerNormalization`.
fn kind_of(name: &str) -> String {
    let plain = name.to_ascii_lowercase().replace('_', "");
    let endings = ["alization", "inference"];
    let stem = endings.iter().find_map(|ending| plain.strip_suffix(ending)).unwrap_or(&plain);
    stem.strip_prefix("reduce").unwrap_or(stem).to_owned()
}
