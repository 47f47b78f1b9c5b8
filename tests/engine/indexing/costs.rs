//! What lookups and resizing cost at the sizes of real models.

use serde_json::{Value, json};
use tilescope::session::Session;
use tilescope::tensor::DType;
use tilescope::transform::with_gradients;

use crate::harness::*;
use crate::reference;

const TABLE: [u64; 2] = [30522, 384];
const TABLE_BYTES: u64 = TABLE[0] * TABLE[1] * 4;

fn embedding(lookups: u64, mapping: Option<Value>) -> (Model, String) {
    let mut model = Model::default();
    let operands = [model.declare("table", DType::Float32, &TABLE), model.declare("ids", DType::Int64, &[1, lookups])];
    mapping.into_iter().for_each(|mapping| model.map(operands[0], mapping));
    let rows = model.op("gather", &operands, json!({}));
    let name = model.output(rows);
    (model, name)
}

/// The bytes on the fullest tile beyond an even share of the table, and beyond those of any program.
fn extra_bytes(session: &Session, tiles: u32) -> u64 {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[1]);
    model.output(x);
    let least = model.session(on_tiles(tiles)).profile().memory.max_tile_bytes;
    session.profile().memory.max_tile_bytes - least - TABLE_BYTES / u64::from(tiles)
}

#[test]
fn an_embedding_table_is_spread_evenly_and_stays_where_it_is() {
    for tiles in [13, 100, 150, 1472] {
        let session = embedding(128, None).0.session(on_tiles(tiles));
        let (profile, share) = (session.profile(), TABLE_BYTES / u64::from(tiles));
        assert!(profile.exchange_bytes < TABLE_BYTES / 8, "{tiles} tiles exchange {}", profile.exchange_bytes);
        assert!(extra_bytes(&session, tiles) < share / 3, "{tiles} tiles need {} more", extra_bytes(&session, tiles));
        assert_eq!(profile.fits, tiles >= 100);
    }
}

#[test]
fn a_table_that_is_mapped_by_rows_is_never_held_twice() {
    for lookups in [1, 8, 128] {
        let session = embedding(lookups, Some(json!({ "kind": "linear" }))).0.session(on_tiles(1472));
        let extra = extra_bytes(&session, 1472);
        assert!(extra < TABLE_BYTES / 1472 * 3 / 4, "{lookups} lookups need {extra} more");
    }
}

#[test]
fn a_table_that_moves_in_slabs_gives_the_right_rows() {
    let (mut model, table) = (Model::default(), uniform(&mut rng(1), &[1300, 130], -1.0, 1.0));
    let rows = Vec::from_iter((0..100).map(|lookup| lookup * 131 % 1300));
    let ids = array(&[100], &Vec::from_iter(rows.iter().map(|&row| row as f64)));
    let operands = [model.input("table", DType::Float64, &table), model.input("ids", DType::Uint16, &ids)];
    model.map(operands[0], json!({ "kind": "linear" }));
    let found = model.op("gather", &operands, json!({}));
    let name = model.output(found);
    assert!(model.session(on_tiles(64)).profile().step_count > 8, "one pass takes fewer steps");
    assert_eq!(model.run(on_tiles(64))[&name], reference::take(&table, 0, &rows));
}

#[test]
fn the_gradient_of_an_embedding_is_made_where_the_table_is() {
    let (mut model, name) = embedding(128, None);
    model.ir = with_gradients(&model.ir, &name, None).unwrap();
    let session = model.session(on_tiles(1472));
    assert!(session.profile().exchange_bytes < TABLE_BYTES / 4);
    let inspector = session.inspector();
    assert!(inspector.mapping("table.grad") == inspector.mapping("table"));
}

#[test]
fn large_lines_fit_a_chip() {
    let calls = [
        ("interpolate", vec![1, 21, 65, 65], json!({ "sizes": [1, 21, 520, 520], "mode": "linear" })),
        ("interpolate", vec![1, 1, 480_000], json!({ "scale_factor": [1, 1, 2], "mode": "linear" })),
        ("argmax", vec![1, 21, 520, 520], json!({ "dim": 1 })),
        ("topk", vec![20_000_000], json!({ "k": 50 })),
        ("cumsum", vec![20_000_001], json!({})),
        ("pad", vec![5], json!({ "padding": [10_000_000, 10_000_000], "mode": "reflect" })),
    ];
    for (op, shape, attributes) in calls {
        let mut model = Model::default();
        let t = model.declare("t", DType::Float32, &shape);
        let result = model.op(op, &[t], attributes);
        model.output(result);
        let session = model.session(on_tiles(1472));
        assert!(session.profile().fits, "{op} of {shape:?} needs {}", session.profile().memory.max_tile_bytes);
    }
}
