//! One-sided communication.

use mpirage_base::Bytes;
use serde::{Deserialize, Serialize};

use crate::{CommId, CommRank, Expect};

/// A message of `sent` bytes to the target and, if the kind fetches, one of `fetched` back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub kind: AccessKind,
    pub window: CommId,
    /// `None` is `MPI_PROC_NULL`.
    pub target: Option<CommRank>,
    pub sent: Bytes,
    pub fetched: Bytes,
}

named! {
    AccessKind {
        Put = "MPI_Put",
        Accumulate = "MPI_Accumulate",
        Get = "MPI_Get",
        GetAccumulate = "MPI_Get_accumulate",
        FetchAndOp = "MPI_Fetch_and_op",
        CompareAndSwap = "MPI_Compare_and_swap",
    }
}

impl AccessKind {
    pub fn fetches(self) -> bool {
        !matches!(self, Self::Put | Self::Accumulate)
    }

    pub fn names(self) -> [&'static str; 3] {
        let with_request = match self {
            Self::Put => "MPI_Rput",
            Self::Accumulate => "MPI_Raccumulate",
            Self::Get => "MPI_Rget",
            Self::GetAccumulate => "MPI_Rget_accumulate",
            Self::FetchAndOp | Self::CompareAndSwap => self.name(),
        };
        [self.name(), with_request, with_request]
    }
}

/// A call that opens an access epoch returns only once the target may be accessed, and one that
/// closes an exposure epoch only once every origin has closed its own. So data may move at any
/// moment from an access's call to the end of its epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowSync {
    pub function: SyncFunction,
    pub window: CommId,
    /// The target of a lock, an unlock or a flush (none for `MPI_PROC_NULL`), or the group of a
    /// post or a start. Empty for the others.
    pub peers: Vec<CommRank>,
    /// `MPI_LOCK_EXCLUSIVE`.
    pub exclusive: bool,
    /// `MPI_MODE_NOCHECK`.
    pub unchecked: bool,
    /// For a lock, [`crate::Outcome::turn`]. For a test, whether it fails.
    pub expect: Expect<u64>,
}

named! {
    SyncFunction {
        Fence = "MPI_Win_fence",
        Post = "MPI_Win_post",
        Start = "MPI_Win_start",
        Complete = "MPI_Win_complete",
        Wait = "MPI_Win_wait",
        Test = "MPI_Win_test",
        Lock = "MPI_Win_lock",
        Unlock = "MPI_Win_unlock",
        LockAll = "MPI_Win_lock_all",
        UnlockAll = "MPI_Win_unlock_all",
        Flush = "MPI_Win_flush",
        FlushAll = "MPI_Win_flush_all",
        FlushLocal = "MPI_Win_flush_local",
        FlushLocalAll = "MPI_Win_flush_local_all",
        Sync = "MPI_Win_sync",
    }
}
