//! One time step of a recurrent layer, in ONNX's order of gates.

use serde_json::{Value, json};

use crate::error::{Result, ensure, refusal};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, OpSchema};
use crate::ops::composite::Sketch;
use crate::ops::*;

pub const DIRECTION: AttributeSchema =
    AttributeSchema::choice("direction", &["forward", "reverse", "bidirectional"], "The way through the sequence.");
pub const ACTIVATIONS: AttributeSchema = AttributeSchema::optional(
    "activations",
    AttributeType::Text,
    "Ops to replace the usual ones, with commas between, as in \"hard_sigmoid,tanh,tanh\"; a set for each direction.",
);
pub const ALPHAS: AttributeSchema =
    AttributeSchema::optional("activation_alpha", AttributeType::Floats, "For those that have an alpha, in turn.");
pub const BETAS: AttributeSchema =
    AttributeSchema::optional("activation_beta", AttributeType::Floats, "For those that have a beta, in turn.");
pub const BOUND: AttributeSchema =
    AttributeSchema::optional("clip", AttributeType::Float, "Bounds the magnitude of what each gate is given.");
pub const INPUT_FORGET: AttributeSchema =
    AttributeSchema::flag("input_forget", false, "Takes 1 − the input gate as the forget gate.");
pub const LINEAR_BEFORE_RESET: AttributeSchema =
    AttributeSchema::flag("linear_before_reset", false, "Applies the reset gate after the weights, as PyTorch does.");

static KNOWN_ACTIVATIONS: [&OpSchema; 9] =
    [&SIGMOID, &TANH, &RELU, &LEAKY_RELU, &THRESHOLDED_RELU, &HARD_SIGMOID, &ELU, &SOFTSIGN, &SOFTPLUS];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Lstm { input_forget: bool },
    Gru { linear_before_reset: bool },
    Rnn,
}

impl Kind {
    pub fn new(name: &str, attributes: &Attributes<'_>) -> Result<Self> {
        Ok(match name {
            "lstm" => Self::Lstm { input_forget: attributes.bool(INPUT_FORGET.name)? },
            "gru" => Self::Gru { linear_before_reset: attributes.bool(LINEAR_BEFORE_RESET.name)? },
            _ => Self::Rnn,
        })
    }

    pub fn gates(self) -> u64 {
        match self {
            Self::Lstm { .. } => 4,
            Self::Gru { .. } => 3,
            Self::Rnn => 1,
        }
    }

    fn usual_activations(self) -> &'static str {
        match self {
            Self::Lstm { .. } => "sigmoid,tanh,tanh",
            Self::Gru { .. } => "sigmoid,tanh",
            Self::Rnn => "tanh",
        }
    }
}

/// What a step reads. `h` and `c` are its state, as [batch, hidden].
#[derive(Clone, Copy)]
pub struct Step {
    /// The input's share of every gate, as [batch, gates × hidden].
    pub projected: Handle,
    /// [hidden, gates × hidden]
    pub weights: Handle,
    pub h: Handle,
    pub c: Option<Handle>,
    /// A GRU's weights for what the reset gate lets through, which `weights` then lacks.
    pub candidate_weights: Option<Handle>,
    /// An LSTM's peepholes, or a bias that a GRU adds before its reset gate.
    pub extra: Option<Handle>,
    /// Whether each sample's sequence is still going, as [batch, 1].
    pub is_active: Option<Handle>,
}

#[derive(Clone)]
pub struct Cell {
    kind: Kind,
    activations: Vec<(&'static OpSchema, Value)>,
    bound: Option<f64>,
}

impl Cell {
    /// The cell of the first or of the second direction.
    pub fn new(kind: Kind, attributes: &Attributes<'_>, direction: usize) -> Result<Self> {
        let usual = kind.usual_activations();
        let names =
            if attributes.has(ACTIVATIONS.name) { attributes.text(ACTIVATIONS.name)? } else { usual.to_owned() };
        let list = |name| if attributes.has(name) { attributes.floats(name) } else { Ok(Vec::new()) };
        let mut parameters = [("alpha", list(ALPHAS.name)?.into_iter()), ("beta", list(BETAS.name)?.into_iter())];
        let mut all = Vec::new();
        for name in names.split(',').map(str::trim) {
            let schema = KNOWN_ACTIVATIONS.into_iter().find(|schema| schema.name == name).ok_or_else(|| {
                let known = KNOWN_ACTIVATIONS.map(|schema| schema.name).join(", ");
                refusal!(Unsupported, "the activation \"{name:.80}\" is not supported; these are: {known}")
            })?;
            let mut given = json!({});
            for (name, values) in &mut parameters {
                if schema.attributes.iter().any(|attribute| attribute.name == *name) {
                    given[*name] = values.next().into();
                }
            }
            all.push((schema, given));
        }
        let (each, found) = (usual.split(',').count(), all.len());
        ensure!(
            found == each || found == 2 * each,
            InvalidAttribute,
            "activations must name {each} for each direction, found {found}"
        );
        let bound = attributes.has(BOUND.name).then(|| attributes.non_negative(BOUND.name)).transpose()?;
        Ok(Self { kind, activations: all[direction % (found / each) * each..][..each].to_vec(), bound })
    }

    /// Moves the state on, and gives the step's output.
    pub fn advance(&self, sketch: &mut Sketch, step: &mut Step) -> Result<Handle> {
        let recurrent = sketch.step(&MATMUL, &[step.h, step.weights])?;
        let (h, c) = match (self.kind, step.c) {
            (Kind::Lstm { input_forget }, Some(c)) => {
                let gates = sketch.step(&ADD, &[step.projected, recurrent])?;
                self.lstm(sketch, step, gates, c, input_forget).map(|[h, c]| (h, Some(c)))?
            }
            (Kind::Gru { .. }, c) => (self.gru(sketch, step, recurrent)?, c),
            (_, c) => (sketch.step(&ADD, &[step.projected, recurrent]).and_then(|sum| self.gate(sketch, 0, sum))?, c),
        };
        let Some(is_active) = step.is_active else {
            (step.h, step.c) = (h, c);
            return Ok(h);
        };
        let zero = sketch.scalar(sketch.spec(h).dtype, 0.0)?;
        let mut choose = |new, old| sketch.step(&WHERE, &[is_active, new, old]);
        (step.h, step.c) = (choose(h, step.h)?, c.zip(step.c).map(|(new, old)| choose(new, old)).transpose()?);
        choose(h, zero)
    }

    fn activate(&self, sketch: &mut Sketch, activation: usize, t: Handle) -> Result<Handle> {
        let (schema, attributes) = &self.activations[activation];
        sketch.op(schema, &[t], attributes.clone())
    }

    fn gate(&self, sketch: &mut Sketch, activation: usize, t: Handle) -> Result<Handle> {
        let t = self.bound.map_or(Ok(t), |bound| sketch.op(&CLIP, &[t], json!({ "min": -bound, "max": bound })))?;
        self.activate(sketch, activation, t)
    }

    /// The gates are input, output, forget and cell.
    fn lstm(
        &self,
        sketch: &mut Sketch,
        step: &Step,
        gates: Handle,
        c: Handle,
        input_forget: bool,
    ) -> Result<[Handle; 2]> {
        // Without peepholes the first three take one step together.
        let together = part(sketch, step, gates, 0..3)?;
        let together = self.gate(sketch, 0, together)?;
        let gate = |sketch: &mut Sketch, number: u64, c| {
            let Some(peepholes) = step.extra else { return part(sketch, step, together, number..number + 1) };
            let operands =
                [part(sketch, step, gates, number..number + 1)?, part(sketch, step, peepholes, number..number + 1)?, c];
            let sum = sketch.step(&ADD_PRODUCT, &operands)?;
            self.gate(sketch, 0, sum)
        };
        let candidate = part(sketch, step, gates, 3..4)?;
        let (candidate, input, forget) = (self.gate(sketch, 1, candidate)?, gate(sketch, 0, c)?, gate(sketch, 2, c)?);
        let c = match input_forget {
            true => sketch.step(&BLEND, &[input, candidate, c])?,
            false => sketch.step(&SUM_OF_PRODUCTS, &[input, candidate, forget, c])?,
        };
        let operands = [gate(sketch, 1, c)?, self.activate(sketch, 2, c)?];
        Ok([sketch.step(&MUL, &operands)?, c])
    }

    /// The gates are update, reset and hidden.
    fn gru(&self, sketch: &mut Sketch, step: &Step, recurrent: Handle) -> Result<Handle> {
        let recurrent = step.extra.map_or(Ok(recurrent), |bias| sketch.step(&ADD, &[recurrent, bias]))?;
        let terms = [part(sketch, step, step.projected, 0..2)?, part(sketch, step, recurrent, 0..2)?];
        let gates = sketch.step(&ADD, &terms).and_then(|sum| self.gate(sketch, 0, sum))?;
        let (update, reset) = (part(sketch, step, gates, 0..1)?, part(sketch, step, gates, 1..2)?);
        let projected = part(sketch, step, step.projected, 2..3)?;
        let sum = if let Some(weights) = step.candidate_weights {
            let passed = sketch.step(&MUL, &[reset, step.h])?;
            let recurrent = sketch.step(&MATMUL, &[passed, weights])?;
            sketch.step(&ADD, &[projected, recurrent])?
        } else {
            let recurrent = part(sketch, step, recurrent, 2..3)?;
            sketch.step(&ADD_PRODUCT, &[projected, reset, recurrent])?
        };
        let candidate = self.gate(sketch, 1, sum)?;
        sketch.step(&BLEND, &[update, step.h, candidate])
    }
}

/// Some of the gates that lie side by side on the last axis.
fn part(sketch: &mut Sketch, step: &Step, t: Handle, gates: std::ops::Range<u64>) -> Result<Handle> {
    let hidden = sketch.spec(step.h).shape[1];
    sketch.slice(t, sketch.spec(t).rank().max(1) - 1, gates.start * hidden, gates.end * hidden)
}
