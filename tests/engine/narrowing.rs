//! Converting a float32 model to float16.

use rand::RngExt;
use serde_json::json;
use tilescope::format::{self, LoadOptions, Source};
use tilescope::graph::{GraphId, Handle, OpCall, TensorKind};
use tilescope::profile::{Cause, Quantity};
use tilescope::tensor::{DType, Spec};
use tilescope::transform::{Misfit, to_float16, to_float32, with_gradients};
use tilescope::{Code, ops};

use crate::cases::FAMILIES;
use crate::harness::*;
use crate::precision::{named, origins, study};
use crate::programs::random::{Program, TRANSFERS, matrix};
use crate::values::seeds;

fn narrowed(model: &Model, keep: &[&str]) -> (Model, Vec<Misfit>) {
    let keep: Vec<String> = keep.iter().map(|&name| name.to_owned()).collect();
    let (ir, misfits) = to_float16(&model.ir, &keep).unwrap();
    (Model { ir, inputs: model.inputs.clone() }, misfits)
}

fn dtype_of(model: &Model, name: &str) -> DType {
    model.ir.graph.tensor(model.ir.graph.find(name).unwrap().id).spec.dtype
}

fn constant(model: &mut Model, name: &str, value: f64) -> Handle {
    model.stored(name, TensorKind::Constant, &array(&[], &[value]))
}

/// An attention mask as transformers build it, and then a norm with BERT's epsilon.
fn masked_attention() -> Model {
    let mut model = Model::default();
    let scores = model.input("scores", DType::Float32, &uniform(&mut rng(3), &[2, 4], -2.0, 2.0));
    let mask = model.input("mask", DType::Int64, &array(&[4], &[1.0, 1.0, 1.0, 0.0]));
    let [one, least, eps] = [("one", 1.0), ("least", f32::MIN.into()), ("eps", 1e-12)]
        .map(|(name, value)| constant(&mut model, name, value));
    let mask = model.op("cast", &[mask], json!({ "data_type": "float32" }));
    let hidden = model.op("sub", &[one, mask], json!({}));
    let bias = named(&mut model, "bias", "mul", &[hidden, least], json!({}));
    let masked = model.op("add", &[scores, bias], json!({}));
    let weights = model.op("softmax", &[masked], json!({ "axis": 1 }));
    let power = model.op("mean", &[weights], json!({}));
    let guarded = model.op("add", &[power, eps], json!({}));
    let y = named(&mut model, "y", "div", &[weights, guarded], json!({}));
    model.output(y);
    model
}

#[test]
fn a_mask_constant_that_overflows_is_reported_and_is_the_only_origin() {
    let (model, misfits) = narrowed(&masked_attention(), &[]);
    let found: Vec<_> = misfits.iter().map(|misfit| (misfit.tensor.as_deref().unwrap(), &misfit.ops[0][..])).collect();
    assert_eq!(found, [("least", "mul"), ("eps", "add_1")]);
    assert_eq!(model.ir.notices[0], "least, read by mul, is -3.403e38, beyond float16's limit of 65,504.");

    let (_, report) = study(&model, json!({ "tiles": 3, "overflow": "infinity" }));
    assert_eq!(origins(&report), [("least.float16", Cause::Overflow)]);
    assert_eq!(report.origins[0].first_nan.as_deref(), Some("bias"));
    for words in ["The constant least overflows", "mul then makes NaN of the -∞: 0 × -∞"] {
        assert!(report.summary.contains(words), "{}", report.summary);
    }
}

#[test]
fn the_mask_is_mended_by_saturating_by_keeping_its_reader_or_by_the_offered_repair() {
    let original = masked_attention();
    let (plain, _) = narrowed(&original, &[]);
    let from = study(&plain, on_tiles(3)).1.origins.remove(0).float32_from;
    let repaired = Model { ir: to_float32(&plain.ir, &from).unwrap(), ..plain.clone() };
    let kept = narrowed(&original, &["Mul"]).0;
    for (model, overflow) in [(plain, "saturate"), (kept, "infinity"), (repaired, "infinity")] {
        let found = model.run(json!({ "tiles": 3, "overflow": overflow }));
        assert_close(&found["y"], &original.run(on_tiles(3))["y"], tolerance(DType::Float16), overflow);
    }
}

#[test]
fn the_rounding_of_a_weight_counts_and_can_be_an_origin() {
    let mut model = Model::default();
    let x = model.input("x", DType::Float32, &array(&[2], &[30_000.0, 60_000.0]));
    let (tiny, tenth) = (constant(&mut model, "tiny", 2e-8), constant(&mut model, "tenth", 0.1));
    for (name, factor) in [("lost", tiny), ("near", tenth)] {
        let product = named(&mut model, name, "mul", &[x, factor], json!({}));
        model.output(product);
    }
    let (model, _) = narrowed(&model, &[]);
    let (mut session, report) = study(&model, on_tiles(2));
    assert_eq!(origins(&report), [("tiny", Cause::Underflow)]);
    assert_eq!(session.quantity("near", Quantity::Reference).unwrap().value(0), 30_000.0 * f64::from(0.1f32));
    let repaired = Model { ir: to_float32(&model.ir, &report.origins[0].float32_from).unwrap(), ..model };
    assert_eq!(repaired.run(on_tiles(2))["lost"][0], f64::from(30_000.0 * 2e-8f32));
}

#[test]
fn any_graph_with_gradients_narrows_around_any_op_and_keeps_its_names_and_meaning() {
    let families = [FAMILIES, crate::layers::FAMILIES].concat();
    for seed in seeds(120) {
        let rng = &mut rng(seed + (9 << 32));
        let case = families[seed as usize % families.len()](rng, DType::Float32);
        let built = case.build(rng, DType::Float32);
        let (mut model, of) = (built.model, &built.outputs[0]);
        model.ir = with_gradients(&model.ir, of, None).unwrap();
        let dy = uniform(rng, (case.reference)(&built.values)[0].shape(), -1.0, 1.0);
        model.inputs.insert(format!("{of}.grad"), tensor(DType::Float32, &dy));
        model.map_at_random(rng, 4);
        let graph = &model.ir.graph;
        let kept = pick(rng, &graph.nodes().map(|(_, node)| node).collect::<Vec<_>>());
        let context = format!("seed {seed}: {} but for {}", case.describe(), kept.name);

        let (narrow, _) = narrowed(&model, &[&kept.name]);
        let result = graph.tensor(kept.outputs[0]);
        assert_eq!(dtype_of(&narrow, &result.name), result.spec.dtype, "{context}");
        assert_eq!(dtype_of(&narrowed(&model, &[]).0, of), DType::Float16, "{context}");
        let [mut before, mut after] = [&model, &narrow].map(|model| study(model, on_tiles(4)).0);
        for (_, tensor) in graph.tensors() {
            let [found, expected] = [&mut after, &mut before]
                .map(|session| session.quantity(&tensor.name, Quantity::Reference).unwrap().to_array().unwrap());
            assert_close(&found, &expected, tolerance(DType::Float64), &format!("{context}: {}", tensor.name));
        }
    }
}

#[test]
fn ops_are_kept_by_name_kind_or_scope_with_their_weights_and_the_views_between() {
    let mut model = Model::default();
    let mut t = model.declare("x", DType::Float32, &[2, 2]);
    for layer in ["block.1", "block.10"] {
        let weight = Spec::new(DType::Float32, [2, 2]);
        let weight = model.ir.graph.add_tensor(&format!("{layer}.w"), TensorKind::Variable, weight, None).unwrap();
        let turned = model.op("transpose", &[weight], json!({}));
        let call =
            OpCall { scope: Some(format!("{layer}/dense")), ..OpCall::new(&ops::MATMUL, &[t, turned], json!({})) };
        t = model.ir.graph.add_op(call).unwrap()[0];
    }
    model.output(t);
    let weights = |keep: &str| ["block.1.w", "block.10.w"].map(|name| dtype_of(&narrowed(&model, &[keep]).0, name));
    assert_eq!(weights("block.1"), [DType::Float32, DType::Float16]);
    assert_eq!(weights("block.10/dense/matmul"), [DType::Float16, DType::Float32]);
    ["block", "matmul", "MatMul"].iter().for_each(|keep| assert_eq!(weights(keep), [DType::Float32; 2], "{keep}"));
    assert!(narrowed(&model, &[]).0.ir.notices[0].contains("2 weights could not be checked"));
    for wrong in ["bloc", "", "/"] {
        assert_eq!(to_float16(&model.ir, &[wrong.to_owned()]).err().unwrap().code, Code::InvalidOption);
    }
}

#[test]
fn a_kept_update_keeps_its_weight_in_float32_while_others_read_float16() {
    let mut model = Model::default();
    let w = model.stored("w", TensorKind::Variable, &array(&[1], &[1.0]));
    let x = model.input("x", DType::Float32, &array(&[1], &[1.0]));
    let y = model.op("mul", &[w, x], json!({}));
    let updated = named(&mut model, "updated", "scaled_add_", &[w, y], json!({ "b": 1.0 / 8192.0 }));
    model.output(updated);
    for (keep, expected) in [(&[][..], 1.0), (&["scaled_add_"], 1.0 + 2.0 / 8192.0)] {
        let (model, _) = narrowed(&model, keep);
        let mut session = model.session(on_tiles(2));
        session.run(&model.inputs).unwrap();
        assert_eq!(session.run(&model.inputs).unwrap()["updated"].value(0), expected);
    }
}

#[test]
fn attributes_and_scattered_values_are_reported_in_few_sentences() {
    let mut model = Model::default();
    let mut t = model.declare("x", DType::Float32, &[2, 3]);
    let weight = model.stored("w", TensorKind::Variable, &array(&[3], &[1.0, -1e-9, 0.0]));
    for _ in 0..20 {
        t = model.op("layer_norm", &[t, weight, weight], json!({ "eps": 1e-12 }));
    }
    let (model, misfits) = narrowed(&model, &[]);
    assert_eq!((misfits.len(), misfits[0].attribute, misfits[20].count), (21, Some("eps"), 1));
    assert!(model.ir.notices[0].ends_with("The same value is in 19 more places."));
    assert_eq!(model.ir.notices[1..], ["float16 rounds 1 of the 3 values of 1 weight to 0."]);
}

/// A random program in float32, whose variables float16 holds exactly.
fn float32_program(rng: &mut Rng) -> Model {
    let mut program = Program::random(rng, true);
    while program.size > 2 {
        program = Program::random(rng, true);
    }
    let given = program.main().by_ref.iter().map(|_| matrix(rng, program.size).mapv(|x| DType::Float16.round(x)));
    let (mut model, _) = program.build(&given.collect::<Vec<_>>(), true);
    let text = format::write_graph(&model.ir).unwrap().replace("float64", "float32");
    model.ir = format::load(&Source::Text(text), &LoadOptions::default()).unwrap();
    let loaded = uniform(rng, &[TRANSFERS, program.size, program.size], -1.0, 1.0);
    let value = |name: &str| model.inputs.get(name).map_or(loaded.clone(), |value| value.to_array().unwrap());
    let inputs = model.ir.graph.host_inputs().into_iter();
    let inputs = inputs.map(|input| (input.name.clone(), tensor(DType::Float32, &value(&input.name))));
    Model { inputs: inputs.collect(), ir: model.ir }
}

#[test]
fn any_program_narrows_around_any_op_widens_from_any_tensor_and_keeps_its_meaning() {
    let mut halves = 0;
    for seed in seeds(150) {
        let rng = &mut rng(seed + (11 << 32));
        let model = float32_program(rng);
        let graph = &model.ir.graph;
        let ops: Vec<&str> = graph.nodes().map(|(_, node)| &*node.name).collect();
        let keep: Vec<&str> = (0..rng.random_range(0..=2).min(ops.len())).map(|_| pick(rng, &ops)).collect();
        let (narrow, _) = narrowed(&model, &keep);
        let inner = narrow.ir.graph.tensors().filter(|(_, tensor)| tensor.graph != GraphId::MAIN);
        halves += inner.filter(|(_, tensor)| tensor.spec.dtype == DType::Float16).count();
        let from = pick(rng, &graph.tensors().map(|(_, tensor)| tensor.name.clone()).collect::<Vec<_>>());
        let wide = Model { ir: to_float32(&narrow.ir, std::slice::from_ref(&from)).unwrap(), ..narrow.clone() };
        let context = format!("seed {seed}: keeping {keep:?}, widening from {from}");
        assert!([DType::Float32, DType::Bool].contains(&dtype_of(&wide, &from)), "{context}");

        let mut sessions = [&model, &narrow, &wide].map(|model| study(model, on_tiles(3)).0);
        for name in graph.outputs().iter().map(|&output| &graph.tensor(output).name) {
            let [expected, found @ ..] = sessions
                .each_mut()
                .map(|session| session.quantity(name, Quantity::Reference).unwrap().to_array().unwrap());
            found.iter().for_each(|found| assert_close(found, &expected, 1e-9, &context));
        }
    }
    assert!(halves > 500, "{halves}");
}

#[test]
fn a_fault_is_traced_into_a_subgraph_and_out_of_it() {
    let mut model = Model::default();
    let body = model.ir.graph.add_subgraph("square").unwrap();
    model.ir.graph.enter(body);
    let t = model.declare("t", DType::Float32, &[1]);
    let product = named(&mut model, "product", "mul", &[t, t], json!({}));
    model.output(product);
    model.ir.graph.enter(GraphId::MAIN);
    let x = model.input("x", DType::Float32, &array(&[1], &[20.0]));
    let once = model.op("call", &[x], json!({ "graph": "square" }));
    let twice = model.op("call", &[once], json!({ "graph": "square" }));
    let y = named(&mut model, "y", "sqrt", &[twice], json!({}));
    model.output(y);

    let (_, report) = study(&narrowed(&model, &[]).0, on_tiles(2));
    assert_eq!(origins(&report), [("product", Cause::Overflow)]);
    assert_eq!(report.tensors.last().unwrap().origin.as_deref(), Some("product"));
    for keep in ["square", "call", "mul"] {
        assert_eq!(narrowed(&model, &[keep, "sqrt"]).0.run(on_tiles(2))["y"][0], 400.0, "{keep}");
    }
}

#[test]
fn onnx_names_keep_the_kinds_that_they_become() {
    let mut model = Model::default();
    let x = model.declare("x", DType::Float32, &[2, 2]);
    for (op, count) in [("maximum", 2), ("max", 1), ("matmul", 2)] {
        let result = model.op(op, &[x, x][..count], json!({}));
        model.output(result);
    }
    for (keep, kept) in [
        ("Max", "maximum_out"),
        ("ReduceMax", "max_out"),
        ("max", "max_out"),
        ("Gemm", "matmul_out"),
        ("op:max", "max_out"),
    ] {
        let half = narrowed(&model, &[keep]).0;
        for name in ["maximum_out", "max_out", "matmul_out"] {
            assert_eq!(dtype_of(&half, name) == DType::Float32, name == kept, "{keep}: {name}");
        }
    }
}
