//! Reverse-mode differentiation of one tensor with respect to others.

use serde_json::{Value, json};

use crate::error::{Result, ensure, refusal};
use crate::graph::{Aliases, Backward, Graph, Handle, Ir, NodeId, OpCall, TensorId, TensorKind};
use crate::ops;

/// Adds the input `<of>.grad`, and an output `<name>.grad` for each of `wrt`.
///
/// Without `wrt`, those are all the float inputs and variables that `of` depends on.
pub fn with_gradients(ir: &Ir, of: &str, wrt: Option<&[String]>) -> Result<Ir> {
    let forward = &ir.graph;
    let result = find_float(forward, of)?;
    let sources: Vec<TensorId> = match wrt {
        Some(names) => names.iter().map(|name| find_float(forward, name)).collect::<Result<_>>()?,
        None => {
            let trainable =
                forward.tensors().filter(|(_, tensor)| matches!(tensor.kind, TensorKind::Input | TensorKind::Variable));
            trainable.filter(|(id, tensor)| tensor.spec.dtype.is_float() && *id != result).map(|(id, _)| id).collect()
        }
    };
    let name_of = |id: TensorId| format!("{}.grad", forward.tensor(id).name);

    let mut graph = forward.clone();
    graph.reserve_names(sources.iter().map(|&id| name_of(id)), []);
    let seed = graph.add_tensor(&name_of(result), TensorKind::Input, forward.tensor(result).spec.clone(), None)?;
    let gradients = propagate(forward, &mut graph, (result, seed), &forward.float_dependents(&sources))?;

    let outputs_before = graph.outputs().len();
    for (position, &source) in sources.iter().enumerate() {
        let tensor = forward.tensor(source);
        match gradients[source.index()] {
            _ if sources[..position].contains(&source) => {}
            Some(_) if source == result => graph.add_output(seed)?,
            Some(gradient) => {
                // A reshape to the same shape is free, and gives the gradient its name.
                let call = OpCall::new(&ops::RESHAPE, &[gradient], json!({ "shape": tensor.spec.shape }));
                let named =
                    graph.add_op(OpCall { outputs: vec![name_of(source)], scope: Some(name_of(source)), ..call })?;
                graph.add_output(named[0])?;
            }
            None if wrt.is_some() => {
                let error =
                    refusal!(NoGradient, "\"{of}\" does not depend on \"{}\" through float tensors", tensor.name);
                return Err(error.about(&tensor.name));
            }
            None => {}
        }
    }
    ensure!(
        graph.outputs().len() > outputs_before,
        NoGradient,
        "\"{of}\" depends on no float input or variable to differentiate it by"
    );
    Ok(Ir { graph, ..ir.clone() })
}

fn find_float(graph: &Graph, name: &str) -> Result<TensorId> {
    let id = graph.find(name)?.id;
    match graph.tensor(id).spec.dtype {
        dtype if dtype.is_float() => Ok(id),
        dtype => Err(refusal!(NoGradient, "only floats have gradients, found {dtype}").in_tensor(name)),
    }
}

/// Walks the forward ops backwards, and gives each forward tensor's gradient.
fn propagate(
    forward: &Graph,
    graph: &mut Graph,
    (result, seed): (TensorId, Handle),
    wanted: &[bool],
) -> Result<Vec<Option<Handle>>> {
    let aliases = Aliases::of(forward);
    let mut gradients = vec![None; wanted.len()];
    gradients[result.index()] = Some(seed);
    for (id, node) in forward.nodes().rev() {
        let output_gradients: Vec<_> = node.outputs.iter().map(|output| gradients[output.index()]).collect();
        if output_gradients.iter().all(Option::is_none) {
            continue;
        }
        let blame = |error| forward.blame(id, error);
        check_reads_latest(forward, &aliases, id, wanted).map_err(blame)?;
        if !node.inputs.present().any(|input| wanted[input.index()]) {
            continue;
        }
        let first_added = graph.nodes().len();
        let shares = Backward::through(graph, node, output_gradients, wanted, add_where_labelled).map_err(blame)?;
        let reads = graph.nodes().skip(first_added).flat_map(|(_, added)| added.inputs.present());
        reads
            .filter(|read| read.index() < wanted.len())
            .try_for_each(|&read| check_survives(forward, &aliases, read))
            .map_err(blame)?;
        for (input, share) in shares {
            let total = match gradients[input.index()] {
                Some(earlier) => {
                    let scope = Some(format!("{}.grad", forward.tensor(input).name));
                    let call = OpCall::new(&ops::ADD, &[earlier, share], Value::Null);
                    add_where_labelled(
                        graph,
                        OpCall { scope, location: node.location, source: node.source.clone(), ..call },
                    )?
                }
                None => share,
            };
            gradients[input.index()] = Some(total);
        }
    }
    Ok(gradients)
}

/// Adds an op, after bringing any operand from another IPU or tile set to the op's own.
fn add_where_labelled(graph: &mut Graph, mut call: OpCall) -> Result<Handle> {
    for position in 0..call.inputs.len() {
        let operand = call.inputs[position].1;
        let tensor = graph.tensor(operand.id);
        if call.inputs.len() > 1 && tensor.location.is_some_and(|location| location != call.location) {
            let alike = OpCall::new(&ops::RESHAPE, &[operand], json!({ "shape": tensor.spec.shape }));
            let (scope, source) = (call.scope.clone(), call.source.clone());
            call.inputs[position].1 = graph.add_op(OpCall { scope, source, location: call.location, ..alike })?[0];
        }
    }
    Ok(graph.add_op(call)?[0])
}

/// The first op to overwrite the value that a tensor was made with.
fn overwriter(graph: &Graph, aliases: &Aliases, tensor: TensorId) -> Option<NodeId> {
    aliases.writers(tensor).iter().copied().find(|&writer| Some(writer) > graph.tensor(tensor).producer)
}

/// Gradient ops run last, so what they read must still be there by then.
fn check_survives(graph: &Graph, aliases: &Aliases, tensor: TensorId) -> Result<()> {
    let Some(writer) = overwriter(graph, aliases, tensor) else { return Ok(()) };
    let (name, writer) = (&graph.tensor(tensor).name, &graph.node(writer).name);
    Err(refusal!(
        NoGradient,
        "its gradient needs \"{name}\", which op \"{writer}\" overwrites; use the form that is not in place"
    )
    .about(name))
}

/// An op that reads new values through an old name hides where they came from.
fn check_reads_latest(graph: &Graph, aliases: &Aliases, node: NodeId, wanted: &[bool]) -> Result<()> {
    for &input in graph.node(node).inputs.present() {
        let is_relevant = |writer: &NodeId| wanted[graph.node(*writer).outputs[0].index()];
        if overwriter(graph, aliases, input).is_some_and(|writer| writer < node)
            && aliases.writers(input).iter().any(is_relevant)
        {
            let name = &graph.tensor(input).name;
            return Err(refusal!(
                NoGradient,
                "it reads \"{name}\" after that was overwritten; read the in-place op's result instead"
            )
            .about(name));
        }
    }
    Ok(())
}
