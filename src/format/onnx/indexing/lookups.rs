//! The translations of ops that take or give indices.

use serde_json::json;

use super::{choice, only};
use crate::error::Result;
use crate::format::onnx::node::{Node, required};
use crate::graph::Handle;
use crate::graph::OpSchema;
use crate::ops;
use crate::tensor::shape::resolve_axis;
use crate::tensor::{DType, HostTensor};

/// Constant indices that are evenly spaced and in range, as a slice's start and step.
fn as_slice(indices: &HostTensor, size: u64) -> Option<(i64, i64)> {
    let size = size as i64;
    let wrapped: Vec<i64> = indices.values().map(|index| index as i64 + if index < 0.0 { size } else { 0 }).collect();
    if indices.spec().dtype.is_float() || !wrapped.iter().all(|index| (0..size).contains(index)) {
        return None;
    }
    let first = *wrapped.first()?;
    let step = wrapped.get(1).map_or(1, |second| second - first);
    (step != 0 && wrapped.windows(2).all(|pair| pair[1] - pair[0] == step)).then_some((first, step))
}

pub fn gather(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, indices, axis) = (node.input(0)?, node.input(1)?, node.int("axis")?.unwrap_or(0));
    let (shape, chosen) = (node.spec(t).shape, node.spec(indices));
    let axis = resolve_axis("axis", axis, shape.len())?;
    let Some((start, step)) = node.constant(1)?.and_then(|indices| as_slice(&indices, shape[axis])) else {
        return node.only_op(&ops::GATHER, &[t, indices], json!({ "axis": axis }));
    };
    let stop = Some(start + step * chosen.elements() as i64).filter(|&stop| stop >= 0);
    let range = json!({ "axis": axis, "start": start, "stop": [stop], "step": step });
    let slice = node.main_op(&ops::SLICE, &[t], range, None)?[0];
    node.reshape(slice, &[&shape[..axis], &chosen.shape, &shape[axis + 1..]].concat(), node.output(0)).map(drop)
}

pub fn gather_elements(node: &mut Node<'_, '_>) -> Result<()> {
    let (operands, axis) = ([node.input(0)?, node.input(1)?], node.int("axis")?);
    node.only_op(&ops::GATHER_ELEMENTS, &operands, json!({ "axis": axis }))
}

pub fn gather_nd(node: &mut Node<'_, '_>) -> Result<()> {
    let (operands, batch) = ([node.input(0)?, node.input(1)?], node.int("batch_dims")?);
    node.only_op(&ops::GATHER_ND, &operands, json!({ "batch_dims": batch }))
}

pub fn scatter_elements(node: &mut Node<'_, '_>) -> Result<()> {
    let operands = [node.input(0)?, node.input(1)?, node.input(2)?];
    let attributes = json!({ "axis": node.int("axis")?, "reduction": choice(node, &ops::SCATTER, "reduction")? });
    node.only_op(&ops::SCATTER, &operands, attributes)
}

pub fn scatter_nd(node: &mut Node<'_, '_>) -> Result<()> {
    let operands = [node.input(0)?, node.input(1)?, node.input(2)?];
    let reduction = choice(node, &ops::SCATTER_ND, "reduction")?;
    node.only_op(&ops::SCATTER_ND, &operands, json!({ "reduction": reduction }))
}

/// Before opset 11 a negative index is out of range, as the depth itself is.
fn without_negatives(node: &mut Node<'_, '_>, indices: Handle, depth: f64) -> Result<Handle> {
    let indices = node.cast(indices, DType::Int64)?;
    let [zero, outside] = [node.scalar("zero", DType::Int64, 0.0)?, node.scalar("depth", DType::Int64, depth)?];
    let is_negative = node.step(&ops::GREATER, &[zero, indices])?;
    node.step(&ops::WHERE, &[is_negative, outside, indices])
}

/// The indices and the depth may be floats, which are truncated.
pub fn one_hot(node: &mut Node<'_, '_>) -> Result<()> {
    let (indices, depth) = (node.input(0)?, only("depth", node.known_floats(1)?)?);
    let indices = if node.spec(indices).dtype.is_float() { node.cast(indices, DType::Int64)? } else { indices };
    let indices = if node.opset() < 11 { without_negatives(node, indices, depth)? } else { indices };
    let (values, axis) = (node.input(2)?, node.int("axis")?);
    node.only_op(&ops::ONEHOT, &[indices, values], json!({ "num_classes": depth as i64, "axis": axis }))
}

pub fn position(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let t = node.input(0)?;
    let attributes = json!({
        "dim": node.int("axis")?,
        "keepdim": node.flag("keepdims", true)?,
        "select_last_index": node.flag("select_last_index", false)?,
    });
    let positions = node.main_op(schema, &[t], attributes, None)?[0];
    node.give_as(positions, DType::Int64)
}

pub fn top_k(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let count = if node.opset() < 10 { required("k", node.int("k")?)? } else { only("K", node.known_ints(1)?)? };
    node.ignore(&["sorted"]);
    let attributes = json!({ "k": count, "axis": node.int("axis")?, "largest": node.flag("largest", true)? });
    let found = node.main_op(&ops::TOPK, &[t], attributes, node.output(0))?;
    let positions = node.cast(found[1], DType::Int64)?;
    node.give(1, positions)
}

pub fn cumsum(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, axis) = (node.input(0)?, only("axis", node.known_ints(1)?)?);
    let (is_exclusive, is_reversed) = (node.flag("exclusive", false)?, node.flag("reverse", false)?);
    node.only_op(&ops::CUMSUM, &[t], json!({ "dim": axis, "exclusive": is_exclusive, "reverse": is_reversed }))
}
