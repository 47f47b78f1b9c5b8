//! The second stage of compiling: a step's rules become strided moves and vertex calls.

use foldhash::HashMap;
use smallvec::smallvec;

use super::fetch;
use super::geometry::squeeze;
use super::merge::partial_slots;
use super::regions::{arrange, push_stacked};
use super::{
    Access, Affine, Block, Compute, Dims, Fragment, Halo, Input, Merge, Outputs, Placement, Program, Region, Route,
    Task, Tasks, VariableId, Vertex, View,
};
use crate::error::{Result, ensure, refusal};
use crate::tensor::DType;

/// Strided elements within one tile's share of a variable.
#[derive(Debug, Clone)]
pub struct Site {
    pub variable: VariableId,
    pub tile: u32,
    pub map: Affine,
}

/// A box of elements that an exchange copies.
#[derive(Debug, Clone)]
pub struct Move {
    pub size: Dims,
    /// `None` fills with zeros.
    pub from: Option<Site>,
    pub to: Site,
}

impl Site {
    /// Refuses a box that leaves what its tile holds of the variable.
    pub fn check(&self, program: &Program, size: &[u64]) -> Result<()> {
        let variable = program.variable(self.variable);
        let ((low, high), held) = (self.map.bounds(size), variable.layout.elements_on(self.tile));
        ensure!(
            low >= 0 && (high as u64) < held,
            Internal,
            "a step reaches elements {low} to {high} of \"{}\" on tile {}, which holds {held}",
            variable.name,
            self.tile
        );
        Ok(())
    }
}

/// Visits the moves of a transfer, each from the tile that owns its elements.
pub fn moves(route: &Route, emit: &mut dyn FnMut(Move)) -> Result<()> {
    visit_moves(route, false, emit)
}

/// As [`moves`], but where tiles fetch the same box, each takes it in one piece from the last that received it.
///
/// The same bytes reach the same addresses, as long as tiles are served in order and the message is left alone.
pub fn relayed_moves(route: &Route, emit: &mut dyn FnMut(Move)) -> Result<()> {
    visit_moves(route, true, emit)
}

fn visit_moves(route: &Route, relays: bool, emit: &mut dyn FnMut(Move)) -> Result<()> {
    match route {
        Route::Copy { from, to } => {
            let mut destinations = Vec::new();
            to.split(&Block::whole(to.shape()), |variable, fragment| {
                destinations.extend(variable.zip(Some(fragment)))
            })?;
            destinations.into_iter().try_for_each(|(variable, Fragment { block, tile, local })| {
                gather(from, &block, &Site { variable, tile, map: local }, emit)
            })
        }
        Route::Fetch { work, input } => {
            let Some(variable) = input.message else { return Ok(()) };
            let mut received = HashMap::default();
            for work in work.fragments()?.chunk_by(|a, b| a.tile == b.tile) {
                let plan = fetch::plan(input, work);
                for (slot, (_, map)) in plan.slots.blocks.iter().zip(plan.homes).filter(|(_, home)| home.0.is_none()) {
                    let to = Site { variable, tile: work[0].tile, map };
                    match relays.then(|| received.insert(slot.clone(), (to.tile, to.map.offset))).flatten() {
                        Some(earlier) => {
                            let site =
                                |(tile, offset)| Site { variable, tile, map: Affine { offset, strides: smallvec![1] } };
                            let (from, to) = (Some(site(earlier)), site((to.tile, to.map.offset)));
                            emit(Move { size: smallvec![slot.elements()], from, to });
                        }
                        None => gather(&input.view, slot, &to, emit)?,
                    }
                }
            }
            Ok(())
        }
        Route::Merge { merge, component } => merge.for_each_delivery(|delivery| {
            let Some(map) = delivery.message else { return };
            emit(Move {
                size: delivery.output.block.size,
                from: Some(Site {
                    variable: merge.partials.variables[*component],
                    tile: delivery.from_tile,
                    map: delivery.partial,
                }),
                to: Site { variable: merge.messages[*component], tile: delivery.output.tile, map },
            });
        }),
    }
}

fn gather(view: &View, block: &Block, to: &Site, emit: &mut dyn FnMut(Move)) -> Result<()> {
    for piece in view.pieces() {
        let Some(Block { start, mut size }) = piece.block.intersect(block) else { continue };
        let (mut from_map, mut to_map) = (piece.map.moved(&start), to.map.rebased(&block.start, &start));
        squeeze(&mut size, &mut [&mut from_map, &mut to_map]);
        let to = |part: &Block| Site { variable: to.variable, tile: to.tile, map: to_map.moved(&part.start) };
        let whole = Block::whole(&size);
        match &piece.source {
            Some(source) => source.layout.split(&whole, &from_map, |Fragment { block: part, tile, local }| {
                let from = Some(Site { variable: source.variable, tile, map: local });
                emit(Move { to: to(&part), from, size: part.size });
            })?,
            None => emit(Move { to: to(&whole), from: None, size }),
        }
    }
    Ok(())
}

/// The vertex calls of a compute set, one for each busy tile, as if every variable began at address 0.
pub fn tasks(program: &Program, compute: &Compute) -> Result<Vec<Task>> {
    let binder = Binder { program, keeps_axes: compute.vertex.keeps_axes() };
    match &compute.tasks {
        Tasks::Blocks { work, inputs, outputs } => {
            let (fragments, index) = (work.fragments()?, output_index(work, outputs));
            let by_tile = fragments.chunk_by(|a, b| a.tile == b.tile);
            fragments.iter().try_for_each(|fragment| check_size(&*compute.vertex, &fragment.block.size))?;
            by_tile.map(|fragments| binder.block_task(work, &index, fragments, inputs, outputs)).collect()
        }
        Tasks::Merge(merge) => binder.merge_tasks(merge),
    }
}

/// Kernels count along an axis in `isize`, which may have 32 bits.
fn check_size(vertex: &dyn Vertex, size: &[u64]) -> Result<()> {
    const MAX_WORKING_BYTES: u64 = 1 << 30;
    let is_countable = size.iter().all(|&length| length <= i32::MAX as u64);
    ensure!(
        is_countable && vertex.working_bytes(size) <= MAX_WORKING_BYTES,
        TooLarge,
        "one tile's part of {} is {size:?}, which is too large to simulate; use more tiles",
        vertex.name()
    );
    Ok(())
}

/// From the work's coordinates to the row-major index of the output that each goes to.
fn output_index(work: &Placement, outputs: &Outputs) -> Affine {
    let is_reduced = |axis: usize| match outputs {
        Outputs::Views(views) => views[0].is_broadcast_along(axis),
        Outputs::Partials { projection, .. } => projection.strides[axis] == 0,
    };
    Affine::dense(&fetch::distinct(Block::whole(&work.shape), is_reduced).size)
}

struct Binder<'a> {
    program: &'a Program,
    keeps_axes: bool,
}

impl Binder<'_> {
    fn access(&self, site: Site, size: &[u64]) -> Result<Access> {
        site.check(self.program, size)?;
        let dtype = self.program.variable(site.variable).dtype;
        Ok(Access { variable: site.variable, dtype, map: site.map })
    }

    fn task(&self, tile: u32, outputs: &[VariableId], regions: Vec<Region>) -> Task {
        let buffer = |&id: &VariableId| 0..self.program.variable(id).bytes_on(tile) as usize;
        Task { tile, regions, outputs: outputs.iter().map(buffer).collect() }
    }

    fn block_task(
        &self,
        work: &Placement,
        index: &Affine,
        fragments: &[Fragment],
        inputs: &[Input],
        outputs: &Outputs,
    ) -> Result<Task> {
        let tile = fragments[0].tile;
        let mut operands: Vec<Vec<Access>> = vec![Vec::new(); fragments.len()];
        for input in inputs {
            let plan = fetch::plan(input, fragments);
            for ((fragment, &slot), operands) in fragments.iter().zip(&plan.slots.of_need).zip(&mut operands) {
                let (variable, map) = &plan.homes[slot];
                let variable = variable
                    .or(input.message)
                    .ok_or_else(|| refusal!(Internal, "tile {tile} needs a message that it was not given"))?;
                let map = input.addresses(&plan.slots.blocks[slot], map, &fragment.block);
                operands.push(self.access(Site { variable, tile, map }, &fragment.block.size)?);
            }
        }
        let written: Vec<VariableId> = match outputs {
            Outputs::Views(views) => {
                for view in views {
                    for (fragment, operands) in fragments.iter().zip(&mut operands) {
                        let (variable, map) = view
                            .locate(tile, &fragment.block)
                            .ok_or_else(|| refusal!(Internal, "an output is not on tile {tile}, which computes it"))?;
                        operands.push(self.access(Site { variable, tile, map }, &fragment.block.size)?);
                    }
                }
                views.iter().flat_map(View::variables).collect()
            }
            Outputs::Partials { variables, projection } => {
                let slots = partial_slots(projection, fragments);
                let starts: Vec<u64> = slots
                    .blocks
                    .iter()
                    .scan(0, |end, slot| Some(std::mem::replace(end, *end + slot.elements())))
                    .collect();
                for ((Fragment { block, .. }, &slot), operands) in
                    fragments.iter().zip(&slots.of_need).zip(&mut operands)
                {
                    let Block { start, size } = &slots.blocks[slot];
                    let map = Affine::dense(size).shifted(starts[slot]).rebased(start, &block.start);
                    for &variable in variables {
                        operands.push(self.access(Site { variable, tile, map: map.clone() }, &block.size)?);
                    }
                }
                variables.clone()
            }
        };
        let region = |(Fragment { block, local, .. }, operands): (&Fragment, Vec<Access>)| {
            let halo = inputs.first().and_then(|input| input.halo).map(|Halo { axis, before, after }| Halo {
                axis,
                before: before.min(block.start[axis]),
                after: after.min(work.shape[axis] - block.end(axis)),
            });
            let Block { start, size } = block.clone();
            let region = Region { size, start, operands, index: index.moved(&block.start), halo };
            if self.keeps_axes { region } else { arrange(region, local) }
        };
        Ok(self.task(tile, &written, fragments.iter().zip(operands).map(region).collect()))
    }

    fn merge_tasks(&self, merge: &Merge) -> Result<Vec<Task>> {
        let mut deliveries = Vec::new();
        merge.for_each_delivery(|delivery| deliveries.push(delivery))?;
        let mut tasks: Vec<Task> =
            merge.layout.shares().map(|(tile, _)| self.task(tile, &merge.outputs, Vec::new())).collect();
        for delivery in deliveries {
            let Fragment { block, tile, local } = delivery.output;
            let (sources, from) = match &delivery.message {
                Some(message) => (&merge.messages, message),
                None => (&merge.partials.variables, &delivery.partial),
            };
            let sites = sources.iter().map(|id| (id, from)).chain(merge.outputs.iter().map(|id| (id, &local)));
            let operands =
                sites.map(|(&variable, map)| self.access(Site { variable, tile, map: map.clone() }, &block.size));
            let operands = operands.collect::<Result<_>>()?;
            // Only an overflow reports an index, and keeping one would stop rows from being joined.
            let can_overflow = self.program.variable(merge.outputs[0]).dtype == DType::Float16;
            let index = if can_overflow { delivery.index } else { local.clone() };
            let region = Region { size: block.size, start: block.start, operands, index, halo: None };
            if let Some(share) = merge.layout.share_index(tile) {
                push_stacked(&mut tasks[share].regions, arrange(region, &local), sources.len());
            }
        }
        Ok(tasks)
    }
}
