//! A shortcut through the lines that make up nearly all of a trace: a rank, a short name and a few
//! short numbers, parted by single spaces. In our own format a request and a site may follow. It
//! reads eight bytes at a time.
//!
//! Invariant: a line that it takes has the same words for [`super::fields`], and it declines any
//! other. The property test below guards that.

const MOST_NUMBERS: usize = 4;
const WORD: usize = 8;
/// Room for the longest plain line, and for reading a whole word at its end.
const WINDOW: usize = (MOST_NUMBERS + 6) * WORD;
const EACH_BYTE: u64 = u64::from_le_bytes([1; WORD]);

pub struct Plain {
    pub rank: u32,
    /// As [`name`] gives it.
    pub name: u64,
    numbers: [u32; MOST_NUMBERS],
    count: usize,
    pub request: Option<u32>,
    pub site: Option<u32>,
    /// With the line's end.
    pub len: usize,
}

pub const fn name(name: &str) -> u64 {
    let mut bytes = [0; WORD];
    bytes.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
    u64::from_le_bytes(bytes)
}

impl Plain {
    /// The line at the start of `text`, if it is plain and not too near the end.
    #[inline]
    pub fn scan<const IS_OURS: bool>(text: &[u8]) -> Option<Self> {
        let text = text.first_chunk::<WINDOW>()?;
        let word = |at: usize| Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?));
        let (rank, mut at, b' ') = number(word(0)?)? else { return None };
        let (name, len, mut end) = letters(word(at)?)?;
        at += len;
        let (mut numbers, mut count) = ([0; MOST_NUMBERS], 0);
        while end == b' ' && count < MOST_NUMBERS {
            let Some((value, len, next)) = number(word(at)?) else { break };
            (numbers[count], at, count, end) = (value, at + len, count + 1, next);
        }
        let mut marked = |mark: &[u8]| {
            if !(IS_OURS && end == b' ' && text.get(at..)?.starts_with(mark)) {
                return None;
            }
            let (value, len, next) = number(word(at + mark.len())?)?;
            (at, end) = (at + mark.len() + len, next);
            Some(value)
        };
        let (request, site) = (marked(b"req="), marked(b"@"));
        if end == b'\r' {
            (end, at) = (*text.get(at)?, at + 1);
        }
        (end == b'\n').then_some(Self { rank, name, numbers, count, request, site, len: at })
    }

    #[inline]
    pub fn numbers(&self) -> &[u32] {
        &self.numbers[..self.count]
    }
}

/// How many bytes come before the first that is not 0 in `strangers`, if that is from 1 to 7.
#[inline]
fn run_length(strangers: u64) -> Option<usize> {
    Some(strangers.trailing_zeros() as usize / 8).filter(|len| (1..WORD).contains(len))
}

/// The number that starts a word, its length with the byte that follows it, and that byte.
#[inline]
fn number(word: u64) -> Option<(u32, usize, u8)> {
    let digits = word ^ (EACH_BYTE * u64::from(b'0'));
    let len = run_length((digits.wrapping_add(EACH_BYTE * 6) | digits) & (EACH_BYTE * 0xf0))?;
    // Neighbours are joined into numbers of two digits, then of four, then of eight.
    let ones = digits << (8 * (WORD - len));
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let value = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
    Some((value as u32, len + 1, (word >> (8 * len)) as u8))
}

/// As [`number`], for bytes from the quarter of ASCII that has the lower-case letters.
#[inline]
fn letters(word: u64) -> Option<(u64, usize, u8)> {
    let len = run_length((word & (EACH_BYTE * 0xe0)) ^ (EACH_BYTE * 0x60))?;
    Some((word & ((1 << (8 * len)) - 1), len + 1, (word >> (8 * len)) as u8))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::fields::{Fields, digits};
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_line_is_declined_or_read_as_its_fields(
            line in "[0-9]{1,7} [a-z]{1,7}( [0-9]{1,7}){0,4}( req=[0-9]{1,7})?( @[0-9]{1,7})?",
            ending in "\r?\n",
            (place, flaw) in (0..70_usize, "[ -;A\té]|[0-9]{3}| 1 2"),
        ) {
            let mut flawed = line.clone();
            flawed.insert_str(place.min(line.len()), &flaw);
            let scan = |line: &str| Plain::scan::<true>(format!("{line}{ending}{:WINDOW$}", "7").as_bytes());
            prop_assert!(scan(&line).is_some());
            for (line, plain) in [line, flawed].iter().filter_map(|line| Some((line, scan(line)?))) {
                let words: Vec<_> = Fields(line.as_bytes()).collect();
                prop_assert_eq!(plain.len, line.len() + ending.len());
                prop_assert_eq!(digits(words[0]), Some(plain.rank.into()));
                prop_assert_eq!(name(str::from_utf8(words[1]).unwrap()), plain.name);
                let numbers = plain.numbers().iter().map(|&number| ("", number));
                let marked = [("req=", plain.request), ("@", plain.site)];
                let marked = marked.into_iter().filter_map(|(mark, number)| Some((mark, number?)));
                let read: Vec<_> = numbers.chain(marked).collect();
                prop_assert_eq!(read.len(), words.len() - 2);
                for ((mark, number), word) in read.into_iter().zip(&words[2..]) {
                    let value = word.strip_prefix(mark.as_bytes()).and_then(digits);
                    prop_assert_eq!(value, Some(number.into()));
                }
            }
        }
    }
}
