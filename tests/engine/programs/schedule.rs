//! The order of ops: low memory, and no result that depends on it.

use rand::RngExt;
use serde_json::json;
use tilescope::compile::Schedule;
use tilescope::graph::{Aliases, GraphId, Handle, NodeId, OpCall};
use tilescope::ops;
use tilescope::tensor::DType;

use crate::harness::*;
use crate::values::seeds;

const ELEMENTS: u64 = 1024;

/// Makes 16 large tensors, then applies a chain of two ops to each, and only then sums each.
fn breadth_first(is_ordered: bool) -> Model {
    let mut model = Model::default();
    let mut values = vec![model.declare("x", DType::Float32, &[ELEMENTS]); 16];
    for op in ["exp", "sqrt", "sum"] {
        for value in &mut values {
            let last = model.ir.graph.nodes().next_back().map(|(id, _)| id).filter(|_| is_ordered);
            let call = OpCall {
                after: last.into_iter().collect(),
                ..OpCall::new(ops::find(op).unwrap(), &[*value], json!({}))
            };
            *value = model.ir.graph.add_op(call).unwrap()[0];
        }
    }
    values.into_iter().for_each(|value| drop(model.output(value)));
    model
}

#[test]
fn the_schedule_finishes_one_chain_before_it_begins_another_unless_told_otherwise() {
    let tensors_held = |is_ordered| breadth_first(is_ordered).session(on_tiles(1)).footprint().bytes / (4 * ELEMENTS);
    assert!(tensors_held(false) <= 3 && tensors_held(true) >= 16);
    let graph = breadth_first(false).ir.graph;
    let schedule = Schedule::of(&graph);
    let kinds: Vec<&str> = schedule.ops(GraphId::MAIN).iter().map(|&id| graph.node(id).schema.name).collect();
    assert_eq!(kinds, ["exp", "sqrt", "sum"].repeat(16));
}

/// Random reads and writes in place, with some `after` edges.
fn tangle(rng: &mut Rng) -> Model {
    let mut model = Model::default();
    let mut values: Vec<Handle> = ["a", "b", "c"].map(|name| model.declare(name, DType::Float32, &[2])).into();
    let (count, ordered) = (rng.random_range(2..150), pick(rng, &[0.5, 0.98, 0.995]));
    for index in 0..count {
        let schema = if rng.random_bool(0.3) { &ops::SCALED_ADD_IN_PLACE } else { &ops::ADD };
        let after = (index > 0).then(|| if rng.random_bool(ordered) { index - 1 } else { rng.random_range(0..index) });
        let call = OpCall::new(schema, &[pick(rng, &values), pick(rng, &values)], json!({}));
        values.extend(
            model.ir.graph.add_op(OpCall { after: after.map(NodeId::new).into_iter().collect(), ..call }).unwrap(),
        );
    }
    model
}

#[test]
fn an_order_is_ambiguous_just_when_no_path_joins_a_write_and_a_use() {
    let mut verdicts = [0, 0];
    for seed in seeds(150) {
        let graph = tangle(&mut rng(seed)).ir.graph;
        let (aliases, count) = (Aliases::of(&graph), graph.nodes().len());
        let mut follows = vec![vec![false; count]; count];
        for (id, _) in graph.nodes() {
            follows[id.index()][id.index()] = true;
            for earlier in graph.predecessors(id) {
                (0..count).for_each(|other| follows[id.index()][other] |= follows[earlier.index()][other]);
            }
        }
        let is_clear = graph.nodes().filter(|(_, node)| node.schema.in_place).all(|(writer, write)| {
            let uses = |input: &_| aliases.root(*input) == aliases.root(write.inputs[0]);
            let mut users = graph.nodes().filter(|(_, node)| node.inputs.present().any(uses));
            users.all(|(user, _)| follows[user.max(writer).index()][user.min(writer).index()])
        });
        assert_eq!(aliases.check_order(&graph).is_ok(), is_clear, "seed {seed}");
        verdicts[usize::from(is_clear)] += 1;

        let mut is_done = vec![false; count];
        for &id in Schedule::of(&graph).ops(GraphId::MAIN) {
            assert!(graph.predecessors(id).all(|earlier| is_done[earlier.index()]), "seed {seed}");
            assert!(!std::mem::replace(&mut is_done[id.index()], true), "seed {seed}");
        }
        assert!(is_done.into_iter().all(|is_done| is_done), "seed {seed}");
    }
    assert!(verdicts.iter().all(|&count| count > 30), "{verdicts:?}");
}
