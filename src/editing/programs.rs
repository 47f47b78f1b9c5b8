//! Subgraphs, streams and autodiff.

use serde::{Deserialize, Serialize};

use super::{find_graph, find_op};
use crate::error::{Code, Result};
use crate::graph::{Graph, StreamKind, TensorId};
use crate::json;
use crate::tensor::{DType, Spec};
use crate::transform::{self, AutodiffOptions, GradGraph};

#[derive(Serialize, Deserialize)]
pub struct StreamEntry {
    name: String,
    kind: StreamKind,
    dtype: DType,
    shape: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct GradGraphEntry {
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

fn find_all(graph: &Graph, names: &[String]) -> Result<Vec<TensorId>> {
    names.iter().map(|name| Ok(graph.find(name)?.id)).collect()
}

fn names(graph: &Graph, ids: &[TensorId]) -> Vec<String> {
    ids.iter().map(|&id| graph.tensor(id).name.clone()).collect()
}

/// Adds an empty graph under an id made from `name`, and gives that.
pub fn add_graph(graph: &mut Graph, name: &str) -> Result<String> {
    let name = graph.unique_subgraph_name(name);
    graph.add_subgraph(&name).map(|_| name)
}

pub fn graph_inputs(graph: &Graph, name: &str) -> Result<Vec<String>> {
    Ok(names(graph, &graph.subgraph(find_graph(graph, name)?).inputs))
}

pub fn graph_outputs(graph: &Graph, name: &str) -> Result<Vec<String>> {
    Ok(names(graph, &graph.subgraph(find_graph(graph, name)?).outputs))
}

/// A call's results grow with its graph's outputs.
pub fn op_outputs(graph: &Graph, op: &str) -> Result<Vec<String>> {
    Ok(names(graph, &graph.node(find_op(graph, op)?).outputs))
}

pub fn set_modified(graph: &mut Graph, op: &str, position: usize) -> Result<()> {
    graph.set_modified(find_op(graph, op)?, position)
}

/// Adds a stream under an id made from its name, and gives that.
pub fn add_stream(graph: &mut Graph, request: &str) -> Result<String> {
    let StreamEntry { name, kind, dtype, shape } =
        json::parse(request.as_bytes(), Code::InvalidGraph, "the new stream")?;
    let name = graph.unique_name(None, &name);
    graph.add_stream(&name, kind, Spec::new(dtype, shape)).map(|_| name)
}

pub fn streams(graph: &Graph) -> Vec<StreamEntry> {
    let entries = graph.streams().map(|(_, stream)| {
        let Spec { dtype, shape } = stream.spec.clone();
        StreamEntry { name: stream.name.clone(), kind: stream.kind, dtype, shape }
    });
    entries.collect()
}

/// `subject` is what the caller's language calls the count.
pub fn set_host_transfers(graph: &mut Graph, count: &str, subject: &str) -> Result<()> {
    graph.set_host_transfers(json::parse(count.as_bytes(), Code::InvalidGraph, subject)?)
}

/// Describes the new gradient graph, and then those of the graphs that its forward graph calls.
pub fn autodiff(graph: &mut Graph, request: &str) -> Result<Vec<GradGraphEntry>> {
    let request: AutodiffRequest = json::parse(request.as_bytes(), Code::InvalidOption, "autodiff")?;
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
    let made = transform::autodiff(graph, forward, &options)?;
    let entries = made.iter().map(|made| GradGraphEntry {
        graph: graph.subgraph(made.graph).name.clone(),
        forward: graph.subgraph(made.forward).name.clone(),
        provided: names(graph, &made.provided),
        activations: names(graph, &made.activations),
        required: names(graph, &made.required),
    });
    Ok(entries.collect())
}
