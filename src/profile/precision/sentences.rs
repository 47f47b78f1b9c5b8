//! The precision report's findings in words.

use super::{Cause, Origin, TensorPrecision};
use crate::graph::{Node, Tensor, TensorKind};
use crate::measure::deviation::{Deviation, Witness};
use crate::ops::{ADD, DIV, MUL, SUB};
use crate::tensor::shape::unflatten;
use crate::words::{grouped, listed, number, percent, plural};

/// A smaller share reads badly as a percentage.
const LEAST_ERROR_QUOTED: f64 = 1e-6;

pub fn describe(
    Tensor { name, spec, .. }: &Tensor,
    op: Option<String>,
    found: &Deviation,
    cause: Cause,
    count: u64,
    element: Option<Witness>,
) -> String {
    let (dtype, who) = (spec.dtype, op.as_ref().unwrap_or(name));
    let index = element.filter(|_| !spec.shape.is_empty()).map(|element| unflatten(&spec.shape, element.index));
    let at = index.map_or_else(|| name.clone(), |index| format!("{name}{index:?}"));
    let exact = element.and_then(|element| element.reference).map(|exact| number(exact, 4));
    let format = dtype.float_format();
    match cause {
        Cause::Overflow if found.beyond == 0 => {
            format!("{who} overflows float16 inside the op, {}, on the way to {name}.", plural(count, "time"))
        }
        Cause::Overflow => {
            let limit = number(format.map_or(0.0, |format| format.largest), 4);
            let value = exact.map_or_else(|| "is out of range".to_owned(), |exact| format!("should be {exact}"));
            format!("{who} overflows {dtype} in {}: {at} {value}, and the limit is {limit}.", plural(count, "element"))
        }
        Cause::NonFinite if op.is_none() => {
            format!("{name} already holds {}, from {at}.", non_finite(found.nans, found.infinities))
        }
        Cause::NonFinite => {
            format!("{who} makes {} from finite operands, first at {at}.", non_finite(found.nans, found.infinities))
        }
        Cause::Underflow => format!(
            "{who} underflows {dtype}: {at} should be {}, and digits are lost below {}.",
            exact.unwrap_or_default(),
            number(format.map_or(0.0, |format| format.least_normal), 2)
        ),
        Cause::Digits => format!(
            "{who} loses digits: {at} is {} and should be {}.",
            number(element.map_or(0.0, |element| element.value), 4),
            exact.unwrap_or_default()
        ),
    }
}

pub fn noun(kind: TensorKind) -> &'static str {
    match kind {
        TensorKind::Input => "input",
        TensorKind::Variable => "weight",
        _ => "constant",
    }
}

pub fn turn_to_nan(node: &Node, infinity: f64) -> String {
    let infinity = if infinity < 0.0 { "-∞" } else { "∞" };
    let how = match () {
        _ if node.is(&MUL) => format!(": 0 × {infinity}"),
        _ if node.is(&DIV) => ": ∞ / ∞".to_owned(),
        _ if node.is(&ADD) || node.is(&SUB) => ": ∞ - ∞".to_owned(),
        _ => String::new(),
    };
    format!(" {} then makes NaN of the {infinity}{how}.", node.name)
}

/// Why a repair begins before the origin, if it does.
pub fn earlier_start(origin: &Tensor, float32_from: &[String]) -> String {
    if float32_from.iter().all(|name| *name == origin.name) {
        return String::new();
    }
    format!(" It magnifies earlier errors, so float32 must begin at {}.", listed(float32_from))
}

fn non_finite(nans: u64, infinities: u64) -> String {
    let nans = (nans > 0).then(|| format!("{} NaN", grouped(nans)));
    listed(&nans.into_iter().chain((infinities > 0).then(|| plural(infinities, "infinite value"))).collect::<Vec<_>>())
}

pub fn summarise(origins: &[Origin], tensors: &[TensorPrecision]) -> String {
    let outputs = || tensors.iter().filter(|tensor| tensor.is_output);
    let worst = outputs().filter_map(|tensor| Some((tensor, tensor.error?))).max_by(|a, b| a.1.total_cmp(&b.1));
    let spoilt = outputs().find(|tensor| tensor.nans + tensor.infinities > 0);
    let Some(first) = origins.first() else {
        return match worst {
            None => "No overflow, and no NaN.".to_owned(),
            Some((_, 0.0)) => "No overflow, and the outputs equal those of float64.".to_owned(),
            Some((_, error)) => format!(
                "No overflow, and the outputs are within {} of float64.",
                percent(error.max(LEAST_ERROR_QUOTED))
            ),
        };
    };
    let effect = match (spoilt, worst) {
        (Some(output), _) => format!(" {} has {}.", output.name, non_finite(output.nans, output.infinities)),
        (_, Some((output, error))) if error.is_finite() && error >= LEAST_ERROR_QUOTED => {
            format!(" {} is off by {}.", output.name, percent(error))
        }
        _ => String::new(),
    };
    format!("{}{effect}", first.summary)
}
