//! What a caller adds to a model when loading it, for either format.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::identify::{FETCH, LFS_POINTER};
use crate::error::{Code, Result, ensure, refusal};
use crate::graph::Graph;
use crate::json;
use crate::spelling::did_you_mean;
use crate::tensor::{DType, HostTensor, Spec};
use crate::tile::Mapping;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoadOptions {
    /// Shapes by input name.
    pub shapes: BTreeMap<String, Vec<u64>>,
    /// Sizes by symbol.
    pub dims: BTreeMap<String, u64>,
    /// Mappings by tensor name, which override the file's.
    pub mappings: Map<String, Value>,
    /// Values by input name. These inputs become constants.
    #[serde(skip)]
    pub constants: BTreeMap<String, HostTensor>,
    /// The contents of the files that the model refers to, by name.
    #[serde(skip)]
    pub external_data: BTreeMap<String, Bytes>,
}

impl LoadOptions {
    /// Refuses names that the model lacks, since a misspelt one would otherwise do nothing.
    pub(super) fn check_names(&self, inputs: &[&str], symbols: &[&str]) -> Result<()> {
        check_keys("shapes", self.shapes.keys(), "input", inputs)?;
        check_keys("constants", self.constants.keys(), "input", inputs)?;
        check_keys("dims", self.dims.keys(), "symbolic size", symbols)
    }

    /// The value given for an input, which must be of the input's type and shape.
    pub(super) fn constant(&self, name: &str, spec: &Spec) -> Result<Option<HostTensor>> {
        let Some(value) = self.constants.get(name) else { return Ok(None) };
        if value.spec() != spec {
            let error = refusal!(InvalidInput, "constants: input \"{name}\" must be {spec}, found {}", value.spec());
            return Err(error.about(name));
        }
        Ok(Some(value.clone()))
    }

    /// Weights may hold any bytes, so of the foreign files only a pointer to them can be told.
    pub(super) fn external_file(&self, file: &str) -> Result<Option<&Bytes>> {
        let bytes = self.external_data.get(file);
        let is_pointer = bytes.is_some_and(|bytes| bytes.starts_with(LFS_POINTER.as_bytes()));
        ensure!(!is_pointer, InvalidFile, "\"{file}\" is a Git LFS pointer; {FETCH}");
        Ok(bytes)
    }

    /// A tensor's values from another file, or `None` if that file was not given.
    pub(super) fn external(&self, file: &str, offset: u64, spec: &Spec) -> Result<Option<HostTensor>> {
        let Some(bytes) = self.external_file(file)? else { return Ok(None) };
        let (end, length) = (offset.saturating_add(spec.bytes()), bytes.len() as u64);
        ensure!(end <= length, InvalidFile, "{spec} takes bytes {offset} to {end} of \"{file}\", which has {length}");
        raw_tensor(spec.clone(), bytes.slice(offset as usize..end as usize)).map(Some)
    }
}

fn check_keys<'a>(option: &str, mut keys: impl Iterator<Item = &'a String>, noun: &str, known: &[&str]) -> Result<()> {
    let Some(name) = keys.find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let hint = did_you_mean(name, &mut known.iter().copied());
    let others = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    let error = refusal!(InvalidOption, "{option}: the model has no {noun} \"{name}\"{hint}; it has {others}");
    Err(error.at_path(format!("{option}.{name}")))
}

/// A tensor from a file's little-endian bytes. Kernels rely on a bool being 0 or 1.
pub(super) fn raw_tensor(spec: Spec, bytes: Bytes) -> Result<HostTensor> {
    if spec.dtype == DType::Bool && bytes.iter().any(|&byte| byte > 1) {
        return HostTensor::new(spec, bytes.iter().map(|&byte| u8::from(byte != 0)).collect::<Bytes>());
    }
    HostTensor::new(spec, bytes)
}

pub(super) fn absent_files_notice(files: &BTreeSet<String>) -> Option<String> {
    let names: Vec<String> = files.iter().map(|file| format!("\"{file}\"")).collect();
    let list = names.join(", ");
    (!files.is_empty()).then(|| format!("The weights in {list} were not given: the graph compiles but cannot run."))
}

pub fn parse_mapping(mapping: &Value) -> Result<Mapping> {
    let mut parsed = json::convert(mapping, Code::InvalidMapping, "mapping").map(|json::Object(mapping)| mapping);
    if let Err(error) = &mut parsed {
        // A path within the mapping would hide the mapping's own place.
        error.place.path = None;
    }
    parsed
}

/// Applies one entry of a `mappings` object.
pub(super) fn map_tensor(graph: &mut Graph, name: &str, mapping: &Value) -> Result<()> {
    let mut apply = || {
        let tensor = graph.find(name).map_err(|error| refusal!(UnknownTensor, "mappings: {error}").about(name))?;
        graph.set_mapping(tensor, parse_mapping(mapping).map_err(|error| error.in_tensor(name))?)
    };
    apply().map_err(|error| error.at_path(format!("mappings.{name}")))
}
