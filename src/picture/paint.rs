//! Turns samples into RGBA pixels, row by row.

use ndarray::Array2;

use crate::error::{Result, ensure};
use crate::measure::statistics::{finite_range, share_of};

const TRANSPARENT: [u8; 4] = [0; 4];

pub struct Palette<'a>(&'a [[u8; 4]]);

impl<'a> Palette<'a> {
    pub fn new(rgba: &'a [u8]) -> Result<Self> {
        let (colours, rest) = rgba.as_chunks();
        let is_whole = !colours.is_empty() && rest.is_empty();
        ensure!(is_whole, InvalidOption, "palette must hold colours of 4 bytes each, found {} bytes", rgba.len());
        Ok(Self(colours))
    }

    /// Colours each tile by its number, round and round the palette.
    pub fn paint_owners(&self, owners: &Array2<u32>) -> Vec<u8> {
        owners.map(|&tile| self.0[tile as usize % self.0.len()]).into_raw_vec_and_offset().0.into_flattened()
    }

    /// Spreads `range`, by default that of the finite samples, over the palette. NaN is transparent.
    pub fn paint_values(&self, values: &Array2<f64>, range: Option<[f64; 2]>) -> Vec<u8> {
        let range = range.or_else(|| finite_range(values.iter().copied())).unwrap_or([0.0; 2]);
        let colour =
            |&value: &f64| if value.is_nan() { TRANSPARENT } else { self.0[share_of(value, range, self.0.len())] };
        values.map(colour).into_raw_vec_and_offset().0.into_flattened()
    }
}
