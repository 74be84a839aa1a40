//! The one routine behind every wait and test.

use std::cell::Cell;
use std::mem;

use mpirage_live::Payload;
use mpirage_mpi::{Call, Complete, Completion, Expect, Status as Timed};
use smallvec::SmallVec;

use super::{Stage, Work, id_of, receive_into};
use crate::abi::{MPI_ERR_OTHER, MPI_REQUEST_NULL, RequestHandle, Status};
use crate::rank::{Rank, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// No request was active.
    Idle,
    /// A test found too little.
    Pending,
    Completed,
}

/// The positions of the active requests among those of a call.
#[derive(Default)]
struct Active {
    timed: SmallVec<[u32; 12]>,
    /// Generalised requests that the program has declared complete.
    declared: Vec<u32>,
    undeclared: bool,
}

impl Rank {
    /// Does what `function` does, and reports each request that it completes by its position.
    pub fn complete(
        &self,
        function: Completion,
        handles: &[Cell<RequestHandle>],
        mut report: impl FnMut(usize, Status, Result),
    ) -> Result<Progress> {
        use Completion::*;
        let Active { mut timed, mut declared, undeclared } = self.active_among(handles)?;
        let needs_all = !matches!(function, Waitany | Waitsome | Testany | Testsome);
        if undeclared && (needs_all || timed.is_empty() && declared.is_empty()) {
            ensure!(!function.blocks(), MPI_ERR_OTHER, "{NEVER_COMPLETES}");
            return Ok(Progress::Pending);
        }
        if timed.is_empty() && declared.is_empty() {
            return Ok(Progress::Idle);
        }
        if !needs_all && !declared.is_empty() {
            timed.clear();
            declared.truncate(if matches!(function, Waitany | Testany) { 1 } else { usize::MAX });
        }
        let ids = timed.iter().map(|&at| id_of(handles[at as usize].get())).collect();
        let mut finish = |at: u32, status, data: &[u8]| {
            let (receipt, result) = self.finish(&handles[at as usize], function, status, data);
            report(at as usize, receipt, result);
        };
        if !timed.is_empty() {
            let complete = Complete { function, requests: ids, expect: Expect::Open };
            if !self
                .await_engine(complete, |index, status, data| finish(timed[index], status, data))
            {
                return Ok(Progress::Pending);
            }
        }
        declared.into_iter().for_each(|at| finish(at, Timed::Empty, &[]));
        Ok(Progress::Completed)
    }

    fn active_among(&self, handles: &[Cell<RequestHandle>]) -> Result<Active> {
        let mut active = Active::default();
        for (at, handle) in (0..).zip(handles.iter().map(Cell::get)) {
            if handle == MPI_REQUEST_NULL {
                continue;
            }
            let request = self.request_of(handle)?;
            match &request.work {
                _ if !request.is_active() => {}
                Work::Generalised(work) if work.is_complete() => active.declared.push(at),
                Work::Generalised(_) => active.undeclared = true,
                _ => active.timed.push(at),
            }
        }
        Ok(active)
    }

    /// Whether it succeeds.
    fn await_engine(
        &self,
        complete: Complete,
        mut finish: impl FnMut(usize, Timed, &[u8]),
    ) -> bool {
        let mut reply = self.perform(Call::Complete(complete));
        if reply.outcome.failed {
            return false;
        }
        // Finishing may hand over again, so it borrows the lists and gives their memory back.
        let mut completed = mem::take(&mut reply.outcome.completed);
        let mut payloads = mem::take(&mut reply.payloads);
        drop(reply);
        let mut received = payloads.drain(..);
        for done in completed.drain(..) {
            let has_data = matches!(done.status, Timed::Message { .. });
            let data = if has_data { received.next() } else { None };
            finish(done.index as usize, done.status, &data.unwrap_or_else(Payload::new));
        }
        drop(received);
        let mut reply = self.reply();
        (reply.outcome.completed, reply.payloads) = (completed, payloads);
        true
    }

    fn finish(
        &self,
        handle: &Cell<RequestHandle>,
        function: Completion,
        status: Timed,
        data: &[u8],
    ) -> (Status, Result) {
        let (receipt, result) = self.deliver(handle.get(), function.retires(), status, data);
        let Ok(mut request) = self.requests.borrow(handle.get()) else { return (receipt, result) };
        let result = result.map_err(|error| error.on(&request.owner));
        match (function.retires(), request.persistent) {
            (false, _) => request.stage = Stage::Delivered,
            (true, true) => request.stage = Stage::Inactive,
            (true, false) => {
                drop(request);
                drop(self.requests.remove(handle.replace(MPI_REQUEST_NULL)));
            }
        }
        (receipt, result)
    }

    fn deliver(
        &self,
        handle: RequestHandle,
        retires: bool,
        status: Timed,
        data: &[u8],
    ) -> (Status, Result) {
        let request = match self.requests.borrow(handle) {
            Ok(request) => request,
            Err(error) => return (Status::EMPTY, Err(error)),
        };
        let fresh = request.stage == Stage::Active;
        if let Some(buffer) = request.inbox() {
            return receive_into(buffer, status, if fresh { data } else { &[] });
        }
        let cancelled = matches!(status, Timed::Cancelled(_));
        let receipt = Status::EMPTY.with_cancelled(cancelled);
        match &request.work {
            &Work::Fixed(bytes) => (receipt.with_bytes(bytes as u64), Ok(())),
            Work::Collective(Some(plan)) if fresh => {
                let plan = plan.clone();
                drop(request);
                (receipt, plan.take(self))
            }
            Work::Generalised(work) => {
                let work = work.clone();
                drop(request);
                let (receipt, result) = work.query();
                (receipt, if retires { work.free().and(result) } else { result })
            }
            _ => (receipt, Ok(())),
        }
    }
}

const NEVER_COMPLETES: &str = "it would wait for ever: no other thread may call \
    MPI_Grequest_complete meanwhile, since MPI_THREAD_MULTIPLE is not provided";
