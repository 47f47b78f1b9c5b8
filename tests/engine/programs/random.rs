//! Random programs of square float64 matrices, and an interpreter that unrolls them.

use std::collections::HashMap;

use ndarray::{Array2, s};
use rand::RngExt;
use serde_json::{Value, json};
use tilescope::graph::{GraphId, Handle, NodeId, OpCall, StreamKind, TensorKind};
use tilescope::ops;
use tilescope::tensor::{DType, Spec};

use crate::harness::*;

pub type Matrix = Array2<f64>;
pub const TRANSFERS: usize = 3;

/// Operands are positions among a function's values: its inputs, and then each statement's results.
#[derive(Debug, Clone)]
enum Statement {
    Constant(Matrix),
    Add(usize, usize),
    /// tanh(a @ b), which keeps values small.
    Layer(usize, usize),
    Transpose(usize),
    Reverse(usize),
    /// a = (a + b) / 2, in place.
    Blend(usize, usize),
    Load,
    Store(usize),
    Call(usize, Vec<usize>),
    Repeat(usize, u64, Vec<usize>),
    /// On whether the sum of a value is above 0.
    If(usize, [(usize, Vec<usize>); 2]),
}

#[derive(Debug, Clone, Default)]
pub struct Function {
    pub by_ref: Vec<bool>,
    statements: Vec<Statement>,
    pub outputs: Vec<usize>,
}

/// The last function is the main graph, whose inputs by reference are variables.
pub struct Program {
    pub size: usize,
    pub functions: Vec<Function>,
    /// Calls run in the order that they were written, so that the last is known.
    pub orders_calls: bool,
}

pub fn matrix(rng: &mut Rng, size: usize) -> Matrix {
    Matrix::from_shape_simple_fn((size, size), || rng.random_range(-1.0..1.0))
}

impl Program {
    /// Without `has_effects` it is differentiable: it has no writes in place, streams or repeats.
    pub fn random(rng: &mut Rng, has_effects: bool) -> Self {
        let mut program = Self { size: pick(rng, &[1, 2, 5, 9]), functions: Vec::new(), orders_calls: false };
        for _ in 0..rng.random_range(2..=5) {
            let function = program.random_function(rng, has_effects);
            program.functions.push(function);
        }
        program
    }

    fn random_function(&self, rng: &mut Rng, has_effects: bool) -> Function {
        let inputs = rng.random_range(2..=3);
        let by_ref = (0..inputs).map(|_| has_effects && rng.random_bool(0.4)).collect();
        let mut function = Function { by_ref, ..Function::default() };
        let (mut count, mut constants) = (inputs, Vec::new());
        for _ in 0..rng.random_range(0..=6) + self.functions.len() {
            let mut any = || rng.random_range(0..count);
            let (a, b) = (any(), any());
            // A tensor that a callee may write is no constant, and is given once.
            let site = |rng: &mut Rng, callee: usize| {
                let mut operands = Vec::new();
                for &by_ref in &self.functions[callee].by_ref {
                    let is_taken = |value: &usize| {
                        operands
                            .iter()
                            .zip(&self.functions[callee].by_ref)
                            .any(|(given, &by_ref)| by_ref && given == value)
                    };
                    let free: Vec<usize> =
                        (0..count).filter(|value| !by_ref || !(constants.contains(value) || is_taken(value))).collect();
                    operands.push((!free.is_empty()).then(|| pick(rng, &free))?);
                }
                Some(operands)
            };
            let callee = rng.random_range(0..self.functions.len().max(1));
            let outputs = self.functions.get(callee).map(|callee| callee.outputs.len());
            let alike: Vec<usize> = (0..self.functions.len())
                .filter(|&other| Some(self.functions[other].outputs.len()) == outputs)
                .collect();
            let statement = match (rng.random_range(0..16), outputs) {
                (0, _) => Some(Statement::Constant(matrix(rng, self.size))),
                (1, _) => Some(Statement::Transpose(a)),
                (2, _) => Some(Statement::Reverse(a)),
                (3 | 4, _) if has_effects && !constants.contains(&a) => Some(Statement::Blend(a, b)),
                (5, _) if has_effects => Some(Statement::Load),
                (6, _) if has_effects => Some(Statement::Store(a)),
                (7..=9, Some(_)) => site(rng, callee).map(|operands| Statement::Call(callee, operands)),
                (10 | 11, Some(_)) if has_effects => {
                    site(rng, callee).map(|operands| Statement::Repeat(callee, rng.random_range(0..=3), operands))
                }
                (12 | 13, Some(_)) => {
                    let other = pick(rng, &alike);
                    let arms = site(rng, callee).zip(site(rng, other));
                    arms.map(|(then, otherwise)| Statement::If(a, [(callee, then), (other, otherwise)]))
                }
                (14, _) => Some(Statement::Add(a, b)),
                _ => None,
            };
            let statement = statement.unwrap_or(Statement::Layer(a, b));
            constants.extend(matches!(statement, Statement::Constant(_)).then_some(count));
            count += match statement {
                Statement::Blend(..) | Statement::Store(_) => 0,
                Statement::Call(..) | Statement::Repeat(..) | Statement::If(..) => outputs.unwrap(),
                _ => 1,
            };
            function.statements.push(statement);
        }
        let outputs = rng.random_range(usize::from(!has_effects)..=2);
        function.outputs = (0..outputs).map(|_| rng.random_range(0..count).max(rng.random_range(0..count))).collect();
        function
    }

    pub fn main(&self) -> &Function {
        self.functions.last().unwrap()
    }

    /// The program's graph, and by function the names of its values. `is_whole` makes the last one the main graph.
    pub fn build(&self, given: &[Matrix], is_whole: bool) -> (Model, Vec<Vec<String>>) {
        let mut model = Model::default();
        let spec = Spec::new(DType::Float64, [self.size as u64; 2]);
        model.ir.graph.set_host_transfers(TRANSFERS as u64).unwrap();
        model.ir.graph.add_stream("in", StreamKind::H2d, spec.clone()).unwrap();
        model.ir.graph.add_stream("out", StreamKind::D2h, spec.clone()).unwrap();
        let mut names = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            let is_main = is_whole && index + 1 == self.functions.len();
            let id = if is_main { GraphId::MAIN } else { model.ir.graph.add_subgraph(&format!("f{index}")).unwrap() };
            model.ir.graph.enter(id);
            let mut writer =
                Writer { model: &mut model, values: Vec::new(), uses: HashMap::new(), orders_calls: self.orders_calls };
            for (position, &by_ref) in function.by_ref.iter().enumerate() {
                let (name, graph) = (format!("f{index}/x{position}"), &mut writer.model.ir.graph);
                let data = is_main.then(|| tensor(DType::Float64, &given[position].clone().into_dyn()));
                let kind = if is_main && by_ref { TensorKind::Variable } else { TensorKind::Input };
                writer
                    .values
                    .push(graph.add_tensor(&name, kind, spec.clone(), data.clone().filter(|_| by_ref)).unwrap());
                if by_ref && !is_main {
                    graph.set_by_ref(writer.values[position]).unwrap();
                }
                writer.model.inputs.extend(data.filter(|_| !by_ref).map(|data| (name, data)));
            }
            function.statements.iter().for_each(|statement| writer.add(statement));
            let values = writer.values;
            function.outputs.iter().for_each(|&output| model.ir.graph.add_output(values[output]).unwrap());
            names.push(values.into_iter().map(|value| model.name(value)).collect());
        }
        model.ir.graph.enter(GraphId::MAIN);
        (model, names)
    }
}

struct Writer<'a> {
    model: &'a mut Model,
    values: Vec<Handle>,
    /// By value: the ops that have used it, and whether each may have written it.
    uses: HashMap<usize, Vec<(NodeId, bool)>>,
    orders_calls: bool,
}

impl Writer<'_> {
    /// Adds an op with only the `after` edges that writes need, so that the schedule stays free.
    fn op(&mut self, op: &str, first: Option<Handle>, operands: &[usize], attributes: Value) -> Vec<Handle> {
        let handles: Vec<Handle> = first.into_iter().chain(operands.iter().map(|&value| self.values[value])).collect();
        let call = OpCall::new(ops::find(op).unwrap(), &handles, attributes);
        let id = NodeId::new(self.model.ir.graph.nodes().len());
        let mut trial = self.model.ir.graph.clone();
        trial.add_op(call.clone()).unwrap();
        let earlier = trial.subgraph(trial.current()).nodes.iter().copied().filter(|&other| other != id);
        let is_call = |id: NodeId| self.orders_calls && !trial.node(id).callees().is_empty();
        let mut after: Vec<NodeId> = earlier.filter(|&other| is_call(id) && is_call(other)).collect();
        for (position, &value) in (usize::from(first.is_some())..).zip(operands) {
            let (writes, uses) = (trial.node(id).writes.contains(&position), self.uses.entry(value).or_default());
            after.extend(
                uses.iter().filter(|&&(other, wrote)| other != id && (writes || wrote)).map(|&(other, _)| other),
            );
            uses.push((id, writes));
        }
        self.model.ir.graph.add_op(OpCall { after, ..call }).unwrap()
    }

    fn constant(&mut self, values: Array) -> Handle {
        let (name, data) = (self.model.ir.graph.unique_name(None, "c"), tensor(DType::Float64, &values));
        self.model.ir.graph.add_tensor(&name, TensorKind::Constant, data.spec().clone(), Some(data)).unwrap()
    }

    fn add(&mut self, statement: &Statement) {
        let name = |function: &usize| format!("f{function}");
        let results = match statement {
            Statement::Constant(values) => vec![self.constant(values.clone().into_dyn())],
            Statement::Add(a, b) => self.op("add", None, &[*a, *b], json!({})),
            Statement::Layer(a, b) => {
                let product = self.op("matmul", None, &[*a, *b], json!({}));
                vec![self.model.op("tanh", &product, json!({}))]
            }
            Statement::Transpose(a) => self.op("transpose", None, &[*a], json!({})),
            Statement::Reverse(a) => self.op("slice", None, &[*a], json!({ "axis": 0, "step": -1 })),
            Statement::Blend(a, b) => {
                self.op("scaled_add_", None, &[*a, *b], json!({ "a": 0.5, "b": 0.5 }));
                Vec::new()
            }
            Statement::Load => self.op("host_load", None, &[], json!({ "stream": "in" })),
            Statement::Store(a) => self.op("host_store", None, &[*a], json!({ "stream": "out" })),
            Statement::Call(callee, operands) => self.op("call", None, operands, json!({ "graph": name(callee) })),
            Statement::Repeat(callee, count, operands) => {
                self.op("repeat", None, operands, json!({ "graph": name(callee), "repeat_count": count }))
            }
            Statement::If(on, [(then, first), (otherwise, second)]) => {
                let (sum, zero) = (self.op("sum", None, &[*on], json!({}))[0], self.constant(array(&[], &[0.0])));
                let condition = self.model.op("greater", &[sum, zero], json!({}));
                let branches = json!({ "then_branch": name(then), "else_branch": name(otherwise) });
                self.op("conditional", Some(condition), &[first.clone(), second.clone()].concat(), branches)
            }
        };
        self.values.extend(results);
    }
}

pub struct Interpreter<'a> {
    program: &'a Program,
    loaded: &'a [Matrix],
    loads: usize,
    pub stored: Vec<Matrix>,
    stores: usize,
    /// Repeats that are not in their last pass.
    early_passes: usize,
    /// By function: each value as it was made, in the last call that was in the last pass.
    pub seen: Vec<Option<Vec<Matrix>>>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program, loaded: &'a [Matrix]) -> Self {
        let (stored, seen) =
            (vec![Matrix::zeros((program.size, program.size)); TRANSFERS], vec![None; program.functions.len()]);
        Self { program, loaded, loads: 0, stored, stores: 0, early_passes: 0, seen }
    }

    /// Gives the outputs, and leaves in `inputs` what the function wrote there.
    pub fn run(&mut self, index: usize, inputs: &mut [Matrix]) -> Vec<Matrix> {
        let function = &self.program.functions[index];
        let (mut values, mut made) = (inputs.to_vec(), inputs.to_vec());
        for statement in &function.statements {
            let results = self.execute(statement, &mut values);
            made.extend(results.iter().cloned());
            values.extend(results);
        }
        if self.early_passes == 0 {
            self.seen[index] = Some(made);
        }
        inputs.clone_from_slice(&values[..inputs.len()]);
        function.outputs.iter().map(|&output| values[output].clone()).collect()
    }

    fn execute(&mut self, statement: &Statement, values: &mut [Matrix]) -> Vec<Matrix> {
        match statement {
            Statement::Constant(constant) => vec![constant.clone()],
            Statement::Add(a, b) => vec![&values[*a] + &values[*b]],
            Statement::Layer(a, b) => vec![values[*a].dot(&values[*b]).mapv(f64::tanh)],
            Statement::Transpose(a) => vec![values[*a].t().to_owned()],
            Statement::Reverse(a) => vec![values[*a].slice(s![..;-1, ..]).to_owned()],
            Statement::Blend(a, b) => {
                values[*a] = (&values[*a] + &values[*b]) / 2.0;
                Vec::new()
            }
            Statement::Load => {
                self.loads += 1;
                vec![self.loaded[(self.loads - 1) % TRANSFERS].clone()]
            }
            Statement::Store(a) => {
                self.stored[self.stores % TRANSFERS] = values[*a].clone();
                self.stores += 1;
                Vec::new()
            }
            Statement::Call(callee, operands) => self.call(*callee, None, operands, values),
            Statement::Repeat(callee, count, operands) => self.call(*callee, Some(*count), operands, values),
            Statement::If(on, arms) => {
                let (callee, operands) = &arms[usize::from(values[*on].sum() <= 0.0)];
                self.call(*callee, None, operands, values)
            }
        }
    }

    fn call(&mut self, callee: usize, passes: Option<u64>, operands: &[usize], values: &mut [Matrix]) -> Vec<Matrix> {
        let function = &self.program.functions[callee];
        let mut inputs: Vec<Matrix> = operands.iter().map(|&operand| values[operand].clone()).collect();
        let outputs = match passes {
            None => self.run(callee, &mut inputs),
            Some(count) => {
                for pass in 1..=count {
                    self.early_passes += usize::from(pass < count);
                    let outputs = self.run(callee, &mut inputs);
                    self.early_passes -= usize::from(pass < count);
                    inputs[..outputs.len()].clone_from_slice(&outputs);
                }
                inputs[..function.outputs.len()].to_vec()
            }
        };
        for (position, (&operand, input)) in operands.iter().zip(inputs).enumerate() {
            if self.writes_back(callee, position) {
                values[operand] = input;
            }
        }
        outputs
    }

    fn writes_back(&self, index: usize, input: usize) -> bool {
        let function = &self.program.functions[index];
        let passes_on = |callee: &usize, operands: &[usize]| {
            operands
                .iter()
                .enumerate()
                .any(|(position, &operand)| operand == input && self.writes_back(*callee, position))
        };
        let writes = |statement: &Statement| match statement {
            Statement::Blend(a, _) => *a == input,
            Statement::Call(callee, operands) | Statement::Repeat(callee, _, operands) => passes_on(callee, operands),
            Statement::If(_, arms) => arms.iter().any(|(callee, operands)| passes_on(callee, operands)),
            _ => false,
        };
        function.by_ref[input] && function.statements.iter().any(writes)
    }
}
