//! Elementary functions on four lanes, built from + − × ÷ and the square root alone.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use bytemuck::cast;
use wide::{f32x4, i32x4};

use super::number::convert;

/// `exp` stays among the normal numbers for arguments up to this size.
const EXP_RANGE: f32 = 80.0;

/// Horner's rule, from the highest coefficient down.
#[inline(always)]
fn polynomial<const N: usize>(x: f32x4, coefficients: [f32; N]) -> f32x4 {
    // Written out, because a loop would read the coefficients from the stack.
    let step = |sum: f32x4, at: usize| if at < N { sum * x + coefficients[at] } else { sum };
    const { assert!(N <= 8) };
    step(step(step(step(step(step(step(f32x4::splat(coefficients[0]), 1), 2), 3), 4), 5), 6), 7)
}

/// The logarithm of positive, normal numbers.
#[inline(always)]
pub fn ln(x: f32x4) -> f32x4 {
    // x = m × 2^e with m between √½ and √2, and ln m = 2 atanh((m − 1) / (m + 1)).
    let exponent: i32x4 = (cast::<_, i32x4>(x) - i32x4::splat(FRAC_1_SQRT_2.to_bits() as i32)) >> 23;
    let mantissa: f32x4 = cast(cast::<_, i32x4>(x) - (exponent << 23));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(ratio * ratio, [2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
    exponent.round_float() * LN_2 + ratio * series
}

/// The exponential of arguments within [`EXP_RANGE`].
#[inline(always)]
fn exp(x: f32x4) -> f32x4 {
    // Adding 1.5 × 2^23 leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // The leading bits of ln 2, few enough for the product with that integer to be exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let shifted = x * LOG2_E + ROUNDER;
    let doublings = shifted - ROUNDER;
    let rest = x - doublings * LN_2_HIGH - doublings * LN_2_LOW;
    let series = polynomial(rest, [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    cast(cast::<_, i32x4>(series) + (cast::<_, i32x4>(shifted) << 23))
}

/// Sine and cosine of angles within ±π/4.
#[inline]
pub fn sin_cos(angle: f32x4) -> (f32x4, f32x4) {
    let square = angle * angle;
    let sine = angle * polynomial(square, [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
    (sine, polynomial(square, [1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]))
}

#[inline(always)]
fn choose(mask: f32x4, yes: f32x4, no: f32x4) -> f32x4 {
    (mask & yes) | (!mask & no)
}

#[inline(always)]
fn is_positive_and_normal(x: f32x4) -> f32x4 {
    x.simd_ge(f32x4::splat(f32::MIN_POSITIVE)) & x.simd_le(f32x4::splat(f32::MAX))
}

#[inline(always)]
fn is_within_exp_range(x: f32x4) -> f32x4 {
    x.abs().simd_le(f32x4::splat(EXP_RANGE))
}

/// Applies a function of four lanes, which also gives a mask of the lanes that it can answer.
///
/// `rare` answers the others afterwards, so that the main loop has no branch.
#[inline(always)]
fn by_lanes(
    arguments: &[f32],
    results: &mut [f32],
    function: impl Fn(f32x4) -> (f32x4, f32x4),
    rare: &dyn Fn(f32) -> f32,
) {
    // A lane that was not answered has every bit set, which is a NaN.
    let mut unanswered = f32x4::ZERO;
    let mut run = |quads: &[[f32; 4]], results: &mut [[f32; 4]]| {
        for (&quad, result) in quads.iter().zip(results) {
            let (values, is_answered) = function(quad.into());
            unanswered |= !is_answered;
            *result = (values | !is_answered).to_array();
        }
    };
    in_quads(arguments, results, &mut run);
    if unanswered.any() {
        mend(arguments, results, rare);
    }
}

type OnQuads<'a> = dyn FnMut(&[[f32; 4]], &mut [[f32; 4]]) + 'a;

/// Not inlined, so that `run` is compiled once for the whole quads and the last few values.
#[inline(never)]
fn in_quads(arguments: &[f32], results: &mut [f32], run: &mut OnQuads<'_>) {
    let ((quads, last), (results, last_results)) = (arguments.as_chunks::<4>(), results.as_chunks_mut::<4>());
    run(quads, results);
    if !last.is_empty() {
        let mut padded = [[0.0; 4]];
        run(&[std::array::from_fn(|lane| last[lane.min(last.len() - 1)])], &mut padded);
        last_results.copy_from_slice(&padded[0][..last.len()]);
    }
}

#[cold]
fn mend(arguments: &[f32], results: &mut [f32], rare: &dyn Fn(f32) -> f32) {
    let unanswered = results.iter_mut().zip(arguments).filter(|(result, _)| result.is_nan());
    unanswered.for_each(|(result, &argument)| *result = rare(argument));
}

pub fn exponentials(arguments: &[f32], results: &mut [f32]) {
    // Masked scores are common, and vanish whatever their size.
    let lanes = |x: f32x4| (exp(x) & is_within_exp_range(x), is_within_exp_range(x) | x.simd_lt(f32x4::splat(-104.0)));
    by_lanes(arguments, results, lanes, &libm::expf);
}

pub fn logarithms(arguments: &[f32], results: &mut [f32]) {
    by_lanes(arguments, results, |x| (ln(x), is_positive_and_normal(x)), &libm::logf);
}

pub fn sigmoids(arguments: &[f32], results: &mut [f32]) {
    let lanes = |x: f32x4| {
        let ratio = exp(-x.fast_min(f32x4::splat(EXP_RANGE)));
        (f32x4::ONE / (ratio + 1.0), x.simd_ge(f32x4::splat(-EXP_RANGE)))
    };
    // So far below zero, 1 + exp(x) is 1.
    by_lanes(arguments, results, lanes, &libm::expf);
}

// The polynomials below are least-squares fits at Chebyshev points.

pub fn hyperbolic_tangents(arguments: &[f32], results: &mut [f32]) {
    // (tanh(x) / x − 1) / x² in terms of x², up to 0.625².
    const NEAR: [f32; 5] = [-0.0057657915, 0.020700052, -0.05376117, 0.13331749, -0.33333296];
    let lanes = |x: f32x4| {
        let size = x.abs();
        let near = size + size * (x * x * polynomial(x * x, NEAR));
        let far = f32x4::ONE - f32x4::splat(2.0) / (exp(size.fast_min(f32x4::splat(10.0)) * 2.0) + 1.0);
        (choose(size.simd_lt(f32x4::splat(0.625)), near, far).copysign(x), size.simd_ge(f32x4::ZERO))
    };
    by_lanes(arguments, results, lanes, &|nan| nan);
}

pub fn error_functions(arguments: &[f32], results: &mut [f32]) {
    // erf(x) / x − 1 in terms of x², up to 1.
    const NEAR: [f32; 7] = [7.8824974e-5, -8.018855e-4, 5.189312e-3, -0.026854329, 0.11283597, -0.37612626, 0.12837917];
    // ln(1 − erf(x)) in terms of x − 1, up to 4, where erf rounds to 1.
    const FAR: [f32; 7] = [1.8655171e-4, -1.8296357e-3, 9.895253e-3, -0.041503053, -0.8431178, -2.6389668, -1.8496056];
    let lanes = |x: f32x4| {
        let near = x + x * polynomial(x * x, NEAR);
        let far = f32x4::ONE - exp(polynomial(x.abs().fast_min(f32x4::splat(4.0)) - 1.0, FAR));
        (choose(x.abs().simd_gt(f32x4::ONE), far.copysign(x), near), x.abs().simd_ge(f32x4::ZERO))
    };
    by_lanes(arguments, results, lanes, &|nan| nan);
}

/// Raises each base to one exponent. A result never depends on its neighbours.
pub fn powers(bases: &[f32], exponent: f32, powers: &mut [f32]) {
    match exponent {
        -1.0 => convert(bases, powers, |base| 1.0 / base),
        -0.75 => convert(bases, powers, |base| 1.0 / (base.sqrt() * base.sqrt().sqrt())),
        -0.5 => convert(bases, powers, |base| 1.0 / base.sqrt()),
        _ => {
            let lanes = |bases: f32x4| {
                let logarithm = ln(bases) * exponent;
                (exp(logarithm), is_positive_and_normal(bases) & is_within_exp_range(logarithm))
            };
            by_lanes(bases, powers, lanes, &|base| libm::powf(base, exponent));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_match_float64_over_the_whole_range() {
        let ordinary = (-1260..1270).map(|tenths| 2f32.powf(tenths as f32 / 10.0));
        let bases: Vec<f32> = ordinary.chain([0.0, 1.0, -2.0, 1e-42, f32::INFINITY, f32::NAN]).collect();
        for exponent in [-3.0, -1.75, -1.0, -0.75, -0.6, -0.5, 0.0, 0.3, 2.0] {
            let mut found = vec![0.0; bases.len()];
            powers(&bases, exponent, &mut found);
            for (&base, found) in bases.iter().zip(found) {
                let expected = f64::from(base).powf(exponent.into()) as f32;
                // The logarithm's rounding error is magnified by its size.
                let tolerance = f32::EPSILON * (3.0 + 1.5 * expected.ln().abs()) * expected;
                let agrees =
                    found == expected || (found - expected).abs() <= tolerance || (found.is_nan() && expected.is_nan());
                assert!(agrees, "{base}^{exponent}: {found} against {expected}");
            }
        }
    }

    /// Holds a function to float64's within some units in the last place, on a sweep and at the extremes.
    fn check(function: fn(&[f32], &mut [f32]), exact: fn(f64) -> f64, units: u32) {
        let near = (-50_000..50_000).map(|step| step as f32 / 1e4);
        let far = (-11_000..11_000).map(|hundredths| hundredths as f32 / 100.0);
        let scales = (-1490..1280).map(|tenths| 2f32.powf(tenths as f32 / 10.0)).flat_map(|size| [size, -size]);
        let extremes = [f32::MIN, f32::MAX, f32::NEG_INFINITY, f32::INFINITY, f32::NAN, -0.0, 0.5];
        let arguments: Vec<f32> = near.chain(far).chain(scales).chain(extremes).collect();
        let mut found = vec![0.0; arguments.len()];
        function(&arguments, &mut found);
        for (&argument, found) in arguments.iter().zip(found) {
            let expected = exact(argument.into()) as f32;
            let agrees = found.to_bits().abs_diff(expected.to_bits()) <= units || (found.is_nan() && expected.is_nan());
            assert!(agrees, "at {argument}: {found} against {expected}");
            let mut alone = [0.0];
            function(&[argument], &mut alone);
            assert_eq!(alone[0].to_bits(), found.to_bits(), "at {argument}, without its neighbours");
        }
    }

    #[test]
    fn exponentials_match_float64() {
        check(exponentials, f64::exp, 1);
    }

    #[test]
    fn error_functions_match_float64() {
        check(error_functions, libm::erf, 1);
    }

    #[test]
    fn hyperbolic_tangents_match_float64() {
        check(hyperbolic_tangents, f64::tanh, 1);
    }

    #[test]
    fn sigmoids_match_float64() {
        check(sigmoids, |x| 1.0 / (1.0 + (-x).exp()), 2);
    }

    #[test]
    fn logarithms_match_float64() {
        check(logarithms, f64::ln, 3);
    }

    #[test]
    fn sine_and_cosine_are_good_to_the_last_places() {
        for step in -1000..=1000 {
            let angle = std::f32::consts::FRAC_PI_4 * step as f32 / 1000.0;
            let (sine, cosine) = sin_cos(f32x4::splat(angle));
            assert!((f64::from(sine.to_array()[0]) - f64::from(angle).sin()).abs() < 1.2e-7);
            assert!((f64::from(cosine.to_array()[0]) - f64::from(angle).cos()).abs() < 1.2e-7);
        }
    }
}
