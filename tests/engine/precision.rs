//! The float64 run, the origins of faults, and their repair in float32.

use serde_json::{Value, json};
use tilescope::graph::{Handle, NodeId, OpCall, TensorKind};
use tilescope::ops;
use tilescope::profile::{Cause, Precision, Quantity, Status};
use tilescope::session::{RunOptions, Session, Watch};
use tilescope::tensor::{DType, Spec};
use tilescope::transform::{to_float32, with_gradients};

use crate::cases::FAMILIES;
use crate::harness::*;
use crate::values::seeds;

const PRECISELY: RunOptions = RunOptions { watch: Watch::All, precision: true };

pub fn study(model: &Model, options: Value) -> (Session, Precision) {
    let mut session = model.session(options);
    session.run_with(&model.inputs, &PRECISELY).unwrap();
    let report = session.precision().unwrap();
    (session, report)
}

pub fn origins(report: &Precision) -> Vec<(&str, Cause)> {
    report.origins.iter().map(|origin| (origin.tensor.as_str(), origin.cause)).collect()
}

pub fn named(model: &mut Model, name: &str, op: &str, operands: &[Handle], attributes: Value) -> Handle {
    let call = OpCall::new(ops::find(op).unwrap(), operands, attributes);
    model.ir.graph.add_op(OpCall { outputs: vec![name.to_owned()], ..call }).unwrap()[0]
}

fn halves(model: &mut Model, name: &str, values: &[f64]) -> Handle {
    model.input(name, DType::Float16, &array(&[values.len()], values))
}

/// The model in float32 from `from`. Inputs keep their values.
fn widened(model: &Model, from: &[String]) -> Model {
    let ir = to_float32(&model.ir, from).unwrap();
    let dtype = |name: &str| ir.graph.tensor(ir.graph.find(name).unwrap().id).spec.dtype;
    let inputs =
        model.inputs.iter().map(|(name, value)| (name.clone(), value.convert(dtype(name), |_, _| {}).unwrap()));
    Model { inputs: inputs.collect(), ir }
}

#[test]
fn the_float64_run_agrees_with_the_references_and_changes_no_bit() {
    for seed in seeds(270) {
        let rng = &mut rng(seed + (5 << 32));
        let (dtype, tiles) = (pick(rng, &[DType::Float16, DType::Float32]), pick(rng, &[1, 4, 7]));
        let case = FAMILIES[seed as usize % FAMILIES.len()](rng, dtype);
        let mut built = case.build(rng, dtype);
        built.model.map_at_random(rng, tiles);
        let context = format!("seed {seed}: {} in {dtype}", case.describe());
        let (mut session, report) = study(&built.model, on_tiles(tiles));
        let plain = built.model.session(on_tiles(tiles)).run(&built.model.inputs).unwrap();
        assert_eq!(report.tensors.len(), built.model.ir.graph.tensors().len(), "{context}");
        for (name, expected) in built.outputs.iter().zip((case.reference)(&built.values)) {
            assert_eq!(session.value(name).unwrap(), plain[name], "{context}");
            let reference = session.quantity(name, Quantity::Reference).unwrap().to_array().unwrap();
            assert_close(&reference, &expected, tolerance(DType::Float64), &context);
            let worst =
                (plain[name].to_array().unwrap() - reference).iter().fold(0.0, |most, error| error.abs().max(most));
            let row = report.tensors.iter().find(|row| row.name == *name).unwrap();
            assert_eq!(row.absolute_error, Some(worst), "{context}");
        }
    }
}

#[test]
fn any_graph_with_gradients_widens_from_any_tensor_and_keeps_its_meaning() {
    for seed in seeds(270) {
        let rng = &mut rng(seed + (7 << 32));
        let case = FAMILIES[seed as usize % FAMILIES.len()](rng, DType::Float16);
        let built = case.build(rng, DType::Float16);
        let (mut model, of) = (built.model, &built.outputs[0]);
        let Spec { dtype, .. } = model.ir.graph.tensor(model.ir.graph.find(of).unwrap().id).spec;
        model.ir = with_gradients(&model.ir, of, None).unwrap();
        let dy = uniform(rng, (case.reference)(&built.values)[0].shape(), -1.0, 1.0);
        model.inputs.insert(format!("{of}.grad"), tensor(dtype, &dy));
        model.map_at_random(rng, 4);
        let names: Vec<String> = model.ir.graph.tensors().map(|(_, tensor)| tensor.name.clone()).collect();
        let from = pick(rng, &names);
        let context = format!("seed {seed}: {} from {from}", case.describe());

        let (mut before, _) = study(&model, on_tiles(4));
        let (mut after, _) = study(&widened(&model, std::slice::from_ref(&from)), on_tiles(4));
        assert_eq!(after.value(&from).unwrap().spec().dtype, DType::Float32, "{context}");
        for name in &names {
            let [found, expected] = [&mut after, &mut before]
                .map(|session| session.quantity(name, Quantity::Reference).unwrap().to_array().unwrap());
            // A cast may lay a view out anew, and so change the order of a sum.
            assert_close(&found, &expected, tolerance(DType::Float64), &format!("{context}: {name}"));
        }
    }
}

#[test]
fn independent_faults_each_have_an_origin_and_a_repair() {
    let mut model = Model::default();
    let large = halves(&mut model, "large", &[1.0, 300.0, 2.0]);
    let square = named(&mut model, "square", "mul", &[large, large], json!({}));
    let back = named(&mut model, "back", "div", &[square, large], json!({}));
    let near = halves(&mut model, "near", &[100.0625, 100.125, 100.1875]);
    let hundred = halves(&mut model, "hundred", &[10_000.0]);
    let rounded = named(&mut model, "rounded", "mul", &[near, near], json!({}));
    let gap = named(&mut model, "gap", "sub", &[rounded, hundred], json!({}));
    let small = halves(&mut model, "small", &[1e-4, 1.2e-4]);
    let tiny = named(&mut model, "tiny", "mul", &[small, small], json!({}));
    let ratio = named(&mut model, "ratio", "div", &[tiny, small], json!({}));
    [back, gap, ratio].into_iter().for_each(|output| drop(model.output(output)));

    for overflow in ["infinity", "saturate", "nan"] {
        let options = json!({ "tiles": 2, "overflow": overflow });
        let (session, report) = study(&model, options.clone());
        assert_eq!(origins(&report), [("square", Cause::Overflow), ("gap", Cause::Digits), ("tiny", Cause::Underflow)]);
        assert_eq!((report.origins[0].count, report.origins[0].index, report.origins[2].count), (1, Some(1), 2));
        assert_eq!(session.overflows_by_tile()[report.origins[0].tile.unwrap() as usize], 1);
        let inheriting = report.tensors.iter().filter(|row| row.status == Status::Inherits);
        let inheriting: Vec<_> = inheriting.map(|row| (row.name.as_str(), row.origin.as_deref().unwrap())).collect();
        assert_eq!(inheriting, [("back", "square"), ("ratio", "tiny")]);

        // The subtraction is exact: the digits that it lays bare were rounded away before it.
        let from: Vec<String> = report.origins.iter().flat_map(|origin| origin.float32_from.clone()).collect();
        assert_eq!(from, ["square", "rounded", "tiny"]);
        assert_eq!(origins(&study(&widened(&model, &from), options).1), []);
    }
}

#[test]
fn an_overflow_inside_an_op_is_found_though_no_tensor_shows_it() {
    let mut model = Model::default();
    let x = halves(&mut model, "x", &[40_000.0; 4]);
    let mean = named(&mut model, "mean", "mean", &[x], json!({}));
    model.output(mean);
    let options = json!({ "tiles": 1, "numerics": "popart", "partials": "float16" });
    let (_, report) = study(&model, options.clone());
    assert_eq!(origins(&report), [("mean", Cause::Overflow)]);
    assert!(report.summary.contains("inside the op"), "{}", report.summary);
    assert_eq!(origins(&study(&widened(&model, &report.origins[0].float32_from), options).1), []);
}

#[test]
fn float32_is_not_offered_for_what_float64_gets_wrong_too() {
    let mut model = Model::default();
    let (x, zero) = (halves(&mut model, "x", &[1.0, 0.0]), halves(&mut model, "zero", &[0.0]));
    let quotient = named(&mut model, "quotient", "div", &[x, zero], json!({}));
    model.output(quotient);
    let (_, report) = study(&model, on_tiles(1));
    assert_eq!(origins(&report), [("quotient", Cause::NonFinite)]);
    assert_eq!((report.origins[0].count, report.origins[0].float32_from.len()), (2, 0));
}

#[test]
fn an_infinity_that_does_no_harm_is_no_fault() {
    let mut model = Model::default();
    let (x, mask) = (halves(&mut model, "x", &[1.0, 2.0]), halves(&mut model, "mask", &[1.0, f64::INFINITY]));
    let masked = model.op("div", &[x, mask], json!({}));
    model.output(masked);
    assert_eq!(origins(&study(&model, on_tiles(1)).1), []);
}

#[test]
fn a_loss_of_digits_counts_only_if_it_reaches_an_output() {
    let mut model = Model::default();
    let x = model.input("x", DType::Float16, &uniform(&mut rng(1), &[16], 0.0, 1.0));
    let mean = model.op("mean", &[x], json!({}));
    let centred = model.op("sub", &[x, mean], json!({}));
    let nearly_zero = named(&mut model, "nearly_zero", "sum", &[centred], json!({}));
    let shifted = model.op("add", &[x, nearly_zero], json!({}));
    model.output(shifted);
    assert_eq!(origins(&study(&model, on_tiles(2)).1), []);
    model.output(nearly_zero);
    assert_eq!(origins(&study(&model, on_tiles(2)).1), [("nearly_zero", Cause::Digits)]);
}

#[test]
fn the_float64_run_starts_from_the_variables_as_they_are() {
    let mut model = Model::default();
    let total = model.stored("total", TensorKind::Variable, &array(&[2], &[1.0, 2.0]));
    let step = model.input("step", DType::Float32, &array(&[2], &[10.0, 20.0]));
    let sum = named(&mut model, "sum", "scaled_add_", &[total, step], json!({}));
    model.output(sum);
    let mut session = model.session(on_tiles(2));
    for (options, expected) in
        [(RunOptions::default(), None), (PRECISELY, Some([21.0, 42.0])), (PRECISELY, Some([31.0, 62.0]))]
    {
        session.run_with(&model.inputs, &options).unwrap();
        let reference = session.quantity("sum", Quantity::Reference).ok().map(|sum| [sum.value(0), sum.value(1)]);
        assert_eq!(reference, expected);
    }
}

#[test]
fn widening_keeps_the_order_around_an_op_that_writes_in_place() {
    let mut model = Model::default();
    let (x, y) = (halves(&mut model, "x", &[1.0, 2.0]), halves(&mut model, "y", &[10.0, 20.0]));
    model.op("scaled_add_", &[x, y], json!({}));
    let call = OpCall::new(&ops::MUL, &[x, y], json!({}));
    let product = model.ir.graph.add_op(OpCall { after: vec![NodeId::new(0)], ..call }).unwrap()[0];
    let name = model.output(product);
    for from in [name.as_str(), "y", "scaled_add__x"] {
        assert_eq!(widened(&model, &[from.to_owned()]).run(on_tiles(2))[&name], array(&[2], &[110.0, 440.0]), "{from}");
    }
}
