//! What each kind of call does, in terms of a strand's few operations.

mod collective;
mod complete;
mod construct;
mod file;
mod founding;
mod lock;
mod meeting;
mod point_to_point;
mod probe;
mod request;
mod window;

pub(crate) use founding::Foundings;
pub(crate) use meeting::Meetings;
use mpirage_base::{Bytes, Flops, Result};
pub(crate) use point_to_point::Posting;
pub(crate) use request::Persistent;

use crate::core::{GateId, Strand};
use crate::{Call, Collective, CollectiveKind, CommId, Launch, Operation, Outcome, Site};

impl Strand {
    /// Any call but a posting. The common ones run in place. The rest are boxed, to keep a rank's
    /// future small.
    #[inline]
    pub(crate) async fn perform(
        &self,
        call: &Call,
        site: Site,
        outcome: &mut Outcome,
    ) -> Result<()> {
        match call {
            &Call::Compute { flops, threads } => self.burst(flops, threads).await,
            Call::Operate(
                Operation::Send(send),
                launch @ (Launch::Blocking | Launch::Immediate(_)),
            ) => {
                self.perform_send(send, *launch).await?;
            }
            Call::Operate(Operation::Receive(receive), Launch::Blocking) => {
                let handle = self.post_receive(receive)?;
                self.wait_all([handle]).await;
                outcome.status = self.retire(handle);
            }
            Call::Operate(Operation::Exchange(exchange), Launch::Blocking) => {
                outcome.status = self.exchange(exchange).await?;
            }
            Call::Complete(complete) => self.complete(complete, outcome).await?,
            Call::Probe(probe) => self.probe(probe, outcome).await?,
            Call::Operate(Operation::Collective(collective), launch) => match launch.request() {
                Some(request) => self.launch_collective(collective, *launch, request, site)?,
                None => self.perform_collective(collective, site).await?,
            },
            &Call::ReadClock { times } => {
                self.sleep(self.model().clock_cost * f64::from(times)).await
            }
            _ => Box::pin(self.perform_rare(call, site, outcome)).await?,
        }
        Ok(())
    }

    async fn perform_rare(&self, call: &Call, site: Site, outcome: &mut Outcome) -> Result<()> {
        match call {
            &Call::Init { synchronise } => self.init(synchronise).await,
            Call::Finalize if self.model().barrier_in_finalize => {
                let barrier = Collective::new(CollectiveKind::Barrier, CommId::WORLD, Bytes::ZERO);
                self.perform_collective(&barrier, site).await?;
            }
            &Call::Sleep(duration) => {
                let since = self.world.now();
                self.sleep(duration).await;
                self.state().totals.sleep_time += self.world.now() - since;
            }
            Call::Operate(operation, Launch::Persistent(request)) => {
                self.prepare(operation, *request)?
            }
            Call::Operate(Operation::Exchange(exchange), Launch::Immediate(request)) => {
                self.start_exchange(exchange, *request).await?;
            }
            Call::Operate(Operation::Construct(construct), launch) => {
                outcome.communicator =
                    self.construct(construct, *launch, site).await?.map(Box::new);
            }
            Call::Operate(Operation::Access(access), launch) => self.access(access, *launch)?,
            Call::Operate(Operation::File(access), launch) => {
                self.access_file(access, *launch, site).await?
            }
            Call::Start(start) => self.start(start).await?,
            &Call::Ready { request, last, ticket } => self.ready(request, last, ticket).await?,
            &Call::Cancel(request, expect) => outcome.failed = !self.cancel(request, expect)?,
            &Call::FreeRequest(request) => self.free_request(request)?,
            &Call::FreeComm(comm) => self.state().leave_communicator(self.rank, comm)?,
            &Call::Housekeep(function, comm) => self.housekeep(function, comm, site).await?,
            Call::Synchronise(sync) => self.synchronise(sync, site, outcome).await?,
            Call::Finalize => {}
            Call::Compute { .. }
            | Call::ReadClock { .. }
            | Call::Complete(_)
            | Call::Probe(_)
            | Call::Operate(..) => unreachable!("{} is a common call", call.name()),
        }
        Ok(())
    }

    #[inline]
    async fn burst(&self, flops: Flops, threads: u32) {
        let (since, threads) = (self.world.now(), threads.max(1));
        self.compute(flops * f64::from(threads).recip(), threads, 1.0).await;
        self.state().totals.compute_time += self.world.now() - since;
    }

    async fn init(&self, synchronise: bool) {
        self.sleep(self.model().init_cost).await;
        if synchronise {
            self.advance(GateId::Initialised);
            self.reach(GateId::Initialised, self.world.size().into()).await;
        }
    }
}
