//! Quantities as types, so that a count is never taken for a size, nor a rate for a time.

use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::{Deserialize, Serialize};

macro_rules! real_quantity {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        pub struct $name(pub f64);

        impl $name {
            pub const ZERO: Self = Self(0.0);

            #[inline]
            pub fn max(self, other: Self) -> Self {
                Self(self.0.max(other.0))
            }

            #[inline]
            pub fn min(self, other: Self) -> Self {
                Self(self.0.min(other.0))
            }
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            #[inline]
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                terms.fold(Self::ZERO, Add::add)
            }
        }
    )*};
}

real_quantity! {
    /// A simulated date or duration.
    Seconds;
    /// An amount of computation.
    Flops;
    /// Flops per second.
    Speed;
    /// Bytes per second.
    Bandwidth;
}

/// A size; never a count of elements.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Bytes(pub u64);

impl Bytes {
    pub const ZERO: Self = Self(0);
}

// Sizes saturate, so that totals of absurd inputs cannot wrap around to small ones.
impl Add for Bytes {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Bytes {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Bytes {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Bytes {
    type Output = Self;
    #[inline]
    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl Sum for Bytes {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl Div<Bandwidth> for Bytes {
    type Output = Seconds;
    #[inline]
    fn div(self, rate: Bandwidth) -> Seconds {
        Seconds(self.0 as f64 / rate.0)
    }
}

impl Div<Speed> for Flops {
    type Output = Seconds;
    #[inline]
    fn div(self, speed: Speed) -> Seconds {
        Seconds(self.0 / speed.0)
    }
}

impl Mul<Speed> for Seconds {
    type Output = Flops;
    #[inline]
    fn mul(self, speed: Speed) -> Flops {
        Flops(self.0 * speed.0)
    }
}

const LARGE: &[(f64, &str)] =
    &[(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")];
const SMALL: &[(f64, &str)] = &[(1.0, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n")];

/// Four significant digits, under the largest prefix that leaves a number of at least 1.
fn with_prefix(value: f64, prefixes: &[(f64, &str)], unit: &str) -> String {
    let fitting = prefixes.iter().find(|(scale, _)| value.abs() >= scale * 0.99995);
    let (scale, prefix) = fitting.unwrap_or(&(1.0, ""));
    let rounded = format!("{:.3e}", value / scale).parse().unwrap_or(value);
    format!("{rounded} {prefix}{unit}")
}

macro_rules! display_with_prefix {
    ($($name:ident: $prefixes:expr, $unit:literal;)*) => {$(
        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&with_prefix(self.0 as f64, $prefixes, $unit))
            }
        }
    )*};
}

display_with_prefix! {
    Seconds: SMALL, "s";
    Flops: LARGE, "flop";
    Speed: LARGE, "flop/s";
    Bandwidth: LARGE, "B/s";
    Bytes: LARGE, "B";
}

/// A count with its noun, which takes a plain `s`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_print_with_four_digits_and_a_prefix() {
        assert_eq!(Seconds(0.003_742_771).to_string(), "3.743 ms");
        assert_eq!(Seconds(0.999_99).to_string(), "1 s");
        assert_eq!(Seconds(0.0).to_string(), "0 s");
        assert_eq!(Bytes(1_250_000).to_string(), "1.25 MB");
    }
}
