//! The engine through its Rust interface, against references that share no code with it.
//!
//! In these builds every session also runs the verifier on its program.

mod cases;
mod float16;
mod geometry;
mod gradients;
mod graph;
mod harness;
mod machine;
mod planner;
mod popart;
mod random;
mod reference;
mod snapshots;
mod values;
