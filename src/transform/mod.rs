//! From a graph to a new graph.

mod autodiff;
mod marks;
mod misfits;
mod narrow;
mod patterns;
mod placement;
mod retype;
mod rewrite;
mod stages;
mod widen;

pub use autodiff::{AutodiffOptions, GradGraph, autodiff, with_gradients};
pub use misfits::Misfit;
pub use narrow::to_float16;
pub(crate) use patterns::fuse_norms;
pub(crate) use placement::place_on_ipus;
pub(crate) use rewrite::{Change, Rewrite};
pub(crate) use stages::{OpCost, Row};
pub use widen::{to_float32, to_float32_keeping_weights, to_float64};
