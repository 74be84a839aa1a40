//! Sends, receives and probes.

use std::rc::Rc;

use mpirage_base::Bytes;
use mpirage_live::NO_PAYLOAD;
use mpirage_mpi::{
    Call, CommRank, Exchange, Expect, Launch, Operation, Probe, Receive, ReceiveMode, Send,
    SendMode, Source, Tag, Ticket, Wanted,
};

use super::arguments::{natural, tag_of};
use crate::abi::*;
use crate::datatype::Buffer;
use crate::objects::{Comm, Request, Work, id_of, receive_into, status_of};
use crate::rank::{Rank, Result, ensure, error};

/// A send whose arguments are checked, and whose data is not packed yet.
pub(super) struct Outgoing {
    pub buffer: Buffer,
    to: Option<CommRank>,
    tag: Tag,
}

impl Outgoing {
    #[inline(always)]
    pub fn new(comm: &Comm, buffer: Buffer, dest: c_int, tag: c_int) -> Result<Self> {
        Ok(Self { buffer, to: comm.peer(dest)?, tag: tag_of(tag)? })
    }

    #[inline(always)]
    pub fn describe(&self, mode: SendMode, comm: &Comm, ticket: Ticket) -> Send {
        let Self { ref buffer, to, tag } = *self;
        let (size, element) = (Bytes(buffer.size() as u64), buffer.datatype().element());
        Send { mode, comm: comm.id, to, tag, size, element, ticket, expect: Expect::Open }
    }

    /// The very next call must be the one that sends it.
    #[inline(always)]
    fn pack(&self, rank: &Rank, mode: SendMode, comm: &Comm) -> Result<Send> {
        let buffered = mode == SendMode::Buffered;
        let ticket = self.to.map_or(Ok(NO_PAYLOAD), |_| post(rank, &self.buffer, buffered))?;
        Ok(self.describe(mode, comm, ticket))
    }

    /// What a persistent request keeps, to pack it at each start.
    pub fn into_buffer(self) -> Option<Buffer> {
        self.to.map(|_| self.buffer)
    }
}

/// The data waits in the engine, so the attached buffer need only have room for one message.
#[inline(always)]
pub(super) fn post(rank: &Rank, buffer: &Buffer, buffered: bool) -> Result<Ticket> {
    if buffered {
        let (size, room) =
            (buffer.size(), rank.extras().attached.get().map_or(0, |(_, room)| room));
        ensure!(
            size < room,
            MPI_ERR_BUFFER,
            "{size} bytes do not fit an attached buffer of {room}"
        );
    }
    Ok(rank.attach(buffer))
}

#[inline(always)]
pub(super) fn wanted(comm: &Comm, source: c_int, tag: c_int) -> Result<Wanted> {
    let from = match source {
        MPI_ANY_SOURCE => Source::Any,
        _ => comm.peer(source)?.map_or(Source::Nobody, Source::Rank),
    };
    let tag = if tag == MPI_ANY_TAG { None } else { Some(tag_of(tag)?) };
    Ok(Wanted { comm: comm.id, from, tag, expect: Expect::Open })
}

#[inline(always)]
pub(super) fn receive(mode: ReceiveMode, wanted: Wanted, buffer: &Buffer) -> Receive {
    let (capacity, element) = (Bytes(buffer.size() as u64), buffer.datatype().element());
    Receive { mode, wanted, capacity, element }
}

/// How a call that receives ends.
#[derive(Clone, Copy)]
enum Ending {
    Now(OutStatus),
    Later(Out<RequestHandle>),
}

#[inline(always)]
fn take(
    rank: &Rank,
    comm: &Comm,
    operation: impl Into<Operation>,
    buffer: Buffer,
    ending: Ending,
) -> Result {
    match ending {
        Ending::Now(out) => {
            let mut reply = rank.wait_for((operation, Launch::Blocking));
            let data = reply.payloads.pop().unwrap_or_default();
            let (status, result) = receive_into(&buffer, reply.outcome.status, &data);
            out.set(status);
            result
        }
        Ending::Later(out) => {
            out.set(rank.launch(operation, Request::active(Work::Receive(buffer), &comm.header))?);
            Ok(())
        }
    }
}

macro_rules! sends {
    ($($mode:ident: $blocking:ident, $immediate:ident, $persistent:ident;)*) => {$(
        pub fn $blocking(
            rank: &Rank, buf: Pointer, count: i64, datatype: DatatypeHandle, dest: c_int,
            tag: c_int, comm: CommHandle,
        ) -> Result {
            let comm = rank.comm(comm)?;
            let message = Outgoing::new(&comm, rank.buffer(buf, count, datatype)?, dest, tag)?;
            send_now(rank, &comm, &message, SendMode::$mode)
        }

        pub fn $immediate(
            rank: &Rank, buf: Pointer, count: i64, datatype: DatatypeHandle, dest: c_int,
            tag: c_int, comm: CommHandle, request: Out<RequestHandle>,
        ) -> Result {
            let comm = rank.comm(comm)?;
            let message = Outgoing::new(&comm, rank.buffer(buf, count, datatype)?, dest, tag)?;
            let send = message.pack(rank, SendMode::$mode, &comm)?;
            request.set(rank.launch(send, Request::active(Work::Fixed(0), &comm.header))?);
            Ok(())
        }

        pub fn $persistent(
            rank: &Rank, buf: Pointer, count: i64, datatype: DatatypeHandle, dest: c_int,
            tag: c_int, comm: CommHandle, request: Out<RequestHandle>,
        ) -> Result {
            let comm = rank.comm(comm)?;
            let message = Outgoing::new(&comm, rank.buffer(buf, count, datatype)?, dest, tag)?;
            request.set(set_send_up(rank, &comm, message, SendMode::$mode)?);
            Ok(())
        }
    )*};
}

sends! {
    Standard: send, isend, send_init;
    Synchronous: ssend, issend, ssend_init;
    Buffered: bsend, ibsend, bsend_init;
    Ready: rsend, irsend, rsend_init;
}

/// Only a synchronous send tells the program anything by ending, so it runs ahead of the others.
#[inline(always)]
fn send_now(rank: &Rank, comm: &Comm, message: &Outgoing, mode: SendMode) -> Result {
    let call = (message.pack(rank, mode, comm)?, Launch::Blocking);
    if mode == SendMode::Synchronous {
        drop(rank.wait_for(call))
    } else {
        rank.submit(call)
    }
    Ok(())
}

fn set_send_up(
    rank: &Rank,
    comm: &Comm,
    message: Outgoing,
    mode: SendMode,
) -> Result<RequestHandle> {
    let send = message.describe(mode, comm, NO_PAYLOAD);
    let buffered = mode == SendMode::Buffered;
    let work =
        message.into_buffer().map_or(Work::Fixed(0), |buffer| Work::Send { buffer, buffered });
    rank.launch(send, Request::persistent(work, &comm.header))
}

/// Defines a function twice: to end with a status, and with a request.
macro_rules! now_and_later {
    ($($now:ident, $later:ident ($rank:ident, $ending:ident, $($name:ident: $type:ty),*) $body:block)*) => {$(
        pub fn $now($rank: &Rank, $($name: $type,)* status: OutStatus) -> Result {
            let $ending = Ending::Now(status);
            $body
        }

        pub fn $later($rank: &Rank, $($name: $type,)* request: Out<RequestHandle>) -> Result {
            let $ending = Ending::Later(request);
            $body
        }
    )*};
}

now_and_later! {
    recv, irecv(
        rank, ending, buf: Pointer, count: i64, datatype: DatatypeHandle, source: c_int,
        tag: c_int, comm: CommHandle
    ) {
        let (comm, buffer) = (rank.comm(comm)?, rank.buffer(buf, count, datatype)?);
        let receive = receive(ReceiveMode::Standard, wanted(&comm, source, tag)?, &buffer);
        take(rank, &comm, receive, buffer, ending)
    }

    sendrecv, isendrecv(
        rank, ending, sendbuf: Pointer, sendcount: i64, sendtype: DatatypeHandle, dest: c_int,
        sendtag: c_int, recvbuf: Pointer, recvcount: i64, recvtype: DatatypeHandle, source: c_int,
        recvtag: c_int, comm: CommHandle
    ) {
        let (comm, buffer) = (rank.comm(comm)?, rank.buffer(sendbuf, sendcount, sendtype)?);
        let message = Outgoing::new(&comm, buffer, dest, sendtag)?;
        let inbox = Some(rank.buffer(recvbuf, recvcount, recvtype)?);
        exchange(rank, &comm, message, wanted(&comm, source, recvtag)?, inbox, ending)
    }

    sendrecv_replace, isendrecv_replace(
        rank, ending, buf: Pointer, count: i64, datatype: DatatypeHandle, dest: c_int,
        sendtag: c_int, source: c_int, recvtag: c_int, comm: CommHandle
    ) {
        let (comm, buffer) = (rank.comm(comm)?, rank.buffer(buf, count, datatype)?);
        let message = Outgoing::new(&comm, buffer, dest, sendtag)?;
        exchange(rank, &comm, message, wanted(&comm, source, recvtag)?, None, ending)
    }

    mrecv, imrecv(
        rank, ending, buf: Pointer, count: i64, datatype: DatatypeHandle,
        message: Out<MessageHandle>
    ) {
        receive_claimed(rank, rank.buffer(buf, count, datatype)?, message, ending)
    }
}

/// Without an `inbox`, what comes replaces what goes.
fn exchange(
    rank: &Rank,
    comm: &Comm,
    message: Outgoing,
    wanted: Wanted,
    inbox: Option<Buffer>,
    ending: Ending,
) -> Result {
    let (send, replace) = (message.pack(rank, SendMode::Standard, comm)?, inbox.is_none());
    let inbox = inbox.unwrap_or(message.buffer);
    let receive = receive(ReceiveMode::Standard, wanted, &inbox);
    take(
        rank,
        comm,
        Operation::Exchange(Box::new(Exchange { send, receive, replace })),
        inbox,
        ending,
    )
}

fn receive_claimed(
    rank: &Rank,
    buffer: Buffer,
    message: Out<MessageHandle>,
    ending: Ending,
) -> Result {
    let claim = (message.get() != MPI_MESSAGE_NO_PROC).then_some(RequestHandle(message.get().0));
    let comm = claim.map_or(Ok(rank.alone.clone()), |claim| comm_of_claim(rank, claim))?;
    let mode = claim.map_or(ReceiveMode::Standard, |claim| ReceiveMode::Claimed(id_of(claim)));
    let source = claim.map_or(MPI_PROC_NULL, |_| MPI_ANY_SOURCE);
    let receive = receive(mode, wanted(&comm, source, MPI_ANY_TAG)?, &buffer);
    message.set(MPI_MESSAGE_NULL);
    let result = take(rank, &comm, receive, buffer, ending);
    claim.map(|claim| rank.requests.remove(claim)).transpose()?;
    result.map_err(|error| if claim.is_some() { error.on(&comm.header) } else { error })
}

fn comm_of_claim(rank: &Rank, claim: RequestHandle) -> Result<Rc<Comm>> {
    match rank.requests.borrow(claim).as_deref() {
        Ok(Request { work: Work::Claimed(comm), .. }) => Ok(comm.clone()),
        _ => Err(error!(MPI_ERR_REQUEST, "{claim} is not the handle of a probed message")),
    }
}

pub fn recv_init(
    rank: &Rank,
    buf: Pointer,
    count: i64,
    datatype: DatatypeHandle,
    source: c_int,
    tag: c_int,
    comm: CommHandle,
    request: Out<RequestHandle>,
) -> Result {
    let (comm, buffer) = (rank.comm(comm)?, rank.buffer(buf, count, datatype)?);
    let receive = receive(ReceiveMode::Standard, wanted(&comm, source, tag)?, &buffer);
    let persistent = Request::persistent(Work::Receive(buffer), &comm.header);
    request.set(rank.launch(receive, persistent)?);
    Ok(())
}

/// A probe blocks unless it has a flag to set, and claims what it finds if it has a handle to set.
fn look(
    rank: &Rank,
    (source, tag, comm): (c_int, c_int, CommHandle),
    flag: Option<OutFlag>,
    message: Option<Out<MessageHandle>>,
    status: OutStatus,
) -> Result {
    let comm = rank.comm(comm)?;
    let wanted = wanted(&comm, source, tag)?;
    let claims = message.is_some() && wanted.from != Source::Nobody;
    let claim = claims.then(|| rank.requests.next_handle().map(id_of)).transpose()?;
    let reply = rank.perform(Call::Probe(Probe { wanted, blocking: flag.is_none(), claim }));
    let found = !reply.outcome.failed;
    flag.inspect(|flag| flag.set(found));
    if found {
        status.set(status_of(reply.outcome.status));
    }
    let Some(message) = message else { return Ok(()) };
    message.set(match (found, claims) {
        (false, _) => MPI_MESSAGE_NULL,
        (true, false) => MPI_MESSAGE_NO_PROC,
        (true, true) => {
            let claimed = Request::active(Work::Claimed(comm.clone()), &comm.header);
            MessageHandle(rank.requests.insert(claimed)?.0)
        }
    });
    Ok(())
}

pub fn probe(
    rank: &Rank,
    source: c_int,
    tag: c_int,
    comm: CommHandle,
    status: OutStatus,
) -> Result {
    look(rank, (source, tag, comm), None, None, status)
}

pub fn iprobe(
    rank: &Rank,
    source: c_int,
    tag: c_int,
    comm: CommHandle,
    flag: OutFlag,
    status: OutStatus,
) -> Result {
    look(rank, (source, tag, comm), Some(flag), None, status)
}

pub fn mprobe(
    rank: &Rank,
    source: c_int,
    tag: c_int,
    comm: CommHandle,
    message: Out<MessageHandle>,
    status: OutStatus,
) -> Result {
    look(rank, (source, tag, comm), None, Some(message), status)
}

pub fn improbe(
    rank: &Rank,
    source: c_int,
    tag: c_int,
    comm: CommHandle,
    flag: OutFlag,
    message: Out<MessageHandle>,
    status: OutStatus,
) -> Result {
    look(rank, (source, tag, comm), Some(flag), Some(message), status)
}

pub fn buffer_attach(rank: &Rank, buffer: Pointer, size: i64) -> Result {
    let (attached, size) = (&rank.extras().attached, natural(size, MPI_ERR_ARG, "the size")?);
    ensure!(attached.get().is_none(), MPI_ERR_BUFFER, "a buffer is attached already");
    attached.set(Some((buffer, size)));
    Ok(())
}

pub fn buffer_detach(rank: &Rank, address: Out<Pointer>, size: OutCount) -> Result {
    let (buffer, room) = rank.extras().attached.take().unwrap_or((Pointer::NULL, 0));
    address.set(buffer);
    size.set(room as i64);
    Ok(())
}
