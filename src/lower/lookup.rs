//! Gather and scatter. No exchange depends on an index: the indices go to every tile that has rows
//! of their lane, each serves its own rows, and the partial results are combined.

use std::rc::Rc;

use super::Lowering;
use super::lanes::{Division, Transform, repeated, with_axis};
use crate::error::Result;
use crate::tensor::Spec;
use crate::tensor::shape::resized;
use crate::tile::{ComputeSet, Placement, View, even_cuts};
use crate::vertex::{Fold, Folding, Gather, Lookups, Scatter, Selection};

/// A large table that has to move does so in this many slabs, so that it is never held twice.
const SLABS: u64 = 4;
/// It counts as large from this share of a tile's memory on.
const LARGE_SHARE: u64 = 64;

impl Lowering {
    /// Where a table serves `lookups` indices in each lane best: split by columns first.
    ///
    /// There is no such place for a table so small that several tiles should have each row.
    pub fn table_placement(&mut self, table: &Spec, axis: usize, lookups: u64) -> Result<Option<Placement>> {
        if table.elements() == 0 || lookups == 0 {
            return Ok(None);
        }
        let division = Division::of_all(self, table, axis, lookups)?;
        let [parts, copies] = division.line_parts();
        Ok((copies == 1).then(|| division.grid(self, &[(table.shape[axis], parts)])))
    }

    /// The elements of `table` that `indices` name along `axis`, and 0 for those out of range.
    ///
    /// The shapes agree on every other axis.
    pub fn gather(&mut self, table: &View, indices: &View, axis: usize) -> Result<View> {
        if table.elements() == 0 || indices.elements() == 0 {
            return self.filled(0.0, table.dtype(), indices.shape());
        }
        let (shape, division) = (table.shape(), Division::of_all(self, &table.spec(), axis, indices.shape()[axis])?);
        let in_place = where_it_lies(table, indices, axis, &division)?;
        let is_large =
            division.most_on_a_tile()[0] * table.dtype().bytes() > self.target().bytes_per_tile / LARGE_SHARE;
        let longest = (0..shape.len()).filter(|&lanes| lanes != axis).max_by_key(|&lanes| shape[lanes]);
        let is_in_slabs = in_place.is_none() && is_large && table.elements() > SLABS * indices.elements();
        let Some(across) = longest.filter(|&lanes| is_in_slabs && shape[lanes] >= SLABS) else {
            let result = self.serve(table, indices, axis, &division, in_place)?;
            return self.tidied(result);
        };
        let mut slabs = Vec::new();
        for range in even_cuts(shape[across], SLABS, 1).windows(2) {
            let [table, indices] = [table, indices].map(|view| view.slice(across, range[0], range[1]));
            let division = Division::of_all(self, &table.spec(), axis, indices.shape()[axis])?;
            slabs.push(self.serve(&table, &indices, axis, &division, None)?);
        }
        self.rearranged(&View::concat(&slabs, across))
    }

    fn serve(
        &mut self,
        table: &View,
        indices: &View,
        axis: usize,
        division: &Division,
        in_place: Option<Placement>,
    ) -> Result<View> {
        let (dtype, rows, lookups) = (table.dtype(), table.shape()[axis], indices.shape()[axis]);
        let work = in_place.map_or_else(|| division.work(self), |placement| repeated(&placement, axis + 1, lookups));
        let inputs = [with_axis(table, axis + 1, lookups), with_axis(indices, axis, rows)];
        let set = ComputeSet::new("gather", Gather(Lookups { dtype, axis, rows }), work, &inputs);
        self.transform(Transform {
            set,
            division,
            combine: Rc::new(Selection::new(dtype)),
            dtype,
            is_transposed: false,
        })
    }

    /// A tensor with `rows` along `axis`, each element the fold of the `values` whose indices name it.
    pub fn scatter(&mut self, values: &View, indices: &View, axis: usize, rows: u64, fold: Fold) -> Result<View> {
        let (result, lookups) = (Spec::new(values.dtype(), resized(values.shape(), axis, rows)), values.shape()[axis]);
        if result.elements() == 0 || lookups == 0 {
            return self.filled(fold.identity(result.dtype), result.dtype, &result.shape);
        }
        let dtype = if matches!(fold, Fold::Max | Fold::Min) { result.dtype } else { self.partials(result.dtype) };
        let division = &Division::of_all(self, &result, axis, lookups)?;
        let inputs = [values, indices].map(|view| with_axis(view, axis, rows));
        let set =
            ComputeSet::new("scatter", Scatter(Lookups { dtype, axis, rows }, fold), division.work(self), &inputs);
        let combine = Rc::new(Folding { fold, dtype });
        let totals = self.transform(Transform { set, division, combine, dtype, is_transposed: true })?;
        self.cast(&totals, result.dtype)
    }
}

/// The table's own placement, unless serving from there takes more than moving the table would.
///
/// A tile answers every lookup in each lane that it has any row of, so a few whole rows on each
/// of many tiles give far more partials than the table has elements.
fn where_it_lies(table: &View, indices: &View, axis: usize, division: &Division) -> Result<Option<Placement>> {
    let Some(placement) = table.placement() else { return Ok(None) };
    let (mut most, mut total) = (0, 0);
    for fragments in placement.fragments()?.chunk_by(|a, b| a.tile == b.tile) {
        let lanes = fragments.iter().map(|fragment| fragment.block.elements() / fragment.block.size[axis]);
        let partials = (lanes.sum::<u64>() * indices.shape()[axis]).min(indices.elements());
        (most, total) = (most.max(partials), total + partials);
    }
    let is_cheap = most <= division.most_on_a_tile().iter().sum() || total <= table.elements();
    Ok(is_cheap.then_some(placement))
}
