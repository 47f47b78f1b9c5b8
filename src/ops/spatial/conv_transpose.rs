//! The transposed convolution, as a plain one that makes each phase of the stride in channels of its own.
//!
//! So no work is spent on the zeros that would otherwise lie between the input's elements.

use serde_json::json;

use super::CONV;
use super::conv::{CATEGORY, GROUPS, INPUT, check_operands};
use super::sliding::{Axis, DILATION, PADDING, STRIDE, Sliding, padding_rule, spread};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Handle, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::indexing::PAD;
use crate::ops::{DIFFERENTIABLE, SLICE};
use crate::tensor::shape::{MAX_ELEMENTS, elements};

pub static CONV_TRANSPOSE: OpSchema = OpSchema {
    name: "conv_transpose",
    is_planned: true,
    summary: "Spreads each element over a window, as in upsampling. It is conv's gradient, so its padding crops.",
    category: CATEGORY,
    operands: &[
        INPUT,
        OperandSchema::required("weight", "[channels, output channels / groups, kernel…], of the same type."),
    ],
    attributes: &[
        STRIDE,
        PADDING,
        DILATION,
        GROUPS,
        padding_rule("pad_type"),
        AttributeSchema::optional("output_padding", AttributeType::Ints, "Further elements at the end of each axis."),
        AttributeSchema::optional(
            "output_shape",
            AttributeType::Ints,
            "The result's field, which then decides the padding.",
        ),
    ],
    outputs: &[OutputSchema::new("conv_transpose_out", "[samples, output channels, field…]")],
    build: |attributes| {
        let list = |name| attributes.optional_ints(name).map(Option::unwrap_or_default);
        let op = ConvTranspose {
            sliding: Sliding::new(attributes, "pad_type")?,
            groups: attributes.count("groups")?,
            output_padding: list("output_padding")?,
            output_shape: list("output_shape")?,
        };
        composite(move |sketch| Ok(vec![op.write(sketch)?]))
    },
    ..DIFFERENTIABLE
};

struct ConvTranspose {
    sliding: Sliding,
    groups: u64,
    output_padding: Vec<i64>,
    output_shape: Vec<i64>,
}

/// Adds zeros at the end of an axis, up to `size`.
fn filled_to(sketch: &mut Sketch, tensor: Handle, axis: usize, size: u64) -> Result<Handle> {
    let shape = sketch.spec(tensor).shape;
    let mut padding = vec![0; 2 * shape.len()];
    padding[shape.len() + axis] = size - shape[axis];
    if size == shape[axis] { Ok(tensor) } else { sketch.op(&PAD, &[tensor], json!({ "padding": padding })) }
}

/// Puts `dilation` − 1 zeros between the elements of an axis.
fn dilated(sketch: &mut Sketch, tensor: Handle, axis: usize, dilation: u64) -> Result<Handle> {
    let mut shape = sketch.spec(tensor).shape;
    let apart = sketch.reshape(tensor, &[&shape[..=axis], &[1], &shape[axis + 1..]].concat())?;
    let spaced = filled_to(sketch, apart, axis + 1, dilation)?;
    shape[axis] *= dilation;
    sketch.reshape(spaced, &shape)
}

impl ConvTranspose {
    /// For each axis, the range of the uncropped result that is kept.
    fn ranges(&self, axes: &[Axis], field: &[u64]) -> Result<Vec<[i64; 2]>> {
        let limits = [0, MAX_ELEMENTS as i64];
        let extra = spread("output_padding", &self.output_padding, axes.len(), 0, limits)?;
        let wanted = spread("output_shape", &self.output_shape, axes.len(), 0, limits)?;
        let range = |(number, axis): (usize, &Axis)| {
            let whole = (field[number] as i64 - 1) * axis.stride + axis.span() + extra[number];
            let of_size = |size: i64| (self.sliding.shared_out(whole - size)[0], size);
            let (begin, size) = match self.sliding.rule {
                _ if !self.output_shape.is_empty() => of_size(wanted[number]),
                "same_upper" | "same_lower" => of_size(field[number] as i64 * axis.stride),
                _ => (axis.padding[0], whole - axis.padding[0] - axis.padding[1]),
            };
            ensure!(size > 0, ShapeMismatch, "axis {} of the result would have {size} elements", number + 2);
            Ok([begin, begin + size])
        };
        axes.iter().enumerate().map(range).collect()
    }

    fn write(&self, sketch: &mut Sketch) -> Result<Handle> {
        let (t, mut weight, groups) = (sketch.input(0), sketch.input(1), self.groups);
        let (input, filters) = (sketch.spec(t), sketch.spec(weight));
        check_operands(&input, &filters, groups)?;
        let (channels, shape) = (input.shape[1], &filters.shape);
        ensure!(
            shape[0] == channels,
            ShapeMismatch,
            "t has {channels} channels, but weight {shape:?} takes {}",
            shape[0]
        );
        let (field, mut axes) = (&input.shape[2..], self.sliding.axes(&shape[2..])?);
        let (ranges, rank, inner, columns) = (self.ranges(&axes, field)?, axes.len(), channels / groups, shape[1]);

        // Tap j of phase p is element j × stride + p of the kernel.
        for (number, axis) in (2..).zip(&mut axes).filter(|(_, axis)| axis.stride > 1) {
            if axis.dilation > 1 {
                weight = dilated(sketch, weight, number, std::mem::replace(&mut axis.dilation, 1) as u64)?;
            }
            let taps = sketch.spec(weight).shape[number].div_ceil(axis.stride as u64);
            (weight, axis.taps) = (filled_to(sketch, weight, number, taps * axis.stride as u64)?, taps as i64);
        }
        let each = |part: fn(&Axis) -> i64| axes.iter().map(|axis| part(axis) as u64).collect::<Vec<_>>();
        let (taps, phases) = (each(|axis| axis.taps), each(|axis| axis.stride));
        let pairs = taps.iter().zip(&phases).flat_map(|(&taps, &phases)| [taps, phases]);
        let weight = sketch.reshape(weight, &[groups, inner, columns].into_iter().chain(pairs).collect::<Vec<_>>())?;
        let tap_axes: Vec<usize> = (0..rank).map(|axis| 3 + 2 * axis).collect();
        let weight = sketch.op(&SLICE, &[weight], json!({ "axis": tap_axes, "step": vec![-1; rank] }))?;
        let phase_axes: Vec<usize> = tap_axes.iter().map(|axis| axis + 1).collect();
        let weight = sketch.transpose(weight, &[&[0], &phase_axes[..], &[2, 1], &tap_axes].concat())?;
        let weight =
            sketch.reshape(weight, &[&[elements(&[groups, elements(&phases), columns]), inner], &taps[..]].concat())?;

        let (mut padding, mut start, mut stop) = (vec![0; 2 * rank], Vec::new(), Vec::new());
        for (number, (axis, [begin, end])) in axes.iter().zip(ranges).enumerate() {
            let (first, last) = (begin.div_euclid(axis.stride), (end - 1).div_euclid(axis.stride));
            (padding[number], padding[rank + number]) = (axis.span() - 1 - first, last + 1 - field[number] as i64);
            start.push(begin - first * axis.stride);
            stop.push(end - first * axis.stride);
        }
        let attributes = json!({ "padding": padding, "dilation": each(|axis| axis.dilation), "groups": groups });
        let by_phase = sketch.op(&CONV, &[t, weight], attributes)?;

        let (samples, positions) = (input.shape[0], sketch.spec(by_phase).shape.split_off(2));
        let by_phase = sketch.reshape(by_phase, &[&[samples, groups], &phases[..], &[columns], &positions].concat())?;
        let pairs = (0..rank).flat_map(|axis| [3 + rank + axis, 2 + axis]);
        let woven = sketch.transpose(by_phase, &[0, 1, 2 + rank].into_iter().chain(pairs).collect::<Vec<_>>())?;
        let sizes = positions.iter().zip(&phases).map(|(positions, phases)| positions * phases);
        let whole = sketch.reshape(woven, &[samples, groups * columns].into_iter().chain(sizes).collect::<Vec<_>>())?;
        sketch.op(&SLICE, &[whole], json!({ "axis": (2..2 + rank).collect::<Vec<_>>(), "start": start, "stop": stop }))
    }
}
