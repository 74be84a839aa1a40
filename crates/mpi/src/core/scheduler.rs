//! The tasks of the single-threaded executor: one for each rank, then those that go on beside them.
//!
//! Invariant: tasks run in the order in which they became ready, so equal inputs give equal runs.

use std::collections::VecDeque;
use std::pin::Pin;

use mpirage_base::{Result, prefetch};
use slab::Slab;

use crate::StrandId;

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
}

#[derive(Default)]
pub(crate) struct Scheduler {
    pub tasks: Slab<Task>,
    pub ready: VecDeque<TaskId>,
}

impl Scheduler {
    /// Adds a task that is ready to run. The caller gives it its work.
    pub fn add(&mut self, function: &'static str) -> TaskId {
        let task = Task { work: None, needed: 0, opener: TaskId::NONE, function };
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
        self.prefetch(id);
        self.ready.front().inspect(|&&next| self.prefetch(next));
        Some((id, self[id].work.take()?))
    }

    #[inline]
    pub fn prefetch(&self, id: TaskId) {
        if let Some(Task { work: Some(work), .. }) = self.tasks.get(id.0 as usize) {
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
