//! Starting, waiting for, testing, cancelling and freeing requests.

use std::cell::Cell;
use std::rc::Rc;

use mpirage_live::NO_PAYLOAD;
use mpirage_mpi::{Call, Completion, Expect, Start, Started};

use super::arguments::count_of;
use super::partitioned::mark_ready;
use super::point_to_point::post;
use crate::abi::*;
use crate::objects::{Generalised, Progress, Request, Stage, Work, id_of};
use crate::rank::{Error, Rank, Result, ensure, error};

type Handles<'a> = &'a [Cell<RequestHandle>];

fn handles<'a>(count: c_int, array: OutArray<RequestHandle>) -> Result<Handles<'a>> {
    Ok(array.cells(count_of(count)?)?)
}

/// Completes at most one request. Gives whether it succeeds, and the position of that request.
fn complete_one(
    rank: &Rank,
    function: Completion,
    requests: Handles<'_>,
    status: OutStatus,
    report: impl FnOnce(bool, c_int),
) -> Result {
    let (mut index, mut result) = (MPI_UNDEFINED, Ok(()));
    let progress = rank.complete(function, requests, |at, its_status, its_result| {
        status.set(its_status);
        (index, result) = (at as c_int, its_result);
    })?;
    if progress == Progress::Idle {
        status.set_with_error(Status::EMPTY);
    }
    report(progress != Progress::Pending, index);
    result
}

fn complete_single(
    rank: &Rank,
    function: Completion,
    request: Out<RequestHandle>,
    flag: Option<OutFlag>,
    status: OutStatus,
) -> Result {
    let handle = [Cell::new(request.get())];
    complete_one(rank, function, &handle, status, |done, _| {
        request.set(handle[0].get());
        flag.inspect(|flag| flag.set(done));
    })
}

pub fn wait(rank: &Rank, request: Out<RequestHandle>, status: OutStatus) -> Result {
    complete_single(rank, Completion::Wait, request, None, status)
}

pub fn test(rank: &Rank, request: Out<RequestHandle>, flag: OutFlag, status: OutStatus) -> Result {
    complete_single(rank, Completion::Test, request, Some(flag), status)
}

pub fn request_get_status(
    rank: &Rank,
    request: RequestHandle,
    flag: OutFlag,
    status: OutStatus,
) -> Result {
    complete_one(rank, Completion::GetStatus, &[Cell::new(request)], status, |done, _| {
        flag.set(done)
    })
}

pub fn waitany(
    rank: &Rank,
    count: c_int,
    requests: OutArray<RequestHandle>,
    index: Out<c_int>,
    status: OutStatus,
) -> Result {
    complete_one(rank, Completion::Waitany, handles(count, requests)?, status, |_, at| {
        index.set(at)
    })
}

pub fn testany(
    rank: &Rank,
    count: c_int,
    requests: OutArray<RequestHandle>,
    index: Out<c_int>,
    flag: OutFlag,
    status: OutStatus,
) -> Result {
    complete_one(rank, Completion::Testany, handles(count, requests)?, status, |done, at| {
        flag.set(done);
        index.set(at);
    })
}

/// The result of a call that completes several requests.
struct Failures(Result);

impl Failures {
    /// As in MPICH, a status gets its error field whether or not the call fails.
    #[inline]
    fn report(&mut self, out: OutStatus, mut status: Status, result: Result) {
        status.error = result.as_ref().map_or_else(Error::code, |()| MPI_SUCCESS);
        out.set_with_error(status);
        if self.0.is_ok() {
            self.0 = result.map_err(|error| error.with_code(MPI_ERR_IN_STATUS));
        }
    }
}

fn complete_all(
    rank: &Rank,
    function: Completion,
    requests: Handles<'_>,
    flag: Option<OutFlag>,
    statuses: OutStatuses,
) -> Result {
    let is_idle = |at: &usize| !rank.request_of(requests[*at].get()).is_ok_and(|it| it.is_active());
    let wanted = if statuses.at(0).is_ignored() { 0 } else { requests.len() };
    let idle: Vec<_> = (0..wanted).filter(is_idle).collect();
    let mut failures = Failures(Ok(()));
    let progress = rank.complete(function, requests, |at, status, result| {
        failures.report(statuses.at(at), status, result);
    })?;
    flag.inspect(|flag| flag.set(progress != Progress::Pending));
    if progress != Progress::Pending {
        idle.into_iter().for_each(|at| statuses.at(at).set_with_error(Status::EMPTY));
    }
    failures.0
}

pub fn waitall(
    rank: &Rank,
    count: c_int,
    requests: OutArray<RequestHandle>,
    statuses: OutStatuses,
) -> Result {
    complete_all(rank, Completion::Waitall, handles(count, requests)?, None, statuses)
}

pub fn testall(
    rank: &Rank,
    count: c_int,
    requests: OutArray<RequestHandle>,
    flag: OutFlag,
    statuses: OutStatuses,
) -> Result {
    complete_all(rank, Completion::Testall, handles(count, requests)?, Some(flag), statuses)
}

fn complete_some(
    rank: &Rank,
    function: Completion,
    requests: Handles<'_>,
    outcount: Out<c_int>,
    indices: OutArray<c_int>,
    statuses: OutStatuses,
) -> Result {
    let (indices, mut done, mut failures) = (indices.cells(requests.len())?, 0, Failures(Ok(())));
    let progress = rank.complete(function, requests, |at, status, result| {
        indices[done].set(at as c_int);
        failures.report(statuses.at(done), status, result);
        done += 1;
    })?;
    outcount.set(if progress == Progress::Idle { MPI_UNDEFINED } else { done as c_int });
    failures.0
}

pub fn waitsome(
    rank: &Rank,
    count: c_int,
    requests: OutArray<RequestHandle>,
    outcount: Out<c_int>,
    indices: OutArray<c_int>,
    statuses: OutStatuses,
) -> Result {
    complete_some(
        rank,
        Completion::Waitsome,
        handles(count, requests)?,
        outcount,
        indices,
        statuses,
    )
}

pub fn testsome(
    rank: &Rank,
    count: c_int,
    requests: OutArray<RequestHandle>,
    outcount: Out<c_int>,
    indices: OutArray<c_int>,
    statuses: OutStatuses,
) -> Result {
    complete_some(
        rank,
        Completion::Testsome,
        handles(count, requests)?,
        outcount,
        indices,
        statuses,
    )
}

pub fn start(rank: &Rank, request: Out<RequestHandle>) -> Result {
    start_each(rank, &[Cell::new(request.get())], false)
}

pub fn startall(rank: &Rank, count: c_int, requests: OutArray<RequestHandle>) -> Result {
    start_each(rank, handles(count, requests)?, true)
}

/// Those before one that fails are started.
fn start_each(rank: &Rank, handles: Handles<'_>, all: bool) -> Result {
    let (mut requests, mut without_partitions) = (Vec::with_capacity(handles.len()), Vec::new());
    let result = handles.iter().map(Cell::get).try_for_each(|handle| {
        let mut request = rank.request_of(handle)?;
        let ticket = activate(rank, &mut request).map_err(|error| error.on(&request.owner))?;
        requests.push(Started { request: id_of(handle), ticket, expect: Expect::Open });
        if matches!(&request.work, Work::Partitioned(work) if work.sends && work.unready == 0) {
            without_partitions.push(handle);
        }
        Ok(())
    });
    if !requests.is_empty() {
        rank.submit(Call::Start(Start { requests, all }));
    }
    without_partitions.into_iter().try_for_each(|handle| mark_ready(rank, handle, []))?;
    result
}

fn activate(rank: &Rank, request: &mut Request) -> Result<mpirage_mpi::Ticket> {
    ensure!(request.persistent, MPI_ERR_REQUEST, "the request is not persistent");
    ensure!(!request.is_active(), MPI_ERR_REQUEST, "the request is active already");
    let mut ticket = NO_PAYLOAD;
    match &mut request.work {
        Work::Send { buffer, buffered } => ticket = post(rank, buffer, *buffered)?,
        Work::Collective(Some(plan)) => plan.give(rank),
        Work::Partitioned(work) => {
            work.ready.fill(false);
            work.unready = work.ready.len();
        }
        _ => {}
    }
    request.stage = Stage::Active;
    Ok(ticket)
}

pub fn cancel(rank: &Rank, handle: Out<RequestHandle>) -> Result {
    let request = rank.request_of(handle.get())?;
    let (generalised, stage) = (request.generalised(), request.stage);
    request.refuse_if_collective("cancelled")?;
    drop(request);
    match (generalised, stage) {
        (Some(work), _) => work.cancel()?,
        (None, Stage::Active) => rank.submit(Call::Cancel(id_of(handle.get()), Expect::Open)),
        (None, Stage::Inactive) => {
            return Err(error!(MPI_ERR_REQUEST, "the request is not active"));
        }
        (None, _) => {}
    }
    Ok(())
}

pub fn request_free(rank: &Rank, place: Out<RequestHandle>) -> Result {
    let handle = place.get();
    let mut request = rank.request_of(handle)?;
    if request.is_active() {
        request.refuse_if_collective("freed")?;
    }
    let generalised = request.generalised();
    let unfinished = match &generalised {
        Some(work) => !work.is_complete(),
        None => request.stage == Stage::Active && request.inbox().is_some(),
    };
    let delivered = std::mem::replace(&mut request.stage, Stage::Orphaned) == Stage::Delivered;
    drop(request);
    place.set(MPI_REQUEST_NULL);
    if !unfinished {
        rank.requests.remove(handle)?;
    }
    match generalised {
        Some(work) if !unfinished => work.free()?,
        Some(_) => {}
        None => rank.submit(Call::FreeRequest(id_of(handle))),
    }
    if delivered {
        // The engine gives the message again, and must find the slot vacant when it does.
        rank.catch_up();
    }
    Ok(())
}

pub fn grequest_start(
    rank: &Rank,
    query: QueryFunction,
    free: FreeFunction,
    cancel: CancelFunction,
    state: State,
    request: Out<RequestHandle>,
) -> Result {
    let work = Work::Generalised(Rc::new(Generalised::new((query, free, cancel), state)));
    request.set(rank.requests.insert(Request::active(work, &rank.default_object()))?);
    Ok(())
}

pub fn grequest_complete(rank: &Rank, handle: RequestHandle) -> Result {
    let request = rank.requests.borrow(handle)?;
    let (work, freed) = (request.generalised(), request.stage == Stage::Orphaned);
    drop(request);
    let work = work.ok_or_else(|| error!(MPI_ERR_ARG, "the request is not a generalised one"))?;
    work.declare_complete();
    if freed {
        rank.requests.remove(handle)?;
        work.free()?;
    }
    Ok(())
}

pub fn test_cancelled(_: &Rank, status: InStatus, flag: OutFlag) -> Result {
    flag.set(status.get()?.is_cancelled());
    Ok(())
}

pub fn status_set_cancelled(_: &Rank, status: OutStatus, flag: bool) -> Result {
    status.set(status.get()?.with_cancelled(flag));
    Ok(())
}

/// A status has the same layout in every language.
pub fn status_convert(_: &Rank, from: InStatus, to: OutStatus) -> Result {
    ensure!(!to.is_ignored(), MPI_ERR_ARG, "there is no status to convert to");
    to.set_with_error(from.get()?);
    Ok(())
}
