//! Layers of networks that are written as other ops.

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[];
