//! Whatever it is given, an op either refuses with a reason or compiles and runs.

use rand::RngExt;
use serde_json::{Value, json};
use tilescope::graph::{AttributeSchema, AttributeType};
use tilescope::tensor::DType;
use tilescope::transform::with_gradients;
use tilescope::{Code, ops};

use crate::harness::*;
use crate::values::seeds;

const CATEGORIES: [&str; 4] = ["Reductions", "Views", "Indexing", "Creation"];

fn any_attribute(rng: &mut Rng, attribute: &AttributeSchema, rank: usize) -> Value {
    let int = |rng: &mut Rng| match rng.random_range(0..20) {
        0 => pick(rng, &[i64::MAX, i64::MIN, 1 << 40, -(1 << 40), 1 << 20]),
        _ => pick(rng, &[-2, -1, 0, 0, 1, 1, 1, 2, 2, 3]),
    };
    let float = |rng: &mut Rng| pick(rng, &[0.0, 0.5, 1.0, 1.0, 2.0, 3.0, -1.0, 1e-300, 1e300]);
    let length = pick(rng, &[0, 1, rank, rank, 2 * rank]);
    match attribute.kind {
        AttributeType::Int => int(rng).into(),
        AttributeType::Float => float(rng).into(),
        AttributeType::Ints => (0..length).map(|_| int(rng)).collect(),
        AttributeType::Floats => (0..length).map(|_| float(rng)).collect(),
        AttributeType::Bool => rng.random_bool(0.5).into(),
        AttributeType::Dtype => json!(pick(rng, &DType::ALL)),
        _ => pick(rng, attribute.choices).into(),
    }
}

#[test]
fn odd_shapes_and_attributes_never_panic() {
    let schemas: Vec<_> = ops::registry().filter(|schema| CATEGORIES.contains(&schema.category)).collect();
    let mut accepted = 0;
    for seed in seeds(6000) {
        let (rng, schema, mut model) = (&mut rng(seed), schemas[seed as usize % schemas.len()], Model::default());
        let any_shape =
            |rng: &mut Rng| Vec::from_iter((0..rng.random_range(0..=4)).map(|_| pick(rng, &[0, 1, 1, 2, 2, 4])));
        let (shape, mut operands, mut attributes) = (any_shape(rng), Vec::new(), json!({}));
        for operand in schema.operands.iter().filter(|operand| !operand.optional || seed % 3 == 0) {
            let is_index = operand.help.starts_with("Integers");
            let own = if operands.is_empty() || rng.random_bool(0.5) { shape.clone() } else { any_shape(rng) };
            let dtype = if rng.random_bool(0.1) {
                pick(rng, &DType::ALL)
            } else if is_index {
                DType::Int32
            } else {
                DType::Float32
            };
            operands.push(model.input(operand.name, dtype, &uniform(rng, &own, -5.0, 5.0)));
        }
        for attribute in schema.attributes {
            if attribute.required || rng.random_bool(0.4) {
                attributes[attribute.name] = any_attribute(rng, attribute, shape.len());
            }
        }
        let context = format!("seed {seed}: {} {attributes} of {shape:?}", schema.name);
        let result = match model.try_op(schema.name, &operands, attributes) {
            Ok(results) => results[0],
            Err(error) => {
                assert_ne!(error.code, Code::Internal, "{context}: {error}");
                continue;
            }
        };
        let (name, spec) = (model.output(result), model.ir.graph.tensor(result.id).spec.clone());
        if spec.elements() > 10_000 {
            let code = model.try_session(on_tiles(3)).err().map(|error| error.code);
            assert!(matches!(code, None | Some(Code::TooLarge)), "{context}: {code:?}");
            continue;
        }
        if let Ok(ir) = with_gradients(&model.ir, &name, None) {
            let shape: Vec<usize> = spec.shape.iter().map(|&size| size as usize).collect();
            model.inputs.insert(format!("{name}.grad"), tensor(spec.dtype, &Array::ones(shape)));
            model.ir = ir;
        }
        let found = model.try_session(on_tiles(3)).and_then(|mut session| session.run(&model.inputs)).expect(&context);
        assert_eq!(found[&name].spec(), &spec, "{context}");
        accepted += 1;
    }
    assert!(accepted > 2000, "only {accepted} calls were valid");
}

#[test]
fn a_refusal_names_what_the_user_wrote() {
    let mut model = Model::default();
    let [t, row] = [("t", &[2, 3][..]), ("row", &[3])].map(|(name, shape)| model.declare(name, DType::Float32, shape));
    let indices = model.declare("indices", DType::Int32, &[1, 3]);
    let calls = [
        (
            "concat",
            vec![t, row],
            json!({}),
            "ts[1] must have the shape of ts[0], [2, 3], on every axis but 0, found [3]",
        ),
        ("split", vec![t], json!({ "splits": 2, "axis": 1 }), "3 elements, which cannot be split into 2 equal parts"),
        ("pad", vec![t], json!({ "padding": [1, 1] }), "2 numbers for each of 2 axes, found 2"),
        ("gather", vec![t, row], json!({}), "indices must hold integers, found float32"),
        ("gather_nd", vec![t, indices], json!({}), "may hold 2 coordinates, found 3"),
        ("scatter", vec![t, indices, t], json!({}), "values must have the shape of indices, [1, 3], found [2, 3]"),
        ("topk", vec![t], json!({ "k": 4 }), "k must be from 0 to 3"),
        ("interpolate", vec![t], json!({}), "exactly one of scale_factor and sizes"),
        ("arange", vec![], json!({ "stop": 300, "dtype": "uint8" }), "must be a value of uint8, found 299"),
    ];
    for (op, operands, attributes, expected) in calls {
        let message = model.try_op(op, &operands, attributes).unwrap_err().to_string();
        assert!(message.contains(op) && message.contains(expected), "{message}");
    }
}
