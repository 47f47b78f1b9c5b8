//! Evaluates a formula a chunk at a time, each step as one loop that the compiler vectorises.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::{SmallVec, smallvec};

use super::chunk::{CHUNK, Chunk, Patch};
use super::formula::{Binary, Formula, Node, Unary};
use super::loops::{add_scaled, binary, select};
use super::number::{Number, convert, dithered};
use crate::tensor::DType;
use crate::tile::Context;

/// Where a step's values are. A length of 1 stands for the same value throughout the chunk.
#[derive(Clone, Copy)]
enum Held {
    Register {
        length: usize,
    },
    Memory {
        start: usize,
        length: usize,
    },
    Supplied,
    /// A product that is put off, since a sum can take it in the same loop. It is of two steps.
    Scaled {
        values: usize,
        factor: usize,
    },
}

/// What a step may read: the earlier steps, and the tile's memory on both sides of its own output.
struct Sources<'a, T> {
    held: &'a [Held],
    registers: &'a [T],
    supplied: &'a [T],
    below: &'a [T],
    above: (usize, &'a [T]),
}

impl<T: Number> Sources<'_, T> {
    /// A step's values, which must yet be multiplied by the factor if there is one.
    #[inline]
    fn term(&self, step: usize) -> (&[T], Option<T>) {
        match self.held[step] {
            Held::Scaled { values, factor } => (self.values(values), Some(self.values(factor)[0])),
            _ => (self.values(step), None),
        }
    }

    #[inline]
    fn values(&self, step: usize) -> &[T] {
        match self.held[step] {
            Held::Register { length } => &self.registers[step * CHUNK..][..length],
            Held::Memory { start, length } if start < self.below.len() => &self.below[start..][..length],
            Held::Memory { start, length } => &self.above.1[start - self.above.0..][..length],
            Held::Supplied => self.supplied,
            Held::Scaled { .. } => unreachable!("a product is settled before anything but a sum reads it"),
        }
    }

    /// Writes the start of `result`, and gives its length.
    fn binary(&self, op: Binary, left: usize, right: usize, result: &mut [T]) -> usize {
        let ((left, a), (right, b)) = (self.term(left), self.term(right));
        let result = &mut result[..left.len().max(right.len())];
        if T::DTYPE == DType::Float32 && (a.is_some() || b.is_some()) {
            let sign = T::from_f64(if op == Binary::Sub { -1.0 } else { 1.0 });
            add_scaled((left, a.unwrap_or(T::from_f64(1.0))), (right, b.map_or(sign, |b| b.times(sign))), result);
        } else {
            binary(op, left, right, result);
        }
        result.len()
    }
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
            self.settle_operands(node, memory, supplied);
            let (sources, register) = self.around(step, memory, supplied);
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
                    let operand = sources.values(operand);
                    unary(op, operand, &mut register[..operand.len()], chunk, context);
                    Held::Register { length: operand.len() }
                }
                Node::Binary(op, left, right) => {
                    let is_single = |step: usize| sources.values(step).len() == 1;
                    if T::DTYPE == DType::Float32 && op == Binary::Mul && is_single(left) != is_single(right) {
                        let (values, factor) = if is_single(right) { (left, right) } else { (right, left) };
                        Held::Scaled { values, factor }
                    } else {
                        Held::Register { length: sources.binary(op, left, right, register) }
                    }
                }
                Node::Select(condition, yes, no) => {
                    let [condition, yes, no] = [condition, yes, no].map(|step| sources.values(step));
                    let length = condition.len().max(yes.len()).max(no.len());
                    select(condition, yes, no, &mut register[..length]);
                    Held::Register { length }
                }
            };
        }
    }

    /// What a step may read, and its register.
    #[inline]
    fn around<'b>(&'b mut self, step: usize, memory: &'b [u8], supplied: &'b [T]) -> (Sources<'b, T>, &'b mut [T]) {
        let (registers, register) = self.registers.split_at_mut(step * CHUNK);
        (Sources { held: &self.held, registers, supplied, below: cast_slice(memory), above: (0, &[]) }, register)
    }

    /// Computes a product that was put off.
    #[inline]
    fn settle(&mut self, step: usize, memory: &[u8], supplied: &[T]) {
        if T::DTYPE == DType::Float32
            && let Held::Scaled { values, factor } = self.held[step]
        {
            let (sources, register) = self.around(step, memory, supplied);
            self.held[step] = Held::Register { length: sources.binary(Binary::Mul, values, factor, register) };
        }
    }

    #[inline]
    fn settle_operands(&mut self, node: &Node<usize>, memory: &[u8], supplied: &[T]) {
        let operands = match *node {
            Node::Input(_) | Node::Supplied | Node::Constant(_) | Node::Binary(Binary::Add | Binary::Sub, ..) => return,
            Node::Unary(_, a) => [a; 3],
            Node::Binary(_, a, b) => [a, b, b],
            Node::Select(a, b, c) => [a, b, c],
        };
        operands.into_iter().for_each(|step| self.settle(step, memory, supplied));
    }

    /// Computes the products of some steps that were put off, before a store changes what they read.
    pub fn settle_all(&mut self, steps: Range<usize>, memory: &[u8], supplied: &[T]) {
        steps.for_each(|step| self.settle(step, memory, supplied));
    }

    /// Evaluates the steps from `first` on, and stores the last result in the chunk's last operand.
    pub fn finish(
        &mut self,
        first: usize,
        memory: &mut [u8],
        chunk: &Chunk<'_>,
        supplied: &[T],
        context: &mut Context,
    ) {
        let (end, result) = (self.formula.steps.len(), self.formula.results.len() - 1);
        let (last, output) = ((end - 1).max(first), chunk.patch(chunk.region.operands.len() - 1));
        self.evaluate_steps(first..last, memory, chunk, supplied, context);
        if self.formula.results[result] != last || !self.compute_into(last, output, memory, supplied) {
            self.evaluate_steps(last..end, memory, chunk, supplied, context);
            let values = self.result(result, memory, supplied, chunk.elements());
            chunk.store(memory, output, values, context);
        }
    }

    /// Computes a step straight into the tile's memory where it can, which hides the time of the stores.
    fn compute_into(&mut self, step: usize, output: Patch, memory: &mut [u8], supplied: &[T]) -> bool {
        let node = &self.formula.steps[step];
        let &Node::Binary(op, left, right) = node else { return false };
        let (first, elements) = (output.start as usize, output.elements());
        let overlaps = |held: &Held| matches!(*held, Held::Memory { start, length } if start < first + elements && first < start + length);
        if T::DTYPE != DType::Float32 || !output.is_slice_of::<T>() || self.held[..step].iter().any(overlaps) {
            return false;
        }
        self.settle_operands(node, memory, supplied);
        let (below, rest) = cast_slice_mut(memory).split_at_mut(first);
        let (result, above) = rest.split_at_mut(elements);
        let sources =
            Sources { held: &self.held, registers: self.registers, supplied, below, above: (first + elements, above) };
        sources.binary(op, left, right, result) == elements
    }

    /// A result of the last chunk, one value for each element, apart from the tile's memory.
    pub fn result(&mut self, result: usize, memory: &[u8], supplied: &[T], elements: usize) -> &mut [T] {
        let step = self.formula.results[result];
        self.settle(step, memory, supplied);
        let register = &mut self.registers[step * CHUNK..][..elements];
        match self.held[step] {
            Held::Register { length: 1 } => register.fill(register[0]),
            Held::Register { .. } | Held::Scaled { .. } => {}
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
        let results = self.formula.results.len();
        if results == 1 {
            return self.finish(0, memory, chunk, supplied, context);
        }
        self.evaluate(memory, chunk, supplied, context);
        self.settle_all(0..self.formula.steps.len(), memory, supplied);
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
            let operand = &dithered(operand, context.dither, |position| chunk.index(position));
            let mut overflows = T::round_to_halves(operand, result, context.overflow);
            overflows.count *= (chunk.elements() / operand.len()) as u64;
            context.record(overflows, |position| chunk.index(position));
        }
        Unary::SnapToHalf(tolerance) => convert(operand, result, |value| {
            let (exact, half) = (value.to_f64(), DType::Float16.round(value.to_f64()));
            if (half - exact).abs() < tolerance * exact.abs() { T::from_f64(half) } else { value }
        }),
    }
}
