//! Values that random floats never meet: NaN, signed zeros, 64-bit integers, and no elements at all.

use serde_json::json;
use tilescope::tensor::DType::{self, *};
use tilescope::tensor::HostTensor;
use tilescope::transform::with_gradients;

use super::{run, vector};
use crate::harness::*;

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

fn values(tensor: &HostTensor) -> Vec<f64> {
    tensor.values().collect()
}

/// The values among enough others that they lie on different tiles.
fn scattered<T: Copy>(filler: T, special: &[T]) -> Vec<T> {
    special.iter().flat_map(|&value| [filler; 700].into_iter().chain([value])).collect()
}

#[test]
fn nan_wins_in_extremes_and_their_positions() {
    for dtype in [Float16, Float32, Float64] {
        let t = [vector(dtype, &scattered(1.0, &[INFINITY, NAN, -INFINITY, NAN]))];
        for (op, position) in [("max", "argmax"), ("min", "argmin")] {
            assert!(run(op, &t, json!({}))[0].value(0).is_nan());
            assert_eq!(values(&run(position, &t, json!({}))[0]), [1401.0]);
        }
        assert_eq!(values(&run("topk", &t, json!({ "k": 3 }))[1]), [1401.0, 2803.0, 700.0]);
        assert_eq!(values(&run("topk", &t, json!({ "k": 2, "largest": false }))[1]), [2102.0, 0.0]);
    }
}

#[test]
fn extremes_of_64_bit_integers_are_exact() {
    let signed = scattered(0, &[i64::MAX - 2, i64::MAX - 1, i64::MIN + 2, i64::MIN + 1]);
    let signed = [HostTensor::from_elements(&[2804], &signed).unwrap()];
    assert_eq!(run("max", &signed, json!({}))[0], HostTensor::from_elements(&[], &[i64::MAX - 1]).unwrap());
    assert_eq!(run("min", &signed, json!({}))[0], HostTensor::from_elements(&[], &[i64::MIN + 1]).unwrap());
    assert_eq!(values(&run("argmin", &signed, json!({}))[0]), [2803.0]);
    let unsigned = scattered(u64::MAX - 2, &[u64::MAX - 3, u64::MAX - 1]);
    let unsigned = [HostTensor::from_elements(&[1402], &unsigned).unwrap()];
    assert_eq!(run("max", &unsigned, json!({}))[0], HostTensor::from_elements(&[], &[u64::MAX - 1]).unwrap());
    assert_eq!(run("min", &unsigned, json!({}))[0], HostTensor::from_elements(&[], &[u64::MAX - 3]).unwrap());
    assert_eq!(values(&run("argmax", &unsigned, json!({}))[0]), [1401.0]);
}

#[test]
fn reductions_of_no_elements_give_their_identities() {
    let of_nothing = |op, dtype| run(op, &[tensor(dtype, &Array::zeros(&[0, 2][..]))], json!({ "axis": 0 })).remove(0);
    assert_eq!(of_nothing("max", Int64), HostTensor::from_elements(&[2], &[i64::MIN; 2]).unwrap());
    assert_eq!(of_nothing("min", Int64), HostTensor::from_elements(&[2], &[i64::MAX; 2]).unwrap());
    assert_eq!(of_nothing("min", Uint64), HostTensor::from_elements(&[2], &[u64::MAX; 2]).unwrap());
    let cases = [
        ("max", Float16, -INFINITY),
        ("min", Int8, 127.0),
        ("max", Bool, 0.0),
        ("prod", Float32, 1.0),
        ("logsumexp", Float32, -INFINITY),
    ];
    for (op, dtype, expected) in cases {
        assert_eq!(of_nothing(op, dtype), vector(dtype, &[expected; 2]), "{op}");
    }
}

#[test]
fn a_gather_keeps_every_bit_and_gives_zero_out_of_range() {
    let special = [-0.0, f32::from_bits(0x7fc0_1234), f32::NEG_INFINITY];
    let table = HostTensor::from_elements(&[2103], &scattered(1.0, &special)).unwrap();
    let signed = HostTensor::from_elements(&[7], &[700, 1401, -1, 2103, -2104, i64::MAX, i64::MIN]).unwrap();
    let expected = HostTensor::from_elements(&[7], &[&special[..], &[0.0; 4]].concat()).unwrap();
    assert_eq!(run("gather", &[table.clone(), signed], json!({}))[0], expected);
    let unsigned = HostTensor::from_elements(&[2, 1], &[u64::MAX, 0]).unwrap();
    for op in ["gather", "gather_nd"] {
        assert_eq!(values(&run(op, &[table.clone(), unsigned.clone()], json!({}))[0]), [0.0, 1.0]);
    }
    assert_eq!(values(&run("gather", &[vector(Int8, &[]), vector(Int32, &[0.0])], json!({}))[0]), [0.0]);
}

#[test]
fn integer_scatters_sums_and_products_wrap() {
    let operands = [vector(Int8, &[100.0, -5.0]), vector(Int32, &[0.0, 0.0]), vector(Int8, &[20.0, 10.0])];
    for (reduction, expected) in
        [("none", 10.0), ("add", -126.0), ("mul", 32.0), ("max", 100.0), ("min", 10.0), ("mean", 43.0)]
    {
        assert_eq!(values(&run("scatter", &operands, json!({ "reduction": reduction }))[0]), [expected, -5.0]);
    }
    let large = [HostTensor::from_elements(&[2], &[(1i64 << 60) + 1, 3]).unwrap()];
    assert_eq!(run("prod", &large, json!({}))[0], HostTensor::from_elements(&[], &[(3i64 << 60) + 3]).unwrap());
    let sums = HostTensor::from_elements(&[2], &[(1i64 << 60) + 1, (1 << 60) + 4]).unwrap();
    assert_eq!(run("cumsum", &large, json!({}))[0], sums);
}

#[test]
fn ranges_and_fills_are_exact() {
    let first = (1i64 << 60) + 1;
    let huge = json!({ "start": first.to_string(), "stop": first - 5, "step": -2, "dtype": "int64" });
    assert_eq!(run("arange", &[], huge)[0], HostTensor::from_elements(&[3], &[first, first - 2, first - 4]).unwrap());
    let tenths = run("arange", &[], json!({ "stop": 500, "step": 0.1, "dtype": "float32" })).remove(0);
    assert_eq!(tenths, vector(Float32, &Vec::from_iter((0..5000).map(|count| f64::from(count) * 0.1))));
    assert_eq!(run("arange", &[], json!({ "stop": -3 }))[0], vector(Int32, &[]));
    assert_eq!(run("init", &[], json!({ "shape": [300], "dtype": "bool" }))[0], vector(Bool, &[0.0; 300]));
    assert_eq!(run("full", &[], json!({ "shape": [2], "value": "-Infinity" }))[0], vector(Float32, &[-INFINITY; 2]));
}

#[test]
fn resizing_rounds_integers_crops_and_forgives_an_inexact_scale() {
    let resize =
        |dtype: DType, line: &[f64], attributes| values(&run("interpolate", &[vector(dtype, line)], attributes)[0]);
    let overshooting = json!({ "sizes": [4], "mode": "cubic" });
    assert_eq!(resize(Uint8, &[0.0, 255.0], overshooting), [0.0, 58.0, 197.0, 255.0]);
    let crop = json!({
        "sizes": [4], "mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize",
        "roi": [0.5, 1.25], "extrapolation_value": 9,
    });
    assert_eq!(resize(Float32, &[0.0, 2.0, 4.0], crop), [2.0, 3.0, 4.0, 9.0]);
    let digits = Vec::from_iter((0..10).map(f64::from));
    let floored = |scale: f32| json!({ "scale_factor": scale, "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric" });
    assert_eq!(resize(Int64, &digits, floored(0.6)), [0.0, 1.0, 3.0, 5.0, 6.0, 8.0]);
    assert_eq!(resize(Int64, &digits, floored(0.7)).len(), 7);
}

#[test]
fn dropout_drops_where_a_uniform_draw_is_below_p() {
    let (seed, ones) = (vector(Uint32, &[7.0, 9.0]), Array::ones(&[30, 70][..]));
    let draws = run("random_uniform", std::slice::from_ref(&seed), json!({ "shape": [30, 70] }))[0].to_array().unwrap();
    for (dtype, p) in [(Float16, 0.75), (Float32, 0.0), (Float32, 1.0), (Float64, 0.5)] {
        let expected = draws.mapv(|draw| if draw < p { 0.0 } else { 1.0 / (1.0 - p) });
        let (expected, operands) = (
            [dtype, Bool].map(|dtype| tensor(dtype, &expected)),
            [tensor(dtype, &ones), seed.clone(), vector(Float32, &[p])],
        );
        assert_eq!(run("dropout", &operands[..2], json!({ "p": p })), expected);
        assert_eq!(run("dropout", &operands, json!({})), expected);
    }
}

#[test]
fn gradients_follow_the_mask_stop_at_detach_and_are_shared_by_ties() {
    let gradient = |x: &[f64], write: &dyn Fn(&mut Model, _) -> _| {
        let mut model = Model::default();
        let x = model.input("x", Float32, &array(&[x.len()], x));
        let y = write(&mut model, x);
        let name = model.output(y);
        let y = model.run(on_tiles(1)).remove(&name).unwrap();
        model.ir = with_gradients(&model.ir, &name, Some(&["x".into()])).unwrap();
        model.inputs.insert(format!("{name}.grad"), tensor(Float32, &Array::ones(y.shape())));
        (y, model.run(on_tiles(7)).remove("x.grad").unwrap())
    };
    let (dropped, through_mask) = gradient(&[1.0; 200], &|model, x| {
        let seed = model.input("seed", Uint32, &array(&[2], &[1.0, 2.0]));
        model.op("dropout", &[x, seed], json!({ "p": 0.3 }))
    });
    assert_eq!(through_mask, dropped);
    let (_, of_one_factor) = gradient(&[2.0, 3.0], &|model, x| {
        let fixed = model.op("detach", &[x], json!({}));
        model.op("mul", &[x, fixed], json!({}))
    });
    assert_eq!(of_one_factor, array(&[2], &[2.0, 3.0]));
    assert_eq!(
        gradient(&[5.0, 1.0, 5.0], &|model, x| model.op("max", &[x], json!({}))).1,
        array(&[3], &[0.5, 0.0, 0.5])
    );
    assert_eq!(gradient(&[0.0, 0.0], &|model, x| model.op("l2", &[x], json!({}))).1, array(&[2], &[0.0, 0.0]));
}

#[test]
fn a_view_of_padding_or_repeats_can_be_written_in_place() {
    let calls = [
        (0, "pad", json!({ "padding": [1, 3], "value": 2 }), [3.0; 4]),
        (0, "pad", json!({ "padding": [1, 3] }), [1.0; 4]),
        (2, "pad", json!({ "padding": [1, 1] }), [1.0, 2.0, 2.0, 1.0]),
        (1, "expand", json!({ "shape": [4] }), [2.0; 4]),
        (2, "tile", json!({ "repeats": [2] }), [2.0; 4]),
    ];
    for (size, op, attributes, expected) in calls {
        let mut model = Model::default();
        let [x, ones] =
            [("x", size), ("ones", 4)].map(|(name, size)| model.input(name, Float32, &Array::ones(&[size][..])));
        let view = model.op(op, &[x], attributes);
        let sum = model.op("scaled_add_", &[view, ones], json!({}));
        let name = model.output(sum);
        let mut session = model.session(on_tiles(3));
        for _ in 0..2 {
            assert_eq!(values(&session.run(&model.inputs).unwrap()[&name]), expected, "{op}");
        }
    }
}
