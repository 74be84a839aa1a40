//! What one line of our own format says.

use mpirage_base::{Bytes, Diagnostic, Flops, Result, Seconds};
use mpirage_mpi::{
    Access, AccessKind, Call, CommRank, Complete, Completion, FileAccess, Operation, ReceiveMode,
    RequestId, Start, Started, SyncFunction, Ticket, WindowSync,
};

use super::line::{Line, expect};
use crate::read::fields::Word;
use crate::syntax::{Action, Form, LOOP_LINES};

pub enum Statement {
    Call(Call),
    /// The next `lines` are repeated: `rounds` times, or until one of them succeeds.
    Loop {
        lines: u32,
        rounds: Option<u64>,
    },
    Nothing,
}

impl Line<'_> {
    #[inline]
    pub fn statement(&mut self, action: Action) -> Result<Statement> {
        match action {
            Action::Loop => {
                let lines = self.fields.required("line count")?.below(LOOP_LINES + 1)?;
                let rounds =
                    self.fields.optional("round count").map(|it| it.count()).transpose()?;
                Ok(Statement::Loop { lines, rounds })
            }
            Action::Nothing => Ok(Statement::Nothing),
            _ => self.call(action).map(Statement::Call),
        }
    }

    #[inline]
    fn call(&mut self, action: Action) -> Result<Call> {
        Ok(match action {
            Action::Init => Call::Init { synchronise: self.flag("sync")?.unwrap_or(true) },
            Action::Finalize => Call::Finalize,
            Action::Compute => {
                let flops = Flops(self.fields.required("flop count")?.amount()?);
                let threads = self.option("threads").map_or(Ok(1), |it| it.below(1 << 20))?;
                Call::Compute { flops, threads: threads.max(1) }
            }
            Action::Sleep => Call::Sleep(Seconds(self.fields.required("duration")?.amount()?)),
            Action::ReadClock => {
                let times = self.fields.required("count")?.count()?;
                Call::ReadClock { times: times.try_into().unwrap_or(u32::MAX) }
            }
            Action::Probe { blocking, claims } => Call::Probe(self.probe(blocking, claims)?),
            Action::Start { all } => Call::Start(Start { requests: self.started()?, all }),
            Action::Complete(function) => Call::Complete(self.complete(function)?),
            Action::Ready => {
                let (request, last) = (self.request("req")?, self.flag("last")?.unwrap_or(false));
                Call::Ready { request, last, ticket: Ticket::default() }
            }
            Action::Cancel => {
                let unexpected = |word: Word<'_>| Err(word.wrong("is not `none`", "remove it"));
                Call::Cancel(self.request("req")?, expect(self.option("got"), unexpected)?)
            }
            Action::FreeRequest => Call::FreeRequest(self.request("req")?),
            Action::FreeComm => Call::FreeComm(self.comm()?),
            Action::Housekeep(function) => Call::Housekeep(function, self.comm()?),
            Action::Synchronise(function) => Call::Synchronise(self.window_sync(function)?.into()),
            _ => return self.operation(action),
        })
    }

    #[inline]
    fn operation(&mut self, action: Action) -> Result<Call> {
        let (operation, form) = match action {
            Action::Send(mode, form) => (Operation::Send(self.send(mode)?), Some(form)),
            Action::Receive(form) => {
                (Operation::Receive(self.receive(ReceiveMode::Standard)?), Some(form))
            }
            Action::ClaimedReceive(form) => {
                let mode = ReceiveMode::Claimed(self.request("msg")?);
                (Operation::Receive(self.receive(mode)?), Some(form))
            }
            Action::PartitionedReceive => (
                Operation::Receive(self.receive(ReceiveMode::Partitioned)?),
                Some(Form::Persistent),
            ),
            Action::Exchange { replace, form } => {
                (Operation::Exchange(self.exchange(replace)?.into()), Some(form))
            }
            Action::Collective(kind, form) => {
                (Operation::Collective(self.collective(kind)?.into()), Some(form))
            }
            Action::Access(kind, form) => (Operation::Access(self.access(kind)?), Some(form)),
            Action::Construct(function) => {
                (Operation::Construct(self.construct(function)?.into()), None)
            }
            Action::File(function) => {
                let (size, file) = (self.bytes()?, self.comm()?);
                (Operation::File(FileAccess { function, file, size }), None)
            }
            _ => {
                return Err(Diagnostic::new("only SimGrid's traces have this action")
                    .help("remove the line"));
            }
        };
        let launch = match form {
            Some(form) => self.launch(form)?,
            None => self.optional_launch()?,
        };
        Ok(Call::Operate(operation, launch))
    }

    fn bytes(&mut self) -> Result<Bytes> {
        self.fields.required("size")?.size(Bytes(1))
    }

    fn access(&mut self, kind: AccessKind) -> Result<Access> {
        let (target, sent, fetched) = (self.target()?, self.bytes()?, self.bytes()?);
        Ok(Access { kind, window: self.comm()?, target, sent, fetched })
    }

    fn window_sync(&mut self, function: SyncFunction) -> Result<WindowSync> {
        let peers = self.option("peers").map(|list| self.ranks(list, CommRank)).transpose()?;
        Ok(WindowSync {
            function,
            window: self.comm()?,
            peers: peers.unwrap_or_default(),
            exclusive: self.flag("exclusive")?.unwrap_or(false),
            unchecked: self.flag("nocheck")?.unwrap_or(false),
            expect: expect(self.option("got"), |turn| turn.count())?,
        })
    }

    /// As in `req=3,4>2:7,5>none`.
    fn started(&mut self) -> Result<Vec<Started>> {
        let started = |item: Word<'_>, line: &Self| {
            let (id, got) = item.split_once(b'>').map_or((item, None), |(id, got)| (id, Some(got)));
            let (request, expect) = (RequestId(line.id(id)?), line.envelope(got)?);
            Ok(Started { request, ticket: Ticket::default(), expect })
        };
        self.required("req")?.items().map(|item| started(item, self)).collect()
    }

    #[inline]
    fn complete(&mut self, function: Completion) -> Result<Complete> {
        let (requests, got) = (self.required("req")?, self.option("got"));
        let expect = expect(got, |list| self.requests::<Vec<_>>(list).map(Box::from))?;
        Ok(Complete { function, requests: self.requests(requests)?, expect })
    }
}
