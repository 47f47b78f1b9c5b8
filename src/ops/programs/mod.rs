//! Ops that call graphs, use host streams, and update variables.

mod calls;
mod streams;

pub use calls::{CALL, CONDITIONAL, REPEAT};
pub use streams::{HOST_LOAD, HOST_STORE};

use super::DIFFERENTIABLE;
use crate::error::{Error, refusal};
use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[&CALL, &REPEAT, &CONDITIONAL, &HOST_LOAD, &HOST_STORE];

const PROGRAM: OpSchema = OpSchema { category: "Programs", differentiable: false, ..DIFFERENTIABLE };

fn not_lowered_here() -> Error {
    refusal!(Internal, "only the compiler can lower an op that runs a graph or uses a stream")
}
