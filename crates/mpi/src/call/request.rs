//! Starting, waiting for and testing requests.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Envelope, Expect, RequestId, Ticket};

pub type Requests = SmallVec<[RequestId; 12]>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub requests: Vec<Started>,
    /// `MPI_Startall` rather than `MPI_Start`.
    pub all: bool,
}

/// Its fields replace those of the persistent send or receive, for this start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub request: RequestId,
    pub ticket: Ticket,
    pub expect: Expect<Envelope>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Complete {
    pub function: Completion,
    /// Without null requests. Inactive persistent ones are passed over; if none is active, the
    /// call succeeds at once and completes nothing.
    pub requests: Requests,
    /// The requests of [`crate::Outcome::completed`], in its order.
    pub expect: Expect<Box<[RequestId]>>,
}

impl Complete {
    pub(crate) fn must_fail(&self) -> bool {
        !self.function.blocks() && self.expect == Expect::Nothing
    }
}

named! {
    Completion {
        Wait = "MPI_Wait",
        Waitall = "MPI_Waitall",
        Waitany = "MPI_Waitany",
        Waitsome = "MPI_Waitsome",
        Test = "MPI_Test",
        Testall = "MPI_Testall",
        Testany = "MPI_Testany",
        Testsome = "MPI_Testsome",
        /// Leaves the request active.
        GetStatus = "MPI_Request_get_status",
        /// Leaves the request active.
        Parrived = "MPI_Parrived",
    }
}

impl Completion {
    pub fn blocks(self) -> bool {
        matches!(self, Self::Wait | Self::Waitall | Self::Waitany | Self::Waitsome)
    }

    pub fn retires(self) -> bool {
        !matches!(self, Self::GetStatus | Self::Parrived)
    }
}
