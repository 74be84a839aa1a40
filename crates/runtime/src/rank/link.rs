//! The rank's side of its exchange with the engine.
//!
//! Invariant: commands reach the engine in the order of the program's calls, each after the
//! computation and the clock readings that came before it.

use std::cell::RefMut;
use std::mem;

use mpirage_live::{Answer, Command, Payload, Reply, Stop, remote};
use mpirage_mpi::{Call, PollKey, Ticket};

use super::Rank;
use crate::{hosting, window};

/// How far a rank runs ahead before it hands over, so that a loop of sends cannot fill memory.
const MOST_COMMANDS: usize = 64;
const MOST_BYTES: usize = 1 << 20;

impl Rank {
    /// Makes a call that the rank need not wait for.
    #[inline]
    pub fn submit(&self, call: Call) {
        self.queue(Command::Perform(call, self.site.get()));
        let commands = self.exchange.borrow().batch.commands.len();
        if commands >= MOST_COMMANDS || self.queued_bytes.get() >= MOST_BYTES {
            self.hand_over();
        }
    }

    /// Makes a call, and returns when it has ended. Drop the reply before the next call.
    #[inline]
    pub fn perform(&self, call: Call) -> RefMut<'_, Reply> {
        let poll = call.is_poll().then(|| call.poll_key());
        if poll.is_some_and(|poll| self.skips(poll)) {
            let mut reply = self.reply();
            reply.outcome.failed = true;
            return reply;
        }
        self.queue(Command::Perform(call, self.site.get()));
        self.hand_over();
        let reply = self.reply();
        poll.inspect(|&poll| self.polls.conclude(poll, &reply.outcome));
        reply
    }

    #[inline]
    fn skips(&self, poll: PollKey) -> bool {
        self.polls.note(&self.exchange.borrow().batch.commands);
        let before = self.polls.repeat(poll);
        self.clock.drop_noise(before.idle_rounds);
        before.skips > 0 && self.clock.waive()
    }

    /// The ticket for the very next call to send `data` under.
    #[inline]
    pub fn attach(&self, data: impl Into<Payload>) -> Ticket {
        let data = data.into();
        self.count_queued(data.len());
        self.exchange.borrow_mut().batch.attach(data)
    }

    /// Notes data that a queued command holds.
    #[inline]
    pub fn count_queued(&self, bytes: usize) {
        self.queued_bytes.update(|queued| queued + bytes);
    }

    #[inline]
    pub fn queue(&self, command: Command) {
        self.has_called.update(|before| before || matches!(command, Command::Perform(..)));
        let commands = &mut self.exchange.borrow_mut().batch.commands;
        self.clock.settle(commands, self.site.get());
        commands.push(command);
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
        RefMut::map(self.exchange.borrow_mut(), |exchange| &mut exchange.reply)
    }

    /// Returns when the engine has carried out every command.
    pub fn hand_over(&self) {
        self.queued_bytes.set(0);
        let mut exchange = self.exchange.borrow_mut();
        self.polls.note(&exchange.batch.commands);
        loop {
            exchange.reply.payloads.clear();
            hosting::hand_over(&mut exchange);
            let errand =
                exchange.reply.answer.take_if(|answer| matches!(answer, Answer::Errand(_)));
            let Some(Answer::Errand(errand)) = errand else { break };
            let report = window::run_errand(self, *errand);
            exchange.batch.commands.extend(report.map(|report| Command::Report(Box::new(report))));
        }
        self.clock.set(exchange.reply.now, exchange.reply.speed);
        if !exchange.reply.orphans.is_empty() {
            for (request, data) in mem::take(&mut exchange.reply.orphans) {
                self.requests.adopt_orphan(request, &data);
            }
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
