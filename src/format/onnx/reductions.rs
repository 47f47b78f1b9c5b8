//! The translations of reductions, softmax and global pooling.

use serde_json::{Value, json};

use super::node::Node;
use crate::error::{Result, ensure};
use crate::graph::{Handle, OpSchema};
use crate::ops;
use crate::tensor::DType;

/// The operand, and our attributes. The axes became an input at opset 13 for sums, and 18 for the rest.
fn read(node: &mut Node<'_, '_>) -> Result<(Handle, Value)> {
    let t = node.input(0)?;
    let as_input = node.opset() >= if node.proto.op_type == "ReduceSum" { 13 } else { 18 };
    let axes = node.axes(as_input)?.unwrap_or_default();
    let none_means_none = as_input && node.int("noop_with_empty_axes")?.unwrap_or(0) != 0;
    let axes = Some(axes).filter(|axes| !axes.is_empty() || none_means_none);
    Ok((t, json!({ "axis": axes, "keepdims": node.int("keepdims")?.unwrap_or(1) != 0 })))
}

pub fn plain(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let (t, attributes) = read(node)?;
    node.only_op(schema, &[t], attributes)
}

/// The type in which the steps of a composed reduction neither overflow nor truncate.
fn roomy(dtype: DType, needs_float: bool) -> DType {
    if needs_float && !dtype.is_float() { DType::Float64 } else { dtype.arithmetic() }
}

/// A sum with an op before it and one after. The first gets the operand for each of its own.
pub fn composed(
    node: &mut Node<'_, '_>,
    before: Option<&'static OpSchema>,
    after: Option<&'static OpSchema>,
) -> Result<()> {
    let (t, attributes) = read(node)?;
    let dtype = node.spec(t).dtype;
    let t = node.cast(t, roomy(dtype, after.is_some()))?;
    let terms = before.map_or(Ok(t), |schema| node.step(schema, &vec![t; schema.operands.len()]))?;
    let sum = node.helper_op(&ops::SUM, &[terms], attributes, None)?;
    let result = after.map_or(Ok(sum), |schema| node.step(schema, &[sum]))?;
    node.give_as(result, dtype)
}

/// The largest element is taken off first, unless it is infinite.
pub fn log_sum_exp(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, attributes) = read(node)?;
    let dtype = node.spec(t).dtype;
    let t = node.cast(t, roomy(dtype, true))?;
    let largest = node.helper_op(&ops::MAX, &[t], json!({ "axis": attributes["axis"], "keepdims": true }), None)?;
    let (is_finite, zero) = (node.step(&ops::ISFINITE, &[largest])?, node.scalar("zero", node.spec(t).dtype, 0.0)?);
    let shift = node.step(&ops::WHERE, &[is_finite, largest, zero])?;
    let shifted = node.step(&ops::SUB, &[t, shift])?;
    let terms = node.step(&ops::EXP, &[shifted])?;
    let sum = node.helper_op(&ops::SUM, &[terms], attributes, None)?;
    let operands = [node.step(&ops::LOG, &[sum])?, node.reshape(shift, &node.spec(sum).shape, None)?];
    let result = node.step(&ops::ADD, &operands)?;
    node.give_as(result, dtype)
}

pub fn global_pool(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let t = node.input(0)?;
    let rank = node.spec(t).rank();
    ensure!(rank >= 2, ShapeMismatch, "the input must be [batch, channels, …], found rank {rank}");
    node.only_op(schema, &[t], json!({ "axis": Vec::from_iter(2..rank), "keepdims": true }))
}

/// Until opset 13 it covers every axis from `axis` on, and from then that axis alone.
pub fn softmax(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let (t, is_single) = (node.input(0)?, node.opset() >= 13);
    let axis = node.int("axis")?.unwrap_or(if is_single { -1 } else { 1 });
    node.only_op(schema, &[t], json!({ "axis": axis, "last_axis": if is_single { axis } else { -1 } }))
}
