//! The matmul planner: every plan computes the product, and the chosen one is a good one.

use rand::RngExt;
use serde_json::{Value, json};
use tilescope::Code;
use tilescope::tensor::DType;

use crate::harness::*;
use crate::reference;
use crate::values::seeds;

fn square_product(size: u64) -> Model {
    let mut model = Model::default();
    let operands = ["lhs", "rhs"].map(|name| model.declare(name, DType::Float32, &[size, size]));
    let product = model.op("matmul", &operands, json!({}));
    model.output(product);
    model
}

#[test]
fn every_pinned_plan_gives_the_product() {
    for seed in seeds(150) {
        let rng = &mut rng(seed);
        let dtype = pick(rng, &[DType::Float16, DType::Float32]);
        let [batch, rows, inner, columns] = [2..=4, 3..=20, 3..=50, 12..=40].map(|sizes| rng.random_range(sizes));
        let rhs_batch = pick(rng, &[1, batch]);
        let mut model = Model::default();
        let operands = [("lhs", [batch, rows, inner]), ("rhs", [rhs_batch, inner, columns])]
            .map(|(name, shape)| model.input(name, dtype, &uniform(rng, &shape, -1.0, 1.0)));
        let product = model.op("matmul", &operands, json!({}));
        let name = model.output(product);
        if rng.random_bool(0.5) {
            model.map_at_random(rng, 64);
        }
        let mut split = |most: usize| rng.random_range(1..=most);
        let plan = json!({ "batch": split(rhs_batch.min(2)), "rows": split(3), "inner": split(3), "columns": split(3), "serial": split(4), "held": (["lhs", "rhs"][split(2) - 1]) });
        let context = format!("seed {seed}: {plan}");
        let mut session = model.try_session(json!({ "tiles": 64, "plans": { "matmul": plan } })).expect(&context);
        assert_eq!(json!(session.profile().ops[0].plan), plan);
        let [lhs, rhs] = ["lhs", "rhs"].map(|name| model.inputs[name].to_array().unwrap());
        assert_close(
            &arrays(session.run(&model.inputs).unwrap())[&name],
            &reference::matmul(&lhs, &rhs),
            tolerance(dtype),
            &context,
        );
    }
}

#[test]
fn the_search_is_no_worse_than_plans_pinned_by_hand() {
    let model = square_product(512);
    let cycles = |plans: Value| model.session(json!({ "plans": plans })).profile().ops[0].cycles;
    let searched = cycles(json!({}));
    for [rows, inner, columns] in [[46, 1, 32], [11, 12, 11], [512, 1, 2], [8, 16, 8], [1, 1, 1]] {
        assert!(
            searched <= cycles(json!({ "matmul": { "rows": rows, "inner": inner, "columns": columns } })),
            "{rows} × {inner} × {columns}"
        );
    }
}

#[test]
fn less_memory_for_temporaries_trades_cycles_for_bytes() {
    let model = square_product(1024);
    let [roomy, tight] = [0.6, 0.08]
        .map(|proportion| model.session(json!({ "availableMemoryProportion": proportion })).profile().clone());
    assert_eq!(roomy.ops[0].plan.unwrap().serial, 1);
    assert!(tight.ops[0].plan.unwrap().serial > 1);
    assert!(tight.memory.max_tile_bytes < roomy.memory.max_tile_bytes);
    assert!(tight.cycles.total > roomy.cycles.total);
}

#[test]
fn impossible_plans_are_refused() {
    let model = square_product(8);
    for plans in [
        json!({ "matmul": { "rows": 9 } }),
        json!({ "matmul": { "inner": 0 } }),
        json!({ "matmul": { "rows": 8, "columns": 8 } }),
        json!({ "other": {} }),
    ] {
        assert_eq!(
            model.try_session(json!({ "tiles": 16, "plans": plans })).err().unwrap().code,
            Code::InvalidOption,
            "{plans}"
        );
    }
}

#[test]
fn each_plan_that_is_listed_can_be_pinned_and_costs_what_the_list_says() {
    let mut convolution = Model::default();
    let operands = [("t", [2, 24, 9, 9]), ("w", [40, 24, 3, 3])]
        .map(|(name, shape)| convolution.declare(name, DType::Float16, &shape));
    convolution.op("conv", &operands, json!({}));
    for (model, op) in [(square_product(96), "matmul"), (convolution, "conv")] {
        let session = model.session(json!({ "tiles": 24 }));
        let report = session.inspector().plans(op, 8).unwrap();
        assert!(!report.is_pinned && report.total > report.plans.len() && report.plans.len() > 8);
        assert_eq!([report.chosen.plan, report.plans[0].plan], [session.profile().ops[0].plan.unwrap(); 2]);
        for listed in report.plans {
            let pinned = model.session(json!({ "tiles": 24, "plans": { op: listed.plan } }));
            let chosen = pinned.inspector().plans(op, 8).unwrap().chosen;
            assert_eq!((chosen.plan, chosen.cost.cycles), (listed.plan, listed.cost.cycles));
            // The planner does not know what a tile has already, nor that it copies that.
            let ratio = pinned.profile().ops[0].cycles as f64 / listed.cost.cycles as f64;
            assert!((0.6..1.3).contains(&ratio), "{:?}: {ratio}", listed.plan);
        }
    }
}

#[test]
fn a_bound_that_no_plan_keeps_is_noticed() {
    let notices = |proportion: f64| {
        let session = square_product(256).session(json!({ "tiles": 4, "availableMemoryProportion": proportion }));
        session.profile().notices.join(" ")
    };
    assert!(notices(0.6).is_empty() && notices(0.01).contains("6,389 bytes on a tile. \"matmul\" takes"));
}
