//! Text that cannot be written yet: it comes in another order, or has gaps that the future fills.

use std::io;
use std::path::Path;

use super::Sink;
use crate::spool::{Gap, Spool};

/// The detour through the spool's file is a quarter of the cost of a trace, so a short one is spared it.
const PAGE_SCALE: usize = 4;

pub struct Draft {
    spool: Spool,
    /// The first. Nothing is kept after it.
    error: Option<io::Error>,
    page: Vec<u8>,
}

impl Draft {
    pub fn new(folder: &Path, streams: usize) -> Self {
        let mut spool = Spool::new(folder).scaled(PAGE_SCALE);
        spool.grow_to(streams);
        Self { spool, error: None, page: Vec::new() }
    }

    #[inline(always)]
    fn attempt<T>(&mut self, change: impl FnOnce(&mut Spool) -> io::Result<T>) -> Option<T> {
        if self.error.is_some() {
            return None;
        }
        change(&mut self.spool).map_err(|error| self.error = Some(error)).ok()
    }

    pub fn is_empty(&self, stream: usize) -> bool {
        self.spool.is_empty(stream)
    }

    /// `text` holds no zero byte.
    #[inline]
    pub fn append(&mut self, stream: usize, text: &[u8]) {
        self.attempt(|spool| spool.append(stream, text));
    }

    /// What is not filled of it will be left out.
    #[inline]
    pub fn leave_gap(&mut self, stream: usize, len: usize) -> Gap {
        self.attempt(|spool| spool.leave_gap(stream, len)).unwrap_or_default()
    }

    #[inline]
    pub fn fill_gap(&mut self, stream: usize, gap: Gap, text: &[u8]) {
        self.attempt(|spool| spool.fill_gap(stream, gap, text));
    }

    pub fn copy_to(&mut self, stream: usize, sink: &mut Sink) {
        let copied = self.copy(stream, |text| {
            sink.buffer().extend_from_slice(text);
            Ok(())
        });
        sink.check(copied);
    }

    /// Gives a stream's text, piece by piece.
    pub fn copy(
        &mut self,
        stream: usize,
        mut write: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.error.take().map_or(Ok(()), Err)?;
        let mut position = self.spool.start(stream);
        loop {
            self.page.clear();
            if !self.spool.read(stream, &mut position, &mut self.page)? {
                return Ok(());
            }
            close_gaps(&mut self.page);
            write(&self.page)?;
        }
    }
}

fn close_gaps(text: &mut Vec<u8>) {
    let Some(mut kept) = memchr::memchr(0, text) else { return };
    let mut next = kept;
    while let Some(gap) = text[next..].iter().position(|&byte| byte != 0) {
        let start = next + gap;
        next = memchr::memchr(0, &text[start..]).map_or(text.len(), |len| start + len);
        text.copy_within(start..next, kept);
        kept += next - start;
    }
    text.truncate(kept);
}
