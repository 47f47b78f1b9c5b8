//! From a graph to its file. Every op and result is named, so reading it back gives the same graph.

use serde_json::{Value, json};

use super::data::Data;
use super::{FORMAT, GraphEntry, GraphFile, OpEntry, StreamEntry, TensorEntry, VERSION};
use crate::error::{Result, ensure};
use crate::graph::{Graph, Ir, Node, Stream, Tensor, TensorId, TensorKind, TileSet};
use crate::tensor::HostTensor;

/// As base64 this nears the longest string that JavaScript engines allow.
const MAX_DATA_BYTES: u64 = 360 << 20;

/// Where the larger weights go, so that they need no base64.
pub struct ExternalFile<'a> {
    pub name: &'a str,
    /// Tensors of up to this many elements stay in the graph file.
    pub most_elements_inside: u64,
}

pub fn write_graph(ir: &Ir) -> Result<String> {
    Ok(write_graph_apart(ir, &ExternalFile { name: "", most_elements_inside: u64::MAX })?.0)
}

/// The graph file, and the values that make up the external file, each with its offset.
pub fn write_graph_apart(ir: &Ir, external: &ExternalFile<'_>) -> Result<(String, Vec<(u64, HostTensor)>)> {
    let graph = &ir.graph;
    let (results, sources): (Vec<&Tensor>, Vec<&Tensor>) =
        graph.tensors().map(|(_, tensor)| tensor).partition(|tensor| tensor.kind == TensorKind::Result);
    let is_inside = |data: &&HostTensor| data.spec().elements() <= external.most_elements_inside;
    let inside = sources.iter().filter_map(|tensor| tensor.data.as_ref()).filter(is_inside);
    let bytes: u64 = inside.map(|data| data.spec().bytes()).sum();
    ensure!(bytes <= MAX_DATA_BYTES, TooLarge, "a graph file holds {MAX_DATA_BYTES} bytes of weights, found {bytes}");

    let part = |(_, subgraph): (_, &crate::graph::Subgraph)| GraphEntry {
        name: subgraph.name.clone(),
        tensors: Vec::new(),
        ops: subgraph.nodes.iter().map(|&id| op_entry(graph, graph.node(id))).collect(),
        outputs: names(graph, &subgraph.outputs),
    };
    let mut graphs: Vec<GraphEntry> = graph.subgraphs().map(part).collect();
    let (mut apart, mut end) = (Vec::new(), 0u64);
    for tensor in sources {
        let data = tensor.data.as_ref().map(|data| {
            if is_inside(&data) {
                return Data::of(data);
            }
            let offset = end.next_multiple_of(data.spec().dtype.bytes());
            end = offset + data.spec().bytes();
            apart.push((offset, data.clone()));
            Data::external(external.name, offset)
        });
        graphs[tensor.graph.index()].tensors.push(tensor_entry(tensor, data));
    }
    let GraphEntry { tensors, ops, outputs, .. } = graphs.remove(0);
    let file = GraphFile {
        format: FORMAT.to_owned(),
        version: VERSION,
        tensors,
        ops,
        outputs,
        graphs,
        streams: graph.streams().map(|(_, stream)| stream_entry(stream)).collect(),
        num_host_transfers: Some(graph.host_transfers()).filter(|&count| count > 1),
        mappings: results.into_iter().filter_map(|tensor| Some((tensor.name.clone(), mapping(tensor)?))).collect(),
        session: ir.session.clone(),
        ui: ir.ui.clone(),
    };
    Ok((serde_json::to_string(&file).expect("every key of a graph file is a string"), apart))
}

fn stream_entry(Stream { name, kind, spec, .. }: &Stream) -> StreamEntry {
    StreamEntry { name: name.clone(), kind: *kind, dtype: spec.dtype, shape: spec.shape.clone() }
}

fn names(graph: &Graph, tensors: &[TensorId]) -> Vec<String> {
    tensors.iter().map(|&id| graph.tensor(id).name.clone()).collect()
}

fn mapping(tensor: &Tensor) -> Option<Value> {
    tensor.mapping.as_ref().map(|mapping| json!(mapping))
}

fn tensor_entry(tensor: &Tensor, data: Option<Data>) -> TensorEntry {
    TensorEntry {
        name: tensor.name.clone(),
        kind: tensor.kind,
        dtype: tensor.spec.dtype,
        shape: tensor.spec.shape.clone(),
        by_ref: tensor.by_ref,
        mapping: mapping(tensor),
        data,
    }
}

fn op_entry(graph: &Graph, node: &Node) -> OpEntry {
    let name = |&id: &TensorId| json!(graph.tensor(id).name);
    let operand = |(position, id): (usize, &TensorId)| {
        let operand = node.schema.operands.get(position)?;
        let value = if operand.variadic { node.inputs.list(position).map(name).collect() } else { name(id) };
        Some((operand.name.to_owned(), value))
    };
    OpEntry {
        op: node.schema.name.to_owned(),
        name: Some(node.name.clone()),
        inputs: node.inputs.positions().filter_map(operand).collect(),
        attrs: node.attributes.clone(),
        outputs: names(graph, &node.outputs),
        scope: node.scope.clone(),
        ipu: Some(node.location.ipu).filter(|&ipu| ipu != 0),
        tile_set: Some(node.location.tile_set).filter(|&tile_set| tile_set != TileSet::Compute),
        after: node.after.iter().map(|&id| graph.node(id).name.clone()).collect(),
        source: node.source.clone(),
    }
}
