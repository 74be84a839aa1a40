//! What one-sided accesses and files cost.

use mpirage_base::Bytes;

use super::support::*;
use crate::SyncFunction::*;
use crate::*;

const SIZE: u64 = 100_000;

fn sync(function: SyncFunction, peers: &[u32]) -> Call {
    Call::Synchronise(Box::new(WindowSync {
        function,
        window: MADE,
        peers: peers.iter().copied().map(CommRank).collect(),
        exclusive: function == Lock,
        unchecked: false,
        expect: Expect::Open,
    }))
}

fn access(kind: AccessKind, target: u32) -> Call {
    let (sent, fetched) = if kind.fetches() { (0, SIZE) } else { (SIZE, 0) };
    let (target, sent, fetched) = (Some(CommRank(target)), Bytes(sent), Bytes(fetched));
    blocking(Operation::Access(Access { kind, window: MADE, target, sent, fetched }))
}

/// How long each rank's calls take, once all have made the window or the file together.
fn durations<const RANKS: usize>(function: Constructor, calls: [Vec<Call>; RANKS]) -> Vec<f64> {
    let make = construct(function, CommId::WORLD, MADE, Members::Same);
    let logs = run(mpich(), calls.map(|calls| [vec![make.clone()], calls].concat()));
    logs.iter().map(|log| end(log) - log[0].0).collect()
}

#[test]
fn a_fence_waits_for_the_put_and_then_for_all() {
    let calls = [vec![access(AccessKind::Put, 1), sync(Fence, &[])], vec![sync(Fence, &[])]];
    assert_close(durations(Constructor::WinCreate, calls)[1], flight(SIZE) + flight(0));
}

#[test]
fn a_get_and_a_flushed_put_are_round_trips() {
    for kind in [AccessKind::Get, AccessKind::Put] {
        let calls = [vec![sync(LockAll, &[]), access(kind, 1), sync(Flush, &[1])], vec![]];
        assert_close(durations(Constructor::WinCreate, calls)[0], flight(SIZE) + flight(0));
    }
}

#[test]
fn an_exclusive_lock_waits_for_its_holder() {
    let holder = vec![sync(Lock, &[0]), sleep(1e-3), sync(Unlock, &[0])];
    let calls = [vec![], holder, vec![sleep(1e-4), sync(Lock, &[0])], vec![]];
    // The holder's request, its grant and its release, then the second grant.
    let expected = 1e-3 + 4.0 * flight(0);
    assert!((durations(Constructor::WinCreate, calls)[2] - expected).abs() < 2e-8);
}

#[test]
fn an_access_epoch_starts_only_once_its_target_has_posted() {
    let origin = vec![sync(Start, &[1]), access(AccessKind::Put, 1), sync(Complete, &[])];
    let target = vec![sleep(1e-3), sync(Post, &[0]), sync(Wait, &[])];
    let expected = 1e-3 + flight(0) + flight(SIZE) + flight(0);
    assert_close(durations(Constructor::WinCreate, [origin, target])[1], expected);
}

#[test]
fn ranks_share_the_bandwidth_of_the_file_system() {
    let (function, size) = (FileFunction::WriteAt, Bytes(1_000_000_000));
    let write = vec![blocking(Operation::File(FileAccess { function, file: MADE, size }))];
    let ends = durations(Constructor::FileOpen, [write.clone(), write]);
    assert_close(ends[0].max(ends[1]), 1e-4 + 2e9 / 1e10);
}
