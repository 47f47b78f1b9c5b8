//! Rotary position embedding: pairs of a head's features turn by an angle that follows the position.

use std::rc::Rc;

use serde_json::json;

use super::{LAYER, head_size};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, Op, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::indexing::GATHER;
use crate::ops::{MUL, SUM_OF_PRODUCTS, checks};
use crate::tensor::shape::broadcast;
use crate::tensor::{HostTensor, Spec};

pub static ROTARY_EMBEDDING: OpSchema = OpSchema {
    name: "rotary_embedding",
    summary: "Encodes positions by turning pairs of features; also called RoPE.",
    operands: &[
        OperandSchema::required("t", "Floats of [batch, heads, sequence, size] or [batch, sequence, heads × size]."),
        OperandSchema::required("cos", "The cosines: [batch, sequence, pairs], or [positions, pairs] to look up in."),
        OperandSchema::required("sin", "The sines, likewise."),
        OperandSchema::optional("position_ids", "Integers of [batch, sequence] that choose rows of cos and sin."),
    ],
    attributes: &[
        AttributeSchema::flag("interleaved", false, "Pairs neighbours, rather than the first half with the second."),
        AttributeSchema::optional("rotary_dim", AttributeType::Int, "Only so many features of each head turn."),
        AttributeSchema::optional("num_heads", AttributeType::Int, "Needed when t has three axes."),
    ],
    outputs: &[OutputSchema::new(
        "rotary_embedding_out",
        "t, with each pair (x, y) as (x cos − y sin, x sin + y cos).",
    )],
    build,
    ..LAYER
};

fn build(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let count = |name| attributes.has(name).then(|| attributes.count(name)).transpose();
    let (is_interleaved, rotary_dim, heads) =
        (attributes.bool("interleaved")?, count("rotary_dim")?, count("num_heads")?);
    composite(move |sketch| {
        let spec = sketch.spec(sketch.input(0));
        checks::float("t", &spec)?;
        let shape = &spec.shape;
        ensure!(matches!(shape.len(), 3 | 4), ShapeMismatch, "t must have three or four axes, found {shape:?}");
        // The tables lack the axis of heads, which is the second or the third.
        let (whole, head_axis) = match shape.len() {
            3 => ([&shape[..2], &head_size("t", shape, "num_heads", heads)?].concat(), 2),
            _ => (shape.clone(), 1),
        };
        let (size, turned) = (whole[3], rotary_dim.unwrap_or(whole[3]));
        let fits = turned.is_multiple_of(2) && turned <= size;
        ensure!(fits, ShapeMismatch, "an even number of a head's {size} features must turn, found {turned}");
        let (pair_axis, [pairs, single]) = match is_interleaved {
            true => (4, [[turned / 2, 2], [turned / 2, 1]]),
            false => (3, [[2, turned / 2], [1, turned / 2]]),
        };
        let mut table = |position| {
            let table = angles(sketch, position, [whole[0], whole[3 - head_axis], turned / 2])?;
            let mut outer = sketch.spec(table).shape[..2].to_vec();
            outer.insert(head_axis, 1);
            sketch.reshape(table, &[&outer[..], &single].concat())
        };
        let (cos, sin) = (table(1)?, table(2)?);
        let signs = Spec::new(spec.dtype, &[2, 1][..5 - pair_axis]);
        let signs = sketch.constant(HostTensor::from_f64(signs, &[-1.0, 1.0])?)?;
        let sin = sketch.step(&MUL, &[sin, signs])?;

        let t = sketch.reshape(sketch.input(0), &whole)?;
        let own = sketch.slice(t, 3, 0, turned)?;
        let own = sketch.reshape(own, &[&whole[..3], &pairs].concat())?;
        let partner = sketch.reversed(own, pair_axis)?;
        let result = sketch.step(&SUM_OF_PRODUCTS, &[own, cos, partner, sin])?;
        let mut parts = vec![sketch.reshape(result, &[&whole[..3], &[turned]].concat())?];
        if turned < size {
            parts.push(sketch.slice(t, 3, turned, size)?);
        }
        let result = sketch.joined(&parts, 3)?;
        Ok(vec![sketch.reshape(result, shape)?])
    })
}

/// The cosines or sines of each token, as three axes that broadcast to `wanted`.
fn angles(sketch: &mut Sketch, position: usize, wanted: [u64; 3]) -> Result<Handle> {
    let (name, mut table) = (ROTARY_EMBEDDING.operands[position].name, sketch.input(position));
    let given = sketch.spec(table);
    checks::same_type(("t", &sketch.spec(sketch.input(0))), (name, &given))?;
    if let Some(ids) = sketch.optional_input(3) {
        ensure!(
            given.rank() == 2,
            ShapeMismatch,
            "with position_ids, {name} must be [positions, pairs], found {given}"
        );
        table = sketch.op(&GATHER, &[table, ids], json!({ "axis": 0 }))?;
    }
    let found = sketch.spec(table).shape;
    ensure!(
        found.last() == Some(&wanted[2]) && broadcast(&found, &wanted).is_some_and(|shape| shape == wanted),
        ShapeMismatch,
        "{name} must give [batch, sequence, pairs], which is {wanted:?}, found {found:?}"
    );
    sketch.reshape(table, &[vec![1; 3 - found.len()], found].concat())
}
