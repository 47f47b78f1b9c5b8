//! A tensor's values on the host: little-endian, row-major bytes that clones share.

use bytes::Bytes;
use half::f16;
use ndarray::ArrayD;

use super::{DType, Element, Spec, float16};
use crate::error::{Result, ensure, refusal};

/// Elements converted at a time: few enough to stay in cache, enough to hide a call's cost.
pub const BLOCK_ELEMENTS: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub struct HostTensor {
    spec: Spec,
    bytes: Bytes,
    /// The float32 values that these were rounded from, which errors are measured against.
    unrounded: Option<Bytes>,
}

/// An empty buffer with room for `bytes`, if there is any. A failed allocation would end in a trap.
pub fn try_buffer(bytes: u64) -> Option<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(usize::try_from(bytes).ok()?).ok()?;
    Some(buffer)
}

impl Spec {
    /// An empty buffer with room for the elements.
    pub fn buffer(&self) -> Result<Vec<u8>> {
        let bytes = self.bytes();
        try_buffer(bytes).ok_or_else(|| refusal!(TooLarge, "there is no room for the {bytes} bytes of {self}"))
    }
}

fn append(bytes: &mut Vec<u8>, dtype: DType, values: &[f64]) {
    fn extend<T: Element>(bytes: &mut Vec<u8>, values: &[f64], convert: impl Fn(f64) -> T) {
        values.iter().for_each(|&value| bytes.extend_from_slice(bytemuck::bytes_of(&convert(value))));
    }
    match dtype {
        DType::Float16 => extend(bytes, values, float16::from_f64),
        DType::Float32 => extend(bytes, values, |value| value as f32),
        DType::Float64 => bytes.extend_from_slice(bytemuck::cast_slice(values)),
        DType::Int8 => extend(bytes, values, |value| value as i8),
        DType::Int16 => extend(bytes, values, |value| value as i16),
        DType::Int32 => extend(bytes, values, |value| value as i32),
        DType::Int64 => extend(bytes, values, |value| value as i64),
        DType::Uint8 => extend(bytes, values, |value| value as u8),
        DType::Uint16 => extend(bytes, values, |value| value as u16),
        DType::Uint32 => extend(bytes, values, |value| value as u32),
        DType::Uint64 => extend(bytes, values, |value| value as u64),
        DType::Bool => extend(bytes, values, |value| u8::from(value != 0.0)),
    }
}

impl HostTensor {
    pub fn new(spec: Spec, bytes: impl Into<Bytes>) -> Result<Self> {
        spec.check_limits()?;
        let bytes = bytes.into();
        let (expected, found) = (spec.bytes(), bytes.len() as u64);
        ensure!(found == expected, ShapeMismatch, "{spec} takes {expected} bytes, found {found}");
        Ok(Self { spec, bytes, unrounded: None })
    }

    /// Remembers the float32 tensor that this one is a rounding of.
    pub fn rounded_from(self, original: &Self) -> Self {
        debug_assert_eq!(original.spec, Spec::new(DType::Float32, self.spec.shape.clone()));
        Self { unrounded: Some(original.bytes.clone()), ..self }
    }

    pub fn unrounded(&self) -> Option<Self> {
        let bytes = self.unrounded.clone()?;
        Some(Self { spec: Spec::new(DType::Float32, self.spec.shape.clone()), bytes, unrounded: None })
    }

    pub fn from_elements<T: Element>(shape: &[u64], elements: &[T]) -> Result<Self> {
        Self::new(Spec::new(T::DTYPE, shape), bytemuck::cast_slice::<T, u8>(elements).to_vec())
    }

    /// Converts as Rust's `as` does: floats round to nearest, integers truncate and saturate.
    pub fn from_f64(spec: Spec, values: &[f64]) -> Result<Self> {
        let (expected, found) = (spec.elements(), values.len() as u64);
        ensure!(found == expected, ShapeMismatch, "{spec} takes {expected} values, found {found}");
        let mut bytes = Vec::with_capacity(spec.bytes() as usize);
        append(&mut bytes, spec.dtype, values);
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

    /// Fills `into` with the elements from `first` on, much faster than [`Self::value`] would.
    pub fn read(&self, first: usize, into: &mut [f64]) {
        let bytes = &self.bytes[first * self.spec.dtype.bytes() as usize..];
        match self.spec.dtype {
            DType::Float16 => {
                const RUN: usize = 256;
                let mut floats = [0f32; RUN];
                for (into, bytes) in into.chunks_mut(RUN).zip(bytes.chunks(2 * RUN)) {
                    float16::widen_bytes(bytes, &mut floats[..bytes.len() / 2]);
                    into.iter_mut().zip(floats).for_each(|(value, float)| *value = float.into());
                }
            }
            DType::Float32 => {
                let floats = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
                into.iter_mut().zip(floats).for_each(|(value, float)| *value = float.into());
            }
            DType::Float64 => {
                let length = size_of_val(into);
                bytemuck::cast_slice_mut(into).copy_from_slice(&bytes[..length]);
            }
            _ => into.iter_mut().zip(first..).for_each(|(value, index)| *value = self.value(index)),
        }
    }

    /// Visits the elements a block at a time, each block with the flat index of its first.
    pub fn for_each_block(&self, mut visit: impl FnMut(usize, &mut [f64])) {
        let count = self.spec.elements() as usize;
        let mut block = vec![0.0; count.min(BLOCK_ELEMENTS)];
        for first in (0..count).step_by(BLOCK_ELEMENTS) {
            let block = &mut block[..BLOCK_ELEMENTS.min(count - first)];
            self.read(first, block);
            visit(first, block);
        }
    }

    /// The values in another type, after `change` has had each block as [`Self::for_each_block`] gives it.
    pub fn convert(&self, dtype: DType, mut change: impl FnMut(usize, &mut [f64])) -> Result<Self> {
        let spec = Spec::new(dtype, self.spec.shape.clone());
        let mut bytes = spec.buffer()?;
        self.for_each_block(|first, block| {
            change(first, block);
            append(&mut bytes, dtype, block);
        });
        Self::new(spec, bytes)
    }

    pub fn to_array(&self) -> Result<ArrayD<f64>> {
        let shape: Vec<usize> = self.spec.shape.iter().map(|&size| size as usize).collect();
        ArrayD::from_shape_vec(shape, self.values().collect())
            .map_err(|error| refusal!(TooLarge, "{} cannot be held as an array: {error}", self.spec))
    }
}
