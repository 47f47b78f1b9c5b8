//! One node as a translation sees it: its inputs and attributes, and a way to add ops.

use serde_json::{Value, json};

use super::importer::Importer;
use super::proto::{AttributeProto, NodeProto, TensorProto};
use crate::error::{Error, Result, bail, ensure, refusal};
use crate::graph::{Handle, OpCall, OpSchema, TensorKind, float_to_json};
use crate::ops;
use crate::tensor::{DType, HostTensor, Spec};

/// `AttributeProto.AttributeType`.
#[derive(Debug, Clone, Copy)]
enum Kind {
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Floats = 6,
    Ints = 7,
}

/// Restates an error in terms of the model, whose author never saw our ops.
pub fn blame(node: &NodeProto, index: usize, mut error: Error) -> Error {
    if error.place.path.is_some() {
        return error;
    }
    let name = if node.name.is_empty() { index.to_string() } else { format!("\"{}\"", node.name) };
    error.message = format!("{} node {name}: {}", node.op_type, error.message);
    error.place.op = Some(if node.name.is_empty() { &node.op_type } else { &node.name }.clone());
    error.place.op_index = Some(index);
    error.at_path(format!("graph.node[{index}]"))
}

pub struct Node<'i, 'a> {
    pub importer: &'i mut Importer<'a>,
    pub proto: &'a NodeProto,
    unread: Vec<&'a AttributeProto>,
    inputs_read: usize,
}

impl<'i, 'a> Node<'i, 'a> {
    pub fn new(importer: &'i mut Importer<'a>, proto: &'a NodeProto) -> Self {
        Self { importer, proto, unread: proto.attribute.iter().collect(), inputs_read: 0 }
    }

    /// Refuses whatever the translation did not deal with.
    pub fn finish(&self) -> Result<()> {
        if let Some(attribute) = self.unread.first() {
            bail!(Unsupported, "attribute {} is not supported at opset {}", attribute.name, self.opset());
        }
        let (expected, found) = (self.inputs_read, self.proto.input.len());
        ensure!(found <= expected, InvalidGraph, "expected at most {expected} inputs, found {found}");
        let is_made = |name: &&String| name.is_empty() || self.importer.graph.find(name).is_ok();
        match self.proto.output.iter().find(|name| !is_made(name)) {
            Some(name) => bail!(InvalidGraph, "the op has no output to give the name \"{name}\""),
            None => Ok(()),
        }
    }

    pub fn opset(&self) -> i64 {
        self.importer.model.opset
    }

    fn input_name(&mut self, index: usize) -> Option<&'a str> {
        self.inputs_read = self.inputs_read.max(index + 1);
        self.proto.input.get(index).map(String::as_str).filter(|name| !name.is_empty())
    }

    fn required_input_name(&mut self, index: usize) -> Result<&'a str> {
        self.input_name(index).ok_or_else(|| refusal!(InvalidGraph, "input {index} is missing"))
    }

    pub fn input(&mut self, index: usize) -> Result<Handle> {
        let name = self.required_input_name(index)?;
        self.importer.tensor(name)
    }

    pub fn optional_input(&mut self, index: usize) -> Result<Option<Handle>> {
        self.input_name(index).map(|name| self.importer.tensor(name)).transpose()
    }

    /// The values of an input that decides a shape.
    pub fn sizes(&mut self, index: usize) -> Result<Vec<i64>> {
        let name = self.required_input_name(index)?;
        self.importer.sizes(name)
    }

    /// The `axes` of a node, which later opsets give as its second input.
    pub fn axes(&mut self, as_input: bool) -> Result<Option<Vec<i64>>> {
        if !as_input {
            return Ok(self.ints("axes")?.map(<[i64]>::to_vec));
        }
        self.input_name(1).map(|name| self.importer.sizes(name)).transpose()
    }

    /// The name of an output, if the model wants that output.
    pub fn output(&self, index: usize) -> Option<&'a str> {
        self.proto.output.get(index).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn spec(&self, tensor: Handle) -> Spec {
        self.importer.graph.tensor(tensor.id).spec.clone()
    }

    fn attribute(&mut self, name: &str, kind: Kind) -> Result<Option<&'a AttributeProto>> {
        let Some(position) = self.unread.iter().position(|attribute| attribute.name == name) else { return Ok(None) };
        let attribute = self.unread.remove(position);
        ensure!(attribute.kind == kind as i32, InvalidAttribute, "attribute {name} must be of type {kind:?}");
        Ok(Some(attribute))
    }

    /// Accepts attributes that cannot affect the result.
    pub fn ignore(&mut self, names: &[&str]) {
        self.unread.retain(|attribute| !names.contains(&attribute.name.as_str()));
    }

    pub fn int(&mut self, name: &str) -> Result<Option<i64>> {
        Ok(self.attribute(name, Kind::Int)?.map(|attribute| attribute.i))
    }

    pub fn ints(&mut self, name: &str) -> Result<Option<&'a [i64]>> {
        Ok(self.attribute(name, Kind::Ints)?.map(|attribute| &attribute.ints[..]))
    }

    pub fn float(&mut self, name: &str) -> Result<Option<f32>> {
        Ok(self.attribute(name, Kind::Float)?.map(|attribute| attribute.f))
    }

    pub fn floats(&mut self, name: &str) -> Result<Option<&'a [f32]>> {
        Ok(self.attribute(name, Kind::Floats)?.map(|attribute| &attribute.floats[..]))
    }

    pub fn string(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.attribute(name, Kind::String)?.map(|attribute| String::from_utf8_lossy(&attribute.s).into_owned()))
    }

    pub fn stored_tensor(&mut self, name: &str) -> Result<Option<&'a TensorProto>> {
        Ok(self.attribute(name, Kind::Tensor)?.and_then(|attribute| attribute.t.as_deref()))
    }

    /// A float attribute as an op takes it.
    pub fn number(&mut self, name: &str, default: f64) -> Result<Value> {
        Ok(float_to_json(self.float(name)?.map_or(default, f64::from)))
    }

    /// Helper ops and tensors are named under the node, so a profile shows where they came from.
    fn scope(&self) -> &'a str {
        if self.proto.name.is_empty() { self.output(0).unwrap_or_default() } else { &self.proto.name }
    }

    /// Adds the op that does the node's work, under the node's name. `result` names its first output.
    pub fn main_op(
        &mut self,
        schema: &'static OpSchema,
        operands: &[Handle],
        attributes: Value,
        result: Option<&str>,
    ) -> Result<Vec<Handle>> {
        let (graph, name) = (&mut self.importer.graph, &self.proto.name);
        let mut call = OpCall::new(schema, operands, attributes);
        call.name = Some(name.clone()).filter(|name| !name.is_empty() && graph.find_node(name).is_none());
        call.outputs.extend(result.map(str::to_owned));
        graph.add_op(call)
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
        call.scope = Some(self.scope().to_owned());
        call.outputs.extend(result.map(str::to_owned));
        Ok(self.importer.graph.add_op(call)?[0])
    }

    /// A helper op with no attributes.
    pub fn step(&mut self, schema: &'static OpSchema, operands: &[Handle]) -> Result<Handle> {
        self.helper_op(schema, operands, Value::Null, None)
    }

    /// Makes a tensor the node's one output, in the given type.
    pub fn give_as(&mut self, tensor: Handle, dtype: DType) -> Result<()> {
        let tensor = self.cast(tensor, dtype)?;
        self.only_op(&ops::RESHAPE, &[tensor], json!({ "shape": self.spec(tensor).shape }))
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
        let scope = self.scope();
        let name = self.importer.graph.unique_name(Some(scope), name);
        self.importer.graph.add_tensor(&name, TensorKind::Constant, value.spec().clone(), Some(value))
    }
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| refusal!(InvalidAttribute, "attribute {name} is missing"))
}
