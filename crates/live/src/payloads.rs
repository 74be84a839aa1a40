//! The data of the point-to-point messages that are under way.
//!
//! Invariant: a payload is here from its send until its receive is retired or the send is
//! cancelled. A message that nobody receives stays to the end of the run.

use std::mem;

use mpirage_mpi::{Call, Operation, Outcome, Status, Ticket};
use slab::Slab;

use crate::{NO_PAYLOAD, Payload};

#[derive(Default)]
pub(crate) struct Payloads(Slab<Payload>);

impl Payloads {
    /// Keeps what `call` sends, and turns its batch's tickets into the run's.
    #[inline]
    pub fn admit(&mut self, call: &mut Call, attached: &mut [Payload]) {
        let mut admit = |ticket: &mut Ticket| {
            if *ticket != NO_PAYLOAD {
                let key = self.0.insert(mem::take(&mut attached[ticket.index() - 1]));
                *ticket = Ticket(key as u32 + 1);
            }
        };
        match call {
            Call::Operate(Operation::Send(send), _) => admit(&mut send.ticket),
            Call::Operate(Operation::Exchange(exchange), _) => admit(&mut exchange.send.ticket),
            Call::Start(start) => start.requests.iter_mut().for_each(|one| admit(&mut one.ticket)),
            Call::Ready { ticket, .. } => admit(ticket),
            _ => {}
        }
    }

    /// Appends the data that `call` received.
    #[inline]
    pub fn deliver(&mut self, call: &Call, outcome: &Outcome, received: &mut Vec<Payload>) {
        match call {
            Call::Operate(..) => received.extend(self.take(outcome.status)),
            Call::Complete(complete) => {
                let statuses = outcome.completed.iter().map(|completed| completed.status);
                if complete.function.retires() {
                    received.extend(statuses.filter_map(|status| self.take(status)));
                } else {
                    received.extend(statuses.filter_map(|status| self.peek(status)));
                }
            }
            _ => {}
        }
    }

    /// The data of a message. That of a cancelled send is dropped.
    #[inline(always)]
    pub fn take(&mut self, status: Status) -> Option<Payload> {
        let mut remove = |ticket| key(ticket).map_or_else(Payload::new, |key| self.0.remove(key));
        match status {
            Status::Message { ticket, .. } => Some(remove(ticket)),
            Status::Cancelled(ticket) => ticket.map(remove).and(None),
            Status::Empty => None,
        }
    }

    fn peek(&self, status: Status) -> Option<Payload> {
        let Status::Message { ticket, .. } = status else { return None };
        Some(key(ticket).map_or_else(Payload::new, |key| self.0[key].clone()))
    }
}

fn key(ticket: Ticket) -> Option<usize> {
    ticket.index().checked_sub(1)
}
