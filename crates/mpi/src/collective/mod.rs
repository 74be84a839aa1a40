//! Collective algorithms, as schedules of message sizes, and the rules that choose among them.
//!
//! Invariant: a rank ends a schedule only after a chain of messages from every rank whose data it
//! needs. No schedule moves data. The test `every_algorithm_delivers_what_each_rank_needs` guards
//! both the chains and the bytes that they carry.

mod algorithm;
mod args;
#[cfg(test)]
mod dataflow;
mod inter;
mod layout;
mod pattern;
mod rules;
mod selection;
mod team;

use algorithm::Algorithm;
use args::Args;
pub(crate) use layout::Layouts;
use mpirage_base::Bytes;
pub use selection::{Listing, Selection, catalogue};
pub(crate) use team::Team;

use crate::core::Handle;
use crate::{Collective, CollectiveKind};

/// Runs a user's call, and counts its algorithm for the summary.
pub(crate) async fn run(team: &Team<'_>, call: &Collective, blocking: bool) {
    let args = Args::of(call, blocking);
    let algorithm =
        if team.second.is_empty() { team.choose(&args) } else { inter::THROUGH_LEADERS };
    if team.me() == 0 {
        let algorithms = &mut team.strand.state().totals.algorithms;
        *algorithms.entry((call.kind.name(), algorithm.name())).or_default() += 1;
    }
    (algorithm.run)(team, &args).await;
}

/// The collectives that other calls are made of. Both sides of an intercommunicator take part as one.
impl Team<'_> {
    fn choose(&self, args: &Args) -> &'static Algorithm {
        self.strand.model().collectives.choose(self, args)
    }

    /// Runs whatever algorithm the model has for `args`.
    async fn run(&self, args: &Args) {
        (self.choose(args).run)(self, args).await;
    }

    /// Runs steps one after another as non-blocking collectives, beside the caller.
    fn start<const N: usize>(&self, steps: [Args; N]) -> Handle {
        let roster = self.roster.clone();
        self.strand.in_background("a step of a collective", async move |strand| {
            let team = Team { strand, roster };
            for step in steps {
                team.run(&Args { blocking: false, ..step }).await;
            }
        })
    }

    async fn join(&self, started: Option<Handle>) {
        self.strand.finish(started.as_slice()).await;
    }

    pub async fn barrier(&self) {
        self.run(&Args::new(CollectiveKind::Barrier, Bytes::ZERO)).await;
    }

    pub async fn announce(&self, size: Bytes, root: u32) {
        self.run(&Args { root, ..Args::new(CollectiveKind::Bcast, size) }).await;
    }

    /// A gather to member 0.
    pub async fn collect(&self, size: Bytes) {
        self.run(&Args::new(CollectiveKind::Gather, size)).await;
    }

    /// An allgather in a logarithmic number of rounds.
    pub async fn share(&self, size: Bytes) {
        algorithm::allgather::bruck(self, &Args::new(CollectiveKind::Allgather, size)).await;
    }

    /// An allreduce in a logarithmic number of rounds.
    pub async fn agree_on(&self, size: Bytes) {
        algorithm::allreduce::recursive_doubling(self, &Args::new(CollectiveKind::Allreduce, size))
            .await;
    }
}
