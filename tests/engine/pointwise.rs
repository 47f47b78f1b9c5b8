//! The element-wise ops and softmax.

use rand::RngExt;
use serde_json::{Value, json};
use tilescope::Code;
use tilescope::tensor::{DType, HostTensor};
use tilescope::transform::with_gradients;

use crate::cases::{Case, Family, any_shape, shrunk};
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::reference;
use crate::values::{FLOATS, check_values};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

/// The Maclaurin series, which is exact in float64 for the arguments here.
fn erf(x: f64) -> f64 {
    let terms = (0..80)
        .scan(x, |term, n| Some(std::mem::replace(term, *term * -x * x / f64::from(n + 1)) / f64::from(2 * n + 1)));
    terms.sum::<f64>() * std::f64::consts::FRAC_2_SQRT_PI
}

type Unary = (&'static str, fn(f64) -> f64);

/// Each takes these attributes, if it has them. No kink lies between two multiples of 1/2.
const ATTRIBUTES: [(&str, f64); 4] = [("alpha", 0.5), ("beta", 0.25), ("min", -1.0), ("max", 1.5)];
const UNARY: &[Unary] = &[
    ("relu", |x| x.max(0.0)),
    ("leaky_relu", |x| x.max(0.5 * x)),
    ("thresholded_relu", |x| if x > 0.5 { x } else { 0.0 }),
    ("elu", |x| if x > 0.0 { x } else { 0.5 * x.exp_m1() }),
    ("celu", |x| if x > 0.0 { x } else { 0.5 * (2.0 * x).exp_m1() }),
    ("gelu", |x| 0.5 * x * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())),
    ("geluerf", |x| 0.5 * x * (1.0 + erf(x / 2f64.sqrt()))),
    ("swish", |x| x / (1.0 + (-0.5 * x).exp())),
    ("sigmoid", |x| 0.5 + 0.5 * (0.5 * x).tanh()),
    ("tanh", f64::tanh),
    ("softplus", |x| x.exp().ln_1p()),
    ("softsign", |x| x / (1.0 + x.abs())),
    ("hard_sigmoid", |x| (0.5 * x + 0.25).clamp(0.0, 1.0)),
    ("hard_swish", |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0),
    ("abs", f64::abs),
    ("negate", |x| -x),
    ("sign", f64::signum),
    ("reciprocal", f64::recip),
    ("sqrt", f64::sqrt),
    ("exp", f64::exp),
    ("log", f64::ln),
    ("log2", f64::log2),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("sinh", f64::sinh),
    ("cosh", f64::cosh),
    ("erf", erf),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("round", f64::round_ties_even),
    ("clip", |x| x.clamp(-1.0, 1.5)),
];

/// Values that keep clear of every multiple of 1/2.
fn off_kinks(rng: &mut Rng, shape: &[usize], low: f64, high: f64) -> Array {
    uniform(rng, shape, low, high).mapv(|x| (2.0 * x).floor() / 2.0 + 0.15 + 0.2 * (2.0 * x).rem_euclid(1.0))
}

fn unary(rng: &mut Rng, _: DType) -> Case {
    let (op, function) = pick(rng, UNARY);
    let known = tilescope::ops::find(op).unwrap().attributes;
    let attributes = ATTRIBUTES.iter().filter(|(name, _)| known.iter().any(|known| known.name == *name));
    let attributes = Value::Object(attributes.map(|&(name, value)| (name.to_owned(), value.into())).collect());
    let (low, high) = match op {
        "sqrt" | "log" | "log2" => (0.0, 9.0),
        "erf" | "tan" => (-1.5, 1.5),
        _ => (-3.5, 3.5),
    };
    let shape = any_shape(rng, 0..=3);
    Case::new(op, attributes, vec![("t", off_kinks(rng, &shape, low, high))], move |x| x[0].mapv(function))
}

/// The function of the elements that meet when the arrays broadcast.
fn combine(arrays: &[Array], function: impl Fn(&[f64]) -> f64) -> Array {
    let zeros = arrays.iter().fold(array(&[], &[0.0]), |zeros, array| &zeros + &(array * 0.0));
    let whole: Vec<Array> = arrays.iter().map(|array| array + &zeros).collect();
    Array::from_shape_fn(zeros.raw_dim(), |at| function(&whole.iter().map(|array| array[&at]).collect::<Vec<_>>()))
}

fn several(rng: &mut Rng, _: DType) -> Case {
    let (shape, op) = (any_shape(rng, 0..=3), pick(rng, &["pow", "fmod", "remainder", "maximum", "minimum", "where"]));
    let (count, condition) = (rng.random_range(1..=4), pick(rng, &["condition:bool", "condition:int32"]));
    let mut draw = |low: f64, high: f64, shape_value: &dyn Fn(f64) -> f64| {
        let shape = shrunk(rng, &shape);
        off_kinks(rng, &shape, low, high).mapv(shape_value)
    };
    let operands = match op {
        "pow" => vec![("t", draw(0.5, 2.0, &|x| x)), ("e", draw(-2.0, 2.0, &|x| x))],
        "where" => {
            vec![
                (condition, draw(-1.0, 2.0, &f64::floor)),
                ("lhs", draw(-2.0, 2.0, &|x| x)),
                ("rhs", draw(-2.0, 2.0, &|x| x)),
            ]
        }
        "fmod" | "remainder" => vec![
            ("lhs", draw(-4.0, 4.0, &|x| x)),
            ("rhs", draw(-2.0, 2.0, &|x| (2.0 * x).abs().ceil().copysign(x) / 2.0)),
        ],
        // No two tensors of the list can tie.
        _ => (0..count)
            .map(|k| (["ts#0", "ts#1", "ts#2", "ts#3"][k], draw(-4.0, 4.0, &|x| x.floor() + k as f64 / 4.0)))
            .collect(),
    };
    Case::new(op, json!({}), operands, move |x| {
        combine(x, |x| match op {
            "pow" => x[0].powf(x[1]),
            "fmod" => x[0] % x[1],
            "remainder" => x[0] - (x[0] / x[1]).floor() * x[1],
            "maximum" => x.iter().copied().fold(-INFINITY, f64::max),
            "minimum" => x.iter().copied().fold(INFINITY, f64::min),
            _ => x[if x[0] == 0.0 { 2 } else { 1 }],
        })
    })
}

fn softmax(rng: &mut Rng, _: DType) -> Case {
    let (shape, op) = (any_shape(rng, 1..=4), pick(rng, &["softmax", "log_softmax"]));
    let first = rng.random_range(0..shape.len());
    let axes: Vec<usize> = (first..=rng.random_range(first..shape.len())).collect();
    let attributes = json!({ "axis": first as i64 - pick(rng, &[0, shape.len() as i64]), "last_axis": axes.last() });
    Case::new(op, attributes, vec![("t", uniform(rng, &shape, -3.0, 3.0))], move |x| {
        let shares = &x[0].exp() / &reference::sum(&x[0].exp(), &axes, true);
        if op == "softmax" { shares } else { shares.ln() }
    })
}

const FAMILIES: &[Family] = &[unary, unary, unary, several, several, softmax];

#[test]
fn values_match_the_definitions() {
    check_values(FAMILIES, 720, "accurate", FLOATS, 1.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(FAMILIES, 600, "accurate", FLOATS);
}

/// A model of one op on vectors, whose result is named `y`.
fn one_op(op: &str, attributes: Value, operands: &[(DType, &[f64])]) -> Model {
    let mut model = Model::default();
    let inputs = operands.iter().enumerate();
    let inputs: Vec<_> = inputs
        .map(|(k, (dtype, values))| model.input(&format!("x{k}"), *dtype, &array(&[values.len()], values)))
        .collect();
    let result = crate::precision::named(&mut model, "y", op, &inputs, attributes);
    model.output(result);
    model
}

#[track_caller]
fn check(op: &str, dtypes: &[DType], operands: &[&[f64]], expected: &[f64]) {
    let attributes = if op.ends_with("softmax") { json!({ "axis": 0 }) } else { json!({}) };
    for &dtype in dtypes {
        let typed: Vec<_> = operands.iter().map(|&values| (dtype, values)).collect();
        let found = &one_op(op, attributes.clone(), &typed).run(on_tiles(3))["y"];
        assert_close(found, &array(&[expected.len()], expected), 0.0, &format!("{op} in {dtype}"));
    }
}

#[test]
fn nan_infinities_and_large_values_come_out_as_in_ieee_arithmetic() {
    let extremes: &[f64] = &[NAN, -INFINITY, -60_000.0, 60_000.0, INFINITY];
    for (op, expected) in [
        ("relu", [NAN, 0.0, 0.0, 60_000.0, INFINITY]),
        ("elu", [NAN, -1.0, -1.0, 60_000.0, INFINITY]),
        ("softplus", [NAN, 0.0, 0.0, 60_000.0, INFINITY]),
        ("sigmoid", [NAN, 0.0, 0.0, 1.0, 1.0]),
        ("hard_sigmoid", [NAN, 0.0, 0.0, 1.0, 1.0]),
        ("tanh", [NAN, -1.0, -1.0, 1.0, 1.0]),
        ("erf", [NAN, -1.0, -1.0, 1.0, 1.0]),
        ("gelu", [NAN, NAN, 0.0, 60_000.0, INFINITY]),
        ("geluerf", [NAN, NAN, 0.0, 60_000.0, INFINITY]),
        ("exp", [NAN, 0.0, 0.0, INFINITY, INFINITY]),
        ("sinh", [NAN, -INFINITY, -INFINITY, INFINITY, INFINITY]),
        ("abs", [NAN, INFINITY, 60_000.0, 60_000.0, INFINITY]),
        ("sign", [NAN, -1.0, -1.0, 1.0, 1.0]),
        ("clip", [NAN, -INFINITY, -60_000.0, 60_000.0, INFINITY]),
        ("isnan", [1.0, 0.0, 0.0, 0.0, 0.0]),
        ("isinf", [0.0, 1.0, 0.0, 0.0, 1.0]),
        ("isfinite", [0.0, 0.0, 1.0, 1.0, 0.0]),
    ] {
        check(op, FLOATS, &[extremes], &expected);
    }
    let pair: [&[f64]; 2] = [&[NAN, 1.0, 2.0, 2.0], &[1.0, NAN, 2.0, -INFINITY]];
    check("maximum", FLOATS, &pair, &[NAN, NAN, 2.0, 2.0]);
    check("minimum", FLOATS, &pair, &[NAN, NAN, 2.0, -INFINITY]);
    check("equal", FLOATS, &pair, &[0.0, 0.0, 1.0, 0.0]);
    check("greater", FLOATS, &pair, &[0.0, 0.0, 0.0, 1.0]);
    check("greater_equal", FLOATS, &pair, &[0.0, 0.0, 1.0, 1.0]);
    check("log", FLOATS, &[&[-1.0, 0.0, 1.0]], &[NAN, -INFINITY, 0.0]);
    check("round", FLOATS, &[&[-2.5, -0.5, 0.5, 1.5]], &[-2.0, 0.0, 0.0, 2.0]);
    check("pow", FLOATS, &[&[-2.0, -2.0, 0.0, NAN], &[3.0, 0.5, -1.0, 0.0]], &[-8.0, NAN, INFINITY, 1.0]);
    check("softmax", FLOATS, &[&[60_000.0, -INFINITY, 60_000.0, -60_000.0]], &[0.5, 0.0, 0.5, 0.0]);
    check("softmax", FLOATS, &[&[-INFINITY, -INFINITY]], &[NAN, NAN]);
    check("log_softmax", FLOATS, &[&[1000.0, -INFINITY, 0.0]], &[0.0, -INFINITY, -1000.0]);
}

#[test]
fn integers_wrap_and_take_the_right_signs() {
    let signed = &[DType::Int8, DType::Int16, DType::Int32, DType::Int64];
    let pair: [&[f64]; 2] = [&[7.0, -7.0, 7.0, -7.0, 5.0], &[3.0, 3.0, -3.0, -3.0, 0.0]];
    check("fmod", signed, &pair, &[1.0, -1.0, 1.0, -1.0, 0.0]);
    check("remainder", signed, &pair, &[1.0, 2.0, -2.0, -1.0, 0.0]);
    check("pow", signed, &[&[-2.0, 2.0, -1.0, 0.0], &[5.0, -1.0, -3.0, 0.0]], &[-32.0, 0.0, -1.0, 1.0]);
    check("relu", signed, &[&[-3.0, 3.0]], &[0.0, 3.0]);
    check("abs", &[DType::Int8], &[&[-128.0, -5.0]], &[-128.0, 5.0]);
    check("negate", &[DType::Uint8], &[&[0.0, 1.0]], &[0.0, 255.0]);
    check("sign", &[DType::Uint32], &[&[0.0, 4e9]], &[0.0, 1.0]);
}

#[test]
fn int64_neighbours_beyond_the_digits_of_a_float_stay_apart() {
    let large = (1i64 << 62) + 1;
    for (op, expected) in [
        ("maximum", HostTensor::from_elements(&[1], &[large + 1])),
        ("fmod", HostTensor::from_elements(&[1], &[1i64])),
        ("equal", Ok(tensor(DType::Bool, &array(&[1], &[0.0])))),
        ("greater", Ok(tensor(DType::Bool, &array(&[1], &[1.0])))),
    ] {
        let mut model = one_op(op, json!({}), &[(DType::Int64, &[0.0][..]); 2]);
        for (name, value) in [("x0", large + 1), ("x1", large)] {
            model.inputs.insert(name.into(), HostTensor::from_elements(&[1], &[value]).unwrap());
        }
        assert_eq!(model.session(on_tiles(2)).run(&model.inputs).unwrap()["y"], expected.unwrap(), "{op}");
    }
}

#[test]
fn conditions_of_any_type_are_cast_to_bool() {
    let (fractions, counts) =
        ((DType::Float32, &[0.25, 0.0, NAN, -1.0][..]), (DType::Int32, &[256.0, 0.0, 0.0, -2.0][..]));
    let run =
        |op, operands: &[_]| one_op(op, json!({}), operands).run(on_tiles(2))["y"].iter().copied().collect::<Vec<_>>();
    assert_eq!(run("logical_and", &[fractions, counts]), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(run("logical_or", &[fractions, counts]), [1.0, 0.0, 1.0, 1.0]);
    assert_eq!(run("logical_not", &[counts]), [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(run("where", &[fractions, counts, (DType::Int32, &[9.0])]), [256.0, 9.0, 0.0, -2.0]);
}

#[test]
fn gradients_stay_finite_far_out_and_empty_tensors_pass() {
    let far = [-200.0, -90.0, 90.0, 200.0];
    for (op, slope_above) in [
        ("sigmoid", 0.0),
        ("tanh", 0.0),
        ("softplus", 1.0),
        ("elu", 1.0),
        ("gelu", 1.0),
        ("geluerf", 1.0),
        ("swish", 1.0),
    ] {
        let mut model = one_op(op, json!({}), &[(DType::Float32, &far)]);
        model.ir = with_gradients(&model.ir, "y", None).unwrap();
        model.inputs.insert("y.grad".into(), tensor(DType::Float32, &Array::ones(&[4][..])));
        assert_close(&model.run(on_tiles(2))["x0.grad"], &array(&[4], &[0.0, 0.0, slope_above, slope_above]), 1e-6, op);
    }
    UNARY
        .iter()
        .map(|(op, _)| *op)
        .chain(["softmax", "maximum"])
        .for_each(|op| check(op, &[DType::Float16], &[&[]], &[]));
}

#[test]
fn wrong_operands_are_refused() {
    let mut model = Model::default();
    let [whole, real, short] = [("i", DType::Int32, 3), ("f", DType::Float32, 3), ("s", DType::Float32, 2)]
        .map(|(name, dtype, size)| model.declare(name, dtype, &[size]));
    for (op, operands, attributes, code) in [
        ("exp", vec![whole], json!({}), Code::TypeMismatch),
        ("maximum", vec![real, real, whole], json!({}), Code::TypeMismatch),
        ("maximum", vec![real; 65], json!({}), Code::TooLarge),
        ("where", vec![whole, real, short], json!({}), Code::ShapeMismatch),
        ("softmax", vec![real], json!({ "axis": 1 }), Code::InvalidAttribute),
        ("pointwise_grad", vec![real], json!({ "of": "relu", "operand": 0 }), Code::InvalidGraph),
        ("pointwise_grad", vec![real, real], json!({ "of": "lrn", "operand": 0 }), Code::InvalidAttribute),
    ] {
        assert_eq!(model.try_op(op, &operands, attributes).unwrap_err().code, code, "{op}");
    }
}
