//! Element-wise ops that are one formula each. Their gradients are derived from it.

mod activations;
mod functions;
mod gradient;
mod in_place;
mod logic;
mod parts;

use std::cell::OnceCell;
use std::rc::Rc;

pub use activations::*;
pub use functions::*;
pub use gradient::POINTWISE_GRAD;
pub use in_place::*;
pub use logic::*;
pub use parts::*;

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
    &THRESHOLDED_RELU,
    &ELU,
    &CELU,
    &GELU,
    &GELUERF,
    &SWISH,
    &SIGMOID,
    &TANH,
    &SOFTPLUS,
    &SOFTSIGN,
    &HARD_SIGMOID,
    &HARD_SWISH,
    &ABS,
    &NEGATE,
    &SIGN,
    &RECIPROCAL,
    &SQRT,
    &EXP,
    &LOG,
    &LOG2,
    &SIN,
    &COS,
    &TAN,
    &SINH,
    &COSH,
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
    &ADD_PRODUCT,
    &SUM_OF_PRODUCTS,
    &BLEND,
    &POINTWISE_GRAD,
];

/// The types that an op takes. Its operands must agree, but for conditions, which are cast to bool.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Floats,
    Numbers,
    Any,
    /// Every operand is a condition.
    Bools,
    /// The first is.
    Condition,
    /// The second is.
    Mask,
}

/// A formula takes working space for each of its operands.
const MOST_OPERANDS: usize = 64;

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
            operands: $operands,
            attributes: &[$($crate::graph::AttributeSchema::float(stringify!($attribute), $default, $help)),*],
            outputs: &[$crate::graph::OutputSchema::new(concat!($name, "_out"), $result)],
            differentiable: matches!(Gives::$gives, Gives::Same),
            build: |_attributes| {
                let [$($operand),+] = Expr::inputs();
                $(let $attribute = _attributes.float(stringify!($attribute))?;)*
                Pointwise::build(&$id, Takes::$takes, Gives::$gives, Write::Fixed($formula))
            },
            ..KIND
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
    write: Write,
    /// Known once the operands are, and `None` if a condition must first be cast.
    formula: OnceCell<Option<Expr>>,
}

enum Write {
    Fixed(Expr),
    /// Combines the result so far with the next tensor of a list.
    Fold(fn(Expr, Expr) -> Expr),
}

impl Pointwise {
    fn build(schema: &'static OpSchema, takes: Takes, gives: Gives, write: Write) -> Result<Rc<dyn Op>> {
        Ok(Rc::new(Self { schema, takes, gives, write, formula: OnceCell::new() }))
    }

    fn is_condition(&self, position: usize) -> bool {
        matches!((self.takes, position), (Takes::Bools, _) | (Takes::Condition, 0) | (Takes::Mask, 1))
    }

    fn write(&self, operands: usize) -> Expr {
        match &self.write {
            Write::Fixed(formula) => formula.clone(),
            Write::Fold(combine) => (1..operands).map(Expr::input).fold(Expr::input(0), combine),
        }
    }

    /// The type that the formula is evaluated in.
    fn check_types(&self, inputs: &Operands<Spec>) -> Result<DType> {
        let values = inputs.positions().filter(|(position, _)| !self.is_condition(*position));
        let mut values = values.map(|(position, spec)| (self.schema.operand(position).name, spec));
        let Some((name, first)) = values.next() else { return Ok(DType::Bool) };
        match self.takes {
            Takes::Floats => checks::float(name, first)?,
            Takes::Numbers => checks::numeric(name, first)?,
            _ => {}
        }
        values.try_for_each(|other| checks::same_type((name, first), other))?;
        Ok(first.dtype)
    }
}

fn broadcast_all(inputs: &Operands<Spec>) -> Result<Vec<u64>> {
    inputs.present().try_fold(Vec::new(), |shape, input| checks::broadcast("the shapes", &shape, &input.shape))
}

fn evaluate(lowering: &mut Lowering, map: Map, views: &[View], result: &Spec) -> Result<Vec<View>> {
    let placement = lowering.elementwise_placement(views, result.dtype, &result.shape)?;
    Ok(vec![lowering.map(map, views, result.dtype, &placement)?])
}

impl Op for Pointwise {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (dtype, count) = (self.check_types(inputs)?, inputs.present().count());
        ensure!(count <= MOST_OPERANDS, TooLarge, "the op takes up to {MOST_OPERANDS} tensors, found {count}");
        let needs_cast =
            inputs.positions().any(|(position, spec)| self.is_condition(position) && spec.dtype != DType::Bool);
        self.formula.get_or_init(|| (!needs_cast).then(|| self.write(count)));
        Ok(vec![Spec::new(if let Gives::Bool = self.gives { DType::Bool } else { dtype }, broadcast_all(inputs)?)])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn is_elementwise(&self) -> bool {
        true
    }

    fn formula(&self) -> Option<Expr> {
        self.formula.get().cloned().flatten()
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let specs = inputs.map(View::spec);
        let mut views = Vec::new();
        for (position, view) in inputs.positions() {
            views.push(lowering.cast(view, if self.is_condition(position) { DType::Bool } else { view.dtype() })?);
        }
        let map = Map::new(self.schema.name, self.check_types(&specs)?, &[self.write(views.len())]);
        evaluate(lowering, map, &views, &self.infer(&specs)?[0])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        gradient::give_all(backward, self.schema)
    }
}
