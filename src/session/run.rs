//! Running a session, whole or step by step.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use super::Session;
use super::probes::Probes;
use super::reference::Study;
use crate::error::{Result, bail, ensure, refusal};
use crate::graph::{HostArray, TensorId, TensorKind};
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
        probes: Probes,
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
        let outputs = self.graph.host_outputs();
        let mut host = MemoryHost {
            inputs: self.graph.host_inputs().iter().map(|input| &inputs[&input.name].bytes()[..]).collect(),
            outputs: outputs.iter().map(|output| vec![0; output.spec.bytes() as usize]).collect(),
        };
        self.advance(&mut host, u64::MAX)?;
        let mut results = BTreeMap::new();
        for (HostArray { name, spec }, bytes) in outputs.into_iter().zip(host.outputs) {
            results.insert(name, HostTensor::new(spec, bytes)?);
        }
        Ok(results)
    }

    /// Refuses inputs that are missing, unknown, or of the wrong type or shape.
    pub fn check_inputs(&self, given: &[(&str, &Spec)]) -> Result<()> {
        let inputs = self.graph.host_inputs();
        if let Some((name, _)) = given.iter().find(|(name, _)| inputs.iter().all(|input| input.name != *name)) {
            let known: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
            return Err(
                refusal!(InvalidInput, "the graph has no input \"{name}\"; its inputs are {known:?}").about(name)
            );
        }
        for input in &inputs {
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

    /// Refuses a run that the host has no room for, or the tiles, unless the options allow that.
    pub fn check_runnable(&self) -> Result<()> {
        self.profile.check_runnable()?;
        ensure!(self.may_run(), OutOfMemory, "{}", self.profile.summary);
        Simulator::check_data(&self.compiled.program)?;
        Simulator::check_host_bytes("the tiles", self.footprint().bytes)?;
        // A view or a stream may be far larger than what the tiles hold of it.
        let total = |arrays: Vec<HostArray>| arrays.iter().map(|array| array.spec.bytes()).fold(0, u64::saturating_add);
        Simulator::check_host_bytes("the inputs", total(self.graph.host_inputs()))?;
        Simulator::check_host_bytes("the outputs", total(self.graph.host_outputs()))
    }

    /// Whether the tiles have room for the program, or the options let it run all the same.
    pub fn may_run(&self) -> bool {
        self.profile.fits || self.allow_out_of_memory
    }

    pub fn footprint(&self) -> Footprint {
        let overhead: u64 = self.compiled.memory.overhead.iter().sum();
        Footprint { bytes: self.profile.memory.total_bytes - overhead, limit_bytes: MAX_BYTES }
    }

    /// Begins a run, cancelling one that has not finished.
    pub fn start(&mut self, RunOptions { watch, precision }: &RunOptions) -> Result<()> {
        self.check_runnable()?;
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
        watched.retain(|id| !self.graph.tensor(*id).is_output);
        let kept = watched.iter().copied().collect();
        if !precision {
            self.begin(&watched, kept)?;
            self.study = None;
            return Ok(());
        }
        self.begin(&self.graph.tensors().map(|(id, _)| id).collect::<Vec<_>>(), kept)?;
        let earlier = self.study.take().and_then(|study| study.twin.ok());
        let study = Study::start(
            &self.graph,
            &self.compiled.schedule,
            &watched,
            self.footprint().bytes + watched_bytes,
            earlier,
        );
        self.study = Some(study.inspect_err(|_| self.cancel())?);
        Ok(())
    }

    pub(super) fn begin(&mut self, probed: &[TensorId], kept: HashSet<TensorId>) -> Result<()> {
        self.cancel();
        let simulator = match &mut self.simulator {
            Some(simulator) => simulator,
            empty => empty.insert(Simulator::new(&self.compiled.program, self.compiled.allocate(), self.overflow)?),
        };
        simulator.rounding_seed = self.rounding_seed;
        simulator.start();
        let probes = Probes::new(&self.compiled, simulator, probed);
        self.probed.clear();
        self.recent.clear();
        self.state = State::Running { probes, kept };
        Ok(())
    }

    /// Gives a variable a new value, which the next run starts from. An unfinished run is cancelled.
    pub fn write_variable(&mut self, name: &str, value: &HostTensor) -> Result<()> {
        let id = self.graph.find(name)?.id;
        let tensor = self.graph.tensor(id);
        let check = || {
            ensure!(tensor.kind == TensorKind::Variable, InvalidInput, "only a variable can be written");
            ensure!(*value.spec() == tensor.spec, InvalidInput, "expected {}, found {}", tensor.spec, value.spec());
            Ok(())
        };
        check().map_err(|error: crate::Error| error.in_tensor(name))?;
        self.cancel();
        self.recent.clear();
        self.study = None;
        let view = self.compiled.view(id).clone();
        let uploads = self.compiled.program.uploads.iter_mut();
        uploads
            .filter(|upload| upload.view == view && upload.name == name)
            .for_each(|upload| upload.data = Some(value.clone()));
        self.graph.replace_data(id, Some(value.clone()));
        self.write(id, value)
    }

    /// Gives a variable a new value on the tiles.
    pub(super) fn write(&mut self, id: TensorId, value: &HostTensor) -> Result<()> {
        self.simulator.as_mut().map_or(Ok(()), |simulator| simulator.write(self.compiled.view(id), value))
    }

    /// Executes up to `steps` steps, and says whether the run has finished. A refusal cancels it.
    ///
    /// `host` numbers inputs and outputs as [`crate::graph::Graph::host_inputs`] and its twin list them.
    pub fn advance(&mut self, host: &mut dyn Host, steps: u64) -> Result<bool> {
        self.execute(host, steps).inspect_err(|_| self.cancel())
    }

    fn execute(&mut self, host: &mut dyn Host, steps: u64) -> Result<bool> {
        if matches!(self.state, State::Finished) {
            return Ok(true);
        }
        self.recent.clear();
        let stop = self.position().saturating_add(steps);
        self.study.as_mut().map_or(Ok(()), |study| study.take_streams(&self.graph, host))?;
        while let Some(values) = self.next_probes(host, stop)? {
            for (tensor, value) in values {
                if matches!(&self.state, State::Running { kept, .. } if kept.contains(&tensor)) {
                    self.probed.insert(tensor, value.clone());
                }
                self.study.as_mut().map_or(Ok(()), |study| study.observe(&self.graph, tensor, value, host))?;
            }
            self.study.as_mut().map_or(Ok(()), |study| study.catch_up(false))?;
        }
        let finished = self.simulator.as_ref().is_some_and(|simulator| simulator.position() == simulator.length());
        if finished {
            self.study.as_mut().map_or(Ok(()), |study| study.catch_up(true))?;
            self.state = State::Finished;
        }
        Ok(finished)
    }

    /// Runs up to the next probes and reads them, unless the position reaches `stop` first.
    ///
    /// A tensor of a subgraph is read at each call, and only in the last pass of a repeat.
    pub(super) fn next_probes(
        &mut self,
        host: &mut dyn Host,
        stop: u64,
    ) -> Result<Option<Vec<(TensorId, HostTensor)>>> {
        let (State::Running { probes, .. }, Some(simulator)) = (&mut self.state, &mut self.simulator) else {
            bail!(InvalidState, "no run is in progress: it was cancelled, or never started");
        };
        if probes.is_due_at_start() {
            return probes.read(&self.compiled, simulator, None).map(Some);
        }
        let step = simulator.run_to(&self.compiled.program, stop, host)?;
        step.map(|step| probes.read(&self.compiled, simulator, Some(step))).transpose()
    }

    /// Steps executed so far in the current or last run.
    pub fn position(&self) -> u64 {
        self.simulator.as_ref().map_or(0, Simulator::position)
    }

    /// Steps in one run, with repeats and calls counted out, and each branch as its longer arm.
    pub fn length(&self) -> u64 {
        self.compiled.program.length()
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
