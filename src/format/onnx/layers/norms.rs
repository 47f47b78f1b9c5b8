//! `BatchNormalization` and `RMSNormalization`.

use serde_json::json;

use crate::error::{Result, ensure};
use crate::format::onnx::node::Node;
use crate::format::onnx::tensor::dtype_of_code;
use crate::ops::layers::{BATCH_NORM, BATCH_NORM_INFERENCE, RMS_NORM};
use crate::tensor::{DType, shape};

pub fn batch(node: &mut Node<'_, '_>) -> Result<()> {
    let mut operands = [node.input(0)?, node.input(1)?, node.input(2)?, node.input(3)?, node.input(4)?];
    let attributes = json!({ "epsilon": node.number("epsilon", 1e-5)?, "momentum": node.number("momentum", 0.9)? });
    let is_training = node.opset() >= 14 && node.flag("training_mode", false)?;
    node.refuse_old_training()?;
    // Before opset 14 the number of outputs tells the mode.
    let wants_statistics = (1..5).any(|index| node.output(index).is_some());
    ensure!(
        is_training || !wants_statistics,
        Unsupported,
        "its statistics are given only with training_mode, from opset 14"
    );
    let is_spatial = node.opset() >= 9 || node.flag("spatial", true)? || node.opset() < 7;
    let spec = node.spec(operands[0]);
    // A vector is one channel, and without `spatial` every position is a channel of its own.
    if spec.rank() == 1 || (spec.rank() > 2 && !is_spatial) {
        operands[0] = node.reshape(operands[0], &[spec.shape[0], shape::elements(&spec.shape[1..])], None)?;
    }
    let schema = if is_training { &BATCH_NORM } else { &BATCH_NORM_INFERENCE };
    let mut results = node.main_op(schema, &operands, attributes, None)?;
    results[0] = node.reshape(results[0], &spec.shape, None)?;
    results.into_iter().enumerate().try_for_each(|(index, result)| node.give(index, result))
}

/// The result has the scale's type.
pub fn rms(node: &mut Node<'_, '_>) -> Result<()> {
    let (x, scale) = (node.input(0)?, node.input(1)?);
    let attributes = json!({ "axis": node.int("axis")?.unwrap_or(-1), "eps": node.number("epsilon", 1e-5)? });
    let (own, wanted) = (node.spec(x).dtype, node.spec(scale).dtype);
    // The op works in float32 at least.
    let stash = Some(dtype_of_code(node.int("stash_type")?.unwrap_or(1))?).filter(|&stash| stash == DType::Float64);
    let x = node.cast(x, stash.unwrap_or(if own.bytes() < wanted.bytes() { wanted } else { own }))?;
    let result = node.main_op(&RMS_NORM, &[x, scale], attributes, None)?[0];
    node.give_as(result, wanted)
}
