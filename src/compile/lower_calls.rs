//! Lowers calls, repeats, conditionals and host transfers. A graph's ops are lowered once.
//!
//! A graph with several call sites becomes a function, and each site copies in and out. One with a
//! single site is lowered there, and works on the caller's own variables wherever a copy would change nothing.

use std::collections::HashSet;

use super::lower_graph::GraphLowering;
use super::place;
use crate::error::{Result, ensure};
use crate::graph::{Binding, Control, GraphId, Node, TensorId};
use crate::sort::Sort;
use crate::tile::{Callee, Jump, VariableId, View};

fn variables_of<'a>(views: impl IntoIterator<Item = &'a View>) -> Vec<VariableId> {
    views.into_iter().flat_map(View::variables).collect()
}

impl GraphLowering<'_> {
    pub(super) fn lower_control(&mut self, node: &Node, control: Control) -> Result<()> {
        let mut results = Vec::new();
        match control {
            Control::Load(stream) => {
                let view = self.new_variable(node.outputs[0], None)?;
                let (name, number) = (&self.graph.stream(stream).name, self.stream_numbers[stream.index()]);
                self.lowering.builder.host_load(name, number, &view);
                results.push(view);
            }
            Control::Store(stream) => {
                let view = self.view(node.inputs[0])?;
                let (name, number) = (&self.graph.stream(stream).name, self.stream_numbers[stream.index()]);
                self.lowering.builder.host_read(name, number, &view);
            }
            Control::Call(_) | Control::Repeat(..) => self.invoke(node, 0, &mut results)?,
            Control::Conditional(_) => {
                let condition = self.view(node.inputs[0])?;
                let condition = self.lowering.reshape(&condition, &[1])?;
                let mut branch = self.lowering.builder.begin_branch(&condition)?;
                self.invoke(node, 0, &mut results)?;
                self.lowering.builder.begin_else(&mut branch);
                self.invoke(node, 1, &mut results)?;
                self.lowering.builder.end_branch(branch);
            }
        }
        if !node.callees().is_empty() {
            let written = node.writes.iter().filter_map(|&position| self.views[node.inputs[position].index()].as_ref());
            let mut completed = variables_of(results.iter().chain(written));
            completed.retain(|&variable| !self.is_constant(variable));
            self.lowering.builder.jump("leave", Jump::Leave, completed);
        }
        node.outputs.iter().zip(results).for_each(|(&id, view)| self.complete(id, view));
        Ok(())
    }

    /// Runs one of an op's graphs. Its outputs go to `results`, which are made unless an earlier branch did.
    fn invoke(&mut self, node: &Node, branch: usize, results: &mut Vec<View>) -> Result<()> {
        let callee = node.callees()[branch];
        let passes = if let Some(Control::Repeat(_, count)) = node.control { Some(count) } else { None };
        let carried = if passes.is_some() { node.outputs.len() } else { 0 };
        let (copied, first) = (self.bind_inputs(node, branch, carried)?, self.lowering.builder.step_count());
        let copies_in = copied.iter().map(|(_, operand, input)| (operand.clone(), input.clone())).collect();
        self.lowering.builder.copy_all("copy in", copies_in)?;

        let repeat = passes.map(|count| self.lowering.builder.begin_repeat(count));
        let call =
            if self.is_shared(callee) { Some(self.call(callee)?) } else { self.lower_body(callee).map(|()| None)? };
        let subgraph = self.graph.subgraph(callee);
        let mut outputs = self.views_of(&subgraph.outputs)?;
        if let Some(repeat) = repeat {
            let inputs = self.views_of(&subgraph.inputs[..carried])?;
            self.carry(outputs, &inputs)?;
            self.lowering.builder.end_repeat(repeat);
            outputs = inputs;
        }

        let written = copied.into_iter().filter(|(binding, ..)| node.writes.contains(&binding.position));
        let mut copies_out: Vec<_> = written.map(|(_, operand, input)| (input, operand)).collect();
        let must_copy = call.is_some() || node.callees().len() > 1;
        for (position, (&id, output)) in node.outputs.iter().zip(outputs).enumerate() {
            if position == results.len() {
                // What a repeat carries is in a variable of its own already.
                let is_entangled = passes.is_none() && self.is_overwritten(id, &output);
                let needs_own = must_copy || is_entangled || self.graph.tensor(id).mapping.is_some();
                results.push(if needs_own { self.variable_like(id, &output)? } else { output.clone() });
            }
            copies_out.extend((results[position] != output).then(|| (output, results[position].clone())));
        }
        self.lowering.builder.copy_all("copy out", copies_out)?;
        if let Some((function, step)) = call {
            self.lowering.builder.end_call_site(function, first, step);
        }
        Ok(())
    }

    fn is_shared(&self, graph: GraphId) -> bool {
        self.call_sites[graph.index()] > 1
    }

    /// Gives the callee's inputs their memory, and lists those to copy, with the operand's view and their own.
    fn bind_inputs(&mut self, node: &Node, branch: usize, carried: usize) -> Result<Vec<(Binding, View, View)>> {
        let (graph, is_shared) = (self.graph, self.is_shared(node.callees()[branch]));
        let mut bindings: Vec<Binding> = graph.bindings(node).filter(|binding| binding.branch == branch).collect();
        let mut written = HashSet::new();
        for Binding { operand, .. } in bindings.iter().filter(|binding| node.writes.contains(&binding.position)) {
            let (is_first, name) = (written.insert(self.aliases.root(*operand)), &graph.tensor(*operand).name);
            ensure!(is_first, AmbiguousOrder, "\"{name}\" is passed by reference twice, and the graph writes both");
        }
        // The largest goes first, since the others may follow its placement.
        bindings.order_by(|binding| std::cmp::Reverse(graph.tensor(binding.input).spec.elements()));
        let mut copied = Vec::new();
        for binding @ Binding { position, operand, input, .. } in bindings {
            let tensor = graph.tensor(input);
            let would_show = !node.writes.contains(&position)
                && (tensor.is_written || written.contains(&self.aliases.root(operand)));
            if is_shared || position < carried || would_show || tensor.mapping.is_some() {
                let from = self.view(operand)?;
                if self.views[input.index()].is_none() {
                    let own = self.new_variable(input, Some(&from))?;
                    self.define(input, own);
                }
                copied.push((binding, from, self.view(input)?));
            } else {
                // An operand with no place yet waits for its first use, as it would in the caller.
                self.bound.insert(input, operand);
                if self.views[operand.index()].is_some() {
                    self.view(input)?;
                }
            }
        }
        Ok(copied)
    }

    /// Calls a shared graph, lowering it if this is its first call. Gives the function and the call's step.
    fn call(&mut self, callee: GraphId) -> Result<(Callee, usize)> {
        if let Some(&function) = self.functions.get(&callee) {
            return Ok((function, self.lowering.builder.call(function)));
        }
        let (graph, subgraph) = (self.graph, self.graph.subgraph(callee));
        let inputs = variables_of(&self.views_of(&subgraph.inputs)?);
        let function = self.lowering.builder.declare_function(&subgraph.name, inputs);
        let step = self.lowering.builder.call(function);
        self.functions.insert(callee, function);
        let open = self.lowering.builder.begin_function(function);
        self.lower_body(callee)?;
        // A repeat copies in once, and a caller may want back what was written.
        let is_repeated =
            subgraph.callers.iter().any(|&id| matches!(graph.node(id).control, Some(Control::Repeat(..))));
        let lasting = subgraph.inputs.iter().filter(|&&input| is_repeated || graph.tensor(input).is_written);
        let lasting = self.views_of(&lasting.chain(&subgraph.outputs).copied().collect::<Vec<_>>())?;
        self.lowering.builder.end_function(function, open, variables_of(&lasting));
        Ok((function, step))
    }

    fn lower_body(&mut self, callee: GraphId) -> Result<()> {
        let subgraph = self.graph.subgraph(callee);
        let entry = self.lowering.builder.jump(&format!("enter {}", subgraph.name), Jump::Enter, Vec::new());
        self.entries[callee.index()] = Some(entry);
        self.lower_ops(callee)?;
        let inputs = variables_of(&self.views_of(&subgraph.inputs)?);
        self.lowering.builder.hold(entry, inputs);
        Ok(())
    }

    /// Moves a pass's outputs to the next one's inputs, all at once: one may be a view of another's input.
    fn carry(&mut self, outputs: Vec<View>, inputs: &[View]) -> Result<()> {
        let mut moves: Vec<_> =
            outputs.into_iter().zip(inputs.iter().cloned()).filter(|(from, to)| from != to).collect();
        let replaced: HashSet<VariableId> = moves.iter().flat_map(|(_, to)| to.variables()).collect();
        let mut staged = Vec::new();
        for (from, to) in moves.iter_mut().filter(|(from, _)| from.variables().any(|id| replaced.contains(&id))) {
            let placement = self.lowering.like(to)?;
            let copy = self.lowering.builder.variable("carried", to.dtype(), &placement);
            staged.push((std::mem::replace(from, copy.clone()), copy));
        }
        self.lowering.builder.copy_all("set aside", staged)?;
        self.lowering.builder.copy_all("carry", moves)
    }

    /// A variable for a result, where the user maps it, or else on the tiles of `view`.
    fn variable_like(&mut self, id: TensorId, view: &View) -> Result<View> {
        let placement =
            place::explicit(self.graph, &self.lowering, id)?.map_or_else(|| self.lowering.like(view), Ok)?;
        Ok(self.lowering.builder.variable("result", view.dtype(), &placement))
    }
}
