//! Nodes that cannot be translated. A placeholder stands in for each result whose shape is declared.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::json;

use super::inputs::{Declared, Symbols};
use super::model::{Model, is_default_domain};
use super::node::Node;
use super::proto::{NodeProto, ValueInfo};
use super::translate;
use crate::error::{Code, Error, Result, refusal};
use crate::graph::{Graph, Handle, NodeId, OpCall};
use crate::ops;
use crate::tensor::Spec;

#[derive(Default)]
pub struct Gaps<'a> {
    declarations: HashMap<&'a str, &'a ValueInfo>,
    symbols: Symbols,
    /// By reason, if the op itself is supported, and op: the first such node, and their count.
    listed: BTreeMap<(Option<String>, String), (String, usize)>,
    /// The values whose shapes are not known, and the first of them.
    lost: HashSet<&'a str>,
    first_lost: Option<&'a str>,
    /// A translation that failed may have taken a value's or a node's name, which these get later.
    pub stand_ins: HashMap<&'a str, Handle>,
    pub op_names: HashMap<NodeId, String>,
}

fn full_op_type(node: &NodeProto) -> String {
    if is_default_domain(&node.domain) { node.op_type.clone() } else { format!("{}.{}", node.domain, node.op_type) }
}

/// Adds the model's unsupported ops to the refusal of something else that is unsupported.
pub fn with_missing_ops(model: &Model, mut error: Error) -> Error {
    let mut gaps = Gaps::default();
    let nodes = model.graph.all_nodes().into_iter().enumerate();
    nodes.filter(|(_, node)| translate::of(node).is_none()).for_each(|(index, node)| gaps.list(node, index, None));
    if error.code == Code::Unsupported && !gaps.listed.is_empty() {
        error.message = format!("{}; and {}", error.message, gaps.listing());
    }
    error
}

impl<'a> Gaps<'a> {
    pub fn new(model: &'a Model, symbols: Symbols) -> Self {
        let values = model.graph.value_info.iter().chain(&model.graph.output);
        let shaped = values.filter(|value| Declared::of(value).is_ok_and(|declared| declared.shape.is_some()));
        Self { declarations: shaped.map(|value| (value.name.as_str(), value)).collect(), symbols, ..Self::default() }
    }

    pub fn list(&mut self, node: &NodeProto, index: usize, reason: Option<String>) {
        self.listed.entry((reason, full_op_type(node))).or_insert_with(|| (node.title(index), 0)).1 += 1;
    }

    pub fn is_lost(&self, name: &str) -> bool {
        self.lost.contains(name)
    }

    /// Whether the model cannot even be compiled.
    pub fn is_fatal(&self) -> bool {
        self.first_lost.is_some()
    }

    /// Exporters name computed sizes too, such as `height // 2`. A translated value says what they are.
    pub fn learn_symbols(&mut self, graph: &Graph, values: &[&str]) {
        for name in values {
            let (Some(declared), Ok(tensor)) = (self.declared(name), graph.find(name)) else { continue };
            let spec = &graph.tensor(tensor.id).spec;
            for (axis, symbol) in declared.symbols().filter(|_| declared.admits(spec)) {
                self.symbols.entry(symbol.to_owned()).or_insert(spec.shape[axis]);
            }
        }
    }

    fn declared(&self, name: &str) -> Option<Declared> {
        Declared::of(self.declarations.get(name)?).ok()
    }

    fn spec(&self, name: &str) -> Option<Spec> {
        let declared = self.declared(name)?;
        Some(Spec::new(declared.dtype, declared.resolve(&self.symbols)?))
    }

    fn listing(&self) -> String {
        let (mut ops, mut parts) = (Vec::new(), Vec::new());
        for ((reason, op), (first, count)) in &self.listed {
            match (reason, count) {
                (None, 1) => ops.push(op.clone()),
                (None, _) => ops.push(format!("{op} ({count} nodes)")),
                (Some(reason), 1) => parts.push(format!("{first}: {reason}")),
                (Some(reason), _) => parts.push(format!("{first} and {} more: {reason}", count - 1)),
            }
        }
        if !ops.is_empty() {
            parts.insert(0, format!("the model uses ONNX ops that are not supported: {}", ops.join(", ")));
        }
        parts.join("; ")
    }

    /// Refuses the model, with all that is unsupported, unless placeholders cover all of that.
    pub fn check(&self) -> Result<()> {
        let Some(name) = self.first_lost else { return Ok(()) };
        let listing = self.listing();
        let open = self.declared(name).filter(|declared| declared.symbols().next().is_some());
        let advice = open.map(|declared| format!(", which is {declared}: fix its sizes with dims (--dim)"));
        let advice = advice.unwrap_or_default();
        Err(refusal!(Unsupported, "{listing}. A profile would need the type and shape of \"{name}\"{advice}")
            .about(name))
    }
}

impl<'a> Node<'_, 'a> {
    /// Makes these outputs of the node the results of placeholders, which read all that the node reads.
    pub fn stand_in(&mut self, outputs: &[&'a str], reason: Option<&str>) -> Result<()> {
        let operands: Vec<Handle> =
            self.proto.reads().into_iter().filter_map(|name| self.importer.tensor(name).ok()).collect();
        for (position, &name) in outputs.iter().enumerate() {
            let Some(Spec { dtype, shape }) = self.importer.gaps.spec(name) else {
                self.importer.gaps.lost.insert(name);
                self.importer.gaps.first_lost.get_or_insert(name);
                continue;
            };
            let mut attributes = json!({ "op": full_op_type(self.proto), "shape": shape, "dtype": dtype });
            if let Some(reason) = reason {
                attributes["reason"] = reason.into();
            }
            let result = self.helper_call(OpCall::new(&ops::OPAQUE, &operands, attributes))?[0];
            let (gaps, op) = (&mut self.importer.gaps, self.importer.graph.tensor(result.id).producer);
            gaps.stand_ins.insert(name, result);
            let is_named = position == 0 && !self.proto.name.is_empty();
            gaps.op_names.extend(op.filter(|_| is_named).map(|op| (op, self.proto.name.clone())));
        }
        Ok(())
    }
}
