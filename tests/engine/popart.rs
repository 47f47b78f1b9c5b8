//! Upstream's numerics, against figures worked out by hand from its formulas.

use rand::RngExt;
use serde_json::{Value, json};
use tilescope::tensor::DType;
use tilescope::transform::with_gradients;

use crate::harness::*;

fn settings(tiles: u32) -> [Value; 2] {
    [json!({ "tiles": tiles, "numerics": "popart", "overflow": "infinity" }), json!({ "tiles": tiles })]
}

/// Checks figures that are quoted to `decimals` places.
#[track_caller]
fn assert_quoted(found: &Array, expected: &[f64], decimals: i32) {
    assert_eq!(found.len(), expected.len());
    for (value, expected) in found.iter().zip(expected) {
        let agrees = (value - expected).abs() <= 0.1f64.powi(decimals) || (value.is_nan() && expected.is_nan());
        assert!(agrees, "found {found}, expected {expected}");
    }
}

fn normalised(dtype: DType, values: [f64; 4], attributes: Value, options: Value) -> Array {
    let mut model = Model::default();
    let x = model.input("x", dtype, &array(&[1, 4], &values));
    let [weight, bias] =
        [("w", 1.0), ("b", 0.0)].map(|(name, value)| model.input(name, dtype, &array(&[4], &[value; 4])));
    model.map(x, json!({ "kind": "grid", "splits": [1, options["tiles"]] }));
    let result = model.op("group_norm", &[x, weight, bias], attributes);
    let name = model.output(result);
    model.run(options).remove(&name).unwrap()
}

#[test]
fn group_norm_loses_what_the_one_pass_variance_loses() {
    let spread = [-1.348, -0.430, 0.430, 1.348];
    let examples = [
        (DType::Float16, [-940.0, -300.0, 300.0, 940.0], 1e-5, spread, 3, spread),
        (
            DType::Float16,
            [1000.0, 1000.5, 1001.0, 1001.0],
            1e-5,
            [-0.032, 0.0, 0.032, 0.032],
            3,
            [-1.508, -0.302, 0.905, 0.905],
        ),
        (
            DType::Float32,
            [40000.0, 40001.0, 40002.0, 40003.0],
            1e-5,
            [-474.0, -158.0, 158.0, 474.0],
            0,
            [-1.342, -0.447, 0.447, 1.342],
        ),
        (DType::Float16, [0.0; 4], 1e-12, [f64::NAN; 4], 3, [0.0; 4]),
    ];
    for (dtype, values, eps, upstream, decimals, exact) in examples {
        for [popart, accurate] in [1, 2, 4].map(settings) {
            let attributes = json!({ "num_groups": 1, "eps": eps });
            assert_quoted(&normalised(dtype, values, attributes.clone(), popart), &upstream, decimals);
            assert_quoted(&normalised(dtype, values, attributes, accurate), &exact, 3);
        }
    }
}

#[test]
fn groups_are_contiguous() {
    for options in settings(2) {
        assert_quoted(
            &normalised(DType::Float32, [1.0, 2.0, 3.0, 5.0], json!({ "num_groups": 2 }), options),
            &[-1.0, 1.0, -1.0, 1.0],
            4,
        );
    }
}

/// The result and the gradient under popart numerics, then the same under accurate ones.
fn lrn_with_gradient(dtype: DType, x: &Array, dy: &Array, attributes: Value) -> [[Array; 2]; 2] {
    let mut model = Model::default();
    let input = model.input("x", dtype, x);
    let result = model.op("lrn", &[input], attributes);
    let name = model.output(result);
    model.ir = with_gradients(&model.ir, &name, None).unwrap();
    model.inputs.insert(format!("{name}.grad"), tensor(dtype, dy));
    settings(64).map(|options| {
        let mut found = model.run(options);
        [&name[..], "x.grad"].map(|output| found.remove(output).unwrap())
    })
}

#[test]
fn the_lrn_gradient_is_upstreams_approximation() {
    let examples = [
        (
            2,
            [0.390795, 0.441300, 0.425962, 0.769800],
            [0.307053, -0.035094, -0.061396, -0.158808],
            Some([0.223311, 0.044130, 0.0, -0.320750]),
        ),
        (
            3,
            [0.479207, 0.544546, 0.508276, 0.749087],
            [0.341308, -0.051177, -0.166584, -0.068549],
            Some([0.209653, -0.016016, -0.045004, -0.294284]),
        ),
        (10, [1.0, 2.0, 3.0, 4.0].map(|x| x * 0.3535534), [0.220971, 0.088388, -0.044194, -0.176777], None),
    ];
    let x = array(&[1, 4], &[1.0, 2.0, 3.0, 4.0]);
    for (size, y, true_dx, upstream_dx) in examples {
        let [popart, accurate] =
            lrn_with_gradient(DType::Float32, &x, &Array::ones(x.shape()), json!({ "size": size, "alpha": 1 }));
        assert_quoted(&popart[0], &y, 6);
        assert_quoted(&accurate[0], &y, 6);
        assert_quoted(&accurate[1], &true_dx, 6);
        upstream_dx.inspect(|upstream_dx| assert_quoted(&popart[1], upstream_dx, 6));
    }
}

#[test]
fn the_approximation_worsens_as_activations_grow() {
    let rng = &mut rng(7);
    let mut normal =
        || (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (std::f64::consts::TAU * rng.random::<f64>()).cos();
    let [x, dy] = [(); 2].map(|()| Array::from_shape_simple_fn(&[4, 96, 200][..], &mut normal));
    let examples = [
        (1e-4, 2.0, 1.0, 0.00008),
        (1e-4, 2.0, 10.0, 0.007),
        (1e-4, 2.0, 50.0, 0.16),
        (1e-4, 2.0, 100.0, 0.42),
        (1e-4, 1.0, 1.0, 0.00015),
        (1e-4, 1.0, 50.0, 0.26),
        (0.1, 1.0, 1.0, 0.13),
        (1.0, 1.0, 1.0, 0.59),
    ];
    for (alpha, bias, sigma, expected) in examples {
        let attributes = json!({ "size": 5, "alpha": alpha, "bias": bias });
        let [[_, approximate], [_, exact]] =
            lrn_with_gradient(DType::Float32, &x.mapv(|x| sigma * x.max(0.0)), &dy, attributes);
        let error = ((&approximate - &exact).pow2().sum() / exact.pow2().sum()).sqrt();
        // Some of the figures have one digit, and all come from another random sample.
        assert!((error / expected - 1.0).abs() < 0.1, "alpha {alpha}, sigma {sigma}: {error} against {expected}");
    }
}

#[test]
fn lrn_squares_overflow_float16_from_256() {
    let x = array(&[2, 1], &[255.0, 256.0]);
    let [[popart, _], [accurate, _]] = lrn_with_gradient(DType::Float16, &x, &x, json!({ "size": 1 }));
    assert_quoted(&popart, &[56.3, 0.0], 1);
    assert_quoted(&accurate, &[56.2, 56.2], 1);
}

#[test]
fn a_float16_variance_is_rounded_before_its_root() {
    let mut model = Model::default();
    let values = uniform(&mut rng(3), &[500], 0.5, 4.0).mapv(|value| DType::Float16.round(value));
    let t = model.input("t", DType::Float16, &values);
    let result = model.op("variance_to_inv_std_dev", &[t], json!({ "eps": 0.01 }));
    let name = model.output(result);
    let half = |value: f64| DType::Float16.round(value);
    let root = |sum: f64| half((1.0 / (sum as f32).sqrt()).into());
    let [popart, accurate] = settings(3).map(|options| model.run(options).remove(&name).unwrap());
    assert_eq!(popart, values.mapv(|t| root(half(t + half(0.01)))));
    assert_eq!(accurate, values.mapv(|t| root(t + half(0.01))));
    assert_ne!(popart, accurate);
}

#[test]
fn scaled_add_does_not_round_a_float32_y_first() {
    let mut model = Model::default();
    let x = model.input("x", DType::Float16, &array(&[1], &[1.0]));
    let y = model.input("y", DType::Float32, &array(&[1], &[1e6]));
    let result = model.op("scaled_add", &[x, y], json!({ "a": 0.5, "b": 1e-5 }));
    let name = model.output(result);
    for options in settings(2) {
        assert_eq!(model.run(options)[&name].sum(), 10.5);
    }
}
