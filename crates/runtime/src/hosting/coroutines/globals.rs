//! Gives each coroutine its own global and thread-local variables, by swapping them.

use std::ffi::CStr;
use std::ops::Range;

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::WorldRank;
use rustix::mm::Advice;

use crate::hosting::choice::plain_name;
use crate::hosting::image::{self, Executable};
use crate::hosting::interpose::streams;
use crate::hosting::memory::Mapping;

const WORD: usize = size_of::<usize>();
const GETOPT: &[&str] = &["getopt", "getopt_long", "getopt_long_only", "__posix_getopt"];

/// Variables of the C and C++ libraries that are swapped too, with their sizes, if the program
/// imports them or one of these functions.
const BORROWED: [(&CStr, usize, &[&str]); 11] = [
    (c"stdin", WORD, &["scanf", "vscanf", "getchar"]),
    (c"stdout", WORD, &[]),
    (c"stderr", WORD, &[]),
    (c"optarg", WORD, GETOPT),
    (c"optind", 4, GETOPT),
    (c"opterr", 4, GETOPT),
    (c"optopt", 4, GETOPT),
    (c"_ZSt3cin", 35 * WORD, &[]),
    (c"_ZSt4cout", 34 * WORD, &[]),
    (c"_ZSt4cerr", 34 * WORD, &[]),
    (c"_ZSt4clog", 34 * WORD, &[]),
];

pub struct Globals {
    regions: Vec<Range<usize>>,
    /// Of one copy of them all.
    size: usize,
    /// The values that a rank starts with, then those of each rank.
    copies: Mapping,
}

impl Globals {
    /// The bytes that the program itself defines.
    pub fn own_size(executable: &Executable) -> usize {
        own_regions(executable).iter().map(Range::len).sum()
    }

    pub fn new(executable: &Executable, ranks: u32) -> Result<Self> {
        let mut regions = own_regions(executable);
        regions.extend(borrowed_regions(executable));
        let regions = merged(regions);
        let size = regions.iter().map(Range::len).sum::<usize>().next_multiple_of(64);
        let copies =
            Mapping::private(size.saturating_mul(ranks as usize + 1)).map_err(|error| {
                Diagnostic::new(format!("cannot map the ranks' global variables: {error}"))
            })?;
        if copies.len() >= 1 << 20 {
            copies.advise(Advice::LinuxHugepage);
        }
        let globals = Self { regions, size, copies };
        globals.save(0);
        Ok(globals)
    }

    #[inline]
    pub fn put_away(&self, rank: WorldRank) {
        self.save(rank.index() + 1);
    }

    /// `None` is a rank that has yet to start.
    #[inline]
    pub fn bring_back(&self, rank: Option<WorldRank>) {
        for (place, copy, length) in self.pieces(rank.map_or(0, |rank| rank.index() + 1)) {
            // SAFETY: both are writable for this length, and no rank is running.
            unsafe { place.copy_from_nonoverlapping(copy, length) };
        }
    }

    #[inline]
    fn save(&self, index: usize) {
        for (place, copy, length) in self.pieces(index) {
            // SAFETY: as in `bring_back`.
            unsafe { copy.copy_from_nonoverlapping(place, length) };
        }
    }

    #[inline]
    fn pieces(&self, index: usize) -> impl Iterator<Item = (*mut u8, *mut u8, usize)> {
        let first = self.copies.as_ptr().wrapping_add(index * self.size);
        self.regions.iter().scan(first, |next, region| {
            let copy = std::mem::replace(next, next.wrapping_add(region.len()));
            Some((region.start as *mut u8, copy, region.len()))
        })
    }
}

/// What the loader fills is the same for all ranks, and a library's variable that was copied into
/// the executable is still the library's.
fn own_regions(executable: &Executable) -> Vec<Range<usize>> {
    let loaded = &executable.loaded;
    let copies = executable.imports.iter().filter(|import| import.is_copy);
    let holes = loaded
        .segments(libc::PT_GNU_RELRO, 0)
        .chain([".dynamic", ".got", ".got.plt"].map(|name| executable.section(name)))
        .chain(copies.map(|import| import.place.clone()));
    let writable = loaded.segments(libc::PT_LOAD, libc::PF_W).collect();
    let mut regions = holes.fold(writable, |regions: Vec<_>, hole| without(&regions, &hole));
    regions.extend(loaded.thread_locals());
    regions
}

fn borrowed_regions(executable: &Executable) -> Vec<Range<usize>> {
    let is_used = |&&(name, _, users): &&(&CStr, usize, &[&str])| {
        let mut imports = executable.imports.iter().map(|import| plain_name(import.name));
        imports.any(|import| import.as_bytes() == name.to_bytes() || users.contains(&import))
    };
    let used = BORROWED.iter().filter(is_used);
    let variables = used.filter_map(|&(name, size, _)| Some((image::address_of(name)?, size)));
    let source = streams::source_of_cin().filter(|_| executable.imports("_ZSt3cin"));
    let variables = variables.chain(source.map(|source| (source as usize, WORD)));
    variables.map(|(start, size)| start..start + size).collect()
}

fn without(regions: &[Range<usize>], hole: &Range<usize>) -> Vec<Range<usize>> {
    let sides = |region: &Range<usize>| {
        [region.start..region.end.min(hole.start), region.start.max(hole.end)..region.end]
    };
    regions.iter().flat_map(sides).filter(|side| !side.is_empty()).collect()
}

fn merged(mut regions: Vec<Range<usize>>) -> Vec<Range<usize>> {
    regions.sort_by_key(|region| region.start);
    regions.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    regions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_splits_a_region_and_filling_it_joins_the_parts() {
        let mut parts = without(&[10..40, 50..60], &(20..30));
        assert_eq!(parts, [10..20, 30..40, 50..60]);
        assert_eq!(without(&parts, &(0..0)), parts);
        parts.push(20..30);
        assert_eq!(merged(parts), [10..40, 50..60]);
    }
}
