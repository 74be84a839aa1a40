//! Ordered sets of ranks.
//!
//! Invariant: a group whose ranks are evenly spaced is held as a stride, so it costs no memory and
//! equal groups are equal values. Any other shares its list with its clones.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{CommRank, WorldRank};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Group(Shape);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Shape {
    Strided { first: u32, step: i32, len: u32 },
    Listed(Arc<List>),
}

#[derive(Debug, Serialize, Deserialize)]
struct List {
    ranks: Vec<WorldRank>,
    #[serde(skip)]
    positions: OnceLock<FxHashMap<WorldRank, CommRank>>,
    #[serde(skip)]
    highest: OnceLock<Option<WorldRank>>,
}

impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        self.ranks == other.ranks
    }
}

impl Eq for List {}

impl Hash for List {
    /// A sample, so that each of a large group's members can look it up in constant time.
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ranks.iter().step_by(self.ranks.len() / 16 + 1).for_each(|rank| rank.hash(state));
    }
}

impl Group {
    pub const EMPTY: Self = Self::world(0);

    pub const fn world(size: u32) -> Self {
        Self::strided(WorldRank(0), 1, size)
    }

    pub const fn single(rank: WorldRank) -> Self {
        Self::strided(rank, 1, 1)
    }

    /// `len` ranks, `step` apart. `step` is not 0, and no rank is negative.
    pub const fn strided(first: WorldRank, step: i32, len: u32) -> Self {
        let first = if len > 0 { first.0 } else { 0 };
        Self(Shape::Strided { first, step: if len > 1 { step } else { 1 }, len })
    }

    /// The arguments of [`Self::strided`], if the group is evenly spaced.
    pub fn as_strided(&self) -> Option<(WorldRank, i32, u32)> {
        match self.0 {
            Shape::Strided { first, step, len } => Some((WorldRank(first), step, len)),
            Shape::Listed(_) => None,
        }
    }

    #[inline]
    pub fn len(&self) -> u32 {
        match &self.0 {
            Shape::Strided { len, .. } => *len,
            Shape::Listed(list) => list.ranks.len() as u32,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `rank` is below [`Self::len`].
    #[inline]
    pub fn member(&self, rank: CommRank) -> WorldRank {
        match &self.0 {
            Shape::Strided { first, step, .. } => {
                WorldRank(first.wrapping_add_signed(step.wrapping_mul(rank.0 as i32)))
            }
            Shape::Listed(list) => list.ranks[rank.index()],
        }
    }

    #[inline]
    pub fn get(&self, rank: CommRank) -> Option<WorldRank> {
        (rank.0 < self.len()).then(|| self.member(rank))
    }

    pub fn rank_of(&self, member: WorldRank) -> Option<CommRank> {
        match &self.0 {
            Shape::Strided { first, step, len } => {
                let (offset, step) = (i64::from(member.0) - i64::from(*first), i64::from(*step));
                let inside = offset % step == 0 && (0..i64::from(*len)).contains(&(offset / step));
                inside.then_some(CommRank((offset / step) as u32))
            }
            Shape::Listed(list) => {
                let index = || list.ranks.iter().copied().zip((0..).map(CommRank)).collect();
                list.positions.get_or_init(index).get(&member).copied()
            }
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = WorldRank> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|rank| self.member(CommRank(rank)))
    }

    pub fn highest(&self) -> Option<WorldRank> {
        match &self.0 {
            Shape::Strided { .. } => self.iter().next().max(self.iter().next_back()),
            Shape::Listed(list) => *list.highest.get_or_init(|| self.iter().max()),
        }
    }

    /// The first `len` members.
    pub fn prefix(&self, len: u32) -> Self {
        match self.as_strided() {
            _ if len >= self.len() => self.clone(),
            Some((first, step, _)) => Self::strided(first, step, len),
            None => self.iter().take(len as usize).collect(),
        }
    }
}

impl FromIterator<WorldRank> for Group {
    fn from_iter<I: IntoIterator<Item = WorldRank>>(members: I) -> Self {
        let ranks: Vec<_> = members.into_iter().collect();
        let mut steps = ranks.windows(2).map(|pair| pair[1].0.wrapping_sub(pair[0].0) as i32);
        let step = steps.next().unwrap_or(1);
        if step != 0 && steps.all(|other| other == step) {
            Self::strided(ranks.first().copied().unwrap_or_default(), step, ranks.len() as u32)
        } else {
            Self(Shape::Listed(Arc::new(List {
                ranks,
                positions: OnceLock::new(),
                highest: OnceLock::new(),
            })))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_group_agrees_with_its_list(
            list in proptest::sample::subsequence((0..6).collect::<Vec<u32>>(), 0..6).prop_shuffle()
        ) {
            let group: Group = list.iter().copied().map(WorldRank).collect();
            prop_assert_eq!(group.iter().map(|rank| rank.0).collect::<Vec<_>>(), list.clone());
            for member in 0..8 {
                let position = list.iter().position(|&rank| rank == member);
                prop_assert_eq!(group.rank_of(WorldRank(member)).map(CommRank::index), position);
            }
        }
    }
}
