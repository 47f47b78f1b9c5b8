//! The placeholders of a graph, which make its profile a lower bound.

use serde::Serialize;
use ts_rs::TS;

use super::Profile;
use crate::error::{Result, refusal};
use crate::graph::{Graph, Node};
use crate::ops;
use crate::sort::ordered_set;

#[derive(Debug, Clone, Serialize, TS)]
pub struct UnsupportedOp {
    /// The placeholder's name in the graph.
    pub name: String,
    /// The op that it stands in for.
    pub op: String,
    /// What is not supported, unless it is the whole op.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub reason: Option<String>,
}

pub(super) fn find(graph: &Graph) -> Vec<UnsupportedOp> {
    let describe = |node: &Node| {
        let text = |name| Some(node.attributes.get(name)?.as_str()?.to_owned());
        UnsupportedOp { name: node.name.clone(), op: text("op").unwrap_or_default(), reason: text("reason") }
    };
    graph.nodes().map(|(_, node)| node).filter(|node| node.is(&ops::OPAQUE)).map(describe).collect()
}

/// Each kind once, in alphabetical order.
pub(super) fn listing(ops: &[UnsupportedOp]) -> String {
    let describe = |UnsupportedOp { op, reason, .. }: &UnsupportedOp| {
        reason.as_ref().map_or_else(|| op.clone(), |reason| format!("{op} ({reason})"))
    };
    Vec::from_iter(ordered_set(ops.iter().map(describe))).join(", ")
}

impl Profile {
    /// Refuses a graph with placeholders, whose results would be wrong.
    pub fn check_runnable(&self) -> Result<()> {
        let Some(first) = self.unsupported.first() else { return Ok(()) };
        let list = listing(&self.unsupported);
        let mut error = refusal!(Unsupported, "the graph cannot run, as it uses ops that are not supported: {list}");
        error.place.op = Some(first.name.clone());
        Err(error)
    }
}
