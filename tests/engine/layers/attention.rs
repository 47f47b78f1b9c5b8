use ndarray::{Axis, concatenate};
use rand::RngExt;
use serde_json::json;
use tilescope::tensor::DType;

use super::{assert_refused, run_on_ones};
use crate::cases::{Case, shrunk};
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::reference::reshape;
use crate::values::{FLOATS, check_values};

/// [batch, heads, sequence, size] as [batch, sequence, heads × size].
fn merge_heads(x: &Array) -> Array {
    reshape(&x.clone().permuted_axes(&[0, 2, 1, 3][..]), &[x.shape()[0], x.shape()[2], x.shape()[1] * x.shape()[3]])
}

fn split_heads(x: &Array, heads: usize) -> Array {
    match *x.shape() {
        [batch, length, width] => reshape(x, &[batch, length, heads, width / heads]).permuted_axes(&[0, 2, 1, 3][..]),
        _ => x.clone(),
    }
}

/// `outputs` is how many results the reference gives.
pub fn attention(rng: &mut Rng, outputs: usize) -> Case {
    let [batch, key_heads, group, queries, new_keys, size, value_size] =
        [2, 3, 3, 5, 6, 5, 4].map(|most| rng.random_range(1..=most));
    let (heads, is_merged, cache) = (key_heads * group, rng.random_bool(0.5), pick(rng, &["none", "past", "lengths"]));
    let past = if cache == "past" { rng.random_range(1..=4) } else { 0 };
    let (keys, is_causal, softcap) = (past + new_keys, rng.random_bool(0.5), pick(rng, &[0.0, 1.5]));
    let [left, right] = [0; 2].map(|_| rng.random_bool(0.25).then(|| rng.random_range(0..3i64)));
    let (scale, stage) = (pick(rng, &[None, Some(0.75)]), pick(rng, &["scaled", "capped", "masked", "probabilities"]));
    let attributes = json!({
        "is_causal": is_causal, "softcap": softcap, "scale": scale, "left_window": left, "right_window": right,
        "num_heads": heads, "num_key_heads": key_heads, "scores": stage,
    });
    let mut operands = Vec::new();
    for (name, shape) in [
        ("query", [heads, queries, size]),
        ("key", [key_heads, new_keys, size]),
        ("value", [key_heads, new_keys, value_size]),
    ] {
        let x = uniform(rng, &[&[batch], &shape[..]].concat(), -1.0, 1.0);
        operands.push((name, if is_merged { merge_heads(&x) } else { x }));
    }
    match cache {
        "past" => operands.extend(
            [("past_key", size), ("past_value", value_size)]
                .map(|(name, size)| (name, uniform(rng, &[batch, key_heads, past, size], -1.0, 1.0))),
        ),
        "lengths" => operands.push(("key_lengths:int32", uniform(rng, &[batch], 0.0, keys as f64 + 1.0).floor())),
        _ => {}
    }
    let (mask, covered) = (pick(rng, &["", "mask", "mask:bool"]), keys - rng.random_range(0..keys.min(2)));
    if !mask.is_empty() {
        let shape = [shrunk(rng, &[batch, heads, queries]), vec![covered]].concat();
        operands.push((mask, uniform(rng, &shape, -2.0, 2.0).mapv(|x| if mask == "mask" { x } else { x.max(0.0) })));
    }
    let reference = move |x: &[Array]| {
        let [q, mut k, mut v] =
            [(0, heads), (1, key_heads), (2, key_heads)].map(|(at, heads)| split_heads(&x[at], heads));
        if past > 0 {
            [k, v] = [(&x[3], k), (&x[4], v)].map(|(past, new)| concatenate![Axis(2), *past, new]);
        }
        let mut y = Array::zeros(&[batch, heads, queries, value_size][..]);
        let mut scores = Array::zeros(&[batch, heads, queries, keys][..]);
        for (b, h, i) in ndarray::indices([batch, heads, queries]) {
            let length = if cache == "lengths" { x[3][b] as i64 } else { keys as i64 };
            let own = i as i64 + if cache == "lengths" { length - queries as i64 } else { past as i64 };
            let mut weights = Vec::new();
            for j in 0..keys {
                let scaled = (0..size).map(|d| q[[b, h, i, d]] * k[[b, h / group, j, d]]).sum::<f64>()
                    * scale.unwrap_or((size as f64).powf(-0.5));
                let capped = if softcap > 0.0 { softcap * (scaled / softcap).tanh() } else { scaled };
                let given = || x[x.len() - 1].broadcast([batch, heads, queries, covered]).unwrap()[[b, h, i, j]];
                let bias = match mask {
                    "" => 0.0,
                    _ if j >= covered => f64::NEG_INFINITY,
                    "mask" => given(),
                    _ => given().ln(),
                };
                let ahead = j as i64 - own;
                let is_hidden = j as i64 >= length
                    || (is_causal && ahead > 0)
                    || left.is_some_and(|left| -ahead > left)
                    || right.is_some_and(|right| ahead > right);
                let masked = if is_hidden { f64::NEG_INFINITY } else { capped + bias };
                scores[[b, h, i, j]] = [("scaled", scaled), ("capped", capped)]
                    .iter()
                    .find(|(name, _)| *name == stage)
                    .map_or(masked, |found| found.1);
                weights.push(masked.exp());
            }
            let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            for (j, weight) in weights.iter().enumerate() {
                (0..value_size).for_each(|d| y[[b, h, i, d]] += weight / total * v[[b, h / group, j, d]]);
                if stage == "probabilities" {
                    scores[[b, h, i, j]] = weight / total;
                }
            }
        }
        [if is_merged { merge_heads(&y) } else { y }, k, v, scores][..outputs].to_vec()
    };
    Case { op: "attention", attributes, operands, reference: Box::new(reference) }
}

pub fn rotary(rng: &mut Rng, _: DType) -> Case {
    let [batch, heads, length, pairs] = [2, 3, 5, 4].map(|most| rng.random_range(1..=most));
    let (size, [is_interleaved, is_merged, looks_up]) =
        (2 * pairs + pick(rng, &[0, 0, 3]), [0; 3].map(|_| rng.random_bool(0.5)));
    let t = uniform(rng, &[batch, heads, length, size], -1.0, 1.0);
    let table = if looks_up { vec![9, pairs] } else { vec![batch, length, pairs] };
    let mut operands = vec![("t", if is_merged { merge_heads(&t) } else { t })];
    operands.extend(["cos", "sin"].map(|name| (name, uniform(rng, &table, -1.0, 1.0))));
    operands.extend(looks_up.then(|| ("position_ids:int64", uniform(rng, &[batch, length], 0.0, 9.0).floor())));
    let attributes = json!({ "interleaved": is_interleaved, "num_heads": heads, "rotary_dim": (size > 2 * pairs).then_some(2 * pairs) });
    Case::new("rotary_embedding", attributes, operands, move |x| {
        let mut y = split_heads(&x[0], heads);
        for (b, h, s, p) in ndarray::indices([batch, heads, length, pairs]) {
            let [cos, sin] = [1, 2].map(|k| if looks_up { x[k][[x[3][[b, s]] as usize, p]] } else { x[k][[b, s, p]] });
            let [first, second] =
                if is_interleaved { [2 * p, 2 * p + 1] } else { [p, p + pairs] }.map(|d| [b, h, s, d]);
            (y[first], y[second]) = (y[first] * cos - y[second] * sin, y[first] * sin + y[second] * cos);
        }
        if is_merged { merge_heads(&y) } else { y }
    })
}

#[test]
fn values_match_the_definitions() {
    check_values(&[|rng, _| attention(rng, 4), |rng, _| attention(rng, 4), rotary], 240, "accurate", FLOATS, 1.0);
}

#[test]
fn gradients_match_finite_differences_even_where_a_query_sees_no_key() {
    check_gradients(&[|rng, _| attention(rng, 1), |rng, _| attention(rng, 1), rotary], 90, "accurate", FLOATS);
}

#[test]
fn no_keys_give_zeros_and_wrong_shapes_are_refused() {
    let found = run_on_ones("attention", &[&[1, 2, 3, 4], &[1, 1, 0, 4], &[1, 1, 0, 5]], json!({ "is_causal": true }));
    assert_eq!(found.unwrap(), Array::zeros(&[1, 2, 3, 5][..]));
    let (four, three): (&[usize], &[usize]) = (&[1, 2, 3, 4], &[1, 3, 8]);
    assert_refused("attention", &[three; 3], json!({}), "num_heads is needed");
    assert_refused("attention", &[three; 3], json!({ "num_heads": 3 }), "must divide the last axis");
    assert_refused("attention", &[&[1, 3, 3, 4], four, four], json!({}), "2 key heads must divide the 3");
    assert_refused("attention", &[four, &[1, 2, 3, 5], four], json!({}), "key must be");
    assert_refused("attention", &[four, four, four, &[3, 4]], json!({}), "mask must broadcast");
    assert_refused("attention", &[four, four, four, &[3, 3], four], json!({}), "must be given together");
    assert_refused("rotary_embedding", &[four, &[1, 3, 4], &[1, 3, 2]], json!({}), "cos must give");
    assert_refused("rotary_embedding", &[four, &[2], &[2]], json!({ "rotary_dim": 3 }), "an even number");
}
