//! The float64 run that a precision run is compared with.
//!
//! It is the widened graph on one simulated tile, and advances just far enough to match each tensor
//! as the real run makes it. So figures exist for every tensor, though only watched values are kept.

use std::collections::HashSet;

use serde_json::json;

use super::{Options, Session};
use crate::error::{Code, Result, ensure};
use crate::graph::{Aliases, Graph, Ir, TensorId};
use crate::profile::Deviation;
use crate::sim::{Host, MAX_BYTES, MemoryHost};
use crate::tensor::{DType, HostTensor};
use crate::transform;

/// A tensor has the same id in both graphs.
pub(super) struct Study {
    /// The float64 session, or why there is none.
    pub twin: std::result::Result<Box<Session>, String>,
    /// By tensor.
    pub deviations: Vec<Deviation>,
    /// The tensors whose float64 values outlast their comparison.
    kept: HashSet<TensorId>,
    aliases: Aliases,
    /// In the graph's order, as the float64 run takes them.
    inputs: Vec<(TensorId, Option<HostTensor>)>,
    /// Results that wait for the float64 run, which waits for the inputs.
    pending: Vec<(TensorId, HostTensor)>,
}

/// The float64 run's outputs stay on its tile.
struct InputsOnly<'a>(MemoryHost<'a>);

impl Host for InputsOnly<'_> {
    fn read(&mut self, input: usize, byte_offset: usize, into: &mut [u8]) {
        self.0.read(input, byte_offset, into);
    }

    fn write(&mut self, _: usize, _: usize, _: &[u8]) {}
}

impl Study {
    /// `used_bytes` is what the real run takes. `earlier` is the last run's twin.
    pub fn start(graph: &Graph, kept: &[TensorId], used_bytes: u64, earlier: Option<Box<Session>>) -> Result<Self> {
        let twin = match Self::start_twin(graph, kept, used_bytes, earlier) {
            Err(error) if error.code != Code::TooLarge => return Err(error),
            twin => twin.map_err(|error| format!("There is no float64 run to compare with: {error}.")),
        };
        Ok(Self {
            twin,
            deviations: vec![Deviation::default(); graph.tensors().len()],
            kept: kept.iter().copied().collect(),
            aliases: Aliases::of(graph),
            inputs: graph.inputs().map(|id| (id, None)).collect(),
            pending: Vec::new(),
        })
    }

    fn start_twin(
        graph: &Graph,
        kept: &[TensorId],
        used_bytes: u64,
        earlier: Option<Box<Session>>,
    ) -> Result<Box<Session>> {
        let wide_bytes = |id: TensorId| graph.tensor(id).spec.elements().saturating_mul(DType::Float64.bytes());
        let ids = || graph.tensors().map(|(id, _)| id);
        let sources = ids().filter(|&id| graph.tensor(id).producer.is_none());
        let held = sources.chain(kept.iter().copied()).map(wide_bytes).chain(ids().map(wide_bytes).max());
        let off_tile = held.fold(used_bytes, u64::saturating_add);
        let check = |bytes: u64| {
            ensure!(
                bytes <= MAX_BYTES,
                TooLarge,
                "the two runs would take at least {bytes} bytes, and may take {MAX_BYTES}"
            );
            Ok(())
        };
        check(off_tile)?;
        let mut twin = match earlier {
            Some(twin) => twin,
            None => {
                let ir = Ir { graph: transform::to_float64(graph)?, ..Ir::default() };
                let target = Some(json!({ "tiles": 1, "bytesPerTile": MAX_BYTES }));
                Box::new(Session::new(&ir, Options { target, allow_out_of_memory: Some(true), ..Options::default() })?)
            }
        };
        check(off_tile + twin.footprint().bytes)?;
        let results: Vec<_> = ids().filter(|&id| graph.tensor(id).producer.is_some()).collect();
        twin.begin(&results, results.iter().copied().collect())?;
        Ok(twin)
    }

    /// Takes a tensor as the real run has just made it, or a weight as that run finds it.
    pub fn observe(&mut self, graph: &Graph, id: TensorId, value: HostTensor, host: &mut dyn Host) -> Result<()> {
        if graph.tensor(id).producer.is_some() {
            self.pending.push((id, value));
            return Ok(());
        }
        let input = self.inputs.iter().position(|&(input, _)| input == id);
        let is_updated = input.is_none() && !self.aliases.writers(id).is_empty();
        let (Ok(twin), true) = (&mut self.twin, input.is_some() || is_updated) else {
            let unrounded = graph.tensor(id).data.as_ref().and_then(HostTensor::unrounded).filter(|_| !is_updated);
            self.deviations[id.index()] = Deviation::of(&value, Some(unrounded.as_ref().unwrap_or(&value)));
            return Ok(());
        };
        let reference = widen(&value, input, host)?;
        self.deviations[id.index()] = Deviation::of(&value, Some(&reference));
        let Some(input) = input else { return twin.write(id, &reference) };
        if self.kept.contains(&id) {
            twin.probed.insert(id, reference.clone());
        }
        self.inputs[input].1 = Some(reference);
        Ok(())
    }

    /// Compares the results observed so far. `to_end` also finishes the float64 run.
    pub fn catch_up(&mut self, to_end: bool) -> Result<()> {
        let Ok(twin) = &mut self.twin else {
            self.pending.drain(..).for_each(|(id, value)| self.deviations[id.index()] = Deviation::of(&value, None));
            return Ok(());
        };
        let inputs = self.inputs.iter().map(|(_, input)| Some(&input.as_ref()?.bytes()[..]));
        let Some(inputs) = inputs.collect() else { return Ok(()) };
        let mut host = InputsOnly(MemoryHost { inputs, outputs: Vec::new() });
        for (id, value) in self.pending.drain(..) {
            twin.advance(&mut host, twin.probe_position(id).saturating_sub(twin.position()))?;
            self.deviations[id.index()] = Deviation::of(&value, twin.probed.get(&id));
            if !self.kept.contains(&id) {
                twin.probed.remove(&id);
            }
        }
        if to_end {
            twin.advance(&mut host, u64::MAX)?;
            self.inputs.clear();
        }
        Ok(())
    }
}

/// A source as the float64 run takes it. A float16 input is as it was given, so its rounding counts.
fn widen(stored: &HostTensor, input: Option<usize>, host: &mut dyn Host) -> Result<HostTensor> {
    match (stored.spec().dtype, input) {
        (DType::Float16, Some(input)) => {
            stored.convert(DType::Float64, |first, block| host.read_unrounded(input, first, block))
        }
        (dtype, _) if dtype.is_float() => stored.convert(DType::Float64, |_, _| {}),
        _ => Ok(stored.clone()),
    }
}
