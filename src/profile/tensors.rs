//! Where the elements of the user's tensors live.

use serde::Serialize;
use ts_rs::TS;

use super::Inspector;
use crate::error::{Result, refusal};
use crate::tensor::DType;
use crate::tile::{Block, View};

/// Listing more ranges than this would take gigabytes in JavaScript.
const MAX_INTERVALS: u64 = 1 << 24;

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TensorReport {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<u64>,
    /// The mapping in words.
    pub layout: String,
    /// By tile.
    pub elements: Vec<u64>,
    pub tiles_used: usize,
}

impl<'a> Inspector<'a> {
    pub fn view(&self, tensor: &str) -> Result<&'a View> {
        Ok(self.compiled.view(self.graph.find(tensor)?.id))
    }

    pub fn tensor(&self, name: &str) -> Result<TensorReport> {
        let view = self.view(name)?;
        let elements = self.elements_by_tile(view)?;
        let layout = match view.variables().next().map(|id| self.compiled.program.variable(id)) {
            Some(variable) if variable.tensor.as_deref() == Some(name) => variable.layout.to_string(),
            Some(variable) => format!("a view of \"{}\": {}", variable.name, variable.layout),
            None => "no elements".to_owned(),
        };
        let tiles_used = elements.iter().filter(|&&count| count > 0).count();
        Ok(TensorReport {
            name: name.to_owned(),
            dtype: view.dtype(),
            shape: view.shape().to_vec(),
            layout,
            elements,
            tiles_used,
        })
    }

    /// For each tile, its sorted and merged half-open ranges of the flattened tensor.
    pub fn mapping(&self, tensor: &str) -> Result<Vec<Vec<[u64; 2]>>> {
        self.intervals(tensor, |_| true)
    }

    /// One tile's entry of [`Self::mapping`].
    pub fn share(&self, tensor: &str, tile: u32) -> Result<Vec<[u64; 2]>> {
        self.check_tile(tile)?;
        Ok(self.intervals(tensor, |owner| owner == tile)?.swap_remove(tile as usize))
    }

    pub(super) fn elements_by_tile(&self, view: &View) -> Result<Vec<u64>> {
        let (view, mut elements) = (view.simplified(), vec![0; self.compiled.program.target.tiles as usize]);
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
        let mut tiles = vec![Vec::new(); self.compiled.program.target.tiles as usize];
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
            intervals.sort_unstable();
            intervals.dedup_by(|next, last| {
                let touches = last[1] == next[0];
                last[1] = if touches { next[1] } else { last[1] };
                touches
            });
        }
        Ok(tiles)
    }
}
