//! The shapes that a communicator's ranks can be given.

use std::ffi::c_int;

use mpirage_mpi::CommRank;

pub enum Topology {
    Cartesian(Grid),
    Graph(Graph),
    Distributed { sources: Edges, targets: Edges, weighted: bool },
}

/// Ranks count in row-major order.
pub struct Grid(pub Vec<Axis>);

#[derive(Clone, Copy)]
pub struct Axis {
    pub length: u32,
    pub periodic: bool,
}

/// As `MPI_Graph_create` takes it.
pub struct Graph {
    pub ends: Vec<c_int>,
    pub edges: Vec<c_int>,
}

/// The rank at the other end of each edge, and its weight.
pub type Edges = Vec<(CommRank, c_int)>;

/// The neighbours on one side of a collective call, each with the number of its block.
pub struct Adjacent {
    pub blocks: u32,
    pub ranks: Vec<(u32, CommRank)>,
}

impl Topology {
    /// The sources and the targets of `rank`. Between two ranks, the n-th block that is sent is
    /// the n-th that is received.
    pub fn neighbours(&self, rank: u32) -> [Adjacent; 2] {
        let listed = |ranks: &mut dyn Iterator<Item = CommRank>| {
            let ranks: Vec<_> = (0..).zip(ranks).collect();
            Adjacent { blocks: ranks.len() as u32, ranks }
        };
        match self {
            // What goes down an axis arrives from above, also if both neighbours are one rank.
            Self::Cartesian(grid) => [1, 0].map(|flip| grid.neighbours(rank, flip)),
            Self::Graph(graph) => [(); 2].map(|()| {
                listed(&mut graph.neighbours(rank).iter().map(|&other| CommRank(other as u32)))
            }),
            Self::Distributed { sources, targets, .. } => {
                [sources, targets].map(|edges| listed(&mut edges.iter().map(|edge| edge.0)))
            }
        }
    }
}

impl Axis {
    /// The coordinate that `position` comes to, unless it is off the end.
    pub fn wrap(self, position: i64) -> Option<u32> {
        let length = i64::from(self.length);
        let inside = self.periodic || (0..length).contains(&position);
        inside.then(|| position.rem_euclid(length) as u32)
    }
}

impl Grid {
    pub fn coordinates(&self, rank: u32) -> impl Iterator<Item = u32> {
        (0..self.0.len()).map(move |axis| rank / self.stride(axis) % self.0[axis].length)
    }

    pub fn shift(&self, rank: u32, axis: usize, distance: i64) -> Option<CommRank> {
        let stride = self.stride(axis);
        let from = rank / stride % self.0[axis].length;
        let to = self.0[axis].wrap(i64::from(from) + distance)?;
        Some(CommRank(rank - from * stride + to * stride))
    }

    fn stride(&self, axis: usize) -> u32 {
        self.0[axis + 1..].iter().map(|axis| axis.length).product()
    }

    /// With `flip` 0, the lower neighbour on each axis comes first; with 1, the upper.
    fn neighbours(&self, rank: u32, flip: u32) -> Adjacent {
        let blocks = 2 * self.0.len() as u32;
        let neighbour = |block: u32| {
            let distance = if block.is_multiple_of(2) { -1 } else { 1 };
            Some((block, self.shift(rank, block as usize / 2, distance)?))
        };
        Adjacent {
            blocks,
            ranks: (0..blocks).filter_map(|block| neighbour(block ^ flip)).collect(),
        }
    }
}

impl Graph {
    pub fn neighbours(&self, rank: u32) -> &[c_int] {
        let first = rank.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.edges[first as usize..self.ends[rank as usize] as usize]
    }
}

/// The `count` factors of `nodes` that are closest together, largest first: the least spread. As in
/// MPICH, a tie goes to the largest last factor, then to the largest before it, and so on.
pub fn balanced_factors(nodes: u32, count: usize) -> Vec<u32> {
    let small = (1..=nodes.isqrt()).filter(|&factor| nodes.is_multiple_of(factor));
    let mut divisors: Vec<_> = small.flat_map(|factor| [factor, nodes / factor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    // Past 31 factors, the rest are 1.
    let mut search = Search { divisors: &divisors, count: count.min(32), best: None };
    search.extend(&mut Vec::new(), nodes);
    let mut factors = search.best.map(|(_, factors)| factors).unwrap_or_default();
    factors.resize(count, 1);
    factors
}

struct Search<'a> {
    divisors: &'a [u32],
    count: usize,
    best: Option<(u32, Vec<u32>)>,
}

impl Search<'_> {
    fn extend(&mut self, chosen: &mut Vec<u32>, rest: u32) {
        let left = (self.count - chosen.len()) as u32;
        if left == 0 {
            let spread = chosen.first().zip(chosen.last()).map_or(0, |(most, least)| most - least);
            let beats = |(least, best): &(u32, Vec<u32>)| {
                spread.cmp(least).then_with(|| best.iter().rev().cmp(chosen.iter().rev())).is_lt()
            };
            if rest == 1 && self.best.as_ref().is_none_or(beats) {
                self.best = Some((spread, chosen.clone()));
            }
            return;
        }
        let most = chosen.last().map_or(rest, |&last| last.min(rest));
        for &factor in self.divisors.iter().take_while(|&&factor| factor <= most) {
            if rest.is_multiple_of(factor) && factor.saturating_pow(left) >= rest {
                // The last factor will be no larger than the mean of those that are left.
                let least = f64::from(rest / factor).powf(1.0 / f64::from(left - 1)) + 1.0;
                let first = chosen.first().map_or(factor, |&first| first);
                let spread = first.saturating_sub(factor.min(least as u32));
                if left > 1 && self.best.as_ref().is_some_and(|&(best, _)| spread > best) {
                    continue;
                }
                chosen.push(factor);
                self.extend(chosen, rest / factor);
                chosen.pop();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_break_as_in_mpich() {
        assert_eq!(balanced_factors(5040, 3), [21, 16, 15]);
        assert_eq!(balanced_factors(119_952, 5), [17, 14, 9, 8, 7]);
    }

    #[test]
    fn factors_are_as_close_as_a_full_search_finds() {
        for nodes in 1..=400 {
            let triples = (1..=nodes).flat_map(|a| (1..=a).map(move |b| (a, b, nodes / (a * b))));
            let exact = triples.filter(|&(a, b, c)| a * b * c == nodes && c <= b);
            let least_spread = exact.map(|(a, _, c)| a - c).min();
            let factors = balanced_factors(nodes, 3);
            assert_eq!(factors.iter().product::<u32>(), nodes);
            assert_eq!(Some(factors[0] - factors[2]), least_spread, "{nodes}");
        }
    }
}
