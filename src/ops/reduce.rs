//! Sums, means, products and extremes over any axes.

use std::rc::Rc;

use serde_json::json;

use super::composite::fold_gradient;
use super::composite::{Sketch, composite};
use super::scaled_sum::Share;
use super::views::reshaped;
use super::{CAST, DIFFERENTIABLE, EQUAL, GRADIENT, checks};
use crate::error::Result;
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Fallback, Op, OpSchema, OperandSchema, Operands, OutputSchema,
};
use crate::lower::{Lowering, Summation};
use crate::tensor::Spec;
use crate::tensor::shape::resolve_axes;
use crate::tile::View;
use crate::vertex::{Expr, Fold, Map};

pub(super) const REDUCTION: OpSchema = OpSchema {
    category: "Reductions",
    operands: &[OperandSchema::required("t", "A tensor of numbers.")],
    attributes: &[
        AttributeSchema::optional("axis", AttributeType::Ints, "The axes to reduce; all of them if left out."),
        AttributeSchema::with_default("keepdims", Fallback::Bool(false), "Keeps each reduced axis, with one element."),
    ],
    ..DIFFERENTIABLE
};

pub static SUM: OpSchema = OpSchema {
    name: "sum",
    summary: "Adds up elements along some axes.",
    outputs: &[OutputSchema::new("sum_out", "The sums, in t's type.")],
    build: |attributes| Reduce::build(attributes, Kind::Sum),
    ..REDUCTION
};

pub static MEAN: OpSchema = OpSchema {
    name: "mean",
    summary: "Averages elements along some axes.",
    outputs: &[OutputSchema::new("mean_out", "The means, in t's type.")],
    build: |attributes| Reduce::build(attributes, Kind::Mean),
    ..REDUCTION
};

pub static SUMSQUARE: OpSchema = OpSchema {
    name: "sumsquare",
    summary: "Adds up squares along some axes.",
    outputs: &[OutputSchema::new("sumsquare_out", "The sum of t², in t's type.")],
    build: |attributes| Reduce::build(attributes, Kind::SumOfSquares),
    ..REDUCTION
};

pub static PROD: OpSchema = OpSchema {
    name: "prod",
    summary: "Multiplies elements along some axes.",
    outputs: &[OutputSchema::new("prod_out", "The products, in t's type.")],
    build: |attributes| Reduce::build(attributes, Kind::Product),
    ..REDUCTION
};

pub static PROD_GRAD: OpSchema = OpSchema {
    name: "prod_grad",
    summary: "Multiplies the gradient of a product by each element's other factors.",
    operands: &[
        OperandSchema::required("t", "The factors."),
        OperandSchema::required("dy", "The gradient of the products, with the reduced axes kept."),
    ],
    attributes: REDUCTION.attributes,
    outputs: &[OutputSchema::new("prod_grad_out", "In the shape of t.")],
    build: |attributes| {
        let axes = json!({ "axis": attributes.optional_ints("axis")?, "keepdims": true });
        composite(move |sketch| {
            let over_axes = |sketch: &mut Sketch, terms, fold| {
                sketch.op(if fold == Fold::Sum { &SUM } else { &PROD }, &[terms], axes.clone())
            };
            Ok(vec![fold_gradient(sketch, Fold::Product, sketch.input(0), sketch.input(1), &over_axes)?])
        })
    },
    ..GRADIENT
};

const EXTREME: OpSchema = OpSchema { operands: &[OperandSchema::required("t", "A tensor of any type.")], ..REDUCTION };

pub static MAX: OpSchema = OpSchema {
    name: "max",
    summary: "Finds the largest element along some axes.",
    outputs: &[OutputSchema::new(
        "max_out",
        "NaN wins, and ties share the gradient. Of no elements, the type's least value.",
    )],
    build: |attributes| Reduce::build(attributes, Kind::Max),
    ..EXTREME
};

pub static MIN: OpSchema = OpSchema {
    name: "min",
    summary: "Finds the least element along some axes.",
    outputs: &[OutputSchema::new(
        "min_out",
        "NaN wins, and ties share the gradient. Of no elements, the type's largest value.",
    )],
    build: |attributes| Reduce::build(attributes, Kind::Min),
    ..EXTREME
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sum,
    SumOfSquares,
    Mean,
    Product,
    Max,
    Min,
}

struct Reduce {
    axes: Option<Vec<i64>>,
    keeps_axes: bool,
    kind: Kind,
}

struct Shapes {
    /// The operand's shape with 1 on the reduced axes.
    kept: Vec<u64>,
    result: Vec<u64>,
    terms: u64,
}

impl Reduce {
    fn build(attributes: &Attributes<'_>, kind: Kind) -> Result<Rc<dyn Op>> {
        Ok(Rc::new(Self { axes: attributes.optional_ints("axis")?, keeps_axes: attributes.bool("keepdims")?, kind }))
    }

    fn is_extreme(&self) -> bool {
        matches!(self.kind, Kind::Max | Kind::Min)
    }

    fn shapes(&self, shape: &[u64]) -> Result<Shapes> {
        let all = 0..shape.len();
        let axes = self
            .axes
            .as_ref()
            .map_or_else(|| Ok(all.clone().collect()), |axes| resolve_axes("axis", axes, shape.len()))?;
        let kept: Vec<u64> = all.clone().map(|axis| if axes.contains(&axis) { 1 } else { shape[axis] }).collect();
        let result = all.filter(|axis| self.keeps_axes || !axes.contains(axis)).map(|axis| kept[axis]).collect();
        Ok(Shapes { kept, result, terms: axes.iter().map(|&axis| shape[axis]).product() })
    }
}

impl Op for Reduce {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        if !self.is_extreme() {
            checks::numeric("t", &inputs[0])?;
        }
        Ok(vec![Spec::new(inputs[0].dtype, self.shapes(&inputs[0].shape)?.result)])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, dtype) = (&inputs[0], inputs[0].dtype());
        let Shapes { kept, result, terms } = self.shapes(t.shape())?;
        if self.is_extreme() {
            let found = lowering.extreme(t, &kept, self.kind == Kind::Max)?;
            return Ok(vec![lowering.reshape(&found, &result)?]);
        }
        if self.kind == Kind::Product {
            let products = lowering.product_along(t, &kept)?;
            let products = lowering.cast(&products, dtype)?;
            return Ok(vec![lowering.reshape(&products, &result)?]);
        }
        // The mean of small integers is in range even where their sum is not.
        let partials =
            if self.kind == Kind::Mean && !dtype.is_float() { dtype.arithmetic() } else { lowering.partials(dtype) };
        let inputs = std::slice::from_ref(t);
        let sums = lowering.sum(Summation {
            inputs,
            shape: t.shape(),
            kept: &kept,
            terms: &[if self.kind == Kind::SumOfSquares { Expr::input(0) * Expr::input(0) } else { Expr::input(0) }],
            dtype,
            partials,
        })?;
        let reduced = if self.kind == Kind::Mean {
            lowering.map_alike(Map::new("divide", partials, &[Expr::input(0) / terms as f64]), &sums, dtype)?
        } else {
            lowering.cast(&sums[0], dtype)?
        };
        Ok(vec![lowering.reshape(&reduced, &result)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let Shapes { kept, terms, .. } = self.shapes(&backward.spec(backward.input(0)).shape)?;
        let dy = reshaped(backward, backward.dy(), &kept)?;
        if self.kind == Kind::Product {
            return backward
                .give(0, |backward| backward.op(&PROD_GRAD, &[backward.input(0), dy], backward.attributes()));
        }
        if self.is_extreme() {
            let (t, found) = (backward.input(0), reshaped(backward, backward.output(0), &kept)?);
            let dtype = backward.spec(t).dtype.arithmetic();
            let is_found = backward.op(&EQUAL, &[t, found], json!({}))?;
            let marks = backward.op(&CAST, &[is_found], json!({ "data_type": dtype }))?;
            let ties = Share::of(marks).summed_to(backward, &Spec::new(dtype, kept))?;
            return Share::of(dy).times(marks).over(ties).give(backward, 0);
        }
        if self.kind == Kind::SumOfSquares {
            return Share::of(dy).times(backward.input(0)).scaled(2.0).give(backward, 0);
        }
        Share::of(dy).scaled(if self.kind == Kind::Mean { 1.0 / terms as f64 } else { 1.0 }).give(backward, 0)
    }
}
