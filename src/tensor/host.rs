//! A tensor's values on the host: little-endian, row-major bytes that clones share.

use bytes::Bytes;
use half::f16;
use ndarray::ArrayD;

use super::{DType, Element, Spec, float16};
use crate::error::{Result, ensure, refusal};

#[derive(Debug, Clone, PartialEq)]
pub struct HostTensor {
    spec: Spec,
    bytes: Bytes,
}

/// An empty buffer with room for `bytes`, if there is any. A failed allocation would end in a trap.
pub fn try_buffer(bytes: u64) -> Option<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(usize::try_from(bytes).ok()?).ok()?;
    Some(buffer)
}

impl HostTensor {
    pub fn new(spec: Spec, bytes: impl Into<Bytes>) -> Result<Self> {
        spec.check_limits()?;
        let bytes = bytes.into();
        let (expected, found) = (spec.bytes(), bytes.len() as u64);
        ensure!(found == expected, ShapeMismatch, "{spec} takes {expected} bytes, found {found}");
        Ok(Self { spec, bytes })
    }

    pub fn from_elements<T: Element>(shape: &[u64], elements: &[T]) -> Result<Self> {
        Self::new(Spec::new(T::DTYPE, shape), bytemuck::cast_slice::<T, u8>(elements).to_vec())
    }

    /// Converts as Rust's `as` does: floats round to nearest, integers truncate and saturate.
    pub fn from_f64(spec: Spec, values: &[f64]) -> Result<Self> {
        fn convert<T: Element>(values: &[f64], convert: impl Fn(f64) -> T) -> Vec<u8> {
            let mut bytes = Vec::with_capacity(values.len() * size_of::<T>());
            for &value in values {
                bytes.extend_from_slice(bytemuck::bytes_of(&convert(value)));
            }
            bytes
        }
        let (expected, found) = (spec.elements(), values.len() as u64);
        ensure!(found == expected, ShapeMismatch, "{spec} takes {expected} values, found {found}");
        let bytes = match spec.dtype {
            DType::Float16 => convert(values, float16::from_f64),
            DType::Float32 => convert(values, |value| value as f32),
            DType::Float64 => convert(values, |value| value),
            DType::Int8 => convert(values, |value| value as i8),
            DType::Int16 => convert(values, |value| value as i16),
            DType::Int32 => convert(values, |value| value as i32),
            DType::Int64 => convert(values, |value| value as i64),
            DType::Uint8 => convert(values, |value| value as u8),
            DType::Uint16 => convert(values, |value| value as u16),
            DType::Uint32 => convert(values, |value| value as u32),
            DType::Uint64 => convert(values, |value| value as u64),
            DType::Bool => convert(values, |value| u8::from(value != 0.0)),
        };
        Self::new(spec, bytes)
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The element at a flat index, which must be in range. 64-bit integers round above 2^53.
    pub fn value(&self, index: usize) -> f64 {
        fn read<T: Element>(bytes: &[u8], index: usize) -> T {
            bytemuck::pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
        }
        let bytes = &self.bytes[..];
        match self.spec.dtype {
            DType::Float16 => read::<f16>(bytes, index).into(),
            DType::Float32 => read::<f32>(bytes, index).into(),
            DType::Float64 => read(bytes, index),
            DType::Int8 => read::<i8>(bytes, index).into(),
            DType::Int16 => read::<i16>(bytes, index).into(),
            DType::Int32 => read::<i32>(bytes, index).into(),
            DType::Int64 => read::<i64>(bytes, index) as f64,
            DType::Uint8 | DType::Bool => bytes[index].into(),
            DType::Uint16 => read::<u16>(bytes, index).into(),
            DType::Uint32 => read::<u32>(bytes, index).into(),
            DType::Uint64 => read::<u64>(bytes, index) as f64,
        }
    }

    /// Every element in row-major order, as [`Self::value`] gives it.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        (0..self.spec.elements() as usize).map(|index| self.value(index))
    }

    pub fn to_array(&self) -> Result<ArrayD<f64>> {
        let shape: Vec<usize> = self.spec.shape.iter().map(|&size| size as usize).collect();
        ArrayD::from_shape_vec(shape, self.values().collect())
            .map_err(|error| refusal!(TooLarge, "{} cannot be held as an array: {error}", self.spec))
    }
}
