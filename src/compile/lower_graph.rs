//! Lowers each op in turn, and gives tensors their memory when they are first needed.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Schedule, place};
use crate::error::{Result, refusal};
use crate::graph::{Aliases, Graph, GraphId, Node, TensorId, TensorKind};
use crate::lower::{Lowering, Mark, Search, Settings};
use crate::sort::Sort;
use crate::tile::{Callee, Category, OpLabel, Program, Target, VariableId, View};

pub(super) struct Lowered {
    pub program: Program,
    pub plans: HashMap<String, Rc<Search>>,
    pub tensors: Vec<LoweredTensor>,
}

pub(super) struct LoweredTensor {
    pub view: View,
    /// The number of steps by which it has its value.
    pub ready: usize,
    /// In a subgraph, the step that begins it.
    pub entry: Option<usize>,
    /// False in a graph that nothing calls.
    pub exists: bool,
}

pub(super) struct GraphLowering<'a> {
    pub graph: &'a Graph,
    pub aliases: &'a Aliases,
    schedule: &'a Schedule,
    pub lowering: Lowering,
    pub views: Vec<Option<View>>,
    /// By tensor: where a result has its value.
    ready: Vec<Option<Mark>>,
    /// The variables that some op writes in place.
    overwritten: HashSet<VariableId>,
    input_numbers: HashMap<TensorId, usize>,
    pub stream_numbers: Vec<usize>,
    /// Inputs of subgraphs that use the memory of the caller's operand.
    pub bound: HashMap<TensorId, TensorId>,
    pub functions: HashMap<GraphId, Callee>,
    /// These two are by graph.
    pub call_sites: Vec<usize>,
    pub entries: Vec<Option<usize>>,
}

pub(super) fn lower(
    graph: &Graph,
    aliases: &Aliases,
    schedule: &Schedule,
    target: Target,
    settings: Settings,
) -> Result<Lowered> {
    let mut state = GraphLowering::new(graph, aliases, schedule, Lowering::new(target, settings));
    state.lower_ops(GraphId::MAIN)?;
    for (id, tensor) in graph.tensors() {
        if tensor.graph == GraphId::MAIN || state.entries[tensor.graph.index()].is_some() {
            state.view(id)?;
        }
    }
    for (number, &output) in graph.outputs().iter().enumerate() {
        let view = state.view(output)?;
        state.lowering.builder.host_read(&graph.tensor(output).name, number, &view);
    }
    let GraphLowering {
        lowering: Lowering { builder, plans, fusion, .. }, views, ready, entries, input_numbers, ..
    } = state;
    // The user's mapping asks for memory, and a probe reads a view of several pieces from memory alone.
    let pinned = graph.tensors().zip(&views).filter_map(|((_, tensor), view)| {
        view.as_ref().filter(|view| tensor.mapping.is_some() || view.pieces().len() > 1)
    });
    let mut program = builder.finish();
    fusion.drop_stores(&mut program, pinned.flat_map(View::variables));
    let host_writes = input_numbers.len();
    let tensors = graph.tensors().zip(views).map(|((id, tensor), view)| LoweredTensor {
        exists: view.is_some(),
        view: view.unwrap_or_else(|| View::zeros(tensor.spec.dtype, &tensor.spec.shape)),
        ready: ready[id.index()].map_or(0, |mark| fusion.steps_before(mark)) + host_writes,
        entry: entries[tensor.graph.index()].filter(|_| tensor.data.is_none()).map(|step| step + host_writes),
    });
    Ok(Lowered { tensors: tensors.collect(), program, plans })
}

impl<'a> GraphLowering<'a> {
    fn new(graph: &'a Graph, aliases: &'a Aliases, schedule: &'a Schedule, mut lowering: Lowering) -> Self {
        let labels = graph.nodes().map(|(_, node)| OpLabel { name: node.name.clone(), kind: node.schema.name });
        lowering.builder.describe(labels.collect(), graph.host_transfers());
        let mut call_sites = vec![0; graph.subgraphs().len()];
        for callee in graph.call_order().into_iter().flat_map(|id| graph.node(id).callees()) {
            call_sites[callee.index()] += 1;
        }
        Self {
            graph,
            aliases,
            schedule,
            lowering,
            views: vec![None; graph.tensors().len()],
            ready: vec![None; graph.tensors().len()],
            overwritten: HashSet::new(),
            input_numbers: graph.inputs().zip(0..).collect(),
            stream_numbers: graph.stream_numbers(),
            bound: HashMap::new(),
            functions: HashMap::new(),
            entries: vec![None; call_sites.len()],
            call_sites,
        }
    }

    pub fn lower_ops(&mut self, subgraph: GraphId) -> Result<()> {
        let (graph, caller) = (self.graph, self.lowering.builder.begin_op(None));
        for &id in self.schedule.ops(subgraph) {
            let node = graph.node(id);
            self.lowering.work_on(place::tile_set(self.lowering.target(), graph.location_of(node)));
            if node.control.is_none() {
                // The largest operand goes first, since the others may follow its placement.
                let mut operands: Vec<TensorId> = node.inputs.present().copied().collect();
                operands.order_by(|&operand| std::cmp::Reverse(graph.tensor(operand).spec.elements()));
                self.views_of(&operands)?;
            }
            self.lowering.builder.begin_op(Some(id.index()));
            let lowered = match node.control {
                Some(control) => self.lower_control(node, control),
                None => self.lower_node(node),
            };
            lowered.map_err(|error| graph.blame(id, error))?;
        }
        self.lowering.builder.begin_op(caller);
        Ok(())
    }

    /// A tensor's view. An input, variable or constant is placed on the first call.
    pub fn view(&mut self, id: TensorId) -> Result<View> {
        if let Some(view) = &self.views[id.index()] {
            return Ok(view.clone());
        }
        if let Some(&operand) = self.bound.get(&id) {
            let view = self.view(operand)?;
            self.define(id, view.clone());
            return Ok(view);
        }
        let (tensor, view) = (self.graph.tensor(id), self.new_variable(id, None)?);
        match self.input_numbers.get(&id) {
            Some(&number) => self.lowering.builder.host_write(&tensor.name, number, &view),
            None => self.lowering.builder.upload(&tensor.name, &view, tensor.data.clone()),
        }
        self.define(id, view.clone());
        Ok(view)
    }

    pub fn views_of(&mut self, ids: &[TensorId]) -> Result<Vec<View>> {
        ids.iter().map(|&id| self.view(id)).collect()
    }

    /// A variable for a tensor, where its consumers would like it, or else on the tiles of `like`.
    pub fn new_variable(&mut self, id: TensorId, like: Option<&View>) -> Result<View> {
        let tensor = self.graph.tensor(id);
        let outer = self.lowering.work_on(place::home(self.graph, &self.lowering, id));
        let placement = place::choose(self.graph, &self.views, &mut self.lowering, id, like)?;
        self.lowering.work_on(outer);
        Ok(self.lowering.builder.variable(&tensor.name, tensor.spec.dtype, &placement))
    }

    pub fn define(&mut self, id: TensorId, view: View) {
        let tensor = self.graph.tensor(id);
        let category = match tensor.kind {
            TensorKind::Input if tensor.graph == GraphId::MAIN => Category::Input,
            TensorKind::Variable => Category::Variable,
            TensorKind::Constant => Category::Constant,
            TensorKind::Input | TensorKind::Result => Category::Result,
        };
        self.lowering.builder.name_tensor(&view, &tensor.name, category);
        if !self.aliases.writers(id).is_empty() {
            self.overwritten.extend(view.variables());
        }
        self.views[id.index()] = Some(view);
    }

    /// Defines a result that the steps so far have made.
    pub fn complete(&mut self, id: TensorId, view: View) {
        self.ready[id.index()] = Some(self.lowering.mark());
        self.define(id, view);
    }

    pub fn is_constant(&self, variable: VariableId) -> bool {
        self.lowering.builder.category(variable) == Category::Constant
    }

    /// Whether some op writes a tensor, or the memory that it would be a view of.
    pub fn is_overwritten(&self, id: TensorId, view: &View) -> bool {
        !self.aliases.writers(id).is_empty() || view.variables().any(|variable| self.overwritten.contains(&variable))
    }

    /// Whether each element has an address of its own, which may be written.
    fn is_writable(&self, view: &View) -> bool {
        let is_plain = view.placement().is_some_and(|placement| !placement.map.broadcasts(&placement.shape));
        view.elements() == 0 || (is_plain && !view.variables().any(|variable| self.is_constant(variable)))
    }

    fn lower_node(&mut self, node: &Node) -> Result<()> {
        let inputs = node.inputs.try_map(|&operand| self.view(operand))?;
        self.lowering.op_name.clone_from(&node.name);
        self.lowering.tuning = node.op.tuning();
        let mapped = node.outputs.iter().map(|&id| place::explicit(self.graph, &self.lowering, id));
        let mapped: Vec<_> = mapped.collect::<Result<_>>()?;
        self.lowering.wanted.clone_from(&mapped[0]);
        let results = node.op.lower(&mut self.lowering, &inputs)?;
        let mut taken: HashSet<VariableId> = inputs.present().flat_map(View::variables).collect();
        for ((&id, mut view), mapped) in node.outputs.iter().zip(results).zip(mapped) {
            let wanted = mapped.filter(|wanted| view.placement().as_ref() != Some(wanted));
            let is_own = || self.is_writable(&view) && !view.variables().any(|variable| taken.contains(&variable));
            match wanted {
                Some(_) if node.schema.in_place => {
                    let written = &self.graph.tensor(node.inputs[0]).name;
                    return Err(refusal!(
                        InvalidMapping,
                        "it is an alias of \"{written}\" and lives on the same tiles; map that instead"
                    )
                    .in_tensor(&self.graph.tensor(id).name));
                }
                Some(wanted) => view = self.lowering.copy_to("remap", &view, &wanted)?,
                // A view is a value of its own, which an in-place op must neither change nor reach through.
                None if !node.schema.in_place && self.is_overwritten(id, &view) && !is_own() => {
                    view = self.lowering.duplicate(&view)?
                }
                None => {}
            }
            taken.extend(view.variables());
            self.complete(id, view);
        }
        Ok(())
    }
}
