//! The text of one call.

use mpirage_base::Bytes;
use mpirage_mpi::{
    Call, CommId, CommRank, Completion, Construct, Element, Envelope, Exchange, Launch, Members,
    Operation, Outcome, Receive, ReceiveMode, Send, SendMode, Source, Status, SyncFunction, Tag,
    Wanted, WindowSync, WorldRank,
};

use super::collective::write_collective;
use super::has_wildcard;
use super::lists::{write_group, write_list};
use crate::syntax::write_name;
use crate::write::Words;

pub struct Line<'a>(pub &'a mut Vec<u8>);

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Failed,
    Gave(&'a Outcome),
}

pub fn write_envelope(line: &mut Vec<u8>, envelope: Envelope) {
    line.number(envelope.source.0).text(":").number(envelope.tag.0);
}

/// What sizes are counted in: whole elements of a basic type, or else bytes.
#[inline]
pub fn unit(element: Element, mut sizes: impl Iterator<Item = Bytes>) -> Option<u64> {
    let Element::Basic(basic) = element else { return None };
    // The sizes of basic types are powers of two, and a division would cost more than the line.
    let unit = basic.size().0;
    sizes.all(|size| size.0 & (unit - 1) == 0).then_some(unit)
}

#[inline]
pub fn count(size: Bytes, unit: Option<u64>) -> u64 {
    size.0 >> unit.map_or(0, u64::trailing_zeros)
}

#[inline]
pub fn write_datatype(line: &mut Vec<u8>, element: Element, unit: Option<u64>) {
    match element {
        Element::Basic(basic) if unit.is_some() => line.field(basic as u8),
        Element::Basic(basic) => line.text(" b").number(basic as u8),
        Element::Predefined(size) => line.text(" p").number(size),
        Element::Derived(size) => line.text(" d").number(size),
    };
}

impl<'a> Line<'a> {
    /// All that is known when the call is made, but for the requests of a start.
    #[inline]
    pub fn start(buffer: &'a mut Vec<u8>, rank: WorldRank, call: &Call) -> Self {
        buffer.clear();
        buffer.number(rank.0).text(" ");
        match call {
            // The first few make up most of any trace.
            Call::Compute { .. } => _ = buffer.text("compute"),
            Call::Operate(Operation::Send(Send { mode: SendMode::Standard, .. }), launch)
                if !matches!(launch, Launch::Persistent(_)) =>
            {
                buffer.extend(launch.request().map(|_| b'i'));
                buffer.text("send");
            }
            Call::Operate(
                Operation::Receive(Receive { mode: ReceiveMode::Standard, .. }),
                launch,
            ) if !matches!(launch, Launch::Persistent(_)) => {
                buffer.extend(launch.request().map(|_| b'i'));
                buffer.text("recv");
            }
            Call::Sleep(_) => _ = buffer.text("sleep"),
            _ => write_name(call.name(), buffer),
        }
        let mut line = Self(buffer);
        line.arguments(call);
        if let Some(comm) = call.comm().filter(|&comm| comm != CommId::WORLD) {
            line.option("comm", comm.0);
        }
        line
    }

    /// Adds what timing chose, and the site.
    #[inline]
    pub fn end(&mut self, call: &Call, ending: Ending<'_>, site: Option<u32>) -> &[u8] {
        match ending {
            Ending::Failed if !call.is_poll() => {}
            Ending::Gave(outcome) if !outcome.failed => self.choice(call, outcome),
            _ => _ = self.0.text(" got=none"),
        }
        if let Some(site) = site {
            self.0.text(" @").number(site);
        }
        self.0.text("\n")
    }

    #[inline]
    fn choice(&mut self, call: &Call, outcome: &Outcome) {
        use Completion::*;
        let is_wildcard = match call {
            Call::Operate(operation, Launch::Blocking) => has_wildcard(operation),
            Call::Probe(probe) => probe.wanted.has_wildcard(),
            Call::Complete(complete) => {
                let chooses = matches!(complete.function, Waitany | Waitsome | Testany | Testsome);
                if chooses && !outcome.completed.is_empty() {
                    write_list(self.key("got"), outcome.completed.iter().map(|it| it.request.0));
                }
                false
            }
            Call::Synchronise(sync) => {
                let locks = matches!(sync.function, SyncFunction::Lock | SyncFunction::LockAll);
                if locks && !sync.unchecked {
                    self.option("got", outcome.turn);
                }
                false
            }
            _ => false,
        };
        if let (true, Status::Message { envelope, .. }) = (is_wildcard, outcome.status) {
            write_envelope(self.key("got"), envelope);
        }
    }

    #[inline]
    fn key(&mut self, key: &str) -> &mut Vec<u8> {
        self.0.text(" ").text(key).text("=")
    }

    #[inline]
    fn option(&mut self, key: &str, value: impl Into<u64>) {
        self.key(key).number(value);
    }

    fn flag(&mut self, key: &str, is_set: bool) {
        if is_set {
            self.key(key).text("yes");
        }
    }

    #[inline]
    fn arguments(&mut self, call: &Call) {
        match call {
            Call::Init { synchronise: false } => _ = self.key("sync").text("no"),
            &Call::Compute { flops, threads } => {
                self.0.text(" ").amount(flops.0);
                if threads > 1 {
                    self.option("threads", threads);
                }
            }
            Call::Sleep(duration) => _ = self.0.text(" ").amount(duration.0.max(0.0)),
            Call::ReadClock { times } => _ = self.0.field(*times),
            Call::Operate(operation, launch) => {
                self.operation(operation);
                launch.request().into_iter().for_each(|request| self.option("req", request.0));
            }
            Call::Probe(probe) => {
                self.wanted(&probe.wanted);
                probe.claim.into_iter().for_each(|claim| self.option("msg", claim.0));
            }
            Call::Complete(complete) => {
                write_list(self.key("req"), complete.requests.iter().map(|request| request.0));
            }
            &Call::Ready { request, last, .. } => {
                self.option("req", request.0);
                self.flag("last", last);
            }
            Call::Cancel(request, _) | Call::FreeRequest(request) => self.option("req", request.0),
            Call::Synchronise(sync) => self.window_sync(sync),
            Call::Init { .. }
            | Call::Finalize
            | Call::Start(_)
            | Call::FreeComm(_)
            | Call::Housekeep(..) => {}
        }
    }

    #[inline]
    fn operation(&mut self, operation: &Operation) {
        match operation {
            Operation::Send(send) => {
                self.target(send.to).field(send.tag.0);
                self.amount(send.size, send.element);
            }
            Operation::Receive(receive) => self.receive(receive),
            Operation::Exchange(exchange) => self.exchange(exchange),
            Operation::Collective(collective) => write_collective(self.0, collective),
            Operation::Construct(construct) => self.construct(construct),
            Operation::Access(access) => {
                self.target(access.target).field(access.sent.0).field(access.fetched.0);
            }
            Operation::File(access) => _ = self.0.field(access.size.0),
        }
    }

    #[inline]
    fn target(&mut self, target: Option<CommRank>) -> &mut Vec<u8> {
        match target {
            Some(rank) => self.0.field(rank.0),
            None => self.0.text(" null"),
        }
    }

    #[inline]
    fn source(&mut self, source: Source) -> &mut Vec<u8> {
        match source {
            Source::Rank(rank) => self.target(Some(rank)),
            Source::Nobody => self.target(None),
            Source::Any => self.0.text(" any"),
        }
    }

    #[inline]
    fn tag(&mut self, tag: Option<Tag>) {
        match tag {
            Some(tag) => self.0.number(tag.0),
            None => self.0.text("any"),
        };
    }

    #[inline]
    fn wanted(&mut self, wanted: &Wanted) {
        self.source(wanted.from).text(" ");
        self.tag(wanted.tag);
    }

    #[inline]
    fn amount(&mut self, size: Bytes, element: Element) {
        let unit = unit(element, [size].into_iter());
        write_datatype(self.0.field(count(size, unit)), element, unit);
    }

    #[inline]
    fn receive(&mut self, receive: &Receive) {
        self.wanted(&receive.wanted);
        self.amount(receive.capacity, receive.element);
        if let ReceiveMode::Claimed(claim) = receive.mode {
            self.option("msg", claim.0);
        }
    }

    fn exchange(&mut self, Exchange { send, receive, .. }: &Exchange) {
        let sent = unit(send.element, [send.size].into_iter());
        let received = unit(receive.element, [receive.capacity].into_iter());
        self.0.field(count(send.size, sent));
        self.target(send.to).field(count(receive.capacity, received));
        write_datatype(self.source(receive.wanted.from), send.element, sent);
        write_datatype(self.0, receive.element, received);
        if (send.tag, receive.wanted.tag) != (Tag(0), Some(Tag(0))) {
            self.key("tags").number(send.tag.0).text(":");
            self.tag(receive.wanted.tag);
        }
    }

    fn construct(&mut self, construct: &Construct) {
        self.option("new", construct.new.0);
        match &construct.members {
            Members::Same => {}
            &Members::Split { colour, key } => {
                match colour {
                    Some(colour) => self.option("colour", colour),
                    None => _ = self.key("colour").text("none"),
                }
                self.key("key").signed(key.into());
            }
            Members::Subset(group) => write_group(self.key("subset"), group),
            Members::Listed { local, remote, key } => {
                write_group(self.key("group"), local);
                remote.iter().for_each(|remote| write_group(self.key("remote"), remote));
                self.option("tag", *key);
            }
            Members::Bridge { leader, remote } => {
                self.option("leader", leader.0);
                if let Some(remote) = remote {
                    self.option("via", remote.comm.0);
                    self.option("remote", remote.rank.0);
                    self.option("tag", remote.tag.0);
                }
            }
            Members::Merge { high } => _ = self.key("high").text(if *high { "yes" } else { "no" }),
        }
    }

    fn window_sync(&mut self, sync: &WindowSync) {
        if !sync.peers.is_empty() {
            write_list(self.key("peers"), sync.peers.iter().map(|peer| peer.0));
        }
        self.flag("exclusive", sync.exclusive);
        self.flag("nocheck", sync.unchecked);
    }
}
