//! What one tile runs: each kernel beside its cycle estimate.
//!
//! Kernels use four lanes, a fixed order of summation, no fused multiply-add and no platform
//! maths library, so that they give the same bits on every host.

mod chain;
mod chunk;
mod derivative;
mod evaluate;
mod extreme;
mod fold;
mod formula;
mod function;
mod lanes;
mod lookup;
mod loops;
mod map;
mod math;
mod matmul;
mod moments;
mod number;
mod philox;
mod random;
mod rank;
mod rate;
mod resample;
mod sampling;
mod scan;
mod sequence;
mod sum;
mod window;

pub use chain::{Chain, Feed, Link};
pub use extreme::Extreme;
pub use fold::{Fold, Folding};
pub use formula::{Expr, Formula};
pub use function::Function;
pub use lookup::{Gather, Lookups, Scatter, Selection};
pub use map::{Map, PassCopy};
pub use matmul::{BlockSize, Held, MatMul};
pub use moments::{MergeMoments, Moments};
pub use random::{Distribution, Random};
pub use rank::{Order, Rank};
pub use rate::Rate;
pub use resample::Resample;
pub use sampling::{Coordinates, Filter, Rounding, Sampling};
pub use scan::RunningSum;
pub use sequence::Sequence;
pub use sum::Sum;
pub use window::WindowSum;
