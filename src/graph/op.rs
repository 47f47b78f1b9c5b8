//! What every op can do: infer its outputs, lower itself, and give its gradient.

use super::{Backward, Control, Location, Relocation};
use crate::error::{Result, bail};
use crate::lower::{Lowering, Tuning};
use crate::tensor::Spec;
use crate::tile::{Placement, View};
use crate::vertex::Expr;

/// One entry for each operand of a schema, and for each further tensor of a variadic one.
///
/// Indexing is for the required ones.
#[derive(Debug, Clone)]
pub struct Operands<T>(Vec<Option<T>>);

impl<T> Operands<T> {
    pub fn new(operands: Vec<Option<T>>) -> Self {
        Self(operands)
    }

    pub fn get(&self, position: usize) -> Option<&T> {
        self.0.get(position)?.as_ref()
    }

    pub fn present(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    /// The tensors of the variadic operand at this position.
    pub fn list(&self, position: usize) -> impl Iterator<Item = &T> {
        self.0[position..].iter().flatten()
    }

    /// The operands that were given, each with its position in the schema.
    pub fn positions(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().enumerate().filter_map(|(position, operand)| Some((position, operand.as_ref()?)))
    }

    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Operands<U> {
        Operands(self.0.iter().map(|operand| operand.as_ref().map(&mut convert)).collect())
    }

    pub fn try_map<U>(&self, mut convert: impl FnMut(&T) -> Result<U>) -> Result<Operands<U>> {
        self.0.iter().map(|operand| operand.as_ref().map(&mut convert).transpose()).collect::<Result<_>>().map(Operands)
    }
}

impl<T> std::ops::Index<usize> for Operands<T> {
    type Output = T;

    fn index(&self, position: usize) -> &T {
        self.get(position).expect("a graph checks required operands when the op is added")
    }
}

/// Where an op would like to find an operand that has no place yet.
pub enum Preference {
    Indifferent,
    Placed(Placement),
    /// Like another operand of the same shape, or else as the result's consumers would like.
    Elementwise,
    /// As the result's consumers would like, once its axes are put in this order.
    ThroughPermutation(Vec<usize>),
    /// As the result's consumers would like, element for element in row-major order.
    ThroughReshape,
}

pub trait Op {
    /// Checks the operands and gives the outputs' types and shapes.
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>>;

    /// Adds the op's steps to the tile program, and gives a view of each output.
    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>>;

    fn preference(&self, _lowering: &mut Lowering, _inputs: &Operands<Spec>, _operand: usize) -> Result<Preference> {
        Ok(Preference::Indifferent)
    }

    fn tuning(&self) -> Tuning {
        Tuning::default()
    }

    /// Whether each element of the result follows from one element of each broadcast operand.
    fn is_elementwise(&self) -> bool {
        self.formula().is_some()
    }

    /// The result in terms of the operands, for an op that is one expression whatever their type.
    fn formula(&self) -> Option<Expr> {
        None
    }

    /// For an op that runs a graph or uses a stream. The compiler lowers those itself.
    fn control(&self) -> Option<Control> {
        None
    }

    /// For an op that moves its operand, given where that is, if anywhere, and the op's own label.
    fn relocation(&self, _operand: Option<Location>, _label: Location) -> Result<Option<Relocation>> {
        Ok(None)
    }

    /// The positions of the operands that a call passes by reference, whatever its graph says.
    fn modified_operands(&self) -> &[usize] {
        &[]
    }

    /// Adds ops that turn the gradients of the outputs into those of the operands.
    fn gradient(&self, _backward: &mut Backward<'_>) -> Result<()> {
        bail!(NoGradient, "this op has no gradient")
    }
}
