use rand::RngExt;
use serde_json::json;
use tilescope::tensor::DType;

use super::{assert_refused, run_on_ones};
use crate::cases::Case;
use crate::gradients::check_gradients;
use crate::harness::*;
use crate::values::{FLOATS, check_values};

type Activation = (&'static str, fn(f64) -> f64);

/// For the first and the second direction.
const OTHER_ACTIVATIONS: [Activation; 2] =
    [("softsign", |x| x / (1.0 + x.abs())), ("hard_sigmoid", |x| (0.125 * x + 0.25).clamp(0.0, 1.0))];

/// Without `has_kinks`, every function is smooth where the values lie.
pub fn layer(rng: &mut Rng, has_kinks: bool) -> Case {
    let (op, gates, activations) =
        pick(rng, &[("lstm", 4, 3), ("lstm", 4, 3), ("gru", 3, 2), ("gru", 3, 2), ("rnn", 1, 1)]);
    let [length, batch, features, hidden] = [5, 3, 4, 5].map(|most| rng.random_range(1..=most));
    let (direction, is_reversed) =
        pick(rng, &[("forward", &[false][..]), ("reverse", &[true]), ("bidirectional", &[false, true])]);
    let (directions, [batch_first, is_varied]) = (is_reversed.len(), [0; 2].map(|_| rng.random_bool(0.4)));
    let (clip, is_unusual) = ((has_kinks && rng.random_bool(0.3)).then_some(0.5), has_kinks && rng.random_bool(0.3));
    let mut attributes = json!({ "direction": direction, "batch_first": batch_first, "clip": clip });
    if op != "rnn" {
        attributes[if op == "lstm" { "input_forget" } else { "linear_before_reset" }] = is_varied.into();
    }
    if is_unusual {
        attributes["activations"] =
            OTHER_ACTIVATIONS.map(|(name, _)| vec![name; activations].join(",")).join(", ").into();
        (attributes["activation_alpha"], attributes["activation_beta"]) = (json!(vec![0.125; 3]), json!(vec![0.25; 3]));
    }
    let in_order = move |first: usize, sample: usize, rest: usize| {
        if batch_first { [sample, first, rest] } else { [first, sample, rest] }
    };
    let mut operands = Vec::new();
    for (name, shape, chance) in [
        ("t", &in_order(length, batch, features)[..], 1.0),
        ("input_weights", &[directions, gates * hidden, features], 1.0),
        ("recurrent_weights", &[directions, gates * hidden, hidden], 1.0),
        ("bias", &[directions, 2 * gates * hidden], 0.6),
        ("initial_h", &in_order(directions, batch, hidden), 0.6),
        ("initial_c", &in_order(directions, batch, hidden), if op == "lstm" { 0.6 } else { 0.0 }),
        ("peepholes", &[directions, 3 * hidden], if op == "lstm" { 0.5 } else { 0.0 }),
    ] {
        operands.extend(rng.random_bool(chance).then(|| (name, uniform(rng, shape, -0.8, 0.8))));
    }
    operands.extend(
        rng.random_bool(0.4).then(|| ("sequence_lens:int32", uniform(rng, &[batch], 0.0, length as f64 + 1.0).floor())),
    );
    let names: Vec<&str> = operands.iter().map(|(name, _)| *name).collect();
    let reference = move |x: &[Array]| {
        let given = |name: &str, at: &[usize]| names.iter().position(|own| own.starts_with(name)).map(|k| x[k][at]);
        let get = |name: &str, at: &[usize]| given(name, at).unwrap_or(0.0);
        let mut y = Array::zeros(if batch_first {
            vec![batch, length, directions, hidden]
        } else {
            vec![length, directions, batch, hidden]
        });
        let mut states = [0; 2].map(|_| Array::zeros(&in_order(directions, batch, hidden)[..]));
        for (d, b) in ndarray::indices([directions, batch]) {
            let usual = |f: fn(f64) -> f64| if is_unusual { OTHER_ACTIVATIONS[d].1 } else { f };
            let (sigmoid, tanh) = (usual(|x| 1.0 / (1.0 + (-x).exp())), usual(f64::tanh));
            let clipped = |x: f64| clip.map_or(x, |clip| x.clamp(-clip, clip));
            let [mut h, mut c] = ["initial_h", "initial_c"]
                .map(|name| (0..hidden).map(|u| get(name, &in_order(d, b, u))).collect::<Vec<_>>());
            let own_length = given("sequence_lens", &[b]).map_or(length, |length| length as usize);
            for time in (0..own_length).map(|step| if is_reversed[d] { own_length - 1 - step } else { step }) {
                let input = |g: usize, u: usize| {
                    let products = (0..features).map(|f| x[0][in_order(time, b, f)] * x[1][[d, g * hidden + u, f]]);
                    products.sum::<f64>() + get("bias", &[d, g * hidden + u])
                };
                let recurrent = |g: usize, u: usize, h: &[f64]| {
                    (0..hidden).map(|v| h[v] * x[2][[d, g * hidden + u, v]]).sum::<f64>()
                        + get("bias", &[d, (gates + g) * hidden + u])
                };
                let old = h.clone();
                let gate = |g: usize, u: usize, c: f64| {
                    sigmoid(clipped(input(g, u) + recurrent(g, u, &old) + c * get("peepholes", &[d, g * hidden + u])))
                };
                for u in 0..hidden {
                    h[u] = match op {
                        "lstm" => {
                            let forget = if is_varied { 1.0 - gate(0, u, c[u]) } else { gate(2, u, c[u]) };
                            c[u] =
                                forget * c[u] + gate(0, u, c[u]) * tanh(clipped(input(3, u) + recurrent(3, u, &old)));
                            gate(1, u, c[u]) * tanh(c[u])
                        }
                        "gru" => {
                            let reset: Vec<f64> = (0..hidden).map(|v| gate(1, v, 0.0) * old[v]).collect();
                            let memory = if is_varied {
                                gate(1, u, 0.0) * recurrent(2, u, &old)
                            } else {
                                recurrent(2, u, &reset)
                            };
                            (1.0 - gate(0, u, 0.0)) * tanh(clipped(input(2, u) + memory)) + gate(0, u, 0.0) * old[u]
                        }
                        _ => tanh(clipped(input(0, u) + recurrent(0, u, &old))),
                    };
                    y[if batch_first { [b, time, d, u] } else { [time, d, b, u] }] = h[u];
                }
            }
            (0..hidden).for_each(|u| [states[0][in_order(d, b, u)], states[1][in_order(d, b, u)]] = [h[u], c[u]]);
        }
        [y].into_iter().chain(states).take(if op == "lstm" { 3 } else { 2 }).collect()
    };
    Case { op, attributes, operands, reference: Box::new(reference) }
}

#[test]
fn values_match_the_definitions() {
    check_values(&[|rng, _| layer(rng, true)], 160, "accurate", FLOATS, 1.0);
}

#[test]
fn gradients_match_finite_differences() {
    check_gradients(&[|rng, _| layer(rng, false)], 40, "accurate", &[DType::Float32, DType::Float64]);
}

fn long_lstm(length: usize, batch: usize) -> Model {
    let (mut model, rng) = (Model::default(), &mut rng(1));
    let operands = [("t", [length, batch, 8]), ("w", [1, 64, 8]), ("r", [1, 64, 16])]
        .map(|(name, shape)| model.input(name, DType::Float32, &uniform(rng, &shape, -0.5, 0.5)));
    let result = model.op("lstm", &operands, json!({}));
    model.output(result);
    model
}

#[test]
fn the_program_does_not_grow_with_the_sequence_and_may_hold_a_serial_product() {
    let steps = [3, 300].map(|length| long_lstm(length, 2).session(on_tiles(1)).profile().step_count);
    assert_eq!(steps[0], steps[1]);
    let model = long_lstm(10, 96);
    let mut session = model.session(json!({ "tiles": 2, "availableMemoryProportion": 0.02 }));
    assert!(session.profile().ops[0].plan.unwrap().serial > 1);
    let serial = arrays(session.run(&model.inputs).unwrap());
    assert_close(&serial["lstm_out"], &model.run(on_tiles(1))["lstm_out"], tolerance(DType::Float32), "serial");
}

#[test]
fn empty_sequences_pass_and_wrong_operands_are_refused() {
    let shapes: [&[usize]; 3] = [&[0, 2, 3], &[1, 12, 3], &[1, 12, 4]];
    assert_eq!(run_on_ones("gru", &shapes, json!({ "direction": "reverse" })).unwrap().shape(), [0, 1, 2, 4]);
    assert_refused(
        "lstm",
        &shapes,
        json!({}),
        "recurrent_weights must be [directions, gates × hidden, hidden], which is [1, 16, 4]",
    );
    assert_refused("gru", &shapes, json!({ "direction": "bidirectional" }), "which is [2, 12, 4]");
    assert_refused("gru", &shapes, json!({ "activations": "tanh,affine" }), "\"affine\" is not supported");
    assert_refused("gru", &shapes, json!({ "activations": "tanh" }), "must name 2 for each direction");
    assert_refused("recurrence", &shapes, json!({}), "h must be [batch, hidden]");
}
