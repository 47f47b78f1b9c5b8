//! From the draft to the graph: without what only served shapes, and without ops that change nothing.

use super::importer::Importer;
use crate::error::Result;
use crate::graph::{Graph, Node, TensorId};
use crate::ops;
use crate::transform::{Change, Rewrite};

fn is_idle(graph: &Graph, node: &Node) -> bool {
    let only_relabels = node.is(&ops::RESHAPE) || node.is(&ops::CAST);
    only_relabels && graph.tensor(node.inputs[0]).spec == graph.tensor(node.outputs[0]).spec
}

pub fn finish(importer: &mut Importer<'_>) -> Result<Graph> {
    let Importer { graph, folder, gaps, value_names, node_names, options, .. } = importer;
    let mut rewrite = Rewrite { op_names: std::mem::take(&mut gaps.op_names), ..Rewrite::default() };
    rewrite.tensor_names.extend(gaps.stand_ins.iter().map(|(&name, tensor)| (tensor.id, name.to_owned())));
    let mut is_output = vec![false; graph.tensors().len()];
    graph.outputs().iter().for_each(|output| is_output[output.index()] = true);
    let is_helper = |id: TensorId| !value_names.contains(graph.tensor(id).name.as_str());

    for (_, node) in graph.nodes().filter(|(_, node)| is_idle(graph, node)) {
        let (result, name) = (node.outputs[0], &graph.tensor(node.outputs[0]).name);
        let source = match rewrite.changes.get(&node.inputs[0]) {
            Some(Change::Alias(source)) => *source,
            _ => node.inputs[0],
        };
        if gaps.stand_ins.contains_key(name.as_str()) {
            continue;
        }
        if !is_helper(result) && is_helper(source) && !rewrite.tensor_names.contains_key(&source) {
            rewrite.tensor_names.insert(source, name.clone());
            let helper = graph.tensor(source).producer.filter(|&op| !node_names.contains(graph.node(op).name.as_str()));
            if let Some(helper) = helper.filter(|_| node_names.contains(node.name.as_str())) {
                rewrite.op_names.entry(helper).or_insert_with(|| node.name.clone());
            }
        } else if is_output[result.index()] || options.mappings.contains_key(name) {
            continue;
        }
        rewrite.changes.insert(result, Change::Alias(source));
    }
    rewrite.apply(graph, &mut |id| folder.shape_arithmetic(graph, id))
}
