//! Checks of operands that several ops share.

use crate::error::{Result, ensure, refusal};
use crate::graph::Operands;
use crate::tensor::{DType, Spec, shape};

pub fn float(operand: &str, spec: &Spec) -> Result<()> {
    ensure!(spec.dtype.is_float(), TypeMismatch, "{operand} must be float16, float32 or float64, found {}", spec.dtype);
    Ok(())
}

pub fn numeric(operand: &str, spec: &Spec) -> Result<()> {
    ensure!(spec.dtype != DType::Bool, TypeMismatch, "{operand} must hold numbers, found bool; cast it first");
    Ok(())
}

/// As in PopXL, there is no promotion.
pub fn same_type((name, spec): (&str, &Spec), (other_name, other): (&str, &Spec)) -> Result<()> {
    let (expected, found) = (spec.dtype, other.dtype);
    ensure!(
        found == expected,
        TypeMismatch,
        "{other_name} must have the type of {name}, {expected}, found {found}; cast one of them"
    );
    Ok(())
}

pub fn same_shape((name, spec): (&str, &Spec), (other_name, other): (&str, &Spec)) -> Result<()> {
    let (expected, found) = (&spec.shape, &other.shape);
    ensure!(
        found == expected,
        ShapeMismatch,
        "{other_name} must have the shape of {name}, {expected:?}, found {found:?}"
    );
    Ok(())
}

pub fn one_element(operand: &str, spec: &Spec) -> Result<()> {
    ensure!(spec.elements() == 1, ShapeMismatch, "{operand} must have one element, found the shape {:?}", spec.shape);
    Ok(())
}

/// A float tensor of [batch, channels, …].
pub fn has_channels(operand: &str, spec: &Spec) -> Result<()> {
    float(operand, spec)?;
    ensure!(
        spec.rank() >= 2,
        ShapeMismatch,
        "{operand} must be [batch, channels, …], of rank 2 or more, found the shape {:?}",
        spec.shape
    );
    Ok(())
}

pub fn broadcast(what: &str, a: &[u64], b: &[u64]) -> Result<Vec<u64>> {
    shape::broadcast(a, b).ok_or_else(|| {
        refusal!(
            ShapeMismatch,
            "{what} {a:?} and {b:?} do not broadcast: from the last axis on, sizes must be equal or 1"
        )
    })
}

/// Refuses a value that is given both as a tensor and as an attribute other than its default.
pub fn given_once(name: &str, inputs: &Operands<Spec>, position: usize, attribute: f64, default: f64) -> Result<()> {
    let is_twice = inputs.get(position).is_some() && attribute != default;
    ensure!(
        !is_twice,
        InvalidAttribute,
        "{name} is given both as an operand and as the attribute {attribute}; leave one out"
    );
    Ok(())
}

pub fn integers(operand: &str, spec: &Spec) -> Result<()> {
    let is_integer = !spec.dtype.is_float() && spec.dtype != DType::Bool;
    ensure!(is_integer, TypeMismatch, "{operand} must hold integers, found {}; cast it first", spec.dtype);
    Ok(())
}
