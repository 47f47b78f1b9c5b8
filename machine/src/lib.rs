//! The tile machine: its programs, its kernels and its simulator. It knows nothing of ops.
//!
//! It is a crate of its own so that it can be optimised for speed, and the rest of the engine for size.
//! Each module imports only those listed before it.

pub mod error;

pub mod spelling;

pub mod json;

pub mod sort;

pub mod tensor;

pub mod measure;

pub mod tile;

pub mod vertex;

pub mod storage;

pub mod sim;
