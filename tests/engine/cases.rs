//! Random calls of the core ops, each with its reference.
//!
//! Operands often reach the op through a transposed or reversed view, as they do in real graphs.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::{Value, json};
use tilescope::graph::{Handle, OpCall};
use tilescope::ops;
use tilescope::tensor::DType;

use crate::harness::{Array, Model, Rng, pick, tensor, uniform};
use crate::reference;

type Reference = Box<dyn Fn(&[Array]) -> Vec<Array>>;

pub type Family = fn(&mut Rng, DType) -> Case;

pub const FAMILIES: &[Family] = &[group_norm, scaled_add, lrn, variance, binary, reduce, matmul, slice, reshape];

pub struct Case {
    pub op: &'static str,
    pub attributes: Value,
    /// `indices:int32` has a type of its own, and `ts#1` is one tensor of a variadic operand.
    pub operands: Vec<(&'static str, Array)>,
    pub reference: Reference,
}

/// A case as a graph. Its inputs are named after the operands.
pub struct Built {
    pub model: Model,
    /// Each operand as the op sees it, after rounding.
    pub values: Vec<Array>,
    pub operands: Vec<String>,
    pub outputs: Vec<String>,
}

impl Case {
    pub fn new(
        op: &'static str,
        attributes: Value,
        operands: Vec<(&'static str, Array)>,
        reference: impl Fn(&[Array]) -> Array + 'static,
    ) -> Self {
        Self { op, attributes, operands, reference: Box::new(move |operands| vec![reference(operands)]) }
    }

    pub fn build(&self, rng: &mut Rng, dtype: DType) -> Built {
        let mut model = Model::default();
        let mut call = OpCall::new(ops::find(self.op).unwrap(), &[], self.attributes.clone());
        let (mut values, mut operands) = (Vec::new(), Vec::new());
        for (label, array) in &self.operands {
            let (input, dtype) =
                label.split_once(':').map_or((*label, dtype), |(input, own)| (input, DType::from_name(own).unwrap()));
            let operand = disguised_input(&mut model, rng, input, dtype, array);
            call = call.with(input.split('#').next().unwrap(), Some(operand));
            values.push(tensor(dtype, array).to_array().unwrap());
            operands.push(model.name(operand));
        }
        let results = model.ir.graph.add_op(call).unwrap();
        // A reference may leave out the last results.
        let outputs =
            results.into_iter().take((self.reference)(&values).len()).map(|result| model.output(result)).collect();
        Built { model, values, operands, outputs }
    }

    pub fn describe(&self) -> String {
        let shapes: Vec<_> = self.operands.iter().map(|(name, array)| (name, array.shape())).collect();
        format!("{} {} {shapes:?}", self.op, self.attributes)
    }
}

/// A tensor with these values, which may be a view of an input that holds them in another order.
fn disguised_input(model: &mut Model, rng: &mut Rng, name: &str, dtype: DType, values: &Array) -> Handle {
    match rng.random_range(0..5) {
        0 => {
            let mut order: Vec<usize> = (0..values.ndim()).collect();
            order.shuffle(rng);
            let back: Vec<_> = (0..order.len()).map(|axis| order.iter().position(|&moved| moved == axis)).collect();
            let input = model.input(name, dtype, &values.clone().permuted_axes(order));
            model.op("transpose", &[input], json!({ "permutation": back }))
        }
        1 if values.ndim() > 0 => {
            let axis = rng.random_range(0..values.ndim());
            let doubled: Vec<usize> = (0..values.shape()[axis]).rev().flat_map(|index| [0, index]).collect();
            let input = model.input(name, dtype, &reference::take(values, axis, &doubled));
            model.op("slice", &[input], json!({ "axis": axis, "step": -2 }))
        }
        2 => {
            let input = model.input(name, dtype, &reference::reshape(values, &[values.len()]));
            model.op("reshape", &[input], json!({ "shape": values.shape() }))
        }
        _ => model.input(name, dtype, values),
    }
}

/// Mostly small sizes, and now and then one axis longer than a chunk of the kernels.
pub fn any_shape(rng: &mut Rng, ranks: std::ops::RangeInclusive<usize>) -> Vec<usize> {
    let mut shape: Vec<usize> = (0..rng.random_range(ranks)).map(|_| rng.random_range(1..=7)).collect();
    if !shape.is_empty() && rng.random_bool(0.4) {
        let (axis, others) = (rng.random_range(0..shape.len()), shape.iter().product::<usize>());
        shape[axis] = rng.random_range(8..=(6000 / others).clamp(8, 1500));
    }
    shape
}

fn group_norm(rng: &mut Rng, _: DType) -> Case {
    let mut shape = any_shape(rng, 2..=4);
    let (groups, eps) = (rng.random_range(1..=3), pick(rng, &[0.01, 0.1]));
    shape[1] *= groups;
    let channels = [shape[1]];
    let operands = vec![
        ("t", uniform(rng, &shape, -1.0, 3.0)),
        ("weight", uniform(rng, &channels, -2.0, 2.0)),
        ("bias", uniform(rng, &channels, -1.0, 1.0)),
    ];
    let (op, attributes) = if groups == 1 {
        ("layer_norm", json!({ "eps": eps }))
    } else {
        ("group_norm", json!({ "num_groups": groups, "eps": eps }))
    };
    Case {
        op,
        attributes,
        operands,
        reference: Box::new(move |x| reference::group_norm(&x[0], &x[1], &x[2], groups, eps)),
    }
}

fn scaled_add(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 0..=3);
    let mut operands = vec![("X", uniform(rng, &shape, -1.0, 1.0)), ("Y", uniform(rng, &shape, -1.0, 1.0))];
    let mut attributes = json!({});
    let scales = ["a", "b"].map(|name| {
        if rng.random_bool(0.5) {
            let scalar = vec![1; rng.random_range(0..=4)];
            operands.push((name, uniform(rng, &scalar, -2.0, 2.0)));
            return Err(operands.len() - 1);
        }
        let scale = pick(rng, &[1.0, 0.9, -1.5, 0.0]);
        attributes[name] = scale.into();
        Ok(scale)
    });
    Case::new("scaled_add", attributes, operands, move |x| {
        let [a, b] = scales.map(|scale| scale.unwrap_or_else(|operand| x[operand].sum()));
        &x[0] * a + &x[1] * b
    })
}

fn lrn(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 2..=4);
    let (size, beta) = (pick(rng, &[1, 2, 3, 4, 5, 16, 41]), pick(rng, &[0.75, 0.5, 1.0, 0.6]));
    let attributes = json!({ "size": size, "alpha": 1.5, "beta": beta, "bias": 0.75 });
    Case::new("lrn", attributes, vec![("t", uniform(rng, &shape, -2.0, 2.0))], move |x| {
        reference::lrn(&x[0], size, 1.5, beta, 0.75)
    })
}

fn variance(rng: &mut Rng, dtype: DType) -> Case {
    let shape = any_shape(rng, 0..=3);
    let (mut operands, mut attributes) = (vec![("t", uniform(rng, &shape, 0.5, 3.0))], json!({ "dtype": dtype }));
    if rng.random_bool(0.5) {
        operands.push(("eps", uniform(rng, &[1], 0.1, 0.2)));
    } else {
        attributes["eps"] = 0.125.into();
    }
    let eps = |x: &[Array]| x.get(1).map_or(0.125, |eps| eps.sum());
    if rng.random_bool(0.5) {
        Case::new("variance_to_inv_std_dev", attributes, operands, move |x| x[0].mapv(|t| 1.0 / (t + eps(x)).sqrt()))
    } else {
        Case::new("inv_std_dev_to_variance", attributes, operands, move |x| x[0].mapv(|t| 1.0 / (t * t) - eps(x)))
    }
}

/// A shape that broadcasts to `shape`.
pub fn shrunk(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let first = if rng.random_bool(0.3) { rng.random_range(0..=shape.len()) } else { 0 };
    shape[first..].iter().map(|&size| if rng.random_bool(0.25) { 1 } else { size }).collect()
}

fn binary(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 0..=4);
    let (lhs, rhs) = (shrunk(rng, &shape), shrunk(rng, &shape));
    let operands = vec![("lhs", uniform(rng, &lhs, -2.0, 2.0)), ("rhs", uniform(rng, &rhs, 0.5, 2.0))];
    let op = pick(rng, &["add", "sub", "mul", "div"]);
    Case::new(op, json!({}), operands, move |x| match op {
        "add" => &x[0] + &x[1],
        "sub" => &x[0] - &x[1],
        "mul" => &x[0] * &x[1],
        _ => &x[0] / &x[1],
    })
}

fn reduce(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 0..=4);
    let axes: Vec<usize> = (0..shape.len()).filter(|_| rng.random_bool(0.5)).collect();
    let (op, keep) = (pick(rng, &["sum", "mean"]), rng.random_bool(0.5));
    let terms = if op == "mean" { axes.iter().map(|&axis| shape[axis]).product() } else { 1 };
    let attributes = json!({ "axis": axes, "keepdims": keep });
    Case::new(op, attributes, vec![("t", uniform(rng, &shape, -1.0, 2.0))], move |x| {
        reference::sum(&x[0], &axes, keep) / terms as f64
    })
}

fn matmul(rng: &mut Rng, _: DType) -> Case {
    let batch: Vec<usize> = (0..rng.random_range(0..=2)).map(|_| rng.random_range(1..=3)).collect();
    let [rows, inner, columns] = [30, 70, 40].map(|most| rng.random_range(1..=most));
    let mut operand = |matrix: [usize; 2]| {
        let shape = if rng.random_bool(0.15) { vec![inner] } else { [shrunk(rng, &batch), matrix.to_vec()].concat() };
        uniform(rng, &shape, -1.0, 1.0)
    };
    let operands = vec![("lhs", operand([rows, inner])), ("rhs", operand([inner, columns]))];
    Case::new("matmul", json!({}), operands, |x| reference::matmul(&x[0], &x[1]))
}

fn slice(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 1..=3);
    let axis = rng.random_range(0..shape.len());
    let (size, step) = (shape[axis] as i64, pick(rng, &[1, 1, 2, 3, -1, -2]));
    let (start, stop) = (rng.random_range(0..size), rng.random_range(0..size));
    let indices = (0..).map(|count| start + count * step).take_while(|index| (stop - index) * step > 0);
    let indices: Vec<usize> = indices.map(|index| index as usize).collect();
    let attributes = json!({ "axis": axis, "start": start - pick(rng, &[0, size]), "stop": stop - pick(rng, &[0, size]), "step": step });
    Case::new("slice", attributes, vec![("t", uniform(rng, &shape, -1.0, 1.0))], move |x| {
        reference::take(&x[0], axis, &indices)
    })
}

fn reshape(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 0..=4);
    let mut other = shape.clone();
    other.shuffle(rng);
    Case::new("reshape", json!({ "shape": other }), vec![("t", uniform(rng, &shape, -1.0, 1.0))], move |x| {
        reference::reshape(&x[0], &other)
    })
}
