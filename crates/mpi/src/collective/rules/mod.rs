//! How each library chooses an algorithm.

mod smpi;

use super::Team;
use super::algorithm::{Algorithm, Args};
use crate::Library;

pub(super) fn choose(_library: Library, team: &Team, args: &Args) -> &'static Algorithm {
    smpi::choose(team, args)
}
