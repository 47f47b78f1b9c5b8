//! Distribution, independence and determinism of the random ops.
//!
//! The statistical bounds sit at four to five standard errors, and the seeds are fixed.

use serde_json::{Value, json};
use tilescope::tensor::DType;

use crate::harness::*;
use crate::values::{TILE_COUNTS, seeds};

const COUNT: usize = 200_000;

fn model(op: &str, seed: [u32; 2], attributes: Value) -> (Model, String) {
    let mut model = Model::default();
    let seed = model.input("seed", DType::Uint32, &array(&[2], &seed.map(f64::from)));
    let samples = model.op(op, &[seed], attributes);
    let name = model.output(samples);
    (model, name)
}

fn draw(op: &str, seed: [u32; 2], mut attributes: Value) -> Vec<f64> {
    attributes["shape"] = json!([COUNT]);
    let (model, name) = model(op, seed, attributes);
    model.run(json!({}))[&name].iter().copied().collect()
}

/// The Kolmogorov–Smirnov statistic, scaled so that 2.3 has a chance of 5 in 100,000.
fn distance(samples: &[f64], cdf: impl Fn(f64) -> f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let count = sorted.len() as f64;
    let gaps = sorted.iter().enumerate().map(|(rank, &sample)| (cdf(sample) - (rank as f64 + 0.5) / count).abs());
    gaps.fold(0.0, f64::max) * count.sqrt()
}

fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / 2f64.sqrt())
}

/// Pearson's χ² of pairs from [0, 1) on an 8 × 8 grid. With 63 degrees of freedom, 120 has a chance of 2 in 100,000.
fn dependence(first: &[f64], second: &[f64]) -> f64 {
    let mut cells = [0.0; 64];
    first.iter().zip(second).for_each(|(a, b)| cells[(a * 8.0) as usize * 8 + (b * 8.0) as usize] += 1.0);
    let expected = cells.iter().sum::<f64>() / 64.0;
    cells.iter().map(|count| (count - expected).powi(2) / expected).sum()
}

#[test]
fn samples_have_their_distribution() {
    let uniform = draw("random_uniform", [1, 2], json!({ "low": -3, "high": 5 }));
    assert!(distance(&uniform, |x| (x + 3.0) / 8.0) < 2.3);
    assert!(distance(&uniform, |x| (x + 3.0) / 8.1) > 2.3, "the test must notice a wrong bound");

    let normal = draw("random_normal", [3, 4], json!({ "mean": 10, "std": 2 }));
    assert!(distance(&normal, |x| normal_cdf((x - 10.0) / 2.0)) < 2.3);
    let beyond_three_sigma = normal.iter().filter(|&&x| (x - 10.0).abs() > 6.0).count() as f64;
    let expected = 2.0 * normal_cdf(-3.0) * COUNT as f64;
    assert!((beyond_three_sigma - expected).abs() < 4.5 * expected.sqrt());

    let dice = draw("random_uniform", [5, 6], json!({ "low": -2, "high": 3, "dtype": "int32" }));
    for face in -2..=3 {
        let share = dice.iter().filter(|&&value| value == f64::from(face)).count() as f64 / COUNT as f64;
        assert!((share - 1.0 / 6.0).abs() < 0.004, "{face} has a share of {share}");
    }
}

#[test]
fn samples_are_independent_across_lags_seeds_and_ops() {
    let uniform = |seed| draw("random_uniform", seed, json!({}));
    let normal: Vec<f64> = draw("random_normal", [0, 0], json!({})).into_iter().map(normal_cdf).collect();
    let base = uniform([0, 0]);
    // These lags pair words of one block, lanes of one vector, and the starts of tiles.
    for lag in [1, 2, 3, 4, 16, 136, 1024] {
        assert!(dependence(&base, &base[lag..]) < 120.0, "uniform at lag {lag}");
        assert!(dependence(&normal, &normal[lag..]) < 120.0, "normal at lag {lag}");
    }
    for other in [uniform([0, 1]), uniform([1, 0]), normal] {
        assert!(dependence(&base, &other) < 120.0);
    }
    assert!(dependence(&base, &base) > 120.0, "the test must notice dependence");
}

#[test]
fn values_do_not_depend_on_tiles_mapping_or_numerics() {
    for seed in seeds(60) {
        let rng = &mut rng(seed);
        let attributes = json!({ "shape": pick(rng, &[vec![7, 5, 33], vec![3001], vec![600, 3], vec![]]), "dtype": pick(rng, &["float16", "float32"]) });
        let (mut model, name) = model(pick(rng, &["random_uniform", "random_normal"]), [seed as u32, 9], attributes);
        let expected = model.run(on_tiles(1));
        let (tiles, samples) = (pick(rng, &TILE_COUNTS), model.ir.graph.find(&name).unwrap());
        model.map_at_random(rng, tiles);
        if let Some(mapping) = any_mapping(rng, &shape_of(&expected[&name]), tiles) {
            model.ir.graph.set_mapping(samples, mapping).unwrap();
        }
        assert_eq!(
            model.run(json!({ "tiles": tiles, "numerics": pick(rng, &["accurate", "popart"]) })),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn every_float_type_rounds_the_same_draws() {
    for op in ["random_uniform", "random_normal"] {
        let [half, single, double] =
            ["float16", "float32", "float64"].map(|dtype| draw(op, [8, 8], json!({ "dtype": dtype })));
        assert_eq!(single, double);
        assert_eq!(half, single.iter().map(|&value| DType::Float16.round(value)).collect::<Vec<_>>());
    }
}

#[test]
fn uniform_samples_stay_within_their_bounds_after_rounding() {
    for (dtype, low, high) in [
        ("float16", 0.1, 0.3),
        ("float16", -0.3, -0.1),
        ("float16", -1e-9, 1e-7),
        ("float32", 0.7, 0.700001),
        ("float32", -3e38, 3e38),
        ("float64", 1e9 + 1.0, 1e9 + 2.0),
        ("float64", -1.7e308, 1.7e308),
    ] {
        let samples = draw("random_uniform", [1, 1], json!({ "low": low, "high": high, "dtype": dtype }));
        assert!(samples.iter().all(|sample| (low..=high).contains(sample)), "{dtype} from {low} to {high}");
        assert!(samples.iter().any(|&sample| sample != samples[0]));
    }
}

/// The words are Random123's known answer for a counter and a key of zeros.
#[test]
fn the_uniform_stream_is_philox_in_order() {
    let words: [u32; 4] = [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8];
    assert_eq!(
        draw("random_uniform", [0, 0], json!({}))[..4],
        words.map(|word| f64::from(word >> 8) / f64::from(1 << 24))
    );
}

#[test]
fn split_seeds_keep_the_first_word_and_differ_in_the_second() {
    let mut model = Model::default();
    let seed = model.input("seed", DType::Uint32, &array(&[2], &[77.0, 5.0]));
    for child in model.try_op("split_random_seed", &[seed], json!({ "n": 40 })).unwrap() {
        model.output(child);
    }
    let children = model.run(on_tiles(7));
    assert_eq!(children, model.run(on_tiles(1)));
    assert!(children.values().all(|child| child[0] == 77.0));
    let second_words: std::collections::HashSet<u32> =
        children.values().map(|child| child[1] as u32).chain([5]).collect();
    assert_eq!(second_words.len(), 41);
}
