//! Broadcasting arithmetic on two tensors of one type.

use std::rc::Rc;

use super::scaled_sum::Share;
use super::{DIFFERENTIABLE, checks};
use crate::error::Result;
use crate::graph::{Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tile::View;
use crate::vertex::{Expr, Map};

pub(super) const ON_PAIR: &[OperandSchema] = &[
    OperandSchema::required("lhs", "The left operand."),
    OperandSchema::required("rhs", "The right operand, of the same type. The shapes broadcast."),
];

const BINARY: OpSchema = OpSchema { category: "Arithmetic", operands: ON_PAIR, ..DIFFERENTIABLE };

pub static ADD: OpSchema = OpSchema {
    name: "add",
    summary: "Adds two tensors, element by element.",
    outputs: &[OutputSchema::new("add_out", "lhs + rhs")],
    build: |_| Ok(Rc::new(Binary::Add)),
    ..BINARY
};

pub static SUB: OpSchema = OpSchema {
    name: "sub",
    summary: "Subtracts one tensor from another, element by element.",
    outputs: &[OutputSchema::new("sub_out", "lhs − rhs")],
    build: |_| Ok(Rc::new(Binary::Sub)),
    ..BINARY
};

pub static MUL: OpSchema = OpSchema {
    name: "mul",
    summary: "Multiplies two tensors, element by element.",
    outputs: &[OutputSchema::new("mul_out", "lhs × rhs")],
    build: |_| Ok(Rc::new(Binary::Mul)),
    ..BINARY
};

pub static DIV: OpSchema = OpSchema {
    name: "div",
    summary: "Divides one tensor by another, element by element.",
    outputs: &[OutputSchema::new("div_out", "lhs / rhs. Integers round towards zero, and give 0 when divided by 0.")],
    build: |_| Ok(Rc::new(Binary::Div)),
    ..BINARY
};

enum Binary {
    Add,
    Sub,
    Mul,
    Div,
}

impl Binary {
    fn named_formula(&self) -> (&'static str, Expr) {
        let [lhs, rhs] = Expr::inputs();
        match self {
            Self::Add => ("add", lhs + rhs),
            Self::Sub => ("sub", lhs - rhs),
            Self::Mul => ("mul", lhs * rhs),
            Self::Div => ("div", lhs / rhs),
        }
    }
}

impl Op for Binary {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (lhs, rhs) = (&inputs[0], &inputs[1]);
        checks::numeric("lhs", lhs)?;
        checks::same_type(("lhs", lhs), ("rhs", rhs))?;
        Ok(vec![Spec::new(lhs.dtype, checks::broadcast("the shapes", &lhs.shape, &rhs.shape)?)])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn formula(&self) -> Option<Expr> {
        Some(self.named_formula().1)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let Spec { dtype, shape } = self.infer(&inputs.map(View::spec))?.remove(0);
        let (name, result) = self.named_formula();
        let inputs = [inputs[0].clone(), inputs[1].clone()];
        let placement = lowering.elementwise_placement(&inputs, dtype, &shape)?;
        Ok(vec![lowering.map(Map::new(name, dtype, &[result]), &inputs, dtype, &placement)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let (dy, lhs, rhs) = (Share::of(backward.dy()), backward.input(0), backward.input(1));
        let (to_lhs, to_rhs) = match self {
            Self::Add => (dy, dy),
            Self::Sub => (dy, dy.scaled(-1.0)),
            Self::Mul => (dy.times(rhs), dy.times(lhs)),
            Self::Div => (dy.over(rhs), dy.over(rhs).scaled(-1.0)),
        };
        to_lhs.give(backward, 0)?;
        let Self::Div = self else { return to_rhs.give(backward, 1) };
        backward.give(1, |backward| {
            // A float16 quotient may have overflowed or vanished where this gradient does neither.
            let Spec { dtype, shape } = backward.spec(backward.output(0));
            let quotient = if dtype == dtype.arithmetic() {
                backward.output(0)
            } else {
                Share::of(lhs).over(rhs).summed_to(backward, &Spec::new(dtype.arithmetic(), shape))?
            };
            to_rhs.times(quotient).summed_to(backward, &backward.spec(rhs))
        })
    }
}
