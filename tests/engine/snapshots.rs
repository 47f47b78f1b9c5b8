//! Printed programs of small cases, where a reviewer can read each lowering.
//!
//! `TILESCOPE_UPDATE=1 cargo test` rewrites the files.

use std::path::Path;

use serde_json::{Value, json};
use tilescope::tensor::DType;

use crate::harness::Model;

fn check(name: &str, op: &str, shapes: &[&[u64]], attributes: Value, mut options: Value) {
    let mut model = Model::default();
    let operands: Vec<_> =
        shapes.iter().zip(["x", "y", "z"]).map(|(shape, name)| model.declare(name, DType::Float16, shape)).collect();
    model.map(operands[0], json!({ "kind": "linear" }));
    let result = model.op(op, &operands, attributes);
    model.output(result);
    options["tiles"] = 4.into();
    let printed = model.session(options).program();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/engine/snapshots/{name}.txt"));
    if std::env::var_os("TILESCOPE_UPDATE").is_some() {
        std::fs::write(&path, &printed).unwrap();
    }
    assert_eq!(printed, std::fs::read_to_string(path).unwrap().replace('\r', ""), "{name}");
}

#[test]
fn lowerings_are_as_printed() {
    for numerics in ["accurate", "popart"] {
        let options = json!({ "numerics": numerics });
        check(
            &format!("group-norm-{numerics}"),
            "group_norm",
            &[&[1, 4, 64], &[4], &[4]],
            json!({ "num_groups": 2 }),
            options.clone(),
        );
        check(&format!("lrn-{numerics}"), "lrn", &[&[1, 8, 32]], json!({ "size": 3 }), options.clone());
        check(&format!("scaled-add-{numerics}"), "scaled_add", &[&[256], &[256]], json!({ "b": 0.1 }), options);
    }
    check(
        "matmul-serial",
        "matmul",
        &[&[12, 32], &[32, 32]],
        json!({}),
        json!({ "plans": { "matmul": { "inner": 2, "serial": 2 } } }),
    );
}
