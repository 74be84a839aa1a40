//! Rank counts and MPI libraries, as users write them in options and in the values of a sweep.

use mpirage_base::{Diagnostic, Result, limits};
use mpirage_mpi::Library;

pub const LIBRARIES: [Library; 3] = [Library::Mpich, Library::Ompi, Library::Smpi];

pub struct LibraryNames {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub about: &'static str,
}

impl LibraryNames {
    pub fn of(library: Library) -> Self {
        let (name, alias, about) = match library {
            Library::Mpich => ("mpich", None, "MPICH"),
            Library::Ompi => ("ompi", Some("openmpi"), "Open MPI"),
            Library::Smpi => ("smpi", None, "SimGrid's default behaviour"),
        };
        Self { name, alias, about }
    }
}

/// Takes a name or an alias, in any letter case.
pub fn parse_library(text: &str) -> Result<Library> {
    let is_text = |name: &str| name.eq_ignore_ascii_case(text);
    let is_named = |&library: &Library| {
        let LibraryNames { name, alias, .. } = LibraryNames::of(library);
        is_text(name) || alias.is_some_and(is_text)
    };
    let unknown = || Diagnostic::new(format!("`{text}` is not mpich, ompi or smpi"));
    LIBRARIES.into_iter().find(is_named).ok_or_else(unknown)
}

/// The error is a bare cause, since each caller words the rest.
pub fn parse_ranks(text: &str) -> Result<u32, String> {
    let ranks = text.trim().parse().ok().filter(|ranks| (1..=limits::RANKS).contains(ranks));
    ranks.ok_or_else(|| format!("a rank count is a whole number from 1 to {}", limits::RANKS))
}
