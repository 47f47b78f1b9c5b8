//! Resizing by interpolation, one axis after the other: ONNX's `Resize`.

use std::rc::Rc;

use crate::error::{Result, bail, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpCall, OpSchema, OperandSchema, Operands, OutputSchema,
};
use crate::lower::Lowering;
use crate::ops::{DIFFERENTIABLE, GRADIENT, checks};
use crate::tensor::shape::resolve_axes;
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::{Coordinates, Expr, Filter, Function, Map, Resample, Rounding, Sampling};

/// Up to here, float32 holds every size.
const FLOAT32_SIZES: f64 = (1 << 24) as f64;

/// The gradient takes them all, and the op all but the last.
static ATTRIBUTES: [AttributeSchema; 13] = [
    AttributeSchema::optional(
        "scale_factor",
        AttributeType::Floats,
        "Multiplies each axis's size, which is rounded down.",
    ),
    AttributeSchema::optional("sizes", AttributeType::Ints, "The new sizes, in the place of scale_factor."),
    AttributeSchema::optional("axes", AttributeType::Ints, "The axes that the lists refer to; all if left out."),
    AttributeSchema::choice("mode", &["nearest", "linear", "cubic"], "The filter."),
    AttributeSchema::choice(
        "nearest_mode",
        &["round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"],
        "How nearest rounds. simple is ceil on an axis that shrinks, and floor on others.",
    ),
    AttributeSchema::choice(
        "coordinate_transformation_mode",
        &[
            "half_pixel",
            "half_pixel_symmetric",
            "pytorch_half_pixel",
            "align_corners",
            "align_corners_unrounded",
            "asymmetric",
            "tf_half_pixel_for_nn",
            "tf_crop_and_resize",
        ],
        "Where a new element lies among the old, as ONNX defines it. align_corners_unrounded aligns with the size before it is rounded down.",
    ),
    AttributeSchema::choice(
        "keep_aspect_ratio_policy",
        &["stretch", "not_larger", "not_smaller"],
        "The last two scale all axes alike, to fit within sizes or to cover them.",
    ),
    AttributeSchema::flag("antialias", false, "Widens a linear or cubic filter on axes that shrink."),
    AttributeSchema::flag("exclude_outside", false, "Leaves out what lies beyond an end, rather than repeat the end."),
    AttributeSchema::float("cubic_coeff_a", -0.75, "The coefficient of the cubic filter."),
    AttributeSchema::optional(
        "roi",
        AttributeType::Floats,
        "For tf_crop_and_resize: where the crop starts on each axis, then where it ends, from 0 to 1.",
    ),
    AttributeSchema::float("extrapolation_value", 0.0, "What a crop finds outside t."),
    AttributeSchema::required("shape", AttributeType::Ints, "The shape that was resized."),
];

pub static INTERPOLATE: OpSchema = OpSchema {
    name: "interpolate",
    summary: "Resizes a tensor by nearest, linear or cubic interpolation.",
    category: "Indexing",
    operands: &[OperandSchema::required("t", "A tensor of numbers, or for nearest of any type.")],
    attributes: ATTRIBUTES.split_at(ATTRIBUTES.len() - 1).0,
    outputs: &[OutputSchema::new("interpolate_out", "In t's type. Integers are rounded to the nearest, and saturate.")],
    build: |attributes| Ok(Rc::new(Interpolate::new(attributes)?)),
    ..DIFFERENTIABLE
};

pub static INTERPOLATE_GRAD: OpSchema = OpSchema {
    name: "interpolate_grad",
    summary: "Spreads each element back over those that it was interpolated from.",
    operands: &[OperandSchema::required("dy", "The gradient of the resized tensor.")],
    attributes: &ATTRIBUTES,
    outputs: &[OutputSchema::new("interpolate_grad_out", "The gradient of the original.")],
    build: |attributes| Ok(Rc::new(InterpolateGrad(Interpolate::new(attributes)?, attributes.shape("shape")?))),
    ..GRADIENT
};

/// An axis, and how it is resized.
type Pass = (usize, Sampling);

enum Goal {
    Scales(Vec<f64>),
    Sizes(Vec<u64>, &'static str),
}

struct Interpolate {
    goal: Goal,
    axes: Option<Vec<i64>>,
    /// Empty unless the op crops.
    roi: Vec<f64>,
    is_simple: bool,
    /// What all axes have in common.
    sampling: Sampling,
}

impl Interpolate {
    fn new(attributes: &Attributes<'_>) -> Result<Self> {
        let policy = attributes.choice("keep_aspect_ratio_policy")?;
        let goal = match (attributes.has("scale_factor"), attributes.has("sizes")) {
            (true, false) => Goal::Scales(attributes.floats("scale_factor")?),
            (false, true) => Goal::Sizes(attributes.shape("sizes")?, policy),
            _ => bail!(InvalidAttribute, "exactly one of scale_factor and sizes must be given"),
        };
        let nearest_mode = attributes.choice("nearest_mode")?;
        let filter = match (attributes.choice("mode")?, nearest_mode) {
            ("linear", _) => Filter::Linear,
            ("cubic", _) => Filter::Cubic(attributes.float("cubic_coeff_a")?),
            (_, "round_prefer_floor") => Filter::Nearest(Rounding::HalfDown),
            (_, "round_prefer_ceil") => Filter::Nearest(Rounding::HalfUp),
            (_, "ceil") => Filter::Nearest(Rounding::Ceil),
            _ => Filter::Nearest(Rounding::Floor),
        };
        let coordinates = match attributes.choice("coordinate_transformation_mode")? {
            "half_pixel" => Coordinates::HalfPixel,
            "half_pixel_symmetric" => Coordinates::HalfPixelSymmetric,
            "pytorch_half_pixel" => Coordinates::PytorchHalfPixel,
            "align_corners" => Coordinates::AlignCorners,
            "align_corners_unrounded" => Coordinates::AlignUnroundedCorners,
            "asymmetric" => Coordinates::Asymmetric,
            "tf_half_pixel_for_nn" => Coordinates::TfHalfPixel,
            _ => Coordinates::Crop([0.0, 1.0]),
        };
        let sampling = Sampling {
            original: 0,
            resized: 0,
            scale: [1.0; 2],
            coordinates,
            filter,
            antialiases: attributes.bool("antialias")?,
            excludes_outside: attributes.bool("exclude_outside")?,
            outside: attributes.any_float("extrapolation_value")?,
        };
        let roi = if let Coordinates::Crop(_) = coordinates { attributes.floats("roi")? } else { Vec::new() };
        let is_simple = nearest_mode == "simple" && matches!(filter, Filter::Nearest(_));
        Ok(Self { goal, axes: attributes.optional_ints("axes")?, roi, is_simple, sampling })
    }

    /// The new size and the scale of each of the axes whose sizes are `originals`.
    fn scales(&self, originals: &[u64]) -> Result<Vec<(u64, [f64; 2])>> {
        let (name, found) = match &self.goal {
            Goal::Scales(scales) => ("scale_factor", scales.len()),
            Goal::Sizes(sizes, _) => ("sizes", sizes.len()),
        };
        let count = originals.len();
        ensure!(found == count, InvalidAttribute, "{name} must hold a number for each of {count} axes, found {found}");
        Ok(match &self.goal {
            Goal::Scales(scales) => {
                ensure!(
                    scales.iter().all(|&scale| scale > 0.0),
                    InvalidAttribute,
                    "scale_factor must be above 0, found {scales:?}"
                );
                // The product is rounded as ONNX's shape inference does, so that 0.7 × 10 is 7.
                let rounded = |size: f64| if size < FLOAT32_SIZES { f64::from(size as f32) } else { size };
                let scaled = |(&size, &scale): (&u64, &f64)| (rounded(size as f64 * scale) as u64, [scale, 1.0]);
                originals.iter().zip(scales).map(scaled).collect()
            }
            Goal::Sizes(sizes, policy) => {
                let ratios = sizes.iter().zip(originals).map(|(&size, &original)| [size as f64, original as f64]);
                if *policy == "stretch" {
                    return Ok(sizes.iter().copied().zip(ratios).collect());
                }
                let is_least = *policy == "not_larger";
                let common = ratios.reduce(|a, b| if (b[0] * a[1] < a[0] * b[1]) == is_least { b } else { a });
                let [to, from] = common.unwrap_or([1.0; 2]);
                originals.iter().map(|&size| ((size as f64 * to / from + 0.5) as u64, [to, from])).collect()
            }
        })
    }

    /// The result's shape, and the axes that change. Those that shrink come first, which leaves less to do.
    fn passes(&self, shape: &[u64]) -> Result<(Vec<u64>, Vec<Pass>)> {
        let rank = shape.len();
        let axes =
            self.axes.as_ref().map_or_else(|| Ok((0..rank).collect()), |axes| resolve_axes("axes", axes, rank))?;
        let (count, found) = (axes.len(), self.roi.len());
        let crops = matches!(self.sampling.coordinates, Coordinates::Crop(_));
        ensure!(
            !crops || found == 2 * count,
            InvalidAttribute,
            "roi must hold 2 numbers for each of {count} axes, found {found}"
        );
        let scales = self.scales(&axes.iter().map(|&axis| shape[axis]).collect::<Vec<_>>())?;
        let (mut result, mut shrinking, mut growing) = (shape.to_vec(), Vec::new(), Vec::new());
        for (entry, (axis, (resized, scale))) in axes.into_iter().zip(scales).enumerate() {
            ensure!(
                shape[axis] > 0 || resized == 0,
                ShapeMismatch,
                "axis {axis} of t has no element to make {resized} from"
            );
            let mut sampling = Sampling { original: shape[axis], resized, scale, ..self.sampling };
            if crops {
                sampling.coordinates = Coordinates::Crop([self.roi[entry], self.roi[count + entry]]);
            }
            if self.is_simple && scale[0] < scale[1] {
                sampling.filter = Filter::Nearest(Rounding::Ceil);
            }
            result[axis] = resized;
            if !sampling.changes_nothing() {
                if resized < shape[axis] { &mut shrinking } else { &mut growing }.push((axis, sampling));
            }
        }
        Ok((result, [shrinking, growing].concat()))
    }

    fn is_nearest(&self) -> bool {
        matches!(self.sampling.filter, Filter::Nearest(_))
    }
}

impl Op for Interpolate {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        if !self.is_nearest() {
            checks::numeric("t", &inputs[0])?;
        }
        Ok(vec![Spec::new(inputs[0].dtype, self.passes(&inputs[0].shape)?.0)])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (mut view, (shape, passes)) = (inputs[0].clone(), self.passes(inputs[0].shape())?);
        let own = view.dtype();
        if shape.contains(&0) {
            return Ok(vec![lowering.filled(0.0, own, &shape)?]);
        }
        let dtype = match own {
            _ if self.is_nearest() => own,
            float if float.is_float() => lowering.partials(own),
            _ => DType::Float64,
        };
        for (axis, sampling) in passes {
            view = lowering.resample(&view, Resample { dtype, axis, sampling, is_transposed: false })?;
        }
        if view.dtype().is_float() && !own.is_float() {
            let round = Map::new("round", dtype, &[Expr::input(0).apply(Function::Round)]);
            view = lowering.map_alike(round, &[view], own)?;
        }
        let view = lowering.cast(&view, own)?;
        Ok(vec![lowering.tidied(view)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let mut attributes = backward.attributes();
        attributes["shape"] = backward.spec(backward.input(0)).shape.into();
        backward.give(0, |backward| backward.add(OpCall::new(&INTERPOLATE_GRAD, &[backward.dy()], attributes)))
    }
}

struct InterpolateGrad(Interpolate, Vec<u64>);

impl Op for InterpolateGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let dy = &inputs[0];
        checks::float("dy", dy)?;
        checks::same_shape(("the resized tensor", &Spec::new(dy.dtype, self.0.passes(&self.1)?.0)), ("dy", dy))?;
        Ok(vec![Spec::new(dy.dtype, self.1.clone())])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (mut view, own) = (inputs[0].clone(), inputs[0].dtype());
        if view.elements() == 0 {
            return Ok(vec![lowering.filled(0.0, own, &self.1)?]);
        }
        let dtype = lowering.partials(own);
        for (axis, sampling) in self.0.passes(&self.1)?.1.into_iter().rev() {
            view = lowering.resample(&view, Resample { dtype, axis, sampling, is_transposed: true })?;
        }
        let view = lowering.cast(&view, own)?;
        Ok(vec![lowering.tidied(view)?])
    }
}
