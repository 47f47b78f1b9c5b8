//! The same graph in a wider float type: all of it, or from some tensors on.

use std::collections::HashMap;

use serde_json::json;

use crate::error::{Result, ensure};
use crate::graph::{Aliases, AttributeType, Fallback, Graph, Handle, Ir, Node, NodeId, OpCall, TensorId, TensorKind};
use crate::ops;
use crate::tensor::{DType, Spec};

/// The graph with `from`, and all that follows from them, in float32 where they were float16.
///
/// Names stay. A weight that only widened ops read is converted. Any other float16 operand of theirs
/// is cast to a tensor `<name>.float32`, and such a cast from an earlier call goes once it is idle.
pub fn to_float32(ir: &Ir, from: &[String]) -> Result<Ir> {
    ensure!(!from.is_empty(), InvalidOption, "from must name at least one tensor");
    let graph = &ir.graph;
    let aliases = Aliases::of(graph);
    let mut is_wide = vec![false; graph.tensors().len()];
    for name in from {
        is_wide[graph.find(name)?.id.index()] = true;
    }
    // What an op writes in place must widen with it, and so then must what follows from that.
    while spread(graph, &aliases, &mut is_wide) {}
    for (id, tensor) in graph.tensors().filter(|(id, _)| !graph.outputs().contains(id)) {
        let is_weight = matches!(tensor.kind, TensorKind::Variable | TensorKind::Constant);
        let is_read_wide = tensor.consumers.iter().all(|&node| is_wide[graph.node(node).outputs[0].index()]);
        is_wide[id.index()] |= is_weight && !tensor.consumers.is_empty() && is_read_wide;
    }
    Ok(Ir { graph: Widening::new(graph, DType::Float32).rebuild(&is_wide, true)?, ..ir.clone() })
}

/// The graph with every float in float64, and without mappings.
pub fn to_float64(graph: &Graph) -> Result<Graph> {
    Widening::new(graph, DType::Float64).rebuild(&vec![true; graph.tensors().len()], false)
}

/// Marks the results of ops that touch a marked tensor. Says whether that marked an earlier one.
fn spread(graph: &Graph, aliases: &Aliases, is_wide: &mut [bool]) -> bool {
    let mut went_back = false;
    for (_, node) in graph.nodes() {
        if node.inputs.present().chain(&node.outputs).any(|id| is_wide[id.index()]) {
            node.outputs.iter().for_each(|output| is_wide[output.index()] = true);
            went_back |= !std::mem::replace(&mut is_wide[aliases.root(node.outputs[0]).index()], true);
        }
    }
    went_back
}

struct Widening<'a> {
    old: &'a Graph,
    aliases: Aliases,
    dtype: DType,
    new: Graph,
    /// By old tensor and op.
    tensors: Vec<Handle>,
    nodes: Vec<Option<NodeId>>,
    casts: HashMap<TensorId, Handle>,
}

impl<'a> Widening<'a> {
    fn new(old: &'a Graph, dtype: DType) -> Self {
        let mut new = Graph::default();
        let names = old.tensors().map(|(_, tensor)| tensor.name.clone());
        new.reserve_names(names, old.nodes().map(|(_, node)| node.name.clone()));
        Self {
            old,
            aliases: Aliases::of(old),
            dtype,
            new,
            tensors: Vec::new(),
            nodes: Vec::new(),
            casts: HashMap::new(),
        }
    }

    fn is_narrow(&self, dtype: DType) -> bool {
        dtype.is_float() && dtype.bytes() < self.dtype.bytes()
    }

    fn rebuild(mut self, is_wide: &[bool], keeps_mappings: bool) -> Result<Graph> {
        let old = self.old;
        for (id, tensor) in old.tensors() {
            match tensor.producer.map(|node| old.node(node)) {
                None => self.add_source(id, is_wide[id.index()])?,
                Some(node) if self.is_idle_cast(node) => {
                    self.tensors.push(self.tensors[node.inputs[0].index()]);
                    self.nodes.push(None);
                }
                Some(node) if node.outputs[0] == id => self.add_node(node, is_wide[id.index()])?,
                Some(_) => {}
            }
            if let Some(mapping) = tensor.mapping.clone().filter(|_| keeps_mappings) {
                self.new.set_mapping(self.tensors[id.index()], mapping)?;
            }
        }
        old.outputs().iter().try_for_each(|output| self.new.add_output(self.tensors[output.index()]))?;
        Ok(self.new)
    }

    /// A cast that widening once added, whose operand is now wide itself.
    fn is_idle_cast(&self, node: &Node) -> bool {
        if !std::ptr::eq(node.schema, &ops::CAST) || self.dtype != DType::Float32 {
            return false;
        }
        let (operand, result) = (node.inputs[0], node.outputs[0]);
        let [before, now, cast] =
            [self.old.tensor(operand), self.new.tensor(self.tensors[operand.index()].id), self.old.tensor(result)];
        let is_untouched = [operand, result].iter().all(|&id| self.aliases.writers(id).is_empty());
        let is_ours = cast.name == self.cast_name(&before.name)
            && cast.mapping.is_none()
            && !self.old.outputs().contains(&result);
        is_ours && is_untouched && now.spec == cast.spec
    }

    fn cast_name(&self, operand: &str) -> String {
        format!("{operand}.{}", self.dtype)
    }

    fn add_source(&mut self, id: TensorId, is_wide: bool) -> Result<()> {
        let tensor = self.old.tensor(id);
        let (mut spec, mut data) = (tensor.spec.clone(), tensor.data.clone());
        if is_wide && self.is_narrow(spec.dtype) {
            spec = Spec::new(self.dtype, spec.shape);
            data = data.map(|data| data.convert(self.dtype, |_, _| {})).transpose()?;
        }
        self.tensors.push(self.new.add_tensor(&tensor.name, tensor.kind, spec, data)?);
        Ok(())
    }

    fn add_node(&mut self, node: &Node, is_wide: bool) -> Result<()> {
        let mut call = OpCall {
            schema: node.schema,
            inputs: Vec::new(),
            attributes: node.attributes.clone(),
            outputs: node.outputs.iter().map(|&output| self.old.tensor(output).name.clone()).collect(),
            name: Some(node.name.clone()),
            scope: node.scope.clone(),
            location: node.location,
            after: node.after.iter().filter_map(|earlier| self.nodes[earlier.index()]).collect(),
            source: node.source.clone(),
        };
        for (position, &operand) in node.inputs.positions() {
            let mut handle = self.tensors[operand.index()];
            let needs_cast = is_wide && !std::ptr::eq(node.schema, &ops::CAST);
            if needs_cast && self.is_narrow(self.new.tensor(handle.id).spec.dtype) {
                handle = self.cast(operand, node, &call)?;
            }
            call.inputs.push((node.schema.operand(position).name.to_owned(), handle));
        }
        for attribute in
            node.schema.attributes.iter().filter(|attribute| is_wide && attribute.kind == AttributeType::Dtype)
        {
            let given = node.attributes.get(attribute.name).and_then(|value| DType::from_name(value.as_str()?));
            let default = if let Some(Fallback::Dtype(dtype)) = attribute.default { Some(dtype) } else { None };
            if given.or(default).is_some_and(|dtype| self.is_narrow(dtype)) {
                call.attributes.insert(attribute.name.to_owned(), json!(self.dtype));
            }
        }
        self.nodes.push(Some(NodeId::new(self.new.nodes().len())));
        self.tensors.extend(self.new.add_op(call)?);
        Ok(())
    }

    fn cast(&mut self, operand: TensorId, reader: &Node, call: &OpCall) -> Result<Handle> {
        if let Some(&cast) = self.casts.get(&operand) {
            return Ok(cast);
        }
        let tensor = self.old.tensor(operand);
        let name = self.cast_name(&tensor.name);
        let mut cast = OpCall::new(&ops::CAST, &[self.tensors[operand.index()]], json!({ "data_type": self.dtype }));
        cast.outputs = vec![self.new.unique_name(None, &name)];
        (cast.scope, cast.source) = (call.scope.clone(), call.source.clone());
        cast.location = tensor.location.unwrap_or(call.location);
        // What is written in place is cast for each reader, in that reader's place in the order.
        let is_overwritten = !self.aliases.writers(operand).is_empty();
        if is_overwritten {
            let producers = reader.inputs.present().filter_map(|&input| self.old.tensor(input).producer);
            cast.after =
                producers.filter_map(|node| self.nodes[node.index()]).chain(call.after.iter().copied()).collect();
        }
        let result = self.new.add_op(cast)?[0];
        if !is_overwritten {
            self.casts.insert(operand, result);
        }
        Ok(result)
    }
}
