//! Adding compute sets, each after the exchange that brings its inputs.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::{Builder, remember};
use crate::error::Result;
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::fetch::{self, distinct};
use crate::tile::merge::{Combining, partial_slots};
use crate::tile::view::simplify_together;
use crate::tile::{
    Action, Affine, Block, Category, Classes, Compute, Cycles, Fragment, Halo, Input, Item, Layout, Merge, Outputs,
    Partials, Placement, Route, Tasks, Traffic, Transfer, VariableId, Vertex, View, Window,
};

/// One vertex over a shape, of which each tile takes the elements that `work` gives it.
pub struct ComputeSet {
    pub name: String,
    pub vertex: Rc<dyn Vertex>,
    pub work: Placement,
    /// Views that broadcast to the work's shape.
    pub inputs: Vec<View>,
    /// Applies to the first input.
    pub halo: Option<Halo>,
    /// For each of the leading inputs, the windows that it is read through. It has the work's rank.
    pub windows: Vec<Vec<Window>>,
}

/// What a compute set that reduces leaves behind.
pub enum Reduced {
    /// Every output had all its terms on one tile, where it now is.
    Whole(Vec<View>),
    Partials(Partials),
}

/// Totals by geometry, so that a repeated layer is summed up once.
#[derive(Default)]
pub(super) struct Summaries {
    classes: HashMap<Placement, Rc<Classes>>,
    fetches: HashMap<FetchKey, FetchSummary>,
    reductions: HashMap<(Placement, Affine), (Rc<Layout>, bool)>,
    merges: HashMap<(Placement, Affine, u64, Rc<Layout>), MergeSummary>,
}

type FetchKey = (Placement, View, Option<Halo>, Vec<Window>);
/// The message's layout, the traffic, and whether any tile reads in place.
type FetchSummary = (Rc<Layout>, Rc<Traffic>, bool);
type MergeSummary = (Rc<Layout>, Rc<Traffic>, Rc<Classes>);

/// A compute set in its simplest shape, whose fragments are found only if a summary is missing.
struct Prepared {
    set: ComputeSet,
    fragments: OnceCell<Result<Vec<Fragment>>>,
}

impl Prepared {
    fn fragments(&self) -> Result<&[Fragment]> {
        self.fragments.get_or_init(|| self.set.work.fragments()).as_deref().map_err(Clone::clone)
    }
}

/// Numbers the components of a reduction, if it has several.
fn named(name: &str, components: &[DType]) -> impl Iterator<Item = (String, DType)> {
    let numbered = move |number| if components.len() > 1 { format!("{name} {number}") } else { name.to_owned() };
    (1..).map(numbered).zip(components.iter().copied())
}

impl ComputeSet {
    pub fn new(name: &str, vertex: impl Vertex + 'static, work: Placement, inputs: &[View]) -> Self {
        Self::sharing(name, Rc::new(vertex), work, inputs)
    }

    pub fn sharing(name: &str, vertex: Rc<dyn Vertex>, work: Placement, inputs: &[View]) -> Self {
        Self { name: name.to_owned(), vertex, work, inputs: inputs.to_vec(), halo: None, windows: Vec::new() }
    }

    fn prepare(mut self, outputs: &mut [View], projection: Option<&mut Affine>) -> Prepared {
        for (position, view) in self.inputs.iter_mut().chain(&mut *outputs).enumerate() {
            let mut shape = self.work.shape.clone();
            for window in self.windows.get(position).into_iter().flatten() {
                (shape[window.axis], shape[window.tap_axis]) = (view.shape()[window.axis], 1);
            }
            *view = view.broadcast(&shape);
        }
        if !self.vertex.keeps_axes() && self.windows.is_empty() {
            let mut shape = View::zeros(DType::Bool, &self.work.shape);
            let mut views: Vec<&mut View> = self.inputs.iter_mut().chain(outputs).chain([&mut shape]).collect();
            let mut maps: Vec<&mut Affine> = [&mut self.work.map].into_iter().chain(projection).collect();
            let pinned = self.halo.map(|halo| halo.axis);
            let pinned = simplify_together(&mut views, &mut maps, &[self.work.layout.row_pitches()], pinned);
            self.halo = self.halo.zip(pinned).map(|(halo, axis)| Halo { axis, ..halo });
            self.work.shape = shape.shape;
        }
        Prepared { set: self, fragments: OnceCell::new() }
    }
}

impl Builder {
    /// Adds a compute set whose outputs lie on the tiles of its work.
    pub fn compute(&mut self, set: ComputeSet, outputs: &[View]) -> Result<()> {
        if elements(&set.work.shape) == 0 {
            return Ok(());
        }
        let mut outputs = outputs.to_vec();
        let prepared = set.prepare(&mut outputs, None);
        self.add(prepared, Outputs::Views(outputs))
    }

    /// Adds a compute set that accumulates into `kept`: the work's shape with 1 on reduced axes.
    ///
    /// The work must not be empty. There is one output for each of `components`.
    pub fn reduce(&mut self, set: ComputeSet, kept: &[u64], components: &[DType]) -> Result<Reduced> {
        let mut projection = Affine::dense(kept);
        let prepared = set.prepare(&mut [], Some(&mut projection));
        let (work, name) = (prepared.set.work.clone(), prepared.set.name.clone());
        let simple = distinct(Block::whole(&work.shape), |axis| projection.strides[axis] == 0).size;
        let (layout, is_whole) = remember(&mut self.summaries.reductions, (work.clone(), projection.clone()), || {
            let mut slots = Vec::new();
            for work in prepared.fragments()?.chunk_by(|a, b| a.tile == b.tile) {
                slots.extend(partial_slots(&projection, work).blocks.into_iter().map(|slot| (work[0].tile, slot)));
            }
            let partials = Layout::from_runs(slots.iter().map(|(tile, slot)| (slot.elements(), *tile)));
            let whole = (partials.elements() == elements(kept)).then(|| Layout::from_blocks(&simple, &slots)).flatten();
            let is_whole = whole.is_some();
            Ok((Rc::new(whole.unwrap_or(partials)), is_whole))
        })?;
        let name = if is_whole { name } else { format!("{name} partials") };
        let variables: Vec<VariableId> = named(&name, components)
            .map(|(name, dtype)| self.declare(&name, dtype, layout.clone(), Category::Temporary))
            .collect();
        if is_whole {
            let views = |shape: &[u64], map: Affine| -> Vec<View> {
                let placement = Placement { shape: shape.into(), map, layout: layout.clone() };
                variables
                    .iter()
                    .zip(components)
                    .map(|(&id, &dtype)| View::of_variable(id, dtype, placement.clone()))
                    .collect()
            };
            self.add(prepared, Outputs::Views(views(&work.shape, projection)))?;
            return Ok(Reduced::Whole(views(kept, Affine::dense(kept))));
        }
        self.add(prepared, Outputs::Partials { variables: variables.clone(), projection: projection.clone() })?;
        Ok(Reduced::Partials(Partials {
            work,
            projection,
            outputs: elements(kept),
            variables,
            count: layout.elements(),
        }))
    }

    /// Exchanges partials and combines them on the tiles of `result`.
    ///
    /// `result` is row-major, with a whole number of groups of the outputs; see [`Merge`].
    pub fn merge(
        &mut self,
        name: &str,
        vertex: Rc<dyn Vertex>,
        stage_cycles: u64,
        partials: Partials,
        result: &Placement,
    ) -> Result<Vec<View>> {
        let (groups, tiles) = (result.layout.elements() / partials.outputs, self.program.target.all_tiles());
        let key = (partials.work.clone(), partials.projection.clone(), groups, result.layout.clone());
        let (message, traffic, classes) = remember(&mut self.summaries.merges, key, || {
            let (message, traffic, classes) = partials.summarise(groups, &result.layout, tiles)?;
            Ok((Rc::new(message), Rc::new(traffic), Rc::new(classes)))
        })?;
        let dtypes: Vec<DType> = partials.variables.iter().map(|&id| self.program.variable(id).dtype).collect();
        let received = format!("{name} partials received");
        let messages = named(&received, &dtypes)
            .map(|(name, dtype)| self.declare(&name, dtype, message.clone(), Category::Message))
            .collect();
        let views: Vec<View> = named(name, &dtypes).map(|(name, dtype)| self.variable(&name, dtype, result)).collect();
        let outputs = views.iter().flat_map(View::variables).collect();
        let merge = Rc::new(Merge { partials, groups, layout: result.layout.clone(), messages, outputs });
        let transfer = |(component, &dtype)| Transfer {
            route: Route::Merge { merge: merge.clone(), component },
            dtype,
            traffic: traffic.clone(),
        };
        self.exchange(&format!("send {name} partials"), dtypes.iter().enumerate().map(transfer).collect())?;
        let vertex =
            Rc::new(Combining { vertex, stage_cycles, element_bytes: dtypes.iter().map(|dtype| dtype.bytes()).sum() });
        self.push_compute(
            &format!("combine {name} partials"),
            Compute { vertex, tasks: Tasks::Merge(merge), classes, fused: Vec::new() },
        );
        Ok(views)
    }

    /// Whether there are `count` steps, and the last of them is what a new step would follow.
    pub fn ends_with_step(&self, count: usize) -> bool {
        self.step_count() == count && matches!(self.program.body.last(), Some(Item::Step(step)) if step + 1 == count)
    }

    /// Takes back the steps from `first` on, which must be compute sets and their exchanges.
    pub fn retract(&mut self, first: usize) {
        for step in self.program.steps.drain(first..) {
            self.program.body.pop();
            if let Action::Exchange(_) = step.action {
                self.spare_messages.extend(step.writes());
            }
        }
    }

    fn add(&mut self, prepared: Prepared, outputs: Outputs) -> Result<()> {
        let (set, tiles) = (&prepared.set, self.program.target.all_tiles());
        let mut transfers = Vec::new();
        let mut inputs = Vec::new();
        for (position, view) in set.inputs.iter().enumerate() {
            let halo = set.halo.filter(|_| position == 0);
            let windows = set.windows.get(position).cloned().unwrap_or_default();
            let mut input = Input { view: view.clone(), halo, windows, message: None, is_read_in_place: true };
            if halo.is_some() || !input.windows.is_empty() || view.placement().as_ref() != Some(&set.work) {
                let key = (set.work.clone(), view.geometry(), halo, input.windows.clone());
                let (message, traffic, is_read_in_place) = remember(&mut self.summaries.fetches, key, || {
                    let summary = fetch::summarise(&input, prepared.fragments()?, &self.program.target)?;
                    Ok((Rc::new(summary.message), Rc::new(summary.traffic), summary.is_read_in_place))
                })?;
                if message.elements() > 0 {
                    input = Input { message: Some(self.declare_message(view, message)), is_read_in_place, ..input };
                    let route = Route::Fetch { work: set.work.clone(), input: input.clone() };
                    transfers.push(Transfer { route, dtype: view.dtype(), traffic });
                }
            }
            inputs.push(input);
        }
        let classes = remember(&mut self.summaries.classes, set.work.clone(), || {
            let by_tile = prepared.fragments()?.chunk_by(|a, b| a.tile == b.tile);
            let sizes =
                |work: &[Fragment]| (work[0].tile, work.iter().map(|fragment| fragment.block.size.clone()).collect());
            Ok(Rc::new(Classes::new(tiles, by_tile.map(sizes))))
        })?;
        let ComputeSet { name, vertex, work, .. } = prepared.set;
        self.exchange(&format!("fetch for {name}"), transfers)?;
        self.push_compute(
            &name,
            Compute { vertex, tasks: Tasks::Blocks { work, inputs, outputs }, classes, fused: Vec::new() },
        );
        Ok(())
    }

    fn declare_message(&mut self, view: &View, layout: Rc<Layout>) -> VariableId {
        let source = view.variables().next().map(|id| self.program.variable(id).clone());
        let mut id = self.declare("padding", view.dtype(), layout, Category::Message);
        if let Some(spare) = self.spare_messages.pop() {
            self.program.variables.swap_remove(spare.index());
            id = spare;
        }
        if let Some(source) = source {
            let message = &mut self.program.variables[id.index()];
            (message.name, message.tensor) = (format!("{} received", source.name), source.tensor);
        }
        id
    }

    fn push_compute(&mut self, name: &str, compute: Compute) {
        let cycles = Cycles::of_compute(self.target(), &*compute.vertex, &compute.classes);
        self.push(name, cycles, Action::Compute(compute));
    }
}
