//! Reductions to a root.

use super::{Algorithm, Args, Team};

algorithms! {
    /// The root receives from all at once.
    LINEAR ["linear"] => super::gather::linear;
    /// The root receives from one after another, last rank first.
    IN_ORDER ["ompi_basic_linear"] => in_order;
}

async fn in_order(team: &Team<'_>, args: &Args) {
    if team.me() != args.root {
        return team.send(args.root, args.size()).await;
    }
    for from in team.others().rev() {
        team.recv(from).await;
    }
}
