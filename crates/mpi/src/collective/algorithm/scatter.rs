//! Scatters.

use super::{Algorithm, Args, Team};

algorithms! {
    /// The root sends to all at once.
    LINEAR ["linear"] => linear;
}

pub async fn linear(team: &Team<'_>, args: &Args) {
    if team.me() == args.root {
        team.exchange([], team.others().map(|to| (to, args.send.of(to)))).await;
    } else {
        team.recv(args.root).await;
    }
}
