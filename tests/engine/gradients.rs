//! Gradients equal finite differences of the references.

use rand::RngExt;
use serde_json::json;
use tilescope::Code;
use tilescope::graph::TensorKind;
use tilescope::tensor::DType;
use tilescope::transform::with_gradients;

use crate::cases::{FAMILIES, Family};
use crate::harness::*;
use crate::values::{FLOATS, TILE_COUNTS, seeds};

const STEP: f64 = 1e-6;
/// What a central difference of that step loses to rounding in float64.
const DIFFERENCE_ERROR: f64 = 1e-6;

/// Checks the gradients of the float operands of `count` random cases.
pub fn check_gradients(families: &[Family], count: u64, numerics: &str, dtypes: &[DType]) {
    for seed in seeds(count) {
        let rng = &mut rng(seed + (1 << 32));
        let (dtype, tiles) = (pick(rng, dtypes), pick(rng, &TILE_COUNTS));
        let case = families[seed as usize % families.len()](rng, dtype);
        if numerics == "popart" && case.op == "lrn" {
            continue;
        }
        let built = case.build(rng, dtype);
        let graph = &built.model.ir.graph;
        let is_float = |name: &String| graph.tensor(graph.find(name).unwrap().id).spec.dtype.is_float();
        let floats: Vec<usize> = (0..built.outputs.len()).filter(|&output| is_float(&built.outputs[output])).collect();
        let output = pick(rng, &floats);
        // The statistics of a norm depend on its first operand alone.
        let count = if output > 0 && case.op.ends_with("_norm") { 1 } else { built.operands.len() };
        // In training, a batch norm's result does not depend on the running statistics.
        let count = if case.op == "batch_norm" { count.min(3) } else { count };
        let operands: Vec<String> = built.operands[..count].iter().filter(|name| is_float(name)).cloned().collect();
        let context = format!("seed {seed}: output {output} of {} in {dtype} on {tiles} tiles", case.describe());

        let mut model = built.model.clone();
        model.ir = with_gradients(&model.ir, &built.outputs[output], Some(&operands)).expect(&context);
        let dy = tensor(dtype, &uniform(rng, (case.reference)(&built.values)[output].shape(), -1.0, 1.0));
        model.inputs.insert(format!("{}.grad", built.outputs[output]), dy.clone());
        model.map_at_random(rng, tiles);
        let session = model.try_session(json!({ "tiles": tiles, "numerics": numerics, "allowOutOfMemory": true }));
        let found = arrays(session.and_then(|mut session| session.run(&model.inputs)).expect(&context));

        let dy = dy.to_array().unwrap();
        for (operand, name) in built.operands.iter().enumerate().filter(|(_, name)| operands.contains(name)) {
            let gradient = &found[&format!("{name}.grad")];
            assert_eq!(gradient.shape(), built.values[operand].shape(), "{context}");
            let scale = gradient.iter().fold(1.0, |scale, value| value.abs().max(scale));
            for _ in 0..gradient.len().min(3) {
                let element = rng.random_range(0..gradient.len());
                let result_at = |step: f64| {
                    let mut values = built.values.clone();
                    *values[operand].iter_mut().nth(element).unwrap() += step;
                    (case.reference)(&values).swap_remove(output)
                };
                let expected = ((result_at(STEP) - result_at(-STEP)) * &dy).sum() / (2.0 * STEP);
                let found = gradient.iter().nth(element).unwrap();
                // A sum of n rounded terms of either sign is off by √n roundings, however small it is.
                let terms = (dy.len() / gradient.len()).max(1) as f64;
                let allowed = (tolerance(dtype) + DIFFERENCE_ERROR) * scale.max(terms.sqrt());
                assert!(
                    (found - expected).abs() <= allowed,
                    "{context}: {name}[{element}] is {found}, expected {expected}"
                );
            }
        }
    }
}

#[test]
fn accurate_gradients_match_finite_differences() {
    check_gradients(FAMILIES, 450, "accurate", FLOATS);
}

#[test]
fn popart_gradients_match_too_but_for_lrn() {
    check_gradients(FAMILIES, 450, "popart", &[DType::Float64]);
}

#[test]
fn shares_add_up_through_views_and_casts() {
    let mut model = Model::default();
    let x = model.input("x", DType::Float32, &array(&[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let halved = model.op("cast", &[x], json!({ "data_type": "float16" }));
    let square = model.op("mul", &[halved, halved], json!({}));
    let turned = model.op("transpose", &[square], json!({}));
    let name = model.output(turned);
    model.ir = with_gradients(&model.ir, &name, None).unwrap();
    model
        .inputs
        .insert(format!("{name}.grad"), tensor(DType::Float16, &array(&[3, 2], &[1.0, 0.0, 1.0, 0.0, 1.0, 10.0])));
    assert_eq!(model.run(on_tiles(2))["x.grad"], array(&[2, 3], &[2.0, 4.0, 6.0, 0.0, 0.0, 120.0]));
}

#[test]
fn in_place_ops_have_gradients_unless_they_destroy_what_those_need() {
    let mut model = Model::default();
    let w = model.stored("w", TensorKind::Variable, &array(&[2], &[1.0, 2.0]));
    let [y, a] = [("y", array(&[2], &[3.0, 4.0])), ("a", array(&[], &[0.5]))]
        .map(|(name, values)| model.input(name, DType::Float32, &values));
    let updated = model.op("scaled_add_", &[w, y, a], json!({ "b": 3 }));
    let name = model.output(updated);

    let error = with_gradients(&model.ir, &name, Some(&["a".into()])).err().unwrap();
    assert_eq!((error.code, error.place.tensor.as_deref()), (Code::NoGradient, Some("w")));

    model.ir = with_gradients(&model.ir, &name, Some(&["w".into(), "y".into()])).unwrap();
    model.inputs.insert(format!("{name}.grad"), tensor(DType::Float32, &array(&[2], &[1.0, 2.0])));
    let found = model.run(on_tiles(2));
    assert_eq!((&found["w.grad"], &found["y.grad"]), (&array(&[2], &[0.5, 1.0]), &array(&[2], &[3.0, 6.0])));
}

#[test]
fn a_gradient_with_no_path_is_refused_by_name() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[2]);
    let whole = model.op("cast", &[x], json!({ "data_type": "int32" }));
    let back = model.op("cast", &[whole], json!({ "data_type": "float32" }));
    let error = with_gradients(&model.ir, &model.name(back), Some(&["x".into()])).err().unwrap();
    assert_eq!((error.code, error.place.tensor.as_deref()), (Code::NoGradient, Some("x")));
}

#[test]
fn the_gradient_of_a_divisor_survives_a_float16_quotient_that_overflows() {
    let mut model = Model::default();
    let operands = [("a", 1024.0), ("b", 1.0 / 128.0)]
        .map(|(name, value)| model.input(name, DType::Float16, &array(&[], &[value])));
    let quotient = model.op("div", &operands, json!({}));
    let name = model.output(quotient);
    model.ir = with_gradients(&model.ir, &name, None).unwrap();
    model.inputs.insert(format!("{name}.grad"), tensor(DType::Float16, &array(&[], &[1.0 / 1024.0])));
    let found = model.run(on_tiles(2));
    assert_eq!((found[&name].sum(), found["b.grad"].sum()), (f64::INFINITY, -16384.0));
}
