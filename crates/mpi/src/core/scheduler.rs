//! The tasks of the single-threaded executor: one for each rank, then those that go on beside them.
//!
//! Invariant: tasks run in the order in which they became ready, so equal inputs give equal runs.

use std::collections::VecDeque;
use std::pin::Pin;

use mpirage_base::{Result, Whereabouts, prefetch};
use slab::Slab;

use crate::StrandId;

/// How far ahead in a list a record is prefetched.
pub(crate) const LOOKAHEAD: usize = 6;

pub(crate) type Work = Pin<Box<dyn Future<Output = Result<()>>>>;

/// A rank's own task has the rank's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TaskId(pub u32);

impl TaskId {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn strand(self) -> StrandId {
        StrandId(self.0)
    }
}

pub(crate) struct Task {
    /// Taken out while it runs.
    pub work: Option<Work>,
    /// How many more signals it is parked for.
    pub needed: u32,
    /// Who opened the last gate that it waited at.
    pub opener: TaskId,
    /// The MPI function that started it, unless it is a rank's own.
    pub function: &'static str,
    /// Of the collective algorithm that it is in, which has a box of its own.
    pub algorithm: Whereabouts,
}

#[derive(Default)]
pub(crate) struct Scheduler {
    pub tasks: Slab<Task>,
    pub ready: VecDeque<TaskId>,
    /// The task that was prefetched last.
    pub foreseen: Option<TaskId>,
}

impl Scheduler {
    /// Adds a task that is ready to run. The caller gives it its work.
    pub fn add(&mut self, function: &'static str) -> TaskId {
        let algorithm = Whereabouts::default();
        let task = Task { work: None, needed: 0, opener: TaskId::NONE, function, algorithm };
        let id = TaskId(self.tasks.insert(task) as u32);
        self.ready.push_back(id);
        id
    }

    #[inline]
    pub fn signal(&mut self, id: TaskId) {
        let needed = &mut self[id].needed;
        // A task that waits for any of several things may get more signals than it needs.
        if *needed > 0 {
            *needed -= 1;
            if *needed == 0 {
                self.ready.push_back(id);
            }
        }
    }

    /// The next task to run. The one after it is loaded meanwhile.
    #[inline]
    pub fn take_ready(&mut self) -> Option<(TaskId, Work)> {
        let id = self.ready.pop_front()?;
        if self.foreseen.take() != Some(id) {
            self.prefetch(id);
        }
        if let Some(&next) = self.ready.front() {
            self.prefetch(next);
            self.ready.get(LOOKAHEAD).and_then(|far| self.tasks.get(far.0 as usize)).map(prefetch);
        }
        Some((id, self[id].work.take()?))
    }

    #[inline]
    pub fn prefetch(&mut self, id: TaskId) {
        self.foreseen = Some(id);
        if let Some(Task { work: Some(work), algorithm, .. }) = self.tasks.get(id.0 as usize) {
            algorithm.prefetch();
            prefetch(&**work);
        }
    }
}

impl std::ops::Index<TaskId> for Scheduler {
    type Output = Task;

    #[inline]
    fn index(&self, id: TaskId) -> &Task {
        &self.tasks[id.0 as usize]
    }
}

impl std::ops::IndexMut<TaskId> for Scheduler {
    #[inline]
    fn index_mut(&mut self, id: TaskId) -> &mut Task {
        &mut self.tasks[id.0 as usize]
    }
}
