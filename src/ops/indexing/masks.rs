//! Ops that compare positions with something, and choose by the result.

use serde_json::json;

use super::gather::{signed, without_wrapping};
use super::lookup::{FLAT_INDEX, GATHER_ELEMENTS, LOOKUP};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Handle, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{
    ADD, DIFFERENTIABLE, DIV, EQUAL, GREATER_EQUAL, LOG, LOGICAL_NOT, MAXIMUM, MEAN, MINIMUM, NEGATE, SUM, WHERE,
    checks,
};
use crate::tensor::shape::along;
use crate::tensor::shape::resolve_axis;
use crate::tensor::{DType, Spec};

pub static ONEHOT: OpSchema = OpSchema {
    name: "onehot",
    summary: "Turns each class number into a line with one marked element.",
    operands: &[
        OperandSchema::required(
            "t",
            "Integers. Negative ones count from the end, and others out of range mark nothing.",
        ),
        OperandSchema::optional(
            "values",
            "Two elements of any type: unmarked, then marked. Float32 0 and 1 if left out.",
        ),
    ],
    attributes: &[
        AttributeSchema::required("num_classes", AttributeType::Int, "The length of a line."),
        AttributeSchema::int("axis", -1, "The place of the new axis in the result."),
    ],
    outputs: &[OutputSchema::new("onehot_out", "In the type of values.")],
    build: |attributes| {
        let (classes, axis) = (attributes.count("num_classes")?, attributes.int("axis")?);
        composite(move |sketch| {
            let spec = sketch.spec(sketch.input(0));
            checks::integers("t", &spec)?;
            let (axis, rank) = (resolve_axis("axis", axis, spec.rank() + 1)?, spec.rank() + 1);
            let lists = sketch.reshape(sketch.input(0), &[&spec.shape[..], &[1]].concat())?;
            let wrapped = sketch.op(&FLAT_INDEX, &[lists], json!({ "shape": classes }))?;
            let numbers = sketch.reshape(wrapped, &[&spec.shape[..axis], &[1], &spec.shape[axis..]].concat())?;
            let positions = sketch.counting(DType::Int64, 0, &along(rank, axis, classes))?;
            let is_marked = sketch.step(&EQUAL, &[numbers, positions])?;
            let Some(values) = sketch.optional_input(1) else {
                return Ok(vec![sketch.cast(is_marked, DType::Float32)?]);
            };
            let found = sketch.spec(values);
            ensure!(found.elements() == 2, ShapeMismatch, "values must have two elements, found {found}");
            let values = sketch.reshape(values, &[2])?;
            let operands = [is_marked, sketch.slice(values, 0, 1, 2)?, sketch.slice(values, 0, 0, 1)?];
            Ok(vec![sketch.step(&WHERE, &operands)?])
        })
    },
    ..LOOKUP
};

pub static TRILU: OpSchema = OpSchema {
    name: "trilu",
    summary: "Keeps the upper or lower triangle of each matrix.",
    operands: &[
        OperandSchema::required("t", "A tensor of any type, whose last two axes are rows and columns."),
        OperandSchema::optional("k", "One integer, in the place of the attribute."),
    ],
    attributes: &[
        AttributeSchema::int("k", 0, "The last diagonal that is kept, as its column less its row."),
        AttributeSchema::flag("upper", true, "Keeps what is above that diagonal, not what is below."),
    ],
    outputs: &[OutputSchema::new("trilu_out", "t in the triangle, and zeros elsewhere.")],
    build: |attributes| {
        let (k, is_upper) = (attributes.int("k")?, attributes.bool("upper")?);
        composite(move |sketch| {
            let (t, specs) = (sketch.input(0), sketch.inputs.map(|&input| sketch.spec(input)));
            checks::given_once("k", &specs, 1, k as f64, 0.0)?;
            ensure!(specs[0].rank() >= 2, ShapeMismatch, "t must have rows and columns, found {}", specs[0]);
            let [height, width] = [2, 1].map(|back| specs[0].shape[specs[0].rank() - back]);
            // Beyond the matrix all diagonals are alike, and the sum below cannot overflow.
            let reach = height.max(width) as i64;
            let mut limits = sketch.counting(DType::Int64, k.clamp(-reach, reach), &[height, 1])?;
            if let Some(k) = sketch.optional_input(1) {
                checks::integers("k", &specs[1])?;
                checks::one_element("k", &specs[1])?;
                let k = sketch.reshape(k, &[])?;
                let k = sketch.cast(k, DType::Int64)?;
                let k = sketch.with_scalar(&MINIMUM, k, reach as f64)?;
                let k = sketch.with_scalar(&MAXIMUM, k, -reach as f64)?;
                limits = sketch.step(&ADD, &[limits, k])?;
            }
            let columns = sketch.counting(DType::Int64, 0, &[width])?;
            let is_kept = sketch.step(&GREATER_EQUAL, &if is_upper { [columns, limits] } else { [limits, columns] })?;
            Ok(vec![sketch.masked(t, is_kept)?])
        })
    },
    ..LOOKUP
};

pub static NLL_LOSS: OpSchema = OpSchema {
    name: "nll_loss",
    summary: "The negative logarithm of the probability of each label.",
    category: "Reductions",
    operands: &[
        OperandSchema::required("probs", "Probabilities, with the classes along the last axis."),
        OperandSchema::required("labels", "Integers, in the shape of the other axes. One out of range reads 0."),
    ],
    attributes: &[
        AttributeSchema::optional(
            "ignore_index",
            AttributeType::Int,
            "A label that has no loss, and no part in a mean.",
        ),
        AttributeSchema::choice("reduction", &["mean", "sum", "none"], "How the losses are combined."),
        AttributeSchema::flag("log_prob", false, "probs holds logarithms already, as from log_softmax."),
    ],
    outputs: &[OutputSchema::new("nll_loss_out", "A scalar, or with none a loss for each label.")],
    build: |attributes| {
        let ignored = attributes.has("ignore_index").then(|| attributes.int("ignore_index")).transpose()?;
        let (reduction, is_log) = (attributes.choice("reduction")?, attributes.bool("log_prob")?);
        composite(move |sketch| Ok(vec![nll_loss(sketch, ignored, reduction, is_log)?]))
    },
    ..DIFFERENTIABLE
};

fn nll_loss(sketch: &mut Sketch, ignored: Option<i64>, reduction: &str, is_log: bool) -> Result<Handle> {
    let (probs, labels) = (sketch.spec(sketch.input(0)), sketch.spec(sketch.input(1)));
    checks::float("probs", &probs)?;
    checks::integers("labels", &labels)?;
    ensure!(probs.rank() > 0, ShapeMismatch, "probs must have an axis of classes, found a scalar");
    let (samples, classes) = probs.shape.split_at(probs.rank() - 1);
    checks::same_shape(("probs without its last axis", &Spec::new(labels.dtype, samples)), ("labels", &labels))?;
    let labels = sketch.reshape(sketch.input(1), &[samples, &[1]].concat())?;
    // As in PopLibs, a negative index to ignore matches the uint32 label with the same bits.
    let labels = signed(sketch, labels, classes[0].max(ignored.map_or(0, i64::unsigned_abs)))?;
    let indices = without_wrapping(sketch, labels, classes[0])?;
    let chosen = sketch.op(&GATHER_ELEMENTS, &[sketch.input(0), indices], json!({ "axis": -1 }))?;
    let mut chosen = sketch.cast(chosen, probs.dtype.arithmetic())?;
    let is_ignored = ignored.map(|label| sketch.with_scalar(&EQUAL, labels, label as f64)).transpose()?;
    if let Some(is_ignored) = is_ignored {
        chosen = sketch.replaced(chosen, is_ignored, if is_log { 0.0 } else { 1.0 })?;
    }
    let logs = if is_log { chosen } else { sketch.step(&LOG, &[chosen])? };
    let reduced = match (reduction, is_ignored) {
        ("none", _) => sketch.reshape(logs, samples)?,
        ("sum", _) => sketch.step(&SUM, &[logs])?,
        (_, None) => sketch.step(&MEAN, &[logs])?,
        (_, Some(is_ignored)) => {
            let counts = sketch.step(&LOGICAL_NOT, &[is_ignored])?;
            let counts = sketch.cast(counts, probs.dtype.arithmetic())?;
            let totals = [sketch.step(&SUM, &[logs])?, sketch.step(&SUM, &[counts])?];
            sketch.step(&DIV, &totals)?
        }
    };
    let loss = sketch.step(&NEGATE, &[reduced])?;
    sketch.cast(loss, probs.dtype)
}
