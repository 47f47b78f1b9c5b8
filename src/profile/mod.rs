//! Reports from a compiled program, and comparisons of values. Only the latter need a run.

mod compare;
mod inspect;
mod ipus;
mod memory;
mod moves;
mod ops;
mod overflows;
mod plans;
mod precision;
mod slices;
mod steps;
mod summary;
mod tensors;
mod traffic;
mod unsupported;

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

pub use crate::measure::deviation::{Deviation, Quantity};
pub use compare::{ProfileComparison, SavedProfile, TensorComparison, compare_profiles, compare_tensors};
use inspect::clip;
pub use inspect::{Inspector, Scope};
pub use ipus::IpuProfile;
pub use memory::{LivenessReport, MemoryReport, TileReport, VariableUse};
pub use moves::{MoveFilter, Moves};
pub use ops::OpReport;
pub use overflows::OverflowReport;
pub use plans::PlanReport;
pub use precision::{Cause, Evidence, Precision, Status};
pub use steps::{StepKind, StepReport, Timeline};
pub use tensors::{Share, TensorReport};
pub use traffic::{Activity, ExchangeMatrix, Flow, RecentPairs, Transfers};
pub use unsupported::UnsupportedOp;

use crate::compile::Compiled;
use crate::graph::{Graph, Ir, Node};
use crate::lower::Plan;
use crate::ops::{ADD, MATMUL, MAX, SUM, SUMSQUARE};
use crate::tensor::DType;
use crate::tile::{Cycles, Target};
use crate::words;

const FORMAT: &str = "tilescope-profile";
const VERSION: u32 = 1;
/// How many of the fullest tile's variables a profile lists.
const LARGEST_LISTED: usize = 8;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    #[ts(type = "\"tilescope-profile\"")]
    pub format: &'static str,
    pub version: u32,
    pub target: Target,
    /// Whether the fullest tile is within its memory, under this mapping.
    pub fits: bool,
    /// Placeholders stand in for unsupported ops, so memory and cycles are at least what is stated.
    pub lower_bound: bool,
    pub unsupported: Vec<UnsupportedOp>,
    /// The verdict in words.
    pub summary: String,
    pub notices: Vec<String>,
    /// Where IPUs or I/O tiles work at the same time, those of the longest chain of steps.
    pub cycles: Cycles,
    pub memory: MemoryProfile,
    /// Bytes received from other tiles in one run, host transfers aside.
    pub exchange_bytes: u64,
    /// What crosses between IPUs in one run. Data that several tiles of an IPU need counts once.
    pub link_bytes: u64,
    pub ipus: Vec<IpuProfile>,
    pub step_count: usize,
    pub ops: Vec<OpProfile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Fits,
    /// Each IPU's total fits it, but some tile is over its memory.
    Unbalanced,
    TooLarge,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MemoryProfile {
    pub verdict: Verdict,
    /// True when the weights alone exceed the chip, so that no mapping could fit.
    pub certain: bool,
    /// What is left on the fullest tile; negative when it is over.
    pub margin_bytes: i64,
    pub max_tile_bytes: u64,
    pub total_bytes: u64,
    pub fullest_tile: u32,
    /// The step at which the fullest tile is fullest.
    pub peak_step: usize,
    /// The largest variables on that tile at that step.
    pub largest: Vec<VariableUse>,
    /// Each tile's peak without address gaps. It includes the next two.
    pub bytes_by_tile: Vec<u64>,
    /// An estimate of code, stack and vertex state.
    pub overhead_bytes_by_tile: Vec<u64>,
    pub always_live_bytes_by_tile: Vec<u64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct OpProfile {
    pub name: String,
    pub op: &'static str,
    pub scope: Option<String>,
    /// The line of the user's program that made the op, as `file:line`.
    pub source: Option<String>,
    /// For a copy, its destination.
    pub ipu: u32,
    pub cycles: u64,
    /// Whether published figures stand behind the cycles of this kind of op.
    pub calibrated: bool,
    pub exchange_bytes: u64,
    pub plan: Option<Plan>,
    /// The op that is credited with a step in which this one's work is done too.
    pub fused_into: Option<String>,
}

/// The kinds and types of the cases in `docs/fidelity.md`.
fn is_calibrated(graph: &Graph, node: &Node) -> bool {
    let is_ipu_float = |&id: &_| matches!(graph.tensor(id).spec.dtype, DType::Float16 | DType::Float32);
    [&MATMUL, &SUM, &MAX, &SUMSQUARE, &ADD].into_iter().any(|schema| node.is(schema))
        && node.inputs.present().all(is_ipu_float)
}

impl Profile {
    pub fn new(ir: &Ir, compiled: &Compiled) -> Self {
        let program = &compiled.program;
        let idle = |(_, node): (_, &Node)| OpProfile {
            name: node.name.clone(),
            op: node.schema.name,
            scope: node.scope.clone(),
            source: node.source.clone(),
            ipu: ir.graph.location_of(node).ipu,
            cycles: 0,
            calibrated: is_calibrated(&ir.graph, node),
            exchange_bytes: 0,
            plan: compiled.plans.get(&node.name).map(|search| search.chosen.splits.plan()),
            fused_into: None,
        };
        let mut ops: Vec<OpProfile> = ir.graph.nodes().map(idle).collect();
        for step in &program.steps {
            if let Some(op) = step.op {
                for other in step.fused().iter().filter_map(|link| link.op).filter(|&other| other != op) {
                    ops[other].fused_into = Some(program.ops[op].name.clone());
                }
                ops[op].cycles += step.cycles.total * step.repeats;
                ops[op].exchange_bytes += step.exchange_bytes() * step.repeats;
            }
        }
        let memory = MemoryProfile::new(&Inspector::new(&ir.graph, compiled, &RecentPairs::default()));
        let (unsupported, ipus) = (unsupported::find(&ir.graph), ipus::by_ipu(compiled, &ops));
        Self {
            format: FORMAT,
            version: VERSION,
            target: program.target.clone(),
            fits: memory.verdict == Verdict::Fits,
            summary: summary::verdict(program, &memory, &ops, &unsupported),
            lower_bound: !unsupported.is_empty(),
            unsupported,
            notices: summary::notices(ir, compiled),
            cycles: program.cycles,
            memory,
            link_bytes: ipus.iter().map(|ipu| ipu.link_bytes).sum(),
            ipus,
            exchange_bytes: ops.iter().map(|op| op.exchange_bytes).sum(),
            step_count: program.steps.len(),
            ops,
        }
    }
}

impl MemoryProfile {
    fn new(inspector: &Inspector<'_>) -> Self {
        let Compiled { program: crate::tile::Program { target, .. }, memory, .. } = inspector.compiled;
        let max_tile_bytes = memory.peak.iter().copied().max().unwrap_or(0);
        let fullest = memory.peak.iter().position(|&bytes| bytes == max_tile_bytes).unwrap_or(0);
        let (total_bytes, chip_bytes) = (memory.peak.iter().sum(), target.bytes_per_tile * u64::from(target.tiles));
        let has_room = memory.peak.chunks(target.tiles as usize).all(|ipu| ipu.iter().sum::<u64>() <= chip_bytes);
        let mut largest = inspector.variables_on(fullest as u32, memory.peak_step[fullest], None);
        largest.truncate(LARGEST_LISTED);
        Self {
            verdict: match max_tile_bytes <= target.bytes_per_tile {
                true => Verdict::Fits,
                false if has_room => Verdict::Unbalanced,
                false => Verdict::TooLarge,
            },
            certain: memory.always_live.iter().sum::<u64>() > chip_bytes * u64::from(target.ipus),
            margin_bytes: target.bytes_per_tile as i64 - max_tile_bytes as i64,
            max_tile_bytes,
            total_bytes,
            fullest_tile: fullest as u32,
            peak_step: memory.peak_step[fullest],
            largest,
            bytes_by_tile: memory.peak.clone(),
            overhead_bytes_by_tile: memory.overhead.clone(),
            always_live_bytes_by_tile: memory.always_live.clone(),
        }
    }
}
