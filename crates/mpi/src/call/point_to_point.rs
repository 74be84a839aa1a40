//! Sends, receives and probes.

use mpirage_base::Bytes;
use serde::{Deserialize, Serialize};

use crate::{CommId, CommRank, Element, Expect, RequestId, Tag, Ticket};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Send {
    pub mode: SendMode,
    pub comm: CommId,
    /// `None` is `MPI_PROC_NULL`.
    pub to: Option<CommRank>,
    pub tag: Tag,
    pub size: Bytes,
    pub element: Element,
    pub ticket: Ticket,
    /// [`Expect::Nothing`] for a send that the recorded run cancelled.
    pub expect: Expect<Envelope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SendMode {
    Standard,
    Synchronous,
    Buffered,
    Ready,
    /// Always persistent. It is sent by [`crate::Call::Ready`].
    Partitioned,
}

impl SendMode {
    pub fn names(self) -> [&'static str; 3] {
        match self {
            Self::Standard => ["MPI_Send", "MPI_Isend", "MPI_Send_init"],
            Self::Synchronous => ["MPI_Ssend", "MPI_Issend", "MPI_Ssend_init"],
            Self::Buffered => ["MPI_Bsend", "MPI_Ibsend", "MPI_Bsend_init"],
            Self::Ready => ["MPI_Rsend", "MPI_Irsend", "MPI_Rsend_init"],
            Self::Partitioned => ["MPI_Psend_init"; 3],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    Rank(CommRank),
    Any,
    /// `MPI_PROC_NULL`.
    Nobody,
}

/// Which messages a receive or a probe takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wanted {
    pub comm: CommId,
    pub from: Source,
    /// `None` is `MPI_ANY_TAG`.
    pub tag: Option<Tag>,
    pub expect: Expect<Envelope>,
}

impl Wanted {
    pub fn has_wildcard(&self) -> bool {
        self.from == Source::Any || (self.tag.is_none() && self.from != Source::Nobody)
    }
}

/// What a message is matched by, beside its communicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    pub source: CommRank,
    pub tag: Tag,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receive {
    pub mode: ReceiveMode,
    pub wanted: Wanted,
    /// The caller compares it with [`crate::Status::size`]: truncation is its error to raise.
    pub capacity: Bytes,
    pub element: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReceiveMode {
    Standard,
    /// Of the message that a probe claimed under this id; `wanted` is not read.
    Claimed(RequestId),
    /// Always persistent.
    Partitioned,
}

impl ReceiveMode {
    pub fn names(self) -> [&'static str; 3] {
        match self {
            Self::Standard => ["MPI_Recv", "MPI_Irecv", "MPI_Recv_init"],
            Self::Claimed(_) => ["MPI_Mrecv", "MPI_Imrecv", "MPI_Imrecv"],
            Self::Partitioned => ["MPI_Precv_init"; 3],
        }
    }
}

/// `MPI_Sendrecv` and its forms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub send: Send,
    pub receive: Receive,
    pub replace: bool,
}

impl Exchange {
    pub(super) fn names(&self) -> [&'static str; 3] {
        if self.replace {
            ["MPI_Sendrecv_replace", "MPI_Isendrecv_replace", "MPI_Isendrecv_replace"]
        } else {
            ["MPI_Sendrecv", "MPI_Isendrecv", "MPI_Isendrecv"]
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub wanted: Wanted,
    pub blocking: bool,
    /// Sets the message aside under this id, for [`ReceiveMode::Claimed`].
    pub claim: Option<RequestId>,
}

impl Probe {
    pub(super) fn name(&self) -> &'static str {
        match (self.blocking, self.claim) {
            (true, None) => "MPI_Probe",
            (false, None) => "MPI_Iprobe",
            (true, Some(_)) => "MPI_Mprobe",
            (false, Some(_)) => "MPI_Improbe",
        }
    }
}
