//! The mappings that users write, and PopLibs' linear split.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Target;
use super::layout::{Layout, even_cuts};
use crate::error::{Result, bail, ensure};
use crate::sort::Sort;
use crate::tensor::shape::elements;
use crate::tensor::{DType, Spec};

/// PopLibs fills a tile to this many bytes before it uses another.
const LINEAR_MINIMUM_BYTES: u64 = 128;
/// The grain of the linear mapping is one vector of the IPU's 64-bit data path.
const LINEAR_GRAIN_BYTES: u64 = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Mapping {
    /// PopLibs' linear mapping over one IPU, from its first tile or `offset`.
    Linear {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        offset: Option<u32>,
    },
    /// Every element on one tile.
    Tile { tile: u32 },
    /// Each axis cut evenly; the blocks go in row-major order to the IPU's tiles 0, 1, …
    Grid { splits: Vec<u64> },
    /// For each tile, half-open ranges of the flattened tensor.
    Intervals { tiles: Vec<Vec<[u64; 2]>> },
}

/// How finely to split a flat run of elements over tiles.
#[derive(Debug, Clone, Copy)]
pub struct Spread {
    /// Parts are whole multiples of this many elements.
    pub grain: u64,
    /// Fewer tiles are used rather than give one less than this.
    pub minimum: u64,
}

impl Spread {
    pub fn linear(dtype: DType) -> Self {
        Self { grain: LINEAR_GRAIN_BYTES / dtype.bytes(), minimum: LINEAR_MINIMUM_BYTES / dtype.bytes() }
    }

    /// PopLibs' `splitRegions`: the fewest parts that reach the smallest maximum.
    ///
    /// The parts go round `tiles`, from the one at `offset` among them.
    pub fn layout(self, elements: u64, tiles: Range<u32>, offset: u32) -> Layout {
        let (grains, count) = (elements.div_ceil(self.grain).max(1), tiles.len() as u32);
        let most_parts = (grains / self.minimum.div_ceil(self.grain).max(1)).clamp(1, count.into());
        let parts = grains.div_ceil(grains.div_ceil(most_parts));
        let owners = (0..parts as u32).map(|part| tiles.start + (offset + part) % count).collect();
        Layout::new(vec![even_cuts(elements, parts, self.grain)], owners)
    }
}

impl Mapping {
    /// The checks that need no target.
    pub fn check(&self, spec: &Spec) -> Result<()> {
        match self {
            Self::Grid { splits } => {
                let (rank, found) = (spec.rank(), splits.len());
                ensure!(
                    found == rank,
                    InvalidMapping,
                    "a grid needs one split for each of the {rank} axes of {spec}, found {found}"
                );
                for (axis, (&split, &size)) in splits.iter().zip(&spec.shape).enumerate() {
                    let most = size.max(1);
                    ensure!(
                        (1..=most).contains(&split),
                        InvalidMapping,
                        "axis {axis} of {spec} can be split into 1 to {most} parts, found {split}"
                    );
                }
                Ok(())
            }
            Self::Intervals { tiles } => sorted_runs(tiles, spec.elements()).map(drop),
            Self::Linear { .. } | Self::Tile { .. } => Ok(()),
        }
    }

    /// `home` is the tensor's tile set. Mappings that name no tile stay in it, if it is large enough.
    pub fn layout(&self, spec: &Spec, target: &Target, home: Range<u32>) -> Result<Layout> {
        self.check(spec)?;
        let tiles = target.all_tiles();
        let exists = |role: &str, tile: u64| {
            let last = tiles - 1;
            ensure!(
                tile < tiles.into(),
                InvalidMapping,
                "the mapping {role} tile {tile}, but the target has tiles 0 to {last}"
            );
            Ok(())
        };
        Ok(match self {
            Self::Linear { offset } => {
                let first = offset.unwrap_or(home.start);
                exists("starts on", first.into())?;
                let [compute, io] = [false, true].map(|is_io| target.tile_set(first / target.tiles, is_io));
                let set = if compute.contains(&first) { compute } else { io };
                Spread::linear(spec.dtype).layout(spec.elements(), set.clone(), first - set.start)
            }
            Self::Tile { tile } => {
                exists("uses", (*tile).into())?;
                Layout::from_runs([(spec.elements(), *tile)])
            }
            Self::Grid { splits } => {
                let blocks = elements(splits);
                ensure!(
                    blocks <= tiles.into(),
                    InvalidMapping,
                    "the grid {splits:?} needs {blocks} tiles, but the target has {tiles}"
                );
                let cuts = spec.shape.iter().zip(splits).map(|(&size, &split)| even_cuts(size, split, 1));
                let first = home.start.min(tiles - blocks as u32);
                Layout::new(cuts.collect(), (first..first + blocks as u32).collect())
            }
            Self::Intervals { tiles } => {
                let runs = sorted_runs(tiles, spec.elements())?;
                runs.iter().try_for_each(|run| exists("uses", run.2.into()))?;
                Layout::from_runs(runs.into_iter().map(|(begin, end, tile)| (end - begin, tile)))
            }
        })
    }
}

/// The non-empty intervals in order, as (begin, end, tile), if they cover each element once.
fn sorted_runs(tiles: &[Vec<[u64; 2]>], elements: u64) -> Result<Vec<(u64, u64, u32)>> {
    let mut runs = Vec::new();
    for (tile, intervals) in tiles.iter().enumerate() {
        for &[begin, end] in intervals {
            ensure!(
                begin <= end && end <= elements,
                InvalidMapping,
                "the interval [{begin}, {end}) of tile {tile} is not a range of the tensor's {elements} elements"
            );
            runs.extend((begin < end).then_some((begin, end, tile as u32)));
        }
    }
    runs.order();
    let (mut covered, mut last_tile) = (0, 0);
    for &(begin, end, tile) in runs.iter().chain([&(elements, elements, 0)]) {
        if begin < covered {
            bail!(InvalidMapping, "the intervals map element {begin} twice, on tiles {last_tile} and {tile}");
        }
        ensure!(
            begin == covered,
            InvalidMapping,
            "the intervals leave the elements [{covered}, {begin}) without a tile"
        );
        (covered, last_tile) = (end, tile);
    }
    Ok(runs)
}
