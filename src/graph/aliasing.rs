//! Which tensors share memory through in-place ops, and whether their uses are ordered.

use super::{Graph, NodeId, TensorId};
use crate::error::{Result, refusal};
use crate::sort::Sort;

pub struct Aliases {
    /// By tensor: the first tensor to name its memory.
    roots: Vec<TensorId>,
    /// By root: the ops that write it, in the graph's order.
    writers: Vec<Vec<NodeId>>,
}

/// An op that writes some memory, and another that uses it through `tensor`.
#[derive(Clone, Copy)]
struct Conflict {
    writer: NodeId,
    user: NodeId,
    tensor: TensorId,
}

impl Conflict {
    fn earlier(&self) -> NodeId {
        self.writer.min(self.user)
    }

    fn later(&self) -> NodeId {
        self.writer.max(self.user)
    }
}

impl Aliases {
    pub fn of(graph: &Graph) -> Self {
        let mut roots: Vec<TensorId> = graph.tensors().map(|(id, _)| id).collect();
        let mut writers = vec![Vec::new(); roots.len()];
        for (id, node) in graph.nodes() {
            node.writes.iter().for_each(|&position| writers[roots[node.inputs[position].index()].index()].push(id));
            if node.schema.in_place {
                roots[node.outputs[0].index()] = roots[node.inputs[0].index()];
            }
        }
        Self { roots, writers }
    }

    /// False for a tensor that was added to the graph later.
    pub fn knows(&self, tensor: TensorId) -> bool {
        tensor.index() < self.roots.len()
    }

    pub fn root(&self, tensor: TensorId) -> TensorId {
        self.roots[tensor.index()]
    }

    /// The ops that write this tensor's memory: in place, or in a graph that takes it by reference.
    pub fn writers(&self, tensor: TensorId) -> &[NodeId] {
        &self.writers[self.root(tensor).index()]
    }

    /// Refuses a graph whose result would depend on the schedule.
    pub fn check_order(&self, graph: &Graph) -> Result<()> {
        let mut conflicts = self.conflicts(graph);
        conflicts.order_by(Conflict::earlier);
        let batches = conflicts.chunks(u64::BITS as usize);
        let Some(Conflict { writer, user, tensor }) = batches.filter_map(|batch| first_unordered(graph, batch)).next()
        else {
            return Ok(());
        };
        let (tensor, user) = (&graph.tensor(tensor).name, &graph.node(user).name);
        let error = refusal!(
            AmbiguousOrder,
            "Inplacing ambiguity detected. This op writes \"{tensor}\", op \"{user}\" uses it, and nothing orders \
             the two. Use the in-place op's result, or order them with inSequence or \"after\""
        );
        Err(graph.blame(writer, error.about(tensor)))
    }

    /// Each use with the write before it and the write after it. All other pairs follow from those.
    fn conflicts(&self, graph: &Graph) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for (user, node) in graph.nodes() {
            for &tensor in node.inputs.present() {
                let writers = self.writers(tensor);
                let before = writers[..writers.partition_point(|&writer| writer < user)].last();
                let after = writers.get(writers.partition_point(|&writer| writer <= user));
                let unproven = before.into_iter().filter(|&&writer| graph.tensor(tensor).producer != Some(writer));
                conflicts.extend(unproven.chain(after).map(|&writer| Conflict { writer, user, tensor }));
            }
        }
        conflicts
    }
}

/// Follows the edges from all earlier ops at once, with one bit for each. They must be sorted.
fn first_unordered(graph: &Graph, conflicts: &[Conflict]) -> Option<Conflict> {
    let first = conflicts.first()?.earlier().index();
    let last = conflicts.iter().map(Conflict::later).max()?.index();
    let mut reached = vec![0u64; last + 1 - first];
    for (bit, conflict) in conflicts.iter().enumerate() {
        reached[conflict.earlier().index() - first] |= 1 << bit;
    }
    for index in first..=last {
        for earlier in graph.predecessors(NodeId::new(index)).filter_map(|node| node.index().checked_sub(first)) {
            reached[index - first] |= reached[earlier];
        }
    }
    let is_unordered = |(bit, conflict): &(usize, &Conflict)| reached[conflict.later().index() - first] >> bit & 1 == 0;
    conflicts.iter().enumerate().find(is_unordered).map(|(_, conflict)| *conflict)
}
