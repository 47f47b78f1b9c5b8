//! ONNX import. Nodes are translated into ops, which hold all of the maths.
//!
//! An attribute that a translation does not read is refused, so none can be silently ignored.

mod importer;
mod indexing;
mod inputs;
mod layers;
mod node;
mod norms;
mod pointwise;
mod proto;
mod reductions;
mod spatial;
mod tensor;
mod translate;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bytes::Bytes;
use prost::Message;

pub use tensor::read_tensor;

use super::{LoadOptions, ModelDescription, ModelFormat, ModelInput};
use crate::error::{Result, ensure, refusal};
use crate::graph::Ir;
use proto::{GraphProto, ModelProto, NodeProto, ValueInfo};

/// The newest opset whose changes the translations follow.
const NEWEST_OPSET: i64 = 27;

struct Model {
    graph: GraphProto,
    opset: i64,
}

fn is_default_domain(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

impl NodeProto {
    /// The input whose values decide a shape, and which is therefore read when importing.
    fn shape_input(&self) -> Option<&str> {
        let has_one =
            matches!(&*self.op_type, "Reshape" | "Squeeze" | "Unsqueeze") || self.op_type.starts_with("Reduce");
        self.input.get(1).filter(|name| has_one && !name.is_empty()).map(String::as_str)
    }

    /// The inputs that are read when the graph runs.
    fn data_inputs(&self) -> &[String] {
        if self.shape_input().is_some() { &self.input[..1] } else { &self.input }
    }
}

impl Model {
    fn decode(bytes: &Bytes) -> Result<Self> {
        let unknown = "the file is neither a graph file nor an intact ONNX model";
        let proto = ModelProto::decode(bytes.clone()).map_err(|error| refusal!(InvalidFile, "{unknown}: {error}"))?;
        let graph = proto.graph.ok_or_else(|| refusal!(InvalidFile, "{unknown}: it holds no graph"))?;
        ensure!(!proto.opset_import.is_empty(), InvalidFile, "{unknown}: it names no opset");
        let opset = proto.opset_import.iter().find(|opset| is_default_domain(&opset.domain));
        Ok(Self { graph, opset: opset.map_or(0, |opset| opset.version) })
    }

    /// The inputs that have no initializer to give them a value.
    fn inputs(&self) -> impl Iterator<Item = &ValueInfo> {
        let initialized: HashSet<&str> = self.graph.initializer.iter().map(|tensor| tensor.name.as_str()).collect();
        self.graph.input.iter().filter(move |input| !initialized.contains(input.name.as_str()))
    }

    /// The given values and all that they are computed from, through the inputs that `follow` picks.
    fn ancestry<'a>(&'a self, roots: Vec<&'a str>, follow: fn(&NodeProto) -> &[String]) -> HashSet<&'a str> {
        let mut found: HashSet<&str> = roots.into_iter().collect();
        for node in self.graph.node.iter().rev() {
            if node.output.iter().any(|name| found.contains(name.as_str())) {
                found.extend(follow(node).iter().map(String::as_str).filter(|name| !name.is_empty()));
            }
        }
        found
    }

    fn check_supported(&self) -> Result<()> {
        let mut missing: BTreeMap<String, usize> = BTreeMap::new();
        for node in &self.graph.node {
            if !is_default_domain(&node.domain) {
                *missing.entry(format!("{}.{}", node.domain, node.op_type)).or_default() += 1;
            } else if translate::find(&node.op_type).is_none() {
                *missing.entry(node.op_type.clone()).or_default() += 1;
            }
        }
        let counted =
            |(op, &count): (&String, &usize)| if count == 1 { op.clone() } else { format!("{op} ({count} nodes)") };
        let list: Vec<String> = missing.iter().map(counted).collect();
        ensure!(list.is_empty(), Unsupported, "the model uses ONNX ops that are not supported: {}", list.join(", "));
        ensure!(self.graph.sparse_initializer.is_empty(), Unsupported, "sparse initializers are not supported");
        ensure!(self.opset > 0, InvalidFile, "the model names no opset for ONNX's own ops");
        Ok(())
    }

    /// ONNX requires that each value is made once, and before it is used.
    fn check_order(&self) -> Result<()> {
        let mut made = HashSet::new();
        let initializers = self.graph.initializer.iter().map(|tensor| &tensor.name);
        for name in self.inputs().map(|input| &input.name).chain(initializers) {
            ensure!(made.insert(name), InvalidGraph, "the model has two values named \"{name}\"");
        }
        for (index, node) in self.graph.node.iter().enumerate() {
            if let Some(name) = node.input.iter().find(|name| !name.is_empty() && !made.contains(name)) {
                let error = refusal!(UnknownTensor, "no input, initializer or earlier node gives \"{name}\"");
                return Err(node::blame(node, index, error.about(name)));
            }
            if let Some(name) = node.output.iter().find(|name| !name.is_empty() && !made.insert(name)) {
                let error = refusal!(InvalidGraph, "the model already has a value named \"{name}\"");
                return Err(node::blame(node, index, error.about(name)));
            }
        }
        match self.graph.output.iter().map(|output| &output.name).find(|name| !made.contains(name)) {
            Some(name) => Err(refusal!(UnknownTensor, "nothing gives the model's output \"{name}\"").about(name)),
            None => Ok(()),
        }
    }
}

pub fn describe(bytes: &Bytes) -> Result<ModelDescription> {
    let model = Model::decode(bytes)?;
    let nodes = &model.graph.node;
    let deciding = model.ancestry(nodes.iter().filter_map(NodeProto::shape_input).collect(), |node| &node.input);
    let inputs = model.inputs().map(|input| {
        let declared = inputs::Declared::of(input)?;
        Ok(ModelInput {
            name: input.name.clone(),
            dtype: declared.dtype,
            shape: declared.shape.unwrap_or_else(|| vec![inputs::unnamed_size()]),
            decides_shape: deciding.contains(input.name.as_str()),
        })
    });
    let attributes = nodes.iter().flat_map(|node| &node.attribute).filter_map(|attribute| attribute.t.as_deref());
    let tensors = model.graph.initializer.iter().chain(attributes);
    let files: BTreeSet<&str> = tensors.filter_map(|tensor| tensor.external_file()).collect();
    Ok(ModelDescription {
        format: ModelFormat::Onnx,
        inputs: inputs.collect::<Result<_>>()?,
        external_files: files.into_iter().map(str::to_owned).collect(),
    })
}

pub fn import(bytes: &Bytes, options: &LoadOptions) -> Result<Ir> {
    let model = Model::decode(bytes)?;
    model.check_supported()?;
    model.check_order()?;
    let mut ir = importer::import(&model, options)?;
    if model.opset > NEWEST_OPSET {
        ir.notices.push(format!("The model's opset is {}; it was read as opset {NEWEST_OPSET}.", model.opset));
    }
    for (output, &id) in model.graph.output.iter().zip(ir.graph.outputs()) {
        let tensor = ir.graph.tensor(id);
        if let Some(declared) = inputs::Declared::of(output).ok().filter(|declared| !declared.admits(&tensor.spec)) {
            ir.notices
                .push(format!("The output \"{}\" is {}, but is declared as {declared}.", tensor.name, tensor.spec));
        }
    }
    Ok(ir)
}
