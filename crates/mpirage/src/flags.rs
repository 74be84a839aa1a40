//! The flags of other launchers: whole words after one dash, which clap cannot parse.

use std::collections::VecDeque;
use std::ffi::OsString;

use mpirage_base::{Diagnostic, Result};
use mpirage_simulation::parse_ranks;

pub struct Flags {
    words: VecDeque<OsString>,
    /// The flag that was read last, as it was typed, and what followed its `=`.
    current: String,
    attached: Option<String>,
}

impl Flags {
    pub fn new(words: Vec<OsString>) -> Self {
        Self { words: words.into(), current: String::new(), attached: None }
    }

    /// The name of the next flag, without its dashes. The first other word ends the flags.
    pub fn next_flag(&mut self) -> Option<String> {
        let word = self.words.pop_front_if(|word| word.as_encoded_bytes().starts_with(b"-"))?;
        let word = word.to_string_lossy();
        let (flag, attached) = word.split_once('=').unzip();
        self.current = flag.unwrap_or(&word).into();
        self.attached = attached.map(String::from);
        (word != "--").then(|| self.current.trim_start_matches('-').into())
    }

    pub fn value(&mut self) -> Result<OsString> {
        let value = self.attached.take().map(OsString::from).or_else(|| self.words.pop_front());
        value.ok_or_else(|| Diagnostic::usage(format!("`{}` needs a value", self.current)))
    }

    pub fn text(&mut self) -> Result<String> {
        self.value()?.into_string().map_err(|_| {
            Diagnostic::usage(format!("the value of `{}` is not valid UTF-8", self.current))
        })
    }

    pub fn ranks(&mut self) -> Result<u32> {
        let text = self.text()?;
        let wrong = |cause| Diagnostic::usage(format!("`{} {text}`: {cause}", self.current));
        parse_ranks(&text).map_err(wrong)
    }

    /// `usage` is the help text, whose words include the flags that exist.
    pub fn unknown(&self, tool: &str, usage: &str) -> Diagnostic {
        let known = usage.split([' ', ',', '=', '\n']).filter(|word| word.starts_with('-'));
        Diagnostic::usage(format!("{tool} has no flag `{}`", self.current)).suggest(
            &self.current,
            known,
            format!("`{tool} -help` lists its flags"),
        )
    }

    pub fn unsupported(&self, help: &str) -> Diagnostic {
        Diagnostic::usage(format!("`{}` is not supported", self.current)).help(help)
    }

    /// The program and its arguments.
    pub fn rest(self) -> Vec<OsString> {
        self.words.into()
    }
}
