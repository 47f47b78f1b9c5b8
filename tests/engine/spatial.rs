//! Convolution and pooling against loops over their definitions.

use ndarray::{Dimension, IxDyn};
use rand::RngExt;
use serde_json::{Value, json};
use tilescope::Code;
use tilescope::tensor::DType;

use crate::cases::Case;
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::values::{FLOATS, TILE_COUNTS, check_values, seeds};

#[derive(Clone, Copy, Debug)]
struct Axis {
    size: i64,
    taps: i64,
    stride: i64,
    dilation: i64,
    before: i64,
    after: i64,
}

impl Axis {
    fn span(&self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }

    fn outputs(&self, rounds_up: bool) -> i64 {
        let last_start = self.before + self.size + self.after - self.span();
        let starts = (0..).map(|position| position * self.stride);
        let hangs_over = |start: i64| rounds_up && start < last_start + self.stride && start < self.before + self.size;
        starts.take_while(|&start| start <= last_start || hangs_over(start)).count() as i64
    }
}

/// Padding is shorter than the window, as pooling needs.
fn any_field(rng: &mut Rng) -> Vec<Axis> {
    let rank = pick(rng, &[1, 2, 2, 3]);
    let axis = |_| {
        let (taps, dilation) = (rng.random_range(1..=[5, 3, 2][rank - 1]), pick(rng, &[1, 1, 2]));
        let size = (taps - 1) * dilation + rng.random_range(dilation..=[30, 8, 3][rank - 1]);
        let [before, after] = [0; 2].map(|_| rng.random_range(0..taps));
        Axis { size, taps, stride: pick(rng, &[1, 1, 2, 3]), dilation, before, after }
    };
    (0..rank).map(axis).collect()
}

fn attributes(field: &[Axis]) -> Value {
    let each = |part: fn(&Axis) -> i64| field.iter().map(part).collect::<Vec<_>>();
    let padding = [each(|axis| axis.before), each(|axis| axis.after)].concat();
    json!({ "stride": each(|axis| axis.stride), "dilation": each(|axis| axis.dilation), "padding": padding })
}

fn shape(leading: [usize; 2], field: &[Axis], size: impl Fn(&Axis) -> i64) -> Vec<usize> {
    leading.into_iter().chain(field.iter().map(|axis| size(axis) as usize)).collect()
}

/// Each tap of the window at a position, with the place that it reads. That may lie outside the field.
fn window(field: &[Axis], position: &[usize]) -> Vec<(Vec<usize>, Vec<i64>)> {
    let place = |tap: &[usize]| {
        let along = field.iter().zip(position).zip(tap);
        along.map(|((axis, &at), &tap)| at as i64 * axis.stride + tap as i64 * axis.dilation - axis.before).collect()
    };
    let taps = ndarray::indices(&shape([0; 2], field, |axis| axis.taps)[2..]);
    taps.into_iter().map(|tap| (tap.slice().to_vec(), place(tap.slice()))).collect()
}

fn index(leading: [usize; 2], field: &[Axis], place: &[i64]) -> Option<IxDyn> {
    let is_inside = field.iter().zip(place).all(|(axis, at)| (0..axis.size).contains(at));
    is_inside.then(|| IxDyn(&leading.into_iter().chain(place.iter().map(|&at| at as usize)).collect::<Vec<_>>()))
}

/// Visits the elements of the wide field, the weights and the narrow field that one product joins.
fn for_each_product(
    field: &[Axis],
    narrow: &[usize],
    weight: &[usize],
    groups: usize,
    mut visit: impl FnMut(IxDyn, IxDyn, &IxDyn),
) {
    for at in ndarray::indices(narrow) {
        let first_channel = at[1] / (weight[0] / groups) * weight[1];
        for (tap, place) in window(field, &at.slice()[2..]) {
            for channel in 0..weight[1] {
                if let Some(wide) = index([at[0], first_channel + channel], field, &place) {
                    visit(wide, IxDyn(&[&[at[1], channel], &tap[..]].concat()), &at);
                }
            }
        }
    }
}

fn convolution(rng: &mut Rng, is_transposed: bool) -> Case {
    let (field, samples, groups) = (any_field(rng), rng.random_range(1..=2), pick(rng, &[1, 1, 2, 5]));
    let [inner, columns] = [0; 2].map(|_| pick(rng, if groups == 1 { &[1, 3, 8, 18] } else { &[1, 1, 2, 3] }));
    let wide = shape([samples, groups * inner], &field, |axis| axis.size);
    let narrow = shape([samples, groups * columns], &field, |axis| axis.outputs(false));
    let kernel = shape([groups * columns, inner], &field, |axis| axis.taps);
    let mut attributes = attributes(&field);
    attributes["groups"] = groups.into();
    if is_transposed {
        let unread = |axis: &Axis| (axis.before + axis.size + axis.after - axis.span()) % axis.stride;
        attributes["output_padding"] = field.iter().map(unread).collect();
    }
    let t = uniform(rng, if is_transposed { &narrow } else { &wide }, -1.0, 1.0);
    let operands = vec![("t", t), ("weight", uniform(rng, &kernel, -1.0, 1.0))];
    Case::new(if is_transposed { "conv_transpose" } else { "conv" }, attributes, operands, move |x| {
        let mut result = Array::zeros(&if is_transposed { &wide } else { &narrow }[..]);
        for_each_product(&field, &narrow, &kernel, groups, |wide, weight, narrow| {
            let (from, to) = if is_transposed { (narrow, &wide) } else { (&wide, narrow) };
            result[to] += x[0][from] * x[1][weight];
        });
        result
    })
}

fn conv(rng: &mut Rng, _: DType) -> Case {
    convolution(rng, false)
}

fn conv_transpose(rng: &mut Rng, _: DType) -> Case {
    convolution(rng, true)
}

fn pooling(rng: &mut Rng, op: &'static str) -> Case {
    let (field, leading) = (any_field(rng), [rng.random_range(1..=2), pick(rng, &[1, 2, 3])]);
    let (rounds_up, counts_padding) = (rng.random_bool(0.4), rng.random_bool(0.5));
    let mut attributes = attributes(&field);
    attributes["kernel_size"] = field.iter().map(|axis| axis.taps).collect();
    attributes["ceil_mode"] = rounds_up.into();
    if op == "average_pool" {
        attributes["count_include_pad"] = counts_padding.into();
    }
    let input = shape(leading, &field, |axis| axis.size);
    // Values are exact in float16, and equal only if they are far apart; but indices must settle ties.
    let distinct = if op == "max_pool_indices" { 5 } else { 1021 };
    let offset = rng.random_range(0..distinct);
    let values = (0..input.iter().product()).map(|at: usize| ((at * 397 + offset) % distinct) as f64 / 512.0 - 1.5);
    let t = array(&input, &values.collect::<Vec<_>>());
    Case::new(op, attributes, vec![("t", t)], move |x| {
        Array::from_shape_fn(shape(leading, &field, |axis| axis.outputs(rounds_up)), |at| {
            let places: Vec<_> = window(&field, &at.slice()[2..]).into_iter().map(|(_, place)| place).collect();
            let inside: Vec<IxDyn> = places.iter().filter_map(|place| index([at[0], at[1]], &field, place)).collect();
            if op == "average_pool" {
                let is_padded =
                    |place: &&Vec<i64>| field.iter().zip(*place).all(|(axis, &at)| at < axis.size + axis.after);
                let count = if counts_padding { places.iter().filter(is_padded).count() } else { inside.len() };
                return inside.iter().map(|at| x[0][at]).sum::<f64>() / count as f64;
            }
            let first = inside.iter().reduce(|best, at| if x[0][at] > x[0][best] { at } else { best }).unwrap();
            let flat = first.slice().iter().zip(&input).fold(0, |flat, (at, size)| flat * size + at);
            if op == "max_pool" { x[0][first] } else { flat as f64 }
        })
    })
}

fn max_pool(rng: &mut Rng, _: DType) -> Case {
    pooling(rng, "max_pool")
}

fn average_pool(rng: &mut Rng, _: DType) -> Case {
    pooling(rng, "average_pool")
}

pub const FAMILIES: &[crate::cases::Family] = &[conv, conv_transpose, max_pool, average_pool];

#[test]
fn values_do_not_depend_on_tiles_or_mappings() {
    check_values(FAMILIES, 240, "accurate", FLOATS, 1.0);
}

#[test]
fn indices_point_at_the_first_largest_element() {
    check_values(&[|rng, _| pooling(rng, "max_pool_indices")], 40, "accurate", FLOATS, 0.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(FAMILIES, 100, "accurate", FLOATS);
}

#[test]
fn every_pinned_plan_gives_the_convolution() {
    for seed in seeds(60) {
        let rng = &mut rng(seed);
        let case = conv(rng, DType::Float32);
        let built = case.build(rng, DType::Float32);
        let (weight, expected) = (built.values[1].shape(), (case.reference)(&built.values).remove(0));
        let groups = case.attributes["groups"].as_u64().unwrap() as usize;
        let mut split = |most: usize| rng.random_range(1..=most);
        let plan = json!({
            "batch": split(groups.min(2)),
            "rows": split((expected.len() / weight[0]).min(6)),
            "inner": split(weight[1..].iter().product::<usize>().min(6)),
            "serial": split((weight[0] / groups).min(4)),
        });
        let found = built.model.run(json!({ "tiles": 72, "plans": { "conv": plan } }));
        assert_close(&found[&built.outputs[0]], &expected, tolerance(DType::Float32), &format!("seed {seed}: {plan}"));
    }
}

fn image_conv(channels: u64, size: u64) -> Model {
    let mut model = Model::default();
    let t = model.declare("t", DType::Float32, &[1, channels, size, size]);
    let weight = model.declare("weight", DType::Float32, &[channels, channels, 3, 3]);
    let result = model.op("conv", &[t, weight], json!({ "padding": 1 }));
    model.output(result);
    model
}

#[test]
fn a_tile_fetches_what_its_windows_share_once() {
    let plan = json!({ "rows": 4, "inner": 1, "columns": 1 });
    let session = image_conv(8, 32).session(json!({ "tiles": 4, "plans": { "conv": plan } }));
    // Each quarter needs a border of 16 + 16 + 1 positions, and the three quarters of the weights that it lacks.
    assert_eq!(session.profile().exchange_bytes, 4 * (33 * 8 + 8 * 8 * 9 * 3 / 4) * 4);
}

#[test]
fn a_tight_memory_proportion_makes_passes() {
    let [roomy, tight] = [0.6, 0.15].map(|proportion| {
        image_conv(256, 28).session(json!({ "tiles": 64, "availableMemoryProportion": proportion })).profile().clone()
    });
    assert!(tight.ops[0].plan.unwrap().serial > roomy.ops[0].plan.unwrap().serial);
    assert!(tight.memory.max_tile_bytes < roomy.memory.max_tile_bytes);
}

#[test]
fn padding_never_wins_a_pool_of_the_least_integers() {
    for tiles in TILE_COUNTS {
        let mut model = Model::default();
        let t = model.input("t", DType::Int8, &array(&[1, 1, 3], &[-128.0, -128.0, -5.0]));
        let [largest, places] = ["max_pool", "max_pool_indices"].map(|op| {
            let result = model.op(op, &[t], json!({ "kernel_size": 2, "padding": 1 }));
            model.output(result)
        });
        let found = model.run(on_tiles(tiles));
        assert_eq!(found[&largest], array(&[1, 1, 4], &[-128.0, -128.0, -5.0, -5.0]));
        assert_eq!(found[&places], array(&[1, 1, 4], &[0.0, 0.0, 2.0, 2.0]));
    }
}

#[test]
fn windows_that_cannot_slide_are_refused() {
    let mut model = Model::default();
    let [t, weight] =
        [("t", [1, 4, 5, 5]), ("w", [6, 2, 3, 3])].map(|(name, shape)| model.declare(name, DType::Float32, &shape));
    for (attributes, code) in [
        (json!({}), Code::ShapeMismatch),
        (json!({ "groups": 2, "dilation": 3 }), Code::ShapeMismatch),
        (json!({ "groups": 2, "stride": 0 }), Code::InvalidAttribute),
        (json!({ "groups": 2, "padding": [1, 1, 1] }), Code::InvalidAttribute),
        (json!({ "groups": 2, "padding": 1, "pad_type": "valid" }), Code::InvalidAttribute),
        (json!({ "groups": 2, "padding": 1u64 << 39 }), Code::TooLarge),
    ] {
        assert_eq!(model.try_op("conv", &[t, weight], attributes.clone()).unwrap_err().code, code, "{attributes}");
    }
}

#[test]
fn windows_that_outnumber_their_results_are_shared_among_the_tiles() {
    let (mut model, values) = (Model::default(), uniform(&mut rng(1), &[1, 2, 90, 200], -1.0, 1.0));
    let t = model.input("t", DType::Float32, &values);
    let attributes = json!({ "kernel_size": [90, 100], "stride": [1, 100] });
    let [mean, largest, place] = ["average_pool", "max_pool", "max_pool_indices"].map(|op| {
        let result = model.op(op, &[t], attributes.clone());
        model.output(result)
    });
    let mut session = model.session(on_tiles(32));
    assert!(session.profile().memory.max_tile_bytes < 40_000, "{}", session.profile().summary);
    let (found, stored) = (arrays(session.run(&model.inputs).unwrap()), model.inputs["t"].to_array().unwrap());
    for at in [[0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 0], [0, 1, 0, 1]] {
        let window = stored.slice(ndarray::s![0, at[1], .., 100 * at[3]..100 * at[3] + 100]);
        assert!((found[&mean][at] - window.mean().unwrap()).abs() < 1e-6);
        let expected = window.fold(f64::MIN, |most, &value| most.max(value));
        assert_eq!([found[&largest][at], stored.as_slice().unwrap()[found[&place][at] as usize]], [expected; 2]);
    }
}

#[test]
fn a_convolution_reads_a_concatenation_where_its_parts_lie() {
    let (mut model, rng) = (Model::default(), &mut rng(1));
    let [a, b, weight] = [("a", [1, 3, 6, 6]), ("b", [1, 5, 6, 6]), ("w", [1, 8, 6, 6])]
        .map(|(name, shape)| model.input(name, DType::Float32, &uniform(rng, &shape, -1.0, 1.0)));
    let joined = model.op("concat", &[a, b], json!({ "axis": 1 }));
    let result = model.op("conv", &[joined, weight], json!({}));
    let (name, [a, b, w]) = (model.output(result), ["a", "b", "w"].map(|name| model.inputs[name].to_array().unwrap()));
    assert!(!model.session(on_tiles(4)).program().contains("rearrange"));
    let expected: f64 = a.iter().chain(&b).zip(&w).map(|(x, w)| x * w).sum();
    assert!((model.run(on_tiles(4))[&name].sum() - expected).abs() < 1e-4);
}
