//! A tensor's values in a few figures.

use serde::Serialize;
use ts_rs::TS;

use crate::error::{Result, ensure};
use crate::tensor::HostTensor;

const MAX_BINS: usize = 1 << 16;

/// `min`, `max`, `mean`, `std` and `histogram` cover the finite values; with none, the four are NaN.
#[derive(Debug, Serialize, TS)]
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
}

pub(super) fn finite_range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let widen = |[low, high]: [f64; 2], value: f64| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    };
    let range = values.filter(|value| value.is_finite()).fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    range[0].is_finite().then_some(range)
}

/// Which of `count` equal shares of a range holds a value. Outliers go to the ends.
pub(super) fn share_of(value: f64, [low, high]: [f64; 2], count: usize) -> usize {
    // Halved, so that the widest range of float64 does not overflow.
    let fraction = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
    if fraction.is_nan() { count / 2 } else { ((fraction * count as f64) as usize).min(count - 1) }
}

impl Statistics {
    pub fn of(tensor: &HostTensor, bins: usize) -> Result<Self> {
        ensure!((1..=MAX_BINS).contains(&bins), InvalidOption, "bins must be from 1 to {MAX_BINS}, found {bins}");
        let [min, max] = finite_range(tensor.values()).unwrap_or([f64::NAN; 2]);
        // Sums are kept in units of the largest value, so that they cannot overflow.
        let unit = min.abs().max(max.abs()).max(f64::MIN_POSITIVE);
        let (mut nans, mut infinities, mut zeros, mut sum) = (0, 0, 0, 0.0);
        let mut histogram = vec![0; bins];
        for value in tensor.values() {
            nans += u64::from(value.is_nan());
            infinities += u64::from(value.is_infinite());
            zeros += u64::from(value == 0.0);
            if value.is_finite() {
                sum += value / unit;
                histogram[share_of(value, [min, max], bins)] += 1;
            }
        }
        let count = tensor.spec().elements();
        let finite = (count - nans - infinities) as f64;
        let mean = sum / finite;
        let squares: f64 =
            tensor.values().filter(|value| value.is_finite()).map(|value| (value / unit - mean).powi(2)).sum();
        let std = (squares / finite).sqrt() * unit;
        Ok(Self { count, min, max, mean: mean * unit, std, nans, infinities, zeros, histogram })
    }
}
