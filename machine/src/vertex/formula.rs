//! Element-wise expressions, which lowerings write and several vertices evaluate.

use std::rc::Rc;

use super::function::Function;
use crate::tensor::DType;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Unary {
    Sqrt,
    Apply(Function),
    Power(f64),
    RoundToHalf,
    /// Rounds to float16 only where that loses less than this share of the value.
    SnapToHalf(f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// These two keep a NaN on the left.
    Max,
    Min,
    /// These two give 1 or 0.
    Less,
    Equal,
    Pow,
    Remainder,
    /// The left, but an infinity that was made from a finite right other than 0 becomes the largest float32.
    Bounded,
}

/// One operation on `Operand`s: subexpressions in a tree, or earlier results in a formula.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node<Operand> {
    Input(usize),
    Supplied,
    Constant(f64),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    /// The second where the first is not zero, and the third elsewhere.
    Select(Operand, Operand, Operand),
}

impl Node<usize> {
    /// Unlike `==`, this tells the two zeros apart.
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => a.to_bits() == b.to_bits(),
            _ => self == other,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expr(Rc<Node<Expr>>);

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self(Rc::new(Node::Constant(value)))
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

impl Expr {
    /// The compute set's input at this position.
    pub fn input(position: usize) -> Self {
        Self(Rc::new(Node::Input(position)))
    }

    /// The first `N` inputs.
    pub fn inputs<const N: usize>() -> [Self; N] {
        std::array::from_fn(Self::input)
    }

    /// What the vertex itself makes for each element: a random draw, or a window's sum.
    pub fn supplied() -> Self {
        Self(Rc::new(Node::Supplied))
    }

    pub fn sqrt(&self) -> Self {
        self.unary(Unary::Sqrt)
    }

    pub fn inverse_sqrt(&self) -> Self {
        Self::from(1.0) / self.sqrt()
    }

    pub fn square(&self) -> Self {
        self * self
    }

    pub fn power(&self, exponent: f64) -> Self {
        self.unary(Unary::Power(exponent))
    }

    /// The value as it would be after a store in `dtype`, overflow included.
    pub fn rounded_to(&self, dtype: DType) -> Self {
        if dtype == DType::Float16 { self.unary(Unary::RoundToHalf) } else { self.clone() }
    }

    /// The nearest float16 if its relative error is below `tolerance`, and else the value itself.
    pub fn snapped_to_half(&self, tolerance: f64) -> Self {
        self.unary(Unary::SnapToHalf(tolerance))
    }

    pub fn at_least(&self, bound: impl Into<Self>) -> Self {
        self.binary(Binary::Max, bound.into())
    }

    pub fn at_most(&self, bound: impl Into<Self>) -> Self {
        self.binary(Binary::Min, bound.into())
    }

    pub fn apply(&self, function: Function) -> Self {
        self.unary(Unary::Apply(function))
    }

    pub fn less(&self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Less, other.into())
    }

    pub fn equal(&self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Equal, other.into())
    }

    pub fn is_positive(&self) -> Self {
        Self::from(0.0).less(self)
    }

    pub fn sign(&self) -> Self {
        self.is_positive() - self.less(0.0)
    }

    pub fn raised_to(&self, exponent: impl Into<Self>) -> Self {
        self.binary(Binary::Pow, exponent.into())
    }

    /// With the sign of this dividend.
    pub fn remainder(&self, divisor: impl Into<Self>) -> Self {
        self.binary(Binary::Remainder, divisor.into())
    }

    /// `yes` where this is not zero. What the other holds there, NaN included, has no effect.
    pub fn select(&self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        Self(Rc::new(Node::Select(self.clone(), yes.into(), no.into())))
    }

    pub(super) fn node(&self) -> &Node<Self> {
        &self.0
    }

    /// A product that leaves out a factor of 1.
    pub fn scaled(&self, factor: f64) -> Self {
        if factor == 1.0 { self.clone() } else { self * factor }
    }

    fn unary(&self, op: Unary) -> Self {
        Self(Rc::new(Node::Unary(op, self.clone())))
    }

    fn binary(&self, op: Binary, other: Self) -> Self {
        Self(Rc::new(Node::Binary(op, self.clone(), other)))
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl<Other: Into<Expr>> std::ops::$op<Other> for &Expr {
            type Output = Expr;

            fn $method(self, other: Other) -> Expr {
                self.binary(Binary::$op, other.into())
            }
        }

        impl<Other: Into<Expr>> std::ops::$op<Other> for Expr {
            type Output = Expr;

            fn $method(self, other: Other) -> Expr {
                self.binary(Binary::$op, other.into())
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

/// Expressions flattened into steps, with each shared part computed once.
#[derive(Debug, Clone)]
pub struct Formula {
    /// The type whose [`DType::arithmetic`] the steps are done in.
    pub(super) dtype: DType,
    pub(super) steps: Vec<Node<usize>>,
    /// The step that gives each result.
    pub(super) results: Vec<usize>,
}

impl Formula {
    pub fn new(dtype: DType, results: &[Expr]) -> Self {
        let mut formula = Self { dtype, steps: Vec::new(), results: Vec::new() };
        formula.results = results.iter().map(|expr| formula.flatten(expr)).collect();
        formula
    }

    /// The first input, as it is.
    pub fn identity(dtype: DType) -> Self {
        Self::new(dtype, &[Expr::input(0)])
    }

    fn flatten(&mut self, expr: &Expr) -> usize {
        let step = match &*expr.0 {
            Node::Input(position) => Node::Input(*position),
            Node::Supplied => Node::Supplied,
            Node::Constant(value) => Node::Constant(*value),
            Node::Unary(op, operand) => Node::Unary(*op, self.flatten(operand)),
            Node::Binary(op, left, right) => Node::Binary(*op, self.flatten(left), self.flatten(right)),
            Node::Select(condition, yes, no) => {
                Node::Select(self.flatten(condition), self.flatten(yes), self.flatten(no))
            }
        };
        // An overflow of float16 is noticed when a finite value is rounded, so one of float32 must not hide it.
        let cause = match step {
            _ if self.dtype != DType::Float16 => None,
            Node::Unary(Unary::Apply(Function::Exp | Function::ExpM1) | Unary::Power(_), operand) => Some(operand),
            Node::Binary(Binary::Pow, base, exponent) => Some(self.add(Node::Binary(Binary::Mul, base, exponent))),
            _ => None,
        };
        let result = self.add(step);
        cause.map_or(result, |cause| self.add(Node::Binary(Binary::Bounded, result, cause)))
    }

    fn add(&mut self, step: Node<usize>) -> usize {
        self.steps.iter().position(|known| known.is_same(&step)).unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    /// Worker cycles for one element: the sum of PopLibs' estimates for the single operations.
    pub(super) fn cycles_per_element(&self) -> f64 {
        let is_constant = |step: usize| matches!(self.steps[step], Node::Constant(_));
        let cost = |step: &Node<usize>| {
            let (single, half) = match *step {
                Node::Input(_) | Node::Supplied | Node::Constant(_) => (0.0, 0.0),
                Node::Unary(Unary::RoundToHalf | Unary::SnapToHalf(_), _) | Node::Binary(Binary::Bounded, ..) => {
                    (0.0, 0.0)
                }
                Node::Unary(Unary::Sqrt, _) => (5.0, 5.75),
                Node::Unary(Unary::Apply(function), _) => function.cycles(),
                Node::Unary(Unary::Power(_), _) | Node::Binary(Binary::Pow, ..) => (312.0, 325.0),
                Node::Binary(Binary::Remainder, ..) => (66.5, 75.0),
                Node::Binary(Binary::Less | Binary::Equal, ..) => (3.5, 2.25),
                Node::Binary(Binary::Div, ..) => (5.0, 5.25),
                Node::Binary(Binary::Max | Binary::Min, ..) | Node::Select(..) => (1.5, 1.0),
                Node::Binary(_, left, right) if left == right || is_constant(left) || is_constant(right) => (1.0, 0.5),
                Node::Binary(..) => (1.5, 0.75),
            };
            if self.dtype == DType::Float16 { half } else { single }
        };
        self.steps.iter().map(cost).sum()
    }
}
