//! Where the ranks of a collective call are checked against one another.

use std::collections::hash_map::Entry;

use mpirage_base::{Bytes, Diagnostic, Result, counted};
use rustc_hash::FxHashMap;

use crate::core::Strand;
use crate::{
    Collective, CollectiveKind, CommId, CommRank, Communicator, ContextId, Operator, Root, Site,
    Sizes, World, WorldRank,
};

/// By communicator and number of the call.
pub(crate) type Meetings = FxHashMap<(ContextId, u32), Meeting>;

pub(crate) struct Meeting {
    first: Visit,
    absent: u32,
    /// For a vector collective, what each rank sends and expects.
    vectors: Vec<(CommRank, Visit, Sizes, Sizes)>,
}

impl Meeting {
    pub fn describe(&self, world: &World) -> String {
        let (Visit { rank, site, function, .. }, absent) = (self.first, self.absent.into());
        let (place, absent) = (world.whereabouts(rank, site), counted(absent, "rank"));
        format!("rank {rank} called {function}{place}, but {absent} of its communicator never did")
    }
}

/// What one rank brings that all must agree on.
#[derive(Clone, Copy)]
struct Visit {
    rank: WorldRank,
    site: Site,
    function: &'static str,
    root: Root,
    operator: Option<Operator>,
    size: Option<Bytes>,
}

impl Strand {
    /// Enters the next collective call on `comm`. Gives the communicator and the call's number.
    pub(super) fn meet(
        &self,
        comm: CommId,
        function: &'static str,
        site: Site,
        collective: Option<&Collective>,
    ) -> Result<(Communicator, u32)> {
        let communicator = self.state().communicator(self.rank, comm)?;
        let sequence = self.state().next_sequence(self.rank, comm)?;
        let operator = collective.and_then(|call| call.operator).filter(|op| op.is_predefined());
        // The two sides of an intercommunicator give different roots and sizes.
        let collective = collective.filter(|_| communicator.remote.is_none());
        let is_vector = collective.is_some_and(|call| call.kind.is_vector());
        let has_size = |call: &&Collective| !is_vector && !call.kind.is_among_neighbours();
        let root = collective.map_or(Root::None, |call| call.root);
        let size = collective.filter(has_size).map(|call| call.send.of(0));
        let visit = Visit { rank: self.rank, site, function, root, operator, size };

        let mut state = self.state();
        let mut entry = match state.meetings.entry((communicator.context, sequence)) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                let absent = communicator.population();
                entry.insert_entry(Meeting { first: visit, absent, vectors: Vec::new() })
            }
        };
        let meeting = entry.get_mut();
        let first = meeting.first;
        if let Some(call) = collective.filter(|_| is_vector && self.world.0.checks_sizes.get()) {
            meeting.vectors.push((
                communicator.rank,
                visit,
                call.send.clone(),
                call.receive.clone(),
            ));
        }
        meeting.absent -= 1;
        let vectors = if meeting.absent == 0 { entry.remove().vectors } else { Vec::new() };
        drop(state);

        compare(&self.world, &first, &visit)?;
        if let Some(call) = collective.filter(|_| !vectors.is_empty()) {
            compare_vectors(&self.world, call, vectors)?;
        }
        Ok((communicator, sequence))
    }
}

#[inline]
fn compare(world: &World, first: &Visit, other: &Visit) -> Result<()> {
    let differ = |what: &str, help: &str, value: &dyn Fn(&Visit) -> String| {
        Err(disagreement(world, what, [first, other].map(|visit| (visit, value(visit)))).help(help))
    };
    if first.function != other.function {
        let help =
            "all ranks of a communicator must make the same collective calls, in the same order";
        differ("which collective to call", help, &|_| String::new())
    } else if first.root != other.root {
        differ("the root", "give every rank the same root", &|visit| match visit.root {
            Root::Rank(root) => format!(" with root {root}"),
            Root::None | Root::Here => " with no root".into(),
        })
    } else if first.operator.zip(other.operator).is_some_and(|(a, b)| a != b) {
        let name = |visit: &Visit| format!(" with {}", visit.operator.map_or("", Operator::name));
        differ("the operator", "give every rank the same operator", &name)
    } else if first.size != other.size {
        let size = |visit: &Visit| format!(" with {} bytes", visit.size.unwrap_or_default().0);
        differ("the size", "count times datatype must come to the same size on every rank", &size)
    } else {
        Ok(())
    }
}

fn compare_vectors(
    world: &World,
    call: &Collective,
    mut vectors: Vec<(CommRank, Visit, Sizes, Sizes)>,
) -> Result<()> {
    use CollectiveKind::*;
    vectors.sort_unstable_by_key(|vector| vector.0);
    let everyone = 0..vectors.len() as u32;
    let (senders, receivers) = match (call.kind, call.root) {
        (Gatherv, Root::Rank(root)) => (everyone, root.0..root.0 + 1),
        (Scatterv, Root::Rank(root)) => (root.0..root.0 + 1, everyone),
        _ => (everyone.clone(), everyone),
    };
    for (from, to) in senders.flat_map(|from| receivers.clone().map(move |to| (from, to))) {
        let ((_, sender, sends, _), (_, receiver, _, expects)) =
            (&vectors[from as usize], &vectors[to as usize]);
        let (sent, expected) =
            (sends.of(to), expects.of(if call.kind == ReduceScatter { to } else { from }));
        if sent != expected && from != to {
            let sides = [
                (sender, format!(" to send {} bytes to rank {}", sent.0, receiver.rank)),
                (receiver, format!(" to receive {} bytes from rank {}", expected.0, sender.rank)),
            ];
            let help = "count times datatype must come to the same size at both ends of a block";
            return Err(disagreement(world, "the size", sides).help(help));
        }
    }
    Ok(())
}

#[cold]
fn disagreement(world: &World, what: &str, sides: [(&Visit, String); 2]) -> Diagnostic {
    let [first, other] = sides.map(|(Visit { rank, site, function, .. }, value)| {
        format!("rank {rank} calls {function}{value}{}", world.whereabouts(*rank, *site))
    });
    Diagnostic::new(format!(
        "the ranks of a collective call disagree on {what}\n  {first}\n  {other}"
    ))
}
