//! The ops that update a variable, and writing one through the session.

use serde_json::json;
use tilescope::Code;
use tilescope::graph::TensorKind;
use tilescope::tensor::DType;

use crate::harness::*;

type Update = fn(f64, f64, f64) -> f64;

#[test]
fn each_update_follows_its_formula_with_a_number_or_a_tensor() {
    const FACTOR: f64 = 0.75;
    let updates: [(&str, bool, Option<&str>, Update); 9] = [
        ("add_", true, None, |t, x, _| t + x),
        ("copy_var_update_", true, None, |_, x, _| x),
        ("accumulate_", true, Some("f"), |t, x, f| t + f * x),
        ("accumulate_square_", true, Some("f"), |t, x, f| t + f * x * x),
        ("accumulate_mean_", true, Some("step"), |t, x, step| (step * t + x) / (step + 1.0)),
        ("accumulate_moving_average_", true, Some("f"), |t, x, f| f * t + (1.0 - f) * x),
        ("accumulate_moving_average_square_", true, Some("f"), |t, x, f| f * t + (1.0 - f) * x * x),
        ("accumulator_scale_", false, Some("f"), |t, _, f| f * t),
        ("accumulator_zero_", false, None, |_, _, _| 0.0),
    ];
    let rng = &mut rng(1);
    for (op, has_x, factor, formula) in updates {
        for is_tensor in [false, true] {
            let (mut model, [mut expected, x]) =
                (Model::default(), [(); 2].map(|()| uniform(rng, &[7, 30], -1.0, 1.0)));
            let mut operands = vec![model.stored("t", TensorKind::Variable, &expected)];
            operands.extend(has_x.then(|| model.input("x", DType::Float32, &x)));
            operands.extend(
                factor.filter(|_| is_tensor).map(|_| model.input("f", DType::Float16, &array(&[1], &[FACTOR]))),
            );
            model.op(op, &operands, factor.filter(|_| !is_tensor).map_or(json!({}), |name| json!({ name: FACTOR })));
            model.map_at_random(rng, 5);
            let mut session = model.session(on_tiles(5));
            for _ in 0..2 {
                session.run(&model.inputs).unwrap();
                expected.zip_mut_with(&x, |t, &x| *t = formula(*t, x, FACTOR));
            }
            assert_close(&session.value("t").unwrap().to_array().unwrap(), &expected, tolerance(DType::Float32), op);
        }
    }
}

#[test]
fn an_update_refuses_what_would_not_fit_its_tensor() {
    let mut model = Model::default();
    let [row, table] =
        [("row", &[3][..]), ("table", &[2, 3])].map(|(name, shape)| model.declare(name, DType::Float32, shape));
    let counts = model.declare("counts", DType::Int32, &[3]);
    for (op, operands, attributes, code) in [
        ("add_", [row, table], json!({}), Code::ShapeMismatch),
        ("add_", [row, counts], json!({}), Code::TypeMismatch),
        ("copy_var_update_", [table, row], json!({}), Code::ShapeMismatch),
        ("slice_update_", [table, row], json!({ "stop": [1] }), Code::ShapeMismatch),
        ("slice_update_", [row, counts], json!({}), Code::TypeMismatch),
        ("accumulate_", [counts, counts], json!({ "f": 0.5 }), Code::TypeMismatch),
        ("accumulate_moving_average_", [row, row], json!({}), Code::InvalidAttribute),
    ] {
        assert_eq!(model.try_op(op, &operands, attributes).unwrap_err().code, code, "{op}");
    }
}

#[test]
fn a_variable_is_written_before_and_between_runs_even_if_it_had_no_data() {
    let mut model = Model::default();
    let [first, second] = [[1.0, 2.0], [5.0, 7.0]].map(|values| tensor(DType::Float32, &array(&[2], &values)));
    let w = model.ir.graph.add_tensor("w", TensorKind::Variable, first.spec().clone(), None).unwrap();
    let doubled = model.op("add_", &[w, w], json!({}));
    let (name, mut session) = (model.output(doubled), model.session(on_tiles(2)));
    assert_eq!(session.run(&model.inputs).unwrap_err().code, Code::MissingData);
    for value in [first, second] {
        session.write_variable("w", &value).unwrap();
        assert_eq!(session.value("w").unwrap(), value);
        assert_eq!(arrays(session.run(&model.inputs).unwrap())[&name], value.to_array().unwrap() * 2.0);
    }
    for (name, shape) in [("w", &[1, 2][..]), (&name, &[2])] {
        let error = session.write_variable(name, &tensor(DType::Float32, &array(shape, &[0.0, 0.0]))).unwrap_err();
        assert_eq!(error.code, Code::InvalidInput);
    }
}

#[test]
fn in_place_forms_give_the_bits_of_their_plain_ops() {
    let rng = &mut rng(3);
    let window = |size| json!({ "axes": [0], "sizes": [size] });
    let activations = ["exp", "relu", "gelu", "geluerf", "swish"].map(|op| (op, None));
    let windows = [(1, 2.0), (3, -1.0), (3, 5.0), (1, 7.0)].map(|window| ("dynamic_update", Some(window)));
    for (op, update) in activations.into_iter().chain(windows) {
        let values = uniform(rng, &[7, 30], -2.0, 2.0).mapv(|value| DType::Float32.round(value));
        let mut model = Model::default();
        let [t, twin] = ["t", "twin"].map(|name| model.stored(name, TensorKind::Variable, &values));
        let others = update.map_or(Vec::new(), |(size, start)| {
            let new = uniform(rng, &[size, 30], 5.0, 6.0);
            vec![model.input("at", DType::Int32, &array(&[1], &[start])), model.input("new", DType::Float32, &new)]
        });
        let attributes = update.map_or(json!({}), |(size, _)| window(size));
        model.op(&format!("{op}_"), &[&[t], &others[..]].concat(), attributes.clone());
        let copy = model.op(op, &[&[twin], &others[..]].concat(), attributes);
        model.op("copy_var_update_", &[twin, copy], json!({}));
        model.map_at_random(rng, 5);
        let mut session = model.session(on_tiles(5));
        session.run(&model.inputs).unwrap();
        let [found, expected] = ["t", "twin"].map(|name| session.value(name).unwrap().to_array().unwrap());
        assert_eq!(found, expected, "{op} {update:?}");
        assert_eq!(found == values, update == Some((1, 7.0)), "{op} {update:?}");
    }
}

#[test]
fn a_slice_or_a_mask_chooses_what_is_overwritten() {
    let (values, new) = (array(&[5], &[0.0, 1.0, 2.0, 3.0, 4.0]), array(&[2], &[8.0, 9.0]));
    let mut model = Model::default();
    let [sliced, reversed, masked] =
        ["sliced", "reversed", "masked"].map(|name| model.stored(name, TensorKind::Variable, &values));
    let (new, one) =
        (model.input("new", DType::Float32, &new), model.input("one", DType::Float32, &array(&[], &[7.0])));
    let mask = model.input("mask", DType::Bool, &array(&[5], &[1.0, 0.0, 0.0, 1.0, 0.0]));
    model.op("slice_update_", &[sliced, new], json!({ "start": [3], "step": [-2] }));
    model.op("slice_update_", &[reversed, reversed], json!({ "step": [-1] }));
    model.op("masked_update_", &[masked, mask, one], json!({}));
    model.map_at_random(&mut rng(4), 3);
    let mut session = model.session(on_tiles(3));
    session.run(&model.inputs).unwrap();
    for (name, expected) in [
        ("sliced", [0.0, 9.0, 2.0, 8.0, 4.0]),
        ("reversed", [4.0, 3.0, 2.0, 1.0, 0.0]),
        ("masked", [7.0, 1.0, 2.0, 7.0, 4.0]),
    ] {
        assert_eq!(session.value(name).unwrap().to_array().unwrap(), array(&[5], &expected), "{name}");
    }
}
