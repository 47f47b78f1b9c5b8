//! Code is shared, profiles count every execution, and memory follows what is live.

use serde_json::json;
use tilescope::Code;
use tilescope::graph::{Handle, TensorKind};
use tilescope::session::RunOptions;
use tilescope::tensor::DType;

use super::{define, parameter};
use crate::harness::*;

const SHAPE: &[u64] = &[32, 32];
const BYTES: u64 = 32 * 32 * 4;

/// A model with the graph "layer" of x and w, and those two.
fn with_layer() -> (Model, Handle, Handle) {
    let mut model = Model::default();
    define(&mut model, "layer", |model| {
        let [x, w] = [(); 2].map(|()| parameter(model, SHAPE, false));
        vec![model.op("matmul", &[x, w], json!({}))]
    });
    let x = model.input("x", DType::Float32, &Array::ones(&[32, 32][..]));
    let w = model.stored("w", TensorKind::Variable, &ndarray::Array2::eye(32).into_dyn());
    (model, x, w)
}

fn repeated(count: u64) -> Model {
    let (mut model, x, w) = with_layer();
    let y = model.op("repeat", &[x, w], json!({ "graph": "layer", "repeat_count": count }));
    model.output(y);
    model
}

#[test]
fn a_repeat_is_never_unrolled_and_its_costs_multiply() {
    const MANY: u64 = 1_000_000_000;
    let [none, one, mut many] = [0, 1, MANY].map(|count| repeated(count).session(on_tiles(4)));
    let (fixed, profile) = (none.profile().cycles.total, many.profile().clone());
    assert_eq!(profile.cycles.total, fixed + MANY * (one.profile().cycles.total - fixed));
    assert_eq!(
        (profile.step_count, profile.memory.max_tile_bytes),
        (one.profile().step_count, one.profile().memory.max_tile_bytes)
    );
    assert_eq!(many.length(), none.length() + MANY * (one.length() - none.length()));
    many.start(&RunOptions::default()).unwrap();
    assert!(!many.advance(&mut repeated(1).host(), 50).unwrap() && many.position() == 50);
    assert_eq!(repeated(1 << 62).try_session(on_tiles(4)).err().unwrap().code, Code::TooLarge);
}

#[test]
fn nested_calls_share_their_code() {
    let (mut model, x, w) = with_layer();
    let mut inner = "layer".to_owned();
    for level in 0..30 {
        define(&mut model, &format!("twice{level}"), |model| {
            let [x, w] = [(); 2].map(|()| parameter(model, SHAPE, false));
            vec![(0..2).fold(x, |x, _| model.op("call", &[x, w], json!({ "graph": inner })))]
        });
        inner = format!("twice{level}");
    }
    model.op("call", &[x, w], json!({ "graph": inner }));
    let steps = model.session(on_tiles(1)).inspector().steps();
    let products: Vec<u64> = steps.iter().filter(|step| step.name == "multiply").map(|step| step.repeats).collect();
    assert!(products == [1 << 30] && steps.len() < 400, "{products:?} in {} steps", steps.len());
}

#[test]
fn a_profile_takes_the_costlier_branch_and_a_run_the_true_one() {
    for (then, otherwise) in [("layer", "first"), ("first", "layer")] {
        let (mut model, x, w) = with_layer();
        define(&mut model, "first", |model| {
            let [x, _] = [(); 2].map(|()| parameter(model, SHAPE, false));
            vec![model.op("negate", &[x], json!({}))]
        });
        let condition = model.input("c", DType::Bool, &array(&[], &[1.0]));
        let y =
            model.op("conditional", &[condition, x, w, x, w], json!({ "then_branch": then, "else_branch": otherwise }));
        let y = model.output(y);
        let session = model.session(on_tiles(4));
        let cycles = |name: &str| session.profile().ops.iter().find(|op| op.name == name).unwrap().cycles;
        assert!(cycles("layer/matmul") > 0 && cycles("first/negate") == 0);
        assert!(model.run(on_tiles(4))[&y].iter().all(|&value| value == if then == "layer" { 1.0 } else { -1.0 }));
    }
}

#[test]
fn what_is_live_at_different_calls_does_not_add_up() {
    let data_bytes = |blocks: usize| {
        let (mut model, x, w) = with_layer();
        let y = (0..blocks).fold(x, |x, _| {
            let y = model.op("call", &[x, w], json!({ "graph": "layer" }));
            model.op("add", &[x, y], json!({}))
        });
        model.output(y);
        let session = model.session(on_tiles(1));
        (session.footprint().bytes, session.compiled().allocate().tile_bytes[0])
    };
    // The weight, the value that skips the call, and the callee's two inputs and its product.
    assert_eq!(data_bytes(2).0, 5 * BYTES);
    assert_eq!(data_bytes(12), data_bytes(4));
}

#[test]
fn a_weight_is_laid_out_for_the_callee_and_one_call_site_does_not_copy_it() {
    let (mut flat, x, w) = with_layer();
    flat.op("matmul", &[x, w], json!({}));
    let expected = flat.session(on_tiles(8)).inspector().mapping("w").unwrap();
    for calls in [1, 2] {
        let (mut model, x, w) = with_layer();
        (0..calls).fold(x, |x, _| model.op("call", &[x, w], json!({ "graph": "layer" })));
        let session = model.session(on_tiles(8));
        assert_eq!(session.inspector().mapping("w").unwrap(), expected);
        assert_eq!(session.program().contains("copy in"), calls > 1);
    }
}
