//! The life of a message, from its posting to its retirement.
//!
//! Invariant: a message has one record, made by whichever side posts first, and freed once neither
//! side, no queue and no flow refers to it. Work that goes on in the background has a record too,
//! so that there is one way to wait for anything.

use mpirage_base::{Bytes, Seconds};

use super::{Alarm, Key, State, TaskId};
use crate::{
    CommRank, Completed, Detail, Envelope, Event, Message, MessageId, Need, Purpose, RequestId,
    Slot, Status, Step, Tag, Ticket, WorldRank,
};

/// What a message weighs on the network beside its payload.
const ENVELOPE: Bytes = Bytes(16);

bitflags::bitflags! {
    /// A flag of the receiver's side is that of the sender's, shifted by one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        const SEND_HELD = 1;
        const RECEIVE_HELD = 1 << 1;
        const SEND_DONE = 1 << 2;
        const RECEIVE_DONE = 1 << 3;
        /// A test has found it complete, and paid for that.
        const SEND_SEEN = 1 << 4;
        const RECEIVE_SEEN = 1 << 5;
        /// Set for a moment, to find a request that a call lists twice.
        const SEND_LISTED = 1 << 6;
        const RECEIVE_LISTED = 1 << 7;
        /// The send is complete once it is posted.
        const DETACHED = 1 << 8;
        /// It leaves without waiting for its receive.
        const EAGER = 1 << 9;
        /// The recorded run cancelled it, so it must never match.
        const HIDDEN = 1 << 10;
        const QUEUED = 1 << 11;
        const MATCHED = 1 << 12;
        const IN_FLIGHT = 1 << 13;
        const ARRIVED = 1 << 14;
        const CANCELLED = 1 << 15;
        /// Observers know that it was received.
        const REPORTED = 1 << 16;
        /// It stands for the task in `worker`, not for a message.
        const JOB = 1 << 17;
        /// A job's key, size and ticket are those of a message that it received.
        const HAS_STATUS = 1 << 18;
        /// It is in `State::undecided`.
        const UNDECIDED = 1 << 19;
        /// A job that stands for a receive, and so is adopted if its request is freed.
        const RECEIVING_JOB = 1 << 20;
    }
}

/// One side's reference to a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle(u32);

impl Handle {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn sender(index: u32) -> Self {
        Self(index << 1)
    }

    #[inline]
    pub fn receiver(index: u32) -> Self {
        Self(index << 1 | 1)
    }

    #[inline]
    pub fn index(self) -> u32 {
        self.0 >> 1
    }

    #[inline]
    pub fn receives(self) -> bool {
        self.0 & 1 == 1
    }

    /// This side's counterpart of a sender's flag.
    #[inline]
    pub fn own(self, flag: Flags) -> Flags {
        Flags::from_bits_retain(flag.bits() << (self.0 & 1))
    }
}

/// Until its send is posted, a record holds what the receive wants.
#[derive(Clone, Copy, Default)]
pub(crate) struct Letter {
    pub key: Key,
    pub from: WorldRank,
    pub to: WorldRank,
    pub ticket: Ticket,
    pub size: Bytes,
}

#[repr(align(64))]
pub(crate) struct Transfer {
    pub letter: Letter,
    pub flags: Flags,
    /// Who is parked on the sender's side, and on the receiver's.
    pub waiters: [TaskId; 2],
    pub worker: TaskId,
    pub arrived_at: Seconds,
}

impl State {
    #[inline]
    pub fn transfer(&self, handle: Handle) -> &Transfer {
        &self.transfers[handle.index() as usize]
    }

    #[inline]
    pub fn flags(&mut self, handle: Handle) -> &mut Flags {
        &mut self.transfers[handle.index() as usize].flags
    }

    #[inline]
    pub fn is_done(&self, handle: Handle) -> bool {
        self.transfer(handle).flags.contains(handle.own(Flags::SEND_DONE))
    }

    /// Sets who is signalled when this side is done.
    #[inline]
    pub fn watch(&mut self, handle: Handle, task: TaskId) {
        self.transfers[handle.index() as usize].waiters[usize::from(handle.receives())] = task;
    }

    #[inline(always)]
    pub fn add_transfer(&mut self, letter: Letter, flags: Flags) -> u32 {
        let (waiters, worker) = ([TaskId::NONE; 2], TaskId::NONE);
        let index = self.transfers.insert(Transfer {
            letter,
            flags,
            waiters,
            worker,
            arrived_at: Seconds::ZERO,
        });
        if self.observes(Detail::Messages) && self.message_ids.len() <= index {
            self.message_ids.resize(index + 1, MessageId::default());
        }
        index as u32
    }

    /// A request that is complete from the start, as for `MPI_PROC_NULL`.
    pub fn add_nothing(&mut self) -> Handle {
        let flags = Flags::JOB | Flags::SEND_HELD | Flags::SEND_DONE;
        Handle::sender(self.add_transfer(Letter::default(), flags))
    }

    /// With `MATCHED` among its flags, the message is one-sided and looks for no receive.
    pub fn post_send(
        &mut self,
        task: TaskId,
        letter: Letter,
        flags: Flags,
        purpose: Purpose,
    ) -> Handle {
        let mut flags = flags | Flags::SEND_HELD;
        flags.set(Flags::SEND_DONE, flags.contains(Flags::DETACHED));
        let seeks = !flags.intersects(Flags::HIDDEN | Flags::MATCHED);
        let receives = &mut self.ranks[letter.to.index()].receives;
        let found = if seeks { receives.find_receive(letter.key) } else { None };
        let found = found.map(|position| receives.remove(position));
        let index = match found {
            Some(index) => {
                let transfer = &mut self.transfers[index as usize];
                transfer.letter = letter;
                transfer.flags = (transfer.flags - Flags::QUEUED) | flags;
                // With nothing else under way, its receiver runs next.
                if self.stall.pending == 0 && self.scheduler.ready.is_empty() {
                    self.scheduler.prefetch(transfer.waiters[1]);
                }
                index
            }
            None if seeks => self.queue_send(letter, flags),
            None => self.add_transfer(letter, flags),
        };
        self.count_send(task, index, purpose, found.is_some());
        if flags.contains(Flags::EAGER) && found.is_none() {
            self.depart(index);
        } else if found.is_some() {
            self.join(index);
        }
        Handle::sender(index)
    }

    #[inline]
    fn queue_send(&mut self, letter: Letter, flags: Flags) -> u32 {
        let index = self.add_transfer(letter, flags | Flags::QUEUED);
        let receiver = &mut self.ranks[letter.to.index()];
        receiver.sends.push(letter.key, index);
        if receiver.probing {
            self.scheduler.signal(TaskId(letter.to.0));
        }
        index
    }

    #[inline]
    fn count_send(&mut self, task: TaskId, index: u32, purpose: Purpose, second: bool) {
        let Letter { from, to, size, .. } = self.transfers[index as usize].letter;
        let id = MessageId(self.totals.messages);
        self.stall.note_progress();
        self.totals.messages += 1;
        self.totals.bytes += size;
        if self.observes(Detail::Messages) {
            self.message_ids[index as usize] = id;
            let message = &Message { id, purpose, from, to, size };
            self.emit(Event::Sent(message));
            let held = !self.transfers[index as usize].flags.contains(Flags::EAGER);
            let (strand, slot) = (task.strand(), Slot(index));
            self.emit_step(|| Step::SendPosted { strand, slot, message, held, second });
        }
    }

    /// `wanted.from` is read only to explain a deadlock.
    pub fn post_receive(&mut self, task: TaskId, wanted: Letter, flags: Flags) -> Handle {
        let flags = flags | Flags::RECEIVE_HELD;
        let hidden = flags.contains(Flags::HIDDEN);
        let sends = &mut self.ranks[wanted.to.index()].sends;
        if !hidden && let Some(position) = sends.find_send(wanted.key) {
            let handle = self.claim(wanted.to, position);
            *self.flags(handle) |= flags;
            self.accept(task, handle);
            return handle;
        }
        let index = self.add_transfer(wanted, if hidden { flags } else { flags | Flags::QUEUED });
        if !hidden {
            self.ranks[wanted.to.index()].receives.push(wanted.key, index);
        }
        self.note_receiver(task, index, false);
        Handle::receiver(index)
    }

    /// Takes a send out of a rank's queue, for [`Self::accept`].
    #[inline]
    pub fn claim(&mut self, rank: WorldRank, position: usize) -> Handle {
        let handle = Handle::receiver(self.ranks[rank.index()].sends.remove(position));
        let flags = self.flags(handle);
        *flags = (*flags - Flags::QUEUED) | Flags::RECEIVE_HELD;
        handle
    }

    #[inline]
    pub fn accept(&mut self, task: TaskId, claimed: Handle) {
        self.note_receiver(task, claimed.index(), true);
        self.join(claimed.index());
    }

    #[inline]
    fn note_receiver(&self, task: TaskId, index: u32, second: bool) {
        self.emit_step(|| Step::ReceivePosted { strand: task.strand(), slot: Slot(index), second });
    }

    /// What a strand that waits on this side has depended on, if that has happened.
    pub fn need(&self, handle: Handle) -> Option<Need> {
        let (flags, slot) = (self.transfer(handle).flags, Slot(handle.index()));
        let has_worked = flags.contains(Flags::JOB | Flags::RECEIVE_DONE);
        match (flags.contains(Flags::ARRIVED), handle.receives()) {
            (true, true) => Some(Need::Reception(slot)),
            (true, false) if !flags.contains(Flags::DETACHED) => Some(Need::Delivery(slot)),
            _ => has_worked.then_some(Need::Delivery(slot)),
        }
    }

    /// Both sides are posted.
    #[inline]
    fn join(&mut self, index: u32) {
        let flags = &mut self.transfers[index as usize].flags;
        *flags |= Flags::MATCHED;
        flags.set(Flags::RECEIVE_DONE, flags.contains(Flags::ARRIVED));
        let flags = *flags;
        if !flags.intersects(Flags::IN_FLIGHT | Flags::ARRIVED) {
            self.depart(index);
        }
        if flags.contains(Flags::UNDECIDED)
            && let Some(request) = self.undecided.remove(&index)
        {
            self.report_choice(Handle::receiver(index), request);
        }
        if !flags.contains(Flags::RECEIVE_HELD)
            && let Some(owner) = self.orphaned.remove(&index)
        {
            self.adopt(Handle::receiver(index), owner);
        }
    }

    /// Tells observers which message a wildcard receive gets, now or when it gets one.
    pub fn report_choice(&mut self, handle: Handle, request: RequestId) {
        let Transfer { letter, flags, .. } = *self.transfer(handle);
        if flags.contains(Flags::MATCHED) {
            self.emit(Event::Chose { rank: letter.to, request, envelope: letter.envelope() });
        } else {
            *self.flags(handle) |= Flags::UNDECIDED;
            self.undecided.insert(handle.index(), request);
        }
    }

    /// Keeps the status of a freed receive for its rank.
    pub fn adopt(&mut self, handle: Handle, (rank, request): (WorldRank, RequestId)) {
        let status = self.status(handle);
        self.ranks[rank.index()].has_orphans = true;
        self.extras(rank).orphans.push(Completed { index: 0, request, status });
    }

    #[inline]
    fn depart(&mut self, index: u32) {
        let transfer = &mut self.transfers[index as usize];
        transfer.flags |= Flags::IN_FLIGHT;
        let Letter { from, to, size, .. } = transfer.letter;
        let (from, to) = (self.ranks[from.index()].host, self.ranks[to.index()].host);
        self.stall.pending += 1;
        if let Err(error) =
            self.engine.start_flow(from, to, size + ENVELOPE, Alarm::Arrival(index).into())
        {
            self.failure.get_or_insert(error);
        } else if self.observes(Detail::Causes)
            && let Ok((latency, transfer)) = self.engine.cost_alone(from, to, size + ENVELOPE)
        {
            self.emit_step(|| Step::Departed { slot: Slot(index), latency, transfer });
        }
    }

    #[inline]
    pub fn arrive(&mut self, index: u32) {
        self.stall.note_progress();
        let transfer = &mut self.transfers[index as usize];
        transfer.flags = (transfer.flags - Flags::IN_FLIGHT) | Flags::ARRIVED | Flags::SEND_DONE;
        transfer.flags.set(Flags::RECEIVE_DONE, transfer.flags.contains(Flags::MATCHED));
        transfer.arrived_at = self.engine.now();
        let waiters = transfer.waiters.into_iter().filter(|&task| task != TaskId::NONE);
        waiters.for_each(|task| self.scheduler.signal(task));
        self.emit_step(|| Step::Arrived(Slot(index)));
        self.settle(index);
    }

    /// The work that a job stands for is over.
    pub fn end_job(&mut self, index: u32, received: Option<Letter>) {
        self.stall.note_progress();
        let job = &mut self.transfers[index as usize];
        job.flags |= Flags::SEND_DONE | Flags::RECEIVE_DONE;
        job.flags.set(Flags::HAS_STATUS, received.is_some());
        job.letter = received.unwrap_or(job.letter);
        let strand = std::mem::replace(&mut job.worker, TaskId::NONE).strand();
        for task in job.waiters.into_iter().filter(|&task| task != TaskId::NONE) {
            self.scheduler.signal(task);
        }
        self.emit_step(|| Step::Finished { strand, slot: Slot(index) });
        if let Some(owner) = self.orphaned.remove(&index) {
            self.adopt(Handle::sender(index), owner);
        }
        self.settle(index);
    }

    /// Succeeds if nothing has matched the send or the receive.
    pub fn cancel(&mut self, handle: Handle) -> bool {
        let Transfer { letter, flags, .. } = *self.transfer(handle);
        if !flags.intersects(Flags::QUEUED | Flags::HIDDEN | Flags::CANCELLED) {
            return false;
        }
        let rank = &mut self.ranks[letter.to.index()];
        let queue = if handle.receives() { &mut rank.receives } else { &mut rank.sends };
        if let Some(position) = queue.find_item(letter.key, handle.index()) {
            queue.remove(position);
        }
        *self.flags(handle) =
            (flags - Flags::QUEUED) | Flags::CANCELLED | handle.own(Flags::SEND_DONE);
        true
    }

    #[inline]
    pub fn status(&self, handle: Handle) -> Status {
        let Transfer { letter, flags, .. } = self.transfer(handle);
        let is_message = if flags.contains(Flags::JOB) {
            flags.contains(Flags::HAS_STATUS)
        } else {
            handle.receives()
        };
        if flags.contains(Flags::CANCELLED) {
            Status::Cancelled((!handle.receives()).then_some(letter.ticket))
        } else if is_message {
            letter.status()
        } else {
            Status::Empty
        }
    }

    /// This side will not use its handle again.
    #[inline]
    pub fn release(&mut self, handle: Handle) {
        self.watch(handle, TaskId::NONE);
        self.flags(handle).remove(handle.own(Flags::SEND_HELD));
        self.settle(handle.index());
    }

    #[inline]
    fn settle(&mut self, index: u32) {
        let observed = self.observes(Detail::Messages);
        let Transfer { flags, worker, .. } = &mut self.transfers[index as usize];
        let is_used = *worker != TaskId::NONE
            || flags.intersects(
                Flags::SEND_HELD | Flags::RECEIVE_HELD | Flags::QUEUED | Flags::IN_FLIGHT,
            );
        if observed
            && flags.contains(Flags::MATCHED | Flags::ARRIVED)
            && !flags.intersects(Flags::RECEIVE_HELD | Flags::REPORTED)
        {
            *flags |= Flags::REPORTED;
            self.emit(Event::Received(self.message_ids[index as usize]));
        }
        if !is_used {
            self.transfers.remove(index as usize);
        }
    }
}

impl Letter {
    #[inline]
    fn envelope(&self) -> Envelope {
        Envelope { source: CommRank(self.key.source), tag: Tag(self.key.tag) }
    }

    #[inline]
    pub fn status(&self) -> Status {
        Status::Message { envelope: self.envelope(), size: self.size, ticket: self.ticket }
    }
}
