//! Building a program. Exchanges are derived from where operands and work lie.

mod compute;
mod control;

use std::hash::Hash;
use std::rc::Rc;

pub use compute::{ComputeSet, Reduced};
pub use control::Callee;

use foldhash::{HashMap, HashSet};

use super::routes::Loads;
use super::view::simplify_together;
use super::{
    Action, Category, Cycles, Item, Layout, OpLabel, Placement, Program, Route, Step, Target, Topology, Traffic,
    Transfer, Upload, Variable, VariableId, View, fetch,
};
use crate::error::{Result, refusal};
use crate::tensor::{DType, HostTensor};

pub struct Builder {
    program: Program,
    /// The host writes, which come before every other step.
    prologue: Vec<Step>,
    op: Option<usize>,
    function: Option<usize>,
    layouts: HashSet<Rc<Layout>>,
    copies: HashMap<(View, Placement), Rc<Traffic>>,
    /// By the totals that all transfers of one geometry share.
    loads: HashMap<*const Traffic, Rc<Loads>>,
    summaries: compute::Summaries,
    /// Messages of steps that were taken back, whose places the next ones take.
    spare_messages: Vec<VariableId>,
}

fn remember<K: Hash + Eq, V: Clone>(cache: &mut HashMap<K, V>, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
    if let Some(known) = cache.get(&key) {
        return Ok(known.clone());
    }
    let made = make()?;
    cache.insert(key, made.clone());
    Ok(made)
}

impl Builder {
    pub fn new(target: Target) -> Self {
        Self {
            program: Program {
                target,
                ops: Vec::new(),
                variables: Vec::new(),
                steps: Vec::new(),
                body: Vec::new(),
                functions: Vec::new(),
                call_sites: Vec::new(),
                host_transfers: 1,
                uploads: Vec::new(),
                cycles: Cycles::default(),
            },
            prologue: Vec::new(),
            op: None,
            function: None,
            layouts: HashSet::default(),
            copies: HashMap::default(),
            loads: HashMap::default(),
            summaries: compute::Summaries::default(),
            spare_messages: Vec::new(),
        }
    }

    pub fn target(&self) -> &Target {
        &self.program.target
    }

    /// Gives the ops that [`Self::begin_op`] counts, and the slices of each stream.
    pub fn describe(&mut self, ops: Vec<OpLabel>, host_transfers: u64) {
        (self.program.ops, self.program.host_transfers) = (ops, host_transfers);
    }

    /// Credits the steps and variables that follow to an op, or with `None` to no op. Gives the one before.
    pub fn begin_op(&mut self, op: Option<usize>) -> Option<usize> {
        std::mem::replace(&mut self.op, op)
    }

    pub fn op_index(&self) -> Option<usize> {
        self.op
    }

    pub fn op(&self) -> Option<&OpLabel> {
        self.op.map(|op| &self.program.ops[op])
    }

    /// Steps so far, leaving out the host writes that [`Self::finish`] puts first.
    pub fn step_count(&self) -> usize {
        self.program.steps.len()
    }

    /// A temporary of the current op. `placement` must cover its layout; see [`Placement::compact`].
    pub fn variable(&mut self, name: &str, dtype: DType, placement: &Placement) -> View {
        let id = self.declare(name, dtype, placement.layout.clone(), Category::Temporary);
        let layout = self.program.variable(id).layout.clone();
        View::of_variable(id, dtype, Placement { layout, ..placement.clone() })
    }

    pub fn category(&self, variable: VariableId) -> Category {
        self.program.variable(variable).category
    }

    /// The user's tensor that a view reads, if it is one.
    pub fn tensor_of(&self, view: &View) -> Option<&str> {
        self.program.variable(view.variables().next()?).tensor.as_deref()
    }

    /// Records that the temporaries behind `view` hold one of the user's tensors.
    pub fn name_tensor(&mut self, view: &View, tensor: &str, category: Category) {
        for id in view.variables() {
            let variable = &mut self.program.variables[id.index()];
            if variable.category == Category::Temporary {
                (variable.name, variable.tensor, variable.category) =
                    (tensor.to_owned(), Some(tensor.to_owned()), category);
                variable.op = variable.op.filter(|_| category == Category::Result);
            }
        }
    }

    /// A constant of the current op.
    pub fn constant_at(&mut self, name: &str, data: HostTensor, placement: &Placement) -> View {
        let view = self.variable(name, data.spec().dtype, placement);
        view.variables().for_each(|id| self.program.variables[id.index()].category = Category::Constant);
        self.upload(name, &view, Some(data));
        view
    }

    /// Gives an always-live variable its value before the first run.
    pub fn upload(&mut self, name: &str, view: &View, data: Option<HostTensor>) {
        self.program.uploads.push(Upload { name: name.to_owned(), view: view.clone(), data });
    }

    /// Fills an input before every other step.
    pub fn host_write(&mut self, name: &str, input: usize, view: &View) {
        let cycles = Cycles::of_host_copy(self.target(), view.spec().bytes());
        let action = Action::HostWrite { input, view: view.clone() };
        self.prologue.push(Step::new(name, cycles, action));
    }

    /// Fills a view with a stream's next slice, at this place in the program.
    pub fn host_load(&mut self, name: &str, input: usize, view: &View) {
        let cycles = Cycles::of_host_copy(self.target(), view.spec().bytes());
        self.push(name, cycles, Action::HostWrite { input, view: view.clone() });
    }

    pub fn host_read(&mut self, name: &str, output: usize, view: &View) {
        let cycles = Cycles::of_host_copy(self.target(), view.spec().bytes());
        self.push(name, cycles, Action::HostRead { output, view: view.clone() });
    }

    /// Copies between views of one type and shape that do not overlap.
    pub fn copy(&mut self, name: &str, from: &View, to: &View) -> Result<()> {
        self.copy_all(name, vec![(from.clone(), to.clone())])
    }

    /// Copies from the first view of each pair to the second in one step, so none may read what another writes.
    pub fn copy_all(&mut self, name: &str, pairs: Vec<(View, View)>) -> Result<()> {
        let mut transfers = Vec::new();
        for (mut from, mut to) in pairs.into_iter().filter(|(_, to)| to.elements() > 0) {
            simplify_together(&mut [&mut from, &mut to], &mut [], &[], None);
            let destination =
                to.placement().ok_or_else(|| refusal!(Internal, "a copy must write one piece of one variable"))?;
            let tiles = self.program.target.all_tiles();
            let traffic = remember(&mut self.copies, (from.geometry(), destination.clone()), || {
                Ok(Rc::new(fetch::copy_traffic(&from, &destination.fragments()?, tiles)?))
            })?;
            transfers.push(Transfer { dtype: to.dtype(), traffic, route: Route::Copy { from, to } });
        }
        self.exchange(name, transfers)
    }

    pub fn finish(self) -> Program {
        let Self { mut program, prologue, .. } = self;
        program.prepend(prologue);
        program.count_repeats();
        program.lay_out_in_time();
        program
    }

    fn declare(&mut self, name: &str, dtype: DType, layout: Rc<Layout>, category: Category) -> VariableId {
        let layout = self.layouts.get(&layout).cloned().unwrap_or(layout);
        self.layouts.insert(layout.clone());
        let name = self.op().map_or_else(|| name.to_owned(), |op| format!("{}/{name}", op.name));
        self.program.variables.push(Variable { name, dtype, layout, category, tensor: None, op: self.op });
        VariableId::new(self.program.variables.len() - 1)
    }

    fn exchange(&mut self, name: &str, transfers: Vec<Transfer>) -> Result<()> {
        if transfers.is_empty() {
            return Ok(());
        }
        let mut loads = Loads::default();
        for transfer in &transfers {
            if self.target().exchange == Topology::Mesh || self.spans_ipus(&transfer.route) {
                let find = || Loads::of(&self.program.target, &transfer.route).map(Rc::new);
                loads.add(&*remember(&mut self.loads, Rc::as_ptr(&transfer.traffic), find)?, transfer.dtype.bytes());
            }
        }
        let cycles = Cycles::of_exchange(self.target(), &transfers, &loads);
        let step = self.push(name, cycles, Action::Exchange(transfers));
        if loads.arriving.iter().any(|&bytes| bytes > 0) {
            step.link_bytes = loads.arriving;
        }
        Ok(())
    }

    fn spans_ipus(&self, route: &Route) -> bool {
        let variables = route.sources().into_iter().chain(route.destination());
        let mut ipus = variables.flat_map(|id| {
            let mut shares = self.program.variable(id).layout.shares();
            [shares.next(), shares.next_back()].into_iter().flatten().map(|(tile, _)| tile / self.target().tiles)
        });
        ipus.next().is_some_and(|first| ipus.any(|ipu| ipu != first))
    }

    fn push(&mut self, name: &str, cycles: Cycles, action: Action) -> &mut Step {
        let index = self.program.steps.len();
        self.program.body.push(Item::Step(index));
        self.program.steps.push(Step { op: self.op, function: self.function, ..Step::new(name, cycles, action) });
        &mut self.program.steps[index]
    }
}
