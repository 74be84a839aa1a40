//! The bytes of one output, on their way to its file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use mpirage_base::{Diagnostic, Result};

const BUFFER_BYTES: usize = 1 << 16;
const ZSTD_LEVEL: i32 = 1;

enum Encoder {
    Plain(Box<dyn Write>),
    Gzip(GzEncoder<Box<dyn Write>>),
    Zstd(zstd::Encoder<'static, Box<dyn Write>>),
}

impl Encoder {
    fn new(file: Box<dyn Write>, name: &Path) -> io::Result<Self> {
        let ends_in = |ending| name.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        Ok(if ends_in("gz") {
            Self::Gzip(GzEncoder::new(file, Compression::fast()))
        } else if ends_in("zst") || ends_in("zstd") {
            let mut encoder = zstd::Encoder::new(file, ZSTD_LEVEL)?;
            encoder.include_checksum(true)?;
            Self::Zstd(encoder)
        } else {
            Self::Plain(file)
        })
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.write_all(bytes),
            Self::Gzip(encoder) => encoder.write_all(bytes),
            Self::Zstd(encoder) => encoder.write_all(bytes),
        }
    }

    fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.flush(),
            Self::Gzip(encoder) => encoder.try_finish(),
            Self::Zstd(encoder) => encoder.do_finish(),
        }
    }
}

/// Buffers, and compresses if the name ends in `.gz` or `.zst`.
pub struct Sink {
    pub(crate) name: PathBuf,
    /// Where temporary files go.
    pub(crate) scratch: PathBuf,
    buffer: Vec<u8>,
    encoder: io::Result<Encoder>,
}

impl Sink {
    pub fn new(file: Box<dyn Write>, name: &Path, scratch: &Path) -> Self {
        let (buffer, encoder) = (Vec::new(), Encoder::new(file, name));
        Self { name: name.into(), scratch: scratch.into(), buffer, encoder }
    }

    /// The bytes to append to. What they hold already is not the caller's.
    #[inline]
    pub(crate) fn buffer(&mut self) -> &mut Vec<u8> {
        if self.buffer.len() >= BUFFER_BYTES {
            self.drain();
        }
        &mut self.buffer
    }

    fn drain(&mut self) {
        if let Ok(encoder) = &mut self.encoder {
            let written = encoder.write_all(&self.buffer);
            self.check(written);
        }
        self.buffer.clear();
    }

    /// Keeps the first error, after which nothing is written.
    pub(crate) fn check(&mut self, result: io::Result<()>) {
        if let (Ok(_), Err(error)) = (&self.encoder, result) {
            self.encoder = Err(error);
        }
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.drain();
        let finished = self.encoder.as_mut().map_or(Ok(()), Encoder::finish);
        self.check(finished);
        let failure = self.encoder.as_ref().err();
        failure.map_or(Ok(()), |error| Err(Diagnostic::io(&self.name, "write this output", error)))
    }
}
