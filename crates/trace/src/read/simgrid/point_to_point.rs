//! SimGrid's lines for sends and receives.

use mpirage_base::{Bytes, Diagnostic, Result};
use mpirage_mpi::{CommRank, Element, Exchange, Receive, Send, SendMode, Source, Tag};

use super::{Context, RECORD_AGAIN};
use crate::read::UndefinedSource;
use crate::read::fields::{Fields, Word};
use crate::read::messages::{receive, send};
use crate::syntax::Form;
use crate::syntax::special::{ANY_SOURCE, ANY_TAG, PROC_NULL, UNDEFINED};

/// The capacity of a receive that has to probe for its size.
pub const UNKNOWN_SIZE: Bytes = Bytes(u64::MAX);

impl Context<'_> {
    #[inline]
    pub(super) fn send(&self, mode: SendMode, mut fields: Fields<'_>) -> Result<Send> {
        let to = self.target(fields.required("destination")?, 0)?;
        let tag = if self.is_tagged()? { fields.required("tag")?.tag()? } else { Tag(0) };
        let count = fields.required("count")?;
        Ok(send(mode, to, tag, self.measure(count, fields.optional("datatype"))?))
    }

    #[inline]
    pub(super) fn receive(&self, form: Form, mut fields: Fields<'_>) -> Result<Receive> {
        let from = self.source(fields.required("source")?, form, 0)?;
        let tagged = self.is_tagged()?;
        let tag = match tagged.then(|| fields.required("tag")).transpose()? {
            Some(tag) if tag.text[0] == b'-' && tag.integer()? == ANY_TAG => None,
            Some(tag) => Some(tag.tag()?),
            None => Some(Tag(0)),
        };
        let count = fields.required("count")?;
        let unknown = match count.text[0] {
            b'-' => count.integer()? < 0,
            _ => !tagged && count.count()? == 0,
        };
        let amount = match unknown {
            true => (UNKNOWN_SIZE, Element::BYTE),
            false => self.measure(count, fields.optional("datatype"))?,
        };
        Ok(receive(from, tag, amount))
    }

    pub(super) fn exchange(&self, replace: bool, mut fields: Fields<'_>) -> Result<Exchange> {
        let base = i64::from(self.is_one_based()?);
        let sent = fields.required("send count")?;
        let to = self.target(fields.required("destination")?, base)?;
        let capacity = fields.required("receive count")?;
        let from = self.source(fields.required("source")?, Form::Blocking, base)?;
        let sent = self.measure(sent, fields.optional("datatype"))?;
        let capacity = self.measure(capacity, fields.optional("datatype"))?;
        let send = send(SendMode::Standard, to, Tag(0), sent);
        Ok(Exchange { send, receive: receive(from, Some(Tag(0)), capacity), replace })
    }

    /// `base` is the number that stands for rank 0.
    #[inline]
    fn target(&self, word: Word<'_>, base: i64) -> Result<Option<CommRank>> {
        match word.integer()? {
            UNDEFINED | PROC_NULL => Ok(None),
            rank => Ok(Some(CommRank(self.checked_rank(word, rank.saturating_sub(base))?))),
        }
    }

    #[inline]
    fn source(&self, word: Word<'_>, form: Form, base: i64) -> Result<Source> {
        Ok(match (word.integer()?, self.options.undefined_source) {
            (ANY_SOURCE, _) => Source::Any,
            (PROC_NULL, _) => Source::Nobody,
            // A blocking receive from nobody is not written at all.
            (UNDEFINED, _) if form == Form::Blocking => Source::Any,
            (UNDEFINED, Some(UndefinedSource::Any)) => Source::Any,
            (UNDEFINED, Some(UndefinedSource::Null)) => Source::Nobody,
            (UNDEFINED, None) => return Err(ambiguous_source()),
            (rank, _) => {
                Source::Rank(CommRank(self.checked_rank(word, rank.saturating_sub(base))?))
            }
        })
    }
}

#[cold]
fn ambiguous_source() -> Diagnostic {
    Diagnostic::new("SimGrid writes the source -333 for both MPI_ANY_SOURCE and MPI_PROC_NULL")
        .help(format!(
            "say which with `--cfg replay/undefined-source:any` or `:null`, or {RECORD_AGAIN}"
        ))
}
