//! The gradient of a call is a call of the gradient graph, and that of a conditional a conditional.

use serde_json::{Value, json};

use super::propagate::{Differentiator, Gradients};
use super::stitch::Stitcher;
use super::{GradGraph, distinct};
use crate::error::{Result, refusal};
use crate::graph::{Binding, Handle, Node, NodeId, OpCall, OpSchema, TensorId, TensorKind};
use crate::ops::indexing::INIT;
use crate::ops::programs::{CALL, CONDITIONAL};

/// The gradient graph of one of an op's callees, as the op's own graph would call it.
struct Arm {
    graph: GradGraph,
    operands: Vec<Handle>,
    /// For each output of the gradient graph: the forward operand that it is a gradient of.
    targets: Vec<TensorId>,
}

impl Differentiator<'_> {
    /// Gives the operands' shares of their gradients. `given` are the gradients of the op's results.
    pub(super) fn through_call(
        &mut self,
        stitcher: &mut Stitcher,
        id: NodeId,
        given: &[Option<Handle>],
        wanted: &[bool],
    ) -> Result<Vec<(TensorId, Handle)>> {
        let node = self.graph.node(id).clone();
        let mut arms = Vec::new();
        for branch in 0..node.callees().len() {
            arms.push(self.arm(stitcher, id, branch, given, wanted)?);
        }
        if arms.iter().all(|arm| arm.targets.is_empty()) {
            return Ok(Vec::new());
        }
        let (call, targets) = if let [arm] = &arms[..] {
            (self.call_of(&node, arm, &arm.operands), arm.targets.clone())
        } else {
            let targets = distinct(arms.iter().flat_map(|arm| arm.targets.iter().copied()));
            let (then, otherwise) = (self.padded(&node, &arms[0], &targets)?, self.padded(&node, &arms[1], &targets)?);
            let operands = [&[self.graph.handle(node.inputs[0])], &arms[0].operands[..], &arms[1].operands].concat();
            let branches = json!({ "then_branch": then, "else_branch": otherwise });
            (self.beside(&node, &CONDITIONAL, &operands, branches), targets)
        };
        let results = stitcher.add(&mut self.graph, &self.aliases, call)?;
        Ok(targets.into_iter().zip(results).filter(|(target, _)| wanted[target.index()]).collect())
    }

    fn arm(
        &mut self,
        stitcher: &mut Stitcher,
        id: NodeId,
        branch: usize,
        given: &[Option<Handle>],
        wanted: &[bool],
    ) -> Result<Arm> {
        let node = self.graph.node(id).clone();
        let callee = node.callees()[branch];
        let bindings: Vec<Binding> = self.graph.bindings(&node).filter(|binding| binding.branch == branch).collect();
        // A graph may give one tensor as several outputs.
        let (mut seeds, outputs) = (Gradients::new(), self.graph.subgraph(callee).outputs.clone());
        for (&output, gradient) in outputs.iter().zip(given) {
            gradient
                .map_or(Ok(()), |gradient| self.accumulate(stitcher, &mut seeds, (output, gradient), Some(&node)))?;
        }
        let provided = distinct(outputs.into_iter().filter(|output| seeds.contains_key(output)));
        let required = bindings.iter().filter(|binding| wanted[binding.operand.index()]).map(|binding| binding.input);
        let graph = self.of_callee(callee, provided.clone(), required.collect())?;
        let unsuited = |tensor: TensorId| {
            let (name, own) = (&self.graph.tensor(tensor).name, &self.graph.subgraph(graph.graph).name);
            refusal!(NoGradient, "the gradient graph \"{own}\" was given for it, but does not suit \"{name}\"")
        };
        if let Some(&ignored) = provided.iter().find(|output| !graph.provided.contains(output)) {
            return Err(unsuited(ignored));
        }
        let outputs = self.graph.subgraph(callee).outputs.iter().zip(&self.graph.node(id).outputs);
        let inputs = bindings.iter().map(|binding| (&binding.input, &binding.operand));
        let in_caller: std::collections::HashMap<_, _> = outputs.chain(inputs).collect();
        let find = |tensor: &TensorId| in_caller.get(tensor).map(|id| **id).ok_or_else(|| unsuited(*tensor));
        let targets = graph.required.iter().map(find).collect::<Result<_>>()?;
        let activations: Vec<TensorId> = graph.activations.iter().map(find).collect::<Result<_>>()?;

        let mut operands = Vec::new();
        for &output in &graph.provided {
            operands.push(seeds.remove(&output).map_or_else(|| self.zeros(&node, output), Ok)?);
        }
        operands.extend(activations.into_iter().map(|id| self.graph.handle(id)));
        Ok(Arm { graph, operands, targets })
    }

    /// Both branches must have the same outputs. This adds a graph that gives an arm's gradients for all `targets`.
    fn padded(&mut self, node: &Node, arm: &Arm, targets: &[TensorId]) -> Result<String> {
        let (id, outer) = self.begin_graph(&format!("{}.branch", self.graph.subgraph(arm.graph.graph).name))?;
        let mut inputs = Vec::new();
        for input in self.graph.subgraph(arm.graph.graph).inputs.clone() {
            let tensor = self.graph.tensor(input).clone();
            let name = self.graph.unique_name(None, self.graph.local_name(tensor.graph, &tensor.name));
            inputs.push(self.graph.add_tensor(&name, TensorKind::Input, tensor.spec, None)?);
        }
        let (mut gradients, mut stitcher) = (Gradients::new(), Stitcher::new(id, false));
        let results = self.graph.add_op(self.call_of(node, arm, &inputs))?;
        for share in arm.targets.iter().copied().zip(results) {
            self.accumulate(&mut stitcher, &mut gradients, share, Some(node))?;
        }
        for &target in targets {
            let gradient = gradients.get(&target).copied().map_or_else(|| self.zeros(node, target), Ok)?;
            self.graph.add_output(gradient)?;
        }
        self.graph.enter(outer);
        Ok(self.graph.subgraph(id).name.clone())
    }

    fn call_of(&self, node: &Node, arm: &Arm, operands: &[Handle]) -> OpCall {
        self.beside(node, &CALL, operands, json!({ "graph": self.graph.subgraph(arm.graph.graph).name }))
    }

    fn zeros(&mut self, node: &Node, like: TensorId) -> Result<Handle> {
        let spec = &self.graph.tensor(like).spec;
        let call = self.beside(node, &INIT, &[], json!({ "shape": spec.shape, "dtype": spec.dtype }));
        Ok(self.graph.add_op(call)?[0])
    }

    /// An op that takes its scope, place and source line from a forward op.
    fn beside(&self, node: &Node, schema: &'static OpSchema, operands: &[Handle], attributes: Value) -> OpCall {
        let scope = Some(format!("{}.grad", self.graph.local_name(node.graph, &node.name)));
        OpCall {
            scope,
            location: node.location,
            source: node.source.clone(),
            ..OpCall::new(schema, operands, attributes)
        }
    }
}
