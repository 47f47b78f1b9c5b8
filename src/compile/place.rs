//! Chooses where an input, variable or constant lives.
//!
//! A mapping from the user wins. Otherwise the first consumer with a preference decides, found
//! through views, element-wise ops and calls. Failing that the tensor is linear, from a rotating tile.

use std::collections::HashSet;
use std::ops::Range;

use crate::error::Result;
use crate::graph::{Graph, Location, Node, Preference, TensorId, TileSet};
use crate::lower::Lowering;
use crate::tensor::shape::inverse_permutation;
use crate::tile::{Placement, Target, View};

/// How many tensors one search may look through.
const MAX_VISITED: usize = 32;

pub fn tile_set(target: &Target, location: Location) -> Range<u32> {
    target.tile_set(location.ipu, location.tile_set == TileSet::Io)
}

/// The tile set of a tensor. One that no op has placed goes where the work is.
pub(super) fn home(graph: &Graph, lowering: &Lowering, id: TensorId) -> Range<u32> {
    graph.tensor(id).location.map_or_else(|| lowering.tiles(), |location| tile_set(lowering.target(), location))
}

/// The placement that the user's mapping of a tensor gives.
pub(super) fn explicit(graph: &Graph, lowering: &Lowering, id: TensorId) -> Result<Option<Placement>> {
    let tensor = graph.tensor(id);
    let Some(mapping) = &tensor.mapping else { return Ok(None) };
    let layout = mapping
        .layout(&tensor.spec, lowering.target(), home(graph, lowering, id))
        .map_err(|error| error.in_tensor(&tensor.name))?;
    Ok(Some(Placement::dense(&tensor.spec.shape, layout)))
}

/// A copy of `like` stays on its tiles unless a consumer has a preference.
pub(super) fn choose(
    graph: &Graph,
    views: &[Option<View>],
    lowering: &mut Lowering,
    id: TensorId,
    like: Option<&View>,
) -> Result<Placement> {
    let spec = &graph.tensor(id).spec;
    let preferred = Search { graph, views, lowering, visited: HashSet::new() }.preferred(id)?;
    match (preferred, like) {
        (Some(placement), _) => Ok(placement),
        (None, Some(view)) => lowering.like(view),
        (None, None) => Ok(lowering.linear(spec.dtype, &spec.shape)),
    }
}

struct Search<'a> {
    graph: &'a Graph,
    views: &'a [Option<View>],
    lowering: &'a mut Lowering,
    visited: HashSet<TensorId>,
}

impl Search<'_> {
    fn preferred(&mut self, id: TensorId) -> Result<Option<Placement>> {
        let graph = self.graph;
        if graph.tensor(id).mapping.is_some() {
            return explicit(graph, self.lowering, id);
        }
        if self.visited.len() == MAX_VISITED || !self.visited.insert(id) {
            return Ok(None);
        }
        for &consumer in &graph.tensor(id).consumers {
            let node = graph.node(consumer);
            if node.control.is_some() {
                let found = self.through_call(node, id)?;
                if found.is_some() {
                    return Ok(found);
                }
                continue;
            }
            for (position, _) in node.inputs.positions().filter(|(_, input)| **input == id) {
                self.lowering.op_name.clone_from(&node.name);
                self.lowering.tuning = node.op.tuning();
                let preference = node.op.preference(self.lowering, &graph.operand_specs(&node.inputs), position);
                let found = self.follow(preference.map_err(|error| graph.blame(consumer, error))?, node, id)?;
                if found.is_some() {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    /// Where a called graph has an operand's input, or would like it.
    fn through_call(&mut self, node: &Node, id: TensorId) -> Result<Option<Placement>> {
        for binding in self.graph.bindings(node).filter(|binding| binding.operand == id) {
            let found = match self.views[binding.input.index()].as_ref().and_then(View::placement) {
                Some(placement) => placement.compact()?,
                None => self.preferred(binding.input)?,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn follow(&mut self, preference: Preference, node: &Node, id: TensorId) -> Result<Option<Placement>> {
        let (graph, result) = (self.graph, node.outputs[0]);
        let shape_of = |id: TensorId| &graph.tensor(id).spec.shape;
        Ok(match preference {
            Preference::Indifferent => None,
            Preference::Placed(placement) => Some(placement),
            Preference::ThroughReshape => self.preferred(result)?.and_then(|placement| placement.reshape(shape_of(id))),
            Preference::ThroughPermutation(order) => {
                self.preferred(result)?.map(|placement| placement.permute(&inverse_permutation(&order)))
            }
            Preference::Elementwise => {
                for &sibling in node.inputs.present().filter(|&&sibling| shape_of(sibling) == shape_of(id)) {
                    let placed = match self.views[sibling.index()].as_ref().and_then(View::placement) {
                        Some(placement) => placement.compact()?,
                        None => explicit(graph, self.lowering, sibling)?,
                    };
                    if placed.is_some() {
                        return Ok(placed);
                    }
                }
                if shape_of(result) == shape_of(id) { self.preferred(result)? } else { None }
            }
        })
    }
}
