//! The inputs whose values decide a shape or the movement of data, and so are read when importing.

use std::collections::HashSet;

use super::model::{Model, is_default_domain};
use super::proto::NodeProto;

pub fn positions(op_type: &str) -> &'static [usize] {
    match op_type {
        "ConstantOfShape" => &[0],
        "CumProd" | "CumSum" | "Expand" | "OneHot" | "Reshape" | "Split" | "Squeeze" | "TopK" | "Unsqueeze"
        | "Upsample" => &[1],
        "Tile" => &[1, 2],
        "Pad" => &[1, 3],
        "Range" => &[0, 1, 2],
        "Resize" => &[1, 2, 3],
        "SequenceAt" | "SplitToSequence" => &[1],
        "SequenceInsert" => &[2],
        "Slice" => &[1, 2, 3, 4],
        _ if op_type.starts_with("Reduce") => &[1],
        _ => &[],
    }
}

/// The values that a node's results follow from, leaving out those that only lend a type or a shape.
fn sources(node: &NodeProto) -> Vec<&str> {
    let mut names = node.reads();
    names.truncate(match &*node.op_type {
        "Shape" | "Size" | "SequenceLength" | "EyeLike" | "RandomNormalLike" | "RandomUniformLike" => 0,
        "CastLike" => 1,
        _ => usize::MAX,
    });
    names
}

/// Every value that must be known when importing.
pub fn values(model: &Model) -> HashSet<&str> {
    let (nodes, needed) = (model.graph.all_nodes(), model.graph.needed_values());
    let mut found = HashSet::new();
    let mut conditions = Vec::new();
    for node in nodes.into_iter().rev() {
        let gives = |names: &HashSet<&str>| node.output.iter().any(|name| names.contains(name.as_str()));
        if gives(&found) {
            found.extend(sources(node));
        }
        if gives(&needed) && is_default_domain(&node.domain) {
            let inputs = positions(&node.op_type).iter().filter_map(|&position| node.input.get(position));
            found.extend(inputs.map(String::as_str).filter(|name| !name.is_empty()));
            conditions.extend(node.input.first().map(String::as_str).filter(|_| node.is("If")));
        }
    }
    // Only a condition that is itself an input counts, or a test for NaN would make all data constant.
    found.extend(conditions);
    found
}
