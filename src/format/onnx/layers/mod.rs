//! Translations of attention, recurrent layers and their like.

mod attention;
mod norms;
mod recurrent;

use serde_json::Value;

use super::node::Node;
use super::translate::Translation;
use crate::error::Result;
use crate::graph::{OpCall, OpSchema};
use crate::ops::layers;

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "Attention" => attention::attention,
        "BatchNormalization" => norms::batch,
        "Einsum" => attention::einsum,
        "GRU" => |node| recurrent::layer(node, &layers::GRU),
        "LSTM" => |node| recurrent::layer(node, &layers::LSTM),
        "RMSNormalization" => norms::rms,
        "RNN" => |node| recurrent::layer(node, &layers::RNN),
        "RotaryEmbedding" => attention::rotary,
        _ => return None,
    })
}

/// Adds an op whose operands and outputs are the node's, in the same order. Null attributes are left out.
fn call(node: &mut Node<'_, '_>, schema: &'static OpSchema, attributes: Value) -> Result<()> {
    let mut call = OpCall::new(schema, &[], attributes);
    call.attributes.retain(|_, value| !value.is_null());
    for (index, operand) in schema.operands.iter().enumerate() {
        let tensor = if operand.optional { node.optional_input(index)? } else { Some(node.input(index)?) };
        call = call.with(operand.name, tensor);
    }
    node.main_call(call)?.into_iter().enumerate().try_for_each(|(index, result)| node.give(index, result))
}
