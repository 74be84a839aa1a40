//! Timelines for viewers: what each rank does when, and the messages between ranks.
//!
//! Invariant: every state that begins ends, and so does every arrow, even if the run fails. Ranks
//! are world ranks, and sizes are bytes. The formats differ only in how they draw that.

mod options;
mod paje;
mod perfetto;
mod state;

use mpirage_base::{Flops, Result, Seconds};
use mpirage_mpi::{
    Call, Caller, Detail, Event, Message, MessageId, Observer, Outcome, Purpose, World, WorldRank,
};
pub use options::TimelineOptions;
use rustc_hash::FxHashMap;

use self::state::{Findings, State};
use crate::write::{Output, Sink};

/// One format. Dates never go back.
trait Canvas {
    fn begin(&mut self, now: Seconds, state: &State<'_>);

    fn end(&mut self, now: Seconds, rank: WorldRank, findings: Findings);

    fn send(&mut self, now: Seconds, message: &Message);

    fn receive(&mut self, now: Seconds, message: &Message);

    /// Any event, after what it drew.
    fn note(&mut self, _now: Seconds, _event: &Event<'_>) {}

    fn finish(&mut self, now: Seconds) -> Result<()>;
}

pub fn paje(sink: Sink, world: &World, options: &TimelineOptions) -> impl Output + use<> {
    let detail = if options.resource_use { Detail::Resources } else { Detail::Messages };
    Timeline::new(paje::Paje::new(sink, world, options), world, options.shown(false), detail)
}

pub fn perfetto(sink: Sink, world: &World, options: &TimelineOptions) -> impl Output + use<> {
    let canvas = perfetto::Perfetto::new(sink, world);
    Timeline::new(canvas, world, options.shown(true), Detail::Messages)
}

#[derive(Clone, Copy)]
struct Shown {
    internals: bool,
    computing: bool,
    sleeping: bool,
}

/// What a rank's open state is.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Nothing,
    Call,
    Burst(Flops),
    /// Only the clock has been read since it computed, so the burst may go on.
    PausedBurst(Flops),
}

struct Timeline<C> {
    canvas: C,
    shown: Shown,
    detail: Detail,
    open: Vec<Open>,
    unreceived: FxHashMap<MessageId, Message>,
}

impl<C: Canvas> Timeline<C> {
    fn new(canvas: C, world: &World, shown: Shown, detail: Detail) -> Self {
        let open = vec![Open::Nothing; world.size() as usize];
        Self { canvas, shown, detail, open, unreceived: FxHashMap::default() }
    }

    #[inline]
    fn call_began(&mut self, now: Seconds, caller: &Caller<'_>) {
        let rank = caller.rank;
        self.open[rank.index()] = match (caller.call, self.open[rank.index()]) {
            (Call::ReadClock { .. }, Open::Burst(done)) => Open::PausedBurst(done),
            (Call::ReadClock { .. }, open) => open,
            (&Call::Compute { flops, .. }, Open::PausedBurst(done)) => Open::Burst(done + flops),
            _ => {
                self.close(now, rank);
                self.begin(now, caller)
            }
        };
    }

    #[inline]
    fn begin(&mut self, now: Seconds, caller: &Caller<'_>) -> Open {
        let open = match *caller.call {
            Call::Compute { flops, .. } if self.shown.computing => Open::Burst(flops),
            Call::Compute { .. } => return Open::Nothing,
            Call::Sleep(_) if !self.shown.sleeping => return Open::Nothing,
            _ => Open::Call,
        };
        self.canvas.begin(now, &State(caller));
        open
    }

    /// A burst ends when the rank's next call begins, which is at the same date.
    #[inline]
    fn call_ended(&mut self, now: Seconds, caller: &Caller<'_>, outcome: &Outcome) {
        let open = &mut self.open[caller.rank.index()];
        if *open == Open::Call {
            *open = Open::Nothing;
            self.canvas.end(now, caller.rank, State(caller).findings(outcome));
        }
    }

    #[inline]
    fn close(&mut self, now: Seconds, rank: WorldRank) {
        match std::mem::replace(&mut self.open[rank.index()], Open::Nothing) {
            Open::Nothing => {}
            Open::Call => self.canvas.end(now, rank, Findings::Nothing),
            Open::Burst(flops) | Open::PausedBurst(flops) => {
                self.canvas.end(now, rank, Findings::Computed(flops));
            }
        }
    }
}

impl<C: Canvas> Observer for Timeline<C> {
    fn observe(&mut self, now: Seconds, event: &Event<'_>) {
        match *event {
            Event::CallBegan(caller) => self.call_began(now, caller),
            Event::CallEnded(caller, outcome) => self.call_ended(now, caller, outcome),
            Event::RankEnded(rank) => self.close(now, rank),
            Event::Sent(message)
                if self.shown.internals || message.purpose != Purpose::Internal =>
            {
                self.unreceived.insert(message.id, *message);
                self.canvas.send(now, message);
            }
            Event::Received(id) => {
                if let Some(message) = self.unreceived.remove(&id) {
                    self.canvas.receive(now, &message);
                }
            }
            _ => {}
        }
        self.canvas.note(now, event);
    }

    fn detail(&self) -> Detail {
        self.detail
    }
}

impl<C: Canvas> Output for Timeline<C> {
    fn finish(&mut self, now: Seconds) -> Result<()> {
        let mut unreceived: Vec<_> = self.unreceived.drain().map(|(_, message)| message).collect();
        unreceived.sort_unstable_by_key(|message| message.id);
        unreceived.iter().for_each(|message| self.canvas.receive(now, message));
        (0..self.open.len() as u32).for_each(|rank| self.close(now, WorldRank(rank)));
        self.canvas.finish(now)
    }
}
