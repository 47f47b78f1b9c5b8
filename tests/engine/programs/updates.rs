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
