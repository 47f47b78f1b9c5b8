//! `Attention`, `RotaryEmbedding` and `Einsum`.

use serde_json::json;

use super::call;
use crate::error::{Result, refusal};
use crate::format::onnx::node::{Node, required};
use crate::format::onnx::tensor::dtype_of_code;
use crate::graph::float_to_json;
use crate::ops::layers::{ATTENTION, EINSUM, ROTARY_EMBEDDING};

/// By `qk_matmul_output_mode`.
const STAGES: [&str; 4] = ["scaled", "capped", "masked", "probabilities"];

pub fn attention(node: &mut Node<'_, '_>) -> Result<()> {
    let mode = node.int("qk_matmul_output_mode")?.unwrap_or(0);
    let stage = usize::try_from(mode).ok().and_then(|mode| STAGES.get(mode));
    let stage =
        stage.ok_or_else(|| refusal!(InvalidAttribute, "qk_matmul_output_mode must be 0 to 3, found {mode}"))?;
    let mut attributes = json!({
        "is_causal": node.flag("is_causal", false)?,
        "scale": node.float("scale")?.map(|scale| float_to_json(scale.into())),
        "softcap": node.float("softcap")?.filter(|&cap| cap > 0.0).map(|cap| float_to_json(cap.into())),
        "num_heads": node.int("q_num_heads")?,
        "num_key_heads": node.int("kv_num_heads")?,
        "softmax_dtype": node.int("softmax_precision")?.map(dtype_of_code).transpose()?,
        "scores": node.output(3).map(|_| stage),
    });
    if node.opset() >= 25 {
        for (theirs, ours) in [("left_window_size", "left_window"), ("right_window_size", "right_window")] {
            attributes[ours] = node.int(theirs)?.filter(|&keys| keys != -1).into();
        }
    }
    call(node, &ATTENTION, attributes)
}

pub fn rotary(node: &mut Node<'_, '_>) -> Result<()> {
    let attributes = json!({
        "interleaved": node.flag("interleaved", false)?,
        "rotary_dim": node.int("rotary_embedding_dim")?.filter(|&features| features != 0),
        "num_heads": node.int("num_heads")?.filter(|&heads| heads != 0),
    });
    call(node, &ROTARY_EMBEDDING, attributes)
}

pub fn einsum(node: &mut Node<'_, '_>) -> Result<()> {
    let (equation, operands) = (required("equation", node.string("equation")?)?, node.inputs()?);
    node.only_op(&EINSUM, &operands, json!({ "equation": equation }))
}
