//! Labels every op with an IPU, and adds the copies that this takes.

use std::collections::HashMap;

use serde_json::json;

use crate::error::Result;
use crate::graph::{Entry, Graph, GraphId, Handle, Location, NodeId, OpCall, TensorId, TensorKind};
use crate::ops;

struct Placing<'a> {
    old: &'a Graph,
    new: Graph,
    /// By old tensor: the first IPU to use it, and the new tensor there.
    homes: Vec<Option<u32>>,
    tensors: Vec<Option<Handle>>,
    copies: HashMap<(TensorId, u32), Handle>,
}

/// `ipus` is by op. The ops of a subgraph follow their callers, which must agree. Names stay.
pub fn place_on_ipus(old: &Graph, mut ipus: Vec<u32>) -> Result<Graph> {
    for &id in &old.subgraph(GraphId::MAIN).nodes {
        let (callees, ipu) = (old.reached_from(old.node(id)), ipus[id.index()]);
        callees.iter().flat_map(|&callee| &old.subgraph(callee).nodes).for_each(|inner| ipus[inner.index()] = ipu);
    }
    let first_user = |(_, tensor): (_, &crate::graph::Tensor)| {
        tensor.producer.map(|op| ipus[op.index()]).or(tensor.consumers.iter().map(|op| ipus[op.index()]).min())
    };
    let mut new = old.frame(|stream| stream.spec.dtype)?;
    let names = old.tensors().map(|(_, tensor)| tensor.name.clone());
    new.reserve_names(names, old.nodes().map(|(_, node)| node.name.clone()));
    let (homes, tensors) = (old.tensors().map(first_user).collect(), vec![None; old.tensors().len()]);
    let mut placing = Placing { old, new, homes, tensors, copies: HashMap::new() };
    let mut nodes = vec![None; old.nodes().len()];
    for entry in old.entries() {
        match entry {
            Entry::Source(id) => placing.add_source(id)?,
            Entry::Op(id) => nodes[id.index()] = Some(placing.add_op(id, ipus[id.index()], &nodes)?),
            Entry::Output(id) => {
                placing.new.enter(old.tensor(id).graph);
                placing.new.add_output(placing.at_home(id))?;
            }
        }
    }
    placing.new.enter(GraphId::MAIN);
    Ok(placing.new)
}

impl Placing<'_> {
    fn at_home(&self, id: TensorId) -> Handle {
        self.tensors[id.index()].expect("the entries of a graph make a tensor before they use it")
    }

    fn define(&mut self, id: TensorId, handle: Handle) -> Result<()> {
        self.tensors[id.index()] = Some(handle);
        self.old.tensor(id).mapping.clone().map_or(Ok(()), |mapping| self.new.set_mapping(handle, mapping))
    }

    fn add_source(&mut self, id: TensorId) -> Result<()> {
        let tensor = self.old.tensor(id);
        self.new.enter(tensor.graph);
        let handle = self.new.add_tensor(&tensor.name, tensor.kind, tensor.spec.clone(), tensor.data.clone())?;
        if tensor.by_ref {
            self.new.set_by_ref(handle)?;
        }
        self.define(id, handle)
    }

    fn add_op(&mut self, id: NodeId, ipu: u32, nodes: &[Option<NodeId>]) -> Result<NodeId> {
        let (old, node) = (self.old, self.old.node(id));
        self.new.enter(node.graph);
        let mut operands = HashMap::new();
        for &operand in node.inputs.present() {
            operands.insert(operand, self.on_ipu(operand, ipu, node.scope.clone())?);
        }
        let call = OpCall {
            outputs: node.outputs.iter().map(|&output| old.tensor(output).name.clone()).collect(),
            name: Some(node.name.clone()),
            location: Location { ipu, ..node.location },
            after: node.after.iter().filter_map(|earlier| nodes[earlier.index()]).collect(),
            ..OpCall::like(node, &|operand| operands[&operand])
        };
        let added = NodeId::new(self.new.nodes().len());
        let results = self.new.add_op(call)?;
        node.outputs.iter().zip(results).try_for_each(|(&output, result)| self.define(output, result))?;
        Ok(added)
    }

    /// The tensor, or its one copy on an IPU, named as PopXL names it.
    fn on_ipu(&mut self, id: TensorId, ipu: u32, scope: Option<String>) -> Result<Handle> {
        // A graph that nothing runs may still call one that is on another IPU.
        let placed = self.new.tensor(self.at_home(id).id).location.map(|location| location.ipu);
        let (tensor, home) = (self.old.tensor(id), placed.or(self.homes[id.index()]).unwrap_or(ipu));
        if home == ipu {
            return Ok(self.at_home(id));
        }
        if let Some(&copy) = self.copies.get(&(id, ipu)) {
            return Ok(copy);
        }
        let name = self.new.unique_name(None, &format!("{}_c{ipu}", tensor.name));
        let copy = if tensor.kind == TensorKind::Constant {
            self.new.add_tensor(&name, tensor.kind, tensor.spec.clone(), tensor.data.clone())?
        } else {
            let call = OpCall::new(&ops::programs::IPU_COPY, &[self.at_home(id)], json!({ "destination": ipu }));
            let location = Location { ipu: home, ..tensor.location.unwrap_or_default() };
            self.new.add_op(OpCall { outputs: vec![name], scope, location, ..call })?[0]
        };
        self.copies.insert((id, ipu), copy);
        Ok(copy)
    }
}
