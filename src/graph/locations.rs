//! Which IPU and tile set each tensor and op is on, and the checks that they agree.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Control, Graph, Node, OpSchema, Operands, TensorId};
use crate::error::{Error, Result, refusal};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum TileSet {
    #[default]
    Compute,
    Io,
}

/// The IPU and tile set that an op is labelled with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Location {
    pub ipu: u32,
    pub tile_set: TileSet,
}

/// What an op that moves its operand does.
#[derive(Debug, Clone, Copy)]
pub struct Relocation {
    pub from: Location,
    pub to: Location,
    /// The label with which the op does the same to an operand that has no place yet.
    pub label: Location,
}

impl Display for TileSet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Io { "I/O tiles" } else { "compute tiles" })
    }
}

fn mismatch([first, other]: [String; 2], [here, there]: [Location; 2]) -> Error {
    let fault = if here.ipu != there.ipu {
        format!("IPUs, {} and {}; ipu_copy moves a tensor from IPU {0} to IPU {1}", here.ipu, there.ipu)
    } else {
        format!("tile sets, the {} and the {}; io_tile_copy moves a tensor", here.tile_set, there.tile_set)
    };
    refusal!(PlacementMismatch, "{first} and {other} are on different {fault}")
}

impl Graph {
    /// Where an op's steps run. For a copy that is its destination.
    pub fn location_of(&self, node: &Node) -> Location {
        let result = node.outputs.first().filter(|_| node.callees().is_empty());
        result.and_then(|&id| self.tensor(id).location).unwrap_or(node.location)
    }

    /// Every location that an op or a tensor has.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        let ops = self.nodes().map(|(_, node)| node.location);
        ops.chain(self.tensors().filter_map(|(_, tensor)| tensor.location))
    }

    fn operand_name(&self, schema: &OpSchema, inputs: &Operands<TensorId>, position: usize) -> String {
        format!("{} (\"{}\")", schema.operand(position).name, self.tensor(inputs[position]).name)
    }

    /// PopXL's `check_tensor_ipu_and_tile_set`. Tensors with no place yet are skipped.
    pub(super) fn check_same_location(&self, schema: &OpSchema, inputs: &Operands<TensorId>) -> Result<()> {
        let mut placed =
            inputs.positions().filter_map(|(position, &input)| Some((position, self.tensor(input).location?)));
        let Some((first, here)) = placed.next() else { return Ok(()) };
        let Some((other, there)) = placed.find(|&(_, there)| there != here) else { return Ok(()) };
        Err(mismatch([first, other].map(|position| self.operand_name(schema, inputs, position)), [here, there]))
    }

    /// Gives a new op's operands a place, where they have none.
    pub(super) fn locate_operands(&mut self, node: &Node, moved: Option<Relocation>) {
        let mut places: Vec<_> =
            self.bindings(node).map(|binding| (binding.operand, self.tensor(binding.input).location)).collect();
        if node.callees().is_empty() {
            let place = moved.map_or(node.location, |moved| moved.from);
            places.extend(node.inputs.present().map(|&input| (input, Some(place))));
        }
        for (id, place) in places {
            let tensor = &mut self.tensors[id.index()];
            tensor.location = tensor.location.or(place);
        }
    }

    /// Where an op that is no copy leaves a result. A call leaves it where its graph does.
    pub(super) fn result_location(&self, node: &Node, position: usize) -> Location {
        let returned = node.callees().first().map(|&callee| self.subgraph(callee).outputs[position]);
        let passed = || self.bindings(node).find(|binding| Some(binding.input) == returned);
        let place = |id: TensorId| self.tensor(id).location;
        returned.and_then(place).or_else(|| place(passed()?.operand)).unwrap_or(node.location)
    }

    /// Refuses a tensor that would have to move without a copy.
    ///
    /// PopXL lets such a graph be built, so this waits for compiling.
    pub fn check_locations(&self) -> Result<()> {
        let first_fault = |id| self.fault_of(self.node(id)).map(|error| self.blame(id, error));
        self.call_order().into_iter().find_map(first_fault).map_or(Ok(()), Err)
    }

    fn fault_of(&self, node: &Node) -> Option<Error> {
        let differ = |[a, b]: [TensorId; 2], roles: &dyn Fn() -> [String; 2]| {
            let places = [self.tensor(a).location?, self.tensor(b).location?];
            (places[0] != places[1]).then(|| mismatch(roles(), places).about(&self.tensor(a).name))
        };
        let named = |role: &str, id: TensorId| format!("{role} \"{}\"", self.tensor(id).name);
        let operand = |position| self.operand_name(node.schema, &node.inputs, position);
        if node.control.is_none() && !node.is_relocation {
            let result = node.outputs[0];
            let fault = |(at, &id)| differ([id, result], &|| [operand(at), named("the result", result)]);
            return node.inputs.positions().find_map(fault);
        }
        let passed = self.bindings(node).find_map(|binding| {
            let roles = || [operand(binding.position), named("the graph's input", binding.input)];
            differ([binding.operand, binding.input], &roles)
        });
        let (from, to, role) = match node.control {
            Some(Control::Repeat(body, _)) => (body, &self.subgraph(body).inputs, "the next pass's input"),
            Some(Control::Conditional([then, other])) => (then, &self.subgraph(other).outputs, "the other branch's"),
            _ => return passed,
        };
        let mut pairs = self.subgraph(from).outputs.iter().zip(to);
        passed.or_else(|| pairs.find_map(|(&a, &b)| differ([a, b], &|| [named("the output", a), named(role, b)])))
    }
}
