//! Accesses on their way to a window, and their results on the way back.

use std::mem;

use mpirage_base::Result;
use mpirage_mpi::WorldRank;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Errand, Report, Visit};
use crate::Payload;

/// The most memory that writes may hold while they wait for one window.
const MOST_WAITING_BYTES: usize = 1 << 20;

/// One rank's part of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowId {
    pub owner: WorldRank,
    /// The owner's handle for the window.
    pub handle: i32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Access {
    /// In bytes, from the base of the window.
    pub offset: i64,
    /// The packed bytes that it covers.
    pub size: usize,
    /// The target's datatype as the runtime encodes it. Empty if the bytes lie in one piece.
    pub layout: Payload,
    /// Whether the bytes go back to the origin as they were before the action.
    pub fetches: bool,
    pub action: Action,
    pub data: Payload,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Action {
    Nothing,
    Replace,
    /// With the handles of a predefined operator and of a predefined datatype.
    Combine {
        operator: i32,
        element: i32,
    },
    /// The data is the new value, then the one that must be there.
    Swap,
}

/// What a rank finds when it synchronises a window.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Mail {
    /// Other ranks' writes, for it to serve.
    pub waiting: Vec<Access>,
    /// The results of its own accesses that fetch, in order.
    pub fetched: Vec<Payload>,
    /// A rank that refused one of its accesses.
    pub refused_by: Option<WorldRank>,
    waiting_bytes: usize,
}

#[derive(Default)]
pub(super) struct Mailboxes(FxHashMap<WindowId, Mail>);

impl Mailboxes {
    pub fn send(
        &mut self,
        from: WindowId,
        to: WindowId,
        access: Access,
        may_wait: bool,
        visit: Visit<'_>,
    ) -> Result<()> {
        let fetches = access.fetches;
        if may_wait && !fetches {
            let mail = self.0.entry(to).or_default();
            mail.waiting_bytes += size_of::<Access>() + access.data.len();
            if mail.waiting_bytes <= MOST_WAITING_BYTES {
                mail.waiting.push(access);
                return Ok(());
            }
        }
        let waiting = self.0.get_mut(&to).map(Mail::take_waiting).unwrap_or_default();
        let Some(report) = visit(to.owner, Errand { window: to, waiting, last: access })? else {
            return Ok(());
        };
        let mail = self.0.entry(from).or_default();
        if let Report::Fetched(data) = report {
            mail.fetched.push(data);
        } else {
            mail.fetched.extend(fetches.then(Payload::new));
            mail.refused_by = Some(to.owner);
        }
        Ok(())
    }

    pub fn collect(&mut self, window: WindowId) -> Mail {
        self.0.remove(&window).unwrap_or_default()
    }
}

impl Mail {
    fn take_waiting(&mut self) -> Vec<Access> {
        self.waiting_bytes = 0;
        mem::take(&mut self.waiting)
    }
}
