//! Results equal the references, whatever the tile count and the mappings.

use rand::RngExt;
use serde_json::json;
use tilescope::session::RunOptions;
use tilescope::tensor::{DType, HostTensor};
use tilescope::transform::with_gradients;

use crate::cases::{Built, FAMILIES, Family};
use crate::harness::*;
use crate::reference;

pub const TILE_COUNTS: [u32; 6] = [1, 2, 3, 7, 64, 1472];

/// `TILESCOPE_ROUNDS` multiplies the cases of every property test, for a longer search.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("TILESCOPE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

pub const FLOATS: &[DType] = &[DType::Float16, DType::Float32, DType::Float64];

/// Runs `count` random cases on random tile counts and mappings. `slack` multiplies the tolerance.
pub fn check_values(families: &[Family], count: u64, numerics: &str, dtypes: &[DType], slack: f64) {
    for seed in seeds(count) {
        let rng = &mut rng(seed);
        let (dtype, tiles) = (pick(rng, dtypes), pick(rng, &TILE_COUNTS));
        let case = families[seed as usize % families.len()](rng, dtype);
        let mut built = case.build(rng, dtype);
        if rng.random_bool(0.8) {
            built.model.map_at_random(rng, tiles);
        }
        let context = format!("seed {seed}: {} in {dtype} on {tiles} tiles", case.describe());
        let session =
            built.model.try_session(json!({ "tiles": tiles, "numerics": numerics, "allowOutOfMemory": true }));
        let found = arrays(session.and_then(|mut session| session.run(&built.model.inputs)).expect(&context));
        for (name, expected) in built.outputs.iter().zip((case.reference)(&built.values)) {
            assert_close(&found[name], &expected, slack * tolerance(dtype), &format!("{context}, {name}"));
        }
    }
}

#[test]
fn accurate_results_do_not_depend_on_tiles_or_mappings() {
    check_values(FAMILIES, 900, "accurate", FLOATS, 1.0);
}

/// The one-pass variance cancels up to three digits of these inputs: a mean of 3 over an eps of 0.01.
#[test]
fn popart_results_agree_where_the_type_is_wide_enough() {
    check_values(FAMILIES, 900, "popart", &[DType::Float64], 1e3);
}

/// A whole run goes tile by tile where it can; single steps never do.
#[test]
fn stepping_gives_the_same_bits_as_a_whole_run() {
    for seed in seeds(270) {
        let rng = &mut rng(seed);
        let (dtype, tiles) = (pick(rng, &[DType::Float16, DType::Float32]), pick(rng, &TILE_COUNTS));
        let Built { mut model, outputs, .. } = FAMILIES[seed as usize % FAMILIES.len()](rng, dtype).build(rng, dtype);
        let dy = Array::ones(model.run(on_tiles(1))[&outputs[0]].shape());
        model.ir = with_gradients(&model.ir, &outputs[0], None).unwrap();
        model.inputs.insert(format!("{}.grad", outputs[0]), tensor(dtype, &dy));
        model.map_at_random(rng, tiles);
        let mut session = model.session(json!({ "tiles": tiles, "numerics": pick(rng, &["accurate", "popart"]) }));
        let whole = session.run(&model.inputs).unwrap();
        session.start(&RunOptions::default()).unwrap();
        let mut host = model.host();
        while !session.advance(&mut host, 1).unwrap() {}
        whole.iter().for_each(|(name, value)| assert_eq!(&session.value(name).unwrap(), value, "seed {seed}: {name}"));
    }
}

#[test]
fn a_large_mean_costs_the_variance_no_digits() {
    let rng = &mut rng(1);
    let x = uniform(rng, &[2, 3, 4000], 40_000.0, 40_004.0).mapv(|value| f64::from(value as f32));
    let (ones, zeros) = (Array::ones(&[3][..]), Array::zeros(&[3][..]));
    for tiles in TILE_COUNTS {
        let mut model = Model::default();
        let operands =
            [("x", &x), ("w", &ones), ("b", &zeros)].map(|(name, values)| model.input(name, DType::Float32, values));
        model.map(operands[0], json!({ "kind": "linear" }));
        let outputs = model.try_op("layer_norm", &operands, json!({})).unwrap();
        let name = model.output(outputs[2]);
        let expected = &reference::group_norm(&x, &ones, &zeros, 1, 1e-5)[2];
        assert_close(&model.run(on_tiles(tiles))[&name], expected, 1e-6, "inverse standard deviation");
    }
}

#[test]
fn integers_wrap_truncate_and_survive_division_by_zero() {
    let run = |op: &str, dtype, lhs: &[f64], rhs: &[f64]| {
        let mut model = Model::default();
        let operands = [("lhs", lhs), ("rhs", rhs)]
            .map(|(name, values)| model.input(name, dtype, &array(&[values.len()], values)));
        let result = model.op(op, &operands, json!({}));
        let name = model.output(result);
        model.run(on_tiles(3))[&name].iter().copied().collect::<Vec<_>>()
    };
    assert_eq!(run("add", DType::Int8, &[127.0, -128.0], &[1.0, -1.0]), [-128.0, 127.0]);
    assert_eq!(run("sub", DType::Uint16, &[0.0], &[1.0]), [65535.0]);
    assert_eq!(run("mul", DType::Uint32, &[65536.0], &[65537.0]), [65536.0]);
    assert_eq!(
        run("div", DType::Int32, &[-7.0, 7.0, 5.0, -2147483648.0], &[2.0, -2.0, 0.0, -1.0]),
        [-3.0, -3.0, 0.0, -2147483648.0]
    );
    assert_eq!(run("matmul", DType::Int32, &[3.0, -4.0, 5.0], &[2.0, 2.0, -7.0]), [-37.0]);
    assert_eq!(run("scaled_add", DType::Uint8, &[250.0], &[10.0]), [4.0]);
}

#[test]
fn int64_keeps_digits_that_a_float_would_lose() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Int64, &[2]);
    model.inputs.insert("x".into(), HostTensor::from_elements(&[2], &[(1i64 << 60) + 1, 2]).unwrap());
    let total = model.op("sum", &[x], json!({}));
    let name = model.output(total);
    assert_eq!(
        model.session(on_tiles(2)).run(&model.inputs).unwrap()[&name],
        HostTensor::from_elements(&[], &[(1i64 << 60) + 3]).unwrap()
    );
}

#[test]
fn casts_between_all_types_keep_small_values_and_the_mapping() {
    let values = array(&[2, 40], &(0..80).map(f64::from).collect::<Vec<_>>());
    for (from, to) in DType::ALL.into_iter().flat_map(|from| DType::ALL.map(|to| (from, to))) {
        let mut model = Model::default();
        let x = model.input("x", from, &values);
        let result = model.op("cast", &[x], json!({ "data_type": to }));
        let name = model.output(result);
        let mut session = model.session(on_tiles(4));
        let expected = tensor(to, &model.inputs["x"].to_array().unwrap());
        assert_eq!(session.run(&model.inputs).unwrap()[&name], expected, "{from} to {to}");
        assert_eq!(session.inspector().mapping(&name), session.inspector().mapping("x"));
    }
}

#[test]
fn tensors_without_elements_pass_through_every_op() {
    let mut model = Model::default();
    let [x, wide, tall, weight] = [("x", &[0, 4, 3][..]), ("wide", &[2, 0]), ("tall", &[0, 3]), ("w", &[4])]
        .map(|(name, shape)| model.input(name, DType::Float32, &Array::ones(shape)));
    let calls = [
        ("group_norm", vec![x, weight, weight], json!({ "num_groups": 2 }), Array::zeros(&[0, 4, 3][..])),
        ("lrn", vec![x], json!({ "size": 3 }), Array::zeros(&[0, 4, 3][..])),
        ("scaled_add", vec![x, x], json!({ "a": 2 }), Array::zeros(&[0, 4, 3][..])),
        ("transpose", vec![x], json!({}), Array::zeros(&[3, 4, 0][..])),
        ("matmul", vec![wide, tall], json!({}), Array::zeros(&[2, 3][..])),
        ("sum", vec![x], json!({ "axis": 0 }), Array::zeros(&[4, 3][..])),
        ("mean", vec![wide], json!({ "axis": 1 }), array(&[2], &[f64::NAN; 2])),
    ];
    let expected = calls.map(|(op, operands, attributes, expected)| {
        let result = model.op(op, &operands, attributes);
        (model.output(result), expected)
    });
    for numerics in ["accurate", "popart"] {
        let found = model.run(json!({ "tiles": 5, "numerics": numerics }));
        expected.iter().for_each(|(name, expected)| assert_close(&found[name], expected, 0.0, name));
    }
}

#[test]
fn scaled_add_casts_a_float_y_to_an_integer_x_under_both_numerics() {
    for (dtype, x, y, expected) in
        [(DType::Uint8, 10.0, -3.0, 10.0), (DType::Int8, -1.0, 300.0, 126.0), (DType::Uint64, 0.0, 1e19, 1e19)]
    {
        let mut model = Model::default();
        let operands = [("x", dtype, x), ("y", DType::Float64, y)]
            .map(|(name, dtype, value)| model.input(name, dtype, &array(&[], &[value])));
        let result = model.op("scaled_add", &operands, json!({}));
        let name = model.output(result);
        for numerics in ["accurate", "popart"] {
            assert_eq!(model.run(json!({ "numerics": numerics }))[&name].sum(), expected, "{dtype}, {numerics}");
        }
    }
}

#[test]
fn an_empty_group_has_no_mean() {
    let mut model = Model::default();
    let [x, weight] = [("x", &[1, 2, 0][..]), ("w", &[2])]
        .map(|(name, shape)| model.input(name, DType::Float32, &Array::ones(shape)));
    let mean = model.try_op("layer_norm", &[x, weight, weight], json!({})).unwrap()[1];
    let name = model.output(mean);
    assert!(model.run(on_tiles(2))[&name].sum().is_nan());
}
