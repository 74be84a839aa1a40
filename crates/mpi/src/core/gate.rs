//! A counter that strands can wait on. Locks and the wait in `MPI_Init` are made of these.

use rustc_hash::FxHashMap;

use super::{State, Strand, TaskId};
use crate::{CommRank, ContextId, Need};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum GateId {
    /// Ranks that have called `MPI_Init`.
    Initialised,
    /// Locks of one target that let a later shared lock in: shared and granted, or released.
    Admitted(ContextId, CommRank),
    /// Locks of one target that are released.
    Released(ContextId, CommRank),
    /// Exclusive locks of a whole window that are released.
    ExclusiveReleased(ContextId),
    /// Calls of `MPI_Win_unlock_all`.
    AllReleased(ContextId),
}

#[derive(Default)]
pub(crate) struct Gate {
    /// Tickets handed to those who will advance it.
    pub issued: u64,
    count: u64,
    waiting: FxHashMap<u64, Vec<TaskId>>,
}

impl State {
    pub fn gate(&mut self, id: GateId) -> &mut Gate {
        self.gates.entry(id).or_default()
    }
}

impl Strand {
    pub fn advance(&self, id: GateId) {
        let state = &mut *self.state();
        let gate = state.gate(id);
        gate.count += 1;
        for task in gate.waiting.remove(&gate.count).unwrap_or_default() {
            state.scheduler[task].opener = self.task;
            state.scheduler.signal(task);
        }
    }

    pub async fn reach(&self, id: GateId, count: u64) {
        {
            let state = &mut *self.state();
            let gate = state.gate(id);
            if gate.count >= count {
                return;
            }
            gate.waiting.entry(count).or_default().push(self.task);
            state.scheduler[self.task].needed = 1;
        }
        let since = self.world.now();
        self.park().await;
        let opener = self.state().scheduler[self.task].opener;
        self.note_need(since, Need::Permission(opener.strand()));
    }
}
