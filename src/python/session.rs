//! Compiling, running and reporting.

use numpy::{PyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use super::confined::Confined;
use super::host::{ArrayHost, Tap};
use super::ir::{EngineIr, graph_file, stored_bytes};
use super::{RawArray, to_host, to_json};
use crate::error::{Code, Result, ensure};
use crate::graph::{Graph, HostArray, Ir, TensorKind};
use crate::json;
use crate::session::{Options, RunOptions, Session};

struct State {
    /// The graph before any automatic split. Its variables have the values that the host holds.
    graph: Graph,
    session: Session,
    taps: Vec<Tap>,
}

#[pyclass(frozen, module = "popxl._engine")]
pub struct EngineSession(Confined<State>);

type Tapped<'py> = Vec<(usize, Bound<'py, PyArray1<u8>>)>;

fn check_lengths(expected: &[HostArray], found: impl ExactSizeIterator<Item = usize>) -> Result<()> {
    let are_right =
        found.len() == expected.len() && found.zip(expected).all(|(bytes, array)| bytes as u64 == array.spec.bytes());
    ensure!(are_right, InvalidInput, "the arrays do not match the streams");
    Ok(())
}

impl State {
    fn new(graph: Graph, options: &str, tapped: &[usize]) -> Result<Self> {
        let options =
            Options::from_json(&json::parse(options.as_bytes(), Code::InvalidOption, "the session options")?)?;
        let ir = Ir { graph, ..Ir::default() };
        let (session, outputs) = (Session::new(&ir, options)?, ir.graph.host_outputs());
        let tap = |&output: &usize| {
            let bytes = outputs[output].spec.bytes() / ir.graph.host_transfers();
            Tap { output, transfer: vec![0; bytes as usize], filled: 0 }
        };
        Ok(Self { taps: tapped.iter().map(tap).collect(), graph: ir.graph, session })
    }

    fn variables(&self) -> Vec<String> {
        let variables = self.graph.tensors().filter(|(_, tensor)| tensor.kind == TensorKind::Variable);
        variables.map(|(_, tensor)| tensor.name.clone()).collect()
    }
}

#[pymethods]
impl EngineSession {
    /// `tapped` are the outputs whose transfers `advance` gives one by one.
    #[new]
    fn new(py: Python<'_>, ir: &EngineIr, options: &str, tapped: Vec<usize>) -> PyResult<Self> {
        // SAFETY: the state is made from a copy with ops of its own.
        ir.0.with(py, |graph| Ok(Self(unsafe { Confined::new(State::new(graph.unshared()?, options, &tapped)?) })))
    }

    fn start(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |state| {
            state.taps.iter_mut().for_each(|tap| tap.filled = 0);
            state.session.start(&RunOptions::default())
        })
    }

    /// Executes up to `steps` steps. Gives whether the run has finished, and what the taps caught.
    fn advance<'py>(
        &self,
        py: Python<'py>,
        steps: u64,
        inputs: Vec<RawArray<'_>>,
        mut outputs: Vec<PyReadwriteArray1<'_, u8>>,
    ) -> PyResult<(bool, Tapped<'py>)> {
        let inputs: Vec<_> = inputs.iter().map(|array| array.as_slice()).collect::<std::result::Result<_, _>>()?;
        let outputs: Vec<_> =
            outputs.iter_mut().map(|array| array.as_slice_mut()).collect::<std::result::Result<_, _>>()?;
        let (finished, tapped) = self.0.with(py, |State { graph, session, taps }| {
            check_lengths(&graph.host_inputs(), inputs.iter().map(|bytes| bytes.len()))?;
            check_lengths(&graph.host_outputs(), outputs.iter().map(|bytes| bytes.len()))?;
            let mut host = ArrayHost { inputs, outputs, taps, tapped: Vec::new() };
            Ok((session.advance(&mut host, steps)?, host.tapped))
        })?;
        Ok((finished, tapped.into_iter().map(|(output, bytes)| (output, PyArray1::from_vec(py, bytes))).collect()))
    }

    fn cancel(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |state| {
            state.session.cancel();
            Ok(())
        })
    }

    fn weights_to_host(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |state| {
            for name in state.variables() {
                let (id, value) = (state.graph.find(&name)?.id, state.session.value(&name)?);
                state.graph.replace_data(id, Some(value));
            }
            Ok(())
        })
    }

    fn weights_from_host(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, |state| {
            for name in state.variables() {
                let data = state.graph.tensor(state.graph.find(&name)?.id).data.as_ref();
                data.map_or(Ok(()), |value| state.session.write_variable(&name, value))?;
            }
            Ok(())
        })
    }

    /// Gives a variable a new value, on the host and on the tiles.
    fn write(&self, py: Python<'_>, name: &str, spec: &str, data: RawArray<'_>) -> PyResult<()> {
        let bytes = data.as_slice()?;
        self.0.with(py, |State { graph, session, .. }| {
            let value = to_host(spec, bytes)?;
            session.write_variable(name, &value)?;
            graph.replace_data(graph.find(name)?.id, Some(value));
            Ok(())
        })
    }

    /// The value that the host holds.
    fn data<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArray1<u8>>> {
        Ok(PyArray1::from_vec(py, self.0.with(py, |state| stored_bytes(&state.graph, name))?))
    }

    fn mapping(&self, py: Python<'_>, name: &str) -> PyResult<String> {
        self.0.with(py, |state| to_json(&state.session.inspector().mapping(name)?))
    }

    fn profile(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |state| to_json(state.session.profile()))
    }

    fn program(&self, py: Python<'_>) -> PyResult<String> {
        self.0.with(py, |state| Ok(state.session.program()))
    }

    /// The graph file, with the host's weights.
    fn text(&self, py: Python<'_>, options: &str, ui: &str) -> PyResult<String> {
        self.0.with(py, |state| graph_file(&state.graph, options, ui))
    }
}
