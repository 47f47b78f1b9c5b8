//! Lowers a matrix product or a convolution according to its plan.
//!
//! Operands and results here have the axes of the work, as [`MatMul`] lists them, with one element
//! along those that they lack.

use std::rc::Rc;

use super::grid::{Grid, Operand};
use super::plan::{Plan, Problem};
use super::planner::Search;
use super::{Lowering, Slide, splits};
use crate::error::{Result, ensure, refusal};
use crate::tensor::DType;
use crate::tensor::shape::elements;
use crate::tile::{ComputeSet, Dims, Placement, Reduced, View, Window, even_cuts};
use crate::vertex::{Expr, Held, MatMul, PassCopy, Sum};

/// Keeps the index of a multiply-add, and the cycles on one tile, exact as JavaScript numbers.
const MAX_MULTIPLY_ADDS: u64 = 1 << 51;
/// Smaller pieces of an operand would save no cycles, and each is one more copy for every reader.
const LEAST_PIECE_BYTES: u64 = 512;
/// In the grid of a matrix product.
const ROWS_AXIS: usize = 1;

/// The shapes of [batch…, rows, inner] × [batch…, inner, columns].
///
/// With a `field` it is a convolution of `rows` samples, whose one batch axis is its groups.
#[derive(Debug, Clone)]
pub struct Product {
    pub dtype: DType,
    pub batch: Vec<u64>,
    pub rows: u64,
    pub field: Vec<Slide>,
    pub inner: u64,
    pub columns: u64,
}

impl Product {
    fn batch_axis(&self) -> usize {
        if self.field.is_empty() { 0 } else { self.field.len() + 1 }
    }

    pub(super) fn multiply_adds(&self) -> u64 {
        let per_position = elements(&[elements(&self.batch), self.rows, self.inner, self.columns]);
        self.field.iter().fold(per_position, |count, slide| elements(&[count, slide.outputs, slide.taps]))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Lhs,
    Rhs,
    Result,
}

/// A product with its plan. The grid is one pass of it, and has the batch as one axis.
pub(super) struct Planned<'a> {
    product: &'a Product,
    search: Rc<Search>,
    plan: Plan,
    vertex: MatMul,
    grid: Grid,
}

impl Planned<'_> {
    /// The grid's axes that an operand has, in the order of its memory. Channels come last.
    fn axes(&self, role: Role) -> Vec<usize> {
        let (batch, inner) = (self.product.batch_axis(), self.grid.cuts.len() - 2);
        match role {
            Role::Lhs if batch == 0 => vec![0, 1, 2],
            Role::Rhs if batch == 0 => vec![0, 2, 3],
            Role::Result if batch == 0 => vec![0, 1, 3],
            Role::Lhs => (0..=batch).chain([inner]).collect(),
            Role::Rhs => (batch + 1..=inner).chain([batch, inner + 1]).collect(),
            Role::Result => (0..=batch).chain([inner + 1]).collect(),
        }
    }

    fn least_piece(&self, role: Role) -> u64 {
        // The tiles that made partial sums all help to add them up.
        if role == Role::Result { 1 } else { LEAST_PIECE_BYTES / self.product.dtype.bytes() }
    }

    /// A placement of the grid, with its batch axis as the product's.
    fn with_batch(&self, placement: Placement) -> Result<Placement> {
        let (shape, axis) = (&placement.shape, self.product.batch_axis());
        let shape = [&shape[..axis], &self.product.batch, &shape[axis + 1..]].concat();
        placement.reshape(&shape).ok_or_else(|| refusal!(Internal, "an axis can always be split"))
    }

    fn place(&self, role: Role) -> Result<Placement> {
        self.with_batch(self.grid.place(Operand { axes: &self.axes(role), least_piece: self.least_piece(role) }))
    }

    /// [`Self::place`] for every pass, along an axis before the columns.
    fn stack(&self, role: Role) -> Result<Placement> {
        let (axes, passes) = (self.axes(role), self.plan.serial);
        self.with_batch(self.grid.stack(Operand { axes: &axes, least_piece: self.least_piece(role) }, passes))
    }

    /// Where the plan would like the left operand, whose field has these sizes.
    pub fn lhs(&self, field: &[u64]) -> Result<Placement> {
        let mut grid = self.grid.clone();
        grid.cuts[1..]
            .iter_mut()
            .zip(field)
            .for_each(|(cuts, &size)| *cuts = even_cuts(size, cuts.len() as u64 - 1, 1));
        Planned { grid, search: self.search.clone(), ..*self }.place(Role::Lhs)
    }

    /// Where the plan would like the right operand, unless its passes need padding.
    pub fn rhs(&self) -> Result<Option<Placement>> {
        let stack = self.stack(Role::Rhs)?;
        Ok(stack
            .reshape(&unstacked_shape(&stack.shape))
            .filter(|_| self.product.columns.is_multiple_of(self.plan.serial)))
    }
}

fn unstacked_shape(stack: &[u64]) -> Vec<u64> {
    let (outer, passes) = stack.split_at(stack.len() - 2);
    [outer, &[elements(passes)]].concat()
}

/// A stack with its passes side by side. This must not be a copy, which would double its memory.
fn unstacked(stack: &View) -> Result<View> {
    stack.reshape(&unstacked_shape(stack.shape())).ok_or_else(|| refusal!(Internal, "a stack must be row-major"))
}

impl Lowering {
    /// Adds an axis of one element, `from_end` axes before the end.
    pub(super) fn with_unit_axis(&mut self, view: &View, from_end: usize) -> Result<View> {
        let mut shape = view.shape().to_vec();
        shape.insert(shape.len() - from_end, 1);
        self.reshape(view, &shape)
    }

    /// Plans a product that has some multiply-adds.
    pub(super) fn plan<'a>(&mut self, product: &'a Product) -> Result<Planned<'a>> {
        let (Product { dtype, rows, inner, columns, .. }, work) = (product.clone(), product.multiply_adds());
        ensure!(work <= MAX_MULTIPLY_ADDS, TooLarge, "a product may have 2^51 multiply-adds, found {work}");
        let pinned = self.settings.plans.get(&self.op_name).copied().unwrap_or_default();
        let (batch, field, partials) = (elements(&product.batch), product.field.clone(), self.partials(dtype));
        let proportion = self.tuning.available_memory_proportion.unwrap_or(self.settings.available_memory_proportion);
        let bound_bytes = (proportion * self.target().bytes_per_tile as f64) as u64;
        let problem = Problem {
            batch,
            rows,
            field,
            inner,
            columns,
            dtype,
            partials,
            pinned,
            tiles: self.tile_count(),
            bound_bytes,
        };
        if !self.searches.contains_key(&problem) {
            let search = Search::new(problem.clone(), self.target())?;
            self.searches.insert(problem.clone(), Rc::new(search));
        }
        let search = self.searches[&problem].clone();
        let (found, grains) = (&search.chosen.splits, problem.grains(self.target(), search.chosen.splits.held));
        let cut = |sizes: Dims, parts: &[u64], grain: u64| -> Vec<Vec<u64>> {
            sizes.iter().zip(parts).map(|(&size, &parts)| splits::cuts(size, parts, grain)).collect()
        };
        let mut cuts =
            [cut(problem.row_sizes(), &found.rows, grains.rows), cut(problem.kernel(), &found.kernel, 1)].concat();
        cuts.push(splits::cuts(inner, found.inner, grains.inner));
        cuts.push(splits::cuts(columns.div_ceil(found.serial), found.columns, grains.columns));
        cuts.insert(product.batch_axis(), even_cuts(batch, found.batch, 1));
        let mut grid = Grid::new(cuts, self.tiles().start);
        // Neighbours share a bus, so they should need the same block of the streamed operand.
        if found.held == Held::Lhs {
            grid.fastest = ROWS_AXIS;
        }
        Ok(Planned { product, plan: found.plan(), vertex: problem.vertex(found.held), grid, search })
    }

    /// Multiplies `lhs`, read through `windows`, by `rhs`.
    pub(super) fn product(&mut self, product: &Product, lhs: &View, windows: &[Window], rhs: &View) -> Result<View> {
        let planned = self.plan(product)?;
        self.plans.insert(self.op_name.clone(), planned.search.clone());
        if planned.plan.serial == 1 {
            return self.pass(&planned, lhs, windows, rhs);
        }
        let (rhs_stack, result_stack) = (planned.stack(Role::Rhs)?, planned.stack(Role::Result)?);
        let mut shape = unstacked_shape(&rhs_stack.shape);
        let (dtype, last) = (product.dtype, shape.len() - 1);
        let padding = std::mem::replace(&mut shape[last], product.columns) - product.columns;
        let rhs = rhs.broadcast(&shape).pad(last, 0, padding);
        let rhs = match rhs.reshape(&rhs_stack.shape).filter(|view| view.placement().as_ref() == Some(&rhs_stack)) {
            Some(in_place) => in_place,
            None => {
                let name = self.builder.tensor_of(&rhs).unwrap_or("rhs").to_owned();
                let stacked = self.builder.variable(&format!("{name} rearranged"), dtype, &rhs_stack);
                self.builder.copy(&format!("rearrange {name}"), &rhs, &unstacked(&stacked)?)?;
                stacked
            }
        };
        let result = self.builder.variable("product", dtype, &result_stack);
        let outer = self.builder.begin_repeat(planned.plan.serial);
        let slice = self.builder.variable("rhs slice", dtype, &planned.place(Role::Rhs)?);
        let into_slice = self.with_unit_axis(&slice, 1)?;
        self.builder
            .compute(ComputeSet::new("take slice", PassCopy { dtype, axis: last }, rhs_stack, &[rhs]), &[into_slice])?;
        let part = self.pass(&planned, lhs, windows, &slice)?;
        let part = self.with_unit_axis(&part, 1)?;
        self.builder.compute(
            ComputeSet::new("put slice", PassCopy { dtype, axis: last }, result_stack, &[part]),
            std::slice::from_ref(&result),
        )?;
        self.builder.end_repeat(outer);
        Ok(unstacked(&result)?.slice(last, 0, product.columns))
    }

    fn pass(&mut self, planned: &Planned<'_>, lhs: &View, windows: &[Window], rhs: &View) -> Result<View> {
        let (MatMul { dtype, partials, .. }, result) = (planned.vertex, planned.place(Role::Result)?);
        let work = planned.with_batch(planned.grid.work())?;
        let mut set = ComputeSet::new("multiply", planned.vertex, work, &[lhs.clone(), rhs.clone()]);
        set.windows.push(windows.to_vec());
        if planned.plan.inner == 1 {
            // The matrix unit keeps its running sums in memory, from one pass to the next.
            let sums = self.builder.variable(if partials == dtype { "product" } else { "partials" }, partials, &result);
            self.builder.compute(set, std::slice::from_ref(&sums))?;
            return self.cast(&sums, dtype);
        }
        let mut sums = match self.builder.reduce(set, &result.shape, &[partials])? {
            Reduced::Whole(sums) => sums,
            Reduced::Partials(split) => {
                let sum = Rc::new(Sum::new(partials, &[Expr::input(0)]));
                self.builder.merge("product", sum, self.target().product_stage_cycles, split, &result)?
            }
        };
        self.cast(&sums.remove(0), dtype)
    }
}
