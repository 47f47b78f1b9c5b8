//! Elementary functions on four lanes, built from + − × ÷ and the square root alone.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use bytemuck::cast;
use wide::{f32x4, i32x4};

use super::number::convert;

/// `exp` stays among the normal numbers for arguments up to this size.
const EXP_RANGE: f32 = 80.0;

/// Horner's rule, from the highest coefficient down.
#[inline]
fn polynomial<const N: usize>(x: f32x4, coefficients: [f32; N]) -> f32x4 {
    coefficients[1..].iter().fold(f32x4::splat(coefficients[0]), |sum, &coefficient| sum * x + coefficient)
}

/// The logarithm of positive, normal numbers.
#[inline]
pub fn ln(x: f32x4) -> f32x4 {
    // x = m × 2^e with m between √½ and √2, and ln m = 2 atanh((m − 1) / (m + 1)).
    let exponent: i32x4 = (cast::<_, i32x4>(x) - i32x4::splat(FRAC_1_SQRT_2.to_bits() as i32)) >> 23;
    let mantissa: f32x4 = cast(cast::<_, i32x4>(x) - (exponent << 23));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(ratio * ratio, [2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
    exponent.round_float() * LN_2 + ratio * series
}

/// The exponential of arguments within [`EXP_RANGE`].
#[inline]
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

fn power_lanes(bases: [f32; 4], exponent: f32) -> [f32; 4] {
    let lanes = f32x4::from(bases);
    let logarithm = ln(lanes) * exponent;
    let is_plain = lanes.simd_ge(f32x4::splat(f32::MIN_POSITIVE))
        & lanes.simd_le(f32x4::splat(f32::MAX))
        & logarithm.abs().simd_le(f32x4::splat(EXP_RANGE));
    let mut powers = exp(logarithm).to_array();
    if !is_plain.all() {
        for lane in (0..4).filter(|lane| is_plain.to_bitmask() & (1 << lane) == 0) {
            powers[lane] = libm::powf(bases[lane], exponent);
        }
    }
    powers
}

fn exponential_lanes(arguments: [f32; 4]) -> [f32; 4] {
    let lanes = f32x4::from(arguments);
    // Masked scores are common, and vanish whatever their size.
    let (is_plain, vanishes) = (lanes.abs().simd_le(f32x4::splat(EXP_RANGE)), lanes.simd_lt(f32x4::splat(-104.0)));
    let (mut results, is_done) = ((exp(lanes) & is_plain).to_array(), is_plain | vanishes);
    if !is_done.all() {
        for lane in (0..4).filter(|lane| is_done.to_bitmask() & (1 << lane) == 0) {
            results[lane] = libm::expf(arguments[lane]);
        }
    }
    results
}

/// Both polynomials are least-squares fits at Chebyshev points.
fn erf_lanes(arguments: [f32; 4]) -> [f32; 4] {
    // erf(x) / x − 1 in terms of x², up to 1.
    const NEAR: [f32; 7] = [7.8824974e-5, -8.018855e-4, 5.189312e-3, -0.026854329, 0.11283597, -0.37612626, 0.12837917];
    // ln(1 − erf(x)) in terms of x − 1, up to 4, where erf rounds to 1.
    const FAR: [f32; 7] = [1.8655171e-4, -1.8296357e-3, 9.895253e-3, -0.041503053, -0.8431178, -2.6389668, -1.8496056];
    let x = f32x4::from(arguments);
    let near = x + x * polynomial(x * x, NEAR);
    let is_far = x.abs().simd_gt(f32x4::ONE);
    if is_far.none() {
        return near.to_array();
    }
    let far = f32x4::ONE - exp(polynomial(x.abs().fast_min(f32x4::splat(4.0)) - 1.0, FAR));
    ((is_far & far.copysign(x)) | (!is_far & near)).to_array()
}

/// Applies a function of four lanes, of which none depends on its neighbours.
fn by_lanes(arguments: &[f32], results: &mut [f32], function: impl Fn([f32; 4]) -> [f32; 4] + Copy) {
    let ((quads, last), (results, last_results)) = (arguments.as_chunks::<4>(), results.as_chunks_mut::<4>());
    convert(quads, results, function);
    convert(last, last_results, |argument| function([argument; 4])[0]);
}

pub fn exponentials(arguments: &[f32], results: &mut [f32]) {
    by_lanes(arguments, results, exponential_lanes);
}

pub fn error_functions(arguments: &[f32], results: &mut [f32]) {
    by_lanes(arguments, results, erf_lanes);
}

/// Raises each base to one exponent. A result never depends on its neighbours.
pub fn powers(bases: &[f32], exponent: f32, powers: &mut [f32]) {
    match exponent {
        -1.0 => convert(bases, powers, |base| 1.0 / base),
        -0.75 => convert(bases, powers, |base| 1.0 / (base.sqrt() * base.sqrt().sqrt())),
        -0.5 => convert(bases, powers, |base| 1.0 / base.sqrt()),
        _ => by_lanes(bases, powers, |bases| power_lanes(bases, exponent)),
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

    #[test]
    fn exponentials_match_float64_over_the_whole_range() {
        let ordinary = (-11_000..9000).map(|hundredths| hundredths as f32 / 100.0);
        let arguments: Vec<f32> =
            ordinary.chain([f32::MIN, f32::NEG_INFINITY, f32::INFINITY, f32::NAN, -0.0]).collect();
        let mut found = vec![0.0; arguments.len()];
        exponentials(&arguments, &mut found);
        for (&argument, found) in arguments.iter().zip(found) {
            let expected = f64::from(argument).exp() as f32;
            let agrees = found.to_bits().abs_diff(expected.to_bits()) <= 1 || (found.is_nan() && expected.is_nan());
            assert!(agrees, "exp({argument}): {found} against {expected}");
        }
    }

    #[test]
    fn error_functions_match_float64_over_the_whole_range() {
        let ordinary = (-50_000..50_000).map(|step| step as f32 / 1e4);
        let arguments: Vec<f32> = ordinary.chain([1e-30, -1e30, f32::NEG_INFINITY, f32::MAX, f32::NAN, -0.0]).collect();
        let mut found = vec![0.0; arguments.len()];
        error_functions(&arguments, &mut found);
        for (&argument, found) in arguments.iter().zip(found) {
            let expected = libm::erf(argument.into()) as f32;
            let agrees = found.to_bits().abs_diff(expected.to_bits()) <= 1 || (found.is_nan() && expected.is_nan());
            assert!(agrees, "erf({argument}): {found} against {expected}");
        }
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
