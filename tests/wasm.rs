//! What must hold in WebAssembly, where `usize` is 32 bits and the kernels are `simd128`.
//!
//! `wasm-pack test` runs this file in Node and in Chrome. The tests outside `binding` run natively
//! too, so the pinned bits are shown to be the same on every host.

use std::collections::BTreeMap;

use half::f16;
use serde_json::{Value, json};
use tilescope::format::{self, LoadOptions, Source};
use tilescope::graph::Ir;
use tilescope::recipe::Recipe;
use tilescope::session::{Options, Session};
use tilescope::tensor::float16::{self, Overflow};
use tilescope::transform::with_gradients;
use wasm_bindgen_test::wasm_bindgen_test;

/// A graph file of one op, whose operands are inputs of the same names and whose result is `y`.
fn one_op(op: &str, dtype: &str, shapes: &Value, attrs: &Value) -> String {
    let shapes = shapes.as_object().unwrap();
    let input = |(name, shape): (&String, &Value)| {
        let dtype = if name.starts_with("seed") { "uint32" } else { dtype };
        json!({ "name": name, "kind": "input", "dtype": dtype, "shape": shape })
    };
    let operands: BTreeMap<_, _> = shapes.keys().map(|name| (name, name)).collect();
    let file = json!({
        "format": "tilescope-graph",
        "version": 1,
        "tensors": shapes.iter().map(input).collect::<Vec<_>>(),
        "ops": [{ "op": op, "inputs": operands, "attrs": attrs, "outputs": ["y"] }],
        "outputs": ["y"],
    });
    file.to_string()
}

fn load(text: String) -> Ir {
    format::load(&Source::Text(text), &LoadOptions::default()).unwrap()
}

#[wasm_bindgen_test(unsupported = test)]
fn every_half_widens_exactly() {
    let halves: Vec<u16> = (0..=u16::MAX).collect();
    let mut floats = vec![0.0; halves.len()];
    float16::widen(&halves, &mut floats);
    for (half, float) in halves.into_iter().map(f16::from_bits).zip(floats) {
        assert!(float.to_bits() == half.to_f32().to_bits() || float.is_nan() && half.is_nan(), "{half}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn every_half_and_every_tie_narrows_as_the_half_crate_does() {
    let around = |bits: u16| {
        let (half, next) = (f16::from_bits(bits).to_f32(), f16::from_bits(bits.wrapping_add(1)).to_f32());
        let tie = if next.is_infinite() { 65520f32.copysign(next) } else { (half + next) / 2.0 };
        [half, tie.next_down(), tie, tie.next_up()]
    };
    let floats: Vec<f32> = (0..=u16::MAX).flat_map(around).collect();
    // Short blocks, since one value out of range sends its whole block down the slower path.
    for block in floats.chunks(19) {
        let mut halves = vec![0; block.len()];
        float16::narrow(block, &mut halves, Overflow::Infinity);
        for (&float, half) in block.iter().zip(halves) {
            assert!(
                half == f16::from_f32(float).to_bits() || float.is_nan() && f16::from_bits(half).is_nan(),
                "{float}"
            );
        }
    }
}

/// FNV-1a over the outputs of a run on seeded inputs.
fn digest(ir: &Ir, options: &Value) -> u32 {
    let inputs = ir.graph.inputs().zip(0..).map(|(id, seed)| {
        let (input, recipe) =
            (ir.graph.tensor(id), Recipe::Uniform { low: Some(0.5), high: Some(9.0), seed: Some(seed) });
        (input.name.clone(), recipe.generate(input.spec.clone()).unwrap())
    });
    let outputs = Session::new(ir, Options::from_json(options).unwrap()).unwrap().run(&inputs.collect()).unwrap();
    let bytes = outputs.values().flat_map(|output| output.bytes().iter());
    bytes.fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Other tests hold these results to references. The random ones are a promise to users; the others
/// may be pinned anew when an order of summation changes on purpose.
#[wasm_bindgen_test(unsupported = test)]
fn each_kernel_gives_the_same_bits_on_every_host() {
    let norm = json!({ "t": [3, 6, 37], "weight": [6], "bias": [6] });
    let (image, seed) = (json!({ "t": [2, 7, 33] }), json!({ "seed_tensor": [2] }));
    let matrices = json!({ "lhs": [2, 19, 45], "rhs": [45, 21] });
    let cases = [
        (
            "scaled_add",
            "float16",
            &json!({ "X": [301], "Y": [301] }),
            json!({ "a": 0.3, "b": -1.7 }),
            "accurate",
            0xe8248bbb,
        ),
        ("div", "float32", &json!({ "lhs": [9, 35], "rhs": [35] }), json!({}), "accurate", 0xb96e8e0a),
        ("mul", "int64", &json!({ "lhs": [9, 35], "rhs": [9, 1] }), json!({}), "accurate", 0xbb2b355f),
        ("cast", "float64", &image, json!({ "data_type": "float16" }), "accurate", 0x09996265),
        ("sum", "float32", &image, json!({ "axis": [0, 2] }), "accurate", 0xbf18511b),
        ("variance_to_inv_std_dev", "float32", &image, json!({ "eps": 1e-3 }), "accurate", 0xf46a101d),
        ("group_norm", "float32", &norm, json!({ "num_groups": 2 }), "accurate", 0xbce37864),
        ("layer_norm", "float16", &norm, json!({}), "popart", 0x7773c075),
        ("lrn", "float32", &image, json!({ "size": 4, "alpha": 0.5, "beta": 0.6 }), "accurate", 0x2274e0e4),
        ("lrn", "float16", &image, json!({ "size": 5 }), "popart", 0x136e9fcd),
        ("matmul", "float32", &matrices, json!({}), "accurate", 0x9f1ba30d),
        ("matmul", "float16", &matrices, json!({}), "accurate", 0x40f74168),
        ("random_uniform", "uint32", &seed, json!({ "shape": [1001] }), "accurate", 0x674a7a53),
        ("random_normal", "uint32", &seed, json!({ "shape": [1001] }), "accurate", 0x5bf03663),
    ];
    let changed = cases.iter().filter_map(|(op, dtype, shapes, attrs, numerics, pinned)| {
        let mut ir = load(one_op(op, dtype, shapes, attrs));
        if tilescope::ops::find(op).unwrap().differentiable && dtype.starts_with("float") {
            ir = with_gradients(&ir, "y", None).unwrap();
        }
        let found = digest(&ir, &json!({ "tiles": 7, "numerics": numerics }));
        (found != *pinned).then(|| format!("{op} of {dtype} gives {found:#010x}"))
    });
    assert_eq!(changed.collect::<Vec<_>>(), Vec::<String>::new());
}

#[wasm_bindgen_test(unsupported = test)]
fn a_tensor_of_2_to_the_33_elements_compiles_and_is_refused_a_run() {
    let (shape, elements) = ([1u64 << 17, 1 << 16], 1u64 << 33);
    let ir = load(one_op("scaled_add", "float32", &json!({ "X": shape, "Y": shape }), &json!({})));
    let session = Session::new(&ir, Options::default()).unwrap();
    assert!(session.profile().memory.total_bytes >= 2 * 4 * elements);
    let mapping = session.inspector().mapping("y").unwrap();
    assert_eq!(mapping.iter().flatten().map(|[begin, end]| end - begin).sum::<u64>(), elements);
    let owner = session.inspector().view("y").unwrap().owner(elements - 1);
    assert_eq!(mapping[owner as usize].last().unwrap()[1], elements);
    assert_eq!(session.check_runnable().unwrap_err().code, tilescope::Code::OutOfMemory);
}

#[cfg(target_arch = "wasm32")]
mod binding {
    use js_sys::{Array, Float32Array, JSON, Reflect};
    use tilescope::Code;
    use tilescope::wasm::{EngineIr, EngineSession, JsTensor};
    use wasm_bindgen::prelude::*;

    use super::*;

    fn field(object: &JsValue, key: &str) -> JsValue {
        Reflect::get(object, &key.into()).unwrap()
    }

    fn input(name: &str, values: &[f32]) -> JsTensor {
        let tensor = JSON::parse(&json!({ "name": name, "dtype": "float16", "shape": [2, 2] }).to_string()).unwrap();
        Reflect::set(&tensor, &"data".into(), &Float32Array::from(values)).unwrap();
        tensor.unchecked_into()
    }

    /// y = 2X + Y, with one row of X on each of two tiles.
    fn session() -> EngineSession {
        let file = one_op("scaled_add", "float16", &json!({ "X": [2, 2], "Y": [2, 2] }), &json!({ "a": 2 }));
        let options = json!({ "mappings": { "X": { "kind": "grid", "splits": [2, 1] } } }).to_string();
        let ir = EngineIr::load(&file.into(), &options, Vec::new(), Vec::new(), Vec::new()).unwrap();
        EngineSession::new(&ir, r#"{ "tiles": 2 }"#).unwrap()
    }

    fn run(session: &mut EngineSession, x: [f32; 4]) -> Vec<f32> {
        let outputs =
            session.start(vec![input("Y", &[0.5; 4]), input("X", &x)], false, Vec::new(), false, false).unwrap();
        while !session.advance(f64::INFINITY, 1.0).unwrap() {}
        field(&Array::from(&outputs.get(0)).get(1), "data").unchecked_into::<Float32Array>().to_vec()
    }

    #[wasm_bindgen_test]
    fn the_build_uses_simd() {
        assert!(
            std::hint::black_box(cfg!(target_feature = "simd128")),
            "RUSTFLAGS may have replaced .cargo/config.toml"
        );
    }

    #[wasm_bindgen_test]
    fn a_graph_file_runs_on_typed_arrays() {
        let mut session = session();
        assert_eq!(run(&mut session, [1.0, 2.0, -3.0, 4e4]), [2.5, 4.5, -5.5, f32::INFINITY]);
        assert_eq!(JSON::stringify(&session.mapping("X").unwrap()).unwrap(), "[[[0,2]],[[2,4]]]");
        assert_eq!(field(&session.profile().unwrap(), "fits"), true);
    }

    #[wasm_bindgen_test]
    fn a_refusal_is_an_error_with_a_code_and_a_place_and_harms_nothing() {
        let mut session = session();
        let thrown =
            JsValue::from(session.start(vec![input("X", &[0.0; 4])], false, Vec::new(), false, false).unwrap_err());
        assert!(thrown.is_instance_of::<js_sys::Error>());
        assert_eq!(field(&thrown, "name"), "TilescopeError");
        assert_eq!(field(&thrown, "code"), "invalid_input");
        assert_eq!(field(&field(&thrown, "place"), "tensor"), "Y");
        assert_eq!(run(&mut session, [0.0; 4]), [0.5; 4]);
    }

    #[wasm_bindgen_test]
    fn a_picture_is_image_data_in_a_browser_and_refused_elsewhere() {
        let mut session = session();
        run(&mut session, [0.0, 10.0, f32::NAN, f32::NEG_INFINITY]);
        let (red, blue, clear) = ([255, 0, 0, 255], [0, 0, 255, 255], [0; 4]);
        let window = json!({ "rowAxes": [0], "columnAxes": [1], "maxWidth": 8, "maxHeight": 8 });
        let palette = [red, blue].concat();
        for (tensor, show, pixels) in
            [("X", "owners", [red, red, blue, blue]), ("y", "values", [red, blue, clear, red])]
        {
            let query =
                json!({ "kind": "picture", "tensor": tensor, "window": window, "show": show, "palette": palette });
            let picture = session.inspect(&query.to_string());
            if field(&js_sys::global(), "process").is_undefined() {
                let image: web_sys::ImageData = picture.unwrap().dyn_into().unwrap();
                assert_eq!((image.width(), image.height(), image.data().0), (2, 2, pixels.concat()));
            } else {
                assert_eq!(picture.unwrap_err().0.code, Code::Unsupported);
            }
        }
    }
}
