//! Ops that overwrite their first operand on its own tiles, as optimisers and counters do.

use std::rc::Rc;

use super::calls::check_runnables;
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, Preference,
};
use crate::lower::Lowering;
use crate::ops::binary::ON_PAIR;
use crate::ops::scaled_sum::Share;
use crate::ops::{IN_PLACE, checks};
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::{Expr, Map};

const T: OperandSchema = OperandSchema::required("t", "The tensor to overwrite.");
const X: OperandSchema = OperandSchema::required("X", "A tensor that broadcasts to t. Floats may differ in type.");
const F: OperandSchema =
    OperandSchema::optional("f", "The factor as a tensor of one element, in place of the attribute.");

const UPDATE: OpSchema =
    OpSchema { operands: &[T, X, F], attributes: &[AttributeSchema::float("f", 1.0, "The factor.")], ..IN_PLACE };
const AVERAGE: OpSchema = OpSchema {
    attributes: &[AttributeSchema::optional("f", AttributeType::Float, "The share of t that stays.")],
    ..UPDATE
};

pub static ADD_IN_PLACE: OpSchema = OpSchema {
    name: "add_",
    summary: "Overwrites lhs with lhs + rhs.",
    operands: ON_PAIR,
    attributes: &[],
    differentiable: true,
    build: |_| Update::build(&ADD_IN_PLACE, None, |[t, x, _]| t + x),
    ..UPDATE
};

pub static COPY_VAR_UPDATE: OpSchema = OpSchema {
    name: "copy_var_update_",
    summary: "Overwrites t with X.",
    operands: &[T, OperandSchema::required("X", "A tensor of t's type and shape.")],
    attributes: &[],
    build: |_| Ok(Rc::new(Overwrite)),
    ..UPDATE
};

pub static ACCUMULATE: OpSchema = OpSchema {
    name: "accumulate_",
    summary: "Overwrites t with t + f·X.",
    build: |attributes| Update::build(&ACCUMULATE, Some(attributes), |[t, x, f]| t + f * x),
    ..UPDATE
};

pub static ACCUMULATE_SQUARE: OpSchema = OpSchema {
    name: "accumulate_square_",
    summary: "Overwrites t with t + f·X².",
    build: |attributes| Update::build(&ACCUMULATE_SQUARE, Some(attributes), |[t, x, f]| t + f * (&x * &x)),
    ..UPDATE
};

pub static ACCUMULATE_MEAN: OpSchema = OpSchema {
    name: "accumulate_mean_",
    summary: "Overwrites t, the mean of some values, with their mean and that of one more: (step·t + X) / (step + 1).",
    operands: &[
        T,
        X,
        OperandSchema::optional("step", "The count as a tensor of one element, in place of the attribute."),
    ],
    attributes: &[AttributeSchema::optional("step", AttributeType::Float, "The count of values so far.")],
    build: |attributes| {
        Update::build(&ACCUMULATE_MEAN, Some(attributes), |[t, x, step]| &t + (x - &t) / (step + Expr::from(1.0)))
    },
    ..UPDATE
};

pub static ACCUMULATE_MOVING_AVERAGE: OpSchema = OpSchema {
    name: "accumulate_moving_average_",
    summary: "Overwrites t with f·t + (1 − f)·X.",
    build: |attributes| Update::build(&ACCUMULATE_MOVING_AVERAGE, Some(attributes), |[t, x, f]| blend(t, x, f)),
    ..AVERAGE
};

pub static ACCUMULATE_MOVING_AVERAGE_SQUARE: OpSchema = OpSchema {
    name: "accumulate_moving_average_square_",
    summary: "Overwrites t with f·t + (1 − f)·X².",
    build: |attributes| {
        Update::build(&ACCUMULATE_MOVING_AVERAGE_SQUARE, Some(attributes), |[t, x, f]| blend(t, &x * &x, f))
    },
    ..AVERAGE
};

pub static ACCUMULATOR_SCALE: OpSchema = OpSchema {
    name: "accumulator_scale_",
    summary: "Overwrites t with f·t.",
    operands: &[T, F],
    build: |attributes| Update::build(&ACCUMULATOR_SCALE, Some(attributes), |[t, _, f]| f * t),
    ..AVERAGE
};

pub static ACCUMULATOR_ZERO: OpSchema = OpSchema {
    name: "accumulator_zero_",
    summary: "Overwrites t with zeros, whatever it held.",
    operands: &[T],
    attributes: &[],
    build: |_| Ok(Rc::new(Overwrite)),
    ..UPDATE
};

fn blend(t: Expr, x: Expr, f: Expr) -> Expr {
    &f * t + (Expr::from(1.0) - &f) * x
}

struct Update {
    schema: &'static OpSchema,
    /// The attribute, where the op has one and it has a value.
    factor: Option<f64>,
    /// In terms of the first operand, the second and the factor.
    formula: fn([Expr; 3]) -> Expr,
}

impl Update {
    fn build(
        schema: &'static OpSchema,
        attributes: Option<&Attributes<'_>>,
        formula: fn([Expr; 3]) -> Expr,
    ) -> Result<Rc<dyn Op>> {
        let given = attributes.zip(schema.attributes.first()).filter(|(given, own)| given.has(own.name));
        Ok(Rc::new(Self { schema, factor: given.map(|(given, own)| given.float(own.name)).transpose()?, formula }))
    }

    /// The position of the operand that may stand for the attribute.
    fn factor_position(&self) -> Option<usize> {
        self.schema.operands.iter().position(|operand| operand.optional)
    }

    fn check_factor(&self, inputs: &Operands<Spec>, position: usize) -> Result<()> {
        let AttributeSchema { name, default, .. } = &self.schema.attributes[0];
        let Some(factor) = inputs.get(position) else {
            ensure!(
                self.factor.is_some() || default.is_some(),
                InvalidAttribute,
                "{name} is missing; give a number or a tensor"
            );
            return Ok(());
        };
        checks::given_once(name, inputs, position, self.factor.unwrap_or(1.0), 1.0)?;
        checks::numeric(name, factor)?;
        checks::one_element(name, factor)
    }
}

impl Op for Update {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (t, factor) = ((self.schema.operands[0].name, &inputs[0]), self.factor_position());
        factor.map_or(Ok(()), |position| self.check_factor(inputs, position))?;
        let is_scaled = self.factor.is_some() || factor.is_some_and(|position| inputs.get(position).is_some());
        if is_scaled { checks::float(t.0, t.1) } else { checks::numeric(t.0, t.1) }?;
        if factor != Some(1) {
            let (name, x) = (self.schema.operands[1].name, &inputs[1]);
            if factor.is_none() || !(t.1.dtype.is_float() && x.dtype.is_float()) {
                checks::same_type(t, (name, x))?;
            }
            let (written, found) = (&t.1.shape, &x.shape);
            let fits = checks::broadcast("the shapes", written, found)? == *written;
            ensure!(
                fits,
                ShapeMismatch,
                "{name} must broadcast to the shape that is written, {written:?}, found {found:?}"
            );
        }
        Ok(vec![inputs[0].clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, mut factor, mut others) = (&inputs[0], Expr::from(self.factor.unwrap_or(1.0)), Vec::new());
        for (position, view) in inputs.positions().skip(1) {
            if Some(position) == self.factor_position() {
                factor = Expr::input(position);
                others.push(lowering.reshape(view, &[])?);
            } else {
                others.push(view.clone());
            }
        }
        let is_wide = others.iter().any(|view| view.dtype() == DType::Float64);
        let result = (self.formula)([Expr::input(0), Expr::input(1), factor]);
        let map = Map::new(self.schema.name, if is_wide { DType::Float64 } else { t.dtype() }, &[result]);
        lowering.update(map, t, &others)?;
        Ok(vec![t.clone()])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        ensure!(self.schema.differentiable, NoGradient, "this op has no gradient");
        (0..2).try_for_each(|position| Share::of(backward.dy()).give(backward, position))
    }
}

/// Copies the second operand over the first, or zeros if there is none.
struct Overwrite;

impl Op for Overwrite {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        inputs.get(1).map_or(Ok(()), |x| check_runnables(x, &inputs[0], || "like t, X".to_owned()))?;
        Ok(vec![inputs[0].clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let t = &inputs[0];
        let from = inputs.get(1).cloned().unwrap_or_else(|| View::zeros(t.dtype(), t.shape()));
        if from != *t {
            lowering.builder.copy("overwrite", &from, t)?;
        }
        Ok(vec![t.clone()])
    }
}
