//! The host of a run: copies go straight between NumPy's arrays and the tiles.

use crate::sim::Host;

/// An output of which every transfer is wanted as it happens, as those of `print_tensor` are.
pub struct Tap {
    pub output: usize,
    /// The transfer under way, and how many of its bytes have come.
    pub transfer: Vec<u8>,
    pub filled: usize,
}

pub struct ArrayHost<'a> {
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a mut [u8]>,
    pub taps: &'a mut [Tap],
    /// Each finished transfer of a tap, with its output's number.
    pub tapped: Vec<(usize, Vec<u8>)>,
}

impl Host for ArrayHost<'_> {
    fn read(&mut self, input: usize, byte_offset: usize, into: &mut [u8]) {
        into.copy_from_slice(&self.inputs[input][byte_offset..][..into.len()]);
    }

    fn write(&mut self, output: usize, byte_offset: usize, bytes: &[u8]) {
        let Some(Tap { transfer, filled, .. }) = self.taps.iter_mut().find(|tap| tap.output == output) else {
            return self.outputs[output][byte_offset..][..bytes.len()].copy_from_slice(bytes);
        };
        let length = transfer.len().max(1);
        transfer[byte_offset % length..][..bytes.len()].copy_from_slice(bytes);
        *filled += bytes.len();
        if *filled == transfer.len() {
            self.tapped.push((output, transfer.clone()));
            *filled = 0;
        }
    }
}
