//! Ops whose movement of elements is fixed when they are compiled.

use ndarray::{Axis, Dimension, IxDyn};
use rand::RngExt;
use serde_json::json;
use tilescope::tensor::DType;

use super::{shape_and_axis, with_size};
use crate::cases::{Case, Family, any_shape, shrunk};
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::reference;
use crate::values::{FLOATS, check_values};

const FAMILIES: &[Family] = &[concat, split, expand, tile, pad, pad, squeeze, subsample, blocks, trilu];

#[test]
fn values_are_exact() {
    check_values(FAMILIES, 300, "accurate", &DType::ALL, 0.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(FAMILIES, 200, "accurate", FLOATS);
}

fn values(rng: &mut Rng, shape: &[usize]) -> Array {
    uniform(rng, shape, -3.0, 3.0)
}

fn concat(rng: &mut Rng, _: DType) -> Case {
    const NAMES: [&str; 12] =
        ["ts#0", "ts#1", "ts#2", "ts#3", "ts#4", "ts#5", "ts#6", "ts#7", "ts#8", "ts#9", "ts#a", "ts#b"];
    let ((shape, axis, written), count) = (shape_and_axis(rng), pick(rng, &[1, 2, 3, 12]));
    let part = |name: &&'static str| {
        let size = rng.random_range(0..=shape[axis].min(40));
        (*name, values(rng, &with_size(&shape, axis, size)))
    };
    Case::new("concat", json!({ "axis": written }), NAMES[..count].iter().map(part).collect(), move |x| {
        ndarray::concatenate(Axis(axis), &x.iter().map(|part| part.view()).collect::<Vec<_>>()).unwrap()
    })
}

fn split(rng: &mut Rng, _: DType) -> Case {
    let ((shape, axis, written), is_even) = (shape_and_axis(rng), rng.random_bool(0.3));
    let sizes: Vec<usize> = (0..rng.random_range(1..=3))
        .map(|_| if is_even { shape[axis] } else { rng.random_range(0..=shape[axis]) })
        .collect();
    let t = values(rng, &with_size(&shape, axis, sizes.iter().sum()));
    let attributes = json!({ "axis": written, "splits": if is_even { json!(sizes.len()) } else { json!(sizes) } });
    let reference = move |x: &[Array]| {
        let mut indices = 0..;
        sizes.iter().map(|&size| reference::take(&x[0], axis, &Vec::from_iter(indices.by_ref().take(size)))).collect()
    };
    Case { op: "split", attributes, operands: vec![("t", t)], reference: Box::new(reference) }
}

fn expand(rng: &mut Rng, _: DType) -> Case {
    let whole = any_shape(rng, 0..=4);
    let (own, other) = (shrunk(rng, &whole), shrunk(rng, &whole));
    Case::new("expand", json!({ "shape": other }), vec![("t", values(rng, &own))], move |x| {
        &x[0] * &Array::ones(&other[..])
    })
}

fn tile(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 0..=3);
    let repeats: Vec<usize> = shape.iter().map(|_| pick(rng, &[0, 1, 1, 1, 2, 2, 3, 3])).collect();
    Case::new("tile", json!({ "repeats": repeats }), vec![("t", values(rng, &shape))], move |x| {
        (0..shape.len()).fold(x[0].clone(), |tiled, axis| {
            reference::take(&tiled, axis, &Vec::from_iter((0..shape[axis] * repeats[axis]).map(|at| at % shape[axis])))
        })
    })
}

fn pad(rng: &mut Rng, _: DType) -> Case {
    let (shape, mode) = (any_shape(rng, 1..=3), pick(rng, &["constant", "constant", "reflect", "edge", "wrap"]));
    let most = pick(rng, &[1, 3, 15]);
    let amount = |rng: &mut Rng, size: usize| rng.random_range(-(size.min(5) as i64 - 1) / 2..=most);
    let [before, after]: [Vec<i64>; 2] = [(); 2].map(|()| shape.iter().map(|&size| amount(rng, size)).collect());
    let mut attributes = json!({ "padding": ([&before[..], &after].concat()), "mode": mode });
    let (mut operands, constant) = (vec![("t", values(rng, &shape))], pick(rng, &[0.0, 1.0]));
    if mode == "constant" && before[0] > 0 && rng.random_bool(0.5) {
        operands.push(("value", values(rng, &[1])));
    } else {
        attributes["value"] = constant.into();
    }
    let padded: Vec<usize> =
        (0..shape.len()).map(|axis| (shape[axis] as i64 + before[axis] + after[axis]) as usize).collect();
    Case::new("pad", attributes, operands, move |x| {
        Array::from_shape_fn(IxDyn(&padded), |mut at| {
            for axis in 0..shape.len() {
                let size = shape[axis] as i64 + before[axis].min(0) + after[axis].min(0);
                let mut within = at[axis] as i64 - before[axis].max(0);
                while !(0..size).contains(&within) {
                    within = match mode {
                        "constant" => return x.get(1).map_or(constant, |value| value.sum()),
                        "wrap" => within.rem_euclid(size),
                        "reflect" if size > 1 => {
                            if within < 0 {
                                -within
                            } else {
                                2 * (size - 1) - within
                            }
                        }
                        _ => within.clamp(0, size - 1),
                    };
                }
                at[axis] = (within - before[axis].min(0)) as usize;
            }
            x[0][at]
        })
    })
}

fn squeeze(rng: &mut Rng, _: DType) -> Case {
    let (shape, axis, written) = shape_and_axis(rng);
    let shape = with_size(&shape, axis, 1);
    let (op, attributes, result): (_, _, Vec<usize>) = match rng.random_range(0..3) {
        0 => ("squeeze", json!({}), shape.iter().copied().filter(|&size| size > 1).collect()),
        1 => ("squeeze", json!({ "axes": [written] }), [&shape[..axis], &shape[axis + 1..]].concat()),
        _ => ("identity", json!({}), shape.clone()),
    };
    Case::new(op, attributes, vec![("t", values(rng, &shape))], move |x| reference::reshape(&x[0], &result))
}

fn subsample(rng: &mut Rng, _: DType) -> Case {
    let (shape, last, _) = shape_and_axis(rng);
    let strides: Vec<usize> = (0..=last).map(|_| rng.random_range(1..=4)).collect();
    Case::new("subsample", json!({ "strides": strides }), vec![("t", values(rng, &shape))], move |x| {
        (0..=last).fold(x[0].clone(), |t, axis| {
            reference::take(&t, axis, &Vec::from_iter((0..shape[axis]).step_by(strides[axis])))
        })
    })
}

fn blocks(rng: &mut Rng, _: DType) -> Case {
    let [batch, channels, height, width, side] = [2, 3, 4, 5, 3].map(|most| rng.random_range(1..=most));
    let (mode, op) = (pick(rng, &["DCR", "CRD"]), pick(rng, &["depth_to_space", "space_to_depth"]));
    let (deep, wide) = ([batch, channels * side * side, height, width], [batch, channels, height * side, width * side]);
    let (from, to) = if op == "depth_to_space" { (deep, wide) } else { (wide, deep) };
    Case::new(op, json!({ "blocksize": side, "mode": mode }), vec![("t", values(rng, &from))], move |x| {
        let mut result = Array::zeros(&to[..]);
        for at in ndarray::indices(&wide[..]) {
            let place = at[2] % side * side + at[3] % side;
            let channel = if mode == "DCR" { place * channels + at[1] } else { at[1] * side * side + place };
            let in_depth = IxDyn(&[at[0], channel, at[2] / side, at[3] / side]);
            let (source, target) = if op == "depth_to_space" { (in_depth, at) } else { (at, in_depth) };
            result[target] = x[0][source];
        }
        result
    })
}

fn trilu(rng: &mut Rng, _: DType) -> Case {
    let (shape, is_upper) = (any_shape(rng, 2..=3), rng.random_bool(0.5));
    let k = pick(rng, &[0, 0, 1, -1, 3, -4, i64::MAX, i64::MIN]);
    let (mut operands, mut attributes) = (vec![("t", values(rng, &shape))], json!({ "upper": is_upper }));
    if rng.random_bool(0.4) {
        operands.push(("k:int64", array(&[], &[k as f64])));
    } else {
        attributes["k"] = k.into();
    }
    Case::new("trilu", attributes, operands, move |x| {
        Array::from_shape_fn(x[0].raw_dim(), |at| {
            let diagonal = at[at.ndim() - 1] as i64 - at[at.ndim() - 2] as i64;
            if diagonal == k || (diagonal > k) == is_upper { x[0][at] } else { 0.0 }
        })
    })
}
