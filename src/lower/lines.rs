//! Steps along whole lines of a tensor: sequences, running sums, ranking and resizing.
//!
//! Long lines that are too few to keep the tiles busy are cut into blocks, which become further
//! lanes. A second, much smaller step then joins the blocks' results.

use std::rc::Rc;

use super::Lowering;
use super::lanes::{Division, Transform, repeated, with_axis};
use crate::error::Result;
use crate::tensor::shape::resized;
use crate::tensor::{DType, Spec};
use crate::tile::{ComputeSet, View};
use crate::vertex::{Expr, Map, Order, Rank, Resample, RunningSum, Sampling, Sequence, Sum};

/// A tile works through a shorter line in about the time that a second step takes.
const LONG_LINE: u64 = 1024;

/// The shape with two axes in the place of one.
fn in_blocks(shape: &[u64], axis: usize, blocks: u64, length: u64) -> Vec<u64> {
    [&shape[..axis], &[blocks, length], &shape[axis + 1..]].concat()
}

impl Lowering {
    /// A tensor whose elements, in row-major order, are those of the sequence.
    pub fn sequence(&mut self, sequence: Sequence, dtype: DType, shape: &[u64]) -> Result<View> {
        let placement = self.result_placement(dtype, shape);
        let result = self.builder.variable("arange", dtype, &placement);
        self.builder.compute(ComputeSet::new("arange", sequence, placement, &[]), std::slice::from_ref(&result))?;
        Ok(result)
    }

    /// How many blocks to cut lines into, if each block passes `kept` elements to the second step.
    fn blocks_of(&self, view: &View, axis: usize, kept: u64) -> u64 {
        let length = view.shape()[axis];
        let idle = self.tile_count() / (view.elements() / length);
        if length < LONG_LINE { 1 } else { idle.min((length / kept).isqrt()).max(1) }
    }

    /// Each element plus all that come before it along `axis`, as `dtype`.
    pub fn running_sum(&mut self, view: &View, axis: usize, dtype: DType) -> Result<View> {
        if view.elements() == 0 {
            return self.filled(0.0, dtype, view.shape());
        }
        let (shape, blocks) = (view.shape(), self.blocks_of(view, axis, 1));
        if blocks == 1 {
            return self.sum_whole_lines(view, axis, dtype);
        }
        let (length, partials) = (shape[axis].div_ceil(blocks), self.partials(dtype));
        let padded = view.pad(axis, 0, blocks * length - shape[axis]);
        let cut = self.reshape(&padded, &in_blocks(shape, axis, blocks, length))?;
        let within = self.sum_whole_lines(&cut, axis + 1, partials)?;
        let earlier_totals = within.slice(axis + 1, length - 1, length).slice(axis, 0, blocks - 1).pad(axis, 1, 0);
        let before = self.sum_whole_lines(&earlier_totals, axis, partials)?;
        let add = Map::new("add earlier blocks", partials, &[Expr::input(0) + Expr::input(1)]);
        let sums = self.map_alike(add, &[within, before], dtype)?;
        Ok(self.reshape(&sums, padded.shape())?.slice(axis, 0, shape[axis]))
    }

    fn sum_whole_lines(&mut self, view: &View, axis: usize, dtype: DType) -> Result<View> {
        let placement = Division::of_lanes(self, &view.spec(), axis, 1)?.grid(self, &[(view.shape()[axis], 1)]);
        let sums = self.builder.variable("cumsum", dtype, &placement);
        let (work, input) = (repeated(&placement, axis + 1, 1), with_axis(view, axis + 1, 1));
        let set = ComputeSet::new("cumsum", RunningSum { dtype, axis }, work, &[input]);
        self.builder.compute(set, &[with_axis(&sums, axis + 1, 1)])?;
        Ok(sums)
    }

    /// The first `count` elements of each line in the given order, and their int32 positions.
    pub fn best(&mut self, view: &View, axis: usize, count: u64, order: Order) -> Result<[View; 2]> {
        let shape = view.shape();
        if view.elements() == 0 || count == 0 {
            let shape = resized(shape, axis, count);
            return Ok([self.filled(0.0, view.dtype(), &shape)?, self.filled(0.0, DType::Int32, &shape)?]);
        }
        let blocks = self.blocks_of(view, axis, count);
        if blocks == 1 {
            return self.rank_whole_lines(view, axis, count, order);
        }
        let length = shape[axis] / blocks;
        let cut = self.reshape(&view.slice(axis, 0, blocks * length), &in_blocks(shape, axis, blocks, length))?;
        let [values, within] = self.rank_whole_lines(&cut, axis + 1, count, order)?;
        let along = |count: u64, rank: usize| resized(&vec![1; rank], axis, count);
        let starts =
            self.sequence(Sequence::Integers(0, length as i64), DType::Int32, &along(blocks, shape.len() + 1))?;
        let add = Map::new("add block starts", DType::Int32, &[Expr::input(0) + Expr::input(1)]);
        let positions = self.map_alike(add, &[within, starts], DType::Int32)?;

        // What fills no block goes straight to the second step. Equal candidates stay in the order of their positions.
        let rest = view.slice(axis, blocks * length, shape[axis]);
        let rest_positions = Sequence::Integers((blocks * length) as i64, 1);
        let rest_positions = self.sequence(rest_positions, DType::Int32, &along(rest.shape()[axis], shape.len()))?;
        let joined = resized(shape, axis, blocks * count);
        let positions =
            View::concat(&[self.reshape(&positions, &joined)?, rest_positions.broadcast(rest.shape())], axis);
        let candidates = View::concat(&[self.reshape(&values, &joined)?, rest], axis);
        let [values, chosen] = self.best(&candidates, axis, count, order)?;
        Ok([values, self.gather(&positions, &chosen, axis)?])
    }

    fn rank_whole_lines(&mut self, view: &View, axis: usize, count: u64, order: Order) -> Result<[View; 2]> {
        let (dtype, length) = (view.dtype(), view.shape()[axis]);
        let placement = Division::of_lanes(self, &view.spec(), axis, count)?.grid(self, &[(count, 1)]);
        let results = [("values", dtype), ("indices", DType::Int32)]
            .map(|(name, dtype)| self.builder.variable(name, dtype, &placement));
        let (work, input) = (repeated(&placement, axis, length), with_axis(view, axis + 1, count));
        let outputs = results.each_ref().map(|result| with_axis(result, axis, length));
        self.builder.compute(ComputeSet::new("rank", Rank { dtype, axis, order }, work, &[input]), &outputs)?;
        Ok(results)
    }

    /// Resizes a view along `axis` into `dtype`, or if `is_transposed` spreads a gradient back.
    ///
    /// Neither the view nor the result is empty.
    pub fn resample(&mut self, view: &View, resample: Resample) -> Result<View> {
        let Resample { dtype, axis, sampling: Sampling { original, resized: made, .. }, is_transposed } = resample;
        let division = &Division::of_all(self, &Spec::new(dtype, resized(view.shape(), axis, original)), axis, made)?;
        let input = if is_transposed { with_axis(view, axis, original) } else { with_axis(view, axis + 1, made) };
        let set = ComputeSet::new("resample", resample, division.work(self), &[input]);
        let combine = Rc::new(Sum::new(dtype, &[Expr::input(0)]));
        self.transform(Transform { set, division, combine, dtype, is_transposed })
    }
}
