//! Broadcasts.

use super::{Algorithm, Args, Team, doublings};

algorithms! {
    /// A binomial tree, largest subtree first.
    BINOMIAL ["binomial_tree"] => binomial;
    /// The root sends to all at once.
    FLAT ["flattree"] => super::scatter::linear;
}

async fn binomial(team: &Team<'_>, args: &Args) {
    let me = team.behind(args.root);
    let subtree = if me == 0 { team.size() } else { 1 << me.trailing_zeros() };
    if me != 0 {
        team.recv(team.behind(subtree)).await;
    }
    for step in doublings(subtree).rev().filter(|step| me + step < team.size()) {
        team.send(team.ahead(step), args.size()).await;
    }
}
