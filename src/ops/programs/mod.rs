//! Ops that call graphs, and that use host streams.

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[];
