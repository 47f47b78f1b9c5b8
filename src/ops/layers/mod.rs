//! Layers of networks that are written as other ops.

mod attention;
mod cell;
mod einsum;
mod equation;
mod masks;
mod norms;
mod recurrence;
mod recurrent;
mod rotary;

pub use attention::ATTENTION;
pub use einsum::EINSUM;
pub use norms::{BATCH_NORM, BATCH_NORM_INFERENCE, RMS_NORM};
pub use recurrent::{GRU, LSTM, RNN};
pub use rotary::ROTARY_EMBEDDING;

use super::DIFFERENTIABLE;
use super::composite::Sketch;
use crate::error::{Result, bail, ensure};
use crate::graph::{Handle, OpSchema};
use crate::tensor::shape::along;
use crate::tensor::{DType, Spec};

pub(super) static FAMILY: &[&OpSchema] = &[
    &BATCH_NORM_INFERENCE,
    &BATCH_NORM,
    &RMS_NORM,
    &EINSUM,
    &ATTENTION,
    &ROTARY_EMBEDDING,
    &LSTM,
    &GRU,
    &RNN,
    &recurrence::RECURRENCE,
];

const LAYER: OpSchema = OpSchema { category: "Layers", ..DIFFERENTIABLE };

/// Refuses an operand of another type or shape. `meaning` names the axes.
fn expect(name: &str, found: &Spec, expected: &Spec, meaning: &str) -> Result<()> {
    let dtype = expected.dtype;
    ensure!(found.dtype == dtype, TypeMismatch, "{name} must be {dtype}, found {}; cast it first", found.dtype);
    let (expected, found) = (&expected.shape, &found.shape);
    ensure!(found == expected, ShapeMismatch, "{name} must be [{meaning}], which is {expected:?}, found {found:?}");
    Ok(())
}

/// An operand that holds a length for each sample, as int64 of [batch, 1, …] with `rank` axes.
fn lengths(sketch: &mut Sketch, name: &str, tensor: Handle, batch: u64, rank: usize) -> Result<Handle> {
    let found = sketch.spec(tensor);
    let dtype = Some(found.dtype).filter(|&dtype| !dtype.is_float() && dtype != DType::Bool).unwrap_or(DType::Int64);
    expect(name, &found, &Spec::new(dtype, [batch]), "batch")?;
    let wide = sketch.cast(tensor, DType::Int64)?;
    sketch.reshape(wide, &[vec![batch], vec![1; rank - 1]].concat())
}

/// `count` int64 values from `first` on, as [count, 1, …] with `rank` axes.
fn positions(sketch: &mut Sketch, first: i64, count: u64, rank: usize) -> Result<Handle> {
    sketch.counting(DType::Int64, first, &along(rank, 0, count))
}

fn filled(sketch: &mut Sketch, spec: &Spec, value: f64) -> Result<Handle> {
    let scalar = sketch.scalar(spec.dtype, value)?;
    sketch.spread(scalar, &spec.shape)
}

/// The size of each head of [batch, sequence, heads × size]. `attribute` is where `heads` came from.
fn head_size(name: &str, shape: &[u64], attribute: &str, heads: Option<u64>) -> Result<[u64; 2]> {
    let Some(heads) = heads else {
        bail!(InvalidAttribute, "attribute {attribute} is needed, as {name} {shape:?} has no axis of heads")
    };
    let divides = shape[2].is_multiple_of(heads);
    ensure!(divides, ShapeMismatch, "{attribute} must divide the last axis of {name} {shape:?}, found {heads}");
    Ok([heads, shape[2] / heads])
}
