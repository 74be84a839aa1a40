//! Who belongs to a new communicator, and what making it costs.

use mpirage_platform::HostId;

use super::support::*;
use crate::*;

fn split(colour: Option<u32>, key: i32) -> Call {
    construct(Constructor::CommSplit, CommId::WORLD, MADE, Members::Split { colour, key })
}

fn members(group: &Group) -> Vec<u32> {
    group.iter().map(|rank| rank.0).collect()
}

#[test]
fn a_split_orders_by_key_and_then_by_rank() {
    for model in [smpi(), mpich()] {
        let calls =
            (0..7).map(|rank| vec![split((rank != 6).then_some(rank % 2), -(rank as i32 / 4))]);
        let logs = run(model, calls);
        let made = |rank: usize| logs[rank][0].1.communicator.as_deref();
        assert_eq!(made(0).map(|comm| members(&comm.local)), Some(vec![4, 0, 2]));
        assert_eq!(made(5).map(|comm| members(&comm.local)), Some(vec![5, 1, 3]));
        assert_eq!(made(6), None);
        assert_ne!(made(0).unwrap().context, made(1).unwrap().context);
    }
}

#[test]
fn a_split_takes_a_logarithmic_number_of_messages_a_rank() {
    let world = world(cluster(256), mpich(), (0..256).map(HostId).collect());
    world.run_calls(|rank| vec![split(Some(rank % 3), 0)]).unwrap();
    // Eight rounds to share the colours, and eight to agree on a context.
    assert_eq!(world.totals().messages, 256 * 16);
}

#[test]
fn a_collective_on_half_of_the_ranks_leaves_the_others_out() {
    let barrier = collective_with(CollectiveKind::Barrier, 0, |call| call.comm = MADE);
    let calls =
        |rank: u32| vec![split(Some(rank / 2), 0), sleep(f64::from(rank / 3)), barrier.clone()];
    let logs = run(mpich(), (0..4).map(calls));
    assert_close(end(&logs[0]), logs[0][0].0 + flight(0));
    assert!(end(&logs[2]) > 1.0);
}

#[test]
fn two_halves_make_an_intercommunicator_and_merge() {
    let (inter, merged) = (CommId(3), CommId(4));
    let calls = |rank: u32| {
        let is_low = rank < 2;
        let peer = CommRank(if is_low { 2 } else { 0 });
        let remote = Some(RemoteLeader { comm: CommId::WORLD, rank: peer, tag: Tag(9) });
        let bridge = Members::Bridge { leader: CommRank(0), remote };
        vec![
            split(Some(is_low.into()), 0),
            construct(Constructor::IntercommCreate, MADE, inter, bridge),
            collective_with(CollectiveKind::Allreduce, 8, |call| call.comm = inter),
            construct(Constructor::IntercommMerge, inter, merged, Members::Merge { high: is_low }),
        ]
    };
    let log = &run(mpich(), (0..5).map(calls))[1];
    let made = |call: usize| log[call].1.communicator.as_deref().unwrap();
    assert_eq!(members(made(1).peers()), [2, 3, 4]);
    assert_eq!((members(&made(3).local), made(3).rank), (vec![2, 3, 4, 0, 1], CommRank(4)));
}
