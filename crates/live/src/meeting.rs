//! Where the ranks of one collective call leave their data and take their results.
//!
//! Invariant: data moves once, whatever schedule of messages the call is timed by. What several
//! ranks need is joined or folded once and shared, and a record goes when its last rank leaves.

use std::ops::Range;

use mpirage_mpi::ContextId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Blocks, Payload};

/// Sharing a block costs as much as copying so many bytes.
const LEAST_SHARED: usize = 512;

/// A name for one collective call that all its ranks arrive at by themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MeetingId {
    pub context: ContextId,
    /// How many calls on the communicator came before.
    pub number: u32,
    /// How many times a persistent call was started before.
    pub round: u32,
    /// The ranks on both sides. Their seats are those of the first side, then those of the other.
    pub seats: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Contribution {
    pub meeting: MeetingId,
    pub seat: u32,
    pub data: Blocks,
    /// For [`Need::Mail`]: the seat that each block is for.
    pub addressees: Box<[u32]>,
    /// The rank will not collect.
    pub leaves: bool,
}

/// A seat, and the number of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pick {
    pub seat: u32,
    pub block: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    One(Pick),
    Several(Vec<Pick>),
    /// The blocks that are addressed to this seat, by the seat that gave them and then in order.
    Mail(u32),
    /// Of those, the ones that these picks name, counting each giver's from 0.
    MailFrom(u32, Vec<Pick>),
    /// The one block of each of these seats.
    All(Range<u32>),
    /// The same block of each of these seats.
    Column(Range<u32>, u32),
    /// These bytes of the reduction of the seats' data.
    Reduction(Range<u32>, Range<usize>),
    /// The reduction of so many seats, from the first.
    Prefix(u32),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Collected {
    Blocks(Blocks),
    /// A [`Need::Column`] of blocks that are too large to be worth joining.
    Pieces(Vec<Payload>),
    /// Nobody has folded these yet. A user's operator is valid only in a rank, so the rank does.
    Operands(Vec<Payload>),
}

#[derive(Default)]
pub(crate) struct Meetings(FxHashMap<MeetingId, Record>);

struct Record {
    data: Vec<Blocks>,
    mail: FxHashMap<u32, Vec<Pick>>,
    staying: u32,
    /// What all ranks need of the first side, and of the second.
    shared: [Option<Blocks>; 2],
    /// The reductions of the first seat, the first two, and so on.
    prefixes: Vec<Payload>,
}

impl Meetings {
    pub fn contribute(&mut self, contribution: Contribution) {
        let Contribution { meeting, seat, data, addressees, leaves } = contribution;
        let record = self.record(meeting);
        record.data[seat as usize] = data;
        for (block, to) in (0..).zip(addressees) {
            record.mail.entry(to).or_default().push(Pick { seat, block });
        }
        if leaves {
            self.leave(meeting);
        }
    }

    pub fn collect(&mut self, meeting: MeetingId, need: &Need) -> Collected {
        let collected = self.record(meeting).collect(need);
        self.leave(meeting);
        collected
    }

    /// Keeps what a rank made of the operands that it got for `need`: for a prefix, the result
    /// after each operand; otherwise the last.
    pub fn keep_folded(&mut self, meeting: MeetingId, need: &Need, mut results: Vec<Payload>) {
        let Some(record) = self.0.get_mut(&meeting) else { return };
        match need {
            Need::Reduction(seats, _) => *record.shared(seats) = results.pop().map(Blocks::single),
            Need::Prefix(length) => {
                let first = *length as usize - results.len();
                let known = record.prefixes.len() - first;
                record.prefixes.extend(results.into_iter().skip(known));
            }
            _ => unreachable!("only reductions have operands"),
        }
    }

    fn record(&mut self, meeting: MeetingId) -> &mut Record {
        self.0.entry(meeting).or_insert_with(|| Record {
            data: vec![Blocks::default(); meeting.seats as usize],
            mail: FxHashMap::default(),
            staying: meeting.seats,
            shared: [None, None],
            prefixes: Vec::new(),
        })
    }

    fn leave(&mut self, meeting: MeetingId) {
        let record = self.record(meeting);
        record.staying -= 1;
        if record.staying == 0 {
            self.0.remove(&meeting);
        }
    }
}

impl Record {
    fn collect(&mut self, need: &Need) -> Collected {
        let mut mail = match need {
            Need::Mail(to) | Need::MailFrom(to, _) => self.mail.remove(to).unwrap_or_default(),
            _ => Vec::new(),
        };
        mail.sort_unstable();
        let piece = |pick: &Pick| self.data[pick.seat as usize].get(pick.block);
        Collected::Blocks(match need {
            Need::One(pick) => Blocks::single(self.data[pick.seat as usize].share(pick.block)),
            Need::Several(picks) => Blocks::join(picks.iter().map(piece)),
            Need::Mail(_) => Blocks::join(mail.iter().map(piece)),
            Need::MailFrom(_, picks) => {
                Blocks::join(picks.iter().map(|&pick| nth_from(&mail, pick).map_or(&[][..], piece)))
            }
            Need::Column(seats, block) => {
                let givers = self.data[seats.start as usize..seats.end as usize].iter();
                if givers.clone().any(|data| data.get(*block).len() >= LEAST_SHARED) {
                    return Collected::Pieces(givers.map(|data| data.share(*block)).collect());
                }
                self.column(seats, *block)
            }
            Need::All(seats) => {
                let all = self.shared(seats).take().unwrap_or_else(|| self.column(seats, 0));
                self.shared(seats).insert(all).clone()
            }
            Need::Reduction(seats, part) => match self.shared(seats) {
                Some(result) => Blocks::single(clipped(result.data(), part)),
                None => return Collected::Operands(self.operands(seats.clone()).collect()),
            },
            Need::Prefix(length) => match self.prefixes.get(*length as usize - 1) {
                Some(result) => Blocks::single(result.clone()),
                None => {
                    let rest = self.operands(self.prefixes.len() as u32..*length);
                    let known = self.prefixes.last().cloned();
                    return Collected::Operands(known.into_iter().chain(rest).collect());
                }
            },
        })
    }

    fn shared(&mut self, seats: &Range<u32>) -> &mut Option<Blocks> {
        &mut self.shared[usize::from(seats.start > 0)]
    }

    fn column(&self, seats: &Range<u32>, block: u32) -> Blocks {
        Blocks::join(seats.clone().map(|seat| self.data[seat as usize].get(block)))
    }

    fn operands(&self, seats: Range<u32>) -> impl Iterator<Item = Payload> {
        seats.map(|seat| self.data[seat as usize].data().clone())
    }
}

impl Need {
    /// What the rank wants of the reduction that it folded itself.
    pub fn part_of(&self, result: &Payload) -> Payload {
        match self {
            Self::Reduction(_, part) => clipped(result, part),
            _ => result.clone(),
        }
    }
}

fn clipped(data: &Payload, part: &Range<usize>) -> Payload {
    data.slice(part.start.min(data.len())..part.end.min(data.len()))
}

fn nth_from(mail: &[Pick], wanted: Pick) -> Option<&Pick> {
    let first = mail.partition_point(|letter| letter.seat < wanted.seat);
    mail.get(first + wanted.block as usize).filter(|letter| letter.seat == wanted.seat)
}
