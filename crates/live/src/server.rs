//! The future of a live rank: it resumes the rank, carries out its batch, and replies.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use mpirage_base::{Diagnostic, Location, Result, Seconds, Speed, warn};
use mpirage_mpi::{Call, Completed, Outcome, Rank, Site, Sites, World, WorldRank};
use smallvec::SmallVec;

use crate::adjustments::Adjustments;
use crate::meeting::Meetings;
use crate::payloads::Payloads;
use crate::watchdog::Watchdog;
use crate::{Answer, Command, Exchange, Host, Resumed, Welcome, remote};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long, in real time, ranks may poll while nothing else goes on. Zero is for ever.
    pub poll_limit: Duration,
    /// With none, this machine is as fast as the platform says that each rank's host is.
    pub machine_speed: Option<Speed>,
    /// See [`Welcome`] for these three.
    pub least_burst: Seconds,
    pub clock_cost: Seconds,
    pub errors_are_fatal: bool,
}

/// What the ranks of a run share on the engine's side.
pub struct Live {
    host: Rc<dyn Host>,
    exchange: &'static RefCell<Exchange>,
    sites: Rc<dyn Sites>,
    settings: Settings,
    adjustments: OnceCell<Adjustments>,
    payloads: RefCell<Payloads>,
    meetings: RefCell<Meetings>,
    remote: RefCell<remote::Store>,
    watchdog: RefCell<Watchdog>,
    late_failure: RefCell<Option<Diagnostic>>,
    warned_of_missing_finalize: Cell<bool>,
    warned_of_sloppiness: Cell<bool>,
}

/// Makes the future of every rank of `world`.
pub fn spawn(
    world: &World,
    host: Rc<dyn Host>,
    exchange: &'static RefCell<Exchange>,
    sites: Rc<dyn Sites>,
    settings: Settings,
) -> Rc<Live> {
    world.set_sites(sites.clone());
    let live = Rc::new(Live {
        host,
        exchange,
        sites,
        settings,
        adjustments: OnceCell::new(),
        payloads: RefCell::default(),
        meetings: RefCell::default(),
        remote: RefCell::default(),
        watchdog: RefCell::new(Watchdog::new(settings.poll_limit)),
        late_failure: RefCell::default(),
        warned_of_missing_finalize: Cell::default(),
        warned_of_sloppiness: Cell::default(),
    });
    world.spawn(|rank| serve(live.clone(), rank));
    live
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Outside,
    Initialised,
    Finalised,
}

/// What the engine remembers of a rank's calls.
struct History {
    stage: Stage,
    last_site: Site,
}

/// The commands from the first that has to wait. It is usually the last.
type Rest = SmallVec<[Command; 1]>;

async fn serve(live: Rc<Live>, rank: Rank) -> Result<()> {
    let mut history = History { stage: Stage::Outside, last_site: Site::UNKNOWN };
    let (mut rest, mut outcome) = (Rest::new(), Outcome::default());
    loop {
        match live.host.resume(rank.id()) {
            Ok(Resumed::Batch) => {}
            ended => return live.see_off(rank.id(), history.stage, ended.map(drop)),
        }
        live.start_batch(&rank, &mut history, &mut rest)?;
        let mut commands = rest.iter_mut();
        while let Some(command) = commands.next() {
            let Command::Perform(call, site) = command else {
                live.obey(&rank, command)?;
                continue;
            };
            rank.perform(call, *site, &mut outcome).await?;
            live.watch(&rank, call, *site, outcome.failed)?;
            if commands.len() == 0 {
                live.deliver(call, &mut outcome);
            }
        }
        rest = Rest::new();
        live.complete(&rank);
    }
}

impl Live {
    /// Takes the ratios of `smpi/comp-adjustment-file`, before the run.
    pub fn adjust(&self, file: &Path) -> Result<()> {
        let adjustments = Adjustments::read(file, self.sites.clone())?;
        self.adjustments.get_or_init(|| adjustments);
        Ok(())
    }

    /// Fails if a rank did so after `MPI_Finalize`, which lets the others run to their end.
    pub fn verdict(&self) -> Result<()> {
        if self.adjustments.get().is_some_and(Adjustments::went_unused) {
            warn(
                "no row of smpi/comp-adjustment-file matched a burst; check its line numbers, and \
                 that the program was built with -g",
            );
        }
        self.late_failure.take().map_or(Ok(()), Err)
    }

    /// Carries out the commands that need not wait, and moves the others out of the exchange, which
    /// other ranks use meanwhile.
    #[inline(never)]
    fn start_batch(&self, rank: &Rank, history: &mut History, rest: &mut Rest) -> Result<()> {
        let mut commands = self.take_batch(history);
        let mut done = 0;
        for command in &mut commands {
            match command {
                Command::Perform(call, site) if rank.perform_at_once(call, *site)? => {
                    self.watchdog.borrow_mut().reset();
                }
                Command::Perform(..) => break,
                _ => self.obey(rank, command)?,
            }
            done += 1;
        }
        let Exchange { batch, reply, .. } = &mut *self.exchange.borrow_mut();
        match commands.len() - done {
            0 => reply.outcome.clear(),
            1 => *rest = commands.pop().map_or_else(Rest::new, |last| Rest::from_buf([last])),
            _ => *rest = Rest::from_vec(commands.drain(done..).collect()),
        }
        commands.clear();
        batch.commands = commands;
        rank.world().likely_next().inspect(|&next| self.host.prefetch(next));
        Ok(())
    }

    /// Gives the commands, ready to be carried out.
    #[inline]
    fn take_batch(&self, history: &mut History) -> Vec<Command> {
        let batch = &mut self.exchange.borrow_mut().batch;
        let mut payloads = self.payloads.borrow_mut();
        for command in &mut batch.commands {
            let Command::Perform(call, site) = command else { continue };
            match call {
                Call::Init { .. } => history.stage = Stage::Initialised,
                Call::Finalize => history.stage = Stage::Finalised,
                _ => payloads.admit(call, &mut batch.payloads),
            }
            if let Some(adjustments) = self.adjustments.get() {
                adjustments.apply(call, &mut history.last_site, *site);
            }
        }
        batch.payloads.clear();
        mem::take(&mut batch.commands)
    }

    /// Only the last call of a batch receives, since the rank waits for one that does.
    #[inline]
    fn deliver(&self, call: &Call, outcome: &mut Outcome) {
        let reply = &mut self.exchange.borrow_mut().reply;
        self.payloads.borrow_mut().deliver(call, outcome, &mut reply.payloads);
        reply.outcome = mem::take(outcome);
    }

    /// Carries out a command that takes no simulated time.
    fn obey(&self, rank: &Rank, command: &mut Command) -> Result<()> {
        let mut meetings = self.meetings.borrow_mut();
        let answer = |answer| self.exchange.borrow_mut().reply.answer = Some(answer);
        match mem::replace(command, Command::End) {
            Command::Greet => answer(Answer::Welcome(self.welcome(rank))),
            Command::NameHost => {
                let name = rank.world().platform().host_name(rank.host()).to_string();
                answer(Answer::HostName(name));
            }
            Command::Contribute(contribution) => meetings.contribute(*contribution),
            Command::Collect(meeting, need) => {
                answer(Answer::Collected(meetings.collect(meeting, &need)));
            }
            Command::Folded(meeting, folded) => meetings.keep_folded(meeting, &folded.0, folded.1),
            Command::Remote(order) => {
                let visit = &mut |target, errand| self.visit(target, errand);
                if let Some(report) = self.remote.borrow_mut().obey(*order, visit)? {
                    answer(Answer::Remote(Box::new(report)));
                }
            }
            Command::BetweenPolls(cpu) => self.watchdog.borrow_mut().sample(cpu),
            Command::Warn(cause, site) => {
                if !self.warned_of_sloppiness.replace(true) {
                    warn(self.describe(rank.id(), site, &cause));
                }
            }
            Command::Stop(stop) => {
                return Err(self.blame(rank.id(), stop.site, &stop.cause).with_status(stop.status));
            }
            Command::End => {}
            Command::Perform(..) | Command::Report(_) => unreachable!("served elsewhere"),
        }
        Ok(())
    }

    fn welcome(&self, rank: &Rank) -> Welcome {
        let Settings { machine_speed, least_burst, clock_cost, errors_are_fatal, .. } =
            self.settings;
        let platform = rank.world().platform();
        Welcome {
            host: rank.host().0,
            speed: platform.host(rank.host()).speed,
            clock_cost,
            machine_speed: machine_speed.unwrap_or_else(|| platform.stated_speed(rank.host())),
            least_burst,
            errors_are_fatal,
        }
    }

    #[inline]
    fn complete(&self, rank: &Rank) {
        let reply = &mut self.exchange.borrow_mut().reply;
        reply.now = rank.now();
        for Completed { request, status, .. } in rank.take_orphans() {
            let payload = self.payloads.borrow_mut().take(status);
            reply.orphans.push((request, payload.unwrap_or_default()));
        }
    }

    /// Every rank but the running one waits for a reply, so any of them can be interrupted.
    fn visit(&self, target: WorldRank, errand: remote::Errand) -> Result<Option<remote::Report>> {
        self.exchange.borrow_mut().reply.answer = Some(Answer::Errand(Box::new(errand)));
        if self.host.resume(target)? == Resumed::Ended {
            return Err(Diagnostic::new(format!(
                "rank {target} ended while its window was in use"
            ))
            .help("free the window with MPI_Win_free before any of its ranks ends"));
        }
        Ok(self.exchange.borrow_mut().batch.commands.pop().map(|command| match command {
            Command::Report(report) => *report,
            _ => unreachable!("an errand gives a report or nothing"),
        }))
    }

    #[inline]
    fn watch(&self, rank: &Rank, call: &Call, site: Site, failed: bool) -> Result<()> {
        let mut watchdog = self.watchdog.borrow_mut();
        let idles = || self.remote.borrow_mut().may_idle(rank.id());
        if !(failed && call.is_poll() || call.refreshes_window() && idles()) {
            // A measured burst may be an interrupt. The samples between polls tell work from that.
            if !matches!(call, Call::Compute { .. }) {
                watchdog.reset();
            }
            return Ok(());
        }
        let Some(limit) = watchdog.overdue(|| rank.polls_in_vain() > 0) else { return Ok(()) };
        let cause = format!(
            "has done nothing but poll with {} for {} s of real time, while all other ranks are \
             blocked, polling or done",
            call.name(),
            limit.as_secs_f64(),
        );
        Err(self.blame(rank.id(), site, &cause).help(
            "this is most likely a deadlock; if the loop ends by itself, raise --poll-limit, or \
             set it to 0 for no limit",
        ))
    }

    fn see_off(&self, rank: WorldRank, stage: Stage, ended: Result<()>) -> Result<()> {
        // A rank may end, or crash, with the exchange in any state.
        if let Ok(mut exchange) = self.exchange.try_borrow_mut() {
            *exchange = Exchange::default();
        }
        match (ended, stage) {
            (Err(failure), Stage::Finalised) => {
                self.late_failure.borrow_mut().get_or_insert(failure);
            }
            (Ok(()), Stage::Initialised) if !self.warned_of_missing_finalize.replace(true) => {
                warn(format!("rank {rank} ended without calling MPI_Finalize"));
            }
            (ended, _) => ended?,
        }
        Ok(())
    }

    #[cold]
    fn blame(&self, rank: WorldRank, site: Site, cause: &str) -> Diagnostic {
        Diagnostic::new(self.describe(rank, site, cause))
    }

    fn describe(&self, rank: WorldRank, site: Site, cause: &str) -> String {
        let place = match self.sites.locate(site) {
            Some(line) if line.line > 0 => {
                format!("{}: ", Location::line(&line.file, line.line.into()))
            }
            Some(line) => format!("in `{}`: ", line.function),
            None => String::new(),
        };
        format!("{place}rank {rank} {cause}")
    }
}
