//! What an exchange puts on the links of a mesh, and on those between IPUs.
//!
//! Only these costs depend on which tile sends to which, so only here are the moves of a transfer
//! visited while compiling. Data that several tiles need crosses each link once.

use super::{Route, Target, Topology, expand};
use crate::error::{Result, ensure};
use crate::sort::Sort;
use crate::tensor::shape::elements;

/// Twice what a transpose over the largest mesh makes.
const MAX_SENDS: usize = 1 << 25;

#[derive(Debug, Clone, Default)]
pub(super) struct Loads {
    /// These two are by IPU.
    pub leaving: Vec<u64>,
    pub arriving: Vec<u64>,
    /// By link of the mesh, if there is one.
    pub mesh: Vec<u64>,
    /// The longest way through the mesh.
    pub hops: u64,
}

/// Sends that agree in all but `to` carry the same data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Send {
    from: u32,
    variable: u32,
    offset: i64,
    elements: u64,
    /// The IPU, the column and the row.
    to: [u16; 3],
}

struct Mesh {
    columns: usize,
    rows: usize,
    /// For each IPU: lines of links to the east, west, south and north, as differences between neighbours.
    changes: Vec<i64>,
}

impl Mesh {
    fn new(target: &Target) -> Self {
        let square = (target.tiles - 1).isqrt() + 1;
        let columns = if target.mesh_columns == 0 { square } else { target.mesh_columns.min(target.tiles) } as usize;
        let rows = (target.tiles as usize).div_ceil(columns);
        let meshes = if target.exchange == Topology::Mesh { target.ipus as usize } else { 0 };
        Self { columns, rows, changes: vec![0; 4 * meshes * columns * rows] }
    }

    fn place(&self, target: &Target, tile: u32) -> [u16; 3] {
        let within = (tile % target.tiles) as usize;
        [(tile / target.tiles) as u16, (within % self.columns) as u16, (within / self.columns) as u16]
    }

    /// Loads the links of one row or column from `start` out to both of `ends`.
    fn load(&mut self, ipu: u16, is_column: bool, line: u16, start: u16, ends: [u16; 2], elements: u64) {
        let (length, plane) = (if is_column { self.rows } else { self.columns }, self.rows * self.columns);
        let spans = [(start, ends[1].max(start)), (ends[0].min(start), start)];
        for (direction, (low, high)) in (2 * usize::from(is_column)..).zip(spans) {
            let links = &mut self.changes[(4 * usize::from(ipu) + direction) * plane + usize::from(line) * length..];
            links[usize::from(low)] += elements as i64;
            links[usize::from(high)] -= elements as i64;
        }
    }

    /// Loads the tree from one tile to others of its IPU, in order of their columns. Gives its depth.
    fn multicast(&mut self, [ipu, x, y]: [u16; 3], sends: &[Send]) -> u64 {
        let ends = |sends: &[Send], axis: usize| [sends[0].to[axis], sends[sends.len() - 1].to[axis]];
        self.load(ipu, false, y, x, ends(sends, 1), sends[0].elements);
        for column in sends.chunk_by(|a, b| a.to[1] == b.to[1]) {
            self.load(ipu, true, column[0].to[1], y, ends(column, 2), sends[0].elements);
        }
        sends
            .iter()
            .map(|send| u64::from(send.to[1].abs_diff(x)) + u64::from(send.to[2].abs_diff(y)))
            .max()
            .unwrap_or(0)
    }
}

fn add_scaled(totals: &mut Vec<u64>, values: &[u64], scale: u64) {
    totals.resize(totals.len().max(values.len()), 0);
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += value * scale);
}

impl Loads {
    /// In elements.
    pub fn of(target: &Target, route: &Route) -> Result<Self> {
        let (mut mesh, mut sends, is_mesh) = (Mesh::new(target), Vec::new(), target.exchange == Topology::Mesh);
        expand::moves(route, &mut |expand::Move { size, from, to }| {
            let counts =
                |tile: u32| if is_mesh { tile != to.tile } else { tile / target.tiles != to.tile / target.tiles };
            let has_room = sends.len() < MAX_SENDS;
            sends.extend(from.filter(|from| counts(from.tile) && has_room).map(|from| Send {
                from: from.tile,
                variable: from.variable.index() as u32,
                offset: from.map.offset,
                elements: elements(&size),
                to: mesh.place(target, to.tile),
            }));
        })?;
        ensure!(sends.len() < MAX_SENDS, TooLarge, "one exchange may send {MAX_SENDS} pieces over links");
        sends.order();
        let none = vec![0; target.ipus as usize];
        let mut loads = Self { leaving: none.clone(), arriving: none, ..Self::default() };
        let data_and_ipu = |send: &Send| (send.from, send.variable, send.offset, send.elements, send.to[0]);
        for alike in sends.chunk_by(|a, b| data_and_ipu(a) == data_and_ipu(b)) {
            let (from, Send { to, elements, .. }) = (mesh.place(target, alike[0].from), &alike[0]);
            if from[0] == to[0] {
                loads.hops = loads.hops.max(mesh.multicast(from, alike));
            } else {
                loads.leaving[usize::from(from[0])] += elements;
                loads.arriving[usize::from(to[0])] += elements;
            }
        }
        let running = |load: &mut i64, change: i64| {
            *load += change;
            Some(*load as u64)
        };
        loads.mesh = mesh.changes.into_iter().scan(0, running).collect();
        Ok(loads)
    }

    /// Adds the loads of a transfer whose elements have this many bytes.
    pub fn add(&mut self, transfer: &Self, bytes: u64) {
        add_scaled(&mut self.leaving, &transfer.leaving, bytes);
        add_scaled(&mut self.arriving, &transfer.arriving, bytes);
        add_scaled(&mut self.mesh, &transfer.mesh, bytes);
        self.hops = self.hops.max(transfer.hops);
    }
}
