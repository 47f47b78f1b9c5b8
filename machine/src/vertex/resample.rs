//! Resizing along one axis. Each tile works out the weights of its own outputs, so none are stored.

use super::Rate;
use super::lanes::{for_each_bundle, load, without_axis};
use super::number::{Number, with_number};
use super::sampling::Sampling;
use super::sum::clear_outputs;
use crate::tensor::DType;
use crate::tile::{Context, Dims, Region, Target, Task, Vertex};

const LANES: u64 = 64;

/// Work whose `axis` runs over the original elements, and whose next axis over the resized ones.
pub struct Resample {
    pub dtype: DType,
    pub axis: usize,
    pub sampling: Sampling,
    /// Spreads resized elements back over the original ones, as the gradient does.
    pub is_transposed: bool,
}

/// What one row of a region's input adds to one of its output. With no row it adds the weight itself.
struct Term {
    from: Option<usize>,
    to: usize,
    weight: f64,
}

impl Resample {
    /// The axis that is read, and the one that is written.
    fn axes(&self) -> [usize; 2] {
        if self.is_transposed { [self.axis + 1, self.axis] } else { [self.axis, self.axis + 1] }
    }

    fn terms(&self, region: &Region) -> Vec<Term> {
        let (first, held) = (region.start[self.axis], region.size[self.axis]);
        let (mut terms, mut taps) = (Vec::new(), Vec::new());
        for resized in 0..region.size[self.axis + 1] as usize {
            self.sampling.taps(region.start[self.axis + 1] + resized as u64, &mut taps);
            if taps.is_empty() && first == 0 && !self.is_transposed {
                terms.push(Term { from: None, to: resized, weight: self.sampling.outside });
            }
            for &(index, weight) in taps.iter().filter(|(index, _)| (first..first + held).contains(index)) {
                let original = (index - first) as usize;
                let (from, to) = if self.is_transposed { (resized, original) } else { (original, resized) };
                terms.push(Term { from: Some(from), to, weight });
            }
        }
        terms
    }

    fn accumulate<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let ([read, written], mut values, mut sums) = (self.axes(), Vec::<T>::new(), Vec::<T>::new());
        for region in &task.regions {
            let terms = self.terms(region);
            for_each_bundle(region, self.axis, |_| LANES, &mut |bundle| {
                load(memory, bundle.patch(0, read), &mut values);
                load(memory, bundle.patch(1, written), &mut sums);
                for &Term { from, to, weight } in &terms {
                    let (weight, lanes) = (T::from_f64(weight), bundle.lanes);
                    match from {
                        Some(from) if lanes == 1 => sums[to] = sums[to].plus(weight.times(values[from])),
                        Some(from) => (sums[to * lanes..][..lanes].iter_mut().zip(&values[from * lanes..]))
                            .for_each(|(sum, &value)| *sum = sum.plus(weight.times(value))),
                        None => sums[to * lanes..][..lanes].fill(weight),
                    }
                }
                bundle.store(memory, [1, written], &sums, context);
            });
        }
    }
}

impl Vertex for Resample {
    fn name(&self) -> String {
        format!("resample{}<{}>", if self.is_transposed { "_grad" } else { "" }, self.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        Rate::elementwise(1.0 + 2.0 * self.sampling.width()).cycles(target, &without_axis(boxes, self.axis))
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn working_bytes(&self, size: &[u64]) -> u64 {
        4 * size_of::<Term>() as u64 * size[self.axis + 1]
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        clear_outputs(memory, task);
        with_number!(self.dtype, self.accumulate(memory, task, context));
    }
}
