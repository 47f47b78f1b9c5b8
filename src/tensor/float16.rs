//! Exact float16 conversion, eight elements at a time, with the IPU's ways to overflow.

use bytemuck::cast;
use half::f16;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use wide::{f32x4, i16x8, i32x4, u16x8};

/// What a finite value too large for float16 becomes. An infinity always stays one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Overflow {
    #[default]
    Infinity,
    Saturate,
    Nan,
}

/// How many values of a slice overflowed, and the position of the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Overflows {
    pub count: u64,
    pub first: usize,
}

const SIGN: u16 = 0x8000;
const EXPONENT_SHIFT: i32 = (127 - 15) << 23;
const SMALLEST_NORMAL: i32 = (127 - 14) << 23;
/// Halfway between 65504 and the next power of two: the least value that rounds out of range.
const OVERFLOW_THRESHOLD: f32 = 65520.0;

fn select(mask: i32x4, yes: i32x4, no: i32x4) -> i32x4 {
    (mask & yes) | (!mask & no)
}

/// Widens four halves that sit in the upper 16 bits of their lanes.
fn widen_lanes(bits: i32x4) -> f32x4 {
    let sign = bits & i32x4::splat(i32::MIN);
    let magnitude: i32x4 = (bits ^ sign) >> 3;
    let normal = magnitude + i32x4::splat(EXPONENT_SHIFT);
    let special = magnitude.simd_gt(i32x4::splat((0x7c00 << 13) - 1)) & i32x4::splat(EXPONENT_SHIFT);
    // A subnormal is read as a normal number with an implicit one, which is then taken off.
    let implicit_one = i32x4::splat(SMALLEST_NORMAL);
    let subnormal = cast::<_, f32x4>(magnitude + implicit_one) - cast::<_, f32x4>(implicit_one);
    cast(sign | select(magnitude.simd_lt(i32x4::splat(1 << 23)), cast(subnormal), normal + special))
}

/// Rounds four floats to halves, sign-extended. Lanes out of range are flagged in `beyond`.
fn narrow_lanes(values: f32x4, beyond: &mut i32x4) -> i32x4 {
    let bits: i32x4 = cast(values);
    let magnitude = bits & i32x4::splat(i32::MAX);
    *beyond |= magnitude.simd_gt(i32x4::splat(OVERFLOW_THRESHOLD.to_bits() as i32 - 1));
    let tie_to_even = (magnitude >> 13) & i32x4::splat(1);
    let normal = (magnitude + i32x4::splat(0xfff - EXPONENT_SHIFT) + tie_to_even) >> 13;
    // Next to 0.5 a float's last place is worth 2^-24, so the addition does the rounding.
    let half = f32x4::splat(0.5);
    let subnormal = cast::<_, i32x4>(cast::<_, f32x4>(magnitude) + half) - cast::<_, i32x4>(half);
    select(magnitude.simd_lt(i32x4::splat(SMALLEST_NORMAL)), subnormal, normal) | ((bits >> 16) & i32x4::splat(-0x8000))
}

/// Converts the bits of halves to floats. The slices must be equally long.
pub fn widen(halves: &[u16], floats: &mut [f32]) {
    let (halves, last_halves) = halves.as_chunks::<8>();
    let (floats, last_floats) = floats.as_chunks_mut::<8>();
    for (halves, floats) in halves.iter().zip(floats) {
        let halves = u16x8::from(*halves);
        let (low, high) = (u16x8::ZERO.interleave_low(halves), u16x8::ZERO.interleave_high(halves));
        *floats = cast([widen_lanes(cast(low)), widen_lanes(cast(high))]);
    }
    for (&half, float) in last_halves.iter().zip(last_floats) {
        *float = f16::from_bits(half).to_f32();
    }
}

/// Rounds floats to the bits of halves, ties to even. The slices must be equally long.
pub fn narrow(floats: &[f32], halves: &mut [u16], overflow: Overflow) -> Overflows {
    let mut beyond = i32x4::ZERO;
    let (whole_floats, _) = floats.as_chunks::<8>();
    for (floats, halves) in whole_floats.iter().zip(halves.as_chunks_mut::<8>().0) {
        let lanes = cast::<_, [f32x4; 2]>(*floats).map(|lanes| narrow_lanes(lanes, &mut beyond));
        *halves = cast(i16x8::from_i32x8_saturate(cast(lanes)));
    }
    let converted = whole_floats.len() * 8;
    let first_unsure = if beyond.any() { 0 } else { converted };
    let mut overflows = Overflows::default();
    for (position, (&float, half)) in floats.iter().zip(halves).enumerate().skip(first_unsure) {
        if float.abs() < OVERFLOW_THRESHOLD {
            if position >= converted {
                *half = f16::from_f32(float).to_bits();
            }
            continue;
        }
        let sign = if float < 0.0 { SIGN } else { 0 };
        *half = match overflow {
            _ if float.is_nan() => f16::NAN.to_bits(),
            Overflow::Saturate if float.is_finite() => sign | f16::MAX.to_bits(),
            Overflow::Nan if float.is_finite() => f16::NAN.to_bits(),
            _ => sign | f16::INFINITY.to_bits(),
        };
        if float.is_finite() {
            overflows.first = if overflows.count == 0 { position } else { overflows.first };
            overflows.count += 1;
        }
    }
    overflows
}

/// A float that rounds to the same half as `value` does, and is finite if `value` is.
///
/// Rounding to the odd neighbour keeps the evidence that a second rounding needs to break ties.
pub fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !value.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | 1)
}

/// The half above `value` in magnitude if `draw` falls within the share of the way there, and else the
/// one below. A value beyond the largest half is left as it is.
pub fn round_by_chance(value: f64, draw: u32) -> f64 {
    let magnitude = value.abs();
    if magnitude.is_nan() || magnitude >= f16::MAX.to_f64() {
        return value;
    }
    let binade = f64::from_bits(magnitude.to_bits() >> 52 << 52).max(f16::MIN_POSITIVE.to_f64());
    let spacing = binade * f16::EPSILON.to_f64();
    ((magnitude / spacing + f64::from(draw) / (1u64 << 32) as f64).floor() * spacing).copysign(value)
}

/// The nearest half, rounded once.
pub fn from_f64(value: f64) -> f16 {
    f16::from_f32(round_to_odd(value))
}
