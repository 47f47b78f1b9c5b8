//! Random programs against their unrolled form: values, probes, files and reports.

use ndarray::Axis;
use rand::RngExt;
use tilescope::Code;
use tilescope::format::{self, LoadOptions, Source};
use tilescope::graph::TensorKind;
use tilescope::session::{RunOptions, Session, Watch};
use tilescope::tensor::DType;

use super::random::{Interpreter, Matrix, Program, TRANSFERS, matrix};
use crate::harness::*;
use crate::values::seeds;

/// Rounding grows through a dozen layers.
const TOLERANCE: f64 = 1e-8;

struct Case {
    program: Program,
    given: Vec<Matrix>,
    loaded: Vec<Matrix>,
    model: Model,
    names: Vec<Vec<String>>,
    tiles: u32,
}

fn stacked(slices: &[Matrix]) -> Array {
    ndarray::stack(Axis(0), &slices.iter().map(|slice| slice.view()).collect::<Vec<_>>()).unwrap().into_dyn()
}

impl Case {
    fn new(seed: u64) -> Self {
        Self::with_order(seed, false)
    }

    fn with_order(seed: u64, orders_calls: bool) -> Self {
        let rng = &mut rng(seed);
        let program = Program { orders_calls, ..Program::random(rng, true) };
        let [given, loaded] = [program.main().by_ref.len(), TRANSFERS]
            .map(|count| Vec::from_iter((0..count).map(|_| matrix(rng, program.size))));
        let (mut model, names) = program.build(&given, true);
        if model.ir.graph.host_inputs().iter().any(|input| input.name == "in") {
            model.inputs.insert("in".to_owned(), tensor(DType::Float64, &stacked(&loaded)));
        }
        let tiles = pick(rng, &[1, 3, 8]);
        if rng.random_bool(0.4) {
            model.map_at_random(rng, tiles);
        }
        Self { program, given, loaded, model, names, tiles }
    }

    /// Runs once more, and compares outputs, streams and variables.
    fn check_run(&mut self, session: &mut Session, options: &RunOptions, context: &str) -> Vec<Option<Vec<Matrix>>> {
        let found = arrays(session.run_with(&self.model.inputs, options).unwrap());
        let (main, mut inputs) = (self.program.functions.len() - 1, self.given.clone());
        let mut interpreter = Interpreter::new(&self.program, &self.loaded);
        for (&output, expected) in self.program.main().outputs.iter().zip(interpreter.run(main, &mut inputs)) {
            assert_close(&found[&self.names[main][output]], &expected.into_dyn(), TOLERANCE, context);
        }
        found.get("out").inspect(|found| assert_close(found, &stacked(&interpreter.stored), TOLERANCE, context));
        for (position, value) in inputs.into_iter().enumerate().filter(|(at, _)| self.program.main().by_ref[*at]) {
            let found = session.value(&self.names[main][position]).unwrap().to_array().unwrap();
            assert_close(&found, &value.clone().into_dyn(), TOLERANCE, context);
            self.given[position] = value;
        }
        assert_eq!(session.position(), session.length(), "{context}");
        interpreter.seen
    }
}

#[test]
fn a_program_equals_its_unrolled_form_run_after_run() {
    let mut shared = 0;
    for seed in seeds(150) {
        let mut case = Case::new(seed);
        let mut session = case.model.session(on_tiles(case.tiles));
        for run in 0..2 {
            case.check_run(&mut session, &RunOptions::default(), &format!("seed {seed}, run {run}"));
        }
        shared += session.compiled().program.functions.len();
    }
    assert!(shared > 100, "only {shared} graphs had several call sites");
}

#[test]
fn probes_and_precision_runs_see_the_last_pass_of_the_last_call() {
    for seed in seeds(80).map(|seed| seed + 1000) {
        let mut case = Case::with_order(seed, true);
        let mut session = case.model.session(on_tiles(case.tiles));
        let seen =
            case.check_run(&mut session, &RunOptions { watch: Watch::All, precision: true }, &format!("seed {seed}"));
        for (names, seen) in case.names.iter().zip(seen) {
            for (position, name) in names.iter().enumerate() {
                let tensor = case.model.ir.graph.tensor(case.model.ir.graph.find(name).unwrap().id);
                if tensor.is_output || matches!(tensor.kind, TensorKind::Constant | TensorKind::Variable) {
                    continue;
                }
                let context = format!("seed {seed}, {name}");
                match (session.value(name), &seen) {
                    (Ok(found), Some(seen)) => assert_close(
                        &found.to_array().unwrap(),
                        &seen[position].clone().into_dyn(),
                        TOLERANCE,
                        &context,
                    ),
                    (Err(error), None) => assert_eq!(error.code, Code::InvalidState, "{context}"),
                    (found, _) => panic!("{context}: found {found:?}"),
                }
            }
        }
        let precision = session.precision().unwrap();
        let worst = precision.tensors.iter().filter_map(|tensor| tensor.absolute_error).fold(0.0, f64::max);
        assert!(precision.compared && worst < TOLERANCE, "seed {seed}: {worst}");
    }
}

#[test]
fn stepping_gives_the_bits_of_running() {
    for seed in seeds(30).map(|seed| seed + 2000) {
        let case = Case::new(seed);
        let [mut whole, mut stepped] = [(); 2].map(|()| case.model.session(on_tiles(case.tiles)));
        let [mut expected, mut found] = [(); 2].map(|()| case.model.host());
        whole.start(&RunOptions::default()).unwrap();
        assert!(whole.advance(&mut expected, u64::MAX).unwrap());
        stepped.start(&RunOptions::default()).unwrap();
        stepped.advance(&mut case.model.host(), stepped.length() / 2).unwrap();
        stepped.start(&RunOptions::default()).unwrap();
        while !stepped.advance(&mut found, 1).unwrap() {
            assert!(stepped.position() < stepped.length(), "seed {seed}");
        }
        assert_eq!(found.outputs, expected.outputs, "seed {seed}");
    }
}

#[test]
fn graph_files_keep_graphs_and_streams_in_any_order() {
    for seed in seeds(30).map(|seed| seed + 3000) {
        let mut case = Case::new(seed);
        let text = format::write_graph(&case.model.ir).unwrap();
        let load = |text: String| format::load(&Source::Text(text), &LoadOptions::default()).unwrap();
        assert_eq!(format::write_graph(&load(text.clone())).unwrap(), text, "seed {seed}");
        let described = format::describe(&Source::Text(text.clone())).unwrap().inputs;
        assert!(described.iter().map(|input| &input.name).eq(case.model.inputs.keys()), "seed {seed}");

        let mut file: serde_json::Value = serde_json::from_str(&text).unwrap();
        file["graphs"].as_array_mut().unwrap().reverse();
        case.model.ir = load(file.to_string());
        case.check_run(&mut case.model.session(on_tiles(case.tiles)), &RunOptions::default(), &format!("seed {seed}"));
    }
}

#[test]
fn reports_agree_with_each_other_through_calls() {
    for seed in seeds(40).map(|seed| seed + 4000) {
        let case = Case::new(seed);
        let session = case.model.session(on_tiles(case.tiles));
        let (profile, inspector) = (session.profile(), session.inspector());
        let steps = inspector.steps();
        assert_eq!(steps.iter().map(|step| step.cycles * step.repeats).sum::<u64>(), profile.cycles.total);
        assert!(inspector.ops(None).unwrap().iter().map(|op| op.cycles).eq(profile.ops.iter().map(|op| op.cycles)));
        assert_eq!(inspector.memory(None).unwrap().bytes, profile.memory.bytes_by_tile, "seed {seed}");
        let tile = seed as u32 % case.tiles;
        let liveness = inspector.liveness(tile).unwrap();
        let peak = profile.memory.bytes_by_tile[tile as usize];
        assert_eq!(liveness.bytes.iter().max().unwrap_or(&peak), &peak, "seed {seed}");
        for (step, &bytes) in liveness.bytes.iter().enumerate() {
            assert_eq!(inspector.memory(Some(step)).unwrap().bytes[tile as usize], bytes, "seed {seed}, step {step}");
            let held = inspector.tile(tile, Some(step)).unwrap();
            let mut blocks: Vec<_> = held.variables.iter().map(|one| (one.address.unwrap(), one.bytes)).collect();
            blocks.sort_unstable();
            assert!(held.bytes == bytes && blocks.is_sorted_by(|a, b| a.0 + a.1 <= b.0), "seed {seed}, step {step}");
        }
        format::chrome_trace(&session, &[tile]).unwrap();
    }
}
