//! What a user can add to a SimGrid trace that does not say enough.

use std::str::FromStr;

use mpirage_base::{Bytes, Diagnostic, Result};

/// Each field names the `--cfg` key that sets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// `replay/dialect`. Without it the lines decide.
    pub dialect: Option<Dialect>,
    /// `replay/derived-size`: of one element of any derived datatype.
    pub derived_size: Option<Bytes>,
    /// `replay/undefined-source`.
    pub undefined_source: Option<UndefinedSource>,
    /// `smpi/simulate-computation:no`.
    pub skip_compute: bool,
}

/// Which releases of SimGrid write this way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Up to 3.19.
    Untagged,
    /// From 3.20 to 3.28.
    OneBased,
    Current,
}

/// What `irecv -333` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UndefinedSource {
    Any,
    Null,
}

fn choose<T: Copy>(text: &str, what: &str, choices: &[(&str, T)]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    chosen.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        Diagnostic::new(format!("`{text}` is not {what}"))
            .help(format!("choose from {}", names.join(", ")))
    })
}

impl FromStr for Dialect {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("untagged", Self::Untagged),
            ("one-based", Self::OneBased),
            ("tagged", Self::Current),
        ];
        choose(text, "a dialect of traces", &choices)
    }
}

impl FromStr for UndefinedSource {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        choose(text, "a meaning of the source -333", &[("any", Self::Any), ("null", Self::Null)])
    }
}
