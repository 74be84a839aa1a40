//! Starts a program under our library.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use mpirage_base::{Diagnostic, Result};
use mpirage_simulation::Job;

pub fn run(_: &Job, program: &OsStr, _: &[OsString]) -> Result<Infallible> {
    crate::toolchain::library_folder()?;
    Err(Diagnostic::new(format!("cannot host `{}` yet", program.display())))
}

pub fn find_program(_: &OsStr) -> Result<PathBuf> {
    Err(Diagnostic::new("cannot find programs yet"))
}
