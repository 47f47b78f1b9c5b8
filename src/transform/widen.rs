//! The same graph in a wider float type: all of it, or from some tensors on.

use std::collections::HashMap;

use super::marks::{Marks, is_returned};
use super::retype::Plan;
use crate::error::{Result, ensure};
use crate::graph::{Graph, Ir, TensorKind};
use crate::tensor::DType;

/// The graph with `from`, and all that follows from them, in float32 where they were float16.
///
/// Names stay. A weight that only widened ops read is converted. Any other float16 operand of theirs
/// is cast to a tensor `<name>.float32`, and such a cast from an earlier call goes once it is idle.
/// A subgraph widens for all of its calls, and a stream with what it carries.
pub fn to_float32(ir: &Ir, from: &[String]) -> Result<Ir> {
    widen_from(ir, from, false)
}

/// As [`to_float32`], but a weight that no op writes stays as it is stored, and is cast on the tiles.
pub fn to_float32_keeping_weights(ir: &Ir, from: &[String]) -> Result<Ir> {
    widen_from(ir, from, true)
}

fn widen_from(ir: &Ir, from: &[String], keeps_weights: bool) -> Result<Ir> {
    ensure!(!from.is_empty(), InvalidOption, "from must name at least one tensor");
    let graph = &ir.graph;
    let mut wide = Marks::new(graph);
    for name in from {
        wide.add(graph.find(name)?.id);
    }
    // What an op writes in place must widen with it, and so then must what follows from that.
    while spread(graph, &mut wide) {}
    for (id, tensor) in graph.tensors() {
        let is_weight = matches!(tensor.kind, TensorKind::Variable | TensorKind::Constant);
        let is_read_wide = !tensor.consumers.is_empty() && wide.readers(id).all(|(_, is_wide)| is_wide);
        if !keeps_weights && is_weight && is_read_wide && !is_returned(graph, id) && !wide.is_tied(id) {
            wide.add(id);
        }
    }
    let targets = graph.tensors().map(|(id, _)| wide.has(id).then_some(DType::Float32)).collect();
    let plan = Plan { from: &[DType::Float16], targets, converted: HashMap::new(), keeps_mappings: true };
    Ok(Ir { graph: plan.apply(graph)?, ..ir.clone() })
}

/// The graph with every float in float64, and without mappings.
pub fn to_float64(graph: &Graph) -> Result<Graph> {
    let (from, targets) = (&[DType::Float16, DType::Float32], vec![Some(DType::Float64); graph.tensors().len()]);
    Plan { from, targets, converted: HashMap::new(), keeps_mappings: false }.apply(graph)
}

/// Marks the results of ops, and the inputs of subgraphs, that take a marked tensor. Says whether there were any.
fn spread(graph: &Graph, wide: &mut Marks<'_>) -> bool {
    let mut has_grown = false;
    for (_, node) in graph.nodes() {
        if node.control.is_none() && node.inputs.present().any(|&id| wide.has(id)) {
            has_grown |= wide.add(node.outputs[0]);
        }
        for binding in graph.bindings(node) {
            has_grown |= wide.has(binding.operand) && wide.add(binding.input);
        }
    }
    has_grown
}
