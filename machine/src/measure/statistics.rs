//! A tensor's values in a few figures.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::error::{Result, ensure};
use crate::tensor::HostTensor;

const MAX_BINS: usize = 1 << 16;

/// `min`, `max`, `mean`, `std` and `histogram` cover the finite values; with none, the four are NaN.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Statistics {
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// The population's standard deviation.
    pub std: f64,
    pub nans: u64,
    pub infinities: u64,
    pub zeros: u64,
    /// Counts in equal bins from `min` to `max`.
    pub histogram: Vec<u64>,
    /// Values at the largest that the float type holds.
    pub saturated: u64,
    pub subnormals: u64,
    /// The flat index of the first value that is not finite, or else of the largest magnitude.
    pub largest_index: Option<u64>,
    /// The least finite magnitude above zero, or NaN.
    pub least_magnitude: f64,
    pub first_exponent: i32,
    /// Entry i counts the magnitudes from 2^(firstExponent + i) up to twice that.
    pub by_exponent: Vec<u64>,
}

pub fn finite_range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let widen = |[low, high]: [f64; 2], value: f64| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    };
    let range = values.filter(|value| value.is_finite()).fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    range[0].is_finite().then_some(range)
}

/// Which of `count` equal shares of a range holds a value. Outliers go to the ends.
#[inline]
pub fn share_of(value: f64, [low, high]: [f64; 2], count: usize) -> usize {
    // Halved, so that the widest range of float64 does not overflow.
    let fraction = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
    if fraction.is_nan() { count / 2 } else { ((fraction * count as f64) as usize).min(count - 1) }
}

/// The power of two at or below a finite magnitude, counted from the least that float64 has.
fn octave(magnitude: f64) -> usize {
    match magnitude.to_bits() {
        subnormal @ ..0x10_0000_0000_0000 => subnormal.ilog2() as usize,
        bits => (bits >> 52) as usize + 51,
    }
}

impl Statistics {
    pub fn of(tensor: &HostTensor, bins: usize) -> Result<Self> {
        ensure!((1..=MAX_BINS).contains(&bins), InvalidOption, "bins must be from 1 to {MAX_BINS}, found {bins}");
        let mut found = Self::count(tensor);
        let Self { min, max, .. } = found;
        // Sums are kept in units of the largest value, so that they cannot overflow.
        let unit = min.abs().max(max.abs()).max(f64::MIN_POSITIVE);
        let finite = (found.count - found.nans - found.infinities) as f64;
        let (mut sum, mut squares) = (0.0, 0.0);
        found.histogram = vec![0; bins];
        for_each_finite(tensor, |value| {
            sum += value / unit;
            found.histogram[share_of(value, [min, max], bins)] += 1;
        });
        let mean = sum / finite;
        for_each_finite(tensor, |value| squares += (value / unit - mean).powi(2));
        Ok(Self { mean: mean * unit, std: (squares / finite).sqrt() * unit, ..found })
    }

    /// All that one pass can tell.
    fn count(tensor: &HostTensor) -> Self {
        let (limit, least_normal) =
            tensor.spec().dtype.float_format().map_or((f64::NAN, 0.0), |format| (format.largest, format.least_normal));
        let mut found = Self { count: tensor.spec().elements(), ..Self::default() };
        let (mut min, mut max, mut least, mut largest) = (f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY, -1.0);
        let mut octaves = vec![0; octave(f64::MAX) + 1];
        tensor.for_each_block(|first, block| {
            for (index, &value) in (first as u64..).zip(&*block) {
                let magnitude = if value.is_nan() { f64::INFINITY } else { value.abs() };
                if magnitude > largest {
                    (largest, found.largest_index) = (magnitude, Some(index));
                }
                if !value.is_finite() {
                    *if value.is_nan() { &mut found.nans } else { &mut found.infinities } += 1;
                    continue;
                }
                (min, max) = (if value < min { value } else { min }, if value > max { value } else { max });
                if magnitude == 0.0 {
                    found.zeros += 1;
                    continue;
                }
                least = if magnitude < least { magnitude } else { least };
                found.saturated += u64::from(magnitude == limit);
                found.subnormals += u64::from(magnitude < least_normal);
                octaves[octave(magnitude)] += 1;
            }
        });
        [found.min, found.max, found.least_magnitude] =
            [min, max, least].map(|x| if x.is_finite() { x } else { f64::NAN });
        if least.is_finite() {
            found.first_exponent = octave(least) as i32 - octave(1.0) as i32;
            found.by_exponent = octaves[octave(least)..=octave(min.abs().max(max.abs()))].to_vec();
        }
        found
    }
}

fn for_each_finite(tensor: &HostTensor, mut visit: impl FnMut(f64)) {
    tensor.for_each_block(|_, block| block.iter().copied().filter(|value| value.is_finite()).for_each(&mut visit));
}
