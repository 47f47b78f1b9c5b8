//! Reshapes and transposes, which move no data unless strides cannot express them.

use std::rc::Rc;

use serde_json::json;

use super::DIFFERENTIABLE;
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Backward, Handle, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference,
};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tensor::shape::{elements, inverse_permutation, resolve_axes};
use crate::tile::View;

pub(super) const VIEW: OpSchema = OpSchema {
    category: "Views",
    is_view: true,
    operands: &[OperandSchema::required("t", "A tensor of any type.")],
    ..DIFFERENTIABLE
};

pub static RESHAPE: OpSchema = OpSchema {
    name: "reshape",
    summary: "Gives the same elements another shape.",
    attributes: &[AttributeSchema::required(
        "shape",
        AttributeType::Ints,
        "The new shape. One size may be -1, to be inferred.",
    )],
    outputs: &[OutputSchema::new("reshape_out", "The elements of t, in row-major order.")],
    build: |attributes| Ok(Rc::new(Reshape::To(attributes.ints("shape")?))),
    ..VIEW
};

pub static SQUEEZE: OpSchema = OpSchema {
    name: "squeeze",
    summary: "Drops axes of one element.",
    attributes: &[AttributeSchema::optional("axes", AttributeType::Ints, "The axes to drop; all such if left out.")],
    outputs: &[OutputSchema::new("squeeze_out", "The elements of t, each on the tile where it was.")],
    build: |attributes| Ok(Rc::new(Reshape::Squeeze(attributes.optional_ints("axes")?))),
    ..VIEW
};

pub static IDENTITY: OpSchema = OpSchema {
    name: "identity",
    summary: "Gives a tensor a second name.",
    outputs: &[OutputSchema::new("identity_out", "The value of t.")],
    build: |_| Ok(Rc::new(Reshape::Identity)),
    ..VIEW
};

pub static DETACH: OpSchema = OpSchema {
    name: "detach",
    summary: "Stops gradients.",
    outputs: &[OutputSchema::new("detach_out", "The value of t, which gets no gradient through it.")],
    build: |_| Ok(Rc::new(Reshape::Detach)),
    ..VIEW
};

pub static TRANSPOSE: OpSchema = OpSchema {
    name: "transpose",
    summary: "Reorders the axes of a tensor.",
    attributes: &[AttributeSchema::optional(
        "permutation",
        AttributeType::Ints,
        "For each axis of the result, the axis of t; reversed if left out.",
    )],
    outputs: &[OutputSchema::new("transpose_out", "The elements of t, each on the tile where it was.")],
    build: |attributes| Ok(Rc::new(Transpose(attributes.optional_ints("permutation")?))),
    ..VIEW
};

/// A tensor in another shape, for a gradient. Adds no op if it has that shape already.
pub(super) fn reshaped(backward: &mut Backward<'_>, tensor: Handle, shape: &[u64]) -> Result<Handle> {
    if backward.spec(tensor).shape == shape {
        Ok(tensor)
    } else {
        backward.op(&RESHAPE, &[tensor], json!({ "shape": shape }))
    }
}

enum Reshape {
    To(Vec<i64>),
    Squeeze(Option<Vec<i64>>),
    Identity,
    Detach,
}

impl Reshape {
    fn shape(&self, from: &[u64]) -> Result<Vec<u64>> {
        match self {
            Self::To(given) => Self::filled(from, given),
            Self::Squeeze(None) => Ok(from.iter().copied().filter(|&size| size != 1).collect()),
            Self::Squeeze(Some(axes)) => {
                let axes = resolve_axes("axes", axes, from.len())?;
                let are_single = axes.iter().all(|&axis| from[axis] == 1);
                ensure!(
                    are_single,
                    ShapeMismatch,
                    "the axes {axes:?} of t must have one element each, found the shape {from:?}"
                );
                Ok((0..from.len()).filter(|axis| !axes.contains(axis)).map(|axis| from[axis]).collect())
            }
            Self::Identity | Self::Detach => Ok(from.to_vec()),
        }
    }

    fn filled(from: &[u64], given: &[i64]) -> Result<Vec<u64>> {
        let open = given.iter().filter(|&&size| size < 0).count();
        let is_valid = open <= 1 && given.iter().all(|&size| size >= -1);
        ensure!(is_valid, InvalidAttribute, "shape must hold sizes of at least 0 and at most one -1, found {given:?}");
        let known = elements(&given.iter().filter_map(|&size| u64::try_from(size).ok()).collect::<Vec<_>>());
        let count = elements(from);
        let fits = if open == 1 { known > 0 && count.is_multiple_of(known) } else { known == count };
        ensure!(fits, ShapeMismatch, "t of shape {from:?} has {count} elements, which do not fill the shape {given:?}");
        Ok(given.iter().map(|&size| u64::try_from(size).unwrap_or_else(|_| count / known)).collect())
    }
}

impl Op for Reshape {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new(inputs[0].dtype, self.shape(&inputs[0].shape)?)])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::ThroughReshape)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        Ok(vec![lowering.reshape(&inputs[0], &self.shape(inputs[0].shape())?)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        if let Self::Detach = self {
            return Ok(());
        }
        backward.give(0, |backward| reshaped(backward, backward.dy(), &backward.spec(backward.input(0)).shape))
    }
}

struct Transpose(Option<Vec<i64>>);

impl Transpose {
    fn order(&self, rank: usize) -> Result<Vec<usize>> {
        let Some(given) = &self.0 else { return Ok((0..rank).rev().collect()) };
        ensure!(given.len() == rank, InvalidAttribute, "permutation must list all {rank} axes of t, found {given:?}");
        resolve_axes("permutation", given, rank)
    }
}

impl Op for Transpose {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let t = &inputs[0];
        Ok(vec![Spec::new(t.dtype, self.order(t.rank())?.into_iter().map(|axis| t.shape[axis]).collect::<Vec<_>>())])
    }

    fn preference(&self, _: &mut Lowering, inputs: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::ThroughPermutation(self.order(inputs[0].rank())?))
    }

    fn lower(&self, _: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        Ok(vec![inputs[0].permute(&self.order(inputs[0].shape().len())?)])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let inverse = inverse_permutation(&self.order(backward.spec(backward.input(0)).rank())?);
        backward.give(0, |backward| backward.op(&TRANSPOSE, &[backward.dy()], json!({ "permutation": inverse })))
    }
}
