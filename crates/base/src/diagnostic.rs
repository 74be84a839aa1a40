//! An error that a user can act on: where, why, and what to do.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A place in a user's file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: PathBuf,
    pub line: Option<u64>,
    pub column: Option<u32>,
}

impl Location {
    pub fn file(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), line: None, column: None }
    }

    pub fn line(file: impl Into<PathBuf>, line: u64) -> Self {
        Self { line: Some(line), ..Self::file(file) }
    }

    pub fn column(self, column: u32) -> Self {
        Self { column: Some(column), ..self }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        self.column.iter().try_for_each(|column| write!(f, ":{column}"))
    }
}

/// Boxed, so that a `Result` stays small on the paths that never fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    location: Option<Location>,
    cause: String,
    help: Option<String>,
    status: u8,
}

impl Diagnostic {
    /// Bad input, a deadlock or an MPI error: exit status 1.
    #[cold]
    pub fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(Parts { location: None, cause: cause.into(), help: None, status: 1 }))
    }

    /// A wrong command line: exit status 2.
    pub fn usage(cause: impl Into<String>) -> Self {
        Self::new(cause).with_status(2)
    }

    pub fn at(location: Location, cause: impl Into<String>) -> Self {
        Self::new(cause).or_at(location)
    }

    /// `doing` completes "cannot …", as in "read this platform".
    pub fn io(path: &Path, doing: &str, error: &io::Error) -> Self {
        Self::at(Location::file(path), format!("cannot {doing}: {error}"))
    }

    /// Adds a location unless a more exact one is already there.
    pub fn or_at(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    /// Adds to the cause where it arose, as in "in property `speed`".
    pub fn within(mut self, context: impl Display) -> Self {
        self.0.cause = format!("{}, {context}", self.0.cause);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Helps with the known name nearest to a misspelt one, or else with `otherwise`.
    pub fn suggest<S: AsRef<str>>(
        self,
        name: &str,
        known: impl IntoIterator<Item = S>,
        otherwise: impl Into<String>,
    ) -> Self {
        match closest(name, known) {
            Some(near) => self.help(format!("did you mean `{}`?", near.as_ref())),
            None => self.help(otherwise),
        }
    }

    pub fn with_status(mut self, status: u8) -> Self {
        self.0.status = status;
        self
    }

    pub fn status(&self) -> u8 {
        self.0.status
    }

    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("error: ")?;
        self.0.location.iter().try_for_each(|location| write!(f, "{location}: "))?;
        f.write_str(&self.0.cause)?;
        self.0.help.iter().try_for_each(|help| write!(f, "\n help: {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// The known name that `name` is most likely a misspelling of.
pub fn closest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 8);
    known
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= tolerance)
        .map(|near| (strsim::osa_distance(&name, &near.as_ref().to_lowercase()), near))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, near)| near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_gives_file_line_cause_and_fix() {
        let error = Diagnostic::at(Location::line("a.xml", 12).column(31), "no link `bakbone`")
            .suggest("bakbone", ["uplink", "backbone"], "declare it");
        let expected = "error: a.xml:12:31: no link `bakbone`\n help: did you mean `backbone`?";
        assert_eq!(error.to_string(), expected);
    }

    #[test]
    fn an_unrelated_name_gets_no_suggestion() {
        assert_eq!(closest("switch", ["uplink", "backbone"]), None);
    }
}
