//! The vertex of every element-wise step.

use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::number::{Number, with_number};
use super::{Expr, Formula, Rate};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Region, Target, Task, Vertex};

/// Writes each result of a formula to one output. An output may also be an input.
#[derive(Debug, Clone)]
pub struct Map {
    pub name: &'static str,
    pub(super) formula: Formula,
    pub(super) rate: Rate,
}

impl Map {
    pub fn new(name: &'static str, dtype: DType, results: &[Expr]) -> Self {
        let formula = Formula::new(dtype, results);
        let moving_alone = 1.0 / Rate::vector_width(dtype);
        Self { name, rate: Rate::elementwise(formula.cycles_per_element().max(moving_alone)), formula }
    }

    pub fn cast(from: DType, to: DType) -> Self {
        Self::new("cast", from, &[Expr::input(0)]).at_rate(Rate::cast(from, to))
    }

    /// Replaces the estimate, for a formula that PopLibs has a kernel of its own for.
    pub fn at_rate(self, rate: Rate) -> Self {
        Self { rate, ..self }
    }

    pub fn cycles_per_element(&self) -> f64 {
        self.rate.per_element
    }

    fn run_regions<T: Number>(&self, memory: &mut [u8], regions: &[Region], context: &mut Context) {
        with_scratch::<T>(context, self.formula.scratch_elements(), |scratch, context| {
            let mut evaluator = Evaluator::new(&self.formula, scratch);
            for_each_chunk(regions, CHUNK, |chunk| evaluator.map(memory, chunk, &[], context));
        });
    }
}

impl Vertex for Map {
    fn name(&self) -> String {
        format!("{}<{}>", self.name, self.formula.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        self.rate.cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_number!(self.formula.dtype, self.run_regions(memory, &task.regions, context));
    }
}

/// Copies only the index along `axis` that the innermost repeat has reached.
///
/// With one operand broadcast along that axis, this takes a slice out of a stack or puts one in.
pub struct PassCopy {
    pub dtype: DType,
    pub axis: usize,
}

impl Vertex for PassCopy {
    fn name(&self) -> String {
        format!("pass_copy<{}>", self.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let elements: u64 = boxes.iter().map(|size| size.iter().product::<u64>() / size[self.axis]).sum();
        target.local_copy_cycles(elements * self.dtype.bytes())
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let mut pass = task.clone();
        for region in &mut pass.regions {
            region.size[self.axis] = 1;
            for access in &mut region.operands {
                access.map.offset += context.iteration as i64 * access.map.strides[self.axis];
            }
        }
        Map::cast(self.dtype, self.dtype).run(memory, &pass, context);
    }
}
