//! Element-wise ops that write their result over their first operand, and so need no memory.

use super::*;
use crate::error::refusal;
use crate::ops::IN_PLACE;

/// Declares the in-place form of an op, with the same operands and attributes.
macro_rules! in_place {
    ($id:ident $name:literal of $plain:ident, $summary:literal) => {
        pub static $id: OpSchema = OpSchema {
            name: $name,
            summary: $summary,
            operands: $plain.operands,
            attributes: $plain.attributes,
            build: |attributes| Ok(Rc::new(InPlace { name: $name, plain: ($plain.build)(attributes)? })),
            ..IN_PLACE
        };
    };
}

in_place!(EXP_IN_PLACE "exp_" of EXP, "Overwrites t with exp(t).");
in_place!(RELU_IN_PLACE "relu_" of RELU, "Overwrites t with relu(t).");
in_place!(GELU_IN_PLACE "gelu_" of GELU, "Overwrites t with gelu(t).");
in_place!(GELUERF_IN_PLACE "geluerf_" of GELUERF, "Overwrites t with geluerf(t).");
in_place!(SWISH_IN_PLACE "swish_" of SWISH, "Overwrites t with swish(t).");

pub static MASKED_UPDATE: OpSchema = OpSchema {
    name: "masked_update_",
    summary: "Overwrites t with X where a mask is true.",
    operands: &[
        OperandSchema::required("t", "The tensor to overwrite."),
        OperandSchema::required("mask", "Bools that broadcast to t."),
        OperandSchema::required("X", "A tensor of t's type that broadcasts to it."),
    ],
    build: |_| {
        let [t, mask, x] = Expr::inputs();
        let formula = Write::Fixed(mask.select(x, t));
        let plain = Pointwise::build(&MASKED_UPDATE, Takes::Mask, Gives::Same, formula)?;
        Ok(Rc::new(InPlace { name: MASKED_UPDATE.name, plain }))
    },
    ..IN_PLACE
};

struct InPlace {
    name: &'static str,
    plain: Rc<dyn Op>,
}

impl Op for InPlace {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let results = self.plain.infer(inputs)?;
        checks::same_shape(("t", &inputs[0]), ("the result", &results[0]))?;
        ensure!(self.plain.formula().is_some(), TypeMismatch, "the mask must be bool; cast it first");
        Ok(results)
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, others) = (&inputs[0], inputs.present().skip(1).cloned().collect::<Vec<_>>());
        let formula = self.plain.formula().ok_or_else(|| refusal!(Internal, "the op was lowered unchecked"))?;
        lowering.update(Map::new(self.name, t.dtype(), &[formula]), t, &others)?;
        Ok(vec![t.clone()])
    }
}
