//! Fused chains give the bits, the probes and the overflow counts of their ops run apart.

use rand::RngExt;
use serde_json::json;
use tilescope::graph::Handle;
use tilescope::session::{RunOptions, Session, Watch};
use tilescope::tensor::DType;

use crate::cases::{any_shape, shrunk};
use crate::harness::*;
use crate::values::{TILE_COUNTS, seeds};

/// Element-wise ops, most of which read the result before. float16 overflows now and then.
fn any_chain(rng: &mut Rng) -> Model {
    let (mut model, shape) = (Model::default(), any_shape(rng, 0..=3));
    let dtype = pick(rng, &[DType::Float16, DType::Float16, DType::Float32, DType::Float64]);
    let mut made = vec![model.input("x", dtype, &uniform(rng, &shape, -300.0, 300.0))];
    for number in 0..rng.random_range(2..=12) {
        let last = made[made.len() - 1];
        let other = if rng.random_bool(0.5) {
            pick(rng, &made)
        } else {
            let smaller = shrunk(rng, &shape);
            model.input(&format!("y{number}"), dtype, &uniform(rng, &smaller, -300.0, 300.0))
        };
        let mut op = |name: &str, operands: &[Handle], attributes| model.op(name, operands, attributes);
        made.push(match rng.random_range(0..11) {
            0..=3 => op(pick(rng, &["add", "mul", "mul", "div"]), &[last, other], json!({})),
            4 => op(pick(rng, &["relu", "tanh", "abs", "sqrt"]), &[last], json!({})),
            5 => {
                let condition = op("greater", &[last, other], json!({}));
                op("where", &[condition, other, last], json!({}))
            }
            6 => {
                let between =
                    op("cast", &[last], json!({ "data_type": pick(rng, &["float16", "float32", "int8", "bool"]) }));
                op("cast", &[between], json!({ "data_type": dtype }))
            }
            7 if !shape.is_empty() => {
                let reversed = op("slice", &[last], json!({ "step": -1 }));
                op("sub", &[last, reversed], json!({}))
            }
            8 | 9 => {
                let factor = pick(rng, &made);
                let beside = op("mul", &[other, factor], json!({}));
                op(pick(rng, &["add", "sub"]), &[last, beside], json!({}))
            }
            _ => op("negate", &[last], json!({})),
        });
    }
    model.output(made[made.len() - 1]);
    model.output(pick(rng, &made));
    model
}

#[test]
fn fusing_changes_no_bit_and_no_count() {
    let (mut unstored, mut overflowing) = (0, 0);
    for seed in seeds(200) {
        let rng = &mut rng(seed);
        let (mut model, tiles, overflow) =
            (any_chain(rng), pick(rng, &TILE_COUNTS), pick(rng, &["infinity", "saturate", "nan"]));
        if rng.random_bool(0.3) {
            model.map_at_random(rng, tiles);
        }
        // PopART's lowering fuses nothing, and has the same formulas for these ops.
        let [mut fused, mut apart] = ["accurate", "popart"].map(|numerics| {
            let mut session = model.session(json!({ "tiles": tiles, "numerics": numerics, "overflow": overflow }));
            session.run_with(&model.inputs, &RunOptions { watch: Watch::All, precision: false }).unwrap();
            session
        });
        for (_, tensor) in model.ir.graph.tensors() {
            let [found, expected] = [&mut fused, &mut apart].map(|session| session.value(&tensor.name).unwrap());
            let context = format!("seed {seed}: {}", tensor.name);
            assert_close(&found.to_array().unwrap(), &expected.to_array().unwrap(), 0.0, &context);
        }
        let counts = |session: &Session| {
            session.overflows().into_iter().map(|found| (found.op, found.count)).collect::<Vec<_>>()
        };
        assert_eq!(counts(&fused), counts(&apart), "seed {seed}");
        assert_eq!(fused.overflows_by_tile(), apart.overflows_by_tile(), "seed {seed}");
        assert!(!apart.program().contains("not storing"));
        unstored += fused.program().matches("not storing").count();
        overflowing += counts(&fused).len();
    }
    assert!(unstored > 100 && overflowing > 50, "{unstored} chains, {overflowing} ops that overflow");
}

fn activation() -> (Model, [Handle; 3]) {
    let mut model = Model::default();
    let [x, y] = ["x", "y"].map(|name| model.declare(name, DType::Float32, &[64, 1024]));
    let sum = model.op("add", &[x, y], json!({}));
    let squashed = model.op("tanh", &[sum], json!({}));
    let product = model.op("mul", &[squashed, x], json!({}));
    model.output(product);
    (model, [sum, squashed, product])
}

#[test]
fn a_chain_is_one_step_of_its_costliest_op_and_its_links_take_no_memory() {
    let (model, [sum, _, product]) = activation();
    let session = model.session(on_tiles(4));
    let (profile, inspector) = (session.profile(), session.inspector());
    let credits: Vec<_> = profile.ops.iter().map(|op| (op.cycles > 0, op.fused_into.as_deref())).collect();
    assert_eq!(credits, [(false, Some("tanh")), (true, None), (false, Some("tanh"))]);
    assert_eq!(session.footprint().bytes, 3 * 64 * 1024 * 4);
    let [sum, product] = [sum, product].map(|tensor| inspector.tensor(&model.name(tensor)).unwrap());
    assert_eq!((sum.live, sum.written_at, &sum.elements), (None, product.written_at, &product.elements));
}

#[test]
fn every_branch_of_a_sum_of_products_joins_its_step() {
    let mut model = Model::default();
    let terms = ["x", "y", "z"].map(|name| model.declare(name, DType::Float32, &[64, 1024]));
    let factor = model.declare("factor", DType::Float32, &[1]);
    let products = terms.map(|term| model.op("mul", &[term, factor], json!({})));
    let inner = model.op("add", &[products[1], products[2]], json!({}));
    let sum = model.op("add", &[products[0], inner], json!({}));
    model.output(sum);
    terms.into_iter().for_each(|term| model.map(term, json!({ "kind": "linear" })));
    let session = model.session(on_tiles(4));
    let (program, inspector) = (session.program(), session.inspector());
    let count = |word| program.matches(word).count();
    assert_eq!([count(" compute "), count(" exchange "), count(" message ")], [1, 1, 1], "{program}");
    // The factor goes once to each of the other tiles.
    assert_eq!(session.profile().exchange_bytes, 3 * 4);
    let written_at = |tensor| inspector.tensor(&model.name(tensor)).unwrap().written_at;
    assert_eq!(products.map(written_at), [written_at(sum); 3]);
}

#[test]
fn a_link_that_is_mapped_or_read_elsewhere_keeps_its_memory() {
    let (mut model, [sum, squashed, _]) = activation();
    model.output(sum);
    model.map(squashed, json!({ "kind": "linear" }));
    assert_eq!(model.session(on_tiles(4)).footprint().bytes, 5 * 64 * 1024 * 4);
}

#[test]
fn a_placeholder_takes_no_more_than_an_op_that_would_be_fused() {
    let [known, unknown] =
        [("tanh", json!({})), ("opaque", json!({ "op": "Atan", "shape": [4096], "dtype": "float32" }))].map(
            |(op, attributes)| {
                let mut model = Model::default();
                let x = model.declare("x", DType::Float32, &[4096]);
                let before = model.op("relu", &[x], json!({}));
                let middle = model.op(op, &[before], attributes);
                let after = model.op("add", &[middle, x], json!({}));
                model.output(after);
                model.session(on_tiles(4)).profile().clone()
            },
        );
    assert!(unknown.memory.max_tile_bytes <= known.memory.max_tile_bytes && unknown.cycles.total <= known.cycles.total);
}
