//! The words of one line, and the numbers in them.

use mpirage_base::{Bytes, Diagnostic, Result};
use mpirage_mpi::Tag;

/// The largest size of a message. Sums of many stay far from overflow.
const LARGEST_SIZE: u64 = 1 << 60;

/// A user's text, cut short and with control characters escaped, for a message.
pub fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 200;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    let mut quoted = String::from('`');
    for letter in shown.chars() {
        match letter.is_control() {
            true => quoted.extend(letter.escape_default()),
            false => quoted.push(letter),
        }
    }
    quoted + if text.len() > SHOWN { "…`" } else { "`" }
}

/// Words are parted by spaces and tabs. One that starts with `#` ends the line.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'a>(pub &'a [u8]);

#[inline]
fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = &self.0[self.0.iter().position(|&byte| !is_blank(byte))?..];
        if text[0] == b'#' {
            return None;
        }
        let len = text.iter().position(|&byte| is_blank(byte)).unwrap_or(text.len());
        let word;
        (word, self.0) = text.split_at(len);
        Some(word)
    }
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn required(&mut self, what: &'static str) -> Result<Word<'a>> {
        self.optional(what).ok_or_else(|| missing(what))
    }

    #[inline]
    pub fn optional(&mut self, what: &'static str) -> Option<Word<'a>> {
        self.next().map(|text| Word { text, what })
    }
}

#[cold]
fn missing(what: &str) -> Diagnostic {
    Diagnostic::new(format!("this line ends before its {what}"))
        .help("complete the line; if the file was cut short, record or copy it again")
}

/// One field, with what messages call it.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a [u8],
    pub what: &'static str,
}

/// The value of a short word of nothing but digits.
#[inline]
pub fn digits(text: &[u8]) -> Option<u64> {
    if text.is_empty() || text.len() > 19 {
        return None;
    }
    text.iter().try_fold(0, |value, byte| {
        let digit = byte.wrapping_sub(b'0');
        (digit < 10).then(|| value * 10 + u64::from(digit))
    })
}

impl<'a> Word<'a> {
    #[cold]
    pub fn wrong(self, complaint: &str, help: impl Into<String>) -> Diagnostic {
        Diagnostic::new(format!("the {} {} {complaint}", self.what, quoted(self.text))).help(help)
    }

    pub fn is(self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword.as_bytes())
    }

    pub fn split_once(self, separator: u8) -> Option<(Self, Self)> {
        let at = self.text.iter().position(|&byte| byte == separator)?;
        Some((Self { text: &self.text[..at], ..self }, Self { text: &self.text[at + 1..], ..self }))
    }

    /// Its comma-separated items.
    pub fn items(self) -> impl Iterator<Item = Word<'a>> {
        let items = (!self.text.is_empty()).then(|| self.text.split(|&byte| byte == b','));
        items.into_iter().flatten().map(move |text| Self { text, ..self })
    }

    fn number(self) -> Result<f64> {
        match fast_float2::parse::<f64, _>(self.text) {
            Ok(value) if value.is_finite() => Ok(value),
            Ok(_) => Err(self.wrong("is not finite", "write an ordinary number")),
            Err(_) => Err(self.wrong("is not a number", "write it as in `1500`, `0.25` or `1e6`")),
        }
    }

    /// A finite number that is not negative.
    #[inline]
    pub fn amount(self) -> Result<f64> {
        match self.number()? {
            value if value < 0.0 => Err(self.wrong("is negative", "write 0 or more")),
            value => Ok(value.abs()),
        }
    }

    /// An amount without its fraction. It saturates.
    #[inline]
    pub fn count(self) -> Result<u64> {
        digits(self.text).map_or_else(|| self.amount().map(|amount| amount as u64), Ok)
    }

    /// The size of so many elements.
    #[inline]
    pub fn size(self, element: Bytes) -> Result<Bytes> {
        match element * self.count()? {
            size if size.0 <= LARGEST_SIZE => Ok(size),
            _ => Err(self.wrong("is too large", "a message holds at most 2^60 bytes")),
        }
    }

    #[inline]
    pub fn integer(self) -> Result<i64> {
        if let Some(value) = digits(self.text) {
            return Ok(i64::try_from(value).unwrap_or(i64::MAX));
        }
        match self.number()? {
            value if value.fract() == 0.0 => Ok(value as i64),
            _ => Err(self.wrong("is not a whole number", "check the order of the fields")),
        }
    }

    /// A whole number from 0 to `end - 1`.
    #[inline]
    pub fn below(self, end: u32) -> Result<u32> {
        match u32::try_from(self.integer()?) {
            Ok(value) if value < end => Ok(value),
            _ => Err(self.out_of_range(end)),
        }
    }

    #[cold]
    pub fn out_of_range(self, end: u32) -> Diagnostic {
        self.wrong("is out of range", format!("it must be from 0 to {}", end.saturating_sub(1)))
    }

    #[inline]
    pub fn tag(self) -> Result<Tag> {
        self.below(1 << 31).map(Tag)
    }
}
