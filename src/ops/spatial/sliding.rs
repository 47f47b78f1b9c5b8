//! The attributes that say how a window slides, and the positions that they give it.

use serde_json::{Value, json};

use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes};
use crate::lower::Slide;
use crate::tensor::Spec;

const MAX_FIELD_RANK: usize = 3;
/// Keeps every index along a padded axis within 64 bits.
const MAX_STEP: i64 = 1 << 20;
const MAX_PADDING: i64 = 1 << 40;

pub(super) const STRIDE: AttributeSchema = AttributeSchema::optional(
    "stride",
    AttributeType::Ints,
    "The distance between windows on each axis of the field, or on all; 1 if left out.",
);
pub(super) const PADDING: AttributeSchema = AttributeSchema::optional(
    "padding",
    AttributeType::Ints,
    "The padding before each axis and then after each, or one number for all; 0 if left out.",
);
pub(super) const DILATION: AttributeSchema = AttributeSchema::optional(
    "dilation",
    AttributeType::Ints,
    "The distance between a window's elements on each axis, or on all; 1 if left out.",
);

pub(super) const fn padding_rule(name: &'static str) -> AttributeSchema {
    AttributeSchema::choice(
        name,
        &["not_set", "same_upper", "same_lower", "valid"],
        "Replaces padding: with what keeps the size at stride 1, the odd element last or first, or with none.",
    )
}

#[derive(Clone)]
pub(super) struct Sliding {
    stride: Vec<i64>,
    padding: Vec<i64>,
    dilation: Vec<i64>,
    pub rule: &'static str,
    /// Keeps a last window that hangs over the padding's end.
    pub rounds_up: bool,
}

/// One axis of a window, before the input's size is known.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub taps: i64,
    pub stride: i64,
    pub dilation: i64,
    pub padding: [i64; 2],
}

impl Axis {
    pub fn span(&self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }
}

/// `count` values from a list of that many, or of one for all, or of none for `default`.
pub(super) fn spread(
    name: &str,
    given: &[i64],
    count: usize,
    default: i64,
    [least, most]: [i64; 2],
) -> Result<Vec<i64>> {
    ensure!(
        given.iter().all(|value| (least..=most).contains(value)),
        InvalidAttribute,
        "{name} must hold numbers from {least} to {most}, found {given:?}"
    );
    ensure!(
        given.len() <= 1 || given.len() == count,
        InvalidAttribute,
        "{name} must hold {count} numbers or one, found {given:?}"
    );
    Ok((0..count).map(|position| *given.get(position).or(given.first()).unwrap_or(&default)).collect())
}

/// The field of a tensor of [samples, channels, field…].
pub(super) fn field_of<'a>(operand: &str, spec: &'a Spec) -> Result<&'a [u64]> {
    ensure!(
        (3..=2 + MAX_FIELD_RANK).contains(&spec.rank()),
        ShapeMismatch,
        "{operand} must be [samples, channels, field…] with 1 to {MAX_FIELD_RANK} axes of field, found the shape {:?}",
        spec.shape
    );
    Ok(&spec.shape[2..])
}

impl Sliding {
    /// `rule` names the attribute that replaces the padding.
    pub fn new(attributes: &Attributes<'_>, rule: &str) -> Result<Self> {
        let list = |name| attributes.optional_ints(name).map(Option::unwrap_or_default);
        let (stride, padding, dilation) = (list("stride")?, list("padding")?, list("dilation")?);
        let (name, rule) = (rule, attributes.choice(rule)?);
        let is_twice = rule != "not_set" && padding.iter().any(|&count| count != 0);
        ensure!(!is_twice, InvalidAttribute, "{name} {rule} decides the padding; leave out one of the two");
        Ok(Self { stride, padding, dilation, rule, rounds_up: false })
    }

    pub fn axes(&self, kernel: &[u64]) -> Result<Vec<Axis>> {
        ensure!(!kernel.contains(&0), ShapeMismatch, "the kernel must not be empty, found the shape {kernel:?}");
        let rank = kernel.len();
        let stride = spread("stride", &self.stride, rank, 1, [1, MAX_STEP])?;
        let dilation = spread("dilation", &self.dilation, rank, 1, [1, MAX_STEP])?;
        let padding = spread("padding", &self.padding, 2 * rank, 0, [-MAX_PADDING, MAX_PADDING])?;
        let axis = |axis: usize| Axis {
            taps: kernel[axis] as i64,
            stride: stride[axis],
            dilation: dilation[axis],
            padding: [padding[axis], padding[rank + axis]],
        };
        Ok((0..rank).map(axis).collect())
    }

    /// Shares out the padding that a rule asks for between an axis's two ends.
    pub fn shared_out(&self, total: i64) -> [i64; 2] {
        let (total, half) = (total.max(0), total.max(0) / 2);
        if self.rule == "same_upper" { [half, total - half] } else { [total - half, half] }
    }

    /// For each axis of `input`'s field, its window and the padding after it.
    pub fn over(&self, input: &Spec, kernel: &[u64]) -> Result<(Vec<Slide>, Vec<i64>)> {
        let (mut slides, mut afters) = (Vec::new(), Vec::new());
        for (number, (axis, &size)) in (2..).zip(self.axes(kernel)?.into_iter().zip(&input.shape[2..])) {
            let (Axis { taps, stride, dilation, .. }, span, size) = (axis, axis.span(), size as i64);
            let [before, after] = match self.rule {
                "same_upper" | "same_lower" => self.shared_out((size - 1).div_euclid(stride) * stride + span - size),
                _ => axis.padding,
            };
            let room = before + size + after - span;
            let rounds_up = self.rounds_up && self.rule == "not_set";
            let mut last = (room + if rounds_up { stride - 1 } else { 0 }).div_euclid(stride);
            // As in PyTorch and ONNX, no window starts beyond the input.
            last -= i64::from(rounds_up && last * stride >= before + size);
            ensure!(
                last >= 0,
                ShapeMismatch,
                "the window spans {span} elements on axis {number}, but t has {size}, and {} with its padding",
                room + span
            );
            let (outputs, taps, stride, dilation) = (last as u64 + 1, taps as u64, stride as u64, dilation as u64);
            slides.push(Slide { outputs, taps, stride, dilation, before });
            afters.push(after);
        }
        let spans = slides.iter().map(|slide| slide.span(slide.outputs, slide.taps));
        Spec::new(input.dtype, input.shape[..2].iter().copied().chain(spans).collect::<Vec<_>>()).check_limits()?;
        Ok((slides, afters))
    }
}

/// Attributes that give exactly these windows over a field, or that transpose them back onto it.
pub(super) fn exactly(slides: &[Slide], field: &[u64]) -> Value {
    let each = |part: fn(&Slide) -> u64| slides.iter().map(part).collect::<Vec<_>>();
    let after =
        |(slide, &size): (&Slide, &u64)| slide.span(slide.outputs, slide.taps) as i64 - slide.before - size as i64;
    let padding: Vec<i64> =
        slides.iter().map(|slide| slide.before).chain(slides.iter().zip(field).map(after)).collect();
    json!({ "stride": each(|slide| slide.stride), "dilation": each(|slide| slide.dilation), "padding": padding })
}
