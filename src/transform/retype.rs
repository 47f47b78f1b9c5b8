//! Rebuilds a graph with other float types, under the same names, with casts where two types meet.

use std::collections::HashMap;

use serde_json::json;

use super::marks::is_returned;
use crate::error::Result;
use crate::graph::{
    Aliases, AttributeType, Control, Entry, Fallback, Graph, GraphId, Handle, Node, NodeId, OpCall, TensorId,
};
use crate::ops;
use crate::tensor::{DType, HostTensor, Spec};

pub(super) struct Plan<'a> {
    /// The types that change.
    pub from: &'a [DType],
    /// By tensor: the type to store a source in, or for the op that makes it to work in.
    pub targets: Vec<Option<DType>>,
    /// Values that are in their new type already. Other values are widened.
    pub converted: HashMap<TensorId, HostTensor>,
    pub keeps_mappings: bool,
}

impl Plan<'_> {
    pub fn apply(&self, old: &Graph) -> Result<Graph> {
        // A stream widens with what it carries, but never narrows: the host goes on giving what it gave.
        let mut streams: HashMap<&str, DType> =
            old.streams().map(|(_, stream)| (&*stream.name, stream.spec.dtype)).collect();
        for (_, node) in old.nodes() {
            let (stream, carried) = match node.control {
                Some(Control::Load(stream)) => (old.stream(stream), node.outputs[0]),
                Some(Control::Store(stream)) => (old.stream(stream), node.inputs[0]),
                _ => continue,
            };
            let wider =
                self.target(carried, stream.spec.dtype).filter(|dtype| dtype.bytes() > stream.spec.dtype.bytes());
            streams.extend(wider.map(|dtype| (&*stream.name, dtype)));
        }
        let mut new = old.frame(|stream| streams[&*stream.name])?;
        let names = old.tensors().map(|(_, tensor)| tensor.name.clone());
        new.reserve_names(names, old.nodes().map(|(_, node)| node.name.clone()));
        let (tensors, nodes, casts) = (vec![None; old.tensors().len()], vec![None; old.nodes().len()], HashMap::new());
        Retyping { plan: self, old, aliases: Aliases::of(old), new, tensors, nodes, casts }.rebuild()
    }

    /// What `dtype` becomes in a source, or in the op that makes a result, if it changes there.
    fn target(&self, at: TensorId, dtype: DType) -> Option<DType> {
        self.targets[at.index()].filter(|_| self.from.contains(&dtype))
    }
}

pub(super) fn is_cast(node: &Node) -> bool {
    node.is(&ops::CAST)
}

fn cast_name(operand: &str, dtype: DType) -> String {
    format!("{operand}.{dtype}")
}

struct Retyping<'a> {
    plan: &'a Plan<'a>,
    old: &'a Graph,
    aliases: Aliases,
    new: Graph,
    /// By old tensor and op.
    tensors: Vec<Option<Handle>>,
    nodes: Vec<Option<NodeId>>,
    casts: HashMap<(TensorId, DType), Handle>,
}

impl Retyping<'_> {
    fn rebuild(mut self) -> Result<Graph> {
        let old = self.old;
        for entry in old.entries() {
            match entry {
                Entry::Source(id) => self.add_source(id)?,
                Entry::Op(id) => self.add_node(id)?,
                Entry::Output(id) => {
                    self.new.enter(old.tensor(id).graph);
                    self.new.add_output(self.handle(id))?;
                }
            }
        }
        self.new.enter(GraphId::MAIN);
        Ok(self.new)
    }

    fn handle(&self, id: TensorId) -> Handle {
        self.tensors[id.index()].expect("the entries of a graph make a tensor before they use it")
    }

    fn new_dtype(&self, id: TensorId) -> DType {
        self.new.tensor(self.handle(id).id).spec.dtype
    }

    fn define(&mut self, id: TensorId, handle: Handle) -> Result<()> {
        self.tensors[id.index()] = Some(handle);
        let mapping = self.old.tensor(id).mapping.clone().filter(|_| self.plan.keeps_mappings);
        mapping.map_or(Ok(()), |mapping| self.new.set_mapping(handle, mapping))
    }

    /// A cast that an earlier change of types added, and that would now convert nothing.
    ///
    /// The float64 graph keeps even those, so that it has every name.
    fn is_idle_cast(&self, node: &Node) -> bool {
        if !is_cast(node) || self.plan.targets[node.outputs[0].index()] == Some(DType::Float64) {
            return false;
        }
        let (operand, result) = (node.inputs[0], node.outputs[0]);
        let cast = self.old.tensor(result);
        let is_untouched = [operand, result].iter().all(|&id| self.aliases.writers(id).is_empty());
        let is_ours = cast.name == cast_name(&self.old.tensor(operand).name, cast.spec.dtype)
            && cast.mapping.is_none()
            && !is_returned(self.old, result);
        let dtype = self.plan.target(result, cast.spec.dtype).unwrap_or(cast.spec.dtype);
        is_ours && is_untouched && self.new_dtype(operand) == dtype
    }

    fn add_source(&mut self, id: TensorId) -> Result<()> {
        let tensor = self.old.tensor(id);
        let dtype = self.plan.target(id, tensor.spec.dtype).unwrap_or(tensor.spec.dtype);
        let data = match (&tensor.data, self.plan.converted.get(&id)) {
            (Some(data), None) if dtype != tensor.spec.dtype => Some(widen(data, dtype)?),
            (data, converted) => converted.or(data.as_ref()).cloned(),
        };
        let spec = Spec::new(dtype, tensor.spec.shape.clone());
        self.new.enter(tensor.graph);
        let handle = self.new.add_tensor(&tensor.name, tensor.kind, spec, data)?;
        if tensor.by_ref {
            self.new.set_by_ref(handle)?;
        }
        self.define(id, handle)
    }

    /// The type in which an op takes one of its operands.
    fn wanted(&self, node: &Node, position: usize) -> DType {
        let operand = node.inputs[position];
        let binding = self.old.bindings(node).find(|binding| binding.position == position);
        match (node.control, binding) {
            (_, Some(binding)) => self.new_dtype(binding.input),
            (Some(Control::Store(stream)), _) => self.new.stream(stream).spec.dtype,
            (None, _) if !is_cast(node) => {
                let dtype = self.old.tensor(operand).spec.dtype;
                self.plan.target(node.outputs[0], dtype).unwrap_or(dtype)
            }
            _ => self.new_dtype(operand),
        }
    }

    fn add_node(&mut self, id: NodeId) -> Result<()> {
        let node = self.old.node(id);
        self.new.enter(node.graph);
        if self.is_idle_cast(node) {
            return self.define(node.outputs[0], self.handle(node.inputs[0]));
        }
        let target = |dtype| self.plan.target(*node.outputs.first()?, dtype);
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
        for attribute in node.schema.attributes.iter().filter(|attribute| attribute.kind == AttributeType::Dtype) {
            let given = node.attributes.get(attribute.name).and_then(|value| DType::from_name(value.as_str()?));
            let default = if let Some(Fallback::Dtype(dtype)) = attribute.default { Some(dtype) } else { None };
            // Accumulators never get narrower.
            let may_be = |dtype: &DType| *dtype != DType::Float16 || !attribute.name.starts_with("partials");
            if let Some(dtype) = given.or(default).and_then(target).filter(may_be) {
                call.attributes.insert(attribute.name.to_owned(), json!(dtype));
            }
        }
        for (position, &operand) in node.inputs.positions() {
            let handle = match self.wanted(node, position) {
                dtype if dtype == self.new_dtype(operand) => self.handle(operand),
                dtype => self.cast(operand, dtype, node, &call)?,
            };
            call.inputs.push((node.schema.operand(position).name.to_owned(), handle));
        }
        self.nodes[id.index()] = Some(NodeId::new(self.new.nodes().len()));
        let results = self.new.add_op(call)?;
        node.outputs.iter().zip(results).try_for_each(|(&output, result)| self.define(output, result))
    }

    fn cast(&mut self, operand: TensorId, dtype: DType, reader: &Node, call: &OpCall) -> Result<Handle> {
        if let Some(&cast) = self.casts.get(&(operand, dtype)) {
            return Ok(cast);
        }
        let tensor = self.old.tensor(operand);
        let mut cast = OpCall::new(&ops::CAST, &[self.handle(operand)], json!({ "data_type": dtype }));
        cast.outputs = vec![self.new.unique_name(None, &cast_name(&tensor.name, dtype))];
        // A cast to float16 can overflow, and reports should then say of what.
        let is_free = |name: &String| [self.old, &self.new].iter().all(|graph| graph.find_node(name).is_none());
        cast.name = Some(cast.outputs[0].clone()).filter(|name| dtype == DType::Float16 && is_free(name));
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
            self.casts.insert((operand, dtype), result);
        }
        Ok(result)
    }
}

/// A weight that was rounded to float16 gets its own digits back.
fn widen(data: &HostTensor, dtype: DType) -> Result<HostTensor> {
    match data.unrounded() {
        Some(original) if original.spec().dtype == dtype => Ok(original),
        original => original.as_ref().unwrap_or(data).convert(dtype, |_, _| {}),
    }
}
