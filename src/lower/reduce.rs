//! Reductions: each tile reduces what it holds, and the partials are combined across tiles.

use std::rc::Rc;

use super::Lowering;
use crate::error::Result;
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{ComputeSet, Placement, Reduced, Spread, Vertex, View};
use crate::vertex::{Expr, Extreme, Fold, Folding, MergeMoments, Moments, Sum};

/// With more partials than this for each output, they are first combined in groups.
const MAX_PARTIALS_PER_OUTPUT: u64 = 64;

/// Expressions for the mean and the biased variance, over the inputs that hold the moments.
pub struct Statistics {
    pub inputs: Vec<View>,
    pub mean: Expr,
    pub variance: Expr,
}

impl Lowering {
    /// Sums each of `terms` over the axes where `kept` is 1, into accumulators of type `partials`.
    ///
    /// The inputs broadcast to `shape`, and the terms are evaluated in `dtype`'s arithmetic.
    pub fn sum(&mut self, sum: Summation<'_>) -> Result<Vec<View>> {
        let Summation { inputs, shape, kept, terms, dtype, partials } = sum;
        let components = vec![partials; terms.len()];
        if elements(shape) == 0 {
            return self.no_terms(kept, &components);
        }
        let set = ComputeSet::new("sum", Sum::new(dtype, terms), self.work_for(inputs, shape), inputs);
        let combine = Sum::new(partials, &(0..terms.len()).map(Expr::input).collect::<Vec<_>>());
        self.reduce(set, Rc::new(combine), kept, &components)
    }

    /// The largest or the least of `view` over the axes where `kept` is 1.
    pub fn extreme(&mut self, view: &View, kept: &[u64], is_largest: bool) -> Result<View> {
        let (vertex, inputs) = (Extreme { dtype: view.dtype(), is_largest }, std::slice::from_ref(view));
        if view.elements() == 0 {
            let placement = self.linear(vertex.dtype, kept);
            return self.fill(vertex.identity(), vertex.dtype, &placement);
        }
        let name = if is_largest { "max" } else { "min" };
        let set = ComputeSet::new(name, vertex, self.work_for(inputs, view.shape()), inputs);
        Ok(self.reduce(set, Rc::new(vertex), kept, &[vertex.dtype])?.remove(0))
    }

    /// The product of `view` over the axes where `kept` is 1, in the type of partials.
    pub fn product_along(&mut self, view: &View, kept: &[u64]) -> Result<View> {
        let (vertex, inputs) =
            (Folding { fold: Fold::Product, dtype: self.partials(view.dtype()) }, std::slice::from_ref(view));
        if view.elements() == 0 {
            return self.filled(1.0, vertex.dtype, kept);
        }
        let set = ComputeSet::new("prod", vertex, self.work_for(inputs, view.shape()), inputs);
        Ok(self.reduce(set, Rc::new(vertex), kept, &[vertex.dtype])?.remove(0))
    }

    /// The mean and variance of `view` over the axes where `kept` is 1, free of cancellation.
    pub fn statistics(&mut self, view: &View, kept: &[u64]) -> Result<Statistics> {
        let (dtype, inputs) = (view.dtype().arithmetic(), std::slice::from_ref(view));
        let inputs = if view.elements() == 0 {
            self.no_terms(kept, &[dtype; 4])?
        } else {
            let set = ComputeSet::new("moments", Moments(view.dtype()), self.work_for(inputs, view.shape()), inputs);
            self.reduce(set, Rc::new(MergeMoments(dtype)), kept, &[dtype; 4])?
        };
        let [count, pivot, offset, squares] = Expr::inputs();
        let mean = if view.elements() == 0 { Expr::from(f64::NAN) } else { pivot + offset };
        Ok(Statistics { inputs, mean, variance: squares / count })
    }

    fn no_terms(&mut self, kept: &[u64], components: &[DType]) -> Result<Vec<View>> {
        let placement = self.linear(components[0], kept);
        components.iter().map(|&dtype| self.fill(0.0, dtype, &placement)).collect()
    }

    /// Reduces where the first full-sized input is, so that it need not move.
    fn work_for(&mut self, inputs: &[View], shape: &[u64]) -> Placement {
        let mut placements = inputs.iter().filter_map(|input| input.broadcast(shape).placement());
        placements
            .find(|placement| !placement.map.broadcasts(shape))
            .unwrap_or_else(|| self.linear(inputs[0].dtype(), shape))
    }

    pub(super) fn reduce(
        &mut self,
        set: ComputeSet,
        combine: Rc<dyn Vertex>,
        kept: &[u64],
        components: &[DType],
    ) -> Result<Vec<View>> {
        self.reduce_to(set, combine, kept, components, None)
    }

    /// `place` says where to combine partials, if they are few enough for one round.
    pub(super) fn reduce_to(
        &mut self,
        mut set: ComputeSet,
        combine: Rc<dyn Vertex>,
        kept: &[u64],
        components: &[DType],
        mut place: Option<&dyn Fn(&mut Self) -> Placement>,
    ) -> Result<Vec<View>> {
        let (name, grain) = (set.name.clone(), Spread::linear(components[0]).grain);
        let (mut shape, stage_cycles) = (kept.to_vec(), self.target().reduction_stage_cycles);
        loop {
            let partials = match self.builder.reduce(set, &shape, components)? {
                Reduced::Whole(views) => return views.iter().map(|view| self.reshape(view, kept)).collect(),
                Reduced::Partials(partials) => partials,
            };
            let per_output = partials.count.div_ceil(partials.outputs);
            if per_output <= MAX_PARTIALS_PER_OUTPUT {
                let result = match place {
                    Some(place) => place(self),
                    None => self.spread(Spread { grain, minimum: 4 * grain }, kept),
                };
                return self.builder.merge(&name, combine, stage_cycles, partials, &result);
            }
            let groups = self.spread(Spread { grain, minimum: 4 * grain }, &[per_output.isqrt(), partials.outputs]);
            (shape, place) = (vec![1, partials.outputs], None);
            let inputs = self.builder.merge(&name, combine.clone(), stage_cycles, partials, &groups)?;
            set = ComputeSet::sharing(&name, combine.clone(), groups, &inputs);
        }
    }
}

/// The arguments of [`Lowering::sum`].
pub struct Summation<'a> {
    pub inputs: &'a [View],
    pub shape: &'a [u64],
    pub kept: &'a [u64],
    pub terms: &'a [Expr],
    pub dtype: DType,
    pub partials: DType,
}
