//! Reading and writing files.

use mpirage_base::Bytes;
use serde::{Deserialize, Serialize};

use crate::CommId;

/// A collective access starts with a barrier. The `begin` of a split one is `Immediate`, and its
/// `end` is a wait.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileAccess {
    pub function: FileFunction,
    pub file: CommId,
    pub size: Bytes,
}

named! {
    FileFunction {
        Read = "MPI_File_read",
        ReadAt = "MPI_File_read_at",
        ReadShared = "MPI_File_read_shared",
        ReadAll = "MPI_File_read_all",
        ReadAtAll = "MPI_File_read_at_all",
        ReadOrdered = "MPI_File_read_ordered",
        ReadAllBegin = "MPI_File_read_all_begin",
        ReadAtAllBegin = "MPI_File_read_at_all_begin",
        ReadOrderedBegin = "MPI_File_read_ordered_begin",
        Iread = "MPI_File_iread",
        IreadAt = "MPI_File_iread_at",
        IreadShared = "MPI_File_iread_shared",
        IreadAll = "MPI_File_iread_all",
        IreadAtAll = "MPI_File_iread_at_all",
        Write = "MPI_File_write",
        WriteAt = "MPI_File_write_at",
        WriteShared = "MPI_File_write_shared",
        WriteAll = "MPI_File_write_all",
        WriteAtAll = "MPI_File_write_at_all",
        WriteOrdered = "MPI_File_write_ordered",
        WriteAllBegin = "MPI_File_write_all_begin",
        WriteAtAllBegin = "MPI_File_write_at_all_begin",
        WriteOrderedBegin = "MPI_File_write_ordered_begin",
        Iwrite = "MPI_File_iwrite",
        IwriteAt = "MPI_File_iwrite_at",
        IwriteShared = "MPI_File_iwrite_shared",
        IwriteAll = "MPI_File_iwrite_all",
        IwriteAtAll = "MPI_File_iwrite_at_all",
    }
}

impl FileFunction {
    pub fn writes(self) -> bool {
        self >= Self::Write
    }

    pub fn is_collective(self) -> bool {
        ["_all", "_ordered"].iter().any(|mark| self.name().contains(mark))
    }
}
