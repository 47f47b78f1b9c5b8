//! One run as Chrome trace events, for Perfetto or `chrome://tracing`. Times are the model's estimates.

use serde_json::{Value, json};

use crate::error::{Result, ensure};
use crate::profile::StepReport;
use crate::session::Session;

const OPS_TRACK: u32 = 1;
const STEPS_TRACK: u32 = 2;
const FIRST_TILE_TRACK: u32 = 10;
/// Beyond this, a trace takes gigabytes as JavaScript objects.
const MAX_TILE_EVENTS: usize = 1 << 20;

/// Turns cycles into microseconds that add up exactly, so that slices which touch never overlap.
struct Clock {
    hertz: f64,
    /// A power of two, of which every time is a multiple.
    grain: f64,
}

impl Clock {
    fn new(hertz: u64, total_cycles: u64) -> Self {
        let total = total_cycles.max(1) as f64 * 1e6 / hertz as f64;
        Self { hertz: hertz as f64, grain: libm::ldexp(1.0, libm::ilogb(total) - 50) }
    }

    fn microseconds(&self, cycles: u64) -> f64 {
        (cycles as f64 * 1e6 / self.hertz / self.grain).round() * self.grain
    }

    fn span(&self, track: u32, name: &str, category: Value, [begin, cycles]: [u64; 2], details: Value) -> Value {
        let ts = self.microseconds(begin);
        let dur = self.microseconds(begin + cycles) - ts;
        json!({ "ph": "X", "pid": 1, "tid": track, "name": name, "cat": category, "ts": ts, "dur": dur, "args": details })
    }
}

fn label(kind: &str, track: u32, name: &str) -> Value {
    json!({ "ph": "M", "pid": 1, "tid": track, "name": kind, "args": { "name": name } })
}

/// Tracks of ops, of steps, of the fullest tile's memory and of each of `tiles`. A repeated step is one event.
///
/// Of a branch there is the costlier arm.
pub fn chrome_trace(session: &Session, tiles: &[u32]) -> Result<Value> {
    let (profile, inspector) = (session.profile(), session.inspector());
    let (target, steps) = (&profile.target, inspector.steps());
    let count = tiles.len().saturating_mul(steps.len());
    ensure!(
        count <= MAX_TILE_EVENTS,
        TooLarge,
        "tracks of {} steps for {} tiles are too many; choose fewer tiles",
        steps.len(),
        tiles.len()
    );
    tiles.iter().try_for_each(|&tile| inspector.check_tile(tile))?;
    let clock = Clock::new(target.clock_hz, profile.cycles.total);

    let machine = format!("{}, {} tiles (estimated times)", target.name, target.tiles);
    let mut events = vec![
        label("process_name", 0, &machine),
        label("thread_name", OPS_TRACK, "Ops"),
        label("thread_name", STEPS_TRACK, "Steps"),
    ];
    events.extend(tiles.iter().map(|tile| label("thread_name", FIRST_TILE_TRACK + tile, &format!("Tile {tile}"))));
    let fullest = inspector.liveness(profile.memory.fullest_tile)?;
    let counter = format!("Memory of tile {}", fullest.tile);
    let steps: Vec<&StepReport> = steps.iter().filter(|step| step.repeats > 0).collect();
    for steps in steps.chunk_by(|a, b| a.op == b.op) {
        if let Some(op) = &steps[0].op {
            let cycles: u64 = steps.iter().map(|step| step.cycles * step.repeats).sum();
            events.push(clock.span(OPS_TRACK, op, json!("op"), [steps[0].start, cycles], json!({ "cycles": cycles })));
        }
        for step @ StepReport { name, kind, start, repeats, .. } in steps {
            events.push(clock.span(STEPS_TRACK, name, json!(kind), [*start, step.cycles * repeats], json!(step)));
            let (ts, bytes) = (clock.microseconds(*start), fullest.bytes[step.index]);
            events.push(json!({ "ph": "C", "pid": 1, "name": counter, "ts": ts, "args": { "bytes": bytes } }));
            let busy = if tiles.is_empty() { Vec::new() } else { inspector.busy_cycles(inspector.step(step.index)?) };
            for &tile in tiles.iter().filter(|&&tile| busy[tile as usize] > 0) {
                // Tiles synchronise before they exchange.
                let (begin, cycles) = (start + step.parts.sync * repeats, busy[tile as usize] * repeats);
                events.push(clock.span(
                    FIRST_TILE_TRACK + tile,
                    name,
                    json!(kind),
                    [begin, cycles],
                    json!({ "cycles": cycles }),
                ));
            }
        }
    }
    Ok(json!({ "traceEvents": events, "displayTimeUnit": "ns" }))
}
