//! Subgraphs, streams, schedules and autodiff on graphs.

pub mod random;
mod running;
