//! The gradient of a product or an extreme, for the reductions and the scatters alike.

use super::Sketch;
use crate::error::Result;
use crate::graph::Handle;
use crate::ops::{DIV, EQUAL, MAXIMUM, MUL};
use crate::vertex::Fold;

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
