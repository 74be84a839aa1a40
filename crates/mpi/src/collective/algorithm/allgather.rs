//! Gathers whose result every rank gets.

use super::{Algorithm, Args, Team, doublings};

algorithms! {
    /// Every rank sends its block to every other at once.
    LINEAR ["linear"] => linear;
}

pub async fn linear(team: &Team<'_>, args: &Args) {
    let mut batch = team.batch();
    for peer in team.others() {
        batch.send(peer, args.size()).await;
        batch.recv(peer);
    }
    batch.finish().await;
}

pub async fn bruck(team: &Team<'_>, args: &Args) {
    for step in doublings(team.size()) {
        let blocks = step.min(team.size() - step);
        team.sendrecv(team.behind(step), args.size() * blocks.into(), team.ahead(step)).await;
    }
}
