//! When each step begins, and how long a run takes.
//!
//! Each IPU's compute tiles, its I/O tiles and the host link work on their own. A step waits for those
//! that it uses, and a jump for all. On one IPU with no I/O tiles, steps simply follow each other.

use std::rc::Rc;

use foldhash::HashMap;

use super::{Action, Cycles, Layout, Program, Step, Target};

/// A set of the parts of a machine that work on their own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Lanes(u64);

impl Lanes {
    const COUNT: usize = 33;
    const HOST: u64 = 1 << (Self::COUNT - 1);
    /// Each IPU has two bits, the lower for its compute tiles.
    const COMPUTE: u64 = 0x5555_5555;

    fn of(target: &Target, layout: &Layout) -> u64 {
        let is_io = |tile: u32| tile % target.tiles >= target.tiles - target.io_tiles;
        layout.shares().fold(0, |lanes, (tile, _)| lanes | 1 << (2 * (tile / target.tiles) + u32::from(is_io(tile))))
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        (0..Self::COUNT).filter(move |lane| self.0 >> lane & 1 == 1)
    }

    pub fn is_io_alone(self) -> bool {
        self.ipus().next().is_some() && self.0 & Self::COMPUTE == 0
    }

    /// The IPUs with a tile in the set.
    pub fn ipus(self) -> impl Iterator<Item = u32> {
        (0..Self::COUNT as u32 / 2).filter(move |ipu| self.0 >> (2 * ipu) & 3 != 0)
    }
}

impl Program {
    /// All executions of a step count as one stretch. That is exact, as a pass of a loop begins with a jump
    /// or stays on one tile set.
    pub(super) fn lay_out_in_time(&mut self) {
        let (target, mut known) = (&self.target, HashMap::default());
        let everything = u64::MAX >> (u64::BITS - 2 * target.ipus);
        let mut lanes_of = |step: &Step| match step.action {
            _ if target.ipus == 1 && target.io_tiles == 0 => 1,
            Action::Jump { .. } => everything | Lanes::HOST,
            _ => {
                let layouts =
                    step.reads().into_iter().chain(step.writes()).map(|id| &self.variables[id.index()].layout);
                let is_host = matches!(step.action, Action::HostWrite { .. } | Action::HostRead { .. });
                layouts.fold(if is_host { Lanes::HOST } else { 0 }, |lanes, layout| {
                    lanes | *known.entry(Rc::as_ptr(layout)).or_insert_with(|| Lanes::of(target, layout))
                })
            }
        };
        // By lane: the longest chain of steps that ends with its last one.
        let mut chains = [Cycles::default(); Lanes::COUNT];
        let longest = |chains: &mut dyn Iterator<Item = Cycles>| chains.max_by_key(|chain| chain.total);
        for step in &mut self.steps {
            step.lanes = Lanes(lanes_of(step));
            let before = longest(&mut step.lanes.iter().map(|lane| chains[lane])).unwrap_or_default();
            step.start = before.total;
            if step.repeats > 0 {
                step.lanes.iter().for_each(|lane| chains[lane] = before.add_repeated(step.cycles, step.repeats));
            }
        }
        self.cycles = longest(&mut chains.into_iter()).unwrap_or_default();
    }
}
