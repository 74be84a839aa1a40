//! Works out who belongs to a new communicator. Each group is built once, and shared by its ranks.

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::core::State;
use crate::{CommRank, Communicator, ContextId, Group, WorldRank};

#[derive(Default)]
pub(crate) struct Foundings {
    open: FxHashMap<FoundingId, Founding>,
    /// What the leader of one side of an intercommunicator tells the other.
    pub offers: Slab<(ContextId, Group)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FoundingId {
    /// The parent, and the number of the collective call on it.
    Call(ContextId, u32),
    /// Of a call that only the members make: their groups and a key.
    Members(Group, Option<Group>, u64),
}

#[derive(Default)]
struct Founding {
    /// How many ranks have taken their result.
    served: u32,
    ballots: Vec<Ballot>,
    /// By colour, or by whatever else tells the new communicators apart.
    results: FxHashMap<u32, Founded>,
    /// The colours, in the order of the parent's ranks.
    colours: Vec<u32>,
    /// The new rank of each member, once the ballots are counted.
    ranks: FxHashMap<WorldRank, CommRank>,
}

/// One rank's part in a split.
#[derive(Clone, Copy)]
pub(super) struct Ballot {
    pub colour: u32,
    /// 0 or 1; always 0 if the result is no intercommunicator.
    pub side: usize,
    pub key: i64,
    /// Breaks ties: the rank in the parent, its second side after its first.
    pub order: u32,
    pub rank: WorldRank,
}

#[derive(Clone)]
pub(super) struct Founded {
    pub context: ContextId,
    pub sides: [Group; 2],
}

impl State {
    fn founding(&mut self, id: &FoundingId) -> &mut Founding {
        self.foundings.open.entry(id.clone()).or_default()
    }

    /// The first rank to ask decides the result.
    pub(super) fn found(&mut self, id: &FoundingId, label: u32, sides: [Group; 2]) -> Founded {
        if let Some(founded) = self.founding(id).results.get(&label) {
            return founded.clone();
        }
        let founded = Founded { context: self.new_context(), sides };
        self.publish(id, label, founded.clone());
        founded
    }

    pub(super) fn publish(&mut self, id: &FoundingId, label: u32, founded: Founded) {
        self.founding(id).results.insert(label, founded);
    }

    pub(super) fn published(&mut self, id: &FoundingId, label: u32) -> Option<Founded> {
        self.founding(id).results.get(&label).cloned()
    }

    /// Each of the `callers` calls this once, when it needs the record no more.
    pub(super) fn leave_founding(&mut self, id: &FoundingId, callers: u32) {
        let founding = self.founding(id);
        founding.served += 1;
        if founding.served == callers {
            self.foundings.open.remove(id);
        }
    }

    pub(super) fn vote(&mut self, id: &FoundingId, ballot: Ballot) {
        self.founding(id).ballots.push(ballot);
    }

    /// The groups of a split, in the order in which their colours first appear. All have voted.
    pub(super) fn split_groups(&mut self, id: &FoundingId) -> Vec<Group> {
        self.count_ballots(id);
        let Founding { colours, results, .. } = self.founding(id);
        colours.iter().map(|colour| results[colour].sides[0].clone()).collect()
    }

    /// What a split gives to one who voted. All have voted.
    pub(super) fn split_result(
        &mut self,
        id: &FoundingId,
        ballot: Ballot,
        inter: bool,
    ) -> Option<Communicator> {
        self.count_ballots(id);
        let founding = self.founding(id);
        let Founded { context, sides } = founding.results.get(&ballot.colour)?;
        let remote = inter.then(|| sides[1 - ballot.side].clone());
        let (rank, local) = (*founding.ranks.get(&ballot.rank)?, sides[ballot.side].clone());
        let has_partner = remote.as_ref().is_none_or(|remote| !remote.is_empty());
        has_partner.then_some(Communicator { context: *context, rank, local, remote })
    }

    fn count_ballots(&mut self, id: &FoundingId) {
        let mut ballots = std::mem::take(&mut self.founding(id).ballots);
        if ballots.is_empty() {
            return;
        }
        ballots
            .sort_unstable_by_key(|ballot| (ballot.colour, ballot.side, ballot.key, ballot.order));
        let (mut colours, mut ranks) = (Vec::new(), FxHashMap::default());
        for members in ballots.chunk_by(|a, b| a.colour == b.colour) {
            let (first, second) =
                members.split_at(members.partition_point(|ballot| ballot.side == 0));
            let sides = [first, second].map(|side| {
                ranks.extend(side.iter().map(|ballot| ballot.rank).zip((0..).map(CommRank)));
                side.iter().map(|ballot| ballot.rank).collect()
            });
            self.found(id, members[0].colour, sides);
            colours.push((members.iter().map(|ballot| ballot.order).min(), members[0].colour));
        }
        colours.sort_unstable();
        let founding = self.founding(id);
        founding.colours = colours.into_iter().map(|(_, colour)| colour).collect();
        founding.ranks = ranks;
    }
}
