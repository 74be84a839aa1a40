//! The ranks that run a schedule together, and the messages that it is made of.

use std::ops::{Deref, Range};

use mpirage_base::Bytes;
use smallvec::SmallVec;

use crate::core::{Channel, Flags, Handle, Key, Letter, Manner, Strand, Traffic};
use crate::{CommRank, Communicator, Group, WorldRank};

pub(crate) struct Team<'a> {
    pub(super) strand: &'a Strand,
    pub(super) roster: Roster,
}

/// Members are numbered from 0. Those of an intercommunicator's second side follow its first.
#[derive(Clone)]
pub(crate) struct Roster {
    pub(super) first: Group,
    pub(super) second: Group,
    /// It is one level of a node-aware algorithm, and so has no levels itself.
    pub(super) is_level: bool,
    me: u32,
    channel: Channel,
    tag: u32,
}

impl Deref for Team<'_> {
    type Target = Roster;

    #[inline]
    fn deref(&self) -> &Roster {
        &self.roster
    }
}

impl<'a> Team<'a> {
    /// `tag` keeps this call's messages apart from those of others on the communicator.
    pub fn new(strand: &'a Strand, comm: &Communicator, tag: u32) -> Self {
        let (local, remote) = (comm.local.clone(), comm.remote.clone().unwrap_or(Group::EMPTY));
        let (me, first, second) = if comm.is_first_side() {
            (comm.rank.0, local, remote)
        } else {
            (remote.len() + comm.rank.0, remote, local)
        };
        let channel = Channel::new(comm.context, Traffic::Collective);
        Self { strand, roster: Roster { first, second, is_level: false, me, channel, tag } }
    }

    /// Some of the members, among whom this one has number `me`.
    pub(super) fn within(&self, members: Group, me: u32) -> Self {
        Self {
            strand: self.strand,
            roster: Roster { first: members, second: Group::EMPTY, me, ..self.roster },
        }
    }

    pub(super) fn level(&self, members: Group, me: u32) -> Self {
        let mut team = self.within(members, me);
        team.roster.is_level = true;
        team
    }

    #[inline]
    pub fn me(&self) -> u32 {
        self.me
    }

    #[inline]
    pub fn size(&self) -> u32 {
        self.first.len() + self.second.len()
    }

    /// The member `steps` after this one, round the ring. `steps` is at most the size.
    #[inline]
    pub(super) fn ahead(&self, steps: u32) -> u32 {
        let member = self.me + steps;
        if member >= self.size() { member - self.size() } else { member }
    }

    #[inline]
    pub(super) fn behind(&self, steps: u32) -> u32 {
        self.ahead(self.size() - steps)
    }

    /// How many steps after `root` a member is.
    pub(super) fn distance(&self, root: u32, member: u32) -> u32 {
        (member + self.size() - root) % self.size()
    }

    /// The distances from `root` of the members under one in a binomial tree, itself included.
    pub(super) fn binomial_subtree(&self, root: u32, member: u32) -> Range<u32> {
        let first = self.distance(root, member);
        first..if first == 0 {
            self.size()
        } else {
            self.size().min(first + (1 << first.trailing_zeros()))
        }
    }

    /// Ascending.
    pub(super) fn others(&self) -> impl DoubleEndedIterator<Item = u32> + Clone + use<> {
        (0..self.me).chain(self.me + 1..self.size())
    }

    #[inline]
    fn member(&self, number: u32) -> WorldRank {
        match number.checked_sub(self.first.len()) {
            None => self.first.member(CommRank(number)),
            Some(number) => self.second.member(CommRank(number)),
        }
    }

    #[inline]
    fn letter(&self, from: WorldRank, to: WorldRank, size: Bytes) -> Letter {
        let key = Key { channel: self.channel, source: from.0, tag: self.tag };
        Letter { key, from, to, size, ..Letter::default() }
    }

    #[inline]
    fn post_send(&self, to: u32, size: Bytes, immediate: bool) -> impl Future<Output = Handle> {
        let letter = self.letter(self.strand.rank, self.member(to), size);
        self.strand.send(letter, Manner::internal(immediate))
    }

    #[inline]
    fn post_receive(&self, from: u32) -> Handle {
        let wanted = self.letter(self.member(from), self.strand.rank, Bytes::ZERO);
        self.strand.state().post_receive(self.strand.task, wanted, Flags::empty())
    }

    #[inline]
    pub(super) async fn send(&self, to: u32, size: Bytes) {
        let sent = self.post_send(to, size, false).await;
        self.strand.finish([sent]).await;
    }

    #[inline]
    pub fn recv(&self, from: u32) -> impl Future<Output = ()> {
        self.strand.finish([self.post_receive(from)])
    }

    #[inline]
    pub(super) async fn sendrecv(&self, to: u32, size: Bytes, from: u32) {
        let sent = self.post_send(to, size, true).await;
        self.strand.finish([sent, self.post_receive(from)]).await;
    }

    /// One message between two members, unless they are the same. The others do nothing.
    pub(super) async fn pass(&self, from: u32, to: u32, size: Bytes) {
        if from != to && self.me == from {
            self.send(to, size).await;
        } else if from != to && self.me == to {
            self.recv(from).await;
        }
    }

    /// Posts all the receives, then all the sends, and waits for them together.
    pub(super) async fn exchange(
        &self,
        sources: impl IntoIterator<Item = u32>,
        targets: impl IntoIterator<Item = (u32, Bytes)>,
    ) {
        let mut batch = self.batch();
        sources.into_iter().for_each(|from| batch.recv(from));
        for (to, size) in targets {
            batch.send(to, size).await;
        }
        batch.finish().await;
    }

    /// Sends to the members of another group at once, but not to this one.
    pub async fn tell_members(&self, members: &Group, size: Bytes) {
        let others = members.iter().zip(0..).filter(|(member, _)| *member != self.strand.rank);
        self.within(members.clone(), 0).exchange([], others.map(|(_, to)| (to, size))).await;
    }

    pub(super) fn batch(&self) -> Batch<'_> {
        Batch { team: self, handles: SmallVec::new(), finished: 0 }
    }
}

/// Messages that are under way together.
pub(super) struct Batch<'a> {
    team: &'a Team<'a>,
    handles: SmallVec<[Handle; 4]>,
    /// How many of the first handles are released.
    finished: usize,
}

impl Batch<'_> {
    #[inline]
    pub async fn send(&mut self, to: u32, size: Bytes) {
        let sent = self.team.post_send(to, size, true).await;
        self.handles.push(sent);
    }

    #[inline]
    pub fn recv(&mut self, from: u32) {
        self.handles.push(self.team.post_receive(from));
    }

    /// Waits for all. The batch can then be filled again.
    #[inline]
    pub async fn finish(&mut self) {
        self.finish_first(self.handles.len()).await;
    }

    /// Waits for the one that was posted first, if any is left.
    pub async fn finish_oldest(&mut self) {
        self.finish_first(self.handles.len().min(self.finished + 1)).await;
    }

    #[inline]
    async fn finish_first(&mut self, count: usize) {
        self.team.strand.finish(&self.handles[self.finished..count]).await;
        self.finished = count;
        if 2 * count >= self.handles.len() {
            self.handles.drain(..std::mem::take(&mut self.finished));
        }
    }
}
