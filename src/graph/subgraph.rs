//! Subgraphs, and the ops that call them.
//!
//! A graph is closed to new inputs and ops once it is called, so no graph can reach itself.

use serde_json::Value;

use super::{Graph, GraphId, Handle, Node, NodeId, StreamId, TensorId, TensorKind};
use crate::error::{Result, ensure, refusal};

/// Compiling recurses once for each level of calls.
const MAX_DEPTH: usize = 48;

/// The main graph or a subgraph. Its tensors and ops are kept in the [`Graph`].
#[derive(Debug, Clone, Default)]
pub struct Subgraph {
    /// The main graph's is empty.
    pub name: String,
    pub inputs: Vec<TensorId>,
    pub outputs: Vec<TensorId>,
    /// In the order that they were added.
    pub nodes: Vec<NodeId>,
    /// An op is listed once for each branch that names the graph.
    pub callers: Vec<NodeId>,
    /// The longest chain of calls that begins in it.
    pub depth: usize,
    /// Whether it, or a graph that it calls, loads or stores.
    pub uses_streams: bool,
}

/// What an op does that is not computing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Call(GraphId),
    Repeat(GraphId, u64),
    /// The graph for a true condition, and that for a false one.
    Conditional([GraphId; 2]),
    Load(StreamId),
    Store(StreamId),
}

impl Control {
    pub fn callees(&self) -> &[GraphId] {
        match self {
            Self::Call(graph) | Self::Repeat(graph, _) => std::slice::from_ref(graph),
            Self::Conditional(branches) => branches,
            Self::Load(_) | Self::Store(_) => &[],
        }
    }
}

impl Node {
    pub fn callees(&self) -> &[GraphId] {
        self.control.as_ref().map_or(&[], Control::callees)
    }
}

/// An input of a called graph, and the operand that a call gives for it.
#[derive(Debug, Clone, Copy)]
pub struct Binding {
    /// Which of [`Node::callees`] has the input.
    pub branch: usize,
    pub position: usize,
    pub operand: TensorId,
    pub input: TensorId,
}

impl Graph {
    pub fn subgraph(&self, id: GraphId) -> &Subgraph {
        &self.subgraphs[id.index()]
    }

    /// The main graph comes first.
    pub fn subgraphs(&self) -> impl DoubleEndedIterator<Item = (GraphId, &Subgraph)> + ExactSizeIterator {
        self.subgraphs.iter().enumerate().map(|(index, subgraph)| (GraphId::new(index), subgraph))
    }

    pub fn find_subgraph(&self, name: &str) -> Result<GraphId> {
        self.subgraph_ids.get(name).copied().ok_or_else(|| refusal!(InvalidGraph, "no graph is named \"{name}\""))
    }

    /// Adds an empty graph under exactly this name; see [`Graph::unique_subgraph_name`].
    pub fn add_subgraph(&mut self, name: &str) -> Result<GraphId> {
        ensure!(!name.is_empty(), InvalidGraph, "a graph's name must not be empty");
        ensure!(!self.subgraph_ids.contains_key(name), InvalidGraph, "there is already a graph named \"{name}\"");
        let id = GraphId::new(self.subgraphs.len());
        self.subgraph_ids.insert(name.to_owned(), id);
        self.subgraphs.push(Subgraph { name: name.to_owned(), ..Subgraph::default() });
        Ok(id)
    }

    /// Sends the tensors, ops and outputs that are added next to this graph. Gives the one before.
    pub fn enter(&mut self, id: GraphId) -> GraphId {
        std::mem::replace(&mut self.current, id)
    }

    pub fn current(&self) -> GraphId {
        self.current
    }

    /// Makes what the current graph writes to one of its inputs reach the caller's tensor.
    pub fn set_by_ref(&mut self, input: Handle) -> Result<()> {
        let id = self.check_in_graph("the input", input)?;
        self.check_open(self.current)?;
        let tensor = &mut self.tensors[id.index()];
        if tensor.kind != TensorKind::Input || tensor.graph == GraphId::MAIN {
            let error = refusal!(InvalidGraph, "only an input of a subgraph can be passed by reference");
            return Err(error.in_tensor(&tensor.name));
        }
        tensor.by_ref = true;
        Ok(())
    }

    /// Passes one operand of a call or repeat by reference. This is PopXL's `set_parent_input_modified`.
    pub fn set_modified(&mut self, id: NodeId, position: usize) -> Result<()> {
        let mut node = self.node(id).clone();
        let mut check = || {
            self.check_open(node.graph)?;
            let is_call = matches!(node.control, Some(Control::Call(_) | Control::Repeat(..)));
            ensure!(is_call, InvalidGraph, "only a call or a repeat can modify an operand");
            let mut modified = node.attributes.get("modified").cloned().unwrap_or_default();
            if !modified.is_array() {
                modified = [modified].into_iter().filter(|position| !position.is_null()).collect();
            }
            modified.as_array_mut().into_iter().for_each(|positions| positions.push(Value::from(position)));
            node.attributes.insert("modified".to_owned(), modified);
            node.op = self.build_op(node.schema, &node.attributes)?;
            node.writes = self.written_operands(&node)?;
            Ok(())
        };
        check().map_err(|error| self.blame(id, error))?;
        node.writes.iter().for_each(|&position| self.tensors[node.inputs[position].index()].is_written = true);
        self.nodes[id.index()] = node;
        Ok(())
    }

    pub fn bindings<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = Binding> + 'a {
        let first = usize::from(matches!(node.control, Some(Control::Conditional(_))));
        let callees = node.callees().iter().enumerate();
        let inputs = callees.flat_map(|(branch, &id)| self.subgraph(id).inputs.iter().map(move |&t| (branch, t)));
        let bind = |((branch, input), position)| Binding { branch, position, operand: node.inputs[position], input };
        inputs.zip(first..).map(bind)
    }

    /// Whether an op loads or stores, or calls a graph that does.
    pub fn uses_streams(&self, node: &Node) -> bool {
        matches!(node.control, Some(Control::Load(_) | Control::Store(_)))
            || node.callees().iter().any(|&callee| self.subgraph(callee).uses_streams)
    }

    pub(super) fn check_open(&self, id: GraphId) -> Result<()> {
        let Subgraph { name, callers, .. } = self.subgraph(id);
        let Some(&caller) = callers.first() else { return Ok(()) };
        let caller = &self.node(caller).name;
        Err(refusal!(InvalidGraph, "graph \"{name}\" can no longer change, since op \"{caller}\" calls it"))
    }

    pub(super) fn check_callees(&self, node: &Node) -> Result<()> {
        for &callee in node.callees() {
            let Subgraph { name, depth, .. } = self.subgraph(callee);
            ensure!(callee != node.graph, InvalidGraph, "graph \"{name}\" cannot call itself");
            ensure!(*depth < MAX_DEPTH, TooLarge, "calls may be nested {MAX_DEPTH} deep, and this one is deeper");
        }
        Ok(())
    }

    /// The positions of the operands that an op overwrites, none of which may be a constant.
    pub(super) fn written_operands(&self, node: &Node) -> Result<Vec<usize>> {
        let reaches_caller = |binding: &Binding| {
            let input = self.tensor(binding.input);
            input.is_written && (input.by_ref || node.op.modified_operands().contains(&binding.position))
        };
        let by_callee = self.bindings(node).filter(reaches_caller).map(|binding| binding.position);
        let positions: Vec<usize> = node.schema.in_place.then_some(0).into_iter().chain(by_callee).collect();
        for &position in &positions {
            let written = self.tensor(node.inputs[position]);
            let (operand, name) = (node.schema.operand(position).name, &written.name);
            ensure!(
                written.kind != TensorKind::Constant,
                InvalidGraph,
                "{operand} is written in place, but \"{name}\" is a constant"
            );
        }
        Ok(positions)
    }

    /// Adds an output to the current subgraph, and a result for it to each op that calls the graph.
    pub(super) fn add_subgraph_output(&mut self, id: TensorId) -> Result<()> {
        let (own, callers) = (self.current, self.subgraph(self.current).callers.clone());
        if let Some(&caller) = callers.iter().find(|&&caller| self.node(caller).control != Some(Control::Call(own))) {
            let (name, caller) = (&self.subgraph(own).name, self.node(caller));
            return Err(refusal!(
                InvalidGraph,
                "graph \"{name}\" can have no further output, since {} \"{}\" runs it",
                caller.schema.name,
                caller.name
            ));
        }
        self.subgraphs[own.index()].outputs.push(id);
        for caller in callers {
            let &Node { graph, ref scope, schema, location, .. } = self.node(caller);
            let scope = scope.clone();
            self.enter(graph);
            let name = self.unique_name(scope.as_deref(), schema.outputs[0].name);
            let result = self.push_result(name, self.tensor(id).spec.clone(), caller, location);
            self.nodes[caller.index()].outputs.push(result);
        }
        self.enter(own);
        Ok(())
    }
}
