//! Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", 2011), four
//! counters at a time.

use wide::u32x4;

const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
const ROUNDS: usize = 10;

/// Encrypts four counters. Entry `i` holds word `i` of each of them.
#[inline]
pub fn philox(mut words: [u32x4; 4], mut key: [u32; 2]) -> [u32x4; 4] {
    for _ in 0..ROUNDS {
        let (low_0, high_0) = words[0].mul_keep_low_high(u32x4::splat(MULTIPLIERS[0]));
        let (low_1, high_1) = words[2].mul_keep_low_high(u32x4::splat(MULTIPLIERS[1]));
        words = [high_1 ^ words[1] ^ u32x4::splat(key[0]), low_1, high_0 ^ words[3] ^ u32x4::splat(key[1]), low_0];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers published with Random123.
    #[test]
    fn matches_the_published_answers() {
        let cases = [
            ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
            ([u32::MAX; 4], [u32::MAX; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
            (
                [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
                [0xa409_3822, 0x299f_31d0],
                [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
            ),
        ];
        for (counter, key, expected) in cases {
            assert_eq!(philox(counter.map(u32x4::splat), key), expected.map(u32x4::splat));
        }
    }
}
