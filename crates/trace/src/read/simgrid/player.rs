//! One rank of a SimGrid trace.

use std::ops::Range;

use mpirage_base::{Bytes, Diagnostic, Flops, Result, Seconds};
use mpirage_mpi::{
    BasicType, Call, Completion, Element, Launch, Operation, Outcome, Probe, Receive, SourceLine,
    Status,
};

use super::pending::{Key, Pending, check_fit};
use super::point_to_point::UNKNOWN_SIZE;
use super::waiting::collective_key;
use super::{Context, lost};
use crate::read::fields::Fields;
use crate::read::messages::receive;
use crate::read::replay::{Play, Step};
use crate::read::text::Cursor;
use crate::syntax::{Action, Form};

/// What is left to do with the outcome of the last call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owed {
    Nothing,
    Wait,
    Test,
    WaitAll,
    /// The receive that a probe has found the size for.
    Receive(Form),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// It has read no `init`.
    Bare,
    Initialised,
    /// It has read a `finalize`, which is called once all lines are done.
    Finalizing,
    Ended,
}

pub struct Player<'a> {
    pub(super) context: Context<'a>,
    pub(super) cursor: Cursor<'a>,
    pub(super) pending: Pending,
    pub(super) owed: Owed,
    stage: Stage,
}

impl Play for Player<'_> {
    #[inline]
    fn advance(&mut self, step: &mut Step, outcome: &Outcome) -> Result<bool> {
        if let Some(call) = self.settle(&step.call, outcome)? {
            step.call = call;
            return Ok(true);
        }
        if let Some(line) = self.cursor.peek_plain::<false>()
            && self.shortcut(&line, &mut step.call).is_some()
        {
            self.cursor.pass(&line);
            return Ok(true);
        }
        self.read_call(step)
    }

    #[inline]
    fn line(&self) -> u64 {
        self.cursor.line
    }
}

impl<'a> Player<'a> {
    #[inline(never)]
    fn read_call(&mut self, step: &mut Step) -> Result<bool> {
        loop {
            let Some(line) = self.cursor.advance()? else {
                return Ok(self.conclude()?.map(|call| step.call = call).is_some());
            };
            if let Some(call) = self.translate(line, step)? {
                step.call = call;
                return Ok(true);
            }
        }
    }

    pub fn new(context: Context<'a>, cursor: Cursor<'a>) -> Self {
        let (owed, stage) = (Owed::Nothing, Stage::Bare);
        Self { context, cursor, pending: Pending::default(), owed, stage }
    }

    #[inline]
    pub(super) fn own(&self) -> i64 {
        self.cursor.rank().0.into()
    }

    /// Gives a call if the last one's line needs another.
    #[inline]
    fn settle(&mut self, last: &Call, outcome: &Outcome) -> Result<Option<Call>> {
        match (std::mem::replace(&mut self.owed, Owed::Nothing), last) {
            (Owed::Wait, _) => {
                self.pending.check(1, outcome)?;
                self.pending.retire_newest();
            }
            (Owed::Test, _) => {
                self.pending.check(1, outcome)?;
                self.after_test(outcome.failed)?;
            }
            (Owed::WaitAll, _) => {
                self.pending.check(self.pending.len(), outcome)?;
                match self.context.text.is_crowded() {
                    true => self.pending = Pending::default(),
                    false => self.pending.clear(),
                }
            }
            (Owed::Receive(form), Call::Probe(probe)) => {
                return Ok(Some(self.receive(probed_receive(probe, outcome.status), form)));
            }
            (_, Call::Operate(Operation::Receive(receive), Launch::Blocking)) => {
                check_fit(outcome.status, receive.capacity)?;
            }
            (_, Call::Operate(Operation::Exchange(exchange), _)) => {
                check_fit(outcome.status, exchange.receive.capacity)?;
            }
            _ => {}
        }
        Ok(None)
    }

    /// `None` for a line that makes no call.
    #[inline]
    fn translate(&mut self, line: Range<usize>, step: &mut Step) -> Result<Option<Call>> {
        let mut fields = self.cursor.fields(line);
        let context = &self.context;
        Ok(Some(match Action::named(fields.next().unwrap_or_default())? {
            Action::Compute => {
                let flops = Flops(fields.required("flop count")?.amount()?);
                let call = Call::Compute { flops, threads: 1 };
                return Ok((!context.options.skip_compute).then_some(call));
            }
            Action::Send(mode, form @ (Form::Blocking | Form::Immediate)) => {
                let send = context.send(mode, fields)?;
                let launch = self.launch(form, Key::of_send(self.own(), &send), Bytes::ZERO);
                Call::Operate(Operation::Send(send), launch)
            }
            Action::Receive(form @ (Form::Blocking | Form::Immediate)) => {
                let receive = context.receive(form, fields)?;
                self.receive(receive, form)
            }
            Action::Complete(function @ (Completion::Wait | Completion::Test)) => {
                let named = self.read_named(fields)?;
                return self.wait_or_test(function, named);
            }
            Action::Complete(Completion::Waitall) => {
                let count = fields.optional("request count").map(|count| count.count());
                return self.wait_for_all(count.transpose()?);
            }
            Action::Collective(kind, form @ (Form::Blocking | Form::Immediate))
                if !kind.is_among_neighbours() =>
            {
                let collective = context.collective(self.cursor.rank(), kind, fields)?;
                let launch = self.launch(form, collective_key(kind), Bytes::ZERO);
                Call::Operate(Operation::Collective(collective.into()), launch)
            }
            Action::Exchange { replace, form: Form::Blocking } => {
                let exchange = context.exchange(replace, fields)?;
                Call::Operate(Operation::Exchange(exchange.into()), Launch::Blocking)
            }
            Action::Init => {
                let named = fields.next().map_or(BasicType::Byte, |_| BasicType::Double);
                context.default_type.set(named);
                if self.stage != Stage::Bare {
                    return Err(Diagnostic::new("this rank has had its `init` already")
                        .help("keep each run's trace in files of its own"));
                }
                self.stage = Stage::Initialised;
                Call::Init { synchronise: false }
            }
            Action::Finalize => {
                self.stage = Stage::Finalizing;
                return Ok(None);
            }
            Action::Sleep => Call::Sleep(Seconds(fields.required("duration")?.amount()?)),
            Action::Location => {
                step.site = context.places.intern(location(fields)?);
                return Ok(None);
            }
            Action::CommSize | Action::Construct(_) => return Ok(None),
            other => return Err(lost(missing_from(other))),
        }))
    }

    #[inline]
    pub(super) fn launch(&mut self, form: Form, key: Key, capacity: Bytes) -> Launch {
        match form {
            Form::Blocking => Launch::Blocking,
            _ => Launch::Immediate(self.pending.post(key, capacity)),
        }
    }

    #[inline]
    fn receive(&mut self, receive: Receive, form: Form) -> Call {
        if receive.capacity == UNKNOWN_SIZE {
            self.owed = Owed::Receive(form);
            return Call::Probe(Probe { wanted: receive.wanted, blocking: true, claim: None });
        }
        let key = Key::of_receive(self.own(), &receive.wanted);
        Call::Operate(Operation::Receive(receive), self.launch(form, key, receive.capacity))
    }

    /// The calls that follow the last line, one at a time.
    fn conclude(&mut self) -> Result<Option<Call>> {
        if self.stage == Stage::Initialised {
            self.check_uncut()?;
            self.stage = Stage::Ended;
        }
        if !self.pending.select_all().is_empty() {
            return self.wait_for_all(None);
        }
        let finalizes = std::mem::replace(&mut self.stage, Stage::Ended) == Stage::Finalizing;
        Ok(finalizes.then_some(Call::Finalize))
    }

    /// A trace that is written by hand may do without `finalize` altogether.
    fn check_uncut(&self) -> Result<()> {
        let Context { survey, text, .. } = self.context;
        let warn = || mpirage_base::warn("no rank of this trace has a `finalize`: is it whole?");
        if !self.cursor.is_unterminated() && !survey.finalizes(text, warn)? {
            return Ok(());
        }
        let rank = self.cursor.rank();
        Err(Diagnostic::new(format!("the trace is cut short: rank {rank} has no `finalize`"))
            .help(format!("record or copy it again, or end the rank with `{rank} finalize`")))
    }
}

fn probed_receive(probe: &Probe, status: Status) -> Receive {
    let capacity = if let Status::Message { size, .. } = status { size } else { Bytes::ZERO };
    receive(probe.wanted.from, probe.wanted.tag, (capacity, Element::BYTE))
}

/// The file's name may hold spaces.
fn location(fields: Fields<'_>) -> Result<SourceLine> {
    let text = fields.0.trim_ascii();
    let (file, line) = text.split_at(text.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
    let line = Fields(line).required("line number")?.below(u32::MAX)?;
    let file = String::from_utf8_lossy(file.trim_ascii()).into_owned();
    Ok(SourceLine { function: String::new(), file, line })
}

fn missing_from(action: Action) -> &'static str {
    match action {
        Action::Complete(_) => "which requests it completed",
        Action::Start { .. } => "the persistent requests that it starts",
        Action::Exchange { .. } => "its tags, or which `wait` completes it",
        Action::Access(..) | Action::Synchronise(_) | Action::Housekeep(_) => {
            "its window, or the window's ranks"
        }
        Action::File(_) | Action::SimgridFile => "its file, or the file's ranks",
        _ => "such calls; was the first line of one of mpirage's traces removed?",
    }
}
