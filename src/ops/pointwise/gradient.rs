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
    operands: &[OperandSchema::required("ts", "The forward op's operands, and then dy.").variadic()],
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
    let operands: Vec<_> = backward.inputs().present().copied().chain([backward.dy()]).collect();
    (0..operands.len() - 1).try_for_each(|position| {
        backward.give(position, |backward| {
            let mut attributes = backward.attributes();
            (attributes["of"], attributes["operand"]) = (json!(schema.name), json!(position));
            let product = backward.op(&POINTWISE_GRAD, &operands, attributes)?;
            Share::of(product).summed_to(backward, &backward.spec(backward.input(position)))
        })
    })
}

struct PointwiseGrad {
    schema: &'static OpSchema,
    forward: Rc<dyn Op>,
    operand: i64,
    /// Known once the operands are.
    formula: OnceCell<Expr>,
}

impl PointwiseGrad {
    fn build(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
        let (name, operand) = (attributes.text("of")?, attributes.int("operand")?);
        let is_ours = |schema: &&OpSchema| schema.differentiable && FAMILY.iter().any(|own| own.name == name);
        let not_pointwise = || refusal!(InvalidAttribute, "attribute of must name a pointwise op, found \"{name}\"");
        let schema = find(&name).ok().filter(is_ours).ok_or_else(not_pointwise)?;
        let forward = (schema.build)(&attributes.read_as(schema))?;
        Ok(Rc::new(Self { schema, forward, operand, formula: OnceCell::new() }))
    }
}

impl Op for PointwiseGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let mut operands: Vec<Option<Spec>> = inputs.present().cloned().map(Some).collect();
        let (count, expected, operand) = (operands.len() - 1, self.schema.operands.len(), self.operand);
        let fits = count == expected || (self.schema.operands[0].variadic && count > 0);
        ensure!(fits, InvalidGraph, "the forward op has {expected} operands, found {count}");
        ensure!((0..count as i64).contains(&operand), InvalidAttribute, "the forward op has no operand {operand}");
        checks::float("dy", &inputs[count])?;
        operands.truncate(count);
        // In dy's arithmetic any condition is as good as a bool.
        if let (true, Some(condition)) = (std::ptr::eq(self.schema, &WHERE), &mut operands[0]) {
            condition.dtype = DType::Bool;
        }
        let result = self.forward.infer(&Operands::new(operands))?.remove(0);
        checks::same_type(("the forward op's result", &result), ("dy", &inputs[count]))?;
        let formula = self.forward.formula().ok_or_else(|| refusal!(Internal, "the forward op has no formula"))?;
        self.formula.get_or_init(|| Expr::input(count) * formula.derivative(operand as usize));
        Ok(vec![Spec::new(result.dtype, broadcast_all(inputs)?)])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn formula(&self) -> Option<Expr> {
        self.formula.get().cloned()
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let result = self.infer(&inputs.map(View::spec))?.remove(0);
        let map = Map::new("gradient", result.dtype, self.formula().as_slice());
        evaluate(lowering, map, &inputs.present().cloned().collect::<Vec<_>>(), &result)
    }
}

#[test]
fn every_attribute_of_a_pointwise_op_is_passed_on_to_its_gradient() {
    for schema in FAMILY.iter().filter(|schema| schema.differentiable) {
        for own in schema.attributes {
            let is_passed_on = POINTWISE_GRAD.attributes.iter().any(|other| other.name == own.name);
            assert!(is_passed_on, "POINTWISE_GRAD lacks {}'s attribute {}", schema.name, own.name);
        }
    }
}
