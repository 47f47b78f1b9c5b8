//! Reading an op's attributes against its schema.

use serde_json::{Map, Value};

use super::{AttributeSchema, Graph, OpSchema};
use crate::error::{Result, bail, ensure, refusal};
use crate::spelling;
use crate::tensor::DType;
use crate::words::parse_float;

/// The attributes of one call. Each getter falls back on the schema's default.
pub struct Attributes<'a> {
    graph: &'a Graph,
    schema: &'static OpSchema,
    given: &'a Map<String, Value>,
}

/// A float attribute as JSON, which has no numbers for the non-finite values.
pub fn float_to_json(value: f64) -> Value {
    match serde_json::Number::from_f64(value) {
        Some(number) => Value::Number(number),
        None if value.is_nan() => "NaN".into(),
        None if value > 0.0 => "Infinity".into(),
        None => "-Infinity".into(),
    }
}

fn as_int(value: &Value) -> Option<i64> {
    match value {
        Value::String(digits) => digits.parse().ok(),
        _ => {
            value.as_i64().or_else(|| value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64))
        }
    }
}

fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::String(text) => parse_float(text).filter(|number| !number.is_finite()),
        _ => value.as_f64(),
    }
}

impl<'a> Attributes<'a> {
    pub(super) fn check(graph: &'a Graph, schema: &'static OpSchema, given: &'a Map<String, Value>) -> Result<Self> {
        let known: Vec<&str> = schema.attributes.iter().map(|attribute| attribute.name).collect();
        if let Some(name) = given.keys().find(|name| !known.contains(&name.as_str())) {
            bail!(InvalidAttribute, "{}", spelling::unknown("attribute", name, &known));
        }
        Ok(Self { graph, schema, given })
    }

    /// The same values with another op's defaults, for an op that stands in for that one.
    pub fn read_as(&self, schema: &'static OpSchema) -> Self {
        Self { schema, ..*self }
    }

    /// Holds the subgraphs and streams that an attribute may name.
    pub fn graph(&self) -> &'a Graph {
        self.graph
    }

    /// Whether the call gave this attribute. `null` counts as left out.
    pub fn has(&self, name: &str) -> bool {
        self.given.get(name).is_some_and(|value| !value.is_null())
    }

    /// The value as the call gave it, for passing on to another op.
    pub fn given(&self, name: &str) -> Option<&'a Value> {
        self.given.get(name)
    }

    pub fn int(&self, name: &str) -> Result<i64> {
        self.read(name, "an integer", as_int)
    }

    /// An integer of at least 1.
    pub fn count(&self, name: &str) -> Result<u64> {
        self.read(name, "an integer of at least 1", |value| {
            as_int(value).filter(|&count| count > 0).map(|count| count as u64)
        })
    }

    /// A finite number.
    pub fn float(&self, name: &str) -> Result<f64> {
        self.read(name, "a finite number", |value| as_float(value).filter(|number| number.is_finite()))
    }

    /// A number, which may be infinite or NaN.
    pub fn any_float(&self, name: &str) -> Result<f64> {
        self.read(name, "a number", as_float)
    }

    pub fn non_negative(&self, name: &str) -> Result<f64> {
        self.read(name, "a finite number of at least 0", |value| value.as_f64().filter(|&number| number >= 0.0))
    }

    pub fn bool(&self, name: &str) -> Result<bool> {
        self.read(name, "true or false", Value::as_bool)
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.read(name, "text", |value| value.as_str().map(str::to_owned))
    }

    /// One of the schema's choices.
    pub fn choice(&self, name: &str) -> Result<&'static str> {
        let choices = self.schema_of(name).map_or(&[][..], |attribute| attribute.choices);
        let expected = format!("one of {}", choices.join(", "));
        self.read(name, &expected, |value| choices.iter().copied().find(|&choice| value == choice))
    }

    /// A list of finite numbers.
    pub fn floats(&self, name: &str) -> Result<Vec<f64>> {
        self.list(name, "a list of finite numbers", Value::as_f64)
    }

    pub fn dtype(&self, name: &str) -> Result<DType> {
        let expected = format!("one of {}", DType::ALL.map(DType::name).join(", "));
        self.read(name, &expected, |value| DType::from_name(value.as_str()?))
    }

    pub fn ints(&self, name: &str) -> Result<Vec<i64>> {
        self.list(name, "a list of integers", as_int)
    }

    pub fn optional_ints(&self, name: &str) -> Result<Option<Vec<i64>>> {
        self.has(name).then(|| self.ints(name)).transpose()
    }

    /// A list of integers in which `null` leaves an entry open.
    pub fn open_ints(&self, name: &str) -> Result<Option<Vec<Option<i64>>>> {
        let entry = |value: &Value| if value.is_null() { Some(None) } else { as_int(value).map(Some) };
        self.has(name).then(|| self.list(name, "a list of integers", entry)).transpose()
    }

    pub fn shape(&self, name: &str) -> Result<Vec<u64>> {
        self.list(name, "a list of sizes of at least 0", |value| u64::try_from(as_int(value)?).ok())
    }

    fn schema_of(&self, name: &str) -> Option<&'static AttributeSchema> {
        self.schema.attributes.iter().find(|attribute| attribute.name == name)
    }

    fn list<T>(&self, name: &str, expected: &str, entry: impl Fn(&Value) -> Option<T>) -> Result<Vec<T>> {
        self.read(name, expected, |value| match value {
            Value::Array(entries) => entries.iter().map(&entry).collect(),
            single => Some(vec![entry(single)?]),
        })
    }

    fn read<T>(&self, name: &str, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<T> {
        let default;
        let value = if self.has(name) {
            &self.given[name]
        } else {
            default = serde_json::json!(self.schema_of(name).and_then(|attribute| attribute.default));
            &default
        };
        ensure!(!value.is_null(), InvalidAttribute, "attribute {name} is missing; it must be {expected}");
        convert(value).ok_or_else(|| {
            refusal!(
                InvalidAttribute,
                "attribute {name} must be {expected}, found {value:.80}",
                value = value.to_string()
            )
        })
    }
}
