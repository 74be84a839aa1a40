//! Sends, receives and exchanges.

use mpirage_base::{Diagnostic, Result};

use crate::core::{Channel, Flags, Handle, Key, Letter, Manner, Strand, Traffic};
use crate::{
    Call, Detail, Exchange, Expect, Launch, Operation, Purpose, Receive, ReceiveMode, RequestId,
    Send, Source, Status, Wanted,
};

/// A send whose peer is looked up. `None` stands for one to `MPI_PROC_NULL`.
pub(super) type Outgoing = Option<(Letter, Manner)>;
/// A receive or a probe whose peer is looked up. `None` stands for one from `MPI_PROC_NULL`.
pub(super) type Incoming = Option<(Letter, Flags)>;

/// A call that only posts, and so takes no time.
pub(crate) enum Posting<'a> {
    Send(&'a Send, Option<RequestId>),
    Receive(&'a Receive, RequestId),
}

/// Keeps a replayed send or receive from matching if the recorded run cancelled it.
#[inline]
pub(super) fn fate<T>(expect: &Expect<T>) -> Flags {
    if matches!(expect, Expect::Nothing) { Flags::HIDDEN } else { Flags::empty() }
}

impl Strand {
    #[inline(always)]
    pub(super) fn outgoing(&self, send: &Send, immediate: bool) -> Result<Outgoing> {
        let address = self.state().address(self.rank, send.comm, send.to)?;
        let channel = Channel::new(address.context, Traffic::User);
        let key = Key { channel, source: address.me.0, tag: send.tag.0 };
        let letter =
            Letter { key, from: self.rank, to: address.peer, ticket: send.ticket, size: send.size };
        let (purpose, flags) = (Purpose::PointToPoint(send.tag), fate(&send.expect));
        Ok(send.to.map(|_| (letter, Manner { mode: send.mode, immediate, purpose, flags })))
    }

    #[inline(always)]
    pub(super) fn incoming(&self, wanted: &Wanted) -> Result<Incoming> {
        let (source, tag) = match (wanted.from, wanted.expect) {
            (Source::Nobody, _) => return Ok(None),
            (_, Expect::This(envelope)) if wanted.has_wildcard() => {
                (Some(envelope.source), Some(envelope.tag))
            }
            (Source::Rank(source), _) => (Some(source), wanted.tag),
            (Source::Any, _) => (None, wanted.tag),
        };
        let address = self.state().address(self.rank, wanted.comm, source)?;
        let key = Key {
            channel: Channel::new(address.context, Traffic::User),
            source: source.map_or(Key::ANY, |source| source.0),
            tag: tag.map_or(Key::ANY, |tag| tag.0),
        };
        let letter = Letter { key, from: address.peer, to: self.rank, ..Letter::default() };
        Ok(Some((letter, fate(&wanted.expect))))
    }

    #[inline]
    pub(super) async fn post_outgoing(&self, outgoing: Outgoing) -> Handle {
        match outgoing {
            Some((letter, manner)) => self.send(letter, manner).await,
            None => self.state().add_nothing(),
        }
    }

    #[inline(always)]
    pub(super) fn post_incoming(&self, incoming: Incoming) -> Handle {
        let state = &mut *self.state();
        match incoming {
            Some((letter, flags)) => state.post_receive(self.task, letter, flags),
            None => {
                let nothing = state.add_nothing();
                *state.flags(nothing) |= Flags::RECEIVING_JOB;
                nothing
            }
        }
    }

    #[inline]
    pub(super) async fn perform_send(&self, send: &Send, launch: Launch) -> Result<()> {
        let handle = self.post_outgoing(self.outgoing(send, launch != Launch::Blocking)?).await;
        match launch.request() {
            Some(request) => self.activate(request, handle)?,
            None => self.finish([handle]).await,
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn as_posting<'a>(&self, call: &'a Call) -> Option<Posting<'a>> {
        match call {
            Call::Operate(Operation::Send(send), launch) if !self.has_overheads() => {
                match *launch {
                    Launch::Immediate(request) => Some(Posting::Send(send, Some(request))),
                    Launch::Blocking if self.is_detached(send.mode, send.size) => {
                        Some(Posting::Send(send, None))
                    }
                    _ => None,
                }
            }
            &Call::Operate(Operation::Receive(ref receive), Launch::Immediate(request)) => {
                Some(Posting::Receive(receive, request))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn post(&self, posting: Posting<'_>) -> Result<()> {
        match posting {
            Posting::Send(send, request) => {
                let handle = match self.outgoing(send, request.is_some())? {
                    Some((letter, manner)) => self.post_send(letter, manner),
                    None => self.state().add_nothing(),
                };
                match request {
                    Some(request) => self.activate(request, handle)?,
                    None => self.state().release(handle),
                }
                Ok(())
            }
            Posting::Receive(receive, request) => {
                let handle = self.post_receive(receive)?;
                if receive.mode == ReceiveMode::Standard && receive.wanted.has_wildcard() {
                    self.watch_choice(handle, request);
                }
                self.activate(request, handle)
            }
        }
    }

    #[inline(always)]
    pub(super) fn post_receive(&self, receive: &Receive) -> Result<Handle> {
        match receive.mode {
            ReceiveMode::Claimed(claim) => self.receive_claimed(claim),
            _ => Ok(self.post_incoming(self.incoming(&receive.wanted)?)),
        }
    }

    pub(super) fn watch_choice(&self, wildcard: Handle, request: RequestId) {
        let state = &mut *self.state();
        if state.observes(Detail::Ends) {
            state.report_choice(wildcard, request);
        }
    }

    fn receive_claimed(&self, claim: RequestId) -> Result<Handle> {
        let unclaimed = || Diagnostic::new(format!("no matched probe has claimed message {claim}"));
        let handle = self.deactivate(claim).ok_or_else(unclaimed)?;
        let state = &mut *self.state();
        let flags = *state.flags(handle);
        if !flags.contains(Flags::JOB) {
            if !handle.receives()
                || flags
                    .intersects(Flags::MATCHED | Flags::QUEUED | Flags::HIDDEN | Flags::CANCELLED)
            {
                return Err(unclaimed());
            }
            state.accept(self.task, handle);
        }
        Ok(handle)
    }

    /// Gives the status of a complete request, and lets go of it.
    #[inline]
    pub(super) fn retire(&self, handle: Handle) -> Status {
        let state = &mut *self.state();
        let status = state.status(handle);
        state.release(handle);
        status
    }

    #[inline]
    pub(super) async fn exchange(&self, exchange: &Exchange) -> Result<Status> {
        let outgoing = self.outgoing(&exchange.send, true)?;
        if let Some(copied) = self.copy_to_self(outgoing, &exchange.receive.wanted)? {
            return Ok(copied);
        }
        let sent = self.post_outgoing(outgoing).await;
        let received = self.post_incoming(self.incoming(&exchange.receive.wanted)?);
        self.wait_all([sent, received]).await;
        self.state().release(sent);
        Ok(self.retire(received))
    }

    /// An exchange with oneself is a free copy, unless an earlier send or receive has to match.
    #[inline]
    fn copy_to_self(&self, outgoing: Outgoing, wanted: &Wanted) -> Result<Option<Status>> {
        let Some((sent, _)) = outgoing.filter(|(sent, _)| sent.to == self.rank) else {
            return Ok(None);
        };
        let Some((expected, _)) = self.incoming(wanted)? else { return Ok(None) };
        let own = &mut self.state().ranks[self.rank.index()];
        let is_copy = wanted.from != Source::Any
            && expected.key.accepts(sent.key)
            && own.sends.find_send(expected.key).is_none()
            && own.receives.find_receive(sent.key).is_none();
        Ok(is_copy.then(|| sent.status()))
    }

    pub(super) async fn start_exchange(
        &self,
        exchange: &Exchange,
        request: RequestId,
    ) -> Result<()> {
        let incoming = self.incoming(&exchange.receive.wanted)?;
        let sent = self.post_outgoing(self.outgoing(&exchange.send, true)?).await;
        let received = self.post_incoming(incoming);
        if exchange.receive.wanted.has_wildcard() {
            self.watch_choice(received, request);
        }
        let flags = Flags::SEND_HELD | Flags::RECEIVING_JOB;
        let job = self.fork("MPI_Isendrecv", flags, async move |strand| {
            strand.wait_all([sent, received]).await;
            let letter = incoming.map(|_| strand.state().transfer(received).letter);
            strand.finish([sent, received]).await;
            letter
        });
        self.activate(request, Handle::sender(job))
    }
}
