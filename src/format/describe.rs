//! Plain descriptions of models and tensors, for callers outside Rust.

use serde::Serialize;
use ts_rs::TS;

use crate::graph::{Graph, TensorId, TensorKind};
use crate::tensor::DType;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ModelFormat {
    Graph,
    Onnx,
}

/// A size, or the symbol that stands for one. `?` is a size with no name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(untagged)]
pub enum Dimension {
    Fixed(u64),
    Symbol(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelInput {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<Dimension>,
    /// Its values decide a shape, so it must be given in `constants`.
    pub decides_shape: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelDescription {
    pub format: ModelFormat,
    pub inputs: Vec<ModelInput>,
    /// Their names as the file lists them, which may be twice.
    pub outputs: Vec<String>,
    /// The files that hold its weights, named as `externalData` must name them.
    pub external_files: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct NamedSpec {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<u64>,
}

impl NamedSpec {
    pub fn of(graph: &Graph, id: TensorId) -> Self {
        let tensor = graph.tensor(id);
        Self { name: tensor.name.clone(), dtype: tensor.spec.dtype, shape: tensor.spec.shape.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct TensorInfo {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub kind: TensorKind,
    /// The name of the op that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub producer: Option<String>,
    /// The subgraph that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub graph: Option<String>,
}

impl TensorInfo {
    pub fn of(graph: &Graph, id: TensorId) -> Self {
        let tensor = graph.tensor(id);
        let NamedSpec { name, dtype, shape } = NamedSpec::of(graph, id);
        let producer = tensor.producer.map(|node| graph.node(node).name.clone());
        let graph = Some(graph.subgraph(tensor.graph).name.clone()).filter(|name| !name.is_empty());
        Self { name, dtype, shape, kind: tensor.kind, producer, graph }
    }

    pub fn all(graph: &Graph) -> Vec<Self> {
        graph.tensors().map(|(id, _)| Self::of(graph, id)).collect()
    }
}
