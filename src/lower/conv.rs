//! Convolutions, in the axes that ops know them by: [samples, channels, field…].
//!
//! On the tiles channels come last, so that what a window reads lies in long runs.

use super::slide::windowed;
use super::{Lowering, Product};
use crate::error::Result;
use crate::tensor::shape::inverse_permutation;
use crate::tile::{Placement, View};

/// How a tensor of the op becomes one of the work: a reshape, and then a permutation.
struct Arrangement {
    shape: Vec<u64>,
    order: Vec<usize>,
}

impl Arrangement {
    /// From each axis's size and place in the work, in the tensor's order. The others get one element.
    fn new(product: &Product, axes: impl Iterator<Item = (u64, usize)>) -> Self {
        let (mut shape, mut places): (Vec<u64>, Vec<usize>) = axes.unzip();
        let rank = 2 * product.field.len() + 4;
        places.extend((0..rank).filter(|axis| !places.contains(axis)).collect::<Vec<_>>());
        shape.resize(rank, 1);
        Self { shape, order: inverse_permutation(&places) }
    }

    /// An input or a result, whose `channels` of each group lie on the work's `channel_axis`.
    fn of_samples(product: &Product, (channels, channel_axis): (u64, usize), field: &[u64]) -> Self {
        let leading = [(product.rows, 0), (product.batch[0], field.len() + 1), (channels, channel_axis)];
        Self::new(product, leading.into_iter().chain(field.iter().copied().zip(1..)))
    }

    fn of_input(product: &Product, shape: &[u64]) -> Self {
        Self::of_samples(product, (product.inner, 2 * product.field.len() + 2), &shape[2..])
    }

    fn of_weight(product: &Product) -> Self {
        let (groups, inner) = (product.field.len() + 1, 2 * product.field.len() + 2);
        let leading = [(product.batch[0], groups), (product.columns, inner + 1), (product.inner, inner)];
        Self::new(product, leading.into_iter().chain(product.field.iter().map(|slide| slide.taps).zip(groups + 1..)))
    }

    fn to_work(&self, lowering: &mut Lowering, view: &View) -> Result<View> {
        Ok(lowering.reshape(view, &self.shape)?.permute(&self.order))
    }
}

impl Product {
    pub fn conv_shape(&self) -> Vec<u64> {
        [self.rows, self.batch[0] * self.columns]
            .into_iter()
            .chain(self.field.iter().map(|slide| slide.outputs))
            .collect()
    }
}

impl Lowering {
    /// Where the plan would like an operand of this shape: 0 for the input, 1 for the weights.
    pub fn conv_operand(&mut self, product: &Product, operand: usize, shape: &[u64]) -> Result<Option<Placement>> {
        if product.multiply_adds() == 0 || shape.contains(&0) {
            return Ok(None);
        }
        let planned = self.plan(product)?;
        let (placement, arrangement) = match operand {
            0 => (Some(planned.lhs(&shape[2..])?), Arrangement::of_input(product, shape)),
            _ => (planned.rhs()?, Arrangement::of_weight(product)),
        };
        Ok(placement.and_then(|placement| placement.permute(&inverse_permutation(&arrangement.order)).reshape(shape)))
    }

    /// Convolves `input` with `weight`, which is [groups × output channels, input channels, kernel…].
    pub fn conv(&mut self, product: &Product, input: &View, weight: &View) -> Result<View> {
        let (shape, rank) = (product.conv_shape(), product.field.len());
        if product.multiply_adds() == 0 {
            let placement = self.linear(product.dtype, &shape);
            return self.fill(0.0, product.dtype, &placement);
        }
        let input = Arrangement::of_input(product, input.shape()).to_work(self, input)?;
        let (input, windows) = windowed(&input, &product.field, |axis| [1 + axis, rank + 2 + axis], None);
        let weight = Arrangement::of_weight(product).to_work(self, weight)?;
        let result = self.product(product, &input, &windows, &weight)?;
        let arrangement = Arrangement::of_samples(product, (product.columns, 2 * rank + 3), &shape[2..]);
        self.reshape(&result.permute(&inverse_permutation(&arrangement.order)), &shape)
    }
}
