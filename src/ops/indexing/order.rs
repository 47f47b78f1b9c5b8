//! Ops that depend on the order along an axis: the best elements, their positions, and running sums.

use std::rc::Rc;

use serde_json::json;

use super::lookup::SCATTER_FOLD;
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema,
};
use crate::lower::Lowering;
use crate::ops::{DIFFERENTIABLE, checks};
use crate::tensor::shape::resized;
use crate::tensor::shape::resolve_axis;
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::Order;

const ALONG_LINES: OpSchema = OpSchema {
    category: "Reductions",
    operands: &[OperandSchema::required("t", "A tensor of numbers.")],
    ..DIFFERENTIABLE
};

pub static TOPK: OpSchema = OpSchema {
    name: "topk",
    returns_all: true,
    summary: "Finds the k largest or least elements along an axis.",
    attributes: &[
        AttributeSchema::required("k", AttributeType::Int, "How many to find."),
        AttributeSchema::int("axis", -1, "The axis to search."),
        AttributeSchema::flag("largest", true, "Finds the largest, not the least. NaN is larger than any number."),
        AttributeSchema::flag("sorted", true, "Has no effect: the best always come first."),
    ],
    outputs: &[
        OutputSchema::new("topk_values", "The elements. Equal ones stay in their order."),
        OutputSchema::new("topk_indices", "Their positions along the axis, as int32."),
    ],
    build: |attributes| {
        attributes.bool("sorted")?;
        let is_descending = attributes.bool("largest")?;
        let order = Order { is_descending, is_nan_first: is_descending, is_last_first: false };
        Ok(Rc::new(TopK { axis: attributes.int("axis")?, count: attributes.int("k")?, order }))
    },
    ..ALONG_LINES
};

const POSITION: OpSchema = OpSchema {
    attributes: &[
        AttributeSchema::int("dim", 0, "The axis to search."),
        AttributeSchema::flag("keepdim", false, "Keeps that axis, with one element."),
        AttributeSchema::flag("select_last_index", false, "Of equal elements, takes the last and not the first."),
    ],
    differentiable: false,
    ..ALONG_LINES
};

pub static ARGMAX: OpSchema = OpSchema {
    name: "argmax",
    summary: "Finds where the largest element is along an axis.",
    outputs: &[OutputSchema::new("argmax_out", "Positions, as int32. NaN wins.")],
    build: |attributes| Position::build(attributes, true),
    ..POSITION
};

pub static ARGMIN: OpSchema = OpSchema {
    name: "argmin",
    summary: "Finds where the least element is along an axis.",
    outputs: &[OutputSchema::new("argmin_out", "Positions, as int32. NaN wins.")],
    build: |attributes| Position::build(attributes, false),
    ..POSITION
};

pub static CUMSUM: OpSchema = OpSchema {
    name: "cumsum",
    summary: "Adds to each element all that come before it along an axis.",
    attributes: &[
        AttributeSchema::int("dim", 0, "The axis to sum along."),
        AttributeSchema::flag("exclusive", false, "Leaves the element itself out of its sum."),
        AttributeSchema::flag("reverse", false, "Sums from the end."),
    ],
    outputs: &[OutputSchema::new("cumsum_out", "The running sums, in t's type.")],
    build: |attributes| {
        let (is_exclusive, is_reversed) = (attributes.bool("exclusive")?, attributes.bool("reverse")?);
        Ok(Rc::new(CumSum { axis: attributes.int("dim")?, is_exclusive, is_reversed }))
    },
    ..ALONG_LINES
};

/// Resolves an axis whose positions int32 can hold.
fn searched_axis(attribute: &str, axis: i64, t: &Spec) -> Result<usize> {
    let axis = resolve_axis(attribute, axis, t.rank())?;
    ensure!(t.shape[axis] <= i32::MAX as u64, TooLarge, "int32 cannot hold the positions along axis {axis} of {t}");
    Ok(axis)
}

struct TopK {
    axis: i64,
    count: i64,
    order: Order,
}

impl Op for TopK {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (t, count, axis) = (&inputs[0], self.count, searched_axis("axis", self.axis, &inputs[0])?);
        let size = t.shape[axis];
        ensure!(
            (0..=size as i64).contains(&count),
            InvalidAttribute,
            "k must be from 0 to {size}, the size of axis {axis}, found {count}"
        );
        Ok([t.dtype, DType::Int32].map(|dtype| Spec::new(dtype, resized(&t.shape, axis, count as u64))).into())
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let axis = resolve_axis("axis", self.axis, inputs[0].shape().len())?;
        Ok(lowering.best(&inputs[0], axis, self.count as u64, self.order)?.into())
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let shape = backward.spec(backward.input(0)).shape;
        let attributes = json!({ "axis": self.axis, "size": shape[resolve_axis("axis", self.axis, shape.len())?] });
        backward.give(0, |backward| backward.op(&SCATTER_FOLD, &[backward.dy(), backward.output(1)], attributes))
    }
}

struct Position {
    axis: i64,
    keeps_axis: bool,
    order: Order,
}

impl Position {
    fn build(attributes: &Attributes<'_>, is_descending: bool) -> Result<Rc<dyn Op>> {
        let order = Order { is_descending, is_nan_first: true, is_last_first: attributes.bool("select_last_index")? };
        Ok(Rc::new(Self { axis: attributes.int("dim")?, keeps_axis: attributes.bool("keepdim")?, order }))
    }

    /// The axis, and the result's shape.
    fn resolve(&self, t: &Spec) -> Result<(usize, Vec<u64>)> {
        let axis = searched_axis("dim", self.axis, t)?;
        ensure!(t.shape[axis] > 0, ShapeMismatch, "t must have an element along axis {axis}, found {t}");
        let mut shape = t.shape.clone();
        shape.splice(axis..=axis, self.keeps_axis.then_some(1));
        Ok((axis, shape))
    }
}

impl Op for Position {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new(DType::Int32, self.resolve(&inputs[0])?.1)])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (axis, shape) = self.resolve(&inputs[0].spec())?;
        let [_, positions] = lowering.best(&inputs[0], axis, 1, self.order)?;
        Ok(vec![lowering.reshape(&positions, &shape)?])
    }
}

struct CumSum {
    axis: i64,
    is_exclusive: bool,
    is_reversed: bool,
}

impl Op for CumSum {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::numeric("t", &inputs[0])?;
        resolve_axis("dim", self.axis, inputs[0].rank())?;
        Ok(vec![inputs[0].clone()])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, axis) = (&inputs[0], resolve_axis("dim", self.axis, inputs[0].shape().len())?);
        let size = t.shape()[axis];
        let turned = |view: &View| {
            if self.is_reversed && size > 0 { view.slice_by(axis, size - 1, size, -1) } else { view.clone() }
        };
        let terms = turned(t).pad(axis, self.is_exclusive.into(), 0).slice(axis, 0, size);
        Ok(vec![turned(&lowering.running_sum(&terms, axis, t.dtype())?)])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let attributes = json!({ "dim": self.axis, "exclusive": self.is_exclusive, "reverse": !self.is_reversed });
        backward.give(0, |backward| backward.op(&CUMSUM, &[backward.dy()], attributes))
    }
}
