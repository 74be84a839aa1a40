//! SimGrid's lines for sends, receives and their requests.
//!
//! It knows no wildcard that works, no cancel and no communicator. So the line of a non-blocking
//! call is left as a gap, and filled in once the request is over, with the message that it really
//! was for.

use std::collections::hash_map::Entry;

use mpirage_base::Bytes;
use mpirage_mpi::{
    BasicType, Caller, CommRank, Complete, Completed, Completion, ContextId, Element, Envelope,
    Exchange, Group, Launch, Library, Outcome, Receive, ReceiveMode, RequestId, Send, SendMode,
    Source, Start, Status, Tag, WorldRank,
};
use rustc_hash::FxHashMap;

use super::{LARGEST_COUNT, Lacks, SimgridWriter, unit};
use crate::spool::Gap;
use crate::write::Words;

/// The longest line of a non-blocking call.
const LINE_BYTES: usize = 56;

/// Keeps communicators apart. The first to use a tag keeps it, and any other gets a large one.
#[derive(Default)]
pub struct Tags {
    owners: FxHashMap<Tag, ContextId>,
    borrowed: FxHashMap<(ContextId, Tag), Tag>,
    lent: u32,
}

impl Tags {
    fn in_world(&mut self, context: ContextId, tag: Tag) -> Tag {
        if *self.owners.entry(tag).or_insert(context) == context {
            return tag;
        }
        *self.borrowed.entry((context, tag)).or_insert_with(|| {
            loop {
                self.lent += 1;
                let spare = Tag(LARGEST_COUNT as u32 - self.lent);
                if let Entry::Vacant(free) = self.owners.entry(spare) {
                    free.insert(ContextId(u32::MAX));
                    return spare;
                }
            }
        })
    }
}

/// A send or a receive whose peer is not `MPI_PROC_NULL`.
#[derive(Clone)]
struct Transfer {
    sends: bool,
    context: ContextId,
    peers: Group,
    /// The peer and the tag, unless one of them is a wildcard.
    envelope: Option<Envelope>,
    count: u64,
    unit: BasicType,
}

#[derive(Default)]
pub struct Requests {
    persistent: FxHashMap<RequestId, Transfer>,
    active: FxHashMap<RequestId, (Transfer, Gap)>,
    /// Some request will stay pending in the replay, where a `waitall` would wait for it.
    has_strays: bool,
}

/// In world ranks.
#[derive(Clone, Copy)]
struct Resolved {
    sends: bool,
    peer: WorldRank,
    tag: Tag,
    count: u64,
    unit: BasicType,
}

impl Transfer {
    fn new(
        caller: &Caller<'_>,
        sends: bool,
        envelope: Option<Envelope>,
        (size, element): (Bytes, Element),
    ) -> Result<Self, Lacks> {
        let communicator = caller.communicator.ok_or(Lacks("such communicator"))?;
        let (context, peers) = (communicator.context, communicator.peers().clone());
        let unit = unit(element, [size].into_iter())?;
        Ok(Self { sends, context, peers, envelope, count: size.0 / unit.size().0, unit })
    }

    fn of_send(caller: &Caller<'_>, send: &Send) -> Result<Option<Self>, Lacks> {
        let envelope = |source: CommRank| Some(Envelope { source, tag: send.tag });
        let new = |to| Self::new(caller, true, envelope(to), (send.size, send.element));
        send.to.map(new).transpose()
    }

    fn of_receive(caller: &Caller<'_>, receive: &Receive) -> Result<Option<Self>, Lacks> {
        let envelope = match (receive.wanted.from, receive.wanted.tag) {
            _ if receive.mode != ReceiveMode::Standard => return Err(Lacks("such action")),
            (Source::Nobody, _) => return Ok(None),
            (Source::Rank(source), Some(tag)) => Some(Envelope { source, tag }),
            _ => None,
        };
        Self::new(caller, false, envelope, (receive.capacity, receive.element)).map(Some)
    }

    /// `None` if it was cancelled, or is a wildcard that has no message yet.
    fn resolve(&self, status: Status, tags: &mut Tags) -> Option<Resolved> {
        let Self { sends, count, unit, .. } = *self;
        let (Envelope { source, tag }, count) = match status {
            Status::Cancelled(_) => return None,
            // A program may go on after a truncation, but SimGrid would not.
            Status::Message { envelope, size, .. } if !sends => {
                (envelope, count.max(size.0.div_ceil(unit.size().0)))
            }
            _ => (self.envelope?, count),
        };
        let (peer, tag) = (self.peers.member(source), tags.in_world(self.context, tag));
        Some(Resolved { sends, peer, tag, count, unit })
    }
}

impl SimgridWriter {
    fn format(&mut self, rank: WorldRank, prefix: &str, transfer: Resolved) {
        let Resolved { sends, peer, tag, count, unit } = transfer;
        let line = self.begin(rank, prefix).text(if sends { "send" } else { "recv" });
        line.field(peer.0).field(tag.0).field(count).field(unit as u8);
    }

    fn write_named(&mut self, rank: WorldRank, action: &str, transfer: Resolved) {
        let Resolved { sends, peer, tag, .. } = transfer;
        let (from, to) = if sends { (rank, peer) } else { (peer, rank) };
        self.begin(rank, action).field(from.0).field(to.0).field(tag.0);
        self.end(rank);
    }

    fn launch(&mut self, rank: WorldRank, transfer: Transfer, launch: Launch, status: Status) {
        let requests = &mut self.ranks[rank.index()].requests;
        match launch {
            Launch::Persistent(request) => _ = requests.persistent.insert(request, transfer),
            Launch::Immediate(request) => {
                let gap = self.draft.leave_gap(rank.index(), LINE_BYTES);
                requests.active.insert(request, (transfer, gap));
            }
            Launch::Blocking => {
                if let Some(resolved) = transfer.resolve(status, &mut self.tags) {
                    self.format(rank, "", resolved);
                    self.end(rank);
                }
            }
        }
    }

    pub(super) fn send(
        &mut self,
        caller: &Caller<'_>,
        send: &Send,
        launch: Launch,
    ) -> Result<(), Lacks> {
        let (rank, is_detached) = (caller.rank, send.size < self.world.model().detached_below);
        let Some(transfer) = Transfer::of_send(caller, send)? else { return Ok(()) };
        match send.mode {
            SendMode::Partitioned => return Err(Lacks("such action")),
            SendMode::Buffered if !is_detached => return Err(Lacks("large send that is buffered")),
            SendMode::Synchronous if is_detached => {
                _ = self.approximated.insert(caller.call.name())
            }
            _ => {}
        }
        self.launch(rank, transfer, launch, Status::Empty);
        Ok(())
    }

    pub(super) fn receive(
        &mut self,
        caller: &Caller<'_>,
        receive: &Receive,
        launch: Launch,
        status: Status,
    ) -> Result<(), Lacks> {
        if let Some(transfer) = Transfer::of_receive(caller, receive)? {
            self.launch(caller.rank, transfer, launch, status);
        }
        Ok(())
    }

    pub(super) fn exchange(
        &mut self,
        caller: &Caller<'_>,
        exchange: &Exchange,
        status: Status,
    ) -> Result<(), Lacks> {
        let rank = caller.rank;
        let sides = [
            Transfer::of_send(caller, &exchange.send)?,
            Transfer::of_receive(caller, &exchange.receive)?,
        ];
        let sides = sides.map(|side| side?.resolve(status, &mut self.tags));
        match sides {
            // A copy, which is free.
            [Some(to), Some(from)] if (to.peer, from.peer, to.tag) == (rank, rank, from.tag) => {}
            [Some(to), Some(from)] if (to.tag, from.tag) == (Tag(0), Tag(0)) => {
                let line = self.begin(rank, "sendRecv").field(to.count).field(to.peer.0);
                line.field(from.count)
                    .field(from.peer.0)
                    .field(to.unit as u8)
                    .field(from.unit as u8);
                self.end(rank);
            }
            _ => {
                for side in sides.into_iter().flatten() {
                    self.format(rank, "i", side);
                    self.end(rank);
                }
                sides.into_iter().flatten().for_each(|side| self.write_named(rank, "wait", side));
            }
        }
        Ok(())
    }

    pub(super) fn start(&mut self, rank: WorldRank, start: &Start) {
        for request in start.requests.iter().map(|started| started.request) {
            let persistent = &self.ranks[rank.index()].requests.persistent;
            if let Some(transfer) = persistent.get(&request).cloned() {
                self.launch(rank, transfer, Launch::Immediate(request), Status::Empty);
            }
        }
    }

    /// Fills in the line of a request that is over.
    fn retire(&mut self, rank: WorldRank, request: RequestId, status: Status) -> Option<Resolved> {
        let (transfer, gap) = self.ranks[rank.index()].requests.active.remove(&request)?;
        let resolved = transfer.resolve(status, &mut self.tags)?;
        self.format(rank, "i", resolved);
        self.draft.fill_gap(rank.index(), gap, self.line.text("\n"));
        Some(resolved)
    }

    pub(super) fn complete(&mut self, rank: WorldRank, call: &Complete, outcome: &Outcome) {
        if !call.function.blocks() {
            self.test(rank, call, outcome);
        }
        if !call.function.retires() {
            return;
        }
        let retire = |it: &Completed| self.retire(rank, it.request, it.status);
        let retired: Vec<_> = outcome.completed.iter().filter_map(retire).collect();
        let requests = &self.ranks[rank.index()].requests;
        if retired.len() > 1 && requests.active.is_empty() && !requests.has_strays {
            self.begin(rank, "waitall").field(retired.len() as u64);
            return self.end(rank);
        }
        // After a `test` that succeeds, SimGrid keeps a null request for a `wait` to take.
        retired.into_iter().for_each(|transfer| self.write_named(rank, "wait", transfer));
    }

    /// Only under SimGrid's own model do its tests fail as often as the recorded ones.
    fn test(&mut self, rank: WorldRank, call: &Complete, outcome: &Outcome) {
        let active = &self.ranks[rank.index()].requests.active;
        let is_classic = call.function == Completion::Test
            && self.world.model().library == Library::Smpi
            && outcome.completed.iter().all(|it| !matches!(it.status, Status::Cancelled(_)));
        let tested = call.requests.first().filter(|_| is_classic).and_then(|id| active.get(id));
        match tested.and_then(|(transfer, _)| transfer.resolve(Status::Empty, &mut self.tags)) {
            Some(transfer) => self.write_named(rank, "test", transfer),
            None => _ = self.approximated.insert(call.function.name()),
        }
    }

    pub(super) fn free(&mut self, rank: WorldRank, request: RequestId) -> Result<(), Lacks> {
        let requests = &mut self.ranks[rank.index()].requests;
        requests.persistent.remove(&request);
        if requests.active.contains_key(&request) {
            requests.has_strays = true;
            self.approximated.insert("MPI_Request_free");
            self.retire(rank, request, Status::Empty).ok_or(Lacks("wildcard"))?;
        }
        Ok(())
    }

    /// SimGrid would wait for ever for a receive that the program never completed.
    pub(super) fn abandon_requests(&mut self, rank: WorldRank) {
        let active = &self.ranks[rank.index()].requests.active;
        let mut sends: Vec<_> =
            active.iter().filter(|(_, it)| it.0.sends).map(|(id, _)| *id).collect();
        sends.sort_unstable();
        sends.into_iter().for_each(|request| _ = self.retire(rank, request, Status::Empty));
        self.ranks[rank.index()].requests = Requests::default();
    }
}
