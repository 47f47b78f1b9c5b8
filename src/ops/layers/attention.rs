//! Scaled dot-product attention, with grouped heads and a cache of earlier keys and values.

use std::rc::Rc;

use serde_json::json;

use super::masks::{Masks, Window};
use super::{LAYER, expect, head_size};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, Op, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{ADD, DIV, EQUAL, MATMUL, MAX, MUL, SOFTMAX, TANH, WHERE, checks};
use crate::tensor::{DType, Spec};

const MASK: usize = 3;
const PAST_KEY: usize = 4;
const PAST_VALUE: usize = 5;
const KEY_LENGTHS: usize = 6;
/// Swaps the axes of heads and of the sequence.
const SWAP: [usize; 4] = [0, 2, 1, 3];

pub static ATTENTION: OpSchema = OpSchema {
    name: "attention",
    summary: "Scaled dot-product attention, as in a transformer.",
    operands: &[
        OperandSchema::required("query", "Floats of [batch, heads, queries, size] or [batch, queries, heads × size]."),
        OperandSchema::required("key", "Likewise, for the keys. Neighbouring query heads may share a key head."),
        OperandSchema::required("value", "As key, with a size of its own."),
        OperandSchema::optional(
            "mask",
            "Broadcasts to [batch, heads, queries, keys]: bool is true to attend, and numbers are added. Keys beyond its end are hidden.",
        ),
        OperandSchema::optional("past_key", "Earlier keys, as [batch, key heads, past, size]."),
        OperandSchema::optional("past_value", "Their values, likewise."),
        OperandSchema::optional(
            "key_lengths",
            "How many keys of each sample are not padding. The queries are the last of those.",
        ),
    ],
    attributes: &[
        AttributeSchema::flag("is_causal", false, "Hides the keys that come after a query."),
        AttributeSchema::optional("scale", AttributeType::Float, "Multiplies the scores; 1 / √size if left out."),
        AttributeSchema::float("softcap", 0.0, "If above 0, scores become softcap × tanh(score / softcap)."),
        AttributeSchema::optional("num_heads", AttributeType::Int, "The query heads. Needed with three axes."),
        AttributeSchema::optional("num_key_heads", AttributeType::Int, "The key heads, if there are fewer."),
        AttributeSchema::optional("left_window", AttributeType::Int, "A query sees only so many keys before its own."),
        AttributeSchema::optional("right_window", AttributeType::Int, "And only so many after it."),
        AttributeSchema::optional("softmax_dtype", AttributeType::Dtype, "The softmax's type, if not the query's."),
        AttributeSchema::choice(
            "scores",
            &["none", "scaled", "capped", "masked", "probabilities"],
            "The stage at which the scores become a fourth output.",
        ),
    ],
    outputs: &[
        OutputSchema::new("attention_out", "With as many axes as query. A query that sees no key gives zeros."),
        OutputSchema::new("attention_key", "past_key and then key, as [batch, key heads, keys, size]."),
        OutputSchema::new("attention_value", "The values, likewise."),
        OutputSchema::new("attention_scores", "[batch, heads, queries, keys], if scores asks for them."),
    ],
    build: Attention::build,
    ..LAYER
};

struct Attention {
    scale: Option<f64>,
    softcap: f64,
    heads: Option<u64>,
    key_heads: Option<u64>,
    window: Window,
    softmax_dtype: Option<DType>,
    scores: &'static str,
}

impl Attention {
    fn build(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
        let count = |name| attributes.has(name).then(|| attributes.count(name)).transpose();
        let attention = Self {
            scale: attributes.has("scale").then(|| attributes.float("scale")).transpose()?,
            softcap: attributes.non_negative("softcap")?,
            heads: count("num_heads")?,
            key_heads: count("num_key_heads")?,
            window: Window::new(attributes)?,
            softmax_dtype: attributes.has("softmax_dtype").then(|| attributes.dtype("softmax_dtype")).transpose()?,
            scores: attributes.choice("scores")?,
        };
        composite(move |sketch| attention.write(sketch))
    }

    /// The query, key or value as [batch, heads, sequence, size].
    fn by_head(&self, sketch: &mut Sketch, position: usize) -> Result<Handle> {
        let (name, t) = (ATTENTION.operands[position].name, sketch.input(position));
        let spec = sketch.spec(t);
        let (attribute, heads) =
            if position == 0 { ("num_heads", self.heads) } else { ("num_key_heads", self.key_heads) };
        checks::float(name, &spec)?;
        if spec.rank() == 4 {
            let agrees = heads.is_none_or(|heads| heads == spec.shape[1]);
            ensure!(agrees, ShapeMismatch, "{attribute} differs from axis 1 of {name} {:?}", spec.shape);
            return Ok(t);
        }
        ensure!(spec.rank() == 3, ShapeMismatch, "{name} must have three or four axes, found {:?}", spec.shape);
        let heads = head_size(name, &spec.shape, attribute, heads.or(self.heads))?;
        let t = sketch.reshape(t, &[&spec.shape[..2], &heads].concat())?;
        sketch.transpose(t, &SWAP)
    }

    /// The query, all keys and all values by head, checked against each other, and how many keys are past.
    fn operands(&self, sketch: &mut Sketch) -> Result<([Handle; 3], u64)> {
        let mut all = [self.by_head(sketch, 0)?, self.by_head(sketch, 1)?, self.by_head(sketch, 2)?];
        let [query, key, value] = all.map(|t| sketch.spec(t));
        let (batch, key_heads) = (query.shape[0], key.shape[1]);
        let like = |own: &Spec, length| Spec::new(own.dtype, [batch, key_heads, length, own.shape[3]]);
        expect("key", &key, &like(&query, key.shape[2]), "batch, key heads, keys, size")?;
        expect("value", &value, &like(&value, key.shape[2]), "batch, key heads, keys, its size")?;
        let heads = query.shape[1];
        ensure!(
            heads.is_multiple_of(key_heads),
            ShapeMismatch,
            "the {key_heads} key heads must divide the {heads} query heads"
        );
        let past = [PAST_KEY, PAST_VALUE].map(|position| sketch.optional_input(position));
        ensure!(past[0].is_some() == past[1].is_some(), InvalidGraph, "past_key and past_value must be given together");
        let [Some(past_key), Some(past_value)] = past else { return Ok((all, 0)) };
        let length = sketch.spec(past_key).shape.get(2).copied().unwrap_or(0);
        for (position, name, past, own) in [(1, "past_key", past_key, &key), (2, "past_value", past_value, &value)] {
            expect(name, &sketch.spec(past), &like(own, length), "batch, key heads, past, size")?;
            all[position] = sketch.joined(&[past, all[position]], 2)?;
        }
        Ok((all, length))
    }

    fn scaled_scores(&self, sketch: &mut Sketch, query: Handle, mut key: Handle) -> Result<Handle> {
        let Spec { dtype, shape } = sketch.spec(query);
        let mut scale = self.scale.unwrap_or(1.0 / (shape[3].max(1) as f64).sqrt());
        // In float16 both take a share, as ONNX has it, so that neither leaves the range.
        if dtype == DType::Float16 && scale > 0.0 {
            scale = scale.sqrt();
            key = sketch.with_scalar(&MUL, key, scale)?;
        }
        let query = sketch.with_scalar(&MUL, query, scale)?;
        let key = sketch.transpose(key, &[0, 1, 3, 2])?;
        grouped_product(sketch, query, key)
    }

    fn write(&self, sketch: &mut Sketch) -> Result<Vec<Handle>> {
        let ([query, key, value], past) = self.operands(sketch)?;
        let dtype = sketch.spec(query).dtype;
        let scaled = self.scaled_scores(sketch, query, key)?;
        let mut capped = scaled;
        if self.softcap > 0.0 {
            capped = sketch.with_scalar(&DIV, capped, self.softcap)?;
            capped = sketch.step(&TANH, &[capped])?;
            capped = sketch.with_scalar(&MUL, capped, self.softcap)?;
        }
        let (mask, key_lengths) = (sketch.optional_input(MASK), sketch.optional_input(KEY_LENGTHS));
        let has_past = sketch.optional_input(PAST_KEY).is_some();
        ensure!(!has_past || key_lengths.is_none(), InvalidGraph, "key_lengths cannot be given with past_key");
        let masks = Masks { mask, key_lengths, past, window: self.window };
        let (mut masked, mut logits, mut is_blind) = (capped, capped, None);
        let zero = sketch.scalar(dtype, 0.0)?;
        if let Some(bias) = masks.bias(sketch, &sketch.spec(scaled))? {
            masked = sketch.step(&ADD, &[capped, bias])?;
            logits = masked;
            // A query that sees no key goes through the softmax unmasked, so that no NaN arises.
            if masks.may_hide_all() {
                let largest = sketch.op(&MAX, &[bias], json!({ "axis": -1, "keepdims": true }))?;
                let blind = sketch.with_scalar(&EQUAL, largest, f64::NEG_INFINITY)?;
                let bias = sketch.step(&WHERE, &[blind, zero, bias])?;
                (logits, is_blind) = (sketch.step(&ADD, &[capped, bias])?, Some(blind));
            }
        }
        let unless_blind =
            |sketch: &mut Sketch, t| is_blind.map_or(Ok(t), |blind| sketch.step(&WHERE, &[blind, zero, t]));
        let logits = sketch.cast(logits, self.softmax_dtype.unwrap_or(dtype))?;
        let weights = sketch.op(&SOFTMAX, &[logits], json!({ "axis": -1 }))?;
        let for_values = sketch.cast(weights, sketch.spec(value).dtype)?;
        let result = grouped_product(sketch, for_values, value)?;
        let result = sketch.cast(result, dtype)?;
        let mut result = unless_blind(sketch, result)?;
        if let ([batch, queries, _], [_, heads, _, size]) =
            (&sketch.spec(sketch.input(0)).shape[..], &sketch.spec(result).shape[..])
        {
            result = sketch.transpose(result, &SWAP)?;
            result = sketch.reshape(result, &[*batch, *queries, heads * size])?;
        }
        let scores = match self.scores {
            "scaled" => scaled,
            "capped" => capped,
            "masked" => masked,
            "probabilities" => sketch.cast(weights, dtype).and_then(|weights| unless_blind(sketch, weights))?,
            _ => return Ok(vec![result, key, value]),
        };
        Ok(vec![result, key, value, scores])
    }
}

/// A product by head. The heads of `lhs` that share one of `rhs` are only more rows, so nothing is repeated.
fn grouped_product(sketch: &mut Sketch, lhs: Handle, rhs: Handle) -> Result<Handle> {
    let (left, right) = (sketch.spec(lhs).shape, sketch.spec(rhs).shape);
    let lhs = sketch.reshape(lhs, &[left[0], right[1], left[1] / right[1].max(1) * left[2], left[3]])?;
    let product = sketch.step(&MATMUL, &[lhs, rhs])?;
    sketch.reshape(product, &[left[0], left[1], left[2], right[3]])
}
