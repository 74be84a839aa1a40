//! What a timeline says of one call.

use mpirage_base::{Bytes, Flops};
use mpirage_mpi::{
    Call, Caller, Collective, CollectiveKind, CommRank, Communicator, Launch, Operation, Outcome,
    ReceiveMode, Root, Source, Status, SyncFunction, Tag, Wanted, WorldRank,
};

pub struct State<'a>(pub &'a Caller<'a>);

/// What is known only when a state ends.
#[derive(Clone, Copy)]
pub enum Findings {
    Nothing,
    Computed(Flops),
    /// What a blocking receive or a probe found.
    Message {
        source: WorldRank,
        tag: Tag,
        size: Bytes,
    },
}

impl State<'_> {
    fn in_world(&self, peer: CommRank) -> Option<WorldRank> {
        self.0.communicator?.peers().get(peer)
    }

    fn operation(&self) -> Option<&Operation> {
        if let Call::Operate(operation, _) = self.0.call { Some(operation) } else { None }
    }

    /// What the call gives or, if it only receives, has room for.
    pub fn size(&self) -> Option<Bytes> {
        match self.operation()? {
            Operation::Send(send) => Some(send.size),
            Operation::Receive(receive) => Some(receive.capacity),
            Operation::Exchange(exchange) => Some(exchange.send.size),
            Operation::Collective(collective) => collective_size(collective, self.0.communicator?),
            Operation::Access(access) => Some(access.sent.max(access.fetched)),
            Operation::File(access) => Some(access.size),
            Operation::Construct(_) => None,
        }
    }

    /// The destination of a send, the target of an access or a lock, or the source that a receive
    /// or a probe names.
    pub fn peer(&self) -> Option<WorldRank> {
        use SyncFunction::*;
        self.in_world(match (self.0.call, self.wanted().map(|wanted| wanted.from)) {
            (_, Some(Source::Rank(source))) => source,
            (Call::Operate(Operation::Send(send), _), _) => send.to?,
            (Call::Operate(Operation::Exchange(exchange), _), _) => exchange.send.to?,
            (Call::Operate(Operation::Access(access), _), _) => access.target?,
            (Call::Synchronise(sync), _)
                if matches!(sync.function, Lock | Unlock | Flush | FlushLocal) =>
            {
                *sync.peers.first()?
            }
            _ => return None,
        })
    }

    pub fn tag(&self) -> Option<Tag> {
        match self.operation() {
            Some(Operation::Send(send)) => Some(send.tag),
            Some(Operation::Exchange(exchange)) => Some(exchange.send.tag),
            _ => self.wanted()?.tag,
        }
    }

    pub fn root(&self) -> Option<WorldRank> {
        let Operation::Collective(collective) = self.operation()? else { return None };
        match collective.root {
            Root::Rank(root) => self.in_world(root),
            Root::Here => Some(self.0.rank),
            Root::None => None,
        }
    }

    fn wanted(&self) -> Option<&Wanted> {
        match self.0.call {
            Call::Probe(probe) => Some(&probe.wanted),
            Call::Operate(Operation::Receive(receive), _) => {
                (!matches!(receive.mode, ReceiveMode::Claimed(_))).then_some(&receive.wanted)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn findings(&self, outcome: &Outcome) -> Findings {
        let Status::Message { envelope, size, .. } = outcome.status else {
            return Findings::Nothing;
        };
        // A claimed receive does not say which communicator its source is a rank of.
        let names_source = self.wanted().is_some()
            || matches!(self.0.call, Call::Operate(Operation::Exchange(_), Launch::Blocking));
        match self.in_world(envelope.source).filter(|_| names_source) {
            Some(source) => Findings::Message { source, tag: envelope.tag, size },
            None => Findings::Nothing,
        }
    }
}

/// The rank's own vector or block; for the forms that send each peer its own size, their sum.
fn collective_size(call: &Collective, communicator: &Communicator) -> Option<Bytes> {
    use CollectiveKind::*;
    let targets = call.neighbours.as_ref().map(|neighbours| neighbours.targets.len() as u32);
    Some(match call.kind {
        Barrier => return None,
        Alltoallv | Alltoallw | NeighborAlltoallv | NeighborAlltoallw => {
            call.send.total(targets.unwrap_or(communicator.peers().len()))
        }
        ReduceScatter | ReduceScatterBlock => call.send.total(communicator.local.len()),
        Scatterv if call.root != Root::Here => call.receive.total(1),
        _ => call.send.total(1),
    })
}
