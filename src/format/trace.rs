//! One run as Chrome trace events, for Perfetto or `chrome://tracing`. Times are the model's estimates.

use serde_json::{Value, json};

use crate::session::Session;

const OPS_TRACK: u32 = 1;
const STEPS_TRACK: u32 = 2;

/// A track of steps, under a track of the ops that they belong to. A repeated step is one event.
pub fn chrome_trace(session: &Session) -> Value {
    let target = &session.profile().target;
    let microseconds = |cycles: u64| cycles as f64 * 1e6 / target.clock_hz as f64;
    let label = |kind: &str, track: u32, name: &str| json!({ "ph": "M", "pid": 1, "tid": track, "name": kind, "args": { "name": name } });
    let span = |track: u32, name: &str, category: Value, [begin, end]: [u64; 2], details: Value| {
        let (ts, dur) = (microseconds(begin), microseconds(end - begin));
        json!({ "ph": "X", "pid": 1, "tid": track, "name": name, "cat": category, "ts": ts, "dur": dur, "args": details })
    };

    let machine = format!("{}, {} tiles (estimated times)", target.name, target.tiles);
    let mut events = vec![
        label("process_name", 0, &machine),
        label("thread_name", OPS_TRACK, "Ops"),
        label("thread_name", STEPS_TRACK, "Steps"),
    ];
    let mut now = 0;
    for steps in session.inspector().steps().chunk_by(|a, b| a.op == b.op) {
        if let Some(op) = &steps[0].op {
            let cycles: u64 = steps.iter().map(|step| step.cycles * step.repeats).sum();
            events.push(span(OPS_TRACK, op, json!("op"), [now, now + cycles], json!({ "cycles": cycles })));
        }
        for step in steps {
            let end = now + step.cycles * step.repeats;
            events.push(span(STEPS_TRACK, &step.name, json!(step.kind), [now, end], json!(step)));
            now = end;
        }
    }
    json!({ "traceEvents": events, "displayTimeUnit": "ns" })
}
