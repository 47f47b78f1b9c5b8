//! The reports of random programs add up, and say true things about where elements are.

use std::collections::BTreeSet;

use serde_json::json;
use tilescope::format::chrome_trace;
use tilescope::profile::{MoveFilter, Scope};
use tilescope::session::Session;
use tilescope::tensor::DType;
use tilescope::tensor::shape::flat_index;
use tilescope::tile::for_each_coordinate;

use crate::cases::FAMILIES;
use crate::harness::*;
use crate::values::seeds;

const EVERY_MOVE: MoveFilter = MoveFilter { tile: None, tensor: None, offset: 0, limit: usize::MAX };

fn for_each_session(check: impl Fn(&Session, &str)) {
    for seed in seeds(180) {
        let rng = &mut rng(seed + (3 << 32));
        let (dtype, tiles) = (pick(rng, &[DType::Float16, DType::Float32]), pick(rng, &[1, 3, 7, 16]));
        let case = FAMILIES[seed as usize % FAMILIES.len()](rng, dtype);
        let mut model = case.build(rng, dtype).model;
        model.map_at_random(rng, tiles);
        let mut options = on_tiles(tiles);
        options["numerics"] = pick(rng, &["accurate", "popart"]).into();
        check(&model.session(options), &format!("seed {seed}: {} on {tiles} tiles", case.describe()));
    }
}

/// The flat indices that a text such as `[0, 2:4, :]` selects.
fn elements_of(slice: &str, shape: &[u64]) -> Vec<u64> {
    let range = |(text, &size): (&str, &u64)| match text.split_once(':') {
        Some(("", "")) => (0, size),
        Some((begin, end)) => (begin.parse().unwrap(), end.parse::<u64>().unwrap() - begin.parse::<u64>().unwrap()),
        None => (text.parse().unwrap(), 1),
    };
    let (start, size): (Vec<u64>, Vec<u64>) = slice.trim_matches(['[', ']']).split(", ").zip(shape).map(range).unzip();
    let mut elements = Vec::new();
    for_each_coordinate(&size, |at| {
        elements
            .push(flat_index(shape, &at.iter().zip(&start).map(|(at, start)| at + start).collect::<Vec<_>>()).unwrap());
    });
    elements
}

#[test]
fn memory_adds_up_by_category_by_step_and_by_variable() {
    for_each_session(|session, context| {
        let (inspector, peaks) = (session.inspector(), &session.profile().memory.bytes_by_tile);
        let memory = inspector.memory(None).unwrap();
        assert_eq!(&memory.bytes, peaks, "{context}");
        for (tile, &peak) in peaks.iter().enumerate() {
            let parts: u64 = memory.by_category.variables.values().map(|bytes| bytes[tile]).sum();
            assert_eq!(parts + memory.by_category.overhead[tile], peak, "{context}");
            let liveness = inspector.liveness(tile as u32).unwrap();
            assert_eq!(
                [liveness.bytes[liveness.peak_step], *liveness.bytes.iter().max().unwrap()],
                [peak; 2],
                "{context}"
            );
            for (step, &bytes) in liveness.bytes.iter().enumerate() {
                let live =
                    liveness.variables.iter().filter(|placed| (placed.steps[0]..placed.steps[1]).contains(&step));
                let spans: BTreeSet<_> =
                    live.map(|placed| (placed.variable.address.unwrap(), placed.variable.bytes)).collect();
                let top =
                    spans.iter().try_fold(0, |end, &(address, bytes)| (address >= end).then_some(address + bytes));
                let held = inspector.tile(tile as u32, Some(step)).unwrap();
                assert_eq!(held.bytes, bytes, "{context}");
                assert_eq!(top, Some(bytes - held.overhead_bytes + held.gap_bytes), "{context}");
                assert!(top <= Some(liveness.address_bytes), "{context}");
            }
        }
    });
}

#[test]
fn traffic_adds_up_by_op_by_pair_and_by_move() {
    for_each_session(|session, context| {
        let (inspector, profile) = (session.inspector(), session.profile());
        let (ops, total) = (inspector.ops(None).unwrap(), profile.exchange_bytes);
        for (op, summary) in ops.iter().zip(&profile.ops) {
            let by_op = inspector.exchange(Scope::Op(&op.name), 2, None, None).unwrap();
            let flows = inspector.flows(Scope::Op(&op.name)).unwrap();
            let figures = [
                by_op.total_bytes,
                by_op.data.iter().sum(),
                op.exchange_bytes,
                flows.iter().map(|flow| flow.bytes).sum(),
            ];
            assert_eq!((figures, op.cycles), ([summary.exchange_bytes; 4], summary.cycles), "{context}");
        }
        let matrix = inspector.exchange(Scope::Run, 64, None, None).unwrap();
        let moves = inspector.moves(Scope::Run, EVERY_MOVE).unwrap().moves;
        let mut from_moves = vec![0; matrix.data.len()];
        moves
            .iter()
            .for_each(|moved| from_moves[moved.from as usize * matrix.width + moved.to as usize] += moved.bytes);
        assert_eq!((&from_moves, matrix.total_bytes), (&matrix.data, total), "{context}");
        assert!(moves.is_sorted_by(|a, b| a.bytes >= b.bytes), "{context}");

        let page = inspector.moves(Scope::Run, MoveFilter { offset: 2, limit: 3, ..EVERY_MOVE }).unwrap();
        let expected: Vec<_> = moves.iter().skip(2).take(3).collect();
        assert_eq!((page.total, format!("{:?}", page.moves)), (moves.len(), format!("{expected:?}")), "{context}");
    });
}

#[test]
fn slices_name_the_elements_that_a_tile_holds_and_sends() {
    let boxes = std::cell::Cell::new(0);
    for_each_session(|session, context| {
        let inspector = session.inspector();
        for (_, tensor) in session.graph().tensors() {
            for tile in 0..session.profile().target.tiles {
                let share = inspector.share(&tensor.name, tile, usize::MAX).unwrap();
                let held: Vec<u64> = share.intervals.iter().flat_map(|&[begin, end]| begin..end).collect();
                let mut named: Vec<u64> =
                    share.slices.iter().flat_map(|slice| elements_of(slice, &tensor.spec.shape)).collect();
                named.sort_unstable();
                assert_eq!(share.elements, held.len() as u64, "{context}");
                assert!(named == held || share.slice_count > share.slices.len(), "{context}: {:?}", share.slices);
            }
        }
        for moved in inspector.moves(Scope::Run, EVERY_MOVE).unwrap().moves {
            let Some(name) = moved.tensor.as_ref().filter(|_| moved.slice.starts_with('[')) else { continue };
            let view = inspector.view(name).unwrap();
            let elements = elements_of(&moved.slice, view.shape());
            let bytes = elements.len() as u64 * view.dtype().bytes() * inspector.step(moved.step).unwrap().repeats;
            assert!(elements.iter().all(|&element| view.owner(element) == moved.from), "{context}: {moved:?}");
            assert_eq!(bytes, moved.bytes, "{context}: {moved:?}");
            boxes.set(boxes.get() + 1);
        }
    });
    assert!(boxes.get() > 1000);
}

#[test]
fn steps_follow_each_other_and_no_tile_outlasts_its_step() {
    for_each_session(|session, context| {
        let (inspector, profile) = (session.inspector(), session.profile());
        let (steps, whole_chip) = (inspector.steps(), inspector.timeline(1, None, None).unwrap());
        let end = steps.iter().try_fold(0, |now, step| (step.start == now).then_some(now + step.cycles * step.repeats));
        assert_eq!(end, Some(profile.cycles.total), "{context}");
        for step in &steps {
            let (most, parts) = (whole_chip.busy[step.index], step.parts);
            assert!(parts.compute.max(parts.exchange) <= most && most <= parts.compute + parts.exchange, "{context}");
            assert_eq!(step.slowest_tile, (most > 0).then_some(whole_chip.slowest[step.index] as u32), "{context}");
            assert!(step.balance.is_none_or(|balance| 0.0 < balance && balance <= 1.0), "{context}");
        }

        let trace = chrome_trace(session, &Vec::from_iter(0..profile.target.tiles)).unwrap();
        let mut ends = std::collections::HashMap::new();
        for slice in trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X") {
            let (begin, length) = (slice["ts"].as_f64().unwrap(), slice["dur"].as_f64().unwrap());
            // As doubles, and in the whole nanoseconds that Perfetto makes of each figure.
            let whole = |microseconds: f64| (microseconds * 1e3).round();
            let ended = ends.insert(slice["tid"].as_u64(), (begin + length, whole(begin) + whole(length)));
            assert!(ended.is_none_or(|(end, whole_end)| end <= begin && whole_end <= whole(begin)), "{context}");
        }
    });
}

#[test]
fn repeated_layers_each_report_their_own_moves() {
    let mut model = Model::default();
    for name in ["first", "second"] {
        let x = model.declare(name, DType::Float32, &[2, 4]);
        model.map(x, json!({ "kind": "tile", "tile": 0 }));
        let spread = model.op("reshape", &[x], json!({ "shape": [2, 4] }));
        model.map(spread, json!({ "kind": "grid", "splits": [1, 2] }));
    }
    let session = model.session(on_tiles(2));
    let listed = |filter| -> Vec<_> {
        let moves = session.inspector().moves(Scope::Run, filter).unwrap().moves;
        moves.into_iter().map(|moved| format!("{}{} in step {}", moved.variable, moved.slice, moved.step)).collect()
    };
    assert_eq!(listed(EVERY_MOVE), ["first[:, 2:4] in step 2", "second[:, 2:4] in step 3"]);
    assert_eq!(listed(MoveFilter { tensor: Some("second"), ..EVERY_MOVE }), ["second[:, 2:4] in step 3"]);
    assert_eq!(session.inspector().activity(Scope::Run).unwrap().sent_bytes, [32, 0]);
}
