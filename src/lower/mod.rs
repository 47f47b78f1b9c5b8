//! PopLibs' role: the building blocks from which ops make their tile programs.

mod conv;
mod fuse;
mod grid;
mod lanes;
mod lines;
mod lookup;
mod map;
mod matmul;
mod planner;
mod pool;
mod product;
mod reduce;
mod slide;
mod splits;

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use ts_rs::TS;

pub use lanes::resized;
pub use planner::{PinnedPlan, Plan};
pub use pool::Pooling;
pub use product::Product;
pub use reduce::{Statistics, Summation};
pub use slide::Slide;

use crate::error::Result;
use crate::tensor::shape::elements;
use crate::tensor::{DType, HostTensor, Spec};
use crate::tile::{Builder, Placement, Spread, Target, View};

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

/// A program under construction, and the choices that all its ops share.
pub struct Lowering {
    pub builder: Builder,
    pub settings: Settings,
    /// Where the user wants the current op's first result, if anywhere.
    pub wanted: Option<Placement>,
    /// The plan of each op that has one, by op name.
    pub plans: HashMap<String, Plan>,
    /// The op whose preference is being asked, or else the one being lowered.
    pub op_name: String,
    pub fusion: fuse::Fusion,
    searches: HashMap<planner::Problem, planner::Splits>,
    /// Linear tensors start where the last one ended, so that the low tiles do not fill first.
    next_tile: u32,
}

impl Lowering {
    pub fn new(target: Target, settings: Settings) -> Self {
        Self {
            builder: Builder::new(target),
            settings,
            wanted: None,
            plans: HashMap::new(),
            op_name: String::new(),
            fusion: fuse::Fusion::default(),
            searches: HashMap::new(),
            next_tile: 0,
        }
    }

    pub fn target(&self) -> &Target {
        self.builder.target()
    }

    pub fn is_popart(&self) -> bool {
        self.settings.numerics == Numerics::Popart
    }

    /// The type that sums of `dtype` are kept in.
    pub fn partials(&self, dtype: DType) -> DType {
        if dtype == DType::Float16 { self.settings.partials } else { dtype }
    }

    /// PopLibs' linear mapping, from the tile after the last that was handed out.
    pub fn linear(&mut self, dtype: DType, shape: &[u64]) -> Placement {
        self.spread(Spread::linear(dtype), shape)
    }

    pub fn spread(&mut self, spread: Spread, shape: &[u64]) -> Placement {
        let tiles = self.target().tiles;
        let layout = spread.layout(elements(shape), tiles, self.next_tile);
        self.next_tile = (self.next_tile + layout.shares().len() as u32) % tiles;
        Placement::dense(shape, layout)
    }

    /// The next `count` tiles in turn.
    pub fn next_tiles(&mut self, count: u64) -> Vec<u32> {
        let (first, tiles) = (self.next_tile, self.target().tiles);
        self.next_tile = (first + count as u32) % tiles;
        (first..first + count as u32).map(|tile| tile % tiles).collect()
    }

    /// Whether a mapping's fullest tile is small, or within `imbalance` times an even share.
    pub fn is_balanced(&self, spec: &Spec, most_on_a_tile: u64, imbalance: f64) -> bool {
        let even_share = spec.elements().div_ceil(self.target().tiles.into());
        most_on_a_tile * spec.dtype.bytes() <= SMALL_SHARE_BYTES
            || most_on_a_tile as f64 <= even_share as f64 * imbalance
    }

    /// A placement for a new variable with the same tile for each element, or else a linear one.
    pub fn like(&mut self, view: &View) -> Result<Placement> {
        let compact = view.placement().map(|placement| placement.compact()).transpose()?.flatten();
        Ok(compact.unwrap_or_else(|| self.linear(view.dtype(), view.shape())))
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
