//! What a composite op writes its parts into.

use serde_json::{Value, json};

use crate::error::Result;
use crate::graph::{Graph, Handle, OpCall, OpSchema, Operands, TensorKind};
use crate::ops::{ARANGE, CAST, CONCAT, EXPAND, RESHAPE, SLICE, TRANSPOSE, WHERE};
use crate::tensor::{DType, HostTensor, Spec};

pub struct Sketch {
    pub(super) graph: Graph,
    pub inputs: Operands<Handle>,
}

impl Sketch {
    pub(super) fn new(specs: &Operands<Spec>) -> Result<Self> {
        let mut graph = Graph::default();
        let inputs = specs.try_map(|spec| add_source(&mut graph, spec.clone(), None))?;
        Ok(Self { graph, inputs })
    }

    pub fn input(&self, position: usize) -> Handle {
        self.inputs[position]
    }

    pub fn optional_input(&self, position: usize) -> Option<Handle> {
        self.inputs.get(position).copied()
    }

    pub fn spec(&self, tensor: Handle) -> Spec {
        self.graph.tensor(tensor.id).spec.clone()
    }

    pub fn add(&mut self, call: OpCall) -> Result<Vec<Handle>> {
        // The place of a refusal is the user's op, which is added to it later.
        self.graph.add_op(call).map_err(|error| crate::Error { place: Default::default(), ..error })
    }

    /// Adds an op, and gives its first output.
    pub fn op(&mut self, schema: &'static OpSchema, operands: &[Handle], attributes: Value) -> Result<Handle> {
        Ok(self.add(OpCall::new(schema, operands, attributes))?[0])
    }

    /// An op with no attributes.
    pub fn step(&mut self, schema: &'static OpSchema, operands: &[Handle]) -> Result<Handle> {
        self.op(schema, operands, Value::Null)
    }

    /// An op of a tensor and a number of its type.
    pub fn with_scalar(&mut self, schema: &'static OpSchema, tensor: Handle, value: f64) -> Result<Handle> {
        let scalar = self.scalar(self.spec(tensor).dtype, value)?;
        self.step(schema, &[tensor, scalar])
    }

    pub fn constant(&mut self, value: HostTensor) -> Result<Handle> {
        add_source(&mut self.graph, value.spec().clone(), Some(value))
    }

    pub fn scalar(&mut self, dtype: DType, value: f64) -> Result<Handle> {
        self.constant(HostTensor::from_f64(Spec::new(dtype, []), &[value])?)
    }

    /// Adds nothing if the tensor has this shape.
    pub fn reshape(&mut self, tensor: Handle, shape: &[u64]) -> Result<Handle> {
        if self.spec(tensor).shape == shape {
            Ok(tensor)
        } else {
            self.op(&RESHAPE, &[tensor], json!({ "shape": shape }))
        }
    }

    /// Adds nothing if the tensor has this type.
    pub fn cast(&mut self, tensor: Handle, dtype: DType) -> Result<Handle> {
        if self.spec(tensor).dtype == dtype {
            Ok(tensor)
        } else {
            self.op(&CAST, &[tensor], json!({ "data_type": dtype }))
        }
    }

    /// Adds nothing if the order is the tensor's own.
    pub fn transpose(&mut self, tensor: Handle, order: &[usize]) -> Result<Handle> {
        if order.is_sorted() { Ok(tensor) } else { self.op(&TRANSPOSE, &[tensor], json!({ "permutation": order })) }
    }

    pub fn slice(&mut self, tensor: Handle, axis: usize, begin: u64, end: u64) -> Result<Handle> {
        self.op(&SLICE, &[tensor], json!({ "axis": axis, "start": begin, "stop": end }))
    }

    /// Adds nothing if the tensor has this shape.
    pub fn spread(&mut self, tensor: Handle, shape: &[u64]) -> Result<Handle> {
        if self.spec(tensor).shape == shape {
            Ok(tensor)
        } else {
            self.op(&EXPAND, &[tensor], json!({ "shape": shape }))
        }
    }

    pub fn joined(&mut self, tensors: &[Handle], axis: usize) -> Result<Handle> {
        if let [only] = tensors { Ok(*only) } else { self.op(&CONCAT, tensors, json!({ "axis": axis })) }
    }

    pub fn reversed(&mut self, tensor: Handle, axis: usize) -> Result<Handle> {
        self.op(&SLICE, &[tensor], json!({ "axis": axis, "step": -1 }))
    }

    /// The integers from `first` on, in row-major order.
    pub fn counting(&mut self, dtype: DType, first: i64, shape: &[u64]) -> Result<Handle> {
        let stop = first + shape.iter().product::<u64>() as i64;
        let numbers = self.op(&ARANGE, &[], json!({ "start": first, "stop": stop, "dtype": dtype }))?;
        self.reshape(numbers, shape)
    }

    /// The tensor, with a number in the place of the elements where the condition holds.
    pub fn replaced(&mut self, tensor: Handle, condition: Handle, value: f64) -> Result<Handle> {
        let value = self.scalar(self.spec(tensor).dtype, value)?;
        self.step(&WHERE, &[condition, value, tensor])
    }

    /// The tensor where the condition holds, and zeros elsewhere.
    pub fn masked(&mut self, tensor: Handle, condition: Handle) -> Result<Handle> {
        let zero = self.scalar(self.spec(tensor).dtype, 0.0)?;
        self.step(&WHERE, &[condition, tensor, zero])
    }
}

/// A constant if there is data, and else an input.
pub(super) fn add_source(graph: &mut Graph, spec: Spec, data: Option<HostTensor>) -> Result<Handle> {
    let (name, kind) =
        (graph.unique_name(None, "t"), if data.is_some() { TensorKind::Constant } else { TensorKind::Input });
    graph.add_tensor(&name, kind, spec, data)
}
