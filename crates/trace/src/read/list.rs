//! SimGrid's list files, which name the files that hold the actions.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mpirage_base::{Diagnostic, Location, Result, limits};

use super::fields::{Fields, digits, quoted};
use super::input::{Input, is_compressed, read_head, unreadable, without_bom};
use super::text::{Backing, Part, Text};
use crate::spool::page_bytes;

/// What SimGrid puts in the names of the ranks' files.
const RANK_MARK: &str = "_rank-";

pub enum Listed {
    /// Plain files, one for each rank.
    ByRank(Text),
    /// Files that have to be read through to know what they hold.
    Other(Vec<PathBuf>),
}

struct Entry {
    name: PathBuf,
    line: u64,
}

pub fn read(input: &mut Input<'_>) -> Result<Listed> {
    let entries = entries(input)?;
    let has_mark = |entry: &Entry| entry.name.to_string_lossy().contains(RANK_MARK);
    let is_simgrids = entries.iter().rev().any(has_mark);
    let page = page_bytes(entries.len());
    let (mut files, mut parts) = (Vec::new(), Vec::new());
    for entry in &entries {
        let (path, file) = find(input.path, entry)?;
        let head = read_head(&file, page);
        let head = head.map_err(|error| unreadable(Location::file(&path), &error))?;
        // `-trace-grouped` also lists an empty file for each zone, host and link.
        if head.is_empty() && !has_mark(entry) && is_simgrids {
            continue;
        }
        let rest = if head.len() < page { 0..0 } else { page as u64..u64::MAX };
        parts.push(Part { file: files.len() as u32, head: head.into(), rest, ..Part::default() });
        files.push(path);
    }
    parts.sort_by_cached_key(first_rank);
    let by_rank = parts.iter().zip(0..).all(|(part, rank)| first_rank(part) == Some(rank));
    if by_rank && parts.len() > 1 {
        return Ok(Listed::ByRank(Text { files, parts, backing: Backing::Files }));
    }
    // SimGrid also takes a merged file that is listed once for each rank.
    files.dedup();
    Ok(Listed::Other(files))
}

fn entries(input: &mut Input<'_>) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while let Some(line) = input.next_line()? {
        if Fields(line).next().is_none() {
            continue;
        }
        let name = OsStr::from_bytes(line.trim_ascii()).into();
        let entry = Entry { name, line: input.line };
        if entries.is_empty() {
            // A large file that is no list at all fails here, before it costs memory.
            find(input.path, &entry)?;
        }
        if entries.len() == limits::RANKS as usize {
            let cause = format!("this list has more than {} files", limits::RANKS);
            return Err(Diagnostic::at(input.location(), cause).help("that is the limit on ranks"));
        }
        entries.push(entry);
    }
    Ok(entries)
}

/// SimGrid's paths start at the folder that it ran in, which a list does not record. So look
/// beside the list, in the working directory, and then beside the list for each tail of the path.
fn find(list: &Path, entry: &Entry) -> Result<(PathBuf, File)> {
    let folder = list.parent().unwrap_or(Path::new(""));
    let tails = (1..entry.name.iter().count())
        .map(|skipped| folder.join(entry.name.iter().skip(skipped).collect::<PathBuf>()));
    let location = || Location::line(list, entry.line);
    let name = || quoted(entry.name.as_os_str().as_bytes());
    let working = std::iter::once_with(|| entry.name.clone());
    for path in [folder.join(&entry.name)].into_iter().chain(working).chain(tails) {
        match File::open(&path) {
            Ok(file) => return Ok((path, file)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                return Err(Diagnostic::at(location(), format!("cannot read {}: {error}", name())));
            }
        }
    }
    let cause = format!("there is no file {}, beside this list or in the current folder", name());
    Err(Diagnostic::at(location(), cause)
        .help("a trace lists one action file on each line, or holds lines such as `0 compute 1e6`"))
}

fn first_rank(part: &Part) -> Option<u64> {
    if is_compressed(&part.head) {
        return None;
    }
    let mut lines = without_bom(&part.head).split(|byte| b"\r\n".contains(byte));
    let mut fields = lines.find(|line| Fields(line).next().is_some()).map(Fields)?;
    // The head may end in the middle of the number.
    fields.next().and_then(digits).filter(|_| fields.next().is_some())
}
