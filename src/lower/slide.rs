//! A window that slides along one axis of a field, as in convolution and pooling.

use crate::tile::{View, Window};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slide {
    /// The positions that the window takes.
    pub outputs: u64,
    pub taps: u64,
    pub stride: u64,
    pub dilation: u64,
    /// The padding before the input. A negative one crops.
    pub before: i64,
}

impl Slide {
    /// The elements from the first to the last that some positions and taps read, none of them 0.
    pub fn span(&self, outputs: u64, taps: u64) -> u64 {
        (outputs - 1) * self.stride + (taps - 1) * self.dilation + 1
    }

    /// What a tile fetches for them: a window of one tap skips the elements between its positions.
    pub(super) fn fetched(&self, outputs: u64, taps: u64) -> u64 {
        if self.taps == 1 { outputs } else { self.span(outputs, taps) }
    }

    /// `view` as the window reads it, padded along `axis` with the one element of `padding`, or zeros.
    pub(super) fn read(&self, view: &View, [axis, tap_axis]: [usize; 2], padding: Option<&View>) -> (View, Window) {
        let (size, span) = (view.shape()[axis] as i64, self.span(self.outputs, self.taps) as i64);
        let (begin, end) = ((-self.before).clamp(0, size), (span - self.before).clamp(0, size));
        let before = self.before.clamp(0, span);
        let filled = |count: i64| {
            let mut shape = view.shape().to_vec();
            shape[axis] = count as u64;
            padding.map_or_else(|| View::zeros(view.dtype(), &shape), |padding| padding.broadcast(&shape))
        };
        let parts = [filled(before), view.slice(axis, begin as u64, end as u64), filled(span - before - (end - begin))];
        let (padded, window) =
            (View::concat(&parts, axis), Window { axis, tap_axis, stride: self.stride, dilation: self.dilation });
        if self.taps == 1 {
            return (padded.slice_by(axis, 0, self.outputs, self.stride as i64), Window { stride: 1, ..window });
        }
        (padded, window)
    }
}

/// Applies [`Slide::read`] along each axis of a field. `axes_of` gives the work's two axes for each.
pub(super) fn windowed(
    view: &View,
    field: &[Slide],
    axes_of: impl Fn(usize) -> [usize; 2],
    padding: Option<&View>,
) -> (View, Vec<Window>) {
    let (mut view, mut windows) = (view.clone(), Vec::new());
    for (number, slide) in field.iter().enumerate() {
        let window;
        (view, window) = slide.read(&view, axes_of(number), padding);
        windows.push(window);
    }
    (view, windows)
}
