//! What an op takes and gives. Schemas drive the checks, the editor's forms and the op reference.

use std::rc::Rc;

use serde::Serialize;
use ts_rs::TS;

use super::{Attributes, Op};
use crate::error::{Result, bail};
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
    /// Its function in `ops` returns all of its outputs, and not only the first.
    pub returns_all: bool,
    /// Its result is its operands' elements in another arrangement.
    #[serde(skip)]
    pub is_view: bool,
    /// It is one product, whose splits the option `plans` can pin.
    #[serde(skip)]
    pub is_planned: bool,
    #[serde(skip)]
    pub build: fn(&Attributes<'_>) -> Result<Rc<dyn Op>>,
}

impl OpSchema {
    /// The fields that a schema does not give. It must give `name`, `outputs` and `build`.
    pub const BLANK: Self = Self {
        name: "",
        summary: "",
        category: "",
        operands: &[],
        attributes: &[],
        outputs: &[],
        differentiable: false,
        in_place: false,
        internal: false,
        returns_all: false,
        is_view: false,
        is_planned: false,
        build: |_| bail!(Internal, "the op's schema does not say how to build it"),
    };

    /// The operand at a position among a call's tensors. A variadic one takes all from its own on.
    pub fn operand(&self, position: usize) -> &'static OperandSchema {
        &self.operands[position.min(self.operands.len() - 1)]
    }
}

#[derive(Debug, Serialize, TS)]
pub struct OperandSchema {
    pub name: &'static str,
    pub optional: bool,
    /// It is a list of tensors. Only the last operand may be.
    pub variadic: bool,
    pub help: &'static str,
}

impl OperandSchema {
    pub const fn required(name: &'static str, help: &'static str) -> Self {
        Self { name, optional: false, variadic: false, help }
    }

    pub const fn optional(name: &'static str, help: &'static str) -> Self {
        Self { name, optional: true, variadic: false, help }
    }

    pub const fn variadic(self) -> Self {
        Self { variadic: true, ..self }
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
    /// A list of numbers, likewise.
    Floats,
}

/// The value of an attribute that is left out.
#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(untagged)]
pub enum Fallback {
    Int(i32),
    Float(f64),
    Bool(bool),
    Dtype(DType),
    Text(&'static str),
}

#[derive(Debug, Serialize, TS)]
pub struct AttributeSchema {
    pub name: &'static str,
    #[serde(rename = "type")]
    pub kind: AttributeType,
    pub required: bool,
    pub default: Option<Fallback>,
    /// The values that a text may have, unless it is free.
    pub choices: &'static [&'static str],
    pub help: &'static str,
}

impl AttributeSchema {
    pub const fn required(name: &'static str, kind: AttributeType, help: &'static str) -> Self {
        Self { name, kind, required: true, default: None, choices: &[], help }
    }

    pub const fn optional(name: &'static str, kind: AttributeType, help: &'static str) -> Self {
        Self { name, kind, required: false, default: None, choices: &[], help }
    }

    pub const fn with_default(name: &'static str, default: Fallback, help: &'static str) -> Self {
        let kind = match default {
            Fallback::Int(_) => AttributeType::Int,
            Fallback::Float(_) => AttributeType::Float,
            Fallback::Bool(_) => AttributeType::Bool,
            Fallback::Dtype(_) => AttributeType::Dtype,
            Fallback::Text(_) => AttributeType::Text,
        };
        Self { name, kind, required: false, default: Some(default), choices: &[], help }
    }

    /// One of some words, the first by default.
    pub const fn choice(name: &'static str, choices: &'static [&'static str], help: &'static str) -> Self {
        Self { choices, ..Self::with_default(name, Fallback::Text(choices[0]), help) }
    }

    pub const fn int(name: &'static str, default: i32, help: &'static str) -> Self {
        Self::with_default(name, Fallback::Int(default), help)
    }

    pub const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::with_default(name, Fallback::Bool(default), help)
    }

    pub const fn float(name: &'static str, default: f64, help: &'static str) -> Self {
        Self::with_default(name, Fallback::Float(default), help)
    }
}
