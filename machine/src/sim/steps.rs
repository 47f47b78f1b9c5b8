//! Steps with every address resolved. Each is expanded when a run first reaches it.

use std::rc::Rc;

use super::calls::{CallPattern, Calls};
use super::copies::CopyList;
use super::exchange::{self, CopyPattern};
use super::host::HostCopy;
use super::memory::TileMemories;
use super::patterns::Patterns;
use crate::error::Result;
use crate::tile::{Action, Likeness, Program, Vertex};

/// What expanding keeps from one step to the next.
#[derive(Default)]
pub struct Expander {
    copies: Patterns<CopyPattern>,
    calls: Patterns<CallPattern>,
}

pub enum Executable {
    HostWrite(usize, HostCopy),
    HostRead(usize, HostCopy),
    Exchange(CopyList),
    Compute(Rc<dyn Vertex>, Calls),
    Jump,
}

impl Executable {
    pub fn expand(
        program: &Program,
        step: usize,
        memories: &TileMemories,
        expander: &mut Expander,
        staging: &mut Vec<u64>,
    ) -> Result<Self> {
        Ok(match &program.steps[step].action {
            Action::HostWrite { input, view } => Self::HostWrite(*input, HostCopy::new(memories, view, true, staging)?),
            Action::HostRead { output, view } => {
                Self::HostRead(*output, HostCopy::new(memories, view, false, staging)?)
            }
            Action::Exchange(transfers) => {
                let mut parts = Vec::new();
                for transfer in transfers {
                    let (likeness, variables) = Likeness::of_transfer(program, transfer);
                    let pattern = expander.copies.find(likeness, || CopyPattern::new(transfer, &variables))?;
                    parts.push((pattern, variables));
                }
                Self::Exchange(exchange::bind(&parts, memories)?)
            }
            Action::Compute(compute) => {
                let (likeness, variables) = Likeness::of_compute(program, compute);
                let pattern = expander.calls.find(likeness, || CallPattern::new(program, compute, &variables))?;
                Self::Compute(compute.vertex.clone(), Calls::bind(pattern, &variables, &memories.allocation))
            }
            Action::Jump { .. } => Self::Jump,
        })
    }

    pub fn is_by_tile(&self) -> bool {
        match self {
            Self::HostWrite(_, copy) | Self::HostRead(_, copy) => copy.is_by_tile(),
            Self::Exchange(_) | Self::Compute(..) | Self::Jump => true,
        }
    }

    /// Roughly what keeping the step costs the host. Host copies are few, and always kept.
    pub fn bytes(&self) -> usize {
        match self {
            Self::HostWrite(..) | Self::HostRead(..) | Self::Jump => 0,
            Self::Exchange(copies) => size_of_val(copies.copies()),
            Self::Compute(_, calls) => calls.bytes(),
        }
    }
}
