//! Each rank's lines, wherever they lie.
//!
//! Invariant: reading a rank costs one small buffer and no file descriptor.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use mpirage_base::{Diagnostic, Location, Result, prefetch};
use mpirage_mpi::WorldRank;

use super::fields::{Fields, digits, quoted};
use super::input::{unreadable, without_bom};
use super::lines::{Lines, Supply};
use super::plain::Plain;
use crate::spool::{Spool, page_bytes};

/// How far ahead of a line the text is loaded.
const PREFETCH_BYTES: usize = 128;

const CROWD: usize = 1 << 14;

pub struct Text {
    pub files: Vec<PathBuf>,
    /// By rank.
    pub parts: Vec<Part>,
    pub backing: Backing,
}

pub enum Backing {
    /// Each part has its file, which is opened for each read.
    Files,
    /// Each part is a stretch of this file.
    Shared(File),
    /// The parts were copied. Their lines start with their number in place of the rank.
    Spool(Spool),
}

#[derive(Default)]
pub struct Part {
    /// In [`Text::files`].
    pub file: u32,
    /// In the spool.
    pub stream: u32,
    pub lines_before: u64,
    /// Its first bytes, if they have been read already.
    pub head: Box<[u8]>,
    /// Where the other bytes are in the file.
    pub rest: Range<u64>,
}

impl Text {
    pub fn ranks(&self) -> u32 {
        self.parts.len() as u32
    }

    /// Whether ranks are so many that each had better free its lists than keep them for reuse.
    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.parts.len() >= CROWD
    }

    pub fn location(&self, rank: WorldRank, line: u64) -> Location {
        Location::line(&self.files[self.parts[rank.index()].file as usize], line)
    }

    pub fn cursor(&self, rank: WorldRank) -> Cursor<'_> {
        let part = &self.parts[rank.index()];
        let (position, goes_on) = match &self.backing {
            Backing::Spool(spool) => (spool.start(part.stream as usize), true),
            _ => (part.rest.start, !part.rest.is_empty()),
        };
        Cursor {
            lines: Lines::new(Cow::Borrowed(&part.head), goes_on),
            source: Source { text: self, rank, position },
            line: part.lines_before,
        }
    }

    /// Offers every action, rank after rank, until one gives an answer.
    pub fn find_map<T>(
        &self,
        mut answer: impl FnMut(WorldRank, Fields<'_>) -> Option<T>,
    ) -> Result<Option<T>> {
        for rank in (0..self.ranks()).map(WorldRank) {
            let mut cursor = self.cursor(rank);
            while let Some(line) = cursor.advance()? {
                if let Some(found) = answer(rank, cursor.fields(line)) {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }
}

struct Source<'a> {
    text: &'a Text,
    rank: WorldRank,
    position: u64,
}

impl Source<'_> {
    fn read(&mut self, file: &File, into: &mut Vec<u8>, wanted: usize) -> io::Result<bool> {
        let left = self.text.parts[self.rank.index()].rest.end - self.position;
        let page = page_bytes(self.text.parts.len());
        let wanted = wanted.max(page.saturating_sub(into.len())).max(page / 2);
        let (start, len) = (into.len(), (wanted as u64).min(left) as usize);
        into.reserve_exact(len);
        into.resize(start + len, 0);
        let read = file.read_at(&mut into[start..], self.position)?;
        into.truncate(start + read);
        self.position += read as u64;
        Ok(read > 0)
    }
}

impl Supply for Source<'_> {
    fn supply(&mut self, into: &mut Vec<u8>, wanted: usize) -> io::Result<bool> {
        let part = &self.text.parts[self.rank.index()];
        match &self.text.backing {
            Backing::Spool(spool) => {
                let (start, stream) = (into.len(), part.stream as usize);
                while into.len() <= start + wanted
                    && spool.read(stream, &mut self.position, into)?
                {}
                Ok(into.len() > start)
            }
            _ if self.position == part.rest.end => Ok(false),
            Backing::Shared(file) => self.read(file, into, wanted),
            Backing::Files => {
                self.read(&File::open(&self.text.files[part.file as usize])?, into, wanted)
            }
        }
    }
}

/// Goes through one rank's lines.
pub struct Cursor<'a> {
    lines: Lines<'a>,
    source: Source<'a>,
    /// The number of the current line in its file.
    pub line: u64,
}

impl Cursor<'_> {
    pub fn rank(&self) -> WorldRank {
        self.source.rank
    }

    pub fn location(&self) -> Location {
        self.source.text.location(self.rank(), self.line)
    }

    /// Whether the file ended in the middle of the current line.
    pub fn is_unterminated(&self) -> bool {
        self.lines.unterminated
    }

    /// Moves to the next action, for [`Self::fields`].
    #[inline]
    pub fn advance(&mut self) -> Result<Option<Range<usize>>> {
        loop {
            let line = match self.lines.next(&mut self.source) {
                Ok(Some(line)) => line,
                Ok(None) => return Ok(None),
                Err(error) => {
                    self.line += 1;
                    return Err(unreadable(self.location(), &error));
                }
            };
            self.line += 1;
            let mut fields = Fields(without_bom(self.lines.get(line.clone())));
            let Some(first) = fields.next() else { continue };
            match (digits(first), &self.source.text.backing) {
                (Some(number), Backing::Spool(_)) => self.line = number,
                (Some(rank), _) if rank == u64::from(self.rank().0) => {}
                _ => return Err(self.foreign(first)),
            }
            return Ok(Some(line.end - fields.0.len()..line.end));
        }
    }

    /// The next line, if it is plain and this rank's.
    #[inline]
    pub fn peek_plain<const IS_OURS: bool>(&self) -> Option<Plain> {
        let is_numbered = matches!(self.source.text.backing, Backing::Spool(_));
        self.lines.ahead().get(PREFETCH_BYTES).inspect(|&byte| prefetch(byte));
        Plain::scan::<IS_OURS>(self.lines.ahead())
            .filter(|line| line.rank == self.rank().0 || is_numbered)
    }

    #[inline]
    pub fn pass(&mut self, line: &Plain) {
        self.lines.skip(line.len);
        let is_numbered = matches!(self.source.text.backing, Backing::Spool(_));
        self.line = if is_numbered { line.rank.into() } else { self.line + 1 };
    }

    /// The action's name, and what follows it.
    #[inline]
    pub fn fields(&self, action: Range<usize>) -> Fields<'_> {
        Fields(self.lines.get(action))
    }

    /// Offers up to `limit` further actions until one gives an answer, without moving on.
    pub fn look_ahead<T>(
        &mut self,
        limit: usize,
        mut answer: impl FnMut(Fields<'_>) -> Option<T>,
    ) -> Option<T> {
        let line = self.line;
        self.lines.set_mark();
        let mut offer = || self.advance().ok()?.map(|action| answer(self.fields(action)));
        let found = (0..limit).map_while(|_| offer()).flatten().next();
        self.lines.return_to_mark();
        self.line = line;
        found
    }

    #[cold]
    fn foreign(&self, first: &[u8]) -> Diagnostic {
        let (first, rank) = (quoted(first), self.rank());
        let cause = format!("this line starts with {first}, but its file is that of rank {rank}");
        Diagnostic::at(self.location(), cause)
            .help("keep each rank's lines in its own file, or all ranks' in a single one")
    }
}
