//! Ops that choose, place or make elements by their indices.

mod create;
mod gather;
mod interpolate;
mod join;
mod lookup;
mod masks;
mod order;
mod pad;
mod rearrange;
mod scatter;
mod window;

pub use create::{ARANGE, FULL, INIT};
pub use gather::{GATHER, GATHER_ND};
pub use interpolate::INTERPOLATE;
pub use join::{CONCAT, EXPAND, SPLIT};
pub use lookup::GATHER_ELEMENTS;
pub use masks::{NLL_LOSS, ONEHOT, TRILU};
pub use order::{ARGMAX, ARGMIN, CUMSUM, TOPK};
pub use pad::{PAD, TILE};
pub use rearrange::{DEPTH_TO_SPACE, SPACE_TO_DEPTH, SUBSAMPLE};
pub use scatter::{SCATTER, SCATTER_ND};
pub use window::{DYNAMIC_SLICE, DYNAMIC_UPDATE, DYNAMIC_UPDATE_IN_PLACE};

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[
    &ARGMAX,
    &ARGMIN,
    &TOPK,
    &CUMSUM,
    &NLL_LOSS,
    &SUBSAMPLE,
    &CONCAT,
    &SPLIT,
    &EXPAND,
    &TILE,
    &PAD,
    &DEPTH_TO_SPACE,
    &SPACE_TO_DEPTH,
    &GATHER,
    &GATHER_ELEMENTS,
    &GATHER_ND,
    &SCATTER,
    &SCATTER_ND,
    &DYNAMIC_SLICE,
    &DYNAMIC_UPDATE,
    &ONEHOT,
    &TRILU,
    &INTERPOLATE,
    &INIT,
    &FULL,
    &ARANGE,
    &lookup::SCATTER_FOLD,
    &lookup::SCATTER_FOLD_GRAD,
    &lookup::FLAT_INDEX,
    &interpolate::INTERPOLATE_GRAD,
];
