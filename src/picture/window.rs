//! A rectangle of a tensor, sampled down to a size that can be drawn. Its cost follows the pixels.

use ndarray::Array2;
use serde::Deserialize;
use ts_rs::TS;

use crate::error::{Result, ensure};
use crate::tensor::shape::{elements, flat_index};

const MAX_SAMPLES: u64 = 1 << 24;
/// The offsets of so many lines are listed at a time, since those of all could outgrow the tensor.
const PART_LINES: u64 = 1 << 16;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(rename = "TensorWindow", optional_fields)]
pub struct Window {
    /// Views the tensor in this shape, as a reshape would.
    pub shape: Option<Vec<u64>>,
    /// The axes that make up the rows, slowest first.
    pub row_axes: Vec<usize>,
    pub column_axes: Vec<usize>,
    /// The index on each other axis, by axis; 0 by default.
    pub at: Option<Vec<u64>>,
    /// The half-open range of rows; all by default. It is clipped to the tensor.
    pub rows: Option<[u64; 2]>,
    pub columns: Option<[u64; 2]>,
    pub max_width: u64,
    pub max_height: u64,
    /// For values: a sample is the largest in magnitude of the elements that it stands for, and one
    /// that is not finite wins. This reads every element in the window.
    pub peaks: Option<bool>,
}

/// `cells[[i, j]]` is the element `i * row_step` rows and `j * column_step` columns into a window.
#[derive(Debug)]
pub struct Samples<T> {
    pub cells: Array2<T>,
    pub row_step: u64,
    pub column_step: u64,
}

/// The rows or the columns that are sampled.
struct Lines<'a> {
    axes: &'a [usize],
    first: u64,
    step: u64,
    count: u64,
    /// The lines in the window, sampled or not.
    length: u64,
}

impl<'a> Lines<'a> {
    fn new(name: &str, shape: &[u64], axes: &'a [usize], range: Option<[u64; 2]>, most: u64) -> Result<Self> {
        let size = if shape.contains(&0) { 0 } else { axes.iter().map(|&axis| shape[axis]).product() };
        let [first, end] = range.unwrap_or([0, size]);
        ensure!(first <= end, InvalidOption, "window: {name} must be [begin, end], found [{first}, {end}]");
        let length = end.min(size).saturating_sub(first);
        let step = length.div_ceil(most).max(1);
        Ok(Self { axes, first, step, count: length.div_ceil(step), length })
    }

    /// Every line of the window, sampled or not, in parts that each start so many lines into it.
    fn parts(&self) -> impl Iterator<Item = (u64, Self)> {
        let part = |skipped| Self {
            first: self.first + skipped,
            step: 1,
            count: PART_LINES.min(self.length - skipped),
            ..*self
        };
        (0..self.length).step_by(PART_LINES as usize).map(move |skipped| (skipped, part(skipped)))
    }

    /// Each line's share of a flat index.
    fn offsets(&self, shape: &[u64]) -> Vec<u64> {
        let axes: Vec<_> = self.axes.iter().rev().map(|&axis| (shape[axis], elements(&shape[axis + 1..]))).collect();
        let offset = |line: u64| {
            let split =
                |(rest, offset): (u64, u64), &(size, stride): &(u64, u64)| (rest / size, offset + rest % size * stride);
            axes.iter().fold((self.first + line * self.step, 0), split).1
        };
        (0..self.count).map(offset).collect()
    }
}

/// A window that has been checked against a tensor.
struct Plane<'a> {
    shape: &'a [u64],
    /// The flat index of the element in row 0 and column 0.
    base: u64,
    rows: Lines<'a>,
    columns: Lines<'a>,
}

impl Window {
    /// Calls `read` with the flat index of each sampled element of a tensor of the given shape.
    pub fn sample<T>(&self, tensor_shape: &[u64], mut read: impl FnMut(u64) -> T) -> Result<Samples<T>> {
        let Plane { shape, base, rows, columns } = self.plane(tensor_shape)?;
        let (down, across) = (rows.offsets(shape), columns.offsets(shape));
        let cells = Array2::from_shape_fn((down.len(), across.len()), |(i, j)| read(base + down[i] + across[j]));
        Ok(Samples { cells, row_step: rows.step, column_step: columns.step })
    }

    /// As [`Window::sample`], but honours `peaks`.
    pub fn sample_values(&self, tensor_shape: &[u64], read: impl Fn(u64) -> f64) -> Result<Samples<f64>> {
        if self.peaks != Some(true) {
            return self.sample(tensor_shape, read);
        }
        self.fold(tensor_shape, |peak, index| {
            let value = read(index);
            if value.is_nan() || value.abs() > peak.abs() {
                *peak = value;
            }
        })
    }

    /// Calls `add` for every element in the window, with the sample that stands for it. Samples start at 0.
    pub fn fold(&self, tensor_shape: &[u64], add: impl Fn(&mut f64, u64)) -> Result<Samples<f64>> {
        let Plane { shape, base, rows, columns } = self.plane(tensor_shape)?;
        let mut cells = Array2::<f64>::zeros((rows.count as usize, columns.count as usize));
        for (first_column, part) in columns.parts() {
            let across = part.offsets(shape);
            // The part may begin within a sample.
            let (first, missing) = (first_column / columns.step, columns.step - first_column % columns.step);
            let (head, rest) = across.split_at(missing.min(part.count) as usize);
            let downs = rows.parts().flat_map(|(_, part)| part.offsets(shape));
            for (row, down) in (0..).zip(downs) {
                let samples = cells.row_mut((row / rows.step) as usize).into_iter().skip(first as usize);
                for (sample, block) in samples.zip([head].into_iter().chain(rest.chunks(columns.step as usize))) {
                    block.iter().for_each(|offset| add(sample, base + down + offset));
                }
            }
        }
        Ok(Samples { cells, row_step: rows.step, column_step: columns.step })
    }

    fn plane<'a>(&'a self, tensor_shape: &'a [u64]) -> Result<Plane<'a>> {
        let shape = self.shape.as_deref().unwrap_or(tensor_shape);
        let has_all = elements(shape) == elements(tensor_shape);
        ensure!(has_all, InvalidOption, "window: a tensor of shape {tensor_shape:?} cannot be viewed as {shape:?}");
        ensure!(
            self.max_width.min(self.max_height) > 0,
            InvalidOption,
            "window: maxWidth and maxHeight must be at least 1"
        );
        let mut origin = self.at.clone().unwrap_or_default();
        let rank = shape.len();
        ensure!(origin.len() <= rank, InvalidOption, "window: at has {} entries for {rank} axes", origin.len());
        origin.resize(rank, 0);
        let shown = [&self.row_axes[..], &self.column_axes].concat();
        for (position, &axis) in shown.iter().enumerate() {
            ensure!(axis < rank, InvalidOption, "window: a tensor of rank {rank} has no axis {axis}");
            ensure!(!shown[..position].contains(&axis), InvalidOption, "window: axis {axis} is given twice");
            origin[axis] = 0;
        }
        let base = if shape.contains(&0) { 0 } else { flat_index(shape, &origin)? };

        let rows = Lines::new("rows", shape, &self.row_axes, self.rows, self.max_height)?;
        let columns = Lines::new("columns", shape, &self.column_axes, self.columns, self.max_width)?;
        let (height, width) = (rows.count, columns.count);
        let is_drawable = height.max(1).saturating_mul(width.max(1)) <= MAX_SAMPLES;
        ensure!(is_drawable, TooLarge, "window: {width} × {height} is more than {MAX_SAMPLES} samples");
        Ok(Plane { shape, base, rows, columns })
    }
}
