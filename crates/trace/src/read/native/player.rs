//! One rank of a trace of our own format.

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::{Call, Expect, Outcome, Rank, Site};

use super::Frame;
use super::line::Line;
use super::shortcut::shortcut;
use super::statement::Statement;
use crate::read::ReadOptions;
use crate::read::replay::{Play, Step};
use crate::read::text::Cursor;
use crate::syntax::Action;

pub struct Player<'a> {
    rank: &'a Rank,
    frame: &'a Frame,
    cursor: Cursor<'a>,
    /// How many lines it has read.
    ordinal: u64,
    repeating: Option<Box<Loop>>,
    skips_compute: bool,
}

struct Loop {
    /// With their lines.
    body: Vec<(Step, u64)>,
    /// The one in progress.
    at: usize,
    rounds_left: Option<u64>,
}

impl Loop {
    /// False once it is over.
    fn advance(&mut self, outcome: &Outcome) -> bool {
        let polled = self.body[self.at].0.call.is_poll();
        // On a faster platform, what a counted loop looks for in vain may be there already.
        if polled && (!outcome.failed || outcome.withheld && self.rounds_left.is_some()) {
            return false;
        }
        self.at = (self.at + 1) % self.body.len();
        if let (0, Some(rounds)) = (self.at, &mut self.rounds_left) {
            *rounds -= 1;
        }
        self.rounds_left != Some(0)
    }

    fn copy_to(&self, step: &mut Step) {
        let (current, _) = &self.body[self.at];
        step.call.clone_from(&current.call);
        step.site = current.site;
    }
}

/// Whether a call is a poll that did not fail in the recorded run.
fn is_to_succeed(call: &Call) -> bool {
    call.is_poll()
        && match call {
            Call::Probe(probe) => probe.wanted.expect != Expect::Nothing,
            Call::Complete(complete) => complete.expect != Expect::Nothing,
            Call::Synchronise(sync) => sync.expect != Expect::Nothing,
            _ => false,
        }
}

impl Play for Player<'_> {
    #[inline]
    fn advance(&mut self, step: &mut Step, outcome: &Outcome) -> Result<bool> {
        if let Some(repeating) = &mut self.repeating {
            if repeating.advance(outcome) {
                repeating.copy_to(step);
                return Ok(true);
            }
            self.repeating = None;
            self.rank.set_loop(None);
        } else if outcome.failed && is_to_succeed(&step.call) {
            let body = vec![(step.clone(), self.cursor.line)];
            self.enter(Loop { body, at: 0, rounds_left: None }, step);
            return Ok(true);
        }
        if let Some(line) = self.cursor.peek_plain::<true>()
            && shortcut(&line, self.frame, step).is_some()
        {
            self.cursor.pass(&line);
            self.ordinal += 1;
            return Ok(true);
        }
        self.read_step(step)
    }

    #[inline]
    fn line(&self) -> u64 {
        self.repeating.as_ref().map_or(self.cursor.line, |it| it.body[it.at].1)
    }
}

impl<'a> Player<'a> {
    pub fn new(
        rank: &'a Rank,
        frame: &'a Frame,
        options: &ReadOptions,
        cursor: Cursor<'a>,
    ) -> Self {
        let skips_compute = options.skip_compute;
        Self { rank, frame, cursor, ordinal: 0, repeating: None, skips_compute }
    }

    #[inline(never)]
    fn read_step(&mut self, step: &mut Step) -> Result<bool> {
        while let Some((statement, site)) = self.read()? {
            match statement {
                Statement::Call(Call::Compute { .. }) if self.skips_compute => continue,
                Statement::Nothing => continue,
                Statement::Call(call) => *step = Step { call, site },
                Statement::Loop { lines, rounds } => {
                    let repeating = self.read_loop(lines, rounds)?;
                    self.enter(repeating, step);
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn enter(&mut self, repeating: Loop, step: &mut Step) {
        self.rank.set_loop(repeating.rounds_left.is_none().then_some(repeating.body.len()));
        self.repeating.insert(repeating.into()).copy_to(step);
    }

    #[inline]
    fn read(&mut self) -> Result<Option<(Statement, Site)>> {
        let Some(text) = self.cursor.advance()? else { return Ok(None) };
        self.ordinal += 1;
        let mut fields = self.cursor.fields(text);
        let action = Action::named(fields.next().unwrap_or_default())?;
        let mut line = Line::new(fields, self.frame.ranks(), self.ordinal)?;
        let statement = line.statement(action)?;
        line.finish()?;
        let Some(word) = line.site else { return Ok(Some((statement, Site::UNKNOWN))) };
        let site = Site(word.count()?);
        match self.frame.site(site) {
            Some(_) => Ok(Some((statement, site))),
            None => Err(word.wrong("is not declared", "add its `site` line, or remove it")),
        }
    }

    fn read_loop(&mut self, lines: u32, rounds: Option<u64>) -> Result<Loop> {
        let help = "follow `loop N` with N lines that poll or read the clock";
        let mut body = Vec::new();
        for _ in 0..lines {
            match self.read()? {
                Some((Statement::Call(call), site)) if call.is_idle() => {
                    body.push((Step { call, site }, self.cursor.line));
                }
                _ => return Err(Diagnostic::new("a loop cannot repeat this line").help(help)),
            }
        }
        if body.is_empty() || rounds == Some(0) {
            return Err(Diagnostic::new("this loop repeats nothing").help(help));
        }
        if rounds.is_none() && !body.iter().any(|(step, _)| is_to_succeed(&step.call)) {
            return Err(Diagnostic::new("this loop never ends, as all its polls fail")
                .help("give it a count of rounds, as in `loop 2 100`"));
        }
        Ok(Loop { body, at: 0, rounds_left: rounds })
    }
}
