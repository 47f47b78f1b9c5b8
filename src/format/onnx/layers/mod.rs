//! Translations of attention, recurrent layers and their like.

mod norms;

use super::pointwise::unary;
use super::translate::Translation;
use crate::ops;

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "BatchNormalization" => norms::batch,
        "Celu" => |node| unary(node, &ops::CELU, &[("alpha", 1.0)]),
        "Cosh" => |node| unary(node, &ops::COSH, &[]),
        "RMSNormalization" => norms::rms,
        "Sinh" => |node| unary(node, &ops::SINH, &[]),
        "Softsign" => |node| unary(node, &ops::SOFTSIGN, &[]),
        "Tan" => |node| unary(node, &ops::TAN, &[]),
        "ThresholdedRelu" => |node| unary(node, &ops::THRESHOLDED_RELU, &[("alpha", 1.0)]),
        _ => return None,
    })
}
