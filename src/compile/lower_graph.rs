//! Lowers each op in turn, and gives tensors their memory when they are first needed.

use std::collections::{HashMap, HashSet};

use super::place;
use crate::error::{Result, refusal};
use crate::graph::{Aliases, Graph, Node, TensorId, TensorKind};
use crate::lower::{Lowering, Plan, Settings};
use crate::tile::{Category, OpLabel, Program, Target, VariableId, View};

pub(super) struct Lowered {
    pub program: Program,
    pub plans: HashMap<String, Plan>,
    pub tensors: Vec<(View, usize)>,
}

struct GraphLowering<'a> {
    graph: &'a Graph,
    aliases: &'a Aliases,
    lowering: Lowering,
    views: Vec<Option<View>>,
    /// By tensor: the steps, host writes aside, by which it has its value.
    ready: Vec<usize>,
    /// The variables that some op writes in place.
    overwritten: HashSet<VariableId>,
    input_numbers: HashMap<TensorId, usize>,
}

pub(super) fn lower(graph: &Graph, aliases: &Aliases, target: Target, settings: Settings) -> Result<Lowered> {
    let count = graph.tensors().len();
    let mut state = GraphLowering {
        graph,
        aliases,
        lowering: Lowering::new(target, settings),
        views: vec![None; count],
        ready: vec![0; count],
        overwritten: HashSet::new(),
        input_numbers: graph.inputs().zip(0..).collect(),
    };
    for (id, node) in graph.nodes() {
        // The largest operand goes first, since the others may follow its placement.
        let mut operands: Vec<TensorId> = node.inputs.present().copied().collect();
        operands.sort_by_key(|&operand| std::cmp::Reverse(graph.tensor(operand).spec.elements()));
        operands.into_iter().try_for_each(|operand| state.view(operand).map(drop))?;
        state.lower_node(node).map_err(|error| graph.blame(id, error))?;
    }
    state.lowering.builder.begin_op(None);
    let views: Vec<View> = graph.tensors().map(|(id, _)| state.view(id)).collect::<Result<_>>()?;
    let GraphLowering { lowering: Lowering { mut builder, plans, .. }, ready, input_numbers, .. } = state;
    for (number, &output) in graph.outputs().iter().enumerate() {
        builder.host_read(&graph.tensor(output).name, number, &views[output.index()]);
    }
    let ready = ready.into_iter().map(|steps| steps + input_numbers.len());
    Ok(Lowered { program: builder.finish(), plans, tensors: views.into_iter().zip(ready).collect() })
}

impl GraphLowering<'_> {
    /// A tensor's view. An input, variable or constant is placed on the first call.
    fn view(&mut self, id: TensorId) -> Result<View> {
        if let Some(view) = &self.views[id.index()] {
            return Ok(view.clone());
        }
        let tensor = self.graph.tensor(id);
        let placement = place::choose(self.graph, &self.views, &mut self.lowering, id)?;
        let builder = &mut self.lowering.builder;
        let view = builder.variable(&tensor.name, tensor.spec.dtype, &placement);
        match self.input_numbers.get(&id) {
            Some(&number) => builder.host_write(&tensor.name, number, &view),
            None => builder.upload(&tensor.name, &view, tensor.data.clone()),
        }
        self.define(id, view.clone());
        Ok(view)
    }

    fn define(&mut self, id: TensorId, view: View) {
        let tensor = self.graph.tensor(id);
        let category = match tensor.kind {
            TensorKind::Input => Category::Input,
            TensorKind::Variable => Category::Variable,
            TensorKind::Constant => Category::Constant,
            TensorKind::Result => Category::Result,
        };
        self.lowering.builder.name_tensor(&view, &tensor.name, category);
        if !self.aliases.writers(id).is_empty() {
            self.overwritten.extend(view.variables());
        }
        self.views[id.index()] = Some(view);
    }

    fn lower_node(&mut self, node: &Node) -> Result<()> {
        let inputs = node.inputs.try_map(|&operand| self.view(operand))?;
        self.lowering.builder.begin_op(Some(OpLabel { name: node.name.clone(), kind: node.schema.name }));
        self.lowering.op_name.clone_from(&node.name);
        let mapped = node.outputs.iter().map(|&id| place::explicit(self.graph, &self.lowering, id));
        let mapped: Vec<_> = mapped.collect::<Result<_>>()?;
        self.lowering.wanted.clone_from(&mapped[0]);
        let results = node.op.lower(&mut self.lowering, &inputs)?;
        for ((&id, mut view), mapped) in node.outputs.iter().zip(results).zip(mapped) {
            let tensor = self.graph.tensor(id);
            let wanted = mapped.filter(|wanted| view.placement().as_ref() != Some(wanted));
            let shares_memory = view
                .variables()
                .any(|variable| inputs.present().flat_map(View::variables).any(|other| other == variable));
            let is_overwritten = !self.aliases.writers(id).is_empty()
                || view.variables().any(|variable| self.overwritten.contains(&variable));
            match wanted {
                Some(_) if node.schema.in_place => {
                    let written = &self.graph.tensor(node.inputs[0]).name;
                    return Err(refusal!(
                        InvalidMapping,
                        "it is an alias of \"{written}\" and lives on the same tiles; map that instead"
                    )
                    .in_tensor(&tensor.name));
                }
                Some(wanted) => view = self.lowering.copy_to("remap", &view, &wanted)?,
                // A view is a value of its own, which an in-place op must neither change nor reach through.
                None if shares_memory && is_overwritten && !node.schema.in_place => {
                    view = self.lowering.duplicate(&view)?
                }
                None => {}
            }
            self.ready[id.index()] = self.lowering.builder.step_count();
            self.define(id, view);
        }
        Ok(())
    }
}
