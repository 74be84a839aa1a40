//! Exchanges of one block between every pair of ranks.

use super::{Algorithm, Args, Team, doublings, power_of_two, same_sizes};

algorithms! {
    /// All receives, then all sends, at once and in the order of the ranks.
    LINEAR ["linear"] => linear;
    /// All receives from the next rank on, then all sends from the previous rank back, at once.
    ROTATED ["basic_linear", "ompi_basic_linear"] => rotated;
    /// One exchange at a time, with the rank whose number differs by an exclusive or.
    PAIR ["pair"] if power_of_two => pair;
    /// One exchange at a time, sending one step further ahead each time.
    RING ["ring"] => ring;
    /// Bruck's: half of the blocks are forwarded in each of log2 P rounds.
    BRUCK ["bruck"] if same_sizes => bruck;
}

async fn linear(team: &Team<'_>, args: &Args) {
    team.exchange(team.others(), team.others().map(|to| (to, args.send.of(to)))).await;
}

async fn rotated(team: &Team<'_>, args: &Args) {
    let targets = (1..team.size()).map(|steps| team.behind(steps)).map(|to| (to, args.send.of(to)));
    team.exchange((1..team.size()).map(|steps| team.ahead(steps)), targets).await;
}

async fn pair(team: &Team<'_>, args: &Args) {
    for peer in (1..team.size()).map(|mask| team.me() ^ mask) {
        team.sendrecv(peer, args.send.of(peer), peer).await;
    }
}

pub async fn ring(team: &Team<'_>, args: &Args) {
    for steps in 1..team.size() {
        team.sendrecv(team.ahead(steps), args.send.of(team.ahead(steps)), team.behind(steps)).await;
    }
}

async fn bruck(team: &Team<'_>, args: &Args) {
    for step in doublings(team.size()) {
        // The number of distances below the size that have this bit set.
        let blocks =
            team.size() / (2 * step) * step + (team.size() % (2 * step)).saturating_sub(step);
        team.sendrecv(team.ahead(step), args.size() * blocks.into(), team.behind(step)).await;
    }
}
