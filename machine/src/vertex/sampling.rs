//! Which original elements a resized one is made of, and with what weights: ONNX's `Resize` on one axis.

/// Below this, float32 still tells apart the fractions of a coordinate.
const FINE_COORDINATES: f64 = 65536.0;

/// How a resized element's index becomes a coordinate among the original elements.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Coordinates {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    /// With the last corner at the length that the scale gives before it is rounded down.
    AlignUnroundedCorners,
    Asymmetric,
    TfHalfPixel,
    /// The first and last coordinate, as shares of the axis.
    Crop([f64; 2]),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rounding {
    HalfDown,
    HalfUp,
    Floor,
    Ceil,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Filter {
    Nearest(Rounding),
    Linear,
    /// Keys's kernel, with this coefficient.
    Cubic(f64),
}

#[derive(Debug, Clone, Copy)]
pub struct Sampling {
    pub original: u64,
    pub resized: u64,
    /// The scale as a numerator and a denominator, so that a ratio of sizes gives exact ties.
    pub scale: [f64; 2],
    pub coordinates: Coordinates,
    pub filter: Filter,
    pub antialiases: bool,
    /// Taps beyond the ends are dropped, rather than given the element at the end.
    pub excludes_outside: bool,
    /// The value of what a crop finds outside the original.
    pub outside: f64,
}

impl Sampling {
    pub fn changes_nothing(&self) -> bool {
        let is_cropped = matches!(self.coordinates, Coordinates::Crop(range) if range != [0.0, 1.0]);
        self.original == self.resized && self.scale[0] == self.scale[1] && !is_cropped
    }

    /// The factor by which the filter is narrowed; below 1 it averages over more elements.
    fn sharpness(&self) -> f64 {
        if self.antialiases { (self.scale[0] / self.scale[1]).min(1.0) } else { 1.0 }
    }

    /// How many original elements the filter spans.
    pub(super) fn width(&self) -> f64 {
        match self.filter {
            Filter::Nearest(_) => 1.0,
            Filter::Linear => 2.0 / self.sharpness(),
            Filter::Cubic(_) => 4.0 / self.sharpness(),
        }
    }

    fn unscaled(&self, position: f64) -> f64 {
        let exact = position * self.scale[1] / self.scale[0];
        // A scale such as 0.6 is stored inexactly, which must not decide between two neighbours.
        let is_rounded = matches!(self.filter, Filter::Nearest(_)) && self.scale[1] == 1.0 && exact < FINE_COORDINATES;
        if is_rounded { f64::from(exact as f32) } else { exact }
    }

    fn coordinate(&self, index: u64) -> f64 {
        let (index, original, resized) = (index as f64, self.original as f64, self.resized as f64);
        match self.coordinates {
            Coordinates::PytorchHalfPixel | Coordinates::AlignCorners | Coordinates::AlignUnroundedCorners
                if self.resized == 1 =>
            {
                0.0
            }
            Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => self.unscaled(index + 0.5) - 0.5,
            Coordinates::HalfPixelSymmetric => {
                (original - self.unscaled(resized)) / 2.0 + self.unscaled(index + 0.5) - 0.5
            }
            Coordinates::AlignCorners => index * (original - 1.0) / (resized - 1.0),
            Coordinates::AlignUnroundedCorners => {
                let length = original * self.scale[0] / self.scale[1];
                index * (original - 1.0) / (length - 1.0)
            }
            Coordinates::Asymmetric => self.unscaled(index),
            Coordinates::TfHalfPixel => self.unscaled(index + 0.5),
            Coordinates::Crop([first, last]) if self.resized == 1 => (first + last) / 2.0 * (original - 1.0),
            Coordinates::Crop([first, last]) => {
                (first * (resized - 1.0 - index) + last * index) * (original - 1.0) / (resized - 1.0)
            }
        }
    }

    fn weight(&self, distance: f64) -> f64 {
        match (self.filter, distance.abs() * self.sharpness()) {
            (Filter::Cubic(a), d) if d < 1.0 => ((a + 2.0) * d - (a + 3.0)) * d * d + 1.0,
            (Filter::Cubic(a), d) if d < 2.0 => a * (d - 1.0) * (d - 2.0) * (d - 2.0),
            (_, d) => (1.0 - d).max(0.0),
        }
    }

    /// Replaces `taps` with the (original index, weight) of a resized element. Outside a crop there are none.
    pub(super) fn taps(&self, index: u64, taps: &mut Vec<(u64, f64)>) {
        taps.clear();
        let (centre, last) = (self.coordinate(index), self.original as f64 - 1.0);
        if matches!(self.coordinates, Coordinates::Crop(_)) && !(0.0..=last).contains(&centre) {
            return;
        }
        if let Filter::Nearest(rounding) = self.filter {
            let nearest = match rounding {
                Rounding::HalfDown => (centre - 0.5).ceil(),
                Rounding::HalfUp => (centre + 0.5).floor(),
                Rounding::Floor => centre.floor(),
                Rounding::Ceil => centre.ceil(),
            };
            return taps.push((nearest.clamp(0.0, last) as u64, 1.0));
        }
        let reach = self.width() / 2.0;
        for position in (centre - reach).ceil() as i64..=(centre + reach).floor() as i64 {
            let (weight, held) = (self.weight(position as f64 - centre), (position as f64).clamp(0.0, last));
            if weight != 0.0 && (held == position as f64 || !self.excludes_outside) {
                taps.push((held as u64, weight));
            }
        }
        let total: f64 = taps.iter().map(|(_, weight)| weight).sum();
        taps.iter_mut().for_each(|(_, weight)| *weight /= total);
    }
}
