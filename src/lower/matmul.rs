//! Batched matrix products, in the axes that ops know them by.

use super::{Lowering, Product};
use crate::error::Result;
use crate::tile::{Placement, View};

impl Product {
    fn matrices(&self, rows: u64, columns: u64) -> Vec<u64> {
        [&self.batch[..], &[rows, columns]].concat()
    }
}

impl Lowering {
    /// Where the plan would like an operand of the full batch: 0 for the left, 1 for the right.
    pub fn matmul_operand(&mut self, product: &Product, operand: usize) -> Result<Option<Placement>> {
        if product.multiply_adds() == 0 {
            return Ok(None);
        }
        let planned = self.plan(product)?;
        Ok(match operand {
            0 => planned.lhs(&[])?.reshape(&product.matrices(product.rows, product.inner)),
            _ => planned.rhs()?.and_then(|rhs| rhs.reshape(&product.matrices(product.inner, product.columns))),
        })
    }

    /// Multiplies views whose batch axes broadcast to the product's.
    pub fn matmul(&mut self, product: &Product, lhs: &View, rhs: &View) -> Result<View> {
        let shape = product.matrices(product.rows, product.columns);
        if product.multiply_adds() == 0 {
            let placement = self.linear(product.dtype, &shape);
            return self.fill(0.0, product.dtype, &placement);
        }
        let (lhs, rhs) = (self.with_unit_axis(lhs, 0)?, self.with_unit_axis(rhs, 2)?);
        let result = self.product(product, &lhs, &[], &rhs)?;
        self.reshape(&result, &shape)
    }
}
