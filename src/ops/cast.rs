//! Converts a tensor to another type, on the tiles where it is.

use std::rc::Rc;

use serde_json::json;

use super::DIFFERENTIABLE;
use crate::error::Result;
use crate::graph::{
    AttributeSchema, AttributeType, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference,
};
use crate::lower::Lowering;
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::Map;

pub static CAST: OpSchema = OpSchema {
    name: "cast",
    summary: "Converts a tensor to another type.",
    category: "Arithmetic",
    operands: &[OperandSchema::required("t", "A tensor of any type.")],
    attributes: &[AttributeSchema::required("data_type", AttributeType::Dtype, "The result's type.")],
    outputs: &[OutputSchema::new(
        "cast_out",
        "Mapped as t. A float becomes an integer by truncating and saturating; a wider integer wraps.",
    )],
    build: |attributes| Ok(Rc::new(Cast(attributes.dtype("data_type")?))),
    ..DIFFERENTIABLE
};

struct Cast(DType);

impl Op for Cast {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new(self.0, inputs[0].shape.clone())])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn is_elementwise(&self) -> bool {
        true
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, placement) = (inputs[0].clone(), lowering.result_like(&inputs[0])?);
        Ok(vec![lowering.map(Map::cast(t.dtype(), self.0), &[t], self.0, &placement)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let attributes = json!({ "data_type": backward.spec(backward.input(0)).dtype });
        backward.give(0, |backward| backward.op(&CAST, &[backward.dy()], attributes))
    }
}
