//! The engine through its Rust interface, against references that share no code with it.
//!
//! In these builds every session also runs the verifier on its program.

// `wasm-pack test` would build these, and run none.
#![cfg(not(target_arch = "wasm32"))]

mod cases;
mod float16;
mod fusion;
mod geometry;
mod gradients;
mod graph;
mod harness;
mod indexing;
mod ipus;
mod layers;
mod machine;
mod narrowing;
mod onnx_cases;
mod planner;
mod pointwise;
mod popart;
mod precision;
mod programs;
mod random;
mod reference;
mod reports;
mod snapshots;
mod spatial;
mod targets;
mod values;
