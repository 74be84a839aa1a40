//! Collective calls: blocking, immediate and persistent ones all run the same schedule.

use std::rc::Rc;

use mpirage_base::{Diagnostic, Flops, Result, Whereabouts};

use super::Persistent;
use crate::collective::{Args, Team};
use crate::core::{Handle, Strand, no_such_rank};
use crate::{
    Collective, CollectiveKind, CommId, Communicator, Housekeeping, Launch, RequestId, Root, Site,
    Sizes, Step,
};

/// A collective call that runs in the background, once or at each start.
pub(crate) struct Schedule {
    function: &'static str,
    communicator: Communicator,
    sequence: u32,
    call: Collective,
}

impl Strand {
    fn enter_collective(
        &self,
        call: &Collective,
        launch: Launch,
        site: Site,
    ) -> Result<(Communicator, u32)> {
        check(call, &self.state().communicator(self.rank, call.comm)?)?;
        self.meet(call.comm, launch.pick(call.kind.names()), site, Some(call))
    }

    pub(super) async fn perform_collective(&self, call: &Collective, site: Site) -> Result<()> {
        let team = {
            let (communicator, sequence) = self.enter_collective(call, Launch::Blocking, site)?;
            Team::new(self, &communicator, sequence)
        };
        if self.model().barrier_in_collectives {
            Box::pin(team.barrier()).await;
        }
        team.begin(&Args::of(call, true)).await;
        self.state().scheduler[self.task].algorithm = Whereabouts::default();
        if call.flops > Flops::ZERO {
            self.state().emit_step(|| Step::Reducing(self.rank));
            self.burst(call.flops, 1).await;
        }
        Ok(())
    }

    pub(super) fn launch_collective(
        &self,
        call: &Collective,
        launch: Launch,
        request: RequestId,
        site: Site,
    ) -> Result<()> {
        let (communicator, sequence) = self.enter_collective(call, launch, site)?;
        let function = launch.pick(call.kind.names());
        let schedule = Rc::new(Schedule { function, communicator, sequence, call: call.clone() });
        match launch {
            Launch::Persistent(_) => self.keep(request, Persistent::Collective(schedule)),
            _ => self.activate(request, self.start_schedule(schedule)),
        }
    }

    pub(super) fn start_schedule(&self, schedule: Rc<Schedule>) -> Handle {
        self.in_background(schedule.function, async move |strand| {
            let team = Team::new(strand, &schedule.communicator, schedule.sequence);
            team.begin(&Args::of(&schedule.call, false)).await;
        })
    }

    /// A barrier that is part of `function`.
    pub(super) async fn barrier_in(
        &self,
        function: &'static str,
        comm: CommId,
        site: Site,
    ) -> Result<()> {
        let (communicator, sequence) = self.meet(comm, function, site, None)?;
        Team::new(self, &communicator, sequence).barrier().await;
        Ok(())
    }

    pub(super) async fn housekeep(
        &self,
        function: Housekeeping,
        comm: CommId,
        site: Site,
    ) -> Result<()> {
        if function == Housekeeping::WinFree {
            self.drain(comm, None).await?;
        }
        self.barrier_in(function.name(), comm, site).await?;
        match function {
            Housekeeping::WinFree | Housekeeping::FileClose => {
                self.state().leave_communicator(self.rank, comm)
            }
            _ => Ok(()),
        }
    }
}

/// Traces are users' files, so a call may name ranks that its communicator lacks.
fn check(call: &Collective, comm: &Communicator) -> Result<()> {
    use CollectiveKind::*;
    let name = call.kind.name();
    let neighbours = call.neighbours.iter().flat_map(|all| all.sources.iter().chain(&all.targets));
    let root = match call.root {
        Root::Rank(root) => Some(root),
        Root::None | Root::Here if call.kind.has_root() && comm.remote.is_none() => {
            return Err(Diagnostic::new(format!("this {name} has no root")));
        }
        Root::None | Root::Here => None,
    };
    if let Some(&stranger) = neighbours.chain(&root).find(|rank| rank.0 >= comm.peers().len()) {
        return Err(no_such_rank(stranger, comm));
    }
    if comm.remote.is_some()
        && (matches!(call.kind, Scan | Exscan) || call.kind.is_among_neighbours())
    {
        return Err(Diagnostic::new(format!("an intercommunicator has no {name}")));
    }
    let peers =
        if call.kind == ReduceScatter { comm.local.len() } else { comm.peers().len() } as usize;
    let wanted = match &call.neighbours {
        Some(all) if call.kind.is_among_neighbours() => [all.targets.len(), all.sources.len()],
        _ => [peers; 2],
    };
    for (sizes, wanted) in [&call.send, &call.receive].into_iter().zip(wanted) {
        if let Sizes::Each(each) = sizes
            && each.len() != wanted
        {
            return Err(Diagnostic::new(format!(
                "this {name} gives {} sizes for {wanted} ranks",
                each.len()
            )));
        }
    }
    Ok(())
}
