//! Tensors as people look at them: windows, pictures and statistics.

mod paint;
mod window;

pub use crate::measure::statistics::Statistics;
pub use paint::Palette;
pub use window::{Samples, Window};
