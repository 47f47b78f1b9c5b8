//! Sums along any axes, of any formula. The same vertex combines partials from other tiles.

use bytemuck::cast_slice_mut;

use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::formula::{Binary, Node};
use super::number::{Number, lane_sums, with_number};
use super::{Expr, Formula, Rate};
use crate::tensor::DType;
use crate::tile::{Access, Context, Dims, Region, Target, Task, Vertex};

/// More rows would not stay in the cache while each column passes through them.
const MAX_PLAIN_ROWS: u64 = 64;

/// Adds each term into its output, which is broadcast along the axes being summed.
pub struct Sum {
    terms: Formula,
}

impl Sum {
    pub fn new(dtype: DType, terms: &[Expr]) -> Self {
        Self { terms: Formula::new(dtype, terms) }
    }

    /// Whether a region only adds rows of `T` to one row, as most that combine partials do.
    fn adds_plain_rows<T: Number>(&self, region: &Region) -> bool {
        let [terms, sums] = &region.operands[..] else { return false };
        let is_row = |access: &Access| access.dtype == T::DTYPE && matches!(access.map.strides[..], [_, 1]);
        region.size[0] <= MAX_PLAIN_ROWS
            && matches!(self.terms.steps[..], [Node::Input(0)])
            && is_row(terms)
            && is_row(sums)
            && sums.map.strides[0] == 0
    }

    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        if task.regions.iter().all(|region| self.adds_plain_rows::<T>(region)) {
            return task.regions.iter().for_each(|region| add_rows::<T>(cast_slice_mut(memory), region));
        }
        with_scratch::<T>(context, 2 * CHUNK + self.terms.scratch_elements(), |scratch, context| {
            let (sums, scratch) = scratch.split_at_mut(CHUNK);
            let (totals, scratch) = scratch.split_at_mut(CHUNK);
            let mut evaluator = Evaluator::new(&self.terms, scratch);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                evaluator.evaluate(memory, chunk, &[], context);
                for term in 0..task.outputs.len() {
                    let output = chunk.patch(chunk.region.operands.len() - task.outputs.len() + term).distinct();
                    let terms = evaluator.borrow_result(term, memory, chunk.elements());
                    let sums = &mut sums[..output.elements()];
                    if output.columns == 1 {
                        let rows = terms.chunks_exact(terms.len() / sums.len());
                        sums.iter_mut().zip(rows).for_each(|(sum, row)| *sum = lane_sums(row, |lanes| [lanes])[0]);
                    } else {
                        sums.copy_from_slice(&terms[..sums.len()]);
                        terms.chunks_exact(sums.len()).skip(1).for_each(|row| add_into(sums, row));
                    }
                    output.load(memory, totals);
                    add_into(totals, sums);
                    chunk.store(memory, output, totals, context);
                }
            });
        });
    }
}

/// Adds the rows in order, some columns at a time.
fn add_rows<T: Number>(memory: &mut [T], region: &Region) {
    let (rows, columns) = (region.size[0] as isize, region.size[1] as usize);
    let (terms, sums) = (&region.operands[0].map, region.operands[1].map.offset as usize);
    let (first, stride) = (terms.offset as isize, terms.strides[0] as isize);
    let places = |column: usize| (0..rows).map(move |row| (first + row * stride) as usize + column);
    let mut column = 0;
    while T::DTYPE == DType::Float32 && column + 16 <= columns {
        add_lanes::<T, 4>(memory, sums + column, places(column));
        column += 16;
    }
    while column + 4 <= columns {
        add_lanes::<T, 1>(memory, sums + column, places(column));
        column += 4;
    }
    for column in column..columns {
        memory[sums + column] = places(column).fold(memory[sums + column], |total, at| total.plus(memory[at]));
    }
}

/// Adds `N` vectors from each of the places to those at `sums`.
#[inline(always)]
fn add_lanes<T: Number, const N: usize>(memory: &mut [T], sums: usize, places: impl Iterator<Item = usize>) {
    let mut totals = [T::default().splat(); N];
    totals.iter_mut().zip(memory[sums..][..4 * N].as_chunks::<4>().0).for_each(|(total, &quad)| *total = quad.into());
    for at in places {
        let quads = memory[at..][..4 * N].as_chunks::<4>().0;
        totals = std::array::from_fn(|vector| totals[vector] + quads[vector].into());
    }
    let quads = memory[sums..][..4 * N].as_chunks_mut::<4>().0;
    quads.iter_mut().zip(totals).for_each(|(quad, total)| *quad = total.into());
}

pub(super) fn add_into<T: Number>(sums: &mut [T], terms: &[T]) {
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = sum.plus(term));
}

/// Accumulators start from zero bytes, whatever their type.
pub(super) fn clear_outputs(memory: &mut [u8], task: &Task) {
    task.outputs.iter().for_each(|output| memory[output.clone()].fill(0));
}

impl Vertex for Sum {
    fn name(&self) -> String {
        format!("sum<{}>", self.terms.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let adding = self.terms.results.len() as f64 / Rate::vector_width(self.terms.dtype);
        // The IPU has an instruction that accumulates squares.
        let is_square = matches!(self.terms.steps[..], [Node::Input(0), Node::Binary(Binary::Mul, 0, 0)]);
        Rate::reduction(adding + if is_square { 0.0 } else { self.terms.cycles_per_element() }).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        clear_outputs(memory, task);
        with_number!(self.terms.dtype, self.accumulate(memory, task, context));
    }
}
