//! Building the tree: repeats, branches, functions and calls.

use std::mem::{replace, take};

use super::Builder;
use crate::error::Result;
use crate::sort::Sort;
use crate::tensor::DType;
use crate::tile::{Action, CallSite, Cycles, Function, Item, Jump, Layout, Placement, VariableId, View};

#[must_use = "the steps before the repeat are lost unless it is ended"]
pub struct OpenRepeat {
    count: u64,
    outer_body: Vec<Item>,
}

#[must_use = "the steps before the branch are lost unless it is ended"]
pub struct OpenBranch {
    outer_body: Vec<Item>,
    then: Vec<Item>,
}

#[must_use = "the caller's steps are lost unless the function is ended"]
pub struct OpenFunction {
    outer: Option<usize>,
    outer_body: Vec<Item>,
}

/// A function of the program being built.
#[derive(Debug, Clone, Copy)]
pub struct Callee(usize);

impl Builder {
    /// Makes the steps that follow, up to [`Self::end_repeat`], run `count` times.
    pub fn begin_repeat(&mut self, count: u64) -> OpenRepeat {
        OpenRepeat { count, outer_body: take(&mut self.program.body) }
    }

    pub fn end_repeat(&mut self, OpenRepeat { count, outer_body }: OpenRepeat) {
        let body = replace(&mut self.program.body, outer_body);
        self.program.body.extend((!body.is_empty()).then_some(Item::Repeat { count, body }));
    }

    /// Sends a bool of shape `[1]` to every tile. The steps that follow run only if it is true.
    pub fn begin_branch(&mut self, condition: &View) -> Result<OpenBranch> {
        let tiles = self.target().all_tiles();
        let everywhere = Placement::dense(&[tiles.into()], Layout::from_runs((0..tiles).map(|tile| (1, tile))));
        let copies = self.variable("condition", DType::Bool, &everywhere);
        self.copy("share the condition", &condition.broadcast(copies.shape()), &copies)?;
        self.jump("branch", Jump::Branch, copies.variables().collect());
        Ok(OpenBranch { outer_body: take(&mut self.program.body), then: Vec::new() })
    }

    /// The steps that follow, up to [`Self::end_branch`], run only if the condition is false.
    pub fn begin_else(&mut self, branch: &mut OpenBranch) {
        branch.then = take(&mut self.program.body);
    }

    pub fn end_branch(&mut self, OpenBranch { outer_body, then }: OpenBranch) {
        let otherwise = replace(&mut self.program.body, outer_body);
        self.program.body.push(Item::If([then, otherwise]));
    }

    /// Adds a step that changes no memory, and gives its place as [`Self::step_count`] counts.
    pub fn jump(&mut self, name: &str, kind: Jump, variables: Vec<VariableId>) -> usize {
        self.push(name, Cycles::of_jump(), Action::Jump { kind, variables });
        self.step_count() - 1
    }

    /// Gives a jump variables that did not exist when it was added.
    pub fn hold(&mut self, step: usize, held: Vec<VariableId>) {
        if let Action::Jump { variables, .. } = &mut self.program.steps[step].action {
            *variables = held;
        }
    }

    /// A function with no steps yet. They must be added just after its first call.
    pub fn declare_function(&mut self, name: &str, inputs: Vec<VariableId>) -> Callee {
        self.program.functions.push(Function { name: name.to_owned(), inputs, ..Function::default() });
        Callee(self.program.functions.len() - 1)
    }

    /// Adds a call, and gives the place of its step.
    pub fn call(&mut self, Callee(function): Callee) -> usize {
        let step = self.jump(&format!("call {}", self.program.functions[function].name), Jump::Call, Vec::new());
        self.program.body.push(Item::Call(function));
        step
    }

    pub fn begin_function(&mut self, Callee(function): Callee) -> OpenFunction {
        self.program.functions[function].steps.start = self.step_count();
        OpenFunction { outer: self.function.replace(function), outer_body: take(&mut self.program.body) }
    }

    /// `outputs` keep their values until the caller has used them.
    pub fn end_function(&mut self, Callee(function): Callee, open: OpenFunction, mut outputs: Vec<VariableId>) {
        outputs.retain(|&id| !self.category(id).is_always_live());
        outputs.order();
        outputs.dedup();
        let last = self.jump("return", Jump::Return, outputs.clone());
        let body = replace(&mut self.program.body, open.outer_body);
        let function = &mut self.program.functions[function];
        (function.body, function.outputs, function.steps.end) = (body, outputs, last + 1);
        self.function = open.outer;
    }

    /// Records that the steps from `first` up to here fill a call's inputs, make it, and use its outputs.
    pub fn end_call_site(&mut self, Callee(function): Callee, first: usize, call: usize) {
        let resumed = self.program.functions[function].steps.end.max(call + 1);
        self.program.call_sites.push(CallSite { function, before: first..call, after: resumed..self.step_count() });
    }
}
