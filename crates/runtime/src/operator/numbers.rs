//! The numbers that operators work on, read from and written to unaligned packed bytes.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Half, Quad};

#[cfg(target_arch = "x86_64")]
pub type LongDouble = rustc_apfloat::ieee::X87DoubleExtended;
#[cfg(not(target_arch = "x86_64"))]
pub type LongDouble = Quad;

pub trait Packed: Copy {
    const SIZE: usize;
    fn load(bytes: &[u8]) -> Self;
    fn store(self, bytes: &mut [u8]);
}

pub trait Number: Packed + PartialOrd {
    fn from_truth(truth: bool) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
}

impl<First: Packed, Second: Packed> Packed for (First, Second) {
    const SIZE: usize = First::SIZE + Second::SIZE;

    #[inline]
    fn load(bytes: &[u8]) -> Self {
        (First::load(&bytes[..First::SIZE]), Second::load(&bytes[First::SIZE..]))
    }

    #[inline]
    fn store(self, bytes: &mut [u8]) {
        self.0.store(&mut bytes[..First::SIZE]);
        self.1.store(&mut bytes[First::SIZE..]);
    }
}

macro_rules! packed {
    ($($number:ty),*) => {$(
        impl Packed for $number {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn load(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(bytes.try_into().expect("the slice is one number"))
            }

            #[inline]
            fn store(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}

/// Floats that Rust lacks, each in the unsigned integer of its size in memory.
macro_rules! packed_in_software {
    ($($number:ty: $bits:ty),*) => {$(
        impl Packed for $number {
            const SIZE: usize = size_of::<$bits>();

            fn load(bytes: &[u8]) -> Self {
                let without_padding = u128::MAX >> (128 - Self::BITS);
                Self::from_bits(u128::from(<$bits>::load(bytes)) & without_padding)
            }

            fn store(self, bytes: &mut [u8]) {
                (self.to_bits() as $bits).store(bytes);
            }
        }
    )*};
}

macro_rules! numbers {
    ($($number:ty),*: |$left:ident, $right:ident| $plus:expr, $minus:expr, $times:expr) => {$(
        impl Number for $number {
            #[inline]
            fn from_truth(truth: bool) -> Self {
                truth.into()
            }

            #[inline]
            fn plus(self, $right: Self) -> Self {
                let $left = self;
                $plus
            }

            #[inline]
            fn minus(self, $right: Self) -> Self {
                let $left = self;
                $minus
            }

            #[inline]
            fn times(self, $right: Self) -> Self {
                let $left = self;
                $times
            }
        }
    )*};
}

packed!(i8, i16, i32, i64, u8, u16, u32, u64, u128, f32, f64);
packed_in_software!(Half: u16, Quad: u128);
#[cfg(target_arch = "x86_64")]
packed_in_software!(LongDouble: u128);

numbers!(i8, i16, i32, i64, u8, u16, u32, u64:
    |left, right| left.wrapping_add(right), left.wrapping_sub(right), left.wrapping_mul(right));
numbers!(f32, f64: |left, right| left + right, left - right, left * right);

impl<Semantics: rustc_apfloat::ieee::Semantics> Number for rustc_apfloat::ieee::IeeeFloat<Semantics>
where
    Self: Packed,
{
    fn from_truth(truth: bool) -> Self {
        Self::from_u128(truth.into()).value
    }

    fn plus(self, other: Self) -> Self {
        (self + other).value
    }

    fn minus(self, other: Self) -> Self {
        (self - other).value
    }

    fn times(self, other: Self) -> Self {
        (self * other).value
    }
}
