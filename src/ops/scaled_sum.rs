//! The op behind most gradients: a product, summed or broadcast to an operand's shape.
//!
//! Being one op, it holds no product in float16 on the way to the sum.

use std::rc::Rc;

use serde_json::json;

use super::{GRADIENT, checks};
use crate::error::Result;
use crate::graph::{
    AttributeSchema, AttributeType, Backward, Handle, Op, OpCall, OpSchema, OperandSchema, Operands, OutputSchema,
    Preference, float_to_json,
};
use crate::lower::{Lowering, Summation};
use crate::tensor::Spec;
use crate::tile::View;
use crate::vertex::{Expr, Map};

pub static SCALED_SUM: OpSchema = OpSchema {
    name: "scaled_sum",
    summary: "Sums or broadcasts scale × t × factor / divisor to a shape.",
    operands: &[
        OperandSchema::required("t", "A float tensor."),
        OperandSchema::optional("factor", "Multiplies t."),
        OperandSchema::optional("divisor", "Divides t."),
    ],
    attributes: &[
        AttributeSchema::required("shape", AttributeType::Ints, "The result's shape."),
        AttributeSchema::required("dtype", AttributeType::Dtype, "The result's type."),
        AttributeSchema::float("scale", 1.0, "Multiplies the result."),
    ],
    outputs: &[OutputSchema::new("scaled_sum_out", "The sum.")],
    build: |attributes| {
        let result = Spec::new(attributes.dtype("dtype")?, attributes.shape("shape")?);
        Ok(Rc::new(ScaledSum { result, scale: attributes.any_float("scale")? }))
    },
    ..GRADIENT
};

struct ScaledSum {
    result: Spec,
    scale: f64,
}

impl ScaledSum {
    /// The shape that the operands and the result all broadcast to.
    fn full_shape(&self, inputs: &Operands<Spec>) -> Result<Vec<u64>> {
        inputs
            .present()
            .try_fold(self.result.shape.clone(), |shape, input| checks::broadcast("the shapes", &shape, &input.shape))
    }
}

impl Op for ScaledSum {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::float("t", &inputs[0])?;
        checks::float("the result", &self.result)?;
        Spec::new(self.result.dtype, self.full_shape(inputs)?).check_limits()?;
        Ok(vec![self.result.clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let shape = self.full_shape(&inputs.map(View::spec))?;
        let views: Vec<View> = inputs.present().cloned().collect();
        let floats = views.iter().map(View::dtype).filter(|dtype| dtype.is_float());
        let widest = floats.fold(self.result.dtype, |a, b| if b.bytes() > a.bytes() { b } else { a });
        let product = inputs.get(1).map_or(Expr::input(0), |_| Expr::input(0) * Expr::input(1));
        let term = inputs.get(2).map_or(product.clone(), |_| product / Expr::input(views.len() - 1));

        let dtype = self.result.dtype;
        let kept = [&vec![1; shape.len() - self.result.rank()][..], &self.result.shape].concat();
        let result = if kept == shape {
            let placement = lowering.elementwise_placement(&views, dtype, &shape)?;
            lowering.map(Map::new("scale", widest, &[term.scaled(self.scale)]), &views, dtype, &placement)?
        } else {
            let partials = lowering.partials(widest);
            let sums = lowering.sum(Summation {
                inputs: &views,
                shape: &shape,
                kept: &kept,
                terms: &[term],
                dtype: widest,
                partials,
            })?;
            if self.scale == 1.0 {
                lowering.cast(&sums[0], dtype)?
            } else {
                lowering.map_alike(Map::new("scale", partials, &[Expr::input(0) * self.scale]), &sums, dtype)?
            }
        };
        Ok(vec![lowering.reshape(&result, &self.result.shape)?])
    }
}

/// An operand's share of a gradient, before it is brought to that operand's shape and type.
#[derive(Clone, Copy)]
pub struct Share {
    t: Handle,
    factor: Option<Handle>,
    divisor: Option<Handle>,
    scale: f64,
}

impl Share {
    pub fn of(t: Handle) -> Self {
        Self { t, factor: None, divisor: None, scale: 1.0 }
    }

    pub fn times(self, factor: Handle) -> Self {
        Self { factor: Some(factor), ..self }
    }

    pub fn over(self, divisor: Handle) -> Self {
        Self { divisor: Some(divisor), ..self }
    }

    pub fn scaled(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    pub fn give(self, backward: &mut Backward<'_>, operand: usize) -> Result<()> {
        backward.give(operand, |backward| self.summed_to(backward, &backward.spec(backward.input(operand))))
    }

    pub fn summed_to(self, backward: &mut Backward<'_>, spec: &Spec) -> Result<Handle> {
        if self.factor.is_none() && self.divisor.is_none() && self.scale == 1.0 && backward.spec(self.t) == *spec {
            return Ok(self.t);
        }
        let attributes = json!({ "shape": spec.shape, "dtype": spec.dtype, "scale": float_to_json(self.scale) });
        backward.add(
            OpCall::new(&SCALED_SUM, &[self.t], attributes).with("factor", self.factor).with("divisor", self.divisor),
        )
    }
}
