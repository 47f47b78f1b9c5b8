//! Gradients through calls and conditionals equal finite differences of the unrolled program.

use serde_json::json;
use tilescope::Code;
use tilescope::format::{self, LoadOptions, Source};
use tilescope::graph::{GraphId, Handle, TensorId};
use tilescope::tensor::DType;
use tilescope::transform::{AutodiffOptions, autodiff, with_gradients};

use super::random::{Interpreter, Matrix, Program, matrix};
use super::{define, parameter};
use crate::harness::*;
use crate::values::seeds;

const STEP: f64 = 1e-7;
/// What a central difference of that step loses to rounding and to curvature.
const DIFFERENCE_ERROR: f64 = 1e-5;

/// Compares the slope of Σ weights·outputs along a random direction. An absent gradient stands for zeros.
fn check_slopes(program: &Program, given: &[Matrix], weights: &[(usize, Matrix)], found: &[Option<Array>], seed: u64) {
    for (position, gradient) in found.iter().enumerate() {
        let direction = matrix(&mut rng(seed + position as u64), program.size);
        let value_at = |step: f64| {
            let mut inputs = given.to_vec();
            inputs[position].scaled_add(step, &direction);
            let outputs = Interpreter::new(program, &[]).run(program.functions.len() - 1, &mut inputs);
            weights.iter().map(|(output, weights)| (&outputs[*output] * weights).sum()).sum::<f64>()
        };
        let expected = (value_at(STEP) - value_at(-STEP)) / (2.0 * STEP);
        let found = gradient.as_ref().map_or(0.0, |gradient| (gradient * &direction).sum());
        let is_close = (found - expected).abs() <= DIFFERENCE_ERROR * expected.abs().max(1.0);
        assert!(is_close, "seed {seed}, input {position}: the slope is {found}, expected {expected}");
    }
}

fn random_case(seed: u64) -> (Rng, Program, Vec<Matrix>) {
    let mut rng = rng(seed + 5000);
    let program = Program::random(&mut rng, false);
    let given = program.main().by_ref.iter().map(|_| matrix(&mut rng, program.size)).collect();
    (rng, program, given)
}

#[test]
fn with_gradients_passes_through_calls_and_branches() {
    let mut branches = 0;
    for seed in seeds(120) {
        let (mut rng, program, given) = random_case(seed);
        let (mut model, names) = program.build(&given, true);
        let (names, weights) = (names.last().unwrap(), matrix(&mut rng, program.size));
        let of = &names[program.main().outputs[0]];
        let ir =
            match with_gradients(&model.ir, of, Some(&names[..given.len()])).or(with_gradients(&model.ir, of, None)) {
                Ok(ir) => ir,
                Err(error) => {
                    assert!(error.message.contains("depends on no float input"), "seed {seed}: {error}");
                    continue;
                }
            };
        model.ir = format::load(&Source::Text(format::write_graph(&ir).unwrap()), &LoadOptions::default()).unwrap();
        model.inputs.insert(format!("{of}.grad"), tensor(DType::Float64, &weights.clone().into_dyn()));
        let mut found = model.run(on_tiles(pick(&mut rng, &[1, 3, 8])));
        found.entry(format!("{of}.grad")).or_insert(weights.clone().into_dyn());
        let found: Vec<_> = names[..given.len()].iter().map(|name| found.remove(&format!("{name}.grad"))).collect();
        check_slopes(&program, &given, &[(0, weights)], &found, seed);
        branches += ir.graph.subgraphs().filter(|(_, graph)| graph.name.contains(".branch")).count();
    }
    assert!(branches > 40, "only {branches} branches were differentiated");
}

#[test]
fn a_gradient_graph_is_called_with_the_activations_of_an_earlier_or_a_later_call() {
    for seed in seeds(120) {
        let (mut rng, program, given) = random_case(seed + 1000);
        let (mut model, _) = program.build(&given, false);
        let name = format!("f{}", program.functions.len() - 1);
        let forward = model.ir.graph.find_subgraph(&name).unwrap();
        let add_input = |model: &mut Model, values: &Matrix| {
            let name = model.ir.graph.unique_name(None, "given");
            model.input(&name, DType::Float64, &values.clone().into_dyn())
        };
        let operands: Vec<Handle> = given.iter().map(|values| add_input(&mut model, values)).collect();
        let call = |model: &mut Model| model.try_op("call", &operands, json!({ "graph": name })).unwrap()[0];
        let earlier = (seed % 2 == 0).then(|| call(&mut model));
        let info = autodiff(&mut model.ir.graph, forward, &AutodiffOptions::default()).unwrap().remove(0);
        let first_result = earlier.unwrap_or_else(|| call(&mut model));

        let graph = model.ir.graph.clone();
        let (own, results) =
            (graph.subgraph(forward), &graph.node(graph.tensor(first_result.id).producer.unwrap()).outputs);
        let place = |among: &[TensorId], id: &TensorId| among.iter().position(|other| other == id);
        let weigh = |output| (place(&own.outputs, output).unwrap(), matrix(&mut rng, program.size));
        let weights: Vec<_> = info.provided.iter().map(weigh).collect();
        let mut arguments: Vec<Handle> = weights.iter().map(|(_, weights)| add_input(&mut model, weights)).collect();
        arguments.extend(info.activations.iter().map(|id| {
            place(&own.inputs, id)
                .map_or_else(|| graph.handle(results[place(&own.outputs, id).unwrap()]), |at| operands[at])
        }));
        let gradients = model.try_op("call", &arguments, json!({ "graph": graph.subgraph(info.graph).name })).unwrap();
        let names: Vec<String> = gradients.into_iter().map(|gradient| model.output(gradient)).collect();
        let found = model.run(on_tiles(pick(&mut rng, &[1, 3, 8])));
        let of_input = |input| place(&info.required, input).map(|at| found[&names[at]].clone());
        check_slopes(&program, &given, &weights, &own.inputs.iter().map(of_input).collect::<Vec<_>>(), seed);
    }
}

#[test]
fn nothing_is_computed_or_kept_for_what_is_detached() {
    let mut model = Model::default();
    let forward = define(&mut model, "f", |model| {
        let x = parameter(model, &[2], false);
        let detached = model.op("detach", &[x], json!({}));
        let offset = model.op("exp", &[detached], json!({}));
        vec![model.op("add", &[x, offset], json!({}))]
    });
    let info = autodiff(&mut model.ir.graph, forward, &AutodiffOptions::default()).unwrap().remove(0);
    assert!(info.activations.is_empty() && info.required.len() == 1, "{info:?}");
    assert!(model.ir.graph.subgraph(info.graph).nodes.len() <= 1);
}

#[test]
fn a_gradient_that_cannot_be_had_is_refused_and_changes_nothing() {
    let mut model = Model::default();
    let square = define(&mut model, "square", |model| {
        let x = parameter(model, &[2], false);
        vec![model.op("mul", &[x, x], json!({}))]
    });
    let looped = define(&mut model, "looped", |model| {
        let x = parameter(model, &[2], false);
        let y = model.op("repeat", &[x], json!({ "graph": "square", "repeat_count": 2 }));
        vec![model.op("exp", &[y], json!({}))]
    });
    let clobbered = define(&mut model, "clobbered", |model| {
        let x = parameter(model, &[2], false);
        let y = model.op("mul", &[x, x], json!({}));
        vec![model.op("add_", &[x, y], json!({}))]
    });
    let foreign =
        AutodiffOptions { required: Some(model.ir.graph.subgraph(square).inputs.clone()), ..Default::default() };
    let before = format::write_graph(&model.ir).unwrap();
    for (graph, options, code, words) in [
        (looped, AutodiffOptions::default(), Code::NoGradient, "looped/repeat"),
        (clobbered, AutodiffOptions::default(), Code::NoGradient, "\"clobbered/add_\" overwrites"),
        (looped, foreign, Code::NotInGraph, "no input of graph \"looped\""),
        (GraphId::MAIN, AutodiffOptions::default(), Code::InvalidGraph, "withGradients"),
    ] {
        let error = autodiff(&mut model.ir.graph, graph, &options).unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error:?}");
        assert_eq!(format::write_graph(&model.ir).unwrap(), before);
    }
}
