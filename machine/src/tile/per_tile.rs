//! One figure for each tile, stored as runs of tiles that share a value.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PerTile {
    /// (first tile, number of tiles, value), leaving out zeros.
    runs: Vec<(u32, u32, u64)>,
}

impl PerTile {
    /// From values by tile number.
    pub fn new(values: &[u64]) -> Self {
        let mut runs = Vec::new();
        let mut first = 0;
        for run in values.chunk_by(|a, b| a == b) {
            runs.extend((run[0] > 0).then_some((first, run.len() as u32, run[0])));
            first += run.len() as u32;
        }
        Self { runs }
    }

    /// The tiles whose value is not zero, with that value.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u64)> {
        self.runs
            .iter()
            .flat_map(|&(first, count, value)| (first..first + count).map(move |tile| (tile as usize, value)))
    }

    pub fn sum(&self) -> u64 {
        self.runs.iter().map(|&(_, count, value)| u64::from(count) * value).sum()
    }

    pub fn add_scaled_to(&self, totals: &mut [u64], scale: u64) {
        for &(first, count, value) in &self.runs {
            totals[first as usize..][..count as usize].iter_mut().for_each(|total| *total += value * scale);
        }
    }
}
