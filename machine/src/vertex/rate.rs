//! The form of most of PopLibs' cycle estimates: a fixed cost, and a loop shared by the workers.

use crate::tensor::DType;
use crate::tile::{Dims, Target};

/// Worker cycles to start on each row after the first.
const ROW_CYCLES: f64 = 7.0;
/// PopLibs' rates are for the IPU's vectors. They are scaled for a target with others.
const IPU_VECTOR_BYTES: f64 = 8.0;

#[derive(Debug, Clone, Copy)]
pub struct Rate {
    /// Tile cycles of the supervisor.
    pub setup: u64,
    /// Cycles of each worker, for each box.
    pub per_box: u64,
    /// Worker cycles.
    pub per_element: f64,
}

impl Rate {
    /// Elements in one 64-bit vector.
    pub fn vector_width(dtype: DType) -> f64 {
        IPU_VECTOR_BYTES / dtype.bytes() as f64
    }

    pub fn elementwise(per_element: f64) -> Self {
        Self { setup: 11, per_box: 29, per_element }
    }

    pub fn reduction(per_element: f64) -> Self {
        Self { setup: 20, per_box: 17, per_element }
    }

    pub fn cast(from: DType, to: DType) -> Self {
        let per_element = if from.is_float() && to.is_float() { 0.5 } else { 2.0 };
        Self { setup: 12, per_box: 38, per_element }
    }

    pub fn cycles(self, target: &Target, boxes: &[Dims]) -> u64 {
        let per_element = self.per_element * IPU_VECTOR_BYTES / target.vector_bytes as f64;
        let worker_cycles = |size: &Dims| {
            let elements: u64 = size.iter().product();
            let rows = elements / size.last().map_or(1, |&columns| columns.max(1));
            let looping = elements.div_ceil(target.workers) as f64 * per_element;
            self.per_box as f64 + (looping + (rows / target.workers) as f64 * ROW_CYCLES).ceil()
        };
        // The conversion saturates, where integers would wrap.
        (self.setup as f64 + target.workers as f64 * boxes.iter().map(worker_cycles).sum::<f64>()) as u64
    }
}
