//! Explains a deadlock: what each rank waits for, with ranks that are alike on one line.

mod cycle;
mod wait;

use std::fmt::Write;

use indexmap::IndexMap;
use mpirage_base::Diagnostic;

use crate::{Call, CommId, Launch, Operation, Probe, Site, World, WorldRank};
use wait::{Wait, Waits};

/// The most lines, and the most ranges of ranks on a line, that are spelt out.
const MOST_SHOWN: usize = 12;

/// The call that a rank is stuck in.
pub(crate) struct Stuck {
    rank: WorldRank,
    site: Site,
    function: &'static str,
    probe: Option<Probe>,
    /// Set if the call is collective.
    collective_on: Option<CommId>,
}

impl Stuck {
    pub fn new(rank: WorldRank, call: &Call, site: Site) -> Self {
        let probe = if let Call::Probe(probe) = call { Some(*probe) } else { None };
        let collective_on = match call {
            Call::Operate(
                Operation::Collective(_) | Operation::Construct(_) | Operation::File(_),
                Launch::Blocking,
            )
            | Call::Housekeep(..) => call.comm(),
            _ => None,
        };
        Self { rank, site, function: call.name(), probe, collective_on }
    }
}

pub(crate) fn explain(world: &World, stuck: &[Stuck]) -> Diagnostic {
    let mut waits = Waits::new(world);
    let waits: Vec<_> = stuck.iter().map(|stuck| waits.of(stuck)).collect();
    let mut alike = IndexMap::<_, Vec<_>>::new();
    for (stuck, wait) in stuck.iter().zip(&waits) {
        alike
            .entry((stuck.function, stuck.site, &wait.before, &wait.after))
            .or_default()
            .push((stuck, wait));
    }
    let (count, size) = (stuck.len(), world.size());
    let verb = if count == 1 { "is" } else { "are" };
    let mut text = format!("deadlock at {}: {count} of {size} ranks {verb} stuck", world.now());
    let lines: Vec<_> = alike.values().flat_map(|members| by_peer(members, size)).collect();
    for (members, peer) in lines.iter().take(MOST_SHOWN) {
        let (Stuck { rank, site, function, .. }, Wait { before, after, .. }) = members[0];
        let ranks = list_ranks(members.iter().map(|(stuck, _)| stuck.rank));
        let place = world.whereabouts(*rank, *site);
        _ = write!(text, "\n  {ranks} in {function}{place}{before}{peer}{after}");
    }
    if lines.len() > MOST_SHOWN {
        let others = lines[MOST_SHOWN..].iter().flat_map(|(members, _)| members);
        let mut others: Vec<_> = others.map(|(stuck, _)| stuck.rank).collect();
        others.sort_unstable();
        _ = write!(text, "\n  and {} more: {}", others.len(), list_ranks(others.into_iter()));
    }
    let edges = stuck.iter().zip(&waits).map(|(stuck, wait)| (stuck.rank, wait.peer)).collect();
    text.extend(cycle::describe(&edges).map(|line| format!("\n  {line}")));
    text.extend(wait::unreceived(world, stuck).map(|line| format!("\n  {line}")));
    Diagnostic::new(text).help(if waits.iter().any(|wait| wait.sends) {
        "a large or synchronous send waits for its receive: post the receive first, or use MPI_Sendrecv or MPI_Isend"
    } else {
        "every receive needs a send with its source, tag and communicator, and every collective call needs all ranks"
    })
}

type Members<'a> = Vec<(&'a Stuck, &'a Wait)>;

/// Splits ranks into sets whose peers can be named at once: as one rank, or by one distance.
fn by_peer<'a>(members: &Members<'a>, size: u32) -> Vec<(Members<'a>, String)> {
    let group = |key: &dyn Fn(WorldRank, WorldRank) -> u32| {
        let mut sets = IndexMap::<_, Members<'a>>::new();
        for &(stuck, wait) in members {
            sets.entry(wait.peer.map(|peer| key(stuck.rank, peer)))
                .or_default()
                .push((stuck, wait));
        }
        sets
    };
    let by_rank = group(&|_, peer| peer.0);
    let by_distance = group(&|rank, peer| (peer.0 + size - rank.0) % size);
    let relative = by_distance.len() < by_rank.len() && members.len() > 4;
    let name = |(key, set): (Option<u32>, Members<'a>)| {
        let peer = match (key, set[0].1.peer) {
            (Some(0), _) if relative => "itself".into(),
            (Some(ahead), _) if relative && set.len() > 1 && ahead <= size / 2 => {
                format!("rank r+{ahead}")
            }
            (Some(ahead), _) if relative && set.len() > 1 => format!("rank r-{}", size - ahead),
            (_, Some(peer)) => format!("rank {peer}"),
            (_, None) => String::new(),
        };
        (set, peer)
    };
    if relative { by_distance } else { by_rank }.into_iter().map(name).collect()
}

/// As in `rank 3` or `ranks 0-7, 9`. The ranks ascend.
fn list_ranks(ranks: impl Iterator<Item = WorldRank>) -> String {
    let ranks: Vec<_> = ranks.map(|rank| rank.0).collect();
    let mut runs = ranks.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let shown = runs.by_ref().take(MOST_SHOWN).collect::<Vec<_>>().join(", ");
    match (ranks.len(), runs.next()) {
        (1, _) => format!("rank {shown}"),
        (_, None) => format!("ranks {shown}"),
        (count, Some(_)) => format!("ranks {shown}, … ({count} in all)"),
    }
}
