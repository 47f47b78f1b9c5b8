//! What runs on a tile. A vertex is given one tile's memory and can reach no other.

use std::ops::Range;

use super::dither::Dither;
use super::fetch::Halo;
use super::geometry::{Affine, Dims};
use super::program::VariableId;
use super::target::Target;
use crate::tensor::DType;
use crate::tensor::float16::{Overflow, Overflows};

pub trait Vertex {
    /// Names the code, which a tile holds once however many compute sets call it.
    fn name(&self) -> String;

    /// The estimated cycles of one tile, given the size of each box that it works on.
    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64;

    /// Whether regions must have the axes of the compute set, not merged and not reordered.
    fn keeps_axes(&self) -> bool {
        false
    }

    /// What simulating a box takes beside the tile's memory. A broadcast operand makes that the larger.
    fn working_bytes(&self, _size: &[u64]) -> u64 {
        0
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context);

    /// For a vertex of fused maps, just after it ran: what one link's result would be in a share of its own.
    fn probe(&self, _link: usize, _memory: &[u8], _task: &Task, _context: &mut Context, _share: &mut [u8]) {}
}

/// One tile's part of a compute set.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Task {
    pub tile: u32,
    pub regions: Vec<Region>,
    /// The bytes of all that the tile holds of each output's variable, for vertices that accumulate.
    pub outputs: Vec<Range<usize>>,
}

/// A box of work. It has at least two axes, and the last is the best one to loop over.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Region {
    pub size: Dims,
    /// The box's first corner in the work, for a vertex that keeps its axes.
    pub start: Dims,
    /// The inputs, then the outputs.
    pub operands: Vec<Access>,
    /// The row-major index, among all the compute set's outputs, of the one that each element goes to.
    pub index: Affine,
    /// How far the first input may be read beyond the box, along its last axis but one.
    pub halo: Option<Halo>,
}

/// An operand's elements, counted in its own type from the start of the tile's memory.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Access {
    pub variable: VariableId,
    pub dtype: DType,
    pub map: Affine,
}

/// The float16 overflows of a step, and where the first was.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FirstOverflow {
    pub count: u64,
    pub tile: u32,
    pub index: u64,
}

/// A tile's registers, as it were: all that a vertex sees besides memory.
#[derive(Default)]
pub struct Context {
    pub tile: u32,
    /// The pass of the innermost repeat.
    pub iteration: u64,
    pub overflow: Overflow,
    /// This task's draws, if float16 is rounded stochastically.
    pub dither: Option<Dither>,
    /// Which of several fused maps is at work.
    pub link: usize,
    /// Those of this step, by link, as far as there were any.
    pub overflows: Vec<FirstOverflow>,
    /// Those of this task.
    pub overflows_on_tile: u64,
    /// Working space, whose contents mean nothing from one call to the next.
    pub scratch: Vec<u64>,
}

impl Context {
    /// Counts overflows in a slice; `index_of` turns a position in it into an element's index.
    pub fn record(&mut self, found: Overflows, index_of: impl FnOnce(usize) -> u64) {
        if found.count == 0 {
            return;
        }
        self.overflows.resize(self.overflows.len().max(self.link + 1), FirstOverflow::default());
        let overflows = &mut self.overflows[self.link];
        if overflows.count == 0 {
            *overflows = FirstOverflow { count: 0, tile: self.tile, index: index_of(found.first) };
        }
        overflows.count += found.count;
        self.overflows_on_tile += found.count;
    }
}
