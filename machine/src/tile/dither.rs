//! Stochastic rounding to float16. Each draw is a hash of where and what is rounded, so that a probe
//! which computes a value again sees the same one.

use crate::tensor::float16;

/// The key of a family of draws.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dither(u64);

impl Dither {
    pub fn new(seed: u32) -> Self {
        Self(0).at(seed.into())
    }

    /// An independent family for each place. The mixing is SplitMix64's.
    #[must_use]
    pub fn at(self, place: u64) -> Self {
        let bits = (self.0 ^ place).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ (bits >> 31))
    }

    /// One of the two halves around `value`, which is their mean.
    pub fn round(self, value: f64) -> f64 {
        float16::round_by_chance(value, (self.at(value.to_bits()).0 >> 32) as u32)
    }
}
