//! Ops that are written as other ops. Inference, lowering, placement and the gradient follow.
//!
//! The op stays one node of the user's graph. Its parts live in a graph of their own, a sketch.

mod fold_gradient;
mod gradient;
mod sketch;

use std::rc::Rc;

pub use fold_gradient::fold_gradient;
pub use sketch::Sketch;

use crate::error::{Result, refusal};
use crate::graph::{Backward, Graph, Handle, Op, Operands, Preference, TensorId};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tensor::shape::inverse_permutation;
use crate::tile::{Placement, View};

type Write = dyn Fn(&mut Sketch) -> Result<Vec<Handle>>;

/// An op whose outputs `write` makes from its operands, after checking them.
pub fn composite(write: impl Fn(&mut Sketch) -> Result<Vec<Handle>> + 'static) -> Result<Rc<dyn Op>> {
    Ok(Rc::new(Composite(Box::new(write))))
}

struct Composite(Box<Write>);

impl Composite {
    fn sketch(&self, inputs: &Operands<Spec>) -> Result<(Sketch, Vec<Handle>)> {
        let mut sketch = Sketch::new(inputs)?;
        let outputs = self.0(&mut sketch)?;
        Ok((sketch, outputs))
    }
}

/// By tensor: whether any of `results` follows from it, looking no further back than what is `known`.
fn needed_for(graph: &Graph, results: &[Handle], is_known: impl Fn(TensorId) -> bool) -> Vec<bool> {
    let mut needed = vec![false; graph.tensors().len()];
    results.iter().for_each(|result| needed[result.id.index()] = true);
    for (id, tensor) in graph.tensors().rev() {
        if let Some(node) = tensor.producer.filter(|_| needed[id.index()] && !is_known(id)) {
            graph.node(node).inputs.present().for_each(|input| needed[input.index()] = true);
        }
    }
    needed
}

/// Where the first part with a preference would like a tensor, found through views.
fn preferred(graph: &Graph, lowering: &mut Lowering, id: TensorId) -> Result<Option<Placement>> {
    for node in graph.tensor(id).consumers.iter().map(|&consumer| graph.node(consumer)) {
        let position = node.inputs.positions().find(|(_, input)| **input == id).map_or(0, |(position, _)| position);
        let found = match node.op.preference(lowering, &graph.operand_specs(&node.inputs), position)? {
            Preference::Placed(placement) => Some(placement),
            Preference::ThroughReshape => preferred(graph, lowering, node.outputs[0])?
                .and_then(|placement| placement.reshape(&graph.tensor(id).spec.shape)),
            Preference::ThroughPermutation(order) => preferred(graph, lowering, node.outputs[0])?
                .map(|placement| placement.permute(&inverse_permutation(&order))),
            Preference::Elementwise | Preference::Indifferent => None,
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

impl Op for Composite {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (sketch, outputs) = self.sketch(inputs)?;
        Ok(outputs.into_iter().map(|output| sketch.spec(output)).collect())
    }

    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, operand: usize) -> Result<Preference> {
        let (sketch, _) = self.sketch(inputs)?;
        let found = preferred(&sketch.graph, lowering, sketch.input(operand).id)?;
        Ok(found.map_or(Preference::Indifferent, Preference::Placed))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (sketch, outputs) = self.sketch(&inputs.map(View::spec))?;
        let graph = &sketch.graph;
        let mut views = vec![None; graph.tensors().len()];
        inputs.positions().for_each(|(position, view)| views[sketch.input(position).id.index()] = Some(view.clone()));
        let view_of = |views: &[Option<View>], id: TensorId| {
            views[id.index()].clone().ok_or_else(|| refusal!(Internal, "a part of the op reads what nothing made"))
        };
        let (needed, wanted) = (needed_for(graph, &outputs, |_| false), lowering.wanted.take());
        for (id, tensor) in graph.tensors().filter(|(id, _)| needed[id.index()]) {
            if let Some(data) = &tensor.data {
                views[id.index()] = Some(lowering.constant("constant", data.clone()));
            } else if let Some(node) = tensor.producer.filter(|_| views[id.index()].is_none()) {
                let node = graph.node(node);
                lowering.wanted = wanted.clone().filter(|_| node.outputs[0] == outputs[0].id);
                let results = node.op.lower(lowering, &node.inputs.try_map(|&input| view_of(&views, input))?)?;
                node.outputs.iter().zip(results).for_each(|(output, view)| views[output.index()] = Some(view));
            }
        }
        outputs.iter().map(|output| view_of(&views, output.id)).collect()
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let (sketch, outputs) = self.sketch(&backward.inputs().map(|&input| backward.spec(input)))?;
        gradient::give_all(backward, sketch, &outputs)
    }
}
