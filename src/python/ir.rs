//! Building and saving an op graph.

use numpy::PyArray1;
use pyo3::prelude::*;

use super::confined::Confined;
use super::{RawArray, to_host, to_json};
use crate::error::{Code, Result, refusal};
use crate::format::{self, TensorInfo};
use crate::graph::{Graph, HostArray, Ir};
use crate::{editing, json};

#[pyclass(frozen, module = "popxl._engine")]
pub struct EngineIr(pub(super) Confined<Graph>);

fn names(arrays: Vec<HostArray>) -> Vec<String> {
    arrays.into_iter().map(|array| array.name).collect()
}

/// What a variable or constant starts a run from.
pub(super) fn stored_bytes(graph: &Graph, name: &str) -> Result<Vec<u8>> {
    let data = graph.tensor(graph.find(name)?.id).data.as_ref();
    Ok(data.ok_or_else(|| refusal!(MissingData, "it is no variable or constant").in_tensor(name))?.bytes().to_vec())
}

#[pymethods]
impl EngineIr {
    #[new]
    fn new() -> Self {
        // SAFETY: an empty graph shares nothing.
        Self(unsafe { Confined::new(Graph::default()) })
    }

    /// `data` is the type and shape in JSON, and the bytes.
    fn add_tensor(&self, py: Python<'_>, request: &str, data: Option<(String, RawArray<'_>)>) -> PyResult<String> {
        let data = data.as_ref().map(|(spec, array)| array.as_slice().map(|bytes| (spec, bytes))).transpose()?;
        self.0.with(py, |graph| {
            let data = data.map(|(spec, bytes)| to_host(spec, bytes)).transpose()?;
            to_json(&editing::add_tensor(graph, request, data)?)
        })
    }

    fn add_op(&self, py: Python<'_>, request: &str) -> PyResult<String> {
        self.0.with(py, |graph| to_json(&editing::add_op(graph, request)?))
    }

    fn add_output(&self, py: Python<'_>, subgraph: &str, tensor: String) -> PyResult<()> {
        self.0.with(py, |graph| editing::add_output(graph, subgraph, Some(tensor)))
    }

    fn add_graph(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.0.with(py, |graph| editing::add_graph(graph, name))
    }

    fn add_stream(&self, py: Python<'_>, request: &str) -> PyResult<String> {
        self.0.with(py, |graph| editing::add_stream(graph, request))
    }

    /// An id made from `name`, kept free for an op's output.
    fn reserve_id(&self, py: Python<'_>, subgraph: &str, scope: &str, name: &str) -> PyResult<String> {
        self.0.with(py, |graph| {
            let id = editing::within(graph, subgraph, |graph| Ok(graph.unique_name(Some(scope), name)))?;
            graph.reserve_names([id.clone()], []);
            Ok(id)
        })
    }

    fn set_mapping(&self, py: Python<'_>, name: &str, mapping: &str) -> PyResult<()> {
        self.0.with(py, |graph| editing::set_mapping(graph, name, mapping))
    }

    fn set_modified(&self, py: Python<'_>, op: &str, position: usize) -> PyResult<()> {
        self.0.with(py, |graph| editing::set_modified(graph, op, position))
    }

    fn set_host_transfers(&self, py: Python<'_>, count: &str) -> PyResult<()> {
        self.0.with(py, |graph| editing::set_host_transfers(graph, count, "num_host_transfers"))
    }

    fn autodiff(&self, py: Python<'_>, request: &str) -> PyResult<String> {
        self.0.with(py, |graph| to_json(&editing::autodiff(graph, request)?))
    }

    fn tensor(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.0.with(py, |graph| to_json(&TensorInfo::of(graph, graph.find(name)?.id)))
    }

    fn data<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArray1<u8>>> {
        Ok(PyArray1::from_vec(py, self.0.with(py, |graph| stored_bytes(graph, name))?))
    }

    /// A tensor's IPU and tile set, or null while it has none.
    fn location(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.0.with(py, |graph| to_json(&graph.tensor(graph.find(name)?.id).location.map(|at| (at.ipu, at.tile_set))))
    }

    fn graph_tensors(&self, py: Python<'_>, subgraph: &str) -> PyResult<Vec<String>> {
        self.0.with(py, |graph| {
            let id = editing::find_graph(graph, subgraph)?;
            Ok(graph.tensors().filter(|(_, tensor)| tensor.graph == id).map(|(_, own)| own.name.clone()).collect())
        })
    }

    fn graph_inputs(&self, py: Python<'_>, subgraph: &str) -> PyResult<Vec<String>> {
        self.0.with(py, |graph| editing::graph_inputs(graph, subgraph))
    }

    fn graph_outputs(&self, py: Python<'_>, subgraph: &str) -> PyResult<Vec<String>> {
        self.0.with(py, |graph| editing::graph_outputs(graph, subgraph))
    }

    /// The graph of each call in a graph, in order.
    fn callees(&self, py: Python<'_>, subgraph: &str) -> PyResult<Vec<String>> {
        self.0.with(py, |graph| {
            let nodes = graph.subgraph(editing::find_graph(graph, subgraph)?).nodes.iter();
            Ok(nodes.flat_map(|&id| graph.node(id).callees()).map(|&id| graph.subgraph(id).name.clone()).collect())
        })
    }

    fn op_outputs(&self, py: Python<'_>, op: &str) -> PyResult<Vec<String>> {
        self.0.with(py, |graph| editing::op_outputs(graph, op))
    }

    /// The positions of the operands that an op overwrites.
    fn op_writes(&self, py: Python<'_>, op: &str) -> PyResult<Vec<usize>> {
        self.0.with(py, |graph| Ok(graph.node(editing::find_op(graph, op)?).writes.clone()))
    }

    /// The streams that a run takes, and those that it gives, each in the order of a run's arrays.
    fn host_arrays(&self, py: Python<'_>) -> PyResult<(Vec<String>, Vec<String>)> {
        self.0.with(py, |graph| Ok((names(graph.host_inputs()), names(graph.host_outputs()))))
    }

    /// The graph file.
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |graph| graph_file(graph, "{}", "{}"))
    }
}

/// `session` and `ui` are those parts of the file, which leaves them out if they are empty.
pub(super) fn graph_file(graph: &Graph, session: &str, ui: &str) -> Result<String> {
    let part = |text: &str| -> Result<_> {
        let fields: serde_json::Map<_, _> = json::parse(text.as_bytes(), Code::InvalidOption, "the options")?;
        Ok((!fields.is_empty()).then(|| fields.into()))
    };
    format::write_graph(&Ir { graph: graph.clone(), session: part(session)?, ui: part(ui)?, notices: Vec::new() })
}
