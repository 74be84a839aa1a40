//! Opening and closing the epochs of a window.

use std::rc::Rc;

use mpirage_mpi::{Call, CommRank, Expect, SyncFunction, WindowSync};

use crate::abi::*;
use crate::rank::{Rank, Result, ensure, error};
use crate::window::{Epochs, Window};

/// A synchronisation that is being put together.
struct Pending<'a> {
    rank: &'a Rank,
    window: Rc<Window>,
    call: WindowSync,
}

impl<'a> Pending<'a> {
    fn new(rank: &'a Rank, function: SyncFunction, win: WinHandle) -> Result<Self> {
        let window = rank.window(win)?;
        let call = WindowSync {
            function,
            window: window.comm.id,
            peers: Vec::new(),
            exclusive: false,
            unchecked: false,
            expect: Expect::Open,
        };
        Ok(Self { rank, window, call })
    }

    fn asserting(mut self, assertion: c_int) -> Result<Self> {
        let known = MPI_MODE_NOCHECK
            | MPI_MODE_NOSTORE
            | MPI_MODE_NOPUT
            | MPI_MODE_NOPRECEDE
            | MPI_MODE_NOSUCCEED;
        ensure!(assertion & !known == 0, MPI_ERR_ASSERT, "{assertion} is not a set of assertions");
        self.call.unchecked = assertion & MPI_MODE_NOCHECK != 0;
        Ok(self)
    }

    fn with_target(mut self, target: c_int) -> Result<Self> {
        self.call.peers.extend(self.window.comm.peer(target)?);
        Ok(self)
    }

    fn with_group(mut self, group: GroupHandle) -> Result<Self> {
        for member in self.rank.group(group)?.iter() {
            let outside = || error!(MPI_ERR_GROUP, "world rank {member} is not in the window");
            self.call
                .peers
                .push(self.window.comm.members.local.rank_of(member).ok_or_else(outside)?);
        }
        Ok(self)
    }

    /// Makes the call, if the epochs allow the `change`, which is given the peers.
    fn run(self, change: impl FnOnce(&mut Epochs, &[CommRank]) -> Result) -> Result {
        change(&mut self.window.epochs.borrow_mut(), &self.call.peers)?;
        self.rank.submit(Call::Synchronise(Box::new(self.call)));
        self.window.settle(self.rank)
    }

    /// As [`Pending::run`], where a target that is `MPI_PROC_NULL` changes nothing.
    fn run_on_target(self, change: impl FnOnce(&mut Epochs, CommRank) -> Result) -> Result {
        self.run(|epochs, peers| peers.first().map_or(Ok(()), |&target| change(epochs, target)))
    }
}

pub fn win_fence(rank: &Rank, assertion: c_int, win: WinHandle) -> Result {
    let sync = Pending::new(rank, SyncFunction::Fence, win)?.asserting(assertion)?;
    sync.run(|epochs, _| epochs.fence(assertion & MPI_MODE_NOSUCCEED == 0))
}

pub fn win_post(rank: &Rank, group: GroupHandle, assertion: c_int, win: WinHandle) -> Result {
    let sync = Pending::new(rank, SyncFunction::Post, win)?.asserting(assertion)?;
    sync.with_group(group)?.run(|epochs, _| epochs.post())
}

pub fn win_start(rank: &Rank, group: GroupHandle, assertion: c_int, win: WinHandle) -> Result {
    let sync = Pending::new(rank, SyncFunction::Start, win)?.asserting(assertion)?;
    sync.with_group(group)?.run(Epochs::start)
}

pub fn win_complete(rank: &Rank, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::Complete, win)?.run(|epochs, _| epochs.complete())
}

pub fn win_wait(rank: &Rank, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::Wait, win)?.run(|epochs, _| epochs.wait())
}

pub fn win_test(rank: &Rank, win: WinHandle, ended: OutFlag) -> Result {
    let Pending { window, call, .. } = Pending::new(rank, SyncFunction::Test, win)?;
    window.epochs.borrow().ensure_exposed()?;
    let failed = rank.perform(Call::Synchronise(Box::new(call))).outcome.failed;
    ended.set(!failed);
    if failed {
        return Ok(());
    }
    window.epochs.borrow_mut().wait()?;
    window.settle(rank)
}

pub fn win_lock(
    rank: &Rank,
    kind: c_int,
    target: c_int,
    assertion: c_int,
    win: WinHandle,
) -> Result {
    let mut sync = Pending::new(rank, SyncFunction::Lock, win)?.asserting(assertion)?;
    let known = matches!(kind, MPI_LOCK_EXCLUSIVE | MPI_LOCK_SHARED);
    ensure!(known, MPI_ERR_LOCKTYPE, "{kind} is neither MPI_LOCK_EXCLUSIVE nor MPI_LOCK_SHARED");
    sync.call.exclusive = kind == MPI_LOCK_EXCLUSIVE;
    sync.with_target(target)?.run_on_target(Epochs::lock)
}

pub fn win_unlock(rank: &Rank, target: c_int, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::Unlock, win)?
        .with_target(target)?
        .run_on_target(Epochs::unlock)
}

pub fn win_lock_all(rank: &Rank, assertion: c_int, win: WinHandle) -> Result {
    let sync = Pending::new(rank, SyncFunction::LockAll, win)?.asserting(assertion)?;
    sync.run(|epochs, _| epochs.lock_all())
}

pub fn win_unlock_all(rank: &Rank, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::UnlockAll, win)?.run(|epochs, _| epochs.unlock_all())
}

pub fn win_flush(rank: &Rank, target: c_int, win: WinHandle) -> Result {
    let sync = Pending::new(rank, SyncFunction::Flush, win)?.with_target(target)?;
    sync.run_on_target(|epochs, _| epochs.flush())
}

pub fn win_flush_local(rank: &Rank, target: c_int, win: WinHandle) -> Result {
    let sync = Pending::new(rank, SyncFunction::FlushLocal, win)?.with_target(target)?;
    sync.run_on_target(|epochs, _| epochs.flush())
}

pub fn win_flush_all(rank: &Rank, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::FlushAll, win)?.run(|epochs, _| epochs.flush())
}

pub fn win_flush_local_all(rank: &Rank, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::FlushLocalAll, win)?.run(|epochs, _| epochs.flush())
}

/// Lets the other ranks run, so that a loop that watches the window's memory sees their writes.
pub fn win_sync(rank: &Rank, win: WinHandle) -> Result {
    Pending::new(rank, SyncFunction::Sync, win)?.run(|_, _| Ok(()))?;
    rank.polls.count_failure();
    Ok(())
}
