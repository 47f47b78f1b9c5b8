//! One run as Chrome trace events, for Perfetto or `chrome://tracing`. Times are the model's estimates.

use serde_json::{Value, json};

use crate::error::{Result, ensure};
use crate::profile::StepReport;
use crate::session::Session;

/// Each IPU has a track of ops and one of steps, and after them one for each tile.
const OPS_TRACK: u32 = 1;
const STEPS_TRACK: u32 = 2;
/// For steps that the I/O tiles run beside the others.
const BESIDE_TRACK: u32 = 3;
const FIRST_TILE_TRACK: u32 = 10;
/// Beyond this, a trace takes gigabytes as JavaScript objects.
const MAX_TILE_EVENTS: usize = 1 << 20;

/// Turns cycles into microseconds that add up exactly, so that slices which touch never overlap.
struct Clock {
    hertz: f64,
    total_cycles: u64,
    /// A power of two, of which every time is a multiple.
    grain: f64,
}

impl Clock {
    fn new(hertz: u64, total_cycles: u64) -> Self {
        let total = total_cycles.max(1) as f64 * 1e6 / hertz as f64;
        Self { hertz: hertz as f64, total_cycles, grain: libm::ldexp(1.0, libm::ilogb(total) - 50) }
    }

    fn microseconds(&self, cycles: u64) -> f64 {
        // Perfetto rounds a start and a length to nanoseconds apart, and drops a slice that then overlaps.
        // Nothing follows the run's end, so that stays exact.
        let [exact, end] = [cycles, self.total_cycles].map(|cycles| cycles as f64 * 1e9 / self.hertz);
        let nanoseconds = if cycles < self.total_cycles { exact.round().min(end.floor()) } else { exact };
        (nanoseconds / 1e3 / self.grain).round() * self.grain
    }

    fn span(
        &self,
        [ipu, track]: [u32; 2],
        name: &str,
        category: Value,
        [begin, cycles]: [u64; 2],
        details: Value,
    ) -> Value {
        let ts = self.microseconds(begin);
        let dur = self.microseconds(begin + cycles) - ts;
        json!({ "ph": "X", "pid": ipu + 1, "tid": track, "name": name, "cat": category, "ts": ts, "dur": dur, "args": details })
    }
}

fn label(kind: &str, [ipu, track]: [u32; 2], name: &str) -> Value {
    json!({ "ph": "M", "pid": ipu + 1, "tid": track, "name": kind, "args": { "name": name } })
}

/// Tracks of ops, of steps, of the fullest tile's memory and of each of `tiles`. A repeated step is one event.
///
/// Each IPU is a process, and a step is in each that takes part. Of a branch there is the costlier arm.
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

    let mut events = Vec::new();
    for ipu in 0..target.ipus {
        let which = if target.ipus > 1 { format!("IPU {ipu}: ") } else { String::new() };
        let machine = format!("{which}{}, {} tiles (estimated times)", target.name, target.tiles);
        events.push(label("process_name", [ipu, 0], &machine));
        let tracks = [(OPS_TRACK, "Ops"), (STEPS_TRACK, "Steps"), (BESIDE_TRACK, "I/O tiles")];
        let tracks = &tracks[..if target.io_tiles > 0 { 3 } else { 2 }];
        events.extend(tracks.iter().map(|&(track, name)| label("thread_name", [ipu, track], name)));
    }
    let track_of = |tile: u32| [tile / target.tiles, FIRST_TILE_TRACK + tile];
    events.extend(tiles.iter().map(|&tile| label("thread_name", track_of(tile), &format!("Tile {tile}"))));
    let fullest = inspector.liveness(profile.memory.fullest_tile)?;
    let (counter, process) = (format!("Memory of tile {}", fullest.tile), fullest.tile / target.tiles + 1);
    let steps: Vec<&StepReport> = steps.iter().filter(|step| step.repeats > 0).collect();
    for steps in steps.chunk_by(|a, b| (&a.op, &a.ipus, a.is_on_io_tiles) == (&b.op, &b.ipus, b.is_on_io_tiles)) {
        let (first, last) = (steps[0], steps[steps.len() - 1]);
        for (op, &ipu) in first.op.iter().filter(|_| !first.is_on_io_tiles).cycle().zip(&first.ipus) {
            let cycles = last.start + last.cycles * last.repeats - first.start;
            events.push(clock.span(
                [ipu, OPS_TRACK],
                op,
                json!("op"),
                [first.start, cycles],
                json!({ "cycles": cycles }),
            ));
        }
        for step @ StepReport { name, kind, start, repeats, ipus, .. } in steps {
            let (track, span) =
                (if step.is_on_io_tiles { BESIDE_TRACK } else { STEPS_TRACK }, [*start, step.cycles * repeats]);
            events.extend(ipus.iter().map(|&ipu| clock.span([ipu, track], name, json!(kind), span, json!(step))));
            if ipus.contains(&(process - 1)) {
                let (ts, bytes) = (clock.microseconds(*start), fullest.bytes[step.index]);
                events
                    .push(json!({ "ph": "C", "pid": process, "name": counter, "ts": ts, "args": { "bytes": bytes } }));
            }
            let busy = if tiles.is_empty() { Vec::new() } else { inspector.busy_cycles(inspector.step(step.index)?) };
            for &tile in tiles.iter().filter(|&&tile| busy[tile as usize] > 0) {
                // Tiles synchronise before they exchange.
                let (begin, cycles) = (start + step.parts.sync * repeats, busy[tile as usize] * repeats);
                events.push(clock.span(
                    track_of(tile),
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
