//! Strict JSON that users wrote: a fault is reported with the path of its field.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::{Code, Error, Result, ensure, refusal};
use crate::spelling::did_you_mean;

/// Below serde's own limit, whose message names no figure.
const MAX_DEPTH: usize = 100;
const MAX_VALUES: usize = 1 << 24;
const MAX_OBJECTS: usize = 1 << 20;

/// Refuses a document whose parts would not fit in memory, where each takes far more than its text.
pub fn check_limits(text: &[u8], subject: &str) -> Result<()> {
    let (mut depth, mut values, mut objects) = (0usize, 1, 0);
    let mut rest = text.iter();
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => {
                while rest.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    rest.next();
                }
            }
            b',' | b'[' | b'{' => {
                values += 1;
                depth += usize::from(*byte != b',');
                objects += usize::from(*byte == b'{');
                ensure!(depth <= MAX_DEPTH, TooLarge, "{subject} nests more than {MAX_DEPTH} deep");
                ensure!(objects <= MAX_OBJECTS, TooLarge, "{subject} holds more than {MAX_OBJECTS} objects");
                ensure!(values <= MAX_VALUES, TooLarge, "{subject} lists more than {MAX_VALUES} values");
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Refuses a file that is not of the `expected` format and version. `noun` is what it should be.
pub fn check_header(found: [&Value; 2], expected: (&str, u32), code: Code, noun: &str) -> Result<()> {
    let ([format, version], (name, known)) = (found, expected);
    if format != name {
        let message = format!("not a {noun}: \"format\" must be \"{name}\", found {:.80}", format.to_string());
        return Err(Error::new(code, message).at_path("format"));
    }
    let error = match version.as_u64() {
        Some(version) if version == u64::from(known) => return Ok(()),
        Some(version) if version > u64::from(known) => {
            refusal!(
                Unsupported,
                "the {noun} has version {version}, and this release reads {known}; it needs a newer Tilescope"
            )
        }
        _ => Error::new(code, format!("the {noun}: \"version\" must be {known}, found {:.80}", version.to_string())),
    };
    Err(error.at_path("version"))
}

/// Parses `text`. `subject` names the document in a refusal, which has the given code.
pub fn parse<T: DeserializeOwned>(text: &[u8], code: Code, subject: &str) -> Result<T> {
    check_limits(text, subject)?;
    convert(&parse_file(text, code, subject)?, code, subject)
}

/// As [`parse`], but with no tree in between, refusing repeated keys, and after the caller's [`check_limits`].
///
/// Each type that is read so adds much code.
pub fn parse_file<T: DeserializeOwned>(text: &[u8], code: Code, subject: &str) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_slice(text);
    let not_json = |error: &serde_json::Error| {
        let line = text.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        let at_fault = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
        // Python's json module writes these bare.
        let is_bare_word = at_fault.starts_with(b"NaN") || at_fault.starts_with(b"Infinity");
        let advice = if is_bare_word { "; put NaN and Infinity in quotes" } else { "" };
        Error::new(code, format!("{subject} is not valid JSON: {error}{advice}"))
    };
    let parsed = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        if error.inner().is_data() { misfit(&error, code, subject) } else { not_json(error.inner()) }
    })?;
    reader.end().map_err(|error| not_json(&error))?;
    Ok(parsed)
}

/// As [`parse`], for a value that has been parsed already.
pub fn convert<T: DeserializeOwned>(value: &Value, code: Code, subject: &str) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| misfit(&error, code, subject))
}

/// Serde would also read a struct from a list of its fields, which no format here allows.
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(PhantomData)).map(Object)
    }
}

struct Fields<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> std::result::Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields))
    }
}

/// For `deserialize_with`: a list of [`Object`]s.
pub fn objects<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<T>, D::Error> {
    Ok(Vec::<Object<T>>::deserialize(deserializer)?.into_iter().map(|object| object.0).collect())
}

fn misfit(error: &serde_path_to_error::Error<serde_json::Error>, code: Code, subject: &str) -> Error {
    let inner = error.inner();
    // The path says where, and the text is often not one that the user has seen.
    let position = format!(" at line {} column {}", inner.line(), inner.column());
    let fault = in_json_terms(inner.to_string().trim_end_matches(&position));
    match error.path().to_string().as_str() {
        "." => Error::new(code, format!("{subject}: {fault}")),
        path => Error::new(code, format!("{subject}: {path}: {fault}")).at_path(path),
    }
}

/// Serde names Rust's types, which mean nothing to the author of a JSON file.
fn in_json_terms(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    if let Some(name) = found.strip_prefix("unknown ").and_then(|found| found.split('`').nth(1)) {
        let hint = did_you_mean(name, &mut expected.split('`').skip(1).step_by(2));
        return format!("{found}{hint}, expected {expected}");
    }
    let expected = match expected {
        "u8" => "a whole number from 0 to 255",
        "u32" | "u64" | "usize" => "a whole number of at least 0",
        "f64" => "a number",
        "a sequence" => "a list",
        "a map" => "an object",
        _ if expected.starts_with("struct ") || expected.starts_with("internally tagged enum") => "an object",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}
