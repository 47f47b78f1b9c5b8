//! Where a run's numbers went wrong: the origin of each fault, apart from what inherits it.

mod diagnosis;
mod order;
mod sentences;

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Deviation, Inspector, OverflowReport};
use crate::tensor::DType;
use crate::tensor::float16::Overflow;
use diagnosis::Diagnosis;
use sentences::summarise;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct Precision {
    pub summary: String,
    /// Whether there was a float64 run to compare with. If not, `notice` says why.
    pub compared: bool,
    pub notice: Option<String>,
    /// Both are in the order of execution.
    pub origins: Vec<Origin>,
    pub tensors: Vec<TensorPrecision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Overflow,
    /// NaN or infinity from finite operands, or in an input.
    NonFinite,
    Underflow,
    Digits,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Origin {
    pub tensor: String,
    /// An input or a weight has none.
    pub op: Option<String>,
    pub cause: Cause,
    /// The overflows, the values that are not finite, or the zeros from underflow.
    pub count: u64,
    /// The flat index and the tile of the first such element, or else of the worst.
    pub index: Option<u64>,
    pub tile: Option<u32>,
    /// The later tensor in which its infinity first became NaN.
    pub first_nan: Option<String>,
    pub summary: String,
    /// What to give `toFloat32`. It is empty if float32 cannot help.
    pub float32_from: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "PrecisionStatus")]
pub enum Status {
    Ok,
    Origin,
    Inherits,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TensorPrecision {
    pub name: String,
    pub op: Option<String>,
    pub dtype: DType,
    pub count: u64,
    /// The largest finite magnitude, and the largest that the float type holds.
    pub largest: f64,
    pub limit: Option<f64>,
    /// Counted as they happened, inside its op too.
    pub overflows: u64,
    pub underflows: u64,
    pub nans: u64,
    pub infinities: u64,
    /// `absoluteError` over the largest magnitude in float64.
    pub error: Option<f64>,
    /// The largest error, and the flat index of its element.
    pub absolute_error: Option<f64>,
    pub worst_index: Option<u64>,
    /// The largest error in units of the last place.
    pub ulps: Option<f64>,
    pub is_output: bool,
    pub status: Status,
    /// The tensor at which its fault began.
    pub origin: Option<String>,
}

/// What a precision run saw.
pub struct Evidence<'a> {
    /// By tensor.
    pub deviations: &'a [Deviation],
    pub overflows: &'a [OverflowReport],
    pub mode: Overflow,
    /// Why there was no float64 run.
    pub notice: Option<&'a str>,
}

impl Inspector<'_> {
    pub fn precision(&self, evidence: &Evidence<'_>) -> Precision {
        let order = order::causes_first(self.graph);
        let mut diagnosis = Diagnosis::new(self, evidence, &order);
        let tensors: Vec<_> = order.iter().map(|&id| diagnosis.examine(id)).collect();
        let (origins, notice) = (diagnosis.origins, evidence.notice.map(str::to_owned));
        Precision { summary: summarise(&origins, &tensors), compared: notice.is_none(), notice, origins, tensors }
    }
}
