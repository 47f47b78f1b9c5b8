//! Subgraphs, streams and autodiff. Graphs, ops and tensors cross by name, and the main graph's is empty.

use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use super::{Answer, EngineIr, answer};
use crate::error::{Code, Result, refusal};
use crate::graph::{Graph, GraphId, NodeId, StreamKind, TensorId};
use crate::json;
use crate::tensor::{DType, Spec};
use crate::transform::{self, AutodiffOptions, GradGraph};

#[derive(Serialize, Deserialize)]
struct StreamEntry {
    name: String,
    kind: StreamKind,
    dtype: DType,
    shape: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct GradGraphEntry {
    graph: String,
    forward: String,
    provided: Vec<String>,
    activations: Vec<String>,
    required: Vec<String>,
}

#[derive(Deserialize)]
struct AutodiffRequest {
    graph: String,
    provided: Option<Vec<String>>,
    required: Option<Vec<String>>,
    known: Vec<GradGraphEntry>,
}

pub(super) fn find_graph(graph: &Graph, name: &str) -> Result<GraphId> {
    if name.is_empty() { Ok(GraphId::MAIN) } else { graph.find_subgraph(name) }
}

pub(super) fn find_op(graph: &Graph, name: &str) -> Result<NodeId> {
    graph.find_node(name).ok_or_else(|| refusal!(InvalidGraph, "no op is named \"{name}\""))
}

fn find_all(graph: &Graph, names: &[String]) -> Result<Vec<TensorId>> {
    names.iter().map(|name| Ok(graph.find(name)?.id)).collect()
}

fn names(graph: &Graph, ids: &[TensorId]) -> Vec<String> {
    ids.iter().map(|&id| graph.tensor(id).name.clone()).collect()
}

#[wasm_bindgen]
impl EngineIr {
    /// Adds an empty graph under an id made from `name`, and gives that.
    #[wasm_bindgen(js_name = addGraph)]
    pub fn add_graph(&mut self, name: &str) -> Answer<String> {
        let name = self.ir.graph.unique_subgraph_name(name);
        Ok(self.ir.graph.add_subgraph(&name).map(|_| name)?)
    }

    pub fn graphs(&self) -> Vec<String> {
        self.ir.graph.subgraphs().skip(1).map(|(_, subgraph)| subgraph.name.clone()).collect()
    }

    #[wasm_bindgen(js_name = graphInputs)]
    pub fn graph_inputs(&self, name: &str) -> Answer<Vec<String>> {
        let graph = &self.ir.graph;
        Ok(names(graph, &graph.subgraph(find_graph(graph, name)?).inputs))
    }

    #[wasm_bindgen(js_name = graphOutputs)]
    pub fn graph_outputs(&self, name: &str) -> Answer<Vec<String>> {
        let graph = &self.ir.graph;
        Ok(names(graph, &graph.subgraph(find_graph(graph, name)?).outputs))
    }

    /// A call's results grow with its graph's outputs.
    #[wasm_bindgen(js_name = opOutputs)]
    pub fn op_outputs(&self, op: &str) -> Answer<Vec<String>> {
        let graph = &self.ir.graph;
        Ok(names(graph, &graph.node(find_op(graph, op)?).outputs))
    }

    #[wasm_bindgen(js_name = setModified)]
    pub fn set_modified(&mut self, op: &str, position: usize) -> Answer<()> {
        Ok(self.ir.graph.set_modified(find_op(&self.ir.graph, op)?, position)?)
    }

    /// Adds a stream under an id made from its name, and gives that.
    #[wasm_bindgen(js_name = addStream)]
    pub fn add_stream(&mut self, request: &str) -> Answer<String> {
        let StreamEntry { name, kind, dtype, shape } =
            json::parse(request.as_bytes(), Code::InvalidGraph, "the new stream")?;
        let name = self.ir.graph.unique_name(None, &name);
        Ok(self.ir.graph.add_stream(&name, kind, Spec::new(dtype, shape)).map(|_| name)?)
    }

    pub fn streams(&self) -> Answer<JsValue> {
        let entries = self.ir.graph.streams().map(|(_, stream)| {
            let Spec { dtype, shape } = stream.spec.clone();
            StreamEntry { name: stream.name.clone(), kind: stream.kind, dtype, shape }
        });
        answer(&entries.collect::<Vec<_>>())
    }

    #[wasm_bindgen(js_name = hostTransfers)]
    pub fn host_transfers(&self) -> f64 {
        self.ir.graph.host_transfers() as f64
    }

    #[wasm_bindgen(js_name = setHostTransfers)]
    pub fn set_host_transfers(&mut self, count: &str) -> Answer<()> {
        Ok(self.ir.graph.set_host_transfers(json::parse(count.as_bytes(), Code::InvalidGraph, "numHostTransfers")?)?)
    }

    /// Describes the new gradient graph, and then those of the graphs that its forward graph calls.
    pub fn autodiff(&mut self, request: &str) -> Answer<JsValue> {
        let request: AutodiffRequest = json::parse(request.as_bytes(), Code::InvalidOption, "autodiff")?;
        let graph = &self.ir.graph;
        let known = request.known.iter().map(|entry| {
            Ok(GradGraph {
                graph: graph.find_subgraph(&entry.graph)?,
                forward: graph.find_subgraph(&entry.forward)?,
                provided: find_all(graph, &entry.provided)?,
                activations: find_all(graph, &entry.activations)?,
                required: find_all(graph, &entry.required)?,
            })
        });
        let options = AutodiffOptions {
            provided: request.provided.map(|names| find_all(graph, &names)).transpose()?,
            required: request.required.map(|names| find_all(graph, &names)).transpose()?,
            known: known.collect::<Result<_>>()?,
        };
        let forward = find_graph(graph, &request.graph)?;
        let made = transform::autodiff(&mut self.ir.graph, forward, &options)?;
        let graph = &self.ir.graph;
        let entries = made.iter().map(|made| GradGraphEntry {
            graph: graph.subgraph(made.graph).name.clone(),
            forward: graph.subgraph(made.forward).name.clone(),
            provided: names(graph, &made.provided),
            activations: names(graph, &made.activations),
            required: names(graph, &made.required),
        });
        answer(&entries.collect::<Vec<_>>())
    }
}
