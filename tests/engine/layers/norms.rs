use rand::RngExt;
use serde_json::json;
use tilescope::tensor::DType;

use crate::cases::{Case, any_shape, shrunk};
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::reference;
use crate::values::{FLOATS, check_values};

fn mean(x: &Array, axes: &[usize]) -> Array {
    reference::sum(x, axes, true) / axes.iter().map(|&axis| x.shape()[axis]).product::<usize>() as f64
}

/// `outputs` is how many of a training op's results the reference gives.
fn batch_norm(rng: &mut Rng, op: &'static str, outputs: usize) -> Case {
    let shape = any_shape(rng, 2..=4);
    let mut operands = vec![("t", uniform(rng, &shape, -1.0, 3.0))];
    for (name, low) in [("scale", -2.0), ("bias", -2.0), ("mean", -2.0), ("var", 0.5)] {
        operands.push((name, uniform(rng, &shape[1..2], low, 2.0)));
    }
    let others: Vec<usize> = (0..shape.len()).filter(|&axis| axis != 1).collect();
    let reference = move |x: &[Array]| {
        let flat = |statistic: Array| reference::reshape(&statistic, &shape[1..2]);
        let own = [flat(mean(&x[0], &others)), flat(mean(&(&x[0] - &mean(&x[0], &others)).pow2(), &others))];
        let [centre, var] = if op == "batch_norm" { [&own[0], &own[1]] } else { [&x[3], &x[4]] };
        let y = Array::from_shape_fn(x[0].raw_dim(), |at| {
            (x[0][&at] - centre[at[1]]) / (var[at[1]] + 0.25).sqrt() * x[1][at[1]] + x[2][at[1]]
        });
        [y, &x[3] * 0.75 + &own[0] * 0.25, &x[4] * 0.75 + &own[1] * 0.25][..outputs].to_vec()
    };
    Case { op, attributes: json!({ "epsilon": 0.25, "momentum": 0.75 }), operands, reference: Box::new(reference) }
}

pub fn inference(rng: &mut Rng, _: DType) -> Case {
    batch_norm(rng, "batch_norm_inference", 1)
}

pub fn rms_norm(rng: &mut Rng, _: DType) -> Case {
    let shape = any_shape(rng, 1..=4);
    let axes: Vec<usize> = (rng.random_range(0..shape.len())..shape.len()).collect();
    let weight = shrunk(rng, &shape);
    let operands = vec![("t", uniform(rng, &shape, -3.0, 3.0)), ("weight", uniform(rng, &weight, -2.0, 2.0))];
    Case::new("rms_norm", json!({ "axis": -(axes.len() as i64), "eps": 0.125 }), operands, move |x| {
        &x[0] / &(mean(&x[0].pow2(), &axes) + 0.125).sqrt() * &x[1]
    })
}

#[test]
fn values_match_the_definitions() {
    check_values(&[inference, rms_norm, |rng, _| batch_norm(rng, "batch_norm", 3)], 120, "accurate", FLOATS, 1.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(&[inference, rms_norm, |rng, _| batch_norm(rng, "batch_norm", 1)], 75, "accurate", FLOATS);
}

#[test]
fn float16_squares_do_not_overflow_and_inference_takes_at_most_two_steps() {
    let mut model = Model::default();
    let t = model.input("t", DType::Float16, &array(&[1, 2], &[60_000.0, -60_000.0]));
    let ones = model.input("ones", DType::Float16, &array(&[2], &[1.0; 2]));
    let results = [
        model.op("rms_norm", &[t, ones], json!({})),
        model.op("batch_norm_inference", &[t, ones, ones, ones, ones], json!({})),
    ];
    let names = results.map(|result| model.output(result));
    assert_eq!(model.run(on_tiles(1))[&names[0]], array(&[1, 2], &[1.0, -1.0]));
    let session = model.session(on_tiles(1));
    let program = &session.compiled().program;
    let steps =
        program.steps.iter().filter(|step| step.op.is_some_and(|op| program.ops[op].kind == "batch_norm_inference"));
    assert!((1..=2).contains(&steps.count()));
}
