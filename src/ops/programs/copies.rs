//! The only ops that move a tensor to another IPU, or between compute and I/O tiles.

use std::rc::Rc;

use serde_json::{Value, json};

use super::PROGRAM;
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Location, Op, OpCall, OpSchema, OperandSchema, Operands,
    OutputSchema, Relocation, TileSet,
};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tile::View;

const COPY: OpSchema = OpSchema {
    category: "Placement",
    operands: &[OperandSchema::required("t", "A tensor of any type.")],
    differentiable: true,
    ..PROGRAM
};

pub static IPU_COPY: OpSchema = OpSchema {
    name: "ipu_copy",
    summary: "Copies a tensor to another IPU, over the links.",
    attributes: &[
        AttributeSchema::required("destination", AttributeType::Int, "The IPU to copy to."),
        AttributeSchema::optional("source", AttributeType::Int, "Where t is, if no op has said so; else the op's IPU."),
    ],
    outputs: &[OutputSchema::new("ipu_copy_out", "On the same tiles of the other IPU.")],
    build: |attributes| {
        let source = attributes.has("source").then(|| ipu(attributes, "source")).transpose()?;
        Ok(Rc::new(Move::ToIpu { destination: ipu(attributes, "destination")?, source }))
    },
    ..COPY
};

pub static IO_TILE_COPY: OpSchema = OpSchema {
    name: "io_tile_copy",
    summary: "Copies a tensor from the compute tiles to the I/O tiles, or back.",
    outputs: &[OutputSchema::new("io_tile_copy_out", "On the other tile set; if no op has placed t, on the op's own.")],
    build: |_| Ok(Rc::new(Move::ToOtherTiles)),
    ..COPY
};

fn ipu(attributes: &Attributes<'_>, name: &str) -> Result<u32> {
    let index = attributes.int(name)?;
    ensure!(u32::try_from(index).is_ok(), InvalidAttribute, "{name} must be the number of an IPU, found {index}");
    Ok(index as u32)
}

enum Move {
    ToIpu { destination: u32, source: Option<u32> },
    ToOtherTiles,
}

fn opposite(location: Location) -> Location {
    Location { tile_set: if location.tile_set == TileSet::Io { TileSet::Compute } else { TileSet::Io }, ..location }
}

impl Op for Move {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        Ok(vec![inputs[0].clone()])
    }

    fn relocation(&self, operand: Option<Location>, label: Location) -> Result<Option<Relocation>> {
        let Self::ToIpu { destination, source } = *self else {
            let from = operand.unwrap_or(opposite(label));
            return Ok(Some(Relocation { from, to: opposite(from), label: opposite(from) }));
        };
        let from = operand.unwrap_or(Location { ipu: source.unwrap_or(label.ipu), ..label });
        let source = source.unwrap_or(from.ipu);
        ensure!(source == from.ipu, PlacementMismatch, "source is IPU {source}, but t is on IPU {}", from.ipu);
        Ok(Some(Relocation { from, to: Location { ipu: destination, ..from }, label: from }))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, wanted) = (&inputs[0], lowering.wanted_as(inputs[0].shape()));
        let placement = match (wanted, self) {
            (Some(wanted), _) => wanted,
            (None, Self::ToIpu { .. }) => lowering.like_on_this_ipu(t)?,
            (None, Self::ToOtherTiles) => lowering.linear(t.dtype(), t.shape()),
        };
        Ok(vec![lowering.copy_to("copy", t, &placement)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let [from, to] = [backward.input(0), backward.output(0)].map(|tensor| backward.location(tensor));
        let (schema, attributes, location) = match self {
            Self::ToIpu { .. } => (&IPU_COPY, json!({ "destination": from.ipu }), to),
            Self::ToOtherTiles => (&IO_TILE_COPY, Value::Null, from),
        };
        backward.give(0, |backward| backward.add_at(location, OpCall::new(schema, &[backward.dy()], attributes)))
    }
}
