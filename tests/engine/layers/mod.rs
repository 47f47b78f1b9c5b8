//! The layers, against their definitions in plain loops.

mod attention;
mod einsum;
mod norms;
mod recurrent;

use serde_json::Value;
use tilescope::tensor::DType;
use tilescope::{Error, Result};

use crate::cases::Family;
use crate::harness::{Array, Model};

pub const FAMILIES: &[Family] = &[
    norms::inference,
    norms::rms_norm,
    einsum::einsum,
    attention::rotary,
    |rng, _| attention::attention(rng, 1),
    |rng, _| recurrent::layer(rng, false),
];

/// Adds an op on float32 inputs of these shapes, and runs it.
fn run_on_ones(op: &str, shapes: &[&[usize]], attributes: Value) -> Result<Array> {
    let mut model = Model::default();
    let inputs = shapes.iter().enumerate();
    let inputs: Vec<_> =
        inputs.map(|(k, &shape)| model.input(&format!("x{k}"), DType::Float32, &Array::ones(shape))).collect();
    let result = model.try_op(op, &inputs, attributes)?[0];
    let name = model.output(result);
    Ok(model.run(crate::harness::on_tiles(5)).remove(&name).unwrap())
}

#[track_caller]
fn assert_refused(op: &str, shapes: &[&[usize]], attributes: Value, words: &str) {
    let Error { message, .. } = run_on_ones(op, shapes, attributes).unwrap_err();
    assert!(message.contains(words), "{message}");
}
