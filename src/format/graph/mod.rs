//! The graph file, version 1. `docs/graph-file.md` specifies it.

mod data;
mod ops;
mod read;
mod write;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use ops::OpInfo;
pub use read::{Validation, read, validate};
pub use write::{ExternalFile, write_graph, write_graph_apart};

use super::{Dimension, ModelDescription, ModelFormat, ModelInput};
use crate::error::{Code, Result};
use crate::graph::{StreamKind, TensorKind, TileSet, check_op_count, whole_spec};
use crate::json;
use crate::sort::ordered_set;
use crate::tensor::{DType, Spec};
use data::Data;

const FORMAT: &str = "tilescope-graph";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphFile {
    format: String,
    version: u32,
    #[serde(default, deserialize_with = "json::objects")]
    tensors: Vec<TensorEntry>,
    #[serde(default, deserialize_with = "json::objects")]
    ops: Vec<OpEntry>,
    outputs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "json::objects")]
    graphs: Vec<GraphEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "json::objects")]
    streams: Vec<StreamEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_host_transfers: Option<u64>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    mappings: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ui: Option<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphEntry {
    name: String,
    #[serde(default, deserialize_with = "json::objects")]
    tensors: Vec<TensorEntry>,
    #[serde(default, deserialize_with = "json::objects")]
    ops: Vec<OpEntry>,
    #[serde(default)]
    outputs: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StreamEntry {
    name: String,
    kind: StreamKind,
    dtype: DType,
    shape: Vec<u64>,
}

/// The main graph or one of `graphs`.
#[derive(Clone, Copy)]
struct Part<'a> {
    /// Its place in `graphs`.
    index: Option<usize>,
    tensors: &'a [TensorEntry],
    ops: &'a [OpEntry],
    outputs: &'a [String],
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TensorEntry {
    name: String,
    kind: TensorKind,
    dtype: DType,
    shape: Vec<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    by_ref: bool,
    /// Read later, so that a bad mapping is one tensor's problem and not the whole file's.
    #[serde(skip_serializing_if = "Option::is_none")]
    mapping: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Data>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct OpEntry {
    op: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default)]
    inputs: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    attrs: Map<String, Value>,
    #[serde(default)]
    outputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ipu: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tile_set: Option<TileSet>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    after: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

impl GraphFile {
    fn parse(text: &[u8]) -> Result<Self> {
        const SUBJECT: &str = "the graph file";
        // The version is read first: a later one's new keys would otherwise be reported as errors.
        #[derive(Deserialize)]
        struct Header {
            #[serde(default)]
            format: Value,
            #[serde(default)]
            version: Value,
        }
        json::check_limits(text, SUBJECT)?;
        let json::Object(Header { format, version }) = json::parse_file(text, Code::InvalidFile, SUBJECT)?;
        json::check_header([&format, &version], (FORMAT, VERSION), Code::InvalidFile, "graph file")?;
        let json::Object::<Self>(file) = json::parse_file(text, Code::InvalidFile, SUBJECT)?;
        check_op_count(file.parts().map(|part| part.ops.len()).sum())?;
        Ok(file)
    }

    /// The main graph, and then each of `graphs`.
    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let main = Part { index: None, tensors: &self.tensors, ops: &self.ops, outputs: &self.outputs };
        let others = self.graphs.iter().enumerate();
        [main].into_iter().chain(others.map(|(index, GraphEntry { tensors, ops, outputs, .. })| Part {
            index: Some(index),
            tensors,
            ops,
            outputs,
        }))
    }

    fn inputs(&self) -> impl Iterator<Item = &TensorEntry> {
        self.tensors.iter().filter(|tensor| tensor.kind == TensorKind::Input)
    }

    /// The streams that a run is given.
    fn loaded_streams(&self) -> impl Iterator<Item = &StreamEntry> {
        let named: HashSet<&str> =
            self.parts().flat_map(|part| part.ops).filter_map(|op| op.attrs.get("stream")?.as_str()).collect();
        self.streams.iter().filter(move |stream| stream.kind == StreamKind::H2d && named.contains(stream.name.as_str()))
    }
}

impl<'a> Part<'a> {
    /// The path of one of its fields in the file.
    fn path(&self, field: &str, position: usize) -> String {
        let prefix = self.index.map(|index| format!("graphs[{index}].")).unwrap_or_default();
        format!("{prefix}{field}[{position}]")
    }

    /// The index of the op that names each result.
    fn producers(&self) -> HashMap<&'a str, usize> {
        let by_op = self.ops.iter().enumerate();
        by_op.flat_map(|(index, op)| op.outputs.iter().map(move |name| (name.as_str(), index))).collect()
    }
}

pub fn describe(text: &[u8]) -> Result<ModelDescription> {
    let file = GraphFile::parse(text)?;
    let tensors = file.inputs().map(|input| (&input.name, Spec::new(input.dtype, input.shape.clone())));
    let streams = file.loaded_streams().map(|stream| {
        (&stream.name, whole_spec(&Spec::new(stream.dtype, stream.shape.clone()), file.num_host_transfers.unwrap_or(1)))
    });
    let inputs = tensors.chain(streams).map(|(name, spec)| ModelInput {
        name: name.clone(),
        dtype: spec.dtype,
        shape: spec.shape.into_iter().map(Dimension::Fixed).collect(),
        decides_shape: false,
    });
    let stored = file.parts().flat_map(|part| part.tensors);
    let files = ordered_set(stored.filter_map(|tensor| tensor.data.as_ref()?.file()));
    Ok(ModelDescription {
        format: ModelFormat::Graph,
        inputs: inputs.collect(),
        outputs: file.outputs.clone(),
        external_files: files.into_iter().map(str::to_owned).collect(),
    })
}
