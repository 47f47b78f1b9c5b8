//! From an op graph to a tile program, with each variable's lifetime and each tile's memory.
//!
//! This is the first stage of compiling. It needs shapes only, and no weights.

mod lower_calls;
mod lower_graph;
mod place;
mod schedule;

use std::collections::HashMap;
use std::rc::Rc;

use lower_graph::LoweredTensor;
pub use place::tile_set;
pub use schedule::Schedule;

use crate::error::{Result, ensure, refusal};
use crate::graph::{Aliases, Graph, NodeId, TensorId};
use crate::lower::{Search, Settings};
use crate::storage::{Allocation, Liveness, Memory};
use crate::tile::{Program, Target, VariableId, View};

pub struct Compiled {
    pub program: Program,
    pub liveness: Liveness,
    pub memory: Memory,
    /// By op name.
    pub plans: HashMap<String, Rc<Search>>,
    pub schedule: Schedule,
    tensors: Vec<LoweredTensor>,
    /// By op: its own steps, without those of the graphs that it calls.
    op_steps: Vec<Vec<usize>>,
}

pub fn compile(graph: &Graph, target: Target, settings: Settings) -> Result<Compiled> {
    compile_in_order(graph, Schedule::of(graph), target, settings)
}

pub fn compile_in_order(graph: &Graph, schedule: Schedule, target: Target, settings: Settings) -> Result<Compiled> {
    let is_planned = |name: &str| graph.find_node(name).is_some_and(|id| graph.node(id).schema.is_planned);
    if let Some(name) = settings.plans.keys().find(|name| !is_planned(name)) {
        return Err(refusal!(InvalidOption, "plans names \"{name}\", which is no matmul or convolution of the graph")
            .at_path(format!("plans.{name}")));
    }
    graph.check_locations()?;
    let aliases = Aliases::of(graph);
    aliases.check_order(graph)?;
    let lower_graph::Lowered { program, plans, tensors } =
        lower_graph::lower(graph, &aliases, &schedule, target, settings)?;
    check_totals(graph, &program)?;
    let liveness = Liveness::of(&program);
    let mut op_steps = vec![Vec::new(); program.ops.len()];
    for (index, step) in program.steps.iter().enumerate() {
        step.op.inspect(|&op| op_steps[op].push(index));
    }
    Ok(Compiled { memory: Memory::of(&program, &liveness), program, liveness, plans, schedule, tensors, op_steps })
}

/// Refuses a program whose cycles or traffic a profile could not state exactly.
fn check_totals(graph: &Graph, program: &Program) -> Result<()> {
    let (mut cycles, mut bytes) = (0u64, 0u64);
    for step in &program.steps {
        cycles = cycles.saturating_add(step.cycles.total.saturating_mul(step.repeats));
        bytes = bytes.saturating_add(step.exchange_bytes().saturating_mul(step.repeats));
        if cycles.max(bytes) >= 1 << f64::MANTISSA_DIGITS {
            let error =
                refusal!(TooLarge, "by step \"{}\" a run would take 2^53 cycles or exchange 2^53 bytes", step.name);
            return Err(step.op.map_or_else(|| error.clone(), |op| graph.blame(NodeId::new(op), error.clone())));
        }
    }
    ensure!(program.length() < 1 << f64::MANTISSA_DIGITS, TooLarge, "a run could take 2^53 steps");
    Ok(())
}

impl Compiled {
    pub fn view(&self, tensor: TensorId) -> &View {
        &self.tensors[tensor.index()].view
    }

    /// False for a tensor of a graph that nothing calls, whose view is zeros.
    pub fn has(&self, tensor: TensorId) -> bool {
        self.tensors[tensor.index()].exists
    }

    /// The step of its own graph that completes a tensor's value, if any does. Its memory may be reused after that.
    pub fn last_write(&self, tensor: TensorId) -> Option<usize> {
        let LoweredTensor { view, ready, entry, .. } = &self.tensors[tensor.index()];
        view.variables().filter_map(|variable| self.liveness.last_write_before(variable, *ready)).chain(*entry).max()
    }

    /// The variables of a joined tensor that are gone by its last write, each with the step that completes it.
    ///
    /// Nothing keeps a piece alive that no later step reads.
    pub fn passing_parts(&self, tensor: TensorId) -> Vec<(VariableId, usize)> {
        let LoweredTensor { view, ready, entry, .. } = &self.tensors[tensor.index()];
        let (last, mut parts) = (self.last_write(tensor), Vec::new());
        for variable in view.variables().filter(|&variable| view.variables().any(|other| other != variable)) {
            let lasts = self.liveness.lifetime(variable).zip(last).is_some_and(|(life, last)| life.contains(last));
            let part = self.liveness.last_write_before(variable, *ready).max(*entry).map(|step| (variable, step));
            parts.extend(part.filter(|part| !lasts && !parts.contains(part)));
        }
        parts
    }

    pub fn steps_of(&self, op: usize) -> &[usize] {
        &self.op_steps[op]
    }

    /// Gives every variable its address on every tile.
    pub fn allocate(&self) -> Allocation {
        Allocation::of(&self.program, &self.liveness, 0..self.program.target.all_tiles())
    }

    /// Checks the program's invariants, and that no two live variables overlap.
    pub fn verify(&self) -> Result<()> {
        self.program.verify()?;
        self.allocate().verify(&self.program)
    }
}
