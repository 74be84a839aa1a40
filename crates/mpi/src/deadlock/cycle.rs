//! Follows who waits for whom, to the root of a deadlock.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::WorldRank;

/// The most ranks of a cycle that are spelt out, beside its last.
const MOST_SHOWN: usize = 8;

/// `edges` gives each stuck rank, and whom it waits for if that is one rank.
pub(super) fn describe(edges: &BTreeMap<WorldRank, Option<WorldRank>>) -> Option<String> {
    let mut visited = IndexSet::new();
    let mut ended = None;
    for &start in edges.keys() {
        let (path_start, mut rank) = (visited.len(), start);
        loop {
            let (position, is_new) = visited.insert_full(rank);
            if !is_new && position >= path_start {
                return Some(spell(&visited.iter().skip(position).copied().collect::<Vec<_>>()));
            }
            match edges.get(&rank).copied().flatten().filter(|_| is_new) {
                Some(peer) if edges.contains_key(&peer) => rank = peer,
                last => {
                    ended = ended.or(last.map(|peer| (rank, peer)));
                    break;
                }
            }
        }
    }
    ended.map(|(rank, peer)| format!("rank {rank} waits for rank {peer}, which has ended"))
}

fn spell(cycle: &[WorldRank]) -> String {
    let (first, rest) = cycle.split_at(cycle.len().min(MOST_SHOWN));
    let mut names: Vec<_> = first.iter().map(ToString::to_string).collect();
    names.extend((rest.len() > 1).then(|| "…".into()));
    names.extend(rest.last().map(ToString::to_string));
    format!("cycle of waits: rank {} -> {}", names.join(" -> "), cycle[0])
}
