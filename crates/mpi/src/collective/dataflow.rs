//! Checks every schedule against what its collective has to deliver.

use std::cell::RefCell;
use std::rc::Rc;

use mpirage_base::{Bytes, Seconds};
use mpirage_platform::HostId;

use super::{Selection, algorithm};
use crate::CollectiveKind::{self, *};
use crate::tests::support::{cluster, complete, world};
use crate::*;

const MOST_RANKS: u32 = 70;

/// Who has heard from whom, through any chain of messages, and how many bytes each has received.
#[derive(Default)]
struct Flows {
    heard: Vec<u128>,
    received: Vec<Bytes>,
    messages: Vec<(WorldRank, u128, Bytes)>,
    /// `heard` and `received`, as each rank left the call.
    results: Vec<(WorldRank, u128, Bytes)>,
}

impl Observer for Flows {
    fn observe(&mut self, _: Seconds, event: &Event<'_>) {
        match *event {
            Event::Sent(message) => {
                self.messages.push((message.to, self.heard[message.from.index()], message.size))
            }
            Event::Received(id) => {
                let (to, heard, size) = self.messages[id.index()];
                self.heard[to.index()] |= heard;
                self.received[to.index()] += size;
            }
            Event::RankEnded(rank) => {
                self.results.push((rank, self.heard[rank.index()], self.received[rank.index()]))
            }
            _ => {}
        }
    }

    fn detail(&self) -> Detail {
        Detail::Messages
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    kind: CollectiveKind,
    ranks: u32,
    root: u32,
    /// Varies the sizes and the placement.
    seed: u32,
    commutes: bool,
    blocking: bool,
}

impl Case {
    /// What `to` needs from `from`, if anything. A third of uneven blocks are empty.
    fn block(self, from: u32, to: u32) -> Bytes {
        let unit = [8, 0, 560, 70_000 / u64::from(self.ranks) * 8][self.seed as usize % 4];
        let uneven = |key: u32| Bytes(u64::from((key * 7 + self.seed) % 3) * unit);
        match self.kind {
            Barrier => Bytes::ZERO,
            Gatherv | Allgatherv => uneven(from),
            Scatterv | ReduceScatter => uneven(to),
            Alltoallv | Alltoallw => uneven(from * to + from + 2 * to),
            _ => Bytes(unit),
        }
    }

    fn sources(self, to: u32) -> impl Iterator<Item = u32> {
        (0..self.ranks).filter(move |&from| {
            let feeds = match self.kind {
                Bcast | Scatter | Scatterv => from == self.root,
                Gather | Gatherv | Reduce => to == self.root,
                Scan | Exscan => from < to,
                _ => true,
            };
            from != to && feeds && (self.kind == Barrier || self.block(from, to) > Bytes::ZERO)
        })
    }

    fn call(self, me: u32) -> Collective {
        let each = |size: &dyn Fn(u32) -> Bytes| Sizes::Each((0..self.ranks).map(size).collect());
        let (to_each, from_each) =
            (|| each(&|to| self.block(me, to)), || each(&|from| self.block(from, me)));
        let (own, none) = (Sizes::Same(self.block(me, me)), Sizes::Same(Bytes::ZERO));
        let (send, receive) = match self.kind {
            Gatherv if me != self.root => (own, none),
            Scatterv if me != self.root => (none, own),
            Gatherv | Allgatherv => (own, from_each()),
            Scatterv => (to_each(), own),
            Alltoallv | Alltoallw => (to_each(), from_each()),
            ReduceScatter => (to_each(), to_each()),
            _ => (own.clone(), own),
        };
        let operator = if self.commutes { Operator::Sum } else { Operator::NonCommutative };
        Collective {
            root: if self.kind.has_root() { Root::Rank(CommRank(self.root)) } else { Root::None },
            send,
            receive,
            element: Element::Basic(BasicType::Double),
            operator: self.kind.reduces().then_some(operator),
            ..Collective::new(self.kind, CommId::WORLD, Bytes::ZERO)
        }
    }

    fn check(self, model: Model, label: &str) {
        let per_host = [1, 2, 5][self.seed as usize / 4 % 3];
        let hosts = self.ranks.div_ceil(per_host);
        let host =
            |rank| HostId(if self.seed.is_multiple_of(5) { rank % hosts } else { rank / per_host });
        let world = world(cluster(hosts), model, (0..self.ranks).map(host).collect());
        let (heard, received) = (
            (0..self.ranks).map(|rank| 1 << rank).collect(),
            vec![Bytes::ZERO; self.ranks as usize],
        );
        let flows = Rc::new(RefCell::new(Flows { heard, received, ..Flows::default() }));
        world.observe(flows.clone());
        let result = world.run_calls(move |rank| {
            let operation = Operation::Collective(Box::new(self.call(rank)));
            if self.blocking {
                return vec![Call::Operate(operation, Launch::Blocking)];
            }
            vec![
                Call::Operate(operation, Launch::Immediate(RequestId(0))),
                complete(Completion::Wait, &[0]),
            ]
        });
        assert!(result.is_ok() && world.totals().unreceived == 0, "{label}, {self:?}: {result:?}");
        for &(WorldRank(rank), heard, received) in &flows.borrow().results {
            let unheard = self.sources(rank).find(|from| heard & 1 << from == 0);
            assert_eq!(unheard, None, "{label}, {self:?}: rank {rank} ends too soon");
            let blocks = self.sources(rank).map(|from| self.block(from, rank));
            let needed =
                if self.kind.reduces() { blocks.max().unwrap_or_default() } else { blocks.sum() };
            assert!(
                received >= needed,
                "{label}, {self:?}: rank {rank} gets {received:?} of {needed:?}"
            );
        }
    }
}

/// Every rank count with every root; a kind that has no root gets each shape of blocks instead.
fn cases(kind: CollectiveKind) -> impl Iterator<Item = Case> {
    (1..=MOST_RANKS).flat_map(move |ranks| {
        (0..if kind.has_root() { ranks } else { 4 }).map(move |root| {
            let seed = ranks * 5 + root;
            Case { kind, ranks, root, seed, commutes: seed % 7 != 0, blocking: true }
        })
    })
}

#[test]
fn every_algorithm_delivers_what_each_rank_needs() {
    for kind in Selection::collectives() {
        for algorithm in algorithm::all(kind) {
            let mut model = Model::of(Library::Mpich);
            model.collectives.set(kind.name(), algorithm.name()).unwrap();
            // No send completes before its receive, so a schedule that needs buffering deadlocks.
            (model.eager_below, model.detached_below) = (Bytes::ZERO, Bytes::ZERO);
            cases(kind).for_each(|case| case.check(model.clone(), algorithm.name()));
        }
    }
}

#[test]
fn every_library_delivers_what_each_rank_needs() {
    for library in [Library::Mpich, Library::Ompi, Library::Smpi] {
        for case in Selection::collectives().flat_map(cases).filter(|case| case.root < 4) {
            for blocking in [true, false] {
                Case { blocking, ..case }.check(Model::of(library), &format!("{library:?}"));
            }
        }
    }
}
