//! Subgraphs, streams, schedules and autodiff on graphs.

mod random;
mod running;
