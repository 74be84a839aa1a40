//! The loop of each predefined operator on each type that the standard allows it.

use std::ops::{BitAnd, BitOr, BitXor};

use rustc_apfloat::ieee::{Half, Quad};

use super::Builtin;
use super::numbers::{LongDouble, Number, Packed};
use crate::datatype::{Kind, Scalar};

/// Computes `inout = input op inout`, given `input` and `inout`.
type Kernel = fn(&[u8], &mut [u8]);

#[inline]
fn combine<T: Packed>(input: &[u8], inout: &mut [u8], operation: impl Fn(T, T) -> T) {
    for (left, right) in input.chunks_exact(T::SIZE).zip(inout.chunks_exact_mut(T::SIZE)) {
        operation(T::load(left), T::load(right)).store(right);
    }
}

macro_rules! kernel {
    ($item:ty, $operation:expr) => {
        Some(|input, inout| combine::<$item>(input, inout, $operation))
    };
}

fn arithmetic<T: Number>(operator: Builtin) -> Option<Kernel> {
    match operator {
        Builtin::Max => kernel!(T, |left, right| if right > left { right } else { left }),
        Builtin::Min => kernel!(T, |left, right| if right < left { right } else { left }),
        Builtin::Sum => kernel!(T, T::plus),
        Builtin::Product => kernel!(T, T::times),
        _ => None,
    }
}

fn complex<T: Number>(operator: Builtin) -> Option<Kernel> {
    match operator {
        Builtin::Sum => kernel!(T, T::plus),
        Builtin::Product => kernel!((T, T), |left, right| {
            let real = left.0.times(right.0).minus(left.1.times(right.1));
            (real, left.0.times(right.1).plus(left.1.times(right.0)))
        }),
        _ => None,
    }
}

fn logical<T: Number>(operator: Builtin) -> Option<Kernel> {
    fn holds<T: Number>(value: T) -> bool {
        value != T::from_truth(false)
    }
    match operator {
        Builtin::LogicalAnd => kernel!(T, |left, right| T::from_truth(holds(left) & holds(right))),
        Builtin::LogicalOr => kernel!(T, |left, right| T::from_truth(holds(left) | holds(right))),
        Builtin::LogicalXor => kernel!(T, |left, right| T::from_truth(holds(left) ^ holds(right))),
        _ => None,
    }
}

fn bitwise(operator: Builtin) -> Option<Kernel> {
    match operator {
        Builtin::BitwiseAnd => kernel!(u8, u8::bitand),
        Builtin::BitwiseOr => kernel!(u8, u8::bitor),
        Builtin::BitwiseXor => kernel!(u8, u8::bitxor),
        _ => None,
    }
}

fn located<Value: Number, Location: Number>(operator: Builtin) -> Option<Kernel> {
    /// Among equal values, the lowest location wins.
    fn choose<T: PartialOrd, U: PartialOrd>(left: (T, U), right: (T, U), better: bool) -> (T, U) {
        if better || (left.0 == right.0 && left.1 < right.1) { left } else { right }
    }
    match operator {
        Builtin::MinLocation => {
            kernel!((Value, Location), |left, right| choose(left, right, left.0 < right.0))
        }
        Builtin::MaxLocation => {
            kernel!((Value, Location), |left, right| choose(left, right, left.0 > right.0))
        }
        _ => None,
    }
}

/// Calls a generic function with the Rust type of a scalar, if that is among those listed.
macro_rules! for_scalar {
    ($scalar:expr, $find:ident($operator:expr), integers) => {
        for_scalar!($scalar, $find($operator),
            I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64)
    };
    ($scalar:expr, $find:ident($operator:expr), reals) => {
        for_scalar!($scalar, $find($operator),
            F16: Half, F32: f32, F64: f64, LongDouble: LongDouble, F128: Quad)
    };
    ($scalar:expr, $find:ident($operator:expr), $($variant:ident: $number:ty),*) => {
        match $scalar {
            $(Scalar::$variant => $find::<$number>($operator),)*
            _ => None,
        }
    };
}

fn located_by_int<Value: Number>(operator: Builtin) -> Option<Kernel> {
    located::<Value, i32>(operator)
}

fn located_alike<Value: Number>(operator: Builtin) -> Option<Kernel> {
    located::<Value, Value>(operator)
}

pub fn find(operator: Builtin, kind: Kind) -> Option<Kernel> {
    match kind {
        _ if operator == Builtin::Replace => Some(|input, inout| inout.copy_from_slice(input)),
        _ if operator == Builtin::NoOp => Some(|_, _| {}),
        Kind::Integer(scalar) => for_scalar!(scalar, arithmetic(operator), integers)
            .or_else(|| for_scalar!(scalar, logical(operator), integers))
            .or_else(|| bitwise(operator)),
        // Beyond the standard, MPICH takes real numbers as truth values.
        Kind::Real(scalar) => for_scalar!(scalar, arithmetic(operator), reals)
            .or_else(|| for_scalar!(scalar, logical(operator), reals)),
        Kind::Complex(scalar) => for_scalar!(scalar, complex(operator), reals),
        Kind::Logical(scalar) => for_scalar!(scalar, logical(operator), integers),
        Kind::Byte => bitwise(operator),
        Kind::Pair(value, location) => match (value.kind(), location.kind()) {
            (Kind::Integer(scalar) | Kind::Real(scalar), Kind::Integer(_)) => for_scalar!(
                scalar, located_by_int(operator),
                I16: i16, I32: i32, I64: i64, F32: f32, F64: f64, LongDouble: LongDouble
            ),
            (Kind::Real(scalar), _) => {
                for_scalar!(scalar, located_alike(operator), F32: f32, F64: f64)
            }
            _ => None,
        },
        Kind::Opaque(_) | Kind::Marker => None,
    }
}
