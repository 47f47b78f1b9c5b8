//! The ops in plain float64, straight from their definitions.

use ndarray::{Axis, Dimension, IxDyn};

use crate::harness::Array;

pub fn reshape(array: &Array, shape: &[usize]) -> Array {
    Array::from_shape_vec(shape, array.iter().copied().collect()).unwrap()
}

/// The result, the means and the inverse standard deviations.
pub fn group_norm(x: &Array, weight: &Array, bias: &Array, groups: usize, eps: f64) -> Vec<Array> {
    let (batch, per_group) = (x.shape()[0], x.shape()[1] / groups);
    let rows = reshape(x, &[batch * groups, x.len() / (batch * groups)]);
    let mean = rows.mean_axis(Axis(1)).unwrap();
    let inv_std_dev = rows.var_axis(Axis(1), 0.0).mapv(|variance| 1.0 / (variance + eps).sqrt());
    let result = Array::from_shape_fn(x.raw_dim(), |at| {
        let group = at[0] * groups + at[1] / per_group;
        (x[&at] - mean[group]) * inv_std_dev[group] * weight[at[1]] + bias[at[1]]
    });
    vec![result, mean, inv_std_dev]
}

pub fn lrn(x: &Array, size: usize, alpha: f64, beta: f64, bias: f64) -> Array {
    Array::from_shape_fn(x.raw_dim(), |at| {
        let window = at[1].saturating_sub((size - 1) / 2)..x.shape()[1].min(at[1] + size / 2 + 1);
        let square = |channel| {
            let mut neighbour = at.clone();
            neighbour[1] = channel;
            x[neighbour].powi(2)
        };
        x[&at] / (bias + alpha / size as f64 * window.map(square).sum::<f64>()).powf(beta)
    })
}

pub fn sum(x: &Array, axes: &[usize], keep: bool) -> Array {
    (0..x.ndim()).rev().filter(|axis| axes.contains(axis)).fold(x.clone(), |sums, axis| {
        let reduced = sums.sum_axis(Axis(axis));
        if keep { reduced.insert_axis(Axis(axis)) } else { reduced }
    })
}

pub fn matmul(lhs: &Array, rhs: &Array) -> Array {
    if lhs.ndim() == 1 {
        let product = matmul(&lhs.clone().insert_axis(Axis(0)), rhs);
        let rows = product.ndim() - rhs.ndim().min(2);
        return product.remove_axis(Axis(rows));
    }
    if rhs.ndim() == 1 {
        let product = matmul(lhs, &rhs.clone().insert_axis(Axis(1)));
        let columns = product.ndim() - 1;
        return product.remove_axis(Axis(columns));
    }
    let terms = &lhs.clone().insert_axis(Axis(lhs.ndim())) * &rhs.clone().insert_axis(Axis(rhs.ndim() - 2));
    terms.sum_axis(Axis(terms.ndim() - 2))
}

pub fn take(x: &Array, axis: usize, indices: &[usize]) -> Array {
    let mut shape = x.shape().to_vec();
    shape[axis] = indices.len();
    Array::from_shape_fn(IxDyn(&shape), |mut at| {
        at[axis] = indices[at[axis]];
        x[at.slice()]
    })
}
