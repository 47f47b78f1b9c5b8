//! A program as text, for people and for snapshots.

use std::fmt::{Display, Formatter, Result};

use foldhash::HashSet;

use super::{Action, Category, Item, Program, Step, VariableId};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let ipus = if self.target.ipus > 1 { format!("{} IPUs of ", self.target.ipus) } else { String::new() };
        writeln!(f, "target {:?}, {ipus}{} tiles\n\nvariables", self.target.name, self.target.tiles)?;
        let written: HashSet<VariableId> = self.steps.iter().flat_map(Step::writes).collect();
        for (index, variable) in self.variables.iter().enumerate() {
            let (id, layout) = (VariableId::new(index), &variable.layout);
            // Steps that were fused fetch an operand that they share only once.
            if variable.category == Category::Message && !written.contains(&id) {
                continue;
            }
            let category = format!("{:?}", variable.category).to_lowercase();
            writeln!(f, "  {id} {category} {:?} {}[{}]: {layout}", variable.name, variable.dtype, layout.elements())?;
        }
        writeln!(f, "\nsteps")?;
        self.print_items(f, &self.body, 2)?;
        for function in &self.functions {
            writeln!(f, "\nfunction {:?}", function.name)?;
            self.print_items(f, &function.body, 2)?;
        }
        Ok(())
    }
}

impl Program {
    fn print_items(&self, f: &mut Formatter<'_>, items: &[Item], indent: usize) -> Result {
        for item in items {
            write!(f, "{:indent$}", "")?;
            match item {
                Item::Step(index) => self.print_step(f, *index, &self.steps[*index])?,
                Item::Repeat { count, body } => {
                    writeln!(f, "repeat {count} times")?;
                    self.print_items(f, body, indent + 2)?;
                }
                Item::Call(function) => writeln!(f, "run function {:?}", self.functions[*function].name)?,
                Item::If([then, otherwise]) => {
                    writeln!(f, "if true")?;
                    self.print_items(f, then, indent + 2)?;
                    writeln!(f, "{:indent$}else", "")?;
                    self.print_items(f, otherwise, indent + 2)?;
                }
            }
        }
        Ok(())
    }

    fn print_step(&self, f: &mut Formatter<'_>, index: usize, step: &Step) -> Result {
        let list =
            |variables: Vec<VariableId>| variables.iter().map(VariableId::to_string).collect::<Vec<_>>().join(" ");
        let (reads, writes) = (list(step.reads()), list(step.writes()));
        let name = step.op.map_or_else(|| step.name.clone(), |op| format!("{}: {}", self.ops[op].name, step.name));
        match &step.action {
            Action::HostWrite { .. } => write!(f, "{index} host write {name:?}: {writes}")?,
            Action::HostRead { .. } => write!(f, "{index} host read {name:?}: {reads}")?,
            Action::Jump { .. } if reads.is_empty() => write!(f, "{index} control {name:?}")?,
            Action::Jump { .. } => write!(f, "{index} control {name:?}: {reads}")?,
            Action::Exchange(_) => write!(
                f,
                "{index} exchange {name:?}: {reads} -> {writes}, {} bytes between tiles",
                step.exchange_bytes()
            )?,
            Action::Compute(compute) => {
                let (vertex, tiles) = (compute.vertex.name(), compute.classes.tiles().count());
                let noun = if tiles == 1 { "tile" } else { "tiles" };
                write!(f, "{index} compute {name:?}: {reads} -> {writes}, {vertex} on {tiles} {noun}")?;
                let unstored = compute.fused.iter().filter(|link| !link.is_stored).map(|link| link.variable);
                let passed = list(unstored.collect());
                if !passed.is_empty() {
                    write!(f, ", not storing {passed}")?;
                }
            }
        }
        if !step.link_bytes.is_empty() {
            write!(f, ", {} between IPUs", step.link_bytes.iter().sum::<u64>())?;
        }
        writeln!(f, ", about {} cycles", step.cycles.total)
    }
}
