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
    SCATTERED ["mpich_scattered"] => scattered;
    /// The same, 4 ranks at a time; the own block is a message too.
    SCATTERED_BY_FOUR ["mvapich2_scatter_dest"] => async |team, args| by_four(team, args, 0).await;
    /// One exchange at a time, with the rank whose number differs by an exclusive or.
    PAIR ["pair"] if power_of_two => async |team, args| pair_off(team, |to| args.send.of(to)).await;
    /// One exchange at a time, sending one step further ahead each time.
    PAIRWISE ["pairwise"] => async |team, args| shift(team, |to| args.send.of(to)).await;
    /// The same, but uneven blocks among a power of two of ranks go as in `pair`.
    RING ["ring"] => ring;
    /// A barrier, then `pair`.
    PAIR_AFTER_BARRIER ["pair_one_barrier"] if power_of_two => async |team, args| after_barrier(team, args, PAIR).await;
    /// A barrier, then `pairwise`.
    PAIRWISE_AFTER_BARRIER ["ring_one_barrier"] => async |team, args| after_barrier(team, args, PAIRWISE).await;
    /// Recursive doubling on whole send buffers.
    RECURSIVE_DOUBLING ["rdb"] if same_sizes => async |team, args| double(team, 0, |members| args.send.total(team.size()) * members.len() as u64).await;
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
    rotate(team, args, 1..team.size()).await;
}

async fn rotate(team: &Team<'_>, args: &Args, steps: Range<u32>) {
    let targets = steps.clone().map(|steps| team.behind(steps)).map(|to| (to, args.send.of(to)));
    team.exchange(steps.map(|steps| team.ahead(steps)), targets).await;
}

/// Cuts the distances round the ring at the multiples of `width`, leaving out those below `least`.
fn windows(team: &Team, width: u32, least: u32) -> impl Iterator<Item = Range<u32>> {
    let size = team.size();
    (0..size).step_by(width as usize).map(move |first| first.max(least)..size.min(first + width))
}

async fn by_four(team: &Team<'_>, args: &Args, least: u32) {
    for steps in windows(team, 4, least) {
        rotate(team, args, steps).await;
    }
}

async fn scattered(team: &Team<'_>, args: &Args) {
    for steps in windows(team, 32, 1) {
        let sources =
            steps.clone().map(|steps| team.ahead(steps)).filter(|&from| args.expects(from));
        team.exchange(sources, args.blocks_for(steps.map(|steps| team.behind(steps)))).await;
    }
}

async fn ring(team: &Team<'_>, args: &Args) {
    let pairs = args.kind.is_vector() && team.size().is_power_of_two();
    (if pairs { PAIR } else { PAIRWISE }.run)(team, args).await;
}

async fn after_barrier(team: &Team<'_>, args: &Args, then: &Algorithm) {
    team.barrier().await;
    (then.run)(team, args).await;
}

async fn in_place(team: &Team<'_>, args: &Args) {
    for peer in team.others() {
        team.sendrecv(peer, args.send.of(peer), peer).await;
    }
}

async fn bruck(team: &Team<'_>, args: &Args) {
    if args.kind.is_vector() {
        return by_four(team, args, 1).await;
    }
    for step in doublings(team.size()) {
        // The number of distances below the size that have this bit set.
        let blocks =
            team.size() / (2 * step) * step + (team.size() % (2 * step)).saturating_sub(step);
        team.sendrecv(team.ahead(step), args.size() * blocks.into(), team.behind(step)).await;
    }
}
