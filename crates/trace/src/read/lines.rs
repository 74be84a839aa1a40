//! Cuts bytes that come in pieces into lines.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use mpirage_base::limits;

/// Where the bytes come from.
pub trait Supply {
    /// Appends some bytes, about `wanted` or more. False at the end.
    fn supply(&mut self, into: &mut Vec<u8>, wanted: usize) -> io::Result<bool>;
}

/// A line ends with LF, CRLF or CR.
pub struct Lines<'a> {
    buffer: Cow<'a, [u8]>,
    /// Of the next line in `buffer`.
    start: u32,
    /// Bytes from here on stay in `buffer`, to be read again.
    mark: Option<u32>,
    exhausted: bool,
    /// The last line had no end.
    pub unterminated: bool,
}

impl<'a> Lines<'a> {
    /// `head` comes before whatever is supplied, if the text goes on at all.
    pub fn new(head: Cow<'a, [u8]>, goes_on: bool) -> Self {
        Self { buffer: head, start: 0, mark: None, exhausted: !goes_on, unterminated: false }
    }

    /// The next line, for [`Self::get`].
    #[inline]
    pub fn next(&mut self, supply: &mut impl Supply) -> io::Result<Option<Range<usize>>> {
        loop {
            let start = self.start as usize;
            let rest = &self.buffer[start..];
            let (len, ending) = match memchr::memchr2(b'\n', b'\r', rest) {
                Some(len) if rest[len] == b'\n' => (len, 1),
                Some(len) if rest.get(len + 1) == Some(&b'\n') => (len, 2),
                Some(len) if len + 1 < rest.len() || self.exhausted => (len, 1),
                _ if !self.exhausted => {
                    self.refill(supply)?;
                    continue;
                }
                _ if rest.is_empty() => return Ok(None),
                _ => (rest.len(), 0),
            };
            self.unterminated = ending == 0;
            self.start += (len + ending) as u32;
            return Ok(Some(start..start + len));
        }
    }

    #[inline]
    pub fn get(&self, line: Range<usize>) -> &[u8] {
        &self.buffer[line]
    }

    /// What is at hand, from the start of the next line.
    #[inline]
    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.start as usize..]
    }

    /// Skips a whole line of [`Self::ahead`].
    #[inline]
    pub fn skip(&mut self, len: usize) {
        self.start += len as u32;
    }

    /// Skips the whole lines at hand that start with `prefix`, and counts them.
    pub fn skip_all(&mut self, prefix: &[u8]) -> u64 {
        let (text, mut len, mut count) = (self.ahead(), 0, 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', text) {
            match text[end..] {
                [b'\r', b'\n', ..] => {}
                [b'\n', ..] if text[len..end].starts_with(prefix) => {
                    (len, count) = (end + 1, count + 1)
                }
                _ => break,
            }
        }
        self.skip(len);
        count
    }

    /// The bytes that have been supplied but not yet returned.
    pub fn unread(&self) -> usize {
        self.buffer.len() - self.start as usize
    }

    pub fn set_mark(&mut self) {
        self.mark = Some(self.start);
    }

    pub fn return_to_mark(&mut self) {
        self.start = self.mark.take().unwrap_or(self.start);
    }

    #[cold]
    fn refill(&mut self, supply: &mut impl Supply) -> io::Result<()> {
        let unread = self.unread();
        if unread > limits::LINE_BYTES {
            let limit = limits::LINE_BYTES >> 20;
            let cause = format!("a line is longer than the limit of {limit} MiB");
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        let done = self.mark.unwrap_or(self.start);
        match &mut self.buffer {
            Cow::Borrowed(head) => *head = &head[done as usize..],
            Cow::Owned(buffer) => drop(buffer.drain(..done as usize)),
        }
        self.start -= done;
        self.mark = self.mark.map(|_| 0);
        // Doubling keeps the search for the end of a long line linear.
        let wanted = unread.min(limits::LINE_BYTES + 1 - unread);
        self.exhausted = !supply.supply(self.buffer.to_mut(), wanted)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Supply for std::slice::Chunks<'_, u8> {
        fn supply(&mut self, into: &mut Vec<u8>, _: usize) -> io::Result<bool> {
            Ok(self.next().inspect(|piece| into.extend(*piece)).is_some())
        }
    }

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_come() {
        let text = b"one\r\ntwo\n\nthree\rfour\r\n\r\nlast";
        for piece in 1..text.len() {
            let (mut lines, mut pieces) = (Lines::new(Cow::default(), true), text.chunks(piece));
            let mut found = Vec::new();
            while let Some(line) = lines.next(&mut pieces).unwrap() {
                found.push(String::from_utf8_lossy(lines.get(line)).into_owned());
            }
            assert_eq!(found, ["one", "two", "", "three", "four", "", "last"]);
            assert!(lines.unterminated);
        }
    }
}
