//! How far values lie from those of the float64 run.

use serde::Deserialize;
use ts_rs::TS;

use crate::error::Result;
use crate::tensor::{BLOCK_ELEMENTS, DType, FloatFormat, HostTensor};

/// Below this share of a tensor's largest magnitude, a float64 value may be rounding noise around zero.
const FLOAT64_NOISE: f64 = 1e-13;

/// What there is to know of each element.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Quantity {
    #[default]
    Values,
    /// The values of the float64 run.
    Reference,
    Absolute,
    Relative,
    /// The error in units of the last place of the tensor's type.
    Ulps,
}

/// Infinite if only one of the two is finite, or if they are not finite in different ways.
pub fn distance(value: f64, reference: f64) -> f64 {
    match (value - reference).abs() {
        distance if distance.is_finite() => distance,
        _ if value == reference || (value.is_nan() && reference.is_nan()) => 0.0,
        _ => f64::INFINITY,
    }
}

/// Not `f64::max`, which is a call in WebAssembly.
fn larger_if_finite(largest: f64, value: f64) -> f64 {
    if value.abs() > largest && value.is_finite() { value.abs() } else { largest }
}

fn in_ulps(distance: f64, reference: f64, format: Option<FloatFormat>) -> f64 {
    format.filter(|_| reference.is_finite()).map_or(distance, |format| distance / format.ulp(reference.abs()))
}

impl Quantity {
    pub fn of(self, value: f64, reference: f64, format: Option<FloatFormat>) -> f64 {
        let distance = distance(value, reference);
        match self {
            Self::Values => value,
            Self::Reference => reference,
            Self::Absolute => distance,
            Self::Relative if distance == 0.0 || distance.is_infinite() => distance,
            // Against zero, any other value is wholly wrong.
            Self::Relative if reference == 0.0 => 1.0,
            Self::Relative => distance / reference.abs(),
            Self::Ulps => in_ulps(distance, reference, format),
        }
    }

    /// The quantity for each element, as float64.
    pub fn of_tensor(self, values: &HostTensor, reference: &HostTensor) -> Result<HostTensor> {
        let (format, mut exact) = (values.spec().dtype.float_format(), [0.0; BLOCK_ELEMENTS]);
        values.convert(DType::Float64, |first, block| {
            reference.read(first, &mut exact[..block.len()]);
            block.iter_mut().zip(exact).for_each(|(value, exact)| *value = self.of(*value, exact, format));
        })
    }
}

/// One element, with its float64 value if there is one.
#[derive(Debug, Clone, Copy)]
pub struct Witness {
    pub index: u64,
    pub value: f64,
    pub reference: Option<f64>,
}

/// What a precision run keeps of every tensor.
#[derive(Debug, Clone, Default)]
pub struct Deviation {
    /// The largest finite magnitude.
    pub largest: f64,
    pub nans: u64,
    pub infinities: u64,
    /// Zeros that are not zero in float64, but too small for the type.
    pub underflows: u64,
    /// Elements whose float64 value is too large for the type, and the first of them.
    /// Without a float64 run, those at the type's limit or infinite.
    pub beyond: u64,
    pub first_beyond: Option<Witness>,
    pub first_non_finite: Option<Witness>,
    /// The element that is furthest from float64. The figures below need that run too.
    pub worst: Option<Witness>,
    pub absolute: f64,
    pub ulps: f64,
    pub largest_reference: f64,
}

impl Deviation {
    pub fn of(values: &HostTensor, reference: Option<&HostTensor>) -> Self {
        let (dtype, mut found) = (values.spec().dtype, Self::default());
        let format = dtype.float_format();
        let limit = format.map_or(f64::INFINITY, |format| format.largest);
        let (mut exact, mut flushed) = ([0.0; BLOCK_ELEMENTS], Vec::new());
        values.for_each_block(|first, block| {
            reference.inspect(|reference| reference.read(first, &mut exact[..block.len()]));
            let (mut largest, mut largest_reference) = (found.largest, found.largest_reference);
            let (mut absolute, mut ulps) = (found.absolute, found.ulps);
            for (position, (&value, &exact)) in block.iter().zip(&exact).enumerate() {
                let witness =
                    || Witness { index: (first + position) as u64, value, reference: reference.map(|_| exact) };
                largest = larger_if_finite(largest, value);
                if value.abs() >= limit || value.is_nan() {
                    found.count_extreme(witness(), dtype);
                }
                if reference.is_none() {
                    continue;
                }
                let distance = distance(value, exact);
                if distance > absolute {
                    (absolute, found.worst) = (distance, Some(witness()));
                }
                let in_ulps = in_ulps(distance, exact, format);
                ulps = if in_ulps > ulps { in_ulps } else { ulps };
                largest_reference = larger_if_finite(largest_reference, exact);
                if value == 0.0 && exact != 0.0 && format.is_some() && dtype.round(exact) == 0.0 {
                    flushed.push(exact.abs());
                }
            }
            (found.largest, found.largest_reference) = (largest, largest_reference);
            (found.absolute, found.ulps) = (absolute, ulps);
        });
        found.underflows =
            flushed.into_iter().filter(|&exact| exact > FLOAT64_NOISE * found.largest_reference).count() as u64;
        found
    }

    #[cold]
    fn count_extreme(&mut self, element: Witness, dtype: DType) {
        let Witness { value, reference, .. } = element;
        self.nans += u64::from(value.is_nan());
        self.infinities += u64::from(value.is_infinite());
        if !value.is_finite() {
            self.first_non_finite.get_or_insert(element);
        }
        if reference.map_or(!value.is_nan(), |exact| exact.is_finite() && dtype.round(exact).is_infinite()) {
            self.beyond += 1;
            self.first_beyond.get_or_insert(element);
        }
    }

    /// The largest error, as a share of the largest magnitude in float64.
    pub fn error(&self) -> f64 {
        match self.largest_reference {
            _ if self.absolute == 0.0 || self.absolute.is_infinite() => self.absolute,
            0.0 => 1.0,
            largest => self.absolute / largest,
        }
    }

    pub fn non_finite(&self) -> u64 {
        self.nans + self.infinities
    }
}
