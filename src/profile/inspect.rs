//! Detail on demand: the steps of a program, and what one tile holds.

use std::cmp::Reverse;

use serde::Serialize;
use ts_rs::TS;

use crate::compile::{Allocation, Compiled};
use crate::error::{Result, ensure};
use crate::graph::Graph;
use crate::tile::{Action, Category, FirstOverflow, Program, Step};

pub struct Inspector<'a> {
    pub(super) graph: &'a Graph,
    pub(super) compiled: &'a Compiled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StepKind {
    HostWrite,
    HostRead,
    Exchange,
    Compute,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct StepReport {
    pub index: usize,
    pub kind: StepKind,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    /// How often one run executes the step. The figures below are for one execution.
    pub repeats: u64,
    pub cycles: u64,
    pub exchange_bytes: u64,
    /// The tiles that compute, are written to, or are read by the host.
    pub tiles: usize,
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct VariableUse {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tensor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    pub category: Category,
    pub bytes: u64,
    /// Counted from the start of the tile's data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TileReport {
    pub tile: u32,
    pub step: usize,
    /// The variables and the overhead together.
    pub bytes: u64,
    pub overhead_bytes: u64,
    /// The largest first.
    pub variables: Vec<VariableUse>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct OverflowReport {
    pub op: String,
    pub count: u64,
    /// Where the first one was: its tile, and its row-major index among its step's results.
    pub tile: u32,
    pub index: u64,
}

impl OverflowReport {
    pub fn by_op(program: &Program, by_step: &[FirstOverflow]) -> Vec<Self> {
        let mut reports: Vec<Self> = Vec::new();
        for (step, &FirstOverflow { count, tile, index }) in
            program.steps.iter().zip(by_step).filter(|(_, found)| found.count > 0)
        {
            let op = step.op.map_or(&step.name, |op| &program.ops[op].name);
            match reports.last_mut().filter(|report| report.op == *op) {
                Some(report) => report.count += count,
                None => reports.push(Self { op: op.clone(), count, tile, index }),
            }
        }
        reports
    }
}

impl<'a> Inspector<'a> {
    pub fn new(graph: &'a Graph, compiled: &'a Compiled) -> Self {
        Self { graph, compiled }
    }

    pub fn steps(&self) -> Vec<StepReport> {
        let program = &self.compiled.program;
        let report = |(index, step): (usize, &Step)| {
            let (kind, tiles) = match &step.action {
                Action::HostWrite { view, .. } => (StepKind::HostWrite, self.tiles_used(view)),
                Action::HostRead { view, .. } => (StepKind::HostRead, self.tiles_used(view)),
                Action::Compute(compute) => (StepKind::Compute, compute.classes.tiles().count()),
                Action::Exchange(transfers) => {
                    let mut is_written = vec![false; program.target.tiles as usize];
                    let ends = transfers
                        .iter()
                        .flat_map(|transfer| transfer.traffic.received.iter().chain(transfer.traffic.copied.iter()));
                    ends.for_each(|(tile, _)| is_written[tile] = true);
                    (StepKind::Exchange, is_written.into_iter().filter(|&written| written).count())
                }
            };
            let (name, op) = (step.name.clone(), self.op_name(step.op));
            StepReport {
                index,
                kind,
                name,
                op,
                repeats: step.repeats,
                cycles: step.cycles.total,
                exchange_bytes: step.exchange_bytes(),
                tiles,
            }
        };
        program.steps.iter().enumerate().map(report).collect()
    }

    /// The bytes on each tile during a step, overhead included.
    pub fn memory(&self, step: usize) -> Result<Vec<u64>> {
        self.step(step)?;
        Ok(self.compiled.memory.at_step(&self.compiled.program, &self.compiled.liveness, step))
    }

    /// What a tile holds during a step, or at its own peak.
    pub fn tile(&self, tile: u32, step: Option<usize>) -> Result<TileReport> {
        self.check_tile(tile)?;
        step.map(|step| self.step(step)).transpose()?;
        let Compiled { program, liveness, memory, .. } = self.compiled;
        let (step, overhead_bytes) = (step.unwrap_or(memory.peak_step[tile as usize]), memory.overhead[tile as usize]);
        let variables = self.variables_on(tile, step, Some(&Allocation::of(program, liveness, tile..tile + 1)));
        let bytes = overhead_bytes + variables.iter().map(|variable| variable.bytes).sum::<u64>();
        Ok(TileReport { tile, step, bytes, overhead_bytes, variables })
    }

    pub(super) fn variables_on(&self, tile: u32, step: usize, allocation: Option<&Allocation>) -> Vec<VariableUse> {
        let live = self.compiled.liveness.iter().filter(|(_, lifetime)| lifetime.contains(step));
        let uses = live.filter_map(|(id, _)| {
            let variable = self.compiled.program.variable(id);
            let bytes = variable.layout.elements_on(tile) * variable.dtype.bytes();
            (bytes > 0).then(|| VariableUse {
                name: variable.name.clone(),
                tensor: variable.tensor.clone(),
                op: self.op_name(variable.op),
                category: variable.category,
                bytes,
                address: allocation.map(|allocation| allocation.address(id, tile)),
            })
        });
        let mut uses: Vec<_> = uses.collect();
        uses.sort_by_key(|variable| Reverse(variable.bytes));
        uses
    }

    fn op_name(&self, op: Option<usize>) -> Option<String> {
        op.map(|op| self.compiled.program.ops[op].name.clone())
    }

    pub(super) fn step(&self, step: usize) -> Result<&'a Step> {
        let steps = &self.compiled.program.steps;
        ensure!(
            step < steps.len(),
            InvalidOption,
            "there is no step {step}: the program has {} steps, counted from 0",
            steps.len()
        );
        Ok(&steps[step])
    }

    pub(super) fn check_tile(&self, tile: u32) -> Result<()> {
        let last = self.compiled.program.target.tiles - 1;
        ensure!(tile <= last, InvalidOption, "there is no tile {tile}: the target has tiles 0 to {last}");
        Ok(())
    }
}
