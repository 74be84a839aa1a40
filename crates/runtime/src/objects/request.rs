//! Operations under way, and what remains to do on the rank's side when each ends.
//!
//! Invariant: a send has packed its data by the time it starts, and a receive unpacks its own when
//! the program first learns that it has ended. The slot of a request is its id in the engine.

use std::rc::Rc;

use mpirage_live::Payload;
use mpirage_mpi::{Launch, Operation, RequestId, Status as Timed};

use super::{Comm, Generalised, Header, Plan, Table, kind, slot_of, unpack_whole};
use crate::abi::*;
use crate::datatype::Buffer;
use crate::rank::{Rank, Result, error};

pub struct Request {
    pub work: Work,
    /// Its handler takes the request's errors.
    pub owner: Rc<Header>,
    pub persistent: bool,
    pub stage: Stage,
}

pub type Requests = Table<Request>;
kind!(Request: "request", RequestHandle, MPI_ERR_REQUEST);

pub enum Work {
    /// Nothing remains but to report so many bytes.
    Fixed(usize),
    Receive(Buffer),
    /// A persistent send, which packs at each start.
    Send {
        buffer: Buffer,
        buffered: bool,
    },
    Partitioned(Box<Partitioned>),
    /// A barrier and a constructor move no data.
    Collective(Option<Rc<Plan>>),
    /// The engine does not know of it.
    Generalised(Rc<Generalised>),
    /// No request but a message that a probe claimed. MPICH's handles for the two look alike.
    Claimed(Rc<Comm>),
}

pub struct Partitioned {
    pub buffer: Buffer,
    pub sends: bool,
    pub ready: Vec<bool>,
    pub unready: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Inactive,
    Active,
    /// The program has its data, but has yet to wait for it.
    Delivered,
    /// Freed while active. It keeps its slot until its message comes, or it is declared complete.
    Orphaned,
}

/// The status of a receive or a probe.
#[inline]
pub fn status_of(status: Timed) -> Status {
    match status {
        Timed::Message { envelope, size, .. } => {
            Status::new(envelope.source.0 as c_int, envelope.tag.0 as c_int, size.0)
        }
        Timed::Empty => Status::new(MPI_PROC_NULL, MPI_ANY_TAG, 0),
        Timed::Cancelled(_) => Status::EMPTY.with_cancelled(true),
    }
}

/// Completes a receive into `buffer`.
#[inline(always)]
pub fn receive_into(buffer: &Buffer, status: Timed, data: &[u8]) -> (Status, Result) {
    let status = status_of(status);
    let size = status.bytes() as usize;
    (status.with_bytes(size.min(buffer.size()) as u64), unpack_whole(buffer, data, size))
}

#[inline]
pub fn id_of(request: RequestHandle) -> RequestId {
    RequestId(slot_of(request))
}

impl Request {
    #[inline]
    pub fn active(work: Work, owner: &Rc<Header>) -> Self {
        Self { work, owner: owner.clone(), persistent: false, stage: Stage::Active }
    }

    pub fn persistent(work: Work, owner: &Rc<Header>) -> Self {
        Self { persistent: true, stage: Stage::Inactive, ..Self::active(work, owner) }
    }

    /// Where its message goes, if it receives one.
    #[inline]
    pub fn inbox(&self) -> Option<&Buffer> {
        match &self.work {
            Work::Receive(buffer) => Some(buffer),
            Work::Partitioned(partitioned) if !partitioned.sends => Some(&partitioned.buffer),
            _ => None,
        }
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.stage != Stage::Inactive
    }

    pub fn generalised(&self) -> Option<Rc<Generalised>> {
        if let Work::Generalised(work) = &self.work { Some(work.clone()) } else { None }
    }

    /// `done` completes "cannot be …".
    pub fn refuse_if_collective(&self, done: &str) -> Result {
        if matches!(self.work, Work::Collective(_)) {
            let error = error!(MPI_ERR_REQUEST, "a collective operation cannot be {done}");
            return Err(error.on(&self.owner));
        }
        Ok(())
    }

    /// Whether the program may name it as a request.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.stage != Stage::Orphaned && !matches!(self.work, Work::Claimed(_))
    }
}

impl Requests {
    pub fn adopt_orphan(&self, id: RequestId, data: &Payload) {
        let Some(handle) = self.handle_in(id.0) else { return };
        if self.borrow(handle).is_ok_and(|request| request.stage == Stage::Orphaned) {
            let request = self.remove(handle).expect("it is there");
            request.inbox().map(|buffer| buffer.unpack(data));
        }
    }
}

impl Rank {
    /// Starts an operation, or sets a persistent one up. Gives the handle of its request.
    #[inline(always)]
    pub fn launch(
        &self,
        operation: impl Into<Operation>,
        request: Request,
    ) -> Result<RequestHandle> {
        let launch = if request.persistent { Launch::Persistent } else { Launch::Immediate };
        let handle = self.requests.insert(request)?;
        self.submit((operation, launch(id_of(handle))));
        Ok(handle)
    }

    /// Starts an operation whose data has moved already. Its status will count `bytes`.
    pub fn launch_fixed(
        &self,
        operation: Operation,
        owner: &Rc<Header>,
        bytes: usize,
    ) -> Result<RequestHandle> {
        self.launch(operation, Request::active(Work::Fixed(bytes), owner))
    }

    /// Looks a request up. The table is locked until the result is dropped.
    #[inline]
    pub fn request_of(&self, handle: RequestHandle) -> Result<std::cell::RefMut<'_, Request>> {
        let request = self.requests.borrow(handle)?;
        if request.is_held() { Ok(request) } else { Err(Requests::invalid(handle)) }
    }
}
