//! Ops that choose, move or reduce elements.

mod create;
mod dropout;
mod gather;
mod interpolate;
mod join;
mod lookup;
mod masks;
mod norms;
mod order;
mod pad;
mod parts;
mod rearrange;
mod scatter;
mod window;

pub use create::{ARANGE, FULL, INIT};
pub use dropout::DROPOUT;
pub use gather::{GATHER, GATHER_ND};
pub use interpolate::INTERPOLATE;
pub use join::{CONCAT, EXPAND, SPLIT};
pub use lookup::GATHER_ELEMENTS;
pub use masks::{NLL_LOSS, ONEHOT, TRILU};
pub use norms::{L1, L2, LOGSUM, LOGSUMEXP};
pub use order::{ARGMAX, ARGMIN, CUMSUM, TOPK};
pub use pad::{PAD, TILE};
pub(super) use parts::fold_gradient;
pub use rearrange::{DEPTH_TO_SPACE, SPACE_TO_DEPTH, SUBSAMPLE};
pub use scatter::{SCATTER, SCATTER_ND};
pub use window::{DYNAMIC_SLICE, DYNAMIC_UPDATE, DYNAMIC_UPDATE_IN_PLACE};

pub use super::reduce::PROD;
pub use super::views::{DETACH, IDENTITY, SQUEEZE};
use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[
    &super::SUM,
    &super::MEAN,
    &PROD,
    &super::MAX,
    &super::MIN,
    &L1,
    &L2,
    &super::SUMSQUARE,
    &LOGSUM,
    &LOGSUMEXP,
    &ARGMAX,
    &ARGMIN,
    &TOPK,
    &CUMSUM,
    &NLL_LOSS,
    &super::RESHAPE,
    &SQUEEZE,
    &super::TRANSPOSE,
    &super::SLICE,
    &SUBSAMPLE,
    &CONCAT,
    &SPLIT,
    &EXPAND,
    &TILE,
    &PAD,
    &DEPTH_TO_SPACE,
    &SPACE_TO_DEPTH,
    &IDENTITY,
    &DETACH,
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
    &DROPOUT,
    &super::slice::SLICE_GRAD,
    &super::reduce::PROD_GRAD,
    &lookup::SCATTER_FOLD,
    &lookup::SCATTER_FOLD_GRAD,
    &lookup::FLAT_INDEX,
    &interpolate::INTERPOLATE_GRAD,
];
