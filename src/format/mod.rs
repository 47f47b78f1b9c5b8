//! Files in and out: graph files, ONNX models, single tensors and traces.
//!
//! Every reader takes its input as untrusted: it allocates in proportion to the bytes that it was
//! given, never to a size that they claim.

mod csv;
mod describe;
mod graph;
mod identify;
mod npy;
mod onnx;
mod options;
mod trace;

use std::borrow::Cow;

use bytes::Bytes;

pub use describe::{Dimension, ModelDescription, ModelFormat, ModelInput, NamedSpec, TensorInfo};
pub use graph::{ExternalFile, OpInfo, Validation, write_graph, write_graph_apart};
pub use identify::{Kind, identify};
pub use npy::write_npy;
pub use options::{LoadOptions, parse_mapping};
pub use trace::chrome_trace;

use crate::error::{Result, bail, ensure};
use crate::graph::Ir;
use crate::tensor::HostTensor;

/// A model as it was handed over.
pub enum Source {
    /// A graph file's text.
    Text(String),
    /// A graph file or an ONNX model, told apart by content.
    Bytes(Bytes),
}

enum Contents<'a> {
    Graph(Cow<'a, [u8]>),
    Onnx(&'a Bytes),
}

impl Source {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }

    /// The text of a JSON file, in whichever encoding it was saved.
    pub fn utf8(&self) -> Cow<'_, [u8]> {
        identify::as_utf8(self.bytes())
    }

    fn contents(&self) -> Result<Contents<'_>> {
        let text = match (identify(self.bytes(), self.bytes().len() as u64)?, self) {
            (Kind::Npy, _) => bail!(InvalidFile, "the file is a NumPy array, which can be an input but no model"),
            (Kind::Binary, Self::Bytes(bytes)) => return Ok(Contents::Onnx(bytes)),
            _ => self.utf8(),
        };
        let start = text.trim_ascii_start();
        let found = String::from_utf8_lossy(&start[..start.len().min(64)]);
        ensure!(
            start.starts_with(b"{"),
            InvalidFile,
            "expected a graph file, which starts with {{, or an ONNX model's bytes; found {found:?}"
        );
        Ok(Contents::Graph(text))
    }
}

/// Reads a graph file or imports an ONNX model.
pub fn load(source: &Source, options: &LoadOptions) -> Result<Ir> {
    let mut ir = match source.contents()? {
        Contents::Graph(text) => graph::read(&text, options)?,
        Contents::Onnx(bytes) => onnx::import(bytes, options)?,
    };
    for (name, mapping) in &options.mappings {
        options::map_tensor(&mut ir.graph, name, mapping)?;
    }
    Ok(ir)
}

/// What a model needs before it can be loaded.
pub fn describe(source: &Source) -> Result<ModelDescription> {
    match source.contents()? {
        Contents::Graph(text) => graph::describe(&text),
        Contents::Onnx(bytes) => onnx::describe(bytes),
    }
}

/// Every problem of a graph file, with what could be inferred in spite of them.
pub fn validate(source: &Source) -> Validation {
    let check = || match source.contents()? {
        Contents::Graph(text) => graph::validate(&text),
        Contents::Onnx(_) => bail!(InvalidFile, "expected a graph file, which starts with {{"),
    };
    check().unwrap_or_else(|problem| Validation { problems: vec![problem], ..Validation::default() })
}

/// Reads a `.npy` file, a CSV file or a serialised ONNX `TensorProto`.
pub fn read_tensor(bytes: &Bytes) -> Result<HostTensor> {
    match identify(bytes, bytes.len() as u64)? {
        Kind::Npy => npy::read(bytes),
        Kind::Binary => onnx::read_tensor(bytes),
        Kind::Json => bail!(InvalidFile, "expected a .npy file or rows of numbers, found JSON"),
        // Only a header can hold other than ASCII, and it is skipped whatever its encoding.
        Kind::Text => csv::read(&String::from_utf8_lossy(&identify::as_utf8(bytes))),
    }
}
