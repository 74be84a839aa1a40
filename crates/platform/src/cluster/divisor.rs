//! Division by a constant as one multiplication, since a route divides a dozen times.

#[derive(Clone, Copy, Debug)]
pub(super) struct Divisor {
    pub value: u32,
    /// 2^63 / value, rounded up.
    inverse: u64,
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        Self { value, inverse: (1u64 << 63).div_ceil(value.into()) }
    }

    /// The quotient and the remainder; exact for numbers below 2^31.
    #[inline]
    pub fn split(self, number: u32) -> (u32, u32) {
        let quotient = ((u128::from(self.inverse) * u128::from(number << 1)) >> 64) as u32;
        (quotient, number - quotient * self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_division() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let value = (random.u32(..) >> random.u32(..32)).max(1);
            let number = random.u32(..1 << 31);
            for number in [number, number / value * value, (1 << 31) - 1] {
                assert_eq!(Divisor::new(value).split(number), (number / value, number % value));
            }
        }
    }
}
