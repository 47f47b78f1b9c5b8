//! LSTM, GRU and plain recurrent layers, with ONNX's operands. One product projects the whole sequence.

use std::rc::Rc;

use serde_json::{Value, json};

use super::cell::*;
use super::recurrence::RECURRENCE;
use super::{LAYER, expect, filled, lengths, positions};
use crate::error::{Result, bail};
use crate::graph::{AttributeSchema, Attributes, Handle, Op, OpCall, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{ADD, GREATER, MATMUL, checks};
use crate::tensor::Spec;

const BIAS: usize = 3;
const SEQUENCE_LENS: usize = 4;
const INITIAL_H: usize = 5;
const INITIAL_C: usize = 6;
const PEEPHOLES: usize = 7;
/// Swaps the first two of three axes.
const SWAP: [usize; 3] = [1, 0, 2];

const OPERANDS: &[OperandSchema] = &[
    OperandSchema::required("t", "Floats of [sequence, batch, features]."),
    OperandSchema::required("input_weights", "[directions, gates × hidden, features]"),
    OperandSchema::required("recurrent_weights", "[directions, gates × hidden, hidden]"),
    OperandSchema::optional("bias", "The input's and then the recurrent one: [directions, 2 × gates × hidden]."),
    OperandSchema::optional("sequence_lens", "Each sample's length. Beyond it the states stay, and the result is 0."),
    OperandSchema::optional("initial_h", "The first hidden state: [directions, batch, hidden]. Zeros if left out."),
    OperandSchema::optional("initial_c", "The first cell state, likewise."),
    OperandSchema::optional("peepholes", "For the input, output and forget gates: [directions, 3 × hidden]."),
];
const BATCH_FIRST: AttributeSchema =
    AttributeSchema::flag("batch_first", false, "Puts the batch axis first in t, the states and the result.");
const EVERY_STATE: &str = "Every hidden state: [sequence, directions, batch, hidden].";
const LAST_STATE: &str = "The last hidden state, shaped as initial_h.";

pub static LSTM: OpSchema = OpSchema {
    name: "lstm",
    returns_all: true,
    summary: "A long short-term memory layer. Its four gates are input, output, forget and cell.",
    operands: OPERANDS,
    attributes: &[DIRECTION, BATCH_FIRST, INPUT_FORGET, BOUND, ACTIVATIONS, ALPHAS, BETAS],
    outputs: &[
        OutputSchema::new("lstm_out", EVERY_STATE),
        OutputSchema::new("lstm_h", LAST_STATE),
        OutputSchema::new("lstm_c", "The last cell state."),
    ],
    build: |attributes| Layer::build(&LSTM, attributes),
    ..LAYER
};

pub static GRU: OpSchema = OpSchema {
    name: "gru",
    returns_all: true,
    summary: "A layer of gated recurrent units. Its three gates are update, reset and hidden.",
    operands: OPERANDS.split_at(INITIAL_C).0,
    attributes: &[DIRECTION, BATCH_FIRST, LINEAR_BEFORE_RESET, BOUND, ACTIVATIONS, ALPHAS, BETAS],
    outputs: &[OutputSchema::new("gru_out", EVERY_STATE), OutputSchema::new("gru_h", LAST_STATE)],
    build: |attributes| Layer::build(&GRU, attributes),
    ..LAYER
};

pub static RNN: OpSchema = OpSchema {
    name: "rnn",
    returns_all: true,
    summary: "A plain recurrent layer, whose one gate is a tanh.",
    operands: OPERANDS.split_at(INITIAL_C).0,
    attributes: &[DIRECTION, BATCH_FIRST, BOUND, ACTIVATIONS, ALPHAS, BETAS],
    outputs: &[OutputSchema::new("rnn_out", EVERY_STATE), OutputSchema::new("rnn_h", LAST_STATE)],
    build: |attributes| Layer::build(&RNN, attributes),
    ..LAYER
};

struct Layer {
    kind: Kind,
    /// By direction.
    is_reversed: &'static [bool],
    batch_first: bool,
    /// The attributes of each direction's `recurrence`.
    of_cell: Value,
}

#[derive(Clone, Copy)]
struct Sizes {
    length: u64,
    batch: u64,
    hidden: u64,
}

impl Layer {
    fn build(schema: &'static OpSchema, attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
        let kind = Kind::new(schema.name, attributes)?;
        Cell::new(kind, attributes, 0)?;
        let mut of_cell = json!({ "cell": schema.name });
        for name in RECURRENCE.attributes.iter().map(|attribute| attribute.name) {
            attributes.given(name).into_iter().for_each(|value| of_cell[name] = value.clone());
        }
        let is_reversed: &[bool] = match attributes.choice(DIRECTION.name)? {
            "forward" => &[false],
            "reverse" => &[true],
            _ => &[false, true],
        };
        let layer = Self { kind, is_reversed, batch_first: attributes.bool(BATCH_FIRST.name)?, of_cell };
        composite(move |sketch| layer.write(sketch))
    }

    fn check(&self, sketch: &Sketch) -> Result<Sizes> {
        let t = sketch.spec(sketch.input(0));
        checks::float("t", &t)?;
        let &[first, second, features] = &t.shape[..] else {
            bail!(
                ShapeMismatch,
                "t must have an axis each for the sequence, the batch and the features, found {:?}",
                t.shape
            )
        };
        let (directions, hidden) =
            (self.is_reversed.len() as u64, *sketch.spec(sketch.input(2)).shape.last().unwrap_or(&0));
        let ((length, batch), state, state_axes) = match self.batch_first {
            true => ((second, first), [first, directions, hidden], "batch, directions, hidden"),
            false => ((first, second), [directions, second, hidden], "directions, batch, hidden"),
        };
        let width = self.kind.gates() * hidden;
        for (position, shape, meaning) in [
            (2, &[directions, width, hidden][..], "directions, gates × hidden, hidden"),
            (1, &[directions, width, features], "directions, gates × hidden, features"),
            (BIAS, &[directions, 2 * width], "directions, 2 × gates × hidden"),
            (INITIAL_H, &state, state_axes),
            (INITIAL_C, &state, state_axes),
            (PEEPHOLES, &[directions, 3 * hidden], "directions, 3 × hidden"),
        ] {
            let Some(operand) = sketch.optional_input(position) else { continue };
            expect(OPERANDS[position].name, &sketch.spec(operand), &Spec::new(t.dtype, shape), meaning)?;
        }
        Ok(Sizes { length, batch, hidden })
    }

    fn write(&self, sketch: &mut Sketch) -> Result<Vec<Handle>> {
        let sizes = self.check(sketch)?;
        let mut is_active = None;
        if let Some(given) = sketch.optional_input(SEQUENCE_LENS) {
            let operands =
                [lengths(sketch, "sequence_lens", given, sizes.batch, 2)?, positions(sketch, 0, sizes.length, 3)?];
            is_active = Some(sketch.step(&GREATER, &operands)?);
        }
        let directions = (0..self.is_reversed.len()).map(|direction| self.one_way(sketch, sizes, direction, is_active));
        let directions: Vec<Vec<Handle>> = directions.collect::<Result<_>>()?;
        let mut join = |output: usize| {
            let mut parts = Vec::new();
            let axis = usize::from(output == 0) + usize::from(self.batch_first);
            for results in &directions {
                let is_swapped = output == 0 && self.batch_first;
                let part = if is_swapped { sketch.transpose(results[output], &SWAP)? } else { results[output] };
                let mut shape = sketch.spec(part).shape;
                shape.insert(axis, 1);
                parts.push(sketch.reshape(part, &shape)?);
            }
            sketch.joined(&parts, axis)
        };
        (0..directions[0].len()).map(&mut join).collect()
    }

    /// One direction's part of an operand, without that axis.
    fn own(&self, sketch: &mut Sketch, position: usize, direction: usize) -> Result<Option<Handle>> {
        let Some(mut t) = sketch.optional_input(position) else { return Ok(None) };
        let axis = usize::from(self.batch_first && matches!(position, INITIAL_H | INITIAL_C));
        let mut shape = sketch.spec(t).shape;
        if shape.remove(axis) > 1 {
            t = sketch.slice(t, axis, direction as u64, direction as u64 + 1)?;
        }
        sketch.reshape(t, &shape).map(Some)
    }

    fn one_way(
        &self,
        sketch: &mut Sketch,
        sizes: Sizes,
        direction: usize,
        is_active: Option<Handle>,
    ) -> Result<Vec<Handle>> {
        let Sizes { batch, hidden, .. } = sizes;
        let (t, width) = (sketch.input(0), self.kind.gates() * hidden);
        let own = (1..OPERANDS.len()).map(|position| match position {
            SEQUENCE_LENS => Ok(None),
            _ => self.own(sketch, position, direction),
        });
        let [Some(input_weights), Some(weights), bias, _, h, c, mut extra] = own.collect::<Result<Vec<_>>>()?[..]
        else {
            bail!(Internal, "a layer's weights are missing")
        };
        let (input_weights, mut weights) =
            (sketch.transpose(input_weights, &[1, 0])?, sketch.transpose(weights, &[1, 0])?);
        let mut projected = sketch.step(&MATMUL, &[t, input_weights])?;
        if let Some(both) = bias {
            let (mut bias, recurrent) = (sketch.slice(both, 0, 0, width)?, sketch.slice(both, 0, width, 2 * width)?);
            match self.kind {
                Kind::Gru { linear_before_reset: true } => extra = Some(recurrent),
                _ => bias = sketch.step(&ADD, &[bias, recurrent])?,
            }
            projected = sketch.step(&ADD, &[projected, bias])?;
        }
        if self.batch_first {
            projected = sketch.transpose(projected, &SWAP)?;
        }
        let mut candidate_weights = None;
        if self.kind == (Kind::Gru { linear_before_reset: false }) {
            candidate_weights = Some(sketch.slice(weights, 1, 2 * hidden, width)?);
            weights = sketch.slice(weights, 1, 0, 2 * hidden)?;
        }
        let zeros = filled(sketch, &Spec::new(sketch.spec(t).dtype, [batch, hidden]), 0.0)?;
        let in_order = |sketch: &mut Sketch, t| if self.is_reversed[direction] { sketch.reversed(t, 0) } else { Ok(t) };
        let mut attributes = self.of_cell.clone();
        attributes["is_second"] = (direction == 1).into();
        let call = OpCall::new(&RECURRENCE, &[in_order(sketch, projected)?, weights, h.unwrap_or(zeros)], attributes)
            .with("c", c.or(matches!(self.kind, Kind::Lstm { .. }).then_some(zeros)))
            .with("candidate_weights", candidate_weights)
            .with("extra", extra)
            .with("is_active", is_active.map(|t| in_order(sketch, t)).transpose()?);
        let mut results = sketch.add(call)?;
        results[0] = in_order(sketch, results[0])?;
        Ok(results)
    }
}
