//! The op graph, after PopXL: what is computed, with no tile program yet.
//!
//! An op is checked when it is added and can only read tensors that exist by then, so the
//! order of [`Graph::nodes`] is always a valid schedule. Subgraphs share the main graph's tables
//! and names, so one id or one name finds any tensor or op of a program.

mod aliasing;
mod attributes;
mod build;
mod gradient;
mod locations;
mod names;
mod op;
mod schema;
mod streams;
mod subgraph;
mod traverse;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use aliasing::Aliases;
pub use attributes::{Attributes, float_to_json};
pub use build::{OpCall, check_op_count};
pub use gradient::Backward;
pub use locations::{Location, Relocation, TileSet};
pub use names::OpNames;
pub use op::{Op, Operands, Preference};
pub use schema::{AttributeSchema, AttributeType, Fallback, OpSchema, OperandSchema, OutputSchema};
pub use streams::{HostArray, Stream, StreamKind, whole_spec};
pub use subgraph::{Binding, Control, Subgraph};
pub use traverse::Entry;

use crate::error::{Error, Result, refusal};
use crate::tensor::{HostTensor, Spec, id_type};
use crate::tile::Mapping;

id_type!(
    /// A tensor's place in [`Graph::tensors`].
    TensorId,
    "t"
);
id_type!(
    /// An op's place in [`Graph::nodes`].
    NodeId,
    "op"
);

id_type!(
    /// A graph's place in [`Graph::subgraphs`].
    GraphId,
    "g"
);
id_type!(
    /// A stream's place in [`Graph::streams`].
    StreamId,
    "s"
);

impl GraphId {
    pub const MAIN: Self = Self(0);
}

/// A whole program: its graphs, and what a file carries along with it.
#[derive(Clone, Default)]
pub struct Ir {
    pub graph: Graph,
    /// What an importer had to assume or change.
    pub notices: Vec<String>,
    /// Default session options, as the file gave them.
    pub session: Option<serde_json::Value>,
    /// Kept, never interpreted.
    pub ui: Option<serde_json::Value>,
}

/// A tensor together with the graph that it belongs to, so that a foreign one is noticed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handle {
    pub graph: u32,
    pub id: TensorId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TensorKind {
    Input,
    Variable,
    Constant,
    Result,
}

#[derive(Debug, Clone)]
pub struct Tensor {
    pub name: String,
    pub kind: TensorKind,
    pub spec: Spec,
    /// A variable or constant without data can be compiled but not run.
    pub data: Option<HostTensor>,
    pub mapping: Option<Mapping>,
    pub producer: Option<NodeId>,
    pub consumers: Vec<NodeId>,
    /// That of its producer, or else of its first consumer.
    pub location: Option<Location>,
    pub graph: GraphId,
    /// For an input of a subgraph: writes to it reach the caller's tensor.
    pub by_ref: bool,
    /// Some op overwrites it under this name; see [`Aliases`] for its other names.
    pub is_written: bool,
    /// A run returns it.
    pub is_output: bool,
}

/// One op in a graph.
#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub schema: &'static OpSchema,
    pub op: Rc<dyn Op>,
    /// The attributes as they were given, without defaults.
    pub attributes: serde_json::Map<String, serde_json::Value>,
    /// One entry for each operand of the schema.
    pub inputs: Operands<TensorId>,
    pub outputs: Vec<TensorId>,
    pub scope: Option<String>,
    pub location: Location,
    pub after: Vec<NodeId>,
    /// Where the op was made, as `file:line`.
    pub source: Option<String>,
    pub graph: GraphId,
    /// An op that has one may have no outputs.
    pub control: Option<Control>,
    /// It moves its operand to another IPU or tile set.
    pub is_relocation: bool,
    /// The positions of the operands that it overwrites.
    pub writes: Vec<usize>,
}

impl Node {
    pub fn is(&self, schema: &OpSchema) -> bool {
        std::ptr::eq(self.schema, schema)
    }
}

/// The main graph with its subgraphs and streams.
///
/// A clone keeps the graph's identity, so handles stay valid in the result of a transform.
#[derive(Clone)]
pub struct Graph {
    identity: u32,
    tensors: Vec<Tensor>,
    nodes: Vec<Node>,
    subgraphs: Vec<Subgraph>,
    current: GraphId,
    streams: Vec<Stream>,
    host_transfers: u64,
    subgraph_ids: HashMap<String, GraphId>,
    stream_ids: HashMap<String, StreamId>,
    tensor_ids: HashMap<String, TensorId>,
    node_ids: HashMap<String, NodeId>,
    names: names::Names,
}

impl Default for Graph {
    fn default() -> Self {
        static GRAPHS_MADE: AtomicU32 = AtomicU32::new(0);
        Self {
            identity: GRAPHS_MADE.fetch_add(1, Ordering::Relaxed),
            tensors: Vec::new(),
            nodes: Vec::new(),
            subgraphs: vec![Subgraph::default()],
            current: GraphId::MAIN,
            streams: Vec::new(),
            host_transfers: 1,
            subgraph_ids: HashMap::new(),
            stream_ids: HashMap::new(),
            tensor_ids: HashMap::new(),
            node_ids: HashMap::new(),
            names: names::Names::default(),
        }
    }
}

impl Graph {
    pub fn tensor(&self, id: TensorId) -> &Tensor {
        &self.tensors[id.index()]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn tensors(&self) -> impl DoubleEndedIterator<Item = (TensorId, &Tensor)> + ExactSizeIterator {
        self.tensors.iter().enumerate().map(|(index, tensor)| (TensorId::new(index), tensor))
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> + ExactSizeIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId::new(index), node))
    }

    /// The main graph's inputs, in the order that they were added.
    pub fn inputs(&self) -> impl Iterator<Item = TensorId> {
        self.subgraph(GraphId::MAIN).inputs.iter().copied()
    }

    /// The main graph's outputs.
    pub fn outputs(&self) -> &[TensorId] {
        &self.subgraph(GraphId::MAIN).outputs
    }

    pub fn handle(&self, id: TensorId) -> Handle {
        Handle { graph: self.identity, id }
    }

    pub fn find(&self, name: &str) -> Result<Handle> {
        match self.tensor_ids.get(name) {
            Some(&id) => Ok(self.handle(id)),
            None => Err(refusal!(UnknownTensor, "the graph has no tensor named \"{name}\"").about(name)),
        }
    }

    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.node_ids.get(name).copied()
    }

    /// Adds an op's name and source line to an error that arose in it.
    pub fn blame(&self, id: NodeId, error: Error) -> Error {
        let node = self.node(id);
        let position = self.subgraph(node.graph).nodes.partition_point(|&earlier| earlier < id);
        in_op(error, &node.name, node.schema, (node.graph, position), node.source.as_deref())
    }

    /// The ops that must run before one: those that make its operands, and those that `after` names.
    pub fn predecessors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let node = self.node(id);
        node.inputs.present().filter_map(|&input| self.tensor(input).producer).chain(node.after.iter().copied())
    }

    pub fn operand_specs(&self, inputs: &Operands<TensorId>) -> Operands<Spec> {
        inputs.map(|&id| self.tensor(id).spec.clone())
    }
}

/// An error's `op_index` counts the ops of the main graph, so an op of a subgraph has none.
fn in_op(error: Error, name: &str, schema: &OpSchema, place: (GraphId, usize), source: Option<&str>) -> Error {
    let is_placed = error.place.op.is_some();
    let mut error = error.in_op(name, schema.name, place.1, source);
    error.place.op_index = error.place.op_index.filter(|_| is_placed || place.0 == GraphId::MAIN);
    error
}
