//! Walks that cross from one graph to another, for transforms and reports.

use super::{Control, Graph, GraphId, Node, NodeId, Stream, Subgraph, TensorId};
use crate::error::Result;
use crate::sort::Sort;
use crate::tensor::{DType, Spec};

/// One of the additions that built a graph.
#[derive(Debug, Clone, Copy)]
pub enum Entry {
    /// An input, a variable or a constant.
    Source(TensorId),
    Op(NodeId),
    /// An output of the graph that the tensor is in.
    Output(TensorId),
}

impl Graph {
    /// A graph with the same subgraphs, still empty, and the same streams in the types that `dtype` gives.
    pub fn frame(&self, dtype: impl Fn(&Stream) -> DType) -> Result<Self> {
        let mut frame = Self::default();
        frame.set_host_transfers(self.host_transfers)?;
        self.subgraphs[1..].iter().try_for_each(|subgraph| frame.add_subgraph(&subgraph.name).map(drop))?;
        for stream in &self.streams {
            frame.add_stream(&stream.name, stream.kind, Spec::new(dtype(stream), stream.spec.shape.clone()))?;
        }
        Ok(frame)
    }

    /// Every graph after those that it calls, with the main graph last.
    pub fn callees_first(&self) -> Vec<GraphId> {
        let mut order: Vec<GraphId> = self.subgraphs().map(|(id, _)| id).collect();
        order.order_by(|&id| (id == GraphId::MAIN, self.subgraph(id).depth));
        order
    }

    /// All additions in an order that builds the graph again, each callee whole before its callers.
    pub fn entries(&self) -> Vec<Entry> {
        let mut sources = vec![Vec::new(); self.subgraphs.len()];
        for (id, tensor) in self.tensors().rev().filter(|(_, tensor)| tensor.producer.is_none()) {
            sources[tensor.graph.index()].push(id);
        }
        let mut entries = Vec::new();
        for graph in self.callees_first() {
            let (Subgraph { nodes, outputs, .. }, sources) = (self.subgraph(graph), &mut sources[graph.index()]);
            for &id in nodes {
                let node = self.node(id);
                let last = node.inputs.present().chain(node.outputs.first()).max().copied();
                entries.extend(std::iter::from_fn(|| sources.pop_if(|id| Some(*id) <= last).map(Entry::Source)));
                entries.push(Entry::Op(id));
            }
            entries.extend(sources.drain(..).rev().map(Entry::Source));
            entries.extend(outputs.iter().copied().map(Entry::Output));
        }
        entries
    }

    /// The ops that the main graph reaches, with those of a callee just before its first call.
    pub fn call_order(&self) -> Vec<NodeId> {
        fn visit(graph: &Graph, id: GraphId, is_visited: &mut [bool], order: &mut Vec<NodeId>) {
            if std::mem::replace(&mut is_visited[id.index()], true) {
                return;
            }
            for &node in &graph.subgraph(id).nodes {
                graph.node(node).callees().iter().for_each(|&callee| visit(graph, callee, is_visited, order));
                order.push(node);
            }
        }
        let mut order = Vec::new();
        visit(self, GraphId::MAIN, &mut vec![false; self.subgraphs.len()], &mut order);
        order
    }

    /// The graphs that an op calls, directly or through others.
    pub fn reached_from(&self, node: &Node) -> Vec<GraphId> {
        let (mut reached, mut open) = (std::collections::BTreeSet::new(), node.callees().to_vec());
        while let Some(callee) = open.pop() {
            if reached.insert(callee) {
                open.extend(self.subgraph(callee).nodes.iter().flat_map(|&inner| self.node(inner).callees()));
            }
        }
        reached.into_iter().collect()
    }

    /// The tensors that one is computed or copied from, in its own graph or another.
    pub fn origins(&self, id: TensorId) -> Vec<TensorId> {
        let tensor = self.tensor(id);
        let Some(node) = tensor.producer.map(|node| self.node(node)) else {
            let Subgraph { callers, outputs, inputs, .. } = self.subgraph(tensor.graph);
            let callers = || callers.iter().map(|&caller| self.node(caller));
            let given = callers().flat_map(|caller| self.bindings(caller)).filter(|binding| binding.input == id);
            let is_repeated = callers().any(|caller| matches!(caller.control, Some(Control::Repeat(..))));
            let carried = inputs.iter().zip(outputs).filter(|(input, _)| is_repeated && **input == id);
            return given.map(|binding| binding.operand).chain(carried.map(|(_, &output)| output)).collect();
        };
        if node.callees().is_empty() {
            return node.inputs.present().copied().collect();
        }
        let position = node.outputs.iter().position(|&output| output == id).unwrap_or(0);
        node.callees().iter().map(|&callee| self.subgraph(callee).outputs[position]).collect()
    }
}
