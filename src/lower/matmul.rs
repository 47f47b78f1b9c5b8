//! Lowers a batched matrix product according to its plan.

use std::rc::Rc;

use super::Lowering;
use super::planner::{Plan, Problem, usable_grain};
use crate::error::{Result, ensure, refusal};
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{ComputeSet, Layout, Placement, Reduced, View, even_cuts, for_each_coordinate};
use crate::vertex::{Expr, MatMul, PassCopy, Sum};

/// Keeps the index of a multiply-add, and the cycles on one tile, exact as JavaScript numbers.
const MAX_MULTIPLY_ADDS: u64 = 1 << 51;

/// The shapes of [batch…, rows, inner] × [batch…, inner, columns].
#[derive(Debug, Clone)]
pub struct Product {
    pub dtype: DType,
    pub batch: Vec<u64>,
    pub rows: u64,
    pub inner: u64,
    pub columns: u64,
}

/// The axes of the work, in the order in which they number tiles.
const BATCH: usize = 0;
const ROWS: usize = 1;
const INNER: usize = 2;
const COLUMNS: usize = 3;

/// One pass of a plan as cuts of [batch, rows, inner, columns]; each cell has a tile of its own.
struct Grid {
    batch: Vec<u64>,
    cuts: [Vec<u64>; 4],
}

impl Grid {
    fn size(&self, axis: usize) -> u64 {
        self.cuts[axis][self.cuts[axis].len() - 1]
    }

    fn parts(&self, axis: usize) -> u64 {
        self.cuts[axis].len() as u64 - 1
    }

    fn shape(&self, axes: &[usize]) -> Vec<u64> {
        self.batch.iter().copied().chain(axes.iter().map(|&axis| self.size(axis))).collect()
    }

    fn work(&self) -> Placement {
        let tiles = (0..4).map(|axis| self.parts(axis) as u32).product();
        Placement::dense(&self.shape(&[ROWS, INNER, COLUMNS]), Layout::new(self.cuts.to_vec(), (0..tiles).collect()))
    }

    /// The cuts and tiles of a matrix whose blocks are each shared out among the tiles that use them.
    fn matrix_cells(&self, [down, across]: [usize; 2]) -> (Vec<Vec<u64>>, Vec<u32>) {
        let shared_along = ROWS + INNER + COLUMNS - down - across;
        let sharers = self.parts(shared_along);
        // Whole rows make long copies, so a block is cut across only when it has too few of them.
        let rows = self.size(down) / self.parts(down);
        let recut = if rows >= sharers || rows >= self.size(across) / self.parts(across) { down } else { across };
        let cuts_of = |axis: usize| -> Vec<u64> {
            let pieces = if axis == recut { sharers } else { 1 };
            let within = |range: &[u64]| {
                even_cuts(range[1] - range[0], pieces, 1)
                    .into_iter()
                    .skip(1)
                    .map(|cut| range[0] + cut)
                    .collect::<Vec<_>>()
            };
            [0].into_iter().chain(self.cuts[axis].windows(2).flat_map(within)).collect()
        };
        let cuts = vec![cuts_of(BATCH), cuts_of(down), cuts_of(across)];
        let mut tiles = Vec::new();
        for_each_coordinate(&cuts.iter().map(|axis| axis.len() as u64 - 1).collect::<Vec<_>>(), |cell| {
            let mut at = [cell[0], 0, 0, 0];
            (at[down], at[across]) = (cell[1], cell[2]);
            (at[recut], at[shared_along]) = (at[recut] / sharers, at[recut] % sharers);
            tiles.push((0..4).fold(0, |tile, axis| tile * self.parts(axis) + at[axis]) as u32);
        });
        (cuts, tiles)
    }

    fn matrix(&self, axes: [usize; 2]) -> Placement {
        let (cuts, tiles) = self.matrix_cells(axes);
        Placement::dense(&self.shape(&axes), Layout::new(cuts, tiles))
    }

    /// [`Self::matrix`] for each of `passes`, along an axis before the columns.
    fn stack(&self, axes: [usize; 2], passes: u64) -> Placement {
        let ((mut cuts, tiles), mut shape) = (self.matrix_cells(axes), self.shape(&axes));
        cuts.insert(2, vec![0, passes]);
        shape.insert(shape.len() - 1, passes);
        Placement::dense(&shape, Layout::new(cuts, tiles))
    }
}

/// Adds an axis of one element, `from_end` axes before the end.
fn with_unit_axis(lowering: &mut Lowering, view: &View, from_end: usize) -> Result<View> {
    let mut shape = view.shape().to_vec();
    shape.insert(shape.len() - from_end, 1);
    lowering.reshape(view, &shape)
}

/// A stack with its passes side by side. This must not be a copy, which would double its memory.
fn unstacked(stack: &View) -> Result<View> {
    let (outer, passes) = stack.shape().split_at(stack.shape().len() - 2);
    stack.reshape(&[outer, &[elements(passes)]].concat()).ok_or_else(|| refusal!(Internal, "a stack must be row-major"))
}

impl Product {
    fn multiply_adds(&self) -> u64 {
        elements(&[elements(&self.batch), self.rows, self.inner, self.columns])
    }
}

impl Lowering {
    /// Where the plan would like an operand of the full batch: 0 for the left, 1 for the right.
    pub fn matmul_operand(&mut self, product: &Product, operand: usize) -> Result<Option<Placement>> {
        if product.multiply_adds() == 0 {
            return Ok(None);
        }
        let (plan, grid) = self.plan(product)?;
        if operand == 0 {
            return Ok(Some(grid.matrix([ROWS, INNER])));
        }
        let shape = [&product.batch[..], &[product.inner, product.columns]].concat();
        Ok(product
            .columns
            .is_multiple_of(plan.serial)
            .then(|| grid.stack([INNER, COLUMNS], plan.serial).reshape(&shape))
            .flatten())
    }

    /// Multiplies views whose batch axes broadcast to the product's.
    pub fn matmul(&mut self, product: &Product, lhs: &View, rhs: &View) -> Result<View> {
        let shape = [&product.batch[..], &[product.rows, product.columns]].concat();
        if product.multiply_adds() == 0 {
            let placement = self.linear(product.dtype, &shape);
            return self.fill(0.0, product.dtype, &placement);
        }
        let (plan, grid) = self.plan(product)?;
        self.plans.insert(self.op_name.clone(), plan);
        if plan.serial == 1 {
            return self.matmul_pass(&grid, lhs, rhs);
        }
        let (dtype, last) = (product.dtype, shape.len() - 1);
        let padded_columns = grid.size(COLUMNS) * plan.serial;
        let (rhs_stack, result_stack) =
            (grid.stack([INNER, COLUMNS], plan.serial), grid.stack([ROWS, COLUMNS], plan.serial));
        let rhs = rhs.broadcast(&[&product.batch[..], &[product.inner, product.columns]].concat());
        let rhs = rhs.pad(last, 0, padded_columns - product.columns);
        let rhs = match rhs.reshape(&rhs_stack.shape).filter(|view| view.placement().as_ref() == Some(&rhs_stack)) {
            Some(in_place) => in_place,
            None => {
                let name = self.builder.tensor_of(&rhs).unwrap_or("rhs").to_owned();
                let stacked = self.builder.variable(&format!("{name} rearranged"), dtype, &rhs_stack);
                let flat = unstacked(&stacked)?;
                self.builder.copy(&format!("rearrange {name}"), &rhs, &flat)?;
                stacked
            }
        };
        let result = self.builder.variable("product", dtype, &result_stack);
        let outer = self.builder.begin_repeat(plan.serial);
        let slice = self.builder.variable("rhs slice", dtype, &grid.matrix([INNER, COLUMNS]));
        let into_slice = with_unit_axis(self, &slice, 1)?;
        self.builder
            .compute(ComputeSet::new("take slice", PassCopy { dtype, axis: last }, rhs_stack, &[rhs]), &[into_slice])?;
        let part = self.matmul_pass(&grid, lhs, &slice)?;
        let part = with_unit_axis(self, &part, 1)?;
        self.builder.compute(
            ComputeSet::new("put slice", PassCopy { dtype, axis: last }, result_stack, &[part]),
            std::slice::from_ref(&result),
        )?;
        self.builder.end_repeat(outer);
        let padded = unstacked(&result)?;
        Ok(padded.slice(last, 0, product.columns))
    }

    fn matmul_pass(&mut self, grid: &Grid, lhs: &View, rhs: &View) -> Result<View> {
        let (dtype, result) = (lhs.dtype(), grid.matrix([ROWS, COLUMNS]));
        let partials = self.partials(dtype);
        let operands = [with_unit_axis(self, lhs, 0)?, with_unit_axis(self, rhs, 2)?];
        let set = ComputeSet::new("multiply", MatMul { dtype, partials }, grid.work(), &operands);
        if grid.parts(INNER) == 1 {
            let product = self.builder.variable("product", dtype, &result);
            let output = with_unit_axis(self, &product, 1)?;
            self.builder.compute(set, &[output])?;
            return Ok(product);
        }
        let kept = [&grid.batch[..], &[grid.size(ROWS), 1, grid.size(COLUMNS)]].concat();
        let sums = match self.builder.reduce(set, &kept, &[partials])? {
            Reduced::Whole(sums) => sums,
            Reduced::Partials(split) => {
                self.builder.merge("product", Rc::new(Sum::new(partials, &[Expr::input(0)])), split, &result)?
            }
        };
        let sums = self.reshape(&sums[0], &result.shape)?;
        self.cast(&sums, dtype)
    }

    fn plan(&mut self, product: &Product) -> Result<(Plan, Grid)> {
        let Product { dtype, rows, inner, columns, .. } = *product;
        ensure!(
            product.multiply_adds() <= MAX_MULTIPLY_ADDS,
            TooLarge,
            "a product may have 2^51 multiply-adds, found {}",
            product.multiply_adds()
        );
        let pinned = self.settings.plans.get(&self.op_name).copied().unwrap_or_default();
        let problem = Problem {
            batch: elements(&product.batch),
            rows,
            inner,
            columns,
            dtype,
            partials: self.partials(dtype),
            pinned,
        };
        let plan = match self.searches.get(&problem) {
            Some(&plan) => plan,
            None => problem.search(self.target(), self.settings.available_memory_proportion)?,
        };
        self.searches.insert(problem, plan);
        let (depth, units) = problem.vertex().pass_size(self.target());
        let axes = [
            (problem.batch, plan.batch, 1),
            (rows, plan.rows, 1),
            (inner, plan.inner, depth),
            (columns.div_ceil(plan.serial), plan.columns, units),
        ];
        let cuts = axes.map(|(size, parts, grain)| even_cuts(size, parts, usable_grain(size, parts, grain)));
        Ok((plan, Grid { batch: product.batch.clone(), cuts }))
    }
}
