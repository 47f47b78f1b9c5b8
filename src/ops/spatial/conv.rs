//! Convolution, which shares its planner with the matrix product.

use std::rc::Rc;

use serde_json::json;

use super::CONV_TRANSPOSE;
use super::sliding::{DILATION, PADDING, STRIDE, Sliding, exactly, field_of, padding_rule};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, Backward, Handle, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference,
};
use crate::lower::{Lowering, Product, Tuning};
use crate::ops::scaled_sum::Share;
use crate::ops::views::reshaped;
use crate::ops::{DIFFERENTIABLE, TRANSPOSE, checks, tuning};
use crate::tensor::Spec;
use crate::tile::View;

pub(super) const CATEGORY: &str = "Convolution and pooling";
pub(super) const INPUT: OperandSchema =
    OperandSchema::required("t", "[samples, channels, field…], with 1 to 3 axes of field.");
pub(super) const GROUPS: AttributeSchema = AttributeSchema::int(
    "groups",
    1,
    "Channels connect only within a group. As many as there are channels is depthwise.",
);

pub static CONV: OpSchema = OpSchema {
    name: "conv",
    is_planned: true,
    summary: "Convolves a field with learned filters, split over the tiles by a planner.",
    category: CATEGORY,
    operands: &[
        INPUT,
        OperandSchema::required("weight", "[output channels, channels / groups, kernel…], of the same type."),
    ],
    attributes: &[STRIDE, PADDING, DILATION, GROUPS, padding_rule("pad_type"), tuning::PROPORTION, tuning::PARTIALS],
    outputs: &[OutputSchema::new("conv_out", "[samples, output channels, field…]")],
    build: |attributes| {
        let (sliding, groups) = (Sliding::new(attributes, "pad_type")?, attributes.count("groups")?);
        Ok(Rc::new(Conv { sliding, groups, tuning: tuning::read(attributes)? }))
    },
    ..DIFFERENTIABLE
};

struct Conv {
    sliding: Sliding,
    groups: u64,
    tuning: Tuning,
}

/// What both kinds of convolution ask of their operands.
pub(super) fn check_operands(t: &Spec, weight: &Spec, groups: u64) -> Result<()> {
    checks::numeric("t", t)?;
    checks::same_type(("t", t), ("weight", weight))?;
    field_of("t", t)?;
    let (rank, shape) = (t.rank(), &weight.shape);
    ensure!(weight.rank() == rank, ShapeMismatch, "weight must have the rank of t, {rank}, found the shape {shape:?}");
    ensure!(
        shape[0].is_multiple_of(groups),
        ShapeMismatch,
        "{groups} groups do not divide the first axis of weight {shape:?}"
    );
    Ok(())
}

impl Conv {
    fn product(&self, t: &Spec, weight: &Spec) -> Result<Product> {
        check_operands(t, weight, self.groups)?;
        let (groups, inner, channels) = (self.groups, weight.shape[1], t.shape[1]);
        ensure!(
            inner.checked_mul(groups) == Some(channels),
            ShapeMismatch,
            "t has {channels} channels, but weight {:?} takes {inner} in each of {groups} groups",
            weight.shape
        );
        let (field, columns) = (self.sliding.over(t, &weight.shape[2..])?.0, weight.shape[0] / groups);
        Ok(Product { dtype: t.dtype, batch: vec![groups], rows: t.shape[0], field, inner, columns })
    }
}

fn swapped(backward: &mut Backward<'_>, tensor: Handle, a: usize, b: usize) -> Result<Handle> {
    let mut order: Vec<usize> = (0..backward.spec(tensor).rank()).collect();
    order.swap(a, b);
    backward.op(&TRANSPOSE, &[tensor], json!({ "permutation": order }))
}

impl Op for Conv {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new(inputs[0].dtype, self.product(&inputs[0], &inputs[1])?.conv_shape())])
    }

    fn tuning(&self) -> Tuning {
        self.tuning
    }

    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, operand: usize) -> Result<Preference> {
        let wanted = lowering.conv_operand(&self.product(&inputs[0], &inputs[1])?, operand, &inputs[operand].shape)?;
        Ok(wanted.map_or(Preference::Indifferent, Preference::Placed))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        Ok(vec![lowering.conv(&self.product(&inputs[0].spec(), &inputs[1].spec())?, &inputs[0], &inputs[1])?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let (t, weight, dy) = (backward.input(0), backward.input(1), backward.dy());
        let spec = backward.spec(t);
        let (Product { rows, inner, field, .. }, sizes) =
            (self.product(&spec, &backward.spec(weight))?, &spec.shape[2..]);
        if spec.elements() == 0 {
            return (0..2)
                .try_for_each(|operand| Share::of(backward.input(operand)).scaled(0.0).give(backward, operand));
        }
        let mut attributes = exactly(&field, sizes);
        attributes["groups"] = self.groups.into();
        backward.give(0, |backward| backward.op(&CONV_TRANSPOSE, &[dy, weight], attributes.clone()))?;
        // Samples and channels change roles, and so do the result's field and the kernel.
        backward.give(1, |backward| {
            let stride = attributes["stride"].take();
            attributes["stride"] = std::mem::replace(&mut attributes["dilation"], stride);
            let grouped = reshaped(backward, t, &[&[rows, self.groups, inner], sizes].concat())?;
            let by_channel = swapped(backward, grouped, 0, 2)?;
            let samples = reshaped(backward, by_channel, &[&[inner, self.groups * rows], sizes].concat())?;
            let filters = swapped(backward, dy, 0, 1)?;
            let gradient = backward.op(&CONV, &[samples, filters], attributes)?;
            swapped(backward, gradient, 0, 1)
        })
    }
}
