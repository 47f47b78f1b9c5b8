//! Random draws that depend on a seed and an element's index, never on its tile.
//!
//! Element `i` comes from word `i mod 4` of Philox's block at the counter (⌊i / 4⌋ as two words,
//! the distribution's stream, 0), keyed by the seed. These streams are stable between releases.

use std::f32::consts::FRAC_PI_4;

use bytemuck::{cast, cast_slice};
use wide::{f32x4, i32x4, u32x4};

use super::chunk::{CHUNK, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::math::{ln, sin_cos};
use super::number::{Number, convert};
use super::philox::philox;
use super::{Formula, Rate};
use crate::tensor::DType;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// Four counters of four words.
const GROUP: usize = 16;
const SET_SEED_CYCLES: u64 = 176;
const TWO_TO_MINUS_24: f32 = 1.0 / (1u32 << 24) as f32;
const TWO_TO_MINUS_31: f32 = 1.0 / (1u32 << 31) as f32;

/// The value is the number of the stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    /// Multiples of 2^-24 in [0, 1).
    Uniform = 0,
    /// Mean 0 and variance 1, by the Box–Muller transform.
    Normal = 1,
    /// Whole 32-bit words, for integers.
    Words = 2,
    /// Whole 32-bit words, for new seeds.
    Seeds = 3,
}

/// A map whose formula is supplied with draws. Its two inputs are the words of the seed.
pub struct Random {
    pub distribution: Distribution,
    /// In float arithmetic for uniform and normal draws, and unsigned for words.
    pub formula: Formula,
}

#[inline]
fn box_muller(for_radius: u32x4, for_angle: u32x4) -> [f32x4; 2] {
    let uniform = (cast::<_, i32x4>(for_radius >> 1u32).round_float() + 0.5) * TWO_TO_MINUS_31;
    let radius = (ln(uniform) * -2.0).abs().sqrt();
    // The low 30 bits give an angle within a quarter turn; the top two say which quarter.
    let bits: i32x4 = cast(for_angle);
    let (sine, cosine) = sin_cos((bits << 2u32).round_float() * (FRAC_PI_4 * TWO_TO_MINUS_31));
    let (sine, cosine): (i32x4, i32x4) = (cast(sine), cast(cosine));
    let (swap, sign) = ((sine ^ cosine) & ((bits << 1u32) >> 31u32), bits & i32x4::splat(i32::MIN));
    [cosine, sine].map(|part| radius * cast::<_, f32x4>(part ^ swap ^ sign))
}

impl Distribution {
    /// The draws from index `group × 16` on: the bits of floats, or whole words.
    #[inline]
    fn group(self, seed: [u32; 2], group: u64) -> [u32; GROUP] {
        let first = group * 4;
        let low = u32x4::splat(first as u32) + u32x4::from([0, 1, 2, 3]);
        let words = philox([low, u32x4::splat((first >> 32) as u32), u32x4::splat(self as u32), u32x4::ZERO], seed);
        let draws: [f32x4; 4] = match self {
            Self::Uniform => words.map(|word| cast::<_, i32x4>(word >> 8u32).round_float() * TWO_TO_MINUS_24),
            Self::Normal => cast([box_muller(words[0], words[1]), box_muller(words[2], words[3])]),
            Self::Words | Self::Seeds => cast(words),
        };
        cast(f32x4::transpose(draws))
    }

    /// Fills `draws` from consecutive indices.
    fn draw<T>(self, seed: [u32; 2], first: u64, draws: &mut [T], from_bits: impl Fn(u32) -> T) {
        let (mut group, skipped) = (first / GROUP as u64, (first % GROUP as u64) as usize);
        let (head, rest) = draws.split_at_mut(((GROUP - skipped) % GROUP).min(draws.len()));
        if skipped > 0 {
            convert(&self.group(seed, group)[skipped..], head, &from_bits);
            group += 1;
        }
        for (group, draws) in (group..).zip(rest.chunks_mut(GROUP)) {
            convert(&self.group(seed, group), draws, &from_bits);
        }
    }
}

impl Random {
    fn generate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context, from_bits: impl Fn(u32) -> T) {
        with_scratch::<T>(context, CHUNK + self.formula.scratch_elements(), |scratch, context| {
            let (draws, scratch) = scratch.split_at_mut(CHUNK);
            let mut evaluator = Evaluator::new(&self.formula, scratch);
            for_each_chunk(&task.regions, CHUNK, |chunk| {
                let seed = [0, 1].map(|word| cast_slice::<u8, u32>(memory)[chunk.patch(word).start as usize]);
                let draws = &mut draws[..chunk.elements()];
                let run = if chunk.region.index.strides.last() == Some(&1) { chunk.columns } else { 1 };
                for (number, draws) in draws.chunks_mut(run).enumerate() {
                    self.distribution.draw(seed, chunk.index(number * run), draws, &from_bits);
                }
                evaluator.map(memory, chunk, draws, context);
            });
        });
    }
}

impl Vertex for Random {
    fn name(&self) -> String {
        format!("random_{:?}<{}>", self.distribution, self.formula.dtype).to_lowercase()
    }

    /// The hardware's generator gives a vector in four cycles.
    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let per_element = 4.0 / Rate::vector_width(self.formula.dtype);
        Rate { setup: SET_SEED_CYCLES + 16, per_box: 20, per_element }.cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        // A sample depends on its seed and its index alone.
        context.dither = None;
        match self.formula.dtype.arithmetic() {
            DType::Float32 => self.generate(memory, task, context, f32::from_bits),
            DType::Float64 => self.generate(memory, task, context, |bits| f64::from(f32::from_bits(bits))),
            _ => self.generate(memory, task, context, u64::from),
        }
    }
}
