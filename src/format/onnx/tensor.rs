//! ONNX's element types, and the several ways in which a `TensorProto` holds its values.

use bytes::Bytes;
use prost::Message;

use super::census;
use super::proto::TensorProto;
use crate::error::{Error, Result, bail, ensure, refusal};
use crate::format::options::{LoadOptions, raw_tensor};
use crate::tensor::{DType, HostTensor, Spec};

/// `TensorProto.DataType`, from code 1 on.
const TYPES: [(&str, Option<DType>); 16] = [
    ("FLOAT", Some(DType::Float32)),
    ("UINT8", Some(DType::Uint8)),
    ("INT8", Some(DType::Int8)),
    ("UINT16", Some(DType::Uint16)),
    ("INT16", Some(DType::Int16)),
    ("INT32", Some(DType::Int32)),
    ("INT64", Some(DType::Int64)),
    ("STRING", None),
    ("BOOL", Some(DType::Bool)),
    ("FLOAT16", Some(DType::Float16)),
    ("DOUBLE", Some(DType::Float64)),
    ("UINT32", Some(DType::Uint32)),
    ("UINT64", Some(DType::Uint64)),
    ("COMPLEX64", None),
    ("COMPLEX128", None),
    ("BFLOAT16", Some(DType::Float32)),
];
pub const BFLOAT16: i32 = 16;
const LOCATION_EXTERNAL: i32 = 1;

pub fn dtype_of_code(code: i64) -> Result<DType> {
    ensure!(code > 0, InvalidFile, "the element type is missing");
    match usize::try_from(code - 1).ok().and_then(|index| TYPES.get(index)) {
        Some((name, _)) => dtype_of_name(name),
        None => bail!(Unsupported, "ONNX's element type {code} is not supported"),
    }
}

pub fn dtype_of_name(name: &str) -> Result<DType> {
    let dtype = TYPES.iter().find(|(known, _)| *known == name).and_then(|(_, dtype)| *dtype);
    dtype.ok_or_else(|| refusal!(Unsupported, "ONNX's element type {name} is not supported"))
}

pub fn read_tensor(bytes: &Bytes) -> Result<HostTensor> {
    census::check_limits(census::Message::Tensor, bytes)?;
    let unknown = "the file is neither a .npy file nor an ONNX TensorProto";
    let proto = TensorProto::decode(bytes.clone()).map_err(|error| refusal!(InvalidFile, "{unknown}: {error}"))?;
    ensure!(proto.data_type != 0, InvalidFile, "{unknown}: it gives no element type");
    let values = proto.values(&LoadOptions::default())?;
    values.ok_or_else(|| refusal!(MissingData, "the tensor's values lie in another file"))
}

impl TensorProto {
    pub fn spec(&self) -> Result<Spec> {
        let shape: Option<Vec<u64>> = self.dims.iter().map(|&size| u64::try_from(size).ok()).collect();
        let shape = shape.ok_or_else(|| refusal!(InvalidFile, "the shape has a negative size"))?;
        let spec = Spec::new(dtype_of_code(self.data_type.into())?, shape);
        spec.check_limits()?;
        Ok(spec)
    }

    fn external_entry(&self, key: &str) -> Option<&str> {
        self.external_data.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
    }

    fn external_number(&self, key: &str) -> Result<Option<u64>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| refusal!(InvalidFile, "the external data's {key} is \"{text}\", not a byte count"))
        };
        self.external_entry(key).map(parse).transpose()
    }

    pub fn external_file(&self) -> Option<&str> {
        self.external_entry("location").filter(|_| self.data_location == LOCATION_EXTERNAL)
    }

    /// The values, or `None` if they lie in a file that was not given.
    pub fn values(&self, options: &LoadOptions) -> Result<Option<HostTensor>> {
        let spec = self.spec()?;
        if self.data_type != BFLOAT16 {
            return self.stored_values(spec, options);
        }
        let Some(halves) = self.stored_values(Spec::new(DType::Uint16, spec.shape.clone()), options)? else {
            return Ok(None);
        };
        let mut bytes = spec.buffer()?;
        // A bfloat16 is the upper half of a float32.
        halves.bytes().as_chunks().0.iter().for_each(|&[low, high]| bytes.extend([0, 0, low, high]));
        HostTensor::new(spec, bytes).map(Some)
    }

    fn stored_values(&self, spec: Spec, options: &LoadOptions) -> Result<Option<HostTensor>> {
        if let Some(file) = self.external_file() {
            let (expected, length) =
                (spec.bytes(), self.external_number("length")?.filter(|&length| length > 0).unwrap_or(spec.bytes()));
            ensure!(
                length == expected,
                InvalidFile,
                "{spec} takes {expected} bytes, but its length in \"{file}\" is {length}"
            );
            return options.external(file, self.external_number("offset")?.unwrap_or(0), &spec);
        }
        let bytes = if self.raw_data.is_empty() { self.listed_bytes(spec.dtype) } else { self.raw_data.clone() };
        let damaged = |error: Error| refusal!(InvalidFile, "{error}");
        raw_tensor(spec, bytes).map(Some).map_err(damaged)
    }

    /// Narrow types are listed in a wider field, float16 as its bits.
    fn listed_bytes(&self, dtype: DType) -> Bytes {
        fn low_bytes<T: bytemuck::Pod>(values: &[T], dtype: DType) -> Bytes {
            values.iter().flat_map(|value| &bytemuck::bytes_of(value)[..dtype.bytes() as usize]).copied().collect()
        }
        match dtype {
            DType::Float32 => low_bytes(&self.float_data, dtype),
            DType::Float64 => low_bytes(&self.double_data, dtype),
            DType::Int64 => low_bytes(&self.int64_data, dtype),
            DType::Uint32 | DType::Uint64 => low_bytes(&self.uint64_data, dtype),
            _ => low_bytes(&self.int32_data, dtype),
        }
    }
}
