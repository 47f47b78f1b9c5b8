//! Running a session, whole or step by step.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use super::Session;
use super::reference::Study;
use crate::error::{Result, bail, ensure, refusal};
use crate::graph::TensorId;
use crate::sim::{Host, MAX_BYTES, MemoryHost, Simulator};
use crate::tensor::{HostTensor, Spec};

/// The intermediates that a run keeps for [`Session::value`].
#[derive(Debug, Clone, Default)]
pub enum Watch {
    #[default]
    Nothing,
    All,
    Tensors(Vec<String>),
}

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub watch: Watch,
    /// Also runs the graph in float64, for [`Session::precision`].
    pub precision: bool,
}

/// What a run needs of the memory of the computer that simulates it.
#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Footprint {
    /// The tiles' data, without address gaps.
    pub bytes: u64,
    pub limit_bytes: u64,
}

pub(super) enum State {
    Idle,
    Running {
        /// The tensors still to be probed, each with the position to read it at, last first.
        probes: Vec<(u64, TensorId)>,
        /// Those whose values are kept.
        kept: HashSet<TensorId>,
    },
    Finished,
}

impl Session {
    /// Runs the whole program on inputs by name, and gives the outputs by name.
    pub fn run(&mut self, inputs: &BTreeMap<String, HostTensor>) -> Result<BTreeMap<String, HostTensor>> {
        self.run_with(inputs, &RunOptions::default())
    }

    pub fn run_with(
        &mut self,
        inputs: &BTreeMap<String, HostTensor>,
        options: &RunOptions,
    ) -> Result<BTreeMap<String, HostTensor>> {
        let specs: Vec<(&str, &Spec)> = inputs.iter().map(|(name, tensor)| (name.as_str(), tensor.spec())).collect();
        self.check_inputs(&specs)?;
        self.start(options)?;
        let graph = &self.graph;
        let outputs: Vec<_> = graph.outputs().iter().map(|&id| graph.tensor(id).clone()).collect();
        let mut host = MemoryHost {
            inputs: graph.inputs().map(|id| &inputs[&graph.tensor(id).name].bytes()[..]).collect(),
            outputs: outputs.iter().map(|tensor| vec![0; tensor.spec.bytes() as usize]).collect(),
        };
        self.advance(&mut host, u64::MAX)?;
        let named = outputs.into_iter().zip(host.outputs);
        named.map(|(tensor, bytes)| Ok((tensor.name, HostTensor::new(tensor.spec, bytes)?))).collect()
    }

    /// Refuses inputs that are missing, unknown, or of the wrong type or shape.
    pub fn check_inputs(&self, given: &[(&str, &Spec)]) -> Result<()> {
        let inputs: Vec<_> = self.graph.inputs().map(|id| self.graph.tensor(id)).collect();
        if let Some((name, _)) = given.iter().find(|(name, _)| inputs.iter().all(|input| input.name != *name)) {
            let known: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
            return Err(
                refusal!(InvalidInput, "the graph has no input \"{name}\"; its inputs are {known:?}").about(name)
            );
        }
        for input in inputs {
            let (name, expected) = (&input.name, &input.spec);
            let error = match given.iter().find(|(given, _)| given == name) {
                Some((_, found)) if *found == expected => continue,
                Some((_, found)) => refusal!(InvalidInput, "input \"{name}\" must be {expected}, found {found}"),
                None => refusal!(InvalidInput, "input \"{name}\" is missing; it must be {expected}"),
            };
            return Err(error.about(name));
        }
        Ok(())
    }

    /// Refuses to run a graph that does not fit, unless the options allow it.
    pub fn check_fit(&self) -> Result<()> {
        self.profile.check_runnable()?;
        ensure!(self.profile.fits || self.allow_out_of_memory, OutOfMemory, "{}", self.profile.summary);
        Ok(())
    }

    pub fn footprint(&self) -> Footprint {
        let overhead: u64 = self.compiled.memory.overhead.iter().sum();
        Footprint { bytes: self.profile.memory.total_bytes - overhead, limit_bytes: MAX_BYTES }
    }

    /// Begins a run, cancelling one that has not finished.
    pub fn start(&mut self, RunOptions { watch, precision }: &RunOptions) -> Result<()> {
        self.check_fit()?;
        let mut watched: Vec<TensorId> = match watch {
            Watch::Nothing => Vec::new(),
            Watch::All => self.graph.tensors().map(|(id, _)| id).collect(),
            Watch::Tensors(names) => names.iter().map(|name| Ok(self.graph.find(name)?.id)).collect::<Result<_>>()?,
        };
        // Variables and constants can always be read, and a probe would miss what the run does to them.
        watched.retain(|&id| self.graph.tensor(id).data.is_none());
        let watched_bytes = watched.iter().map(|&id| self.graph.tensor(id).spec.bytes()).sum();
        Simulator::check_host_bytes("the watched tensors", watched_bytes)?;
        // Outputs stay on the tiles after a run, and are read from there.
        watched.retain(|id| !self.graph.outputs().contains(id));
        let kept = watched.iter().copied().collect();
        if !precision {
            self.begin(&watched, kept)?;
            self.study = None;
            return Ok(());
        }
        self.begin(&self.graph.tensors().map(|(id, _)| id).collect::<Vec<_>>(), kept)?;
        let earlier = self.study.take().and_then(|study| study.twin.ok());
        let study = Study::start(&self.graph, &watched, self.footprint().bytes + watched_bytes, earlier);
        self.study = Some(study.inspect_err(|_| self.cancel())?);
        Ok(())
    }

    pub(super) fn begin(&mut self, probed: &[TensorId], kept: HashSet<TensorId>) -> Result<()> {
        self.cancel();
        match &mut self.simulator {
            Some(simulator) => simulator,
            empty => empty.insert(Simulator::new(&self.compiled.program, self.compiled.allocate(), self.overflow)?),
        }
        .start();
        let mut probes: Vec<_> = probed.iter().map(|&id| (self.probe_position(id), id)).collect();
        probes.sort_unstable_by(|a, b| b.cmp(a));
        self.probed.clear();
        self.recent.clear();
        self.state = State::Running { probes, kept };
        Ok(())
    }

    /// The position at which a tensor has just been made.
    pub(super) fn probe_position(&self, id: TensorId) -> u64 {
        let step = self.compiled.last_write(id).zip(self.simulator.as_ref());
        step.map_or(0, |(step, simulator)| simulator.position_after(step))
    }

    /// Gives a variable a new value on the tiles.
    pub(super) fn write(&mut self, id: TensorId, value: &HostTensor) -> Result<()> {
        self.simulator.as_mut().map_or(Ok(()), |simulator| simulator.write(self.compiled.view(id), value))
    }

    /// Executes up to `steps` steps, and says whether the run has finished. A refusal cancels it.
    ///
    /// `host` numbers inputs and outputs as [`crate::graph::Graph`] lists them.
    pub fn advance(&mut self, host: &mut dyn Host, steps: u64) -> Result<bool> {
        self.execute(host, steps).inspect_err(|_| self.cancel())
    }

    fn execute(&mut self, host: &mut dyn Host, steps: u64) -> Result<bool> {
        let (probes, kept, simulator) = match (&mut self.state, &mut self.simulator) {
            (State::Running { probes, kept }, Some(simulator)) => (probes, kept, simulator),
            (State::Finished, _) => return Ok(true),
            _ => bail!(InvalidState, "no run is in progress: it was cancelled, or never started"),
        };
        self.recent.clear();
        let stop = simulator.position().saturating_add(steps).min(simulator.length());
        loop {
            while let Some((_, tensor)) = probes.pop_if(|(position, _)| *position == simulator.position()) {
                let value = simulator.read(self.compiled.view(tensor))?;
                if kept.contains(&tensor) {
                    self.probed.insert(tensor, value.clone());
                }
                self.study.as_mut().map_or(Ok(()), |study| study.observe(&self.graph, tensor, value, host))?;
            }
            self.study.as_mut().map_or(Ok(()), |study| study.catch_up(simulator.position() == simulator.length()))?;
            if simulator.position() == stop {
                break;
            }
            let next_stop = probes.last().map_or(stop, |&(position, _)| position.min(stop));
            simulator.run_to(&self.compiled.program, next_stop, host)?;
        }
        let finished = stop == simulator.length();
        if finished {
            self.state = State::Finished;
        }
        Ok(finished)
    }

    /// Steps executed so far in the current or last run.
    pub fn position(&self) -> u64 {
        self.simulator.as_ref().map_or(0, Simulator::position)
    }

    /// Steps in one run, with repeats counted out.
    pub fn length(&self) -> u64 {
        self.compiled.program.steps.iter().map(|step| step.repeats).sum()
    }

    /// Abandons an unfinished run, and puts the variables back as they were before it.
    pub fn cancel(&mut self) {
        if let (State::Running { .. }, Some(simulator)) = (&self.state, &mut self.simulator) {
            simulator.cancel();
            self.probed.clear();
            self.recent.clear();
            self.study = None;
            self.state = State::Idle;
        }
    }
}
