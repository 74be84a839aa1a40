//! Probes. They see a message as soon as its send is posted.

use mpirage_base::Result;

use super::complete::SHORTEST_POLL;
use crate::core::{Flags, Handle, Key, Strand};
use crate::{Library, Need, Outcome, Probe, Slot};

impl Strand {
    pub(super) async fn probe(&self, probe: &Probe, outcome: &mut Outcome) -> Result<()> {
        let Some((key, flags)) =
            self.incoming(&probe.wanted)?.map(|(wanted, flags)| (wanted.key, flags))
        else {
            return probe
                .claim
                .map_or(Ok(()), |claim| self.activate(claim, self.post_incoming(None)));
        };
        let mut position = self.look(key, false).await;
        let since = self.world.now();
        while probe.blocking && position.is_none() {
            position = self.look_again(key).await;
        }
        outcome.conclude_poll(position.is_some(), !probe.blocking && flags.contains(Flags::HIDDEN));
        let Some(position) = position.filter(|_| !outcome.failed) else { return Ok(()) };
        let found = Handle::receiver(self.state().ranks[self.rank.index()].sends.item(position));
        self.note_need(since, Need::Announcement(Slot(found.index())));
        outcome.status = self.state().status(found);
        if let Some(claim) = probe.claim {
            self.state().claim(self.rank, position);
            self.activate(claim, found)?;
        }
        Ok(())
    }

    /// One poll. It is `hopeless` if nothing has happened since the same one failed.
    async fn look(&self, key: Key, hopeless: bool) -> Option<usize> {
        let model = self.model();
        let cost = self.poll_cost(model.probe_cost, |polls| &mut polls.probes).max(SHORTEST_POLL);
        let epoch = {
            let stall = &mut self.state().stall;
            stall.polls += 1;
            stall.hopeless += u64::from(hopeless);
            stall.epoch
        };
        if model.library == Library::Smpi && model.probe_core_share > 0.0 {
            let speed = self.state().engine.speed(self.world.host_of(self.rank));
            self.compute(cost * speed * model.probe_core_share, 1, model.probe_core_share).await;
        } else {
            self.sleep(cost).await;
        }
        let position = {
            let state = &mut *self.state();
            state.stall.polls -= 1;
            state.stall.hopeless -= u64::from(hopeless && state.stall.epoch == epoch);
            state.ranks[self.rank.index()].sends.find_send(key)
        };
        self.count_failure(|polls| &mut polls.probes, position.is_none());
        position
    }

    /// SimGrid's blocking probe polls. A real one returns when the message is there.
    async fn look_again(&self, key: Key) -> Option<usize> {
        if self.model().library == Library::Smpi {
            return self.look(key, true).await;
        }
        self.state().ranks[self.rank.index()].probing = true;
        self.state().scheduler[self.task].needed = 1;
        self.park().await;
        let own = &mut self.state().ranks[self.rank.index()];
        own.probing = false;
        own.sends.find_send(key)
    }
}
