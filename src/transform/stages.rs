//! Cuts a graph into stages, one for each IPU: even in memory and cycles, with little crossing between them.
//!
//! The ops are put in a row, some hundreds of narrow places are kept as candidates, and dynamic
//! programming picks the best of their combinations.

use std::collections::HashMap;
use std::ops::Range;

use crate::graph::{Aliases, Graph, GraphId, NodeId, TensorId, TensorKind};
use crate::sort::Sort;

const MAX_CANDIDATES: usize = 256;
/// What a cut of average width weighs, against the squares of the stages' shares of memory and cycles.
const TRAFFIC_WEIGHT: f64 = 0.25;

/// What one op of the main graph costs, with all that it calls.
#[derive(Debug, Clone, Copy, Default)]
pub struct OpCost {
    pub cycles: u64,
    /// Its temporaries and messages, on all tiles together.
    pub temporary_bytes: u64,
}

/// The main graph's ops in a row. Figures are by position, and a cut lies before its position.
pub struct Row {
    ops: Vec<NodeId>,
    /// These two are running totals. A weight counts at its first use.
    weights: Vec<f64>,
    cycles: Vec<f64>,
    /// What is live during each op, weights aside.
    working: Vec<f64>,
    crossing: Vec<f64>,
    candidates: Vec<usize>,
}

/// The order of creation, but an op that only prepares a weight comes just before the first to need it,
/// and a view that only names a result comes just after that.
fn in_a_row(graph: &Graph, costs: &[OpCost]) -> Vec<NodeId> {
    let (nodes, aliases) = (&graph.subgraph(GraphId::MAIN).nodes, Aliases::of(graph));
    let mut prepares = vec![false; graph.nodes().len()];
    for &id in nodes {
        let node = graph.node(id);
        let is_fixed = |&operand: &TensorId| {
            let tensor = graph.tensor(operand);
            let is_weight = tensor.producer.map_or(tensor.kind != TensorKind::Input, |op| prepares[op.index()]);
            is_weight && aliases.writers(operand).is_empty()
        };
        let varying = node.inputs.present().filter(|&&operand| graph.tensor(operand).kind != TensorKind::Constant);
        prepares[id.index()] = node.control.is_none() && varying.count() <= 1 && node.inputs.present().all(is_fixed);
    }
    let mut due: Vec<usize> = (0..prepares.len()).collect();
    for &id in nodes.iter().rev().filter(|id| prepares[id.index()]) {
        let readers = graph.node(id).outputs.iter().flat_map(|&output| &graph.tensor(output).consumers);
        due[id.index()] = readers.map(|reader| due[reader.index()]).min().unwrap_or(id.index());
    }
    let mut is_idle = vec![false; prepares.len()];
    for &id in nodes.iter().rev() {
        let mut readers = graph.node(id).outputs.iter().flat_map(|&output| &graph.tensor(output).consumers);
        is_idle[id.index()] = costs[id.index()].cycles == 0 && readers.all(|reader| is_idle[reader.index()]);
    }
    for &id in nodes.iter().filter(|id| is_idle[id.index()]) {
        due[id.index()] = graph.predecessors(id).map(|earlier| due[earlier.index()]).max().unwrap_or(due[id.index()]);
    }
    let mut row = nodes.clone();
    row.order_by(|id| due[id.index()]);
    row
}

/// Stretches that must stay on one IPU: the users of what is written in place, and the callers of one graph.
fn unbroken(graph: &Graph, ops: &[NodeId]) -> Vec<Range<usize>> {
    let (aliases, mut spans) = (Aliases::of(graph), HashMap::new());
    for (position, &id) in ops.iter().enumerate() {
        let node = graph.node(id);
        let tensors = node.inputs.present().chain(&node.outputs);
        let written = tensors.filter(|&&tensor| !aliases.writers(tensor).is_empty());
        let roots = written.map(|&tensor| (false, aliases.root(tensor).index()));
        for key in roots.chain(graph.reached_from(node).into_iter().map(|callee| (true, callee.index()))) {
            spans.entry(key).or_insert(position..position).end = position;
        }
    }
    spans.into_values().collect()
}

/// By position: the sum of the amounts whose ranges cover it.
fn covering(length: usize, amounts: impl Iterator<Item = (Range<usize>, f64)>) -> Vec<f64> {
    let mut changes = vec![0.0; length + 1];
    for (range, amount) in amounts.filter(|(range, _)| !range.is_empty()) {
        changes[range.start] += amount;
        changes[range.end] -= amount;
    }
    running(changes[..length].iter().copied()).split_off(1)
}

fn running(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut totals = vec![0.0];
    values.for_each(|value| totals.push(totals[totals.len() - 1] + value));
    totals
}

impl Row {
    /// `costs` is by op.
    pub fn new(graph: &Graph, costs: &[OpCost]) -> Self {
        let ops = in_a_row(graph, costs);
        let (count, mut position) = (ops.len(), vec![0; costs.len()]);
        ops.iter().enumerate().for_each(|(at, id)| position[id.index()] = at);
        let (mut weights, mut crossing, mut live) = (vec![0.0; count], Vec::new(), Vec::new());
        for (_, tensor) in graph.tensors().filter(|(_, tensor)| tensor.graph == GraphId::MAIN) {
            let users = || tensor.producer.iter().chain(&tensor.consumers).map(|op| position[op.index()]);
            let (Some(first), Some(last)) = (users().min(), users().max()) else { continue };
            let bytes = tensor.spec.bytes() as f64;
            // Each stage gets a constant of its own.
            crossing.extend((tensor.kind != TensorKind::Constant).then_some((first + 1..last + 1, bytes)));
            match tensor.kind {
                TensorKind::Variable | TensorKind::Constant => weights[first] += bytes,
                TensorKind::Input | TensorKind::Result => live.push((first..last + 1, bytes)),
            }
        }
        let cost = |at: usize| costs[ops[at].index()];
        live.extend((0..count).map(|at| (at..at + 1, cost(at).temporary_bytes as f64)));
        let mut row = Self {
            weights: running(weights.into_iter()),
            cycles: running((0..count).map(|at| cost(at).cycles as f64)),
            working: covering(count, live.into_iter()),
            crossing: covering(count + 1, crossing.into_iter()),
            candidates: Vec::new(),
            ops,
        };
        row.candidates = row.narrow_places(graph);
        row
    }

    /// Both ends, and the narrowest cut in each small stretch of the work.
    fn narrow_places(&self, graph: &Graph) -> Vec<usize> {
        let count = self.ops.len();
        let bans =
            covering(count + 1, unbroken(graph, &self.ops).into_iter().map(|at| (at.start + 1..at.end + 1, 1.0)));
        // A stage of views alone would be a copy for nothing.
        let divides_work = |cut: usize| self.cycles[cut] > 0.0 && self.cycles[cut] < self.cycles[count];
        let allowed: Vec<usize> = (1..count).filter(|&cut| bans[cut] == 0.0 && divides_work(cut)).collect();
        let stretch = |cut: usize| {
            let share = |totals: &[f64]| totals[cut] / totals[count].max(1.0);
            let progress = (share(&self.weights) + share(&self.cycles)) / 2.0;
            if allowed.len() <= MAX_CANDIDATES { self.cycles[cut] } else { (progress * MAX_CANDIDATES as f64).floor() }
        };
        let narrowest = |cuts: &[usize]| cuts.iter().rev().copied().min_by_key(|&cut| self.crossing[cut] as u64);
        let cuts = allowed.chunk_by(|&a, &b| stretch(a) == stretch(b)).filter_map(narrowest);
        [0].into_iter().chain(cuts).chain([count]).collect()
    }

    /// The estimated bytes of the stage between any two candidates.
    fn stage_bytes(&self) -> Vec<Vec<f64>> {
        let most = |ends: &[usize]| self.working[ends[0]..ends[1]].iter().copied().fold(0.0, f64::max);
        let between: Vec<f64> = self.candidates.windows(2).map(most).collect();
        let from = |(first, &begin): (usize, &usize)| {
            let (mut bytes, mut working) = (vec![0.0; first + 1], 0.0);
            for (&more, &end) in between[first..].iter().zip(&self.candidates[first + 1..]) {
                working = more.max(working);
                bytes.push(self.weights[end] - self.weights[begin] + working);
            }
            bytes
        };
        self.candidates.iter().enumerate().map(from).collect()
    }

    /// The least value of `extend`, folded over that many stages, and the candidates at which they begin.
    fn best(&self, stages: usize, extend: &dyn Fn(f64, usize, usize) -> f64) -> (f64, Vec<usize>) {
        let mut best = vec![(f64::INFINITY, Vec::new()); self.candidates.len()];
        best[0].0 = 0.0;
        for _ in 0..stages {
            let ending_at = |end: usize| {
                let options = (0..end).map(|begin| (extend(best[begin].0, begin, end), begin));
                let (value, begin) = options.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, 0));
                (value, [&best[begin].1[..], &[begin]].concat())
            };
            best = (0..best.len()).map(ending_at).collect();
        }
        best.pop().unwrap_or_default()
    }

    /// By op: its IPU, or 0 in a subgraph. No stage is estimated at more than `room` bytes, if any split can manage that.
    pub fn split(&self, graph: &Graph, ipus: u32, room: u64) -> Vec<u32> {
        let mut placed = vec![0; graph.nodes().len()];
        if self.ops.is_empty() {
            return placed;
        }
        let (cuts, bytes, count) = (&self.candidates, self.stage_bytes(), self.ops.len());
        let stages = (cuts.len() - 1).min(ipus as usize);
        let (least, _) = self.best(stages, &|most, begin, end| bytes[begin][end].max(most));
        let (room, mean_cycles) = (least.max(room as f64), self.cycles[count] / stages as f64);
        let mean_cut = cuts.iter().map(|&cut| self.crossing[cut]).sum::<f64>() / cuts.len() as f64;
        let (_, begins) = self.best(stages, &|total, begin, end| {
            let memory = bytes[begin][end] / least.max(1.0);
            let time = (self.cycles[cuts[end]] - self.cycles[cuts[begin]]) / mean_cycles.max(1.0);
            let traffic = TRAFFIC_WEIGHT * self.crossing[cuts[begin]] / mean_cut.max(1.0);
            if bytes[begin][end] > room { f64::INFINITY } else { total + memory * memory + time * time + traffic }
        });
        for (position, id) in self.ops.iter().enumerate() {
            placed[id.index()] = begins.partition_point(|&begin| cuts[begin] <= position) as u32 - 1;
        }
        placed
    }
}
