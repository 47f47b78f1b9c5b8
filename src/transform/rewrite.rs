//! Copies a graph of pure ops with some tensors replaced, and without what no output then needs.

use std::collections::HashMap;

use crate::error::Result;
use crate::graph::{Graph, Handle, NodeId, OpCall, TensorId, TensorKind};
use crate::tensor::HostTensor;

/// Adds ops that make a tensor of this name from the copies of some others.
type Build = dyn Fn(&mut Graph, &[Handle], &str) -> Result<Handle>;

/// What a tensor becomes. It may only refer to earlier tensors.
pub enum Change {
    Alias(TensorId),
    Constant(HostTensor),
    Built(Vec<TensorId>, Box<Build>),
}

#[derive(Default)]
pub struct Rewrite {
    pub changes: HashMap<TensorId, Change>,
    pub tensor_names: HashMap<TensorId, String>,
    pub op_names: HashMap<NodeId, String>,
}

impl Rewrite {
    /// `value_of` is asked about each result that is needed, and makes it a constant by answering.
    pub fn apply(mut self, old: &Graph, value_of: &mut dyn FnMut(TensorId) -> Option<HostTensor>) -> Result<Graph> {
        let (needed, mut is_kept) = self.find_needed(old, value_of);
        let name_of = |id: TensorId| self.tensor_names.get(&id).unwrap_or(&old.tensor(id).name);
        let mut new = Graph::default();
        new.reserve_names(
            old.tensors().map(|(id, _)| name_of(id).clone()),
            old.nodes().map(|(_, node)| &node.name).chain(self.op_names.values()).cloned(),
        );
        let mut copies: HashMap<TensorId, Handle> = HashMap::new();
        for (id, tensor) in old.tensors() {
            if let Some(op) = tensor.producer.filter(|op| std::mem::take(&mut is_kept[op.index()])) {
                let node = old.node(op);
                let mut call = OpCall::like(node, &|operand| copies[&operand]);
                let name = self.op_names.get(&op).unwrap_or(&node.name);
                call.name = Some(name.clone()).filter(|name| new.find_node(name).is_none());
                let name = |&id| if self.changes.contains_key(&id) { String::new() } else { name_of(id).clone() };
                call.outputs = node.outputs.iter().map(name).collect();
                copies.extend(node.outputs.iter().copied().zip(new.add_op(call)?));
            }
            let copy = match self.changes.get(&id) {
                _ if !needed[id.index()] => continue,
                Some(Change::Alias(source)) => copies[source],
                Some(Change::Constant(value)) => {
                    new.add_tensor(name_of(id), TensorKind::Constant, tensor.spec.clone(), Some(value.clone()))?
                }
                Some(Change::Built(operands, build)) => {
                    build(&mut new, &operands.iter().map(|operand| copies[operand]).collect::<Vec<_>>(), name_of(id))?
                }
                None if tensor.producer.is_some() => continue,
                None => new.add_tensor(name_of(id), tensor.kind, tensor.spec.clone(), tensor.data.clone())?,
            };
            copies.insert(id, copy);
        }
        old.outputs().iter().try_for_each(|output| new.add_output(copies[output]))?;
        Ok(new)
    }

    /// By tensor and by op: whether the new graph has it. It has every input.
    fn find_needed(
        &mut self,
        old: &Graph,
        value_of: &mut dyn FnMut(TensorId) -> Option<HostTensor>,
    ) -> (Vec<bool>, Vec<bool>) {
        let (mut needed, mut is_kept) = (vec![false; old.tensors().len()], vec![false; old.nodes().len()]);
        old.inputs().chain(old.outputs().iter().copied()).for_each(|id| needed[id.index()] = true);
        for (id, tensor) in old.tensors().rev() {
            match (self.changes.get(&id), tensor.producer) {
                _ if !needed[id.index()] => {}
                (Some(Change::Alias(source)), _) => needed[source.index()] = true,
                (Some(Change::Built(operands, _)), _) => operands.iter().for_each(|id| needed[id.index()] = true),
                (None, Some(op)) => match value_of(id) {
                    Some(value) => drop(self.changes.insert(id, Change::Constant(value))),
                    None => {
                        is_kept[op.index()] = true;
                        old.node(op).inputs.present().for_each(|operand| needed[operand.index()] = true);
                    }
                },
                _ => {}
            }
        }
        (needed, is_kept)
    }
}
