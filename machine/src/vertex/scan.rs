//! Running sums along an axis, of which a tile has whole lines.

use super::Rate;
use super::lanes::{for_each_bundle, load, without_axis};
use super::number::{Number, with_number};
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{Context, Dims, Target, Task, Vertex};

const LANES: u64 = 64;

/// The work's axis after `axis` has one element.
pub struct RunningSum {
    pub dtype: DType,
    pub axis: usize,
}

impl RunningSum {
    fn scan<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let mut sums = Vec::<T>::new();
        for region in &task.regions {
            for_each_bundle(region, self.axis, |_| LANES, &mut |bundle| {
                load(memory, bundle.patch(0, self.axis), &mut sums);
                for position in bundle.lanes..sums.len() {
                    sums[position] = sums[position - bundle.lanes].plus(sums[position]);
                }
                bundle.store(memory, [1, self.axis], &sums, context);
            });
        }
    }
}

impl Vertex for RunningSum {
    fn name(&self) -> String {
        format!("cumsum<{}>", self.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::elementwise(3.0).cycles(target, &without_axis(boxes, self.axis + 1))
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn working_bytes(&self, size: &[u64]) -> u64 {
        8 * elements(size).min(LANES * size[self.axis])
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_number!(self.dtype, self.scan(memory, task, context));
    }
}
