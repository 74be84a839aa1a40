//! What only a whole SimGrid trace can tell.
//!
//! Each question is answered when a line first raises it, mostly from rank 0's first lines.

use std::sync::OnceLock;

use mpirage_base::Result;
use mpirage_mpi::Completion;

use crate::read::fields::Fields;
use crate::read::input::Input;
use crate::read::text::Text;
use crate::read::{Dialect, ReadOptions};
use crate::syntax::Action;

/// Names that only the untagged dialect spells this way.
const CAPITALISED: &[&str] = &[
    "waitAll",
    "allReduce",
    "allToAll",
    "allToAllV",
    "gatherV",
    "scatterV",
    "allGather",
    "allGatherV",
    "reduceScatter",
];

/// The first line that SimGrid's converter writes.
const CONVERTED: &[u8] = b"# version: 1.0";

#[derive(Default)]
pub struct Survey {
    tagged: OnceLock<Result<bool>>,
    one_based: OnceLock<Result<bool>>,
    converted: OnceLock<bool>,
    finalizes: OnceLock<Result<bool>>,
}

fn action(fields: &mut Fields<'_>) -> Option<Action> {
    Action::named(fields.next()?).ok()
}

impl Survey {
    pub fn new(options: ReadOptions) -> Self {
        let Some(dialect) = options.dialect else { return Self::default() };
        Self {
            tagged: Ok(dialect != Dialect::Untagged).into(),
            one_based: Ok(dialect == Dialect::OneBased).into(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn is_tagged(&self, text: &Text) -> Result<bool> {
        let search = || if self.is_converted(text) { Ok(true) } else { find_tags(text) };
        self.tagged.get_or_init(search).clone()
    }

    /// False too until someone has asked.
    #[inline]
    pub fn is_known_tagged(&self) -> bool {
        matches!(self.tagged.get(), Some(Ok(true)))
    }

    /// Whether SimGrid's script made it from an untagged trace.
    pub fn is_converted(&self, text: &Text) -> bool {
        let path = &text.files[0];
        let marked = |mut input: Input<'_>| {
            input.next_line().ok().flatten().is_some_and(|line| line.trim_ascii() == CONVERTED)
        };
        *self.converted.get_or_init(|| path.is_file() && Input::open(path).is_ok_and(marked))
    }

    /// Whether `wait` and `sendRecv` count ranks from 1.
    #[inline]
    pub fn is_one_based(&self, text: &Text) -> Result<bool> {
        self.one_based.get_or_init(|| find_base(text)).clone()
    }

    /// Whether any rank has a `finalize`. `otherwise` is called once if none has.
    pub fn finalizes(&self, text: &Text, otherwise: impl FnOnce()) -> Result<bool> {
        let search = || {
            let is_finalize =
                |mut fields: Fields<'_>| action(&mut fields) == Some(Action::Finalize);
            let found = text.find_map(|_, fields| is_finalize(fields).then_some(()))?.is_some();
            if !found {
                otherwise();
            }
            Ok(found)
        };
        self.finalizes.get_or_init(search).clone()
    }
}

fn find_tags(text: &Text) -> Result<bool> {
    let mut looks_untagged = false;
    let proof = text.find_map(|_, mut fields| {
        let name = fields.next()?;
        looks_untagged |= CAPITALISED.iter().any(|old| old.as_bytes() == name);
        match (Action::named(name).ok()?, fields.take(4).count()) {
            (Action::Send(..) | Action::Receive(_), 2) => Some(false),
            (Action::Send(..) | Action::Receive(_), 3) => {
                looks_untagged = true;
                let last = fields.nth(2).and_then(|last| str::from_utf8(last).ok()?.parse().ok());
                last.is_none_or(|id: i64| !(-1..=6).contains(&id)).then_some(true)
            }
            (Action::Send(..) | Action::Receive(_), 4) => Some(true),
            (Action::Complete(Completion::Wait), 0) => Some(false),
            (Action::Complete(Completion::Wait | Completion::Test), 3) => Some(true),
            _ => None,
        }
    })?;
    Ok(proof.unwrap_or(!looks_untagged))
}

/// One end of the message that a rank waits for is that rank.
fn find_base(text: &Text) -> Result<bool> {
    let proof = text.find_map(|rank, mut fields| {
        action(&mut fields).filter(|&action| action == Action::Complete(Completion::Wait))?;
        let mut integer = || fields.optional("field")?.integer().ok();
        let (ends, tag) = ([integer()?, integer()?], integer()?);
        let (own, next) = (ends.contains(&rank.0.into()), ends.contains(&(rank.0 + 1).into()));
        (own != next && !super::is_collective_tag(tag)).then_some(next)
    })?;
    Ok(proof.unwrap_or(false))
}
