//! A tile program: variables, steps, and the tree that orders the steps.

use std::ops::Range;
use std::rc::Rc;

use serde::Serialize;
use ts_rs::TS;

use super::{Affine, Classes, Cycles, Input, Lanes, Layout, Merge, Placement, Target, Traffic, Vertex, View};
use crate::tensor::{DType, HostTensor, id_type};

id_type!(
    /// A variable's place in [`Program::variables`].
    VariableId,
    "v"
);

pub struct Program {
    pub target: Target,
    /// The user's ops, which steps and variables refer to by position.
    pub ops: Vec<OpLabel>,
    pub variables: Vec<Variable>,
    /// In the order of the tree, with a function's steps at its first call.
    pub steps: Vec<Step>,
    pub body: Vec<Item>,
    pub functions: Vec<Function>,
    pub call_sites: Vec<CallSite>,
    /// The slices of the host's array for each stream. A transfer takes the next, and then the first again.
    pub host_transfers: u64,
    /// What the always-live variables hold before the first run.
    pub uploads: Vec<Upload>,
    /// Of one run: the longest chain of steps that wait for each other.
    pub cycles: Cycles,
}

#[derive(Debug, Clone)]
pub struct OpLabel {
    pub name: String,
    pub kind: &'static str,
}

#[derive(Debug, Clone)]
pub enum Item {
    /// A position in [`Program::steps`].
    Step(usize),
    Repeat {
        count: u64,
        body: Vec<Item>,
    },
    /// A position in [`Program::functions`].
    Call(usize),
    /// Follows a [`Jump::Branch`] step. The first arm is for a true condition.
    If([Vec<Item>; 2]),
}

/// Code that several places share. Its variables have the same addresses at every call.
#[derive(Debug, Clone, Default)]
pub struct Function {
    pub name: String,
    pub body: Vec<Item>,
    /// These enclose the steps of the functions that it is the first to call.
    pub steps: Range<usize>,
    /// Its variables that callers write before a call, and those that must outlast one.
    pub inputs: Vec<VariableId>,
    pub outputs: Vec<VariableId>,
}

/// A call, with the caller's steps that use the function's inputs and outputs.
#[derive(Debug, Clone)]
pub struct CallSite {
    pub function: usize,
    /// These end at the [`Jump::Call`] step.
    pub before: Range<usize>,
    pub after: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "VariableCategory")]
pub enum Category {
    Input,
    Variable,
    Constant,
    Result,
    Temporary,
    /// Holds what an exchange brought for the next compute set.
    Message,
}

impl Category {
    pub const ALL: [Self; 6] =
        [Self::Input, Self::Variable, Self::Constant, Self::Result, Self::Temporary, Self::Message];

    pub fn is_always_live(self) -> bool {
        matches!(self, Self::Variable | Self::Constant)
    }
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub dtype: DType,
    pub layout: Rc<Layout>,
    pub category: Category,
    /// The user's tensor that this variable holds, or holds copies of.
    pub tensor: Option<String>,
    pub op: Option<usize>,
}

impl Variable {
    pub fn bytes(&self) -> u64 {
        self.layout.elements() * self.dtype.bytes()
    }

    pub fn bytes_on(&self, tile: u32) -> u64 {
        self.layout.elements_on(tile) * self.dtype.bytes()
    }

    /// The tiles that hold any of it, each with its bytes.
    pub fn shares_in_bytes(&self) -> impl Iterator<Item = (usize, u64)> {
        self.layout.shares().map(|(tile, elements)| (tile as usize, elements * self.dtype.bytes()))
    }
}

#[derive(Debug, Clone)]
pub struct Upload {
    pub name: String,
    pub view: View,
    pub data: Option<HostTensor>,
}

pub struct Step {
    pub name: String,
    pub op: Option<usize>,
    /// `None` in the main program.
    pub function: Option<usize>,
    /// How often one run executes the step, if it takes the costlier arm of every branch.
    pub repeats: u64,
    /// The estimate for one execution.
    pub cycles: Cycles,
    /// The cycle at which it begins, with all executions of each step laid end to end.
    pub start: u64,
    pub lanes: Lanes,
    /// By IPU: what one execution brings it from the others. Empty if nothing does.
    pub link_bytes: Vec<u64>,
    pub action: Action,
}

pub enum Action {
    HostWrite {
        input: usize,
        view: View,
    },
    HostRead {
        output: usize,
        view: View,
    },
    /// No transfer writes what another of the same step reads or writes.
    Exchange(Vec<Transfer>),
    Compute(Compute),
    /// Changes no memory. It marks where `variables` pass from one graph to another, and so are live.
    Jump {
        kind: Jump,
        variables: Vec<VariableId>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    /// Begins a graph, whose inputs have their values.
    Enter,
    Call,
    Return,
    /// Chooses an arm by its one variable, of which every tile has one element.
    Branch,
    /// Ends a call, repeat or conditional, and so completes its results.
    Leave,
}

pub struct Transfer {
    pub route: Route,
    pub dtype: DType,
    pub traffic: Rc<Traffic>,
}

pub enum Route {
    Copy {
        from: View,
        to: View,
    },
    /// Brings each tile what it lacks of an input for its part of `work`.
    Fetch {
        work: Placement,
        input: Input,
    },
    /// Brings one component of a reduction's partials to the tiles that combine them.
    Merge {
        merge: Rc<Merge>,
        component: usize,
    },
}

pub struct Compute {
    pub vertex: Rc<dyn Vertex>,
    pub tasks: Tasks,
    pub classes: Rc<Classes>,
    /// The maps that the vertex evaluates one after the other, if it has several.
    pub fused: Vec<Fused>,
}

/// One link of a chain of fused maps.
#[derive(Debug, Clone, Copy)]
pub struct Fused {
    pub op: Option<usize>,
    pub variable: VariableId,
    /// A result that only its chain reads has a layout, but no memory.
    pub is_stored: bool,
}

pub enum Tasks {
    /// Each tile works on its own boxes of `work`.
    Blocks {
        work: Placement,
        inputs: Vec<Input>,
        outputs: Outputs,
    },
    Merge(Rc<Merge>),
}

pub enum Outputs {
    /// Views of the work's shape that lie on the work's tiles.
    Views(Vec<View>),
    /// Each tile's own buffer for the outputs that `projection` takes its boxes to.
    Partials { variables: Vec<VariableId>, projection: Affine },
}

impl Route {
    pub fn destination(&self) -> Option<VariableId> {
        match self {
            Self::Copy { to, .. } => to.variables().next(),
            Self::Fetch { input, .. } => input.message,
            Self::Merge { merge, component } => Some(merge.messages[*component]),
        }
    }

    pub fn sources(&self) -> Vec<VariableId> {
        match self {
            Self::Copy { from: view, .. } | Self::Fetch { input: Input { view, .. }, .. } => view.variables().collect(),
            Self::Merge { merge, component } => vec![merge.partials.variables[*component]],
        }
    }
}

impl Step {
    /// A step of no op in the main program, still to be timed.
    pub(super) fn new(name: &str, cycles: Cycles, action: Action) -> Self {
        let (name, lanes, link_bytes) = (name.to_owned(), Lanes::default(), Vec::new());
        Self { name, op: None, function: None, repeats: 0, cycles, start: 0, lanes, link_bytes, action }
    }

    pub fn reads(&self) -> Vec<VariableId> {
        match &self.action {
            Action::HostWrite { .. } => Vec::new(),
            Action::HostRead { view, .. } => view.variables().collect(),
            Action::Jump { variables, .. } => variables.clone(),
            Action::Exchange(transfers) => transfers.iter().flat_map(|transfer| transfer.route.sources()).collect(),
            Action::Compute(Compute { tasks: Tasks::Blocks { inputs, .. }, .. }) => {
                let in_place =
                    inputs.iter().filter(|input| input.is_read_in_place).flat_map(|input| input.view.variables());
                in_place.chain(inputs.iter().filter_map(|input| input.message)).collect()
            }
            Action::Compute(Compute { tasks: Tasks::Merge(merge), .. }) => {
                [&merge.partials.variables[..], &merge.messages].concat()
            }
        }
    }

    pub fn writes(&self) -> Vec<VariableId> {
        match &self.action {
            Action::HostWrite { view, .. } => view.variables().collect(),
            Action::HostRead { .. } | Action::Jump { .. } => Vec::new(),
            Action::Exchange(transfers) => {
                transfers.iter().filter_map(|transfer| transfer.route.destination()).collect()
            }
            Action::Compute(compute) => match &compute.tasks {
                Tasks::Blocks { outputs: Outputs::Views(views), .. } => {
                    views.iter().flat_map(View::variables).collect()
                }
                Tasks::Blocks { outputs: Outputs::Partials { variables, .. }, .. } => variables.clone(),
                Tasks::Merge(merge) => merge.outputs.clone(),
            },
        }
    }

    /// Whether an op moves one slice of a stream. Inputs and outputs belong to no op.
    pub fn is_stream_transfer(&self) -> bool {
        self.op.is_some() && matches!(self.action, Action::HostWrite { .. } | Action::HostRead { .. })
    }

    pub fn fused(&self) -> &[Fused] {
        if let Action::Compute(compute) = &self.action { &compute.fused } else { &[] }
    }

    /// Bytes received from other tiles in one execution.
    pub fn exchange_bytes(&self) -> u64 {
        let Action::Exchange(transfers) = &self.action else { return 0 };
        transfers.iter().map(|transfer| transfer.traffic.received.sum() * transfer.dtype.bytes()).sum()
    }
}

impl Program {
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }
}
