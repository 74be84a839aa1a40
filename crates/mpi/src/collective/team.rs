//! The ranks that run a schedule together, and the messages that it is made of.

use mpirage_base::Bytes;
use smallvec::SmallVec;

use crate::core::{Channel, Flags, Handle, Key, Letter, Manner, Strand, Traffic};
use crate::{CommRank, Communicator, Group, WorldRank};

/// Members are numbered from 0. Those of an intercommunicator's second side follow its first.
pub(crate) struct Team<'a> {
    pub(super) strand: &'a Strand,
    pub(super) first: Group,
    pub(super) second: Group,
    me: u32,
    channel: Channel,
    tag: u32,
}

impl<'a> Team<'a> {
    /// `tag` keeps this call's messages apart from those of others on the communicator.
    pub fn new(strand: &'a Strand, comm: &Communicator, tag: u32) -> Self {
        let (local, remote) = (comm.local.clone(), comm.remote.clone().unwrap_or(Group::EMPTY));
        let (first, second, me) = if comm.is_first_side() {
            (local, remote, comm.rank.0)
        } else {
            let before = remote.len();
            (remote, local, before + comm.rank.0)
        };
        Self {
            strand,
            first,
            second,
            me,
            channel: Channel::new(comm.context, Traffic::Collective),
            tag,
        }
    }

    /// Some of the members, among whom this one has number `me`.
    pub(super) fn within(&self, members: Group, me: u32) -> Self {
        Self { first: members, second: Group::EMPTY, me, ..*self }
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
    async fn post_send(&self, to: WorldRank, size: Bytes, manner: Manner) -> Handle {
        self.strand.send(self.letter(self.strand.rank, to, size), manner).await
    }

    #[inline]
    fn post_receive(&self, from: u32) -> Handle {
        let wanted = self.letter(self.member(from), self.strand.rank, Bytes::ZERO);
        self.strand.state().post_receive(self.strand.task, wanted, Flags::empty())
    }

    #[inline]
    pub(super) async fn send(&self, to: u32, size: Bytes) {
        let sent = self.post_send(self.member(to), size, Manner::internal(false)).await;
        self.strand.finish(&[sent]).await;
    }

    #[inline]
    pub async fn recv(&self, from: u32) {
        self.strand.finish(&[self.post_receive(from)]).await;
    }

    #[inline]
    pub(super) async fn sendrecv(&self, to: u32, size: Bytes, from: u32) {
        let sent = self.post_send(self.member(to), size, Manner::internal(true)).await;
        self.strand.finish(&[sent, self.post_receive(from)]).await;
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
        Batch { team: self, handles: SmallVec::new() }
    }
}

/// Messages that are under way together.
pub(super) struct Batch<'a> {
    team: &'a Team<'a>,
    handles: SmallVec<[Handle; 4]>,
}

impl Batch<'_> {
    #[inline]
    pub async fn send(&mut self, to: u32, size: Bytes) {
        let sent = self.team.post_send(self.team.member(to), size, Manner::internal(true)).await;
        self.handles.push(sent);
    }

    #[inline]
    pub fn recv(&mut self, from: u32) {
        self.handles.push(self.team.post_receive(from));
    }

    /// Waits for all. The batch can then be filled again.
    #[inline]
    pub async fn finish(&mut self) {
        self.team.strand.finish(&self.handles).await;
        self.handles.clear();
    }

    /// Waits for each in turn, which differs only in when receive overheads are paid.
    pub async fn finish_in_order(&mut self) {
        for handle in self.handles.drain(..) {
            self.team.strand.finish(&[handle]).await;
        }
    }
}
