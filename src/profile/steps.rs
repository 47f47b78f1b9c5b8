//! The steps of a program: what each does, when, and how busy it keeps each tile.

use std::ops::Range;

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::words::{bytes, distinct, grouped, listed, plural};
use super::{Inspector, clip};
use crate::error::{Result, ensure};
use crate::tile::{Action, Category, Cycles, Jump, Route, Step, Traffic, Transfer, VariableId};

const MAX_TIMELINE_CELLS: usize = 1 << 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StepKind {
    HostWrite,
    HostRead,
    Exchange,
    /// An exchange between IPUs.
    Link,
    Compute,
    /// Enters or leaves a graph, or chooses a branch.
    Control,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct StepReport {
    pub index: usize,
    pub kind: StepKind,
    pub name: String,
    pub op: Option<String>,
    /// What the step does, in words.
    pub sentence: String,
    /// The cycle at which it begins, with all executions of each step laid end to end. Steps on other tiles may overlap it.
    pub start: u64,
    /// How often one run executes the step: 0 in the cheaper arm of a branch. The figures below are for one execution.
    pub repeats: u64,
    pub cycles: u64,
    pub parts: Cycles,
    pub exchange_bytes: u64,
    pub link_bytes: u64,
    pub host_bytes: u64,
    /// The IPUs that take part.
    pub ipus: Vec<u32>,
    /// It uses I/O tiles and no compute tile.
    pub is_on_io_tiles: bool,
    /// The tiles that compute, are written to, or are read by the host.
    pub tiles: usize,
    /// The code that a compute set runs, and the number of boxes that it is called on.
    pub vertex: Option<String>,
    pub vertices: usize,
    pub slowest_tile: Option<u32>,
    /// The mean busy cycles of all tiles over those of the slowest.
    pub balance: Option<f64>,
    /// The user's tensors that it reads and writes.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// Busy cycles with a row for each run of tiles and a column for each step, row by row.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub rows: usize,
    pub columns: usize,
    pub first_tile: usize,
    pub tiles_per_row: usize,
    pub first_step: usize,
    /// Of the row's slowest tile, in one execution.
    pub busy: Vec<u64>,
    /// That tile.
    pub slowest: Vec<u64>,
}

/// The position and the value of the first of the greatest.
pub(super) fn slowest(cycles: &[u64]) -> (usize, u64) {
    cycles.iter().copied().enumerate().fold((0, 0), |most, next| if next.1 > most.1 { next } else { most })
}

impl Inspector<'_> {
    pub fn steps(&self) -> Vec<StepReport> {
        self.compiled.program.steps.iter().enumerate().map(|(index, step)| self.report_step(index, step)).collect()
    }

    pub fn timeline(&self, max_rows: usize, tiles: Option<[usize; 2]>, steps: Option<[usize; 2]>) -> Result<Timeline> {
        ensure!(max_rows > 0, InvalidOption, "maxRows must be at least 1");
        let program = &self.compiled.program;
        let (tiles, steps): (Range<usize>, _) =
            (clip("tiles", tiles, program.target.all_tiles() as usize)?, clip("steps", steps, program.steps.len())?);
        let tiles_per_row = tiles.len().div_ceil(max_rows).max(1);
        let (rows, columns) = (tiles.len().div_ceil(tiles_per_row), steps.len());
        let cells = rows.saturating_mul(columns);
        ensure!(cells <= MAX_TIMELINE_CELLS, TooLarge, "{rows} rows of {columns} steps are too many; ask for fewer");
        let (mut busy, mut slowest_tiles) = (vec![0; cells], vec![0; cells]);
        for (column, step) in program.steps[steps.clone()].iter().enumerate() {
            for (row, cycles) in self.busy_cycles(step)[tiles.clone()].chunks(tiles_per_row).enumerate() {
                let (position, most) = slowest(cycles);
                busy[row * columns + column] = most;
                slowest_tiles[row * columns + column] = (tiles.start + row * tiles_per_row + position) as u64;
            }
        }
        let (first_tile, first_step) = (tiles.start, steps.start);
        Ok(Timeline { rows, columns, first_tile, tiles_per_row, first_step, busy, slowest: slowest_tiles })
    }

    /// By tile: the cycles of computing, copying, sending and receiving in one execution.
    pub fn busy_cycles(&self, step: &Step) -> Vec<u64> {
        let target = &self.compiled.program.target;
        let mut busy = vec![0; target.all_tiles() as usize];
        match &step.action {
            Action::Compute(compute) => {
                compute.classes.cycles(target, &*compute.vertex).for_each(|(tile, cycles)| busy[tile] = cycles);
            }
            Action::Exchange(transfers) => {
                let moved = Traffic::port_bytes(target, transfers);
                let copied = Traffic::bytes_by_tile(target, transfers, |traffic| &traffic.copied);
                for (tile, busy) in busy.iter_mut().enumerate() {
                    *busy = target.exchange_cycles(moved[tile]) + target.local_copy_cycles(copied[tile]);
                }
            }
            Action::HostWrite { .. } | Action::HostRead { .. } => {}
            Action::Jump { .. } => busy.fill(step.cycles.total),
        }
        busy
    }

    fn report_step(&self, index: usize, step: &Step) -> StepReport {
        let (kind, tiles, host_bytes) = match &step.action {
            Action::HostWrite { view, .. } => (StepKind::HostWrite, self.tiles_used(view), view.spec().bytes()),
            Action::HostRead { view, .. } => (StepKind::HostRead, self.tiles_used(view), view.spec().bytes()),
            Action::Compute(compute) => (StepKind::Compute, compute.classes.tiles().count(), 0),
            Action::Exchange(transfers) => {
                let kind = if step.link_bytes.is_empty() { StepKind::Exchange } else { StepKind::Link };
                (kind, self.tiles_written(transfers, true), 0)
            }
            Action::Jump { .. } => (StepKind::Control, self.compiled.program.target.all_tiles() as usize, 0),
        };
        let compute = if let Action::Compute(compute) = &step.action { Some(compute) } else { None };
        let busy = self.busy_cycles(step);
        let (tile, most) = slowest(&busy);
        let tensors = |ids: Vec<VariableId>| {
            distinct(ids.into_iter().filter_map(|id| self.compiled.program.variable(id).tensor.clone()))
        };
        let is_message = |id: &VariableId| self.compiled.program.variable(*id).category == Category::Message;
        StepReport {
            index,
            kind,
            name: step.name.clone(),
            op: self.op_name(step.op),
            sentence: self.sentence(step, tiles as u64),
            start: step.start,
            repeats: step.repeats,
            cycles: step.cycles.total,
            parts: step.cycles,
            exchange_bytes: step.exchange_bytes(),
            link_bytes: step.link_bytes.iter().sum(),
            host_bytes,
            ipus: step.lanes.ipus().collect(),
            is_on_io_tiles: step.lanes.is_io_alone(),
            tiles,
            vertex: compute.map(|compute| compute.vertex.name()),
            vertices: compute.map_or(0, |compute| compute.classes.tiles().map(|(_, boxes)| boxes.len()).sum()),
            slowest_tile: (most > 0).then_some(tile as u32),
            balance: (most > 0)
                .then(|| busy.iter().map(|&cycles| cycles as f64).sum::<f64>() / busy.len() as f64 / most as f64),
            reads: tensors(step.reads()),
            writes: tensors(step.writes().into_iter().filter(|id| !is_message(id)).collect()),
        }
    }

    fn tiles_written(&self, transfers: &[Transfer], with_local_copies: bool) -> usize {
        let mut is_written = vec![false; self.compiled.program.target.all_tiles() as usize];
        for Transfer { traffic, .. } in transfers {
            let copied = traffic.copied.iter().filter(|_| with_local_copies);
            traffic.received.iter().chain(copied).for_each(|(tile, _)| is_written[tile] = true);
        }
        is_written.into_iter().filter(|&written| written).count()
    }

    /// A variable as a reader knows it: by its tensor, or without its op and its component's number.
    pub(super) fn short_name(&self, id: VariableId) -> String {
        let program = &self.compiled.program;
        let variable = program.variable(id);
        variable.tensor.clone().unwrap_or_else(|| {
            let prefix = variable.op.map(|op| format!("{}/", program.ops[op].name)).unwrap_or_default();
            let name = variable.name.strip_prefix(&prefix).unwrap_or(&variable.name);
            let is_noise = |word: &&str| *word == "received" || word.parse::<u32>().is_ok();
            name.split(' ').filter(|word| !is_noise(word)).collect::<Vec<_>>().join(" ")
        })
    }

    fn names(&self, ids: impl IntoIterator<Item = VariableId>) -> String {
        listed(&distinct(ids.into_iter().map(|id| self.short_name(id))))
    }

    fn sentence(&self, step: &Step, tiles: u64) -> String {
        let (name, ending) = (&step.name, |count: u64| if count == 1 { "s" } else { "" });
        let deed = match &step.action {
            Action::HostWrite { view, .. } | Action::HostRead { view, .. } => {
                let (size, tiles) = (bytes(view.spec().bytes()), plural(tiles, "tile"));
                let is_write = matches!(step.action, Action::HostWrite { .. });
                let (verb, direction) = if is_write { ("sends", "to") } else { ("collects", "from") };
                if !step.is_stream_transfer() {
                    return format!("The host {verb} {name}, {size}, {direction} {tiles}.");
                }
                format!("the host {verb} the next slice of {name}, {size}, {direction} {tiles}")
            }
            Action::Jump { kind: Jump::Enter | Jump::Call, .. } => format!("the tiles {name}"),
            Action::Jump { kind: Jump::Return, .. } => "the tiles return to the call".to_owned(),
            Action::Jump { kind: Jump::Branch, .. } => "each tile reads the condition and takes a branch".to_owned(),
            Action::Jump { kind: Jump::Leave, .. } => "the tiles go on with its results".to_owned(),
            Action::Compute(_) => {
                let (reads, writes) = (self.names(step.reads()), self.names(step.writes()));
                let s = ending(tiles);
                format!("{} run{s} “{name}”, reading {reads} and writing {writes}", plural(tiles, "tile"))
            }
            Action::Exchange(_) if step.exchange_bytes() == 0 => {
                let (verb, own) = if tiles == 1 { ("copies", "its") } else { ("copy", "their") };
                format!("{} {verb} {} within {own} own memory", plural(tiles, "tile"), self.names(step.reads()))
            }
            Action::Exchange(transfers) => {
                let receivers = self.tiles_written(transfers, false) as u64;
                let crossing = transfers.iter().filter(|transfer| transfer.traffic.received.sum() > 0);
                let moved = self.names(crossing.flat_map(|transfer| transfer.route.sources()));
                let ipus = step.link_bytes.iter().enumerate().filter(|(_, bytes)| **bytes > 0);
                let linked =
                    format!("over the links to {}", listed(&Vec::from_iter(ipus.map(|(ipu, _)| format!("IPU {ipu}")))));
                let purpose = match transfers[0].route {
                    _ if !step.link_bytes.is_empty() => &linked,
                    Route::Copy { .. } => "to be laid out anew",
                    Route::Fetch { .. } => "for the next step to read",
                    Route::Merge { .. } => "to be combined there",
                };
                format!("{} of {moved} move to {}, {purpose}", bytes(step.exchange_bytes()), plural(receivers, "tile"))
            }
        };
        let times = match step.repeats {
            0 => ", which the totals leave out: they take each costlier branch, and no repeat of 0 passes".to_owned(),
            1 => String::new(),
            repeats => format!(", {} times", grouped(repeats)),
        };
        self.op_name(step.op).map_or_else(|| format!("{deed}{times}."), |op| format!("For {op}, {deed}{times}."))
    }
}
