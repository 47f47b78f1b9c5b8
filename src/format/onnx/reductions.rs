//! The translations of reductions, softmax and global pooling.

use serde_json::{Value, json};

use super::node::Node;
use crate::error::{Result, ensure};
use crate::graph::{Handle, OpSchema};

/// The operand, and our attributes. The axes became an input at opset 13 for sums, and 18 for the rest.
fn read(node: &mut Node<'_, '_>) -> Result<(Handle, Value)> {
    let t = node.input(0)?;
    let as_input = node.opset() >= if node.proto.op_type == "ReduceSum" { 13 } else { 18 };
    let axes = node.axes(as_input)?.unwrap_or_default();
    let none_means_none = as_input && node.flag("noop_with_empty_axes", false)?;
    let axes = Some(axes).filter(|axes| !axes.is_empty() || none_means_none);
    Ok((t, json!({ "axis": axes, "keepdims": node.flag("keepdims", true)? })))
}

pub fn plain(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let (t, attributes) = read(node)?;
    node.only_op(schema, &[t], attributes)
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
