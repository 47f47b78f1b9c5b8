//! Sums over a sliding window of channels, as local response normalisation needs.
//!
//! Each window is added up afresh. A running sum would lose small channels beside a large one.

use super::chunk::{CHUNK, Patch, for_each_chunk, with_scratch};
use super::evaluate::Evaluator;
use super::number::{Number, with_float};
use super::sum::add_into;
use super::{Formula, Rate};
use crate::tile::{Context, Dims, Halo, Target, Task, Vertex};

/// Narrow chunks hold many channels, so that few are read twice.
const MAX_COLUMNS: usize = 64;

/// A map whose formula is supplied with the window's sum over the first input.
pub struct WindowSum {
    pub formula: Formula,
    /// The compute set must give its first input the same halo.
    pub window: Halo,
    /// Whether the first input is squared before it is summed.
    pub squares: bool,
}

impl WindowSum {
    fn slide<T: Number>(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        let (before, after) = (self.window.before as usize, self.window.after as usize);
        let slab_elements = CHUNK + (before + after) * MAX_COLUMNS;
        with_scratch::<T>(context, CHUNK + slab_elements + self.formula.scratch_elements(), |scratch, context| {
            let (sums, scratch) = scratch.split_at_mut(CHUNK);
            let (slab, scratch) = scratch.split_at_mut(slab_elements);
            let mut evaluator = Evaluator::new(&self.formula, scratch);
            for_each_chunk(&task.regions, MAX_COLUMNS, |chunk| {
                let Some(halo) = chunk.region.halo else { return };
                let (rows, columns, first_row) = (chunk.rows, chunk.columns, chunk.at[halo.axis]);
                let rows_left = chunk.region.size[halo.axis] - first_row - rows as u64;
                let above = before.min((first_row + halo.before) as usize);
                let below = after.min((rows_left + halo.after) as usize);
                let own = chunk.patch(0);
                let reach =
                    Patch { start: own.start - above as isize * own.row_stride, rows: above + rows + below, ..own };
                let slab = &mut slab[..reach.elements()];
                reach.load(memory, slab);
                if self.squares {
                    slab.iter_mut().for_each(|value| *value = value.times(*value));
                }
                let sums = &mut sums[..chunk.elements()];
                sums.fill(T::default());
                // Channels are added from the lowest up, wherever the chunk begins.
                for distance in (1..=before.min(above + rows - 1)).rev() {
                    let (skipped, from) = (distance.saturating_sub(above), above.saturating_sub(distance));
                    add_into(&mut sums[skipped * columns..], &slab[from * columns..]);
                }
                for distance in 0..=after.min(rows + below - 1) {
                    add_into(sums, &slab[(above + distance) * columns..]);
                }
                evaluator.map(memory, chunk, sums, context);
            });
        });
    }
}

impl Vertex for WindowSum {
    fn name(&self) -> String {
        format!("window_sum<{}>", self.formula.dtype)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let terms = self.window.before + 1 + self.window.after + u64::from(self.squares);
        let summing = 2.0 * terms as f64 / Rate::vector_width(self.formula.dtype);
        Rate::elementwise(summing + self.formula.cycles_per_element()).cycles(target, boxes)
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        with_float!(self.formula.dtype, self.slide(memory, task, context));
    }
}
