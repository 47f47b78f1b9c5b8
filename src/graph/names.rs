//! Names for tensors and ops that were not given an exact one.

use std::collections::{HashMap, HashSet};

use super::{Graph, GraphId};

#[derive(Clone, Default)]
pub(super) struct Names {
    /// PopXL has one counter for all names: `x`, `x__t0`, `y`, `y__t1`.
    clashes: u64,
    subgraphs: u64,
    ops: OpNames,
    reserved_tensors: HashSet<String>,
    reserved_ops: HashSet<String>,
}

fn scoped(scope: Option<&str>, name: &str) -> String {
    match scope {
        Some(scope) if !scope.is_empty() => format!("{scope}/{name}"),
        _ => name.to_owned(),
    }
}

/// Remembers how far each op's numbering has come, so that a search need not start again.
#[derive(Clone, Default)]
pub struct OpNames(HashMap<String, u64>);

impl OpNames {
    /// The first of `mul`, `mul_1`, `mul_2`, … that is not taken. A taken name must stay taken.
    pub fn first_free(&mut self, scope: Option<&str>, kind: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let base = scoped(scope, kind);
        let number = self.0.entry(base.clone()).or_default();
        loop {
            let candidate = if *number == 0 { base.clone() } else { format!("{base}_{number}") };
            if !is_taken(&candidate) {
                return candidate;
            }
            *number += 1;
        }
    }
}

impl Graph {
    /// Keeps generated names clear of tensor and op names that a file will use later.
    pub fn reserve_names(&mut self, tensors: impl IntoIterator<Item = String>, ops: impl IntoIterator<Item = String>) {
        self.names.reserved_tensors.extend(tensors);
        self.names.reserved_ops.extend(ops);
    }

    /// A tensor id that is still free, made as PopXL makes it.
    pub fn unique_name(&mut self, scope: Option<&str>, name: &str) -> String {
        let base = self.in_current_graph(&scoped(scope, name));
        let mut candidate = base.clone();
        while self.tensor_ids.contains_key(&candidate)
            || self.stream_ids.contains_key(&candidate)
            || self.names.reserved_tensors.contains(&candidate)
        {
            candidate = format!("{base}__t{}", self.names.clashes);
            self.names.clashes += 1;
        }
        candidate
    }

    /// A graph's id that is still free, made as PopXL makes it.
    pub fn unique_subgraph_name(&mut self, name: &str) -> String {
        loop {
            let candidate = format!("{name}_subgraph({})", self.names.subgraphs);
            self.names.subgraphs += 1;
            if !self.subgraph_ids.contains_key(&candidate) {
                return candidate;
            }
        }
    }

    /// A name under that of the current graph.
    pub fn in_current_graph(&self, name: &str) -> String {
        scoped(Some(&self.subgraph(self.current).name), name)
    }

    /// A tensor's or op's name without that of its graph.
    pub fn local_name<'a>(&self, graph: GraphId, name: &'a str) -> &'a str {
        let rest = name.strip_prefix(&self.subgraph(graph).name).filter(|_| graph != GraphId::MAIN);
        rest.and_then(|rest| rest.strip_prefix('/')).unwrap_or(name)
    }

    pub(super) fn unique_op_name(&mut self, scope: Option<&str>, kind: &str) -> String {
        let base = self.in_current_graph(&scoped(scope, kind));
        let Names { ops, reserved_ops, .. } = &mut self.names;
        ops.first_free(None, &base, |name| self.node_ids.contains_key(name) || reserved_ops.contains(name))
    }
}
