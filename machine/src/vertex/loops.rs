//! The loops of a formula's steps. An operand of one value stands for that value throughout.

use super::formula::Binary;
use super::function::{raised, remainder};
use super::number::{Number, convert};
use crate::tensor::DType;

/// Takes four vectors at a time, because neither LLVM nor V8 unrolls this loop for WebAssembly.
#[inline(always)]
fn combine<T: Number>(left: &[T], right: &[T], result: &mut [T], op: impl Fn(T, T) -> T) {
    const GROUP: usize = 16;
    let unrolled = if T::DTYPE == DType::Float32 { result.len() / GROUP * GROUP } else { 0 };
    let groups = left[..unrolled].as_chunks::<GROUP>().0.iter().zip(right[..unrolled].as_chunks::<GROUP>().0);
    for (result, (left, right)) in result[..unrolled].as_chunks_mut::<GROUP>().0.iter_mut().zip(groups) {
        *result = std::array::from_fn(|lane| op(left[lane], right[lane]));
    }
    let rest = left[unrolled..].iter().zip(&right[unrolled..]);
    result[unrolled..].iter_mut().zip(rest).for_each(|(result, (&left, &right))| *result = op(left, right));
}

#[inline(never)]
fn apply<T: Number>(left: &[T], right: &[T], result: &mut [T], op: impl Fn(T, T) -> T) {
    match (left, right) {
        (_, &[right]) => combine(left, left, result, |left, _| op(left, right)),
        (&[left], _) => combine(right, right, result, |_, right| op(left, right)),
        _ => combine(left, right, result, op),
    }
}

/// Not unrolled, which keeps the engine small.
#[inline(never)]
fn apply_plainly<T: Number>(left: &[T], right: &[T], result: &mut [T], op: &dyn Fn(T, T) -> T) {
    let operands = left.iter().cycle().zip(right.iter().cycle());
    result.iter_mut().zip(operands).for_each(|(result, (&left, &right))| *result = op(left, right));
}

/// As [`apply`] for float32, and as [`apply_plainly`] for the types that networks seldom compute in.
#[inline(always)]
fn apply_to_floats<T: Number>(left: &[T], right: &[T], result: &mut [T], op: impl Fn(T, T) -> T) {
    if T::DTYPE == DType::Float32 { apply(left, right, result, op) } else { apply_plainly(left, right, result, &op) }
}

/// The sum of two products, each rounded as on its own.
pub fn add_scaled<T: Number>((left, a): (&[T], T), (right, b): (&[T], T), result: &mut [T]) {
    apply(left, right, result, |left, right| left.times(a).plus(right.times(b)));
}

pub fn binary<T: Number>(op: Binary, left: &[T], right: &[T], result: &mut [T]) {
    let truth = |holds: bool| if holds { T::from_f64(1.0) } else { T::default() };
    match (op, right) {
        (Binary::Less, _) => apply_to_floats(left, right, result, |left, right| truth(left < right)),
        (Binary::Equal, _) => apply_to_floats(left, right, result, |left, right| truth(left == right)),
        (Binary::Pow, &[two]) if two.to_f64() == 2.0 => binary(Binary::Mul, left, left, result),
        (Binary::Pow, &[three]) if T::DTYPE == DType::Float32 && three.to_f64() == 3.0 => {
            convert(left, result, |base| raised(base, T::from_f64(3.0)));
        }
        (Binary::Pow, _) => apply_plainly(left, right, result, &raised),
        (Binary::Remainder, _) => apply_plainly(left, right, result, &remainder),
        (Binary::Bounded, _) => apply_to_floats(left, right, result, |made, cause| {
            let (zero, largest, least) = (T::default(), T::from_f64(f32::MAX.into()), T::from_f64(f32::MIN.into()));
            let bounded = if made > largest {
                largest
            } else if made < least {
                least
            } else {
                made
            };
            if (cause != zero) & (cause >= least) & (cause <= largest) { bounded } else { made }
        }),
        (Binary::Add, _) => apply(left, right, result, T::plus),
        (Binary::Sub, _) => apply(left, right, result, T::minus),
        (Binary::Mul, _) => apply(left, right, result, T::times),
        (Binary::Div, _) => apply(left, right, result, T::over),
        (Binary::Max, _) => apply(left, right, result, |left, right| if left < right { right } else { left }),
        (Binary::Min, _) => apply(left, right, result, |left, right| if right < left { right } else { left }),
    }
}

pub fn select<T: Number>(condition: &[T], yes: &[T], no: &[T], result: &mut [T]) {
    let chosen = |condition: T, yes: T, no: T| if condition == T::default() { no } else { yes };
    match *no {
        [no] => result.fill(no),
        _ => result.copy_from_slice(no),
    }
    match (condition, yes) {
        (&[condition], _) if condition == T::default() => {}
        ([_], &[yes]) => result.fill(yes),
        ([_], _) => result.copy_from_slice(yes),
        (_, &[yes]) => result.iter_mut().zip(condition).for_each(|(no, &holds)| *no = chosen(holds, yes, *no)),
        _ => (result.iter_mut().zip(condition).zip(yes)).for_each(|((no, &holds), &yes)| *no = chosen(holds, yes, *no)),
    }
}
