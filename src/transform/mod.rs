//! From a graph to a new graph.

mod autodiff;
mod widen;

pub use autodiff::with_gradients;
pub use widen::{to_float32, to_float64};
