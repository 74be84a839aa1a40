//! Weighted max-min from scratch, by progressive filling: the oracle of the incremental solver's
//! tests, and its fallback.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The resources that a flow loads, each with `coefficient × level`.
pub(super) type Demand = Vec<(usize, f64)>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub level: f64,
    /// The full resource that stops the flow from rising.
    pub bottleneck: usize,
}

/// Raises all levels together. When a resource fills, the flows on it stay where they are.
pub(super) fn solve(capacities: &[f64], flows: &[Demand]) -> Vec<Share> {
    let mut users = vec![Vec::new(); capacities.len()];
    for (flow, demand) in flows.iter().enumerate() {
        demand
            .iter()
            .for_each(|&(resource, coefficient)| users[resource].push((flow, coefficient)));
    }
    let mut shares: Vec<Option<Share>> = vec![None; flows.len()];
    // The level at which a resource fills only ever rises, so an old key is a lower bound.
    let mut queue: BinaryHeap<_> = (0..capacities.len()).map(|id| Reverse((0, id))).collect();
    while let Some(Reverse((key, resource))) = queue.pop() {
        let (mut spare, mut rising) = (capacities[resource], 0.0);
        for &(flow, coefficient) in &users[resource] {
            match shares[flow] {
                Some(share) => spare -= coefficient * share.level,
                None => rising += coefficient,
            }
        }
        if rising == 0.0 {
            continue;
        }
        let level = spare / rising;
        if level > f64::from_bits(key) {
            queue.push(Reverse((level.to_bits(), resource)));
            continue;
        }
        for &(flow, _) in &users[resource] {
            shares[flow].get_or_insert(Share { level: f64::from_bits(key), bottleneck: resource });
        }
    }
    shares.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flow_takes_what_a_rival_held_back_elsewhere_leaves() {
        let flows = [vec![(0, 1.0), (1, 1.0)], vec![(0, 3.0)], vec![(1, 2.0)]];
        let shares = solve(&[8.0, 10.0], &flows);
        // The first resource fills at 8 / (1 + 3), which leaves (10 - 2) / 2 on the second.
        let found: Vec<_> = shares.iter().map(|share| (share.level, share.bottleneck)).collect();
        assert_eq!(found, [(2.0, 0), (2.0, 0), (4.0, 1)]);
    }
}
