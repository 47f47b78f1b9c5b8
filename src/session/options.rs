//! The options of a session, as files and callers give them.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use ts_rs::TS;

use crate::error::{Code, Result, ensure};
use crate::json;
use crate::lower::{Numerics, PinnedPlan, Settings};
use crate::tensor::DType;
use crate::tensor::float16::Overflow;
use crate::tile::Target;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(rename = "SessionOptions", optional_fields)]
pub struct Options {
    /// A built-in target, or the fields that differ from the one it names (Mk2 otherwise).
    #[ts(type = "\"mk1\" | \"mk2\" | \"bow\" | Partial<import(\"./Target.js\").Target>", optional)]
    pub target: Option<Value>,
    /// Tiles per IPU; the target's own by default.
    pub tiles: Option<u32>,
    /// Up to 16. By default the target's, or as many as the graph's ops name. A graph that names none is split over them.
    pub ipus: Option<u32>,
    pub numerics: Option<Numerics>,
    /// The type of the accumulators of float16 ops.
    #[ts(type = "\"float16\" | \"float32\"", optional)]
    pub partials: Option<DType>,
    /// What a float16 overflow gives; by default what `numerics` implies.
    pub overflow: Option<Overflow>,
    /// Rounds each float16 result up or down by chance, so that it is right on average.
    pub stochastic_rounding: Option<bool>,
    /// The seed of those draws; 0 by default.
    pub rounding_seed: Option<u32>,
    /// The share of a tile that a plan's temporaries may take.
    pub available_memory_proportion: Option<f64>,
    /// Splits to use instead of the planner's, by op name.
    #[serde(default, deserialize_with = "pinned_plans")]
    pub plans: Option<BTreeMap<String, PinnedPlan>>,
    pub allow_out_of_memory: Option<bool>,
}

fn pinned_plans<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<BTreeMap<String, PinnedPlan>>, D::Error> {
    let plans = Option::<BTreeMap<String, json::Object<PinnedPlan>>>::deserialize(deserializer)?;
    Ok(plans.map(|plans| plans.into_iter().map(|(name, plan)| (name, plan.0)).collect()))
}

impl Options {
    pub fn from_json(options: &Value) -> Result<Self> {
        ensure!(options.is_object(), InvalidOption, "the session options must be an object");
        json::convert(options, Code::InvalidOption, "the session options")
    }

    /// These options, with `defaults` for those that are not set.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            target: self.target.or(defaults.target),
            tiles: self.tiles.or(defaults.tiles),
            ipus: self.ipus.or(defaults.ipus),
            numerics: self.numerics.or(defaults.numerics),
            partials: self.partials.or(defaults.partials),
            overflow: self.overflow.or(defaults.overflow),
            stochastic_rounding: self.stochastic_rounding.or(defaults.stochastic_rounding),
            rounding_seed: self.rounding_seed.or(defaults.rounding_seed),
            available_memory_proportion: self.available_memory_proportion.or(defaults.available_memory_proportion),
            plans: self.plans.or(defaults.plans),
            allow_out_of_memory: self.allow_out_of_memory.or(defaults.allow_out_of_memory),
        }
    }

    pub fn target(&self) -> Result<Target> {
        let mut target = self.target.as_ref().map_or_else(|| Ok(Target::mk2()), Target::from_json)?;
        target.tiles = self.tiles.unwrap_or(target.tiles);
        target.ipus = self.ipus.unwrap_or(target.ipus);
        target.check()?;
        Ok(target)
    }

    /// A target of one IPU describes the chip, and leaves their number to the graph.
    pub(super) fn gives_ipus(&self) -> bool {
        self.ipus.is_some() || self.target.as_ref().is_some_and(|target| target["ipus"].as_f64() > Some(1.0))
    }

    pub fn settings(&self) -> Result<Settings> {
        let partials = self.partials.unwrap_or(DType::Float32);
        let is_allowed = matches!(partials, DType::Float16 | DType::Float32);
        ensure!(is_allowed, InvalidOption, "session option partials must be float16 or float32, found {partials}");
        let proportion = self.available_memory_proportion.unwrap_or(0.6);
        ensure!(
            (0.0..=1.0).contains(&proportion),
            InvalidOption,
            "session option availableMemoryProportion must be from 0 to 1, found {proportion}"
        );
        Ok(Settings {
            numerics: self.numerics.unwrap_or_default(),
            partials,
            available_memory_proportion: proportion,
            plans: self.plans.clone().unwrap_or_default(),
        })
    }

    /// The seed, if rounding is stochastic.
    pub(super) fn dither_seed(&self) -> Option<u32> {
        (self.stochastic_rounding == Some(true)).then(|| self.rounding_seed.unwrap_or(0))
    }

    pub fn overflow(&self) -> Overflow {
        self.overflow.unwrap_or(match self.numerics.unwrap_or_default() {
            Numerics::Accurate => Overflow::Infinity,
            Numerics::Popart => Overflow::Saturate,
        })
    }
}
