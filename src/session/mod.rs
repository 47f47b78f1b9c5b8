//! The engine's front door: compile a graph once, then run and inspect it.

mod options;
mod placing;
mod probes;
mod reference;
mod results;
mod run;

use std::collections::HashMap;

pub use options::Options;
pub use results::ElementReport;
pub use run::{Footprint, RunOptions, Watch};

use crate::compile::{Compiled, Schedule};
use crate::error::Result;
use crate::graph::{Graph, Ir, TensorId};
use crate::profile::{Inspector, Profile, Quantity, RecentPairs};
use crate::sim::Simulator;
use crate::tensor::HostTensor;
use crate::tensor::float16::Overflow;

pub struct Session {
    graph: Graph,
    compiled: Compiled,
    profile: Profile,
    overflow: Overflow,
    rounding_seed: Option<u32>,
    allow_out_of_memory: bool,
    /// Made at the first run, so that a profile costs no tile memory.
    simulator: Option<Simulator>,
    state: run::State,
    probed: HashMap<TensorId, HostTensor>,
    /// The comparison with float64, if the last run asked for one.
    study: Option<reference::Study>,
    recent: Vec<((TensorId, Quantity), HostTensor)>,
    recent_pairs: RecentPairs,
}

impl Session {
    /// Compiles a snapshot of `ir`. This succeeds for a graph that does not fit.
    ///
    /// Options that are not set come from the `session` of the graph's file.
    pub fn new(ir: &Ir, options: Options) -> Result<Self> {
        Self::in_order(ir, Schedule::of(&ir.graph), options)
    }

    fn in_order(ir: &Ir, schedule: Schedule, options: Options) -> Result<Self> {
        let defaults = ir.session.as_ref().map(Options::from_json).transpose()?;
        let options = options.or(defaults.unwrap_or_default());
        let target = placing::suit(options.target()?, &ir.graph, options.gives_ipus())?;
        let may_save_memory = options.available_memory_proportion.is_none();
        let (ir, compiled) = placing::place(ir, schedule, target, options.settings()?, may_save_memory)?;
        // Every Rust test thereby runs the verifier on every program that it compiles.
        if cfg!(debug_assertions) {
            compiled.verify()?;
        }
        Ok(Self {
            profile: Profile::new(&ir, &compiled),
            graph: ir.graph,
            compiled,
            overflow: options.overflow(),
            rounding_seed: options.dither_seed(),
            allow_out_of_memory: options.allow_out_of_memory.unwrap_or(false),
            simulator: None,
            state: run::State::Idle,
            probed: HashMap::new(),
            study: None,
            recent: Vec::new(),
            recent_pairs: RecentPairs::default(),
        })
    }

    /// The graph as it was compiled, with the copies of an automatic split.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn compiled(&self) -> &Compiled {
        &self.compiled
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The tile program as text.
    pub fn program(&self) -> String {
        self.compiled.program.to_string()
    }

    /// Detail on steps, tiles and mappings, none of which needs a run.
    pub fn inspector(&self) -> Inspector<'_> {
        Inspector::new(&self.graph, &self.compiled, &self.recent_pairs)
    }
}
