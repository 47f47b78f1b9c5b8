//! Walks a graph's ops backwards, and adds the ops of their gradients to the current graph.

use std::collections::HashMap;

use serde_json::Value;

use super::GradGraph;
use super::stitch::{Stitcher, overwriter};
use crate::error::{Result, refusal};
use crate::graph::{Aliases, Backward, Control, Graph, GraphId, Handle, Node, NodeId, OpCall, TensorId, TensorKind};
use crate::ops;

/// By forward tensor.
pub(super) type Gradients = HashMap<TensorId, Handle>;

pub(super) struct Differentiator<'a> {
    pub graph: Graph,
    /// Those of the forward graphs.
    pub aliases: Aliases,
    known: &'a [GradGraph],
    /// The gradient graphs of callees, and their places by what was provided and what was asked for.
    of_callees: Vec<GradGraph>,
    places: HashMap<(GraphId, Vec<TensorId>, Vec<TensorId>), usize>,
}

impl<'a> Differentiator<'a> {
    pub fn new(graph: Graph, known: &'a [GradGraph]) -> Self {
        Self { aliases: Aliases::of(&graph), graph, known, of_callees: Vec::new(), places: HashMap::new() }
    }

    pub fn finish(self) -> (Graph, Vec<GradGraph>) {
        (self.graph, self.known.iter().cloned().chain(self.of_callees).collect())
    }

    /// Adds a gradient graph, whose outputs are for those of `wanted` that `provided` depend on.
    pub fn differentiate(
        &mut self,
        forward: GraphId,
        provided: Vec<TensorId>,
        wanted: &[TensorId],
    ) -> Result<GradGraph> {
        let (id, outer) = self.begin_graph(&format!("{}.grad", self.graph.subgraph(forward).name))?;
        let mut seeds = Vec::new();
        for &output in &provided {
            let tensor = self.graph.tensor(output);
            let (name, spec) = (format!("{}.grad", self.graph.local_name(forward, &tensor.name)), tensor.spec.clone());
            let name = self.graph.unique_name(None, &name);
            seeds.push((output, self.graph.add_tensor(&name, TensorKind::Input, spec, None)?));
        }
        let is_call = |&caller: &NodeId| matches!(self.graph.node(caller).control, Some(Control::Call(_)));
        let mut stitcher = Stitcher::new(forward, !self.graph.subgraph(forward).callers.iter().all(is_call));
        let gradients = self.propagate(&mut stitcher, seeds, wanted)?;
        let required: Vec<TensorId> = wanted.iter().copied().filter(|input| gradients.contains_key(input)).collect();
        required.iter().try_for_each(|input| self.graph.add_output(gradients[input]))?;
        let activations = stitcher.finish(&mut self.graph)?;
        self.graph.enter(outer);
        Ok(GradGraph { graph: id, forward, provided, activations, required })
    }

    /// As [`Self::differentiate`], but all calls that want the same share one graph.
    pub fn of_callee(&mut self, callee: GraphId, provided: Vec<TensorId>, wanted: Vec<TensorId>) -> Result<GradGraph> {
        if let Some(known) = self.known.iter().find(|known| known.forward == callee) {
            return Ok(known.clone());
        }
        let key = (callee, provided, wanted);
        if let Some(&place) = self.places.get(&key) {
            return Ok(self.of_callees[place].clone());
        }
        let made = self.differentiate(callee, key.1.clone(), &key.2)?;
        self.places.insert(key, self.of_callees.len());
        self.of_callees.push(made.clone());
        Ok(made)
    }

    /// Enters a new graph, and gives it and the one before.
    pub fn begin_graph(&mut self, name: &str) -> Result<(GraphId, GraphId)> {
        let is_taken = self.graph.find_subgraph(name).is_ok();
        let name = if is_taken { self.graph.unique_subgraph_name(name) } else { name.to_owned() };
        let id = self.graph.add_subgraph(&name)?;
        Ok((id, self.graph.enter(id)))
    }

    /// Gives the gradients of the tensors between `sources` and those that `seeds` has the gradients of.
    pub fn propagate(
        &mut self,
        stitcher: &mut Stitcher,
        seeds: Vec<(TensorId, Handle)>,
        sources: &[TensorId],
    ) -> Result<Gradients> {
        let wanted = self.graph.float_dependents(stitcher.forward, sources, &ops::DETACH);
        let mut gradients = Gradients::new();
        for (tensor, seed) in seeds {
            // A graph's outputs are read at its end.
            if stitcher.forward != GraphId::MAIN {
                self.check_is_latest(tensor, None, &wanted)
                    .map_err(|error| error.in_tensor(&self.graph.tensor(tensor).name))?;
            }
            self.accumulate(stitcher, &mut gradients, (tensor, seed), None)?;
        }
        for id in self.graph.subgraph(stitcher.forward).nodes.clone().into_iter().rev() {
            if self.graph.node(id).outputs.iter().any(|output| gradients.contains_key(output)) {
                self.through(stitcher, &mut gradients, id, &wanted).map_err(|error| self.graph.blame(id, error))?;
            }
        }
        Ok(gradients)
    }

    fn through(
        &mut self,
        stitcher: &mut Stitcher,
        gradients: &mut Gradients,
        id: NodeId,
        wanted: &[bool],
    ) -> Result<()> {
        let node = self.graph.node(id).clone();
        node.inputs.present().try_for_each(|&input| self.check_is_latest(input, Some(id), wanted))?;
        if !node.inputs.present().any(|input| wanted[input.index()]) {
            return Ok(());
        }
        let given: Vec<_> = node.outputs.iter().map(|output| gradients.get(output).copied()).collect();
        let shares = match node.control {
            Some(Control::Call(_) | Control::Conditional(_)) => self.through_call(stitcher, id, &given, wanted)?,
            _ => {
                let mut add_op = |graph: &mut Graph, call| Ok(stitcher.add(graph, &self.aliases, call)?[0]);
                Backward::through(&mut self.graph, &node, given, wanted, &mut add_op)?
            }
        };
        shares.into_iter().try_for_each(|share| self.accumulate(stitcher, gradients, share, Some(&node)))
    }

    /// Adds a share, which comes from the gradient of `node`, to a tensor's gradient.
    pub fn accumulate(
        &mut self,
        stitcher: &mut Stitcher,
        gradients: &mut Gradients,
        (tensor, share): (TensorId, Handle),
        node: Option<&Node>,
    ) -> Result<()> {
        let mut total = stitcher.bring(&mut self.graph, &self.aliases, share)?;
        if let Some(&earlier) = gradients.get(&tensor) {
            let own = self.graph.tensor(tensor);
            let call = OpCall {
                scope: Some(format!("{}.grad", self.graph.local_name(own.graph, &own.name))),
                location: own.location.or(node.map(|node| node.location)).unwrap_or_default(),
                source: node.and_then(|node| node.source.clone()),
                ..OpCall::new(&ops::ADD, &[earlier, total], Value::Null)
            };
            total = stitcher.add(&mut self.graph, &self.aliases, call)?[0];
        }
        gradients.insert(tensor, total);
        Ok(())
    }

    /// An op, or with `None` an output, that takes new values through an old name hides where they came from.
    fn check_is_latest(&self, tensor: TensorId, reader: Option<NodeId>, wanted: &[bool]) -> Result<()> {
        let graph = &self.graph;
        let is_earlier = |writer: NodeId| reader.is_none_or(|reader| writer < reader);
        let is_relevant = |&writer: &NodeId| graph.node(writer).inputs.present().any(|input| wanted[input.index()]);
        if overwriter(graph, &self.aliases, tensor).is_some_and(is_earlier)
            && self.aliases.writers(tensor).iter().any(is_relevant)
        {
            let name = &graph.tensor(tensor).name;
            let subject = if reader.is_some() { "it reads" } else { "the output is" };
            return Err(refusal!(
                NoGradient,
                "{subject} \"{name}\" after that was overwritten; read the in-place op's result instead"
            )
            .about(name));
        }
        Ok(())
    }
}
