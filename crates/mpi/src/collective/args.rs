//! A collective call, as its schedule sees it.

use std::ops::Range;
use std::sync::Arc;

use mpirage_base::Bytes;

use super::pattern::Segments;
use crate::{Collective, CollectiveKind, CommId, Element, Neighbours, Operator, Root, Sizes};

/// Sizes are those of [`Collective`].
#[derive(Clone)]
pub struct Args {
    pub kind: CollectiveKind,
    pub root: u32,
    /// The root as it was given, for intercommunicators.
    pub side_root: Root,
    pub send: Sizes,
    pub receive: Sizes,
    pub element: Element,
    pub operator: Option<Operator>,
    pub in_place: bool,
    pub blocking: bool,
    pub neighbours: Option<Arc<Neighbours>>,
}

impl Args {
    pub fn of(call: &Collective, blocking: bool) -> Self {
        let Collective {
            kind, root, send, receive, element, operator, in_place, neighbours, ..
        } = call.clone();
        let (side_root, root) = (root, if let Root::Rank(root) = root { root.0 } else { 0 });
        // Only a reduction has the same datatype on every rank, and all must cut the data alike.
        let element = if kind.reduces() { element } else { Element::BYTE };
        Self {
            kind,
            root,
            side_root,
            send,
            receive,
            element,
            operator,
            in_place,
            blocking,
            neighbours,
        }
    }

    /// Blocking, in bytes, with root 0.
    pub fn new(kind: CollectiveKind, size: Bytes) -> Self {
        Self::of(&Collective::new(kind, CommId::WORLD, size), true)
    }

    /// A step of this call that is a collective itself, with root 0.
    pub fn like(&self, kind: CollectiveKind, size: Bytes) -> Self {
        let Self { element, operator, blocking, .. } = *self;
        let step = Self { blocking, ..Self::new(kind, size) };
        if kind.reduces() { Self { element, operator, ..step } } else { step }
    }

    pub fn rooted(&self, root: u32) -> Self {
        Self { root, ..self.clone() }
    }

    /// The vector, or the own block.
    #[inline]
    pub fn size(&self) -> Bytes {
        self.send.of(0)
    }

    pub fn count(&self) -> u64 {
        self.element.count_in(self.size())
    }

    pub fn commutes(&self) -> bool {
        self.operator.is_none_or(Operator::commutes)
    }

    pub fn has_predefined_operator(&self) -> bool {
        self.operator.is_none_or(Operator::is_predefined)
    }

    pub fn is_derived(&self) -> bool {
        matches!(self.element, Element::Derived(_))
    }

    /// Whether every member knows that no member has any data.
    pub fn is_empty(&self, members: u32) -> bool {
        use CollectiveKind::*;
        match self.kind {
            Allgatherv | ReduceScatter => self.receive.total(members) == Bytes::ZERO,
            kind => {
                kind != Barrier
                    && !kind.is_vector()
                    && !kind.is_among_neighbours()
                    && self.size() == Bytes::ZERO
            }
        }
    }

    pub fn expects(&self, from: u32) -> bool {
        self.receive.of(from) > Bytes::ZERO
    }

    /// The blocks to send that are not empty.
    pub fn blocks_for(
        &self,
        members: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, Bytes)> {
        members.map(|to| (to, self.send.of(to))).filter(|(_, size)| *size > Bytes::ZERO)
    }

    pub fn whole(&self) -> Segments {
        Segments::whole(self.size())
    }

    pub fn segments(&self, wanted: u64) -> Segments {
        Segments::of(self.size(), self.element.size(), wanted)
    }

    /// Cuts the vector into `count` parts, the longer ones first, and gives the size of a range.
    pub fn parts(&self, count: u32) -> impl Fn(Range<u32>) -> Bytes + use<> {
        let (element, count) = (self.element.size(), u64::from(count));
        let (length, longer) = (self.count() / count, self.count() % count);
        let start = move |part: u32| u64::from(part) * length + longer.min(part.into());
        move |parts| element * (start(parts.end) - start(parts.start))
    }
}
