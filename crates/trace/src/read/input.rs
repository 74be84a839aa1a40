//! One pass over a file, which may be compressed or a pipe.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use mpirage_base::{Diagnostic, Location, Result};

use super::fields::Fields;
use super::lines::{Lines, Supply};

const READ_BYTES: usize = 1 << 16;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// Without a byte order mark. Files that were joined have one inside.
#[inline]
pub fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

pub fn is_compressed(head: &[u8]) -> bool {
    head.starts_with(GZIP_MAGIC) || head.starts_with(ZSTD_MAGIC)
}

/// Up to `len` bytes.
pub fn read_head(file: &File, len: usize) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(len);
    file.take(len as u64).read_to_end(&mut head)?;
    Ok(head)
}

pub fn unreadable(location: Location, error: &io::Error) -> Diagnostic {
    let diagnostic = Diagnostic::at(location, format!("cannot read this trace: {error}"));
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            diagnostic.help("it was cut short: record or copy it again")
        }
        io::ErrorKind::InvalidData => diagnostic.help("check that this file is a trace"),
        _ => diagnostic,
    }
}

struct Counted {
    reader: Box<dyn Read>,
    supplied: u64,
}

impl Supply for Counted {
    fn supply(&mut self, into: &mut Vec<u8>, wanted: usize) -> io::Result<bool> {
        let wanted = wanted.max(READ_BYTES);
        into.reserve_exact(wanted);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(into)?;
        self.supplied += read as u64;
        Ok(read > 0)
    }
}

pub struct Input<'a> {
    pub path: &'a Path,
    /// It can be read again at any offset.
    pub seekable: bool,
    /// Of the line that was returned last.
    pub line: u64,
    lines: Lines<'static>,
    source: Counted,
}

impl<'a> Input<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let input =
            Self::try_open(path).map_err(|error| unreadable(Location::file(path), &error))?;
        input.ok_or_else(|| {
            Diagnostic::at(Location::file(path), "this file is in UTF-16").help("save it as UTF-8")
        })
    }

    fn try_open(path: &'a Path) -> io::Result<Option<Self>> {
        let file = File::open(path)?;
        let head = read_head(&file, ZSTD_MAGIC.len())?;
        let seekable = file.metadata()?.is_file() && !is_compressed(&head);
        let whole = Cursor::new(head.clone()).chain(file);
        let reader: Box<dyn Read> = match head.as_slice() {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Ok(None),
            ZSTD_MAGIC => Box::new(zstd::Decoder::new(whole)?),
            _ if is_compressed(&head) => Box::new(flate2::read::MultiGzDecoder::new(whole)),
            _ => Box::new(whole),
        };
        let (lines, source) = (Lines::new(Cow::default(), true), Counted { reader, supplied: 0 });
        Ok(Some(Self { path, seekable, line: 0, lines, source }))
    }

    #[inline]
    pub fn next_line(&mut self) -> Result<Option<&[u8]>> {
        match self.lines.next(&mut self.source) {
            Ok(Some(line)) => {
                self.line += 1;
                Ok(Some(without_bom(self.lines.get(line))))
            }
            Ok(None) => Ok(None),
            Err(error) => Err(unreadable(Location::line(self.path, self.line + 1), &error)),
        }
    }

    /// The next line that is neither blank nor a comment. It will be returned again.
    pub fn peek(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            self.lines.set_mark();
            let line = self.next_line()?.map(<[u8]>::to_vec);
            if line.as_deref().is_none_or(|line| Fields(line).next().is_some()) {
                self.lines.return_to_mark();
                self.line -= u64::from(line.is_some());
                return Ok(line);
            }
        }
    }

    /// Skips some of the next lines, if they start with `prefix`.
    pub fn skip_some(&mut self, prefix: &[u8]) {
        self.line += self.lines.skip_all(prefix);
    }

    /// Of the next line.
    pub fn offset(&self) -> u64 {
        self.source.supplied - self.lines.unread() as u64
    }

    /// Whether the line that was returned last ran into the end of the file.
    pub fn is_unterminated(&self) -> bool {
        self.lines.unterminated
    }

    pub fn location(&self) -> Location {
        Location::line(self.path, self.line)
    }
}
