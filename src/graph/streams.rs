//! Host streams, and all that a run exchanges with the host.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Graph, StreamId, TensorId};
use crate::error::{Error, Result, ensure, refusal};
use crate::tensor::Spec;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum StreamKind {
    /// From the host to the device.
    H2d,
    D2h,
}

#[derive(Debug, Clone)]
pub struct Stream {
    pub name: String,
    pub kind: StreamKind,
    /// That of one transfer.
    pub spec: Spec,
    /// Whether any op loads or stores it. A run knows only those that are.
    pub is_used: bool,
}

/// An array that a run takes or gives.
#[derive(Debug, Clone)]
pub struct HostArray {
    pub name: String,
    pub spec: Spec,
}

impl Graph {
    pub fn stream(&self, id: StreamId) -> &Stream {
        &self.streams[id.index()]
    }

    pub fn streams(&self) -> impl Iterator<Item = (StreamId, &Stream)> {
        self.streams.iter().enumerate().map(|(index, stream)| (StreamId::new(index), stream))
    }

    pub fn find_stream(&self, name: &str) -> Result<StreamId> {
        self.stream_ids.get(name).copied().ok_or_else(|| refusal!(InvalidGraph, "no stream is named \"{name}\""))
    }

    /// Adds a stream under exactly this name, which no tensor may have.
    pub fn add_stream(&mut self, name: &str, kind: StreamKind, spec: Spec) -> Result<StreamId> {
        let in_stream = |error: Error| Error { message: format!("stream \"{name}\": {error}"), ..error };
        let check = || self.check_name_is_free(name).and(whole_spec(&spec, self.host_transfers).check_limits());
        check().map_err(in_stream)?;
        let id = StreamId::new(self.streams.len());
        self.stream_ids.insert(name.to_owned(), id);
        self.streams.push(Stream { name: name.to_owned(), kind, spec, is_used: false });
        Ok(id)
    }

    /// The slices that the host's array has for each stream. It makes no loop.
    pub fn host_transfers(&self) -> u64 {
        self.host_transfers
    }

    pub fn set_host_transfers(&mut self, count: u64) -> Result<()> {
        ensure!(count > 0, InvalidGraph, "the number of host transfers must be at least 1, found 0");
        self.streams.iter().try_for_each(|stream| whole_spec(&stream.spec, count).check_limits())?;
        self.host_transfers = count;
        Ok(())
    }

    /// What a run takes: the main graph's inputs, and then the streams that are loaded.
    pub fn host_inputs(&self) -> Vec<HostArray> {
        self.host_arrays(&self.subgraphs[0].inputs, StreamKind::H2d)
    }

    /// What a run gives: the main graph's outputs, and then the streams that are stored.
    pub fn host_outputs(&self) -> Vec<HostArray> {
        self.host_arrays(self.outputs(), StreamKind::D2h)
    }

    /// By stream: its place in [`Self::host_inputs`] or [`Self::host_outputs`], if it is used.
    pub fn stream_numbers(&self) -> Vec<usize> {
        let mut next = [self.subgraphs[0].inputs.len(), self.outputs().len()];
        let number = |stream: &Stream| {
            let next = &mut next[usize::from(stream.kind == StreamKind::D2h)];
            std::mem::replace(next, *next + usize::from(stream.is_used))
        };
        self.streams.iter().map(number).collect()
    }

    fn host_arrays(&self, tensors: &[TensorId], kind: StreamKind) -> Vec<HostArray> {
        let tensors = tensors.iter().map(|&id| self.tensor(id)).map(|tensor| (&tensor.name, tensor.spec.clone()));
        let streams = self.streams.iter().filter(|stream| stream.is_used && stream.kind == kind);
        let streams = streams.map(|stream| (&stream.name, whole_spec(&stream.spec, self.host_transfers)));
        tensors.chain(streams).map(|(name, spec)| HostArray { name: name.clone(), spec }).collect()
    }
}

/// The host's array for a stream. As in PopXL, one transfer adds no axis.
pub fn whole_spec(spec: &Spec, transfers: u64) -> Spec {
    let leading = (transfers > 1).then_some(transfers);
    Spec::new(spec.dtype, leading.into_iter().chain(spec.shape.iter().copied()).collect::<Vec<_>>())
}
