//! Reading slices of a tensor at places that another tensor gives.

use serde_json::json;

use super::lookup::{AXIS, FLAT_INDEX, GATHER_ELEMENTS, LOOKUP, TABLE};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, Handle, OpSchema, OperandSchema, OutputSchema};
use crate::ops::checks;
use crate::ops::composite::{Sketch, composite};
use crate::ops::{GREATER_EQUAL, WHERE};
use crate::tensor::DType;
use crate::tensor::shape::along;
use crate::tensor::shape::elements;
use crate::tensor::shape::resized;
use crate::tensor::shape::resolve_axis;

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
            checks::integers("indices", &spec)?;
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

/// The slices along `axis` that the elements of `indices` name, in row-major order.
pub(super) fn take(sketch: &mut Sketch, t: Handle, indices: Handle, axis: usize) -> Result<Handle> {
    let (shape, count) = (sketch.spec(t).shape, sketch.spec(indices).elements());
    let line = sketch.reshape(indices, &along(shape.len(), axis, count))?;
    let indices = sketch.spread(line, &resized(&shape, axis, count))?;
    sketch.op(&GATHER_ELEMENTS, &[t, indices], json!({ "axis": axis }))
}

/// The greatest size for which sums and differences of positions fit int32.
pub(super) const SHORT_AXIS: u64 = i32::MAX as u64 / 2;

/// The indices in a signed type with room for `size`. An IPU has no int64, so that is the last resort.
pub(super) fn signed(sketch: &mut Sketch, indices: Handle, size: u64) -> Result<Handle> {
    let is_wide = sketch.spec(indices).dtype.bytes() > 4 || size > SHORT_AXIS;
    sketch.cast(indices, if is_wide { DType::Int64 } else { DType::Int32 })
}

/// The indices with `size`, which is out of range, in the place of negative ones.
pub(super) fn without_wrapping(sketch: &mut Sketch, indices: Handle, size: u64) -> Result<Handle> {
    let indices = signed(sketch, indices, size)?;
    let is_kept = sketch.with_scalar(&GREATER_EQUAL, indices, 0.0)?;
    let size = sketch.scalar(sketch.spec(indices).dtype, size as f64)?;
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
    checks::integers("indices", &spec)?;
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
