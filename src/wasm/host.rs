//! The host of a run: copies go straight between the caller's typed arrays and the tiles.
//!
//! A call into JavaScript costs as much as copying a few kilobytes. So where tile after tile takes
//! a short piece of a tensor, the pieces cross together, through a buffer that stays in cache.

use super::arrays::Elements;
use crate::error::{Result, refusal};
use crate::sim::Host;

/// A piece of this size or more is worth a call of its own.
const DIRECT_BYTES: usize = 4 << 10;
const BUFFER_BYTES: usize = 32 << 10;

struct Stream {
    name: String,
    elements: Elements,
    /// Bytes read ahead or not yet written, from `buffer_offset` on.
    buffer: Vec<u8>,
    buffer_offset: usize,
    /// Where the last read ended.
    next_offset: usize,
}

impl Stream {
    fn new((name, elements): (String, Elements)) -> Self {
        Self { name, elements, buffer: Vec::new(), buffer_offset: 0, next_offset: 0 }
    }

    fn read(&mut self, offset: usize, into: &mut [u8]) {
        let end = offset + into.len();
        let follows = std::mem::replace(&mut self.next_offset, end) == offset;
        if offset < self.buffer_offset || end > self.buffer_offset + self.buffer.len() {
            if !follows || into.len() >= DIRECT_BYTES {
                return self.elements.read(offset, into);
            }
            let remaining = self.elements.spec.bytes() - offset as u64;
            let length = remaining.min(BUFFER_BYTES as u64) as usize;
            if self.buffer.len() != length {
                self.buffer = vec![0; length];
            }
            self.buffer_offset = offset;
            self.elements.read(offset, &mut self.buffer);
        }
        into.copy_from_slice(&self.buffer[offset - self.buffer_offset..end - self.buffer_offset]);
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        if offset != self.buffer_offset + self.buffer.len() || self.buffer.len() + bytes.len() > BUFFER_BYTES {
            self.flush();
            self.buffer_offset = offset;
        }
        if bytes.len() >= DIRECT_BYTES {
            return self.elements.write(offset, bytes);
        }
        self.buffer.extend_from_slice(bytes);
    }

    fn flush(&mut self) {
        if !self.buffer.is_empty() {
            self.elements.write(self.buffer_offset, &self.buffer);
            self.buffer.clear();
        }
    }
}

pub struct ArrayHost {
    inputs: Vec<Stream>,
    outputs: Vec<Stream>,
}

impl ArrayHost {
    /// Takes named inputs and outputs in the graph's order.
    pub fn new(inputs: Vec<(String, Elements)>, outputs: Vec<(String, Elements)>) -> Self {
        Self {
            inputs: inputs.into_iter().map(Stream::new).collect(),
            outputs: outputs.into_iter().map(Stream::new).collect(),
        }
    }

    /// Between two advances the caller may have given an array away.
    pub fn check_inputs(&self) -> Result<()> {
        let Some(Stream { name, .. }) = self.inputs.iter().find(|input| !input.elements.is_intact()) else {
            return Ok(());
        };
        Err(refusal!(InvalidInput, "the data of input \"{name}\" was transferred or resized during the run")
            .about(name))
    }

    pub fn flush(&mut self) {
        self.outputs.iter_mut().for_each(Stream::flush);
    }
}

impl Host for ArrayHost {
    fn read(&mut self, input: usize, byte_offset: usize, into: &mut [u8]) {
        self.inputs[input].read(byte_offset, into);
    }

    fn read_unrounded(&mut self, input: usize, first: usize, into: &mut [f64]) {
        self.inputs[input].elements.read_unrounded(first, into);
    }

    fn write(&mut self, output: usize, byte_offset: usize, bytes: &[u8]) {
        self.outputs[output].write(byte_offset, bytes);
    }
}
