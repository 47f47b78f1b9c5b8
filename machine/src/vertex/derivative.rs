//! Derivatives of expressions, so that an element-wise op need state only its formula.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::formula::{Binary, Expr, Node, Unary};
use super::function::Function;

/// `None` is zero. It is kept apart from the number, which times an infinity would be NaN.
type Slope = Option<Expr>;

fn sum(a: Slope, b: Slope) -> Slope {
    a.into_iter().chain(b).reduce(|a, b| a + b)
}

fn chained(inner: Slope, outer: Expr) -> Slope {
    inner.map(|inner| if *inner.node() == Node::Constant(1.0) { outer } else { inner * outer })
}

fn either(condition: Expr, yes: Slope, no: Slope) -> Slope {
    let or_zero = |slope: Slope| slope.unwrap_or(0.0.into());
    (yes.is_some() || no.is_some()).then(|| condition.select(or_zero(yes), or_zero(no)))
}

impl Expr {
    /// The derivative by one input. At a tie, a maximum or minimum follows its right operand.
    pub fn derivative(&self, input: usize) -> Self {
        self.slope(input).unwrap_or(0.0.into())
    }

    fn slope(&self, input: usize) -> Slope {
        match self.node() {
            Node::Input(position) => (*position == input).then(|| 1.0.into()),
            Node::Supplied | Node::Constant(_) => None,
            Node::Unary(op, x) => chained(x.slope(input), self.unary_slope(*op, x)?),
            Node::Select(condition, yes, no) => either(condition.clone(), yes.slope(input), no.slope(input)),
            Node::Binary(op, a, b) => {
                let (da, db, one) = (a.slope(input), b.slope(input), Self::from(1.0));
                match op {
                    Binary::Add => sum(da, db),
                    Binary::Sub => sum(da, chained(db, (-1.0).into())),
                    Binary::Mul => sum(chained(da, b.clone()), chained(db, a.clone())),
                    Binary::Div => sum(chained(da, one / b), chained(db, self / b * -1.0)),
                    Binary::Max => either(b.less(a), da, db),
                    Binary::Min => either(a.less(b), da, db),
                    Binary::Less | Binary::Equal => None,
                    Binary::Bounded => da,
                    Binary::Remainder => sum(da, chained(db, (self - a) / b)),
                    Binary::Pow => sum(
                        chained(da, b.equal(0.0).select(0.0, b * a.raised_to(b - 1.0))),
                        chained(db, a.equal(0.0).select(0.0, self * a.apply(Function::Log))),
                    ),
                }
            }
        }
    }

    fn unary_slope(&self, op: Unary, x: &Self) -> Slope {
        let one = Self::from(1.0);
        let sigmoid_slope = |x: Self| x.apply(Function::Sigmoid) * (x * -1.0).apply(Function::Sigmoid);
        let bell = || (x.square() * -1.0).apply(Function::Exp) * FRAC_2_SQRT_PI;
        Some(match op {
            Unary::Sqrt => Self::from(0.5) / self,
            Unary::Power(exponent) => x.power(exponent - 1.0) * exponent,
            Unary::RoundToHalf | Unary::SnapToHalf(_) => one,
            Unary::Apply(function) => match function {
                Function::Abs => x.sign(),
                Function::Floor | Function::Ceil | Function::Round => return None,
                Function::Exp | Function::ExpM1 => x.apply(Function::Exp),
                Function::Log1p => one / (x + 1.0),
                Function::Log => one / x,
                Function::Sin => x.apply(Function::Cos),
                Function::Cos => x.apply(Function::Sin) * -1.0,
                // 1 − y² and y(1 − y) would cancel where y nears 1.
                Function::Tanh => sigmoid_slope(x * 2.0) * 4.0,
                Function::Sigmoid => sigmoid_slope(x.clone()),
                Function::Erf => bell(),
                Function::Erfc => bell() * -1.0,
            },
        })
    }
}
