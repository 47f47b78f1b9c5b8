//! The placeholder for an op that cannot be lowered. A graph that has one compiles, but never runs.

use std::rc::Rc;

use super::DIFFERENTIABLE;
use crate::error::Result;
use crate::graph::{AttributeSchema, AttributeType, Op, OpSchema, OperandSchema, Operands, OutputSchema};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tile::View;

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

    /// The least that any op does: it writes its result, while its operands are still held.
    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let placement = lowering.elementwise_placement(&[], self.0.dtype, &self.0.shape)?;
        let result = lowering.fill(0.0, self.0.dtype, &placement)?;
        for input in inputs.present().filter(|input| input.elements() > 0) {
            lowering.duplicate(&(0..input.shape().len()).fold(input.clone(), |view, axis| view.slice(axis, 0, 1)))?;
        }
        Ok(vec![result])
    }
}
