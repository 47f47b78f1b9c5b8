//! Tilescope's engine: an op graph is lowered to a tile program, which a simulator executes.
//!
//! Each module imports only those listed before it; `docs/architecture.md` explains them.

pub use tilescope_machine::{error, sim, storage, tensor, tile, vertex};

use tilescope_machine::{json, measure, sort, spelling};

mod words;

pub mod lower;

pub mod graph;

pub mod ops;

pub mod transform;

pub mod compile;

pub mod profile;

pub mod session;

pub mod format;

pub mod picture;

pub mod recipe;

mod editing;

pub mod wasm;

#[cfg(feature = "python")]
mod python;

pub use error::{Code, Error, Result};
