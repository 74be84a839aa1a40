//! The locks of passive-target epochs.
//!
//! Invariant: locks are granted in the order in which they are asked for, by tickets. A replay
//! reuses the recorded tickets, so it cannot deadlock on another order. `MPI_Win_lock_all` keeps no
//! state by target and sends nothing, as real libraries take such locks lazily.

use mpirage_base::{Bytes, Result};

use crate::core::{GateId, Strand};
use crate::{CommId, CommRank, Expect, Purpose, WindowSync};

impl Strand {
    /// Takes the next ticket of those who will advance `gate`.
    fn draw(&self, gate: GateId) -> u64 {
        let state = &mut *self.state();
        let issued = &mut state.gate(gate).issued;
        std::mem::replace(issued, *issued + 1)
    }

    /// Gives the turn: the ticket at the target and, above bit 32, how many calls of
    /// `MPI_Win_lock_all` an exclusive lock has to outlast.
    pub(super) async fn lock(&self, sync: &WindowSync, target: CommRank) -> Result<u64> {
        let address = self.state().address(self.rank, sync.window, Some(target))?;
        if sync.unchecked {
            return Ok(0);
        }
        let context = address.context;
        self.cross(self.rank, address.peer, Bytes::ZERO, Purpose::Internal).await;
        let mut turn = self.draw(GateId::Released(context, target));
        if sync.exclusive {
            self.draw(GateId::ExclusiveReleased(context));
            turn |= self.state().gate(GateId::AllReleased(context)).issued << 32;
        }
        if let Expect::This(recorded) = sync.expect {
            turn = recorded;
        }
        let ticket = turn & u64::from(u32::MAX);
        if sync.exclusive {
            self.reach(GateId::Released(context, target), ticket).await;
            self.reach(GateId::AllReleased(context), turn >> 32).await;
        } else {
            self.reach(GateId::Admitted(context, target), ticket).await;
            self.advance(GateId::Admitted(context, target));
        }
        self.cross(address.peer, self.rank, Bytes::ZERO, Purpose::Internal).await;
        self.epochs(sync.window)?.locks.insert(target, sync.exclusive);
        Ok(turn)
    }

    pub(super) async fn unlock(&self, window: CommId, target: CommRank) -> Result<()> {
        let address = self.state().address(self.rank, window, Some(target))?;
        let Some(exclusive) = self.epochs(window)?.locks.remove(&target) else {
            return self.flush(window, Some(target), true).await;
        };
        self.drain(window, Some(target)).await?;
        self.cross(self.rank, address.peer, Bytes::ZERO, Purpose::Internal).await;
        self.advance(GateId::Released(address.context, target));
        if exclusive {
            self.advance(GateId::Admitted(address.context, target));
            self.advance(GateId::ExclusiveReleased(address.context));
        }
        self.cross(address.peer, self.rank, Bytes::ZERO, Purpose::Internal).await;
        Ok(())
    }

    /// Gives the turn: how many exclusive locks it has to outlast.
    pub(super) async fn lock_all(&self, sync: &WindowSync) -> Result<u64> {
        let context = self.state().address(self.rank, sync.window, None)?.context;
        if sync.unchecked {
            return Ok(0);
        }
        self.draw(GateId::AllReleased(context));
        let turn = match sync.expect {
            Expect::This(recorded) => recorded,
            _ => self.state().gate(GateId::ExclusiveReleased(context)).issued,
        };
        self.reach(GateId::ExclusiveReleased(context), turn).await;
        self.epochs(sync.window)?.holds_all = true;
        Ok(turn)
    }

    pub(super) async fn unlock_all(&self, window: CommId) -> Result<()> {
        self.flush(window, None, true).await?;
        let context = self.state().address(self.rank, window, None)?.context;
        if std::mem::take(&mut self.epochs(window)?.holds_all) {
            self.advance(GateId::AllReleased(context));
        }
        Ok(())
    }
}
