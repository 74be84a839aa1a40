//! Making communicators. A window or an open file is a communicator too.

use serde::{Deserialize, Serialize};

use crate::{CommId, CommRank, Group, Tag};

/// Gives [`crate::Outcome::communicator`], at once if it is `Immediate` (only with `Same`).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Construct {
    pub function: Constructor,
    /// `CommId::SELF` for the functions that take none.
    pub parent: CommId,
    /// The id of the result. It stays free if the caller is no member.
    pub new: CommId,
    pub members: Members,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Members {
    /// Those of the parent.
    Same,
    /// Those that give the same colour, by key; on an intercommunicator, side by side.
    Split { colour: Option<u32>, key: i32 },
    /// Every rank of a parent that is no intercommunicator calls, each with its own group or one
    /// that it is not in.
    Subset(Group),
    /// Only the members call: those of `local`, and for an intercommunicator those of `remote`.
    /// `key` keeps concurrent calls apart: the tag, or a hash of the string tag.
    Listed { local: Group, remote: Option<Group>, key: u64 },
    /// `MPI_Intercomm_create`. Only the leader gives `remote`.
    Bridge { leader: CommRank, remote: Option<RemoteLeader> },
    /// Both sides of an intercommunicator.
    Merge { high: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteLeader {
    pub comm: CommId,
    pub rank: CommRank,
    pub tag: Tag,
}

named! {
    Constructor {
        CommDup = "MPI_Comm_dup",
        CommDupWithInfo = "MPI_Comm_dup_with_info",
        CommIdup = "MPI_Comm_idup",
        CommIdupWithInfo = "MPI_Comm_idup_with_info",
        CommCreate = "MPI_Comm_create",
        CommCreateGroup = "MPI_Comm_create_group",
        CommCreateFromGroup = "MPI_Comm_create_from_group",
        CommSplit = "MPI_Comm_split",
        CommSplitType = "MPI_Comm_split_type",
        IntercommCreate = "MPI_Intercomm_create",
        IntercommCreateFromGroups = "MPI_Intercomm_create_from_groups",
        IntercommMerge = "MPI_Intercomm_merge",
        CartCreate = "MPI_Cart_create",
        CartSub = "MPI_Cart_sub",
        GraphCreate = "MPI_Graph_create",
        DistGraphCreateAdjacent = "MPI_Dist_graph_create_adjacent",
        DistGraphCreate = "MPI_Dist_graph_create",
        WinCreate = "MPI_Win_create",
        WinAllocate = "MPI_Win_allocate",
        WinAllocateShared = "MPI_Win_allocate_shared",
        WinCreateDynamic = "MPI_Win_create_dynamic",
        FileOpen = "MPI_File_open",
    }
}

impl Constructor {
    /// Whether no rank returns before all have called, so that they can exchange data in it.
    pub fn synchronises(self) -> bool {
        self >= Self::DistGraphCreate
    }
}

named! {
    /// Collective calls that cost a barrier.
    Housekeeping {
        /// Frees the id.
        WinFree = "MPI_Win_free",
        /// Frees the id.
        FileClose = "MPI_File_close",
        FileSetView = "MPI_File_set_view",
        FileSetSize = "MPI_File_set_size",
        FilePreallocate = "MPI_File_preallocate",
        FileSetAtomicity = "MPI_File_set_atomicity",
        FileSeekShared = "MPI_File_seek_shared",
        FileSync = "MPI_File_sync",
    }
}
