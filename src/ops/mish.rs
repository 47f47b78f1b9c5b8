//! Mish, written as other ops. `CONTRIBUTING.md` shows this file as its example.

use super::composite::composite;
use super::{DIFFERENTIABLE, MUL, SOFTPLUS, TANH, checks};
use crate::graph::{OpSchema, OperandSchema, OutputSchema};

pub static MISH: OpSchema = OpSchema {
    name: "mish",
    summary: "A smooth activation: t × tanh(softplus(t)).",
    category: "Activations",
    operands: &[OperandSchema::required("t", "A float tensor.")],
    outputs: &[OutputSchema::new("mish_out", "In t's type and shape.")],
    build: |_| {
        composite(|sketch| {
            let t = sketch.input(0);
            checks::float("t", &sketch.spec(t))?;
            let soft = sketch.step(&SOFTPLUS, &[t])?;
            let gate = sketch.step(&TANH, &[soft])?;
            Ok(vec![sketch.step(&MUL, &[t, gate])?])
        })
    },
    ..DIFFERENTIABLE
};
