//! A decoded model, with its functions inlined, and what can be asked of it without any shape.

use std::collections::HashSet;

use bytes::Bytes;
use prost::Message;

use super::node::blame;
use super::proto::{GraphProto, ModelProto, NodeProto, OperatorSet, TensorProto, ValueInfo};
use super::tensor::BFLOAT16;
use super::{census, inline, provenance};
use crate::error::{Result, ensure, refusal};

pub struct Model {
    /// It holds the initializers and declarations of its subgraphs too. No two values share a name.
    pub graph: GraphProto,
    pub opset: i64,
    /// That of a function, if one has another.
    pub function_opset: Option<i64>,
    pub is_from_pytorch: bool,
}

pub fn is_default_domain(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// Of several, the specification takes the highest.
fn default_opset(imports: &[OperatorSet]) -> Option<i64> {
    imports.iter().filter(|opset| is_default_domain(&opset.domain)).map(|opset| opset.version).max()
}

impl NodeProto {
    /// Whether this is ONNX's own op of that name.
    pub fn is(&self, op_type: &str) -> bool {
        self.op_type == op_type && is_default_domain(&self.domain)
    }

    pub fn subgraphs(&self) -> impl Iterator<Item = &GraphProto> {
        self.attribute.iter().filter_map(|attribute| attribute.g.as_deref())
    }

    /// Its inputs, and the values that its subgraphs name.
    pub fn reads(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.input.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
        for graph in self.subgraphs() {
            names.extend(graph.node.iter().flat_map(Self::reads));
            names.extend(graph.output.iter().map(|output| output.name.as_str()));
        }
        names
    }
}

impl GraphProto {
    /// Every node, each after those of its subgraphs.
    pub fn all_nodes(&self) -> Vec<&NodeProto> {
        self.node.iter().flat_map(|node| node.subgraphs().flat_map(Self::all_nodes).chain([node])).collect()
    }

    /// The outputs, and all that they are computed from.
    pub fn needed_values(&self) -> HashSet<&str> {
        let mut found: HashSet<&str> = self.output.iter().map(|output| output.name.as_str()).collect();
        for node in self.node.iter().rev() {
            if node.output.iter().any(|name| found.contains(name.as_str())) {
                found.extend(node.reads());
            }
        }
        found
    }

    /// ONNX requires that each value is made once, and before it is used.
    fn check_order<'a>(&'a self, made: &mut HashSet<&'a str>) -> Result<()> {
        made.extend(self.input.iter().map(|input| input.name.as_str()));
        for (index, node) in self.node.iter().enumerate() {
            if let Some(name) = node.input.iter().find(|name| !name.is_empty() && !made.contains(name.as_str())) {
                let error = refusal!(UnknownTensor, "no input, initializer or earlier node gives \"{name}\"");
                return Err(blame(node, index, error.about(name)));
            }
            node.subgraphs().try_for_each(|graph| graph.check_order(made))?;
            if let Some(name) = node.output.iter().find(|name| !name.is_empty() && !made.insert(name)) {
                let error = refusal!(InvalidGraph, "the model already has a value named \"{name}\"");
                return Err(blame(node, index, error.about(name)));
            }
        }
        match self.output.iter().map(|output| output.name.as_str()).find(|name| !made.contains(name)) {
            Some(name) => Err(refusal!(UnknownTensor, "nothing gives the model's output \"{name}\"").about(name)),
            None => Ok(()),
        }
    }
}

impl Model {
    pub fn decode(bytes: &Bytes) -> Result<Self> {
        census::check_limits(census::Message::Model, bytes)?;
        let unknown = "the file is neither a graph file nor an intact ONNX model";
        let proto = ModelProto::decode(bytes.clone()).map_err(|error| refusal!(InvalidFile, "{unknown}: {error}"))?;
        let mut graph = proto.graph.ok_or_else(|| refusal!(InvalidFile, "{unknown}: it holds no graph"))?;
        // Before version 3 a model named no opset, and meant the first.
        let implied = i64::from(matches!(proto.ir_version, 1 | 2));
        ensure!(implied > 0 || !proto.opset_import.is_empty(), InvalidFile, "{unknown}: it names no opset");
        // A function's opset must agree with the model's, which need not name one if only functions use it.
        let mut of_functions = proto.functions.iter().filter_map(|function| default_opset(&function.opset_import));
        let opset = default_opset(&proto.opset_import).or_else(|| of_functions.next()).unwrap_or(implied);
        let function_opset = of_functions.find(|&own| own != opset);
        provenance::fill_scopes(&mut graph.node);
        Ok(Self {
            graph: inline::flatten(graph, &proto.functions)?,
            opset,
            function_opset,
            is_from_pytorch: proto.producer_name == "pytorch",
        })
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.graph.sparse_initializer.is_empty(), Unsupported, "sparse initializers are not supported");
        let needs_opset = || self.graph.node.iter().any(|node| is_default_domain(&node.domain));
        ensure!(self.opset > 0 || !needs_opset(), InvalidFile, "the model names no opset for ONNX's own ops");
        let mut made = HashSet::new();
        let initializers = self.graph.initializer.iter().map(|tensor| &tensor.name);
        for name in self.inputs().map(|input| &input.name).chain(initializers) {
            ensure!(made.insert(name.as_str()), InvalidGraph, "the model has two values named \"{name}\"");
        }
        self.graph.check_order(&mut made)
    }

    /// The inputs that have no initializer to give them a value.
    pub fn inputs(&self) -> impl Iterator<Item = &ValueInfo> {
        let initialized: HashSet<&str> = self.graph.initializer.iter().map(|tensor| tensor.name.as_str()).collect();
        self.graph.input.iter().filter(move |input| !initialized.contains(input.name.as_str()))
    }

    /// The initializers, and the tensors in attributes.
    pub fn stored_tensors(&self) -> impl Iterator<Item = &TensorProto> {
        let attributes = self.graph.all_nodes().into_iter().flat_map(|node| &node.attribute);
        self.graph.initializer.iter().chain(attributes.filter_map(|attribute| attribute.t.as_deref()))
    }

    pub fn uses_bfloat16(&self) -> bool {
        let attributes = self.graph.all_nodes().into_iter().flat_map(|node| &node.attribute);
        let chosen = attributes.filter(|attribute| matches!(&*attribute.name, "to" | "dtype"));
        let declared = self.graph.input.iter().filter_map(|input| input.value_type.as_ref()?.tensor_type.as_ref());
        let codes = declared.map(|tensor| tensor.elem_type).chain(self.stored_tensors().map(|tensor| tensor.data_type));
        codes.map(i64::from).chain(chosen.map(|attribute| attribute.i)).any(|code| code == i64::from(BFLOAT16))
    }
}
