//! Random tensors and seeds. The seed is only read, so equal seeds give equal values.

use std::rc::Rc;

use half::f16;

use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Fallback, Op, OpSchema, OperandSchema, Operands, OutputSchema,
};
use crate::lower::Lowering;
use crate::tensor::{DType, Spec};
use crate::tile::{ComputeSet, Placement, View};
use crate::vertex::{Distribution, Expr, Formula, Random};

const MAX_SPLIT_SEEDS: u64 = 1024;
const WORD_VALUES: f64 = (1u64 << 32) as f64;

const RANDOM: OpSchema = OpSchema {
    category: "Random",
    operands: &[OperandSchema::required("seed_tensor", "The seed, uint32[2].")],

    ..OpSchema::BLANK
};
const SHAPE: AttributeSchema = AttributeSchema::required("shape", AttributeType::Ints, "The result's shape.");

pub static RANDOM_UNIFORM: OpSchema = OpSchema {
    name: "random_uniform",
    summary: "Draws samples that are evenly distributed between two bounds.",
    attributes: &[
        SHAPE,
        AttributeSchema::float("low", 0.0, "The least value."),
        AttributeSchema::float("high", 1.0, "The greatest value."),
        AttributeSchema::with_default("dtype", Fallback::Dtype(DType::Float32), "A float type, or int32."),
    ],
    outputs: &[OutputSchema::new("random_uniform_out", "Samples within [low, high], also after rounding.")],
    build: uniform,
    ..RANDOM
};

pub static RANDOM_NORMAL: OpSchema = OpSchema {
    name: "random_normal",
    summary: "Draws samples from a normal distribution.",
    attributes: &[
        SHAPE,
        AttributeSchema::float("mean", 0.0, "The distribution's mean."),
        AttributeSchema::float("std", 1.0, "Its standard deviation."),
        AttributeSchema::with_default("dtype", Fallback::Dtype(DType::Float32), "A float type."),
    ],
    outputs: &[OutputSchema::new("random_normal_out", "The samples.")],
    build: normal,
    ..RANDOM
};

pub static SPLIT_RANDOM_SEED: OpSchema = OpSchema {
    name: "split_random_seed",
    returns_all: true,
    summary: "Makes several independent seeds from one.",
    operands: &[OperandSchema::required("seed", "The seed, uint32[2].")],
    attributes: &[AttributeSchema::with_default("n", Fallback::Int(2), "The number of seeds to make.")],
    outputs: &[OutputSchema::new(
        "split_random_seed_out",
        "One of n new seeds. Each keeps the first word, and draws the second.",
    )],
    build: |attributes| {
        let count = attributes.count("n")?;
        ensure!(
            count <= MAX_SPLIT_SEEDS,
            InvalidAttribute,
            "attribute n must be at most {MAX_SPLIT_SEEDS}, found {count}"
        );
        Ok(Rc::new(SplitSeed(count)))
    },
    ..RANDOM
};

struct Sample {
    result: Spec,
    distribution: Distribution,
    /// Turns a standard draw into a sample.
    sample: Expr,
}

fn normal(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let result = Spec::new(attributes.dtype("dtype")?, attributes.shape("shape")?);
    ensure!(result.dtype.is_float(), TypeMismatch, "dtype must be float16, float32 or float64, found {}", result.dtype);
    let sample = Expr::supplied().scaled(attributes.non_negative("std")?) + attributes.float("mean")?;
    Ok(Rc::new(Sample { result, distribution: Distribution::Normal, sample }))
}

fn uniform(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let result = Spec::new(attributes.dtype("dtype")?, attributes.shape("shape")?);
    let (dtype, low, high) = (result.dtype, attributes.float("low")?, attributes.float("high")?);
    ensure!(
        dtype.is_float() || dtype == DType::Int32,
        TypeMismatch,
        "dtype must be float16, float32, float64 or int32, found {dtype}"
    );
    ensure!(low <= high, InvalidAttribute, "low must not be above high, found {low} and {high}");
    let (least, greatest): (f64, f64) = match dtype {
        DType::Int32 => (i32::MIN.into(), i32::MAX.into()),
        DType::Float16 => (f16::MIN.into(), f16::MAX.into()),
        DType::Float32 => (f32::MIN.into(), f32::MAX.into()),
        _ => (f64::MIN, f64::MAX),
    };
    ensure!(
        least <= low && high <= greatest,
        InvalidAttribute,
        "low and high must be within ±{greatest:e} for {dtype}, found {low} and {high}"
    );
    if dtype == DType::Int32 {
        let count = high.floor() - low.ceil() + 1.0;
        ensure!(count >= 1.0, InvalidAttribute, "there is no integer from low, {low}, to high, {high}");
        let sample = Expr::supplied() * count / WORD_VALUES + low.ceil();
        return Ok(Rc::new(Sample { result, distribution: Distribution::Words, sample }));
    }
    // Working at half the size keeps the width of the widest ranges finite.
    let shrink = if high - low > greatest { 2.0 } else { 1.0 };
    let sample = (Expr::supplied().scaled(high / shrink - low / shrink) + low / shrink).scaled(shrink);
    let (inner_low, inner_high) = (round_up(dtype, low), -round_up(dtype, -high));
    let sample = if inner_low <= inner_high { sample.at_least(inner_low).at_most(inner_high) } else { sample };
    Ok(Rc::new(Sample { result, distribution: Distribution::Uniform, sample }))
}

/// The least value at or above `bound` that samples of this type can take.
fn round_up(dtype: DType, bound: f64) -> f64 {
    if dtype == DType::Float64 {
        return bound;
    }
    if dtype == DType::Float32 {
        let nearest = bound as f32;
        return if f64::from(nearest) < bound { nearest.next_up() } else { nearest }.into();
    }
    let nearest = crate::tensor::float16::from_f64(bound);
    let bits = if bound < 0.0 { nearest.to_bits().wrapping_sub(1) } else { nearest.to_bits() + 1 };
    if f64::from(nearest) < bound { f16::from_bits(bits) } else { nearest }.into()
}

pub(super) fn check_seed(operand: &str, seed: &Spec) -> Result<()> {
    ensure!(seed.dtype == DType::Uint32, TypeMismatch, "{operand} must be uint32[2], found {seed}");
    ensure!(seed.shape == [2], ShapeMismatch, "{operand} must be uint32[2], found {seed}");
    Ok(())
}

/// The two scalars that a `Random` vertex takes first.
pub(super) fn seed_words(lowering: &mut Lowering, seed: &View) -> Result<[View; 2]> {
    Ok([lowering.reshape(&seed.slice(0, 0, 1), &[])?, lowering.reshape(&seed.slice(0, 1, 2), &[])?])
}

impl Sample {
    fn draw(&self, lowering: &mut Lowering, seed: &View, placement: Placement) -> Result<View> {
        let dtype = self.result.dtype;
        let arithmetic = if dtype.is_float() { dtype } else { DType::Uint32 };
        let vertex = Random {
            distribution: self.distribution,
            formula: Formula::new(arithmetic, std::slice::from_ref(&self.sample)),
        };
        let words = seed_words(lowering, seed)?;
        let samples = lowering.builder.variable("samples", dtype, &placement);
        lowering.builder.compute(ComputeSet::new("draw", vertex, placement, &words), std::slice::from_ref(&samples))?;
        Ok(samples)
    }
}

impl Op for Sample {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_seed("seed_tensor", &inputs[0])?;
        Ok(vec![self.result.clone()])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let Spec { dtype, shape } = &self.result;
        let placement = lowering.wanted_as(shape).unwrap_or_else(|| lowering.linear(*dtype, shape));
        Ok(vec![self.draw(lowering, &inputs[0], placement)?])
    }
}

struct SplitSeed(u64);

impl Op for SplitSeed {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_seed("seed", &inputs[0])?;
        Ok(vec![inputs[0].clone(); self.0 as usize])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (seed, count) = (&inputs[0], self.0);
        let second_words = Sample {
            result: Spec::new(DType::Uint32, [count, 1]),
            distribution: Distribution::Seeds,
            sample: Expr::supplied(),
        };
        let placement = lowering.linear(DType::Uint32, &[count, 1]);
        let pairs = View::concat(
            &[seed.slice(0, 0, 1).broadcast(&[count, 1]), second_words.draw(lowering, seed, placement)?],
            1,
        );
        let seeds = lowering.duplicate(&pairs)?;
        (0..count).map(|child| lowering.reshape(&seeds.slice(0, child, child + 1), &[2])).collect()
    }
}
