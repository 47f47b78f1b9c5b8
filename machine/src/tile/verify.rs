//! Checks of a program's invariants, which hold for whatever a correct lowering builds:
//!
//! - every element of every variable is on exactly one tile of the target;
//! - nothing is read before it is written, and constants are never written;
//! - moves and vertices stay within what their tile holds of a variable;
//! - no two moves, and no two boxes of a map, write the same element;
//! - a message is written whole, and never while the same exchange reads it;
//! - both stages of compiling count the same bytes on every tile.

use foldhash::HashMap;

use super::expand::{self, Site};
use super::geometry::for_each_coordinate;
use super::{Action, Category, Fragment, Outputs, Program, Route, Step, Tasks, Transfer, VariableId};
use crate::error::{Result, ensure};

/// Larger variables are checked by their counts alone.
const MAX_ELEMENTS_MARKED: u64 = 1 << 16;

impl Program {
    pub fn verify(&self) -> Result<()> {
        for variable in &self.variables {
            let (name, layout) = (&variable.name, &variable.layout);
            let on_target = layout.shares().filter(|(tile, _)| *tile < self.target.all_tiles());
            let mapped: u64 = on_target.map(|(_, elements)| elements).sum();
            ensure!(
                mapped == layout.elements(),
                Internal,
                "\"{name}\" has {mapped} of {} elements on a tile",
                layout.elements()
            );
        }
        let mut written: Vec<bool> = self.variables.iter().map(|variable| variable.layout.elements() == 0).collect();
        self.uploads.iter().flat_map(|upload| upload.view.variables()).for_each(|id| written[id.index()] = true);
        for (index, step) in self.steps.iter().enumerate() {
            self.verify_step(step, &mut written).map_err(|mut error| {
                error.message = format!("step {index} (\"{}\"): {}", step.name, error.message);
                error
            })?;
        }
        Ok(())
    }

    fn verify_step(&self, step: &Step, written: &mut [bool]) -> Result<()> {
        let reads = step.reads();
        for &id in &reads {
            ensure!(written[id.index()], Internal, "\"{}\" is read before it is written", self.variable(id).name);
        }
        for id in step.writes() {
            let variable = self.variable(id);
            ensure!(variable.category != Category::Constant, Internal, "the constant \"{}\" is written", variable.name);
            let is_hazard = matches!(step.action, Action::Exchange(_)) && reads.contains(&id);
            ensure!(!is_hazard, Internal, "\"{}\" is both read and written by an exchange", variable.name);
            written[id.index()] = true;
        }
        match &step.action {
            Action::Exchange(transfers) => transfers.iter().try_for_each(|transfer| self.verify_transfer(transfer)),
            Action::Compute(compute) => {
                let tasks = expand::tasks(self, compute)?;
                let expected = compute.classes.tiles().map(|(tile, _)| tile as u32);
                ensure!(
                    tasks.iter().map(|task| task.tile).eq(expected),
                    Internal,
                    "the two stages disagree on the busy tiles"
                );
                let Tasks::Blocks { work, outputs: Outputs::Views(views), .. } = &compute.tasks else { return Ok(()) };
                // A broadcast output is accumulated into, by the one tile that was just checked to hold it.
                for view in views.iter().filter(|view| !view.pieces()[0].map.broadcasts(view.shape())) {
                    let mut writes = Writes::default();
                    for Fragment { block, tile, .. } in work.fragments()? {
                        if let Some((variable, map)) = view.locate(tile, &block) {
                            writes.add(self, &Site { variable, tile, map }, &block.size)?;
                        }
                    }
                    ensure!(
                        writes.count == view.elements(),
                        Internal,
                        "{} of {} outputs are written",
                        writes.count,
                        view.elements()
                    );
                }
                Ok(())
            }
            Action::HostWrite { .. } | Action::HostRead { .. } | Action::Jump { .. } => Ok(()),
        }
    }

    fn verify_transfer(&self, transfer: &Transfer) -> Result<()> {
        let zeros = vec![0; self.target.all_tiles() as usize];
        let (mut received, mut copied) = (zeros.clone(), zeros);
        let mut writes = Writes::default();
        let mut outcome = Ok(());
        expand::moves(&transfer.route, &mut |moved| {
            let crosses = moved.from.as_ref().is_some_and(|from| from.tile != moved.to.tile);
            let counts = if crosses { &mut received } else { &mut copied };
            counts[moved.to.tile as usize] += moved.size.iter().product::<u64>();
            if outcome.is_ok() {
                let source = moved.from.map_or(Ok(()), |from| from.check(self, &moved.size));
                outcome = source.and_then(|()| writes.add(self, &moved.to, &moved.size));
            }
        })?;
        outcome?;
        let size_of = |id: VariableId| self.variable(id).layout.elements();
        let expected = match &transfer.route {
            Route::Copy { to, .. } => to.elements(),
            Route::Fetch { input, .. } => input.message.map_or(0, size_of),
            Route::Merge { merge, component } => size_of(merge.messages[*component]),
        };
        ensure!(writes.count == expected, Internal, "{} of {expected} elements are written", writes.count);
        let agree = super::PerTile::new(&received) == transfer.traffic.received
            && super::PerTile::new(&copied) == transfer.traffic.copied;
        ensure!(agree, Internal, "the two stages disagree on the bytes that tiles receive");
        Ok(())
    }
}

/// The elements of one variable that a step has written so far.
#[derive(Default)]
struct Writes {
    count: u64,
    marks: HashMap<u32, Vec<bool>>,
}

impl Writes {
    fn add(&mut self, program: &Program, site: &Site, size: &[u64]) -> Result<()> {
        site.check(program, size)?;
        self.count += size.iter().product::<u64>();
        let variable = program.variable(site.variable);
        if variable.layout.elements() > MAX_ELEMENTS_MARKED {
            return Ok(());
        }
        let marks =
            self.marks.entry(site.tile).or_insert_with(|| vec![false; variable.layout.elements_on(site.tile) as usize]);
        let mut twice = false;
        for_each_coordinate(size, |at| twice |= std::mem::replace(&mut marks[site.map.at(at) as usize], true));
        ensure!(!twice, Internal, "an element of \"{}\" on tile {} has two writers", variable.name, site.tile);
        Ok(())
    }
}
