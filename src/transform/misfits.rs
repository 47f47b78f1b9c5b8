//! The numbers of a model that float16 cannot hold.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::error::Result;
use crate::graph::{AttributeType, Node, Tensor};
use crate::tensor::float16::{self, Overflow};
use crate::tensor::{BLOCK_ELEMENTS, DType, HostTensor, Spec};
use crate::words::{grouped, listed, number, plural};

/// More findings than this share one notice.
const MOST_NOTICED: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "MisfitProblem")]
pub enum Problem {
    Overflow,
    /// Values that are not zero become zero.
    Underflow,
}

/// A weight, a constant or an attribute with values that float16 cannot hold.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct Misfit {
    pub problem: Problem,
    /// One of these two is set.
    pub tensor: Option<String>,
    pub attribute: Option<&'static str>,
    /// The float16 ops that read it. To keep them in float32 keeps the value.
    pub ops: Vec<String>,
    /// So many of so many values.
    pub count: u64,
    pub elements: u64,
    /// The one of them with the largest magnitude.
    pub value: f64,
    pub summary: String,
}

impl Misfit {
    /// Trained weights nearly always have a few values next to zero, which matter little.
    fn is_slight(&self) -> bool {
        self.problem == Problem::Underflow && self.count < self.elements
    }

    /// Sorts the gravest first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (self.is_slight(), self.problem, self.attribute.is_some())
    }
}

/// For each problem, how many values have it and the largest of them.
#[derive(Default)]
pub(super) struct Losses([(u64, f64); 2]);

impl Losses {
    fn note(&mut self, value: f64, rounded: f64) {
        let problem = match rounded {
            0.0 if value != 0.0 => Problem::Underflow,
            _ if rounded.is_infinite() && value.is_finite() => Problem::Overflow,
            _ => return,
        };
        let (count, largest) = &mut self.0[problem as usize];
        *count += 1;
        *largest = if value.abs() > largest.abs() { value } else { *largest };
    }

    pub fn overflows(&self) -> bool {
        self.0[Problem::Overflow as usize].0 > 0
    }

    pub fn of_tensor(&self, tensor: &Tensor, readers: &[&Node]) -> Vec<Misfit> {
        let ops: Vec<String> = readers.iter().map(|node| node.name.clone()).collect();
        let read = if ops.is_empty() { String::new() } else { format!(", read by {},", listed(&ops)) };
        let found = self.describe(&format!("{}{read}", tensor.name), "", tensor.spec.elements(), &ops);
        found.into_iter().map(|misfit| Misfit { tensor: Some(tensor.name.clone()), ..misfit }).collect()
    }

    fn describe(&self, subject: &str, remark: &str, elements: u64, ops: &[String]) -> Vec<Misfit> {
        let problems = [Problem::Overflow, Problem::Underflow].into_iter().zip(self.0);
        let describe = |(problem, (count, value)): (Problem, (u64, f64))| {
            let amount = match elements {
                1 => format!("is {}", number(value, 4)),
                _ => format!("has {} of {} values, up to {}", grouped(count), grouped(elements), number(value, 4)),
            };
            let effect = match problem {
                Problem::Overflow => "beyond float16's limit of 65,504",
                Problem::Underflow => "which float16 rounds to 0",
            };
            let summary = format!("{subject} {amount}, {effect}.{remark}");
            Misfit { problem, tensor: None, attribute: None, ops: ops.to_vec(), count, elements, value, summary }
        };
        problems.filter(|(_, (count, _))| *count > 0).map(describe).collect()
    }
}

/// Rounds float32 values a block at a time. The result remembers them, by sharing their bytes.
pub(super) fn round_to_float16(data: &HostTensor) -> Result<(HostTensor, Losses)> {
    const EXPONENT: u16 = 0x7c00;
    let spec = Spec::new(DType::Float16, data.spec().shape.clone());
    let mut bytes = spec.buffer()?;
    let (mut floats, mut halves, mut losses) = ([0f32; BLOCK_ELEMENTS], [0u16; BLOCK_ELEMENTS], Losses::default());
    for block in data.bytes().chunks(size_of_val(&floats)) {
        let count = block.len() / size_of::<f32>();
        let (floats, halves) = (&mut floats[..count], &mut halves[..count]);
        // A file's bytes need not be aligned.
        bytemuck::cast_slice_mut(floats).copy_from_slice(block);
        float16::narrow(floats, halves, Overflow::Infinity);
        for (&float, &half) in floats.iter().zip(&*halves).filter(|(_, half)| matches!(*half & EXPONENT, 0 | EXPONENT))
        {
            losses.note(float.into(), half::f16::from_bits(half).into());
        }
        bytes.extend_from_slice(bytemuck::cast_slice(halves));
    }
    Ok((HostTensor::new(spec, bytes)?.rounded_from(data), losses))
}

pub(super) fn of_attributes(node: &Node) -> Vec<Misfit> {
    const REMARK: &str = " It may be lost wherever the op rounds to float16.";
    let mut found = Vec::new();
    for attribute in node.schema.attributes {
        let given = node.attributes.get(attribute.name);
        let Some(given) = given.filter(|_| matches!(attribute.kind, AttributeType::Float | AttributeType::Floats))
        else {
            continue;
        };
        let (values, mut losses) =
            (given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice), Losses::default());
        values
            .iter()
            .filter_map(|value| value.as_f64())
            .for_each(|value| losses.note(value, DType::Float16.round(value)));
        let subject = format!("The attribute {} of {}", attribute.name, node.name);
        let misfits = losses.describe(&subject, REMARK, values.len() as u64, std::slice::from_ref(&node.name));
        found.extend(misfits.into_iter().map(|misfit| Misfit { attribute: Some(attribute.name), ..misfit }));
    }
    found
}

/// A few sentences, however many layers repeat a value. `unchecked` counts weights without data.
pub(super) fn notices(misfits: &[Misfit], unchecked: u64) -> Vec<String> {
    let (slight, grave): (Vec<&Misfit>, Vec<&Misfit>) = misfits.iter().partition(|misfit| misfit.is_slight());
    let mut groups: Vec<(&Misfit, u64)> = Vec::new();
    for misfit in grave {
        match groups.iter_mut().find(|(first, _)| (first.value, first.attribute) == (misfit.value, misfit.attribute)) {
            Some((_, others)) => *others += 1,
            None => groups.push((misfit, 0)),
        }
    }
    let notice = |&(first, others): &(&Misfit, u64)| match others {
        0 => first.summary.clone(),
        _ => format!("{} The same value is in {}.", first.summary, plural(others, "more place")),
    };
    let mut notices: Vec<String> = groups.iter().take(MOST_NOTICED).map(notice).collect();
    let left: u64 = groups.iter().skip(MOST_NOTICED).map(|(_, others)| others + 1).sum();
    if left > 0 {
        notices.push(format!("Values do not fit float16 in {}.", plural(left, "more place")));
    }
    if !slight.is_empty() {
        let (count, elements) =
            slight.iter().fold((0, 0), |sums, misfit| (sums.0 + misfit.count, sums.1 + misfit.elements));
        let (count, elements, tensors) = (grouped(count), grouped(elements), plural(slight.len() as u64, "weight"));
        notices.push(format!("float16 rounds {count} of the {elements} values of {tensors} to 0."));
    }
    if unchecked > 0 {
        notices.push(format!(
            "Without data, {} could not be checked against float16's range.",
            plural(unchecked, "weight")
        ));
    }
    notices
}
