//! Made-up values for a tensor, for running a graph that has no data of its own.
//!
//! These are drawn on the host and have nothing to do with the random ops.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;
use ts_rs::TS;

use crate::error::{Result, ensure};
use crate::tensor::{HostTensor, Spec};

/// Values are made as float64 and converted a block at a time.
const BLOCK_ELEMENTS: u64 = 4096;

/// An integer type takes the nearest value that it can hold.
#[derive(Debug, Clone, Copy, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Recipe {
    /// By default mean 0, std 1 and seed 0.
    #[ts(optional_fields)]
    Normal {
        mean: Option<f64>,
        std: Option<f64>,
        seed: Option<u64>,
    },
    /// By default from 0 to 1. For an integer type, both ends are included.
    #[ts(optional_fields)]
    Uniform {
        low: Option<f64>,
        high: Option<f64>,
        seed: Option<u64>,
    },
    /// `start + step * index`; by default 0, 1, 2, ….
    #[ts(optional_fields)]
    Ramp {
        start: Option<f64>,
        step: Option<f64>,
    },
    Constant {
        value: f64,
    },
}

impl Recipe {
    pub fn generate(self, spec: Spec) -> Result<HostTensor> {
        let generator = |seed: Option<u64>| Xoshiro256PlusPlus::seed_from_u64(seed.unwrap_or(0));
        match self {
            Self::Normal { mean, std, seed } => {
                let (mean, std, mut random) = (mean.unwrap_or(0.0), std.unwrap_or(1.0), generator(seed));
                ensure!(std >= 0.0, InvalidOption, "std must be at least 0, found {std}");
                // Box and Muller's method gives two samples at a time.
                let mut spare = None;
                fill(spec, |_| {
                    let sample = spare.take().unwrap_or_else(|| {
                        let radius = (-2.0 * libm::log(1.0 - random.random::<f64>())).sqrt();
                        let (sin, cos) = libm::sincos(std::f64::consts::TAU * random.random::<f64>());
                        spare = Some(radius * sin);
                        radius * cos
                    });
                    mean + std * sample
                })
            }
            Self::Uniform { low, high, seed } => {
                let (low, high, mut random) = (low.unwrap_or(0.0), high.unwrap_or(1.0), generator(seed));
                ensure!(low <= high, InvalidOption, "low must not exceed high, found {low} and {high}");
                if spec.dtype.is_float() {
                    return fill(spec, |_| low + (high - low) * random.random::<f64>());
                }
                let (first, count) = (low.ceil(), high.floor() - low.ceil() + 1.0);
                ensure!(count >= 1.0, InvalidOption, "no whole number lies between {low} and {high}");
                fill(spec, |_| first + (count * random.random::<f64>()).floor())
            }
            Self::Ramp { start, step } => fill(spec, |index| start.unwrap_or(0.0) + step.unwrap_or(1.0) * index as f64),
            Self::Constant { value } => fill(spec, |_| value),
        }
    }
}

fn fill(spec: Spec, mut value: impl FnMut(u64) -> f64) -> Result<HostTensor> {
    spec.check_limits()?;
    let mut bytes = spec.buffer()?;
    let (count, is_float) = (spec.elements(), spec.dtype.is_float());
    for first in (0..count).step_by(BLOCK_ELEMENTS as usize) {
        let mut block = vec![0.0; BLOCK_ELEMENTS.min(count - first) as usize];
        (first..).zip(&mut block).for_each(|(index, slot)| *slot = value(index));
        if !is_float {
            block.iter_mut().for_each(|slot| *slot = slot.round());
        }
        bytes.extend_from_slice(HostTensor::from_f64(Spec::new(spec.dtype, [block.len() as u64]), &block)?.bytes());
    }
    HostTensor::new(spec, bytes)
}
