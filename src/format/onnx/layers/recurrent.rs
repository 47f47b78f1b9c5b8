//! `LSTM`, `GRU` and `RNN`, whose operands are those of our ops.

use serde_json::json;

use super::call;
use crate::error::{Result, ensure};
use crate::format::onnx::node::Node;
use crate::graph::{OpSchema, float_to_json};

/// `LeakyRelu` as `leaky_relu`. Some exporters write these names in lower case.
fn op_name(activation: &str) -> String {
    let name = activation.to_ascii_lowercase();
    let first = ["leaky", "thresholded", "hard"].into_iter().find(|first| name.starts_with(first));
    first.map_or_else(|| name.clone(), |first| format!("{first}_{}", &name[first.len()..]))
}

pub fn layer(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    // It only says whether the first output may be left out.
    if node.opset() < 7 {
        node.ignore(&["output_sequence"]);
    }
    let weights = node.input(2)?;
    if let Some(hidden) = node.int("hidden_size")? {
        let shape = node.spec(weights).shape;
        let agrees = shape.last().is_some_and(|&size| size as i64 == hidden);
        ensure!(agrees, ShapeMismatch, "hidden_size is {hidden}, but R has the shape {shape:?}");
    }
    let layout = if node.opset() >= 14 { node.int("layout")?.unwrap_or(0) } else { 0 };
    ensure!(matches!(layout, 0 | 1), InvalidAttribute, "attribute layout must be 0 or 1, found {layout}");
    let activations = node.strings("activations")?.filter(|names| !names.is_empty());
    let mut attributes = json!({
        "direction": node.string("direction")?,
        "batch_first": layout == 1,
        "clip": node.float("clip")?.map(|bound| float_to_json(bound.into())),
        "activations": activations.map(|names| names.iter().map(|name| op_name(name)).collect::<Vec<_>>().join(",")),
    });
    for name in ["activation_alpha", "activation_beta"] {
        attributes[name] = node.floats(name)?.into();
    }
    for name in schema.attributes.iter().map(|attribute| attribute.name) {
        if matches!(name, "input_forget" | "linear_before_reset") {
            attributes[name] = node.int(name)?.map(|flag| flag != 0).into();
        }
    }
    call(node, schema, attributes)
}
