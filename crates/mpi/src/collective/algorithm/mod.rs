//! The schedules, one file for each family, each with a table of their names.

/// Declares a constant for each algorithm, and `ALL`. The doc comment is what users read.
macro_rules! algorithms {
    ($(#[doc = $description:literal] $constant:ident [$($name:literal),+] $(if $applies:path)? => $run:expr;)*) => {
        $(pub const $constant: &Algorithm = &Algorithm {
            names: &[$($name),+],
            description: $description,
            run: |team, args| boxed(team, args, $run),
            applies: [$($applies,)? always][0],
        };)*
        pub const ALL: &[&Algorithm] = &[$($constant),*];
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

/// What every file of schedules needs.
mod prelude {
    pub use std::ops::Range;

    pub use mpirage_base::Bytes;

    pub(super) use super::*;
    pub use crate::CollectiveKind::{self, *};
    pub use crate::collective::pattern::*;
}

use std::pin::Pin;

use super::pattern::floor_power;
use super::{Args, Team};
use crate::CollectiveKind;

/// The size of the pieces in which Open MPI's hierarchical component overlaps its two levels.
const HAN_SEGMENT: u64 = 65_536;

pub type Running<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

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

/// What real libraries do with a call that has no data.
pub const NOTHING: &Algorithm = &Algorithm {
    names: &["nothing to send"],
    description: "",
    run: |_, _| Box::pin(async {}),
    applies: always,
};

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

fn boxed<'a>(
    team: &'a Team<'a>,
    args: &'a Args,
    run: impl AsyncFnOnce(&'a Team<'a>, &'a Args) + 'a,
) -> Running<'a> {
    Box::pin(run(team, args))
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

fn commutes(_: &Team, args: &Args) -> bool {
    args.commutes()
}

fn can_be_halved(team: &Team, args: &Args) -> bool {
    args.commutes() && args.count() >= floor_power(team.size()).into()
}

fn two_levels(team: &Team, _: &Args) -> bool {
    team.layout().is_some()
}

fn commutes_on_two_levels(team: &Team, args: &Args) -> bool {
    args.commutes() && two_levels(team, args)
}

fn even_levels(team: &Team, args: &Args) -> bool {
    args.commutes() && same_sizes(team, args) && team.layout().is_some_and(|layout| layout.is_even)
}
