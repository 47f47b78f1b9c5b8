//! The placeholder for an op that cannot be lowered. A graph that has one compiles, but never runs.

use std::rc::Rc;

use super::DIFFERENTIABLE;
use crate::error::Result;
use crate::graph::{AttributeSchema, AttributeType, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tensor::shape::broadcast;
use crate::tile::View;
use crate::vertex::{Expr, Map};

pub static OPAQUE: OpSchema = OpSchema {
    name: "opaque",
    summary: "Stands in for an unsupported op of an imported model, so that a profile gives a lower bound.",
    category: "Imports",
    operands: &[OperandSchema::optional("ts", "The tensors that the op reads.").variadic()],
    attributes: &[
        AttributeSchema::required("op", AttributeType::Text, "The op's name in the model's format."),
        AttributeSchema::optional("reason", AttributeType::Text, "What is not supported, unless it is the whole op."),
        AttributeSchema::required("shape", AttributeType::Ints, "The result's shape."),
        AttributeSchema::required("dtype", AttributeType::Dtype, "The result's type."),
    ],
    outputs: &[OutputSchema::new("opaque_out", "It takes memory, but never has a value.")],
    differentiable: false,
    internal: true,
    build: |attributes| {
        attributes.text("op")?;
        Ok(Rc::new(Opaque(Spec::new(attributes.dtype("dtype")?, attributes.shape("shape")?))))
    },
    ..DIFFERENTIABLE
};

struct Opaque(Spec);

impl Op for Opaque {
    fn infer(&self, _: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![self.0.clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    /// The least that any op does: it writes its result, while its operands are still held.
    ///
    /// If it could be element-wise it is lowered so, since it might then be fused and take no memory.
    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (Spec { dtype, shape }, operands) = (&self.0, Vec::from_iter(inputs.present().cloned()));
        let is_elementwise = operands.first().is_some_and(|first| first.shape() == shape)
            && operands.iter().all(|operand| broadcast(operand.shape(), shape).is_some_and(|both| both == *shape));
        let placement = lowering.elementwise_placement(if is_elementwise { &operands } else { &[] }, *dtype, shape)?;
        if is_elementwise {
            let map = Map::new("placeholder", operands[0].dtype(), &[Expr::input(0)]);
            return Ok(vec![lowering.map(map, &operands, *dtype, &placement)?]);
        }
        let result = lowering.fill(0.0, *dtype, &placement)?;
        for input in inputs.present().filter(|input| input.elements() > 0) {
            lowering.duplicate(&(0..input.shape().len()).fold(input.clone(), |view, axis| view.slice(axis, 0, 1)))?;
        }
        Ok(vec![result])
    }
}
