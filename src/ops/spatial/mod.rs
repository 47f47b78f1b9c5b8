//! Ops that slide a window over a field: convolution and pooling.

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[];
