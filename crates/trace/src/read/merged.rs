//! Finds each rank's lines in files that hold several ranks.
//!
//! A plain file whose ranks come one after another is replayed where it lies. Anything else is
//! copied to a spool, so that no order of lines makes the replay hold them in memory.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use mpirage_base::{Diagnostic, Location, Result, limits};
use rustc_hash::FxHashMap;

use super::fields::{Fields, Word, digits};
use super::input::{Input, unreadable};
use super::native::Frame;
use super::text::{Backing, Part, Text};
use crate::spool::Spool;
use crate::write::Words;

/// `first` is open on the first of `files`. Gives the frame if the trace is one of ours.
pub fn read(files: &[PathBuf], first: Input<'_>) -> Result<(Text, Option<Frame>)> {
    let mut first = first;
    if files.len() == 1 && first.seekable {
        let mut index = Index::default();
        if index.scan(0, &mut first)? {
            let file = File::open(first.path);
            let file = file.map_err(|error| unreadable(Location::file(first.path), &error))?;
            return index.into_text(files, Backing::Shared(file));
        }
        first = Input::open(&files[0])?;
    }
    let mut index = Index { spool: Some(Spool::new(&std::env::temp_dir())), ..Index::default() };
    index.scan(0, &mut first)?;
    for (path, file) in files.iter().zip(0..).skip(1) {
        index.scan(file, &mut Input::open(path)?)?;
    }
    let spool = index.spool.take().expect("it was set above");
    index.into_text(files, Backing::Spool(spool))
}

pub fn empty(location: Location) -> Diagnostic {
    Diagnostic::at(location, "this file holds no action").help("record or copy the trace again")
}

#[cold]
fn no_room(error: &io::Error) -> Diagnostic {
    Diagnostic::io(&std::env::temp_dir(), "sort the trace's lines by rank here", error)
        .help("set TMPDIR to a folder with room for the uncompressed trace")
}

#[derive(Default)]
struct Index {
    /// With their ranks, in the order in which they appear.
    parts: Vec<(u32, Part)>,
    by_rank: FxHashMap<u32, u32>,
    spool: Option<Spool>,
    frame: Option<Frame>,
}

impl Index {
    /// False if there is no spool and it takes one.
    fn scan(&mut self, file: u32, input: &mut Input<'_>) -> Result<bool> {
        let Some(first) = input.peek()? else { return Err(empty(Location::file(input.path))) };
        if Frame::opens(&first) && file == 0 {
            self.frame = Some(Frame::default());
        }
        let path = input.path;
        // The rank of the line before, and its part.
        let mut current = None;
        let mut text = Vec::new();
        loop {
            let (offset, number) = (input.offset(), input.line + 1);
            let located = |error: Diagnostic| error.or_at(Location::line(path, number));
            let Some(line) = input.next_line()? else { break };
            let mut fields = Fields(line);
            let Some(first) = fields.next() else { continue };
            let Some(rank) = self.rank_of(first, fields).map_err(located)? else {
                current = None;
                continue;
            };
            let part = match current {
                Some((current_rank, part)) if current_rank == rank => part,
                _ if self.spool.is_none() && self.by_rank.contains_key(&rank) => return Ok(false),
                _ => self.part_of(rank, file, number, offset).map_err(located)?,
            };
            current = Some((rank, part));
            text.clear();
            if let Some(spool) = &mut self.spool {
                text.number(number).extend_from_slice(fields.0);
                text.extend((!input.is_unterminated()).then_some(b'\n'));
                spool.append(part, &text).map_err(|error| no_room(&error))?;
            } else {
                input.skip_some(text.number(rank).text(" "));
            }
            self.parts[part].1.rest.end = input.offset();
        }
        let ended = self.frame.as_ref().map_or(Ok(()), Frame::check_end);
        ended.map(|()| true).map_err(|error| error.or_at(input.location()))
    }

    /// `None` for a line of the frame.
    #[inline]
    fn rank_of(&mut self, first: &[u8], rest: Fields<'_>) -> Result<Option<u32>> {
        let word = Word { text: first, what: "rank" };
        match (digits(first), &mut self.frame) {
            (Some(_), Some(frame)) => word.below(frame.ranks_so_far()?).map(Some),
            (None, Some(frame)) => frame.read(first, rest).map(|()| None),
            (Some(rank), None) if rank < u64::from(limits::RANKS) => Ok(Some(rank as u32)),
            (Some(_), None) => {
                Err(word.wrong("is past the limit", format!("at most {} ranks", limits::RANKS)))
            }
            (None, None) => Err(word.wrong(
                "is not a rank's number",
                "start each line with its rank, as in `0 compute 1e6`",
            )),
        }
    }

    fn part_of(&mut self, rank: u32, file: u32, line: u64, offset: u64) -> Result<usize> {
        let fresh = self.parts.len() as u32;
        let stream = *self.by_rank.entry(rank).or_insert(fresh);
        if stream == fresh {
            let (lines_before, rest) = (line - 1, offset..offset);
            self.parts.push((rank, Part { file, stream, lines_before, rest, ..Part::default() }));
            self.spool.iter_mut().for_each(|spool| spool.grow_to(self.parts.len()));
        } else if self.parts[stream as usize].1.file != file {
            return Err(Diagnostic::new(format!("rank {rank} has lines in an earlier file too"))
                .help("list each rank's file once"));
        }
        Ok(stream as usize)
    }

    fn into_text(mut self, files: &[PathBuf], backing: Backing) -> Result<(Text, Option<Frame>)> {
        self.parts.sort_unstable_by_key(|(rank, _)| *rank);
        let last = self.parts.last().map_or(0, |(rank, _)| rank + 1);
        let ranks = self.frame.as_ref().map_or(last, Frame::ranks);
        if let Some(missing) = (0..ranks).find(|rank| !self.by_rank.contains_key(rank)) {
            let cause = format!("rank {missing} has no line, though the trace has {ranks} ranks");
            let location = match self.parts.get(missing as usize) {
                Some((_, next)) => {
                    Location::line(&files[next.file as usize], next.lines_before + 1)
                }
                None => Location::file(&files[0]),
            };
            return Err(Diagnostic::at(location, cause)
                .help("number the ranks from 0, and check that no file is missing"));
        }
        let parts = self.parts.into_iter().map(|(_, part)| part).collect();
        Ok((Text { files: files.to_vec(), parts, backing }, self.frame))
    }
}
