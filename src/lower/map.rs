//! Element-wise steps. Their vertices sit where the output is, and other inputs come to them.

use std::cmp::Reverse;

use super::Lowering;
use super::lanes::MIN_TILE_BYTES;
use crate::error::{Result, refusal};
use crate::tensor::DType;
use crate::tile::{ComputeSet, Layout, Placement, Spread, View};
use crate::vertex::Map;

impl Lowering {
    /// A linear copy of a view that lies in short runs or in several pieces, and else the view.
    pub fn tidied(&mut self, view: View) -> Result<View> {
        let has_long_runs = |layout: &Layout| {
            layout.row_pitches().is_empty() || layout.mean_run() * view.dtype().bytes() >= MIN_TILE_BYTES
        };
        if view.placement().is_some_and(|placement| has_long_runs(&placement.layout)) {
            return Ok(view);
        }
        self.rearranged(&view)
    }

    /// Copies a view to where the user wants the op's result, or else to a linear variable.
    pub fn rearranged(&mut self, view: &View) -> Result<View> {
        let placement = self.result_placement(view.dtype(), view.shape());
        self.copy_to("rearrange", view, &placement)
    }

    /// Where the user wants the op's result, or else a linear placement.
    pub fn result_placement(&mut self, dtype: DType, shape: &[u64]) -> Placement {
        self.wanted_as(shape).unwrap_or_else(|| self.linear(dtype, shape))
    }

    /// A result that holds one value throughout.
    pub fn filled(&mut self, value: f64, dtype: DType, shape: &[u64]) -> Result<View> {
        let placement = self.result_placement(dtype, shape);
        self.fill(value, dtype, &placement)
    }

    /// Where the user wants the op's result, or else where `view` is.
    pub fn result_like(&mut self, view: &View) -> Result<Placement> {
        self.wanted_as(view.shape()).map_or_else(|| self.like(view), Ok)
    }

    /// Where the user wants the op's result, if that can be seen in this shape.
    pub fn wanted_as(&self, shape: &[u64]) -> Option<Placement> {
        let is_as_large = |wanted: &&Placement| wanted.layout.elements() == shape.iter().product::<u64>();
        self.wanted.as_ref().filter(is_as_large)?.reshape(shape)
    }

    /// PopLibs' choice for an element-wise result: like the best-spread input that is not broadcast.
    pub fn elementwise_placement(&mut self, inputs: &[View], dtype: DType, shape: &[u64]) -> Result<Placement> {
        if let Some(wanted) = self.wanted_as(shape) {
            return Ok(wanted);
        }
        let mut candidates = Vec::new();
        for placement in inputs.iter().filter_map(|input| input.broadcast(shape).placement()) {
            candidates.extend(placement.compact()?);
        }
        let best = candidates
            .into_iter()
            .min_by_key(|placement| (placement.layout.most_on_a_tile(), Reverse(placement.layout.shares().len())));
        Ok(best.unwrap_or_else(|| self.spread(Spread { minimum: 0, ..Spread::linear(dtype) }, shape)))
    }

    /// Evaluates a map of one result into a new variable.
    pub fn map(&mut self, map: Map, inputs: &[View], dtype: DType, placement: &Placement) -> Result<View> {
        let output = self.builder.variable(map.name, dtype, placement);
        // PopART runs each step apart.
        match output.placement().filter(|_| output.elements() > 0 && !self.is_popart()) {
            Some(work) => self.map_fused(map, inputs, &output, work)?,
            None => self.map_into(map, inputs, std::slice::from_ref(&output))?,
        }
        Ok(output)
    }

    /// Evaluates a map into a new variable that is placed like its first input.
    pub fn map_alike(&mut self, map: Map, inputs: &[View], dtype: DType) -> Result<View> {
        let placement = self.like(&inputs[0])?;
        self.map(map, inputs, dtype, &placement)
    }

    /// Evaluates a map into views that are all placed alike, and may be among the inputs.
    pub fn map_into(&mut self, map: Map, inputs: &[View], outputs: &[View]) -> Result<()> {
        if outputs[0].elements() == 0 {
            return Ok(());
        }
        let work =
            outputs[0].placement().ok_or_else(|| refusal!(Internal, "a map must write one piece of one variable"))?;
        self.builder.compute(ComputeSet::new(map.name, map, work, inputs), outputs)
    }

    /// Overwrites `view` with a map of itself, as the first input, and of `others`.
    pub fn update(&mut self, map: Map, view: &View, others: &[View]) -> Result<()> {
        let view = std::slice::from_ref(view);
        self.map_into(map, &[view, others].concat(), view)
    }

    pub fn fill(&mut self, value: f64, dtype: DType, placement: &Placement) -> Result<View> {
        self.map(Map::new("fill", dtype, &[value.into()]), &[], dtype, placement)
    }

    /// The view in another type, on the same tiles; the view itself if it has that type.
    pub fn cast(&mut self, view: &View, dtype: DType) -> Result<View> {
        if view.dtype() == dtype {
            return Ok(view.clone());
        }
        self.map_alike(Map::cast(view.dtype(), dtype), std::slice::from_ref(view), dtype)
    }
}
