//! How each library chooses an algorithm.

mod mpich;
mod ompi;
mod smpi;
#[cfg(test)]
mod tests;
mod tuned;

use super::algorithm::{self, Algorithm};
use super::{Args, Team};
use crate::Library;

pub(super) fn choose(library: Library, team: &Team, args: &Args) -> &'static Algorithm {
    match library {
        Library::Smpi => smpi::choose(team, args),
        _ if args.is_empty(team.size()) => algorithm::NOTHING,
        Library::Mpich => mpich::choose(team, args),
        Library::Ompi => ompi::choose(team, args),
    }
}

/// The algorithm, if there is one and it can serve the call.
fn usable(
    algorithm: Option<&'static Algorithm>,
    team: &Team,
    args: &Args,
) -> Option<&'static Algorithm> {
    algorithm.filter(|algorithm| (algorithm.applies)(team, args))
}
