//! Passes from graph to graph. Each gives a new graph, which shares its weights with the old.

mod autodiff;

pub use autodiff::with_gradients;
