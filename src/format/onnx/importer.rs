//! Walks a model's nodes into a draft graph, and keeps track of its values by name.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::fold::{Folder, Origin};
use super::model::Model;
use super::node::{Node, blame};
use super::proto::{GraphProto, NodeProto, TensorProto};
use super::unsupported::Gaps;
use super::{inputs, tidy, translate};
use crate::error::{Code, Result, ensure, refusal};
use crate::format::options::{LoadOptions, absent_files_notice};
use crate::graph::{Graph, Handle, Ir, OpNames, TensorKind};
use crate::transform::fuse_norms;

pub struct Importer<'a> {
    pub model: &'a Model,
    pub options: &'a LoadOptions,
    /// The draft.
    pub graph: Graph,
    pub folder: Folder,
    pub gaps: Gaps<'a>,
    pub sequences: HashMap<&'a str, Vec<Handle>>,
    /// Random nodes met so far that have no seed of their own.
    pub unseeded_nodes: u32,
    /// The names that the model gave, as opposed to those of helpers.
    pub value_names: HashSet<&'a str>,
    pub node_names: HashSet<&'a str>,
    pub helper_names: OpNames,
    /// An initializer joins the draft when a node first reads it.
    initializers: HashMap<&'a str, &'a TensorProto>,
    absent_files: BTreeSet<String>,
}

pub fn import(model: &Model, options: &LoadOptions) -> Result<Ir> {
    let (inputs, symbols) = inputs::resolve(model, options)?;
    let mut importer = Importer::new(model, options, Gaps::new(model, symbols));
    for (name, spec) in inputs {
        if options.constant(name, &spec)?.is_none() {
            importer.graph.add_tensor(name, TensorKind::Input, spec, None)?;
        }
    }
    importer.walk(&model.graph)?;
    importer.gaps.check()?;
    for output in &model.graph.output {
        let tensor = importer.tensor(&output.name)?;
        importer.graph.add_output(tensor)?;
    }
    let graph = tidy::finish(&mut importer)?;
    let mut folder = Folder::default();
    let is_mapped = |id| options.mappings.contains_key(&graph.tensor(id).name);
    let fused = fuse_norms(&graph, &is_mapped, &mut |id| folder.cheap_value(&graph, id, Origin::Weights))?;
    let notices = absent_files_notice(&importer.absent_files).into_iter().collect();
    Ok(Ir { graph: fused.unwrap_or(graph), notices, ..Ir::default() })
}

impl<'a> Importer<'a> {
    fn new(model: &'a Model, options: &'a LoadOptions, gaps: Gaps<'a>) -> Self {
        let (proto, nodes) = (&model.graph, model.graph.all_nodes());
        let initializers: HashMap<_, _> =
            proto.initializer.iter().map(|tensor| (tensor.name.as_str(), tensor)).collect();
        let values = proto.input.iter().map(|input| &input.name).chain(nodes.iter().flat_map(|node| &node.output));
        let value_names: HashSet<&str> = values.map(String::as_str).chain(initializers.keys().copied()).collect();
        let node_names: HashSet<&str> = nodes.iter().map(|node| node.name.as_str()).collect();
        let mut graph = Graph::default();
        graph.reserve_names(
            value_names.iter().map(|&name| name.to_owned()),
            node_names.iter().map(|&name| name.to_owned()),
        );
        Self {
            model,
            options,
            graph,
            folder: Folder::default(),
            gaps,
            sequences: HashMap::new(),
            unseeded_nodes: 0,
            value_names,
            node_names,
            helper_names: OpNames::default(),
            initializers,
            absent_files: BTreeSet::new(),
        }
    }

    /// Translates the nodes that a graph's outputs need. It goes on past one that is not supported.
    pub fn walk(&mut self, graph: &'a GraphProto) -> Result<()> {
        let needed = graph.needed_values();
        for (index, proto) in graph.node.iter().enumerate() {
            let outputs: Vec<&str> =
                proto.output.iter().map(String::as_str).filter(|name| needed.contains(name)).collect();
            if !outputs.is_empty() {
                self.visit(proto, index, &outputs).map_err(|error| blame(proto, index, error))?;
            }
        }
        Ok(())
    }

    fn visit(&mut self, proto: &'a NodeProto, index: usize, outputs: &[&'a str]) -> Result<()> {
        let Some(translate) = translate::of(proto) else {
            self.gaps.list(proto, index, None);
            return Node::new(self, proto).stand_in(outputs, None);
        };
        if proto.input.iter().any(|name| self.gaps.is_lost(name)) {
            return Node::new(self, proto).stand_in(outputs, None);
        }
        let mut node = Node::new(self, proto);
        match translate(&mut node).and_then(|()| node.finish(outputs)) {
            Ok(()) => self.gaps.learn_symbols(&self.graph, outputs),
            Err(error) if error.code == Code::Unsupported => {
                node.stand_in(outputs, Some(&error.message))?;
                self.gaps.list(proto, index, Some(error.message));
            }
            // What is unsupported may be the cause, and has to be dealt with first in any case.
            Err(_) if node.importer.gaps.is_fatal() => node.stand_in(outputs, None)?,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub fn tensor(&mut self, name: &str) -> Result<Handle> {
        ensure!(!self.gaps.is_lost(name), Unsupported, "it needs \"{name}\", which an unsupported op gives");
        ensure!(!self.sequences.contains_key(name), Unsupported, "\"{name}\" is a sequence, where a tensor must be");
        if let Some(tensor) = self.gaps.stand_ins.get(name).copied().or_else(|| self.graph.find(name).ok()) {
            return Ok(tensor);
        }
        let stored = self.initializers.get(name).copied();
        if let Some(value) = self.options.constants.get(name) {
            stored.map(|proto| self.options.constant(name, &proto.spec()?)).transpose()?;
            return self.graph.add_tensor(name, TensorKind::Constant, value.spec().clone(), Some(value.clone()));
        }
        let proto = stored.ok_or_else(|| refusal!(UnknownTensor, "nothing here gives \"{name}\"").about(name))?;
        // Weights are variables, as in PopART, so that they get gradients.
        let is_weight = !proto.dims.is_empty() && proto.spec().is_ok_and(|spec| spec.dtype.is_float());
        self.add_stored(name, proto, if is_weight { TensorKind::Variable } else { TensorKind::Constant })
    }

    pub fn add_stored(&mut self, name: &str, proto: &TensorProto, kind: TensorKind) -> Result<Handle> {
        let data = proto.values(self.options).map_err(|error| error.in_tensor(name))?;
        if data.is_none() {
            self.absent_files.insert(proto.external_file().unwrap_or_default().to_owned());
        }
        self.graph.add_tensor(name, if data.is_some() { kind } else { TensorKind::Variable }, proto.spec()?, data)
    }
}
