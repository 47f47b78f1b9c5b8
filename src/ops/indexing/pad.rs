//! Padding and tiling, which join views of a tensor with itself or with a value.

use serde_json::json;

use super::create::{PADDING, check_runnables};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Handle, OpSchema, OperandSchema, OutputSchema};
use crate::ops::checks;
use crate::ops::composite::{Sketch, composite};
use crate::ops::views::VIEW;
use crate::tensor::shape::along;
use crate::tensor::shape::resized;
use crate::tensor::shape::{MAX_ELEMENTS, resolve_axes};

pub static PAD: OpSchema = OpSchema {
    name: "pad",
    summary: "Adds elements at the ends of axes, or takes some away.",
    operands: &[
        OperandSchema::required("t", "A tensor of any type."),
        OperandSchema::optional("value", "One element of t's type, in the place of the attribute."),
    ],
    attributes: &[
        AttributeSchema::required(
            "padding",
            AttributeType::Ints,
            "How many to add before each axis, then how many after each. Negative ones crop, which is done first.",
        ),
        AttributeSchema::optional("axes", AttributeType::Ints, "The axes that padding refers to; all if left out."),
        AttributeSchema::choice(
            "mode",
            &["constant", "reflect", "edge", "wrap"],
            "What is added: the value, the mirror image without the end, the end, or the other end.",
        ),
        AttributeSchema::float("value", 0.0, "The constant."),
    ],
    outputs: &[OutputSchema::new("pad_out", "The padded tensor.")],
    build: |attributes| {
        let (pads, axes) = (attributes.ints("padding")?, attributes.optional_ints("axes")?);
        let (mode, value) = (attributes.choice("mode")?, attributes.any_float("value")?);
        let is_bounded = pads.iter().all(|pad| pad.unsigned_abs() <= MAX_ELEMENTS);
        ensure!(is_bounded, TooLarge, "a tensor may have 2^40 elements, found the padding {pads:?}");
        composite(move |sketch| {
            let (mut t, filler) = (sketch.input(0), filler(sketch, value)?);
            let rank = sketch.spec(t).rank();
            let axes =
                axes.as_ref().map_or_else(|| Ok((0..rank).collect()), |axes| resolve_axes("axes", axes, rank))?;
            let (count, found) = (axes.len(), pads.len());
            ensure!(
                found == 2 * count,
                InvalidAttribute,
                "padding must hold 2 numbers for each of {count} axes, found {found}"
            );
            for (entry, axis) in axes.into_iter().enumerate() {
                t = pad_axis(sketch, t, axis, [pads[entry], pads[count + entry]], mode, filler)?;
            }
            Ok(vec![t])
        })
    },
    ..VIEW
};

pub static TILE: OpSchema = OpSchema {
    name: "tile",
    summary: "Repeats a whole tensor along its axes.",
    attributes: &[AttributeSchema::required(
        "repeats",
        AttributeType::Ints,
        "How many copies to join along each axis.",
    )],
    outputs: &[OutputSchema::new("tile_out", "The copies.")],
    build: |attributes| {
        let repeats = attributes.shape("repeats")?;
        composite(move |sketch| {
            let rank = sketch.spec(sketch.input(0)).rank();
            ensure!(
                repeats.len() == rank,
                InvalidAttribute,
                "repeats must list all {rank} axes of t, found {repeats:?}"
            );
            Ok(vec![tile(sketch, sketch.input(0), &repeats)?])
        })
    },
    ..VIEW
};

fn tile(sketch: &mut Sketch, t: Handle, repeats: &[u64]) -> Result<Handle> {
    let (mut single, mut repeated, mut joined) = (Vec::new(), Vec::new(), Vec::new());
    for (&size, &count) in sketch.spec(t).shape.iter().zip(repeats) {
        single.extend((count != 1).then_some(1).into_iter().chain([size]));
        repeated.extend((count != 1).then_some(count).into_iter().chain([size]));
        joined.push(size.saturating_mul(count));
    }
    let single = sketch.reshape(t, &single)?;
    let repeated = sketch.spread(single, &repeated)?;
    sketch.reshape(repeated, &joined)
}

/// The constant as a scalar, unless it is the zero that needs no memory.
fn filler(sketch: &mut Sketch, value: f64) -> Result<Option<Handle>> {
    let specs = sketch.inputs.map(|&input| sketch.spec(input));
    checks::given_once("value", &specs, 1, value, 0.0)?;
    let Some(given) = sketch.optional_input(1) else {
        check_runnables("value", value, specs[0].dtype)?;
        return (value.to_bits() != 0).then(|| sketch.scalar(specs[0].dtype, value)).transpose();
    };
    checks::same_type(("t", &specs[0]), ("value", &specs[1]))?;
    checks::one_element("value", &specs[1])?;
    sketch.reshape(given, &[]).map(Some)
}

fn pad_axis(
    sketch: &mut Sketch,
    t: Handle,
    axis: usize,
    pads: [i64; 2],
    mode: &str,
    filler: Option<Handle>,
) -> Result<Handle> {
    let whole = sketch.spec(t).shape[axis];
    let ([head, tail], [before, after]) = (pads.map(|pad| (-pad).max(0) as u64), pads.map(|pad| pad.max(0) as u64));
    ensure!(
        head + tail <= whole + before + after,
        ShapeMismatch,
        "the padding {pads:?} takes more than the {whole} elements of axis {axis}"
    );
    let t = if head + tail > 0 { sketch.slice(t, axis, head, whole.saturating_sub(tail))? } else { t };
    // A crop that passes the other end takes from what is added there.
    let excess = (head + tail).saturating_sub(whole);
    let [before, after] = [before, after].map(|count| count.saturating_sub(excess));
    if before + after == 0 {
        return Ok(t);
    }
    let spec = sketch.spec(t);
    let size = spec.shape[axis];
    ensure!(
        size > 0 || mode == "constant",
        ShapeMismatch,
        "mode {mode} needs an element on axis {axis} to pad with, found none"
    );
    let mut side = |count: u64, is_before: bool| {
        let shape = resized(&spec.shape, axis, count);
        match (mode, filler) {
            ("constant", None) => sketch.op(&PADDING, &[], json!({ "shape": shape, "dtype": spec.dtype })),
            ("constant", Some(filler)) => sketch.spread(filler, &shape),
            _ if mode == "edge" || size == 1 => {
                let end = if is_before { 0 } else { size - 1 };
                let end = sketch.slice(t, axis, end, end + 1)?;
                sketch.spread(end, &shape)
            }
            _ => periodic(sketch, t, axis, count, is_before, mode == "reflect"),
        }
    };
    let mut parts = vec![t];
    if before > 0 {
        parts.insert(0, side(before, true)?);
    }
    if after > 0 {
        parts.push(side(after, false)?);
    }
    sketch.joined(&parts, axis)
}

/// The `count` elements that come before or after `t`, if it goes on for ever by wrapping or reflecting.
fn periodic(
    sketch: &mut Sketch,
    t: Handle,
    axis: usize,
    count: u64,
    is_before: bool,
    reflects: bool,
) -> Result<Handle> {
    let shape = sketch.spec(t).shape;
    let (size, mut period) = (shape[axis], t);
    if reflects {
        let (mirror, first) = (sketch.reversed(t, axis)?, u64::from(!is_before));
        let [mirror, back] =
            [sketch.slice(mirror, axis, first, first + size - 1)?, sketch.slice(t, axis, first, first + size - 1)?];
        let order = if is_before { [back, mirror] } else { [mirror, back] };
        period = if count < size { mirror } else { sketch.joined(&order, axis)? };
    }
    let length = sketch.spec(period).shape[axis];
    let repeats = count.div_ceil(length);
    let periods = tile(sketch, period, &along(shape.len(), axis, repeats))?;
    let first = if is_before { repeats * length - count } else { 0 };
    sketch.slice(periods, axis, first, first + count)
}
