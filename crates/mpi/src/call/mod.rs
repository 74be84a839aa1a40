//! MPI calls as values: all that their cost depends on, and nothing else.

/// An enum whose variants stand for the names given.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize,
            serde::Deserialize,
        )]
        pub enum $name {
            $($(#[$note])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

mod collective;
mod construct;
mod data;
mod file;
mod point_to_point;
mod request;
mod window;

use std::hash::BuildHasher;

pub use collective::*;
pub use construct::*;
pub use data::*;
pub use file::*;
use mpirage_base::{Flops, Seconds};
pub use point_to_point::*;
pub use request::*;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
pub use window::*;

use crate::{CommId, RequestId, Ticket};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Call {
    /// A program's ranks wait for one another here; those of a SimGrid trace do not.
    Init {
        synchronise: bool,
    },
    Finalize,
    /// `flops` in all, split evenly among `threads` that share the host's cores.
    Compute {
        flops: Flops,
        threads: u32,
    },
    Sleep(Seconds),
    /// The cost of reading the clock so many times. The first reading is the date of the call.
    ReadClock {
        times: u32,
    },
    Operate(Operation, Launch),
    Probe(Probe),
    Start(Start),
    Complete(Complete),
    /// `MPI_Pready` and its forms. The message leaves with the last partition.
    Ready {
        request: RequestId,
        last: bool,
        ticket: Ticket,
    },
    /// Fails if it comes too late; [`Expect::Nothing`] says that it did in the recorded run.
    Cancel(RequestId, Expect<()>),
    /// The operation goes on unwatched; see [`crate::Rank::take_orphans`].
    FreeRequest(RequestId),
    FreeComm(CommId),
    Housekeep(Housekeeping, CommId),
    Synchronise(Box<WindowSync>),
}

/// Equal for the repeats of one poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PollKey(u64);

/// What a call can wait for, leave to a request, or set up for `MPI_Start`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operation {
    Send(Send),
    Receive(Receive),
    Exchange(Box<Exchange>),
    Collective(Box<Collective>),
    Construct(Box<Construct>),
    /// Returns at once even when `Blocking`: the window's next synchronisation completes it.
    Access(Access),
    File(FileAccess),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Launch {
    Blocking,
    Immediate(RequestId),
    Persistent(RequestId),
}

impl From<Send> for Operation {
    #[inline(always)]
    fn from(send: Send) -> Self {
        Self::Send(send)
    }
}

impl From<Receive> for Operation {
    #[inline(always)]
    fn from(receive: Receive) -> Self {
        Self::Receive(receive)
    }
}

/// Unlike a call, its parts may need no destructor, and so can travel in registers.
impl<O: Into<Operation>> From<(O, Launch)> for Call {
    #[inline(always)]
    fn from((operation, launch): (O, Launch)) -> Self {
        Self::Operate(operation.into(), launch)
    }
}

impl Launch {
    pub fn request(self) -> Option<RequestId> {
        match self {
            Self::Blocking => None,
            Self::Immediate(request) | Self::Persistent(request) => Some(request),
        }
    }

    /// Picks from the names of a function's blocking, immediate and persistent forms.
    pub(crate) fn pick(self, [blocking, immediate, persistent]: [&'static str; 3]) -> &'static str {
        match self {
            Self::Blocking => blocking,
            Self::Immediate(_) => immediate,
            Self::Persistent(_) => persistent,
        }
    }
}

/// What a replay knows of a choice that timing made in the recorded run. Holding the replay to it
/// keeps the rest of the trace valid on any platform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expect<T> {
    /// Timing decides, as in a live run.
    #[default]
    Open,
    /// A poll fails; a send or a receive never matches, as it is to be cancelled.
    Nothing,
    /// Only this will do. A poll fails until it is there.
    This(T),
}

impl Call {
    /// The MPI function, such as `MPI_Isend`; or `computing` or `sleeping`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Init { .. } => "MPI_Init",
            Self::Finalize => "MPI_Finalize",
            Self::Compute { .. } => "computing",
            Self::Sleep(_) => "sleeping",
            Self::ReadClock { .. } => "MPI_Wtime",
            Self::Operate(operation, launch) => operation.name(*launch),
            Self::Probe(probe) => probe.name(),
            Self::Start(Start { all: false, .. }) => "MPI_Start",
            Self::Start(Start { all: true, .. }) => "MPI_Startall",
            Self::Complete(complete) => complete.function.name(),
            Self::Ready { .. } => "MPI_Pready",
            Self::Cancel(..) => "MPI_Cancel",
            Self::FreeRequest(_) => "MPI_Request_free",
            Self::FreeComm(_) => "MPI_Comm_free",
            Self::Housekeep(function, _) => function.name(),
            Self::Synchronise(sync) => sync.function.name(),
        }
    }

    /// The communicator, window or file that the call's peers and roots belong to.
    pub fn comm(&self) -> Option<CommId> {
        match self {
            Self::Operate(operation, _) => Some(operation.comm()),
            Self::Probe(probe) => Some(probe.wanted.comm),
            Self::FreeComm(comm) | Self::Housekeep(_, comm) => Some(*comm),
            Self::Synchronise(sync) => Some(sync.window),
            _ => None,
        }
    }

    /// Whether the program may be polling its window's memory, with a success that only it knows of.
    pub fn refreshes_window(&self) -> bool {
        matches!(self, Self::Synchronise(sync) if sync.function == SyncFunction::Sync)
    }

    /// Whether it is a poll or a reading of the clock, of which waiting loops are made.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.is_poll() || matches!(self, Self::ReadClock { .. })
    }

    /// What a poll looks for, without what a replay expects of it.
    pub fn poll_key(&self) -> PollKey {
        PollKey(match self {
            Self::Complete(call) => FxBuildHasher.hash_one((call.function, &call.requests)),
            Self::Probe(Probe { wanted, .. }) => {
                FxBuildHasher.hash_one((wanted.comm, wanted.from, wanted.tag))
            }
            _ => FxBuildHasher.hash_one(self.comm()),
        })
    }

    /// Whether the call only looks, and may return without success.
    pub fn is_poll(&self) -> bool {
        match self {
            Self::Probe(probe) => !probe.blocking,
            Self::Complete(complete) => !complete.function.blocks(),
            Self::Synchronise(sync) => sync.function == SyncFunction::Test,
            _ => false,
        }
    }
}

impl Operation {
    pub fn name(&self, launch: Launch) -> &'static str {
        launch.pick(match self {
            Self::Send(send) => send.mode.names(),
            Self::Receive(receive) => receive.mode.names(),
            Self::Exchange(exchange) => exchange.names(),
            Self::Collective(collective) => collective.kind.names(),
            Self::Construct(construct) => [construct.function.name(); 3],
            Self::Access(access) => access.kind.names(),
            Self::File(access) => [access.function.name(); 3],
        })
    }

    pub fn comm(&self) -> CommId {
        match self {
            Self::Send(send) => send.comm,
            Self::Receive(receive) => receive.wanted.comm,
            Self::Exchange(exchange) => exchange.send.comm,
            Self::Collective(collective) => collective.comm,
            Self::Construct(construct) => construct.parent,
            Self::Access(access) => access.window,
            Self::File(access) => access.file,
        }
    }
}
