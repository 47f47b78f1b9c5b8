//! Walks a model's nodes, and keeps track of its values by name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::node::{Node, blame};
use super::proto::TensorProto;
use super::{Model, inputs, translate};
use crate::error::{Error, Result, ensure, refusal};
use crate::format::options::{LoadOptions, absent_files_notice};
use crate::graph::{Graph, Handle, Ir, TensorKind};
use crate::session::{Options, Session};
use crate::tensor::shape::MAX_RANK;
use crate::tensor::{DType, HostTensor, Spec};

/// How deep shapes may be computed from values that themselves need a computed shape.
const MAX_FOLD_DEPTH: usize = 16;

/// Builds one graph: the model's own, or a small one that computes a shape.
pub struct Importer<'a> {
    pub model: &'a Model,
    pub options: &'a LoadOptions,
    pub graph: Graph,
    /// Random nodes met so far that have no seed of their own.
    pub unseeded_nodes: u32,
    /// An initializer joins the graph when an op first reads it, so shapes take no tile memory.
    initializers: HashMap<&'a str, &'a TensorProto>,
    absent_files: BTreeSet<String>,
    folded: HashMap<String, Vec<i64>>,
    fold_depth: usize,
}

pub fn import(model: &Model, options: &LoadOptions) -> Result<Ir> {
    let mut importer = Importer::new(model, options);
    for (name, spec) in inputs::resolve(model, options)? {
        if options.constant(name, &spec)?.is_none() {
            importer.graph.add_tensor(name, TensorKind::Input, spec, None)?;
        }
    }
    importer.compute(model.graph.output.iter().map(|output| output.name.as_str()).collect())?;
    let notices = absent_files_notice(&importer.absent_files).into_iter().collect();
    Ok(Ir { graph: importer.graph, notices, ..Ir::default() })
}

impl<'a> Importer<'a> {
    fn new(model: &'a Model, options: &'a LoadOptions) -> Self {
        let proto = &model.graph;
        let initializers: HashMap<_, _> =
            proto.initializer.iter().map(|tensor| (tensor.name.as_str(), tensor)).collect();
        let sources = initializers.keys().map(|&name| name.to_owned()).chain(options.constants.keys().cloned());
        let mut graph = Graph::default();
        graph.reserve_names(
            sources.chain(proto.node.iter().flat_map(|node| node.output.clone())),
            proto.node.iter().map(|node| node.name.clone()),
        );
        let (absent_files, folded) = (BTreeSet::new(), HashMap::new());
        Self { model, options, graph, unseeded_nodes: 0, initializers, absent_files, folded, fold_depth: 0 }
    }

    /// Translates the nodes that these values need, and makes the values outputs.
    fn compute(&mut self, outputs: Vec<&'a str>) -> Result<()> {
        let needed = self.model.ancestry(outputs.clone(), |node| node.data_inputs());
        for (index, proto) in self.model.graph.node.iter().enumerate() {
            if proto.output.iter().any(|name| needed.contains(name.as_str())) {
                let translate = translate::find(&proto.op_type).expect("unsupported ops were refused");
                let mut node = Node::new(self, proto);
                translate(&mut node).and_then(|()| node.finish()).map_err(|error| blame(proto, index, error))?;
            }
        }
        for name in outputs {
            let tensor = self.tensor(name)?;
            self.graph.add_output(tensor)?;
        }
        Ok(())
    }

    pub fn is_folding(&self) -> bool {
        self.fold_depth > 0
    }

    pub fn tensor(&mut self, name: &str) -> Result<Handle> {
        if let Ok(tensor) = self.graph.find(name) {
            return Ok(tensor);
        }
        if let Some(value) = self.options.constants.get(name) {
            return self.graph.add_tensor(name, TensorKind::Constant, value.spec().clone(), Some(value.clone()));
        }
        let Some(proto) = self.initializers.get(name) else {
            // Every value has a source, and only the graph of a shape lacks the model's inputs.
            let advice = "give it in the option constants (--input on the command line)";
            return Err(refusal!(InvalidOption, "the values of input \"{name}\" decide a shape; {advice}").about(name));
        };
        // Weights are variables, as in PopART, so that they get gradients.
        let is_weight = !proto.dims.is_empty() && proto.spec().is_ok_and(|spec| spec.dtype.is_float());
        self.add_stored(name, proto, if is_weight { TensorKind::Variable } else { TensorKind::Constant })
    }

    pub fn add_stored(&mut self, name: &str, proto: &TensorProto, kind: TensorKind) -> Result<Handle> {
        let data = proto.values(self.options).map_err(|error| error.in_tensor(name))?;
        if data.is_none() {
            let file = proto.external_file().unwrap_or_default();
            ensure!(!self.is_folding(), MissingData, "\"{name}\" decides a shape, but \"{file}\" was not given");
            self.absent_files.insert(file.to_owned());
        }
        self.graph.add_tensor(name, if data.is_some() { kind } else { TensorKind::Variable }, proto.spec()?, data)
    }

    /// The sizes that a value holds. If nodes compute it, they are simulated on one tile.
    pub fn sizes(&mut self, name: &'a str) -> Result<Vec<i64>> {
        if let Some(sizes) = self.folded.get(name) {
            return Ok(sizes.clone());
        }
        let stored = self.initializers.get(name).map(|proto| proto.values(self.options)).transpose();
        let value = match stored.map_err(|error| error.in_tensor(name))?.flatten() {
            Some(value) => value,
            None => self.fold(name)?,
        };
        check_is_shape(name, value.spec())?;
        let sizes: Vec<i64> = value.bytes().chunks_exact(8).map(bytemuck::pod_read_unaligned).collect();
        self.folded.insert(name.to_owned(), sizes.clone());
        Ok(sizes)
    }

    fn fold(&mut self, name: &'a str) -> Result<HostTensor> {
        ensure!(
            self.fold_depth < MAX_FOLD_DEPTH,
            Unsupported,
            "shapes depend on shapes more than {MAX_FOLD_DEPTH} deep"
        );
        let mut inner = Self::new(self.model, self.options);
        (inner.fold_depth, inner.folded) = (self.fold_depth + 1, std::mem::take(&mut self.folded));
        inner.compute(vec![name])?;
        self.folded = inner.folded;
        let tensor = inner.graph.tensor(inner.graph.outputs()[0]);
        if let Some(value) = &tensor.data {
            return Ok(value.clone());
        }
        check_is_shape(name, &tensor.spec)?;
        let ir = Ir { graph: inner.graph, ..Ir::default() };
        let simulate = || Session::new(&ir, Options { tiles: Some(1), ..Options::default() })?.run(&BTreeMap::new());
        let outputs = simulate().map_err(|error: Error| refusal!(Unsupported, "cannot compute \"{name}\": {error}"))?;
        Ok(outputs[name].clone())
    }
}

fn check_is_shape(name: &str, spec: &Spec) -> Result<()> {
    let is_list = spec.dtype == DType::Int64 && spec.rank() == 1 && spec.elements() <= MAX_RANK as u64;
    ensure!(
        is_list,
        TypeMismatch,
        "the shape \"{name}\" must be a list of at most {MAX_RANK} int64 values, found {spec}"
    );
    Ok(())
}
