//! Orders each graph's ops for a low peak of memory.
//!
//! The best order is NP-hard to find. A few cheap ones are tried, and the order of creation is kept
//! unless another holds fewer bytes at its peak, counting whole tensors.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::{Graph, GraphId, Node, NodeId, TensorId, TensorKind};
use crate::sort::Sort;

/// By graph: its ops in the order that they run.
#[derive(Debug, Clone)]
pub struct Schedule(Vec<Vec<NodeId>>);

impl Schedule {
    pub fn of(graph: &Graph) -> Self {
        let mut places = Places { nodes: vec![0; graph.nodes().len()], buffers: vec![None; graph.tensors().len()] };
        Self(graph.subgraphs().map(|(id, _)| Problem::of(graph, id, &mut places).solve(graph, id)).collect())
    }

    /// The same order for a graph whose ops have the same names and the same edges.
    pub fn transferred(&self, from: &Graph, to: &Graph) -> Option<Self> {
        let of_graph = |nodes: &Vec<NodeId>| nodes.iter().map(|&id| to.find_node(&from.node(id).name)).collect();
        let orders = self.0.iter().map(of_graph).collect::<Option<_>>();
        orders.filter(|_| from.nodes().len() == to.nodes().len()).map(Self)
    }

    pub fn ops(&self, graph: GraphId) -> &[NodeId] {
        &self.0[graph.index()]
    }
}

/// By op and by tensor: its place in its own graph's [`Problem`].
struct Places {
    nodes: Vec<usize>,
    buffers: Vec<Option<usize>>,
}

#[derive(Default, Clone)]
struct Task {
    predecessors: Vec<usize>,
    successors: Vec<usize>,
    /// Buffers, each once.
    reads: Vec<usize>,
    makes: Vec<usize>,
}

/// The memory of a tensor, and of its views and aliases.
struct Buffer {
    bytes: u64,
    readers: Vec<usize>,
    /// An output is never freed.
    is_kept: bool,
}

/// Tasks are in the order of creation, so each comes after its predecessors.
struct Problem {
    tasks: Vec<Task>,
    buffers: Vec<Buffer>,
}

fn shares_memory(node: &Node) -> bool {
    node.schema.in_place || (node.schema.is_view && node.inputs.present().count() == 1)
}

impl Problem {
    fn of(graph: &Graph, id: GraphId, places: &mut Places) -> Self {
        let subgraph = graph.subgraph(id);
        let (mut tasks, mut buffers) = (vec![Task::default(); subgraph.nodes.len()], Vec::new());
        let add_buffer = |buffers: &mut Vec<Buffer>, tensor: TensorId| {
            buffers.push(Buffer { bytes: graph.tensor(tensor).spec.bytes(), readers: Vec::new(), is_kept: false });
            buffers.len() - 1
        };
        // Weights are always live, so they have no buffer.
        for &input in subgraph.inputs.iter().filter(|&&input| graph.tensor(input).kind == TensorKind::Input) {
            places.buffers[input.index()] = Some(add_buffer(&mut buffers, input));
        }
        let mut last_transfer = None;
        for (index, &id) in subgraph.nodes.iter().enumerate() {
            let node = graph.node(id);
            places.nodes[id.index()] = index;
            let mut predecessors: Vec<usize> = graph.predecessors(id).map(|node| places.nodes[node.index()]).collect();
            // Each transfer takes a stream's next slice, so they keep their order.
            if graph.uses_streams(node) {
                predecessors.extend(last_transfer.replace(index));
            }
            predecessors.order();
            predecessors.dedup();
            predecessors.iter().for_each(|&earlier| tasks[earlier].successors.push(index));
            tasks[index].predecessors = predecessors;
            for buffer in node.inputs.present().filter_map(|input| places.buffers[input.index()]) {
                if buffers[buffer].readers.last() != Some(&index) {
                    buffers[buffer].readers.push(index);
                    tasks[index].reads.push(buffer);
                }
            }
            for &output in &node.outputs {
                places.buffers[output.index()] = if shares_memory(node) {
                    node.inputs.present().next().and_then(|input| places.buffers[input.index()])
                } else {
                    tasks[index].makes.push(add_buffer(&mut buffers, output));
                    Some(buffers.len() - 1)
                };
            }
        }
        for buffer in subgraph.outputs.iter().filter_map(|output| places.buffers[output.index()]) {
            buffers[buffer].is_kept = true;
        }
        Self { tasks, buffers }
    }

    fn solve(&self, graph: &Graph, id: GraphId) -> Vec<NodeId> {
        let (created, on_demand) = (Vec::from_iter(0..self.tasks.len()), self.on_demand());
        let eager = [self.eagerly(&created), self.eagerly(&on_demand)];
        let best = [created, on_demand].into_iter().chain(eager).min_by_key(|order| self.peak(order));
        best.into_iter().flatten().map(|task| graph.subgraph(id).nodes[task]).collect()
    }

    fn bytes_made(&self, task: usize) -> u64 {
        self.tasks[task].makes.iter().map(|&buffer| self.buffers[buffer].bytes).fold(0, u64::saturating_add)
    }

    /// Over the bytes of the inputs, which are the same for every order.
    fn peak(&self, order: &[usize]) -> i128 {
        let mut unread: Vec<usize> = self.buffers.iter().map(|buffer| buffer.readers.len()).collect();
        let (mut live, mut peak) = (0, 0);
        for &task in order {
            let Task { reads, makes, .. } = &self.tasks[task];
            live += i128::from(self.bytes_made(task));
            peak = live.max(peak);
            reads.iter().for_each(|&buffer| unread[buffer] -= 1);
            for &buffer in reads.iter().chain(makes).filter(|&&buffer| unread[buffer] == 0) {
                live -= if self.buffers[buffer].is_kept { 0 } else { self.buffers[buffer].bytes.into() };
            }
        }
        peak
    }

    /// Depth first from the last ops, so that nothing is made long before its use.
    ///
    /// As in Sethi and Ullman's order, the operand that needs the most room beyond its result goes first.
    fn on_demand(&self) -> Vec<usize> {
        let (mut needs, mut wanted) = (Vec::<u64>::new(), Vec::new());
        for (index, task) in self.tasks.iter().enumerate() {
            let mut operands = task.predecessors.clone();
            operands.order_by(|&operand| Reverse(needs[operand].saturating_sub(self.bytes_made(operand))));
            let (mut held, mut need) = (0u64, 0);
            for &operand in &operands {
                need = held.saturating_add(needs[operand]).max(need);
                held = held.saturating_add(self.bytes_made(operand));
            }
            needs.push(held.saturating_add(self.bytes_made(index)).max(need));
            wanted.push(operands.into_iter());
        }
        let (mut order, mut is_visited) = (Vec::new(), vec![false; self.tasks.len()]);
        let mut stack: Vec<usize> =
            (0..self.tasks.len()).rev().filter(|&task| self.tasks[task].successors.is_empty()).collect();
        while let Some(&task) = stack.last() {
            match wanted[task].find(|&operand| !std::mem::replace(&mut is_visited[operand], true)) {
                Some(operand) => stack.push(operand),
                None => order.extend(stack.pop()),
            }
        }
        order
    }

    /// As `base`, but an op that frees as much as it makes runs as soon as it can.
    ///
    /// The latest such op goes first, which keeps a chain of element-wise ops together.
    fn eagerly(&self, base: &[usize]) -> Vec<usize> {
        let mut unread: Vec<usize> = self.buffers.iter().map(|buffer| buffer.readers.len()).collect();
        let mut waits: Vec<usize> = self.tasks.iter().map(|task| task.predecessors.len()).collect();
        let mut frees = vec![0u64; self.tasks.len()];
        for buffer in self.buffers.iter().filter(|buffer| buffer.readers.len() == 1 && !buffer.is_kept) {
            frees[buffer.readers[0]] = frees[buffer.readers[0]].saturating_add(buffer.bytes);
        }
        let (mut order, mut is_done) = (Vec::new(), vec![false; self.tasks.len()]);
        let (mut due, mut base) = (BinaryHeap::new(), base.iter().copied());
        while let Some(task) = due.pop().map(|(_, Reverse(task))| task).or_else(|| base.next()) {
            if std::mem::replace(&mut is_done[task], true) {
                continue;
            }
            order.push(task);
            let mut affected = self.tasks[task].successors.clone();
            affected.iter().for_each(|&later| waits[later] -= 1);
            for &index in &self.tasks[task].reads {
                let buffer = &self.buffers[index];
                unread[index] -= 1;
                if unread[index] == 1 && !buffer.is_kept {
                    for &last in buffer.readers.iter().filter(|&&reader| !is_done[reader]) {
                        frees[last] = frees[last].saturating_add(buffer.bytes);
                        affected.push(last);
                    }
                }
            }
            affected.retain(|&other| waits[other] == 0 && frees[other] >= self.bytes_made(other));
            due.extend(affected.into_iter().map(|other| (order.len(), Reverse(other))));
        }
        order
    }
}
