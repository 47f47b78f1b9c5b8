//! Running a session, whole or step by step, and reading what a run left behind.

use std::collections::BTreeMap;

use super::Session;
use crate::error::{Result, bail, ensure, refusal};
use crate::graph::TensorId;
use crate::profile::OverflowReport;
use crate::sim::{Host, MemoryHost, Simulator};
use crate::tensor::{HostTensor, Spec};

/// The intermediates that a run keeps for [`Session::value`].
#[derive(Debug, Clone, Default)]
pub enum Watch {
    #[default]
    Nothing,
    All,
    Tensors(Vec<String>),
}

pub(super) enum State {
    Idle,
    /// Holds the tensors still to be probed, each with the position to read it at, last first.
    Running(Vec<(u64, TensorId)>),
    Finished,
}

impl Session {
    /// Runs the whole program on inputs by name, and gives the outputs by name.
    pub fn run(&mut self, inputs: &BTreeMap<String, HostTensor>) -> Result<BTreeMap<String, HostTensor>> {
        let specs: Vec<(&str, &Spec)> = inputs.iter().map(|(name, tensor)| (name.as_str(), tensor.spec())).collect();
        self.check_inputs(&specs)?;
        self.start(&Watch::Nothing)?;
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
        ensure!(self.profile.fits || self.allow_out_of_memory, OutOfMemory, "{}", self.profile.summary);
        Ok(())
    }

    /// Begins a run, cancelling one that has not finished.
    pub fn start(&mut self, watch: &Watch) -> Result<()> {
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
        self.cancel();
        let simulator = match &mut self.simulator {
            Some(simulator) => simulator,
            empty => empty.insert(Simulator::new(&self.compiled.program, self.compiled.allocate(), self.overflow)?),
        };
        simulator.start();
        let position = |id| self.compiled.last_write(id).map_or(0, |step| simulator.position_after(step));
        let mut probes: Vec<_> = watched.into_iter().map(|id| (position(id), id)).collect();
        probes.sort_unstable_by(|a, b| b.cmp(a));
        self.probed.clear();
        self.state = State::Running(probes);
        Ok(())
    }

    /// Executes up to `steps` steps, and says whether the run has finished. A refusal cancels it.
    ///
    /// `host` numbers inputs and outputs as [`crate::graph::Graph`] lists them.
    pub fn advance(&mut self, host: &mut dyn Host, steps: u64) -> Result<bool> {
        self.execute(host, steps).inspect_err(|_| self.cancel())
    }

    fn execute(&mut self, host: &mut dyn Host, steps: u64) -> Result<bool> {
        let (probes, simulator) = match (&mut self.state, &mut self.simulator) {
            (State::Running(probes), Some(simulator)) => (probes, simulator),
            (State::Finished, _) => return Ok(true),
            _ => bail!(InvalidState, "no run is in progress: it was cancelled, or never started"),
        };
        let stop = simulator.position().saturating_add(steps).min(simulator.length());
        loop {
            while let Some((_, tensor)) = probes.pop_if(|(position, _)| *position == simulator.position()) {
                self.probed.insert(tensor, simulator.read(self.compiled.view(tensor))?);
            }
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
        if let (State::Running(_), Some(simulator)) = (&self.state, &mut self.simulator) {
            simulator.cancel();
            self.probed.clear();
            self.state = State::Idle;
        }
    }

    /// The value of an output, a variable, a constant or a watched tensor in the last run.
    pub fn value(&mut self, name: &str) -> Result<HostTensor> {
        let id = self.graph.find(name)?.id;
        if let Some(probed) = self.probed.get(&id) {
            return Ok(probed.clone());
        }
        let (is_stored, is_finished) = (self.graph.tensor(id).data.is_some(), matches!(self.state, State::Finished));
        let Some(simulator) = self.simulator.as_mut().filter(|_| is_stored || is_finished) else {
            return Err(refusal!(InvalidState, "\"{name}\" has no value until a run has finished").about(name));
        };
        if !is_stored && !self.graph.outputs().contains(&id) {
            return Err(refusal!(InvalidState, "\"{name}\" was not kept; watch it, or make it an output").about(name));
        }
        simulator.read(self.compiled.view(id))
    }

    /// The float16 overflows of the current or last run, by op in the order that they began.
    pub fn overflows(&self) -> Vec<OverflowReport> {
        let by_step = self.simulator.as_ref().map_or(&[][..], Simulator::overflows);
        OverflowReport::by_op(&self.compiled.program, by_step)
    }
}
