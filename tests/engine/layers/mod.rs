//! The layers, against their definitions in plain loops.

mod norms;
