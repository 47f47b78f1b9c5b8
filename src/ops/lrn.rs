//! Local response normalisation across channels, and its gradient.
//!
//! y = x s^−β, where s = bias + (α / size) Σ x² over a window of channels.

use std::rc::Rc;

use super::{DIFFERENTIABLE, GRADIENT, checks};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema,
    Preference,
};
use crate::lower::Lowering;
use crate::tensor::shape::elements;
use crate::tensor::{DType, Spec};
use crate::tile::{ComputeSet, Halo, Layout, Placement, Spread, View, even_cuts};
use crate::vertex::{Expr, Formula, Map, WindowSum};

const CHANNELS: usize = 1;
/// Halos would multiply the tensor's bytes, so whole channels are worth a much fuller tile.
const WHOLE_CHANNELS_IMBALANCE: f64 = 2.0;
/// PopART's lowering takes one compute set for each channel of the window.
const MAX_SHIFTED_ADDS: u64 = 4096;

const ATTRIBUTES: &[AttributeSchema] = &[
    AttributeSchema::required(
        "size",
        AttributeType::Int,
        "The channels in a window. An even window reaches one channel further up.",
    ),
    AttributeSchema::float("alpha", 1e-4, "Scales the window's mean square."),
    AttributeSchema::float("beta", 0.75, "The exponent."),
    AttributeSchema::float("bias", 1.0, "Added before the exponent is applied."),
];

pub static LRN: OpSchema = OpSchema {
    name: "lrn",
    summary: "Damps each element by the squares of its neighbours across channels.",
    category: "Normalisation",
    operands: &[OperandSchema::required("t", "Floats of [batch, channels, …].")],
    attributes: ATTRIBUTES,
    outputs: &[OutputSchema::new("lrn_out", "t / (bias + alpha / size × Σ t²) ^ beta")],
    build: |attributes| Ok(Rc::new(Lrn::new(attributes)?)),
    ..DIFFERENTIABLE
};

pub static LRN_GRAD: OpSchema = OpSchema {
    name: "lrn_grad",
    summary: "The gradient of LRN: the true one, or with popart numerics PopART's approximation.",
    operands: &[
        OperandSchema::required("t", "The forward input."),
        OperandSchema::required("dy", "The gradient of the result."),
    ],
    attributes: ATTRIBUTES,
    outputs: &[OutputSchema::new("lrn_grad_out", "The gradient of t.")],
    build: |attributes| Ok(Rc::new(LrnGrad(Lrn::new(attributes)?))),
    ..GRADIENT
};

struct Lrn {
    size: u64,
    alpha: f64,
    beta: f64,
    bias: f64,
}

impl Lrn {
    fn new(attributes: &Attributes<'_>) -> Result<Self> {
        Ok(Self {
            size: attributes.count("size")?,
            alpha: attributes.float("alpha")?,
            beta: attributes.float("beta")?,
            bias: attributes.float("bias")?,
        })
    }

    /// No window reaches further than the last channel is from the first.
    fn window(&self, x: &View) -> Halo {
        let furthest = x.shape()[CHANNELS].saturating_sub(1);
        Halo { axis: CHANNELS, before: furthest.min((self.size - 1) / 2), after: furthest.min(self.size / 2) }
    }

    /// s, from the sum that the vertex supplies.
    fn base(&self) -> Expr {
        Expr::supplied() * (self.alpha / self.size as f64) + self.bias
    }

    /// PopART's s: a square, a copy and shifted adds, all held in x's type.
    fn stepwise_base(&self, lowering: &mut Lowering, x: &View) -> Result<View> {
        let (dtype, channels, Halo { before, after, .. }) = (x.dtype(), x.shape()[CHANNELS], self.window(x));
        ensure!(
            before + after <= MAX_SHIFTED_ADDS,
            TooLarge,
            "popart numerics take a step for each channel of the window, at most {MAX_SHIFTED_ADDS}; found {}",
            before + after
        );
        let [value, operand] = Expr::inputs();
        let squares =
            lowering.map_alike(Map::new("square", dtype, &[value.square()]), std::slice::from_ref(x), dtype)?;
        let sums = lowering.duplicate(&squares)?;
        for shift in (-(before as i64)..=after as i64).filter(|&shift| shift != 0) {
            let (from, to, length) = (shift.max(0) as u64, (-shift).max(0) as u64, channels - shift.unsigned_abs());
            let add = Map::new("shifted add", dtype, &[&value + &operand]);
            lowering.update(
                add,
                &sums.slice(CHANNELS, to, to + length),
                &[squares.slice(CHANNELS, from, from + length)],
            )?;
        }
        let base = (value * dtype.round(self.alpha / self.size as f64)).rounded_to(dtype) + dtype.round(self.bias);
        lowering.update(Map::new("scale", dtype, &[base]), &sums, &[])?;
        Ok(sums)
    }
}

/// Evaluates `results` into new variables, given the window's sum over the first input.
fn window_map(
    lowering: &mut Lowering,
    vertex: WindowSum,
    inputs: &[View],
    dtypes: &[DType],
    placement: &Placement,
) -> Result<Vec<View>> {
    let outputs: Vec<View> =
        dtypes.iter().map(|&dtype| lowering.builder.variable("window", dtype, placement)).collect();
    let halo = Some(vertex.window);
    lowering
        .builder
        .compute(ComputeSet { halo, ..ComputeSet::new("window", vertex, placement.clone(), inputs) }, &outputs)?;
    Ok(outputs)
}

impl Op for Lrn {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::has_channels("t", &inputs[0])?;
        Ok(vec![inputs[0].clone()])
    }

    /// A grid over the batch and the field that leaves every channel of a position on one tile.
    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, _: usize) -> Result<Preference> {
        let t = &inputs[0];
        let (batch, channels, field) = (t.shape[0], t.shape[CHANNELS], elements(&t.shape[2..]));
        let Spread { grain, minimum } = Spread::linear(t.dtype);
        let tiles = (t.elements() / minimum).min(lowering.tile_count());
        let grids = (1..=batch.min(tiles)).map(|samples| (samples, (tiles / samples).min(field.div_ceil(grain))));
        let most_on_a_tile =
            |&(samples, positions): &(u64, u64)| batch.div_ceil(samples) * channels * field.div_ceil(positions);
        // Among equals, cutting the batch leaves the longest runs.
        let best = grids.rev().min_by_key(most_on_a_tile);
        let Some((samples, positions)) =
            best.filter(|grid| lowering.is_balanced(t, most_on_a_tile(grid), WHOLE_CHANNELS_IMBALANCE))
        else {
            return Ok(Preference::Indifferent);
        };
        let cuts = vec![even_cuts(batch, samples, 1), vec![0, channels], even_cuts(field, positions, 1)];
        Ok(Preference::Placed(Placement::dense(&t.shape, Layout::new(cuts, lowering.next_tiles(samples * positions)))))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (x, dtype) = (inputs[0].clone(), inputs[0].dtype());
        let placement = lowering.result_like(&x)?;
        if lowering.is_popart() {
            let base = self.stepwise_base(lowering, &x)?;
            let result = Expr::input(0) * Expr::input(1).power(dtype.round(-self.beta)).rounded_to(dtype);
            return Ok(vec![lowering.map(Map::new("damp", dtype, &[result]), &[x, base], dtype, &placement)?]);
        }
        let formula = Formula::new(dtype, &[Expr::input(0) * self.base().power(-self.beta)]);
        window_map(lowering, WindowSum { formula, window: self.window(&x), squares: true }, &[x], &[dtype], &placement)
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        backward.give(0, |backward| backward.op(&LRN_GRAD, &[backward.input(0), backward.dy()], backward.attributes()))
    }
}

struct LrnGrad(Lrn);

impl Op for LrnGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::same_type(("t", &inputs[0]), ("dy", &inputs[1]))?;
        checks::same_shape(("t", &inputs[0]), ("dy", &inputs[1]))?;
        self.0.infer(inputs)
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (Self(lrn), x, dy, dtype) = (self, inputs[0].clone(), inputs[1].clone(), inputs[0].dtype());
        let placement = lowering.like(&x)?;
        if lowering.is_popart() {
            // dy (s^−β − 2αβ x² s^(−β−1)): no terms from other channels, and no 1 / size.
            let views = [lrn.stepwise_base(lowering, &x)?, x, dy];
            let [base, x, dy] = Expr::inputs();
            let stored = |value: Expr| value.rounded_to(dtype);
            let power = |exponent: f64| stored(base.power(dtype.round(exponent)));
            let own_term =
                stored(stored(stored(x.square()) * dtype.round(2.0 * lrn.alpha * lrn.beta)) * power(-lrn.beta - 1.0));
            let map = Map::new("approximate gradient", dtype, &[dy * stored(power(-lrn.beta) - own_term)]);
            return Ok(vec![lowering.map(map, &views, dtype, &placement)?]);
        }
        // dx = p − (2αβ / size) x Σ p x / s, with p = dy s^−β, over the windows that hold the channel.
        let (window, wide) = (lrn.window(&x), dtype.arithmetic());
        let direct = Expr::input(1) * lrn.base().power(-lrn.beta);
        let formula = Formula::new(dtype, &[&direct * Expr::input(0) / lrn.base(), direct]);
        let mut views = window_map(
            lowering,
            WindowSum { formula, window, squares: true },
            &[x.clone(), dy],
            &[wide; 2],
            &placement,
        )?;
        views.push(x);
        let slope = 2.0 * lrn.alpha * lrn.beta / lrn.size as f64;
        let formula = Formula::new(wide, &[Expr::input(1) - Expr::input(2) * Expr::supplied() * slope]);
        let mirrored = Halo { before: window.after, after: window.before, ..window };
        window_map(lowering, WindowSum { formula, window: mirrored, squares: false }, &views, &[dtype], &placement)
    }
}
