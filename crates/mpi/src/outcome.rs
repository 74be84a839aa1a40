//! What a call gives back.

use mpirage_base::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Communicator, Envelope, RequestId, Ticket};

/// The caller keeps one and passes it to each call, so that no call allocates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// A poll found nothing, or a cancel came too late.
    pub failed: bool,
    /// A poll failed only because it was held to [`crate::Expect::Nothing`].
    pub withheld: bool,
    /// A poll failed, and the program's next so many repeats of it must fail without being made,
    /// unless it does more than poll and read the clock. The one after them pays for them.
    pub skips: u32,
    /// Of a blocking receive or exchange, or of a probe.
    pub status: Status,
    /// The requests that a wait or a test found complete.
    pub completed: Vec<Completed>,
    /// What a constructor made, if the caller is a member.
    pub communicator: Option<Box<Communicator>>,
    /// A lock's place in the order in which locks are granted.
    pub turn: u64,
}

impl Outcome {
    #[inline]
    pub fn clear(&mut self) {
        (self.failed, self.withheld, self.skips) = (false, false, 0);
        self.status = Status::Empty;
        self.completed.clear();
        if self.communicator.is_some() {
            self.communicator = None;
        }
        self.turn = 0;
    }

    pub(crate) fn conclude_poll(&mut self, found: bool, must_fail: bool) {
        (self.failed, self.withheld) = (!found || must_fail, found && must_fail);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completed {
    /// Its position in [`crate::Complete::requests`].
    pub index: u32,
    pub request: RequestId,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Status {
    /// Of anything but a receive, or of one from `MPI_PROC_NULL`.
    #[default]
    Empty,
    /// `size` is that of the send.
    Message { envelope: Envelope, size: Bytes, ticket: Ticket },
    /// A cancelled send gives its ticket back.
    Cancelled(Option<Ticket>),
}
