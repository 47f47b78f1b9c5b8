//! Rounding to float16, and what an overflow gives.

use half::f16;
use serde_json::json;
use tilescope::tensor::DType;
use tilescope::tensor::float16::{Overflow, from_f64, narrow, widen};

use crate::harness::*;

#[test]
fn every_half_and_every_tie_converts_as_the_half_crate_does() {
    let halves: Vec<u16> = (0..=u16::MAX).collect();
    let mut floats = vec![0.0; halves.len()];
    widen(&halves, &mut floats);
    for (&bits, float) in halves.iter().zip(&floats) {
        let expected = f16::from_bits(bits).to_f32();
        assert!(float.to_bits() == expected.to_bits() || (float.is_nan() && expected.is_nan()), "{bits:#x}");
    }
    let ties = floats.windows(2).map(|pair| f32::midpoint(pair[0], pair[1])).chain([65520.0, -65520.0]);
    let values: Vec<f32> =
        ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]).chain(floats.iter().copied()).collect();
    // Short slices, so that most take the fast path and each has a tail.
    for values in values.chunks(43) {
        let mut found = vec![0; values.len()];
        narrow(values, &mut found, Overflow::Infinity);
        for (value, found) in values.iter().zip(found) {
            assert!(
                found == f16::from_f32(*value).to_bits() || (value.is_nan() && f16::from_bits(found).is_nan()),
                "{value}"
            );
        }
    }
}

#[test]
fn a_float64_is_rounded_once() {
    let tie = 1.0 + 0.5f64.powi(11);
    assert_eq!(from_f64(tie).to_f64(), 1.0);
    assert_eq!(from_f64(tie + 1e-12).to_f64(), 1.0 + 0.5f64.powi(10));
    assert_eq!((from_f64(1e300), from_f64(-1e-300)), (f16::INFINITY, f16::NEG_ZERO));
}

#[test]
fn overflows_follow_the_mode_and_are_counted_with_their_first_place() {
    let mut values = vec![1.0; 400];
    (values[250], values[260], values[399]) = (300.0, -300.0, f64::INFINITY);
    let mut model = Model::default();
    let x = model.input("x", DType::Float16, &array(&[20, 20], &values));
    let scale = model.input("scale", DType::Float16, &array(&[], &[300.0]));
    model.map(x, json!({ "kind": "grid", "splits": [4, 1] }));
    let product = model.op("mul", &[x, scale], json!({}));
    let name = model.output(product);
    let modes = [
        (json!({}), f64::INFINITY),
        (json!({ "numerics": "popart" }), 65504.0),
        (json!({ "overflow": "saturate" }), 65504.0),
        (json!({ "numerics": "popart", "overflow": "nan" }), f64::NAN),
    ];
    for (options, overflowed) in modes {
        let mut session = model.session(options);
        let found = &arrays(session.run(&model.inputs).unwrap())[&name];
        let found = array(&[4], &[found[[0, 0]], found[[12, 10]], found[[13, 0]], found[[19, 19]]]);
        assert_close(&found, &array(&[4], &[300.0, overflowed, -overflowed, f64::INFINITY]), 0.0, "products");
        let [report] = &session.overflows()[..] else { panic!("one op overflows") };
        assert_eq!((report.op.as_str(), report.count, report.tile, report.index), ("mul", 2, 2, 250));
    }
}

#[test]
fn float16_partials_overflow_where_float32_ones_do_not() {
    let lhs: Vec<f64> = [[100.0; 32], [-100.0; 32]].concat();
    let mut model = Model::default();
    let operands = [("lhs", lhs), ("rhs", vec![30.0; 64])]
        .map(|(name, values)| model.input(name, DType::Float16, &array(&[64], &values)));
    let product = model.op("matmul", &operands, json!({}));
    let name = model.output(product);
    assert_eq!(model.run(json!({ "tiles": 1 }))[&name].sum(), 0.0);
    assert_eq!(model.run(json!({ "tiles": 1, "partials": "float16" }))[&name].sum(), f64::INFINITY);
}

#[test]
fn an_overflow_in_a_product_names_the_element_of_the_result() {
    let mut values = vec![1.0; 300];
    values[137] = 300.0;
    let mut model = Model::default();
    let x = model.input("x", DType::Float16, &array(&[6, 50], &values));
    let turned = model.op("transpose", &[x], json!({}));
    model.op("matmul", &[x, turned], json!({}));
    for (inner, partials) in [(1, "float32"), (2, "float32"), (1, "float16"), (2, "float16")] {
        let mut session =
            model.session(json!({ "tiles": 4, "partials": partials, "plans": { "matmul": { "inner": inner } } }));
        session.run(&model.inputs).unwrap();
        assert_eq!(session.overflows()[0].index, 2 * 6 + 2, "inner {inner}, {partials}");
    }
}

#[test]
fn a_result_beyond_float32_too_is_still_an_overflow() {
    let inf = f64::INFINITY;
    for (op, values, expected) in [
        ("exp", [12.0, 100.0, inf], [65504.0, 65504.0, inf]),
        ("sinh", [-100.0, 9000.0, inf], [-65504.0, 65504.0, inf]),
        ("pow", [2000.0, 100.0, inf], [65504.0, 65504.0, inf]),
    ] {
        let mut model = Model::default();
        let x = model.input("x", DType::Float16, &array(&[3], &values));
        let result = model.op(op, &[x, x][..if op == "pow" { 2 } else { 1 }], json!({}));
        let name = model.output(result);
        let mut session = model.session(json!({ "tiles": 1, "overflow": "saturate" }));
        assert_eq!(arrays(session.run(&model.inputs).unwrap())[&name], array(&[3], &expected), "{op}");
        assert_eq!(session.overflows()[0].count, 2, "{op}");
    }
}
