//! The gradients of group norm, through its result and through both statistics.
//!
//! With x̂ the whitened input, r the inverse standard deviation and u = dy × weight,
//! dx = r (u − mean(u) − x̂ mean(u x̂)), with means over each group.

use std::rc::Rc;

use serde_json::json;

use super::group_norm::{EPS, GroupNorm, Grouping, NUM_GROUPS, whiten};
use super::scaled_sum::Share;
use super::views::reshaped;
use super::{GRADIENT, checks};
use crate::error::Result;
use crate::graph::{Backward, Op, OpCall, OpSchema, OperandSchema, Operands, OutputSchema, Preference};
use crate::lower::{Lowering, Summation};
use crate::tensor::Spec;
use crate::tile::View;
use crate::vertex::{Expr, Map};

const T: OperandSchema = OperandSchema::required("t", "The forward input.");
const MEAN: OperandSchema = OperandSchema::required("mean", "The forward mean.");
const INV_STD_DEV: OperandSchema = OperandSchema::required("inv_std_dev", "The forward inverse standard deviation.");
const DY: OperandSchema = OperandSchema::optional("dy", "The gradient of the result; zeros if left out.");

pub static GROUP_NORM_GRAD: OpSchema = OpSchema {
    name: "group_norm_grad",
    summary: "The gradient of group norm's input.",
    operands: &[
        T,
        MEAN,
        INV_STD_DEV,
        DY,
        OperandSchema::required("weight", "The forward weight."),
        OperandSchema::optional("dmean", "The gradient of the mean."),
        OperandSchema::optional("dinv_std_dev", "The gradient of the inverse standard deviation."),
    ],
    attributes: &[NUM_GROUPS, EPS],
    outputs: &[OutputSchema::new("group_norm_grad_out", "The gradient of t.")],
    build: |attributes| Ok(Rc::new(InputGrad(GroupNorm::new(attributes)?))),
    ..GRADIENT
};

pub static GROUP_NORM_WEIGHT_GRAD: OpSchema = OpSchema {
    name: "group_norm_weight_grad",
    summary: "The gradient of group norm's weight.",
    operands: &[T, MEAN, INV_STD_DEV, DY],
    attributes: &[NUM_GROUPS, EPS],
    outputs: &[OutputSchema::new("group_norm_weight_grad_out", "The gradient of the weight, as [channels].")],
    build: |attributes| Ok(Rc::new(WeightGrad(GroupNorm::new(attributes)?))),
    ..GRADIENT
};

pub(super) fn differentiate(norm: &GroupNorm, backward: &mut Backward<'_>) -> Result<()> {
    let [dy, dmean, dinv_std_dev] = [0, 1, 2].map(|output| backward.output_gradient(output));
    let forward = [backward.input(0), backward.output(1), backward.output(2)];
    let call =
        |schema| OpCall::new(schema, &forward, json!({ "num_groups": norm.groups, "eps": norm.eps })).with("dy", dy);
    backward.give(0, |backward| {
        let call = call(&GROUP_NORM_GRAD).with("weight", Some(backward.input(1)));
        backward.add(call.with("dmean", dmean).with("dinv_std_dev", dinv_std_dev))
    })?;
    let Some(dy) = dy else { return Ok(()) };
    backward.give(1, |backward| {
        let flat = backward.add(call(&GROUP_NORM_WEIGHT_GRAD))?;
        reshaped(backward, flat, &backward.spec(backward.input(1)).shape)
    })?;
    backward.give(2, |backward| {
        let mut channels = backward.spec(dy);
        channels.shape.remove(0);
        channels.shape[1..].fill(1);
        let sums = Share::of(dy).summed_to(backward, &channels)?;
        reshaped(backward, sums, &backward.spec(backward.input(2)).shape)
    })
}

fn check_operands(norm: &GroupNorm, schema: &OpSchema, inputs: &Operands<Spec>) -> Result<()> {
    let (t, statistics) = (&inputs[0], norm.check_input(&inputs[0])?);
    for (position, operand) in inputs.positions() {
        let name = schema.operands[position].name;
        match name {
            "weight" => GroupNorm::check_per_channel(t, name, operand)?,
            "t" | "dy" => checks::same_shape(("t", t), (name, operand))?,
            _ => checks::same_shape(("the statistics", &statistics), (name, operand))?,
        }
        checks::same_type(("t", t), (name, operand))?;
    }
    Ok(())
}

/// The operands that both gradients take, as [x, mean, inverse standard deviation, dy].
fn grouped_operands(
    norm: &GroupNorm,
    lowering: &mut Lowering,
    inputs: &Operands<View>,
    grouping: &Grouping,
) -> Result<[View; 4]> {
    let x = lowering.reshape(&inputs[0], &grouping.whole)?;
    let dy =
        inputs.get(3).map_or_else(|| Ok(View::zeros(x.dtype(), x.shape())), |dy| lowering.reshape(dy, x.shape()))?;
    let wide = x.dtype().arithmetic();
    // The forward op's float16 statistics are too coarse for an accurate gradient.
    let statistics = if wide == x.dtype() || lowering.is_popart() {
        vec![lowering.reshape(&inputs[1], &grouping.statistics)?, lowering.reshape(&inputs[2], &grouping.statistics)?]
    } else {
        norm.stable_statistics(lowering, &x, grouping, &[wide])?
    };
    Ok([x, statistics[0].clone(), statistics[1].clone(), dy])
}

/// Multiplies into a temporary of the operands' type, as PopLibs does.
fn product(lowering: &mut Lowering, left: &View, right: &View) -> Result<View> {
    let multiply = Map::new("multiply", left.dtype(), &[Expr::input(0) * Expr::input(1)]);
    lowering.map_alike(multiply, &[left.clone(), right.clone()], left.dtype())
}

fn sums(lowering: &mut Lowering, inputs: &[View], kept: &[u64], terms: &[Expr]) -> Result<Vec<View>> {
    let (dtype, shape) = (inputs[0].dtype(), inputs[0].shape());
    let partials = if lowering.is_popart() { lowering.partials(dtype) } else { dtype.arithmetic() };
    lowering.sum(Summation { inputs, shape, kept, terms, dtype, partials })
}

struct InputGrad(GroupNorm);

impl InputGrad {
    /// Upstream's steps, each rounded to x's type. `views` end with the weight.
    fn stepwise(lowering: &mut Lowering, views: &[View], grouping: &Grouping) -> Result<View> {
        let (dtype, inv_std_dev) = (views[0].dtype(), &views[2]);
        let whitened = whiten(lowering, &views[0], &views[1], inv_std_dev)?;
        let dx = product(lowering, &views[3], &views[4])?;
        let aligned = product(lowering, &dx, &whitened)?;
        let mut means = Vec::new();
        for sum in sums(lowering, &[dx.clone(), aligned], &grouping.statistics, &Expr::inputs::<2>())? {
            // Dividing in two parts keeps the stored value within float16's range.
            let fourth_root = (grouping.size as f64).sqrt().sqrt();
            let mean = (Expr::input(0) * (fourth_root / grouping.size as f64)).rounded_to(dtype) * (1.0 / fourth_root);
            means.push(lowering.map_alike(Map::new("scale", dtype.arithmetic(), &[mean]), &[sum], dtype)?);
        }
        let [value, operand] = Expr::inputs();
        lowering.update(Map::new("multiply", dtype, &[&value * &operand]), &whitened, &means[1..])?;
        lowering.update(Map::new("subtract", dtype, &[&value - &operand]), &dx, &[whitened])?;
        lowering.update(Map::new("subtract", dtype, &[&value - &operand]), &dx, &means[..1])?;
        lowering.update(Map::new("multiply", dtype, &[value * operand]), &dx, std::slice::from_ref(inv_std_dev))?;
        Ok(dx)
    }
}

impl Op for InputGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_operands(&self.0, &GROUP_NORM_GRAD, inputs)?;
        Ok(vec![inputs[0].clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (grouping, dtype) = (self.0.grouping(inputs[0].shape()), inputs[0].dtype());
        let mut views = grouped_operands(&self.0, lowering, inputs, &grouping)?.to_vec();
        views.push(lowering.reshape(&inputs[4], &grouping.channels)?);
        let [x, mean, inv_std_dev, dy, weight, first_further, second_further] = Expr::inputs();
        let (whitened, u, share) = ((x - mean) * &inv_std_dev, dy * weight, 1.0 / grouping.size as f64);
        let mut dx = if lowering.is_popart() {
            let dx = Self::stepwise(lowering, &views, &grouping)?;
            if inputs.get(5).or(inputs.get(6)).is_none() {
                return Ok(vec![lowering.reshape(&dx, inputs[0].shape())?]);
            }
            views.push(dx);
            first_further
        } else {
            let sums = sums(lowering, &views, &grouping.statistics, &[u.clone(), &u * &whitened])?;
            views.extend(sums);
            (u - first_further * share - &whitened * (second_further * share)) * &inv_std_dev
        };
        for (position, slope) in [(5, Expr::from(share)), (6, whitened * inv_std_dev.square() * -share)] {
            if let Some(gradient) = inputs.get(position) {
                dx = dx + slope * Expr::input(views.len());
                views.push(lowering.reshape(gradient, &grouping.statistics)?);
            }
        }
        let dx = lowering.map_alike(Map::new("normalise gradient", dtype, &[dx]), &views, dtype)?;
        Ok(vec![lowering.reshape(&dx, inputs[0].shape())?])
    }
}

struct WeightGrad(GroupNorm);

impl Op for WeightGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_operands(&self.0, &GROUP_NORM_WEIGHT_GRAD, inputs)?;
        Ok(vec![Spec::new(inputs[0].dtype, [inputs[0].shape[1]])])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let grouping = self.0.grouping(inputs[0].shape());
        let views = grouped_operands(&self.0, lowering, inputs, &grouping)?;
        let sums = if lowering.is_popart() {
            let whitened = whiten(lowering, &views[0], &views[1], &views[2])?;
            let products = product(lowering, &whitened, &views[3])?;
            sums(lowering, &[products], &grouping.channels, &[Expr::input(0)])?
        } else {
            let [x, mean, inv_std_dev, dy] = Expr::inputs();
            sums(lowering, &views, &grouping.channels, &[(x - mean) * inv_std_dev * dy])?
        };
        let gradient = lowering.cast(&sums[0], inputs[0].dtype())?;
        Ok(vec![lowering.reshape(&gradient, &inputs[0].shape()[1..2])?])
    }
}
