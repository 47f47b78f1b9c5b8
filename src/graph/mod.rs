//! The op graph, after PopXL: what is computed, with no word of where or when.
//!
//! An op is checked when it is added and can only read tensors that exist by then, so the
//! order of [`Graph::nodes`] is always a valid schedule.

mod aliasing;
mod attributes;
mod build;
mod gradient;
mod names;
mod op;
mod schema;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use aliasing::Aliases;
pub use attributes::{Attributes, float_to_json};
pub use build::OpCall;
pub use gradient::Backward;
pub use names::OpNames;
pub use op::{Op, Operands, Preference};
pub use schema::{AttributeSchema, AttributeType, Fallback, OpSchema, OperandSchema, OutputSchema};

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

/// A whole program: its main graph, and what a file carries along with it.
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TileSet {
    #[default]
    Compute,
    Io,
}

/// The IPU and tile set that an op is labelled with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Location {
    pub ipu: u32,
    pub tile_set: TileSet,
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
}

/// A clone keeps the graph's identity, so handles stay valid in the result of a transform.
#[derive(Clone)]
pub struct Graph {
    identity: u32,
    tensors: Vec<Tensor>,
    nodes: Vec<Node>,
    outputs: Vec<TensorId>,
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
            outputs: Vec::new(),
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

    /// The inputs, in the order that they were added.
    pub fn inputs(&self) -> impl Iterator<Item = TensorId> {
        self.tensors().filter(|(_, tensor)| tensor.kind == TensorKind::Input).map(|(id, _)| id)
    }

    pub fn outputs(&self) -> &[TensorId] {
        &self.outputs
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
        error.in_op(&node.name, node.schema.name, id.index(), node.source.as_deref())
    }

    pub fn operand_specs(&self, inputs: &Operands<TensorId>) -> Operands<Spec> {
        inputs.map(|&id| self.tensor(id).spec.clone())
    }
}
