//! One tile's block of a matrix product or a convolution, and the estimate for the IPU's matrix unit.

mod kernel;
mod panel;
mod tables;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::number::with_number;
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{Context, Dims, Target, Task, Vertex};

/// Starting the vertex, and the workers.
const SETUP_CYCLES: u64 = 100;
/// Loading the weights of one output channel: 32 bytes, 8 at a time.
const LOAD_CYCLES_PER_UNIT: u64 = 4;

/// The operand whose blocks are loaded into the matrix unit, while the other streams through it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Held {
    Lhs,
    Rhs,
}

/// Overwrites its output with sums of products of its two inputs.
///
/// A matrix product works on the axes [batch…, rows, inner, columns], and a convolution on
/// [samples, field…, groups, kernel…, input channels, output channels].
#[derive(Debug, Clone, Copy)]
pub struct MatMul {
    pub dtype: DType,
    /// The accumulators' type. In float16 they are rounded after each pass of the matrix unit.
    pub partials: DType,
    /// The axes of a convolution's field; 0 for a matrix product.
    pub field_rank: usize,
    /// This changes the cycles, and no bit of the result.
    pub held: Held,
}

/// The size of one tile's block.
#[derive(Debug, Clone, Copy)]
pub struct BlockSize<'a> {
    pub batch: u64,
    pub rows: u64,
    pub kernel: &'a [u64],
    pub inner: u64,
    pub columns: u64,
}

/// Which axes of the work play which part. The last is the columns.
struct Roles {
    batch: Range<usize>,
    rows: Range<usize>,
    inner: Range<usize>,
}

impl MatMul {
    /// The inner elements and the columns that the matrix unit takes in one pass.
    pub fn pass_size(self, target: &Target) -> (u64, u64) {
        let is_mixed = self.dtype == DType::Float16 && self.partials != DType::Float16;
        (self.pass_depth() as u64, if is_mixed { target.mixed_matrix_units } else { target.matrix_units })
    }

    fn pass_depth(self) -> usize {
        if self.dtype == DType::Float16 { 16 } else { 8 }
    }

    fn roles(self, rank: usize) -> Roles {
        match self.field_rank {
            0 => Roles { batch: 0..rank - 3, rows: rank - 3..rank - 2, inner: rank - 2..rank - 1 },
            field => Roles { rows: 0..field + 1, batch: field + 1..field + 2, inner: field + 2..rank - 1 },
        }
    }

    /// Each pass loads a block of the held operand and streams the other through it.
    pub fn block_cycles(
        self,
        target: &Target,
        BlockSize { batch, rows, kernel, inner, columns }: BlockSize<'_>,
    ) -> u64 {
        let ((depth, units), workers) = (self.pass_size(target), target.workers);
        // With channels last, the taps along the kernel's last axis are one run of inner elements.
        let (taps_in_run, outer_taps) = kernel.split_last().map_or((1, 1), |(&last, outer)| (last, elements(outer)));
        let (held, streamed) = if self.held == Held::Lhs { (rows, columns) } else { (columns, rows) };
        let passes = batch * outer_taps * (taps_in_run * inner).div_ceil(depth) * held.div_ceil(units);
        let row_cycles = match self.dtype {
            DType::Float16 => 4,
            DType::Float32 => 8,
            // Other types have no matrix unit: a multiply and an add for each weight.
            _ => 2 * depth * units,
        };
        let pipeline = target.matrix_pipeline_cycles * self.dtype.bytes() / 2;
        let streaming = workers.saturating_mul(pipeline + row_cycles * streamed.div_ceil(workers));
        let on_matrix_unit =
            passes.saturating_mul(streaming.saturating_add(target.matrix_pass_cycles + LOAD_CYCLES_PER_UNIT * units));
        if kernel.is_empty() {
            return on_matrix_unit.saturating_add(SETUP_CYCLES);
        }
        // Groups of few channels would leave the unit idle, so workers take them a vector at a time.
        let vectors = (batch * columns * self.dtype.bytes()).div_ceil(target.vector_bytes);
        let on_workers = vectors * workers * (20 + rows.div_ceil(workers) * (4 + 2 * elements(kernel) * inner));
        SETUP_CYCLES + on_matrix_unit.min(on_workers)
    }
}

impl Vertex for MatMul {
    fn name(&self) -> String {
        format!("{}<{}, {}>", if self.field_rank == 0 { "matmul" } else { "conv" }, self.dtype, self.partials)
    }

    fn cycles(&self, target: &Target, boxes: &[Dims]) -> u64 {
        let of_box = |size: &Dims| {
            let Roles { batch, rows, inner } = self.roles(size.len());
            let (batch, rows, kernel) =
                (elements(&size[batch]), elements(&size[rows]), &size[inner.start..inner.end - 1]);
            self.block_cycles(
                target,
                BlockSize { batch, rows, kernel, inner: size[inner.end - 1], columns: size[inner.end] },
            )
        };
        boxes.iter().map(of_box).sum()
    }

    fn keeps_axes(&self) -> bool {
        true
    }

    fn working_bytes(&self, size: &[u64]) -> u64 {
        let Roles { batch, rows, inner } = self.roles(size.len());
        let [batch, rows, inner] = [batch, rows, inner].map(|axes| elements(&size[axes]));
        (batch + rows) * size_of::<tables::Places>() as u64
            + inner * panel::COLUMNS as u64 * self.dtype.arithmetic().bytes()
    }

    fn run(&self, memory: &mut [u8], task: &Task, context: &mut Context) {
        for region in &task.regions {
            with_number!(self.dtype, self.multiply(memory, region, context));
        }
    }
}
