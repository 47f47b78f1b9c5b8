//! Reductions that are a sum with an element-wise op before or after it.

use std::rc::Rc;

use serde_json::{Value, json};

use crate::error::Result;
use crate::graph::{Attributes, Handle, Op, OpSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::reduce::REDUCTION;
use crate::ops::{ABS, ADD, DETACH, EQUAL, EXP, ISFINITE, LOG, MAX, SQRT, SUB, SUM, SUMSQUARE, checks};
use crate::tensor::DType;

pub static L1: OpSchema = OpSchema {
    name: "l1",
    summary: "Adds up magnitudes along some axes.",
    outputs: &[OutputSchema::new("l1_out", "The sum of |t|, in t's type.")],
    build: |attributes| {
        around_sum(attributes, false, |sketch, t, axes| {
            let magnitudes = sketch.step(&ABS, &[t])?;
            sketch.op(&SUM, &[magnitudes], axes)
        })
    },
    ..REDUCTION
};

pub static L2: OpSchema = OpSchema {
    name: "l2",
    summary: "The Euclidean length along some axes.",
    outputs: &[OutputSchema::new("l2_out", "The root of the sum of t², in t's type. At 0 the gradient is 0.")],
    build: |attributes| {
        around_sum(attributes, true, |sketch, t, axes| {
            let squares = sketch.op(&SUMSQUARE, &[t], axes)?;
            // The root is infinitely steep at 0, which would make the gradient NaN.
            let is_zero = sketch.with_scalar(&EQUAL, squares, 0.0)?;
            let squares = sketch.replaced(squares, is_zero, 1.0)?;
            let roots = sketch.step(&SQRT, &[squares])?;
            sketch.replaced(roots, is_zero, 0.0)
        })
    },
    ..REDUCTION
};

pub static LOGSUM: OpSchema = OpSchema {
    name: "logsum",
    summary: "The logarithm of the sum along some axes.",
    outputs: &[OutputSchema::new("logsum_out", "In t's type.")],
    build: |attributes| {
        around_sum(attributes, true, |sketch, t, axes| {
            let sum = sketch.op(&SUM, &[t], axes)?;
            sketch.step(&LOG, &[sum])
        })
    },
    ..REDUCTION
};

pub static LOGSUMEXP: OpSchema = OpSchema {
    name: "logsumexp",
    summary: "The logarithm of the sum of exponentials along some axes.",
    outputs: &[OutputSchema::new("logsumexp_out", "In t's type. No exponential overflows on the way.")],
    build: |attributes| around_sum(attributes, true, log_sum_exp),
    ..REDUCTION
};

type Reduction = fn(&mut Sketch, Handle, Value) -> Result<Handle>;

/// Works in a type in which the steps neither overflow nor truncate.
fn around_sum(attributes: &Attributes<'_>, needs_float: bool, reduce: Reduction) -> Result<Rc<dyn Op>> {
    let axes = json!({ "axis": attributes.optional_ints("axis")?, "keepdims": attributes.bool("keepdims")? });
    composite(move |sketch| {
        let spec = sketch.spec(sketch.input(0));
        checks::numeric("t", &spec)?;
        let roomy = if needs_float && !spec.dtype.is_float() { DType::Float64 } else { spec.dtype.arithmetic() };
        let t = sketch.cast(sketch.input(0), roomy)?;
        let result = reduce(sketch, t, axes.clone())?;
        Ok(vec![sketch.cast(result, spec.dtype)?])
    })
}

/// The largest element is taken off first, unless it is infinite. It cancels in the gradient.
fn log_sum_exp(sketch: &mut Sketch, t: Handle, axes: Value) -> Result<Handle> {
    let largest = sketch.op(&MAX, &[t], json!({ "axis": axes["axis"], "keepdims": true }))?;
    let is_finite = sketch.step(&ISFINITE, &[largest])?;
    let shift = sketch.masked(largest, is_finite)?;
    let shift = sketch.step(&DETACH, &[shift])?;
    let shifted = sketch.step(&SUB, &[t, shift])?;
    let terms = sketch.step(&EXP, &[shifted])?;
    let sum = sketch.op(&SUM, &[terms], axes)?;
    let operands = [sketch.step(&LOG, &[sum])?, sketch.reshape(shift, &sketch.spec(sum).shape)?];
    sketch.step(&ADD, &operands)
}
