//! The machine and its programs, after Poplar: where each element lives and when it moves.
//!
//! A [`Program`] holds rules and per-tile totals, so building one costs nothing per element.
//! [`expand`] turns a step's rules into copies and vertex calls when they are needed.

mod builder;
mod cost;
mod dither;
pub mod expand;
mod fetch;
mod geometry;
mod layout;
mod likeness;
mod mapping;
mod merge;
mod per_tile;
mod placement;
mod print;
mod program;
mod regions;
mod routes;
mod split;
mod target;
mod target_file;
mod timing;
mod tree;
mod verify;
mod vertex;
mod view;

pub use builder::{Builder, Callee, ComputeSet, Reduced};
pub use cost::{Classes, Cycles, Traffic};
pub use dither::Dither;
pub use fetch::{Halo, Input, Window};
pub use geometry::{Affine, Block, Dims, for_each_coordinate, merge_axes, permuted};
pub use layout::{Layout, even_cuts};
pub use likeness::Likeness;
pub use mapping::{Mapping, Spread};
pub use merge::{Merge, Partials};
pub use per_tile::PerTile;
pub use placement::Placement;
pub use program::*;
pub use split::Fragment;
pub use target::{Target, Topology};
pub use timing::Lanes;
pub use tree::Totals;
pub use vertex::{Access, Context, FirstOverflow, Region, Task, Vertex};
pub use view::{Piece, Source, View};
