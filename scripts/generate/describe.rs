//! Prints the op schemas, the target's schema, and the TypeScript form of each type that crosses into JavaScript.

use std::collections::BTreeMap;

use tilescope::format::{ModelDescription, NamedSpec, Validation};
use tilescope::graph::{OpSchema, StreamKind, TileSet};
use tilescope::picture::Statistics;
use tilescope::profile::{
    Activity, ExchangeMatrix, Flow, LivenessReport, MemoryReport, Moves, OpReport, OverflowReport, PlanReport,
    Precision, Profile, ProfileComparison, Share, StepReport, TensorComparison, TensorReport, TileReport, Timeline,
    Transfers,
};
use tilescope::recipe::Recipe;
use tilescope::session::{ElementReport, Footprint, Options};
use tilescope::tile::{Mapping, Target};
use tilescope::transform::Misfit;
use tilescope::wasm::Query;
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only types with a declaration of their own have an output path.
        if T::output_path().is_none() {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        if self.by_name.insert(T::ident(&self.config), declaration).is_none() {
            T::visit_dependencies(self);
        }
    }
}

fn main() {
    let mut types = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    macro_rules! declare {
        ($($type:ty),*) => { $(types.visit::<$type>();)* };
    }
    declare!(ModelDescription, NamedSpec, Validation, OpSchema, TileSet, Mapping, Target, Options, Recipe, Query);
    declare!(Profile, Activity, OverflowReport, Statistics, StepReport, TensorReport, TileReport, Transfers);
    declare!(ExchangeMatrix, Flow, LivenessReport, MemoryReport, Moves, OpReport, PlanReport, Share, Timeline);
    declare!(StreamKind, ElementReport, Footprint, Misfit, Precision, ProfileComparison, TensorComparison);
    let types: Vec<String> = types.by_name.into_values().collect();
    let schemas: Vec<_> = tilescope::ops::registry().collect();
    println!("{}", serde_json::json!({ "types": types, "schemas": schemas, "target": Target::schema() }));
}
