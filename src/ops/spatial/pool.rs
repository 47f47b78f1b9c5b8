//! Pooling: the largest element or the mean of each window.

use serde_json::{Value, json};

use super::conv::{CATEGORY, INPUT};
use super::sliding::{DILATION, PADDING, STRIDE, Sliding, exactly, field_of, padding_rule, spread};
use super::window::{Reduction, WINDOW_ARGMAX, WINDOW_SUM, Windows};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, OpSchema, OutputSchema};
use crate::lower::Slide;
use crate::ops::composite::{Sketch, composite};
use crate::ops::indexing::{ARANGE, EXPAND};
use crate::ops::{ADD, DIFFERENTIABLE, DIV, FMOD, MUL, checks};
use crate::tensor::shape::{MAX_ELEMENTS, elements};
use crate::tensor::{DType, Spec};

const KERNEL_SIZE: AttributeSchema = AttributeSchema::required(
    "kernel_size",
    AttributeType::Ints,
    "The window's elements on each axis of the field, or on all.",
);
const AUTO_PAD: AttributeSchema = padding_rule("auto_pad");
const CEIL_MODE: AttributeSchema =
    AttributeSchema::flag("ceil_mode", false, "Keeps a last window that hangs over the end.");

pub(super) const POOL: OpSchema = OpSchema {
    category: CATEGORY,
    operands: &[INPUT],
    attributes: &[KERNEL_SIZE, STRIDE, PADDING, DILATION, AUTO_PAD, CEIL_MODE],
    ..DIFFERENTIABLE
};

pub static MAX_POOL: OpSchema = OpSchema {
    name: "max_pool",
    summary: "Takes the largest element of each window.",
    outputs: &[OutputSchema::new(
        "max_pool_out",
        "[samples, channels, field…]. Padding never wins, and NaN always does.",
    )],
    build: |attributes| Windows::build(attributes, Reduction::Max),
    ..POOL
};

pub static MAX_POOL_INDICES: OpSchema = OpSchema {
    name: "max_pool_indices",
    summary: "Says where max_pool finds each window's largest element.",
    attributes: &[
        KERNEL_SIZE,
        STRIDE,
        PADDING,
        DILATION,
        AUTO_PAD,
        CEIL_MODE,
        AttributeSchema::choice(
            "storage_order",
            &["row", "column"],
            "The order in which the elements of one field are counted.",
        ),
    ],
    outputs: &[OutputSchema::new(
        "max_pool_indices_out",
        "int64 places in the flattened t. Of equal elements the first wins.",
    )],
    differentiable: false,
    build: |attributes| {
        let (pool, is_by_column) = (Pool::new(attributes)?, attributes.choice("storage_order")? == "column");
        composite(move |sketch| Ok(vec![pool.indices(sketch, is_by_column)?]))
    },
    ..POOL
};

pub static AVERAGE_POOL: OpSchema = OpSchema {
    name: "average_pool",
    summary: "Takes the mean of each window.",
    attributes: &[
        KERNEL_SIZE,
        STRIDE,
        PADDING,
        DILATION,
        AUTO_PAD,
        CEIL_MODE,
        AttributeSchema::flag("count_include_pad", false, "Averages the padding in, as zeros."),
    ],
    outputs: &[OutputSchema::new("average_pool_out", "[samples, channels, field…]")],
    build: |attributes| {
        let (pool, counts_padding) = (Pool::new(attributes)?, attributes.bool("count_include_pad")?);
        composite(move |sketch| Ok(vec![pool.average(sketch, counts_padding)?]))
    },
    ..POOL
};

pub(super) struct Pool {
    kernel: Vec<i64>,
    sliding: Sliding,
}

/// The attributes of a pooling op with exactly these windows.
pub(super) fn pooling(slides: &[Slide], field: &[u64]) -> Value {
    let mut attributes = exactly(slides, field);
    attributes["kernel_size"] = slides.iter().map(|slide| slide.taps).collect();
    attributes
}

/// The attributes of an `arange` that counts from 0.
pub(super) fn counting(count: u64) -> Value {
    json!({ "stop": count, "dtype": DType::Int64 })
}

impl Pool {
    pub fn new(attributes: &Attributes<'_>) -> Result<Self> {
        let mut sliding = Sliding::new(attributes, "auto_pad")?;
        sliding.rounds_up = attributes.bool("ceil_mode")?;
        Ok(Self { kernel: attributes.ints("kernel_size")?, sliding })
    }

    /// The windows over `t`, and the padding after each axis.
    pub fn over(&self, t: &Spec) -> Result<(Vec<Slide>, Vec<i64>)> {
        checks::numeric("t", t)?;
        ensure!(!self.kernel.is_empty(), InvalidAttribute, "kernel_size must not be empty");
        let kernel = spread("kernel_size", &self.kernel, field_of("t", t)?.len(), 1, [1, MAX_ELEMENTS as i64])?;
        self.sliding.over(t, &kernel.into_iter().map(|taps| taps as u64).collect::<Vec<_>>())
    }

    fn average(&self, sketch: &mut Sketch, counts_padding: bool) -> Result<Handle> {
        let (t, spec) = (sketch.input(0), sketch.spec(sketch.input(0)));
        checks::float("t", &spec)?;
        let (mut slides, afters) = self.over(&spec)?;
        let sums = sketch.op(&WINDOW_SUM, &[t], pooling(&slides, &spec.shape[2..]))?;
        // What counts is found by pooling ones.
        let mut counted = spec.shape[2..].to_vec();
        for ((size, slide), after) in counted.iter_mut().zip(&mut slides).zip(afters).filter(|_| counts_padding) {
            *size = (*size as i64 + std::mem::take(&mut slide.before) + after).max(0) as u64;
        }
        let is_inside = |(slide, &size): (&Slide, &u64)| {
            slide.before <= 0 && slide.span(slide.outputs, slide.taps) as i64 - slide.before <= size as i64
        };
        let means = if slides.iter().zip(&counted).all(is_inside) {
            sketch.with_scalar(&DIV, sums, slides.iter().map(|slide| slide.taps as f64).product())?
        } else {
            let one = sketch.scalar(spec.dtype.arithmetic(), 1.0)?;
            let ones = sketch.op(&EXPAND, &[one], json!({ "shape": ([&[1, 1], &counted[..]].concat()) }))?;
            let counts = sketch.op(&WINDOW_SUM, &[ones], pooling(&slides, &counted))?;
            sketch.step(&DIV, &[sums, counts])?
        };
        sketch.cast(means, spec.dtype)
    }

    fn indices(&self, sketch: &mut Sketch, is_by_column: bool) -> Result<Handle> {
        let (t, spec) = (sketch.input(0), sketch.spec(sketch.input(0)));
        let (attributes, (leading, field)) = (pooling(&self.over(&spec)?.0, &spec.shape[2..]), spec.shape.split_at(2));
        let largest = sketch.op(&MAX_POOL, &[t], attributes.clone())?;
        let places = sketch.op(&ARANGE, &[], counting(elements(field)))?;
        let by_row = sketch.op(&WINDOW_ARGMAX, &[t, largest, places], attributes)?;
        let fields = sketch.op(&ARANGE, &[], counting(elements(leading)))?;
        let fields = sketch.reshape(fields, &[leading, &vec![1; field.len()]].concat())?;
        let mut index = sketch.with_scalar(&MUL, fields, elements(field) as f64)?;
        if !is_by_column {
            return sketch.step(&ADD, &[by_row, index]);
        }
        for axis in 0..field.len() {
            let outer = sketch.with_scalar(&DIV, by_row, elements(&field[axis + 1..]) as f64)?;
            let at = sketch.with_scalar(&FMOD, outer, field[axis] as f64)?;
            let moved = sketch.with_scalar(&MUL, at, elements(&field[..axis]) as f64)?;
            index = sketch.step(&ADD, &[moved, index])?;
        }
        Ok(index)
    }
}
