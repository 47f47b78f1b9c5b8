//! Ops that read or write at indices which only a run knows, some of them out of range.

use ndarray::{Dimension, IxDyn};
use rand::RngExt;
use serde_json::json;
use tilescope::tensor::DType;

use super::{distinct, shape_and_axis, with_size};
use crate::cases::{Case, Family, any_shape};
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::values::{FLOATS, check_values};

const READS: &[Family] = &[gather, gather, gather_elements, gather_nd, window, onehot];
const ARITHMETIC: &[Family] = &[scatter, scatter, scatter_nd, nll_loss];

#[test]
fn reads_are_exact() {
    check_values(READS, 300, "accurate", &DType::ALL, 0.0);
}

#[test]
fn scatters_and_losses_equal_their_references() {
    check_values(ARITHMETIC, 240, "accurate", FLOATS, 1.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(&[READS, ARITHMETIC].concat(), 300, "accurate", FLOATS);
}

fn any_index(rng: &mut Rng, size: usize) -> f64 {
    rng.random_range(-(size as i64) - 2..size as i64 + 2) as f64
}

fn indices(rng: &mut Rng, shape: &[usize], size: usize) -> (&'static str, Array) {
    let name = pick(rng, &["indices:int64", "indices:int32", "indices:int16", "indices:uint32"]);
    (name, Array::from_shape_simple_fn(shape, || any_index(rng, size)))
}

fn resolved(index: f64, size: usize) -> Option<usize> {
    let index = if index < 0.0 { index + size as f64 } else { index };
    (0.0..size as f64).contains(&index).then_some(index as usize)
}

/// Mostly a few lookups in each lane, and now and then far more than there are rows.
fn lookups(rng: &mut Rng, shape: &[usize], axis: usize) -> usize {
    let lanes = shape.iter().product::<usize>() / shape[axis];
    let most = pick(rng, &[4, 4, 1 + 3000 / lanes]);
    rng.random_range(1..=most)
}

fn gather(rng: &mut Rng, _: DType) -> Case {
    let ((shape, axis, written), wraps) = (shape_and_axis(rng), rng.random_bool(0.8));
    let count = lookups(rng, &shape, axis);
    let listed = pick(rng, &[vec![], vec![count], vec![count], vec![2, count]]);
    let operands = vec![("t", uniform(rng, &shape, -3.0, 3.0)), indices(rng, &listed, shape[axis])];
    Case::new("gather", json!({ "axis": written, "zero_OOR": !wraps }), operands, move |x| {
        Array::from_shape_fn([&shape[..axis], &listed, &shape[axis + 1..]].concat(), |at| {
            let (at, end) = (at.slice(), axis + listed.len());
            let index = x[1][&at[axis..end]];
            let row = resolved(index, shape[axis]).filter(|_| wraps || index >= 0.0);
            row.map_or(0.0, |row| x[0][&[&at[..axis], &[row], &at[end..]].concat()[..]])
        })
    })
}

/// A shape for indices along `axis`, which may leave out some lanes.
fn along(rng: &mut Rng, shape: &[usize], axis: usize) -> Vec<usize> {
    let lanes: Vec<usize> =
        shape.iter().map(|&size| if rng.random_bool(0.2) { rng.random_range(1..=size) } else { size }).collect();
    with_size(&lanes, axis, lookups(rng, shape, axis))
}

fn gather_elements(rng: &mut Rng, _: DType) -> Case {
    let (shape, axis, written) = shape_and_axis(rng);
    let listed = along(rng, &shape, axis);
    let operands = vec![("t", uniform(rng, &shape, -3.0, 3.0)), indices(rng, &listed, shape[axis])];
    Case::new("gather_elements", json!({ "axis": written }), operands, move |x| {
        Array::from_shape_fn(&listed[..], |at| {
            resolved(x[1][&at], shape[axis]).map_or(0.0, |row| x[0][&with_size(at.slice(), axis, row)[..]])
        })
    })
}

fn coordinates(rng: &mut Rng, lists: &[usize], sizes: &[usize]) -> Array {
    Array::from_shape_fn([lists, &[sizes.len()]].concat(), |at| any_index(rng, sizes[at[lists.len()]]))
}

/// The element of `t` that an element of the slices stands for.
fn named(indices: &Array, at: &[usize], shape: &[usize], batch: usize) -> Option<IxDyn> {
    let (list, within) = at.split_at(indices.ndim() - 1);
    let coordinate = |axis: usize| resolved(indices[&[list, &[axis]].concat()[..]], shape[batch + axis]);
    let coordinates: Vec<usize> = (0..indices.shape()[list.len()]).map(coordinate).collect::<Option<_>>()?;
    Some(IxDyn(&[&at[..batch], &coordinates, within].concat()))
}

fn gather_nd(rng: &mut Rng, _: DType) -> Case {
    let (shape, batch, _) = shape_and_axis(rng);
    let end = rng.random_range(batch..=shape.len());
    let lists = [&shape[..batch], &pick(rng, &[vec![], vec![5], vec![2, 3]])].concat();
    let operands =
        vec![("t", uniform(rng, &shape, -3.0, 3.0)), ("indices:int64", coordinates(rng, &lists, &shape[batch..end]))];
    Case::new("gather_nd", json!({ "batch_dims": batch }), operands, move |x| {
        Array::from_shape_fn([&lists[..], &shape[end..]].concat(), |at| {
            named(&x[1], at.slice(), &shape, batch).map_or(0.0, |place| x[0][place])
        })
    })
}

/// A reduction, and `t` and the values for it. Extremes get no ties, and products stay near 1.
fn scattered(rng: &mut Rng, shape: &[usize], slices: &[usize]) -> (&'static str, [Array; 2]) {
    let reduction = pick(rng, &["none", "none", "add", "mul", "max", "min", "mean"]);
    let counts = [shape, slices].map(|shape| shape.iter().product::<usize>());
    let all = distinct(rng, &[counts[0] + counts[1]]).into_raw_vec_and_offset().0;
    let mut values = array(slices, &all[counts[0]..]);
    if reduction == "mul" {
        values.mapv_inplace(|value| if rng.random_bool(0.02) { 0.0 } else { value.signum() + value / 512.0 });
    }
    (reduction, [array(shape, &all[..counts[0]]), values])
}

fn scatter_by(x: &[Array], reduction: &str, place: &dyn Fn(&IxDyn) -> Option<IxDyn>) -> Array {
    if reduction == "mean" {
        let ones: Vec<Array> = x.iter().map(|operand| Array::ones(operand.shape())).collect();
        return scatter_by(x, "add", place) / scatter_by(&ones, "add", place);
    }
    let mut result = x[0].clone();
    for (at, &value) in x[2].indexed_iter() {
        let Some(old) = place(&at).map(|place| &mut result[place]) else { continue };
        *old = match reduction {
            "add" => *old + value,
            "mul" => *old * value,
            "max" => old.max(value),
            "min" => old.min(value),
            _ => value,
        };
    }
    result
}

fn scatter(rng: &mut Rng, _: DType) -> Case {
    let (shape, axis, written) = shape_and_axis(rng);
    let listed = along(rng, &shape, axis);
    let (reduction, [t, values]) = scattered(rng, &shape, &listed);
    let operands = vec![("t", t), indices(rng, &listed, shape[axis]), ("values", values)];
    Case::new("scatter", json!({ "axis": written, "reduction": reduction }), operands, move |x| {
        scatter_by(x, reduction, &|at| {
            resolved(x[1][at], shape[axis]).map(|row| IxDyn(&with_size(at.slice(), axis, row)))
        })
    })
}

fn scatter_nd(rng: &mut Rng, _: DType) -> Case {
    let (shape, last, _) = shape_and_axis(rng);
    let lists = pick(rng, &[vec![], vec![3], vec![2, 2]]);
    let (reduction, [t, values]) = scattered(rng, &shape, &[&lists[..], &shape[last + 1..]].concat());
    let operands = vec![("t", t), ("indices:int32", coordinates(rng, &lists, &shape[..=last])), ("values", values)];
    Case::new("scatter_nd", json!({ "reduction": reduction }), operands, move |x| {
        scatter_by(x, reduction, &|at| named(&x[1], at.slice(), &shape, 0))
    })
}

fn window(rng: &mut Rng, _: DType) -> Case {
    let (shape, first, _) = shape_and_axis(rng);
    let axes: Vec<usize> = (first..shape.len()).rev().take(2).collect();
    let sizes: Vec<usize> = axes.iter().map(|&axis| rng.random_range(1..=shape[axis])).collect();
    let starts: Vec<f64> = axes.iter().map(|&axis| rng.random_range(-1..shape[axis] as i64) as f64).collect();
    let inner = axes.iter().zip(&sizes).fold(shape.clone(), |inner, (&axis, &size)| with_size(&inner, axis, size));
    let mut operands = vec![("t", uniform(rng, &shape, -3.0, 3.0)), ("index:int32", array(&[axes.len()], &starts))];
    let attributes = json!({ "axes": axes, "sizes": sizes });
    let place = move |at: &IxDyn| {
        let mut place = at.clone();
        for (&axis, start) in axes.iter().zip(&starts) {
            place[axis] = at[axis].checked_add_signed(*start as isize).filter(|&index| index < shape[axis])?;
        }
        Some(place)
    };
    if rng.random_bool(0.5) {
        operands.push(("t_update", uniform(rng, &inner, -3.0, 3.0)));
        return Case::new("dynamic_update", attributes, operands, move |x| scatter_by(x, "none", &place));
    }
    Case::new("dynamic_slice", attributes, operands, move |x| {
        Array::from_shape_fn(&inner[..], |at| place(&at).map_or(0.0, |place| x[0][place]))
    })
}

fn onehot(rng: &mut Rng, _: DType) -> Case {
    let (shape, axis, written) = shape_and_axis(rng);
    let without = move |list: &[usize]| [&list[..axis], &list[axis + 1..]].concat();
    let operands =
        vec![("t:int32", indices(rng, &without(&shape), shape[axis]).1), ("values", uniform(rng, &[2], -3.0, 3.0))];
    Case::new("onehot", json!({ "num_classes": shape[axis], "axis": written }), operands, move |x| {
        Array::from_shape_fn(&shape[..], |at| {
            x[1][usize::from(resolved(x[0][&without(at.slice())[..]], shape[axis]) == Some(at[axis]))]
        })
    })
}

fn nll_loss(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 1..=3);
    let (samples, classes) = (&shape[..shape.len() - 1], shape[shape.len() - 1]);
    let (reduction, is_log) = (pick(rng, &["mean", "sum", "none"]), rng.random_bool(0.5));
    let ignored = pick(rng, &[None, Some(-100.0)]);
    let mut labels = Array::from_shape_simple_fn(samples, || rng.random_range(0..classes) as f64);
    labels.iter_mut().skip(1).step_by(3).for_each(|label| *label = ignored.unwrap_or(*label));
    let attributes = json!({ "reduction": reduction, "log_prob": is_log, "ignore_index": ignored });
    let operands = vec![("probs", uniform(rng, &shape, 0.1, 1.0)), ("labels:int32", labels)];
    Case::new("nll_loss", attributes, operands, move |x| {
        let losses = Array::from_shape_fn(x[1].raw_dim(), |at| {
            let chosen = (x[1][&at] >= 0.0).then(|| x[0][&[at.slice(), &[x[1][&at] as usize]].concat()[..]]);
            chosen.map_or(0.0, |chosen| if is_log { -chosen } else { -chosen.ln() })
        });
        let counted = x[1].iter().filter(|&&label| label >= 0.0).count() as f64;
        match reduction {
            "none" => losses,
            _ => array(&[], &[losses.sum() / if reduction == "mean" { counted } else { 1.0 }]),
        }
    })
}
