//! Evaluates a formula a chunk at a time, each step as one loop that the compiler vectorises.

use std::ops::Range;

use bytemuck::cast_slice;
use smallvec::{SmallVec, smallvec};

use super::chunk::{CHUNK, Chunk};
use super::formula::{Binary, Formula, Node, Unary};
use super::function::{raised, remainder};
use super::number::{Number, convert, dithered};
use crate::tensor::DType;
use crate::tile::Context;

/// Where a step's values are. A length of 1 stands for the same value throughout the chunk.
#[derive(Clone, Copy)]
enum Held {
    Register { length: usize },
    Memory { start: usize, length: usize },
    Supplied,
}

pub struct Evaluator<'a, T> {
    formula: &'a Formula,
    /// One chunk for each step.
    registers: &'a mut [T],
    held: SmallVec<[Held; 16]>,
}

impl Formula {
    /// The values that an [`Evaluator`] needs.
    pub(super) fn scratch_elements(&self) -> usize {
        self.steps.len() * CHUNK
    }
}

impl<'a, T: Number> Evaluator<'a, T> {
    pub fn new(formula: &'a Formula, registers: &'a mut [T]) -> Self {
        for (step, node) in formula.steps.iter().enumerate() {
            if let Node::Constant(value) = node {
                registers[step * CHUNK] = T::from_f64(*value);
            }
        }
        Self { formula, registers, held: smallvec![Held::Register { length: 1 }; formula.steps.len()] }
    }

    pub fn evaluate(&mut self, memory: &[u8], chunk: &Chunk<'_>, supplied: &[T], context: &mut Context) {
        self.evaluate_steps(0..self.formula.steps.len(), memory, chunk, supplied, context);
    }

    /// The steps before `steps` must have been evaluated for this chunk.
    pub fn evaluate_steps(
        &mut self,
        steps: Range<usize>,
        memory: &[u8],
        chunk: &Chunk<'_>,
        supplied: &[T],
        context: &mut Context,
    ) {
        for (step, node) in steps.clone().zip(&self.formula.steps[steps]) {
            let (earlier, register) = self.registers.split_at_mut(step * CHUNK);
            let values = |step: usize| match self.held[step] {
                Held::Register { length } => &earlier[step * CHUNK..][..length],
                Held::Memory { start, length } => &cast_slice(memory)[start..][..length],
                Held::Supplied => supplied,
            };
            self.held[step] = match *node {
                Node::Constant(_) => continue,
                Node::Supplied => Held::Supplied,
                Node::Input(operand) => {
                    let whole = chunk.patch(operand);
                    let patch = Some(whole.distinct()).filter(|patch| patch.elements() == 1).unwrap_or(whole);
                    if patch.is_slice_of::<T>() {
                        Held::Memory { start: patch.start as usize, length: patch.elements() }
                    } else {
                        patch.load(memory, register);
                        Held::Register { length: patch.elements() }
                    }
                }
                Node::Unary(op, operand) => {
                    let operand = values(operand);
                    unary(op, operand, &mut register[..operand.len()], chunk, context);
                    Held::Register { length: operand.len() }
                }
                Node::Binary(op, left, right) => {
                    let (left, right) = (values(left), values(right));
                    let length = left.len().max(right.len());
                    binary(op, left, right, &mut register[..length]);
                    Held::Register { length }
                }
                Node::Select(condition, yes, no) => {
                    let [condition, yes, no] = [condition, yes, no].map(values);
                    let length = condition.len().max(yes.len()).max(no.len());
                    for (position, result) in register[..length].iter_mut().enumerate() {
                        let at = |values: &[T]| values[position.min(values.len() - 1)];
                        *result = if at(condition) == T::default() { at(no) } else { at(yes) };
                    }
                    Held::Register { length }
                }
            };
        }
    }

    /// A result of the last chunk, one value for each element, apart from the tile's memory.
    pub fn result(&mut self, result: usize, memory: &[u8], supplied: &[T], elements: usize) -> &mut [T] {
        let step = self.formula.results[result];
        let register = &mut self.registers[step * CHUNK..][..elements];
        match self.held[step] {
            Held::Register { length: 1 } => register.fill(register[0]),
            Held::Register { .. } => {}
            Held::Memory { start, length: 1 } => register.fill(cast_slice(memory)[start]),
            Held::Memory { start, length } => register.copy_from_slice(&cast_slice(memory)[start..][..length]),
            Held::Supplied => register.copy_from_slice(supplied),
        }
        self.held[step] = if let Node::Constant(_) = self.formula.steps[step] {
            self.held[step]
        } else {
            Held::Register { length: elements }
        };
        register
    }

    /// As [`Self::result`], but not copied if the tile's memory holds it as it is.
    pub fn borrow_result<'b>(&'b mut self, result: usize, memory: &'b [u8], elements: usize) -> &'b [T] {
        match self.held[self.formula.results[result]] {
            Held::Memory { start, length } if length == elements => &cast_slice(memory)[start..][..length],
            _ => self.result(result, memory, &[], elements),
        }
    }

    /// Evaluates a chunk and stores the results in its last operands.
    pub fn map(&mut self, memory: &mut [u8], chunk: &Chunk<'_>, supplied: &[T], context: &mut Context) {
        self.evaluate(memory, chunk, supplied, context);
        let results = self.formula.results.len();
        for result in 0..results {
            let values = self.result(result, memory, supplied, chunk.elements());
            chunk.store(memory, chunk.patch(chunk.region.operands.len() - results + result), values, context);
        }
    }
}

fn unary<T: Number>(op: Unary, operand: &[T], result: &mut [T], chunk: &Chunk<'_>, context: &mut Context) {
    match op {
        Unary::Sqrt => convert(operand, result, T::root),
        Unary::Apply(function) => function.apply(operand, result),
        Unary::Power(exponent) => T::powers(operand, exponent, result),
        Unary::RoundToHalf => {
            let halves = &mut [0; CHUNK][..operand.len()];
            let operand = &dithered(operand, context.dither, |position| chunk.index(position));
            let mut overflows = T::narrow(operand, halves, context.overflow);
            overflows.count *= (chunk.elements() / operand.len()) as u64;
            context.record(overflows, |position| chunk.index(position));
            T::widen(halves, result);
        }
        Unary::SnapToHalf(tolerance) => convert(operand, result, |value| {
            let (exact, half) = (value.to_f64(), DType::Float16.round(value.to_f64()));
            if (half - exact).abs() < tolerance * exact.abs() { T::from_f64(half) } else { value }
        }),
    }
}

/// Takes four vectors at a time, because neither LLVM nor V8 unrolls this loop for WebAssembly.
#[inline(always)]
fn combine<T: Number>(left: &[T], right: &[T], result: &mut [T], op: impl Fn(T, T) -> T) {
    const GROUP: usize = 16;
    let unrolled = if T::DTYPE == DType::Float32 { result.len() / GROUP * GROUP } else { 0 };
    let groups = left[..unrolled].as_chunks::<GROUP>().0.iter().zip(right[..unrolled].as_chunks::<GROUP>().0);
    for (result, (left, right)) in result[..unrolled].as_chunks_mut::<GROUP>().0.iter_mut().zip(groups) {
        *result = std::array::from_fn(|lane| op(left[lane], right[lane]));
    }
    let rest = left[unrolled..].iter().zip(&right[unrolled..]);
    result[unrolled..].iter_mut().zip(rest).for_each(|(result, (&left, &right))| *result = op(left, right));
}

fn binary<T: Number>(op: Binary, left: &[T], right: &[T], result: &mut [T]) {
    #[inline(never)]
    fn apply<T: Number>(left: &[T], right: &[T], result: &mut [T], op: impl Fn(T, T) -> T) {
        match (left, right) {
            (_, &[right]) => combine(left, left, result, |left, _| op(left, right)),
            (&[left], _) => combine(right, right, result, |_, right| op(left, right)),
            _ => combine(left, right, result, op),
        }
    }
    /// Not unrolled, which keeps the engine small.
    #[inline(never)]
    fn apply_plainly<T: Number>(left: &[T], right: &[T], result: &mut [T], op: fn(T, T) -> T) {
        let operands = left.iter().cycle().zip(right.iter().cycle());
        result.iter_mut().zip(operands).for_each(|(result, (&left, &right))| *result = op(left, right));
    }
    match op {
        Binary::Less => apply_plainly(left, right, result, |left, right| T::from_f64((left < right).into())),
        Binary::Equal => apply_plainly(left, right, result, |left, right| T::from_f64((left == right).into())),
        Binary::Pow => apply_plainly(left, right, result, raised),
        Binary::Remainder => apply_plainly(left, right, result, remainder),
        Binary::Bounded => apply(left, right, result, |made, cause| {
            let (largest, size) = (f64::from(f32::MAX), cause.to_f64().abs());
            if size > 0.0 && size <= largest { T::from_f64(made.to_f64().clamp(-largest, largest)) } else { made }
        }),
        Binary::Add => apply(left, right, result, T::plus),
        Binary::Sub => apply(left, right, result, T::minus),
        Binary::Mul => apply(left, right, result, T::times),
        Binary::Div => apply(left, right, result, T::over),
        Binary::Max => apply(left, right, result, |left, right| if left < right { right } else { left }),
        Binary::Min => apply(left, right, result, |left, right| if right < left { right } else { left }),
    }
}
