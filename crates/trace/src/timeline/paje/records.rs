//! The lines of a Paje file.

use mpirage_base::{Result, Seconds};

use super::header::Record;
use crate::spool::Gap;
use crate::write::{Draft, Sink, Words};

/// The longest text of an `f64`.
const AMOUNT_BYTES: usize = 24;
const DRAFT_BUFFER_BYTES: usize = 1 << 14;

/// Paje has no escapes, so a user's text loses what would end its string or its line.
pub fn quote(text: &str) -> String {
    let text = text.replace('"', "'").replace(char::is_control, " ");
    format!("\"{}\"", if text.is_empty() { "?" } else { &text })
}

pub struct Records {
    sink: Sink,
    /// Takes the text from the first gap on, with the text that has not gone there yet.
    deferred: Option<(Draft, Vec<u8>)>,
    decimals: u32,
    /// The last date, and its text: most events share theirs with others.
    date: (Option<Seconds>, Vec<u8>),
}

#[inline]
fn buffer<'a>(sink: &'a mut Sink, deferred: &'a mut Option<(Draft, Vec<u8>)>) -> &'a mut Vec<u8> {
    let Some((draft, text)) = deferred else { return sink.buffer() };
    if text.len() > DRAFT_BUFFER_BYTES {
        draft.append(0, text);
        text.clear();
    }
    text
}

impl Records {
    pub fn new(sink: Sink, decimals: u32) -> Self {
        Self { sink, deferred: None, decimals, date: (None, Vec::new()) }
    }

    /// The end of the text.
    #[inline]
    pub fn text(&mut self) -> &mut Vec<u8> {
        buffer(&mut self.sink, &mut self.deferred)
    }

    /// A whole line without a date.
    pub fn define(&mut self, record: Record, aliases: &[u64], rest: &str) {
        let line = self.text().number(record as u8);
        aliases.iter().fold(line, |line, &alias| line.field(alias)).text(" ").text(rest).text("\n");
    }

    /// The start of a line.
    #[inline]
    pub fn event(&mut self, record: Record, now: Seconds) -> &mut Vec<u8> {
        let (date, date_text) = &mut self.date;
        if date.replace(now) != Some(now) {
            date_text.clear();
            date_text.text(" ").fixed(now.0, self.decimals);
        }
        let line = buffer(&mut self.sink, &mut self.deferred).number(record as u8);
        line.extend_from_slice(date_text);
        line
    }

    pub fn leave_amount(&mut self) -> Gap {
        let scratch = &self.sink.scratch;
        let (draft, text) =
            self.deferred.get_or_insert_with(|| (Draft::new(scratch, 1), Vec::new()));
        draft.append(0, text);
        text.clear();
        draft.leave_gap(0, AMOUNT_BYTES)
    }

    pub fn fill_amount(&mut self, gap: Gap, amount: f64) {
        if let Some((draft, _)) = &mut self.deferred {
            draft.fill_gap(0, gap, Vec::new().amount(amount));
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        if let Some((mut draft, text)) = self.deferred.take() {
            draft.append(0, &text);
            draft.copy_to(0, &mut self.sink);
        }
        self.sink.finish()
    }
}
