//! Small worlds and short calls, for tests.

use std::cell::RefCell;
use std::rc::Rc;

use mpirage_base::{Bytes, Flops, Result, Seconds};
use mpirage_engine::Config;
use mpirage_platform::{HostId, Platform};

use crate::*;

/// Every message alone takes this latency, plus its size and 16 bytes at 1 GB/s.
pub const LATENCY: f64 = 2e-6;

pub fn cluster(hosts: u32) -> Platform {
    let xml = format!(
        r#"<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-{}" speed="1Gf" bw="1GBps" lat="1us"/></platform>"#,
        hosts - 1
    );
    Platform::from_xml(&xml, "test.xml").unwrap()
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
pub fn run(model: Model, calls: Vec<Vec<Call>>) -> Result<Vec<Log>> {
    let ranks = calls.len() as u32;
    world(cluster(ranks), model, (0..ranks).map(HostId).collect())
        .run_calls(|rank| calls[rank as usize].clone())
}

pub fn compute(seconds: f64) -> Call {
    Call::Compute { flops: Flops(seconds * 1e9), threads: 1 }
}

pub fn sleep(seconds: f64) -> Call {
    Call::Sleep(Seconds(seconds))
}

fn launch(request: Option<u32>) -> Launch {
    request.map_or(Launch::Blocking, |request| Launch::Immediate(RequestId(request)))
}

pub fn send(mode: SendMode, to: u32, tag: u32, size: u64, request: Option<u32>) -> Call {
    let (comm, to, element) = (CommId::WORLD, Some(CommRank(to)), Element::BYTE);
    let send = Send {
        mode,
        comm,
        to,
        tag: Tag(tag),
        size: Bytes(size),
        element,
        ticket: Ticket(0),
        expect: Expect::Open,
    };
    Call::Operate(Operation::Send(send), launch(request))
}

/// `None` is a wildcard.
pub fn wanted(from: Option<u32>, tag: Option<u32>) -> Wanted {
    let from = from.map_or(Source::Any, |from| Source::Rank(CommRank(from)));
    Wanted { comm: CommId::WORLD, from, tag: tag.map(Tag), expect: Expect::Open }
}

pub fn receive(from: Option<u32>, tag: Option<u32>, request: Option<u32>) -> Call {
    let receive = Receive {
        mode: ReceiveMode::Standard,
        wanted: wanted(from, tag),
        capacity: Bytes(u64::MAX),
        element: Element::BYTE,
    };
    Call::Operate(Operation::Receive(receive), launch(request))
}

pub fn complete(function: Completion, requests: &[u32]) -> Call {
    Call::Complete(Complete {
        function,
        requests: requests.iter().copied().map(RequestId).collect(),
        expect: Expect::Open,
    })
}

pub fn collective(call: Collective, request: Option<u32>) -> Call {
    Call::Operate(Operation::Collective(Box::new(call)), launch(request))
}
