//! The attributes by which one product overrides the session's options.

use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes};
use crate::lower::Tuning;
use crate::tensor::DType;

pub const PROPORTION: AttributeSchema = AttributeSchema::optional(
    "available_memory_proportion",
    AttributeType::Float,
    "The share of a tile that its temporaries may take; by default the session's.",
);
pub const PARTIALS: AttributeSchema = AttributeSchema::optional(
    "partials_type",
    AttributeType::Dtype,
    "The type of float16's sums; by default the session's.",
);

pub fn read(attributes: &Attributes<'_>) -> Result<Tuning> {
    let proportion = attributes.has(PROPORTION.name).then(|| attributes.float(PROPORTION.name)).transpose()?;
    let partials = attributes.has(PARTIALS.name).then(|| attributes.dtype(PARTIALS.name)).transpose()?;
    if let Some(share) = proportion {
        ensure!(
            (0.0..=1.0).contains(&share),
            InvalidAttribute,
            "{} must be from 0 to 1, found {share}",
            PROPORTION.name
        );
    }
    if let Some(dtype) = partials {
        let is_allowed = matches!(dtype, DType::Float16 | DType::Float32);
        ensure!(is_allowed, InvalidAttribute, "{} must be float16 or float32, found {dtype}", PARTIALS.name);
    }
    Ok(Tuning { partials, available_memory_proportion: proportion })
}
