//! What timelines, traces and the analysis see of a run.
//!
//! Invariant: events come in time order, and none is built unless somebody observes.

use std::rc::Rc;

use mpirage_base::{Bandwidth, Bytes, Location, Seconds, Speed};
use mpirage_platform::{HostId, LinkId};

use crate::{
    Call, Communicator, Envelope, MessageId, Outcome, RequestId, Site, StrandId, Tag, WorldRank,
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
    /// `CallBegan`, `CallEnded`, `Chose` and `RankEnded`.
    Calls,
    /// All but `LinkUsed` and `HostUsed`.
    Messages,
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
    /// `parent` starts a non-blocking operation.
    Forked {
        strand: StrandId,
        parent: StrandId,
    },
    /// The send is posted. This counts as one message of the summary, received or not.
    Sent(&'a Message),
    /// It meets its receive. One-sided messages have none.
    Matched {
        message: MessageId,
        receiver: StrandId,
        receive_posted: Seconds,
    },
    /// Its first byte leaves: when it is sent if it is eager, or else when it is matched. Alone on
    /// the network it would take `latency + transfer`.
    Departed {
        message: MessageId,
        latency: Seconds,
        transfer: Seconds,
    },
    Arrived(MessageId),
    /// The receiver learns of it: a receive or a wait returns it, or a one-sided one arrives.
    Received(MessageId),
    /// A strand that was blocked goes on. Any other time in a call is the call's own cost.
    Waited {
        strand: StrandId,
        since: Seconds,
        cause: Cause,
    },
    LinkUsed(LinkId, Bandwidth),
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
    pub sender: StrandId,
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

/// What ended a wait, at the date of the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It arrived.
    Message(MessageId),
    /// That strand ended, gave up a lock, or sent what a probe was waiting for.
    Strand(StrandId),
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
