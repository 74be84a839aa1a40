//! The system's compilers.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Command;

use mpirage_base::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    /// Its name, the last part of the variables that choose its compiler, and the usual compiler.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::C => ("C", "CC", "cc"),
            Self::Cxx => ("C++", "CXX", "c++"),
            Self::Fortran => ("Fortran", "FC", "gfortran"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Compiler {
    pub language: Language,
    /// The program and its first arguments, as in `ccache gcc`.
    pub words: Vec<OsString>,
}

impl Compiler {
    /// `CC` and its like are not read, since a build sets them to our own wrappers.
    pub fn new(language: Language, chosen: Option<&str>) -> Self {
        let (_, variable, usual) = language.names();
        let set = ["MPIRAGE", "MPICH"].map(|prefix| env::var(format!("{prefix}_{variable}")).ok());
        let mut choices = chosen.into_iter().chain(set.iter().flatten().map(String::as_str));
        let command = choices.find(|command| !command.trim().is_empty()).unwrap_or(usual);
        Self { language, words: command.split_whitespace().map(Into::into).collect() }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// What it prints for one option.
    pub fn ask(&self, option: impl AsRef<OsStr>) -> Result<String> {
        let output =
            self.command().arg(option).output().map_err(|error| self.not_started(&error))?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }

    pub fn not_started(&self, error: &io::Error) -> Diagnostic {
        let (language, variable, _) = self.language.names();
        let program = self.words[0].display();
        Diagnostic::new(format!("cannot run the {language} compiler `{program}`: {error}"))
            .help(format!("install it, or name another in MPIRAGE_{variable}"))
    }
}
