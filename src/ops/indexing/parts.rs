//! What the composite ops of this family share.

use serde_json::json;

use super::{ARANGE, CONCAT, EXPAND};
use crate::error::{Result, ensure};
use crate::graph::Handle;
use crate::ops::composite::Sketch;
use crate::ops::{DIV, EQUAL, MAXIMUM, MUL, SLICE, WHERE};
use crate::tensor::shape::resolve_axes;
use crate::tensor::{DType, Spec};
use crate::vertex::Fold;

pub fn resolve_axis(attribute: &str, axis: i64, rank: usize) -> Result<usize> {
    Ok(resolve_axes(attribute, &[axis], rank)?[0])
}

pub fn check_integers(operand: &str, spec: &Spec) -> Result<()> {
    let is_integer = !spec.dtype.is_float() && spec.dtype != DType::Bool;
    ensure!(is_integer, TypeMismatch, "{operand} must hold integers, found {}; cast it first", spec.dtype);
    Ok(())
}

/// The shape of `rank` axes that has `size` elements along `axis`, and one along the others.
pub fn along(rank: usize, axis: usize, size: u64) -> Vec<u64> {
    (0..rank).map(|other| if other == axis { size } else { 1 }).collect()
}

/// Gives each term the fold of its group, in a shape that broadcasts to the terms'.
type OverGroups<'a> = &'a dyn Fn(&mut Sketch, Handle, Fold) -> Result<Handle>;

/// The gradient of terms whose groups have products or extremes with the gradient `dy`.
///
/// Ties share it. A factor gets the product of the others, also where some are zero.
pub fn fold_gradient(
    sketch: &mut Sketch,
    fold: Fold,
    terms: Handle,
    dy: Handle,
    over_groups: OverGroups<'_>,
) -> Result<Handle> {
    let dtype = sketch.spec(terms).dtype;
    let (terms, dy) = (sketch.cast(terms, dtype.arithmetic())?, sketch.cast(dy, dtype.arithmetic())?);
    let is_marked = if fold == Fold::Product {
        sketch.with_scalar(&EQUAL, terms, 0.0)?
    } else {
        let extremes = over_groups(sketch, terms, fold)?;
        sketch.step(&EQUAL, &[terms, extremes])?
    };
    let marks = sketch.cast(is_marked, dtype.arithmetic())?;
    let marked = over_groups(sketch, marks, Fold::Sum)?;
    let shares = if fold == Fold::Product {
        let factors = sketch.replaced(terms, is_marked, 1.0)?;
        let products = over_groups(sketch, factors, fold)?;
        let (others, has_no_other_zero) =
            (sketch.step(&DIV, &[products, factors])?, sketch.step(&EQUAL, &[marks, marked])?);
        sketch.masked(others, has_no_other_zero)?
    } else {
        let ties = sketch.with_scalar(&MAXIMUM, marked, 1.0)?;
        sketch.step(&DIV, &[marks, ties])?
    };
    let gradient = sketch.step(&MUL, &[dy, shares])?;
    sketch.cast(gradient, dtype)
}

impl Sketch {
    /// Adds nothing if the tensor has this shape.
    pub(super) fn spread(&mut self, tensor: Handle, shape: &[u64]) -> Result<Handle> {
        if self.spec(tensor).shape == shape {
            Ok(tensor)
        } else {
            self.op(&EXPAND, &[tensor], json!({ "shape": shape }))
        }
    }

    pub(super) fn joined(&mut self, tensors: &[Handle], axis: usize) -> Result<Handle> {
        self.op(&CONCAT, tensors, json!({ "axis": axis }))
    }

    pub(super) fn reversed(&mut self, tensor: Handle, axis: usize) -> Result<Handle> {
        self.op(&SLICE, &[tensor], json!({ "axis": axis, "step": -1 }))
    }

    /// The integers from `first` on, in row-major order.
    pub(super) fn counting(&mut self, dtype: DType, first: i64, shape: &[u64]) -> Result<Handle> {
        let stop = first + shape.iter().product::<u64>() as i64;
        let numbers = self.op(&ARANGE, &[], json!({ "start": first, "stop": stop, "dtype": dtype }))?;
        self.reshape(numbers, shape)
    }

    /// The tensor, with a number in the place of the elements where the condition holds.
    pub(super) fn replaced(&mut self, tensor: Handle, condition: Handle, value: f64) -> Result<Handle> {
        let value = self.scalar(self.spec(tensor).dtype, value)?;
        self.step(&WHERE, &[condition, value, tensor])
    }

    /// The tensor where the condition holds, and zeros elsewhere.
    pub(super) fn masked(&mut self, tensor: Handle, condition: Handle) -> Result<Handle> {
        let zero = self.scalar(self.spec(tensor).dtype, 0.0)?;
        self.step(&WHERE, &[condition, tensor, zero])
    }
}
