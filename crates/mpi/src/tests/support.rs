//! Small worlds and short calls, for tests.

use std::cell::RefCell;
use std::rc::Rc;

use mpirage_base::{Bytes, Flops, Result, Seconds};
use mpirage_engine::Config;
use mpirage_platform::{HostId, Platform};

use crate::*;

/// Hosts of 1 Gflop/s on links of 1 GB/s and 1 µs. `attributes` are the cluster's others.
pub fn cluster_with(hosts: u32, attributes: &str) -> Platform {
    let latency = if attributes.contains(" lat=") { "" } else { r#"lat="1us""# };
    let xml = format!(
        r#"<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-{}"
           speed="1Gf" bw="1GBps" {latency} {attributes}/></platform>"#,
        hosts - 1
    );
    Platform::from_xml(&xml, "test.xml").unwrap()
}

pub fn cluster(hosts: u32) -> Platform {
    cluster_with(hosts, "")
}

/// How long a message takes alone on [`cluster`]: two links, and 16 bytes of envelope.
pub fn flight(size: u64) -> f64 {
    2e-6 + (size + 16) as f64 / 1e9
}

/// On a network with no factors.
pub fn world(platform: Platform, model: Model, hosts: Vec<HostId>) -> World {
    World::new(Rc::new(platform), Config::raw(), model, hosts).unwrap()
}

/// When each call of a rank ended, and how.
pub type Log = Vec<(f64, Outcome)>;

impl World {
    pub(crate) fn run_calls(&self, calls: impl Fn(u32) -> Vec<Call>) -> Result<Vec<Log>> {
        let logs = Rc::new(RefCell::new(vec![Log::new(); self.size() as usize]));
        self.spawn(|rank| {
            let (calls, logs) = (calls(rank.id().0), Rc::clone(&logs));
            async move {
                for call in calls {
                    let mut outcome = Outcome::default();
                    rank.perform(&call, Site::UNKNOWN, &mut outcome).await?;
                    logs.borrow_mut()[rank.id().index()].push((rank.now().0, outcome));
                }
                Ok(())
            }
        });
        self.run(&mut |_| {}).map(|()| logs.take())
    }
}

/// Runs one rank a host.
pub fn try_run(model: Model, calls: impl IntoIterator<Item = Vec<Call>>) -> Result<Vec<Log>> {
    let calls: Vec<_> = calls.into_iter().collect();
    let ranks = calls.len() as u32;
    world(cluster(ranks), model, (0..ranks).map(HostId).collect())
        .run_calls(|rank| calls[rank as usize].clone())
}

pub fn run(model: Model, calls: impl IntoIterator<Item = Vec<Call>>) -> Vec<Log> {
    try_run(model, calls).unwrap()
}

pub fn smpi() -> Model {
    Model::of(Library::Smpi)
}

pub fn mpich() -> Model {
    Model::of(Library::Mpich)
}

pub fn end(log: &Log) -> f64 {
    log.last().map_or(0.0, |call| call.0)
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 2e-9 * expected, "{actual:e} is not {expected:e}");
}

#[track_caller]
pub fn assert_dates(log: &Log, expected: &[f64]) {
    assert_eq!(log.len(), expected.len());
    log.iter().zip(expected).for_each(|(call, &expected)| assert_close(call.0, expected));
}

pub fn compute(seconds: f64) -> Call {
    Call::Compute { flops: Flops(seconds * 1e9), threads: 1 }
}

pub fn sleep(seconds: f64) -> Call {
    Call::Sleep(Seconds(seconds))
}

/// The same operation, left to a request.
pub fn immediate(request: u32, call: Call) -> Call {
    relaunch(Launch::Immediate(RequestId(request)), call)
}

pub fn relaunch(launch: Launch, call: Call) -> Call {
    let Call::Operate(operation, _) = call else { panic!("{} has no request", call.name()) };
    Call::Operate(operation, launch)
}

pub fn blocking(operation: Operation) -> Call {
    Call::Operate(operation, Launch::Blocking)
}

pub fn send_as(mode: SendMode, to: u32, tag: u32, size: u64) -> Call {
    blocking(Operation::Send(Send {
        mode,
        comm: CommId::WORLD,
        to: Some(CommRank(to)),
        tag: Tag(tag),
        size: Bytes(size),
        element: Element::BYTE,
        ticket: Ticket(0),
        expect: Expect::Open,
    }))
}

/// Standard, with tag 0.
pub fn send(to: u32, size: u64) -> Call {
    send_as(SendMode::Standard, to, 0, size)
}

/// `None` is a wildcard.
pub fn wanted(from: Option<u32>, tag: Option<u32>) -> Wanted {
    let from = from.map_or(Source::Any, |from| Source::Rank(CommRank(from)));
    Wanted { comm: CommId::WORLD, from, tag: tag.map(Tag), expect: Expect::Open }
}

pub fn receive_as(mode: ReceiveMode, wanted: Wanted) -> Call {
    let (capacity, element) = (Bytes(u64::MAX), Element::BYTE);
    blocking(Operation::Receive(Receive { mode, wanted, capacity, element }))
}

/// With tag 0.
pub fn receive(from: u32) -> Call {
    receive_as(ReceiveMode::Standard, wanted(Some(from), Some(0)))
}

pub fn probe(from: u32, blocking: bool) -> Call {
    Call::Probe(Probe { wanted: wanted(Some(from), Some(0)), blocking, claim: None })
}

pub fn complete(function: Completion, requests: &[u32]) -> Call {
    let requests = requests.iter().copied().map(RequestId).collect();
    Call::Complete(Complete { function, requests, expect: Expect::Open })
}

pub fn wait(requests: &[u32]) -> Call {
    complete(Completion::Waitall, requests)
}

/// On the world, with root 0 if it has one. `change` gives what else differs.
pub fn collective_with(kind: CollectiveKind, size: u64, change: impl Fn(&mut Collective)) -> Call {
    let mut call = Collective::new(kind, CommId::WORLD, Bytes(size));
    call.root = if kind.has_root() { Root::Rank(CommRank(0)) } else { Root::None };
    change(&mut call);
    blocking(Operation::Collective(Box::new(call)))
}

pub fn collective(kind: CollectiveKind, size: u64) -> Call {
    collective_with(kind, size, |_| {})
}

/// The first id that is not predefined.
pub const MADE: CommId = CommId(2);

pub fn construct(function: Constructor, parent: CommId, new: CommId, members: Members) -> Call {
    blocking(Operation::Construct(Box::new(Construct { function, parent, new, members })))
}
