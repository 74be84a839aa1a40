//! Builds lines of text, several times faster than `write!` does.

/// Whole numbers below it are exact as `f64`.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

pub trait Words {
    fn text(&mut self, text: &str) -> &mut Self;

    fn number(&mut self, number: impl Into<u64>) -> &mut Self;

    /// A space and a number.
    #[inline]
    fn field(&mut self, number: impl Into<u64>) -> &mut Self {
        self.text(" ").number(number)
    }

    fn signed(&mut self, number: i64) -> &mut Self {
        self.text(if number < 0 { "-" } else { "" }).number(number.unsigned_abs())
    }

    /// The shortest text that reads back as the same amount.
    #[inline]
    fn amount(&mut self, amount: f64) -> &mut Self {
        match amount as u64 {
            whole if whole as f64 == amount && amount < EXACT => self.number(whole),
            _ => self.text(ryu::Buffer::new().format(amount)),
        }
    }

    /// With so many decimals, which are at most 19.
    fn fixed(&mut self, amount: f64, decimals: u32) -> &mut Self {
        let unit = 10_u64.pow(decimals);
        let units = (amount * unit as f64).round();
        if units >= EXACT || decimals == 0 {
            return self.text(&format!("{amount:.*}", decimals as usize));
        }
        let (whole, fraction) = (units as u64 / unit, units as u64 % unit);
        let zeros = decimals - 1 - fraction.checked_ilog10().unwrap_or(0);
        self.number(whole).text(&".000000000000000000"[..=zeros as usize]).number(fraction)
    }
}

/// The digits of a number below 10^8, first in the lowest byte, and how many they are.
#[inline]
fn short_digits(mut number: u32) -> (u64, usize) {
    let (mut digits, mut len) = (0, 0);
    while number > 0 {
        (digits, len) = (digits << 8 | u64::from(b'0' + (number % 10) as u8), len + 1);
        number /= 10;
    }
    (digits, len)
}

impl Words for Vec<u8> {
    #[inline]
    fn text(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        match number.into() {
            digit @ 0..10 => self.push(b'0' + digit as u8),
            number @ 10..100_000_000 => {
                // Copying a whole word is quicker than copying a few bytes.
                let (digits, len) = short_digits(number as u32);
                let end = self.len() + len;
                self.extend_from_slice(&digits.to_le_bytes());
                self.truncate(end);
            }
            number => self.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_decimals_are_those_of_the_standard_library() {
        for amount in [0.0, 4e-7, 6e-7, 0.001_234_567_8, 0.999_999_9, 12.25, 3e15] {
            for decimals in [0, 3, 6, 9, 19] {
                let expected = format!("{amount:.*}", decimals as usize);
                assert_eq!(Vec::new().fixed(amount, decimals), expected.as_bytes());
            }
        }
    }

    #[test]
    fn an_amount_reads_back_exactly() {
        for amount in [0.0, 7.0, 1e6, 0.1 + 0.2, 123_456_789.123_456_78, 1e22, 5e-324] {
            let text = String::from_utf8(Vec::new().amount(amount).clone()).unwrap();
            assert_eq!(text.parse(), Ok(amount));
        }
    }
}
