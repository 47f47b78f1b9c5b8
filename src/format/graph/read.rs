//! From a graph file to a graph. The reader goes on past a fault, so an editor can show them all.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use super::ops::{OpInfo, add_ops, name_ops};
use super::{GraphFile, Part, TensorEntry};
use crate::error::{Code, Error, Result, refusal};
use crate::format::TensorInfo;
use crate::format::options::{LoadOptions, absent_files_notice, map_tensor, parse_mapping};
use crate::graph::{Aliases, Graph, GraphId, Ir, TensorKind};
use crate::session::Options;
use crate::tensor::{HostTensor, Spec};

#[derive(Debug, Default, Serialize, TS)]
pub struct Validation {
    /// The tensors whose type and shape could be found.
    pub tensors: Vec<TensorInfo>,
    /// Every op of the main graph, in the file's order.
    pub ops: Vec<OpInfo>,
    pub graphs: Vec<GraphInfo>,
    pub problems: Vec<Error>,
}

#[derive(Debug, Serialize, TS)]
pub struct GraphInfo {
    pub name: String,
    pub ops: Vec<OpInfo>,
}

struct Reader<'a> {
    options: &'a LoadOptions,
    graph: Graph,
    /// By part of the file.
    ops: Vec<Vec<OpInfo>>,
    problems: Vec<Error>,
    /// The graphs and streams that had a problem, so that the ops which name them report no other.
    unusable: HashSet<&'a str>,
    absent_files: BTreeSet<String>,
}

pub fn read(text: &[u8], options: &LoadOptions) -> Result<Ir> {
    let file = GraphFile::parse(text)?;
    options.check_names(&file.inputs().map(|input| input.name.as_str()).collect::<Vec<_>>(), &[])?;
    let Reader { graph, problems, absent_files, .. } = Reader::read(&file, options);
    if let Some(first) = problems.into_iter().next() {
        return Err(first);
    }
    let notices = absent_files_notice(&absent_files).into_iter().collect();
    Ok(Ir { graph, notices, session: file.session, ui: file.ui })
}

pub fn validate(text: &[u8]) -> Result<Validation> {
    let options = LoadOptions::default();
    let file = GraphFile::parse(text)?;
    let Reader { graph, ops: mut parts, mut problems, .. } = Reader::read(&file, &options);
    let ops = parts.remove(0);
    let graphs =
        file.graphs.iter().zip(parts).map(|(entry, ops)| GraphInfo { name: entry.name.clone(), ops }).collect();
    // With ops missing, the edges that would have ordered the others may be missing too.
    if problems.is_empty()
        && let Err(mut problem) = Aliases::of(&graph).check_order(&graph)
    {
        problem.place.op_index = ops.iter().position(|op| Some(&op.name) == problem.place.op.as_ref());
        problems.push(problem);
    }
    Ok(Validation { tensors: TensorInfo::all(&graph), ops, graphs, problems })
}

impl<'a> Reader<'a> {
    fn read(file: &'a GraphFile, options: &'a LoadOptions) -> Self {
        let (graph, problems, unusable, absent_files) = Default::default();
        let mut reader = Self { options, graph, ops: name_ops(file), problems, unusable, absent_files };
        let parts: Vec<Part<'_>> = file.parts().collect();
        let named =
            |part: &Part<'a>| part.producers().into_keys().chain(part.tensors.iter().map(|entry| entry.name.as_str()));
        let declared: HashSet<&str> = parts.iter().flat_map(named).collect();
        reader.graph.reserve_names(declared.iter().map(|&name| name.to_owned()), []);
        // A tensor that the file declares and the graph lacks has had its problem reported.
        let was_refused = |graph: &Graph, name: &str| declared.contains(name) && graph.find(name).is_err();

        reader.add_streams(file);
        let mut ids = vec![Some(GraphId::MAIN)];
        for (index, entry) in file.graphs.iter().enumerate() {
            let added = reader.graph.add_subgraph(&entry.name);
            ids.push(reader.check(added, &format!("graphs[{index}].name")));
        }
        for index in reader.callees_first(file).into_iter().map(|index| index + 1).chain([0]) {
            if let Some(id) = ids[index] {
                reader.graph.enter(id);
                let is_whole = reader.add_part(parts[index], index);
                reader
                    .unusable
                    .extend(parts[index].index.filter(|_| !is_whole).map(|index| file.graphs[index].name.as_str()));
            }
        }
        // A callee is read before its callers, so it does not find their tensors at all.
        for problem in reader.problems.iter_mut().filter(|problem| problem.code == Code::UnknownTensor) {
            if problem.place.tensor.as_deref().is_some_and(|name| declared.contains(name)) {
                problem.code = Code::NotInGraph;
                problem.message += "; that is a tensor of another graph, so pass it as an input";
            }
        }
        for (name, mapping) in &file.mappings {
            if !was_refused(&reader.graph, name) {
                reader.problems.extend(map_tensor(&mut reader.graph, name, mapping).err());
            }
        }
        if let Some(Err(mut problem)) = file.session.as_ref().map(Options::from_json) {
            problem.place.path = Some(problem.place.path.map_or("session".into(), |path| format!("session.{path}")));
            reader.problems.push(problem);
        }
        reader
    }

    fn add_streams(&mut self, file: &'a GraphFile) {
        let counted = self.graph.set_host_transfers(file.num_host_transfers.unwrap_or(1));
        self.check(counted, "num_host_transfers");
        for (index, entry) in file.streams.iter().enumerate() {
            let added = self.graph.add_stream(&entry.name, entry.kind, Spec::new(entry.dtype, entry.shape.clone()));
            if self.check(added, &format!("streams[{index}]")).is_none() {
                self.unusable.insert(&entry.name);
            }
        }
    }

    /// The places in `graphs`, each after those of the graphs that it calls, unless they call it too.
    fn callees_first(&mut self, file: &'a GraphFile) -> Vec<usize> {
        let places: HashMap<&str, usize> = file.graphs.iter().map(|entry| entry.name.as_str()).zip(0..).collect();
        let callees = |index: usize| {
            let calls = file.graphs[index].ops.iter().filter(|op| !op.attrs.contains_key("stream"));
            (index, calls.flat_map(|op| op.names()).filter_map(|name| places.get(name).copied()))
        };
        let (mut order, mut is_begun, mut is_ended) = (Vec::new(), HashSet::new(), vec![false; file.graphs.len()]);
        for first in 0..file.graphs.len() {
            let mut stack = Vec::from_iter(is_begun.insert(first).then(|| callees(first)));
            while let Some((caller, rest)) = stack.last_mut() {
                match (*caller, rest.next()) {
                    (caller, None) => {
                        is_ended[caller] = true;
                        order.push(caller);
                        stack.pop();
                    }
                    (_, Some(callee)) if is_begun.insert(callee) => stack.push(callees(callee)),
                    (caller, Some(callee)) => {
                        let name = file.graphs[callee].name.as_str();
                        if !is_ended[callee] && self.unusable.insert(name) {
                            let error =
                                refusal!(InvalidGraph, "graph \"{name}\" calls itself, directly or through others");
                            self.problems.push(error.at_path(format!("graphs[{caller}]")));
                        }
                    }
                }
            }
        }
        order
    }

    /// Fills the current graph, and says whether that has all its inputs and outputs.
    fn add_part(&mut self, part: Part<'_>, index: usize) -> bool {
        for (position, entry) in part.tensors.iter().enumerate() {
            self.add_tensor(entry, &part.path("tensors", position));
        }
        add_ops(&mut self.graph, part, &mut self.ops[index], &self.unusable, &mut self.problems);
        let own: HashSet<&str> =
            part.producers().into_keys().chain(part.tensors.iter().map(|entry| entry.name.as_str())).collect();
        for (position, name) in part.outputs.iter().enumerate() {
            if !own.contains(name.as_str()) || self.graph.find(name).is_ok() {
                let marked = self.graph.find(name).and_then(|tensor| self.graph.add_output(tensor));
                let path = part.path("outputs", position);
                self.check(marked.map_err(|error| Error { message: format!("{path}: {error}"), ..error }), &path);
            }
        }
        let added = self.graph.subgraph(self.graph.current());
        let inputs = part.tensors.iter().filter(|entry| entry.kind == TensorKind::Input).count();
        added.inputs.len() == inputs && added.outputs.len() == part.outputs.len()
    }

    fn check<T>(&mut self, result: Result<T>, path: &str) -> Option<T> {
        result.map_err(|error| self.problems.push(error.at_path(path))).ok()
    }

    fn add_tensor(&mut self, entry: &TensorEntry, path: &str) {
        let name = &entry.name;
        let spec = Spec::new(entry.dtype, self.options.shapes.get(name).unwrap_or(&entry.shape).clone());
        // With bad data the tensor still has a type and a shape, so its consumers can be checked.
        let values = self.values(entry, &spec).map_err(|error| error.in_tensor(name));
        let (kind, data) = self.check(values, &format!("{path}.data")).unwrap_or((entry.kind, None));
        let added = self.graph.add_tensor(name, kind, spec, data);
        let Some(tensor) = self.check(added, path) else { return };
        if entry.by_ref {
            let marked = self.graph.set_by_ref(tensor);
            self.check(marked, &format!("{path}.by_ref"));
        }
        if let Some(mapping) = &entry.mapping {
            let mapped = parse_mapping(mapping).and_then(|mapping| self.graph.set_mapping(tensor, mapping));
            self.check(mapped.map_err(|error| error.in_tensor(name)), &format!("{path}.mapping"));
        }
    }

    fn values(&mut self, entry: &TensorEntry, spec: &Spec) -> Result<(TensorKind, Option<HostTensor>)> {
        if let Some(value) = self.options.constant(&entry.name, spec)? {
            return Ok((TensorKind::Constant, Some(value)));
        }
        let Some(data) = &entry.data else {
            return match entry.kind {
                TensorKind::Constant => {
                    Err(refusal!(MissingData, "a constant needs data; only a variable may lack it"))
                }
                kind => Ok((kind, None)),
            };
        };
        let values = data.read(spec, self.options)?;
        if values.is_some() {
            return Ok((entry.kind, values));
        }
        self.absent_files.extend(data.file().map(str::to_owned));
        Ok((if entry.kind == TensorKind::Constant { TensorKind::Variable } else { entry.kind }, None))
    }
}
