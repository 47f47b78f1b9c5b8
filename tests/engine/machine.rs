//! The simulation is real: exchanges, addresses, stepping, probes and the profile.

use serde_json::json;
use tilescope::Code;
use tilescope::compile::{Compiled, compile};
use tilescope::graph::TensorKind;
use tilescope::profile::Scope;
use tilescope::profile::{StepKind, Verdict};
use tilescope::session::{Options, RunOptions, Watch};
use tilescope::sim::Simulator;
use tilescope::tensor::float16::Overflow;
use tilescope::tensor::{DType, Spec};
use tilescope::tile::{Action, Category};

use crate::harness::*;

/// Layer norm of a sum whose operands lie on different tiles, so that every kind of step occurs.
fn crossing() -> Model {
    let (mut model, rng) = (Model::default(), &mut rng(5));
    let [x, y, weight] = [("x", &[4, 64][..]), ("y", &[4, 64]), ("w", &[64])]
        .map(|(name, shape)| model.input(name, DType::Float32, &uniform(rng, shape, 1.0, 2.0)));
    model.map(x, json!({ "kind": "grid", "splits": [1, 4] }));
    model.map(y, json!({ "kind": "grid", "splits": [4, 1] }));
    let sum = model.op("scaled_add", &[x, y], json!({}));
    let result = model.op("layer_norm", &[sum, weight, weight], json!({}));
    model.output(result);
    model
}

fn compiled(model: &Model) -> Compiled {
    let options = Options::from_json(&on_tiles(4)).unwrap();
    compile(&model.ir.graph, options.target().unwrap(), options.settings().unwrap()).unwrap()
}

fn simulate(model: &Model, compiled: &Compiled) -> Vec<Vec<u8>> {
    let mut simulator = Simulator::new(&compiled.program, compiled.allocate(), Overflow::Infinity).unwrap();
    let mut host = model.host();
    simulator.run_to(&compiled.program, u64::MAX, &mut host).unwrap();
    host.outputs
}

#[test]
fn removing_any_exchange_changes_the_result_and_fails_the_verifier() {
    let model = crossing();
    let whole = compiled(&model);
    let exchanges: Vec<usize> =
        (0..whole.program.steps.len()).filter(|&step| whole.program.steps[step].exchange_bytes() > 0).collect();
    assert_eq!(exchanges.len(), 3);
    for step in exchanges {
        let mut broken = compiled(&model);
        broken.program.steps[step].action = Action::Exchange(Vec::new());
        assert_ne!(simulate(&model, &broken), simulate(&model, &whole), "step {step}");
        assert!(broken.verify().unwrap_err().message.contains("is read before it is written"));
    }
}

#[test]
fn a_lifetime_cut_short_changes_the_result_and_fails_the_verifier() {
    let model = crossing();
    let whole = compiled(&model);
    let is_spoilt = |&step: &usize| {
        let (mut broken, mut shortened) = (compiled(&model), compiled(&model).program);
        // Liveness no longer sees this step, so what it alone kept alive may be overwritten.
        shortened.steps[step].action = Action::Exchange(Vec::new());
        broken.liveness = tilescope::storage::Liveness::of(&shortened);
        let is_spoilt = simulate(&model, &broken) != simulate(&model, &whole);
        assert!(!is_spoilt || broken.verify().unwrap_err().message.contains("overlaps another live variable"));
        is_spoilt
    };
    let computing =
        (0..whole.program.steps.len()).filter(|&at| matches!(whole.program.steps[at].action, Action::Compute(_)));
    assert_ne!(computing.filter(is_spoilt).count(), 0);
}

#[test]
fn the_reports_agree_with_each_other() {
    let session = crossing().session(on_tiles(4));
    let (profile, inspector) = (session.profile(), session.inspector());
    let (steps, cycles, memory) = (inspector.steps(), profile.cycles, &profile.memory);
    assert_eq!(cycles.total, cycles.compute + cycles.exchange + cycles.sync + cycles.host);
    assert_eq!(cycles.total, steps.iter().map(|step| step.cycles).sum::<u64>());
    // Each tile holds a quarter of the columns of x, and lacks three of the four rows of y.
    assert_eq!(profile.ops[0].exchange_bytes, 4 * 3 * 16 * 4);

    let activity = inspector.activity(Scope::Run).unwrap();
    let paired: u64 = steps
        .iter()
        .flat_map(|step| inspector.transfers(Scope::Step(step.index), None, usize::MAX).unwrap().bytes)
        .sum();
    assert_eq!(
        [activity.sent_bytes.iter().sum(), activity.received_bytes.iter().sum(), paired],
        [profile.exchange_bytes; 3]
    );
    for tile in 0..4 {
        let most = steps.iter().map(|step| inspector.memory(Some(step.index)).unwrap().bytes[tile]).max();
        assert_eq!(
            [most, Some(inspector.tile(tile as u32, None).unwrap().bytes)],
            [Some(memory.bytes_by_tile[tile]); 2]
        );
    }
    assert_eq!(memory.total_bytes, memory.bytes_by_tile.iter().sum::<u64>());
}

#[test]
fn probes_see_intermediates_whose_memory_is_reused() {
    let model = crossing();
    let mut exposed = model.clone();
    for (id, _) in model.ir.graph.tensors() {
        exposed.output(model.ir.graph.handle(id));
    }
    let expected = exposed.session(on_tiles(4)).run(&model.inputs).unwrap();

    let mut session = model.session(on_tiles(4));
    session.start(&RunOptions { watch: Watch::All, precision: false }).unwrap();
    let (mut host, mut advances) = (model.host(), 1);
    while !session.advance(&mut host, 1).unwrap() {
        advances += 1;
    }
    assert_eq!((advances, session.position()), (session.length(), session.length()));
    expected.iter().for_each(|(name, value)| assert_eq!(&session.value(name).unwrap(), value, "{name}"));

    session.run(&model.inputs).unwrap();
    assert_eq!(session.value("scaled_add_out").unwrap_err().code, Code::InvalidState);
}

#[test]
fn variables_persist_between_runs_and_cancelling_restores_them() {
    let mut model = Model::default();
    let w = model.stored("w", TensorKind::Variable, &Array::ones(&[100][..]));
    let step = model.input("step", DType::Float32, &Array::ones(&[100][..]));
    let updated = model.op("scaled_add_", &[w, step], json!({ "a": 2 }));
    let name = model.output(updated);
    let mut session = model.session(on_tiles(3));
    assert_eq!(session.inspector().mapping(&name), session.inspector().mapping("w"));
    assert_eq!(session.run(&model.inputs).unwrap()[&name].value(99), 3.0);

    session.start(&RunOptions::default()).unwrap();
    assert!(!session.advance(&mut model.host(), session.length() - 1).unwrap());
    session.cancel();
    assert_eq!(session.advance(&mut model.host(), 1).unwrap_err().code, Code::InvalidState);
    assert_eq!(session.run(&model.inputs).unwrap()[&name].value(99), 7.0);

    session.start(&RunOptions { watch: Watch::All, precision: false }).unwrap();
    session.advance(&mut model.host(), u64::MAX).unwrap();
    assert_eq!(session.value("w").unwrap().value(99), 15.0);
}

#[test]
fn a_graph_that_does_not_fit_names_the_tile_the_step_and_the_variables() {
    let mut model = Model::default();
    let x = model.input("big", DType::Float32, &Array::ones(&[100_000][..]));
    model.map(x, json!({ "kind": "tile", "tile": 5 }));
    let square = model.op("mul", &[x, x], json!({}));
    let name = model.output(square);
    let mut session = model.session(json!({}));
    let memory = session.profile().memory.clone();
    assert_eq!(
        (memory.verdict, memory.certain, memory.fullest_tile, memory.peak_step),
        (Verdict::Unbalanced, false, 5, 1)
    );
    assert_eq!(memory.max_tile_bytes, 800_000 + memory.overhead_bytes_by_tile[5]);
    let error = session.run(&model.inputs).unwrap_err();
    assert_eq!(error.code, Code::OutOfMemory);
    assert!(
        ["tile 5", "step 1", "\"big\" (400,000 bytes)"].iter().all(|words| error.message.contains(words)),
        "{error}"
    );
    assert_eq!(model.run(on_tiles(1472))[&name].sum(), 100_000.0);
}

#[test]
fn weights_beyond_any_memory_compile_without_their_data() {
    let mut model = Model::default();
    let w = model
        .ir
        .graph
        .add_tensor("w", TensorKind::Variable, Spec::new(DType::Float16, [1 << 17, 1 << 16]), None)
        .unwrap();
    let scale = model.declare("scale", DType::Float16, &[1 << 16]);
    let normalised = model.op("layer_norm", &[w, scale, scale], json!({}));
    let total = model.op("sum", &[normalised], json!({}));
    model.output(total);
    let mut session = model.session(json!({ "allowOutOfMemory": true }));
    let memory = &session.profile().memory;
    assert_eq!(
        (memory.verdict, memory.certain, memory.always_live_bytes_by_tile.iter().sum()),
        (Verdict::TooLarge, true, 1u64 << 34)
    );
    assert_eq!(session.start(&RunOptions::default()).unwrap_err().code, Code::MissingData);
}

#[test]
fn a_transpose_between_linear_mappings_connects_all_tiles() {
    let (size, mut model) = (2048, Model::default());
    let values = Array::from_shape_fn(&[size, size][..], |at| (at[0] * size + at[1]) as f64);
    let x = model.input("x", DType::Float32, &values);
    let turned = model.op("transpose", &[x], json!({}));
    [x, turned].into_iter().for_each(|tensor| model.map(tensor, json!({ "kind": "linear" })));
    let name = model.output(turned);
    let mut session = model.session(json!({}));
    assert_eq!(session.inspector().transfers(Scope::Step(1), None, 0).unwrap().total, 1472 * 1471);
    assert_eq!(arrays(session.run(&model.inputs).unwrap())[&name], values.t());
}

#[test]
fn a_variance_conversion_is_one_compute_set_with_its_epsilon_on_tile_0() {
    for op in ["variance_to_inv_std_dev", "inv_std_dev_to_variance"] {
        let mut model = Model::default();
        let t = model.declare("t", DType::Float32, &[100]);
        model.map(t, json!({ "kind": "linear", "offset": 2 }));
        let result = model.op(op, &[t], json!({ "eps": 0.5 }));
        let name = model.output(result);
        let session = model.session(on_tiles(8));
        let inspector = session.inspector();
        assert_eq!(inspector.mapping(&name), inspector.mapping("t"));
        assert_eq!(inspector.steps().iter().filter(|step| step.kind == StepKind::Compute).count(), 1);
        let [eps] = &inspector.tile(0, None).unwrap().variables[..] else { panic!("tile 0 holds one variable") };
        assert_eq!((eps.category, eps.bytes), (Category::Constant, 4));
        assert_eq!(session.profile().exchange_bytes, 3 * 4);
    }
}

#[test]
fn unmapped_tensors_follow_their_consumers_or_else_rotate() {
    let mut model = Model::default();
    let [x, y, first, second] = [("x", [8, 16]), ("y", [16, 8]), ("first", [1, 4]), ("second", [1, 4])]
        .map(|(name, shape)| model.declare(name, DType::Float32, &shape));
    model.map(x, json!({ "kind": "grid", "splits": [2, 2] }));
    let turned = model.op("transpose", &[y], json!({}));
    model.op("add", &[turned, x], json!({}));
    let session = model.session(on_tiles(4));
    assert_eq!(session.profile().exchange_bytes, 0);
    assert_eq!([first, second].map(|tensor| session.compiled().view(tensor.id).owner(0)), [0, 1]);
}

#[test]
fn steps_that_there_is_no_room_to_keep_are_expanded_on_every_run() {
    let model = crossing();
    let compiled = compiled(&model);
    let mut simulator = Simulator::new(&compiled.program, compiled.allocate(), Overflow::Infinity).unwrap();
    simulator.step_budget = 2000;
    for _ in 0..2 {
        let mut host = model.host();
        simulator.start();
        simulator.run_to(&compiled.program, u64::MAX, &mut host).unwrap();
        assert_eq!(host.outputs, simulate(&model, &compiled));
    }
}

#[test]
fn a_reshape_across_the_rows_of_a_large_grid_is_a_copy() {
    for (shape, splits, is_copy) in
        [([80, 64], [1, 64], false), ([8000, 1024], [1, 1024], true), ([92_683, 92_681], [37, 39], true)]
    {
        let mut model = Model::default();
        let x = model.declare("x", DType::Float32, &shape);
        model.map(x, json!({ "kind": "grid", "splits": splits }));
        let reshaped = model.op("reshape", &[x], json!({ "shape": [shape[1], shape[0]] }));
        model.op("sum", &[reshaped], json!({ "axis": 1 }));
        assert_eq!(model.session(json!({})).profile().ops[0].exchange_bytes > 0, is_copy, "{shape:?}");
    }
}

#[test]
fn cycles_beyond_exact_numbers_are_refused_and_never_wrap() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[1, 1 << 40]);
    model.op("lrn", &[x], json!({ "size": 1u64 << 40 }));
    let error = model.try_session(on_tiles(1)).err().unwrap();
    assert_eq!((error.code, error.place.op.as_deref()), (Code::TooLarge, Some("lrn")));
}
