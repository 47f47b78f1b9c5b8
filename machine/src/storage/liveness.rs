//! When each variable must keep its memory: from its first write to its last use.
//!
//! A lifetime counts the steps of one function. What is live at a call stays so while the callee runs.

use std::ops::Range;

use crate::tile::{Action, CallSite, Category, Item, Jump, Program, VariableId};

/// The steps of `function` from `first` to `last`, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lifetime {
    pub function: Option<usize>,
    pub first: usize,
    pub last: usize,
}

impl Lifetime {
    pub const ALWAYS: Self = Self { function: None, first: 0, last: usize::MAX };

    pub fn contains(self, step: usize) -> bool {
        self.first <= step && step <= self.last
    }

    /// As a half-open range, in a program of `count` steps.
    pub fn steps(self, count: usize) -> [usize; 2] {
        [self.first, self.last.saturating_add(1).min(count)]
    }
}

pub struct Liveness {
    /// By variable; `None` for one that no step uses.
    lifetimes: Vec<Option<Lifetime>>,
    /// A function's inputs and outputs are also live in each caller, while that copies them.
    visits: Vec<(VariableId, Lifetime)>,
    /// By variable: the steps that write or complete it, in order.
    writes: Vec<Vec<usize>>,
}

impl Liveness {
    pub fn of(program: &Program) -> Self {
        let mut lifetimes: Vec<_> = program
            .variables
            .iter()
            .map(|variable| variable.category.is_always_live().then_some(Lifetime::ALWAYS))
            .collect();
        for (index, function) in program.functions.iter().enumerate() {
            let entry = Lifetime { function: Some(index), first: function.steps.start, last: function.steps.start };
            function.inputs.iter().for_each(|id| lifetimes[id.index()] = Some(entry));
        }
        let mut writes = vec![Vec::new(); lifetimes.len()];
        for (index, step) in program.steps.iter().enumerate() {
            let (read, written) = (step.reads(), step.writes());
            let completed = if let Action::Jump { kind: Jump::Leave, .. } = step.action { &read } else { &written };
            let unstored = step.fused().iter().filter(|link| !link.is_stored).map(|link| &link.variable);
            completed.iter().chain(unstored).for_each(|id| writes[id.index()].push(index));
            for id in written.into_iter().chain(read) {
                let now = Lifetime { function: step.function, first: index, last: index };
                let lifetime = lifetimes[id.index()].get_or_insert(now);
                if lifetime.function == step.function {
                    lifetime.last = lifetime.last.max(index);
                }
            }
        }
        let loops = Loops::of(program);
        for (variable, lifetime) in program.variables.iter().zip(&mut lifetimes) {
            if let Some(lifetime) = lifetime.as_mut().filter(|lifetime| **lifetime != Lifetime::ALWAYS) {
                loops.extend(lifetime, variable.category == Category::Result);
            }
        }
        Self { lifetimes, visits: program.call_sites.iter().flat_map(|site| visits(program, site)).collect(), writes }
    }

    /// In the function that the variable belongs to. `None` for one that no step uses.
    pub fn lifetime(&self, variable: VariableId) -> Option<Lifetime> {
        self.lifetimes[variable.index()]
    }

    /// The variables that are ever live, each with its lifetime in its own function.
    pub fn iter(&self) -> impl Iterator<Item = (VariableId, Lifetime)> {
        self.lifetimes.iter().enumerate().filter_map(|(index, lifetime)| Some((VariableId::new(index), (*lifetime)?)))
    }

    /// As [`Self::iter`], and then the lifetimes of inputs and outputs in their callers.
    pub fn with_visits(&self) -> impl Iterator<Item = (VariableId, Lifetime)> {
        self.iter().chain(self.visits.iter().copied())
    }

    pub fn last_write_before(&self, variable: VariableId, step: usize) -> Option<usize> {
        let writes = &self.writes[variable.index()];
        writes[..writes.partition_point(|&write| write < step)].last().copied()
    }
}

fn visits<'a>(program: &'a Program, site: &'a CallSite) -> impl Iterator<Item = (VariableId, Lifetime)> + 'a {
    let (callee, function) = (&program.functions[site.function], program.steps[site.before.end].function);
    let during = move |(steps, ids): (&Range<usize>, &'a Vec<VariableId>)| {
        let lifetime = Lifetime { function, first: steps.start, last: steps.end - 1 };
        ids.iter().map(move |&id| (id, lifetime))
    };
    let phases = [(&site.before, &callee.inputs), (&site.after, &callee.outputs)];
    phases.into_iter().filter(|(steps, _)| !steps.is_empty()).flat_map(during)
}

struct Loop {
    first: usize,
    last: usize,
    outer: Option<usize>,
    /// It is part of one op, whose result it builds up pass by pass.
    is_within_op: bool,
}

struct Loops {
    loops: Vec<Loop>,
    /// By step.
    innermost: Vec<Option<usize>>,
}

impl Loops {
    fn of(program: &Program) -> Self {
        let mut loops = Self { loops: Vec::new(), innermost: vec![None; program.steps.len()] };
        program.callees_first().for_each(|function| loops.find(program, program.body_of(function), None));
        loops
    }

    fn find(&mut self, program: &Program, items: &[Item], outer: Option<usize>) {
        for item in items {
            match item {
                Item::Step(step) => {
                    self.innermost[*step] = outer;
                    let mut next = outer;
                    while let Some(around) = next.map(|index| &mut self.loops[index]) {
                        (around.first, around.last, next) = (around.first.min(*step), *step, around.outer);
                        around.is_within_op &= !matches!(program.steps[*step].action, Action::Jump { .. });
                    }
                }
                Item::Repeat { body, .. } => {
                    self.loops.push(Loop { first: usize::MAX, last: 0, outer, is_within_op: true });
                    self.find(program, body, Some(self.loops.len() - 1));
                }
                Item::Call(_) => {}
                Item::If(arms) => arms.iter().for_each(|arm| self.find(program, arm, outer)),
            }
        }
    }

    /// What enters or leaves a repeat must outlast every pass.
    fn extend(&self, lifetime: &mut Lifetime, is_result: bool) {
        let Lifetime { first, last, .. } = *lifetime;
        for end in [first, last] {
            let around = std::iter::successors(self.innermost[end], |&index| self.loops[index].outer);
            for around in around.map(|index| &self.loops[index]) {
                if first < around.first || last > around.last || (is_result && around.is_within_op) {
                    (lifetime.first, lifetime.last) =
                        (lifetime.first.min(around.first), lifetime.last.max(around.last));
                }
            }
        }
    }
}
