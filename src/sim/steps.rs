//! Steps with every address resolved. Each is expanded when a run first reaches it.

use std::ops::Range;
use std::rc::Rc;

use super::copies::CopyList;
use super::host::HostCopy;
use super::memory::TileMemories;
use crate::error::Result;
use crate::tile::{Access, Action, Program, Region, Task, Vertex, expand};

pub enum Executable {
    HostWrite(usize, HostCopy),
    HostRead(usize, HostCopy),
    Exchange(CopyList),
    Compute(Rc<dyn Vertex>, Vec<Task>),
    Jump,
}

impl Executable {
    pub fn expand(program: &Program, step: usize, memories: &TileMemories, staging: &mut Vec<u64>) -> Result<Self> {
        Ok(match &program.steps[step].action {
            Action::HostWrite { input, view } => Self::HostWrite(*input, HostCopy::new(memories, view, true, staging)?),
            Action::HostRead { output, view } => {
                Self::HostRead(*output, HostCopy::new(memories, view, false, staging)?)
            }
            Action::Exchange(transfers) => {
                let mut copies = CopyList::default();
                for transfer in transfers {
                    expand::moves(&transfer.route, &mut |moved| {
                        let locate = |site| memories.locate(site, transfer.dtype);
                        copies.push(moved.size, moved.from.map(locate), locate(moved.to), transfer.dtype);
                    })?;
                }
                Self::Exchange(copies.finish(|copy| copy.to)?)
            }
            Action::Compute(compute) => {
                let address_of = |variable, tile| memories.allocation.address(variable, tile);
                Self::Compute(compute.vertex.clone(), expand::tasks(program, compute, &address_of)?)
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
        let of_task = |task: &Task| {
            let accesses: usize = task.regions.iter().map(|region| region.operands.capacity()).sum();
            let regions = task.regions.capacity() * size_of::<Region>();
            size_of::<Task>()
                + task.outputs.capacity() * size_of::<Range<usize>>()
                + regions
                + accesses * size_of::<Access>()
        };
        match self {
            Self::HostWrite(..) | Self::HostRead(..) | Self::Jump => 0,
            Self::Exchange(copies) => size_of_val(copies.copies()),
            Self::Compute(_, tasks) => tasks.iter().map(of_task).sum(),
        }
    }
}
