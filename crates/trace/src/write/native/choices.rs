//! What a request's line can say only later: which message its wildcard got, or that it was
//! cancelled. The line leaves a gap for that.

use mpirage_mpi::{Envelope, Operation, RequestId, Start};

use super::line::{Line, write_envelope};
use super::{Lines, has_wildcard};
use crate::spool::Gap;
use crate::write::Words;

const NONE: &str = "none";
/// The longest `source:tag`.
const ENVELOPE_BYTES: usize = 21;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Certain,
    Cancellable,
    Wildcard,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Decided,
    /// It met its message before its call ended.
    Early(Envelope),
    /// Of `launch`, or of `start`.
    Open { gap: Gap, started: bool },
}

#[derive(Clone, Copy, Default)]
struct Request {
    kind: Kind,
    state: State,
}

/// One rank's requests, by id.
#[derive(Default)]
pub struct Choices(Vec<Request>);

fn mark(started: bool) -> &'static str {
    if started { ">" } else { " got=" }
}

impl Request {
    /// `None` if it never matches.
    fn decide(&mut self, envelope: Option<Envelope>, lines: &mut Lines<'_>) {
        let State::Open { gap, started } = std::mem::take(&mut self.state) else { return };
        let mut text = Vec::with_capacity(mark(started).len() + ENVELOPE_BYTES);
        text.text(mark(started));
        match envelope {
            Some(envelope) => write_envelope(&mut text, envelope),
            None => _ = text.text(NONE),
        }
        lines.draft.fill_gap(lines.rank.index(), gap, &text);
    }

    #[inline]
    fn open(&mut self, started: bool, line: &mut Line<'_>, lines: &mut Lines<'_>) {
        let len = match (self.kind, std::mem::take(&mut self.state)) {
            (Kind::Certain, _) => return,
            (Kind::Wildcard, State::Early(envelope)) => {
                return write_envelope(line.0.text(mark(started)), envelope);
            }
            (Kind::Wildcard, _) => ENVELOPE_BYTES,
            (Kind::Cancellable, _) => NONE.len(),
        };
        lines.append(line.0);
        line.0.clear();
        let gap = lines.draft.leave_gap(lines.rank.index(), mark(started).len() + len);
        self.state = State::Open { gap, started };
    }
}

impl Choices {
    #[inline]
    fn get(&mut self, request: RequestId) -> &mut Request {
        if self.0.len() <= request.index() {
            self.0.resize(request.index() + 1, Request::default());
        }
        &mut self.0[request.index()]
    }

    #[inline]
    pub fn prepare(&mut self, request: RequestId, operation: &Operation) {
        let request = self.get(request);
        if let State::Open { .. } = request.state {
            // The gap is that of an earlier request with this id.
            request.state = State::Decided;
        }
        request.kind = match operation {
            _ if has_wildcard(operation) => Kind::Wildcard,
            Operation::Send(_) | Operation::Receive(_) => Kind::Cancellable,
            _ => Kind::Certain,
        };
    }

    #[inline]
    pub fn launch(&mut self, request: RequestId, line: &mut Line<'_>, lines: &mut Lines<'_>) {
        self.get(request).open(false, line, lines);
    }

    pub fn start(&mut self, start: &Start, line: &mut Line<'_>, lines: &mut Lines<'_>) {
        line.0.text(" req=");
        for (index, started) in start.requests.iter().enumerate() {
            line.0.text(if index > 0 { "," } else { "" }).number(started.request.0);
            self.get(started.request).open(true, line, lines);
        }
    }

    pub fn choose(&mut self, request: RequestId, envelope: Envelope, lines: &mut Lines<'_>) {
        let request = self.get(request);
        match (request.kind, request.state) {
            (Kind::Wildcard, State::Open { .. }) => request.decide(Some(envelope), lines),
            _ => request.state = State::Early(envelope),
        }
    }

    pub fn cancel(&mut self, request: RequestId, lines: &mut Lines<'_>) {
        self.get(request).decide(None, lines);
    }

    /// A wildcard that got nothing in the run must not take another's message in a replay.
    pub fn abandon(self, lines: &mut Lines<'_>) {
        let wildcards = self.0.into_iter().filter(|request| request.kind == Kind::Wildcard);
        wildcards.for_each(|mut request| request.decide(None, lines));
    }
}
