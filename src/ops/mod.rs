//! The ops. Each file holds a family's schemas, inference, lowering and gradients.

mod binary;
mod cast;
mod checks;
mod composite;
mod dropout;
mod group_norm;
mod group_norm_grad;
pub mod indexing;
pub mod layers;
mod lrn;
mod matmul;
mod mish;
mod opaque;
mod pointwise;
pub mod programs;
mod random;
mod reduce;
mod scaled_add;
mod scaled_sum;
mod slice;
mod softmax;
pub mod spatial;
mod sum_norms;
mod tuning;
mod variance;
mod views;

pub use binary::{ADD, DIV, MUL, SUB};
pub use cast::CAST;
pub use dropout::DROPOUT;
pub use group_norm::{GROUP_NORM, LAYER_NORM};
pub use indexing::*;
pub use lrn::LRN;
pub use matmul::MATMUL;
pub use opaque::OPAQUE;
pub use pointwise::*;
pub use random::{RANDOM_NORMAL, RANDOM_UNIFORM, SPLIT_RANDOM_SEED};
pub use reduce::{MAX, MEAN, MIN, PROD, SUM, SUMSQUARE};
pub use scaled_add::{SCALED_ADD, SCALED_ADD_IN_PLACE};
pub use slice::SLICE;
pub use softmax::{LOG_SOFTMAX, SOFTMAX};
pub use sum_norms::{L1, L2, LOGSUM, LOGSUMEXP};
pub use variance::{INV_STD_DEV_TO_VARIANCE, VARIANCE_TO_INV_STD_DEV};
pub use views::{DETACH, IDENTITY, RESHAPE, SQUEEZE, TRANSPOSE};

use std::sync::{PoisonError, RwLock};

use crate::error::{Result, ensure, refusal};
use crate::graph::{OpSchema, OutputSchema};
use crate::spelling::did_you_mean;

static CORE: &[&OpSchema] = &[
    &GROUP_NORM,
    &LAYER_NORM,
    &LRN,
    &VARIANCE_TO_INV_STD_DEV,
    &INV_STD_DEV_TO_VARIANCE,
    &SCALED_ADD,
    &SCALED_ADD_IN_PLACE,
    &ADD,
    &SUB,
    &MUL,
    &DIV,
    &CAST,
    &MATMUL,
    &SOFTMAX,
    &LOG_SOFTMAX,
    &mish::MISH,
    &RANDOM_UNIFORM,
    &RANDOM_NORMAL,
    &SPLIT_RANDOM_SEED,
    &DROPOUT,
    &SUM,
    &MEAN,
    &PROD,
    &MAX,
    &MIN,
    &L1,
    &L2,
    &SUMSQUARE,
    &LOGSUM,
    &LOGSUMEXP,
    &RESHAPE,
    &SQUEEZE,
    &TRANSPOSE,
    &SLICE,
    &IDENTITY,
    &DETACH,
    &OPAQUE,
    &group_norm_grad::GROUP_NORM_GRAD,
    &group_norm_grad::GROUP_NORM_WEIGHT_GRAD,
    &lrn::LRN_GRAD,
    &reduce::PROD_GRAD,
    &scaled_sum::SCALED_SUM,
    &slice::SLICE_GRAD,
    &variance::VARIANCE_CONVERSION_GRAD,
];

/// What ops that overwrite their first operand have in common.
const IN_PLACE: OpSchema = OpSchema {
    category: "Updates",
    outputs: &[OutputSchema::new("updated", "An alias of the first operand, named after the op and that operand.")],
    in_place: true,

    ..OpSchema::BLANK
};

/// The ops of other crates.
static REGISTERED: RwLock<Vec<&OpSchema>> = RwLock::new(Vec::new());

/// Every op, in the order of the palette and the reference.
pub fn registry() -> impl Iterator<Item = &'static OpSchema> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner).clone();
    [CORE, pointwise::FAMILY, spatial::FAMILY, layers::FAMILY, indexing::FAMILY, programs::FAMILY]
        .into_iter()
        .flatten()
        .copied()
        .chain(registered)
}

/// Lets graph files of this process name an op of another crate. Doing so twice changes nothing.
pub fn register(schema: &'static OpSchema) -> Result<()> {
    let name = schema.name;
    ensure!(!name.is_empty() && !schema.outputs.is_empty(), InvalidOption, "an op's schema needs a name and an output");
    ensure!(!schema.in_place || !schema.operands.is_empty(), InvalidOption, "op \"{name}\" has no operand to write");
    let known = registry().find(|known| known.name == name);
    ensure!(
        known.is_none_or(|known| std::ptr::eq(known, schema)),
        InvalidOption,
        "there is an op named \"{name}\" already"
    );
    REGISTERED.write().unwrap_or_else(PoisonError::into_inner).extend(known.is_none().then_some(schema));
    Ok(())
}

pub fn find(name: &str) -> Result<&'static OpSchema> {
    registry().find(|schema| schema.name == name).ok_or_else(|| {
        let hint = did_you_mean(name, &mut registry().filter(|schema| !schema.internal).map(|schema| schema.name));
        refusal!(UnknownOp, "unknown op \"{name:.80}\"{hint}; docs/ops.md lists the ops")
    })
}

/// What most schemas have in common.
const DIFFERENTIABLE: OpSchema = OpSchema { differentiable: true, ..OpSchema::BLANK };

/// What the schemas of the ops that autodiff adds have in common.
const GRADIENT: OpSchema = OpSchema { category: "Gradients", internal: true, ..OpSchema::BLANK };
