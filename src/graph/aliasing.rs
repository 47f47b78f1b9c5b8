//! Which tensors share memory through in-place ops, and whether their uses are ordered.

use super::{Graph, NodeId, TensorId};
use crate::error::{Result, refusal};

pub struct Aliases {
    /// By tensor: the first tensor to name its memory.
    roots: Vec<TensorId>,
    /// By root: the ops that write it, in the graph's order.
    writers: Vec<Vec<NodeId>>,
}

impl Aliases {
    pub fn of(graph: &Graph) -> Self {
        let mut roots: Vec<TensorId> = graph.tensors().map(|(id, _)| id).collect();
        let mut writers = vec![Vec::new(); roots.len()];
        for (id, node) in graph.nodes().filter(|(_, node)| node.schema.in_place) {
            let root = roots[node.inputs[0].index()];
            roots[node.outputs[0].index()] = root;
            writers[root.index()].push(id);
        }
        Self { roots, writers }
    }

    pub fn root(&self, tensor: TensorId) -> TensorId {
        self.roots[tensor.index()]
    }

    /// The ops that write this tensor's memory in place.
    pub fn writers(&self, tensor: TensorId) -> &[NodeId] {
        &self.writers[self.root(tensor).index()]
    }

    /// Refuses a graph whose result would depend on the schedule.
    pub fn check_order(&self, graph: &Graph) -> Result<()> {
        for (writer, write) in graph.nodes().filter(|(_, node)| node.schema.in_place) {
            let written = self.root(write.inputs[0]);
            let ordered = ordered_with(graph, writer);
            for (_, other) in graph.nodes().filter(|(id, _)| !ordered[id.index()]) {
                if let Some(&used) = other.inputs.present().find(|&&input| self.root(input) == written) {
                    let tensor = &graph.tensor(used).name;
                    let error = refusal!(
                        AmbiguousOrder,
                        "Inplacing ambiguity detected. This op writes \"{tensor}\", op \"{}\" uses it, and nothing orders \
                         the two. Use the in-place op's result, or order them with inSequence or \"after\"",
                        other.name
                    );
                    return Err(graph.blame(writer, error.about(tensor)));
                }
            }
        }
        Ok(())
    }
}

/// By op: whether a path of data or `after` edges joins it to `pivot`, in either direction.
fn ordered_with(graph: &Graph, pivot: NodeId) -> Vec<bool> {
    let predecessors = |id: NodeId| {
        let node = graph.node(id);
        node.inputs.present().filter_map(|&input| graph.tensor(input).producer).chain(node.after.iter().copied())
    };
    let mut ordered = vec![false; graph.nodes().len()];
    ordered[pivot.index()] = true;
    // Descendants first, while no ancestor is marked that a later op could follow instead.
    for index in pivot.index() + 1..ordered.len() {
        ordered[index] = predecessors(NodeId::new(index)).any(|earlier| ordered[earlier.index()]);
    }
    for index in (0..=pivot.index()).rev() {
        if ordered[index] {
            predecessors(NodeId::new(index)).for_each(|earlier| ordered[earlier.index()] = true);
        }
    }
    ordered
}
