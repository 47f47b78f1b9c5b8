//! When each variable of a program is live, what that adds up to on each tile, and where each then lies.

mod allocate;
mod liveness;
mod memory;

pub use allocate::Allocation;
pub use liveness::{Lifetime, Liveness};
pub use memory::Memory;
