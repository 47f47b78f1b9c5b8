//! Ops that call graphs, use host streams, copy between IPUs, and update variables.

mod calls;
mod copies;
mod streams;
mod updates;

pub use calls::{CALL, CONDITIONAL, REPEAT};
pub use copies::{IO_TILE_COPY, IPU_COPY};
pub use streams::{HOST_LOAD, HOST_STORE};

use crate::error::{Error, refusal};
use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[
    &CALL,
    &REPEAT,
    &CONDITIONAL,
    &HOST_LOAD,
    &HOST_STORE,
    &IPU_COPY,
    &IO_TILE_COPY,
    &updates::ADD_IN_PLACE,
    &updates::COPY_VAR_UPDATE,
    &updates::ACCUMULATE,
    &updates::ACCUMULATE_SQUARE,
    &updates::ACCUMULATE_MEAN,
    &updates::ACCUMULATE_MOVING_AVERAGE,
    &updates::ACCUMULATE_MOVING_AVERAGE_SQUARE,
    &updates::ACCUMULATOR_SCALE,
    &updates::ACCUMULATOR_ZERO,
    &super::slice::SLICE_UPDATE,
    &super::DYNAMIC_UPDATE_IN_PLACE,
    &super::MASKED_UPDATE,
    &super::EXP_IN_PLACE,
    &super::RELU_IN_PLACE,
    &super::GELU_IN_PLACE,
    &super::GELUERF_IN_PLACE,
    &super::SWISH_IN_PLACE,
];

const PROGRAM: OpSchema = OpSchema { category: "Programs", ..OpSchema::BLANK };

fn not_lowered_here() -> Error {
    refusal!(Internal, "only the compiler can lower an op that runs a graph or uses a stream")
}
