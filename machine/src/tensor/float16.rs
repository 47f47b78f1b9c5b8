//! Exact float16 conversion, eight elements at a time, with the IPU's ways to overflow.

use bytemuck::{cast, cast_slice, pod_collect_to_vec, try_cast_slice, try_cast_slice_mut};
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
const EXPONENT: i32 = 0x7f80_0000;
/// 2^-14, as the bits of a float.
const SMALLEST_NORMAL: i32 = (127 - 14) << 23;
/// Halfway between 65504 and the next power of two: the least value that rounds out of range.
const OVERFLOW_THRESHOLD: f32 = 65520.0;

/// Converts the bits of halves to floats. The slices must be equally long.
pub fn widen(halves: &[u16], floats: &mut [f32]) {
    let mut largest = i16x8::ZERO;
    let whole = halves.as_chunks::<8>().0;
    for (halves, floats) in whole.iter().zip(floats.as_chunks_mut::<8>().0) {
        let halves = u16x8::from(*halves);
        let (sign, magnitude) = (halves & u16x8::splat(SIGN), halves & u16x8::splat(!SIGN));
        largest = largest.max(cast(magnitude));
        let (low, high): (u16x8, u16x8) = (magnitude << 13, (magnitude >> 3) + u16x8::splat((127 - 15) << 7));
        let finish = |normal: u16x8, sign: u16x8| {
            // A subnormal was read with an implicit one. Taking that off makes it smaller, and any other larger.
            let normal: f32x4 = cast(normal);
            let subnormal = normal + normal - cast::<_, f32x4>(i32x4::splat(SMALLEST_NORMAL));
            cast::<_, i32x4>(normal).min(cast(subnormal)) | cast::<_, i32x4>(sign)
        };
        *floats = cast([
            finish(low.interleave_low(high), u16x8::ZERO.interleave_low(sign)),
            finish(low.interleave_high(high), u16x8::ZERO.interleave_high(sign)),
        ]);
    }
    let (converted, are_finite) = (whole.len() * 8, largest.simd_lt(i16x8::splat(0x7c00)).all());
    for (position, (&half, float)) in halves.iter().zip(floats).enumerate().skip(if are_finite { converted } else { 0 })
    {
        if position >= converted || !f16::from_bits(half).is_finite() {
            *float = f16::from_bits(half).to_f32();
        }
    }
}

/// As [`widen`], for halves that need not be aligned, as in a file.
pub fn widen_bytes(halves: &[u8], floats: &mut [f32]) {
    match try_cast_slice(halves) {
        Ok(halves) => widen(halves, floats),
        Err(_) => widen(&pod_collect_to_vec(halves), floats),
    }
}

/// Four floats on their way to halves.
struct Rounding {
    sign: i32x4,
    /// In a float's exponent field: how far the value is above the subnormal halves.
    binade: i32x4,
    /// A power of two whose last place is worth that of the half.
    offset: f32x4,
    /// The magnitude plus `offset`. That addition does the rounding.
    sum: f32x4,
}

impl Rounding {
    /// Raises `largest` to the bits of the magnitudes.
    #[inline(always)]
    fn of(values: [f32; 4], largest: &mut i32x4) -> Self {
        let bits: i32x4 = cast(values);
        let magnitude = bits & i32x4::splat(i32::MAX);
        *largest = (*largest).max(magnitude);
        let exponent: u16x8 = cast(bits & i32x4::splat(EXPONENT));
        let binade: i32x4 = cast(exponent.saturating_sub(cast(i32x4::splat(SMALLEST_NORMAL))));
        let offset: f32x4 = cast(binade + i32x4::splat(SMALLEST_NORMAL + (13 << 23)));
        Self { sign: bits ^ magnitude, binade, offset, sum: cast::<_, f32x4>(magnitude) + offset }
    }
}

fn are_in_range(largest: i32x4) -> bool {
    largest.simd_lt(i32x4::splat(OVERFLOW_THRESHOLD.to_bits() as i32)).all()
}

/// Rounds floats to the bits of halves, ties to even. The slices must be equally long.
pub fn narrow(floats: &[f32], halves: &mut [u16], overflow: Overflow) -> Overflows {
    let mut largest = i32x4::ZERO;
    let whole = floats.as_chunks::<8>().0;
    for (floats, halves) in whole.iter().zip(halves.as_chunks_mut::<8>().0) {
        let magnitudes = cast::<_, [[f32; 4]; 2]>(*floats).map(|values| {
            let Rounding { binade, offset, sum, .. } = Rounding::of(values, &mut largest);
            cast::<_, i32x4>(sum) - cast::<_, i32x4>(offset) + (binade >> 13)
        });
        // Saturating keeps the sign.
        let signs = i16x8::from_i32x8_saturate(cast(*floats)) & i16x8::splat(i16::MIN);
        *halves = cast(i16x8::from_i32x8_saturate(cast(magnitudes)) | signs);
    }
    mend(floats, whole.len() * 8, largest, overflow, &mut |position, half| halves[position] = half.to_bits())
}

/// As [`narrow`] with overflow to infinity, for halves that need not be aligned.
pub fn narrow_to_bytes(floats: &[f32], bytes: &mut [u8]) {
    if let Ok(halves) = try_cast_slice_mut(bytes) {
        narrow(floats, halves, Overflow::Infinity);
    } else {
        let mut halves = vec![0; floats.len()];
        narrow(floats, &mut halves, Overflow::Infinity);
        bytes.copy_from_slice(cast_slice(&halves));
    }
}

/// What [`narrow`] and then [`widen`] would make of floats.
pub fn round(floats: &[f32], rounded: &mut [f32], overflow: Overflow) -> Overflows {
    let mut largest = i32x4::ZERO;
    let whole = floats.as_chunks::<8>().0;
    for (floats, rounded) in whole.iter().zip(rounded.as_chunks_mut::<8>().0) {
        *rounded = cast(cast::<_, [[f32; 4]; 2]>(*floats).map(|values| {
            let Rounding { sign, offset, sum, .. } = Rounding::of(values, &mut largest);
            cast::<_, i32x4>(sum - offset) | sign
        }));
    }
    mend(floats, whole.len() * 8, largest, overflow, &mut |position, half| rounded[position] = half.to_f32())
}

/// Rounds one by one the floats from `converted` on, and those before it that are out of range.
fn mend(
    floats: &[f32],
    converted: usize,
    largest: i32x4,
    overflow: Overflow,
    set: &mut dyn FnMut(usize, f16),
) -> Overflows {
    let mut overflows = Overflows::default();
    for (position, &float) in floats.iter().enumerate().skip(if are_in_range(largest) { converted } else { 0 }) {
        if float.abs() < OVERFLOW_THRESHOLD {
            if position >= converted {
                set(position, f16::from_f32(float));
            }
            continue;
        }
        let signed = |half: f16| if float < 0.0 { -half } else { half };
        let half = match overflow {
            _ if float.is_nan() => f16::NAN,
            Overflow::Saturate if float.is_finite() => signed(f16::MAX),
            Overflow::Nan if float.is_finite() => f16::NAN,
            _ => signed(f16::INFINITY),
        };
        set(position, half);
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
