//! Adds a file's ops, which may stand in any order, each as soon as what it needs exists.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use super::{GraphFile, OpEntry, Part};
use crate::error::{Error, Result, refusal};
use crate::graph::{Graph, Location, OpCall, OpNames};
use crate::ops;
use crate::sort::{Sort, ordered_set};
use crate::spelling::did_you_mean;

const MOST_HINTS: usize = 8;

#[derive(Debug, Serialize, TS)]
pub struct OpInfo {
    /// Its place in its graph's `ops`.
    pub index: usize,
    pub name: String,
    pub op: String,
    /// All of its results, or only those that the file names if it could not be added.
    pub outputs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need<'a> {
    Tensor { name: &'a str },
    Op { name: &'a str },
}

enum Attempt<'a> {
    Added(Vec<String>),
    Waits(Need<'a>),
}

/// Appends a problem for each op that is itself at fault, and none for those that depend on one.
///
/// `unusable` are the graphs and streams that had a problem.
pub fn add_ops(
    graph: &mut Graph,
    file: Part<'_>,
    infos: &mut [OpInfo],
    unusable: &HashSet<&str>,
    problems: &mut Vec<Error>,
) {
    let mut faults: Vec<(usize, Error)> = Vec::new();
    let mut needs: Vec<Option<Need<'_>>> = vec![None; infos.len()];
    // Keyed by name alone: an op that is woken by a namesake just waits again.
    let mut waiting: HashMap<&str, Vec<usize>> = HashMap::new();
    let is_usable = |&index: &usize| !file.ops[index].names().any(|name| unusable.contains(name));
    let mut ready = ordered_set((0..infos.len()).filter(is_usable));
    while let Some(index) = ready.pop_first() {
        needs[index] = None;
        let info = &mut infos[index];
        match attempt(graph, &file.ops[index], &info.name) {
            Ok(Attempt::Added(outputs)) => {
                let made = outputs.iter().chain([&info.name]);
                ready.extend(made.filter_map(|name| waiting.remove(name.as_str())).flatten());
                info.outputs = outputs;
            }
            Ok(Attempt::Waits(need @ (Need::Tensor { name } | Need::Op { name }))) => {
                needs[index] = Some(need);
                waiting.entry(name).or_default().push(index);
            }
            Err(error) => faults.push((index, error)),
        }
    }
    faults.extend(explain_waiting(file, infos, &needs));
    faults.order_by(|(index, _)| *index);
    problems.extend(faults.into_iter().map(|(index, error)| {
        let entry = &file.ops[index];
        let mut error = error.in_op(&infos[index].name, &entry.op, index, entry.source.as_deref());
        error.place.op_index = file.index.is_none().then_some(index);
        error.at_path(file.path("ops", index))
    }));
}

impl OpEntry {
    /// The graphs and streams that it names.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        ["graph", "then_branch", "else_branch", "stream"].into_iter().filter_map(|key| self.attrs.get(key)?.as_str())
    }
}

/// The ops of each part. Names go by the file's order, so that they do not change when another op is at fault.
pub fn name_ops(file: &GraphFile) -> Vec<Vec<OpInfo>> {
    let mut taken: HashSet<String> =
        file.parts().flat_map(|part| part.ops).filter_map(|entry| entry.name.clone()).collect();
    let mut names = OpNames::default();
    let mut info = |part: Part<'_>, index: usize| {
        let entry = &part.ops[index];
        let name = entry.name.clone().unwrap_or_else(|| {
            let scopes = [part.index.map(|index| file.graphs[index].name.as_str()), entry.scope.as_deref()];
            let scope = scopes.into_iter().flatten().filter(|scope| !scope.is_empty()).collect::<Vec<_>>().join("/");
            let name = names.first_free(Some(&scope), &entry.op, |name| taken.contains(name));
            taken.insert(name.clone());
            name
        });
        OpInfo { index, name, op: entry.op.clone(), outputs: entry.outputs.clone() }
    };
    file.parts().map(|part| (0..part.ops.len()).map(|index| info(part, index)).collect()).collect()
}

fn attempt<'a>(graph: &mut Graph, entry: &'a OpEntry, name: &str) -> Result<Attempt<'a>> {
    let schema = ops::find(&entry.op)?;
    let mut inputs = Vec::with_capacity(entry.inputs.len());
    for (operand, value) in entry.inputs.iter().filter(|(_, value)| !value.is_null()) {
        let is_variadic = schema.operands.last().is_some_and(|last| last.variadic && last.name == operand);
        let expected = if is_variadic { "a list of tensors' names" } else { "the name of one tensor" };
        for name in value.as_array().filter(|_| is_variadic).map_or(std::slice::from_ref(value), Vec::as_slice) {
            let not_a_name = || refusal!(InvalidGraph, "operand {operand} must be {expected}, found {value}");
            let name = name.as_str().ok_or_else(not_a_name)?;
            let Ok(tensor) = graph.find(name) else { return Ok(Attempt::Waits(Need::Tensor { name })) };
            inputs.push((operand.clone(), tensor));
        }
    }
    let mut after = Vec::with_capacity(entry.after.len());
    for name in &entry.after {
        let Some(node) = graph.find_node(name) else { return Ok(Attempt::Waits(Need::Op { name })) };
        after.push(node);
    }
    let outputs = graph.add_op(OpCall {
        schema,
        inputs,
        attributes: entry.attrs.clone(),
        outputs: entry.outputs.clone(),
        name: Some(name.to_owned()),
        scope: entry.scope.clone(),
        location: Location { ipu: entry.ipu.unwrap_or(0), tile_set: entry.tile_set.unwrap_or_default() },
        after,
        source: entry.source.clone(),
    })?;
    Ok(Attempt::Added(outputs.iter().map(|output| graph.tensor(output.id).name.clone()).collect()))
}

/// Finds the ops that wait for something that nothing makes, and those that wait for each other.
fn explain_waiting(file: Part<'_>, infos: &[OpInfo], needs: &[Option<Need<'_>>]) -> Vec<(usize, Error)> {
    let producers = file.producers();
    let sources: HashSet<&str> = file.tensors.iter().map(|entry| entry.name.as_str()).collect();
    let by_name: HashMap<&str, usize> = infos.iter().map(|info| (info.name.as_str(), info.index)).collect();
    let blocker = |index: usize| match needs[index]? {
        Need::Tensor { name } => producers.get(name).copied(),
        Need::Op { name } => by_name.get(name).copied(),
    };

    let mut faults = Vec::new();
    let mut reached_from = vec![None; needs.len()];
    for (start, need) in needs.iter().enumerate() {
        match (need, blocker(start)) {
            (Some(Need::Tensor { name }), None) if !sources.contains(name) => {
                // Each hint reads every name, so only the first few faults get one.
                let count = if faults.len() < MOST_HINTS { usize::MAX } else { 0 };
                let sources = file.tensors.iter().map(|entry| entry.name.as_str());
                let results = infos.iter().flat_map(|info| &info.outputs).map(String::as_str);
                let hint = did_you_mean(name, &mut sources.chain(results).take(count));
                let error = refusal!(UnknownTensor, "the graph has no tensor named \"{name}\"{hint}");
                faults.push((start, error.about(name)));
            }
            (Some(Need::Op { name }), None) => {
                faults.push((start, refusal!(InvalidGraph, "after names \"{name}\", which is no op of the graph")));
            }
            _ => {}
        }
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| reached_from[index].is_none()) {
            reached_from[index] = Some(start);
            next = blocker(index);
        }
        if let Some(first) = next.filter(|&index| reached_from[index] == Some(start) && needs[index].is_some()) {
            let cycle = std::iter::successors(Some(first), |&index| blocker(index).filter(|&next| next != first));
            let names: Vec<&str> = cycle.chain([first]).map(|index| infos[index].name.as_str()).collect();
            faults.push((first, refusal!(InvalidGraph, "the ops form a cycle: {:.400}", names.join(" needs "))));
        }
    }
    faults
}
