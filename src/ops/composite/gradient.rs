//! A composite's gradient is found in its sketch, and what it needs is then copied out.
//!
//! The op keeps none of its intermediates, so those that the gradient reads are computed again.

use serde_json::Value;

use super::needed_for;
use super::sketch::{Sketch, add_source};
use crate::error::{Result, refusal};
use crate::graph::{Backward, Graph, Handle, OpCall};
use crate::ops::{ADD, DETACH};

pub fn give_all(backward: &mut Backward<'_>, sketch: Sketch, outputs: &[Handle]) -> Result<()> {
    let Sketch { mut graph, inputs } = sketch;
    // Each tensor of the sketch that the user's graph has already.
    let mut known: Vec<(Handle, Handle)> = Vec::new();
    let mut seeds = Vec::new();
    for (position, &output) in outputs.iter().enumerate() {
        known.push((output, backward.output(position)));
        if let Some(gradient) = backward.output_gradient(position) {
            let seed = add_source(&mut graph, backward.spec(gradient), None)?;
            known.push((seed, gradient));
            seeds.push((output, seed));
        }
    }
    known.extend(inputs.positions().map(|(position, &input)| (input, backward.input(position))));
    let sources: Vec<Handle> =
        inputs.positions().filter(|(position, _)| backward.wants(*position)).map(|(_, &input)| input).collect();
    let gradients = propagate(&mut graph, &sources, seeds)?;
    let results: Vec<Handle> = sources.iter().filter_map(|source| gradients[source.id.index()]).collect();
    let copies = copy_out(backward, &graph, &results, &known)?;
    for (position, input) in inputs.positions() {
        if let Some(gradient) = gradients[input.id.index()].and_then(|gradient| copies[gradient.id.index()]) {
            backward.give(position, |_| Ok(gradient))?;
        }
    }
    Ok(())
}

/// By tensor: its gradient, for those between `sources` and the outputs that `seeds` has gradients of.
fn propagate(graph: &mut Graph, sources: &[Handle], seeds: Vec<(Handle, Handle)>) -> Result<Vec<Option<Handle>>> {
    let forward = graph.clone();
    let wanted = forward.float_dependents(
        forward.current(),
        &sources.iter().map(|source| source.id).collect::<Vec<_>>(),
        &DETACH,
    );
    let mut gradients = vec![None; wanted.len()];
    let mut shares: Vec<_> = seeds.into_iter().map(|(output, seed)| (output.id, seed)).collect();
    let mut nodes = forward.nodes().rev();
    loop {
        for (tensor, share) in shares.drain(..) {
            gradients[tensor.index()] = Some(match gradients[tensor.index()] {
                Some(earlier) => graph.add_op(OpCall::new(&ADD, &[earlier, share], Value::Null))?[0],
                None => share,
            });
        }
        let Some((_, node)) = nodes.next() else { return Ok(gradients) };
        let given: Vec<_> = node.outputs.iter().map(|output| gradients[output.index()]).collect();
        if given.iter().any(Option::is_some) && node.inputs.present().any(|input| wanted[input.index()]) {
            shares = Backward::through(graph, node, given, &wanted, &mut |graph, call| Ok(graph.add_op(call)?[0]))?;
        }
    }
}

/// Adds what `results` follow from to the user's graph, and gives each tensor's copy.
fn copy_out(
    backward: &mut Backward<'_>,
    graph: &Graph,
    results: &[Handle],
    known: &[(Handle, Handle)],
) -> Result<Vec<Option<Handle>>> {
    let mut copies = vec![None; graph.tensors().len()];
    known.iter().for_each(|(own, copy)| copies[own.id.index()] = Some(*copy));
    let needed = needed_for(graph, results, |id| copies[id.index()].is_some());
    for (id, tensor) in graph.tensors() {
        if !needed[id.index()] || copies[id.index()].is_some() {
            continue;
        }
        if let Some(data) = &tensor.data {
            copies[id.index()] = Some(backward.constant(data.clone())?);
        } else if let Some(node) = tensor.producer.map(|node| graph.node(node)) {
            let mut call = OpCall::new(node.schema, &[], Value::Object(node.attributes.clone()));
            for (position, input) in node.inputs.positions() {
                let copy = copies[input.index()].ok_or_else(|| refusal!(Internal, "an operand was not copied"))?;
                call = call.with(node.schema.operand(position).name, Some(copy));
            }
            for (output, copy) in node.outputs.iter().zip(backward.add_all(call)?) {
                copies[output.index()].get_or_insert(copy);
            }
        }
    }
    Ok(copies)
}
