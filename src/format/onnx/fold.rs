//! Computes values of the draft while importing, by simulating the ops that make them on one tile.
//!
//! What a tensor follows from is worked out once, and a computed value is kept, so the cost of all
//! folding follows the number of ops.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::error::{Error, Result, ensure, refusal};
use crate::graph::OpCall;
use crate::graph::{Graph, Handle, Ir, NodeId, TensorId, TensorKind};
use crate::ops;
use crate::session::{Options, Session};
use crate::tensor::HostTensor;
use crate::tensor::shape::MAX_RANK;

/// Tensors of up to this many elements are cheap to compute and to keep.
const SMALL: u64 = 4096;
const MAX_ELEMENTS: u64 = 1 << 22;

/// What a tensor follows from. A result has the greatest origin among its operands'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Constants,
    /// Constants and the sizes of tensors.
    Shapes,
    Weights,
    /// These cannot be computed, each because of the tensor that it names.
    Absent(TensorId),
    Input(TensorId),
    Random,
    Placeholder(TensorId),
}

#[derive(Clone, Copy)]
struct Descent {
    origin: Origin,
    /// The elements of the largest tensor on the way.
    largest: u64,
}

#[derive(Default)]
pub struct Folder {
    /// By tensor, as far as any was asked for.
    descents: Vec<Descent>,
    values: HashMap<TensorId, HostTensor>,
}

impl Folder {
    /// Says what a new constant stands for.
    pub fn mark(&mut self, graph: &Graph, id: TensorId, origin: Origin) {
        self.descent(graph, id);
        self.descents[id.index()].origin = origin;
    }

    fn descent(&mut self, graph: &Graph, id: TensorId) -> Descent {
        for id in (self.descents.len()..=id.index()).map(TensorId::new) {
            let tensor = graph.tensor(id);
            let mut descent = Descent { origin: Origin::Constants, largest: tensor.spec.elements() };
            match tensor.producer.map(|node| graph.node(node)) {
                _ if descent.largest == 0 => {}
                Some(node) if node.is(&ops::OPAQUE) => descent.origin = Origin::Placeholder(id),
                Some(node) => {
                    for operand in node.inputs.present().map(|operand| self.descents[operand.index()]) {
                        descent.origin = descent.origin.max(operand.origin);
                        descent.largest = descent.largest.max(operand.largest);
                    }
                }
                None if tensor.kind == TensorKind::Input => descent.origin = Origin::Input(id),
                None if tensor.data.is_none() => descent.origin = Origin::Absent(id),
                None if tensor.kind == TensorKind::Variable => descent.origin = Origin::Weights,
                None => {}
            }
            self.descents.push(descent);
        }
        self.descents[id.index()]
    }

    pub fn origin(&mut self, graph: &Graph, id: TensorId) -> Origin {
        self.descent(graph, id).origin
    }

    /// The value of a small tensor that follows from no more than `origin`.
    pub fn cheap_value(&mut self, graph: &Graph, id: TensorId, origin: Origin) -> Option<HostTensor> {
        let descent = self.descent(graph, id);
        (descent.origin <= origin && descent.largest <= SMALL).then(|| self.value(graph, id).ok())?
    }

    /// The value of arithmetic on sizes, such as attention's 1 / √width.
    pub fn shape_arithmetic(&mut self, graph: &Graph, id: TensorId) -> Option<HostTensor> {
        let is_one = self.origin(graph, id) == Origin::Shapes && graph.tensor(id).spec.elements() <= MAX_RANK as u64;
        is_one.then(|| self.cheap_value(graph, id, Origin::Shapes))?
    }

    /// The value of a tensor that decides a shape.
    pub fn value(&mut self, graph: &Graph, id: TensorId) -> Result<HostTensor> {
        if let Some(value) = self.stored(graph, id) {
            return Ok(value);
        }
        let (name, Descent { origin, largest }) = (&graph.tensor(id).name, self.descent(graph, id));
        check_computable(graph, name, origin)?;
        ensure!(
            largest <= MAX_ELEMENTS,
            Unsupported,
            "\"{name}\" decides a shape, but takes {largest} elements to find"
        );
        let failed = |error: Error| refusal!(InvalidGraph, "cannot compute \"{name}\", which decides a shape: {error}");
        self.simulate(graph, id).map_err(failed)?;
        Ok(self.values[&id].clone())
    }

    fn stored(&self, graph: &Graph, id: TensorId) -> Option<HostTensor> {
        let tensor = graph.tensor(id);
        let empty = || (tensor.spec.elements() == 0).then(|| HostTensor::new(tensor.spec.clone(), Vec::new()).ok())?;
        tensor.data.as_ref().or_else(|| self.values.get(&id)).cloned().or_else(empty)
    }

    fn simulate(&mut self, graph: &Graph, wanted: TensorId) -> Result<()> {
        let mut ir = Ir::default();
        let (mut nodes, mut pending) = (BTreeSet::<NodeId>::new(), vec![wanted]);
        let mut copies: HashMap<TensorId, Handle> = HashMap::new();
        while let Some(id) = pending.pop() {
            match (self.stored(graph, id), graph.tensor(id).producer) {
                (Some(value), _) if !copies.contains_key(&id) => {
                    let (name, spec) = (id.to_string(), value.spec().clone());
                    copies.insert(id, ir.graph.add_tensor(&name, TensorKind::Constant, spec, Some(value))?);
                }
                (None, Some(node)) if nodes.insert(node) => pending.extend(graph.node(node).inputs.present()),
                _ => {}
            }
        }
        let mut kept = Vec::new();
        for node in nodes.into_iter().map(|node| graph.node(node)) {
            let results = ir.graph.add_op(OpCall::like(node, &|operand| copies[&operand]))?;
            for (&id, result) in node.outputs.iter().zip(results) {
                copies.insert(id, result);
                if id == wanted || graph.tensor(id).spec.elements() <= SMALL {
                    ir.graph.add_output(result)?;
                    kept.push((id, result));
                }
            }
        }
        let options = Options { tiles: Some(1), allow_out_of_memory: Some(true), ..Options::default() };
        let outputs = Session::new(&ir, options)?.run(&BTreeMap::new())?;
        self.values.extend(kept.into_iter().map(|(id, copy)| (id, outputs[&ir.graph.tensor(copy.id).name].clone())));
        Ok(())
    }
}

fn check_computable(graph: &Graph, name: &str, origin: Origin) -> Result<()> {
    let name_of = |id| graph.tensor(id).name.as_str();
    Err(match origin {
        Origin::Constants | Origin::Shapes | Origin::Weights => return Ok(()),
        Origin::Absent(id) => {
            let stored = name_of(id);
            refusal!(MissingData, "\"{stored}\" decides a shape, but the file that holds it was not given")
                .about(stored)
        }
        Origin::Input(id) => {
            let (input, advice) = (name_of(id), "give it in the option constants (--input on the command line)");
            refusal!(InvalidOption, "the values of input \"{input}\" decide a shape; {advice}").about(input)
        }
        Origin::Random => refusal!(Unsupported, "random values cannot decide a shape, as \"{name}\" would"),
        Origin::Placeholder(id) => {
            refusal!(Unsupported, "a shape depends on \"{}\", which an unsupported op gives", name_of(id))
        }
    })
}
