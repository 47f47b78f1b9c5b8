//! Translations of convolution and pooling.

use serde_json::{Value, json};

use super::node::{Node, required};
use super::translate::Translation;
use crate::error::{Result, bail, ensure};
use crate::graph::OpSchema;
use crate::ops::ADD;
use crate::ops::spatial::{AVERAGE_POOL, CONV, CONV_TRANSPOSE, MAX_POOL, MAX_POOL_INDICES};

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "AveragePool" => average_pool,
        "Conv" => |node| conv(node, &CONV, &[]),
        "ConvTranspose" => |node| conv(node, &CONV_TRANSPOSE, &["output_padding", "output_shape"]),
        "MaxPool" => max_pool,
        _ => return None,
    })
}

/// The attributes that say how a window slides. `rule` is our name for `auto_pad`.
fn sliding(node: &mut Node<'_, '_>, rule: &str) -> Result<Value> {
    let mut attributes = json!({});
    for (theirs, ours) in [("strides", "stride"), ("pads", "padding"), ("dilations", "dilation")] {
        if let Some(values) = node.ints(theirs)? {
            attributes[ours] = values.into();
        }
    }
    match node.string("auto_pad")?.as_deref() {
        None | Some("NOTSET" | "") => {}
        Some(given @ ("SAME_UPPER" | "SAME_LOWER" | "VALID")) => attributes[rule] = given.to_ascii_lowercase().into(),
        Some(other) => {
            bail!(InvalidAttribute, "auto_pad must be NOTSET, SAME_UPPER, SAME_LOWER or VALID, found \"{other}\"")
        }
    }
    Ok(attributes)
}

/// `lists` are further attributes, which have the same names here.
fn conv(node: &mut Node<'_, '_>, schema: &'static OpSchema, lists: &[&str]) -> Result<()> {
    let (operands, mut attributes) = ([node.input(0)?, node.input(1)?], sliding(node, "pad_type")?);
    let kernel: Vec<i64> = node.spec(operands[1]).shape.into_iter().skip(2).map(|taps| taps as i64).collect();
    if let Some(declared) = node.ints("kernel_shape")? {
        ensure!(
            declared == kernel,
            ShapeMismatch,
            "kernel_shape is {declared:?}, but the weights' kernel is {kernel:?}"
        );
    }
    attributes["groups"] = node.int("group")?.unwrap_or(1).into();
    for &name in lists {
        // Some exporters write the samples and channels into output_shape too.
        if let Some(values) = node.ints(name)? {
            attributes[name] = values[if values.len() == kernel.len() + 2 { 2 } else { 0 }..].into();
        }
    }
    let Some(bias) = node.optional_input(2)? else { return node.only_op(schema, &operands, attributes) };
    let result = node.main_op(schema, &operands, attributes, None)?[0];
    let (channels, found) = (node.spec(result).shape[1], node.spec(bias).shape);
    ensure!(found == [channels], ShapeMismatch, "the bias must have the shape [{channels}], found {found:?}");
    let bias = node.reshape(bias, &[&[channels], &vec![1; kernel.len()][..]].concat(), None)?;
    node.helper_op(&ADD, &[result, bias], json!({}), node.output(0)).map(drop)
}

fn pooling(node: &mut Node<'_, '_>) -> Result<Value> {
    let mut attributes = sliding(node, "auto_pad")?;
    attributes["kernel_size"] = required("kernel_shape", node.ints("kernel_shape")?)?.into();
    if node.flag("ceil_mode", false)? {
        attributes["ceil_mode"] = true.into();
    }
    Ok(attributes)
}

fn average_pool(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, mut attributes) = (node.input(0)?, pooling(node)?);
    attributes["count_include_pad"] = node.flag("count_include_pad", false)?.into();
    node.only_op(&AVERAGE_POOL, &[t], attributes)
}

fn max_pool(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, mut attributes) = (node.input(0)?, pooling(node)?);
    let order = if !node.flag("storage_order", false)? { "row" } else { "column" };
    node.only_op(&MAX_POOL, &[t], attributes.clone())?;
    if let Some(name) = node.output(1) {
        attributes["storage_order"] = order.into();
        node.helper_op(&MAX_POOL_INDICES, &[t], attributes, Some(name))?;
    }
    Ok(())
}
