//! Walking a region in chunks that stay in the host's first-level cache.

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::smallvec;

use super::number::{Number, Row, dithered};
use crate::tensor::DType;
use crate::tensor::float16::Overflows;
use crate::tile::{Context, Dims, Region};

/// The most elements in a chunk.
pub const CHUNK: usize = 2048;

/// Some rows and columns of a region's last two axes. Its values are held in row-major order.
pub struct Chunk<'a> {
    pub region: &'a Region,
    /// The first element's coordinates in the region.
    pub at: Dims,
    /// Most regions are one chunk, whose addresses then need no arithmetic.
    is_first: bool,
    pub rows: usize,
    pub columns: usize,
}

/// One operand's part of a chunk.
#[derive(Debug, Clone, Copy)]
pub struct Patch {
    pub dtype: DType,
    pub start: isize,
    pub rows: usize,
    pub columns: usize,
    pub row_stride: isize,
    pub column_stride: isize,
}

/// Visits every chunk of some regions, none wider than `max_columns`.
pub fn for_each_chunk(regions: &[Region], max_columns: usize, mut visit: impl FnMut(&Chunk<'_>)) {
    for region in regions {
        let (size, last) = (&region.size, region.size.len() - 1);
        let columns = size[last].min(max_columns as u64);
        let rows = CHUNK as u64 / columns;
        let mut chunk = Chunk { region, at: smallvec![0; size.len()], is_first: true, rows: 0, columns: 0 };
        'region: loop {
            chunk.rows = rows.min(size[last - 1] - chunk.at[last - 1]) as usize;
            chunk.columns = columns.min(size[last] - chunk.at[last]) as usize;
            visit(&chunk);
            chunk.is_first = false;
            for axis in (0..=last).rev() {
                chunk.at[axis] += [columns, rows].get(last - axis).unwrap_or(&1);
                if chunk.at[axis] < size[axis] {
                    continue 'region;
                }
                chunk.at[axis] = 0;
            }
            break;
        }
    }
}

impl Chunk<'_> {
    pub fn elements(&self) -> usize {
        self.rows * self.columns
    }

    #[inline(always)]
    pub fn patch(&self, operand: usize) -> Patch {
        let access = &self.region.operands[operand];
        let strides = access.map.strides.last_chunk().unwrap_or(&[0; 2]);
        Patch {
            dtype: access.dtype,
            start: if self.is_first { access.map.offset } else { access.map.at(&self.at) } as isize,
            rows: self.rows,
            columns: self.columns,
            row_stride: strides[0] as isize,
            column_stride: strides[1] as isize,
        }
    }

    /// The index of the output that the value at `position` goes to.
    pub fn index(&self, position: usize) -> u64 {
        let (index, rank) = (&self.region.index, self.at.len());
        let (row, column) = ((position / self.columns) as i64, (position % self.columns) as i64);
        (index.at(&self.at) + row * index.strides[rank - 2] + column * index.strides[rank - 1]) as u64
    }

    /// Writes a patch of this chunk, rounding to its type and counting what overflows.
    pub fn store<T: Number>(&self, memory: &mut [u8], patch: Patch, values: &[T], context: &mut Context) {
        let overflows = patch.store(memory, values, context);
        context.record(overflows, |at| self.index(at / patch.columns * self.columns + at % patch.columns));
    }
}

impl Patch {
    pub fn elements(&self) -> usize {
        self.rows * self.columns
    }

    /// The patch with one element left on each axis along which it is broadcast.
    pub fn distinct(mut self) -> Self {
        self.rows = if self.row_stride == 0 { 1 } else { self.rows };
        self.columns = if self.column_stride == 0 { 1 } else { self.columns };
        self
    }

    /// The same elements as one row, where they are equally spaced.
    #[inline]
    fn flattened(self) -> Self {
        if self.columns == 1 {
            Self { rows: 1, columns: self.rows, column_stride: self.row_stride, ..self }
        } else if self.row_stride == self.column_stride * self.columns as isize {
            Self { rows: 1, columns: self.elements(), ..self }
        } else {
            self
        }
    }

    pub fn row(&self, row: usize) -> Row {
        Row { dtype: self.dtype, start: self.start + row as isize * self.row_stride, stride: self.column_stride }
    }

    /// Whether memory already holds the values as a slice of `T`.
    #[inline]
    pub fn is_slice_of<T: Number>(&self) -> bool {
        let flat = self.flattened();
        self.dtype == T::DTYPE && flat.rows == 1 && (flat.column_stride == 1 || flat.columns == 1)
    }

    /// The values, read in place where possible and else copied into `buffer`.
    pub fn values<'a, T: Number>(&self, memory: &'a [u8], buffer: &'a mut [T]) -> &'a [T] {
        if self.is_slice_of::<T>() {
            return &cast_slice(memory)[self.start as usize..][..self.elements()];
        }
        self.load(memory, buffer);
        &buffer[..self.elements()]
    }

    pub fn load<T: Number>(&self, memory: &[u8], values: &mut [T]) {
        let flat = self.flattened();
        for (row, values) in values[..flat.elements()].chunks_exact_mut(flat.columns).enumerate() {
            T::read(memory, flat.row(row), values);
        }
    }

    pub fn store<T: Number>(&self, memory: &mut [u8], values: &[T], context: &Context) -> Overflows {
        let flat = self.flattened();
        let dither = context.dither.filter(|_| self.dtype == DType::Float16);
        let address = |at| flat.row(at / flat.columns).start + (at % flat.columns) as isize * flat.row(0).stride;
        let values = dithered(&values[..flat.elements()], dither, |at| address(at) as u64);
        let mut overflows = Overflows::default();
        for (row, values) in values.chunks_exact(flat.columns).enumerate() {
            let found = T::write(memory, flat.row(row), values, context.overflow);
            overflows.first = if overflows.count == 0 { row * flat.columns + found.first } else { overflows.first };
            overflows.count += found.count;
        }
        overflows
    }
}

/// Lends `body` at least `elements` values of the context's working space.
pub fn with_scratch<T: Number>(context: &mut Context, elements: usize, body: impl FnOnce(&mut [T], &mut Context)) {
    let mut scratch = std::mem::take(&mut context.scratch);
    let words = (elements * size_of::<T>()).div_ceil(size_of::<u64>());
    if scratch.len() < words {
        scratch.resize(words, 0);
    }
    body(cast_slice_mut(&mut scratch), context);
    context.scratch = scratch;
}
