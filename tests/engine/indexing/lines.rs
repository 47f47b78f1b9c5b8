//! Ops that work along whole lines: reductions, ranking, running sums and resizing.

use ndarray::Axis;
use rand::RngExt;
use serde_json::json;
use tilescope::tensor::DType;

use super::{distinct, shape_and_axis, with_size};
use crate::cases::{Case, Family, any_shape};
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::reference;
use crate::values::{FLOATS, check_values};

const SMOOTH: &[Family] = &[reduce, reduce, cumsum, interpolate];

#[test]
fn values_equal_their_references() {
    check_values(SMOOTH, 320, "accurate", FLOATS, 1.0);
}

#[test]
fn rankings_are_exact_in_every_type_and_with_ties() {
    check_values(&[|rng, _| topk(rng, true), position], 160, "accurate", &DType::ALL, 0.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(&[SMOOTH, &[|rng, _| topk(rng, false)]].concat(), 250, "accurate", FLOATS);
}

/// Now and then a few lines that are long enough to be cut into blocks.
fn lines(rng: &mut Rng) -> (Vec<usize>, usize, i64) {
    if rng.random_bool(0.7) {
        return shape_and_axis(rng);
    }
    let shape = [2, 1, 2].map(|most| rng.random_range(1..=most));
    (with_size(&shape, 1, rng.random_range(1024..3000)), 1, -2)
}

/// Replaces each line along `axis` with one of `size` elements.
fn map_lines(x: &Array, axis: usize, size: usize, change: impl Fn(Vec<f64>) -> Vec<f64>) -> Array {
    let mut result = Array::zeros(with_size(x.shape(), axis, size));
    for (mut made, line) in result.lanes_mut(Axis(axis)).into_iter().zip(x.lanes(Axis(axis))) {
        made.assign(&ndarray::Array1::from(change(line.to_vec())));
    }
    result
}

fn reduce(rng: &mut Rng, _: DType) -> Case {
    let (shape, keep) = (any_shape(rng, 0..=4), rng.random_bool(0.5));
    let axes: Vec<usize> = (0..shape.len()).filter(|_| rng.random_bool(0.5)).collect();
    let op = pick(rng, &["max", "min", "prod", "prod", "l1", "l2", "sumsquare", "logsum", "logsumexp"]);
    let mut t = distinct(rng, &shape);
    let zeros = 0.7 / axes.iter().map(|&axis| shape[axis]).product::<usize>() as f64;
    match op {
        "prod" => t.mapv_inplace(|x| if rng.random_bool(zeros) { 0.0 } else { x.signum() + x / 512.0 }),
        "logsum" => t.mapv_inplace(f64::abs),
        _ => {}
    }
    Case::new(op, json!({ "axis": axes, "keepdims": keep }), vec![("t", t)], move |x| {
        let sum = |term: fn(f64) -> f64| reference::sum(&x[0].mapv(term), &axes, keep);
        let fold = |join: fn(f64, f64) -> f64| {
            let along = |t: Array, &axis| map_lines(&t, axis, 1, |line| Vec::from_iter(line.into_iter().reduce(join)));
            reference::sum(&axes.iter().fold(x[0].clone(), along), &axes, keep)
        };
        match op {
            "max" => fold(f64::max),
            "min" => fold(f64::min),
            "prod" => fold(|a, b| a * b),
            "l1" => sum(f64::abs),
            "l2" => sum(|x| x * x).mapv(f64::sqrt),
            "sumsquare" => sum(|x| x * x),
            "logsum" => sum(|x| x).mapv(f64::ln),
            _ => sum(f64::exp).mapv(f64::ln),
        }
    })
}

fn cumsum(rng: &mut Rng, _: DType) -> Case {
    let ((shape, axis, written), [is_exclusive, is_reversed]) = (lines(rng), [(); 2].map(|()| rng.random_bool(0.5)));
    let attributes = json!({ "dim": written, "exclusive": is_exclusive, "reverse": is_reversed });
    Case::new("cumsum", attributes, vec![("t", uniform(rng, &shape, -1.0, 1.0))], move |x| {
        map_lines(&x[0], axis, shape[axis], |mut line| {
            let (mut total, last) = (0.0, line.len() - 1);
            for at in (0..=last).map(|step| if is_reversed { last - step } else { step }) {
                (line[at], total) = (total + if is_exclusive { 0.0 } else { line[at] }, total + line[at]);
            }
            line
        })
    })
}

/// The positions of a line's elements from the best on. Equal ones keep their order.
fn ranking(line: &[f64], is_descending: bool) -> Vec<usize> {
    let (mut positions, sign) = (Vec::from_iter(0..line.len()), if is_descending { -1.0 } else { 1.0 });
    positions.sort_by(|&a, &b| (sign * line[a]).partial_cmp(&(sign * line[b])).unwrap());
    positions
}

fn tied(rng: &mut Rng, shape: &[usize]) -> Array {
    let reach = pick(rng, &[2.0, 100.0]);
    uniform(rng, shape, -reach, reach).mapv(f64::round)
}

fn topk(rng: &mut Rng, has_ties: bool) -> Case {
    let ((shape, axis, written), is_largest) = (lines(rng), rng.random_bool(0.5));
    let most = pick(rng, &[shape[axis], shape[axis].min(5)]);
    let (k, t) = (rng.random_range(0..=most), if has_ties { tied(rng, &shape) } else { distinct(rng, &shape) });
    let reference = move |x: &[Array]| {
        let output = |of: fn(&[f64], usize) -> f64| {
            map_lines(&x[0], axis, k, |line| ranking(&line, is_largest)[..k].iter().map(|&at| of(&line, at)).collect())
        };
        vec![output(|line, at| line[at]), output(|_, at| at as f64)]
    };
    let attributes = json!({ "k": k, "axis": written, "largest": is_largest });
    Case { op: "topk", attributes, operands: vec![("t", t)], reference: Box::new(reference) }
}

fn position(rng: &mut Rng, _: DType) -> Case {
    let ((shape, axis, written), [keep, takes_last]) = (lines(rng), [(); 2].map(|()| rng.random_bool(0.5)));
    let op = pick(rng, &["argmax", "argmin"]);
    let attributes = json!({ "dim": written, "keepdim": keep, "select_last_index": takes_last });
    Case::new(op, attributes, vec![("t", tied(rng, &shape))], move |x| {
        let found = map_lines(&x[0], axis, 1, |line| {
            let first = ranking(&line, op == "argmax")[0];
            vec![if takes_last { line.iter().rposition(|&value| value == line[first]).unwrap() } else { first } as f64]
        });
        reference::sum(&found, &[axis], keep)
    })
}

/// Works in fractions of whole numbers, so that ties are exact.
fn resized_line(line: &[f64], size: usize, mode: &str, coordinates: &str, antialiases: bool) -> Vec<f64> {
    let (old, new) = (line.len() as i64, size as i64);
    let at = |index: i64| line[index.clamp(0, old - 1) as usize];
    let element = |index: i64| {
        let (above, below) = match coordinates {
            "asymmetric" => (index * old, new),
            "align_corners" => (index * (old - 1), (new - 1).max(1)),
            _ => ((2 * index + 1) * old - new, 2 * new),
        };
        if mode == "nearest" {
            return at((2 * above + below - 1).div_euclid(2 * below));
        }
        let (centre, width) =
            (above as f64 / below as f64, if antialiases { (old as f64 / new as f64).max(1.0) } else { 1.0 });
        let weight = |tap: i64| match (mode, (tap as f64 - centre).abs() / width) {
            ("linear", d) => (1.0 - d).max(0.0),
            (_, d) if d <= 1.0 => 1.25 * d.powi(3) - 2.25 * d * d + 1.0,
            (_, d) if d < 2.0 => -0.75 * (d.powi(3) - 5.0 * d * d + 8.0 * d - 4.0),
            _ => 0.0,
        };
        let taps = (centre - 2.0 * width) as i64 - 1..=(centre + 2.0 * width) as i64 + 1;
        taps.clone().map(|tap| weight(tap) * at(tap)).sum::<f64>() / taps.map(weight).sum::<f64>()
    };
    (0..new).map(element).collect()
}

fn interpolate(rng: &mut Rng, _: DType) -> Case {
    let (shape, first, _) = lines(rng);
    let axes: Vec<usize> = (first..shape.len()).take(2).collect();
    let sizes: Vec<usize> = axes.iter().map(|&axis| rng.random_range(1..=2 * shape[axis] + 1)).collect();
    let (mode, antialiases) = (pick(rng, &["nearest", "linear", "cubic"]), rng.random_bool(0.4));
    let coordinates = pick(rng, &["half_pixel", "align_corners", "asymmetric"]);
    let attributes = json!({
        "sizes": sizes, "axes": axes, "mode": mode, "antialias": antialiases, "coordinate_transformation_mode": coordinates,
    });
    Case::new("interpolate", attributes, vec![("t", uniform(rng, &shape, -1.0, 1.0))], move |x| {
        axes.iter().zip(&sizes).fold(x[0].clone(), |t, (&axis, &size)| {
            map_lines(&t, axis, size, |line| resized_line(&line, size, mode, coordinates, antialiases))
        })
    })
}
