//! Prefix reductions.

use super::{Algorithm, Args, Team};
use crate::Operator;

algorithms! {
    /// Every rank sends its vector to every later rank at once.
    LINEAR ["linear"] => linear;
}

async fn linear(team: &Team<'_>, args: &Args) {
    let mut batch = team.batch();
    (0..team.me()).for_each(|from| batch.recv(from));
    for to in team.me() + 1..team.size() {
        batch.send(to, args.size()).await;
    }
    // SimGrid replays a scan, whose operator a trace does not give, as if it did not commute.
    if args.blocking && !args.operator.is_some_and(Operator::commutes) {
        batch.finish_in_order().await;
    }
    batch.finish().await;
}
