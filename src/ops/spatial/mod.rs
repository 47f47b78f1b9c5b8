//! Ops that slide a window over a field: convolution and pooling.

mod conv;
mod conv_transpose;
mod pool;
mod sliding;
mod window;

pub use conv::CONV;
pub use conv_transpose::CONV_TRANSPOSE;
pub use pool::{AVERAGE_POOL, MAX_POOL, MAX_POOL_INDICES};

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] =
    &[&CONV, &CONV_TRANSPOSE, &MAX_POOL, &MAX_POOL_INDICES, &AVERAGE_POOL, &window::WINDOW_SUM, &window::WINDOW_ARGMAX];
