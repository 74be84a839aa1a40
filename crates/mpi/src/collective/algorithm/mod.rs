//! The schedules, one file for each family, each with a table of their names.

/// Declares a constant for each algorithm, and `ALL`. The doc comment is what users read.
macro_rules! algorithms {
    ($(#[doc = $description:literal] $constant:ident [$($name:literal),+] $(if $applies:path)? => $run:expr;)*) => {
        $(pub static $constant: Algorithm = Algorithm {
            names: &[$($name),+],
            description: $description,
            run: |team, args| Box::pin(async move { ($run)(team, args).await }),
            applies: [$($applies,)? super::always][0],
        };)*
        pub static ALL: &[&Algorithm] = &[$(&$constant),*];
    };
}

pub mod allgather;
pub mod allreduce;
pub mod alltoall;
pub mod barrier;
pub mod bcast;
pub mod gather;
pub mod neighbour;
pub mod reduce;
pub mod reduce_scatter;
pub mod scan;
pub mod scatter;

use std::pin::Pin;
use std::sync::Arc;

use mpirage_base::Bytes;

use super::Team;
use crate::{Collective, CollectiveKind, Element, Neighbours, Operator, Root, Sizes};

type Running<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

pub struct Algorithm {
    /// SimGrid's, where it has the algorithm.
    pub names: &'static [&'static str],
    pub description: &'static str,
    pub run: for<'a> fn(&'a Team<'a>, &'a Args) -> Running<'a>,
    /// Must give the same answer on every member.
    pub applies: fn(&Team, &Args) -> bool,
}

impl Algorithm {
    pub fn name(&self) -> &'static str {
        self.names[0]
    }
}

pub fn all(kind: CollectiveKind) -> &'static [&'static Algorithm] {
    use CollectiveKind::*;
    match kind {
        Barrier => barrier::ALL,
        Bcast => bcast::ALL,
        Gather | Gatherv => gather::ALL,
        Scatter | Scatterv => scatter::ALL,
        Allgather | Allgatherv => allgather::ALL,
        Alltoall | Alltoallv | Alltoallw => alltoall::ALL,
        Reduce => reduce::ALL,
        Allreduce => allreduce::ALL,
        ReduceScatter | ReduceScatterBlock => reduce_scatter::ALL,
        Scan | Exscan => scan::ALL,
        _ => neighbour::ALL,
    }
}

/// A collective call, as its schedule sees it. Sizes are those of [`Collective`].
#[derive(Clone)]
pub struct Args {
    pub kind: CollectiveKind,
    pub root: u32,
    /// The root as it was given, for intercommunicators.
    pub side_root: Root,
    pub send: Sizes,
    pub receive: Sizes,
    pub element: Element,
    pub operator: Option<Operator>,
    pub in_place: bool,
    pub blocking: bool,
    pub neighbours: Option<Arc<Neighbours>>,
}

impl Args {
    pub fn of(call: &Collective, blocking: bool) -> Self {
        let Collective {
            kind, root, send, receive, element, operator, in_place, neighbours, ..
        } = call.clone();
        let (side_root, root) = (root, if let Root::Rank(root) = root { root.0 } else { 0 });
        Self {
            kind,
            root,
            side_root,
            send,
            receive,
            element,
            operator,
            in_place,
            blocking,
            neighbours,
        }
    }

    /// Blocking, in bytes, with root 0.
    pub fn new(kind: CollectiveKind, size: Bytes) -> Self {
        Self::of(&Collective::new(kind, crate::CommId::WORLD, size), true)
    }

    /// A step of this call that is a collective itself, with root 0.
    pub fn like(&self, kind: CollectiveKind, size: Bytes) -> Self {
        let Self { element, operator, blocking, .. } = *self;
        Self { element, operator, blocking, ..Self::new(kind, size) }
    }

    /// The vector, or the own block.
    #[inline]
    pub fn size(&self) -> Bytes {
        self.send.of(0)
    }

    pub fn count(&self) -> u64 {
        self.element.count_in(self.size())
    }

    pub fn commutes(&self) -> bool {
        self.operator.is_none_or(Operator::commutes)
    }

    pub fn is_derived(&self) -> bool {
        matches!(self.element, Element::Derived(_))
    }
}

pub fn always(_: &Team, _: &Args) -> bool {
    true
}

fn same_sizes(_: &Team, args: &Args) -> bool {
    !args.kind.is_vector()
}

fn power_of_two(team: &Team, _: &Args) -> bool {
    team.size().is_power_of_two()
}

/// 1, 2, 4 and so on, below `limit`.
fn doublings(limit: u32) -> impl DoubleEndedIterator<Item = u32> + Clone {
    (0..limit.next_power_of_two().ilog2()).map(|round| 1 << round)
}

/// The largest power of two that is not above `size`.
pub fn floor_power(size: u32) -> u32 {
    1 << size.ilog2()
}
