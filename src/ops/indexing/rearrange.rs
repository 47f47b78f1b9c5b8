//! Ops that are a slice, or a transpose between two reshapes.

use std::rc::Rc;

use serde_json::json;

use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Op, OpSchema, OperandSchema, OutputSchema};
use crate::ops::SLICE;
use crate::ops::composite::composite;
use crate::ops::views::VIEW;
use crate::tensor::shape::inverse_permutation;

pub static SUBSAMPLE: OpSchema = OpSchema {
    name: "subsample",
    summary: "Takes every nth element along the leading axes.",
    attributes: &[AttributeSchema::required("strides", AttributeType::Ints, "The distance on each axis, at least 1.")],
    outputs: &[OutputSchema::new("subsample_out", "The chosen elements, each on the tile where it was.")],
    build: |attributes| {
        let strides = attributes.ints("strides")?;
        ensure!(
            strides.iter().all(|&stride| stride > 0),
            InvalidAttribute,
            "strides must be at least 1, found {strides:?}"
        );
        composite(move |sketch| {
            let rank = sketch.spec(sketch.input(0)).rank();
            ensure!(
                strides.len() <= rank,
                InvalidAttribute,
                "strides must list at most the {rank} axes of t, found {strides:?}"
            );
            Ok(vec![sketch.op(&SLICE, &[sketch.input(0)], json!({ "step": strides }))?])
        })
    },
    ..VIEW
};

const BLOCKS: OpSchema = OpSchema {
    operands: &[OperandSchema::required("t", "A tensor of [batch, channels, height, width].")],
    attributes: &[
        AttributeSchema::required("blocksize", AttributeType::Int, "The side of a square of pixels."),
        AttributeSchema::choice(
            "mode",
            &["DCR", "CRD"],
            "Whether a pixel's place in its square comes before its channel, or after as in PyTorch's pixel_shuffle.",
        ),
    ],
    ..VIEW
};

pub static DEPTH_TO_SPACE: OpSchema = OpSchema {
    name: "depth_to_space",
    summary: "Turns channels into squares of pixels.",
    outputs: &[OutputSchema::new("depth_to_space_out", "Fewer channels, and a larger height and width.")],
    build: |attributes| shuffle(attributes, true),
    ..BLOCKS
};

pub static SPACE_TO_DEPTH: OpSchema = OpSchema {
    name: "space_to_depth",
    summary: "Turns squares of pixels into channels.",
    outputs: &[OutputSchema::new("space_to_depth_out", "More channels, and a smaller height and width.")],
    build: |attributes| shuffle(attributes, false),
    ..BLOCKS
};

fn shuffle(attributes: &Attributes<'_>, is_to_space: bool) -> Result<Rc<dyn Op>> {
    let side = attributes.count("blocksize")?;
    // The axes of [batch, channel, row, row in the square, column, column in the square], in depth.
    let to_depth = if attributes.choice("mode")? == "DCR" { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    composite(move |sketch| {
        let (t, square) = (sketch.input(0), side.saturating_mul(side));
        let shape = sketch.spec(t).shape;
        ensure!(
            shape.len() == 4,
            ShapeMismatch,
            "t must be [batch, channels, height, width], found the shape {shape:?}"
        );
        let [batch, channels, height, width] = [shape[0], shape[1], shape[2], shape[3]];
        let (split, order, result) = if is_to_space {
            ensure!(
                channels.is_multiple_of(square),
                ShapeMismatch,
                "blocksize², {square}, must divide the {channels} channels of t"
            );
            let in_space = [batch, channels / square, height, side, width, side];
            let result = [batch, channels / square, height.saturating_mul(side), width.saturating_mul(side)];
            (to_depth.map(|axis| in_space[axis]), inverse_permutation(&to_depth), result)
        } else {
            let divides = height.is_multiple_of(side) && width.is_multiple_of(side);
            ensure!(
                divides,
                ShapeMismatch,
                "blocksize, {side}, must divide the height and width of t, {height} and {width}"
            );
            let result = [batch, channels.saturating_mul(square), height / side, width / side];
            ([batch, channels, height / side, side, width / side, side], to_depth.to_vec(), result)
        };
        let split = sketch.reshape(t, &split)?;
        let moved = sketch.transpose(split, &order)?;
        Ok(vec![sketch.reshape(moved, &result)?])
    })
}
