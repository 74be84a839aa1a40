//! Turns SimGrid's actions into calls.
//!
//! Invariant: where a line has lost what its call's cost depends on, the replay stops and says so.

mod collective;
mod datatype;
mod pending;
mod player;
mod point_to_point;
mod shortcut;
mod survey;
mod waiting;

use std::cell::Cell;

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::BasicType;
pub use player::Player;
pub use survey::Survey;

use super::ReadOptions;
use super::fields::Word;
use super::replay::Places;
use super::text::Text;
use crate::syntax::special::ANY_TAG;

const RECORD_AGAIN: &str = "record the program with `mpirage run --trace`, which keeps all of it";

/// What the ranks of one replay share.
pub struct Context<'a> {
    pub text: &'a Text,
    pub survey: &'a Survey,
    pub options: &'a ReadOptions,
    pub places: &'a Places,
    /// Of a line that names none. Any rank's `init` sets it for all.
    pub default_type: &'a Cell<BasicType>,
}

impl Context<'_> {
    #[inline]
    fn is_tagged(&self) -> Result<bool> {
        self.survey.is_tagged(self.text)
    }

    #[inline]
    fn is_one_based(&self) -> Result<bool> {
        self.survey.is_one_based(self.text)
    }

    fn is_converted(&self) -> bool {
        self.survey.is_converted(self.text)
    }

    #[inline]
    fn rank(&self, word: Word<'_>) -> Result<u32> {
        self.checked_rank(word, word.integer()?)
    }

    #[inline]
    fn checked_rank(&self, word: Word<'_>, value: i64) -> Result<u32> {
        let ranks = self.text.ranks();
        u32::try_from(value).ok().filter(|&rank| rank < ranks).ok_or_else(|| {
            let help = format!("the trace has ranks 0 to {}; is a rank's file missing?", ranks - 1);
            word.wrong("is out of range", help)
        })
    }
}

/// The `wait` of a non-blocking collective has a tag that no program can use.
fn is_collective_tag(tag: i64) -> bool {
    tag < 0 && tag != ANY_TAG
}

/// `what` completes "SimGrid did not record …".
#[cold]
fn lost(what: &str) -> Diagnostic {
    Diagnostic::new(format!("this line cannot be replayed: SimGrid did not record {what}"))
        .help(RECORD_AGAIN)
}

pub fn explain(error: Diagnostic) -> Diagnostic {
    if !["deadlock", "disagree"].iter().any(|sign| error.cause().contains(sign)) {
        return error;
    }
    error.help(format!(
        "SimGrid does not record communicators, cancels, the tags of `sendRecv` or which message a \
         wildcard took; if the program has any, {RECORD_AGAIN}"
    ))
}
