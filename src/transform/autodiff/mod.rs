//! Reverse-mode differentiation: of one tensor of the main graph, or of a subgraph as a whole.

mod calls;
mod propagate;
mod stitch;

use serde_json::json;

use crate::error::{Result, ensure, refusal};
use crate::graph::{Graph, GraphId, Ir, OpCall, TensorId, TensorKind};
use crate::ops;
use propagate::Differentiator;
use stitch::Stitcher;

/// A graph that computes the gradients of another. This is PopXL's `GradGraphInfo`.
#[derive(Debug, Clone)]
pub struct GradGraph {
    pub graph: GraphId,
    pub forward: GraphId,
    /// Its first inputs are the gradients of these outputs of the forward graph.
    pub provided: Vec<TensorId>,
    /// Its other inputs are the values of these inputs and outputs of the forward graph.
    pub activations: Vec<TensorId>,
    /// Its outputs are the gradients of these inputs of the forward graph.
    pub required: Vec<TensorId>,
}

#[derive(Debug, Clone, Default)]
pub struct AutodiffOptions {
    /// By default, every float output.
    pub provided: Option<Vec<TensorId>>,
    /// By default, every float input that those depend on.
    pub required: Option<Vec<TensorId>>,
    /// Gradient graphs to use for the graphs that it calls.
    pub known: Vec<GradGraph>,
}

/// Adds a subgraph's gradient graph, and gives it followed by those of the graphs that it calls.
///
/// Forward graphs gain the outputs that their gradients need, and so do their calls. A graph that a
/// repeat or a conditional runs cannot, and its gradient graph computes those values again.
pub fn autodiff(graph: &mut Graph, forward: GraphId, options: &AutodiffOptions) -> Result<Vec<GradGraph>> {
    ensure!(forward != GraphId::MAIN, InvalidGraph, "autodiff takes a subgraph; for the main graph use withGradients");
    let subgraph = graph.subgraph(forward);
    let choose = |given: &Option<Vec<TensorId>>, all: &[TensorId], role: &str| {
        let Some(given) = given else {
            return Ok(distinct(all.iter().copied().filter(|&id| graph.tensor(id).spec.dtype.is_float())));
        };
        for &id in given {
            let (name, own) = (&graph.tensor(id).name, &subgraph.name);
            ensure!(all.contains(&id), NotInGraph, "\"{name}\" is no {role} of graph \"{own}\"");
            check_float(graph, id)?;
        }
        Ok(given.clone())
    };
    let provided: Vec<TensorId> = choose(&options.provided, &subgraph.outputs, "output")?;
    let required = choose(&options.required, &subgraph.inputs, "input")?;

    let mut differentiator = Differentiator::new(graph.clone(), &options.known);
    let own = differentiator.differentiate(forward, provided, &required)?;
    if let Some(&lacking) = options.required.iter().flatten().find(|id| !own.required.contains(id)) {
        let name = &graph.tensor(lacking).name;
        return Err(refusal!(NoGradient, "no provided output depends on \"{name}\" through float tensors").about(name));
    }
    let (changed, of_callees) = differentiator.finish();
    *graph = changed;
    Ok([own].into_iter().chain(of_callees).collect())
}

/// Adds the input `<of>.grad`, and an output `<name>.grad` for each of `wrt`.
///
/// Without `wrt`, those are all the float inputs and variables that `of` depends on.
pub fn with_gradients(ir: &Ir, of: &str, wrt: Option<&[String]>) -> Result<Ir> {
    let forward = &ir.graph;
    let result = find_float(forward, of)?;
    let sources: Vec<TensorId> = match wrt {
        Some(names) => distinct(names.iter().map(|name| find_float(forward, name)).collect::<Result<Vec<_>>>()?),
        None => {
            let own = forward.tensors().filter(|(id, tensor)| tensor.graph == GraphId::MAIN && *id != result);
            let trainable = own.filter(|(_, tensor)| matches!(tensor.kind, TensorKind::Input | TensorKind::Variable));
            trainable.filter(|(_, tensor)| tensor.spec.dtype.is_float()).map(|(id, _)| id).collect()
        }
    };
    let name_of = |id: TensorId| format!("{}.grad", forward.tensor(id).name);

    let mut graph = forward.clone();
    graph.reserve_names(sources.iter().map(|&id| name_of(id)), []);
    let seed = graph.add_tensor(&name_of(result), TensorKind::Input, forward.tensor(result).spec.clone(), None)?;
    let mut differentiator = Differentiator::new(graph, &[]);
    let mut stitcher = Stitcher::new(GraphId::MAIN, false);
    let gradients = differentiator.propagate(&mut stitcher, vec![(result, seed)], &sources)?;
    let (mut graph, _) = differentiator.finish();

    let outputs_before = graph.outputs().len();
    for source in sources {
        let tensor = forward.tensor(source);
        match gradients.get(&source) {
            Some(_) if source == result => graph.add_output(seed)?,
            Some(&gradient) => {
                // A reshape to the same shape is free, and gives the gradient its name.
                let call = OpCall::new(&ops::RESHAPE, &[gradient], json!({ "shape": tensor.spec.shape }));
                let location = graph.tensor(gradient.id).location.unwrap_or_default();
                let named = graph.add_op(OpCall {
                    location,
                    outputs: vec![name_of(source)],
                    scope: Some(name_of(source)),
                    ..call
                })?;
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

/// Each tensor once, where it first is.
fn distinct(tensors: impl IntoIterator<Item = TensorId>) -> Vec<TensorId> {
    let mut seen = std::collections::HashSet::new();
    tensors.into_iter().filter(|&id| seen.insert(id)).collect()
}

fn find_float(graph: &Graph, name: &str) -> Result<TensorId> {
    let id = graph.find(name)?.id;
    if graph.tensor(id).graph != GraphId::MAIN {
        return Err(refusal!(NotInGraph, "it is in a subgraph; differentiate that with autodiff").in_tensor(name));
    }
    check_float(graph, id).map(|()| id)
}

fn check_float(graph: &Graph, id: TensorId) -> Result<()> {
    let tensor = graph.tensor(id);
    match tensor.spec.dtype {
        dtype if dtype.is_float() => Ok(()),
        dtype => Err(refusal!(NoGradient, "only floats have gradients, found {dtype}").in_tensor(&tensor.name)),
    }
}
