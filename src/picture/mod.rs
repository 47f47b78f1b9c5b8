//! Tensors as people look at them: windows, pictures and statistics.

mod paint;
mod statistics;
mod window;

pub use paint::Palette;
pub use statistics::Statistics;
pub use window::{Samples, Window};
