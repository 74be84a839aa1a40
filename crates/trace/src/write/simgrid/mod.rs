//! Traces in SimGrid's layout: a list, and a file for each rank.
//!
//! Invariant: SimGrid can replay what is written. A call that it has no action for becomes actions
//! of the same effect; one that cannot be expressed fails the output, by name.

mod collective;
mod files;
mod point_to_point;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mpirage_base::{Bytes, Diagnostic, Flops, Location, Result, Seconds};
use mpirage_mpi::{
    BasicType, Call, Caller, Detail, Element, Event, Launch, Observer, Operation, Outcome, World,
    WorldRank,
};

use self::point_to_point::{Requests, Tags};
use super::{Draft, Output, Sink, Words};

/// SimGrid reads counts as `int`.
const LARGEST_COUNT: u64 = i32::MAX as u64;

pub struct SimgridWriter {
    list: Sink,
    world: World,
    /// As the list names it: SimGrid looks for files from its working folder.
    listed_folder: PathBuf,
    draft: Draft,
    ranks: Vec<RankState>,
    tags: Tags,
    line: Vec<u8>,
    /// The functions whose cost SimGrid's replay will not have right.
    approximated: BTreeSet<&'static str>,
    refusal: Option<Diagnostic>,
}

#[derive(Default)]
struct RankState {
    requests: Requests,
    /// Not written yet, so that reading the clock does not split a burst.
    burst: Option<Flops>,
    clock_readings: u64,
}

/// Completes "SimGrid's format has no …".
struct Lacks(&'static str);

/// How sizes are written: as elements of a basic type if they can be, and else as bytes.
fn unit(element: Element, sizes: impl Iterator<Item = Bytes> + Clone) -> Result<BasicType, Lacks> {
    let named = if let Element::Basic(basic) = element { basic } else { BasicType::Byte };
    let fits = |unit: &BasicType| {
        let unit = unit.size().0;
        sizes.clone().all(|size| size.0 % unit == 0 && size.0 / unit <= LARGEST_COUNT)
    };
    let units = [named, BasicType::Byte, BasicType::Double, BasicType::LongDoubleComplex];
    units.into_iter().find(fits).ok_or(Lacks("counts as large as this"))
}

impl SimgridWriter {
    pub fn new(list: Sink, world: &World) -> Self {
        let folder = Self::folder(&list.name);
        let working = std::env::current_dir().unwrap_or_default();
        Self {
            listed_folder: folder.strip_prefix(working).unwrap_or(&folder).into(),
            draft: Draft::new(&list.scratch, world.size() as usize),
            ranks: (0..world.size()).map(|_| RankState::default()).collect(),
            tags: Tags::default(),
            line: Vec::new(),
            approximated: BTreeSet::new(),
            refusal: None,
            world: world.clone(),
            list,
        }
    }

    /// Where the ranks' files go.
    pub fn folder(list: &Path) -> PathBuf {
        let mut name = list.as_os_str().to_owned();
        name.push("_files");
        name.into()
    }

    fn begin(&mut self, rank: WorldRank, action: &str) -> &mut Vec<u8> {
        self.line.clear();
        self.line.number(rank.0).text(" ").text(action)
    }

    fn end(&mut self, rank: WorldRank) {
        self.draft.append(rank.index(), self.line.text("\n"));
    }

    fn write_amount(&mut self, rank: WorldRank, action: &str, amount: f64) {
        self.begin(rank, action).text(" ").amount(amount);
        self.end(rank);
    }

    fn write_burst(&mut self, rank: WorldRank) {
        let state = &mut self.ranks[rank.index()];
        let (burst, readings) = (state.burst.take(), std::mem::take(&mut state.clock_readings));
        if let Some(Flops(flops)) = burst {
            self.write_amount(rank, "compute", flops);
        }
        let Seconds(reading) = self.world.model().clock_cost * readings as f64;
        if reading > 0.0 {
            self.write_amount(rank, "sleep", reading);
        }
    }

    fn record(&mut self, caller: &Caller<'_>, outcome: &Outcome) -> Result<(), Lacks> {
        let &Caller { rank, call, .. } = caller;
        let state = &mut self.ranks[rank.index()];
        match *call {
            Call::ReadClock { times } => state.clock_readings += u64::from(times),
            Call::Compute { flops, threads } => {
                if state.clock_readings == 0 {
                    self.write_burst(rank);
                }
                if threads > 1 {
                    self.approximated.insert("threads");
                }
                let cores = self.world.platform().host(self.world.host_of(rank)).cores;
                let burst = self.ranks[rank.index()].burst.get_or_insert_default();
                *burst += flops * f64::from(threads.clamp(1, cores)).recip();
            }
            _ => {
                self.write_burst(rank);
                self.translate(caller, outcome)?;
            }
        }
        Ok(())
    }

    fn translate(&mut self, caller: &Caller<'_>, outcome: &Outcome) -> Result<(), Lacks> {
        let &Caller { rank, call, .. } = caller;
        match call {
            Call::Sleep(duration) => self.write_amount(rank, "sleep", duration.0.max(0.0)),
            Call::Operate(Operation::Send(send), launch) => self.send(caller, send, *launch)?,
            Call::Operate(Operation::Receive(receive), launch) => {
                self.receive(caller, receive, *launch, outcome.status)?;
            }
            Call::Operate(Operation::Exchange(exchange), Launch::Blocking) => {
                self.exchange(caller, exchange, outcome.status)?;
            }
            Call::Operate(Operation::Collective(collective), Launch::Blocking) => {
                self.collective(caller, collective)?;
            }
            Call::Start(start) => self.start(rank, start),
            Call::Complete(complete) => self.complete(rank, complete, outcome),
            &Call::FreeRequest(request) => self.free(rank, request)?,
            Call::Operate(Operation::Construct(_), _) | Call::Probe(_) => {
                self.approximated.insert(call.name());
            }
            Call::Operate(..) | Call::Ready { .. } | Call::Housekeep(..) | Call::Synchronise(_) => {
                return Err(Lacks("such action"));
            }
            Call::Init { .. }
            | Call::Finalize
            | Call::Compute { .. }
            | Call::ReadClock { .. }
            | Call::Cancel(..)
            | Call::FreeComm(_) => {}
        }
        Ok(())
    }

    #[cold]
    fn refuse(
        &self,
        &Caller { rank, call, site, .. }: &Caller<'_>,
        Lacks(what): Lacks,
    ) -> Diagnostic {
        let (name, place) = (call.name(), self.world.whereabouts(rank, site));
        let cause = format!("rank {rank} calls {name}{place}, and SimGrid's format has no {what}");
        Diagnostic::at(Location::file(&self.list.name), cause)
            .help("record this program with `--trace`, which holds every call")
    }
}

impl Observer for SimgridWriter {
    fn observe(&mut self, _: Seconds, event: &Event<'_>) {
        match *event {
            Event::CallEnded(caller, outcome) if self.refusal.is_none() => {
                let recorded = self.record(caller, outcome);
                self.refusal = recorded.err().map(|lacks| self.refuse(caller, lacks));
            }
            Event::RankEnded(rank) => {
                self.write_burst(rank);
                self.abandon_requests(rank);
            }
            _ => {}
        }
    }

    fn detail(&self) -> Detail {
        Detail::Calls
    }
}

impl Output for SimgridWriter {
    fn finish(&mut self, _: Seconds) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)?;
        self.write_files()?;
        if !self.approximated.is_empty() {
            let names = Vec::from_iter(self.approximated.iter().copied()).join(", ");
            let list = self.list.name.display();
            mpirage_base::warn(format!(
                "{list}: SimGrid's format cannot give the exact cost of {names}"
            ));
        }
        self.list.finish()
    }
}
