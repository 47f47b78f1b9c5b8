//! When each variable must keep its memory: from its first write to its last use.

use crate::tile::{Item, Program, VariableId};

/// Steps from `first` to `last`, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lifetime {
    pub first: usize,
    pub last: usize,
}

impl Lifetime {
    pub const ALWAYS: Self = Self { first: 0, last: usize::MAX };

    pub fn contains(self, step: usize) -> bool {
        self.first <= step && step <= self.last
    }

    /// As a half-open range, in a program of `count` steps.
    pub fn steps(self, count: usize) -> [usize; 2] {
        [self.first, self.last.saturating_add(1).min(count)]
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    fn including(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

pub struct Liveness {
    /// By variable; `None` for one that no step uses.
    lifetimes: Vec<Option<Lifetime>>,
    /// By variable: the steps that write it, in order.
    writes: Vec<Vec<usize>>,
}

impl Liveness {
    pub fn of(program: &Program) -> Self {
        let mut lifetimes: Vec<_> = program
            .variables
            .iter()
            .map(|variable| variable.category.is_always_live().then_some(Lifetime::ALWAYS))
            .collect();
        let mut writes = vec![Vec::new(); lifetimes.len()];
        for (index, step) in program.steps.iter().enumerate() {
            let (written, now) = (step.writes(), Lifetime { first: index, last: index });
            written.iter().for_each(|id| writes[id.index()].push(index));
            for id in written.into_iter().chain(step.reads()) {
                lifetimes[id.index()] = Some(lifetimes[id.index()].map_or(now, |lifetime| lifetime.including(now)));
            }
        }
        extend_over_loops(&program.body, &mut lifetimes);
        Self { lifetimes, writes }
    }

    /// `None` for a variable that no step uses.
    pub fn lifetime(&self, variable: VariableId) -> Option<Lifetime> {
        self.lifetimes[variable.index()]
    }

    /// The variables that are ever live, with their lifetimes.
    pub fn iter(&self) -> impl Iterator<Item = (VariableId, Lifetime)> {
        self.lifetimes.iter().enumerate().filter_map(|(index, lifetime)| Some((VariableId::new(index), (*lifetime)?)))
    }

    pub(super) fn last_write_before(&self, variable: VariableId, step: usize) -> Option<usize> {
        let writes = &self.writes[variable.index()];
        writes[..writes.partition_point(|&write| write < step)].last().copied()
    }
}

/// What enters or leaves a repeat must outlast every pass. Gives the steps that `items` span.
fn extend_over_loops(items: &[Item], lifetimes: &mut [Option<Lifetime>]) -> Option<Lifetime> {
    let spans = items.iter().filter_map(|item| match item {
        Item::Step(step) => Some(Lifetime { first: *step, last: *step }),
        Item::Repeat { body, .. } => {
            let span = extend_over_loops(body, lifetimes)?;
            for lifetime in lifetimes.iter_mut().flatten() {
                if lifetime.overlaps(span) && lifetime.including(span) != span {
                    *lifetime = lifetime.including(span);
                }
            }
            Some(span)
        }
    });
    spans.reduce(Lifetime::including)
}
