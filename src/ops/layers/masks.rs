//! Which keys a query may see, as one bias for the scores. It is only as large as its parts need.

use super::{filled, lengths, positions};
use crate::error::{Result, ensure};
use crate::graph::{Attributes, Handle};
use crate::ops::composite::Sketch;
use crate::ops::{ADD, GREATER, GREATER_EQUAL, WHERE};
use crate::tensor::shape::{MAX_ELEMENTS, broadcast};
use crate::tensor::{DType, Spec};

/// How many keys before and after its own a query sees, where there is a limit.
#[derive(Clone, Copy)]
pub struct Window {
    left: Option<i64>,
    right: Option<i64>,
}

impl Window {
    pub fn new(attributes: &Attributes<'_>) -> Result<Self> {
        let reach = |name| {
            let keys = attributes.int(name)?;
            ensure!(keys >= 0, InvalidAttribute, "attribute {name} must be at least 0, found {keys}");
            Ok(keys.min(MAX_ELEMENTS as i64))
        };
        let [left, right] = ["left_window", "right_window"].map(|name| attributes.has(name).then(|| reach(name)));
        Ok(Self { left: left.transpose()?, right: attributes.bool("is_causal")?.then_some(0).or(right.transpose()?) })
    }
}

pub struct Masks {
    pub mask: Option<Handle>,
    pub key_lengths: Option<Handle>,
    /// The keys that come before the first query's own.
    pub past: u64,
    pub window: Window,
}

impl Masks {
    /// A limit on the right alone leaves every query the first key.
    pub fn may_hide_all(&self) -> bool {
        self.mask.is_some() || self.key_lengths.is_some() || self.window.left.is_some()
    }

    /// What to add to scores of [batch, heads, queries, keys], if anything.
    pub fn bias(&self, sketch: &mut Sketch, scores: &Spec) -> Result<Option<Handle>> {
        let [batch, queries, keys] = [0, 2, 3].map(|axis| scores.shape[axis]);
        let mut bias = self.mask.map(|mask| given_bias(sketch, mask, scores)).transpose()?;
        let key = positions(sketch, 0, keys, 1)?;
        let lengths = self.key_lengths.map(|given| lengths(sketch, "key_lengths", given, batch, 4)).transpose()?;
        // The position of each query's own key, moved by so many.
        let own_key = |sketch: &mut Sketch, moved: i64| match lengths {
            None => positions(sketch, self.past as i64 + moved, queries, 2),
            Some(lengths) => {
                let from_end = positions(sketch, moved - queries as i64, queries, 2)?;
                sketch.step(&ADD, &[lengths, from_end])
            }
        };
        let mut conditions = Vec::new();
        if let Some(lengths) = lengths {
            conditions.push(sketch.step(&GREATER, &[lengths, key])?);
        }
        if let Some(left) = self.window.left {
            let first = own_key(sketch, -left)?;
            conditions.push(sketch.step(&GREATER_EQUAL, &[key, first])?);
        }
        if let Some(right) = self.window.right {
            let last = own_key(sketch, right)?;
            conditions.push(sketch.step(&GREATER_EQUAL, &[last, key])?);
        }
        for is_seen in conditions {
            bias = Some(hide(sketch, is_seen, bias, scores.dtype)?);
        }
        Ok(bias)
    }
}

/// The bias, or else 0, where a key is seen, and −∞ elsewhere.
fn hide(sketch: &mut Sketch, is_seen: Handle, bias: Option<Handle>, dtype: DType) -> Result<Handle> {
    let operands =
        [is_seen, bias.map_or_else(|| sketch.scalar(dtype, 0.0), Ok)?, sketch.scalar(dtype, f64::NEG_INFINITY)?];
    sketch.step(&WHERE, &operands)
}

fn given_bias(sketch: &mut Sketch, mask: Handle, scores: &Spec) -> Result<Handle> {
    let Spec { dtype, shape: given } = sketch.spec(mask);
    let (keys, covered) = (scores.shape[3], given.last().copied().unwrap_or(u64::MAX));
    let with_keys = |keys: u64| [&given[..given.len() - 1], &[keys]].concat();
    ensure!(
        covered <= keys && broadcast(&with_keys(keys), &scores.shape).is_some_and(|shape| shape == scores.shape),
        ShapeMismatch,
        "mask must broadcast to [batch, heads, queries, keys], which is {:?}, found {given:?}",
        scores.shape
    );
    let bias =
        if dtype == DType::Bool { hide(sketch, mask, None, scores.dtype)? } else { sketch.cast(mask, scores.dtype)? };
    if covered == keys {
        return Ok(bias);
    }
    let beyond = filled(sketch, &Spec::new(scores.dtype, with_keys(keys - covered)), f64::NEG_INFINITY)?;
    sketch.joined(&[bias, beyond], given.len() - 1)
}
