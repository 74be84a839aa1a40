//! What it costs to make a communicator.
//!
//! Real libraries agree on a context with an allreduce over the parent, after an allgather if they
//! split it. SimGrid gathers a split at rank 0, and broadcasts a number on the new communicator.

use mpirage_base::{Bytes, Diagnostic, Result};

use super::founding::{Ballot, Founded, FoundingId};
use crate::collective::Team;
use crate::core::{Channel, Flags, Key, Letter, Manner, Strand, Traffic, no_such_rank};
use crate::{
    CommRank, Communicator, Construct, Group, Launch, Library, Members, RemoteLeader, Site, Ticket,
};

/// A colour and a key.
const BALLOT: Bytes = Bytes(8);
const NUMBER: Bytes = Bytes(4);
/// MPICH reduces a mask of the 2,048 contexts that may be free, and a flag.
const CONTEXT_MASK: Bytes = Bytes(260);
/// The tag of a constructor's messages on the communicator that it makes. No call has that number.
const FOUNDING_TAG: u32 = u32::MAX - 1;

impl Strand {
    pub(super) async fn construct(
        &self,
        call: &Construct,
        launch: Launch,
        site: Site,
    ) -> Result<Option<Communicator>> {
        let made = if let Members::Listed { local, remote, key } = &call.members {
            Some(self.found_among(local, remote.as_ref(), *key).await?)
        } else {
            let (parent, sequence) = self.meet(call.parent, call.function.name(), site, None)?;
            self.derive(call, launch, parent, sequence).await?
        };
        if let Some(made) = &made {
            self.state().join_communicator(self.rank, call.new, made.clone(), call.function)?;
        }
        Ok(made)
    }

    async fn derive(
        &self,
        call: &Construct,
        launch: Launch,
        parent: Communicator,
        sequence: u32,
    ) -> Result<Option<Communicator>> {
        let id = FoundingId::Call(parent.context, sequence);
        let team = Team::new(self, &parent, sequence);
        let made = match &call.members {
            Members::Same | Members::Listed { .. } => {
                let context = self.state().found(&id, 0, [Group::EMPTY, Group::EMPTY]).context;
                Some(Communicator { context, ..parent.clone() })
            }
            Members::Subset(group) => self.subset(&id, group)?,
            &Members::Split { colour, key } => {
                self.split(&id, &team, &parent, colour, key.into(), true).await
            }
            &Members::Merge { high } => {
                self.split(&id, &team, &parent, Some(0), high.into(), false).await
            }
            &Members::Bridge { leader, remote } => {
                Some(self.bridge(&id, &team, &parent, leader, remote).await?)
            }
        };
        self.state().leave_founding(&id, parent.population());
        let synchronises = call.function.synchronises();
        let Some(request) = launch.request() else {
            self.agree(&team, made.as_ref(), synchronises).await;
            return Ok(made);
        };
        let copy = made.clone();
        let agreement = self.in_background(call.function.name(), async move |strand| {
            strand.agree(&Team::new(strand, &parent, sequence), copy.as_ref(), synchronises).await;
        });
        self.activate(request, agreement).map(|()| made)
    }

    /// The messages by which ranks agree on the context of `made`.
    async fn agree(&self, parent: &Team<'_>, made: Option<&Communicator>, synchronises: bool) {
        match self.model().library {
            Library::Mpich => parent.agree_on(CONTEXT_MASK).await,
            Library::Ompi => parent.agree_on(NUMBER).await,
            Library::Smpi if synchronises => parent.barrier().await,
            Library::Smpi => {
                if let Some(made) = made {
                    Team::new(self, made, FOUNDING_TAG).announce(NUMBER, 0).await;
                }
            }
        }
    }

    fn subset(&self, id: &FoundingId, group: &Group) -> Result<Option<Communicator>> {
        let Some(first) = group.iter().next() else { return Ok(None) };
        if self.rank_in(group).is_err() {
            return Ok(None);
        }
        let Founded { context, sides: [local, _] } =
            self.state().found(id, first.0, [group.clone(), Group::EMPTY]);
        let rank = self.rank_in(&local)?;
        self.check_members(&local)?;
        Ok(Some(Communicator { context, rank, local, remote: None }))
    }

    fn rank_in(&self, group: &Group) -> Result<CommRank> {
        let outsider =
            || Diagnostic::new("this rank is not in the group of the communicator that it makes");
        group.rank_of(self.rank).ok_or_else(outsider)
    }

    /// Traces are users' files, so a group may name ranks that the run lacks.
    fn check_members(&self, group: &Group) -> Result<()> {
        match group.highest().filter(|highest| highest.0 >= self.world.size()) {
            Some(rank) => Err(no_such_rank(
                CommRank(rank.0),
                &Communicator::world(self.rank, self.world.size()),
            )),
            None => Ok(()),
        }
    }

    /// A merge is a split that does not keep the sides apart.
    async fn split(
        &self,
        id: &FoundingId,
        team: &Team<'_>,
        parent: &Communicator,
        colour: Option<u32>,
        key: i64,
        keeps_sides: bool,
    ) -> Option<Communicator> {
        let inter = keeps_sides && parent.remote.is_some();
        let side = usize::from(inter && !parent.is_first_side());
        let ballot =
            colour.map(|colour| Ballot { colour, side, key, order: team.me(), rank: self.rank });
        ballot.inspect(|&ballot| self.state().vote(id, ballot));
        if self.model().library != Library::Smpi || parent.remote.is_some() {
            team.share(BALLOT).await;
        } else {
            team.collect(BALLOT).await;
            if team.me() == 0 {
                let groups = self.state().split_groups(id);
                for group in groups {
                    team.tell_members(&group, BALLOT).await;
                }
            } else if ballot.is_some() {
                team.recv(0).await;
            }
        }
        self.state().split_result(id, ballot?, inter)
    }

    async fn found_among(
        &self,
        local: &Group,
        remote: Option<&Group>,
        key: u64,
    ) -> Result<Communicator> {
        let rank = self.rank_in(local)?;
        [local].into_iter().chain(remote).try_for_each(|group| self.check_members(group))?;
        let mut made = Communicator {
            context: Default::default(),
            rank,
            local: local.clone(),
            remote: remote.cloned(),
        };
        let id = match remote {
            Some(remote) if !made.is_first_side() => {
                FoundingId::Members(remote.clone(), Some(local.clone()), key)
            }
            _ => FoundingId::Members(local.clone(), remote.cloned(), key),
        };
        made.context = self.state().found(&id, 0, [Group::EMPTY, Group::EMPTY]).context;
        self.state().leave_founding(&id, made.population());
        // It synchronises, so no member starts another with the same key before all have left this.
        self.agree(&Team::new(self, &made, FOUNDING_TAG), None, true).await;
        Ok(made)
    }

    /// The two leaders swap their groups, and each tells its own.
    async fn bridge(
        &self,
        id: &FoundingId,
        team: &Team<'_>,
        parent: &Communicator,
        leader: CommRank,
        remote: Option<RemoteLeader>,
    ) -> Result<Communicator> {
        if leader.0 >= parent.local.len() {
            return Err(no_such_rank(leader, parent));
        }
        if let Some(remote) = remote.filter(|_| parent.rank == leader) {
            let founded = self.swap_groups(&parent.local, remote).await?;
            self.state().publish(id, 0, founded);
        }
        team.announce(BALLOT, leader.0).await;
        let leaderless =
            || Diagnostic::new("the leader of this intercommunicator names no remote leader");
        let Founded { context, sides: [local, remote] } =
            self.state().published(id, 0).ok_or_else(leaderless)?;
        Ok(Communicator { context, rank: parent.rank, local, remote: Some(remote) })
    }

    async fn swap_groups(&self, local: &Group, remote: RemoteLeader) -> Result<Founded> {
        let address = self.state().address(self.rank, remote.comm, Some(remote.rank))?;
        let proposed = self.state().new_context();
        let ticket = Ticket(self.state().foundings.offers.insert((proposed, local.clone())) as u32);
        let key = Key {
            channel: Channel::new(address.context, Traffic::Bridge),
            source: self.rank.0,
            tag: remote.tag.0,
        };
        let letter = Letter {
            key,
            from: self.rank,
            to: address.peer,
            ticket,
            size: BALLOT * local.len().into(),
        };
        let wanted = Letter {
            key: Key { source: address.peer.0, ..key },
            from: address.peer,
            to: self.rank,
            ..letter
        };
        let sent = self.send(letter, Manner::internal(true)).await;
        let received = self.state().post_receive(self.task, wanted, Flags::empty());
        self.wait_all([sent, received]).await;
        let offer = self.state().transfer(received).letter.ticket;
        self.finish([sent, received]).await;
        let (theirs, group) = self.state().foundings.offers.remove(offer.index());
        Ok(Founded { context: proposed.min(theirs), sides: [local.clone(), group] })
    }
}
