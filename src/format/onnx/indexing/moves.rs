//! The translations of ops whose movement of elements is known when importing.

use serde_json::{Value, json};

use super::choice;
use crate::error::{Result, ensure};
use crate::format::onnx::node::{Node, required};
use crate::graph::{Handle, OpSchema};
use crate::ops;
use crate::tensor::shape::resolve_axis;
use crate::tensor::shape::{MAX_ELEMENTS, resolve_axes};

pub fn concat(node: &mut Node<'_, '_>) -> Result<()> {
    let axis = required("axis", node.int("axis")?.or((node.opset() < 4).then_some(1)))?;
    let mut tensors = node.inputs()?;
    // PyTorch joins an empty vector with a tensor of any rank, as when a cache starts.
    let is_filled = |&tensor: &Handle| node.spec(tensor).shape != [0];
    if tensors.iter().any(is_filled) {
        tensors.retain(is_filled);
    }
    node.only_op(&ops::CONCAT, &tensors, json!({ "axis": axis }))
}

pub fn split(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, axis, count) = (node.input(0)?, node.int("axis")?.unwrap_or(0), node.proto.output.len());
    let listed = if node.opset() < 13 { node.ints("split")?.map(<[i64]>::to_vec) } else { None };
    let given = node.known_ints(1)?.filter(|sizes| !sizes.is_empty()).or(listed);
    let asked = if node.opset() >= 18 { node.int("num_outputs")? } else { None };
    let parts = given.as_ref().map(|sizes| sizes.len() as i64).or(asked).unwrap_or(count as i64);
    ensure!(
        parts == count as i64 && count > 0,
        InvalidGraph,
        "expected {parts} outputs, one for each part, found {count}"
    );
    let splits: Value = match given {
        Some(sizes) => sizes.into(),
        None if node.opset() < 18 => count.into(),
        // The last parts take what is left.
        None => {
            let shape = node.spec(t).shape;
            let size = shape[resolve_axis("axis", axis, shape.len())?];
            let most = size.div_ceil(count as u64);
            (0..count as u64).map(|part| most.min(size.saturating_sub(part * most))).collect()
        }
    };
    node.all_outputs(&ops::SPLIT, &[t], json!({ "splits": splits, "axis": axis }))
}

pub fn slice(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let (starts, stops, axes, steps) = if node.opset() < 10 {
        (
            required("starts", node.ints("starts")?)?.to_vec(),
            required("ends", node.ints("ends")?)?.to_vec(),
            node.axes(false)?,
            None,
        )
    } else {
        (node.sizes(1)?, node.sizes(2)?, node.known_ints(3)?, node.known_ints(4)?)
    };
    // Exporters write an open end as the largest int64, which a graph file's numbers cannot hold.
    let reach = 2 * MAX_ELEMENTS as i64;
    let bounded = |list: Vec<i64>| list.into_iter().map(|number| number.clamp(-reach, reach)).collect::<Vec<_>>();
    let (mut starts, steps, shape) = (bounded(starts), steps.map(bounded), node.spec(t).shape);
    let direction = |entry: usize| steps.as_ref().and_then(|steps| steps.get(entry)).map_or(1, |step| step.signum());
    let open = |(entry, stop): (usize, i64)| (stop != reach * direction(entry)).then_some(stop);
    let stops: Vec<_> = bounded(stops).into_iter().enumerate().map(open).collect();
    // Going backwards from before the first element, ONNX takes that element, where Python takes none.
    let listed = axes.clone().unwrap_or_else(|| (0..starts.len() as i64).collect());
    for (start, axis) in starts.iter_mut().zip(resolve_axes("axes", &listed, shape.len())?) {
        *start = (*start).max(-(shape[axis] as i64));
    }
    node.only_op(&ops::SLICE, &[t], json!({ "start": starts, "stop": stops, "step": steps, "axis": axes }))
}

pub fn expand(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, shape) = (node.input(0)?, node.sizes(1)?);
    node.only_op(&ops::EXPAND, &[t], json!({ "shape": shape }))
}

pub fn tile(node: &mut Node<'_, '_>) -> Result<()> {
    ensure!(node.opset() >= 6, Unsupported, "Tile is supported from opset 6");
    let (t, repeats) = (node.input(0)?, node.sizes(1)?);
    node.only_op(&ops::TILE, &[t], json!({ "repeats": repeats }))
}

pub fn pad(node: &mut Node<'_, '_>) -> Result<()> {
    let mut operands = vec![node.input(0)?];
    let mut attributes = json!({ "mode": choice(node, &ops::PAD, "mode")? });
    if node.opset() < 11 {
        let name = if node.opset() < 2 { "paddings" } else { "pads" };
        attributes["padding"] = required(name, node.ints(name)?)?.into();
        attributes["value"] = node.number("value", 0.0)?;
    } else {
        attributes["padding"] = node.sizes(1)?.into();
        attributes["axes"] = if node.opset() >= 18 { node.known_ints(3)? } else { None }.into();
        // Zeros are padded with no exchange.
        let is_zero = node.constant(2)?.is_some_and(|value| value.bytes().iter().all(|&byte| byte == 0));
        operands.extend(node.optional_input(2)?.filter(|_| !is_zero));
    }
    node.only_op(&ops::PAD, &operands, attributes)
}

pub fn trilu(node: &mut Node<'_, '_>) -> Result<()> {
    let (mut operands, mut attributes) = (vec![node.input(0)?], json!({ "upper": node.flag("upper", true)? }));
    match node.constant(1)?.filter(|k| k.spec().elements() == 1) {
        Some(k) => attributes["k"] = (k.value(0) as i64).into(),
        None => operands.extend(node.optional_input(1)?),
    }
    node.only_op(&ops::TRILU, &operands, attributes)
}

pub fn blocks(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let (t, side) = (node.input(0)?, required("blocksize", node.int("blocksize")?)?);
    let mode = choice(node, schema, "mode")?;
    node.only_op(schema, &[t], json!({ "blocksize": side, "mode": mode }))
}
