//! Batch norm and RMS norm. The parts define them and give their gradients; two have shorter lowerings.

use std::rc::Rc;

use serde_json::json;

use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, Attributes, Backward, Handle, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference,
};
use crate::lower::{Lowering, Summation};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{ADD, ADD_PRODUCT, DIFFERENTIABLE, DIV, MEAN, MUL, SCALED_ADD, SQRT, SUB, checks};
use crate::tensor::shape::resolve_axis;
use crate::tensor::shape::{broadcast, elements};
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::{Expr, Map};

const PER_CHANNEL: &[OperandSchema] = &[
    OperandSchema::required("t", "Floats of [batch, channels, …]."),
    OperandSchema::required("scale", "One scale for each channel."),
    OperandSchema::required("bias", "One offset for each channel."),
    OperandSchema::required("mean", "Each channel's running mean."),
    OperandSchema::required("var", "Each channel's running variance."),
];
const EPSILON: AttributeSchema = AttributeSchema::float("epsilon", 1e-5, "Added to the variance.");

pub static BATCH_NORM_INFERENCE: OpSchema = OpSchema {
    name: "batch_norm_inference",
    summary: "Normalises each channel by the statistics that training gathered.",
    category: "Normalisation",
    operands: PER_CHANNEL,
    attributes: &[EPSILON, AttributeSchema::float("momentum", 0.9, "Has no effect, as in PopXL.")],
    outputs: &[OutputSchema::new("batch_norm_inference_out", "(t − mean) / √(var + epsilon) × scale + bias")],
    build: |attributes| {
        let epsilon = attributes.non_negative("epsilon")?;
        let parts = composite(move |sketch| {
            let [t, scale, bias, mean, var] = by_channel(sketch)?;
            let centred = sketch.step(&SUB, &[t, mean])?;
            Ok(vec![normalise(sketch, centred, [scale, bias, var], epsilon)?])
        })?;
        Ok(Rc::new(Shortened { parts, norm: Norm::Batch, epsilon }))
    },
    ..DIFFERENTIABLE
};

pub static BATCH_NORM: OpSchema = OpSchema {
    name: "batch_norm",
    returns_all: true,
    summary: "Normalises each channel by the batch's own statistics, as in training.",
    category: "Normalisation",
    operands: PER_CHANNEL,
    attributes: &[EPSILON, AttributeSchema::float("momentum", 0.9, "The share that the running statistics keep.")],
    outputs: &[
        OutputSchema::new("batch_norm_out", "As batch_norm_inference, with the batch's mean and biased variance."),
        OutputSchema::new("batch_norm_mean", "The new running mean."),
        OutputSchema::new("batch_norm_var", "The new running variance."),
    ],
    build: batch_norm,
    ..DIFFERENTIABLE
};

pub static RMS_NORM: OpSchema = OpSchema {
    name: "rms_norm",
    summary: "Divides by the root mean square of the last axes.",
    category: "Normalisation",
    operands: &[
        OperandSchema::required("t", "A float tensor."),
        OperandSchema::required("weight", "Floats that broadcast to t's shape."),
    ],
    attributes: &[
        AttributeSchema::int("axis", -1, "The first of the axes that are normalised together."),
        AttributeSchema::float("eps", 1e-5, "Added to the mean square."),
    ],
    outputs: &[OutputSchema::new("rms_norm_out", "t / √(mean(t²) + eps) × weight, in t's type.")],
    build: rms_norm,
    ..DIFFERENTIABLE
};

/// The type to compute in: float32, or float64 if an operand is.
fn arithmetic(dtypes: impl IntoIterator<Item = DType>) -> DType {
    if dtypes.into_iter().any(|dtype| dtype == DType::Float64) { DType::Float64 } else { DType::Float32 }
}

/// The shape in which a value for each channel broadcasts to `shape`.
fn channel_shape(shape: &[u64]) -> Vec<u64> {
    [&shape[1..2], &vec![1; shape.len() - 2]].concat()
}

/// A batch norm's operands, checked, in the type to compute in and in shapes that broadcast.
fn by_channel(sketch: &mut Sketch) -> Result<[Handle; 5]> {
    let mut operands: [Handle; 5] = std::array::from_fn(|position| sketch.input(position));
    let specs = operands.map(|operand| sketch.spec(operand));
    checks::has_channels("t", &specs[0])?;
    let (shape, dtype) = (&specs[0].shape, arithmetic(specs.iter().map(|spec| spec.dtype)));
    for position in 1..operands.len() {
        let (name, spec) = (PER_CHANNEL[position].name, &specs[position]);
        checks::float(name, spec)?;
        ensure!(
            spec.elements() == shape[1],
            ShapeMismatch,
            "{name} must hold one value for each of the {} channels (axis 1) of t {shape:?}, found the shape {:?}",
            shape[1],
            spec.shape
        );
        operands[position] = sketch.reshape(operands[position], &channel_shape(shape))?;
    }
    for operand in &mut operands {
        *operand = sketch.cast(*operand, dtype)?;
    }
    Ok(operands)
}

fn normalise(sketch: &mut Sketch, centred: Handle, [scale, bias, var]: [Handle; 3], epsilon: f64) -> Result<Handle> {
    let gain = over_root(sketch, scale, var, epsilon)?;
    let result = sketch.step(&ADD_PRODUCT, &[bias, centred, gain])?;
    sketch.cast(result, sketch.spec(sketch.input(0)).dtype)
}

/// t / √(square + epsilon)
fn over_root(sketch: &mut Sketch, t: Handle, square: Handle, epsilon: f64) -> Result<Handle> {
    let guarded = sketch.with_scalar(&ADD, square, epsilon)?;
    let root = sketch.step(&SQRT, &[guarded])?;
    sketch.step(&DIV, &[t, root])
}

fn mean_square(sketch: &mut Sketch, t: Handle, axes: &[usize]) -> Result<Handle> {
    let squares = sketch.step(&MUL, &[t, t])?;
    sketch.op(&MEAN, &[squares], json!({ "axis": axes, "keepdims": true }))
}

fn batch_norm(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let (epsilon, momentum) = (attributes.non_negative("epsilon")?, attributes.float("momentum")?);
    composite(move |sketch| {
        let [t, scale, bias, ..] = by_channel(sketch)?;
        let axes: Vec<usize> = (0..sketch.spec(t).rank()).filter(|&axis| axis != 1).collect();
        let mean = sketch.op(&MEAN, &[t], json!({ "axis": axes, "keepdims": true }))?;
        let centred = sketch.step(&SUB, &[t, mean])?;
        let var = mean_square(sketch, centred, &axes)?;
        let mut outputs = vec![normalise(sketch, centred, [scale, bias, var], epsilon)?];
        for (running, current) in [(sketch.input(3), mean), (sketch.input(4), var)] {
            let current = sketch.reshape(current, &sketch.spec(running).shape)?;
            outputs.push(sketch.op(&SCALED_ADD, &[running, current], json!({ "a": momentum, "b": 1.0 - momentum }))?);
        }
        Ok(outputs)
    })
}

fn rms_norm(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let (axis, epsilon) = (attributes.int("axis")?, attributes.non_negative("eps")?);
    let parts = composite(move |sketch| {
        let [t, weight] = [0, 1].map(|position| sketch.spec(sketch.input(position)));
        checks::float("t", &t)?;
        checks::float("weight", &weight)?;
        let fits = broadcast(&t.shape, &weight.shape).is_some_and(|shape| shape == t.shape);
        ensure!(fits, ShapeMismatch, "weight must broadcast to t's shape {:?}, found {:?}", t.shape, weight.shape);
        let axes: Vec<usize> = (resolve_axis("axis", axis, t.rank())?..t.rank()).collect();
        let dtype = arithmetic([t.dtype, weight.dtype]);
        let (wide, weight) = (sketch.cast(sketch.input(0), dtype)?, sketch.cast(sketch.input(1), dtype)?);
        let power = mean_square(sketch, wide, &axes)?;
        let normalised = over_root(sketch, wide, power, epsilon)?;
        let result = sketch.step(&MUL, &[normalised, weight])?;
        Ok(vec![sketch.cast(result, t.dtype)?])
    })?;
    Ok(Rc::new(Shortened { parts, norm: Norm::Rms { axis }, epsilon }))
}

enum Norm {
    Batch,
    Rms { axis: i64 },
}

/// A norm that makes its result in one pass, and stores no other tensor of that size.
struct Shortened {
    parts: Rc<dyn Op>,
    norm: Norm,
    epsilon: f64,
}

impl Op for Shortened {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        self.parts.infer(inputs)
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, operand: usize) -> Result<Preference> {
        Ok(if operand == 0 { Preference::Elementwise } else { Preference::Indifferent })
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let mut views: Vec<View> = inputs.present().cloned().collect();
        let (t, wide) = (&inputs[0], arithmetic(views.iter().map(View::dtype)));
        let result = match self.norm {
            Norm::Batch => {
                for view in &mut views[1..] {
                    *view = lowering.reshape(view, &channel_shape(t.shape()))?;
                }
                // A root and a division for each element would cost more than all the rest.
                let [scale, var] = Expr::inputs();
                let gain = Map::new("gain", wide, &[scale / (var + self.epsilon).sqrt()]);
                let operands = [views[1].clone(), views.remove(4)];
                views[1] = lowering.map_alike(gain, &operands, wide)?;
                let [t, gain, bias, mean] = Expr::inputs();
                (t - mean) * gain + bias
            }
            Norm::Rms { axis } => {
                let (shape, [x, weight, sum]) = (t.shape(), Expr::inputs());
                let axis = resolve_axis("axis", axis, shape.len())?;
                let (kept, terms) = (&[&shape[..axis], &vec![1; shape.len() - axis]].concat(), &[x.square()]);
                let squares = Summation {
                    inputs: &views[..1],
                    shape,
                    kept,
                    terms,
                    dtype: t.dtype(),
                    partials: t.dtype().arithmetic(),
                };
                views.extend(lowering.sum(squares)?);
                x / (sum / elements(&shape[axis..]) as f64 + self.epsilon).sqrt() * weight
            }
        };
        let dtype = if wide == t.dtype().arithmetic() { t.dtype() } else { wide };
        let placement = lowering.result_like(t)?;
        Ok(vec![lowering.map(Map::new("normalise", dtype, &[result]), &views, t.dtype(), &placement)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        self.parts.gradient(backward)
    }
}
