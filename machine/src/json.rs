//! Strict JSON that users wrote: a fault is reported with the path of its field.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Code, Error, Result};

/// Parses `text`. `subject` names the document in a refusal, which has the given code.
pub fn parse<T: DeserializeOwned>(text: &[u8], code: Code, subject: &str) -> Result<T> {
    convert(&parse_file(text, code, subject)?, code, subject)
}

/// As [`parse`], but with no tree in between, and refusing repeated keys. Each type read so adds much code.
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
