//! Tilescope's engine: an op graph is lowered to a tile program, which a simulator executes.
//!
//! Each module imports only those listed before it; `docs/architecture.md` explains them.

pub mod error;

mod json;

mod words;

pub mod tensor;

pub mod tile;

pub mod vertex;

pub mod lower;

pub mod graph;

pub mod ops;

pub mod transform;

pub mod compile;

pub mod sim;

pub mod profile;

pub mod session;

pub mod format;

pub mod picture;

pub mod recipe;

pub mod wasm;

pub use error::{Code, Error, Result};
