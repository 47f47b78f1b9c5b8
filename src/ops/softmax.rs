//! Softmax and its logarithm, over a run of neighbouring axes.

use std::rc::Rc;

use serde_json::Value;

use super::scaled_sum::Share;
use super::{DIFFERENTIABLE, EXP, MUL, SUB, checks};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Fallback, Op, OpSchema, OperandSchema, Operands,
    OutputSchema, Preference,
};
use crate::lower::{Lowering, Summation};
use crate::tensor::Spec;
use crate::tensor::shape::resolve_axes;
use crate::tile::View;
use crate::vertex::{Expr, Function, Map};

const NORMALISER: OpSchema = OpSchema {
    category: "Activations",
    operands: &[OperandSchema::required("t", "A float tensor.")],
    attributes: &[
        AttributeSchema::required("axis", AttributeType::Int, "The first of the axes that are normalised together."),
        AttributeSchema::with_default("last_axis", Fallback::Int(-1), "The last of them. PyTorch's dim is both."),
    ],
    ..DIFFERENTIABLE
};

pub static SOFTMAX: OpSchema = OpSchema {
    name: "softmax",
    summary: "Turns scores into probabilities.",
    outputs: &[OutputSchema::new("softmax_out", "exp(t), divided by its sum.")],
    build: |attributes| Softmax::build(attributes, false),
    ..NORMALISER
};

pub static LOG_SOFTMAX: OpSchema = OpSchema {
    name: "log_softmax",
    summary: "Turns scores into the logarithms of probabilities.",
    outputs: &[OutputSchema::new("log_softmax_out", "t, less the logarithm of the sum of exp(t).")],
    build: |attributes| Softmax::build(attributes, true),
    ..NORMALISER
};

struct Softmax {
    axes: [i64; 2],
    is_log: bool,
}

impl Softmax {
    fn build(attributes: &Attributes<'_>, is_log: bool) -> Result<Rc<dyn Op>> {
        Ok(Rc::new(Self { axes: [attributes.int("axis")?, attributes.int("last_axis")?], is_log }))
    }

    /// The shape with 1 on the normalised axes.
    fn kept(&self, shape: &[u64]) -> Result<Vec<u64>> {
        let resolve = |name, axis| resolve_axes(name, &[axis], shape.len()).map(|axes| axes[0]);
        let (first, last) = (resolve("axis", self.axes[0])?, resolve("last_axis", self.axes[1])?);
        ensure!(first <= last, InvalidAttribute, "last_axis must not come before axis {first}, found axis {last}");
        let mut kept = shape.to_vec();
        kept[first..=last].fill(1);
        Ok(kept)
    }
}

impl Op for Softmax {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::float("t", &inputs[0])?;
        self.kept(&inputs[0].shape)?;
        Ok(vec![inputs[0].clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, dtype) = (&inputs[0], inputs[0].dtype());
        let (kept, partials) = (self.kept(t.shape())?, lowering.partials(dtype));
        // With the largest taken off, exp cannot overflow.
        let mut views = vec![t.clone(), lowering.extreme(t, &kept, true)?];
        let [x, largest, sum] = Expr::inputs();
        let shifted = x - largest;
        let terms = [shifted.apply(Function::Exp)];
        let sums = Summation { inputs: &views, shape: t.shape(), kept: &kept, terms: &terms, dtype, partials };
        let sums = lowering.sum(sums)?;
        views.extend(sums);
        let result = if self.is_log { shifted - sum.apply(Function::Log) } else { &terms[0] / sum };
        let placement = lowering.result_like(t)?;
        Ok(vec![lowering.map(Map::new("normalise", dtype, &[result]), &views, dtype, &placement)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let (y, dy) = (backward.output(0), backward.dy());
        let Spec { dtype, shape } = backward.spec(y);
        let kept = Spec::new(dtype, self.kept(&shape)?);
        backward.give(0, |backward| {
            if self.is_log {
                let total = Share::of(dy).summed_to(backward, &kept)?;
                let probabilities = backward.op(&EXP, &[y], Value::Null)?;
                let pull = backward.op(&MUL, &[probabilities, total], Value::Null)?;
                return backward.op(&SUB, &[dy, pull], Value::Null);
            }
            let mean = Share::of(dy).times(y).summed_to(backward, &kept)?;
            let centred = backward.op(&SUB, &[dy, mean], Value::Null)?;
            backward.op(&MUL, &[y, centred], Value::Null)
        })
    }
}
