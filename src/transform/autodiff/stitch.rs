//! Gives the ops of a gradient the forward values that they read.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::error::{Result, ensure, refusal};
use crate::graph::{Aliases, Graph, GraphId, Handle, NodeId, OpCall, TensorId, TensorKind};

pub(super) struct Stitcher {
    pub forward: GraphId,
    /// The forward graph can have no further outputs, so its intermediates are computed again.
    recomputes: bool,
    /// The forward tensors that became inputs, in order.
    activations: Vec<TensorId>,
    /// What stands for them, and for constants.
    sources: HashMap<TensorId, Handle>,
    /// The copy of each op that is computed again.
    copies: HashMap<NodeId, NodeId>,
}

impl Stitcher {
    pub fn new(forward: GraphId, recomputes: bool) -> Self {
        Self { forward, recomputes, activations: Vec::new(), sources: HashMap::new(), copies: HashMap::new() }
    }

    /// Adds an op to the current graph, with its operands brought there.
    pub fn add(&mut self, graph: &mut Graph, aliases: &Aliases, mut call: OpCall) -> Result<Vec<Handle>> {
        for (_, operand) in &mut call.inputs {
            *operand = self.bring(graph, aliases, *operand)?;
        }
        graph.add_op(call)
    }

    /// A tensor of the current graph with the value that the forward graph gave this one.
    pub fn bring(&mut self, graph: &mut Graph, aliases: &Aliases, handle: Handle) -> Result<Handle> {
        check_survives(graph, aliases, handle.id)?;
        if graph.tensor(handle.id).graph == graph.current() {
            return Ok(handle);
        }
        if let Some(&source) = self.sources.get(&handle.id) {
            return Ok(source);
        }
        let Some(producer) = self.to_repeat(graph, handle.id) else { return self.add_source(graph, handle.id) };
        self.recompute(graph, aliases, producer)?;
        let (original, copy) = (graph.node(producer), graph.node(self.copies[&producer]));
        let position = original.outputs.iter().position(|&output| output == handle.id).unwrap_or(0);
        Ok(graph.handle(copy.outputs[position]))
    }

    /// Makes the activations outputs of the forward graph, and lists them.
    pub fn finish(self, graph: &mut Graph) -> Result<Vec<TensorId>> {
        graph.enter(self.forward);
        let outputs: HashSet<TensorId> = graph.subgraph(self.forward).outputs.iter().copied().collect();
        for &id in &self.activations {
            if graph.tensor(id).producer.is_some() && !outputs.contains(&id) {
                graph.add_output(graph.handle(id))?;
            }
        }
        Ok(self.activations)
    }

    /// The op to run again for a tensor that cannot be passed in.
    fn to_repeat(&self, graph: &Graph, id: TensorId) -> Option<NodeId> {
        graph.tensor(id).producer.filter(|_| self.recomputes && !graph.subgraph(self.forward).outputs.contains(&id))
    }

    fn add_source(&mut self, graph: &mut Graph, id: TensorId) -> Result<Handle> {
        let tensor = graph.tensor(id).clone();
        let kind = if tensor.kind == TensorKind::Constant { tensor.kind } else { TensorKind::Input };
        let name = graph.unique_name(None, graph.local_name(self.forward, &tensor.name));
        let source = graph.add_tensor(&name, kind, tensor.spec, tensor.data)?;
        self.activations.extend((kind == TensorKind::Input).then_some(id));
        self.sources.insert(id, source);
        Ok(source)
    }

    /// Copies an op after all that it needs. A long chain must not become deep recursion.
    fn recompute(&mut self, graph: &mut Graph, aliases: &Aliases, last: NodeId) -> Result<()> {
        let (mut needed, mut open) = (BTreeSet::new(), vec![last]);
        while let Some(id) = open.pop() {
            if !self.copies.contains_key(&id) && needed.insert(id) {
                open.extend(graph.node(id).inputs.present().filter_map(|&input| self.to_repeat(graph, input)));
            }
        }
        for id in needed {
            let node = graph.node(id);
            ensure!(
                node.writes.is_empty() && !graph.uses_streams(node),
                NoGradient,
                "its gradient needs the result of op \"{}\", which cannot run again as it writes in place or uses a \
                 stream; make that result an output of graph \"{}\"",
                node.name,
                graph.subgraph(self.forward).name
            );
            let call = OpCall { location: node.location, ..OpCall::like(node, &|id| graph.handle(id)) };
            self.add(graph, aliases, call)?;
            self.copies.insert(id, NodeId::new(graph.nodes().len() - 1));
        }
        Ok(())
    }
}

/// The first op to overwrite the value that a tensor was made with.
pub(super) fn overwriter(graph: &Graph, aliases: &Aliases, tensor: TensorId) -> Option<NodeId> {
    let tensor = Some(tensor).filter(|&tensor| aliases.knows(tensor))?;
    let writers = aliases.writers(tensor);
    writers.get(writers.partition_point(|&writer| Some(writer) <= graph.tensor(tensor).producer)).copied()
}

/// Gradient ops run last, so what they read must still be there by then.
fn check_survives(graph: &Graph, aliases: &Aliases, tensor: TensorId) -> Result<()> {
    let Some(writer) = overwriter(graph, aliases, tensor) else { return Ok(()) };
    let (name, writer) = (&graph.tensor(tensor).name, &graph.node(writer).name);
    Err(refusal!(
        NoGradient,
        "its gradient needs \"{name}\", which op \"{writer}\" overwrites; use the form that is not in place"
    )
    .about(name))
}
