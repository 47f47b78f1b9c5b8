//! The best elements of lines that a tile has whole, in order, and where they were.

use std::collections::BinaryHeap;

use super::Rate;
use super::chunk::Patch;
use super::lanes::{copy_row, for_each_bundle, load, without_axis};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

const SIGN: u64 = 1 << 63;

/// Which elements come first.
#[derive(Debug, Clone, Copy)]
pub struct Order {
    pub is_descending: bool,
    pub is_nan_first: bool,
    /// Of equal elements, the one at the higher index.
    pub is_last_first: bool,
}

/// Reads lines along `axis`. Writes values and int32 positions along the next axis, until it is full.
pub struct Rank {
    pub dtype: DType,
    pub axis: usize,
    pub order: Order,
}

impl Rank {
    /// For each element a key, which is less for one that comes earlier.
    fn load_keys(&self, memory: &[u8], line: Patch, floats: &mut Vec<f64>, keys: &mut Vec<u64>) {
        let flip = if self.order.is_descending { u64::MAX } else { 0 };
        if !self.dtype.is_float() {
            load(memory, line, keys);
            let flip = if self.dtype.is_signed_integer() { flip ^ SIGN } else { flip };
            return keys.iter_mut().for_each(|key| *key ^= flip);
        }
        load(memory, line, floats);
        keys.clear();
        keys.extend(floats.iter().map(|value| match (value + 0.0).to_bits() {
            _ if value.is_nan() => u64::MAX * u64::from(!self.order.is_nan_first),
            negative if negative >= SIGN => !negative ^ flip,
            positive => positive ^ SIGN ^ flip,
        }));
    }
}

impl Vertex for Rank {
    fn name(&self) -> String {
        format!("topk<{}>", self.dtype)
    }

    /// Each element is compared with the worst of a heap, and may sink through it.
    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let depth = boxes.first().map_or(0, |size| size[self.axis + 1].ilog2());
        Rate::reduction(3.0 + 6.0 * f64::from(depth)).cycles(target, &without_axis(boxes, self.axis + 1))
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn working_bytes(&self, size: &[u64]) -> u64 {
        16 * (size[self.axis] + 2 * size[self.axis + 1])
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let (axis, flip) = (self.axis, if self.order.is_last_first { usize::MAX } else { 0 });
        let (mut floats, mut keys, mut positions) = (Vec::new(), Vec::new(), Vec::<u64>::new());
        let mut best = BinaryHeap::new();
        for region in &task.regions {
            for_each_bundle(region, axis, |_| 1, &mut |bundle| {
                let (line, values) = (bundle.patch(0, axis), bundle.patch(1, axis + 1));
                self.load_keys(memory, line, &mut floats, &mut keys);
                for entry in keys.iter().enumerate().map(|(position, &key)| (key, position ^ flip)) {
                    if best.len() < values.rows {
                        best.push(entry);
                    } else if let Some(mut worst) = best.peek_mut().filter(|worst| entry < **worst) {
                        *worst = entry;
                    }
                }
                positions.resize(values.rows, 0);
                while let Some((_, tie)) = best.pop() {
                    copy_row(memory, (line, tie ^ flip), (values, best.len()));
                    positions[best.len()] = (tie ^ flip) as u64;
                }
                bundle.store(memory, [2, axis + 1], &positions, context);
            });
        }
    }
}
