//! Translations of the ops that choose and move elements.

mod lookups;
mod moves;
mod resize;
mod sources;

use super::node::{Node, required};
use super::reductions;
use super::translate::Translation;
use crate::error::{Result, ensure};
use crate::graph::OpSchema;
use crate::ops;

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "ArgMax" => |node| lookups::position(node, &ops::ARGMAX),
        "ArgMin" => |node| lookups::position(node, &ops::ARGMIN),
        "Concat" => moves::concat,
        "ConstantOfShape" => sources::constant_of_shape,
        "CumSum" => lookups::cumsum,
        "DepthToSpace" => |node| moves::blocks(node, &ops::DEPTH_TO_SPACE),
        "Dropout" => sources::dropout,
        "Expand" => moves::expand,
        "Gather" => lookups::gather,
        "GatherElements" => lookups::gather_elements,
        "GatherND" => lookups::gather_nd,
        "OneHot" => lookups::one_hot,
        "Pad" => moves::pad,
        "Range" => sources::range,
        "ReduceProd" => |node| reductions::plain(node, &ops::PROD),
        "Resize" => resize::resize,
        "Scatter" | "ScatterElements" => lookups::scatter_elements,
        "ScatterND" => lookups::scatter_nd,
        "Slice" => moves::slice,
        "SpaceToDepth" => |node| moves::blocks(node, &ops::SPACE_TO_DEPTH),
        "Split" => moves::split,
        "Tile" => moves::tile,
        "TopK" => lookups::top_k,
        "Trilu" => moves::trilu,
        "Upsample" => resize::upsample,
        _ => return None,
    })
}

/// A text attribute that `schema` has as a choice of the same name, and with the same default.
fn choice(node: &mut Node<'_, '_>, schema: &OpSchema, name: &str) -> Result<Option<String>> {
    let given = node.string(name)?;
    let choices = schema.attributes.iter().find(|own| own.name == name).map_or(&[][..], |own| own.choices);
    if let Some(given) = &given {
        let known = choices.join(", ");
        ensure!(
            choices.contains(&given.as_str()),
            Unsupported,
            "attribute {name} must be one of {known}, found \"{given:.80}\""
        );
    }
    Ok(given)
}

/// The one value of an input that is known when importing.
fn only<T: Copy>(name: &str, values: Option<Vec<T>>) -> Result<T> {
    let count = values.as_ref().map_or(0, Vec::len);
    ensure!(count == 1, ShapeMismatch, "input {name} must have one element, found {count}");
    Ok(required(name, values)?[0])
}
