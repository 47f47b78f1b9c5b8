//! How many bytes each tile needs, without the gaps that addresses leave.

use foldhash::HashMap;

use super::{Lifetime, Liveness};
use crate::tile::{Action, Program, Variable, View};

// Poplar's code generator is closed, so these sizes are estimates.
const VERTEX_CODE_BYTES: u64 = 320;
const CONTROL_BYTES_PER_STEP: u64 = 8;
const STATE_BYTES_PER_FIELD: u64 = 4;
const EXCHANGE_CODE_BYTES: u64 = 24;
const HOST_EXCHANGE_CODE_BYTES: u64 = 96;

/// All figures are by tile.
pub struct Memory {
    /// Code, stack and vertex state.
    pub overhead: Vec<u64>,
    /// Weights and constants.
    pub always_live: Vec<u64>,
    /// The most at any step, with the two above.
    pub peak: Vec<u64>,
    /// The first step at which the tile holds that much.
    pub peak_step: Vec<usize>,
    /// By function: the call at which the tile holds the most. Reports on the function's steps assume that one.
    fullest_calls: Vec<Vec<usize>>,
}

impl Memory {
    pub fn of(program: &Program, liveness: &Liveness) -> Self {
        let overhead = overhead(program);
        let mut always_live = vec![0; overhead.len()];
        let (mut born, mut dying) = (vec![Vec::new(); program.steps.len()], vec![Vec::new(); program.steps.len()]);
        for (id, lifetime) in liveness.with_visits() {
            let variable = program.variable(id);
            if lifetime == Lifetime::ALWAYS {
                variable.shares_in_bytes().for_each(|(tile, bytes)| always_live[tile] += bytes);
            } else {
                born[lifetime.first].push(variable);
                dying[lifetime.last].push(variable);
            }
        }
        let base: Vec<u64> = overhead.iter().zip(&always_live).map(|(overhead, weights)| overhead + weights).collect();
        let (mut peak, mut peak_step) = (base.clone(), vec![0; base.len()]);
        let mut callees = vec![None; program.steps.len()];
        program.call_sites.iter().for_each(|site| callees[site.before.end] = Some(site.function));
        // By function: what its callers hold while it runs.
        let mut held = vec![vec![0; base.len()]; program.functions.len()];
        let mut fullest_calls = vec![vec![usize::MAX; base.len()]; program.functions.len()];
        for function in program.callees_first().rev() {
            let mut live = function.map_or(&base, |function| &held[function]).clone();
            let steps = function.map_or(0..program.steps.len(), |function| program.functions[function].steps.clone());
            for step in steps.filter(|&step| program.steps[step].function == function) {
                for (tile, bytes) in born[step].iter().copied().flat_map(Variable::shares_in_bytes) {
                    live[tile] += bytes;
                    if live[tile] > peak[tile] {
                        (peak[tile], peak_step[tile]) = (live[tile], step);
                    }
                }
                if let Some(callee) = callees[step] {
                    for ((most, call), &bytes) in held[callee].iter_mut().zip(&mut fullest_calls[callee]).zip(&live) {
                        if bytes > *most || *call == usize::MAX {
                            (*most, *call) = (bytes, step);
                        }
                    }
                }
                let freed = dying[step].iter().copied().flat_map(Variable::shares_in_bytes);
                freed.for_each(|(tile, bytes)| live[tile] -= bytes);
            }
        }
        Self { overhead, always_live, peak, peak_step, fullest_calls }
    }

    /// Whether a lifetime covers a step, or the call that the step runs under.
    pub fn is_live(&self, program: &Program, lifetime: Lifetime, tile: usize, mut step: usize) -> bool {
        loop {
            match program.steps.get(step).and_then(|step| step.function) {
                function if function == lifetime.function => return lifetime.contains(step),
                Some(function) => step = self.fullest_calls[function][tile],
                None => return false,
            }
        }
    }
}

fn overhead(program: &Program) -> Vec<u64> {
    let (target, tiles) = (&program.target, program.target.all_tiles() as usize);
    let mut bytes = vec![target.reserved_bytes_per_tile + CONTROL_BYTES_PER_STEP * program.steps.len() as u64; tiles];
    let mut holds_code: HashMap<String, Vec<bool>> = HashMap::default();
    let layouts_of = |view: &View| view.variables().map(|id| &program.variable(id).layout).collect::<Vec<_>>();
    for step in &program.steps {
        match &step.action {
            Action::HostWrite { view, .. } | Action::HostRead { view, .. } => {
                layouts_of(view)
                    .into_iter()
                    .flat_map(|layout| layout.shares())
                    .for_each(|(tile, _)| bytes[tile as usize] += HOST_EXCHANGE_CODE_BYTES);
            }
            Action::Jump { .. } => {}
            Action::Exchange(transfers) => {
                let ends = transfers
                    .iter()
                    .flat_map(|transfer| transfer.traffic.received.iter().chain(transfer.traffic.sent.iter()));
                ends.for_each(|(tile, _)| bytes[tile] += EXCHANGE_CODE_BYTES);
            }
            Action::Compute(compute) => {
                let holds_code = holds_code.entry(compute.vertex.name()).or_insert_with(|| vec![false; tiles]);
                // Each box has a pointer for each variable, and a size.
                let state = STATE_BYTES_PER_FIELD * (step.reads().len() + step.writes().len() + 1) as u64;
                for (tile, boxes) in compute.classes.tiles() {
                    let is_new = !std::mem::replace(&mut holds_code[tile], true);
                    bytes[tile] += state * boxes.len() as u64 + if is_new { VERTEX_CODE_BYTES } else { 0 };
                }
            }
        }
    }
    bytes
}
