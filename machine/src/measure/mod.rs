//! Passes over all of a tensor's values: its statistics, and its distance from another.

pub mod deviation;
pub mod statistics;
