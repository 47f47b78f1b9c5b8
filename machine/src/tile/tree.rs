//! Sums over the tree of a program. None of them unrolls a repeat or a call.

use std::ops::Range;

use super::{Item, Program, Step};
use crate::sort::Sort;

/// Adds up a figure of each step over all its executions, taking the greater arm of a branch.
pub struct Totals<'a> {
    program: &'a Program,
    of_step: fn(&Step) -> u64,
    by_function: Vec<u64>,
}

impl<'a> Totals<'a> {
    pub fn new(program: &'a Program, of_step: fn(&Step) -> u64) -> Self {
        let mut totals = Self { program, of_step, by_function: vec![0; program.functions.len()] };
        for function in program.callees_first().flatten() {
            totals.by_function[function] = totals.of(&program.functions[function].body);
        }
        totals
    }

    pub fn of(&self, items: &[Item]) -> u64 {
        let of_item = |item: &Item| match item {
            Item::Step(step) => (self.of_step)(&self.program.steps[*step]),
            Item::Repeat { count, body } => self.of(body).saturating_mul(*count),
            Item::Call(function) => self.by_function[*function],
            Item::If([then, otherwise]) => self.of(then).max(self.of(otherwise)),
        };
        items.iter().map(of_item).fold(0, u64::saturating_add)
    }

    /// Adds `times` executions of `items` to the counts by step and by function.
    fn count(&self, items: &[Item], times: u64, steps: &mut [u64], calls: &mut [u64]) {
        for item in items {
            match item {
                Item::Step(step) => steps[*step] = times,
                Item::Repeat { count, body } => self.count(body, times.saturating_mul(*count), steps, calls),
                Item::Call(function) => calls[*function] = calls[*function].saturating_add(times),
                Item::If([then, otherwise]) => {
                    self.count(if self.of(then) >= self.of(otherwise) { then } else { otherwise }, times, steps, calls)
                }
            }
        }
    }
}

impl Program {
    /// Every function after those that it calls, and at last `None` for the main program.
    pub fn callees_first(&self) -> impl DoubleEndedIterator<Item = Option<usize>> + use<> {
        let mut order: Vec<usize> = (0..self.functions.len()).collect();
        order.order_by(|&function| self.functions[function].steps.end);
        order.into_iter().map(Some).chain([None])
    }

    pub fn body_of(&self, function: Option<usize>) -> &[Item] {
        function.map_or(&self.body, |function| &self.functions[function].body)
    }

    /// The steps of the longest run that there can be.
    pub fn length(&self) -> u64 {
        Totals::new(self, |_| 1).of(&self.body)
    }

    pub(super) fn count_repeats(&mut self) {
        let cycles = Totals::new(self, |step| step.cycles.total);
        let (mut repeats, mut calls) = (vec![0; self.steps.len()], vec![0; self.functions.len()]);
        for function in self.callees_first().rev() {
            let times = function.map_or(1, |function| calls[function]);
            cycles.count(self.body_of(function), times, &mut repeats, &mut calls);
        }
        self.steps.iter_mut().zip(repeats).for_each(|(step, repeats)| step.repeats = repeats);
    }

    /// Puts steps before all others.
    pub(super) fn prepend(&mut self, steps: Vec<Step>) {
        fn renumber(items: &mut [Item], by: usize) {
            for item in items {
                match item {
                    Item::Step(step) => *step += by,
                    Item::Repeat { body, .. } => renumber(body, by),
                    Item::Call(_) => {}
                    Item::If(arms) => arms.iter_mut().for_each(|arm| renumber(arm, by)),
                }
            }
        }
        let by = steps.len();
        let shift = |range: &mut Range<usize>| *range = range.start + by..range.end + by;
        for function in &mut self.functions {
            renumber(&mut function.body, by);
            shift(&mut function.steps);
        }
        self.call_sites.iter_mut().flat_map(|site| [&mut site.before, &mut site.after]).for_each(shift);
        renumber(&mut self.body, by);
        self.body.splice(..0, (0..by).map(Item::Step));
        self.steps.splice(..0, steps);
    }
}
