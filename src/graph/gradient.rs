//! What an op sees while autodiff passes through it.

use serde_json::Value;

use super::{Graph, GraphId, Handle, Location, Node, OpCall, OpSchema, Operands, TensorId, TensorKind};
use crate::error::Result;
use crate::tensor::{HostTensor, Spec};

/// Adds a call to a graph, and gives its first output.
pub type AddOp<'a> = &'a mut dyn FnMut(&mut Graph, OpCall) -> Result<Handle>;

pub struct Backward<'a> {
    add_op: AddOp<'a>,
    graph: &'a mut Graph,
    forward: &'a Node,
    output_gradients: Vec<Option<Handle>>,
    wanted: &'a [bool],
    contributions: Vec<(TensorId, Handle)>,
}

impl<'a> Backward<'a> {
    /// Differentiates one op. `wanted` says, by tensor, which gradients are needed.
    ///
    /// Gives each wanted operand's share of its gradient.
    pub fn through(
        graph: &'a mut Graph,
        forward: &'a Node,
        output_gradients: Vec<Option<Handle>>,
        wanted: &'a [bool],
        add_op: AddOp<'a>,
    ) -> Result<Vec<(TensorId, Handle)>> {
        let mut backward = Self { add_op, graph, forward, output_gradients, wanted, contributions: Vec::new() };
        forward.op.gradient(&mut backward)?;
        Ok(backward.contributions)
    }

    pub fn input(&self, position: usize) -> Handle {
        self.graph.handle(self.forward.inputs[position])
    }

    pub fn optional_input(&self, position: usize) -> Option<Handle> {
        self.forward.inputs.get(position).map(|&id| self.graph.handle(id))
    }

    pub fn inputs(&self) -> Operands<Handle> {
        self.forward.inputs.map(|&id| self.graph.handle(id))
    }

    /// Whether an operand was given, and its gradient is needed.
    pub fn wants(&self, position: usize) -> bool {
        self.forward.inputs.get(position).is_some_and(|input| self.wanted[input.index()])
    }

    pub fn output(&self, position: usize) -> Handle {
        self.graph.handle(self.forward.outputs[position])
    }

    pub fn spec(&self, tensor: Handle) -> Spec {
        self.graph.tensor(tensor.id).spec.clone()
    }

    pub fn location(&self, tensor: Handle) -> Location {
        self.graph.tensor(tensor.id).location.unwrap_or(self.forward.location)
    }

    /// The forward op's attributes, for a gradient op that takes the same.
    pub fn attributes(&self) -> Value {
        Value::Object(self.forward.attributes.clone())
    }

    /// The gradient of an output, if anything depends on it.
    pub fn output_gradient(&self, position: usize) -> Option<Handle> {
        self.output_gradients[position]
    }

    /// The gradient of the result of an op that has only one.
    pub fn dy(&self) -> Handle {
        self.output_gradient(0).expect("autodiff visits only ops with a gradient on some output")
    }

    /// Passes a gradient to an operand. `make` runs only if that gradient is needed.
    pub fn give(&mut self, position: usize, make: impl FnOnce(&mut Self) -> Result<Handle>) -> Result<()> {
        if self.wants(position) {
            let gradient = make(self)?;
            self.contributions.push((self.forward.inputs[position], gradient));
        }
        Ok(())
    }

    pub fn op(&mut self, schema: &'static OpSchema, operands: &[Handle], attributes: Value) -> Result<Handle> {
        self.add(OpCall::new(schema, operands, attributes))
    }

    /// Adds an op that takes its scope, place and source line from the forward op.
    pub fn add(&mut self, call: OpCall) -> Result<Handle> {
        self.add_at(self.forward.location, call)
    }

    pub fn add_at(&mut self, location: Location, call: OpCall) -> Result<Handle> {
        let scope = Some(self.scope());
        let call = OpCall { scope, location, source: self.forward.source.clone(), ..call };
        (self.add_op)(self.graph, call)
    }

    /// As [`Self::add`], but gives all of the op's outputs.
    pub fn add_all(&mut self, call: OpCall) -> Result<Vec<Handle>> {
        let first = self.add(call)?;
        let producer = self.graph.tensor(first.id).producer;
        Ok(producer.iter().flat_map(|&node| &self.graph.node(node).outputs).map(|&id| self.graph.handle(id)).collect())
    }

    pub fn constant(&mut self, value: HostTensor) -> Result<Handle> {
        let name = self.graph.unique_name(Some(&self.scope()), "constant");
        self.graph.add_tensor(&name, TensorKind::Constant, value.spec().clone(), Some(value))
    }

    fn scope(&self) -> String {
        format!("{}.grad", self.graph.local_name(self.forward.graph, &self.forward.name))
    }
}

impl Graph {
    /// By tensor: whether it is one of `sources`, or follows from one through floats alone, and through no op of the kind `stop`.
    pub fn float_dependents(&self, subgraph: GraphId, sources: &[TensorId], stop: &OpSchema) -> Vec<bool> {
        let mut depends = vec![false; self.tensors().len()];
        sources.iter().for_each(|source| depends[source.index()] = true);
        for node in self.subgraph(subgraph).nodes.iter().map(|&id| self.node(id)) {
            let follows = !node.is(stop) && node.inputs.present().any(|input| depends[input.index()]);
            for &output in &node.outputs {
                depends[output.index()] |= follows && self.tensor(output).spec.dtype.is_float();
            }
        }
        depends
    }
}
