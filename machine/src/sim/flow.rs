//! Where a run is in the tree of its program. Nothing here is unrolled.
//!
//! A branch counts as long as its longer arm, and a run that takes the other skips the difference.
//! So a run's length is known before it starts, and its position ends there whatever the data.

use crate::tile::{Item, Program, Totals};

/// Targets are places in [`Flow::code`].
#[derive(Debug, Clone, Copy)]
enum Instruction {
    Step(usize),
    Repeat { count: u64, end: usize },
    Again { start: usize },
    Call { target: usize },
    Return,
    Choose { otherwise: usize, skipped: [u64; 2] },
    Jump { target: usize },
}

#[derive(Default)]
pub struct Flow {
    code: Vec<Instruction>,
    main: usize,
    pub length: u64,
    pub position: u64,
    /// A step, or the end of the code.
    next: usize,
    /// The pass and the count of each open repeat.
    repeats: Vec<(u64, u64)>,
    returns: Vec<usize>,
}

impl Flow {
    pub fn new(program: &Program) -> Self {
        let lengths = Totals::new(program, |_| 1);
        let mut flow = Self { length: lengths.of(&program.body), ..Self::default() };
        let mut entries = vec![0; program.functions.len()];
        for function in program.callees_first() {
            *function.map_or(&mut flow.main, |function| &mut entries[function]) = flow.code.len();
            flow.emit(program.body_of(function), &entries, &lengths);
            flow.code.extend(function.map(|_| Instruction::Return));
        }
        flow.restart();
        flow
    }

    fn emit(&mut self, items: &[Item], entries: &[usize], lengths: &Totals<'_>) {
        // Holds the place of an instruction whose target is not known yet.
        let reserve = |code: &mut Vec<Instruction>| {
            code.push(Instruction::Return);
            code.len() - 1
        };
        for item in items {
            match item {
                Item::Step(step) => self.code.push(Instruction::Step(*step)),
                Item::Call(function) => self.code.push(Instruction::Call { target: entries[*function] }),
                Item::Repeat { count, body } => {
                    let head = reserve(&mut self.code);
                    self.emit(body, entries, lengths);
                    self.code.push(Instruction::Again { start: head + 1 });
                    self.code[head] = Instruction::Repeat { count: *count, end: self.code.len() };
                }
                Item::If([then, otherwise]) => {
                    let head = reserve(&mut self.code);
                    self.emit(then, entries, lengths);
                    let middle = reserve(&mut self.code);
                    self.emit(otherwise, entries, lengths);
                    let [a, b] = [lengths.of(then), lengths.of(otherwise)];
                    let skipped = [b.saturating_sub(a), a.saturating_sub(b)];
                    self.code[head] = Instruction::Choose { otherwise: middle + 1, skipped };
                    self.code[middle] = Instruction::Jump { target: self.code.len() };
                }
            }
        }
    }

    pub fn restart(&mut self) {
        (self.position, self.next) = (0, self.main);
        self.repeats.clear();
        self.returns.clear();
        self.advance(0, false);
    }

    /// The steps that come next, up to the first jump.
    pub fn upcoming(&self) -> impl Iterator<Item = usize> {
        self.code[self.next..]
            .iter()
            .map_while(|next| if let Instruction::Step(step) = next { Some(*step) } else { None })
    }

    /// The pass of the innermost repeat.
    pub fn iteration(&self) -> u64 {
        self.repeats.last().map_or(0, |&(pass, _)| pass)
    }

    /// Whether every open repeat is in its last pass.
    pub fn is_last_pass(&self) -> bool {
        self.repeats.iter().all(|&(pass, count)| pass + 1 == count)
    }

    /// Moves past some of [`Self::upcoming`]. `condition` chooses the arm of a branch that follows them.
    pub fn advance(&mut self, steps: usize, condition: bool) {
        self.next += steps;
        self.position += steps as u64;
        while let Some(&instruction) = self.code.get(self.next) {
            let following = self.next + 1;
            self.next = match instruction {
                Instruction::Step(_) => return,
                Instruction::Repeat { count: 0, end } => end,
                Instruction::Repeat { count, .. } => {
                    self.repeats.push((0, count));
                    following
                }
                Instruction::Again { start } => match self.repeats.pop() {
                    Some((pass, count)) if pass + 1 < count => {
                        self.repeats.push((pass + 1, count));
                        start
                    }
                    _ => following,
                },
                Instruction::Call { target } => {
                    self.returns.push(following);
                    target
                }
                Instruction::Return => self.returns.pop().unwrap_or(self.code.len()),
                Instruction::Choose { otherwise, skipped } => {
                    self.position += skipped[usize::from(!condition)];
                    if condition { following } else { otherwise }
                }
                Instruction::Jump { target } => target,
            };
        }
    }
}
