//! Our lines for sends, receives and probes.

use mpirage_base::{Bytes, Result};
use mpirage_mpi::{
    CommId, Element, Envelope, Exchange, Expect, Probe, Receive, ReceiveMode, Send, SendMode,
    Source, Tag, Ticket, Wanted,
};

use super::line::{Line, expect};
use crate::read::fields::Word;

#[inline]
fn wanted_tag(word: Word<'_>) -> Result<Option<Tag>> {
    (!word.is("any")).then(|| word.tag()).transpose()
}

fn pair<'a>(word: Word<'a>) -> Result<(Word<'a>, Word<'a>)> {
    word.split_once(b':').ok_or_else(|| word.wrong("is not a pair", "write it as in `2:7`"))
}

impl Line<'_> {
    /// `source:tag` or `none`.
    #[inline]
    pub fn envelope(&self, word: Option<Word<'_>>) -> Result<Expect<Envelope>> {
        expect(word, |word| {
            let (source, tag) = pair(word)?;
            Ok(Envelope { source: self.rank(source)?, tag: tag.tag()? })
        })
    }

    #[inline]
    fn got(&mut self) -> Result<Expect<Envelope>> {
        let word = self.option("got");
        self.envelope(word)
    }

    #[inline]
    fn source(&mut self) -> Result<Source> {
        match self.fields.required("source")? {
            word if word.is("any") => Ok(Source::Any),
            word if word.is("null") => Ok(Source::Nobody),
            word => self.rank(word).map(Source::Rank),
        }
    }

    /// The size of `count` elements of the type in the next field.
    #[inline]
    fn amount(&mut self, count: Word<'_>) -> Result<(Bytes, Element)> {
        let datatype = self.datatype()?;
        Ok((count.size(datatype.unit)?, datatype.element))
    }

    #[inline]
    pub fn send(&mut self, mode: SendMode) -> Result<Send> {
        let (to, tag) = (self.target()?, self.fields.required("tag")?.tag()?);
        let count = self.fields.required("count")?;
        let (size, element) = self.amount(count)?;
        let (comm, ticket, expect) = (self.comm()?, Ticket::default(), self.got()?);
        Ok(Send { mode, comm, to, tag, size, element, ticket, expect })
    }

    #[inline]
    fn wanted(&mut self) -> Result<Wanted> {
        let (from, tag) = (self.source()?, wanted_tag(self.fields.required("tag")?)?);
        Ok(Wanted { comm: self.comm()?, from, tag, expect: self.got()? })
    }

    #[inline]
    pub fn receive(&mut self, mode: ReceiveMode) -> Result<Receive> {
        let (wanted, count) = (self.wanted()?, self.fields.required("count")?);
        let (capacity, element) = self.amount(count)?;
        Ok(Receive { mode, wanted, capacity, element })
    }

    pub fn exchange(&mut self, replace: bool) -> Result<Exchange> {
        let (sent, to) = (self.fields.required("send count")?, self.target()?);
        let (capacity, from) = (self.fields.required("receive count")?, self.source()?);
        let (tag, wanted_tag) = match self.option("tags").map(pair).transpose()? {
            Some((sent, wanted)) => (sent.tag()?, wanted_tag(wanted)?),
            None => (Tag(0), Some(Tag(0))),
        };
        let comm: CommId = self.comm()?;
        let (size, element) = self.amount(sent)?;
        let (mode, ticket, expect) = (SendMode::Standard, Ticket::default(), Expect::Open);
        let send = Send { mode, comm, to, tag, size, element, ticket, expect };
        let (capacity, element) = self.amount(capacity)?;
        let wanted = Wanted { comm, from, tag: wanted_tag, expect: self.got()? };
        let receive = Receive { mode: ReceiveMode::Standard, wanted, capacity, element };
        Ok(Exchange { send, receive, replace })
    }

    pub fn probe(&mut self, blocking: bool, claims: bool) -> Result<Probe> {
        let claim = claims.then(|| self.request("msg")).transpose()?;
        Ok(Probe { wanted: self.wanted()?, blocking, claim })
    }
}
