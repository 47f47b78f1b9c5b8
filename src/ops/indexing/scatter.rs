//! Writing into a copy of a tensor at places that another tensor gives.

use serde_json::json;

use super::gather::{COORDINATES, Flattened, flatten};
use super::lookup::{AXIS, GATHER_ELEMENTS, LOOKUP, SCATTER_FOLD, TABLE, check_along};
use crate::error::Result;
use crate::graph::{AttributeSchema, Handle, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{ADD, DIV, GREATER_EQUAL, MAXIMUM, MINIMUM, MUL, REMAINDER, SUB, WHERE, checks};
use crate::tensor::shape::along;
use crate::tensor::shape::resized;
use crate::tensor::{DType, Spec};

const REDUCTION: AttributeSchema = AttributeSchema::choice(
    "reduction",
    &["none", "add", "mul", "max", "min", "mean"],
    "How a value is combined with what is there. With none, the last value for a place wins. A mean counts what is there too, and rounds integers down.",
);

pub static SCATTER: OpSchema = OpSchema {
    name: "scatter",
    summary: "Puts each value at its index along an axis, like put_along_axis.",
    operands: &[
        TABLE,
        OperandSchema::required(
            "indices",
            "Integers, of t's rank and no larger on the other axes. Negative ones count from the end.",
        ),
        OperandSchema::required("values", "In the shape of indices, and of t's type."),
    ],
    attributes: &[AXIS, REDUCTION],
    outputs: &[OutputSchema::new("scatter_out", "A copy of t with the values. An index out of range is skipped.")],
    build: |attributes| {
        let (axis, reduction) = (attributes.int("axis")?, attributes.choice("reduction")?);
        composite(move |sketch| {
            let axis = check_along(&sketch.spec(sketch.input(0)), &sketch.spec(sketch.input(1)), axis)?;
            check_values(sketch, "indices", &sketch.spec(sketch.input(1)).shape, reduction)?;
            Ok(vec![put_in_corner(sketch, sketch.input(0), axis, reduction)?])
        })
    },
    ..LOOKUP
};

pub static SCATTER_ND: OpSchema = OpSchema {
    name: "scatter_nd",
    summary: "Puts slices at the places that lists of coordinates name.",
    operands: &[TABLE, COORDINATES, OperandSchema::required("values", "A slice for each list, of t's type.")],
    attributes: &[REDUCTION],
    outputs: &[OutputSchema::new(
        "scatter_nd_out",
        "A copy of t with the slices. Coordinates out of range are skipped.",
    )],
    build: |attributes| {
        let reduction = attributes.choice("reduction")?;
        composite(move |sketch| {
            let Flattened { table, indices, slices } = flatten(sketch, 0)?;
            check_values(sketch, "the slices", &slices, reduction)?;
            let shape = resized(&sketch.spec(table).shape, 1, sketch.spec(indices).shape[1]);
            let values = sketch.reshape(sketch.input(2), &shape)?;
            let result = put(sketch, [table, indices, values], 1, reduction)?;
            Ok(vec![sketch.reshape(result, &sketch.spec(sketch.input(0)).shape)?])
        })
    },
    ..LOOKUP
};

fn check_values(sketch: &Sketch, model: &str, shape: &[u64], reduction: &str) -> Result<()> {
    let (t, values) = (sketch.spec(sketch.input(0)), sketch.spec(sketch.input(2)));
    checks::same_type(("t", &t), ("values", &values))?;
    checks::same_shape((model, &Spec::new(t.dtype, shape)), ("values", &values))?;
    if reduction == "none" { Ok(()) } else { checks::numeric("t", &t) }
}

/// Scatters into the lanes of `t` that the indices have, and keeps the others.
fn put_in_corner(sketch: &mut Sketch, t: Handle, axis: usize, reduction: &str) -> Result<Handle> {
    let (shape, reached) = (sketch.spec(t).shape, sketch.spec(sketch.input(1)).shape);
    let Some(short) = (0..shape.len()).find(|&other| other != axis && reached[other] < shape[other]) else {
        return put(sketch, [t, sketch.input(1), sketch.input(2)], axis, reduction);
    };
    let (corner, rest) =
        (sketch.slice(t, short, 0, reached[short])?, sketch.slice(t, short, reached[short], shape[short])?);
    let corner = put_in_corner(sketch, corner, axis, reduction)?;
    sketch.joined(&[corner, rest], short)
}

/// The values have the lanes of `t`, and the indices broadcast to their shape.
fn put(sketch: &mut Sketch, [t, indices, values]: [Handle; 3], axis: usize, reduction: &str) -> Result<Handle> {
    let (Spec { dtype, shape }, lookups) = (sketch.spec(t), sketch.spec(indices).shape);
    let fold = |sketch: &mut Sketch, values: Handle, reduction: &str| {
        let indices = sketch.spread(indices, &sketch.spec(values).shape)?;
        sketch.op(
            &SCATTER_FOLD,
            &[values, indices],
            json!({ "axis": axis, "size": shape[axis], "reduction": reduction }),
        )
    };
    let combine = match reduction {
        "add" | "mean" => &ADD,
        "mul" => &MUL,
        "max" => &MAXIMUM,
        "min" => &MINIMUM,
        // Each place finds the last lookup that names it, and takes that one's value.
        _ => {
            let counter = if lookups[axis] <= i32::MAX as u64 { DType::Int32 } else { DType::Int64 };
            let numbers = sketch.counting(counter, 0, &along(shape.len(), axis, lookups[axis]))?;
            let numbers = sketch.spread(numbers, &lookups)?;
            let last = fold(sketch, numbers, "max")?;
            let (is_named, last) = (sketch.with_scalar(&GREATER_EQUAL, last, 0.0)?, sketch.spread(last, &shape)?);
            let chosen = sketch.op(&GATHER_ELEMENTS, &[values, last], json!({ "axis": axis }))?;
            return sketch.step(&WHERE, &[is_named, chosen, t]);
        }
    };
    // In float16 the values alone could overflow where the result does not.
    let roomy = if dtype.is_float() || reduction == "mean" { dtype.arithmetic() } else { dtype };
    let (t, values) = (sketch.cast(t, roomy)?, sketch.cast(values, roomy)?);
    let totals = fold(sketch, values, if reduction == "mean" { "add" } else { reduction })?;
    let mut result = sketch.step(combine, &[totals, t])?;
    if reduction == "mean" {
        let one = sketch.scalar(roomy, 1.0)?;
        let ones = sketch.spread(one, &lookups)?;
        let counts = fold(sketch, ones, "add")?;
        let counts = sketch.step(&ADD, &[counts, one])?;
        if !roomy.is_float() {
            let rest = sketch.step(&REMAINDER, &[result, counts])?;
            result = sketch.step(&SUB, &[result, rest])?;
        }
        result = sketch.step(&DIV, &[result, counts])?;
    }
    sketch.cast(result, dtype)
}
