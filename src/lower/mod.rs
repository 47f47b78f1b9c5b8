//! PopLibs' role: the building blocks from which ops make their tile programs.

mod conv;
mod fuse;
mod grid;
mod lanes;
mod lines;
mod lookup;
mod map;
mod matmul;
mod plan;
mod planner;
mod pool;
mod product;
mod reduce;
mod slide;
mod splits;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use serde::Deserialize;
use ts_rs::TS;

pub use fuse::Mark;
pub use plan::{PinnedPlan, Plan, PlanCost};
pub use planner::{Search, Weighed};
pub use pool::Pooling;
pub use product::Product;
pub use reduce::{Statistics, Summation};
pub use slide::Slide;

use crate::error::Result;
use crate::tensor::shape::elements;
use crate::tensor::{DType, HostTensor, Spec};
use crate::tile::{Builder, Layout, Placement, Spread, Target, View};

/// A tile works through this much in about the time that a reduction across tiles takes.
const SMALL_SHARE_BYTES: u64 = 4096;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Numerics {
    /// Results agree with PyTorch and ONNX.
    #[default]
    Accurate,
    /// Ops are lowered step by step as PopART and PopLibs lower them.
    Popart,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub numerics: Numerics,
    pub partials: DType,
    pub available_memory_proportion: f64,
    pub plans: BTreeMap<String, PinnedPlan>,
}

/// What one product chooses for itself, in the place of the [`Settings`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Tuning {
    pub partials: Option<DType>,
    pub available_memory_proportion: Option<f64>,
}

/// A program under construction, and the choices that all its ops share.
pub struct Lowering {
    pub builder: Builder,
    pub settings: Settings,
    /// Where the user wants the current op's first result, if anywhere.
    pub wanted: Option<Placement>,
    /// The plan of each op that has one, by op name.
    pub plans: HashMap<String, Rc<Search>>,
    /// The op whose preference is being asked, or else the one being lowered.
    pub op_name: String,
    /// That op's.
    pub tuning: Tuning,
    pub fusion: fuse::Fusion,
    searches: HashMap<plan::Problem, Rc<Search>>,
    /// The tile set that the current op works on.
    tiles: Range<u32>,
    /// By the first tile of a set. Linear tensors start where the last one ended, so that the low tiles do not fill first.
    offsets: HashMap<u32, u32>,
}

impl Lowering {
    pub fn new(target: Target, settings: Settings) -> Self {
        Self {
            tiles: target.tile_set(0, false),
            builder: Builder::new(target),
            settings,
            wanted: None,
            plans: HashMap::new(),
            op_name: String::new(),
            tuning: Tuning::default(),
            fusion: fuse::Fusion::default(),
            searches: HashMap::new(),
            offsets: HashMap::new(),
        }
    }

    pub fn target(&self) -> &Target {
        self.builder.target()
    }

    /// The tiles on which the current op may put new variables.
    pub fn tiles(&self) -> Range<u32> {
        self.tiles.clone()
    }

    pub fn tile_count(&self) -> u64 {
        self.tiles.len() as u64
    }

    /// Makes what follows work on another tile set, and gives the one before.
    pub(crate) fn work_on(&mut self, tiles: Range<u32>) -> Range<u32> {
        std::mem::replace(&mut self.tiles, tiles)
    }

    pub fn is_popart(&self) -> bool {
        self.settings.numerics == Numerics::Popart
    }

    /// The type that sums of `dtype` are kept in.
    pub fn partials(&self, dtype: DType) -> DType {
        if dtype == DType::Float16 { self.tuning.partials.unwrap_or(self.settings.partials) } else { dtype }
    }

    /// PopLibs' linear mapping, from the tile after the last that was handed out.
    pub fn linear(&mut self, dtype: DType, shape: &[u64]) -> Placement {
        self.spread(Spread::linear(dtype), shape)
    }

    pub fn spread(&mut self, spread: Spread, shape: &[u64]) -> Placement {
        let layout = spread.layout(elements(shape), self.tiles(), self.take_turns(0));
        self.take_turns(layout.shares().len() as u32);
        Placement::dense(shape, layout)
    }

    /// The next `count` tiles in turn.
    pub fn next_tiles(&mut self, count: u64) -> Vec<u32> {
        let offset = self.take_turns(count as u32);
        self.tiles().cycle().skip(offset as usize).take(count as usize).collect()
    }

    /// Whose turn it is among the tiles, before `count` of them have had theirs.
    fn take_turns(&mut self, count: u32) -> u32 {
        let offset = self.offsets.entry(self.tiles.start).or_default();
        std::mem::replace(offset, (*offset + count) % self.tiles.len() as u32)
    }

    /// Whether a mapping's fullest tile is small, or within `imbalance` times an even share.
    pub fn is_balanced(&self, spec: &Spec, most_on_a_tile: u64, imbalance: f64) -> bool {
        let even_share = spec.elements().div_ceil(self.tile_count());
        most_on_a_tile * spec.dtype.bytes() <= SMALL_SHARE_BYTES
            || most_on_a_tile as f64 <= even_share as f64 * imbalance
    }

    /// A placement for a new variable with the same tile for each element, or else a linear one.
    pub fn like(&mut self, view: &View) -> Result<Placement> {
        let compact = view.placement().map(|placement| placement.compact()).transpose()?.flatten();
        Ok(compact.unwrap_or_else(|| self.linear(view.dtype(), view.shape())))
    }

    /// As [`Self::like`] for a view on another IPU: the same tiles of this one.
    pub fn like_on_this_ipu(&mut self, view: &View) -> Result<Placement> {
        let (like, tiles) = (self.like(view)?, self.target().tiles);
        let layout = like.layout.with_tiles(|tile| self.tiles.start / tiles * tiles + tile % tiles);
        Ok(Placement { layout: Rc::new(layout), ..like })
    }

    /// A constant of the current op, such as a scale, where PopLibs puts those.
    pub fn on_first_tile(&mut self, name: &str, data: HostTensor) -> View {
        let layout = Layout::from_runs([(data.spec().elements(), self.tiles.start)]);
        let placement = Placement::dense(&data.spec().shape, layout);
        self.builder.constant_at(name, data, &placement)
    }

    /// A constant of the current op, on the next tiles in turn.
    pub fn constant(&mut self, name: &str, data: HostTensor) -> View {
        let placement = self.linear(data.spec().dtype, &data.spec().shape);
        self.builder.constant_at(name, data, &placement)
    }

    /// Copies a view into a new variable.
    pub fn copy_to(&mut self, name: &str, view: &View, placement: &Placement) -> Result<View> {
        let copy = self.builder.variable(name, view.dtype(), placement);
        self.builder.copy(name, view, &copy)?;
        Ok(copy)
    }

    /// Copies a view into a new variable on the same tiles.
    pub fn duplicate(&mut self, view: &View) -> Result<View> {
        let placement = self.like(view)?;
        self.copy_to("copy", view, &placement)
    }

    /// A view under another shape, which is a copy where strides cannot express it simply.
    pub fn reshape(&mut self, view: &View, shape: &[u64]) -> Result<View> {
        let is_ragged = |view: &View| view.placement().is_some_and(|placement| placement.is_ragged());
        if let Some(reshaped) = view.reshape(shape).filter(|reshaped| !is_ragged(reshaped) || is_ragged(view)) {
            return Ok(reshaped);
        }
        let linear = self.linear(view.dtype(), view.shape());
        let copy = self.copy_to("rearrange", view, &linear)?;
        self.reshape(&copy, shape)
    }
}
