//! Takes evenly spaced elements along some axes, with Python's rules for the bounds.

use std::rc::Rc;

use super::views::VIEW;
use super::{GRADIENT, IN_PLACE, checks};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema,
};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tensor::shape::resolve_axes;
use crate::tile::View;

const START: AttributeSchema = AttributeSchema::optional(
    "start",
    AttributeType::Ints,
    "The first index on each axis. Negative ones count from the end.",
);
const STOP: AttributeSchema =
    AttributeSchema::optional("stop", AttributeType::Ints, "The index to stop before on each axis.");
const STEP: AttributeSchema = AttributeSchema::optional(
    "step",
    AttributeType::Ints,
    "The distance between elements; 1 if left out. Negative ones reverse.",
);
const AXIS: AttributeSchema = AttributeSchema::optional(
    "axis",
    AttributeType::Ints,
    "The axes that the other lists refer to; the leading ones if left out.",
);

pub static SLICE: OpSchema = OpSchema {
    name: "slice",
    summary: "Takes a range of elements along some axes.",
    attributes: &[START, STOP, STEP, AXIS],
    outputs: &[OutputSchema::new("slice_out", "The chosen elements, each on the tile where it was.")],
    build: |attributes| Ok(Rc::new(Slice::new(attributes)?)),
    ..VIEW
};

pub static SLICE_GRAD: OpSchema = OpSchema {
    name: "slice_grad",
    summary: "Puts a tensor where a slice was taken from, among zeros.",
    operands: &[OperandSchema::required("dy", "The gradient of the slice.")],
    attributes: &[
        START,
        STOP,
        STEP,
        AXIS,
        AttributeSchema::required("shape", AttributeType::Ints, "The shape that was sliced."),
    ],
    outputs: &[OutputSchema::new("slice_grad_out", "The gradient of the sliced tensor.")],
    build: |attributes| Ok(Rc::new(SliceGrad { slice: Slice::new(attributes)?, shape: attributes.shape("shape")? })),
    ..GRADIENT
};

pub static SLICE_UPDATE: OpSchema = OpSchema {
    name: "slice_update_",
    summary: "Overwrites a slice of t with X.",
    operands: &[
        OperandSchema::required("t", "The tensor to overwrite."),
        OperandSchema::required("X", "A tensor of the slice's type and shape."),
    ],
    attributes: &[START, STOP, STEP, AXIS],
    build: |attributes| Ok(Rc::new(SliceUpdate(Slice::new(attributes)?))),
    ..IN_PLACE
};

struct Slice {
    axes: Vec<i64>,
    /// Start, stop and step on each of `axes`.
    ranges: Vec<[Option<i64>; 3]>,
}

impl Slice {
    fn new(attributes: &Attributes<'_>) -> Result<Self> {
        let lists = [attributes.open_ints("start")?, attributes.open_ints("stop")?, attributes.open_ints("step")?];
        let axes = attributes.optional_ints("axis")?;
        let lengths: Vec<usize> = lists.iter().flatten().map(Vec::len).chain(axes.as_ref().map(Vec::len)).collect();
        let count = lengths.first().copied().unwrap_or(0);
        let agree = lengths.iter().all(|&length| length == count);
        ensure!(
            agree,
            InvalidAttribute,
            "start, stop, step and axis must be equally long, found the lengths {lengths:?}"
        );
        let ranges: Vec<_> = (0..count).map(|entry| lists.each_ref().map(|list| list.as_ref()?[entry])).collect();
        ensure!(ranges.iter().all(|[_, _, step]| *step != Some(0)), InvalidAttribute, "step must not be 0");
        Ok(Self { axes: axes.unwrap_or_else(|| (0..count as i64).collect()), ranges })
    }

    fn of(&self, view: &View) -> Result<View> {
        let mut view = view.clone();
        for (axis, &[start, stop, step]) in
            resolve_axes("axis", &self.axes, view.shape().len())?.into_iter().zip(&self.ranges)
        {
            let (size, step) = (view.shape()[axis] as i64, step.unwrap_or(1));
            let (from, to) = if step > 0 { (0, size) } else { (size - 1, -1) };
            let resolve = |index: i64| (if index < 0 { index + size } else { index }).clamp(from.min(to), from.max(to));
            let (first, end) = (start.map_or(from, resolve), stop.map_or(to, resolve));
            let count = (((end - first) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
            view = view.slice_by(axis, first.max(0) as u64, count, step);
        }
        Ok(view)
    }

    fn spec(&self, sliced: &Spec) -> Result<Spec> {
        Ok(self.of(&View::zeros(sliced.dtype, &sliced.shape))?.spec())
    }
}

impl Op for Slice {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![self.spec(&inputs[0])?])
    }

    fn lower(&self, _: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        Ok(vec![self.of(&inputs[0])?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let mut attributes = backward.attributes();
        attributes["shape"] = backward.spec(backward.input(0)).shape.into();
        backward.give(0, |backward| backward.op(&SLICE_GRAD, &[backward.dy()], attributes))
    }
}

struct SliceUpdate(Slice);

impl Op for SliceUpdate {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::same_type(("t", &inputs[0]), ("X", &inputs[1]))?;
        checks::same_shape(("the slice", &self.0.spec(&inputs[0])?), ("X", &inputs[1]))?;
        Ok(vec![inputs[0].clone()])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, x) = (&inputs[0], &inputs[1]);
        // A copy may not read what it writes.
        let from = if x == t { lowering.duplicate(x)? } else { x.clone() };
        lowering.builder.copy("overwrite", &from, &self.0.of(t)?)?;
        Ok(vec![t.clone()])
    }
}

struct SliceGrad {
    slice: Slice,
    shape: Vec<u64>,
}

impl Op for SliceGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let whole = Spec::new(inputs[0].dtype, self.shape.clone());
        whole.check_limits()?;
        checks::same_shape(("the slice", &self.slice.spec(&whole)?), ("dy", &inputs[0]))?;
        Ok(vec![whole])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let dtype = inputs[0].dtype();
        let placement = lowering.wanted_as(&self.shape).unwrap_or_else(|| lowering.linear(dtype, &self.shape));
        let whole = lowering.fill(0.0, dtype, &placement)?;
        lowering.builder.copy("scatter", &inputs[0], &self.slice.of(&whole)?)?;
        Ok(vec![whole])
    }
}
