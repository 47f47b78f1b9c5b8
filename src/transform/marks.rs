//! Marks the tensors that are to have the wider type. Those that no cast can come between are marked together.

use std::collections::HashMap;

use crate::graph::{Control, Graph, Node, TensorId};

pub(super) struct Marks<'a> {
    graph: &'a Graph,
    /// By tensor: those that must have its type.
    ties: Vec<Vec<TensorId>>,
    is_marked: Vec<bool>,
}

impl<'a> Marks<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut ties = vec![Vec::new(); graph.tensors().len()];
        let mut tie = |a: TensorId, b: TensorId| {
            ties[a.index()].push(b);
            ties[b.index()].push(a);
        };
        let mut loads = HashMap::new();
        for (_, node) in graph.nodes() {
            match node.control {
                None => node.outputs.windows(2).for_each(|pair| tie(pair[0], pair[1])),
                Some(Control::Load(stream)) => {
                    loads.insert(stream, node.outputs[0]).into_iter().for_each(|earlier| tie(earlier, node.outputs[0]));
                }
                Some(Control::Repeat(body, _)) => {
                    let body = graph.subgraph(body);
                    body.inputs.iter().zip(&body.outputs).for_each(|(&input, &output)| tie(input, output));
                }
                Some(_) => {}
            }
            if node.schema.in_place {
                tie(node.inputs[0], node.outputs[0]);
            }
            for binding in graph.bindings(node).filter(|binding| node.writes.contains(&binding.position)) {
                tie(binding.operand, binding.input);
            }
            for &callee in node.callees() {
                graph
                    .subgraph(callee)
                    .outputs
                    .iter()
                    .zip(&node.outputs)
                    .for_each(|(&output, &result)| tie(output, result));
            }
        }
        Self { graph, is_marked: vec![false; ties.len()], ties }
    }

    pub fn has(&self, id: TensorId) -> bool {
        self.is_marked[id.index()]
    }

    pub fn is_tied(&self, id: TensorId) -> bool {
        !self.ties[id.index()].is_empty()
    }

    /// Says whether the mark is new.
    pub fn add(&mut self, id: TensorId) -> bool {
        let (is_new, mut waiting) = (!self.has(id), vec![id]);
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut self.is_marked[id.index()], true) {
                waiting.extend(&self.ties[id.index()]);
            }
        }
        is_new
    }

    /// Each op that reads a tensor, and whether it does so in the wider type.
    pub fn readers(&self, id: TensorId) -> impl Iterator<Item = (&'a Node, bool)> {
        let is_wide = move |node: &Node| match node.control {
            None => self.has(node.outputs[0]),
            Some(_) => self.graph.bindings(node).any(|binding| binding.operand == id && self.has(binding.input)),
        };
        self.graph.tensor(id).consumers.iter().map(|&node| self.graph.node(node)).map(move |node| (node, is_wide(node)))
    }
}

/// Whether a tensor is an output of its own graph.
pub(super) fn is_returned(graph: &Graph, id: TensorId) -> bool {
    graph.subgraph(graph.tensor(id).graph).outputs.contains(&id)
}
