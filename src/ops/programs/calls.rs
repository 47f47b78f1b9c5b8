//! Ops that run a graph: once, many times, or if a condition holds.

use std::rc::Rc;

use super::{PROGRAM, not_lowered_here};
use crate::error::{Result, ensure, refusal};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Control, GraphId, Op, OpSchema, OperandSchema, Operands, OutputSchema,
};
use crate::lower::Lowering;
use crate::ops::checks;
use crate::tensor::{DType, Spec};
use crate::tile::View;

const INPUTS: OperandSchema = OperandSchema::optional("inputs", "A tensor for each input of the graph.").variadic();
const GRAPH: AttributeSchema = AttributeSchema::required("graph", AttributeType::Text, "The graph's name.");
const MODIFIED: AttributeSchema = AttributeSchema::optional(
    "modified",
    AttributeType::Ints,
    "The positions of further inputs to pass by reference, so that the graph's writes reach them.",
);

pub static CALL: OpSchema = OpSchema {
    name: "call",
    summary: "Runs a graph. All calls of one graph share its code.",
    operands: &[INPUTS],
    attributes: &[GRAPH, MODIFIED],
    outputs: &[OutputSchema::new("call_out", "One for each output of the graph.")],
    differentiable: true,
    build: |attributes| {
        let callee = Signature::named(attributes, "graph")?;
        Invoke::build(attributes, Control::Call(callee.id), vec![callee])
    },
    ..PROGRAM
};

pub static REPEAT: OpSchema = OpSchema {
    name: "repeat",
    summary: "Runs a graph many times. Its N outputs are the first N inputs of the next pass.",
    operands: &[INPUTS],
    attributes: &[
        GRAPH,
        AttributeSchema::required("repeat_count", AttributeType::Int, "The number of passes."),
        MODIFIED,
    ],
    outputs: &[OutputSchema::new("repeat_out", "One for each output of the graph, as the last pass left it.")],
    build: |attributes| {
        let (callee, count) = (Signature::named(attributes, "graph")?, attributes.int("repeat_count")?);
        ensure!(count >= 0, InvalidAttribute, "attribute repeat_count must be at least 0, found {count}");
        callee.check_carried()?;
        Invoke::build(attributes, Control::Repeat(callee.id, count as u64), vec![callee])
    },
    ..PROGRAM
};

pub static CONDITIONAL: OpSchema = OpSchema {
    name: "conditional",
    summary: "Runs one of two graphs, as a condition says.",
    operands: &[
        OperandSchema::required("cond", "One bool."),
        OperandSchema::optional("inputs", "A tensor for each input of then_branch, and then of else_branch.")
            .variadic(),
    ],
    attributes: &[
        AttributeSchema::required("then_branch", AttributeType::Text, "The name of the graph for a true condition."),
        AttributeSchema::required("else_branch", AttributeType::Text, "The name of the graph for a false one."),
    ],
    outputs: &[OutputSchema::new("conditional_out", "One for each output of the graph that ran.")],
    differentiable: true,
    build: |attributes| {
        let (then, otherwise) =
            (Signature::named(attributes, "then_branch")?, Signature::named(attributes, "else_branch")?);
        then.check_outputs_match(&otherwise)?;
        Invoke::build(attributes, Control::Conditional([then.id, otherwise.id]), vec![then, otherwise])
    },
    ..PROGRAM
};

/// A graph as its callers see it.
struct Signature {
    id: GraphId,
    name: String,
    inputs: Vec<(String, Spec)>,
    outputs: Vec<Spec>,
}

/// Refuses a tensor of another type or shape than that of the place it is given to.
pub(super) fn check_runnables(found: &Spec, expected: &Spec, place: impl FnOnce() -> String) -> Result<()> {
    ensure!(found.dtype == expected.dtype, TypeMismatch, "{} must be {expected}, found {found}", place());
    ensure!(found.shape == expected.shape, ShapeMismatch, "{} must be {expected}, found {found}", place());
    Ok(())
}

impl Signature {
    fn named(attributes: &Attributes<'_>, attribute: &str) -> Result<Self> {
        let (graph, name) = (attributes.graph(), attributes.text(attribute)?);
        let id = graph.find_subgraph(&name)?;
        let inputs = graph.subgraph(id).inputs.iter().map(|&input| graph.tensor(input));
        let outputs = graph.subgraph(id).outputs.iter().map(|&output| graph.tensor(output).spec.clone()).collect();
        Ok(Self { id, name, inputs: inputs.map(|input| (input.name.clone(), input.spec.clone())).collect(), outputs })
    }

    fn check_carried(&self) -> Result<()> {
        let (name, inputs, outputs) = (&self.name, self.inputs.len(), self.outputs.len());
        ensure!(
            outputs <= inputs,
            InvalidGraph,
            "each output of graph \"{name}\" feeds an input of the next pass, but it has {outputs} outputs and {inputs} inputs"
        );
        for (position, (output, (input, spec))) in self.outputs.iter().zip(&self.inputs).enumerate() {
            check_runnables(output, spec, || {
                format!("output {position} of graph \"{name}\" feeds \"{input}\", and so")
            })?;
        }
        Ok(())
    }

    fn check_outputs_match(&self, other: &Self) -> Result<()> {
        let (name, count, found) = (&self.name, self.outputs.len(), other.outputs.len());
        ensure!(
            count == found,
            InvalidGraph,
            "graph \"{name}\" has {count} outputs, but \"{}\" has {found}",
            other.name
        );
        for (position, (expected, found)) in self.outputs.iter().zip(&other.outputs).enumerate() {
            check_runnables(found, expected, || {
                format!("like that of \"{name}\", output {position} of \"{}\"", other.name)
            })?;
        }
        Ok(())
    }
}

struct Invoke {
    control: Control,
    callees: Vec<Signature>,
    modified: Vec<usize>,
}

impl Invoke {
    fn build(attributes: &Attributes<'_>, control: Control, callees: Vec<Signature>) -> Result<Rc<dyn Op>> {
        let count = callees[0].inputs.len();
        let check = |position: i64| {
            usize::try_from(position).ok().filter(|&position| position < count).ok_or_else(|| {
                refusal!(
                    InvalidAttribute,
                    "attribute modified names input {position}, but the graph has {count} inputs"
                )
            })
        };
        let modified = attributes.optional_ints("modified")?.into_iter().flatten().map(check).collect::<Result<_>>()?;
        Ok(Rc::new(Self { control, callees, modified }))
    }
}

impl Op for Invoke {
    fn infer(&self, operands: &Operands<Spec>) -> Result<Vec<Spec>> {
        let has_condition = self.callees.len() > 1;
        if has_condition {
            let dtype = operands[0].dtype;
            ensure!(dtype == DType::Bool, TypeMismatch, "cond must be a bool, found {dtype}; compare or cast it first");
            checks::one_element("cond", &operands[0])?;
        }
        let given = || operands.list(usize::from(has_condition));
        let inputs = || self.callees.iter().flat_map(|callee| &callee.inputs);
        let (expected, found) = (inputs().count(), given().count());
        ensure!(
            found == expected,
            InvalidGraph,
            "expected {expected} inputs, found {found}; they are for {:.400}",
            format!("{:?}", inputs().map(|(name, _)| name).collect::<Vec<_>>())
        );
        for (operand, (name, spec)) in given().zip(inputs()) {
            check_runnables(operand, spec, || format!("the tensor for input \"{name}\""))?;
        }
        Ok(self.callees[0].outputs.clone())
    }

    fn lower(&self, _: &mut Lowering, _: &Operands<View>) -> Result<Vec<View>> {
        Err(not_lowered_here())
    }

    fn control(&self) -> Option<Control> {
        Some(self.control)
    }

    fn modified_operands(&self) -> &[usize] {
        &self.modified
    }
}
