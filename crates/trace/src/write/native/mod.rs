//! Our own traces.
//!
//! Invariant: a trace holds each rank's calls and each choice that timing made for it, but no date.
//! Ranks come one after another, so the file does not depend on how they interleaved.

mod choices;
mod collective;
mod line;
mod lists;
mod loops;

use mpirage_base::{Result, Seconds};
use mpirage_mpi::{
    Call, Caller, Detail, Event, Launch, Observer, Operation, Outcome, ReceiveMode, SourceLine,
    World, WorldRank,
};

use self::choices::Choices;
use self::line::{Ending, Line};
use self::loops::Polls;
use super::{Draft, Output, Sink, SiteTable, Words};
use crate::syntax::{MAGIC, VERSION};

pub struct TraceWriter {
    sink: Sink,
    world: World,
    draft: Draft,
    sites: SiteTable,
    /// By rank.
    choices: Vec<Choices>,
    /// Of the ranks whose last call was a poll or a reading of the clock.
    polls: Vec<Option<Box<Polls>>>,
    line: Vec<u8>,
}

/// One rank's part of the draft.
struct Lines<'a> {
    draft: &'a mut Draft,
    rank: WorldRank,
}

impl Lines<'_> {
    #[inline]
    fn append(&mut self, text: &[u8]) {
        self.draft.append(self.rank.index(), text);
    }
}

impl TraceWriter {
    pub fn new(sink: Sink, world: &World) -> Self {
        Self {
            draft: Draft::new(&sink.scratch, world.size() as usize),
            sites: SiteTable::default(),
            choices: (0..world.size()).map(|_| Choices::default()).collect(),
            polls: (0..world.size()).map(|_| None).collect(),
            line: Vec::new(),
            world: world.clone(),
            sink,
        }
    }

    #[inline]
    fn record(&mut self, caller: &Caller<'_>, outcome: &Outcome) {
        let &Caller { rank, call, .. } = caller;
        let site = self.sites.number(&self.world, caller.site);
        let (choices, polls) = (&mut self.choices[rank.index()], &mut self.polls[rank.index()]);
        let lines = &mut Lines { draft: &mut self.draft, rank };
        let mut line = Line::start(&mut self.line, rank, call);
        if call.is_idle() {
            let polls = polls.get_or_insert_default();
            let fails = outcome.failed || !call.is_poll();
            let failure = line.end(call, Ending::Failed, site);
            if fails {
                return polls.add(failure, lines);
            }
            polls.add_last(failure);
            let mut line = Line::start(&mut self.line, rank, call);
            return polls.conclude(line.end(call, Ending::Gave(outcome), site), lines);
        }
        if let Some(mut polls) = polls.take() {
            polls.flush(lines);
        }
        match call {
            Call::Operate(operation, Launch::Immediate(request)) => {
                choices.prepare(*request, operation);
                choices.launch(*request, &mut line, lines);
            }
            Call::Operate(operation, Launch::Persistent(request)) => {
                choices.prepare(*request, operation);
            }
            Call::Start(start) => choices.start(start, &mut line, lines),
            Call::Cancel(request, _) if !outcome.failed => choices.cancel(*request, lines),
            _ => {}
        }
        lines.append(line.end(call, Ending::Gave(outcome), site));
    }

    fn close_rank(&mut self, rank: WorldRank) {
        let lines = &mut Lines { draft: &mut self.draft, rank };
        if let Some(mut polls) = self.polls[rank.index()].take() {
            polls.flush(lines);
        }
        std::mem::take(&mut self.choices[rank.index()]).abandon(lines);
        if lines.draft.is_empty(rank.index()) {
            lines.append(Vec::new().number(rank.0).text(" nothing\n"));
        }
    }

    fn write_frame(&mut self) {
        let head = self.sink.buffer().text(MAGIC).field(VERSION);
        head.text("\nranks").field(self.world.size()).text("\n");
        for (site, number) in self.sites.lines.iter().zip(1_u32..) {
            let SourceLine { function, file, line } = &**site;
            let [function, file] = [function, file].map(|text| serde_json::json!(text));
            let names = format!(" {function} {file}\n");
            self.sink.buffer().text("site").field(number).field(*line).text(&names);
        }
    }
}

/// Whether the call leaves the choice of a message to timing.
fn has_wildcard(operation: &Operation) -> bool {
    let receive = match operation {
        Operation::Receive(receive) => receive,
        Operation::Exchange(exchange) => &exchange.receive,
        _ => return false,
    };
    receive.mode == ReceiveMode::Standard && receive.wanted.has_wildcard()
}

impl Observer for TraceWriter {
    fn observe(&mut self, _: Seconds, event: &Event<'_>) {
        match *event {
            Event::CallEnded(caller, outcome) => self.record(caller, outcome),
            Event::Chose { rank, request, envelope } => {
                let lines = &mut Lines { draft: &mut self.draft, rank };
                self.choices[rank.index()].choose(request, envelope, lines);
            }
            _ => {}
        }
    }

    fn detail(&self) -> Detail {
        Detail::Ends
    }
}

impl Output for TraceWriter {
    fn finish(&mut self, _: Seconds) -> Result<()> {
        self.write_frame();
        for rank in (0..self.world.size()).map(WorldRank) {
            self.close_rank(rank);
            self.draft.copy_to(rank.index(), &mut self.sink);
        }
        self.sink.buffer().text("end\n");
        self.sink.finish()
    }
}
