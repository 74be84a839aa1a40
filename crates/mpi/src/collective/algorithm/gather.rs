//! Gathers.

use super::{Algorithm, Args, Team};

algorithms! {
    /// The root receives from all at once.
    LINEAR ["linear"] => linear;
}

pub async fn linear(team: &Team<'_>, args: &Args) {
    if team.me() == args.root {
        team.exchange(team.others(), []).await;
    } else {
        team.exchange([], [(args.root, args.size())]).await;
    }
}
