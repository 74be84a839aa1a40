//! SimGrid's lines for collectives.

use mpirage_base::{Bytes, Diagnostic, Flops, Result};
use mpirage_mpi::{Collective, CollectiveKind, CommId, CommRank, Element, Root, Sizes, WorldRank};

use super::{Context, RECORD_AGAIN};
use crate::read::fields::{Fields, Word};
use crate::syntax::{Field, Side, layout};

const ZERO: Word<'static> = Word { text: b"0", what: "count" };

/// What a line says of the send side or the receive side.
#[derive(Clone, Copy)]
struct Amounts<'a> {
    counts: Counts<'a>,
    id: Option<Word<'a>>,
}

#[derive(Clone, Copy)]
enum Counts<'a> {
    One(Word<'a>),
    /// The first fields of these.
    Each(Fields<'a>),
}

impl Context<'_> {
    pub(super) fn collective(
        &self,
        own: WorldRank,
        kind: CollectiveKind,
        mut fields: Fields<'_>,
    ) -> Result<Collective> {
        if let Some(block) = self.scattered_block(kind, fields)? {
            return Ok(block);
        }
        let mut collective = Collective::new(kind, CommId::WORLD, Bytes::ZERO);
        let mut sides = [Amounts { counts: Counts::One(ZERO), id: None }; 2];
        let lacks_receive_count = self.lacks_receive_count(kind, fields)?;
        let slot = |side| usize::from(side == Side::Receive);
        for &field in layout(kind) {
            match field {
                Field::Count(Side::Receive) if lacks_receive_count => {}
                Field::Count(side) => {
                    sides[slot(side)].counts = Counts::One(fields.required("count")?);
                }
                Field::Counts(side) => sides[slot(side)].counts = self.skip_vector(&mut fields)?,
                Field::Total(_) => drop(fields.required("total count")?.count()?),
                Field::Flops => collective.flops = Flops(fields.required("flop count")?.amount()?),
                Field::Root => {
                    let root = fields.optional("root").map_or(Ok(0), |root| self.rank(root))?;
                    collective.root = Root::Rank(CommRank(root));
                }
                Field::Type(side) => sides[slot(side)].id = fields.optional("datatype"),
            }
        }
        self.set_sizes(&mut collective, own, sides)?;
        Ok(collective)
    }

    fn skip_vector<'a>(&self, fields: &mut Fields<'a>) -> Result<Counts<'a>> {
        let (start, ranks) = (*fields, self.text.ranks());
        match fields.nth(ranks as usize - 1) {
            Some(_) => Ok(Counts::Each(start)),
            None => Err(Diagnostic::new(format!(
                "this line lacks a count for each of the {ranks} ranks; if the call was on a smaller \
                 communicator, SimGrid did not record which"
            ))
            .help(RECORD_AGAIN)),
        }
    }

    /// SimGrid leaves out a receive count of 0, which shifts the fields after it.
    fn lacks_receive_count(&self, kind: CollectiveKind, mut fields: Fields<'_>) -> Result<bool> {
        let layout = layout(kind);
        let has_both = layout.starts_with(&[Field::Count(Side::Send), Field::Count(Side::Receive)]);
        if !has_both || fields.count() + 1 != layout.len() {
            return Ok(false);
        }
        let (first, second) = (fields.required("count")?, fields.required("count")?);
        let shifted = match kind.has_root() {
            true => first.count()? != second.count()? && second.count()? < self.text.ranks().into(),
            false => first.count()? == 0,
        };
        Ok(shifted && self.is_tagged()?)
    }

    /// SimGrid writes `MPI_Reduce_scatter_block` as a zero for each element, and then the type.
    fn scattered_block(
        &self,
        kind: CollectiveKind,
        fields: Fields<'_>,
    ) -> Result<Option<Collective>> {
        if kind != CollectiveKind::ReduceScatter {
            return Ok(None);
        }
        let (count, ranks) = (fields.count().saturating_sub(1), self.text.ranks() as usize);
        let is_vector = count == ranks || count == ranks + 1;
        let Some(id) = fields.last() else { return Ok(None) };
        if is_vector || count == 0 || fields.take(count).any(|field| field != b"0") {
            return Ok(None);
        }
        let element = self.element(Some(Word { text: id, what: "datatype" }))?;
        let (kind, size) = (CollectiveKind::ReduceScatterBlock, element.size() * count as u64);
        Ok(Some(Collective { element, ..Collective::new(kind, CommId::WORLD, size) }))
    }

    fn sizes(&self, amounts: Amounts<'_>) -> Result<(Sizes, Element)> {
        match amounts.counts {
            Counts::One(count) => {
                self.measure(count, amounts.id).map(|(size, element)| (Sizes::Same(size), element))
            }
            Counts::Each(fields) => {
                let element = self.element(amounts.id)?;
                let counts = fields.take(self.text.ranks() as usize);
                let sizes = counts.map(|text| Word { text, what: "count" }.size(element.size()));
                Ok((Sizes::Each(sizes.collect::<Result<_>>()?), element))
            }
        }
    }

    /// Reads only the sides that count on this rank: the others may hold anything.
    fn set_sizes(
        &self,
        collective: &mut Collective,
        own: WorldRank,
        [send, receive]: [Amounts<'_>; 2],
    ) -> Result<()> {
        use CollectiveKind::*;
        let is_root = collective.root == Root::Rank(CommRank(own.0));
        let sends_nothing = matches!(send.counts, Counts::One(count) if count.text == b"0");
        let both = |amounts| self.sizes(amounts).map(|(sizes, it)| (sizes.clone(), sizes, it));
        let own_block = |sizes: &Sizes| Sizes::Same(sizes.of(own.0));
        let none = Sizes::Same(Bytes::ZERO);
        (collective.send, collective.receive, collective.element) = match collective.kind {
            Gather if is_root && sends_nothing => both(receive)?,
            Allgather | Alltoall if sends_nothing => both(receive)?,
            Scatter if !is_root => both(receive)?,
            Gatherv if !is_root => self.sizes(send).map(|(sizes, it)| (sizes, none, it))?,
            Scatterv if !is_root => self.sizes(receive).map(|(sizes, it)| (none, sizes, it))?,
            Gatherv | Allgatherv => {
                self.sizes(receive).map(|(all, it)| (own_block(&all), all, it))?
            }
            Scatterv => self.sizes(send).map(|(all, it)| (all.clone(), own_block(&all), it))?,
            Alltoallv | Alltoallw => {
                let (sent, element) = self.sizes(send)?;
                (sent, self.sizes(receive)?.0, element)
            }
            _ => both(send)?,
        };
        Ok(())
    }
}
