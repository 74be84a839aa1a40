//! What timelines, traces and the analysis see of a run.
//!
//! Invariant: events come in time order, and none is built unless somebody observes.

use std::rc::Rc;

use mpirage_base::{Bandwidth, Bytes, Location, Seconds, Speed};
use mpirage_platform::{HostId, LinkId};

use crate::{
    Call, Communicator, Envelope, MessageId, Outcome, RequestId, Site, Slot, StrandId, Tag,
    WorldRank,
};

/// A run that fails stops between any two events. An observer that cannot go on, as on a full
/// disk, keeps its error for its owner.
pub trait Observer {
    fn observe(&mut self, now: Seconds, event: &Event<'_>);

    /// How much it needs. It may get more, for another observer's sake.
    fn detail(&self) -> Detail;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// `CallEnded` without its communicator, `Chose` and `RankEnded`.
    Ends,
    /// `CallBegan` and communicators too.
    Calls,
    /// `Sent` and `Received` too.
    Messages,
    /// `Step` and `LinkUsed` too.
    Causes,
    /// `HostUsed` too.
    Resources,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    CallBegan(&'a Caller<'a>),
    CallEnded(&'a Caller<'a>, &'a Outcome),
    /// A non-blocking receive with a wildcard meets its message, perhaps before its call ends.
    Chose {
        rank: WorldRank,
        request: RequestId,
        envelope: Envelope,
    },
    RankEnded(WorldRank),
    /// The send is posted. This counts as one message of the summary, received or not.
    Sent(&'a Message),
    /// The receiver learns of it: a receive or a wait returns it, or a one-sided one arrives.
    Received(MessageId),
    Step(Step<'a>),
    /// A link's load from some date on. Short of [`Detail::Resources`], it is the mean over a
    /// short period that has just ended.
    LinkUsed(LinkId, Bandwidth, Seconds),
    HostUsed(HostId, Speed),
}

#[derive(Clone, Copy, Debug)]
pub struct Caller<'a> {
    pub rank: WorldRank,
    pub call: &'a Call,
    pub site: Site,
    /// That of [`Call::comm`], to turn its peers and roots into world ranks.
    pub communicator: Option<&'a Communicator>,
}

#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub id: MessageId,
    pub purpose: Purpose,
    pub from: WorldRank,
    pub to: WorldRank,
    /// The payload, without the envelope.
    pub size: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    PointToPoint(Tag),
    /// The data of a one-sided access.
    Access,
    /// Inside a collective, a constructor or a window's synchronisation.
    Internal,
}

/// Enough to tell why each thing happens when it does. A strand's time that no step explains is
/// the cost of its own call.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// `parent` starts a non-blocking operation.
    Forked {
        strand: StrandId,
        parent: StrandId,
    },
    /// That operation is over, and `slot` stands for it.
    Finished {
        strand: StrandId,
        slot: Slot,
    },
    /// `held` says that it cannot leave before its receive; `second`, that the receive came first.
    SendPosted {
        strand: StrandId,
        slot: Slot,
        message: &'a Message,
        held: bool,
        second: bool,
    },
    /// `second` says that the send came first.
    ReceivePosted {
        strand: StrandId,
        slot: Slot,
        second: bool,
    },
    /// Its first byte leaves. Alone on the network it would take `latency + transfer`.
    Departed {
        slot: Slot,
        latency: Seconds,
        transfer: Seconds,
    },
    Arrived(Slot),
    /// A strand goes on that could not have without this. It was ready to at `since`.
    Needed {
        strand: StrandId,
        since: Seconds,
        need: Need,
    },
    /// The messages of a collective are over, and the rest of the call computes.
    Reducing(WorldRank),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The arrival of a message that it sent, or the end of an operation.
    Delivery(Slot),
    Reception(Slot),
    /// The posting of a send, which a probe finds.
    Announcement(Slot),
    /// Another rank has just given up a lock, or was the last to call `MPI_Init`.
    Permission(StrandId),
}

/// Explains [`Site`]s. Whoever makes the calls provides it; it is asked only for outputs and errors.
pub trait Sites {
    fn locate(&self, site: Site) -> Option<Rc<SourceLine>>;

    /// The line of its trace that a replayed rank has reached.
    fn position(&self, _rank: WorldRank) -> Option<Location> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub function: String,
    /// Empty, with line 0, if the program has no debug information.
    pub file: String,
    pub line: u32,
}
