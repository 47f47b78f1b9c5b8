//! Building graphs: names, checks, and in-place ops.

use serde_json::json;
use tilescope::graph::{Handle, Location, OpCall, TensorKind, TileSet};
use tilescope::tensor::DType;
use tilescope::{Code, ops};

use crate::harness::*;

#[test]
fn tensors_get_popxls_ids() {
    let mut model = Model::default();
    let [x, weight] = [("X", &[2, 4][..]), ("w", &[4])].map(|(name, shape)| model.declare(name, DType::Float32, shape));
    let mut names = |op: &str, operands: &[Handle], scope: Option<&str>| {
        let call =
            OpCall { scope: scope.map(str::to_owned), ..OpCall::new(ops::find(op).unwrap(), operands, json!({})) };
        model.ir.graph.add_op(call).unwrap().into_iter().map(|output| model.name(output)).collect::<Vec<_>>()
    };
    assert_eq!(
        names("layer_norm", &[x, weight, weight], None),
        ["group_norm_out", "group_norm_mean", "group_norm_inv_std_dev"]
    );
    assert_eq!(names("add", &[x, x], None), ["add_out"]);
    assert_eq!(names("add", &[x, x], None), ["add_out__t0"]);
    assert_eq!(names("add", &[x, x], Some("block")), ["block/add_out"]);
    assert_eq!(names("scaled_add_", &[x, x], None), ["scaled_add__X"]);
    assert_eq!(names("scaled_add_", &[x, x], None), ["scaled_add__X__t1"]);
}

#[test]
fn operands_must_share_a_graph_an_ipu_and_a_tile_set() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[2]);
    let foreign = Model::default().declare("x", DType::Float32, &[2]);
    let error = model.try_op("add", &[x, foreign], json!({})).unwrap_err();
    assert!(error.code == Code::NotInGraph && error.message.contains("rhs"), "{error}");

    let locations =
        [Location::default(), Location { ipu: 1, ..Location::default() }, Location { ipu: 0, tile_set: TileSet::Io }];
    let [here, other_ipu, io] = locations.map(|location| {
        model.ir.graph.add_op(OpCall { location, ..OpCall::new(&ops::ADD, &[x, x], json!({})) }).unwrap()[0]
    });
    for (there, words) in [(other_ipu, "IPUs"), (io, "tile sets")] {
        let error = model.try_op("add", &[here, there], json!({})).unwrap_err();
        assert!(error.code == Code::PlacementMismatch && error.message.contains(words), "{error}");
    }
}

#[test]
fn a_refused_op_names_its_fault_and_changes_nothing() {
    let mut model = Model::default();
    let [x, weight] = [("x", &[2, 6][..]), ("w", &[6])].map(|(name, shape)| model.declare(name, DType::Float32, shape));
    let (half, seed) = (model.declare("half", DType::Float16, &[6]), model.declare("seed", DType::Uint32, &[2]));
    let constant = model.stored("c", TensorKind::Constant, &Array::ones(&[6][..]));
    let refused = [
        ("group_norm", vec![x, weight, weight], json!({ "num_groups": 4 }), Code::ShapeMismatch, "6 channels"),
        ("group_norm", vec![x, weight, weight], json!({}), Code::InvalidAttribute, "num_groups is missing"),
        ("layer_norm", vec![x, half, weight], json!({}), Code::TypeMismatch, "found float16"),
        ("layer_norm", vec![x, weight, weight], json!({ "eps": -1 }), Code::InvalidAttribute, "found -1"),
        ("layer_norm", vec![x, weight], json!({}), Code::InvalidGraph, "bias is missing"),
        ("scaled_add", vec![x, weight], json!({}), Code::ShapeMismatch, "found [6]"),
        ("scaled_add_", vec![constant, weight], json!({}), Code::InvalidGraph, "constant"),
        ("lrn", vec![x], json!({ "size": 2.5 }), Code::InvalidAttribute, "found 2.5"),
        ("lrn", vec![x], json!({ "size": 2, "k": 1 }), Code::InvalidAttribute, "\"k\""),
        ("matmul", vec![x, x], json!({}), Code::ShapeMismatch, "inner sizes"),
        ("reshape", vec![x], json!({ "shape": [5, -1] }), Code::ShapeMismatch, "12 elements"),
        ("transpose", vec![x], json!({ "permutation": [0, 0] }), Code::InvalidAttribute, "twice"),
        ("slice", vec![x], json!({ "step": 0 }), Code::InvalidAttribute, "step"),
        ("sum", vec![x], json!({ "axis": 2 }), Code::InvalidAttribute, "rank 2"),
        ("random_uniform", vec![seed], json!({ "shape": [1], "low": 2 }), Code::InvalidAttribute, "above high"),
        ("random_normal", vec![seed], json!({ "shape": [1u64 << 40, 1u64 << 40] }), Code::TooLarge, "2^40"),
        ("random_normal", vec![x], json!({ "shape": [1] }), Code::TypeMismatch, "uint32[2]"),
    ];
    for (op, operands, attributes, code, words) in refused {
        let call =
            OpCall { source: Some("model.js:7".into()), ..OpCall::new(ops::find(op).unwrap(), &operands, attributes) };
        let error = model.ir.graph.add_op(call).unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error:?}");
        assert!(error.message.starts_with(&format!("{op} at model.js:7: ")), "{error}");
    }
    assert_eq!((model.ir.graph.tensors().len(), model.ir.graph.nodes().len()), (5, 0));
}

fn counter() -> (Model, Handle, Handle) {
    let mut model = Model::default();
    let w = model.stored("w", TensorKind::Variable, &array(&[2], &[1.0, 2.0]));
    let step = model.input("step", DType::Float32, &array(&[2], &[10.0, 20.0]));
    (model, w, step)
}

#[test]
fn a_read_beside_an_in_place_write_needs_an_order() {
    for is_ordered in [false, true] {
        let (mut model, w, step) = counter();
        let before = model.op("mul", &[w, step], json!({}));
        let name = model.output(before);
        let after = model.ir.graph.find_node("mul").filter(|_| is_ordered).into_iter().collect();
        model
            .ir
            .graph
            .add_op(OpCall { after, ..OpCall::new(&ops::SCALED_ADD_IN_PLACE, &[w, step], json!({})) })
            .unwrap();
        match model.try_session(on_tiles(2)) {
            Ok(mut session) => {
                assert!(is_ordered);
                let runs = [(); 2].map(|()| arrays(session.run(&model.inputs).unwrap()).remove(&name).unwrap());
                assert_eq!(runs, [array(&[2], &[10.0, 40.0]), array(&[2], &[110.0, 440.0])]);
            }
            Err(error) => assert!(
                !is_ordered && error.code == Code::AmbiguousOrder && error.message.contains("\"mul\""),
                "{error}"
            ),
        }
    }
}

#[test]
fn a_plain_view_is_a_value_of_its_own() {
    let (mut model, w, step) = counter();
    let reversed = model.op("slice", &[w], json!({ "step": -1 }));
    let mirrored = model.op("scaled_add_", &[w, reversed], json!({}));
    let alike = model.op("reshape", &[step], json!({ "shape": [2] }));
    let doubled = model.op("scaled_add_", &[alike, alike], json!({}));
    let names = [reversed, mirrored, step, doubled].map(|tensor| model.output(tensor));
    let found = model.run(on_tiles(2));
    assert_eq!(
        names.map(|name| found[&name].clone()),
        [[2.0, 1.0], [3.0, 3.0], [10.0, 20.0], [20.0, 40.0]].map(|values| array(&[2], &values))
    );
}

#[test]
fn bad_mappings_name_the_tensor_and_the_fault() {
    let refused = [
        (json!({ "kind": "tile", "tile": 4 }), "tiles 0 to 3"),
        (json!({ "kind": "linear", "offset": 9 }), "tile 9"),
        (json!({ "kind": "grid", "splits": [2] }), "2 axes"),
        (json!({ "kind": "grid", "splits": [3, 1] }), "1 to 2 parts"),
        (json!({ "kind": "grid", "splits": [2, 3] }), "needs 6 tiles"),
        (json!({ "kind": "intervals", "tiles": [[[0, 4]], [[3, 6]]] }), "element 3 twice"),
        (json!({ "kind": "intervals", "tiles": [[[0, 4]], [[5, 6]]] }), "[4, 5)"),
        (json!({ "kind": "intervals", "tiles": [[[0, 7]]] }), "6 elements"),
    ];
    for (mapping, words) in refused {
        let mut model = Model::default();
        let x = model.declare("x", DType::Float32, &[2, 3]);
        let set = model.ir.graph.set_mapping(x, serde_json::from_value(mapping).unwrap());
        let error = set.and_then(|()| model.try_session(on_tiles(4))).err().unwrap();
        assert!(error.code == Code::InvalidMapping && error.message.contains(words), "{error}");
        assert_eq!(error.place.tensor.as_deref(), Some("x"));
    }
}
