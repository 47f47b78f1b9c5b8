//! Building a graph from another language, which both bindings share.
//!
//! Requests are JSON text. Graphs, ops and tensors go by name, and the main graph's is empty.

mod programs;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use programs::{
    add_graph, add_stream, autodiff, graph_inputs, graph_outputs, op_outputs, set_host_transfers, set_modified, streams,
};

use crate::error::{Code, Result, refusal};
use crate::format::{self, TensorInfo};
use crate::graph::{Graph, GraphId, Handle, Location, NodeId, OpCall, TensorId, TensorKind, TileSet};
use crate::tensor::{DType, HostTensor, Spec};
use crate::{json, ops};

/// A tensor's name, or `None` for a tensor of another `Ir`.
type Reference = Option<String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TensorRequest {
    graph: String,
    #[serde(default)]
    by_ref: bool,
    name: String,
    scope: Option<String>,
    kind: TensorKind,
    dtype: DType,
    shape: Vec<u64>,
    mapping: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpRequest {
    graph: String,
    op: String,
    inputs: Vec<(String, Reference)>,
    attrs: Map<String, Value>,
    #[serde(default)]
    outputs: Vec<String>,
    name: Option<String>,
    scope: Option<String>,
    ipu: u32,
    tile_set: TileSet,
    after: Vec<String>,
    source: Option<String>,
}

pub fn find_graph(graph: &Graph, name: &str) -> Result<GraphId> {
    if name.is_empty() { Ok(GraphId::MAIN) } else { graph.find_subgraph(name) }
}

pub fn find_op(graph: &Graph, name: &str) -> Result<NodeId> {
    graph.find_node(name).ok_or_else(|| refusal!(InvalidGraph, "no op is named \"{name}\""))
}

/// A foreign tensor becomes a foreign handle, which the graph then refuses in its own words.
fn resolve(graph: &Graph, tensor: Reference) -> Result<Handle> {
    tensor.map_or_else(|| Ok(Graph::default().handle(TensorId::new(0))), |name| graph.find(&name))
}

/// Makes a change to one of the graphs.
pub fn within<T>(graph: &mut Graph, name: &str, change: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
    let outer = graph.enter(find_graph(graph, name)?);
    let outcome = change(graph);
    graph.enter(outer);
    outcome
}

/// Adds an input, variable or constant under an id made from its name.
pub fn add_tensor(graph: &mut Graph, request: &str, data: Option<HostTensor>) -> Result<TensorInfo> {
    let request: TensorRequest = json::parse(request.as_bytes(), Code::InvalidGraph, "the new tensor")?;
    let spec = Spec::new(request.dtype, request.shape);
    let parse = |mapping| format::parse_mapping(mapping).and_then(|mapping| mapping.check(&spec).map(|()| mapping));
    let mapping = request.mapping.as_ref().map(parse).transpose().map_err(|error| error.in_tensor(&request.name))?;
    within(graph, &request.graph, |graph| {
        let name = graph.unique_name(request.scope.as_deref(), &request.name);
        let tensor = graph.add_tensor(&name, request.kind, spec, data)?;
        mapping.map_or(Ok(()), |mapping| graph.set_mapping(tensor, mapping))?;
        if request.by_ref {
            graph.set_by_ref(tensor)?;
        }
        Ok(TensorInfo::of(graph, tensor.id))
    })
}

/// Adds an op, and gives its name and its outputs.
pub fn add_op(graph: &mut Graph, request: &str) -> Result<(String, Vec<TensorInfo>)> {
    let request: OpRequest = json::parse(request.as_bytes(), Code::InvalidGraph, "the new op")?;
    let inputs = request.inputs.into_iter().map(|(operand, tensor)| Ok((operand, resolve(graph, tensor)?)));
    let call = OpCall {
        schema: ops::find(&request.op)?,
        inputs: inputs.collect::<Result<_>>()?,
        attributes: request.attrs,
        outputs: request.outputs,
        name: request.name,
        scope: request.scope,
        location: Location { ipu: request.ipu, tile_set: request.tile_set },
        after: request.after.iter().map(|name| find_op(graph, name)).collect::<Result<_>>()?,
        source: request.source,
    };
    within(graph, &request.graph, |graph| {
        let id = NodeId::new(graph.nodes().len());
        let outputs = graph.add_op(call)?.iter().map(|output| TensorInfo::of(graph, output.id)).collect();
        Ok((graph.node(id).name.clone(), outputs))
    })
}

pub fn add_output(graph: &mut Graph, subgraph: &str, tensor: Reference) -> Result<()> {
    let tensor = resolve(graph, tensor)?;
    within(graph, subgraph, |graph| graph.add_output(tensor))
}

pub fn set_mapping(graph: &mut Graph, name: &str, mapping: &str) -> Result<()> {
    let mapping =
        json::parse(mapping.as_bytes(), Code::InvalidMapping, "mapping").map_err(|error| error.in_tensor(name))?;
    graph.set_mapping(graph.find(name)?, mapping)
}
