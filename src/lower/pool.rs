//! Reductions over sliding windows. A window is reduced on the tile that gets its result, unless
//! the results are too few to keep the tiles busy.

use std::rc::Rc;

use super::grid::Grid;
use super::slide::windowed;
use super::splits::{self, distribute};
use super::{Lowering, Slide};
use crate::error::Result;
use crate::sort::Sort;
use crate::tensor::shape::{elements, inverse_permutation};
use crate::tensor::{DType, HostTensor, Spec};
use crate::tile::{ComputeSet, Dims, Layout, Placement, Vertex, View, permuted};

/// The innermost axis is cut at multiples of this, which keeps copies long, unless the windows are long themselves.
const GRAIN: u64 = 16;
/// A tile is worth its exchange if it makes this many results, or reads this many elements.
const LEAST_RESULTS: u64 = 64;
const LEAST_READS: u64 = 1024;

/// The arguments of [`Lowering::pool`]. Views have the result's rank, and end in the field.
pub struct Pooling<'a> {
    pub name: &'a str,
    /// Accumulates into its output.
    pub vertex: Rc<dyn Vertex>,
    /// Accumulates the results of parts of a window.
    pub combine: Rc<dyn Vertex>,
    pub field: &'a [Slide],
    /// The inputs that windows slide over, each with the value of its padding.
    pub windowed: &'a [(View, f64)],
    /// Further inputs, which broadcast to the result.
    pub others: &'a [View],
    pub dtype: DType,
}

impl Lowering {
    pub fn pool(
        &mut self,
        Pooling { name, vertex, combine, field, windowed: sources, others, dtype }: Pooling<'_>,
    ) -> Result<View> {
        let (first, taps) = (&sources[0].0, field.len());
        let leading = first.shape().len() - taps;
        let shape: Dims =
            first.shape()[..leading].iter().copied().chain(field.iter().map(|slide| slide.outputs)).collect();
        if elements(&shape) == 0 {
            let placement = self.linear(dtype, &shape);
            return self.fill(0.0, dtype, &placement);
        }
        // The result keeps the input's order in memory. The work has the taps before those axes.
        let mut order = first.pieces()[0].map.memory_order();
        order.order_by(|&axis| shape[axis] > 1);
        let places = inverse_permutation(&order);
        let slide_at = |place: usize| field.get(order[place].checked_sub(leading)?);
        let (ordered, kernel) = (permuted(&shape, &order), Dims::from_iter(field.iter().map(|slide| slide.taps)));
        let reads = elements(&shape).saturating_mul(elements(&kernel));
        let tiles = self.tile_count().min(elements(&shape).div_ceil(LEAST_RESULTS).max(reads / LEAST_READS));
        let cuts = pool_cuts(&ordered, &slide_at, tiles, if elements(&kernel) < LEAST_RESULTS { GRAIN } else { 1 });
        let blocks: u64 = cuts.iter().map(|cuts| cuts.len() as u64 - 1).product();
        let parts = distribute(&kernel, tiles.min(reads / LEAST_READS) / blocks, &elements);
        let kernel_cuts = kernel.iter().zip(&parts).map(|(&taps, &parts)| splits::cuts(taps, parts, 1));
        let work = Grid::new(kernel_cuts.chain(cuts.iter().cloned()).collect(), self.tiles().start).work();

        let mut set = ComputeSet::sharing(name, vertex, work, &[]);
        for (source, value) in sources {
            let source = source.permute(&order);
            let source = source.broadcast(&[&vec![1; taps], source.shape()].concat());
            let is_padded = |(axis, slide): (usize, &Slide)| {
                slide.before > 0
                    || slide.span(slide.outputs, slide.taps) as i64 - slide.before
                        > first.shape()[leading + axis] as i64
            };
            let padding = (*value != 0.0 && field.iter().enumerate().any(is_padded))
                .then(|| HostTensor::from_f64(Spec::new(source.dtype(), []), &[*value]))
                .transpose()?
                .map(|padding| self.constant("padding", padding));
            let (view, windows) =
                windowed(&source, field, |axis| [taps + places[leading + axis], axis], padding.as_ref());
            set.inputs.push(view);
            set.windows.push(windows);
        }
        set.inputs.extend(others.iter().map(|other| other.permute(&order)));
        if elements(&parts) > 1 {
            let result = self.reduce(set, combine, &[&vec![1; taps], &ordered[..]].concat(), &[dtype])?.remove(0);
            return Ok(self.reshape(&result, &ordered)?.permute(&places));
        }
        let layout = Layout::new(cuts, self.tiles().take(blocks as usize).collect());
        let result = self.builder.variable(name, dtype, &Placement::dense(&ordered, layout));
        self.builder.compute(set, std::slice::from_ref(&result))?;
        Ok(result.permute(&places))
    }
}

/// Cuts the results into at most `tiles` blocks that are small, and read little. `grain` is for the last axis.
fn pool_cuts<'a>(
    shape: &[u64],
    slide_at: &dyn Fn(usize) -> Option<&'a Slide>,
    tiles: u64,
    grain: u64,
) -> Vec<Vec<u64>> {
    let grain = |axis: usize| if axis + 1 == shape.len() { grain.min(shape[axis]) } else { 1 };
    let grains: Dims = (0..shape.len()).map(|axis| shape[axis].div_ceil(grain(axis))).collect();
    let cost = |block: &[u64]| {
        let sizes: Dims = block.iter().enumerate().map(|(axis, grains)| grains * grain(axis)).collect();
        let read = |(axis, &size): (usize, &u64)| slide_at(axis).map_or(size, |slide| slide.fetched(size, slide.taps));
        elements(&sizes).saturating_add(elements(&sizes.iter().enumerate().map(read).collect::<Dims>()))
    };
    let parts = distribute(&grains, tiles, &cost);
    (0..shape.len()).map(|axis| splits::cuts(shape[axis], parts[axis], grain(axis))).collect()
}
