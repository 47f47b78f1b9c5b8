//! An op from outside the engine, with a lowering and a vertex of its own, beside the built-in one.
//!
//! The built-in softmax works on any axis and any mapping, in several steps. This one gives each tile
//! whole rows, and so needs a single step. Run it with `cargo run --example own_op`.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::json;
use tilescope::format::{self, LoadOptions, Source};
use tilescope::graph::{Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference};
use tilescope::lower::Lowering;
use tilescope::profile::Profile;
use tilescope::recipe::Recipe;
use tilescope::session::{Options, Session};
use tilescope::tensor::{DType, HostTensor, Spec};
use tilescope::tile::{ComputeSet, Context, Dims, Layout, Placement, Target, Task, Vertex, View, even_cuts};
use tilescope::vertex::Rate;
use tilescope::{Code, Error, Result, ops};

static ROW_SOFTMAX: OpSchema = OpSchema {
    name: "row_softmax",
    summary: "The softmax of each row of a matrix.",
    operands: &[OperandSchema::required("t", "A float32 matrix.")],
    outputs: &[OutputSchema::new("row_softmax_out", "Rows that add up to 1.")],
    build: |_| Ok(Rc::new(RowSoftmax)),
    ..OpSchema::BLANK
};

struct RowSoftmax;

fn whole_rows(lowering: &mut Lowering, shape: &[u64]) -> Placement {
    let parts = shape[0].min(lowering.tile_count());
    let cuts = vec![even_cuts(shape[0], parts, 1), vec![0, shape[1]]];
    Placement::dense(shape, Layout::new(cuts, lowering.tiles().take(parts as usize).collect()))
}

impl Op for RowSoftmax {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        match &inputs[0] {
            t if t.dtype == DType::Float32 && t.rank() == 2 && t.elements() > 0 => Ok(vec![t.clone()]),
            t => Err(Error::new(Code::ShapeMismatch, format!("t must be a float32 matrix with elements, found {t}"))),
        }
    }

    /// An operand with no place yet is put where the work will be.
    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Placed(whole_rows(lowering, &inputs[0].shape)))
    }

    /// The builder adds an exchange if the operand lies elsewhere.
    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let work = whole_rows(lowering, inputs[0].shape());
        let results = vec![lowering.builder.variable("result", DType::Float32, &work)];
        lowering.builder.compute(ComputeSet::new("softmax", SoftmaxRows, work, &[inputs[0].clone()]), &results)?;
        Ok(results)
    }
}

struct SoftmaxRows;

impl Vertex for SoftmaxRows {
    fn name(&self) -> String {
        "softmax_rows<float32>".into()
    }

    /// Worker cycles for each element: the maximum, then subtracting, exp and the sum, then scaling.
    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        [0.5, 1.0 + 3.0 + 0.5, 1.0].map(|pass| Rate::elementwise(pass).cycles(target, boxes)).iter().sum()
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    /// `memory` is one tile's, and a region says where its operands lie in that.
    fn run(&self, memory: &mut [u8], task: &Task, _: &mut Context) {
        let floats: &mut [f32] = bytemuck::cast_slice_mut(memory);
        for region in &task.regions {
            for row in 0..region.size[0] {
                let places = |operand: usize| {
                    (0..region.size[1]).map(move |column| region.operands[operand].map.at(&[row, column]) as usize)
                };
                let largest = places(0).map(|at| floats[at]).fold(f32::NEG_INFINITY, f32::max);
                // `libm` gives the same bits on every host, which the platform's `exp` would not.
                places(0).zip(places(1)).for_each(|(from, to)| floats[to] = libm::expf(floats[from] - largest));
                let sum: f32 = places(1).map(|at| floats[at]).sum();
                places(1).for_each(|at| floats[at] /= sum);
            }
        }
    }
}

/// Runs a graph file of one op on 64 tiles.
fn measure(op: &str, attrs: serde_json::Value, x: &HostTensor) -> Result<(Vec<f64>, Profile)> {
    let file = json!({
        "format": "tilescope-graph",
        "version": 1,
        "tensors": [{ "name": "x", "kind": "input", "dtype": "float32", "shape": x.spec().shape, "mapping": { "kind": "linear" } }],
        "ops": [{ "op": op, "inputs": { "t": "x" }, "attrs": attrs, "outputs": ["y"] }],
        "outputs": ["y"],
    });
    let ir = format::load(&Source::Text(file.to_string()), &LoadOptions::default())?;
    let mut session = Session::new(&ir, Options { tiles: Some(64), ..Options::default() })?;
    let outputs = session.run(&BTreeMap::from([("x".to_owned(), x.clone())]))?;
    Ok((outputs["y"].to_array()?.into_iter().collect(), session.profile().clone()))
}

/// The largest difference between the results, and the profiles of the built-in op and of ours.
fn compare(shape: [u64; 2]) -> Result<(f64, [Profile; 2])> {
    ops::register(&ROW_SOFTMAX)?;
    let recipe = Recipe::Uniform { low: Some(-9.0), high: Some(9.0), seed: Some(1) };
    let x = recipe.generate(Spec::new(DType::Float32, shape))?;
    let (expected, built_in) = measure("softmax", json!({ "axis": 1 }), &x)?;
    let (found, own) = measure("row_softmax", json!({}), &x)?;
    let difference = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs());
    Ok((difference.max_by(f64::total_cmp).unwrap_or(0.0), [built_in, own]))
}

fn main() -> Result<()> {
    println!("shape        op            cycles   fullest tile   largest difference");
    for shape in [[500, 100], [4, 12_500]] {
        let (difference, profiles) = compare(shape)?;
        for Profile { ops, memory, .. } in profiles {
            let (shape, op) = (format!("{shape:?}"), &ops[0]);
            println!("{shape:<13}{:<12}{:>8}{:>15}   {difference:.1e}", op.op, op.cycles, memory.max_tile_bytes);
        }
    }
    Ok(())
}

#[test]
fn one_step_wins_on_many_short_rows() {
    let (difference, [built_in, own]) = compare([500, 100]).unwrap();
    assert!(difference < 1e-6, "{difference}");
    assert!(own.ops[0].cycles < built_in.ops[0].cycles);
}

#[test]
fn whole_rows_lose_on_a_few_long_ones() {
    let (difference, [built_in, own]) = compare([4, 12_500]).unwrap();
    assert!(difference < 1e-6, "{difference}");
    assert!(own.ops[0].cycles > built_in.ops[0].cycles);
    assert!(own.memory.max_tile_bytes > 5 * built_in.memory.max_tile_bytes);
}

#[test]
fn a_name_cannot_be_taken_twice() {
    static RIVAL: OpSchema = OpSchema { name: "softmax", outputs: ROW_SOFTMAX.outputs, ..OpSchema::BLANK };
    assert!(ops::register(&RIVAL).unwrap_err().message.contains("\"softmax\" already"));
}
