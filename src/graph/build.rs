//! Adding to a graph. Every check comes before the first change, so a refusal changes nothing.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::{
    Attributes, Control, Graph, GraphId, Handle, Location, Node, NodeId, Op, OpSchema, Operands, Relocation, Tensor,
    TensorId, TensorKind, in_op,
};
use crate::error::{Result, ensure, refusal};
use crate::spelling;
use crate::tensor::{HostTensor, Spec};
use crate::tile::Mapping;

/// Of all the graphs of a program together.
const MAX_OPS: usize = 250_000;
/// One `split` makes thousands.
const MAX_TENSORS: usize = 500_000;

pub fn check_op_count(count: usize) -> Result<()> {
    ensure!(count <= MAX_OPS, TooLarge, "a program may have {MAX_OPS} ops, and this one has more");
    Ok(())
}

/// A request to add one op.
#[derive(Clone)]
pub struct OpCall {
    pub schema: &'static OpSchema,
    /// Operands by their names in the schema. A variadic one is named once for each tensor.
    pub inputs: Vec<(String, Handle)>,
    pub attributes: Map<String, Value>,
    /// Exact names for the leading outputs. The others, and empty ones, get PopXL's ids.
    pub outputs: Vec<String>,
    pub name: Option<String>,
    pub scope: Option<String>,
    pub location: Location,
    pub after: Vec<NodeId>,
    pub source: Option<String>,
}

impl OpCall {
    /// A call with its operands in the schema's order, and `attributes` as a JSON object.
    pub fn new(schema: &'static OpSchema, operands: &[Handle], attributes: Value) -> Self {
        let further = schema.operands.last().filter(|operand| operand.variadic).into_iter().cycle();
        let names = schema.operands.iter().chain(further).map(|operand| operand.name.to_owned());
        Self {
            schema,
            inputs: names.zip(operands.iter().copied()).collect(),
            attributes: match attributes {
                Value::Object(attributes) => attributes,
                _ => Map::new(),
            },
            outputs: Vec::new(),
            name: None,
            scope: None,
            location: Location::default(),
            after: Vec::new(),
            source: None,
        }
    }

    /// A call of a node's op on other tensors, with its names and its place left open.
    pub fn like(node: &Node, copy_of: &dyn Fn(TensorId) -> Handle) -> Self {
        let operands = node.inputs.positions();
        Self {
            inputs: operands
                .map(|(position, &id)| (node.schema.operand(position).name.to_owned(), copy_of(id)))
                .collect(),
            scope: node.scope.clone(),
            source: node.source.clone(),
            ..Self::new(node.schema, &[], node.attributes.clone().into())
        }
    }

    /// Adds an operand by name, if there is one to add.
    pub fn with(mut self, operand: &str, tensor: Option<Handle>) -> Self {
        self.inputs.extend(tensor.map(|tensor| (operand.to_owned(), tensor)));
        self
    }
}

impl Graph {
    /// Adds an input, variable or constant under exactly this name; see [`Graph::unique_name`].
    pub fn add_tensor(&mut self, name: &str, kind: TensorKind, spec: Spec, data: Option<HostTensor>) -> Result<Handle> {
        let check = || {
            self.check_name_is_free(name)?;
            spec.check_limits()?;
            ensure!(kind != TensorKind::Result, InvalidGraph, "only an op can make a result");
            self.check_open(self.current)?;
            ensure!(
                kind != TensorKind::Variable || self.current == GraphId::MAIN,
                InvalidGraph,
                "only the main graph can hold a variable; pass it to this graph as an input"
            );
            if let Some(data) = &data {
                ensure!(
                    kind != TensorKind::Input,
                    InvalidGraph,
                    "an input has no data; make it a variable or a constant"
                );
                ensure!(*data.spec() == spec, ShapeMismatch, "expected data of {spec}, found {}", data.spec());
            }
            Ok(())
        };
        check().map_err(|error: crate::Error| error.in_tensor(name))?;
        let id = self.push_tensor(name.to_owned(), kind, spec);
        self.tensors[id.index()].data = data;
        self.subgraphs[self.current.index()].inputs.extend((kind == TensorKind::Input).then_some(id));
        Ok(self.handle(id))
    }

    /// Checks an op, infers its outputs and adds it.
    pub fn add_op(&mut self, call: OpCall) -> Result<Vec<Handle>> {
        check_op_count(self.nodes.len() + 1)?;
        let (id, schema) = (NodeId::new(self.nodes.len()), call.schema);
        let name = call.name.clone().unwrap_or_else(|| self.unique_op_name(call.scope.as_deref(), schema.name));
        let place = (self.current, self.subgraph(self.current).nodes.len());
        let (mut node, specs, moved) = self
            .check_call(&name, &call)
            .map_err(|error| in_op(error, &name, schema, place, call.source.as_deref()))?;

        self.locate_operands(&node, moved);
        self.connect(id, &node);
        self.reserve_names(call.outputs.iter().cloned(), []);
        let scope = call.scope.as_deref();
        for (index, spec) in specs.into_iter().enumerate() {
            let location = moved.map_or_else(|| self.result_location(&node, index), |moved| moved.to);
            let name = match call.outputs.get(index) {
                Some(given) if !given.is_empty() => given.clone(),
                _ if schema.in_place => {
                    let written = self.local_name(self.current, &self.tensor(node.inputs[0]).name);
                    self.unique_name(scope, &format!("{}_{written}", schema.name))
                }
                _ if moved.is_some_and(|moved| moved.from.ipu != moved.to.ipu) => {
                    let copied = self.local_name(self.current, &self.tensor(node.inputs[0]).name);
                    self.unique_name(None, &format!("{copied}_c{}", location.ipu))
                }
                _ => self.unique_name(scope, schema.outputs[index.min(schema.outputs.len() - 1)].name),
            };
            node.outputs.push(self.push_result(name, spec, id, location));
        }
        let handles = node.outputs.iter().map(|&output| self.handle(output)).collect();
        self.node_ids.insert(name, id);
        self.nodes.push(node);
        Ok(handles)
    }

    /// Makes a tensor an output of the current graph. In the main graph, doing so twice changes nothing.
    pub fn add_output(&mut self, tensor: Handle) -> Result<()> {
        let id = self.check_in_graph("the output", tensor)?;
        if self.current != GraphId::MAIN {
            return self.add_subgraph_output(id);
        }
        if !std::mem::replace(&mut self.tensors[id.index()].is_output, true) {
            self.subgraphs[0].outputs.push(id);
        }
        Ok(())
    }

    /// Fixes where a tensor's elements live. Tile numbers are checked against the target later.
    pub fn set_mapping(&mut self, tensor: Handle, mapping: Mapping) -> Result<()> {
        let id = self.check_in_program("the mapped tensor", tensor)?;
        let tensor = &mut self.tensors[id.index()];
        mapping.check(&tensor.spec).map_err(|error| error.in_tensor(&tensor.name))?;
        tensor.mapping = Some(mapping);
        Ok(())
    }

    /// Swaps a variable's or constant's data for data of the same type and shape, or for none.
    pub fn replace_data(&mut self, id: TensorId, data: Option<HostTensor>) -> Option<HostTensor> {
        std::mem::replace(&mut self.tensors[id.index()].data, data)
    }

    /// A copy with ops of its own, which can go to another thread than this graph's.
    pub fn unshared(&self) -> Result<Self> {
        let mut copy = self.clone();
        for node in &mut copy.nodes {
            node.op = self.build_op(node.schema, &node.attributes)?;
            // Some ops learn their formula from their operands.
            node.op.infer(&self.operand_specs(&node.inputs))?;
        }
        Ok(copy)
    }

    /// PopXL's `check_in_graph`.
    pub fn check_in_graph(&self, role: &str, tensor: Handle) -> Result<TensorId> {
        let id = self.check_in_program(role, tensor)?;
        let Tensor { name, graph, .. } = self.tensor(id);
        ensure!(
            *graph == self.current,
            NotInGraph,
            "{role} is not in the current graph: \"{name}\" is a tensor of another graph. Pass it as an input"
        );
        Ok(id)
    }

    fn check_in_program(&self, role: &str, tensor: Handle) -> Result<TensorId> {
        let belongs = tensor.graph == self.identity && tensor.id.index() < self.tensors.len();
        ensure!(belongs, NotInGraph, "{role} is not in the current graph: it is a tensor of another graph");
        Ok(tensor.id)
    }

    pub(super) fn build_op(&self, schema: &'static OpSchema, given: &Map<String, Value>) -> Result<Rc<dyn Op>> {
        (schema.build)(&Attributes::check(self, schema, given)?)
    }

    /// Gives the op's node, still without outputs, their types and shapes, and where a copy takes them.
    fn check_call(&self, name: &str, call: &OpCall) -> Result<(Node, Vec<Spec>, Option<Relocation>)> {
        ensure!(!name.is_empty(), InvalidGraph, "an op's name must not be empty");
        ensure!(!self.node_ids.contains_key(name), InvalidGraph, "the graph already has an op of this name");
        self.check_open(self.current)?;
        let is_earlier = |id: &NodeId| self.nodes.get(id.index()).is_some_and(|node| node.graph == self.current);
        ensure!(call.after.iter().all(is_earlier), InvalidGraph, "after must name earlier ops of the same graph");
        let inputs = self.resolve_operands(call)?;
        let op = self.build_op(call.schema, &call.attributes)?;
        let moved = op.relocation(inputs.get(0).and_then(|&first| self.tensor(first).location), call.location)?;
        let mut node = Node {
            name: name.to_owned(),
            schema: call.schema,
            control: op.control(),
            op,
            attributes: call.attributes.clone(),
            inputs,
            outputs: Vec::new(),
            scope: call.scope.clone(),
            location: moved.map_or(call.location, |moved| moved.label),
            is_relocation: moved.is_some(),
            after: call.after.clone(),
            source: call.source.clone(),
            graph: self.current,
            writes: Vec::new(),
        };
        self.check_callees(&node)?;
        // A callee may work on several IPUs.
        if node.control.is_none() {
            self.check_same_location(call.schema, &node.inputs)?;
        }
        let outputs = node.op.infer(&self.operand_specs(&node.inputs))?;
        outputs.iter().try_for_each(Spec::check_limits)?;
        node.writes = self.written_operands(&node)?;

        let (made, named) = (outputs.len(), call.outputs.len());
        ensure!(self.tensors.len() + made <= MAX_TENSORS, TooLarge, "a program may have {MAX_TENSORS} tensors");
        ensure!(named <= made, InvalidGraph, "expected at most {made} output names, found {named}");
        let mut seen = HashSet::new();
        for name in call.outputs.iter().filter(|name| !name.is_empty()) {
            self.check_name_is_free(name).map_err(|error| error.in_tensor(name))?;
            ensure!(seen.insert(name), InvalidGraph, "two outputs are named \"{name}\"");
        }
        Ok((node, outputs, moved))
    }

    /// Tells a new op's operands, graph, callees and stream about it.
    fn connect(&mut self, id: NodeId, node: &Node) {
        for &input in node.inputs.present() {
            let tensor = &mut self.tensors[input.index()];
            if tensor.consumers.last() != Some(&id) {
                tensor.consumers.push(id);
            }
        }
        node.writes.iter().for_each(|&position| self.tensors[node.inputs[position].index()].is_written = true);
        if let Some(Control::Load(stream) | Control::Store(stream)) = node.control {
            self.streams[stream.index()].is_used = true;
        }
        node.callees().iter().for_each(|callee| self.subgraphs[callee.index()].callers.push(id));
        let depth = node.callees().iter().map(|&callee| self.subgraph(callee).depth + 1).max().unwrap_or(0);
        let uses_streams = self.uses_streams(node);
        let own = &mut self.subgraphs[node.graph.index()];
        own.nodes.push(id);
        own.depth = own.depth.max(depth);
        own.uses_streams |= uses_streams;
    }

    fn resolve_operands(&self, call: &OpCall) -> Result<Operands<TensorId>> {
        let operands = call.schema.operands;
        let mut inputs = vec![None; operands.len()];
        for (name, tensor) in &call.inputs {
            let position = operands.iter().position(|operand| operand.name == name).ok_or_else(|| {
                let known: Vec<&str> = operands.iter().map(|operand| operand.name).collect();
                refusal!(InvalidGraph, "{}", spelling::unknown("operand", name, &known))
            })?;
            let tensor = Some(self.check_in_graph(&format!("operand {name}"), *tensor)?);
            if inputs[position].is_none() {
                inputs[position] = tensor;
            } else {
                ensure!(operands[position].variadic, InvalidGraph, "operand {name} takes one tensor, found several");
                inputs.push(tensor);
            }
        }
        for (operand, input) in operands.iter().zip(&inputs) {
            ensure!(operand.optional || input.is_some(), InvalidGraph, "operand {} is missing", operand.name);
        }
        Ok(Operands::new(inputs))
    }

    pub(super) fn check_name_is_free(&self, name: &str) -> Result<()> {
        ensure!(!name.is_empty(), InvalidGraph, "a tensor's name must not be empty");
        ensure!(!self.tensor_ids.contains_key(name), InvalidGraph, "the graph already has a tensor of this name");
        ensure!(!self.stream_ids.contains_key(name), InvalidGraph, "the graph already has a stream of this name");
        Ok(())
    }

    pub(super) fn push_result(&mut self, name: String, spec: Spec, producer: NodeId, location: Location) -> TensorId {
        let id = self.push_tensor(name, TensorKind::Result, spec);
        let tensor = &mut self.tensors[id.index()];
        (tensor.producer, tensor.location) = (Some(producer), Some(location));
        id
    }

    fn push_tensor(&mut self, name: String, kind: TensorKind, spec: Spec) -> TensorId {
        let id = TensorId::new(self.tensors.len());
        self.tensor_ids.insert(name.clone(), id);
        self.tensors.push(Tensor {
            name,
            kind,
            spec,
            data: None,
            mapping: None,
            producer: None,
            consumers: Vec::new(),
            location: None,
            graph: self.current,
            by_ref: false,
            is_written: false,
            is_output: false,
        });
        id
    }
}
