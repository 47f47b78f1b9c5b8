//! The four types that arithmetic is done in. Other types are converted a row at a time.

use std::borrow::Cow;
use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use wide::{f32x4, f64x4, i64x4, u64x4};

use super::math;
use crate::tensor::float16::{self, Overflow, Overflows};
use crate::tensor::{DType, Element};
use crate::tile::Dither;

/// Equally spaced elements of one type in a tile's memory.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub dtype: DType,
    pub start: isize,
    pub stride: isize,
}

/// Integer arithmetic wraps, and an integer divided by zero is zero.
pub trait Number: Element + Default + PartialOrd {
    type Lanes: Copy
        + Add<Output = Self::Lanes>
        + Sub<Output = Self::Lanes>
        + Mul<Output = Self::Lanes>
        + From<[Self; 4]>
        + Into<[Self; 4]>;

    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn read(memory: &[u8], row: Row, values: &mut [Self]);
    fn write(memory: &mut [u8], row: Row, values: &[Self], overflow: Overflow) -> Overflows;

    fn splat(self) -> Self::Lanes {
        [self; 4].into()
    }

    fn root(self) -> Self {
        Self::from_f64(self.to_f64().sqrt())
    }

    fn powers(bases: &[Self], exponent: f64, powers: &mut [Self]) {
        convert(bases, powers, |base| Self::from_f64(libm::pow(base.to_f64(), exponent)));
    }

    fn widen(halves: &[u16], values: &mut [Self]) {
        convert(halves, values, |bits| Self::from_f64(half::f16::from_bits(bits).to_f64()));
    }

    fn narrow(values: &[Self], halves: &mut [u16], overflow: Overflow) -> Overflows {
        let floats: Vec<f32> = values.iter().map(|value| float16::round_to_odd(value.to_f64())).collect();
        float16::narrow(&floats, halves, overflow)
    }

    /// What a store in float16 and a load would make of the values.
    fn round_to_halves(values: &[Self], rounded: &mut [Self], overflow: Overflow) -> Overflows {
        let mut halves = vec![0; values.len()];
        let overflows = Self::narrow(values, &mut halves, overflow);
        Self::widen(&halves, rounded);
        overflows
    }
}

/// Calls a generic function with the [`Number`] that arithmetic on a dtype is done in.
macro_rules! with_number {
    ($dtype:expr, $($function:ident).+($($argument:expr),*)) => {
        match $dtype.arithmetic() {
            $crate::tensor::DType::Float32 => $($function).+::<f32>($($argument),*),
            $crate::tensor::DType::Float64 => $($function).+::<f64>($($argument),*),
            $crate::tensor::DType::Int64 => $($function).+::<i64>($($argument),*),
            _ => $($function).+::<u64>($($argument),*),
        }
    };
}

/// As [`with_number`], for kernels that only floats reach.
macro_rules! with_float {
    ($dtype:expr, $($function:ident).+($($argument:expr),*)) => {
        match $dtype {
            $crate::tensor::DType::Float64 => $($function).+::<f64>($($argument),*),
            _ => $($function).+::<f32>($($argument),*),
        }
    };
}
pub(super) use {with_float, with_number};

#[inline]
pub fn convert<S: Copy, T>(from: &[S], to: &mut [T], convert: impl Fn(S) -> T) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
}

/// The values rounded stochastically to halves, if there are draws for that, and else as they are.
#[inline]
pub fn dithered<T: Number>(values: &[T], dither: Option<Dither>, place: impl Fn(usize) -> u64) -> Cow<'_, [T]> {
    #[cold]
    fn round<T: Number>(values: &[T], dither: Dither, place: &dyn Fn(usize) -> u64) -> Vec<T> {
        values.iter().enumerate().map(|(at, value)| T::from_f64(dither.at(place(at)).round(value.to_f64()))).collect()
    }
    dither.map_or(Cow::Borrowed(values), |dither| Cow::Owned(round(values, dither, &place)))
}

/// Adds up each of the `terms` of the values, in an order that depends on the length alone.
#[inline(always)]
pub fn lane_sums<T: Number, const N: usize>(values: &[T], terms: impl Fn(T::Lanes) -> [T::Lanes; N]) -> [T; N] {
    let add = |sums: [T::Lanes; N], lanes: T::Lanes| {
        let terms = terms(lanes);
        std::array::from_fn(|term| sums[term] + terms[term])
    };
    let (quads, last) = values.as_chunks::<4>();
    let (groups, last_quads) = quads.as_chunks::<4>();
    let zeros = [T::default().splat(); N];
    let [mut a, mut b, mut c, mut d] = [zeros; 4];
    for &[first, second, third, fourth] in groups {
        (a, b, c, d) = (add(a, first.into()), add(b, second.into()), add(c, third.into()), add(d, fourth.into()));
    }
    let a = last_quads.iter().fold(a, |sums, &quad| add(sums, quad.into()));
    let singles = last.iter().fold(zeros, |sums, value| add(sums, value.splat()));
    std::array::from_fn(|term| {
        let lanes: [T; 4] = ((a[term] + b[term]) + (c[term] + d[term])).into();
        lanes[0].plus(lanes[1]).plus(lanes[2].plus(lanes[3])).plus(singles[term].into()[0])
    })
}

#[inline]
fn gather<S: Pod, T: Copy>(memory: &[u8], row: Row, values: &mut [T], from: impl Fn(S) -> T) {
    let memory: &[S] = cast_slice(memory);
    match row.stride {
        0 => values.fill(from(memory[row.start as usize])),
        1 => convert(&memory[row.start as usize..][..values.len()], values, from),
        stride => (0..)
            .zip(values)
            .for_each(|(at, value): (isize, _)| *value = from(memory[(row.start + at * stride) as usize])),
    }
}

#[inline]
fn scatter<S: Pod, T: Copy>(memory: &mut [u8], row: Row, values: &[T], to: impl Fn(T) -> S) {
    let memory: &mut [S] = cast_slice_mut(memory);
    match row.stride {
        1 => convert(values, &mut memory[row.start as usize..][..values.len()], to),
        stride => (0..)
            .zip(values)
            .for_each(|(at, &value): (isize, _)| memory[(row.start + at * stride) as usize] = to(value)),
    }
}

fn read_halves<T: Number>(memory: &[u8], row: Row, values: &mut [T]) {
    if row.stride == 1 {
        T::widen(&cast_slice(memory)[row.start as usize..][..values.len()], values);
    } else {
        gather(memory, row, values, |half: half::f16| T::from_f64(half.to_f64()));
    }
}

fn write_halves<T: Number>(memory: &mut [u8], row: Row, values: &[T], overflow: Overflow) -> Overflows {
    if row.stride == 1 {
        return T::narrow(values, &mut cast_slice_mut(memory)[row.start as usize..][..values.len()], overflow);
    }
    let mut halves = vec![0; values.len()];
    let overflows = T::narrow(values, &mut halves, overflow);
    scatter(memory, row, &halves, |bits| bits);
    overflows
}

macro_rules! conversions {
    ($($dtype:ident: $stored:ty),*) => {
        fn read(memory: &[u8], row: Row, values: &mut [Self]) {
            match row.dtype {
                DType::Float16 => read_halves(memory, row, values),
                DType::Bool => gather(memory, row, values, |stored: u8| Self::from(stored != 0)),
                $(DType::$dtype => gather(memory, row, values, |stored: $stored| stored as Self),)*
            }
        }

        fn write(memory: &mut [u8], row: Row, values: &[Self], overflow: Overflow) -> Overflows {
            match row.dtype {
                DType::Float16 => return write_halves(memory, row, values, overflow),
                DType::Bool => scatter(memory, row, values, |value| u8::from(value != Self::default())),
                $(DType::$dtype => scatter(memory, row, values, |value| value as $stored),)*
            }
            Overflows::default()
        }
    };
}

macro_rules! number {
    ($type:ty, $lanes:ty, [$plus:path, $minus:path, $times:path, $over:expr] $($overrides:item)*) => {
        impl Number for $type {
            type Lanes = $lanes;

            conversions!(Float32: f32, Float64: f64, Int8: i8, Int16: i16, Int32: i32, Int64: i64, Uint8: u8, Uint16: u16, Uint32: u32, Uint64: u64);

            fn from_f64(value: f64) -> Self {
                // A negative constant wraps in unsigned arithmetic, so that adding it subtracts.
                if !Self::DTYPE.is_float() && value < 0.0 { value as i64 as Self } else { value as Self }
            }

            fn to_f64(self) -> f64 {
                self as f64
            }

            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }

            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            fn over(self, other: Self) -> Self {
                $over(self, other)
            }

            $($overrides)*
        }
    };
}

number!(f32, f32x4, [Add::add, Sub::sub, Mul::mul, std::ops::Div::div]
    fn root(self) -> Self {
        self.sqrt()
    }

    fn powers(bases: &[Self], exponent: f64, powers: &mut [Self]) {
        math::powers(bases, exponent as f32, powers);
    }

    fn widen(halves: &[u16], values: &mut [Self]) {
        float16::widen(halves, values);
    }

    fn narrow(values: &[Self], halves: &mut [u16], overflow: Overflow) -> Overflows {
        float16::narrow(values, halves, overflow)
    }

    fn round_to_halves(values: &[Self], rounded: &mut [Self], overflow: Overflow) -> Overflows {
        float16::round(values, rounded, overflow)
    }
);
number!(f64, f64x4, [Add::add, Sub::sub, Mul::mul, std::ops::Div::div]);
number!(
    i64,
    i64x4,
    [i64::wrapping_add, i64::wrapping_sub, i64::wrapping_mul, |a: i64, b| if b == 0 { 0 } else { a.wrapping_div(b) }]
);
number!(
    u64,
    u64x4,
    [u64::wrapping_add, u64::wrapping_sub, u64::wrapping_mul, |a: u64, b| a.checked_div(b).unwrap_or(0)]
);
