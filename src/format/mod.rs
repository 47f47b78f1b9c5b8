//! Files in and out: graph files, ONNX models, single tensors and traces.
//!
//! Every reader takes its input as untrusted: it allocates in proportion to the bytes that it was
//! given, never to a size that they claim.

mod csv;
mod describe;
mod graph;
mod npy;
mod onnx;
mod options;
mod trace;

use bytes::Bytes;

pub use describe::{Dimension, ModelDescription, ModelFormat, ModelInput, NamedSpec, TensorInfo};
pub use graph::{ExternalFile, OpInfo, Validation, write_graph, write_graph_apart};
pub use npy::write_npy;
pub use options::{LoadOptions, parse_mapping};
pub use trace::chrome_trace;

use crate::error::{Result, bail, ensure};
use crate::graph::Ir;
use crate::tensor::HostTensor;

/// How much of a file is looked at to tell text from binary.
const OPENING_BYTES: usize = 64;

/// A model as it was handed over.
pub enum Source {
    /// A graph file's text.
    Text(String),
    /// A graph file or an ONNX model, told apart by content.
    Bytes(Bytes),
}

enum Contents<'a> {
    Graph(&'a [u8]),
    Onnx(&'a Bytes),
}

/// Protobuf has control bytes among its first few, as ONNX's field numbers are small.
fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(OPENING_BYTES).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

impl Source {
    fn contents(&self) -> Result<Contents<'_>> {
        let whole = match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        };
        let text = whole.strip_prefix("\u{feff}".as_bytes()).unwrap_or(whole);
        ensure!(!text.trim_ascii().is_empty(), InvalidFile, "the file is empty");
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] = whole {
            bail!(InvalidFile, "the file is UTF-16 text; save it as UTF-8");
        }
        let start = text.trim_ascii_start();
        match self {
            _ if start.starts_with(b"{") => Ok(Contents::Graph(text)),
            Self::Bytes(bytes) if is_binary(start) => Ok(Contents::Onnx(bytes)),
            _ => {
                let found = String::from_utf8_lossy(&start[..start.len().min(OPENING_BYTES)]);
                bail!(
                    InvalidFile,
                    "expected a graph file, which starts with {{, or an ONNX model's bytes; found {found:?}"
                )
            }
        }
    }
}

/// Reads a graph file or imports an ONNX model.
pub fn load(source: &Source, options: &LoadOptions) -> Result<Ir> {
    let mut ir = match source.contents()? {
        Contents::Graph(text) => graph::read(text, options)?,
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
        Contents::Graph(text) => graph::describe(text),
        Contents::Onnx(bytes) => onnx::describe(bytes),
    }
}

/// Every problem of a graph file, with what could be inferred in spite of them.
pub fn validate(source: &Source) -> Validation {
    let check = || match source.contents()? {
        Contents::Graph(text) => graph::validate(text),
        Contents::Onnx(_) => bail!(InvalidFile, "expected a graph file, which starts with {{"),
    };
    check().unwrap_or_else(|problem| Validation { problems: vec![problem], ..Validation::default() })
}

/// Reads a `.npy` file, a CSV file or a serialised ONNX `TensorProto`.
pub fn read_tensor(bytes: &Bytes) -> Result<HostTensor> {
    ensure!(!bytes.is_empty(), InvalidFile, "the file is empty");
    ensure!(!bytes.starts_with(b"PK\x03\x04"), Unsupported, "this is a .npz archive; unzip it and give one .npy file");
    if bytes.starts_with(npy::MAGIC) {
        return npy::read(bytes);
    }
    csv::as_text(bytes).map_or_else(|| onnx::read_tensor(bytes), |text| csv::read(&text))
}
