//! From a graph to a new graph.

mod autodiff;
mod misfits;
mod narrow;
mod retype;
mod widen;

pub use autodiff::with_gradients;
pub use misfits::Misfit;
pub use narrow::to_float16;
pub use widen::{to_float32, to_float64};
