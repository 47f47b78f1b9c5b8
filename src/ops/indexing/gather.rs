//! Reading slices of a tensor at places that another tensor gives.

use serde_json::json;

use super::lookup::{AXIS, FLAT_INDEX, GATHER_ELEMENTS, LOOKUP, TABLE};
use super::parts::{along, check_integers, resolve_axis};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, OpSchema, OperandSchema, OutputSchema};
use crate::lower::resized;
use crate::ops::composite::{Sketch, composite};
use crate::ops::{ADD, GREATER_EQUAL, LOGICAL_AND, LOGICAL_NOT, SUB, WHERE, checks};
use crate::tensor::shape::{elements, resolve_axes};
use crate::tensor::{DType, Spec};

pub static GATHER: OpSchema = OpSchema {
    name: "gather",
    summary: "Takes the slices along an axis that indices name, such as the rows of an embedding table.",
    operands: &[TABLE, OperandSchema::required("indices", "Integers, in any shape. Negative ones count from the end.")],
    attributes: &[AXIS, AttributeSchema::flag("zero_OOR", false, "Counts negative indices as out of range too.")],
    outputs: &[OutputSchema::new(
        "gather_out",
        "The shape of indices takes the place of the axis. An index out of range gives zeros.",
    )],
    build: |attributes| {
        let (axis, wraps) = (attributes.int("axis")?, !attributes.bool("zero_OOR")?);
        composite(move |sketch| {
            let (t, indices) = (sketch.input(0), sketch.input(1));
            let (shape, spec) = (sketch.spec(t).shape, sketch.spec(indices));
            check_integers("indices", &spec)?;
            let axis = resolve_axis("axis", axis, shape.len())?;
            let indices = if wraps { indices } else { without_wrapping(sketch, indices, shape[axis])? };
            let slices = take(sketch, t, indices, axis)?;
            Ok(vec![sketch.reshape(slices, &[&shape[..axis], &spec.shape, &shape[axis + 1..]].concat())?])
        })
    },
    ..LOOKUP
};

pub(super) const COORDINATES: OperandSchema = OperandSchema::required(
    "indices",
    "Integers. The last axis holds coordinates on the leading axes of t; negative ones count from the end.",
);

pub static GATHER_ND: OpSchema = OpSchema {
    name: "gather_nd",
    summary: "Takes the slices that lists of coordinates name.",
    operands: &[TABLE, COORDINATES],
    attributes: &[AttributeSchema::int(
        "batch_dims",
        0,
        "Leading axes that t and indices share, and coordinates skip.",
    )],
    outputs: &[OutputSchema::new("gather_nd_out", "A slice for each list. Coordinates out of range give zeros.")],
    build: |attributes| {
        let batch = attributes.int("batch_dims")?;
        composite(move |sketch| {
            let Flattened { table, indices, slices } = flatten(sketch, batch)?;
            let shape = resized(&sketch.spec(table).shape, 1, sketch.spec(indices).shape[1]);
            let indices = sketch.spread(indices, &shape)?;
            let taken = sketch.op(&GATHER_ELEMENTS, &[table, indices], json!({ "axis": 1 }))?;
            Ok(vec![sketch.reshape(taken, &slices)?])
        })
    },
    ..LOOKUP
};

const INDEX: OperandSchema = OperandSchema::required("index", "Integers: where the window starts on each of axes.");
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
                let offsets = sketch.counting(DType::Int64, 0, &[size])?;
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
    operands: &[TABLE, INDEX, OperandSchema::required("t_update", "The window's new elements, of t's type.")],
    attributes: WINDOW,
    outputs: &[OutputSchema::new("dynamic_update_out", "A copy of t with the window. What lies outside t is dropped.")],
    build: |attributes| {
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
                let positions = sketch.counting(DType::Int64, 0, &along(shape.len(), axis, shape[axis]))?;
                let offsets = sketch.step(&SUB, &[positions, start])?;
                let offsets = without_wrapping(sketch, offsets, size)?;
                update = take(sketch, update, offsets, axis)?;
                let is_beyond = sketch.with_scalar(&GREATER_EQUAL, offsets, size as f64)?;
                let is_within = sketch.step(&LOGICAL_NOT, &[is_beyond])?;
                inside = sketch.step(&LOGICAL_AND, &[inside, is_within])?;
            }
            Ok(vec![sketch.step(&WHERE, &[inside, update, t])?])
        })
    },
    ..LOOKUP
};

/// The slices along `axis` that the elements of `indices` name, in row-major order.
fn take(sketch: &mut Sketch, t: Handle, indices: Handle, axis: usize) -> Result<Handle> {
    let (shape, count) = (sketch.spec(t).shape, sketch.spec(indices).elements());
    let line = sketch.reshape(indices, &along(shape.len(), axis, count))?;
    let indices = sketch.spread(line, &resized(&shape, axis, count))?;
    sketch.op(&GATHER_ELEMENTS, &[t, indices], json!({ "axis": axis }))
}

/// The indices as int64, with `size`, which is out of range, in the place of negative ones.
pub(super) fn without_wrapping(sketch: &mut Sketch, indices: Handle, size: u64) -> Result<Handle> {
    let indices = sketch.cast(indices, DType::Int64)?;
    let (is_kept, size) =
        (sketch.with_scalar(&GREATER_EQUAL, indices, 0.0)?, sketch.scalar(DType::Int64, size as f64)?);
    sketch.step(&WHERE, &[is_kept, indices, size])
}

/// The operands `t` and `indices` of a lookup by coordinates, as one along axis 1.
pub(super) struct Flattened {
    /// [batch, rows, the elements of a slice]
    pub table: Handle,
    /// [batch, lookups, 1]
    pub indices: Handle,
    /// The shape of all the slices, as the user has them.
    pub slices: Vec<u64>,
}

pub(super) fn flatten(sketch: &mut Sketch, batch: i64) -> Result<Flattened> {
    let (t, indices) = (sketch.input(0), sketch.input(1));
    let (shape, spec) = (sketch.spec(t).shape, sketch.spec(indices));
    check_integers("indices", &spec)?;
    ensure!(spec.rank() > 0, ShapeMismatch, "indices must have an axis of coordinates, found a scalar");
    let (lists, depth) = (&spec.shape[..spec.rank() - 1], spec.shape[spec.rank() - 1]);
    let most = lists.len().min(shape.len());
    ensure!((0..=most as i64).contains(&batch), InvalidAttribute, "batch_dims must be from 0 to {most}, found {batch}");
    let (shared, rest) = shape.split_at(batch as usize);
    ensure!(lists.starts_with(shared), ShapeMismatch, "indices must start with the axes {shared:?} of t, found {spec}");
    let most = rest.len();
    ensure!(depth <= most as u64, ShapeMismatch, "the last axis of indices may hold {most} coordinates, found {depth}");
    let (rows, slice) = rest.split_at(depth as usize);
    let flat = sketch.op(&FLAT_INDEX, &[indices], json!({ "shape": rows }))?;
    Ok(Flattened {
        table: sketch.reshape(t, &[shared, rows, slice].map(elements))?,
        indices: sketch.reshape(flat, &[elements(shared), elements(&lists[shared.len()..]), 1])?,
        slices: [lists, slice].concat(),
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

    /// For each axis: its number, the start as an int64 scalar, and the size.
    fn ranges(&self, sketch: &mut Sketch) -> Result<Vec<(usize, Handle, u64)>> {
        let (shape, index, count) =
            (sketch.spec(sketch.input(0)).shape, sketch.spec(sketch.input(1)), self.axes.len() as u64);
        check_integers("index", &index)?;
        ensure!(
            index.elements() == count,
            ShapeMismatch,
            "index must hold a start for each of {count} axes, found {index}"
        );
        let starts = sketch.cast(sketch.input(1), DType::Int64)?;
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
