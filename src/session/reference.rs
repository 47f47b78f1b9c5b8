//! The float64 run that a precision run is compared with.
//!
//! It is the widened graph on one simulated tile, and advances just far enough to match each tensor
//! as the real run makes it. So figures exist for every tensor, though only watched values are kept.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::json;

use super::{Options, Session};
use crate::compile::Schedule;
use crate::error::{Code, Result, ensure};
use crate::graph::{Aliases, Graph, GraphId, Ir, TensorId};
use crate::profile::Deviation;
use crate::sim::{Host, MAX_BYTES, MemoryHost, Simulator, zeroed};
use crate::tensor::{DType, HostTensor};
use crate::transform;

/// Ids are those of the real run's graph, unless they are said to be the twin's.
pub(super) struct Study {
    /// The float64 session, or why there is none.
    pub twin: std::result::Result<Box<Session>, String>,
    /// By tensor.
    pub deviations: Vec<Deviation>,
    /// By tensor: the twin's tensor of that name.
    twin_ids: Vec<TensorId>,
    /// The tensors whose float64 values outlast their comparison.
    kept: HashSet<TensorId>,
    aliases: Aliases,
    /// The inputs and then the streams, as the float64 run takes them.
    inputs: Vec<Option<HostTensor>>,
    /// By the twin's tensor: values that it made before the real run did, one for each call.
    ahead: HashMap<TensorId, VecDeque<HostTensor>>,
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
    pub fn start(
        graph: &Graph,
        schedule: &Schedule,
        kept: &[TensorId],
        used_bytes: u64,
        earlier: Option<Box<Session>>,
    ) -> Result<Self> {
        let twin = match Self::start_twin(graph, schedule, kept, used_bytes, earlier) {
            Err(error) if error.code != Code::TooLarge => return Err(error),
            twin => twin.map_err(|error| format!("There is no float64 run to compare with: {error}.")),
        };
        let names = twin.as_ref().map_or(graph, |twin| &twin.graph);
        Ok(Self {
            twin_ids: graph.tensors().map(|(_, tensor)| Ok(names.find(&tensor.name)?.id)).collect::<Result<_>>()?,
            twin,
            deviations: vec![Deviation::default(); graph.tensors().len()],
            kept: kept.iter().copied().collect(),
            aliases: Aliases::of(graph),
            inputs: vec![None; graph.host_inputs().len()],
            ahead: HashMap::new(),
            pending: Vec::new(),
        })
    }

    fn start_twin(
        graph: &Graph,
        schedule: &Schedule,
        kept: &[TensorId],
        used_bytes: u64,
        earlier: Option<Box<Session>>,
    ) -> Result<Box<Session>> {
        let wide_bytes = |id: TensorId| graph.tensor(id).spec.elements().saturating_mul(DType::Float64.bytes());
        let ids = || graph.tensors().map(|(id, _)| id);
        let sources = ids().filter(|&id| !is_computed(graph, id));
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
                // In one order, neither run has to hold values until the other has made them.
                let schedule = schedule.transferred(graph, &ir.graph).unwrap_or_else(|| Schedule::of(&ir.graph));
                let options = Options { target, allow_out_of_memory: Some(true), ..Options::default() };
                Box::new(Session::in_order(&ir, schedule, options)?)
            }
        };
        check(off_tile + twin.footprint().bytes)?;
        let results: Vec<_> =
            twin.graph.tensors().map(|(id, _)| id).filter(|&id| is_computed(&twin.graph, id)).collect();
        twin.begin(&results, HashSet::new())?;
        Ok(twin)
    }

    /// Reads the streams that the run will load, unless that is done.
    pub fn take_streams(&mut self, graph: &Graph, host: &mut dyn Host) -> Result<()> {
        if self.twin.is_err() || self.inputs.last().is_none_or(Option::is_some) {
            return Ok(());
        }
        for (number, stream) in graph.host_inputs().into_iter().enumerate().skip(graph.inputs().count()) {
            Simulator::check_host_bytes("a stream in float64", stream.spec.elements().saturating_mul(8))?;
            let mut words: Vec<u64> = zeroed("a stream", stream.spec.bytes())?;
            let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..stream.spec.bytes() as usize];
            host.read(number, 0, bytes);
            self.inputs[number] = Some(widen(&HostTensor::new(stream.spec, bytes.to_vec())?, Some(number), host)?);
        }
        Ok(())
    }

    /// Takes a tensor as the real run has just made it, or a weight as that run finds it.
    pub fn observe(&mut self, graph: &Graph, id: TensorId, value: HostTensor, host: &mut dyn Host) -> Result<()> {
        if is_computed(graph, id) {
            self.pending.push((id, value));
            return Ok(());
        }
        let input = graph.subgraph(GraphId::MAIN).inputs.binary_search(&id).ok();
        let is_updated = input.is_none() && !self.aliases.writers(id).is_empty();
        let (Ok(twin), true) = (&mut self.twin, input.is_some() || is_updated) else {
            let unrounded = graph.tensor(id).data.as_ref().and_then(HostTensor::unrounded).filter(|_| !is_updated);
            self.deviations[id.index()] = Deviation::of(&value, Some(unrounded.as_ref().unwrap_or(&value)));
            return Ok(());
        };
        let reference = widen(&value, input, host)?;
        self.deviations[id.index()] = Deviation::of(&value, Some(&reference));
        let twin_id = self.twin_ids[id.index()];
        let Some(input) = input else { return twin.write(twin_id, &reference) };
        if self.kept.contains(&id) {
            twin.probed.insert(twin_id, reference.clone());
        }
        self.inputs[input] = Some(reference);
        Ok(())
    }

    /// Compares the results observed so far. `to_end` also finishes the float64 run.
    pub fn catch_up(&mut self, to_end: bool) -> Result<()> {
        let Ok(twin) = &mut self.twin else {
            self.pending.drain(..).for_each(|(id, value)| self.deviations[id.index()] = Deviation::of(&value, None));
            return Ok(());
        };
        let inputs = self.inputs.iter().map(|input| Some(&input.as_ref()?.bytes()[..]));
        let Some(inputs) = inputs.collect() else { return Ok(()) };
        let mut host = InputsOnly(MemoryHost { inputs, outputs: Vec::new() });
        for (id, value) in self.pending.drain(..) {
            let twin_id = self.twin_ids[id.index()];
            // There is none if the two runs took different branches.
            let reference = loop {
                if let Some(made) = self.ahead.get_mut(&twin_id).and_then(VecDeque::pop_front) {
                    break Some(made);
                }
                let Some(made) = twin.next_probes(&mut host, u64::MAX)? else { break None };
                made.into_iter().for_each(|(id, value)| self.ahead.entry(id).or_default().push_back(value));
            };
            self.deviations[id.index()] = Deviation::of(&value, reference.as_ref());
            twin.probed.extend(reference.filter(|_| self.kept.contains(&id)).map(|reference| (twin_id, reference)));
        }
        if to_end {
            twin.advance(&mut host, u64::MAX)?;
            self.inputs.clear();
            self.ahead.clear();
        }
        Ok(())
    }
}

/// Whether a run makes the tensor. An input of a subgraph is made by its calls.
fn is_computed(graph: &Graph, id: TensorId) -> bool {
    let tensor = graph.tensor(id);
    tensor.producer.is_some() || (tensor.graph != GraphId::MAIN && tensor.data.is_none())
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
