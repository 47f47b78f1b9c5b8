//! From a graph file to a graph. The reader goes on past a fault, so an editor can show them all.

use std::collections::BTreeSet;

use serde::Serialize;
use ts_rs::TS;

use super::ops::{OpInfo, add_ops};
use super::{GraphFile, TensorEntry};
use crate::error::{Error, Result, refusal};
use crate::format::TensorInfo;
use crate::format::options::{LoadOptions, absent_files_notice, map_tensor, parse_mapping};
use crate::graph::{Aliases, Graph, Ir, TensorKind};
use crate::session::Options;
use crate::tensor::{HostTensor, Spec};

#[derive(Debug, Default, Serialize, TS)]
pub struct Validation {
    /// The tensors whose type and shape could be found.
    pub tensors: Vec<TensorInfo>,
    /// Every op of the file, in the file's order.
    pub ops: Vec<OpInfo>,
    pub problems: Vec<Error>,
}

struct Reader<'a> {
    options: &'a LoadOptions,
    graph: Graph,
    ops: Vec<OpInfo>,
    problems: Vec<Error>,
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
    let Reader { graph, ops, mut problems, .. } = Reader::read(&GraphFile::parse(text)?, &options);
    // With ops missing, the edges that would have ordered the others may be missing too.
    if problems.is_empty()
        && let Err(mut problem) = Aliases::of(&graph).check_order(&graph)
    {
        problem.place.op_index = ops.iter().position(|op| Some(&op.name) == problem.place.op.as_ref());
        problems.push(problem);
    }
    Ok(Validation { tensors: TensorInfo::all(&graph), ops, problems })
}

impl<'a> Reader<'a> {
    fn read(file: &GraphFile, options: &'a LoadOptions) -> Self {
        let mut reader = Self {
            options,
            graph: Graph::default(),
            ops: Vec::new(),
            problems: Vec::new(),
            absent_files: BTreeSet::new(),
        };
        for (index, entry) in file.tensors.iter().enumerate() {
            reader.add_tensor(entry, &format!("tensors[{index}]"));
        }
        reader.ops = add_ops(&mut reader.graph, file, &mut reader.problems);

        // A tensor that the file declares and the graph lacks has had its problem reported.
        let declared: BTreeSet<&str> =
            file.producers().into_keys().chain(file.tensors.iter().map(|entry| entry.name.as_str())).collect();
        let was_refused = |graph: &Graph, name: &str| declared.contains(name) && graph.find(name).is_err();
        for (index, name) in file.outputs.iter().enumerate() {
            if !was_refused(&reader.graph, name) {
                let marked = reader.graph.find(name).and_then(|tensor| reader.graph.add_output(tensor));
                let path = format!("outputs[{index}]");
                reader.check(marked.map_err(|error| Error { message: format!("{path}: {error}"), ..error }), &path);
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
        if let (Some(tensor), Some(mapping)) = (self.check(added, path), &entry.mapping) {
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
