//! Where the elements of the user's tensors live.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::Inspector;
use super::slices::{boxes, slice_text};
use crate::error::{Result, refusal};
use crate::sort::Sort;
use crate::tensor::DType;
use crate::tile::{Block, View};

/// Listing more ranges than this would take gigabytes in JavaScript.
const MAX_INTERVALS: u64 = 1 << 24;
const SLICES_LISTED: usize = 64;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TensorReport {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<u64>,
    /// The mapping in words.
    pub layout: String,
    /// By tile.
    pub elements: Vec<u64>,
    pub tiles_used: usize,
    /// Over the tiles used.
    pub least_elements: u64,
    pub mean_elements: f64,
    pub most_elements: u64,
    pub element_bytes: u64,
    pub bytes: u64,
    /// The step that completes it. A weight has none.
    pub written_at: Option<usize>,
    /// The half-open range of steps through which it keeps its memory.
    pub live: Option<[usize; 2]>,
}

/// What one tile holds of a tensor.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    /// Sorted and merged half-open ranges of the flattened tensor: the first `limit` of `intervalCount`.
    pub intervals: Vec<[u64; 2]>,
    pub interval_count: usize,
    /// The same as boxes, such as `[0, 2:4, :]`: the first 64 of `sliceCount`.
    pub slices: Vec<String>,
    pub slice_count: usize,
    pub elements: u64,
    pub bytes: u64,
}

impl<'a> Inspector<'a> {
    pub fn view(&self, tensor: &str) -> Result<&'a View> {
        let id = self.graph.find(tensor)?.id;
        if !self.compiled.has(id) {
            return Err(refusal!(InvalidState, "it is on no tile, since nothing calls its graph").in_tensor(tensor));
        }
        Ok(self.compiled.view(id))
    }

    pub fn tensor(&self, name: &str) -> Result<TensorReport> {
        let view = self.view(name)?;
        let elements = self.elements_by_tile(view)?;
        let layout = match view.variables().next().map(|id| self.compiled.program.variable(id)) {
            Some(variable) if variable.tensor.as_deref() == Some(name) => variable.layout.to_string(),
            Some(variable) => format!("a view of \"{}\": {}", variable.name, variable.layout),
            None => "no elements".to_owned(),
        };
        let shares = || elements.iter().copied().filter(|&count| count > 0);
        let (tiles_used, steps) = (shares().count(), self.compiled.program.steps.len());
        let lifetimes = view.variables().filter_map(|id| Some(self.compiled.liveness.lifetime(id)?.steps(steps)));
        Ok(TensorReport {
            name: name.to_owned(),
            dtype: view.dtype(),
            shape: view.shape().to_vec(),
            layout,
            tiles_used,
            least_elements: shares().min().unwrap_or(0),
            mean_elements: view.elements() as f64 / tiles_used.max(1) as f64,
            most_elements: shares().max().unwrap_or(0),
            element_bytes: view.dtype().bytes(),
            bytes: view.spec().bytes(),
            written_at: self.compiled.last_write(self.graph.find(name)?.id),
            live: lifetimes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]),
            elements,
        })
    }

    /// For each tile, its sorted and merged half-open ranges of the flattened tensor.
    pub fn mapping(&self, tensor: &str) -> Result<Vec<Vec<[u64; 2]>>> {
        self.intervals(tensor, |_| true)
    }

    pub fn share(&self, tensor: &str, tile: u32, limit: usize) -> Result<Share> {
        self.check_tile(tile)?;
        let (view, mut intervals) =
            (self.view(tensor)?, self.intervals(tensor, |owner| owner == tile)?.swap_remove(tile as usize));
        let boxes = boxes(view.shape(), &intervals);
        let slices = boxes.iter().take(SLICES_LISTED).map(|block| slice_text(view.shape(), block)).collect();
        let elements = boxes.iter().map(Block::elements).sum();
        let interval_count = intervals.len();
        intervals.truncate(limit);
        Ok(Share {
            intervals,
            interval_count,
            slices,
            slice_count: boxes.len(),
            elements,
            bytes: elements * view.dtype().bytes(),
        })
    }

    pub(super) fn elements_by_tile(&self, view: &View) -> Result<Vec<u64>> {
        let (view, mut elements) = (view.simplified(), vec![0; self.compiled.program.target.all_tiles() as usize]);
        view.split(&Block::whole(view.shape()), |_, fragment| {
            elements[fragment.tile as usize] += fragment.block.elements()
        })?;
        Ok(elements)
    }

    pub(super) fn tiles_used(&self, view: &View) -> usize {
        self.elements_by_tile(view).map_or(0, |elements| elements.into_iter().filter(|&count| count > 0).count())
    }

    fn intervals(&self, tensor: &str, is_wanted: impl Fn(u32) -> bool) -> Result<Vec<Vec<[u64; 2]>>> {
        let view = self.view(tensor)?.simplified();
        let mut tiles = vec![Vec::new(); self.compiled.program.target.all_tiles() as usize];
        let mut count = 0;
        view.split(&Block::whole(view.shape()), |_, fragment| {
            if is_wanted(fragment.tile) {
                count += fragment.block.runs(view.shape());
                if count <= MAX_INTERVALS {
                    fragment
                        .block
                        .for_each_run(view.shape(), |begin, end| tiles[fragment.tile as usize].push([begin, end]));
                }
            }
        })?;
        if count > MAX_INTERVALS {
            return Err(refusal!(
                TooLarge,
                "its mapping has {count} intervals, and at most {MAX_INTERVALS} can be listed"
            )
            .in_tensor(tensor));
        }
        for intervals in &mut tiles {
            intervals.order();
            intervals.dedup_by(|next, last| {
                let touches = last[1] == next[0];
                last[1] = if touches { next[1] } else { last[1] };
                touches
            });
        }
        Ok(tiles)
    }
}
