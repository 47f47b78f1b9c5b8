//! Each fault in a file's graphs and streams is reported once, with its place.

use serde_json::{Value, json};
use tilescope::Code;
use tilescope::format::{Source, validate};

fn file() -> Value {
    let vector = |name: &str, kind: &str| json!({ "name": name, "kind": kind, "dtype": "float32", "shape": [2] });
    json!({
        "format": "tilescope-graph",
        "version": 1,
        "tensors": [vector("w", "variable"), { "name": "c", "kind": "constant", "dtype": "float32", "shape": [2], "data": [1, 2] }],
        "ops": [{ "op": "repeat", "inputs": { "inputs": ["w"] }, "attrs": { "graph": "step", "repeat_count": 2 } }],
        "outputs": [],
        "streams": [vector("in", "h2d"), vector("out", "d2h")],
        "graphs": [{
            "name": "step",
            "tensors": [{ "name": "t", "kind": "input", "dtype": "float32", "shape": [2], "by_ref": true }],
            "ops": [
                { "op": "host_load", "attrs": { "stream": "in" }, "outputs": ["x"] },
                { "op": "add_", "inputs": { "lhs": "t", "rhs": "x" }, "outputs": ["sum"] },
                { "op": "host_store", "inputs": { "t": "sum" }, "attrs": { "stream": "out" } },
            ],
            "outputs": ["sum"],
        }],
    })
}

#[test]
fn a_fault_is_one_problem_at_its_path() {
    let checked = validate(&Source::Text(file().to_string()));
    assert_eq!((checked.problems, checked.graphs[0].ops[1].name.as_str()), (Vec::new(), "step/add_"));
    let call = json!({ "op": "call", "inputs": { "inputs": ["t"] }, "attrs": { "graph": "step" } });
    let faults = [
        ("/ops/0/attrs/graph", json!("stop"), Code::InvalidGraph, "ops[0]", "no graph is named \"stop\""),
        ("/ops/0/attrs/repeat_count", json!(-1), Code::InvalidAttribute, "ops[0]", "found -1"),
        ("/ops/0/inputs/inputs", json!([]), Code::InvalidGraph, "ops[0]", "expected 1 inputs, found 0"),
        ("/ops/0/inputs/inputs", json!(["c"]), Code::InvalidGraph, "ops[0]", "\"c\" is a constant"),
        ("/ops/0/inputs/inputs", json!(["sum"]), Code::NotInGraph, "ops[0]", "another graph"),
        ("/tensors/0/shape", json!([3]), Code::ShapeMismatch, "ops[0]", "input \"t\" must be float32[2]"),
        ("/graphs/0/outputs", json!(["sum", "x"]), Code::InvalidGraph, "ops[0]", "2 outputs and 1 inputs"),
        ("/graphs/0/outputs", json!(["none"]), Code::UnknownTensor, "graphs[0].outputs[0]", "\"none\""),
        ("/graphs/0/ops/1/inputs/rhs", json!("c"), Code::NotInGraph, "graphs[0].ops[1]", "\"c\""),
        ("/graphs/0/ops/2", call, Code::InvalidGraph, "graphs[0]", "calls itself"),
        ("/graphs/0/ops/0/attrs/stream", json!("out"), Code::InvalidGraph, "graphs[0].ops[0]", "an h2d stream"),
        ("/graphs/0/tensors/0/kind", json!("variable"), Code::InvalidGraph, "graphs[0].tensors[0]", "main graph"),
        ("/streams/1/dtype", json!("int32"), Code::TypeMismatch, "graphs[0].ops[2]", "stream \"out\""),
        ("/tensors/1/name", json!("in"), Code::InvalidGraph, "tensors[1]", "a stream of this name"),
        ("/graphs", json!({ "step": {} }), Code::InvalidFile, "graphs", "a list"),
    ];
    for (pointer, value, code, path, words) in faults {
        let mut file = file();
        *file.pointer_mut(pointer).unwrap() = value;
        let problems = validate(&Source::Text(file.to_string())).problems;
        let [problem] = &problems[..] else { panic!("{pointer}: {problems:?}") };
        let is_expected = problem.code == code && problem.place.path.as_deref() == Some(path);
        assert!(is_expected && problem.message.contains(words), "{pointer}: {problem:?}");
    }
}
