//! Exchanges of one block between every pair of ranks.

use super::prelude::*;

algorithms! {
    /// All receives, then all sends, at once and in the order of the ranks.
    LINEAR ["linear", "ompi_basic_linear"] => linear;
    /// The same, without the empty blocks.
    SPARSE ["sparse_linear"] => sparse;
    /// All receives from the next rank on, then all sends from the previous rank back, at once.
    ROTATED ["basic_linear"] => rotated;
    /// The same, 32 ranks at a time and without the empty blocks.
    SCATTERED ["mpich_scattered"] => async |team, args| scattered(team, args, 32, false).await;
    /// The same, 4 ranks at a time; the own block is a message too.
    SCATTERED_BY_FOUR ["mvapich2_scatter_dest"] => async |team, args| scattered(team, args, 4, true).await;
    /// One exchange at a time, with the rank whose number differs by an exclusive or.
    PAIR ["pair"] if power_of_two => async |team, args| pair_off(team, |to| args.send.of(to)).await;
    /// One exchange at a time, sending one step further ahead each time.
    RING ["ring"] => async |team, args| shift(team, |to| args.send.of(to)).await;
    /// One exchange at a time, in the order of the ranks, as `MPI_IN_PLACE` needs.
    IN_PLACE ["mpich_in_place"] => in_place;
    /// Bruck's: half of the blocks are forwarded in each of log2 P rounds. Uneven blocks go 4 ranks at a time.
    BRUCK ["bruck"] => bruck;
}

async fn linear(team: &Team<'_>, args: &Args) {
    team.exchange(team.others(), team.others().map(|to| (to, args.send.of(to)))).await;
}

async fn sparse(team: &Team<'_>, args: &Args) {
    team.exchange(team.others().filter(|&from| args.expects(from)), args.blocks_for(team.others()))
        .await;
}

async fn rotated(team: &Team<'_>, args: &Args) {
    let targets = (1..team.size()).map(|steps| team.behind(steps)).map(|to| (to, args.send.of(to)));
    team.exchange((1..team.size()).map(|steps| team.ahead(steps)), targets).await;
}

async fn scattered(team: &Team<'_>, args: &Args, width: u32, sends_own: bool) {
    for first in (0..team.size()).step_by(width as usize) {
        let steps = first.max(u32::from(!sends_own))..team.size().min(first + width);
        let sources =
            steps.clone().map(|steps| team.ahead(steps)).filter(|&from| args.expects(from));
        team.exchange(sources, args.blocks_for(steps.map(|steps| team.behind(steps)))).await;
    }
}

async fn in_place(team: &Team<'_>, args: &Args) {
    for peer in team.others() {
        team.sendrecv(peer, args.send.of(peer), peer).await;
    }
}

async fn bruck(team: &Team<'_>, args: &Args) {
    if args.kind.is_vector() {
        return scattered(team, args, 4, true).await;
    }
    for step in doublings(team.size()) {
        // The number of distances below the size that have this bit set.
        let blocks =
            team.size() / (2 * step) * step + (team.size() % (2 * step)).saturating_sub(step);
        team.sendrecv(team.ahead(step), args.size() * blocks.into(), team.behind(step)).await;
    }
}
