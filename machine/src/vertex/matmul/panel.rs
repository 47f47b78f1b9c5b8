//! The innermost loops of a product: some rows by eight columns, with every sum in a register.

use super::tables::{LHS, OUTPUT, Places, RHS, Run};
use crate::tensor::DType;
use crate::vertex::number::Number;

/// Four rows by eight columns make eight vector accumulators. More would not stay in registers.
pub const ROWS: usize = 4;
pub const COLUMNS: usize = 8;

/// Eight columns of a product. Tables count from the three pointers.
#[derive(Clone, Copy)]
pub struct Panel<'a, T> {
    pub lhs: *const T,
    pub rhs: *const T,
    pub output: *mut T,
    pub starts: &'a [Places],
    pub run: Run,
}

impl<T: Number> Panel<'_, T> {
    /// Writes each row's sums, which go on from those in the output if `carries` is set.
    ///
    /// # Safety
    /// For every row and term, one value of `lhs` and eight of `rhs` must be readable, and eight of `output` writable.
    pub unsafe fn multiply(&self, rows: &[Places], carries: bool) {
        // SAFETY: the caller vouches for all of `rows`.
        unsafe {
            let (groups, rest) = rows.as_chunks::<ROWS>();
            groups.iter().for_each(|group| self.accumulate(group, carries));
            // Only the common type is worth more code.
            match (T::DTYPE, rest) {
                (_, []) => {}
                (DType::Float32, &[a, b, c]) => self.accumulate(&[a, b, c], carries),
                (DType::Float32, &[a, b]) => self.accumulate(&[a, b], carries),
                _ => rest.iter().for_each(|&row| self.accumulate(&[row], carries)),
            }
        }
    }

    /// # Safety
    /// As for [`Self::multiply`].
    #[inline(never)]
    unsafe fn accumulate<const N: usize>(&self, rows: &[Places; N], carries: bool) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx") {
            // SAFETY: the feature is there, and the rest is the caller's promise.
            return unsafe { self.accumulate_with_avx(rows, carries) };
        }
        // SAFETY: the caller's promise.
        unsafe { self.add_products(rows, carries) }
    }

    /// The same arithmetic in AVX's encoding, which loads a factor into all lanes at once, as V8's code does.
    ///
    /// # Safety
    /// As for [`Self::multiply`].
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx")]
    unsafe fn accumulate_with_avx<const N: usize>(&self, rows: &[Places; N], carries: bool) {
        // SAFETY: the caller's promise.
        unsafe { self.add_products(rows, carries) }
    }

    /// # Safety
    /// As for [`Self::multiply`].
    #[inline(always)]
    unsafe fn add_products<const N: usize>(&self, rows: &[Places; N], carries: bool) {
        // SAFETY: each access is one of those that the caller vouches for.
        unsafe {
            let lanes = |at: *const T| [0, 4].map(|lane| T::Lanes::from(at.add(lane).cast::<[T; 4]>().read()));
            let mut sums = [[T::default().splat(); 2]; N];
            if carries {
                sums = std::array::from_fn(|row| lanes(self.output.wrapping_offset(rows[row][OUTPUT])));
            }
            let Run { length, strides } = self.run;
            for start in self.starts {
                let (mut lhs, mut rhs) = (self.lhs.wrapping_offset(start[LHS]), self.rhs.wrapping_offset(start[RHS]));
                for _ in 0..length {
                    let weights = lanes(rhs);
                    for (sums, row) in sums.iter_mut().zip(rows) {
                        let factor = lhs.wrapping_offset(row[LHS]).read().splat();
                        *sums = [sums[0] + factor * weights[0], sums[1] + factor * weights[1]];
                    }
                    (lhs, rhs) = (lhs.wrapping_offset(strides[LHS]), rhs.wrapping_offset(strides[RHS]));
                }
            }
            for (row, [low, high]) in rows.iter().zip(sums) {
                let output = self.output.wrapping_offset(row[OUTPUT]).cast::<[T; 4]>();
                output.write(low.into());
                output.add(1).write(high.into());
            }
        }
    }
}
