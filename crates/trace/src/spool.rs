//! Many streams of bytes that grow side by side, in one temporary file.
//!
//! Invariant: each stream holds one page in memory, however long it is. A page's place in the file
//! is fixed when the page is begun, so that the page before can name it and gaps can be filled
//! later. The file is made only when a first page is full.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const SMALLEST_PAGE: usize = 256;
/// A page on disk ends with the next one's [`Page`].
const LINK_BYTES: usize = size_of::<u64>();

/// How much text to buffer for each of so many ranks: enough to make system calls rare, but a
/// total that grows only as the square root of the ranks.
pub fn page_bytes(ranks: usize) -> usize {
    ((1 << 17) / ranks.max(1).isqrt()).next_power_of_two().clamp(SMALLEST_PAGE, 1 << 16)
}

/// An offset in the file, with the logarithm of the page's size in its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Page(u64);

impl Page {
    /// Every real page has a size.
    const NONE: Self = Self(0);

    fn offset(self) -> u64 {
        self.0 & !(SMALLEST_PAGE as u64 - 1)
    }

    fn capacity(self) -> usize {
        (1 << (self.0 - self.offset())) - LINK_BYTES
    }
}

/// Zero bytes in a stream, which [`Spool::fill_gap`] can overwrite.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gap(u64);

struct Stream {
    first: Page,
    last: Page,
    /// The content of `last`.
    bytes: Vec<u8>,
}

pub struct Spool {
    folder: PathBuf,
    file: Option<File>,
    allocated: u64,
    streams: Vec<Stream>,
    scale: usize,
}

impl Spool {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), file: None, allocated: 0, streams: Vec::new(), scale: 1 }
    }

    /// With pages up to so many times as large.
    pub fn scaled(self, scale: usize) -> Self {
        Self { scale, ..self }
    }

    /// Adds streams until there are `count`.
    pub fn grow_to(&mut self, count: usize) {
        while self.streams.len() < count {
            let page = self.allocate(count);
            self.streams.push(Stream { first: page, last: page, bytes: Vec::new() });
        }
    }

    fn allocate(&mut self, streams: usize) -> Page {
        let size = page_bytes(streams / self.scale.pow(2));
        let page = Page(self.allocated | u64::from(size.ilog2()));
        self.allocated += size as u64;
        page
    }

    fn room(&self, stream: usize) -> usize {
        let stream = &self.streams[stream];
        stream.last.capacity() - stream.bytes.len()
    }

    pub fn is_empty(&self, stream: usize) -> bool {
        let Stream { first, last, bytes } = &self.streams[stream];
        first == last && bytes.is_empty()
    }

    #[inline]
    pub fn append(&mut self, stream: usize, mut bytes: &[u8]) -> io::Result<()> {
        while let Some((fitting, rest)) = bytes.split_at_checked(self.room(stream)) {
            self.streams[stream].bytes.extend_from_slice(fitting);
            self.turn_page(stream)?;
            bytes = rest;
        }
        let Stream { last, bytes: page, .. } = &mut self.streams[stream];
        if page.len() + bytes.len() > page.capacity().max(SMALLEST_PAGE) {
            // A stream that has come this far is likely to fill its page.
            page.reserve_exact(last.capacity() + LINK_BYTES - page.len());
        }
        page.extend_from_slice(bytes);
        Ok(())
    }

    /// Appends at least `len` zeros, the last `len` of which lie in one page.
    pub fn leave_gap(&mut self, stream: usize, len: usize) -> io::Result<Gap> {
        let zeros = [0; SMALLEST_PAGE];
        if self.room(stream) < len {
            self.append(stream, &zeros[..self.room(stream)])?;
        }
        let Stream { last, bytes, .. } = &self.streams[stream];
        let gap = Gap(last.offset() + bytes.len() as u64);
        self.append(stream, &zeros[..len])?;
        Ok(gap)
    }

    pub fn fill_gap(&mut self, stream: usize, gap: Gap, content: &[u8]) -> io::Result<()> {
        let Stream { last, bytes, .. } = &mut self.streams[stream];
        match gap.0.checked_sub(last.offset()) {
            Some(start) => bytes[start as usize..][..content.len()].copy_from_slice(content),
            None => self.written_file().write_all_at(content, gap.0)?,
        }
        Ok(())
    }

    fn turn_page(&mut self, stream: usize) -> io::Result<()> {
        let next = self.allocate(self.streams.len());
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let Stream { last, bytes, .. } = &mut self.streams[stream];
        bytes.extend_from_slice(&next.0.to_le_bytes());
        let written = file.write_all_at(bytes, last.offset());
        bytes.clear();
        *last = next;
        written
    }

    fn written_file(&self) -> &File {
        self.file.as_ref().expect("a page has been turned")
    }

    /// Where [`Self::read`] starts.
    pub fn start(&self, stream: usize) -> u64 {
        self.streams[stream].first.0
    }

    /// Appends the page at `position` to `into` and moves on. False after the last page.
    pub fn read(&self, stream: usize, position: &mut u64, into: &mut Vec<u8>) -> io::Result<bool> {
        let (page, stream) = (Page(*position), &self.streams[stream]);
        if page == Page::NONE {
            return Ok(false);
        }
        if page == stream.last {
            into.extend_from_slice(&stream.bytes);
            *position = Page::NONE.0;
            return Ok(true);
        }
        let (start, end) = (into.len(), into.len() + page.capacity());
        into.resize(end + LINK_BYTES, 0);
        self.written_file().read_exact_at(&mut into[start..], page.offset())?;
        *position = u64::from_le_bytes(*into.last_chunk().expect("the link was just read"));
        into.truncate(end);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_streams_come_back_whole_with_their_gaps_filled() {
        let mut spool = Spool::new(&std::env::temp_dir());
        spool.grow_to(3);
        let mut expected = [Vec::new(), Vec::new(), Vec::new()];
        let mut gaps = Vec::new();
        for step in 0..30_000 {
            let stream = step * step % 7 % 3;
            let text = format!("{step},").repeat(step % 5);
            spool.append(stream, text.as_bytes()).unwrap();
            gaps.push((stream, spool.leave_gap(stream, 9).unwrap()));
            expected[stream].extend(text.bytes().chain(*b"filled"));
        }
        for (stream, gap) in gaps {
            spool.fill_gap(stream, gap, b"filled").unwrap();
        }
        for (stream, expected) in expected.iter().enumerate() {
            let (mut position, mut bytes) = (spool.start(stream), Vec::new());
            while spool.read(stream, &mut position, &mut bytes).unwrap() {}
            bytes.retain(|&byte| byte != 0);
            assert!(bytes == *expected);
        }
    }
}
