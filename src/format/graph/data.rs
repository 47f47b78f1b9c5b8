//! A tensor's `data`: a list of values, base64, or a reference to another file.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Result, bail, ensure, refusal};
use crate::format::options::{LoadOptions, raw_tensor};
use crate::graph::float_to_json;
use crate::tensor::{DType, HostTensor, Spec};
use crate::words::parse_float;

/// Longer lists are not for reading, and base64 is smaller and quicker.
const MOST_LISTED_VALUES: u64 = 1024;
/// Beyond this, JavaScript would round a JSON number.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Data {
    Values(Vec<Scalar>),
    Packed(Packed),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Packed {
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    external: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u64>,
}

/// One value, held exactly whatever the tensor's type turns out to be.
#[derive(Clone, Copy)]
pub enum Scalar {
    Float(f64),
    Signed(i64),
    Unsigned(u64),
}

impl Data {
    pub fn of(tensor: &HostTensor) -> Self {
        let count = tensor.spec().elements();
        if count > MOST_LISTED_VALUES {
            return Self::Packed(Packed { base64: Some(STANDARD.encode(tensor.bytes())), ..Packed::default() });
        }
        Self::Values((0..count as usize).map(|index| Scalar::at(tensor, index)).collect())
    }

    pub fn external(file: &str, offset: u64) -> Self {
        Self::Packed(Packed { base64: None, external: Some(file.to_owned()), offset: Some(offset) })
    }

    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Packed(packed) => packed.external.as_deref(),
            Self::Values(_) => None,
        }
    }

    /// The values, or `None` if they lie in a file that was not given.
    pub fn read(&self, spec: &Spec, options: &LoadOptions) -> Result<Option<HostTensor>> {
        match self {
            Self::Values(values) => from_values(spec, values).map(Some),
            Self::Packed(Packed { base64: Some(text), external: None, offset: None }) => {
                let bytes = STANDARD_PAD_INDIFFERENT.decode(text);
                let bytes = bytes.map_err(|error| refusal!(InvalidFile, "data is not valid base64: {error}"))?;
                raw_tensor(spec.clone(), bytes.into()).map(Some)
            }
            Self::Packed(Packed { base64: None, external: Some(file), offset: Some(offset) }) => {
                options.external(file, *offset, spec)
            }
            Self::Packed(Packed { base64: None, external: Some(file), offset: None }) => {
                options.external_file(file)?.map(|bytes| raw_tensor(spec.clone(), bytes.clone())).transpose()
            }
            Self::Packed(_) => bail!(InvalidFile, "data must hold either base64, or external with an optional offset"),
        }
    }
}

fn from_values(spec: &Spec, values: &[Scalar]) -> Result<HostTensor> {
    let (expected, found) = (spec.elements(), values.len() as u64);
    ensure!(found == expected, ShapeMismatch, "{spec} takes {expected} values, found {found}");
    let dtype = spec.dtype;
    if dtype.is_float() {
        let floats: Vec<f64> = values.iter().map(|value| value.to_f64()).collect();
        if let Some(index) = floats.iter().position(|&value| value.is_finite() && dtype.round(value).is_infinite()) {
            bail!(TypeMismatch, "data[{index}] is {:?}, which is too large for {dtype}", floats[index]);
        }
        return HostTensor::from_f64(spec.clone(), &floats);
    }
    let width = dtype.bytes() as usize;
    let (low, high) = match dtype {
        DType::Bool => (0, 1),
        _ if dtype.is_signed_integer() => (-1i128 << (8 * width - 1), (1 << (8 * width - 1)) - 1),
        _ => (0, (1 << (8 * width)) - 1),
    };
    let mut bytes = Vec::with_capacity(values.len() * width);
    for (index, value) in values.iter().enumerate() {
        let Some(integer) = value.to_integer().filter(|integer| (low..=high).contains(integer)) else {
            bail!(TypeMismatch, "data[{index}] is {value}, but {dtype} holds whole numbers from {low} to {high}");
        };
        bytes.extend_from_slice(&integer.to_le_bytes()[..width]);
    }
    HostTensor::new(spec.clone(), bytes)
}

impl Scalar {
    fn at(tensor: &HostTensor, index: usize) -> Self {
        let wide = || &tensor.bytes()[8 * index..][..8];
        let value = tensor.value(index);
        match tensor.spec().dtype {
            DType::Int64 => Self::Signed(bytemuck::pod_read_unaligned(wide())),
            DType::Uint64 => Self::Unsigned(bytemuck::pod_read_unaligned(wide())),
            DType::Float32 => {
                // 0.1 rather than 0.10000000149011612, where that reads back as the same float32.
                let short = parse_float(&(value as f32).to_string());
                Self::Float(short.filter(|&short| DType::Float32.round(short) == value).unwrap_or(value))
            }
            dtype if dtype.is_float() => Self::Float(value),
            _ => Self::Signed(value as i64),
        }
    }

    fn to_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Signed(value) => value as f64,
            Self::Unsigned(value) => value as f64,
        }
    }

    fn to_integer(self) -> Option<i128> {
        match self {
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
            Self::Signed(value) => Some(value.into()),
            Self::Unsigned(value) => Some(value.into()),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Signed(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
        }
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match *self {
            // JavaScript would write the number back as 0.
            Self::Float(value) if value == 0.0 && value.is_sign_negative() => serializer.serialize_str("-0"),
            Self::Float(value) => float_to_json(value).serialize(serializer),
            Self::Signed(value) if value.unsigned_abs() <= MAX_SAFE_INTEGER => serializer.serialize_i64(value),
            Self::Unsigned(value) if value <= MAX_SAFE_INTEGER => serializer.serialize_u64(value),
            _ => serializer.collect_str(self),
        }
    }
}

struct ScalarVisitor;

impl Visitor<'_> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, \"NaN\", \"Infinity\", \"-Infinity\" or an integer in quotes (the list is flat)")
    }

    fn visit_bool<E>(self, value: bool) -> std::result::Result<Scalar, E> {
        Ok(Scalar::Unsigned(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> std::result::Result<Scalar, E> {
        Ok(Scalar::Signed(value))
    }

    fn visit_u64<E>(self, value: u64) -> std::result::Result<Scalar, E> {
        Ok(Scalar::Unsigned(value))
    }

    fn visit_f64<E>(self, value: f64) -> std::result::Result<Scalar, E> {
        Ok(Scalar::Float(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> std::result::Result<Scalar, E> {
        let is_word = !text.contains(|letter: char| letter.is_ascii_digit());
        let scalar = if is_word || text == "-0" {
            parse_float(text).map(Scalar::Float)
        } else {
            text.parse().map(Scalar::Signed).or_else(|_| text.parse().map(Scalar::Unsigned)).ok()
        };
        scalar.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

/// Serde's untagged enums would hold a second copy of the list, and lose the place of a bad value.
struct DataVisitor;

impl<'de> Visitor<'de> for DataVisitor {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of values, {\"base64\": …} or {\"external\": …}")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> std::result::Result<Data, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Data::Values)
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> std::result::Result<Data, A::Error> {
        Packed::deserialize(MapAccessDeserializer::new(object)).map(Data::Packed)
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(DataVisitor)
    }
}
