//! Executes a tile program, superstep by superstep. It knows nothing of ops.
//!
//! Each tile has its own stretch of one arena, as long as the most that it ever holds. A vertex
//! is handed that stretch alone, and only the copies of an exchange cross from one to another.

mod calls;
mod copies;
mod exchange;
mod flow;
mod host;
mod memory;
mod patterns;
mod probe;
mod steps;
mod waves;

use std::ops::Range;

use copies::Cursor;
use flow::Flow;
pub use host::{Host, MemoryHost};
use host::{HostCopy, Slice};
use memory::TileMemories;
pub use memory::zeroed;
use steps::{Executable, Expander};

use foldhash::HashMap;

use crate::error::{Result, ensure, refusal};
use crate::sort::Sort;
use crate::storage::Allocation;
use crate::tensor::HostTensor;
use crate::tensor::float16::Overflow;
use crate::tile::{Action, Context, Dither, FirstOverflow, Jump, Program, Step, VariableId, View};

/// The largest allocation in WebAssembly. Native builds keep to the same limit, so that they agree.
pub const MAX_BYTES: u64 = i32::MAX as u64;
const DEFAULT_STEP_BUDGET: usize = 768 << 20;

pub struct Simulator {
    memories: TileMemories,
    steps: Vec<Option<Executable>>,
    expander: Expander,
    /// The bytes left for keeping expanded steps. Those beyond it are expanded on every run.
    pub step_budget: usize,
    /// By step; see [`waves`].
    joins_previous: Vec<bool>,
    /// By step: the most that it writes on a tile.
    written_bytes: Vec<u64>,
    flow: Flow,
    /// By step; see [`Self::pause_after`].
    pauses: Vec<bool>,
    /// The next slice of each stream, by whether it is an output and by its number.
    slices: HashMap<(bool, usize), u64>,
    context: Context,
    /// Makes vertices round float16 stochastically.
    pub rounding_seed: Option<u32>,
    finished_runs: u64,
    /// By step: the draws of its latest execution.
    dithers: Vec<Option<Dither>>,
    /// The step and the link of each fused result that has no memory.
    unstored: HashMap<VariableId, (usize, usize)>,
    /// By step, and then by link.
    overflows: Vec<Vec<FirstOverflow>>,
    overflows_by_tile: Vec<u64>,
    /// Where in the arena a run changes variables that outlive it, and what was there before.
    persistent: Vec<Range<usize>>,
    saved: Vec<u8>,
    /// Holds a tensor whose pieces are too short to go to or from the host one by one.
    staging: Vec<u64>,
}

fn upload(memories: &mut TileMemories, view: &View, data: &HostTensor, staging: &mut Vec<u64>) -> Result<()> {
    let mut host = MemoryHost { inputs: vec![data.bytes()], outputs: Vec::new() };
    let copy = HostCopy::new(memories, view, true, staging)?;
    copy.write(memories.bytes_mut(), &mut Cursor::default(), &mut host, 0, staging);
    Ok(())
}

impl Simulator {
    /// Makes the tiles' memories, and uploads the variables and constants.
    pub fn new(program: &Program, allocation: Allocation, overflow: Overflow) -> Result<Self> {
        Self::check_data(program)?;
        let mut memories = TileMemories::new(allocation)?;
        let (mut staging, mut expander) = (Vec::new(), Expander::default());
        for (view, data) in program.uploads.iter().filter_map(|upload| Some((&upload.view, upload.data.as_ref()?))) {
            upload(&mut memories, view, data, &mut staging)?;
        }
        // Whether a host copy can go tile by tile is known only once it is expanded.
        let expand_host_copy = |(index, step): (usize, &Step)| {
            let is_host_copy = matches!(step.action, Action::HostWrite { .. } | Action::HostRead { .. });
            is_host_copy.then(|| Executable::expand(program, index, &memories, &mut expander, &mut staging)).transpose()
        };
        let steps: Vec<_> = program.steps.iter().enumerate().map(expand_host_copy).collect::<Result<_>>()?;
        let mut updated: Vec<_> = program
            .steps
            .iter()
            .flat_map(Step::writes)
            .filter(|&id| program.variable(id).category.is_always_live())
            .collect();
        updated.order();
        updated.dedup();
        let persistent: Vec<Range<usize>> = updated.into_iter().flat_map(|id| memories.ranges(program, id)).collect();
        let persistent_bytes = persistent.iter().map(|range| range.len() as u64).sum();
        Ok(Self {
            saved: zeroed("a copy of the variables that a run changes", persistent_bytes)?,
            persistent,
            joins_previous: waves::joins_previous(program, &memories, |step| {
                !program.steps[step].is_stream_transfer() && steps[step].as_ref().is_none_or(Executable::is_by_tile)
            }),
            step_budget: DEFAULT_STEP_BUDGET,
            memories,
            steps,
            expander,
            written_bytes: program.steps.iter().map(|step| waves::written_bytes(program, step)).collect(),
            flow: Flow::new(program),
            pauses: vec![false; program.steps.len()],
            slices: HashMap::default(),
            context: Context { overflow, ..Context::default() },
            rounding_seed: None,
            finished_runs: 0,
            dithers: vec![None; program.steps.len()],
            unstored: probe::unstored(program),
            overflows: vec![Vec::new(); program.steps.len()],
            overflows_by_tile: vec![0; program.target.all_tiles() as usize],
            staging,
        })
    }

    /// Refuses a program with a variable that has no values.
    pub fn check_data(program: &Program) -> Result<()> {
        let Some(upload) = program.uploads.iter().find(|upload| upload.data.is_none()) else { return Ok(()) };
        Err(refusal!(MissingData, "it has no data, so the graph can be compiled but not run").in_tensor(&upload.name))
    }

    /// Refuses to hold more than the host can.
    pub fn check_host_bytes(what: &str, bytes: u64) -> Result<()> {
        ensure!(
            bytes <= MAX_BYTES,
            TooLarge,
            "{what} would take {bytes} bytes of this computer's memory, and a run may take {MAX_BYTES}"
        );
        Ok(())
    }

    pub fn start(&mut self) {
        self.finished_runs += u64::from(self.position() == self.length());
        self.flow.restart();
        self.pauses.fill(false);
        self.slices.clear();
        self.overflows.iter_mut().for_each(Vec::clear);
        self.overflows_by_tile.fill(0);
        self.saved.clear();
        for range in &self.persistent {
            self.saved.extend_from_slice(&self.memories.bytes_mut()[range.clone()]);
        }
    }

    /// Puts the variables back as they were at [`Self::start`].
    pub fn cancel(&mut self) {
        let mut saved = &self.saved[..];
        for range in &self.persistent {
            let bytes;
            (bytes, saved) = saved.split_at(range.len());
            self.memories.bytes_mut()[range.clone()].copy_from_slice(bytes);
        }
        self.flow.restart();
    }

    pub fn position(&self) -> u64 {
        self.flow.position
    }

    /// The position at the end of a run, whichever branches it takes.
    pub fn length(&self) -> u64 {
        self.flow.length
    }

    /// Makes this run stop after each execution of a step that is in the last pass of its repeats.
    pub fn pause_after(&mut self, step: usize) {
        self.pauses[step] = true;
    }

    /// Executes steps until the position has reached `stop`, or up to a pause, whose step it then gives.
    ///
    /// `program` is the one given to [`Self::new`].
    pub fn run_to(&mut self, program: &Program, stop: u64, host: &mut dyn Host) -> Result<Option<usize>> {
        let (stop, tiles) = (stop.min(self.length()), self.memories.tiles());
        let mut cursors = Vec::new();
        while self.flow.position < stop {
            let Some(first) = self.flow.upcoming().next() else { break };
            let is_last_pass = self.flow.is_last_pass();
            let pauses = |step: usize| is_last_pass && self.pauses[step];
            let following = self.flow.upcoming().skip(1).zip(first + 1..).zip(self.flow.position + 1..stop);
            let joins = |&((next, step), _): &_| next == step && self.joins_previous[step] && !pauses(step - 1);
            let last = first + following.take_while(joins).count();
            let pauses = pauses(last);

            cursors.clear();
            cursors.resize(last + 1 - first, Cursor::default());
            let beyond_budget = self.expand(program, first..last + 1)?;
            self.context.iteration = self.flow.iteration();
            if let Some(run) = self.rounding_seed.map(|seed| Dither::new(seed).at(self.finished_runs)) {
                let executions = (first..=last).zip(self.flow.position..);
                executions.for_each(|(step, position)| self.dithers[step] = Some(run.at(position)));
            }
            let mut host = Slice { start: self.next_slice(program, first), host };
            let group = if last == first { tiles } else { waves::tiles_at_once(&self.written_bytes[first..=last]) };
            for tiles_done in (1..=tiles.div_ceil(group)).map(|groups| tiles.min(groups * group)) {
                (first..).zip(&mut cursors).for_each(|(step, next)| self.execute(step, next, tiles_done, &mut host));
            }
            beyond_budget.into_iter().for_each(|step| self.steps[step] = None);
            let condition = self.condition(&program.steps[last]);
            self.flow.advance(cursors.len(), condition);
            if pauses {
                return Ok(Some(last));
            }
        }
        Ok(None)
    }

    /// The byte of the host's array at which a step begins. A transfer of a stream moves on to its next slice.
    fn next_slice(&mut self, program: &Program, step: usize) -> usize {
        let (stream, view) = match &program.steps[step].action {
            _ if !program.steps[step].is_stream_transfer() => return 0,
            Action::HostWrite { input, view } => ((false, *input), view),
            Action::HostRead { output, view } => ((true, *output), view),
            _ => return 0,
        };
        let next = self.slices.entry(stream).or_default();
        (std::mem::replace(next, (*next + 1) % program.host_transfers) * view.spec().bytes()) as usize
    }

    /// What a branch step finds. Every tile has the same copy.
    fn condition(&mut self, step: &Step) -> bool {
        let Action::Jump { kind: Jump::Branch, variables } = &step.action else { return false };
        let address = self.memories.allocation.address(variables[0], 0);
        self.memories.tile_mut(0)[address as usize] != 0
    }

    /// Expands those of `steps` that need it, and gives the ones that there is no room to keep.
    fn expand(&mut self, program: &Program, steps: Range<usize>) -> Result<Vec<usize>> {
        let mut beyond_budget = Vec::new();
        for step in steps {
            if self.steps[step].is_none() {
                let expanded =
                    Executable::expand(program, step, &self.memories, &mut self.expander, &mut self.staging)?;
                match self.step_budget.checked_sub(expanded.bytes()) {
                    Some(left) => self.step_budget = left,
                    None => beyond_budget.push(step),
                }
                self.steps[step] = Some(expanded);
            }
        }
        Ok(beyond_budget)
    }

    /// Executes what is left of a step on the tiles below `end_tile`.
    fn execute(&mut self, step: usize, next: &mut Cursor, end_tile: u32, host: &mut dyn Host) {
        let (end, staging) = (self.memories.tile_start(end_tile), &mut self.staging);
        let arena = self.memories.bytes_mut();
        let Some(executable) = &self.steps[step] else { return };
        match executable {
            Executable::HostWrite(input, copy) => copy.write(&mut arena[..end], next, host, *input, staging),
            Executable::HostRead(output, copy) => copy.read(&arena[..end], next, host, *output, staging),
            Executable::Jump => {}
            Executable::Exchange(copies) => copies.run_within(arena, next, end),
            Executable::Compute(vertex, calls) => {
                std::mem::swap(&mut self.context.overflows, &mut self.overflows[step]);
                calls.for_each(&mut next.item, end_tile, |task| {
                    (self.context.tile, self.context.overflows_on_tile) = (task.tile, 0);
                    self.context.dither = self.dithers[step].map(|dither| dither.at(task.tile.into()));
                    vertex.run(self.memories.tile_mut(task.tile), task, &mut self.context);
                    self.overflows_by_tile[task.tile as usize] += self.context.overflows_on_tile;
                });
                std::mem::swap(&mut self.context.overflows, &mut self.overflows[step]);
            }
        }
    }

    /// Gives an always-live variable a new value.
    pub fn write(&mut self, view: &View, data: &HostTensor) -> Result<()> {
        upload(&mut self.memories, view, data, &mut self.staging)
    }

    pub fn overflows_by_tile(&self) -> &[u64] {
        &self.overflows_by_tile
    }

    /// The float16 overflows of the current or last run, by step and then by link.
    pub fn overflows(&self) -> &[Vec<FirstOverflow>] {
        &self.overflows
    }
}
