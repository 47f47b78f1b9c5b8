//! The single boxes of elements that exchanges carry from tile to tile.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::slices::slice_text;
use super::traffic::for_each_crossing;
use super::words::grouped;
use super::{Inspector, Scope};
use crate::error::Result;
use crate::sort::Sort;
use crate::tensor::shape::elements;
use crate::tile::expand::Site;
use crate::tile::{Affine, Block, Dims};

#[derive(Debug, Clone, Serialize, TS)]
pub struct Moves {
    /// Also those that are not listed.
    pub total: usize,
    /// The largest first.
    pub moves: Vec<MoveReport>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[ts(optional_fields)]
pub struct MoveReport {
    pub step: usize,
    pub variable: String,
    pub tensor: Option<String>,
    /// The elements, in the tensor's axes. A temporary has one axis.
    pub slice: String,
    pub from: u32,
    pub to: u32,
    /// In all the step's executions that the scope covers.
    pub bytes: u64,
}

/// Which moves to list.
#[derive(Debug, Clone, Copy)]
pub struct MoveFilter<'a> {
    /// The sender or the receiver.
    pub tile: Option<u32>,
    pub tensor: Option<&'a str>,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Clone)]
struct Found {
    /// Its size, then its place in the program.
    rank: (Reverse<u64>, usize),
    step: usize,
    from: Site,
    to: u32,
    size: Dims,
}

/// The largest `wanted` of the moves that it is offered.
#[derive(Clone)]
struct Largest {
    wanted: usize,
    found: Vec<Found>,
    total: usize,
}

impl Largest {
    fn offer(&mut self, found: Found) {
        self.found.push(found);
        if self.found.len() / 2 > self.wanted {
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.found.order_by(|one| one.rank);
        self.found.truncate(self.wanted);
    }
}

impl Inspector<'_> {
    pub fn moves(&self, scope: Scope<'_>, filter: MoveFilter<'_>) -> Result<Moves> {
        filter.tile.map(|tile| self.check_tile(tile)).transpose()?;
        let variables = filter.tensor.map(|name| self.view(name).map(|view| view.variables().collect::<Vec<_>>()));
        let variables = variables.transpose()?;
        let is_wanted = |variable| variables.as_ref().is_none_or(|variables| variables.contains(&variable));
        let none = Largest { wanted: filter.offset.saturating_add(filter.limit), found: Vec::new(), total: 0 };
        let (mut all, mut by_geometry) = (none.clone(), HashMap::new());
        for (step, transfer, bytes) in self.crossings(&self.executions(scope)?) {
            let sources = transfer.route.sources();
            if !sources.iter().copied().any(is_wanted) {
                continue;
            }
            // Transfers of one variable with one geometry, as in repeated layers, differ in that variable alone.
            let only = (sources.len() == 1).then(|| sources[0]);
            let own = match by_geometry.entry((Rc::as_ptr(&transfer.traffic), only.is_none().then_some(sources))) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let own = unknown.insert(none.clone());
                    for_each_crossing(transfer, |from, to, size| {
                        if filter.tile.is_none_or(|tile| tile == from.tile || tile == to) && is_wanted(from.variable) {
                            own.offer(Found { rank: (Reverse(elements(&size)), own.total), step, from, to, size });
                            own.total += 1;
                        }
                    })?;
                    own.settle();
                    own
                }
            };
            for Found { rank: (Reverse(count), place), from, to, size, .. } in own.found.iter().cloned() {
                let from = Site { variable: only.unwrap_or(from.variable), ..from };
                all.offer(Found { rank: (Reverse(count * bytes), all.total + place), step, from, to, size });
            }
            all.total += own.total;
        }
        all.settle();
        let Largest { found, total, .. } = all;
        let report = |Found { rank: (Reverse(bytes), _), step, from, to, size }| {
            let variable = self.compiled.program.variable(from.variable);
            let (name, tensor, slice) = (variable.name.clone(), variable.tensor.clone(), self.slice_of(&from, &size));
            MoveReport { step, variable: name, tensor, slice, from: from.tile, to, bytes }
        };
        Ok(Moves { total, moves: found.into_iter().skip(filter.offset).map(report).collect() })
    }

    /// A slice where the elements make a box, and otherwise the first and the last of them.
    fn slice_of(&self, site: &Site, size: &[u64]) -> String {
        let variable = self.compiled.program.variable(site.variable);
        let whole: Dims = [variable.layout.elements()].into_iter().collect();
        let of_tensor = variable.tensor.as_ref().and_then(|name| self.view(name).ok()).and_then(|view| {
            let is_all = view.variables().eq([site.variable]) && view.elements() == whole[0];
            view.placement().filter(|placement| is_all && placement.map.offset == 0)
        });
        let (shape, map) = of_tensor.map_or_else(|| (whole.clone(), Affine::dense(&whole)), |own| (own.shape, own.map));
        let coordinates = |place: i64| -> Dims {
            let flat = variable.layout.flat_index(site.tile, place as u64).unwrap_or(0);
            let along = |(&stride, &size): (&i64, &u64)| flat.checked_div(stride as u64).unwrap_or(0) % size;
            map.strides.iter().zip(&shape).map(along).collect()
        };
        let (low, high) = site.map.bounds(size);
        let (first, last) = (coordinates(low), coordinates(high));
        let count: u64 =
            size.iter().zip(&site.map.strides).filter(|(_, stride)| **stride != 0).map(|(size, _)| size).product();
        let spans = first.iter().zip(&last).map(|(first, last)| (last + 1).saturating_sub(*first));
        let block = Block { size: spans.collect(), start: first };
        if block.elements() == count {
            return slice_text(&shape, &block);
        }
        format!("{} elements from {:?} to {last:?}", grouped(count), block.start)
    }
}
