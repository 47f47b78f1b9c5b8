//! The element types of tensors.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::float16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum DType {
    Float16,
    Float32,
    Float64,
    Int8,
    Int16,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Bool,
}

#[derive(Debug, Clone, Copy)]
pub struct FloatFormat {
    pub largest: f64,
    pub least_normal: f64,
    /// The distance from 1 to the next value.
    pub epsilon: f64,
}

impl FloatFormat {
    /// The distance between neighbouring values at a magnitude: one unit in the last place.
    pub fn ulp(self, magnitude: f64) -> f64 {
        const EXPONENT_BITS: u64 = 0x7ff << 52;
        // On the bits, which order as the magnitudes do: clamping floats takes branches that no processor can predict.
        let within = magnitude.to_bits().max(self.least_normal.to_bits()).min(self.largest.to_bits());
        f64::from_bits(within & EXPONENT_BITS) * self.epsilon
    }
}

impl DType {
    pub const ALL: [Self; 12] = [
        Self::Float16,
        Self::Float32,
        Self::Float64,
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::Uint8,
        Self::Uint16,
        Self::Uint32,
        Self::Uint64,
        Self::Bool,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Float16 => "float16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Uint8 => "uint8",
            Self::Uint16 => "uint16",
            Self::Uint32 => "uint32",
            Self::Uint64 => "uint64",
            Self::Bool => "bool",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.name() == name)
    }

    /// Bytes in one element.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Int8 | Self::Uint8 | Self::Bool => 1,
            Self::Float16 | Self::Int16 | Self::Uint16 => 2,
            Self::Float32 | Self::Int32 | Self::Uint32 => 4,
            Self::Float64 | Self::Int64 | Self::Uint64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float16 | Self::Float32 | Self::Float64)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// The type that arithmetic on this one is carried out in.
    pub fn arithmetic(self) -> Self {
        match self {
            Self::Float16 | Self::Float32 => Self::Float32,
            Self::Float64 => Self::Float64,
            signed if signed.is_signed_integer() => Self::Int64,
            _ => Self::Uint64,
        }
    }

    /// The least and the greatest value, which for floats are infinite. 64-bit integers round outwards.
    pub fn range(self) -> [f64; 2] {
        let count = (1u128 << (8 * self.bytes())) as f64;
        match self {
            Self::Bool => [0.0, 1.0],
            float if float.is_float() => [f64::NEG_INFINITY, f64::INFINITY],
            signed if signed.is_signed_integer() => [-count / 2.0, count / 2.0 - 1.0],
            _ => [0.0, count - 1.0],
        }
    }

    /// The range and the digits of a float type.
    pub fn float_format(self) -> Option<FloatFormat> {
        let (largest, least_normal, epsilon) = match self {
            Self::Float16 => (f16::MAX.into(), f16::MIN_POSITIVE.into(), f16::EPSILON.into()),
            Self::Float32 => (f32::MAX.into(), f32::MIN_POSITIVE.into(), f32::EPSILON.into()),
            Self::Float64 => (f64::MAX, f64::MIN_POSITIVE, f64::EPSILON),
            _ => return None,
        };
        Some(FloatFormat { largest, least_normal, epsilon })
    }

    /// The nearest value of this float type. Other types leave the value as it is.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::Float16 => float16::from_f64(value).to_f64(),
            Self::Float32 => f64::from(value as f32),
            _ => value,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A Rust type that holds one element of a tensor.
pub trait Element: bytemuck::Pod {
    const DTYPE: DType;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {
        $(impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        })*
    };
}

elements!(
    f16 => Float16, f32 => Float32, f64 => Float64,
    i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64,
    u8 => Uint8, u16 => Uint16, u32 => Uint32, u64 => Uint64
);
