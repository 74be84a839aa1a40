//! Reads a user's text file, within the limits on size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use mpirage_base::limits::{PLATFORM_BYTES, PLATFORM_PIPE_BYTES};
use mpirage_base::{Diagnostic, Location, Result};

/// `kind` names the file in messages, as in "hostfile".
pub fn read(path: &Path, kind: &str) -> Result<String> {
    let failed = |error| Diagnostic::io(path, &format!("read this {kind}"), &error);
    let file = File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    let limit = if metadata.is_file() { PLATFORM_BYTES } else { PLATFORM_PIPE_BYTES };
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit {
        let cause = format!("this {kind} is larger than the limit of {} MiB", limit >> 20);
        return Err(Diagnostic::at(Location::file(path), cause)
            .help(format!("check that this file is really a {kind}")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The lines that hold more than blanks, trimmed, with their numbers. A lone CR ends a line too.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// The start of a user's text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LETTERS: usize = 80;
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let cut = text.chars().nth(LETTERS).map(|_| '…');
    text.chars().take(LETTERS).map(printable).chain(cut).collect()
}
