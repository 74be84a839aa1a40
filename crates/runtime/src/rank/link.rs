//! The rank's side of its exchange with the engine.
//!
//! Invariant: commands reach the engine in the order of the program's calls, each after the
//! computation and the clock readings that came before it.

use std::cell::RefMut;
use std::iter;

use mpirage_live::{Answer, Command, Exchange, Payload, Reply, Stop, remote};
use mpirage_mpi::{Call, PollKey, Ticket};

use super::Rank;
use crate::datatype::Buffer;
use crate::{hosting, window};

/// How far a rank runs ahead before it hands over, so that a loop of sends cannot fill memory.
const MOST_COMMANDS: usize = 64;
const MOST_BYTES: usize = 1 << 20;
/// A payload up to this size is cut from a slate, which it keeps alive.
const SMALL: usize = 256;
const SLATE: usize = 4096;

/// It is the running rank's. Drop it before the next hand-over.
#[inline]
pub(super) fn exchange() -> RefMut<'static, Exchange> {
    hosting::exchange().borrow_mut()
}

impl Rank {
    /// Makes a call that the rank need not wait for.
    #[inline(always)]
    pub fn submit(&self, call: impl Into<Call>) {
        self.queue_call(call);
        let is_full = |exchange: &Exchange| {
            exchange.batch.commands.len() >= MOST_COMMANDS || exchange.queued_bytes >= MOST_BYTES
        };
        if is_full(&exchange()) {
            self.hand_over();
        }
    }

    /// Makes a call, and returns when it has ended. Drop the reply before the next call.
    #[inline]
    pub fn perform(&self, call: Call) -> RefMut<'_, Reply> {
        if call.is_poll() {
            return self.poll(call);
        }
        self.wait_for(call)
    }

    /// The same, for a call that is no poll.
    #[inline(always)]
    pub fn wait_for(&self, call: impl Into<Call>) -> RefMut<'_, Reply> {
        self.queue_call(call);
        self.hand_over();
        self.reply()
    }

    #[inline(always)]
    fn queue_call(&self, call: impl Into<Call>) {
        self.has_called.set(true);
        // Made in its place: a copy of what was just written field by field would stall.
        let (mut commands, site) = (self.commands(), self.site.get());
        commands.extend(iter::once(call).map(|call| Command::Perform(call.into(), site)));
    }

    /// The batch, with all that the rank owes so far.
    #[inline(always)]
    fn commands(&self) -> RefMut<'static, Vec<Command>> {
        let mut commands = RefMut::map(exchange(), |exchange| &mut exchange.batch.commands);
        self.clock.settle(&mut commands, self.site.get());
        commands
    }

    #[inline(never)]
    fn poll(&self, call: Call) -> RefMut<'_, Reply> {
        let poll = call.poll_key();
        if self.skips(poll) {
            let mut reply = self.reply();
            reply.outcome.failed = true;
            return reply;
        }
        self.queue_call(call);
        self.hand_over();
        let reply = self.reply();
        self.polls.conclude(poll, &reply.outcome);
        reply
    }

    #[inline]
    fn skips(&self, poll: PollKey) -> bool {
        self.polls.note(&exchange().batch.commands);
        let before = self.polls.repeat(poll);
        self.clock.drop_noise(before.idle_rounds);
        before.skips > 0 && self.clock.waive()
    }

    /// What a message from `buffer` carries.
    #[inline(always)]
    pub fn payload(&self, buffer: &Buffer) -> Payload {
        let size = buffer.size();
        if size == 0 || buffer.is_folded() {
            return Payload::new();
        }
        if size > SMALL {
            return buffer.pack().into();
        }
        let slate = &mut exchange().slate;
        if slate.len() < size {
            slate.clear();
            slate.resize(SLATE, 0);
        }
        let mut room = slate.split_to(size);
        buffer.pack_into(&mut room);
        room.freeze()
    }

    /// The ticket for the very next call to send `buffer` under.
    #[inline(never)]
    pub fn attach(&self, buffer: &Buffer) -> Ticket {
        let data = self.payload(buffer);
        self.count_queued(data.len());
        exchange().batch.attach(data)
    }

    /// Notes data that a queued command holds.
    #[inline]
    pub fn count_queued(&self, bytes: usize) {
        exchange().queued_bytes += bytes;
    }

    /// Any command but a call.
    #[inline]
    pub fn queue(&self, command: Command) {
        self.commands().push(command);
    }

    /// Hands over with a command that has an answer.
    pub fn request(&self, command: Command) -> Answer {
        self.queue(command);
        self.hand_over();
        self.reply().answer.take().expect("the command has an answer")
    }

    /// Queues an order that has no report.
    pub fn order(&self, order: remote::Order) {
        self.queue(Command::Remote(Box::new(order)));
    }

    /// Hands over with an order that has a report.
    pub fn ask(&self, order: remote::Order) -> remote::Report {
        match self.request(Command::Remote(Box::new(order))) {
            Answer::Remote(report) => *report,
            _ => unreachable!("an order gives a report"),
        }
    }

    #[inline]
    pub fn reply(&self) -> RefMut<'_, Reply> {
        RefMut::map(exchange(), |exchange| &mut exchange.reply)
    }

    /// Returns when the engine has carried out every command.
    pub fn hand_over(&self) {
        {
            let Exchange { batch, reply, queued_bytes, .. } = &mut *exchange();
            self.polls.note(&batch.commands);
            *queued_bytes = 0;
            reply.payloads.clear();
        }
        hosting::hand_over();
        if matches!(self.reply().answer, Some(Answer::Errand(_))) {
            self.run_errands();
        }
        self.clock.set(self.reply().now);
        if !self.reply().orphans.is_empty() {
            self.adopt_orphans();
        }
    }

    #[cold]
    #[inline(never)]
    fn adopt_orphans(&self) {
        for (request, data) in self.reply().orphans.drain(..) {
            self.requests.adopt_orphan(request, &data);
        }
    }

    #[inline(never)]
    fn run_errands(&self) {
        let next = || self.reply().answer.take_if(|answer| matches!(answer, Answer::Errand(_)));
        while let Some(Answer::Errand(errand)) = next() {
            let report = window::run_errand(self, *errand);
            exchange().batch.commands.extend(report.map(|it| Command::Report(Box::new(it))));
            hosting::hand_over();
        }
    }

    /// `cause` completes "rank 3 …".
    pub fn warn(&self, cause: &str) {
        self.queue(Command::Warn(cause.into(), self.site.get()));
    }

    /// Ends the run. `cause` completes "rank 3 …".
    pub fn stop(&self, cause: String, status: u8) -> ! {
        hosting::flush_streams();
        self.queue(Command::Stop(Box::new(Stop { cause, site: self.site.get(), status })));
        self.hand_over();
        hosting::leave(status.into())
    }
}
