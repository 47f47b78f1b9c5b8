//! One node as a translation sees it: its inputs and outputs, and a way to add ops.

use serde_json::{Value, json};

use super::fold::Origin;
use super::importer::Importer;
use super::proto::{AttributeProto, NodeProto};
use crate::error::{Error, Result, bail, ensure, refusal};
use crate::graph::{Handle, OpCall, OpSchema, TensorKind};
use crate::ops;
use crate::tensor::shape::MAX_RANK;
use crate::tensor::{DType, HostTensor, Spec};

/// Restates an error in terms of the model, whose author never saw our ops.
pub fn blame(node: &NodeProto, index: usize, mut error: Error) -> Error {
    if error.place.path.is_some() {
        return error;
    }
    error.place.source = node.source();
    let at = error.place.source.as_ref().map(|source| format!(" at {source}")).filter(|at| !error.message.contains(at));
    error.message = format!("{}{}: {}", node.title(index), at.unwrap_or_default(), error.message);
    error.place.op = Some(node.label().to_owned());
    error.place.op_index = Some(index);
    error.at_path(format!("graph.node[{index}]"))
}

pub struct Node<'i, 'a> {
    pub importer: &'i mut Importer<'a>,
    pub proto: &'a NodeProto,
    pub(super) unread: Vec<&'a AttributeProto>,
    inputs_read: usize,
    scope: Option<String>,
    source: Option<String>,
}

impl<'i, 'a> Node<'i, 'a> {
    pub fn new(importer: &'i mut Importer<'a>, proto: &'a NodeProto) -> Self {
        let unread = proto.attribute.iter().collect();
        Self { importer, proto, unread, inputs_read: 0, scope: proto.scope(), source: proto.source() }
    }

    /// Refuses whatever the translation did not deal with.
    pub fn finish(&self, needed_outputs: &[&str]) -> Result<()> {
        if let [first, others @ ..] = &self.unread[..] {
            let others: String = others.iter().flat_map(|other| [", nor is ", &other.name]).collect();
            bail!(Unsupported, "attribute {} is not supported at opset {}{others}", first.name, self.opset());
        }
        let given = self.proto.input.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let expected = self.inputs_read;
        ensure!(given <= expected, InvalidGraph, "expected at most {expected} inputs, found {given}");
        let Importer { graph, sequences, .. } = &*self.importer;
        match needed_outputs.iter().find(|&name| graph.find(name).is_err() && !sequences.contains_key(name)) {
            Some(name) => bail!(InvalidGraph, "the op has no output to give the name \"{name}\""),
            None => Ok(()),
        }
    }

    pub fn opset(&self) -> i64 {
        self.importer.model.opset
    }

    pub fn input(&mut self, index: usize) -> Result<Handle> {
        self.optional_input(index)?.ok_or_else(|| missing_input(index))
    }

    pub fn input_name(&mut self, index: usize) -> Option<&'a str> {
        self.inputs_read = self.inputs_read.max(index + 1);
        self.proto.input.get(index).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn optional_input(&mut self, index: usize) -> Result<Option<Handle>> {
        self.input_name(index).map(|name| self.importer.tensor(name)).transpose()
    }

    /// All of its inputs, of which there must be at least one.
    pub fn inputs(&mut self) -> Result<Vec<Handle>> {
        (0..self.proto.input.len().max(1)).map(|index| self.input(index)).collect()
    }

    /// The values of an optional input that decides a shape. [`super::deciding`] must list it.
    pub fn known(&mut self, index: usize) -> Result<Option<HostTensor>> {
        let op_type = &self.proto.op_type;
        debug_assert!(super::deciding::positions(op_type).contains(&index), "{op_type} lacks {index} in deciding.rs");
        let tensor = self.optional_input(index)?;
        tensor.map(|tensor| self.importer.folder.value(&self.importer.graph, tensor.id)).transpose()
    }

    pub fn known_ints(&mut self, index: usize) -> Result<Option<Vec<i64>>> {
        let Some(value) = self.known(index)? else { return Ok(None) };
        let spec = value.spec();
        ensure!(!spec.dtype.is_float(), TypeMismatch, "input {index} must hold integers, found {spec}");
        Ok(Some(match spec.dtype {
            DType::Int64 => value.bytes().chunks_exact(8).map(bytemuck::pod_read_unaligned).collect(),
            _ => value.values().map(|value| value as i64).collect(),
        }))
    }

    pub fn known_floats(&mut self, index: usize) -> Result<Option<Vec<f64>>> {
        Ok(self.known(index)?.map(|value| value.values().collect()))
    }

    /// The values of an input that is small and follows from constants and sizes alone.
    pub fn constant(&mut self, index: usize) -> Result<Option<HostTensor>> {
        let tensor = self.optional_input(index)?;
        Ok(tensor.and_then(|tensor| self.importer.folder.cheap_value(&self.importer.graph, tensor.id, Origin::Shapes)))
    }

    /// [`Self::known_ints`] of an input that must be there.
    pub fn sizes(&mut self, index: usize) -> Result<Vec<i64>> {
        self.known_ints(index)?.ok_or_else(|| missing_input(index))
    }

    /// The `axes` of a node, which later opsets give as its second input.
    pub fn axes(&mut self, as_input: bool) -> Result<Option<Vec<i64>>> {
        let axes = if as_input { self.known_ints(1)? } else { self.ints("axes")?.map(<[i64]>::to_vec) };
        let count = axes.as_ref().map_or(0, Vec::len);
        ensure!(count <= MAX_RANK, TooLarge, "a tensor may have {MAX_RANK} axes, found {count}");
        Ok(axes)
    }

    /// The name of an output, if the model wants that output.
    pub fn output(&self, index: usize) -> Option<&'a str> {
        self.proto.output.get(index).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn spec(&self, tensor: Handle) -> Spec {
        self.importer.graph.tensor(tensor.id).spec.clone()
    }

    /// Helper ops and tensors are named under the node, so a profile shows where they came from.
    fn prefix(&self) -> &'a str {
        if self.proto.name.is_empty() { self.output(0).unwrap_or_default() } else { &self.proto.name }
    }

    fn add(&mut self, mut call: OpCall) -> Result<Vec<Handle>> {
        (call.scope, call.source) = (self.scope.clone(), self.source.clone());
        if call.outputs.is_empty() {
            let prefix = self.prefix();
            call.outputs.push(self.importer.graph.unique_name(Some(prefix), call.schema.outputs[0].name));
        }
        self.importer.graph.add_op(call)
    }

    /// Adds the op that does the node's work, under the node's name.
    pub fn main_call(&mut self, mut call: OpCall) -> Result<Vec<Handle>> {
        let name = &self.proto.name;
        if self.importer.graph.find_node(name).is_some() {
            return self.helper_call(call);
        }
        call.name = Some(name.clone()).filter(|name| !name.is_empty());
        self.add(call)
    }

    pub fn helper_call(&mut self, mut call: OpCall) -> Result<Vec<Handle>> {
        let prefix = self.prefix();
        let Importer { graph, node_names, helper_names, .. } = &mut *self.importer;
        let is_taken = |name: &str| graph.find_node(name).is_some() || node_names.contains(name);
        call.name = Some(helper_names.first_free(Some(prefix), call.schema.name, is_taken));
        self.add(call)
    }

    /// [`Self::main_call`], where `result` names the first output.
    pub fn main_op(
        &mut self,
        schema: &'static OpSchema,
        operands: &[Handle],
        attributes: Value,
        result: Option<&str>,
    ) -> Result<Vec<Handle>> {
        let mut call = OpCall::new(schema, operands, attributes);
        call.outputs.extend(result.map(str::to_owned));
        self.main_call(call)
    }

    /// Adds the one op of a node, whose outputs are the node's in the same order.
    pub fn all_outputs(&mut self, schema: &'static OpSchema, operands: &[Handle], attributes: Value) -> Result<()> {
        let mut call = OpCall::new(schema, operands, attributes);
        call.outputs.clone_from(&self.proto.output);
        while call.outputs.pop_if(|name| name.is_empty()).is_some() {}
        self.main_call(call).map(drop)
    }

    /// Adds the one op of a node with one output.
    pub fn only_op(&mut self, schema: &'static OpSchema, operands: &[Handle], attributes: Value) -> Result<()> {
        self.main_op(schema, operands, attributes, self.output(0)).map(drop)
    }

    pub fn helper_op(
        &mut self,
        schema: &'static OpSchema,
        operands: &[Handle],
        attributes: Value,
        result: Option<&str>,
    ) -> Result<Handle> {
        let mut call = OpCall::new(schema, operands, attributes);
        call.outputs.extend(result.map(str::to_owned));
        Ok(self.helper_call(call)?[0])
    }

    /// A helper op with no attributes.
    pub fn step(&mut self, schema: &'static OpSchema, operands: &[Handle]) -> Result<Handle> {
        self.helper_op(schema, operands, Value::Null, None)
    }

    /// Makes a tensor the node's one output, in the given type.
    pub fn give_as(&mut self, tensor: Handle, dtype: DType) -> Result<()> {
        let tensor = self.cast(tensor, dtype)?;
        self.give(0, tensor)
    }

    /// Makes a tensor one of the node's outputs, if the model wants that. It costs nothing.
    pub fn give(&mut self, index: usize, tensor: Handle) -> Result<()> {
        let Some(name) = self.output(index) else { return Ok(()) };
        self.main_op(&ops::RESHAPE, &[tensor], json!({ "shape": self.spec(tensor).shape }), Some(name)).map(drop)
    }

    pub fn scalar(&mut self, name: &str, dtype: DType, value: f64) -> Result<Handle> {
        self.helper_constant(name, HostTensor::from_f64(Spec::new(dtype, []), &[value])?)
    }

    /// Adds nothing if the tensor has this shape and needs no name.
    pub fn reshape(&mut self, tensor: Handle, shape: &[u64], result: Option<&str>) -> Result<Handle> {
        if result.is_none() && self.spec(tensor).shape == shape {
            return Ok(tensor);
        }
        self.helper_op(&ops::RESHAPE, &[tensor], json!({ "shape": shape }), result)
    }

    /// Adds nothing if the tensor has this type.
    pub fn cast(&mut self, tensor: Handle, dtype: DType) -> Result<Handle> {
        if self.spec(tensor).dtype == dtype {
            return Ok(tensor);
        }
        self.helper_op(&ops::CAST, &[tensor], json!({ "data_type": dtype }), None)
    }

    pub fn helper_constant(&mut self, name: &str, value: HostTensor) -> Result<Handle> {
        let prefix = self.prefix();
        let name = self.importer.graph.unique_name(Some(prefix), name);
        self.importer.graph.add_tensor(&name, TensorKind::Constant, value.spec().clone(), Some(value))
    }
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| refusal!(InvalidAttribute, "attribute {name} is missing"))
}

fn missing_input(index: usize) -> Error {
    refusal!(InvalidGraph, "input {index} is missing")
}
