//! Which epochs of a window are open at this rank, and so which calls it may make.

use mpirage_mpi::CommRank;
use rustc_hash::FxHashSet;

use crate::abi::MPI_ERR_RMA_SYNC;
use crate::rank::{Result, ensure, error};

#[derive(Default)]
pub struct Epochs {
    access: AccessEpoch,
    /// A fence opens an epoch only if an access follows it.
    fenced: bool,
    exposed: bool,
}

#[derive(Default, PartialEq)]
enum AccessEpoch {
    #[default]
    None,
    Fence,
    /// With its targets, sorted.
    Started(Vec<CommRank>),
    Locked(FxHashSet<CommRank>),
    LockedAll,
}

impl Epochs {
    pub fn is_passive(&self) -> bool {
        matches!(self.access, AccessEpoch::Locked(_) | AccessEpoch::LockedAll)
    }

    pub fn access(&mut self, target: CommRank) -> Result {
        if self.fenced && self.access == AccessEpoch::None {
            self.access = AccessEpoch::Fence;
        }
        let open = match &self.access {
            AccessEpoch::None => false,
            AccessEpoch::Fence | AccessEpoch::LockedAll => true,
            AccessEpoch::Started(targets) => targets.binary_search(&target).is_ok(),
            AccessEpoch::Locked(targets) => targets.contains(&target),
        };
        ensure!(
            open,
            MPI_ERR_RMA_SYNC,
            "no epoch is open on rank {target}: call MPI_Win_fence, MPI_Win_start or MPI_Win_lock \
             first"
        );
        Ok(())
    }

    pub fn fence(&mut self, opens: bool) -> Result {
        self.ensure_idle()?;
        (self.access, self.fenced) = (AccessEpoch::None, opens);
        Ok(())
    }

    /// Fails if an epoch is open that a fence would not close.
    pub fn ensure_idle(&self) -> Result {
        self.ensure_unexposed()?;
        if self.access == AccessEpoch::Fence { Ok(()) } else { self.ensure_no_access() }
    }

    pub fn post(&mut self) -> Result {
        self.ensure_unexposed()?;
        self.exposed = true;
        Ok(())
    }

    pub fn ensure_exposed(&self) -> Result {
        ensure!(self.exposed, MPI_ERR_RMA_SYNC, "MPI_Win_post was not called");
        Ok(())
    }

    pub fn wait(&mut self) -> Result {
        self.ensure_exposed()?;
        self.exposed = false;
        Ok(())
    }

    pub fn start(&mut self, targets: &[CommRank]) -> Result {
        self.leave_fences()?;
        let mut targets = targets.to_vec();
        targets.sort_unstable();
        self.access = AccessEpoch::Started(targets);
        Ok(())
    }

    pub fn complete(&mut self) -> Result {
        let started = matches!(self.access, AccessEpoch::Started(_));
        ensure!(started, MPI_ERR_RMA_SYNC, "MPI_Win_start was not called");
        self.access = AccessEpoch::None;
        Ok(())
    }

    pub fn lock(&mut self, target: CommRank) -> Result {
        if let AccessEpoch::Locked(targets) = &mut self.access {
            ensure!(targets.insert(target), MPI_ERR_RMA_SYNC, "rank {target} is already locked");
        } else {
            self.leave_fences()?;
            self.access = AccessEpoch::Locked(FxHashSet::from_iter([target]));
        }
        Ok(())
    }

    pub fn unlock(&mut self, target: CommRank) -> Result {
        if let AccessEpoch::Locked(targets) = &mut self.access
            && targets.remove(&target)
        {
            if targets.is_empty() {
                self.access = AccessEpoch::None;
            }
            return Ok(());
        }
        Err(error!(MPI_ERR_RMA_SYNC, "rank {target} was not locked with MPI_Win_lock"))
    }

    pub fn lock_all(&mut self) -> Result {
        self.leave_fences()?;
        self.access = AccessEpoch::LockedAll;
        Ok(())
    }

    pub fn unlock_all(&mut self) -> Result {
        let locked = self.access == AccessEpoch::LockedAll;
        ensure!(locked, MPI_ERR_RMA_SYNC, "MPI_Win_lock_all was not called");
        self.access = AccessEpoch::None;
        Ok(())
    }

    pub fn flush(&self) -> Result {
        ensure!(self.is_passive(), MPI_ERR_RMA_SYNC, "no rank of the window is locked");
        Ok(())
    }

    /// An epoch of another kind shows that the last fence opened none.
    fn leave_fences(&mut self) -> Result {
        self.ensure_no_access()?;
        self.fenced = false;
        Ok(())
    }

    fn ensure_unexposed(&self) -> Result {
        ensure!(!self.exposed, MPI_ERR_RMA_SYNC, "an epoch is still open: call MPI_Win_wait first");
        Ok(())
    }

    fn ensure_no_access(&self) -> Result {
        let closer = match self.access {
            AccessEpoch::None => return Ok(()),
            AccessEpoch::Fence => "MPI_Win_fence",
            AccessEpoch::Started(_) => "MPI_Win_complete",
            AccessEpoch::Locked(_) => "MPI_Win_unlock",
            AccessEpoch::LockedAll => "MPI_Win_unlock_all",
        };
        Err(error!(MPI_ERR_RMA_SYNC, "an epoch is still open: call {closer} first"))
    }
}
