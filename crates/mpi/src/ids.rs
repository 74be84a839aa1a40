//! The numbers that name things, as types that cannot be swapped.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize,
            Deserialize,
        )]
        pub struct $name(pub $inner);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// A rank of `MPI_COMM_WORLD`.
    WorldRank(u32);
    /// A rank of one communicator. On an intercommunicator, a peer is one of the remote group.
    CommRank(u32);
    Tag(u32);
    /// One rank's name for a communicator, window or file. The caller chooses it, and keeps the
    /// numbers small by reusing freed ones.
    CommId(u32);
    /// One rank's name for a request or a claimed message, chosen like a [`CommId`].
    RequestId(u32);
    /// The name of a communicator that all its ranks agree on. Never reused.
    ContextId(u32);
    /// Travels unread from a send to its receive's [`crate::Status`], to find the payload by.
    Ticket(u32);
    /// Where in the program a call was made; see [`crate::Sites`].
    Site(u64);
    /// Counts the messages of a run from 0, in the order in which they are sent.
    MessageId(u64);
    /// A sequence of activities: a rank's own, numbered like the rank, or else a non-blocking
    /// operation that goes on beside it. Those take higher numbers, which are reused.
    StrandId(u32);
    /// Names a message or a non-blocking operation while anything refers to it, and is then reused.
    Slot(u32);
}

impl CommId {
    pub const WORLD: Self = Self(0);
    pub const SELF: Self = Self(1);
}

impl Site {
    pub const UNKNOWN: Self = Self(0);
}

impl ContextId {
    pub const WORLD: Self = Self(0);
}
