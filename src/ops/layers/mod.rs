//! Layers of networks that are written as other ops.

mod norms;

pub use norms::{BATCH_NORM, BATCH_NORM_INFERENCE, RMS_NORM};

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[&BATCH_NORM_INFERENCE, &BATCH_NORM, &RMS_NORM];
