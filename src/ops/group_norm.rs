//! Group norm, and PopXL's layer norm, which is group norm with one group.

use std::rc::Rc;

use super::{DIFFERENTIABLE, checks, group_norm_grad};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema,
    Preference,
};
use crate::lower::{Lowering, Summation};
use crate::tensor::shape::elements;
use crate::tensor::{DType, Spec};
use crate::tile::{Spread, View};
use crate::vertex::{Expr, Map};

/// Whole groups on a tile need no exchange, which is worth a tile this much fuller.
const WHOLE_GROUP_IMBALANCE: f64 = 1.125;

pub(super) const NUM_GROUPS: AttributeSchema = AttributeSchema::required(
    "num_groups",
    AttributeType::Int,
    "The number of groups of neighbouring channels. It must divide the channels.",
);
pub(super) const EPS: AttributeSchema = AttributeSchema::float("eps", 1e-5, "Added to the variance.");

const NORM: OpSchema = OpSchema {
    category: "Normalisation",
    operands: &[
        OperandSchema::required("t", "Floats of [batch, channels, …]."),
        OperandSchema::required("weight", "One scale for each channel, in t's type."),
        OperandSchema::required("bias", "One offset for each channel, in t's type."),
    ],
    outputs: &[
        OutputSchema::new("group_norm_out", "(t − mean) × inv_std_dev × weight + bias"),
        OutputSchema::new("group_norm_mean", "Each group's mean, as [batch × groups]."),
        OutputSchema::new("group_norm_inv_std_dev", "Each group's 1 / √(variance + eps), with the biased variance."),
    ],
    ..DIFFERENTIABLE
};

pub static GROUP_NORM: OpSchema = OpSchema {
    name: "group_norm",
    summary: "Normalises each group of channels of each sample to mean 0 and variance 1.",
    attributes: &[NUM_GROUPS, EPS],
    build: |attributes| Ok(Rc::new(GroupNorm::new(attributes)?)),
    ..NORM
};

pub static LAYER_NORM: OpSchema = OpSchema {
    name: "layer_norm",
    summary: "Normalises each sample over all its axes, and scales along axis 1.",
    attributes: &[EPS],
    build: |attributes| Ok(Rc::new(GroupNorm { groups: 1, eps: attributes.non_negative("eps")? })),
    ..NORM
};

#[derive(Clone, Copy)]
pub(super) struct GroupNorm {
    pub groups: u64,
    pub eps: f64,
}

/// The shapes in which t, the statistics and the per-channel operands broadcast together.
pub(super) struct Grouping {
    /// [batch, groups, channels in a group, …]
    pub whole: Vec<u64>,
    pub statistics: Vec<u64>,
    pub channels: Vec<u64>,
    /// The elements in one group.
    pub size: u64,
}

impl GroupNorm {
    pub fn new(attributes: &Attributes<'_>) -> Result<Self> {
        Ok(Self { groups: attributes.count("num_groups")?, eps: attributes.non_negative("eps")? })
    }

    pub fn grouping(&self, shape: &[u64]) -> Grouping {
        let whole = [&[shape[0], self.groups, shape[1] / self.groups], &shape[2..]].concat();
        let only = |axes: [usize; 2]| {
            (0..whole.len()).map(|axis| if axes.contains(&axis) { whole[axis] } else { 1 }).collect()
        };
        Grouping { statistics: only([0, 1]), channels: only([1, 2]), size: elements(&whole[2..]), whole }
    }

    /// Checks t, and gives the type and shape of its statistics.
    pub fn check_input(&self, t: &Spec) -> Result<Spec> {
        checks::has_channels("t", t)?;
        let (channels, groups) = (t.shape[1], self.groups);
        ensure!(
            channels.is_multiple_of(groups),
            ShapeMismatch,
            "the {channels} channels of t {:?} cannot make {groups} groups: num_groups must divide them",
            t.shape
        );
        Ok(Spec::new(t.dtype, [t.shape[0].saturating_mul(groups)]))
    }

    pub fn check_per_channel(t: &Spec, name: &str, operand: &Spec) -> Result<()> {
        let (channels, shape) = (t.shape[1], &operand.shape);
        let suits_last_axis = t.shape.len() > 2 && t.shape.last() == Some(&operand.elements());
        let advice =
            if suits_last_axis { ". To normalise the last axis, as PyTorch does, reshape t to two axes" } else { "" };
        ensure!(
            operand.elements() == channels,
            ShapeMismatch,
            "{name} must hold one value for each of the {channels} channels (axis 1) of t {:?}, found the shape {shape:?}{advice}",
            t.shape
        );
        checks::same_type(("t", t), (name, operand))
    }

    /// The mean and the inverse standard deviation, as a pair for each of `dtypes`.
    pub fn stable_statistics(
        &self,
        lowering: &mut Lowering,
        x: &View,
        grouping: &Grouping,
        dtypes: &[DType],
    ) -> Result<Vec<View>> {
        let moments = lowering.statistics(x, &grouping.statistics)?;
        let placement = lowering.like(&moments.inputs[0])?;
        let pair = [("mean", moments.mean), ("inv_std_dev", (moments.variance + self.eps).inverse_sqrt())];
        let (mut results, mut outputs) = (Vec::new(), Vec::new());
        for &dtype in dtypes {
            for (name, result) in &pair {
                results.push(result.clone());
                outputs.push(lowering.builder.variable(name, dtype, &placement));
            }
        }
        lowering.map_into(Map::new("statistics", x.dtype().arithmetic(), &results), &moments.inputs, &outputs)?;
        Ok(outputs)
    }

    /// PopLibs' default: E[x²] − E[x]², from a mean that was already rounded to x's type.
    fn one_pass_statistics(&self, lowering: &mut Lowering, x: &View, grouping: &Grouping) -> Result<Vec<View>> {
        let (dtype, [sum, sum_of_squares]) = (x.dtype(), Expr::inputs());
        let (partials, terms) = (lowering.partials(dtype), [Expr::input(0), Expr::input(0).square()]);
        let inputs = std::slice::from_ref(x);
        let sums = lowering.sum(Summation {
            inputs,
            shape: x.shape(),
            kept: &grouping.statistics,
            terms: &terms,
            dtype,
            partials,
        })?;
        let share = 1.0 / grouping.size as f64;
        let (mean, power) = ((sum * share).rounded_to(dtype), (sum_of_squares * share).rounded_to(partials));
        let inv_std_dev = ((power - mean.square()).at_least(0.0) + self.eps).inverse_sqrt();
        let placement = lowering.like(&sums[0])?;
        let outputs = ["mean", "inv_std_dev"].map(|name| lowering.builder.variable(name, dtype, &placement));
        lowering.map_into(Map::new("statistics", dtype.arithmetic(), &[mean, inv_std_dev]), &sums, &outputs)?;
        Ok(outputs.into())
    }
}

/// PopLibs' two steps to x̂, each rounded to x's type.
pub(super) fn whiten(lowering: &mut Lowering, x: &View, mean: &View, inv_std_dev: &View) -> Result<View> {
    let (dtype, [left, right]) = (x.dtype(), Expr::inputs());
    let whitened =
        lowering.map_alike(Map::new("subtract mean", dtype, &[&left - &right]), &[x.clone(), mean.clone()], dtype)?;
    lowering.update(Map::new("whiten", dtype, &[left * right]), &whitened, std::slice::from_ref(inv_std_dev))?;
    Ok(whitened)
}

impl Op for GroupNorm {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let statistics = self.check_input(&inputs[0])?;
        Self::check_per_channel(&inputs[0], "weight", &inputs[1])?;
        Self::check_per_channel(&inputs[0], "bias", &inputs[2])?;
        Ok(vec![inputs[0].clone(), statistics.clone(), statistics])
    }

    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, operand: usize) -> Result<Preference> {
        let (t, size) = (&inputs[0], self.grouping(&inputs[0].shape).size);
        if operand != 0 || t.elements() == 0 {
            return Ok(Preference::Indifferent);
        }
        let most_on_a_tile = (t.elements() / size).div_ceil(lowering.tile_count()) * size;
        if !lowering.is_balanced(t, most_on_a_tile, WHOLE_GROUP_IMBALANCE) {
            return Ok(Preference::Indifferent);
        }
        Ok(Preference::Placed(lowering.spread(Spread { grain: size, ..Spread::linear(t.dtype) }, &t.shape)))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, dtype) = (&inputs[0], inputs[0].dtype());
        let grouping = self.grouping(t.shape());
        let x = lowering.reshape(t, &grouping.whole)?;
        let (weight, bias) =
            (lowering.reshape(&inputs[1], &grouping.channels)?, lowering.reshape(&inputs[2], &grouping.channels)?);
        let placement = lowering.result_like(&x)?;
        let (statistics, result);
        if lowering.is_popart() {
            statistics = self.one_pass_statistics(lowering, &x, &grouping)?;
            let whitened = whiten(lowering, &x, &statistics[0], &statistics[1])?;
            let [left, right] = Expr::inputs();
            result = lowering.map(
                Map::new("apply weight", dtype, &[&left * &right]),
                &[whitened, weight],
                dtype,
                &placement,
            )?;
            lowering.update(Map::new("add bias", dtype, &[left + right]), &result, &[bias])?;
        } else {
            // The result is computed from the wide pair; the last pair is in t's type.
            let mut dtypes = vec![dtype.arithmetic(), dtype];
            dtypes.dedup();
            statistics = self.stable_statistics(lowering, &x, &grouping, &dtypes)?;
            let views = [x, statistics[0].clone(), statistics[1].clone(), weight, bias];
            let [x, mean, inv_std_dev, weight, bias] = Expr::inputs();
            let normalise = Map::new("normalise", dtype, &[(x - mean) * (inv_std_dev * weight) + bias]);
            result = lowering.map(normalise, &views, dtype, &placement)?;
        }
        let mut outputs = vec![lowering.reshape(&result, t.shape())?];
        for statistic in &statistics[statistics.len() - 2..] {
            outputs.push(lowering.reshape(statistic, &[elements(&grouping.statistics)])?);
        }
        Ok(outputs)
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        group_norm_grad::differentiate(self, backward)
    }
}
