//! The vertex calls of a compute set, stored so that a run reads little memory for them.
//!
//! Most tiles' tasks differ in their offsets alone. One template serves them all, and is given a
//! tile's offsets just before its call.

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use foldhash::HashMap;

use super::copies::take_while;
use super::patterns::Pattern;
use crate::error::Result;
use crate::storage::Allocation;
use crate::tile::{Access, Compute, Likeness, Program, Region, Task, VariableId, expand};

struct Call {
    tile: u32,
    template: usize,
    /// Where its entries begin in `offsets` and in `places`.
    first_offset: usize,
    first_place: usize,
}

pub struct CallPattern {
    /// Here an access's variable is a place among the step's variables.
    templates: RefCell<Vec<Task>>,
    calls: Vec<Call>,
    /// For each output, and then for each operand of each region: where it starts in its variable.
    offsets: Vec<u32>,
    /// For each region: the offset of its index, and then its start if the vertex keeps its axes.
    places: Vec<u64>,
    template_bytes: usize,
}

impl CallPattern {
    pub fn new(program: &Program, compute: &Compute, variables: &[VariableId]) -> Result<Self> {
        let (mut calls, mut offsets, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let (mut templates, mut known, mut template_bytes) = (Vec::new(), HashMap::default(), 0);
        for mut task in expand::tasks(program, compute)? {
            let (tile, first_offset, first_place) = (take(&mut task.tile), offsets.len(), places.len());
            offsets.extend(task.outputs.iter().map(|_| 0));
            for region in &mut task.regions {
                for access in &mut region.operands {
                    access.variable = VariableId::new(Likeness::place_of(variables, access.variable));
                    offsets.push(take(&mut access.map.offset) as u32);
                }
                places.push(take(&mut region.index.offset) as u64);
                if !compute.vertex.keeps_axes() {
                    region.start.clear();
                }
                places.extend(region.start.iter_mut().map(take));
            }
            // Neighbours are mostly alike, which saves hashing.
            let last = calls.last().map(|call: &Call| call.template).filter(|&last| templates[last] == task);
            let template = last.unwrap_or_else(|| {
                *known.entry(task).or_insert_with_key(|task| {
                    template_bytes +=
                        task.regions.len() * size_of::<Region>() + (offsets.len() - first_offset) * size_of::<Access>();
                    templates.push(task.clone());
                    templates.len() - 1
                })
            });
            calls.push(Call { tile, template, first_offset, first_place });
        }
        Ok(Self { templates: RefCell::new(templates), calls, offsets, places, template_bytes })
    }
}

impl Pattern for CallPattern {
    fn bytes(&self) -> usize {
        self.template_bytes
            + size_of_val(&self.calls[..])
            + size_of_val(&self.offsets[..])
            + size_of_val(&self.places[..])
    }
}

pub struct Calls {
    pattern: Rc<CallPattern>,
    /// The pattern's offsets, counted from the start of the tile's memory.
    offsets: Vec<u32>,
    /// What keeping the pattern costs, if no earlier step has paid for it.
    pattern_bytes: usize,
}

impl Calls {
    pub fn bind(pattern: Rc<CallPattern>, variables: &[VariableId], allocation: &Allocation) -> Self {
        let (mut offsets, mut addresses) = (pattern.offsets.clone(), Vec::new());
        for call in &pattern.calls {
            addresses.clear();
            addresses.extend(variables.iter().map(|&id| allocation.address(id, call.tile) as u32));
            let task = &pattern.templates.borrow()[call.template];
            let operands = task.regions.iter().flat_map(|region| &region.operands);
            let operands = operands.map(|access| addresses[access.variable.index()] / access.dtype.bytes() as u32);
            let starts = addresses[..task.outputs.len()].iter().copied().chain(operands);
            offsets[call.first_offset..].iter_mut().zip(starts).for_each(|(offset, start)| *offset += start);
        }
        // One holder is the store of patterns, and one is this step.
        let pattern_bytes = if Rc::strong_count(&pattern) > 2 { 0 } else { pattern.bytes() };
        Self { pattern, offsets, pattern_bytes }
    }

    pub fn bytes(&self) -> usize {
        self.pattern_bytes + size_of_val(&self.offsets[..])
    }

    /// Visits the tasks from `next` on whose tiles are below `end_tile`, and moves `next` past them.
    pub fn for_each(&self, next: &mut usize, end_tile: u32, mut visit: impl FnMut(&Task)) {
        let templates = &mut *self.pattern.templates.borrow_mut();
        for call in take_while(&self.pattern.calls, next, |call| call.tile < end_tile) {
            let task = &mut templates[call.template];
            let (mut offsets, mut places) =
                (self.offsets[call.first_offset..].iter(), self.pattern.places[call.first_place..].iter());
            task.tile = call.tile;
            for (output, &start) in task.outputs.iter_mut().zip(&mut offsets) {
                *output = start as usize..start as usize + output.len();
            }
            for region in &mut task.regions {
                region
                    .operands
                    .iter_mut()
                    .zip(&mut offsets)
                    .for_each(|(access, &offset)| access.map.offset = offset.into());
                region.index.offset = places.next().map_or(0, |&offset| offset as i64);
                region.start.iter_mut().zip(&mut places).for_each(|(start, &place)| *start = place);
            }
            visit(task);
        }
    }
}
