//! Refusals as data: a stable code, a message for people, and the place of the fault.

use serde::Serialize;
use ts_rs::TS;

pub type Result<T> = std::result::Result<T, Error>;

/// The kind of a refusal. These names are stable between releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ErrorCode")]
pub enum Code {
    InvalidFile,
    InvalidGraph,
    UnknownOp,
    UnknownTensor,
    InvalidAttribute,
    ShapeMismatch,
    TypeMismatch,
    InvalidMapping,
    NotInGraph,
    PlacementMismatch,
    AmbiguousOrder,
    NoGradient,
    InvalidOption,
    InvalidInput,
    MissingData,
    OutOfMemory,
    TooLarge,
    Unsupported,
    InvalidState,
    Internal,
}

/// Where a fault lies, as far as that is known.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tensor: Option<String>,
    /// The field of a file or of the options, such as `ops[2].attrs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line of the user's program that made the op, as `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error, Serialize, TS)]
#[error("{message}")]
#[ts(rename = "Problem")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub place: Box<Place>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), place: Box::default() }
    }

    /// Not inlined, so that a refusal takes little code where it is raised.
    #[cold]
    #[inline(never)]
    pub fn formatted(code: Code, message: std::fmt::Arguments<'_>) -> Self {
        Self::new(code, std::fmt::format(message))
    }

    /// Names the op at fault, unless an inner layer already did.
    pub fn in_op(mut self, name: &str, kind: &str, index: usize, source: Option<&str>) -> Self {
        if self.place.op.is_some() {
            return self;
        }
        let op = if name == kind { kind.to_owned() } else { format!("{kind} \"{name}\"") };
        let at = source.map(|source| format!(" at {source}")).unwrap_or_default();
        self.message = format!("{op}{at}: {}", self.message);
        self.place.op = Some(name.to_owned());
        self.place.op_index = Some(index);
        self.place.source = source.map(str::to_owned);
        self
    }

    /// Names the tensor at fault, unless an inner layer already did.
    pub fn in_tensor(mut self, name: &str) -> Self {
        if self.place.tensor.is_some() {
            return self;
        }
        self.message = format!("tensor \"{name}\": {}", self.message);
        self.about(name)
    }

    /// Records a tensor that the message already names.
    pub fn about(mut self, tensor: &str) -> Self {
        self.place.tensor = Some(tensor.to_owned());
        self
    }

    /// Records the field at fault, leaving the message as it is.
    pub fn at_path(mut self, path: impl Into<String>) -> Self {
        self.place.path.get_or_insert(path.into());
        self
    }
}

/// An [`Error`] from the name of its code and a format string.
#[macro_export]
macro_rules! refusal {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error::formatted($crate::error::Code::$code, format_args!($($message)+))
    };
}

#[macro_export]
macro_rules! bail {
    ($($refusal:tt)+) => {
        return Err($crate::error::refusal!($($refusal)+))
    };
}

#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($refusal:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($refusal)+);
        }
    };
}

pub use {bail, ensure, refusal};
