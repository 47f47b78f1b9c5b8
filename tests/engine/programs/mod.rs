//! Subgraphs, streams, schedules and autodiff on graphs.

mod costs;
mod gradients;
pub mod random;
mod refusals;
mod running;
mod schedule;
mod updates;

use tilescope::graph::{GraphId, Handle, TensorKind};
use tilescope::tensor::{DType, Spec};

use crate::harness::Model;

/// Adds a subgraph, whose outputs `body` gives.
fn define(model: &mut Model, name: &str, body: impl FnOnce(&mut Model) -> Vec<Handle>) -> GraphId {
    let id = model.ir.graph.add_subgraph(name).unwrap();
    let outer = model.ir.graph.enter(id);
    body(model).into_iter().for_each(|output| model.ir.graph.add_output(output).unwrap());
    model.ir.graph.enter(outer);
    id
}

/// Adds a float32 input to the current subgraph.
fn parameter(model: &mut Model, shape: &[u64], by_ref: bool) -> Handle {
    let graph = &mut model.ir.graph;
    let name = graph.unique_name(None, "x");
    let input = graph.add_tensor(&name, TensorKind::Input, Spec::new(DType::Float32, shape), None).unwrap();
    if by_ref {
        graph.set_by_ref(input).unwrap();
    }
    input
}
