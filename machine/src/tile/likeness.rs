//! What decides a step's expansion, apart from where its variables lie. Equal layers have equal ones.

use std::rc::Rc;

use super::{Affine, Compute, Halo, Outputs, Placement, Program, Tasks, Transfer, VariableId, View, Window};
use crate::tensor::DType;

#[derive(PartialEq, Eq, Hash)]
pub struct Likeness {
    geometry: Geometry,
    /// For each variable, its type and its first place among the step's.
    variables: Vec<(DType, usize)>,
}

#[derive(PartialEq, Eq, Hash)]
enum Geometry {
    /// The address of totals that the builder shares among all steps of one geometry.
    Summarised(usize),
    Blocks {
        work: Placement,
        inputs: Vec<(View, Option<Halo>, Vec<Window>)>,
        outputs: Vec<View>,
        projection: Option<Affine>,
        keeps_axes: bool,
    },
}

impl Likeness {
    /// Also gives the transfer's variables, its destination first.
    pub fn of_transfer(program: &Program, transfer: &Transfer) -> (Self, Vec<VariableId>) {
        let variables = transfer.route.destination().into_iter().chain(transfer.route.sources()).collect();
        Self::new(program, Geometry::Summarised(Rc::as_ptr(&transfer.traffic).addr()), variables)
    }

    /// Also gives the compute set's variables, its outputs first.
    pub fn of_compute(program: &Program, compute: &Compute) -> (Self, Vec<VariableId>) {
        let (work, inputs, outputs) = match &compute.tasks {
            Tasks::Blocks { work, inputs, outputs } => (work.clone(), inputs, outputs),
            Tasks::Merge(merge) => {
                let variables = [&merge.outputs[..], &merge.partials.variables, &merge.messages].concat();
                return Self::new(program, Geometry::Summarised(Rc::as_ptr(&compute.classes).addr()), variables);
            }
        };
        let (mut variables, outputs, projection) = match outputs {
            Outputs::Views(views) => {
                (views.iter().flat_map(View::variables).collect(), views.iter().map(View::geometry).collect(), None)
            }
            Outputs::Partials { variables, projection } => (variables.clone(), Vec::new(), Some(projection.clone())),
        };
        variables.extend(inputs.iter().flat_map(|input| input.view.variables().chain(input.message)));
        let inputs = inputs.iter().map(|input| (input.view.geometry(), input.halo, input.windows.clone())).collect();
        let keeps_axes = compute.vertex.keeps_axes();
        Self::new(program, Geometry::Blocks { work, inputs, outputs, projection, keeps_axes }, variables)
    }

    fn new(program: &Program, geometry: Geometry, variables: Vec<VariableId>) -> (Self, Vec<VariableId>) {
        let describe = |&id: &VariableId| (program.variable(id).dtype, Self::place_of(&variables, id));
        (Self { geometry, variables: variables.iter().map(describe).collect() }, variables)
    }

    /// A variable's first place among those of its step.
    pub fn place_of(variables: &[VariableId], id: VariableId) -> usize {
        variables.iter().position(|&known| known == id).expect("a step lists all of its variables")
    }
}
