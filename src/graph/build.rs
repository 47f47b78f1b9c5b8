//! Adding to a graph. Every check comes before the first change, so a refusal changes nothing.

use std::rc::Rc;

use serde_json::{Map, Value};

use super::{Attributes, Graph, Handle, Location, Node, NodeId, Op, OpSchema, Operands, Tensor, TensorId, TensorKind};
use crate::error::{Result, bail, ensure, refusal};
use crate::tensor::{HostTensor, Spec};
use crate::tile::Mapping;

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

    /// Adds an operand by name, if there is one to add.
    pub fn with(mut self, operand: &str, tensor: Option<Handle>) -> Self {
        self.inputs.extend(tensor.map(|tensor| (operand.to_owned(), tensor)));
        self
    }
}

/// What the checks of a call found out.
struct Checked {
    op: Rc<dyn Op>,
    inputs: Operands<TensorId>,
    outputs: Vec<Spec>,
}

impl Graph {
    /// Adds an input, variable or constant under exactly this name; see [`Graph::unique_name`].
    pub fn add_tensor(&mut self, name: &str, kind: TensorKind, spec: Spec, data: Option<HostTensor>) -> Result<Handle> {
        let check = || {
            self.check_name_is_free(name)?;
            spec.check_limits()?;
            ensure!(kind != TensorKind::Result, InvalidGraph, "only an op can make a result");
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
        Ok(self.handle(id))
    }

    /// Checks an op, infers its outputs and adds it.
    pub fn add_op(&mut self, call: OpCall) -> Result<Vec<Handle>> {
        let id = NodeId::new(self.nodes.len());
        let (schema, scope) = (call.schema, call.scope.as_deref());
        let name = call.name.clone().unwrap_or_else(|| self.unique_op_name(scope, schema.name));
        let Checked { op, inputs, outputs: specs } = self
            .check_call(&name, &call)
            .map_err(|error| error.in_op(&name, schema.name, id.index(), call.source.as_deref()))?;

        for &input in inputs.present() {
            let tensor = &mut self.tensors[input.index()];
            tensor.location.get_or_insert(call.location);
            if tensor.consumers.last() != Some(&id) {
                tensor.consumers.push(id);
            }
        }
        self.reserve_names(call.outputs.iter().cloned(), []);
        let mut outputs = Vec::with_capacity(specs.len());
        for (index, spec) in specs.into_iter().enumerate() {
            let name = match call.outputs.get(index) {
                Some(given) if !given.is_empty() => given.clone(),
                _ if schema.in_place => {
                    self.unique_name(scope, &format!("{}_{}", schema.name, self.tensor(inputs[0]).name))
                }
                _ => self.unique_name(scope, schema.outputs[index.min(schema.outputs.len() - 1)].name),
            };
            let output = self.push_tensor(name, TensorKind::Result, spec);
            self.tensors[output.index()].producer = Some(id);
            self.tensors[output.index()].location = Some(call.location);
            outputs.push(output);
        }
        let handles = outputs.iter().map(|&output| self.handle(output)).collect();
        let OpCall { attributes, scope, location, after, source, .. } = call;
        self.node_ids.insert(name.clone(), id);
        self.nodes.push(Node { name, schema, op, attributes, inputs, outputs, scope, location, after, source });
        Ok(handles)
    }

    /// Makes a tensor an output. Marking it twice changes nothing.
    pub fn add_output(&mut self, tensor: Handle) -> Result<()> {
        let id = self.check_in_graph("the output", tensor)?;
        if !self.outputs.contains(&id) {
            self.outputs.push(id);
        }
        Ok(())
    }

    /// Fixes where a tensor's elements live. Tile numbers are checked against the target later.
    pub fn set_mapping(&mut self, tensor: Handle, mapping: Mapping) -> Result<()> {
        let id = self.check_in_graph("the mapped tensor", tensor)?;
        let tensor = &mut self.tensors[id.index()];
        mapping.check(&tensor.spec).map_err(|error| error.in_tensor(&tensor.name))?;
        tensor.mapping = Some(mapping);
        Ok(())
    }

    /// Swaps a variable's or constant's data for data of the same type and shape, or for none.
    pub fn replace_data(&mut self, id: TensorId, data: Option<HostTensor>) -> Option<HostTensor> {
        std::mem::replace(&mut self.tensors[id.index()].data, data)
    }

    /// PopXL's `check_in_graph`.
    pub fn check_in_graph(&self, role: &str, tensor: Handle) -> Result<TensorId> {
        let belongs = tensor.graph == self.identity && tensor.id.index() < self.tensors.len();
        ensure!(belongs, NotInGraph, "{role} is not in the current graph: it is a tensor of another graph");
        Ok(tensor.id)
    }

    fn check_call(&self, name: &str, call: &OpCall) -> Result<Checked> {
        ensure!(!name.is_empty(), InvalidGraph, "an op's name must not be empty");
        ensure!(!self.node_ids.contains_key(name), InvalidGraph, "the graph already has an op of this name");
        let is_earlier = |node: &NodeId| node.index() < self.nodes.len();
        ensure!(call.after.iter().all(is_earlier), InvalidGraph, "after must name earlier ops of the same graph");
        let inputs = self.resolve_operands(call)?;
        self.check_same_location(call.schema, &inputs)?;
        if call.schema.in_place {
            let written = self.tensor(inputs[0]);
            let (operand, name) = (call.schema.operands[0].name, &written.name);
            ensure!(
                written.kind != TensorKind::Constant,
                InvalidGraph,
                "{operand} is written in place, but \"{name}\" is a constant"
            );
        }
        let op = (call.schema.build)(&Attributes::check(call.schema, &call.attributes)?)?;
        let outputs = op.infer(&self.operand_specs(&inputs))?;
        outputs.iter().try_for_each(Spec::check_limits)?;

        let (made, named) = (outputs.len(), call.outputs.len());
        ensure!(named <= made, InvalidGraph, "expected at most {made} output names, found {named}");
        for (index, name) in call.outputs.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            self.check_name_is_free(name).map_err(|error| error.in_tensor(name))?;
            ensure!(!call.outputs[..index].contains(name), InvalidGraph, "two outputs are named \"{name}\"");
        }
        Ok(Checked { op, inputs, outputs })
    }

    fn resolve_operands(&self, call: &OpCall) -> Result<Operands<TensorId>> {
        let operands = call.schema.operands;
        let mut inputs = vec![None; operands.len()];
        for (name, tensor) in &call.inputs {
            let position = operands.iter().position(|operand| operand.name == name).ok_or_else(|| {
                let known: Vec<&str> = operands.iter().map(|operand| operand.name).collect();
                refusal!(InvalidGraph, "unknown operand \"{name}\"; the operands are: {}", known.join(", "))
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

    /// PopXL's `check_tensor_ipu_and_tile_set`. Tensors with no place yet are skipped.
    fn check_same_location(&self, schema: &OpSchema, inputs: &Operands<TensorId>) -> Result<()> {
        let mut placed = inputs.positions().filter_map(|(position, &input)| {
            let (operand, tensor) = (schema.operand(position), self.tensor(input));
            Some((format!("{} (\"{}\")", operand.name, tensor.name), tensor.location?))
        });
        let Some((first, here)) = placed.next() else { return Ok(()) };
        for (other, there) in placed {
            if here.ipu != there.ipu {
                bail!(PlacementMismatch, "{first} and {other} are on different IPUs, {} and {}", here.ipu, there.ipu);
            }
            if here.tile_set != there.tile_set {
                bail!(
                    PlacementMismatch,
                    "{first} and {other} are on different tile sets: one on the compute tiles, one on the I/O tiles"
                );
            }
        }
        Ok(())
    }

    fn check_name_is_free(&self, name: &str) -> Result<()> {
        ensure!(!name.is_empty(), InvalidGraph, "a tensor's name must not be empty");
        ensure!(!self.tensor_ids.contains_key(name), InvalidGraph, "the graph already has a tensor of this name");
        Ok(())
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
        });
        id
    }
}
