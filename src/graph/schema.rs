//! What an op takes and gives. Schemas drive the checks, the editor's forms and the op reference.

use std::rc::Rc;

use serde::Serialize;
use ts_rs::TS;

use super::{Attributes, Op};
use crate::error::Result;
use crate::tensor::DType;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpSchema {
    pub name: &'static str,
    pub summary: &'static str,
    pub category: &'static str,
    pub operands: &'static [OperandSchema],
    pub attributes: &'static [AttributeSchema],
    /// An op with a varying number of outputs repeats the last.
    pub outputs: &'static [OutputSchema],
    pub differentiable: bool,
    /// The op writes its first operand, and its output is an alias of that.
    pub in_place: bool,
    /// Made by autodiff rather than by users.
    pub internal: bool,
    #[serde(skip)]
    pub build: fn(&Attributes<'_>) -> Result<Rc<dyn Op>>,
}

#[derive(Debug, Serialize, TS)]
pub struct OperandSchema {
    pub name: &'static str,
    pub optional: bool,
    pub help: &'static str,
}

impl OperandSchema {
    pub const fn required(name: &'static str, help: &'static str) -> Self {
        Self { name, optional: false, help }
    }

    pub const fn optional(name: &'static str, help: &'static str) -> Self {
        Self { name, optional: true, help }
    }
}

#[derive(Debug, Serialize, TS)]
pub struct OutputSchema {
    /// The id that the tensor gets when none is given.
    pub name: &'static str,
    pub help: &'static str,
}

impl OutputSchema {
    pub const fn new(name: &'static str, help: &'static str) -> Self {
        Self { name, help }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum AttributeType {
    Int,
    Float,
    Bool,
    Dtype,
    Text,
    /// A list of integers. A bare integer stands for a list of one.
    Ints,
}

/// The value of an attribute that is left out.
#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(untagged)]
pub enum Fallback {
    Int(i32),
    Float(f64),
    Bool(bool),
    Dtype(DType),
}

#[derive(Debug, Serialize, TS)]
pub struct AttributeSchema {
    pub name: &'static str,
    #[serde(rename = "type")]
    pub kind: AttributeType,
    pub required: bool,
    pub default: Option<Fallback>,
    pub help: &'static str,
}

impl AttributeSchema {
    pub const fn required(name: &'static str, kind: AttributeType, help: &'static str) -> Self {
        Self { name, kind, required: true, default: None, help }
    }

    pub const fn optional(name: &'static str, kind: AttributeType, help: &'static str) -> Self {
        Self { name, kind, required: false, default: None, help }
    }

    pub const fn with_default(name: &'static str, default: Fallback, help: &'static str) -> Self {
        let kind = match default {
            Fallback::Int(_) => AttributeType::Int,
            Fallback::Float(_) => AttributeType::Float,
            Fallback::Bool(_) => AttributeType::Bool,
            Fallback::Dtype(_) => AttributeType::Dtype,
        };
        Self { name, kind, required: false, default: Some(default), help }
    }

    pub const fn float(name: &'static str, default: f64, help: &'static str) -> Self {
        Self::with_default(name, Fallback::Float(default), help)
    }
}
