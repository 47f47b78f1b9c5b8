//! The ops that choose, move, rank and reduce elements.

mod costs;
mod edges;
mod lines;
mod lookups;
mod moves;
mod refusals;

use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::Value;
use tilescope::tensor::{DType, HostTensor};

use crate::cases::any_shape;
use crate::harness::*;

/// A shape, and one of its axes both as an index and as users may write it.
fn shape_and_axis(rng: &mut Rng) -> (Vec<usize>, usize, i64) {
    let shape = any_shape(rng, 1..=4);
    let axis = rng.random_range(0..shape.len());
    let written = axis as i64 - pick(rng, &[0, shape.len() as i64]);
    (shape, axis, written)
}

fn with_size(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    let mut shape = shape.to_vec();
    shape[axis] = size;
    shape
}

/// Values that differ in every float type, so that no gradient meets a tie.
fn distinct(rng: &mut Rng, shape: &[usize]) -> Array {
    let count = shape.iter().product::<usize>() as u16;
    let magnitude = |number: u16| half::f16::from_bits(0x4000 - number / 2).to_f64();
    let mut values: Vec<f64> =
        (0..count).map(|number| magnitude(number) * [1.0, -1.0][usize::from(number % 2)]).collect();
    values.shuffle(rng);
    array(shape, &values)
}

fn vector(dtype: DType, values: &[f64]) -> HostTensor {
    tensor(dtype, &array(&[values.len()], values))
}

/// One op's outputs, which must be the same bits on one tile and on many, however the operands lie.
fn run(op: &str, operands: &[HostTensor], attributes: Value) -> Vec<HostTensor> {
    let results = [1, 5, 1472].map(|tiles| {
        let mut model = Model::default();
        let mut handles = Vec::new();
        for (number, operand) in operands.iter().enumerate() {
            handles.push(model.declare(&format!("x{number}"), operand.spec().dtype, &operand.spec().shape));
            model.inputs.insert(format!("x{number}"), operand.clone());
        }
        let outputs = model.try_op(op, &handles, attributes.clone()).unwrap();
        let names: Vec<String> = outputs.into_iter().map(|output| model.output(output)).collect();
        model.map_at_random(&mut rng(tiles.into()), tiles);
        let found = model.session(on_tiles(tiles)).run(&model.inputs).unwrap();
        names.iter().map(|name| found[name].clone()).collect::<Vec<_>>()
    });
    assert!(results.iter().all(|result| *result == results[0]), "{op} {attributes} depends on the tiles");
    results[0].clone()
}
