//! The reductions over windows that pooling is made of, with their gradients.

use std::rc::Rc;

use serde_json::json;

use super::CONV_TRANSPOSE;
use super::conv::INPUT;
use super::pool::{POOL, Pool, counting, pooling};
use super::sliding::exactly;
use crate::error::{Result, ensure};
use crate::graph::{Attributes, Backward, Handle, Op, OpSchema, OperandSchema, Operands, OutputSchema};
use crate::lower::{Lowering, Pooling, Slide};
use crate::ops::indexing::{ARANGE, FULL, SCATTER};
use crate::ops::scaled_sum::Share;
use crate::ops::views::reshaped;
use crate::ops::{GRADIENT, checks};
use crate::tensor::shape::elements;
use crate::tensor::{DType, Spec};
use crate::tile::{Vertex, View};
use crate::vertex::{Expr, Extreme, Sum};

pub(super) static WINDOW_SUM: OpSchema = OpSchema {
    name: "window_sum",
    summary: "Adds up each window, as part of average_pool.",
    outputs: &[OutputSchema::new("window_sum_out", "The sums, in float32 for float16.")],
    internal: true,
    build: |attributes| Windows::build(attributes, Reduction::Sum),
    ..POOL
};

pub(super) static WINDOW_ARGMAX: OpSchema = OpSchema {
    name: "window_argmax",
    summary: "Finds the first largest element of each window.",
    operands: &[
        INPUT,
        OperandSchema::required("largest", "What max_pool gives for t."),
        OperandSchema::required("places", "An int64 for each element of the flattened field, rising."),
    ],
    attributes: POOL.attributes,
    outputs: &[OutputSchema::new(
        "window_argmax_out",
        "Its place, or the size of the field for a window of padding alone.",
    )],
    build: |attributes| Windows::build(attributes, Reduction::Argmax),
    ..GRADIENT
};

#[derive(Clone, Copy)]
pub(super) enum Reduction {
    Max,
    Sum,
    Argmax,
}

pub(super) struct Windows {
    pool: Pool,
    reduction: Reduction,
}

impl Windows {
    pub fn build(attributes: &Attributes<'_>, reduction: Reduction) -> Result<Rc<dyn Op>> {
        Ok(Rc::new(Self { pool: Pool::new(attributes)?, reduction }))
    }

    fn dtype(&self, t: DType) -> DType {
        match self.reduction {
            Reduction::Max => t,
            Reduction::Sum => t.arithmetic(),
            Reduction::Argmax => DType::Int64,
        }
    }
}

fn filled(backward: &mut Backward<'_>, dtype: DType, value: f64, shape: &[u64]) -> Result<Handle> {
    backward.op(&FULL, &[], json!({ "shape": shape, "dtype": dtype, "value": value }))
}

/// Each window's gradient goes to all of its elements.
fn sum_gradient(backward: &mut Backward<'_>, t: &Spec, slides: &[Slide]) -> Result<Handle> {
    let kernel: Vec<u64> = [t.shape[1], 1].into_iter().chain(slides.iter().map(|slide| slide.taps)).collect();
    let (ones, mut attributes) =
        (filled(backward, t.dtype.arithmetic(), 1.0, &kernel)?, exactly(slides, &t.shape[2..]));
    attributes["groups"] = t.shape[1].into();
    let spread = backward.op(&CONV_TRANSPOSE, &[backward.dy(), ones], attributes)?;
    Share::of(spread).summed_to(backward, t)
}

/// Each window's gradient goes to its first largest element.
fn max_gradient(backward: &mut Backward<'_>, t: &Spec, slides: &[Slide]) -> Result<Handle> {
    let ((leading, field), dy) = (t.shape.split_at(2), backward.dy());
    let places = backward.op(&ARANGE, &[], counting(elements(field)))?;
    let winners =
        backward.op(&WINDOW_ARGMAX, &[backward.input(0), backward.output(0), places], pooling(slides, field))?;
    let rows = [elements(leading), elements(&backward.spec(dy).shape[2..])];
    let zeros = filled(backward, t.dtype, 0.0, &[rows[0], elements(field)])?;
    let operands = [zeros, reshaped(backward, winners, &rows)?, reshaped(backward, dy, &rows)?];
    let gradient = backward.op(&SCATTER, &operands, json!({ "axis": 1, "reduction": "add" }))?;
    reshaped(backward, gradient, &t.shape)
}

impl Op for Windows {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (t, (slides, _)) = (&inputs[0], self.pool.over(&inputs[0])?);
        let shape: Vec<u64> = t.shape[..2].iter().copied().chain(slides.iter().map(|slide| slide.outputs)).collect();
        let reads = slides.iter().fold(elements(&shape), |reads, slide| reads.saturating_mul(slide.taps));
        ensure!(reads <= 1 << 51, TooLarge, "the windows may read 2^51 elements, found {reads}");
        if let Reduction::Argmax = self.reduction {
            checks::same_shape(("the pooled t", &Spec::new(t.dtype, shape.clone())), ("largest", &inputs[1]))?;
            let places = Spec::new(DType::Int64, [elements(&t.shape[2..])]);
            ensure!(inputs[2] == places, ShapeMismatch, "places must be {places}, found {}", inputs[2]);
        }
        Ok(vec![Spec::new(self.dtype(t.dtype), shape)])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, dtype) = (&inputs[0], self.dtype(inputs[0].dtype()));
        let (field, largest) = (self.pool.over(&t.spec())?.0, Extreme { dtype, is_largest: true });
        let (places, mut windowed, mut others) = (inputs.get(2), vec![(t.clone(), 0.0)], Vec::new());
        let (name, vertex): (_, Rc<dyn Vertex>) = match (self.reduction, places) {
            (Reduction::Argmax, Some(places)) => {
                let beyond = places.elements() as f64;
                windowed.push((lowering.reshape(places, &t.shape()[2..])?.broadcast(t.shape()), beyond));
                others.push(inputs[1].clone());
                let [x, place, y] = Expr::inputs();
                // A NaN is the largest element wherever there is one.
                let term = x.equal(&x).select(x.equal(y), 1.0).select(place, beyond);
                let arithmetic = if t.dtype().is_float() { DType::Float64 } else { t.dtype() };
                ("argmax", Rc::new(Extreme { dtype, is_largest: false }.of(arithmetic, term)))
            }
            (Reduction::Sum, _) => ("sum", Rc::new(Sum::new(dtype, &[Expr::input(0)]))),
            _ => {
                windowed[0].1 = largest.identity();
                ("max", Rc::new(largest))
            }
        };
        let combine = if places.is_some() { Rc::new(Extreme { dtype, is_largest: false }) } else { vertex.clone() };
        let (field, windowed, others) = (&field, &windowed, &others);
        Ok(vec![lowering.pool(Pooling { name, vertex, combine, field, windowed, others, dtype })?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let t = backward.spec(backward.input(0));
        let (slides, _) = self.pool.over(&t)?;
        backward.give(0, |backward| match self.reduction {
            _ if t.elements() == 0 => Ok(backward.input(0)),
            Reduction::Sum => sum_gradient(backward, &t, &slides),
            _ => max_gradient(backward, &t, &slides),
        })
    }
}
