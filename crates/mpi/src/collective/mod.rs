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

use algorithm::{Algorithm, Running};
pub(crate) use args::Args;
pub(crate) use layout::Layouts;
use mpirage_base::{Bytes, Whereabouts};
pub use selection::{Listing, Selection, catalogue};
pub(crate) use team::Team;

use crate::CollectiveKind;
use crate::core::Handle;

impl Team<'_> {
    /// The schedule of a user's call. Its algorithm is counted for the summary.
    pub fn begin<'a>(&'a self, args: &'a Args) -> Running<'a> {
        let algorithm =
            if self.second.is_empty() { self.choose(args) } else { inter::THROUGH_LEADERS };
        if self.me() == 0 {
            let algorithms = &mut self.strand.state().totals.algorithms;
            *algorithms.entry((args.kind.name(), algorithm.name())).or_default() += 1;
        }
        self.launch(algorithm, args)
    }

    fn launch<'a>(&'a self, algorithm: &Algorithm, args: &'a Args) -> Running<'a> {
        let running = (algorithm.run)(self, args);
        self.strand.state().scheduler[self.strand.task].algorithm = Whereabouts::of(&*running);
        running
    }
}

/// The collectives that other calls are made of. Both sides of an intercommunicator take part as one.
impl Team<'_> {
    fn choose(&self, args: &Args) -> &'static Algorithm {
        self.strand.model().collectives.choose(self, args)
    }

    /// Runs whatever algorithm the model has for `args`.
    fn run<'a>(&'a self, args: &'a Args) -> Running<'a> {
        self.launch(self.choose(args), args)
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
