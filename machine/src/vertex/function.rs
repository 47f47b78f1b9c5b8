//! The functions of one number that a formula can apply.

use bytemuck::{cast_slice, cast_slice_mut};

use super::math;
use super::number::{Number, convert};
use crate::tensor::DType;

type OnLanes = fn(&[f32], &mut [f32]);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Function {
    Abs,
    Floor,
    Ceil,
    /// To the nearest whole number, ties to even.
    Round,
    Exp,
    /// exp(x) − 1 and ln(1 + x), which keep their digits near 0.
    ExpM1,
    Log1p,
    Log,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Erf,
    /// 1 − erf(x), which keeps its digits for large x.
    Erfc,
}

impl Function {
    /// The form on four lanes of float32, which the functions common in networks have.
    fn on_lanes(self) -> Option<OnLanes> {
        Some(match self {
            Self::Exp => math::exponentials,
            Self::Log => math::logarithms,
            Self::Tanh => math::hyperbolic_tangents,
            Self::Sigmoid => math::sigmoids,
            Self::Erf => math::error_functions,
            _ => return None,
        })
    }

    /// All but `Abs` are for floats. Those with no form on lanes are computed in float64 and rounded once.
    pub(super) fn apply<T: Number>(self, operands: &[T], results: &mut [T]) {
        if let (DType::Float32, Some(function)) = (T::DTYPE, self.on_lanes()) {
            return function(cast_slice(operands), cast_slice_mut(results));
        }
        let zero = T::default();
        let function: fn(f64) -> f64 = match self {
            // Adding zero turns −0 into 0.
            Self::Abs => return convert(operands, results, |x| if x < zero { zero.minus(x) } else { x.plus(zero) }),
            Self::Floor => libm::floor,
            Self::Ceil => libm::ceil,
            Self::Round => libm::rint,
            Self::Exp => libm::exp,
            Self::ExpM1 => libm::expm1,
            Self::Log1p => libm::log1p,
            Self::Log => libm::log,
            Self::Sin => libm::sin,
            Self::Cos => libm::cos,
            Self::Tanh => libm::tanh,
            Self::Sigmoid => |x| 1.0 / (1.0 + libm::exp(-x)),
            Self::Erf => libm::erf,
            Self::Erfc => libm::erfc,
        };
        convert(operands, results, |x| T::from_f64(function(x.to_f64())));
    }

    /// PopLibs' worker cycles for one float32 and for one float16.
    pub(super) fn cycles(self) -> (f64, f64) {
        match self {
            Self::Abs => (5.0, 5.0),
            Self::Floor | Self::Ceil | Self::Round => (3.0, 1.5),
            Self::Exp => (3.0, 1.0),
            Self::ExpM1 | Self::Log1p => (11.0, 5.5),
            Self::Log | Self::Tanh => (6.0, 1.0),
            Self::Sin | Self::Cos => (2304.0, 25.0),
            Self::Sigmoid => (6.0, 1.5),
            Self::Erf | Self::Erfc => (41.0, 13.0),
        }
    }
}

/// With the sign of the dividend. An integer's remainder by 0 is 0.
pub(super) fn remainder<T: Number>(dividend: T, divisor: T) -> T {
    if T::DTYPE.is_float() {
        return T::from_f64(libm::fmod(dividend.to_f64(), divisor.to_f64()));
    }
    if divisor == T::default() { divisor } else { dividend.minus(dividend.over(divisor).times(divisor)) }
}

/// Integers wrap, and a negative power of one rounds towards zero.
#[inline]
pub(super) fn raised<T: Number>(base: T, exponent: T) -> T {
    if T::DTYPE.is_float() {
        // Norms take squares and gelu takes cubes, and a product in float64 is as good as `pow` for those.
        return match (base.to_f64(), exponent.to_f64()) {
            (base, 2.0) => T::from_f64(base * base),
            (base, 3.0) if T::DTYPE == DType::Float32 => T::from_f64(base * base * base),
            (base, exponent) => T::from_f64(libm::pow(base, exponent)),
        };
    }
    let [zero, one, two] = [0.0, 1.0, 2.0].map(T::from_f64);
    let (mut power, mut factor, mut left) = (one, if exponent < zero { one.over(base) } else { base }, exponent);
    while left != zero {
        if remainder(left, two) != zero {
            power = power.times(factor);
        }
        (factor, left) = (factor.times(factor), left.over(two));
    }
    power
}
