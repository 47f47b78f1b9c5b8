//! Several IPUs: copies between them, I/O tiles, work at the same time, and the automatic split.

use rand::RngExt;
use serde_json::{Value, json};
use tilescope::graph::{Handle, Location, OpCall, StreamKind, TensorKind, TileSet};
use tilescope::profile::{Profile, StepKind, Verdict};
use tilescope::session::{RunOptions, Session};
use tilescope::tensor::{DType, Spec};
use tilescope::transform::with_gradients;
use tilescope::{Code, format, ops};

use crate::harness::*;
use crate::programs::random::{Program, matrix};
use crate::values::seeds;

const IO: Location = Location { ipu: 0, tile_set: TileSet::Io };

fn on(ipu: u32) -> Location {
    Location { ipu, ..Location::default() }
}

impl Model {
    fn op_at(&mut self, location: Location, op: &str, operands: &[Handle], attributes: Value) -> Handle {
        let call = OpCall { location, ..OpCall::new(ops::find(op).unwrap(), operands, attributes) };
        self.ir.graph.add_op(call).unwrap()[0]
    }

    fn copy(&mut self, t: Handle, destination: u32) -> Handle {
        self.op("ipu_copy", &[t], json!({ "destination": destination }))
    }
}

fn tiles_of(session: &Session, tensor: &str) -> Vec<u32> {
    let mapping = session.inspector().mapping(tensor).unwrap();
    (0..).zip(mapping).filter(|(_, ranges)| !ranges.is_empty()).map(|(tile, _)| tile).collect()
}

/// y = (x × w)², with the product on IPU 0 and the square on IPU 2.
fn pipeline() -> (Model, String) {
    let (mut model, rng) = (Model::default(), &mut rng(3));
    let operands = ["x", "w"].map(|name| model.input(name, DType::Float32, &uniform(rng, &[32, 32], -1.0, 1.0)));
    let product = model.op("matmul", &operands, json!({}));
    let moved = model.copy(product, 2);
    let square = model.op_at(on(2), "mul", &[moved, moved], json!({}));
    let name = model.output(square);
    (model, name)
}

#[test]
fn a_copy_takes_a_tensor_to_the_same_tiles_of_another_ipu_over_the_link() {
    let (model, y) = pipeline();
    let mut session = model.session(json!({ "tiles": 8 }));
    let [x, w] = ["x", "w"].map(|name| model.inputs[name].to_array().unwrap());
    let found = arrays(session.run(&model.inputs).unwrap());
    assert_close(&found[&y], &crate::reference::matmul(&x, &w).pow2(), tolerance(DType::Float32), "y");
    let shifted: Vec<u32> = tiles_of(&session, "matmul_out").iter().map(|tile| tile + 16).collect();
    assert_eq!([tiles_of(&session, "matmul_out_c2"), tiles_of(&session, &y)], [shifted.clone(), shifted]);
    let profile = session.profile();
    assert_eq!((profile.target.ipus, profile.memory.bytes_by_tile.len()), (3, 24));
    assert_eq!(Vec::from_iter(profile.ipus.iter().map(|ipu| ipu.link_bytes)), [0, 0, 32 * 32 * 4]);

    let link_step = |link: u64| {
        let session = model.session(json!({ "tiles": 8, "target": { "linkBytesPerSecond": link } }));
        session.inspector().steps().into_iter().find(|step| step.kind == StepKind::Link).unwrap()
    };
    // The link then carries one byte in a cycle.
    let step = link_step(1_330_000_000);
    assert_eq!((step.parts.exchange, step.parts.sync, &step.ipus[..]), (32 * 32 * 4, 600, &[0, 2][..]));
    assert!(link_step(160_000_000_000).cycles < step.cycles);
}

#[test]
fn gradients_come_back_through_copies() {
    let (mut model, y) = pipeline();
    model.ir = with_gradients(&model.ir, &y, None).unwrap();
    model.inputs.insert(format!("{y}.grad"), tensor(DType::Float32, &Array::ones(&[32, 32][..])));
    let [x, w] = ["x", "w"].map(|name| model.inputs[name].to_array().unwrap());
    let expected = crate::reference::matmul(&(crate::reference::matmul(&x, &w) * 2.0), &w.t().to_owned());
    let mut session = model.session(on_tiles(4));
    assert_close(&arrays(session.run(&model.inputs).unwrap())["x.grad"], &expected, tolerance(DType::Float32), "x");
    assert!(tiles_of(&session, "x.grad").iter().all(|&tile| tile < 4));
    session.run_with(&model.inputs, &RunOptions { precision: true, ..RunOptions::default() }).unwrap();
    assert!(session.precision().unwrap().origins.is_empty());
}

#[test]
fn a_missing_copy_names_both_tensors_and_both_ipus() {
    let (mut model, y) = pipeline();
    let [here, there] = ["matmul_out", &y].map(|name| model.ir.graph.find(name).unwrap());
    let between_operands = model.try_op("add", &[here, there], json!({})).unwrap_err();
    model.op_at(on(2), "relu", &[here], json!({}));
    let from_the_op = model.try_session(on_tiles(4)).err().unwrap();
    for (error, other) in [(between_operands, y.as_str()), (from_the_op, "relu_out")] {
        let has_all =
            ["\"matmul_out\"", other, "IPUs, 0 and 2", "ipu_copy"].iter().all(|part| error.message.contains(part));
        assert!(error.code == Code::PlacementMismatch && has_all, "{error}");
    }
}

#[test]
fn labels_and_mappings_must_suit_the_machine() {
    let (mut model, y) = pipeline();
    let error = model.try_session(json!({ "ipus": 2 })).err().unwrap();
    assert!(error.message.contains("needs IPU 2, but the session has 2 IPUs"), "{error}");
    let result = model.ir.graph.find(&y).unwrap();
    for (mapping, tiles) in [
        (json!({ "kind": "grid", "splits": [2, 1] }), vec![8, 9]),
        (json!({ "kind": "linear" }), vec![8, 9, 10, 11]),
        (json!({ "kind": "tile", "tile": 11 }), vec![11]),
    ] {
        model.map(result, mapping);
        assert_eq!(tiles_of(&model.session(on_tiles(4)), &y), tiles);
    }
    model.map(result, json!({ "kind": "tile", "tile": 3 }));
    let error = model.try_session(on_tiles(4)).err().unwrap();
    assert!(error.code == Code::InvalidMapping && error.message.contains("IPU 2, whose tiles are 8 to 11"), "{error}");
}

#[test]
fn ipus_that_do_not_wait_for_each_other_work_at_the_same_time() {
    let cycles = |ipus: u32| {
        let mut model = Model::default();
        for ipu in 0..ipus {
            let w = model.stored(&format!("w{ipu}"), TensorKind::Variable, &Array::ones(&[64, 64][..]));
            model.op_at(on(ipu), "matmul", &[w, w], json!({}));
        }
        model.session(on_tiles(4)).profile().cycles
    };
    assert!(cycles(1).total > 0 && cycles(4) == cycles(1));
}

#[test]
fn io_tiles_load_while_the_others_compute() {
    let build = |loading: Location| {
        let mut model = Model::default();
        let values = uniform(&mut rng(1), &[4096], -1.0, 1.0);
        model.ir.graph.add_stream("in", StreamKind::H2d, Spec::new(DType::Float32, [4096])).unwrap();
        model.inputs.insert("in".into(), tensor(DType::Float32, &values));
        let mut loaded = model.op_at(loading, "host_load", &[], json!({ "stream": "in" }));
        let w = model.stored("w", TensorKind::Variable, &Array::ones(&[64, 64][..]));
        let product = model.op("matmul", &[w, w], json!({}));
        let product = model.op("reshape", &[product], json!({ "shape": [4096] }));
        if loading == IO {
            loaded = model.op("io_tile_copy", &[loaded], json!({}));
        }
        let sum = model.op("add", &[loaded, product], json!({}));
        let name = model.output(sum);
        let mut session = model.session(json!({ "tiles": 8, "target": { "hostBytesPerSecond": 4e9 } }));
        assert_close(&arrays(session.run(&model.inputs).unwrap())[&name], &(values + 64.0), 1e-6, "the sum");
        session
    };
    let (plain, apart) = (build(Location::default()), build(IO));
    assert_eq!(apart.profile().target.io_tiles, 2);
    assert_eq!(tiles_of(&apart, "host_load_out"), [6, 7]);
    assert!(["w", "matmul_out", "add_out"].iter().flat_map(|name| tiles_of(&apart, name)).all(|tile| tile < 6));
    assert_eq!(2 * apart.profile().cycles.host, plain.profile().cycles.host);
}

/// Residual blocks that widen fourfold inside, so that the narrow places are between them.
fn blocks(count: usize, [rows, width]: [usize; 2], has_data: bool) -> Model {
    let (mut model, rng) = (Model::default(), &mut rng(7));
    let mut t = model.input("x", DType::Float32, &uniform(rng, &[rows, width], -1.0, 1.0));
    let half = model.stored("half", TensorKind::Constant, &array(&[], &[0.5]));
    for block in 0..count {
        let mut hidden = t;
        for (name, shape) in [("up", [width, 4 * width]), ("down", [4 * width, width])] {
            let data = has_data.then(|| tensor(DType::Float32, &(uniform(rng, &shape, -2.0, 2.0) / width as f64)));
            let spec = Spec::new(DType::Float32, shape.map(|size| size as u64));
            let weight =
                model.ir.graph.add_tensor(&format!("{name}{block}"), TensorKind::Variable, spec, data).unwrap();
            let product = model.op("matmul", &[hidden, weight], json!({}));
            hidden = model.op("tanh", &[product], json!({}));
        }
        let scaled = model.op("mul", &[hidden, half], json!({}));
        t = model.op("add", &[t, scaled], json!({}));
    }
    model.output(t);
    model
}

fn assert_is_even(profile: &Profile, cut_bytes: u64) {
    let weights = Vec::from_iter(profile.ipus.iter().map(|ipu| ipu.always_live_bytes));
    assert!(profile.fits && weights.iter().all(|&bytes| bytes == weights[0]), "{weights:?}: {}", profile.summary);
    assert_eq!(profile.link_bytes, (profile.ipus.len() as u64 - 1) * cut_bytes);
}

#[test]
fn a_model_too_large_for_one_ipu_is_split_evenly_at_its_narrow_places() {
    let model = blocks(8, [4, 512], true);
    let mut split = model.session(json!({ "tiles": 64, "ipus": 4 }));
    assert!(model.session(json!({ "tiles": 64 })).profile().memory.certain);
    assert_is_even(split.profile(), 4 * 512 * 4);
    let (found, expected) = (arrays(split.run(&model.inputs).unwrap()), model.run(on_tiles(64)));
    expected.iter().for_each(|(name, values)| assert_close(&found[name], values, tolerance(DType::Float32), name));
}

#[test]
fn four_gigabytes_are_split_from_shapes_alone() {
    let profile = blocks(32, [64, 2048], false)
        .session(json!({ "tiles": 92, "ipus": 8, "target": { "bytesPerTile": 16 * 638_976 } }));
    assert_is_even(profile.profile(), 64 * 2048 * 4);
}

#[test]
fn any_program_keeps_its_results_under_the_automatic_split() {
    let mut crossings = 0;
    for seed in seeds(60) {
        let rng = &mut rng(seed);
        let program = Program::random(rng, seed % 2 == 0);
        let given: Vec<_> = (0..64).map(|_| matrix(rng, program.size)).collect();
        let (mut model, tiles) = (program.build(&given, true).0, rng.random_range(1..6));
        model.inputs = model
            .ir
            .graph
            .host_inputs()
            .into_iter()
            .map(|input| {
                let shape = Vec::from_iter(input.spec.shape.iter().map(|&size| size as usize));
                (input.name, tensor(input.spec.dtype, &uniform(rng, &shape, -1.0, 1.0)))
            })
            .collect();
        let mut split = model.session(json!({ "tiles": tiles, "ipus": rng.random_range(2..5) }));
        let found = arrays(split.run(&model.inputs).unwrap());
        for (name, expected) in model.run(on_tiles(tiles)) {
            assert_close(&found[&name], &expected, tolerance(DType::Float32), &format!("seed {seed}: {name}"));
        }
        crossings += usize::from(split.profile().link_bytes > 0);
    }
    assert!(crossings > 10, "{crossings}");
}

#[test]
fn any_op_gives_on_another_ipu_what_it_gives_on_the_first_and_stays_there() {
    for seed in seeds(150) {
        let rng = &mut rng(seed);
        let families = [crate::cases::FAMILIES, crate::spatial::FAMILIES].concat();
        let built = pick(rng, &families)(rng, DType::Float32).build(rng, DType::Float32);
        let mut file: Value = serde_json::from_str(&format::write_graph(&built.model.ir).unwrap()).unwrap();
        file["ops"].as_array_mut().unwrap().iter_mut().for_each(|op| op["ipu"] = 1.into());
        let source = format::Source::Text(file.to_string());
        let moved = Model { ir: format::load(&source, &Default::default()).unwrap(), ..built.model.clone() };
        let options = json!({ "tiles": 7, "numerics": pick(rng, &["accurate", "popart"]), "allowOutOfMemory": true });
        let mut session = moved.session(options.clone());
        let (found, expected) =
            (session.run(&moved.inputs).unwrap(), built.model.session(options).run(&moved.inputs).unwrap());
        assert!(found.iter().all(|(name, tensor)| tensor.bytes() == expected[name].bytes()), "seed {seed}");
        assert_eq!((session.profile().link_bytes, session.profile().ipus[0].cycles), (0, 0), "seed {seed}");
    }
}

#[test]
fn the_gradient_of_a_weight_stays_where_the_weight_is() {
    for location in [on(1), IO] {
        let mut model = Model::default();
        let w = model.stored("w", TensorKind::Variable, &array(&[2], &[3.0, -1.0]));
        let square = model.op_at(location, "mul", &[w, w], json!({}));
        let name = model.output(square);
        model.ir = with_gradients(&model.ir, &name, None).unwrap();
        model.inputs.insert(format!("{name}.grad"), tensor(DType::Float32, &array(&[2], &[1.0, 1.0])));
        assert_eq!(model.run(on_tiles(4))["w.grad"], array(&[2], &[6.0, -2.0]));
    }
}

#[test]
fn views_of_results_make_no_stage_and_cross_no_link() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[64, 64]);
    let first = model.op("matmul", &[x, x], json!({}));
    let second = model.op("matmul", &[first, first], json!({}));
    for product in [second, first] {
        let turned = model.op("transpose", &[product], json!({}));
        model.output(turned);
    }
    let session = model.session(json!({ "tiles": 4, "ipus": 4 }));
    assert_eq!(Vec::from_iter(session.profile().ipus.iter().map(|ipu| ipu.ops)), [2, 3, 0, 0]);
    assert!(session.profile().notices[0].contains("only 2 of the 4 IPUs"));
}

#[test]
fn io_tiles_alone_leave_the_split_automatic() {
    let mut model = blocks(2, [4, 16], true);
    let result = model.ir.graph.handle(model.ir.graph.outputs()[0]);
    let sent = model.op("io_tile_copy", &[result], json!({}));
    let name = model.output(sent);
    assert_eq!(tiles_of(&model.session(json!({ "tiles": 4, "ipus": 2 })), &name), [7]);
}

#[test]
fn a_split_takes_leaner_plans_if_only_they_fit_and_the_user_has_not_chosen() {
    let model = blocks(4, [512, 512], false);
    let profile = |proportion: Option<f64>| {
        model.session(json!({ "tiles": 56, "ipus": 2, "availableMemoryProportion": proportion })).profile().clone()
    };
    let (free, chosen) = (profile(None), profile(Some(0.6)));
    assert!(free.fits && free.notices[1].contains("availableMemoryProportion"), "{}", free.summary);
    assert!(!chosen.fits && chosen.notices.len() == 1, "{}", chosen.summary);
}

#[test]
fn room_on_another_ipu_does_not_make_a_full_one_unbalanced() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[1 << 20]);
    model.op_at(on(3), "relu", &[x], json!({}));
    assert_eq!(model.session(json!({ "tiles": 4 })).profile().memory.verdict, Verdict::TooLarge);
}
