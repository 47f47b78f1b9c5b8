//! From a graph to its file. Every op and result is named, so reading it back gives the same graph.

use serde_json::{Value, json};

use super::data::Data;
use super::{FORMAT, GraphFile, OpEntry, TensorEntry, VERSION};
use crate::error::{Result, ensure};
use crate::graph::{Graph, Ir, Node, Tensor, TensorId, TensorKind, TileSet};

/// As base64 this nears the longest string that JavaScript engines allow.
const MAX_DATA_BYTES: u64 = 360 << 20;

pub fn write_graph(ir: &Ir) -> Result<String> {
    let graph = &ir.graph;
    let (results, sources): (Vec<&Tensor>, Vec<&Tensor>) =
        graph.tensors().map(|(_, tensor)| tensor).partition(|tensor| tensor.kind == TensorKind::Result);
    let bytes: u64 = sources.iter().filter_map(|tensor| Some(tensor.data.as_ref()?.spec().bytes())).sum();
    ensure!(bytes <= MAX_DATA_BYTES, TooLarge, "a graph file holds {MAX_DATA_BYTES} bytes of weights, found {bytes}");
    let file = GraphFile {
        format: FORMAT.to_owned(),
        version: VERSION,
        tensors: sources.into_iter().map(tensor_entry).collect(),
        ops: graph.nodes().map(|(_, node)| op_entry(graph, node)).collect(),
        outputs: names(graph, graph.outputs()),
        graphs: Value::Null,
        streams: Value::Null,
        mappings: results.into_iter().filter_map(|tensor| Some((tensor.name.clone(), mapping(tensor)?))).collect(),
        session: ir.session.clone(),
        ui: ir.ui.clone(),
    };
    Ok(serde_json::to_string(&file).expect("every key of a graph file is a string"))
}

fn names(graph: &Graph, tensors: &[TensorId]) -> Vec<String> {
    tensors.iter().map(|&id| graph.tensor(id).name.clone()).collect()
}

fn mapping(tensor: &Tensor) -> Option<Value> {
    tensor.mapping.as_ref().map(|mapping| json!(mapping))
}

fn tensor_entry(tensor: &Tensor) -> TensorEntry {
    TensorEntry {
        name: tensor.name.clone(),
        kind: tensor.kind,
        dtype: tensor.spec.dtype,
        shape: tensor.spec.shape.clone(),
        mapping: mapping(tensor),
        data: tensor.data.as_ref().map(Data::of),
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
