//! Sequences, which exporters write for Python's lists. They exist only while importing.

use serde_json::json;

use super::node::{Node, required};
use super::shapes::give_sizes;
use super::translate::Translation;
use crate::error::{Result, ensure, refusal};
use crate::graph::Handle;
use crate::ops;
use crate::tensor::HostTensor;
use crate::tensor::shape::resolve_axis;

/// Each tensor takes an op, and each insertion a copy of the list.
const MAX_LENGTH: u64 = 4096;

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "ConcatFromSequence" => concat,
        "SequenceAt" => |node| {
            let tensors = read(node)?;
            let index = position(required("position", node.known_ints(1)?)?, tensors.len(), tensors.len())?;
            node.give(0, tensors[index])
        },
        "SequenceConstruct" => |node| node.inputs().and_then(|tensors| give(node, tensors)),
        "SequenceEmpty" => |node| {
            node.ignore(&["dtype"]);
            give(node, Vec::new())
        },
        "SequenceInsert" => |node| {
            let mut tensors = read(node)?;
            let length = tensors.len();
            let index = node.known_ints(2)?.map_or(Ok(length), |given| position(given, length, length + 1))?;
            tensors.insert(index, node.input(1)?);
            give(node, tensors)
        },
        "SequenceLength" => |node| {
            let length = read(node)?.len() as i64;
            give_sizes(node, HostTensor::from_elements(&[], &[length])?)
        },
        "SplitToSequence" => split,
        _ => return None,
    })
}

fn read(node: &mut Node<'_, '_>) -> Result<Vec<Handle>> {
    let name = node.input_name(0).unwrap_or_default();
    node.importer.sequences.get(name).cloned().ok_or_else(|| refusal!(TypeMismatch, "input 0 must be a sequence"))
}

fn check_length(length: u64) -> Result<()> {
    ensure!(length <= MAX_LENGTH, Unsupported, "a sequence may hold {MAX_LENGTH} tensors, found {length}");
    Ok(())
}

fn give(node: &mut Node<'_, '_>, tensors: Vec<Handle>) -> Result<()> {
    check_length(tensors.len() as u64)?;
    let name = node.output(0).unwrap_or_default();
    node.importer.sequences.insert(name, tensors);
    Ok(())
}

/// A position below `limit`, which may count from the end.
fn position(given: Vec<i64>, length: usize, limit: usize) -> Result<usize> {
    ensure!(given.len() == 1, ShapeMismatch, "the position must be one number, found {}", given.len());
    let (given, index) = (given[0], if given[0] < 0 { given[0] + length as i64 } else { given[0] });
    ensure!((0..limit as i64).contains(&index), InvalidGraph, "a sequence of {length} has no position {given}");
    Ok(index as usize)
}

fn split(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let mut shape = node.spec(t).shape;
    let axis = resolve_axis("axis", node.int("axis")?.unwrap_or(0), shape.len())?;
    let (whole, given) = (shape.remove(axis), node.optional_input(1)?);
    let drops_axis = node.int("keepdims")? == Some(0) && given.is_none();
    let sizes = node.known_ints(1)?.unwrap_or_else(|| vec![1]);
    let mut sizes: Vec<u64> = sizes.into_iter().map(|size| size as u64).collect();
    // A scalar is the size of every part but the last.
    if given.is_none_or(|given| node.spec(given).rank() == 0) {
        let size = sizes[0];
        ensure!(size as i64 > 0, InvalidAttribute, "split must be at least 1, found {}", size as i64);
        check_length(whole.div_ceil(size))?;
        sizes = (0..whole.div_ceil(size)).map(|part| size.min(whole - part * size)).collect();
    }
    check_length(sizes.len() as u64)?;
    let total = sizes.iter().fold(0u64, |total, &size| total.saturating_add(size));
    ensure!(total == whole, ShapeMismatch, "split must hold sizes that add up to the axis's {whole}");
    let (mut parts, mut start) = (Vec::new(), 0);
    for size in sizes {
        let part =
            node.helper_op(&ops::SLICE, &[t], json!({ "axis": axis, "start": start, "stop": start + size }), None)?;
        parts.push(if drops_axis { node.reshape(part, &shape, None)? } else { part });
        start += size;
    }
    give(node, parts)
}

fn concat(node: &mut Node<'_, '_>) -> Result<()> {
    let (mut tensors, axis) = (read(node)?, required("axis", node.int("axis")?)?);
    if node.flag("new_axis", false)? {
        for tensor in &mut tensors {
            let mut shape = node.spec(*tensor).shape;
            shape.insert(resolve_axis("axis", axis, shape.len() + 1)?, 1);
            *tensor = node.reshape(*tensor, &shape, None)?;
        }
    }
    node.only_op(&ops::CONCAT, &tensors, json!({ "axis": axis }))
}
