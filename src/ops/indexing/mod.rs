//! Ops that choose, move or reduce elements.

use crate::graph::OpSchema;

pub(super) static FAMILY: &[&OpSchema] = &[
    &super::SUM,
    &super::MEAN,
    &super::MAX,
    &super::MIN,
    &super::RESHAPE,
    &super::TRANSPOSE,
    &super::SLICE,
    &super::slice::SLICE_GRAD,
];
