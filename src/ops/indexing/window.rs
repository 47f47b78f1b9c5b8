//! Reading and writing a window of a fixed size, whose start is a tensor.

use std::rc::Rc;

use super::gather::{SHORT_AXIS, signed, take, without_wrapping};
use super::lookup::{LOOKUP, TABLE};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, Op, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{ADD, GREATER_EQUAL, IN_PLACE, LOGICAL_AND, LOGICAL_NOT, MASKED_UPDATE, MINIMUM, SUB, WHERE, checks};
use crate::tensor::shape::along;
use crate::tensor::shape::resized;
use crate::tensor::shape::resolve_axes;
use crate::tensor::{DType, Spec};

const INDEX: OperandSchema = OperandSchema::required("index", "Integers: where the window starts on each of axes.");
const UPDATED: &[OperandSchema] =
    &[TABLE, INDEX, OperandSchema::required("t_update", "The window's new elements, of t's type.")];
const WINDOW: &[AttributeSchema] = &[
    AttributeSchema::required("axes", AttributeType::Ints, "The axes on which the window is placed."),
    AttributeSchema::required("sizes", AttributeType::Ints, "Its size on each."),
    AttributeSchema::flag("no_overlap", false, "Has no effect: gradients always add up."),
];

pub static DYNAMIC_SLICE: OpSchema = OpSchema {
    name: "dynamic_slice",
    summary: "Takes a window whose start is a tensor.",
    operands: &[TABLE, INDEX],
    attributes: WINDOW,
    outputs: &[OutputSchema::new("dynamic_slice_out", "The window, with zeros where it lies outside t.")],
    build: |attributes| {
        let window = Window::new(attributes)?;
        composite(move |sketch| {
            let mut t = sketch.input(0);
            for (axis, start, size) in window.ranges(sketch)? {
                let offsets = sketch.counting(sketch.spec(start).dtype, 0, &[size])?;
                let indices = sketch.step(&ADD, &[offsets, start])?;
                let indices = without_wrapping(sketch, indices, sketch.spec(t).shape[axis])?;
                t = take(sketch, t, indices, axis)?;
            }
            Ok(vec![t])
        })
    },
    ..LOOKUP
};

pub static DYNAMIC_UPDATE: OpSchema = OpSchema {
    name: "dynamic_update",
    summary: "Replaces a window whose start is a tensor.",
    operands: UPDATED,
    attributes: WINDOW,
    outputs: &[OutputSchema::new("dynamic_update_out", "A copy of t with the window. What lies outside t is dropped.")],
    build: |attributes| update(attributes, |sketch, [t, inside, new]| sketch.step(&WHERE, &[inside, new, t])),
    ..LOOKUP
};

pub static DYNAMIC_UPDATE_IN_PLACE: OpSchema = OpSchema {
    name: "dynamic_update_",
    summary: "Overwrites a window of t whose start is a tensor. What lies outside t is dropped.",
    operands: UPDATED,
    attributes: WINDOW,
    build: |attributes| update(attributes, |sketch, operands| sketch.step(&MASKED_UPDATE, &operands)),
    ..IN_PLACE
};

/// `choose` gets t, which of its places are inside the window, and their new values.
fn update(attributes: &Attributes<'_>, choose: fn(&mut Sketch, [Handle; 3]) -> Result<Handle>) -> Result<Rc<dyn Op>> {
    let window = Window::new(attributes)?;
    composite(move |sketch| {
        let (t, mut update, ranges) = (sketch.input(0), sketch.input(2), window.ranges(sketch)?);
        let Spec { dtype, shape } = sketch.spec(t);
        let sizes = ranges.iter().fold(shape.clone(), |sizes, &(axis, _, size)| resized(&sizes, axis, size));
        let expected = Spec::new(dtype, sizes);
        checks::same_type(("t", &expected), ("t_update", &sketch.spec(update)))?;
        checks::same_shape(("the window", &expected), ("t_update", &sketch.spec(update)))?;
        let mut inside = sketch.scalar(DType::Bool, 1.0)?;
        for (axis, start, size) in ranges {
            let positions = sketch.counting(sketch.spec(start).dtype, 0, &along(shape.len(), axis, shape[axis]))?;
            let offsets = sketch.step(&SUB, &[positions, start])?;
            let offsets = without_wrapping(sketch, offsets, size)?;
            // A single slice is broadcast, which takes no memory.
            if size != 1 {
                update = take(sketch, update, offsets, axis)?;
            }
            let is_beyond = sketch.with_scalar(&GREATER_EQUAL, offsets, size as f64)?;
            let is_within = sketch.step(&LOGICAL_NOT, &[is_beyond])?;
            inside = sketch.step(&LOGICAL_AND, &[inside, is_within])?;
        }
        Ok(vec![choose(sketch, [t, inside, update])?])
    })
}

struct Window {
    axes: Vec<i64>,
    sizes: Vec<u64>,
}

impl Window {
    fn new(attributes: &Attributes<'_>) -> Result<Self> {
        attributes.bool("no_overlap")?;
        let (axes, sizes) = (attributes.ints("axes")?, attributes.shape("sizes")?);
        ensure!(
            axes.len() == sizes.len(),
            InvalidAttribute,
            "axes and sizes must be equally long, found {axes:?} and {sizes:?}"
        );
        Ok(Self { axes, sizes })
    }

    /// For each axis: its number, the start as a signed scalar, and the size.
    fn ranges(&self, sketch: &mut Sketch) -> Result<Vec<(usize, Handle, u64)>> {
        let (shape, index, count) =
            (sketch.spec(sketch.input(0)).shape, sketch.spec(sketch.input(1)), self.axes.len() as u64);
        checks::integers("index", &index)?;
        ensure!(
            index.elements() == count,
            ShapeMismatch,
            "index must hold a start for each of {count} axes, found {index}"
        );
        let (mut starts, longest) = (sketch.input(1), shape.iter().copied().max().unwrap_or(0));
        // A start far beyond t must not wrap round to one just before it.
        if index.dtype == DType::Uint32 && longest <= SHORT_AXIS {
            starts = sketch.with_scalar(&MINIMUM, starts, longest as f64)?;
        }
        let starts = signed(sketch, starts, longest)?;
        let starts = sketch.reshape(starts, &[count])?;
        let mut ranges = Vec::new();
        for ((axis, &size), entry) in
            resolve_axes("axes", &self.axes, shape.len())?.into_iter().zip(&self.sizes).zip(0..)
        {
            ensure!(
                size <= shape[axis],
                ShapeMismatch,
                "the window has {size} elements on axis {axis}, where t has {}",
                shape[axis]
            );
            let start = sketch.slice(starts, 0, entry, entry + 1)?;
            ranges.push((axis, sketch.reshape(start, &[])?, size));
        }
        Ok(ranges)
    }
}
