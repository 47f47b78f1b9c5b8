//! Evenly spaced numbers, each made from its element's index.

use super::Rate;
use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::number::Number;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// The first number and the step. Floats are computed in float64, and rounded once.
#[derive(Debug, Clone, Copy)]
pub enum Sequence {
    Integers(i64, i64),
    Floats(f64, f64),
}

fn count<T: Number>(memory: &mut [u8], task: &Task, context: &mut Context, first: T, step: T) {
    with_scratch::<T>(context, CHUNK, |values, context| {
        for_each_chunk(&task.regions, CHUNK, |chunk| {
            for (position, value) in values[..chunk.elements()].iter_mut().enumerate() {
                *value = first.plus(step.times(T::from_f64(chunk.index(position) as f64)));
            }
            chunk.store(memory, chunk.patch(0), values, context);
        });
    });
}

impl Vertex for Sequence {
    fn name(&self) -> String {
        if let Self::Integers(..) = self { "arange<int64>" } else { "arange<float64>" }.to_owned()
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::elementwise(2.0).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        match *self {
            Self::Integers(first, step) => count(memory, task, context, first, step),
            Self::Floats(first, step) => count(memory, task, context, first, step),
        }
    }
}
