//! Machines of the user's own: each figure has its effect, and none changes a result.

use rand::RngExt;
use serde_json::{Value, json};
use tilescope::Code;
use tilescope::tensor::DType;
use tilescope::tile::{Cycles, Target};

use crate::harness::*;
use crate::values::seeds;

fn mesh(changes: Value) -> Value {
    let mut target = json!({ "exchange": "mesh", "meshColumns": 8, "tiles": 64, "hopCycles": 10 });
    target.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "target": target })
}

/// The exchange cycles of moving 400 bytes from each first tile to each second, all at once.
fn moving(pairs: &[[usize; 2]], options: Value) -> u64 {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[100 * pairs.len() as u64]);
    let y = model.op("relu", &[x], json!({}));
    for (tensor, end) in [(x, 0), (y, 1)] {
        let mut tiles = vec![Vec::new(); 64];
        pairs.iter().enumerate().for_each(|(at, pair)| tiles[pair[end]].push([100 * at, 100 * at + 100]));
        model.map(tensor, json!({ "kind": "intervals", "tiles": tiles }));
    }
    model.session(options).profile().cycles.exchange
}

#[test]
fn on_a_mesh_each_hop_costs_and_so_does_sharing_a_link() {
    for (to, hops) in [(1, 1), (8, 1), (7, 7), (9, 2), (63, 14)] {
        assert_eq!([[0, to], [to, 0]].map(|pair| moving(&[pair], mesh(json!({})))), [100 + 10 * hops; 2], "{to}");
        assert_eq!(moving(&[[0, to]], json!({ "tiles": 64 })), 100);
    }
    assert_eq!(moving(&[[0, 63]], mesh(json!({ "meshColumns": 64 }))), 100 + 630);
    // Side by side, against each other, and then over the one link from tile 1 to tile 2.
    assert_eq!(moving(&[[0, 2], [8, 10]], mesh(json!({}))), 120);
    assert_eq!(moving(&[[0, 2], [3, 1]], mesh(json!({}))), 120);
    assert_eq!(moving(&[[0, 2], [1, 3]], mesh(json!({}))), 220);
}

#[test]
fn what_many_tiles_need_crosses_a_link_once_and_a_bus_twice_as_fast() {
    let mut model = Model::default();
    let [x, bias] =
        [("x", &[64, 100][..]), ("b", &[100])].map(|(name, shape)| model.declare(name, DType::Float32, shape));
    model.map(x, json!({ "kind": "grid", "splits": [64, 1] }));
    model.map(bias, json!({ "kind": "linear" }));
    model.op("add", &[x, bias], json!({}));
    let exchange = |model: &Model, options| model.session(options).profile().cycles.exchange;
    let [single, shared] =
        [1, 2].map(|tiles| exchange(&model, json!({ "tiles": 64, "target": { "tilesPerBus": tiles } })));
    assert!(single == 100 && shared < 70, "{single}, {shared}");
    model.map(bias, json!({ "kind": "tile", "tile": 0 }));
    assert_eq!(exchange(&model, mesh(json!({}))), 100 + 10 * 14);
}

fn layer() -> Model {
    let (mut model, rng) = (Model::default(), &mut rng(2));
    let [x, w, scale] = [("x", &[48, 160][..]), ("w", &[160, 96]), ("scale", &[96])]
        .map(|(name, shape)| model.input(name, DType::Float16, &uniform(rng, shape, -1.0, 1.0)));
    let product = model.op("matmul", &[x, w], json!({}));
    let normal = model.op("layer_norm", &[product, scale, scale], json!({}));
    let result = model.op("softmax", &[normal], json!({ "axis": 0 }));
    model.output(result);
    model
}

#[test]
fn a_mesh_changes_cycles_and_no_bit() {
    for seed in seeds(40) {
        let (mut model, rng) = (Model::default(), &mut rng(seed));
        let mut t = model.input("x", DType::Float32, &uniform(rng, &[32, 32], -1.0, 1.0));
        for layer in 0..3 {
            let shape = [model.ir.graph.tensor(t.id).spec.shape[1] as usize, rng.random_range(8..80)];
            let w = model.input(&format!("w{layer}"), DType::Float32, &uniform(rng, &shape, -1.0, 1.0));
            let product = model.op("matmul", &[t, w], json!({}));
            t = model.op("softmax", &[product], json!({ "axis": layer % 2 }));
        }
        model.output(t);
        let (ipus, columns) = (rng.random_range(1..4), rng.random_range(1..=64));
        let [mut direct, mut hopping] = ["allToAll", "mesh"].map(|kind| {
            model.session(mesh(json!({ "exchange": kind, "ipus": ipus, "meshColumns": columns, "hopCycles": 500 })))
        });
        assert!(hopping.profile().cycles.exchange > direct.profile().cycles.exchange);
        assert_eq!(hopping.profile().memory.bytes_by_tile, direct.profile().memory.bytes_by_tile, "seed {seed}");
        assert_eq!(
            arrays(hopping.run(&model.inputs).unwrap()),
            arrays(direct.run(&model.inputs).unwrap()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_better_figure_lowers_the_part_of_the_cycles_that_it_governs() {
    let cycles = |target: Value| layer().session(json!({ "tiles": 4, "target": target })).profile().cycles;
    let (usual, compute) = (cycles(json!({})), (|cycles| cycles.compute) as fn(Cycles) -> u64);
    for (change, part) in [
        (json!({ "vectorBytes": 32 }), compute),
        (json!({ "mixedMatrixUnits": 12 }), compute),
        (json!({ "workers": 1 }), compute),
        (json!({ "exchangeBytesPerCycle": 16 }), |cycles| cycles.exchange),
        (json!({ "syncCycles": 10 }), |cycles| cycles.sync),
        (json!({ "hostBytesPerSecond": 2e10 }), |cycles| cycles.host),
    ] {
        assert!(part(cycles(change.clone())) < part(usual), "{change}");
    }
}

#[test]
fn each_figure_works_at_both_limits_of_the_schema_and_is_refused_beyond() {
    let model = layer();
    let expected = model.run(on_tiles(4));
    for (field, schema) in Target::schema()["properties"].as_object().unwrap() {
        let (Some(least), Some(most)) = (schema["minimum"].as_u64(), schema["maximum"].as_u64()) else { continue };
        let with = |value: Value| {
            let mut target = json!({ "tiles": 4 });
            target[field] = value;
            model.try_session(json!({ "target": target, "allowOutOfMemory": true }))
        };
        // There are too few tiles for the most I/O tiles, and the most tiles are slow to verify.
        for value in [least, most].into_iter().filter(|&value| value < 4 || !["tiles", "ioTiles"].contains(&&**field)) {
            let found = arrays(with(value.into()).unwrap().run(&model.inputs).unwrap());
            expected.iter().for_each(|(name, values)| assert_close(&found[name], values, 1e-3, field));
        }
        for value in [json!(least as i64 - 1), json!(most + 1), json!(1.5), json!("1")] {
            let error = with(value).err().unwrap();
            assert_eq!((error.code, error.place.path.as_deref()), (Code::InvalidOption, Some(field.as_str())));
        }
    }
}

#[test]
fn a_target_file_says_what_it_is() {
    let read = |file: Value| Target::from_json(&file);
    let file = json!({ "$schema": "target.schema.json", "format": "tilescope-target", "version": 1, "clockHz": 1.5e9 });
    assert_eq!(read(file).unwrap(), Target { name: "custom".into(), clock_hz: 1_500_000_000, ..Target::mk2() });
    assert_eq!(read(json!({ "version": 2 })).unwrap_err().code, Code::Unsupported);
    assert!(read(json!({ "format": "tilescope-graph" })).unwrap_err().message.contains("not a target"));
}
