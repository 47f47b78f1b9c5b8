//! The graph file, version 1. `docs/graph-file.md` specifies it.

mod data;
mod ops;
mod read;
mod write;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use ops::OpInfo;
pub use read::{Validation, read, validate};
pub use write::write_graph;

use super::{Dimension, ModelDescription, ModelFormat, ModelInput};
use crate::error::{Code, Result, refusal};
use crate::graph::{TensorKind, TileSet};
use crate::json;
use crate::tensor::DType;
use data::Data;

const FORMAT: &str = "tilescope-graph";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphFile {
    format: String,
    version: u32,
    #[serde(default)]
    tensors: Vec<TensorEntry>,
    #[serde(default)]
    ops: Vec<OpEntry>,
    outputs: Vec<String>,
    #[serde(default, skip_serializing)]
    graphs: Value,
    #[serde(default, skip_serializing)]
    streams: Value,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    mappings: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ui: Option<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TensorEntry {
    name: String,
    kind: TensorKind,
    dtype: DType,
    shape: Vec<u64>,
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
        let Header { format, version } = json::parse(text, Code::InvalidFile, SUBJECT)?;
        if format != FORMAT {
            let error = refusal!(
                InvalidFile,
                "not a graph file: \"format\" must be \"{FORMAT}\", found {format:.80}",
                format = format.to_string()
            );
            return Err(error.at_path("format"));
        }
        if version != VERSION {
            let mut error = refusal!(InvalidFile, "{SUBJECT}: \"version\" must be {VERSION}, found {version}");
            if version.as_u64().is_some_and(|version| version > VERSION.into()) {
                error = refusal!(Unsupported, "{error}; it needs a newer Tilescope");
            }
            return Err(error.at_path("version"));
        }
        let file: Self = json::parse(text, Code::InvalidFile, SUBJECT)?;
        for (key, value) in [("graphs", &file.graphs), ("streams", &file.streams)] {
            let is_empty = value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty);
            if !value.is_null() && !is_empty {
                return Err(
                    refusal!(Unsupported, "{SUBJECT}: \"{key}\" is not supported, and must be empty").at_path(key)
                );
            }
        }
        Ok(file)
    }

    fn inputs(&self) -> impl Iterator<Item = &TensorEntry> {
        self.tensors.iter().filter(|tensor| tensor.kind == TensorKind::Input)
    }

    /// The index of the op that names each result.
    fn producers(&self) -> BTreeMap<&str, usize> {
        let by_op = self.ops.iter().enumerate();
        by_op.flat_map(|(index, op)| op.outputs.iter().map(move |name| (name.as_str(), index))).collect()
    }
}

pub fn describe(text: &[u8]) -> Result<ModelDescription> {
    let file = GraphFile::parse(text)?;
    let inputs = file.inputs().map(|input| ModelInput {
        name: input.name.clone(),
        dtype: input.dtype,
        shape: input.shape.iter().copied().map(Dimension::Fixed).collect(),
        decides_shape: false,
    });
    let files: BTreeSet<&str> = file.tensors.iter().filter_map(|tensor| tensor.data.as_ref()?.file()).collect();
    Ok(ModelDescription {
        format: ModelFormat::Graph,
        inputs: inputs.collect(),
        external_files: files.into_iter().map(str::to_owned).collect(),
    })
}
