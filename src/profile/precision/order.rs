//! The tensors of a program in an order in which causes come before their effects.

use crate::graph::{Control, Graph, GraphId, TensorId};

/// Every tensor once. An input or a weight comes just before the op that first reads it.
///
/// A subgraph's tensors come at its last call, since that is the call whose values a run compares.
pub fn causes_first(graph: &Graph) -> Vec<TensorId> {
    fn visit_backwards(graph: &Graph, id: GraphId, is_visited: &mut [bool], uses: &mut Vec<TensorId>) {
        if std::mem::replace(&mut is_visited[id.index()], true) {
            return;
        }
        uses.extend(graph.subgraph(id).outputs.iter().rev());
        for node in graph.subgraph(id).nodes.iter().rev().map(|&node| graph.node(node)) {
            uses.extend(node.outputs.iter().rev());
            node.callees().iter().for_each(|&callee| visit_backwards(graph, callee, is_visited, uses));
            let first = uses.len();
            uses.extend(node.inputs.present());
            uses[first..].reverse();
        }
    }
    let (mut uses, mut is_listed) = (Vec::new(), vec![false; graph.tensors().len()]);
    visit_backwards(graph, GraphId::MAIN, &mut vec![false; graph.subgraphs().len()], &mut uses);
    let all = uses.into_iter().rev().chain(graph.tensors().map(|(id, _)| id));
    all.filter(|id| !std::mem::replace(&mut is_listed[id.index()], true)).collect()
}

/// What a tensor is made from. A call's result has the call's operands too, for a call that is not the last.
pub fn operands(graph: &Graph, id: TensorId) -> Vec<TensorId> {
    let mut operands = graph.origins(id);
    let call = graph.tensor(id).producer.map(|node| graph.node(node)).filter(|node| !node.callees().is_empty());
    operands.extend(call.into_iter().flat_map(|node| node.inputs.present()));
    operands
}

/// Whether the host gets the tensor, as an output or through a stream.
pub fn reaches_host(graph: &Graph, id: TensorId) -> bool {
    let tensor = graph.tensor(id);
    tensor.is_output || tensor.consumers.iter().any(|&node| matches!(graph.node(node).control, Some(Control::Store(_))))
}
