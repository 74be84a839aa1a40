//! A rank's table of requests, and the calls that set up, start, cancel and free them.

use std::rc::Rc;

use mpirage_base::{Diagnostic, Result};

use super::collective::Schedule;
use super::point_to_point::{Incoming, Outgoing, fate};
use crate::core::{Channel, Flags, Handle, Letter, MOST_IDS, Strand, Traffic};
use crate::{Expect, Operation, ReceiveMode, RequestId, SendMode, Start, Started, Tag, Ticket};

/// What `MPI_Start` starts. Peers are looked up at set-up, as the communicator may be freed after.
#[derive(Clone)]
pub(crate) enum Persistent {
    Send(Outgoing),
    Receive(Incoming),
    Collective(Rc<Schedule>),
}

impl Strand {
    #[inline]
    pub(super) fn activate(&self, request: RequestId, handle: Handle) -> Result<()> {
        let requests = &mut self.state().ranks[self.rank.index()].requests;
        if (requests.len()..MOST_IDS).contains(&request.index()) {
            requests.resize(request.index() + 1, Handle::NONE);
        }
        let free = requests.get_mut(request.index()).filter(|slot| **slot == Handle::NONE);
        *free.ok_or_else(|| busy(request))? = handle;
        Ok(())
    }

    #[inline]
    pub(super) fn deactivate(&self, request: RequestId) -> Option<Handle> {
        let requests = &mut self.state().ranks[self.rank.index()].requests;
        let handle = std::mem::replace(requests.get_mut(request.index())?, Handle::NONE);
        (handle != Handle::NONE).then_some(handle)
    }

    /// `None` for a persistent request that is not started.
    #[inline]
    pub(super) fn active(&self, request: RequestId) -> Result<Option<Handle>> {
        let handle = self.state().ranks[self.rank.index()].requests.get(request.index()).copied();
        match handle {
            Some(handle) if handle != Handle::NONE => Ok(Some(handle)),
            _ => self.persistent(request).map(|_| None),
        }
    }

    fn persistent(&self, request: RequestId) -> Result<Persistent> {
        self.state().extras(self.rank).persistent.get(&request).cloned().ok_or_else(|| {
            Diagnostic::new(format!("this rank has no such request ({request})"))
                .help("a request is gone once a wait or a test completes it, or once it is freed")
        })
    }

    pub(super) fn keep(&self, request: RequestId, persistent: Persistent) -> Result<()> {
        let previous = self.state().extras(self.rank).persistent.insert(request, persistent);
        previous.map_or(Ok(()), |_| Err(busy(request)))
    }

    pub(super) fn prepare(&self, operation: &Operation, request: RequestId) -> Result<()> {
        let persistent = match operation {
            Operation::Send(send) => {
                let mut outgoing = self.outgoing(send, false)?;
                if let (Some((letter, _)), SendMode::Partitioned) = (&mut outgoing, send.mode) {
                    self.pair_up(letter, 0);
                }
                Persistent::Send(outgoing)
            }
            Operation::Receive(receive) => {
                let mut incoming = self.incoming(&receive.wanted)?;
                if let (Some((letter, _)), ReceiveMode::Partitioned) = (&mut incoming, receive.mode)
                {
                    self.pair_up(letter, 1);
                }
                Persistent::Receive(incoming)
            }
            _ => return Err(Diagnostic::new("this operation cannot be persistent")),
        };
        self.keep(request, persistent)
    }

    /// Partitioned sends and receives match once, in the order of their set-up. Each pair then has
    /// a channel to itself.
    fn pair_up(&self, letter: &mut Letter, side: usize) {
        let state = &mut *self.state();
        let fresh = state.new_context();
        let key = (letter.key.channel.context(), letter.from, letter.to, Tag(letter.key.tag));
        let unpaired = state.partitioned.entry(key).or_default();
        let context = unpaired[1 - side].pop_front().unwrap_or_else(|| {
            unpaired[side].push_back(fresh);
            fresh
        });
        letter.key.channel = Channel::new(context, Traffic::User);
    }

    pub(super) async fn start(&self, start: &Start) -> Result<()> {
        for &Started { request, ticket, expect } in &start.requests {
            let handle = match self.persistent(request)? {
                Persistent::Send(Some((_, manner))) if manner.mode == SendMode::Partitioned => {
                    let unready = Flags::JOB | Flags::SEND_HELD;
                    Handle::sender(self.state().add_transfer(Letter::default(), unready))
                }
                Persistent::Send(mut outgoing) => {
                    if let Some((letter, manner)) = &mut outgoing {
                        (letter.ticket, manner.flags) = (ticket, fate(&expect));
                    }
                    self.post_outgoing(outgoing).await
                }
                Persistent::Receive(mut incoming) => {
                    let has_wildcard = incoming.is_some_and(|(wanted, _)| wanted.key.class() != 0);
                    if let Some((letter, flags)) = &mut incoming {
                        *flags = fate(&expect);
                        if let Expect::This(envelope) = expect {
                            (letter.key.source, letter.key.tag) =
                                (envelope.source.0, envelope.tag.0);
                        }
                    }
                    let handle = self.post_incoming(incoming);
                    if has_wildcard {
                        self.watch_choice(handle, request);
                    }
                    handle
                }
                Persistent::Collective(schedule) => self.start_schedule(schedule),
            };
            self.activate(request, handle)?;
        }
        Ok(())
    }

    pub(super) async fn ready(&self, request: RequestId, last: bool, ticket: Ticket) -> Result<()> {
        let (Persistent::Send(outgoing), Some(unready)) =
            (self.persistent(request)?, self.active(request)?)
        else {
            return Err(Diagnostic::new(format!(
                "request {request} is not a started partitioned send"
            )));
        };
        if let Some((letter, manner)) = outgoing.filter(|_| last) {
            self.deactivate(request);
            self.state().release(unready);
            let handle = self.send(Letter { ticket, ..letter }, manner).await;
            self.activate(request, handle)?;
        }
        Ok(())
    }

    pub(super) fn cancel(&self, request: RequestId, expect: Expect<()>) -> Result<bool> {
        let handle = self.active(request)?.filter(|_| expect != Expect::Nothing);
        Ok(handle.is_some_and(|handle| self.state().cancel(handle)))
    }

    pub(super) fn free_request(&self, request: RequestId) -> Result<()> {
        self.active(request)?;
        let handle = self.deactivate(request);
        let state = &mut *self.state();
        if let Some(extras) = &mut state.ranks[self.rank.index()].extras {
            extras.persistent.remove(&request);
        }
        let Some(handle) = handle else { return Ok(()) };
        let flags = *state.flags(handle);
        let (is_pending, has_message) = match flags.contains(Flags::RECEIVING_JOB) {
            true => (!state.is_done(handle), state.is_done(handle)),
            false if handle.receives() => {
                (flags.contains(Flags::QUEUED), flags.intersects(Flags::MATCHED | Flags::CANCELLED))
            }
            false => (false, false),
        };
        if is_pending {
            state.orphaned.insert(handle.index(), (self.rank, request));
        } else if has_message {
            state.adopt(handle, (self.rank, request));
        }
        state.release(handle);
        Ok(())
    }
}

#[cold]
fn busy(request: RequestId) -> Diagnostic {
    Diagnostic::new(format!("request {request} is still in use, or its number is too large"))
        .help("complete or free a request before its number is used again")
}
