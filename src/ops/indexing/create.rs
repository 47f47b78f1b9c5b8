//! Tensors that the tiles make from attributes alone, so that nothing is stored.

use std::rc::Rc;

use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Fallback, Op, OpSchema, Operands, OutputSchema};
use crate::lower::Lowering;
use crate::ops::checks;
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::Sequence;

const CREATION: OpSchema = OpSchema { category: "Creation", ..OpSchema::BLANK };
const SHAPE: AttributeSchema = AttributeSchema::required("shape", AttributeType::Ints, "The result's shape.");
const DTYPE: AttributeSchema = AttributeSchema::with_default("dtype", Fallback::Dtype(DType::Float32), "Its type.");

pub static INIT: OpSchema = OpSchema {
    name: "init",
    summary: "Makes a tensor of zeros.",
    attributes: &[SHAPE, DTYPE, AttributeSchema::choice("init_type", &["zero", "undef"], "Both give zeros.")],
    outputs: &[OutputSchema::new("init_out", "Zeros, made anew in each run.")],
    build: |attributes| {
        attributes.choice("init_type")?;
        Ok(Rc::new(Create { result: spec(attributes)?, contents: Contents::Value(0.0) }))
    },
    ..CREATION
};

pub static FULL: OpSchema = OpSchema {
    name: "full",
    summary: "Makes a tensor that holds one value throughout.",
    attributes: &[SHAPE, AttributeSchema::required("value", AttributeType::Float, "Every element."), DTYPE],
    outputs: &[OutputSchema::new("full_out", "The value, made anew in each run.")],
    build: |attributes| {
        let (result, value) = (spec(attributes)?, attributes.any_float("value")?);
        check_runnables("value", value, result.dtype)?;
        Ok(Rc::new(Create { result, contents: Contents::Value(value) }))
    },
    ..CREATION
};

pub static ARANGE: OpSchema = OpSchema {
    name: "arange",
    summary: "Makes evenly spaced numbers.",
    attributes: &[
        AttributeSchema::float("start", 0.0, "The first number."),
        AttributeSchema::required("stop", AttributeType::Float, "The number to stop before."),
        AttributeSchema::float("step", 1.0, "The distance between numbers. It may be negative."),
        AttributeSchema::with_default("dtype", Fallback::Dtype(DType::Int32), "Any type but bool."),
    ],
    outputs: &[OutputSchema::new("arange_out", "start + i × step, for as long as that comes before stop.")],
    build: arange,
    ..CREATION
};

/// Zeros that take no memory. Only `concat` may read them, so this is not in the registry.
pub(super) static PADDING: OpSchema = OpSchema {
    name: "padding",
    attributes: &[SHAPE, DTYPE],
    outputs: &[OutputSchema::new("padding_out", "")],
    build: |attributes| Ok(Rc::new(Create { result: spec(attributes)?, contents: Contents::Padding })),
    ..CREATION
};

fn spec(attributes: &Attributes<'_>) -> Result<Spec> {
    Ok(Spec::new(attributes.dtype("dtype")?, attributes.shape("shape")?))
}

pub(super) fn check_runnables(attribute: &str, value: f64, dtype: DType) -> Result<()> {
    let [least, greatest] = dtype.range();
    let fits = dtype.is_float() || (value.fract() == 0.0 && (least..=greatest).contains(&value));
    ensure!(fits, InvalidAttribute, "{attribute} must be a value of {dtype}, found {value}");
    Ok(())
}

fn arange(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let dtype = attributes.dtype("dtype")?;
    checks::numeric("dtype", &Spec::new(dtype, []))?;
    let (count, sequence) = if dtype.is_float() {
        let [start, stop, step] = [attributes.float("start")?, attributes.float("stop")?, attributes.float("step")?];
        ensure!(step != 0.0, InvalidAttribute, "step must not be 0");
        (((stop - start) / step).ceil() as u64, Sequence::Floats(start, step))
    } else {
        let [start, stop, step] = [attributes.int("start")?, attributes.int("stop")?, attributes.int("step")?];
        ensure!(step != 0, InvalidAttribute, "step must not be 0");
        let count = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
        if count > 0 {
            check_runnables("start", start as f64, dtype)?;
            check_runnables(
                "the last number",
                start.wrapping_add(step.wrapping_mul((count - 1) as i64)) as f64,
                dtype,
            )?;
        }
        (count, Sequence::Integers(start, step))
    };
    Ok(Rc::new(Create { result: Spec::new(dtype, [count]), contents: Contents::Sequence(sequence) }))
}

enum Contents {
    Value(f64),
    Sequence(Sequence),
    Padding,
}

struct Create {
    result: Spec,
    contents: Contents,
}

impl Op for Create {
    fn infer(&self, _: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![self.result.clone()])
    }

    fn lower(&self, lowering: &mut Lowering, _: &Operands<View>) -> Result<Vec<View>> {
        let Spec { dtype, shape } = &self.result;
        Ok(vec![match self.contents {
            Contents::Value(value) => lowering.filled(value, *dtype, shape)?,
            Contents::Sequence(sequence) => lowering.sequence(sequence, *dtype, shape)?,
            Contents::Padding => View::zeros(*dtype, shape),
        }])
    }
}
