//! Element-wise ops that are one formula each. Their gradients are derived from it.

mod activations;
mod functions;
mod gradient;
mod logic;

use std::rc::Rc;

pub use activations::*;
pub use functions::*;
pub use gradient::POINTWISE_GRAD;
pub use logic::*;

use super::binary::ON_PAIR;
use super::{DIFFERENTIABLE, checks};
use crate::error::{Result, ensure};
use crate::graph::{Backward, Op, OpSchema, OperandSchema, Operands, Preference};
use crate::lower::Lowering;
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::{Expr, Map};

pub(super) static FAMILY: &[&OpSchema] = &[
    &RELU,
    &LEAKY_RELU,
    &ELU,
    &GELU,
    &GELUERF,
    &SWISH,
    &SIGMOID,
    &TANH,
    &SOFTPLUS,
    &HARD_SIGMOID,
    &HARD_SWISH,
    &ABS,
    &NEGATE,
    &SIGN,
    &RECIPROCAL,
    &SQRT,
    &EXP,
    &LOG,
    &SIN,
    &COS,
    &ERF,
    &FLOOR,
    &CEIL,
    &ROUND,
    &POW,
    &FMOD,
    &REMAINDER,
    &MAXIMUM,
    &MINIMUM,
    &CLIP,
    &EQUAL,
    &GREATER,
    &GREATER_EQUAL,
    &ISNAN,
    &ISINF,
    &ISFINITE,
    &LOGICAL_NOT,
    &LOGICAL_AND,
    &LOGICAL_OR,
    &WHERE,
    &POINTWISE_GRAD,
];

/// The types that an op takes. Its operands must agree, but for a leading condition.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Floats,
    Numbers,
    Bools,
    Any,
    Condition,
}

const ON_FLOAT: &[OperandSchema] = &[OperandSchema::required("t", "A float tensor.")];
const ON_NUMBERS: &[OperandSchema] = &[OperandSchema::required("t", "A tensor of numbers.")];

/// Declares an op. The formula names its operands, and then the float attributes that it reads.
macro_rules! pointwise {
    (
        $id:ident $name:literal: $takes:ident $operands:expr => $gives:ident, $summary:literal, $result:literal,
        $($attribute:ident = $default:expr, $help:literal,)*
        |$($operand:ident),+| $formula:expr
    ) => {
        pub static $id: OpSchema = OpSchema {
            name: $name,
            summary: $summary,
            category: CATEGORY,
            operands: $operands,
            attributes: &[$($crate::graph::AttributeSchema::float(stringify!($attribute), $default, $help)),*],
            outputs: &[$crate::graph::OutputSchema::new(concat!($name, "_out"), $result)],
            differentiable: matches!(Gives::$gives, Gives::Same),
            build: |_attributes| {
                let [$($operand),+] = Expr::inputs();
                $(let $attribute = _attributes.float(stringify!($attribute))?;)*
                Pointwise::build(&$id, Takes::$takes, Gives::$gives, $formula)
            },
            ..DIFFERENTIABLE
        };
    };
}
use pointwise;

enum Gives {
    /// The type of the operands.
    Same,
    Bool,
}

struct Pointwise {
    schema: &'static OpSchema,
    takes: Takes,
    gives: Gives,
    formula: Expr,
}

impl Pointwise {
    fn build(schema: &'static OpSchema, takes: Takes, gives: Gives, formula: Expr) -> Result<Rc<dyn Op>> {
        Ok(Rc::new(Self { schema, takes, gives, formula }))
    }

    /// The type that the formula is evaluated in.
    fn check_types(&self, inputs: &Operands<Spec>) -> Result<DType> {
        let operand = |position: usize| (self.schema.operands[position].name, &inputs[position]);
        let is_bool = |(name, spec): (&str, &Spec)| {
            ensure!(
                spec.dtype == DType::Bool,
                TypeMismatch,
                "{name} must be bool, found {}; cast it first",
                spec.dtype
            );
            Ok(())
        };
        let (name, first) = operand(usize::from(self.takes == Takes::Condition));
        match self.takes {
            Takes::Floats => checks::float(name, first)?,
            Takes::Numbers => checks::numeric(name, first)?,
            Takes::Bools | Takes::Condition => is_bool(operand(0))?,
            Takes::Any => {}
        }
        (1..self.schema.operands.len()).try_for_each(|position| checks::same_type((name, first), operand(position)))?;
        Ok(first.dtype)
    }
}

fn broadcast_all(inputs: &Operands<Spec>) -> Result<Vec<u64>> {
    inputs.present().try_fold(Vec::new(), |shape, input| checks::broadcast("the shapes", &shape, &input.shape))
}

fn evaluate(lowering: &mut Lowering, map: Map, inputs: &Operands<View>, result: &Spec) -> Result<Vec<View>> {
    let views: Vec<View> = inputs.present().cloned().collect();
    let placement = lowering.elementwise_placement(&views, result.dtype, &result.shape)?;
    Ok(vec![lowering.map(map, &views, result.dtype, &placement)?])
}

impl Op for Pointwise {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let dtype = self.check_types(inputs)?;
        Ok(vec![Spec::new(if let Gives::Bool = self.gives { DType::Bool } else { dtype }, broadcast_all(inputs)?)])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn formula(&self) -> Option<Expr> {
        Some(self.formula.clone())
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let specs = inputs.map(View::spec);
        let map = Map::new(self.schema.name, self.check_types(&specs)?, std::slice::from_ref(&self.formula));
        evaluate(lowering, map, inputs, &self.infer(&specs)?[0])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        gradient::give_all(backward, self.schema)
    }
}
