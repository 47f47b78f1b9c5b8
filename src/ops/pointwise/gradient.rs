//! The gradient of any pointwise op, as one step.

use serde_json::json;

use super::*;
use crate::error::refusal;
use crate::graph::{AttributeSchema, AttributeType, Attributes, OutputSchema};
use crate::ops::scaled_sum::Share;
use crate::ops::{GRADIENT, find};

const fn passed_on(name: &'static str) -> AttributeSchema {
    AttributeSchema::optional(name, AttributeType::Float, "As in the forward op.")
}

pub static POINTWISE_GRAD: OpSchema = OpSchema {
    name: "pointwise_grad",
    summary: "Multiplies dy by the derivative of an element-wise op.",
    operands: &[
        OperandSchema::required("dy", "The gradient of the forward op's result."),
        OperandSchema::required("first", "The forward op's first operand."),
        OperandSchema::optional("second", "Its second operand."),
        OperandSchema::optional("third", "Its third operand."),
    ],
    attributes: &[
        AttributeSchema::required("of", AttributeType::Text, "The forward op, such as relu."),
        AttributeSchema::required("operand", AttributeType::Int, "The operand to differentiate by, from 0."),
        passed_on("alpha"),
        passed_on("beta"),
        passed_on("min"),
        passed_on("max"),
    ],
    outputs: &[OutputSchema::new("pointwise_grad_out", "The product, in the shape of the forward op's result.")],
    build: PointwiseGrad::build,
    ..GRADIENT
};

pub(super) fn give_all(backward: &mut Backward<'_>, schema: &'static OpSchema) -> Result<()> {
    let operands = (0..schema.operands.len()).map(|position| backward.input(position));
    let operands: Vec<_> = [backward.dy()].into_iter().chain(operands).collect();
    (0..schema.operands.len()).try_for_each(|position| {
        backward.give(position, |backward| {
            let mut attributes = backward.attributes();
            (attributes["of"], attributes["operand"]) = (json!(schema.name), json!(position));
            let product = backward.op(&POINTWISE_GRAD, &operands, attributes)?;
            Share::of(product).summed_to(backward, &backward.spec(backward.input(position)))
        })
    })
}

struct PointwiseGrad {
    operands: usize,
    /// Over the forward op's operands.
    derivative: Expr,
}

impl PointwiseGrad {
    fn build(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
        let (name, operand) = (attributes.text("of")?, attributes.int("operand")?);
        let not_pointwise = || refusal!(InvalidAttribute, "attribute of must name a pointwise op, found \"{name}\"");
        let schema = find(&name).ok().filter(|schema| schema.differentiable).ok_or_else(not_pointwise)?;
        let formula = (schema.build)(&attributes.read_as(schema))?.formula().ok_or_else(not_pointwise)?;
        let operands = schema.operands.len();
        ensure!((0..operands as i64).contains(&operand), InvalidAttribute, "{name} has no operand {operand}");
        Ok(Rc::new(Self { operands, derivative: formula.derivative(operand as usize) }))
    }
}

impl Op for PointwiseGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::float("dy", &inputs[0])?;
        let (expected, found) = (self.operands, inputs.present().count() - 1);
        ensure!(found == expected, InvalidGraph, "the forward op has {expected} operands, found {found}");
        Ok(vec![Spec::new(inputs[0].dtype, broadcast_all(inputs)?)])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let result = self.infer(&inputs.map(View::spec))?.remove(0);
        // dy goes last, so that the forward operands keep their numbers.
        let reordered = inputs.present().skip(1).chain([&inputs[0]]).cloned().map(Some);
        let map = Map::new("gradient", result.dtype, &[Expr::input(self.operands) * &self.derivative]);
        evaluate(lowering, map, &Operands::new(reordered.collect()), &result)
    }
}
