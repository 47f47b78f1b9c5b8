//! Runs folders in ONNX's test layout natively, with the verifier on.
//!
//! `ONNX_CASES` names a case or a folder of cases; without it nothing runs. `ONNX_FILTER` keeps the
//! cases whose name holds one of its comma-separated words, or whose ops include one. `ONNX_TILES`
//! lists tile counts.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, panic};

use serde_json::Value;
use tilescope::format::{self, LoadOptions, Source};
use tilescope::session::{Options, Session};
use tilescope::tensor::HostTensor;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn numbered(folder: &Path, name: impl Fn(usize) -> String) -> impl Iterator<Item = PathBuf> {
    (0..).map(move |number| folder.join(name(number))).take_while(|path| path.exists())
}

fn tensors(data_set: &Path, role: &str) -> Outcome<Vec<HostTensor>> {
    let files = numbered(data_set, |number| format!("{role}_{number}.pb"));
    files.map(|file| Ok(format::read_tensor(&fs::read(file)?.into())?)).collect()
}

fn compare(name: &str, got: &HostTensor, expected: &HostTensor, [rtol, atol]: [f64; 2]) -> Outcome<()> {
    if got.spec() != expected.spec() {
        return Err(format!("{name} is {}, expected {}", got.spec(), expected.spec()).into());
    }
    let is_close = |got: f64, wanted: f64| match wanted.is_finite() {
        true => (got - wanted).abs() <= atol + rtol * wanted.abs(),
        false => got == wanted || (got.is_nan() && wanted.is_nan()),
    };
    let mut wrong =
        got.values().zip(expected.values()).enumerate().filter(|&(_, (got, wanted))| !is_close(got, wanted));
    let Some((index, (got, wanted))) = wrong.next() else { return Ok(()) };
    Err(format!("{name}[{index}] is {got}, expected {wanted}, and {} more differ", wrong.count()).into())
}

/// Gives the time of each stage.
fn check(case: &Path, tiles: u32, tolerance: [f64; 2]) -> Outcome<String> {
    let source = Source::Bytes(fs::read(case.join("model.onnx"))?.into());
    let description = format::describe(&source)?;
    let mut times = None;
    for data_set in numbered(case, |number| format!("test_data_set_{number}")) {
        let (mut options, mut inputs) = (LoadOptions::default(), BTreeMap::new());
        for file in &description.external_files {
            options.external_data.insert(file.clone(), fs::read(case.join(file))?.into());
        }
        for (input, tensor) in description.inputs.iter().zip(tensors(&data_set, "input")?) {
            options.shapes.insert(input.name.clone(), tensor.spec().shape.clone());
            if input.decides_shape { &mut options.constants } else { &mut inputs }.insert(input.name.clone(), tensor);
        }
        let start = Instant::now();
        let ir = format::load(&source, &options)?;
        let loaded = Instant::now();
        let options = Options { tiles: Some(tiles), allow_out_of_memory: Some(true), ..Options::default() };
        let mut session = Session::new(&ir, options)?;
        let compiled = Instant::now();
        let results = session.run(&inputs)?;
        let (ops, steps, fits) = (ir.graph.nodes().len(), session.profile().step_count, session.profile().fits);
        let [load, compile, run] = [loaded - start, compiled - loaded, compiled.elapsed()];
        times = Some(format!(
            "{ops} ops, {steps} steps, fits {fits}; load {load:.0?}, compile {compile:.0?}, run {run:.0?}"
        ));
        let expected = tensors(&data_set, "output")?;
        if expected.len() != results.len() {
            return Err("it needs one file for each output".into());
        }
        for (&output, expected) in ir.graph.outputs().iter().zip(&expected) {
            let name = &ir.graph.tensor(output).name;
            compare(name, &results[name], expected, tolerance)?;
        }
    }
    Ok(times.ok_or("it has no data set")?)
}

#[test]
fn the_cases_in_the_named_folder_pass() {
    let Ok(folder) = env::var("ONNX_CASES").map(PathBuf::from) else { return };
    let list = |name, default: &str| {
        Vec::from_iter(env::var(name).as_deref().unwrap_or(default).split(',').map(str::to_owned))
    };
    let (words, tile_counts) = (list("ONNX_FILTER", ""), list("ONNX_TILES", "7"));
    let mut cases: Vec<PathBuf> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.push(folder);
    cases.retain(|case| case.join("model.onnx").exists());
    cases.sort();
    let index = fs::read(cases[0].with_file_name("index.json")).map(|text| serde_json::from_slice(&text).unwrap());
    let index: Value = index.unwrap_or_default();

    let (mut passed, mut failed) = (0, 0);
    for case in &cases {
        let name = case.file_name().unwrap().to_str().unwrap();
        let entries = [&index["cases"][name], &index[name], &index];
        let has_op =
            |word: &str| entries[..2].iter().filter_map(|entry| entry["ops"].as_array()).flatten().any(|op| op == word);
        if !words.iter().any(|word| name.contains(word) || has_op(word)) {
            continue;
        }
        let tolerance = [("rtol", 1e-3), ("atol", 1e-7)]
            .map(|(key, default)| entries.iter().find_map(|entry| entry[key].as_f64()).unwrap_or(default));
        for tiles in tile_counts.iter().map(|count| count.parse().unwrap()) {
            match panic::catch_unwind(|| check(case, tiles, tolerance)).unwrap_or_else(|_| Err("it panicked".into())) {
                Ok(times) => {
                    passed += 1;
                    if env::var("ONNX_TIMES").is_ok() {
                        println!("pass {name} on {tiles}: {times}");
                    }
                }
                Err(error) => {
                    failed += 1;
                    println!("FAIL {name} on {tiles}: {error}");
                }
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    assert!(passed > 0 && failed == 0);
}
