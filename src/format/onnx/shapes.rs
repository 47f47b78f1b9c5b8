//! The translations of nodes that read or change a shape.

use serde_json::json;

use super::fold::Origin;
use super::node::{Node, required};
use crate::error::{Result, ensure, refusal};
use crate::graph::TensorKind;
use crate::ops;
use crate::sort::Sort;
use crate::tensor::{HostTensor, shape};

pub fn flatten(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, axis) = (node.input(0)?, node.int("axis")?.unwrap_or(1));
    let sizes = node.spec(t).shape;
    let cut = if axis == sizes.len() as i64 { sizes.len() } else { shape::resolve_axis("axis", axis, sizes.len())? };
    node.only_op(
        &ops::RESHAPE,
        &[t],
        json!({ "shape": [shape::elements(&sizes[..cut]), shape::elements(&sizes[cut..])] }),
    )
}

pub fn squeeze(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let sizes = node.spec(t).shape;
    let axes = match node.axes(node.opset() >= 13)? {
        Some(axes) => shape::resolve_axes("axes", &axes, sizes.len())?,
        None => (0..sizes.len()).filter(|&axis| sizes[axis] == 1).collect(),
    };
    ensure!(
        axes.iter().all(|&axis| sizes[axis] == 1),
        ShapeMismatch,
        "the axes {axes:?} of {sizes:?} must have size 1"
    );
    let kept: Vec<u64> = (0..sizes.len()).filter(|axis| !axes.contains(axis)).map(|axis| sizes[axis]).collect();
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": kept }))
}

pub fn unsqueeze(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, axes) = (node.input(0)?, required("axes", node.axes(node.opset() >= 13)?)?);
    let mut sizes = node.spec(t).shape;
    let mut axes = shape::resolve_axes("axes", &axes, sizes.len() + axes.len())?;
    axes.order();
    axes.into_iter().for_each(|axis| sizes.insert(axis, 1));
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": sizes }))
}

pub fn reshape(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let mut sizes = if node.opset() < 5 {
        node.ignore(&["consumed_inputs"]);
        required("shape", node.ints("shape")?)?.to_vec()
    } else {
        node.sizes(1)?
    };
    ensure!(
        sizes.len() <= shape::MAX_RANK,
        TooLarge,
        "a tensor may have {} axes, found {}",
        shape::MAX_RANK,
        sizes.len()
    );
    if node.opset() < 14 || !node.flag("allowzero", false)? {
        let old = node.spec(t).shape;
        for (axis, size) in sizes.iter_mut().enumerate().filter(|(_, size)| **size == 0) {
            let beyond = || refusal!(ShapeMismatch, "the 0 at position {axis} of the shape copies no axis of {old:?}");
            *size = *old.get(axis).ok_or_else(beyond)? as i64;
        }
    }
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": sizes }))
}

pub fn transpose(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let attributes = node.ints("perm")?.map_or_else(|| json!({}), |axes| json!({ "permutation": axes }));
    node.only_op(&ops::TRANSPOSE, &[t], attributes)
}

pub fn shape_of(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let sizes: Vec<i64> = node.spec(t).shape.iter().map(|&size| size as i64).collect();
    let rank = sizes.len() as i64;
    let position = |given: i64| (if given < 0 { given + rank } else { given }).clamp(0, rank) as usize;
    let (start, end) = (position(node.int("start")?.unwrap_or(0)), position(node.int("end")?.unwrap_or(rank)));
    let chosen = &sizes[start..end.max(start)];
    give_sizes(node, HostTensor::from_elements(&[chosen.len() as u64], chosen)?)
}

pub fn size_of(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    give_sizes(node, HostTensor::from_elements(&[], &[node.spec(t).elements() as i64])?)
}

pub fn give_sizes(node: &mut Node<'_, '_>, sizes: HostTensor) -> Result<()> {
    let (name, graph) = (node.output(0).unwrap_or_default(), &mut node.importer.graph);
    let tensor = graph.add_tensor(name, TensorKind::Constant, sizes.spec().clone(), Some(sizes))?;
    node.importer.folder.mark(graph, tensor.id, Origin::Shapes);
    Ok(())
}
