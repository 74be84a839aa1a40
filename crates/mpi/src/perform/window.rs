//! One-sided accesses, and the calls that complete them.
//!
//! An access leaves at once, and its target takes no part. Data that is put counts as complete at
//! the target once an empty message has come back, or once the epoch's own messages have followed.

use std::cell::RefMut;

use mpirage_base::{Bytes, Result};

use crate::core::{Channel, Epochs, Flags, Handle, Key, Letter, Strand, Traffic};
use crate::{
    Access, CommId, CommRank, Expect, Launch, Outcome, Purpose, Site, SyncFunction, WindowSync,
    WorldRank,
};

/// The tags of the two notices of general active-target synchronisation.
const POSTED: u32 = 0;
const COMPLETED: u32 = 1;

impl Strand {
    pub(super) fn epochs(&self, window: CommId) -> Result<RefMut<'_, Epochs>> {
        self.state().membership_mut(self.rank, window)?;
        Ok(RefMut::map(self.state(), |state| {
            let membership = state.membership_mut(self.rank, window).expect("it was just found");
            &mut **membership.epochs.get_or_insert_default()
        }))
    }

    /// Starts a message that no receive matches.
    pub(super) fn fly(
        &self,
        from: WorldRank,
        to: WorldRank,
        size: Bytes,
        purpose: Purpose,
    ) -> Handle {
        let letter = Letter { from, to, size, ..Letter::default() };
        self.state().post_send(self.task, letter, Flags::MATCHED | Flags::EAGER, purpose)
    }

    pub(super) async fn cross(
        &self,
        from: WorldRank,
        to: WorldRank,
        size: Bytes,
        purpose: Purpose,
    ) {
        self.finish([self.fly(from, to, size, purpose)]).await;
    }

    pub(super) fn access(&self, access: &Access, launch: Launch) -> Result<()> {
        let peer = self.state().address(self.rank, access.window, access.target)?.peer;
        let Some(target) = access.target else {
            return launch
                .request()
                .map_or(Ok(()), |request| self.activate(request, self.post_incoming(None)));
        };
        self.epochs(access.window)?;
        let Access { kind, sent, fetched, .. } = *access;
        let work = async move |strand: &Self| {
            let purpose = if sent == Bytes::ZERO && kind.fetches() {
                Purpose::Internal
            } else {
                Purpose::Access
            };
            strand.cross(strand.rank, peer, sent, purpose).await;
            if kind.fetches() {
                strand.cross(peer, strand.rank, fetched, Purpose::Access).await;
            }
            None
        };
        let handle = match launch.request() {
            None if !kind.fetches() => self.fly(self.rank, peer, sent, Purpose::Access),
            None => Handle::sender(self.fork(kind.name(), Flags::SEND_HELD, work)),
            Some(request) => {
                let job = self.fork(kind.name(), Flags::SEND_HELD | Flags::RECEIVE_HELD, work);
                self.activate(request, Handle::receiver(job))?;
                Handle::sender(job)
            }
        };
        self.track(access.window, target, handle, !kind.fetches())
    }

    fn track(&self, window: CommId, target: CommRank, handle: Handle, puts: bool) -> Result<()> {
        let mut under_way = {
            let mut epochs = self.epochs(window)?;
            let accesses = epochs.targets.entry(target).or_default();
            accesses.unconfirmed |= puts;
            if accesses.under_way.len() < accesses.under_way.capacity().max(16) {
                accesses.under_way.push(handle);
                return Ok(());
            }
            std::mem::take(&mut accesses.under_way)
        };
        // Letting go of what has arrived keeps a long epoch's memory in step with what is in flight.
        let state = &mut *self.state();
        let arrived: Vec<_> = under_way.extract_if(.., |old| state.is_done(*old)).collect();
        arrived.into_iter().for_each(|old| state.release(old));
        under_way.reserve(under_way.len());
        under_way.push(handle);
        let epochs = state.membership_mut(self.rank, window)?.epochs.get_or_insert_default();
        epochs.targets.entry(target).or_default().under_way = under_way;
        Ok(())
    }

    /// Waits until the accesses to one target, or to all, are over. Gives those that were put to.
    pub(super) async fn drain(
        &self,
        window: CommId,
        only: Option<CommRank>,
    ) -> Result<Vec<CommRank>> {
        let targets: Vec<_> = match only {
            Some(target) => {
                self.epochs(window)?.targets.remove_entry(&target).into_iter().collect()
            }
            None => std::mem::take(&mut self.epochs(window)?.targets).into_iter().collect(),
        };
        let handles: Vec<_> = targets.iter().flat_map(|(_, all)| &all.under_way).copied().collect();
        self.finish(&handles).await;
        Ok(targets.iter().filter(|(_, all)| all.unconfirmed).map(|(target, _)| *target).collect())
    }

    pub(super) async fn flush(
        &self,
        window: CommId,
        only: Option<CommRank>,
        remotely: bool,
    ) -> Result<()> {
        let mut confirmations = Vec::new();
        for target in self.drain(window, only).await? {
            if remotely {
                let peer = self.state().address(self.rank, window, Some(target))?.peer;
                confirmations.push(self.fly(peer, self.rank, Bytes::ZERO, Purpose::Internal));
            } else {
                self.epochs(window)?.targets.entry(target).or_default().unconfirmed = true;
            }
        }
        self.finish(&confirmations).await;
        Ok(())
    }

    pub(super) async fn synchronise(
        &self,
        sync: &WindowSync,
        site: Site,
        outcome: &mut Outcome,
    ) -> Result<()> {
        use SyncFunction::*;
        let (window, target) = (sync.window, sync.peers.first().copied());
        let since = self.world.now();
        self.epochs(window)?;
        match (sync.function, target) {
            (Fence, _) => {
                self.drain(window, None).await?;
                self.barrier_in(Fence.name(), window, site).await?;
            }
            (Post, _) => {
                self.notify(window, if sync.unchecked { &[] } else { &sync.peers }, POSTED)?;
                let exposed = self.expect_notices(window, &sync.peers, COMPLETED)?;
                self.epochs(window)?.exposed.extend(exposed);
            }
            (Start, _) => {
                self.epochs(window)?.started.clone_from(&sync.peers);
                let targets = if sync.unchecked { &[][..] } else { &sync.peers };
                self.finish(&self.expect_notices(window, targets, POSTED)?).await;
            }
            (Complete, _) => {
                self.drain(window, None).await?;
                let targets = std::mem::take(&mut self.epochs(window)?.started);
                self.notify(window, &targets, COMPLETED)?;
            }
            (Wait, _) => self.close_exposure(window).await?,
            (Test, _) => self.test_exposure(sync, outcome).await?,
            (Lock, Some(target)) => outcome.turn = self.lock(sync, target).await?,
            (Unlock, Some(target)) => self.unlock(window, target).await?,
            (LockAll, _) => outcome.turn = self.lock_all(sync).await?,
            (UnlockAll, _) => self.unlock_all(window).await?,
            (Flush | FlushLocal, Some(_)) => {
                self.flush(window, target, sync.function == Flush).await?
            }
            (FlushAll | FlushLocalAll, _) => {
                self.flush(window, None, sync.function == FlushAll).await?
            }
            (Lock | Unlock | Flush | FlushLocal, None) | (Sync, _) => {}
        }
        // Programs spin on these while they watch their window's memory, so time has to pass.
        if matches!(
            sync.function,
            Sync | Flush | FlushAll | FlushLocal | FlushLocalAll | Unlock | UnlockAll
        ) && self.world.now() == since
        {
            self.state().stall.polls += 1;
            self.sleep(self.model().window_sync_cost).await;
            self.state().stall.polls -= 1;
        }
        Ok(())
    }

    fn notice(&self, window: CommId, peer: CommRank, tag: u32, outgoing: bool) -> Result<Letter> {
        let address = self.state().address(self.rank, window, Some(peer))?;
        let (from, to) =
            if outgoing { (self.rank, address.peer) } else { (address.peer, self.rank) };
        let key =
            Key { channel: Channel::new(address.context, Traffic::Window), source: from.0, tag };
        Ok(Letter { key, from, to, ..Letter::default() })
    }

    fn notify(&self, window: CommId, peers: &[CommRank], tag: u32) -> Result<()> {
        for &peer in peers {
            let letter = self.notice(window, peer, tag, true)?;
            let state = &mut *self.state();
            let sent = state.post_send(
                self.task,
                letter,
                Flags::EAGER | Flags::DETACHED,
                Purpose::Internal,
            );
            state.release(sent);
        }
        Ok(())
    }

    fn expect_notices(&self, window: CommId, peers: &[CommRank], tag: u32) -> Result<Vec<Handle>> {
        let post = |wanted| self.state().post_receive(self.task, wanted, Flags::empty());
        peers.iter().map(|&peer| self.notice(window, peer, tag, false).map(post)).collect()
    }

    async fn close_exposure(&self, window: CommId) -> Result<()> {
        let exposed = std::mem::take(&mut self.epochs(window)?.exposed);
        self.finish(&exposed).await;
        Ok(())
    }

    async fn test_exposure(&self, sync: &WindowSync, outcome: &mut Outcome) -> Result<()> {
        self.pay_for_poll(|polls| &mut polls.tests).await;
        let exposed = self.epochs(sync.window)?.exposed.clone();
        let done = exposed.iter().all(|&handle| self.state().is_done(handle));
        self.count_failure(|polls| &mut polls.tests, !done);
        outcome.conclude_poll(done, sync.expect == Expect::Nothing);
        if outcome.failed { Ok(()) } else { self.close_exposure(sync.window).await }
    }
}
