//! The engine as Python sees it: `popxl._engine`, which `python/popxl` wraps in PopXL's API.
//!
//! Requests and reports cross as JSON text, and tensors as NumPy arrays of their bytes.

mod confined;
mod host;
mod ir;
mod session;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use serde::Serialize;

use crate::error::{Code, Result, refusal};
use crate::json;
use crate::tensor::{HostTensor, Spec, try_buffer};

type RawArray<'py> = PyReadonlyArray1<'py, u8>;

fn to_json(report: &impl Serialize) -> Result<String> {
    serde_json::to_string(report).map_err(|error| refusal!(Internal, "cannot write a report: {error}"))
}

/// A copy of some bytes, as a tensor of the type and shape that `spec` gives in JSON.
fn to_host(spec: &str, bytes: &[u8]) -> Result<HostTensor> {
    let spec: Spec = json::parse(spec.as_bytes(), Code::InvalidInput, "the tensor")?;
    let mut copy = try_buffer(bytes.len() as u64).ok_or_else(|| refusal!(TooLarge, "there is no room for {spec}"))?;
    copy.extend_from_slice(bytes);
    HostTensor::new(spec, copy)
}

#[pymodule]
fn _engine(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("version", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<ir::EngineIr>()?;
    module.add_class::<session::EngineSession>()
}
