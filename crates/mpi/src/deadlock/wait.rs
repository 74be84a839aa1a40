//! Finds out what one stuck rank is waiting for.

use std::cell::Ref;

use rustc_hash::FxHashMap;

use super::Stuck;
use crate::core::{Flags, Handle, Key, State, TaskId, Traffic};
use crate::{CommId, ContextId, Probe, Source, World, WorldRank};

/// Reads as `before`, the peer, then `after`.
#[derive(Default)]
pub(super) struct Wait {
    pub before: String,
    pub peer: Option<WorldRank>,
    pub after: String,
    pub sends: bool,
}

pub(super) struct Waits<'a> {
    state: Ref<'a, State>,
    /// The first thing that each task is parked on.
    awaited: FxHashMap<TaskId, Handle>,
    /// A rank that has not reached a collective call, by communicator and number of the call.
    absentees: FxHashMap<(ContextId, u32), Option<WorldRank>>,
}

impl<'a> Waits<'a> {
    pub fn new(world: &'a World) -> Self {
        let state = world.0.state.borrow();
        let mut awaited = FxHashMap::default();
        for (index, transfer) in state.transfers.iter() {
            let handles = [Handle::sender(index as u32), Handle::receiver(index as u32)];
            for (handle, task) in handles.into_iter().zip(transfer.waiters) {
                if task != TaskId::NONE && !state.is_done(handle) {
                    awaited.entry(task).or_insert(handle);
                }
            }
        }
        Self { state, awaited, absentees: FxHashMap::default() }
    }

    pub fn of(&mut self, stuck: &Stuck) -> Wait {
        if let Some(probe) = stuck.probe {
            return self.of_probe(stuck.rank, probe).unwrap_or_default();
        }
        let (mut task, mut prefix) = (TaskId(stuck.rank.0), String::new());
        while let Some(&handle) = self.awaited.get(&task) {
            let transfer = self.state.transfer(handle);
            if !transfer.flags.contains(Flags::JOB) {
                let mut wait = self.of_message(stuck.rank, handle);
                wait.before.insert_str(0, &prefix);
                return wait;
            } else if transfer.worker == TaskId::NONE {
                return Wait {
                    before: ", for partitions that are not ready".into(),
                    ..Wait::default()
                };
            }
            task = transfer.worker;
            prefix = format!(" (for {})", self.state.scheduler[task].function);
        }
        let on = |id| {
            self.state
                .communicator(stuck.rank, id)
                .ok()
                .map(|comm| self.on(stuck.rank, comm.context))
        };
        Wait { after: stuck.collective_on.and_then(on).unwrap_or_default(), ..Wait::default() }
    }

    fn of_probe(&self, rank: WorldRank, Probe { wanted, .. }: Probe) -> Option<Wait> {
        let source = if let Source::Rank(source) = wanted.from { Some(source) } else { None };
        let address = self.state.address(rank, wanted.comm, source).ok()?;
        let tag = wanted.tag.map_or(Key::ANY, |tag| tag.0);
        Some(self.receiving(rank, source.map(|_| address.peer), tag, address.context))
    }

    fn of_message(&mut self, rank: WorldRank, handle: Handle) -> Wait {
        let letter = self.state.transfer(handle).letter;
        let Key { channel, source, tag } = letter.key;
        let peer = if handle.receives() { letter.from } else { letter.to };
        let after = self.on(rank, channel.context());
        if channel.carries(Traffic::Collective)
            && let Some(absentee) = self.absentee(rank, channel.context(), tag)
        {
            let after = format!(" to make this call{after}");
            Wait { before: ", waiting for ".into(), peer: Some(absentee), after, sends: false }
        } else if !channel.carries(Traffic::User) {
            Wait { before: ", waiting for ".into(), peer: Some(peer), after, sends: false }
        } else if handle.receives() {
            self.receiving(rank, (source != Key::ANY).then_some(peer), tag, channel.context())
        } else {
            let before = format!(", sending {} bytes to ", letter.size.0);
            Wait { before, peer: Some(peer), after: format!(" with tag {tag}{after}"), sends: true }
        }
    }

    fn receiving(
        &self,
        rank: WorldRank,
        peer: Option<WorldRank>,
        tag: u32,
        context: ContextId,
    ) -> Wait {
        let before = if peer.is_some() { ", receiving from " } else { ", receiving from any rank" };
        let tag = if tag == Key::ANY { "any tag".into() } else { format!("tag {tag}") };
        Wait {
            before: before.into(),
            peer,
            after: format!(" with {tag}{}", self.on(rank, context)),
            sends: false,
        }
    }

    fn on(&self, rank: WorldRank, context: ContextId) -> String {
        on(&self.state, rank, context)
    }

    fn absentee(
        &mut self,
        rank: WorldRank,
        context: ContextId,
        sequence: u32,
    ) -> Option<WorldRank> {
        let state = &self.state;
        let held = |rank| {
            state
                .memberships(rank)
                .iter()
                .flatten()
                .find(|held| held.communicator.context == context)
        };
        let calls_made = |rank: WorldRank| match context {
            ContextId(0) => state.ranks[rank.index()].world_sequence,
            _ => held(rank).map_or(0, |held| held.sequence),
        };
        *self.absentees.entry((context, sequence)).or_insert_with(|| {
            state.meetings.get(&(context, sequence))?;
            let world = || state.communicator(rank, CommId::WORLD).ok();
            let comm = held(rank).map(|held| held.communicator.clone()).or_else(world)?;
            let mut members =
                comm.local.iter().chain(comm.remote.iter().flat_map(|remote| remote.iter()));
            members.find(|&member| calls_made(member) <= sequence)
        })
    }
}

/// Names a communicator, as in ` on MPI_COMM_WORLD`.
fn on(state: &State, rank: WorldRank, context: ContextId) -> String {
    let mut held = state.memberships(rank).iter().flatten();
    match held.find(|held| held.communicator.context == context) {
        Some(held) => {
            let size = held.communicator.population();
            format!(" on a communicator of {size} ranks from {}", held.made_by.name())
        }
        None if context.0 == 0 => " on MPI_COMM_WORLD".into(),
        None if context.0 == rank.0 + 1 => " on MPI_COMM_SELF".into(),
        None => String::new(),
    }
}

/// A message that waits at a stuck rank often has the tag or the source that was meant.
pub(super) fn unreceived(world: &World, stuck: &[Stuck]) -> Option<String> {
    let state = world.0.state.borrow();
    let receiving = stuck.iter().map(|stuck| &state.ranks[stuck.rank.index()]);
    let receiving = receiving.filter(|rank| rank.probing || rank.receives.items().next().is_some());
    let mut letters = receiving
        .flat_map(|rank| rank.sends.items())
        .map(|index| state.transfers[index as usize].letter);
    let letter = letters.find(|letter| letter.key.channel.carries(Traffic::User))?;
    let (from, to, tag) = (letter.from, letter.to, letter.key.tag);
    let on = on(&state, to, letter.key.channel.context());
    Some(format!("rank {to} has not received what rank {from} sent it with tag {tag}{on}"))
}
