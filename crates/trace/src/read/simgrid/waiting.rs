//! SimGrid's `wait`, `test` and `waitall`.

use mpirage_base::Result;
use mpirage_mpi::{Call, CollectiveKind, Complete, Completion, Expect, Requests, SendMode};

use super::pending::Key;
use super::player::{Owed, Player};
use super::{is_collective_tag, lost};
use crate::read::fields::Fields;
use crate::syntax::{Action, Form};

/// How far to look for the line that ends a request's life.
const LOOK_AHEAD_LINES: usize = 256;

/// The tags by which the waits of some non-blocking collectives can be told apart.
const COLLECTIVE_TAGS: [(CollectiveKind, i32); 3] = [
    (CollectiveKind::Barrier, -779),
    (CollectiveKind::Bcast, -3335),
    (CollectiveKind::Allreduce, -4446),
];

pub fn collective_key(kind: CollectiveKind) -> Key {
    Key::collective(COLLECTIVE_TAGS.iter().find(|it| it.0 == kind).map_or(0, |it| it.1))
}

#[inline]
fn complete(function: Completion, requests: Requests) -> Option<Call> {
    Some(Call::Complete(Complete { function, requests, expect: Expect::Open }))
}

/// The source, target and tag of a `wait` or a `test`.
#[inline]
fn triple(mut fields: Fields<'_>, base: i64) -> Result<[i64; 3]> {
    let mut rank = |what| Ok(fields.required(what)?.integer()?.saturating_sub(base));
    let (source, target): (Result<i64>, Result<i64>) = (rank("source"), rank("destination"));
    Ok([source?, target?, fields.required("tag")?.integer()?])
}

/// What a line names: `None` if it is bare.
pub type Named = Option<[i64; 3]>;

impl Player<'_> {
    #[inline]
    pub(super) fn read_named(&self, mut fields: Fields<'_>) -> Result<Named> {
        let whole = fields;
        if fields.next().is_none() || !self.context.is_tagged()? {
            return Ok(None);
        }
        let named = triple(whole, self.context.is_one_based()?.into())?;
        if !is_collective_tag(named[2]) {
            let ends = [fields.optional("destination"), { whole }.optional("source")];
            for (word, rank) in ends.into_iter().flatten().zip([named[1], named[0]]) {
                self.context.checked_rank(word, rank.max(0))?;
            }
        }
        Ok(Some(named))
    }

    /// A line that names no pending request has no effect.
    #[inline]
    pub(super) fn wait_or_test(
        &mut self,
        function: Completion,
        named: Named,
    ) -> Result<Option<Call>> {
        if !self.select(named)? {
            return Ok(None);
        }
        Ok(match self.pending.newest() {
            Some((_, Some(request))) => {
                self.owed = if function == Completion::Wait { Owed::Wait } else { Owed::Test };
                complete(function, Requests::from_slice(&[request]))
            }
            Some((key, None)) => {
                if function == Completion::Wait || !self.is_named_again(key)? {
                    self.pending.retire_newest();
                }
                None
            }
            None => None,
        })
    }

    /// Makes the request that a line names the newest.
    #[inline]
    fn select(&mut self, named: Named) -> Result<bool> {
        let Some([source, target, tag]) = named else {
            if self.pending.len() > 1 && self.context.is_tagged()? {
                return Err(lost("which request this call was on"));
            }
            self.pending.drop_index();
            return Ok(true);
        };
        if is_collective_tag(tag) {
            let known = COLLECTIVE_TAGS.iter().find(|it| i64::from(it.1) == tag);
            let key = Key::collective(known.map_or(0, |it| it.1));
            if known.is_none() && self.pending.count(key, 2) > 1 {
                return Err(lost("which non-blocking collective this call was on"));
            }
            return Ok(self.pending.select(key));
        }
        let own = self.own();
        if source != own && target != own {
            return Ok(false);
        }
        // SimGrid's converter swaps the ends of a receive.
        Ok(self.pending.select(Key::message(own, source, target, tag))
            || self.context.is_converted()
                && self.pending.select(Key::message(own, target, source, tag)))
    }

    #[inline]
    pub(super) fn wait_for_all(&mut self, recorded: Option<u64>) -> Result<Option<Call>> {
        let requests = self.pending.select_all();
        let pending = self.pending.untested();
        if let Some(count) = recorded.filter(|&count| 0 < count && count < pending as u64) {
            return Err(lost(&format!("which {count} of the {pending} pending requests it is on")));
        }
        self.owed = Owed::WaitAll;
        Ok(complete(Completion::Waitall, requests))
    }

    pub(super) fn after_test(&mut self, failed: bool) -> Result<()> {
        let Some((key, _)) = self.pending.newest() else { return Ok(()) };
        if failed {
            self.pending.mark_newest_tested();
        } else if self.is_named_again(key)? {
            self.pending.mark_newest_done();
        } else {
            self.pending.retire_newest();
        }
        Ok(())
    }

    /// Whether the recorded run went on to wait for the newest request, or to test it again. If
    /// not, its test succeeded there too, and the next `wait` with this key is for a later one.
    fn is_named_again(&mut self, key: Key) -> Result<bool> {
        if !self.context.is_tagged()? {
            return Ok(true);
        }
        let (context, own) = (&self.context, self.own());
        let base = context.is_one_based()?.into();
        let mut others = self.pending.count(key, LOOK_AHEAD_LINES) - 1;
        let found = self.cursor.look_ahead(LOOK_AHEAD_LINES, |mut fields| {
            let action = Action::named(fields.next()?).ok()?;
            let named = match action {
                Action::Complete(Completion::Waitall) => return Some(false),
                Action::Complete(_) => {
                    let [source, target, tag] = triple(fields, base).ok()?;
                    Key::message(own, source, target, tag)
                }
                Action::Send(_, Form::Immediate) => {
                    Key::of_send(own, &context.send(SendMode::Standard, fields).ok()?)
                }
                Action::Receive(form @ Form::Immediate) => {
                    Key::of_receive(own, &context.receive(form, fields).ok()?.wanted)
                }
                _ => return None,
            };
            match action {
                _ if named != key => {}
                Action::Complete(_) if others == 0 => return Some(true),
                Action::Complete(Completion::Wait) => others -= 1,
                Action::Complete(_) => return Some(false),
                _ => others += 1,
            }
            None
        });
        Ok(found.unwrap_or(false))
    }
}
