//! The data of one-sided accesses, and the state that the ranks of a file share.
//!
//! Invariant: a window's owner serves every access to it, one at a time and in the order in which
//! the engine meets them. That makes accumulations atomic and ordered, and needs nothing of the
//! target's program: it is interrupted wherever it waits.

mod counters;
mod mail;

pub use counters::{Arrival, Step};
pub use mail::{Access, Action, Mail, WindowId};
use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::{ContextId, WorldRank};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Payload;

/// What a rank asks of the engine.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// A write that `may_wait` stays in the target's mail, which saves interrupting the target.
    Access { from: WindowId, to: WindowId, access: Access, may_wait: bool },
    /// Gives [`Report::Mail`].
    Collect(WindowId),
    /// Gives [`Report::Notice`].
    ReadNotice(ContextId),
    /// Leaves word for the other ranks of a window or file. A rank that found none, and posts
    /// before it next hands over, is the only one to post.
    PostNotice(ContextId, Payload),
    /// Changes the counter of a file. Gives [`Report::Counter`], as it was before.
    Step(ContextId, Step),
    /// Gives [`Report::Last`]. When all have arrived, their steps are taken in rank order.
    Arrive(ContextId, Arrival),
    /// Gives [`Report::Counter`], as it was before the step of this seat's last arrival.
    Recall(ContextId, u32),
    /// Says that ranks share memory, in which they may talk unseen.
    Share,
    /// Drops the notice and the counter.
    Forget(ContextId),
}

/// Accesses that a rank is to serve, wherever it waits. Only the last may fetch or fail.
#[derive(Debug, Serialize, Deserialize)]
pub struct Errand {
    pub window: WindowId,
    pub waiting: Vec<Access>,
    pub last: Access,
}

/// What an order or an errand gives back.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    Fetched(Payload),
    /// The access reaches memory that is not in the window.
    Refused,
    Mail(Mail),
    Notice(Option<Payload>),
    Counter(i64),
    /// Whether all other ranks had arrived before.
    Last(bool),
}

/// Has a rank run an errand now, in no simulated time.
pub type Visit<'a> = &'a mut dyn FnMut(WorldRank, Errand) -> Result<Option<Report>>;

#[derive(Default)]
pub(crate) struct Store {
    mail: mail::Mailboxes,
    notices: FxHashMap<ContextId, Payload>,
    counters: counters::Counters,
    shares_memory: bool,
    /// The last rank to call `MPI_Win_sync`.
    watcher: Option<WorldRank>,
}

impl Store {
    /// Whether a rank's `MPI_Win_sync` may be idle polling. Ranks that share memory and take turns
    /// at it may be hard at work.
    pub fn may_idle(&mut self, rank: WorldRank) -> bool {
        self.watcher.replace(rank) == Some(rank) || !self.shares_memory
    }

    /// A report goes to the rank that gave the order with its next reply.
    pub fn obey(&mut self, order: Order, visit: Visit<'_>) -> Result<Option<Report>> {
        Ok(match order {
            Order::Access { from, to, access, may_wait } => {
                self.mail.send(from, to, access, may_wait, visit)?;
                None
            }
            Order::Collect(window) => Some(Report::Mail(self.mail.collect(window))),
            Order::ReadNotice(id) => Some(Report::Notice(self.notices.get(&id).cloned())),
            Order::PostNotice(id, notice) => {
                self.notices.insert(id, notice);
                None
            }
            Order::Step(id, step) => Some(Report::Counter(self.counters.step(id, step))),
            Order::Arrive(id, arrival) => Some(Report::Last(self.counters.arrive(id, arrival))),
            Order::Recall(id, seat) => {
                let apart =
                    || Diagnostic::new("the ranks of a file make different collective calls");
                Some(Report::Counter(self.counters.recall(id, seat).ok_or_else(apart)?))
            }
            Order::Share => {
                self.shares_memory = true;
                None
            }
            Order::Forget(id) => {
                self.notices.remove(&id);
                self.counters.forget(id);
                None
            }
        })
    }
}
