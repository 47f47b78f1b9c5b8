use ndarray::{Dimension, IxDyn, indices};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::json;
use tilescope::tensor::DType;

use super::{assert_refused, run_on_ones};
use crate::cases::Case;
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::values::{FLOATS, check_values};

/// Axes 0 and 1 are those of the ellipsis, and the letters of the others are in alphabetical order.
const LETTERS: [char; 6] = ['.', '.', 'B', 'a', 'i', 'j'];

fn spell(term: &[usize], has_ellipsis: bool) -> String {
    let letters: String = term.iter().filter(|&&axis| axis >= 2).map(|&axis| LETTERS[axis]).collect();
    if has_ellipsis { format!("... {letters}") } else { letters }
}

pub fn einsum(rng: &mut Rng, _: DType) -> Case {
    let (sizes, has_ellipsis) = (LETTERS.map(|_| rng.random_range(1..=3usize)), rng.random_bool(0.4));
    let mut terms = Vec::new();
    let mut operands = Vec::new();
    for name in &["ts#0", "ts#1", "ts#2"][..rng.random_range(1..=3)] {
        let mut term: Vec<usize> = (if has_ellipsis { rng.random_range(0..=2) } else { 2 }..2).collect();
        term.extend((0..rng.random_range(0..=3)).map(|_| rng.random_range(2..LETTERS.len())));
        let broadcast = rng.random_range(0..2 * LETTERS.len());
        let shape: Vec<usize> = term.iter().map(|&axis| if axis == broadcast { 1 } else { sizes[axis] }).collect();
        operands.push((*name, uniform(rng, &shape, -1.0, 1.0)));
        terms.push(term);
    }
    let uses = |axis: usize| terms.concat().iter().filter(|&&other| other == axis).count();
    let mut equation = terms.iter().map(|term| spell(term, has_ellipsis)).collect::<Vec<_>>().join(",");
    let mut result: Vec<usize> = (0..2).filter(|&axis| uses(axis) > 0).collect();
    if rng.random_bool(0.3) {
        result.extend((2..LETTERS.len()).filter(|&axis| uses(axis) == 1));
    } else {
        let mut kept: Vec<usize> = (2..LETTERS.len()).filter(|&axis| uses(axis) > 0 && rng.random_bool(0.6)).collect();
        kept.shuffle(rng);
        equation += &format!("->{}", spell(&kept, has_ellipsis));
        result.extend(kept);
    }
    Case::new("einsum", json!({ "equation": equation }), operands, move |x| {
        let mut sizes = [1; LETTERS.len()];
        for (term, x) in terms.iter().zip(x) {
            term.iter().zip(x.shape()).for_each(|(&axis, &size)| sizes[axis] = size.max(sizes[axis]));
        }
        let mut sums = Array::zeros(result.iter().map(|&axis| sizes[axis]).collect::<Vec<_>>());
        for at in indices(IxDyn(&sizes)) {
            let index = |term: &[usize], x: &Array| -> Vec<usize> {
                term.iter().zip(x.shape()).map(|(&axis, size)| at.slice()[axis] % size).collect()
            };
            let into = index(&result, &sums);
            sums[&into[..]] += terms.iter().zip(x).map(|(term, x)| x[&index(term, x)[..]]).product::<f64>();
        }
        sums
    })
}

#[test]
fn any_equation_matches_the_sum_over_all_indices() {
    check_values(&[einsum], 300, "accurate", FLOATS, 1.0);
    check_gradients(&[einsum], 100, "accurate", &[DType::Float32, DType::Float64]);
}

#[test]
fn empty_axes_sum_to_zero_and_wrong_equations_are_refused() {
    let found = run_on_ones("einsum", &[&[2, 0], &[0, 0]], json!({ "equation": "ij,jj->i" })).unwrap();
    assert_eq!(found, array(&[2], &[0.0; 2]));
    for (equation, words) in [
        ("ij", "terms for 1 tensors, found 2"),
        ("ijk,jk", "names 3 axes of tensor 0, which has 2"),
        ("ij,ik", "axis i has size 2, but 3 in tensor 1"),
        ("ij,jk->ii", "axis i twice"),
        ("ij,jk->z", "axis z is in no operand"),
        ("...i...,jk", "found '.'"),
        ("iж,jk", "found 'ж'"),
    ] {
        assert_refused("einsum", &[&[2, 3], &[3, 4]], json!({ "equation": equation }), words);
    }
}
