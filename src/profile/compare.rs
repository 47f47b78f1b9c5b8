//! One run against another: their profiles, and their results.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{FORMAT, VERSION};
use crate::error::{Code, Result, ensure};
use crate::json;
use crate::measure::deviation::distance;
use crate::tensor::{BLOCK_ELEMENTS, HostTensor};
use crate::tile::Cycles;

/// The part of a profile's file that a comparison reads.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedProfile {
    target: SavedTarget,
    cycles: Cycles,
    memory: SavedMemory,
    exchange_bytes: u64,
    #[serde(default)]
    ops: Vec<SavedOp>,
}

#[derive(Deserialize)]
struct SavedTarget {
    tiles: usize,
    ipus: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedMemory {
    max_tile_bytes: u64,
    total_bytes: u64,
    bytes_by_tile: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedOp {
    name: String,
    cycles: u64,
    exchange_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
pub struct Change {
    pub a: f64,
    pub b: f64,
    /// B − A.
    pub difference: f64,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ProfileComparison {
    pub totals: TotalChanges,
    /// Matched by name: those of B in order, then those of A alone.
    pub ops: Vec<OpChange>,
    /// B − A, if the two have equally many tiles.
    pub bytes_by_tile: Option<Vec<f64>>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TotalChanges {
    pub max_tile_bytes: Change,
    pub total_bytes: Change,
    pub cycles: Change,
    pub compute_cycles: Change,
    pub exchange_cycles: Change,
    pub sync_cycles: Change,
    pub host_cycles: Change,
    pub exchange_bytes: Change,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpChange {
    pub name: String,
    #[serde(rename = "in")]
    #[ts(type = "\"a\" | \"b\" | \"both\"")]
    pub found_in: &'static str,
    pub cycles: Change,
    pub exchange_bytes: Change,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TensorComparison {
    /// The same type and the same bits.
    pub identical: bool,
    /// The elements whose values differ. NaN equals NaN.
    pub differing: u64,
    /// Infinite where only one value is finite.
    pub largest_difference: f64,
    /// Its flat index.
    pub index: Option<u64>,
}

impl Change {
    fn new(a: u64, b: u64) -> Self {
        Self { a: a as f64, b: b as f64, difference: b as f64 - a as f64 }
    }
}

impl SavedProfile {
    pub fn parse(text: &[u8]) -> Result<Self> {
        const SUBJECT: &str = "the profile";
        let file: Value = json::parse(text, Code::InvalidFile, SUBJECT)?;
        json::check_header([&file["format"], &file["version"]], (FORMAT, VERSION), Code::InvalidFile, "profile")?;
        let profile: Self = json::convert(&file, Code::InvalidFile, SUBJECT)?;
        let (tiles, found) =
            (profile.target.tiles.saturating_mul(profile.target.ipus.unwrap_or(1)), profile.memory.bytes_by_tile.len());
        ensure!(found == tiles, InvalidFile, "{SUBJECT}: memory.bytesByTile has {found} entries for {tiles} tiles");
        Ok(profile)
    }
}

pub fn compare_profiles(a: &SavedProfile, b: &SavedProfile) -> ProfileComparison {
    let change = |figure: fn(&SavedProfile) -> u64| Change::new(figure(a), figure(b));
    let totals = TotalChanges {
        max_tile_bytes: change(|profile| profile.memory.max_tile_bytes),
        total_bytes: change(|profile| profile.memory.total_bytes),
        cycles: change(|profile| profile.cycles.total),
        compute_cycles: change(|profile| profile.cycles.compute),
        exchange_cycles: change(|profile| profile.cycles.exchange),
        sync_cycles: change(|profile| profile.cycles.sync),
        host_cycles: change(|profile| profile.cycles.host),
        exchange_bytes: change(|profile| profile.exchange_bytes),
    };
    let op_change = |name: &str, found_in, a: Option<&SavedOp>, b: Option<&SavedOp>| {
        let change = |figure: fn(&SavedOp) -> u64| Change::new(a.map_or(0, figure), b.map_or(0, figure));
        let (cycles, exchange_bytes) = (change(|op| op.cycles), change(|op| op.exchange_bytes));
        OpChange { name: name.to_owned(), found_in, cycles, exchange_bytes }
    };
    let mut unmatched: HashMap<&str, &SavedOp> = a.ops.iter().map(|op| (op.name.as_str(), op)).collect();
    let mut ops = Vec::new();
    for op in &b.ops {
        let before = unmatched.remove(op.name.as_str());
        ops.push(op_change(&op.name, if before.is_some() { "both" } else { "b" }, before, Some(op)));
    }
    let gone = a.ops.iter().filter(|op| unmatched.contains_key(op.name.as_str()));
    ops.extend(gone.map(|op| op_change(&op.name, "a", Some(op), None)));
    let by_tile = a.memory.bytes_by_tile.iter().zip(&b.memory.bytes_by_tile);
    let bytes_by_tile = (a.memory.bytes_by_tile.len() == b.memory.bytes_by_tile.len())
        .then(|| by_tile.map(|(&a, &b)| Change::new(a, b).difference).collect());
    ProfileComparison { totals, ops, bytes_by_tile }
}

pub fn compare_tensors(a: &HostTensor, b: &HostTensor) -> Result<TensorComparison> {
    let shapes = [a, b].map(|tensor| &tensor.spec().shape);
    ensure!(shapes[0] == shapes[1], ShapeMismatch, "cannot compare the shapes {:?} and {:?}", shapes[0], shapes[1]);
    let mut found = TensorComparison { identical: a == b, differing: 0, largest_difference: 0.0, index: None };
    let mut others = [0.0; BLOCK_ELEMENTS];
    a.for_each_block(|first, block| {
        b.read(first, &mut others[..block.len()]);
        for (index, (&value, other)) in (first as u64..).zip(block.iter().zip(others)) {
            let distance = distance(value, other);
            found.differing += u64::from(distance > 0.0);
            if distance > found.largest_difference {
                (found.largest_difference, found.index) = (distance, Some(index));
            }
        }
    });
    Ok(found)
}
