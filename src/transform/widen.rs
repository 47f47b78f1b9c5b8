//! The same graph in a wider float type: all of it, or from some tensors on.

use std::collections::HashMap;

use super::retype::Plan;
use crate::error::{Result, ensure};
use crate::graph::{Aliases, Graph, Ir, TensorKind};
use crate::tensor::DType;

/// The graph with `from`, and all that follows from them, in float32 where they were float16.
///
/// Names stay. A weight that only widened ops read is converted. Any other float16 operand of theirs
/// is cast to a tensor `<name>.float32`, and such a cast from an earlier call goes once it is idle.
pub fn to_float32(ir: &Ir, from: &[String]) -> Result<Ir> {
    ensure!(!from.is_empty(), InvalidOption, "from must name at least one tensor");
    let graph = &ir.graph;
    let aliases = Aliases::of(graph);
    let mut is_wide = vec![false; graph.tensors().len()];
    for name in from {
        is_wide[graph.find(name)?.id.index()] = true;
    }
    // What an op writes in place must widen with it, and so then must what follows from that.
    while spread(graph, &aliases, &mut is_wide) {}
    for (id, tensor) in graph.tensors().filter(|(id, _)| !graph.outputs().contains(id)) {
        let is_weight = matches!(tensor.kind, TensorKind::Variable | TensorKind::Constant);
        let is_read_wide = tensor.consumers.iter().all(|&node| is_wide[graph.node(node).outputs[0].index()]);
        is_wide[id.index()] |= is_weight && !tensor.consumers.is_empty() && is_read_wide;
    }
    let targets = is_wide.iter().map(|is_wide| is_wide.then_some(DType::Float32)).collect();
    let plan = Plan { from: &[DType::Float16], targets, converted: HashMap::new(), keeps_mappings: true };
    Ok(Ir { graph: plan.apply(graph)?, ..ir.clone() })
}

/// The graph with every float in float64, and without mappings.
pub fn to_float64(graph: &Graph) -> Result<Graph> {
    let (from, targets) = (&[DType::Float16, DType::Float32], vec![Some(DType::Float64); graph.tensors().len()]);
    Plan { from, targets, converted: HashMap::new(), keeps_mappings: false }.apply(graph)
}

/// Marks the results of ops that touch a marked tensor. Says whether that marked an earlier one.
fn spread(graph: &Graph, aliases: &Aliases, is_wide: &mut [bool]) -> bool {
    let mut went_back = false;
    for (_, node) in graph.nodes() {
        if node.inputs.present().chain(&node.outputs).any(|id| is_wide[id.index()]) {
            node.outputs.iter().for_each(|output| is_wide[output.index()] = true);
            went_back |= !std::mem::replace(&mut is_wide[aliases.root(node.outputs[0]).index()], true);
        }
    }
    went_back
}
