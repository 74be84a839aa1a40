//! Our lines for collectives.

use std::sync::Arc;

use mpirage_base::{Bytes, Flops, Result};
use mpirage_mpi::{Collective, CollectiveKind, CommRank, Neighbours, Operator, Root, Sizes};

use super::line::Line;
use crate::read::fields::Word;
use crate::syntax::{Field, Side, bare_name, layout};

impl Line<'_> {
    pub fn collective(&mut self, kind: CollectiveKind) -> Result<Collective> {
        let mut collective = Collective::new(kind, self.comm()?, Bytes::ZERO);
        let (mut sent, mut received) = (None, None);
        for &field in layout(kind) {
            match field {
                Field::Count(side) | Field::Counts(side) => {
                    let counts = if side == Side::Receive { &mut received } else { &mut sent };
                    *counts = Some(self.fields.required("count")?);
                }
                Field::Total(_) => drop(self.fields.required("total count")?.count()?),
                Field::Flops => {
                    collective.flops = Flops(self.fields.required("flop count")?.amount()?);
                }
                Field::Root => collective.root = self.root()?,
                Field::Type(Side::Receive) => {
                    let unit = self.datatype()?.unit;
                    collective.receive = self.sizes(received, unit)?;
                }
                Field::Type(_) => {
                    let datatype = self.datatype()?;
                    collective.element = datatype.element;
                    collective.send = self.sizes(sent, datatype.unit)?;
                    collective.receive = collective.send.clone();
                }
            }
        }
        collective.operator = self.option("op").map(operator).transpose()?;
        collective.in_place = self.flag("inplace")?.unwrap_or(false);
        if kind.is_among_neighbours() {
            let (sources, targets) = (self.required("sources")?, self.required("targets")?);
            let (sources, targets) =
                (self.ranks(sources, CommRank)?, self.ranks(targets, CommRank)?);
            collective.neighbours = Some(Arc::new(Neighbours { sources, targets }));
        }
        Ok(collective)
    }

    fn root(&mut self) -> Result<Root> {
        match self.fields.optional("root") {
            None => Ok(Root::Rank(CommRank(0))),
            Some(word) if word.is("here") => Ok(Root::Here),
            Some(word) if word.is("null") => Ok(Root::None),
            Some(word) => self.rank(word).map(Root::Rank),
        }
    }

    /// One count, or one for each peer as in `[5,0*3,7]`.
    fn sizes(&self, counts: Option<Word<'_>>, unit: Bytes) -> Result<Sizes> {
        let Some(word) = counts else { return Ok(Sizes::Same(Bytes::ZERO)) };
        let [b'[', text @ .., b']'] = word.text else { return word.size(unit).map(Sizes::Same) };
        let mut sizes = Vec::new();
        for item in (Word { text, ..word }).items() {
            let (count, times) = match item.split_once(b'*') {
                Some((count, times)) => (count, times.below(u32::MAX)?),
                None => (item, 1),
            };
            self.check_length(word, sizes.len() as u64 + u64::from(times))?;
            sizes.extend(std::iter::repeat_n(count.size(unit)?, times as usize));
        }
        Ok(Sizes::Each(sizes.into()))
    }
}

fn operator(word: Word<'_>) -> Result<Operator> {
    let found = Operator::ALL.iter().find(|operator| word.is(bare_name(operator.name())));
    found.copied().ok_or_else(|| word.wrong("is not an operator", "write one such as `op=sum`"))
}
