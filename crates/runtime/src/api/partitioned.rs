//! Partitioned communication. As in MPICH 4.0, the message leaves with its last partition.

use std::cell::Cell;

use mpirage_live::NO_PAYLOAD;
use mpirage_mpi::{Call, Completion, Operation, ReceiveMode, SendMode};

use super::arguments::{count_of, natural, tag_of};
use super::point_to_point::{Outgoing, receive, wanted};
use crate::abi::*;
use crate::datatype::Buffer;
use crate::objects::{Partitioned, Progress, Request, Stage, Work, id_of};
use crate::rank::{Error, Rank, Result, ensure, error};

macro_rules! set_ups {
    ($($name:ident sends $sends:literal;)*) => {$(
        pub fn $name(
            rank: &Rank, buf: Pointer, partitions: c_int, count: i64, datatype: DatatypeHandle,
            peer: c_int, tag: c_int, comm: CommHandle, info: InfoHandle, request: Out<RequestHandle>,
        ) -> Result {
            rank.hints(info)?;
            let parts = natural(partitions, MPI_ERR_ARG, "the number of partitions")?;
            count_of(count)?;
            let buffer = rank.buffer(buf, count.saturating_mul(partitions.into()), datatype)?;
            request.set(set_up(rank, $sends, buffer, parts, (peer, tag, comm))?);
            Ok(())
        }
    )*};
}

set_ups! {
    psend_init sends true;
    precv_init sends false;
}

fn set_up(
    rank: &Rank,
    sends: bool,
    buffer: Buffer,
    parts: usize,
    (peer, tag, comm): (c_int, c_int, CommHandle),
) -> Result<RequestHandle> {
    let comm = rank.comm(comm)?;
    // Neither side may use a wildcard.
    comm.peer(peer).and(tag_of(tag))?;
    let (operation, buffer) = if sends {
        let message = Outgoing::new(&comm, buffer, peer, tag)?;
        let send = message.describe(SendMode::Partitioned, &comm, NO_PAYLOAD);
        (Operation::Send(send), message.into_buffer().unwrap_or(Buffer::EMPTY))
    } else {
        let receive = receive(ReceiveMode::Partitioned, wanted(&comm, peer, tag)?, &buffer);
        (Operation::Receive(receive), buffer)
    };
    let work = Partitioned { buffer, sends, ready: vec![false; parts], unready: parts };
    rank.launch(operation, Request::persistent(Work::Partitioned(Box::new(work)), &comm.header))
}

pub fn pready(rank: &Rank, partition: c_int, request: RequestHandle) -> Result {
    mark_ready(rank, request, [partition])
}

pub fn pready_range(rank: &Rank, low: c_int, high: c_int, request: RequestHandle) -> Result {
    ensure!(low <= high, MPI_ERR_ARG, "the range of partitions is from {low} to {high}");
    mark_ready(rank, request, low..=high)
}

pub fn pready_list(
    rank: &Rank,
    length: c_int,
    list: Array<c_int>,
    request: RequestHandle,
) -> Result {
    let list = list.read(natural(length, MPI_ERR_ARG, "the length")?)?;
    if list.is_empty() { Ok(()) } else { mark_ready(rank, request, list.iter().copied()) }
}

pub(super) fn mark_ready(
    rank: &Rank,
    handle: RequestHandle,
    partitions: impl IntoIterator<Item = c_int>,
) -> Result {
    let mut request = rank.request_of(handle)?;
    let Request { work: Work::Partitioned(work), stage: Stage::Active, owner, .. } = &mut *request
    else {
        return Err(error!(MPI_ERR_REQUEST, "the request is no active partitioned send"));
    };
    ensure!(work.sends, MPI_ERR_REQUEST, "the request is a receive");
    for partition in partitions {
        let ready = work.ready.get_mut(partition as usize);
        let was_ready = std::mem::replace(ready.ok_or_else(|| no_such(partition).on(owner))?, true);
        ensure!(!was_ready, MPI_ERR_ARG, "partition {partition} is ready already");
        work.unready -= 1;
    }
    let last = work.unready == 0;
    let ticket = if last { rank.attach(&work.buffer) } else { NO_PAYLOAD };
    drop(request);
    rank.submit(Call::Ready { request: id_of(handle), last, ticket });
    Ok(())
}

pub fn parrived(rank: &Rank, request: RequestHandle, partition: c_int, flag: OutFlag) -> Result {
    if request != MPI_REQUEST_NULL {
        match &*rank.request_of(request)? {
            Request { work: Work::Partitioned(work), owner, .. } if !work.sends => {
                work.ready.get(partition as usize).ok_or_else(|| no_such(partition).on(owner))?;
            }
            _ => return Err(error!(MPI_ERR_REQUEST, "the request is no partitioned receive")),
        }
    }
    let mut result = Ok(());
    let progress =
        rank.complete(Completion::Parrived, &[Cell::new(request)], |_, _, it| result = it)?;
    flag.set(progress != Progress::Pending);
    result
}

fn no_such(partition: c_int) -> Error {
    error!(MPI_ERR_ARG, "there is no partition {partition}")
}
