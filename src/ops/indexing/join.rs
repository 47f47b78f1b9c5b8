//! Joining, splitting and broadcasting, which are views of their operands.

use std::rc::Rc;

use serde_json::json;

use super::INIT;
use crate::error::{Result, ensure, refusal};
use crate::graph::{AttributeSchema, AttributeType, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema};
use crate::lower::Lowering;
use crate::ops::scaled_sum::Share;
use crate::ops::views::VIEW;
use crate::ops::{SLICE, checks};
use crate::tensor::shape::resized;
use crate::tensor::shape::resolve_axis;
use crate::tensor::{Spec, shape};
use crate::tile::{Piece, View};

/// Each piece costs every reader some work on every tile, so a view of more is copied once instead.
const MAX_PIECES: usize = 9;
const MAX_SPLITS: u64 = 1 << 16;

pub static CONCAT: OpSchema = OpSchema {
    name: "concat",
    summary: "Joins tensors along an axis.",
    operands: &[
        OperandSchema::required("ts", "Tensors of one type, whose shapes differ only along the axis.").variadic()
    ],
    attributes: &[AttributeSchema::int("axis", 0, "The axis to join along.")],
    outputs: &[OutputSchema::new("concat_out", "The elements stay on their tiles, unless the pieces are many.")],
    build: |attributes| Ok(Rc::new(Concat(attributes.int("axis")?))),
    ..VIEW
};

pub static SPLIT: OpSchema = OpSchema {
    name: "split",
    returns_all: true,
    summary: "Cuts a tensor into parts along an axis.",
    attributes: &[
        AttributeSchema::required("splits", AttributeType::Ints, "The size of each part, or a number of equal parts."),
        AttributeSchema::int("axis", 0, "The axis to cut."),
    ],
    outputs: &[OutputSchema::new("split_out", "One part, each element on the tile where it was.")],
    build: |attributes| {
        let count = attributes.int("splits").is_ok().then(|| attributes.count("splits")).transpose()?;
        Ok(Rc::new(Split { axis: attributes.int("axis")?, count, sizes: attributes.shape("splits")? }))
    },
    ..VIEW
};

pub static EXPAND: OpSchema = OpSchema {
    name: "expand",
    summary: "Broadcasts a tensor against a shape.",
    attributes: &[AttributeSchema::required("shape", AttributeType::Ints, "A shape that broadcasts with t's.")],
    outputs: &[OutputSchema::new("expand_out", "The elements of t repeated, in no more memory.")],
    build: |attributes| Ok(Rc::new(Expand(attributes.shape("shape")?))),
    ..VIEW
};

struct Concat(i64);

impl Op for Concat {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let first = &inputs[0];
        let axis = resolve_axis("axis", self.0, first.rank())?;
        let mut size = 0u64;
        for (position, spec) in inputs.positions() {
            checks::same_type(("ts[0]", first), (&format!("ts[{position}]"), spec))?;
            ensure!(
                spec.rank() == first.rank() && resized(&spec.shape, axis, first.shape[axis]) == first.shape,
                ShapeMismatch,
                "ts[{position}] must have the shape of ts[0], {:?}, on every axis but {axis}, found {:?}",
                first.shape,
                spec.shape
            );
            size = size.saturating_add(spec.shape[axis]);
        }
        Ok(vec![Spec::new(first.dtype, resized(&first.shape, axis, size))])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let views: Vec<View> = inputs.list(0).cloned().collect();
        let joined = View::concat(&views, resolve_axis("axis", self.0, views[0].shape().len())?);
        // Padding alone has no memory of its own, which an op in place could write.
        let is_padding = |piece: &Piece| piece.source.as_ref().is_none_or(|source| source.layout.elements() == 1);
        let is_copied = joined.pieces().len() > MAX_PIECES || joined.pieces().iter().all(is_padding);
        Ok(vec![if is_copied { lowering.rearranged(&joined)? } else { joined }])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let (axis, mut start) = (resolve_axis("axis", self.0, backward.spec(backward.dy()).rank())?, 0);
        for (position, &input) in backward.inputs().positions() {
            let stop = start + backward.spec(input).shape[axis];
            let range = json!({ "axis": axis, "start": start, "stop": stop });
            backward.give(position, |backward| backward.op(&SLICE, &[backward.dy()], range))?;
            start = stop;
        }
        Ok(())
    }
}

struct Split {
    axis: i64,
    /// The number of equal parts, if that was given in the place of `sizes`.
    count: Option<u64>,
    sizes: Vec<u64>,
}

impl Split {
    fn of(&self, view: &View) -> Result<Vec<View>> {
        let axis = resolve_axis("axis", self.axis, view.shape().len())?;
        let (size, count) = (view.shape()[axis], self.count.unwrap_or(self.sizes.len() as u64));
        ensure!(
            (1..=MAX_SPLITS).contains(&count),
            InvalidAttribute,
            "splits must make 1 to {MAX_SPLITS} parts, found {count}"
        );
        let sizes = if self.count.is_some() { vec![size / count; count as usize] } else { self.sizes.clone() };
        ensure!(
            sizes.iter().fold(0, |total: u64, &part| total.saturating_add(part)) == size,
            ShapeMismatch,
            "axis {axis} of t has {size} elements, which cannot be split into {}",
            if self.count.is_some() { format!("{count} equal parts") } else { format!("the sizes {sizes:?}") }
        );
        let mut end = 0;
        let part = |size: u64| {
            end += size;
            view.slice(axis, end - size, end)
        };
        Ok(sizes.into_iter().map(part).collect())
    }
}

impl Op for Split {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(self.of(&View::zeros(inputs[0].dtype, &inputs[0].shape))?.iter().map(View::spec).collect())
    }

    fn lower(&self, _: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        self.of(&inputs[0])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        backward.give(0, |backward| {
            let mut parts = Vec::new();
            for position in 0..self.count.map_or(self.sizes.len(), |count| count as usize) {
                let Spec { dtype, shape } = backward.spec(backward.output(position));
                parts.push(match backward.output_gradient(position) {
                    Some(gradient) => gradient,
                    None => backward.op(&INIT, &[], json!({ "shape": shape, "dtype": dtype }))?,
                });
            }
            backward.op(&CONCAT, &parts, json!({ "axis": self.axis }))
        })
    }
}

struct Expand(Vec<u64>);

impl Expand {
    fn shape(&self, from: &[u64]) -> Result<Vec<u64>> {
        shape::broadcast(from, &self.0).ok_or_else(|| {
            refusal!(ShapeMismatch, "t of shape {from:?} does not broadcast with the shape {:?}", self.0)
        })
    }
}

impl Op for Expand {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new(inputs[0].dtype, self.shape(&inputs[0].shape)?)])
    }

    fn lower(&self, _: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        Ok(vec![inputs[0].broadcast(&self.shape(inputs[0].shape())?)])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        Share::of(backward.dy()).give(backward, 0)
    }
}
