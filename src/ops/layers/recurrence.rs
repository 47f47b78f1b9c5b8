//! Runs a cell along a sequence. The tile program has its steps once, in a repeat.

use std::rc::Rc;

use serde_json::json;

use super::cell::*;
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, Attributes, Backward, Handle, Op, OpCall, OpSchema, OperandSchema, Operands, OutputSchema,
    Preference,
};
use crate::lower::Lowering;
use crate::ops::DIFFERENTIABLE;
use crate::ops::composite::{Sketch, composite};
use crate::ops::indexing::SPLIT;
use crate::tensor::Spec;
use crate::tensor::shape::elements;
use crate::tile::{ComputeSet, Layout, Placement, View, even_cuts};
use crate::vertex::PassCopy;

/// The operands that have a slice for each time step, and those that a step replaces.
const SEQUENCES: [usize; 2] = [0, 6];
const STATES: [usize; 2] = [2, 3];
/// A tile gets about this many elements of one time step, or fewer to stay within the bytes of all of them.
const ELEMENTS_PER_TILE: u64 = 64;
const BYTES_PER_TILE: u64 = 16 << 10;

pub static RECURRENCE: OpSchema = OpSchema {
    name: "recurrence",
    summary: "Runs the cell of a recurrent layer forwards through a sequence.",
    category: "Parts of layers",
    operands: &[
        OperandSchema::required("projected", "The input's share of the gates: [sequence, batch, gates × hidden]."),
        OperandSchema::required("weights", "[hidden, gates × hidden]"),
        OperandSchema::required("h", "The first hidden state: [batch, hidden]."),
        OperandSchema::optional("c", "An LSTM's first cell state."),
        OperandSchema::optional("candidate_weights", "A GRU's weights after its reset gate."),
        OperandSchema::optional("extra", "An LSTM's peepholes, or a GRU's bias before its reset gate."),
        OperandSchema::optional("is_active", "Whether each sequence is still going: [sequence, batch, 1]."),
    ],
    attributes: &[
        AttributeSchema::choice("cell", &["lstm", "gru", "rnn"], "The layer."),
        AttributeSchema::flag("is_second", false, "Takes the activations of the second direction."),
        ACTIVATIONS,
        ALPHAS,
        BETAS,
        BOUND,
        INPUT_FORGET,
        LINEAR_BEFORE_RESET,
    ],
    outputs: &[
        OutputSchema::new("recurrence_out", "Every hidden state: [sequence, batch, hidden]."),
        OutputSchema::new("recurrence_h", "The last one."),
        OutputSchema::new("recurrence_c", "The last cell state, if there is one."),
    ],
    internal: true,
    build: Recurrence::build,
    ..DIFFERENTIABLE
};

struct Recurrence {
    /// Both take this op's operands: the first with one slice of each sequence.
    step: Rc<dyn Op>,
    unrolled: Rc<dyn Op>,
}

fn first_step(sketch: &Sketch) -> Step {
    let [projected, weights, h] = [0, 1, 2].map(|position| sketch.input(position));
    let [c, candidate_weights, extra, is_active] = [3, 4, 5, 6].map(|position| sketch.optional_input(position));
    Step { projected, weights, h, c, candidate_weights, extra, is_active }
}

fn results(output: Handle, last: &Step) -> Vec<Handle> {
    [output, last.h].into_iter().chain(last.c).collect()
}

/// A sequence's slices. One split has one gradient, where each slice would have its own of the whole size.
fn slices(sketch: &mut Sketch, sequence: Handle) -> Result<Vec<Handle>> {
    let shape = sketch.spec(sequence).shape;
    let parts =
        sketch.add(OpCall::new(&SPLIT, &[sequence], json!({ "splits": vec![1; shape[0] as usize], "axis": 0 })))?;
    parts.into_iter().map(|part| sketch.reshape(part, &shape[1..])).collect()
}

fn unroll(cell: &Cell, sketch: &mut Sketch) -> Result<Vec<Handle>> {
    const LONGEST: u64 = 1 << 11;
    let (mut step, mut outputs) = (first_step(sketch), Vec::new());
    let length = sketch.spec(step.projected).shape[0];
    ensure!(
        (1..=LONGEST).contains(&length),
        NoGradient,
        "gradients go through 1 to {LONGEST} time steps, found {length}"
    );
    let are_active = step.is_active.map(|sequence| slices(sketch, sequence)).transpose()?;
    for (time, projected) in slices(sketch, step.projected)?.into_iter().enumerate() {
        (step.projected, step.is_active) = (projected, are_active.as_ref().map(|slices| slices[time]));
        let output = cell.advance(sketch, &mut step)?;
        outputs.push(sketch.reshape(output, &[&[1], &sketch.spec(output).shape[..]].concat())?);
    }
    Ok(results(sketch.joined(&outputs, 0)?, &step))
}

/// The operands, with some of them replaced.
fn replaced<T: Clone>(
    operands: &Operands<T>,
    positions: &[usize],
    mut replace: impl FnMut(usize, &T) -> Result<T>,
) -> Result<Operands<T>> {
    let operand = |position| match operands.get(position) {
        Some(old) if positions.contains(&position) => replace(position, old).map(Some),
        other => Ok(other.cloned()),
    };
    (0..RECURRENCE.operands.len()).map(operand).collect::<Result<_>>().map(Operands::new)
}

fn of_one_step(inputs: &Operands<Spec>) -> Result<Operands<Spec>> {
    replaced(inputs, &SEQUENCES, |position, Spec { dtype, shape }| {
        let (name, fits) = (RECURRENCE.operands[position].name, shape.len() == 3 && shape[0] == inputs[0].shape[0]);
        ensure!(fits, ShapeMismatch, "{name} must be [sequence, batch, …], found {shape:?}");
        Ok(Spec::new(*dtype, &shape[1..]))
    })
}

/// A sequence in memory, of which each tile holds the same elements of every time step.
struct Stack {
    whole: View,
    work: Placement,
    slice: Placement,
}

impl Stack {
    fn new(lowering: &mut Lowering, name: &str, spec: &Spec) -> Self {
        let (length, width) = (spec.shape[0], elements(&spec.shape[1..]));
        let parts = width.div_ceil(ELEMENTS_PER_TILE).max(spec.bytes().div_ceil(BYTES_PER_TILE));
        let parts = parts.min(width).min(lowering.tile_count());
        let (cuts, tiles) = (even_cuts(width, parts, 1), lowering.next_tiles(parts));
        let work = Placement::dense(&spec.shape, Layout::new(vec![vec![0, length], cuts.clone()], tiles.clone()));
        let slice = Placement::dense(&spec.shape[1..], Layout::new(vec![cuts], tiles));
        Self { whole: lowering.builder.variable(name, spec.dtype, &work), work, slice }
    }

    /// Copies between the stack and a slice, at the time step that the repeat has reached.
    fn pass(&self, lowering: &mut Lowering, name: &str, from: &View, to: &View) -> Result<()> {
        let with_time = |view: &View| view.broadcast(&[&[1], view.shape()].concat()[view.shape().len() - 2..]);
        let vertex = PassCopy { dtype: from.dtype(), axis: 0 };
        lowering.builder.compute(ComputeSet::new(name, vertex, self.work.clone(), &[with_time(from)]), &[with_time(to)])
    }
}

impl Recurrence {
    fn build(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
        let kind = Kind::new(attributes.choice("cell")?, attributes)?;
        let cell = Cell::new(kind, attributes, attributes.bool("is_second")?.into())?;
        let unrolled = composite({
            let cell = cell.clone();
            move |sketch| unroll(&cell, sketch)
        })?;
        let step = composite(move |sketch| {
            let mut step = first_step(sketch);
            let output = cell.advance(sketch, &mut step)?;
            Ok(results(output, &step))
        })?;
        Ok(Rc::new(Self { step, unrolled }))
    }
}

impl Op for Recurrence {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        ensure!(inputs[2].rank() == 2, ShapeMismatch, "h must be [batch, hidden], found {:?}", inputs[2].shape);
        let mut outputs = self.step.infer(&of_one_step(inputs)?)?;
        let is_steady = outputs.iter().chain(inputs.get(3)).all(|spec| *spec == inputs[2]);
        ensure!(is_steady, ShapeMismatch, "every step must leave its states as {}", inputs[2]);
        outputs[0].shape.insert(0, inputs[0].shape[0]);
        Ok(outputs)
    }

    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, operand: usize) -> Result<Preference> {
        if SEQUENCES.contains(&operand) {
            return Ok(Preference::Indifferent);
        }
        self.step.preference(lowering, &of_one_step(inputs)?, operand)
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let specs = inputs.map(View::spec);
        let all = self.infer(&specs)?.remove(0);
        let states = |operands: &Operands<View>| -> Vec<View> {
            STATES.iter().filter_map(|&at| operands.get(at).cloned()).collect()
        };
        if all.elements() == 0 || inputs[0].elements() == 0 {
            let placement = lowering.linear(all.dtype, &all.shape);
            return Ok([vec![lowering.fill(0.0, all.dtype, &placement)?], states(inputs)].concat());
        }
        lowering.wanted = None;
        // All that can is moved once, to where the step wants it.
        let mut stacks = Vec::new();
        let operands = replaced(inputs, &[0, 1, 2, 3, 4, 6], |position, view| {
            let name = RECURRENCE.operands[position].name;
            if SEQUENCES.contains(&position) {
                let stack = Stack::new(lowering, name, &view.spec());
                lowering.builder.copy(name, view, &stack.whole)?;
                let slice = lowering.builder.variable("time step", view.dtype(), &stack.slice);
                stacks.push((stack, slice.clone()));
                return Ok(slice);
            }
            let placement = match self.preference(lowering, &specs, position)? {
                _ if STATES.contains(&position) => lowering.linear(view.dtype(), view.shape()),
                Preference::Placed(wanted) if view.placement().as_ref() != Some(&wanted) => wanted,
                _ => return Ok(view.clone()),
            };
            lowering.copy_to(name, view, &placement)
        })?;
        let (outputs, states) = (Stack::new(lowering, "hidden states", &all), states(&operands));

        let outer = lowering.builder.begin_repeat(all.shape[0]);
        stacks.iter().try_for_each(|(stack, slice)| stack.pass(lowering, "take time step", &stack.whole, slice))?;
        let results = self.step.lower(lowering, &operands)?;
        outputs.pass(lowering, "put time step", &results[0], &outputs.whole)?;
        for (new, state) in
            results[1..].iter().zip(&states).filter(|(new, state)| !new.variables().eq(state.variables()))
        {
            lowering.builder.copy("next state", new, state)?;
        }
        lowering.builder.end_repeat(outer);
        Ok([vec![outputs.whole], states].concat())
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        self.unrolled.gradient(backward)
    }
}
