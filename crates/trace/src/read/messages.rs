//! Sends and receives on the world, as SimGrid's lines and plain ones give them.

use mpirage_base::Bytes;
use mpirage_mpi::{
    BasicType, CommId, CommRank, Element, Expect, Operation, Receive, ReceiveMode, Send, SendMode,
    Source, Tag, Ticket, Wanted,
};

use super::plain::{Plain, name};
use crate::syntax::Form;

const SEND: u64 = name("send");
const ISEND: u64 = name("isend");
const RECV: u64 = name("recv");
const IRECV: u64 = name("irecv");

#[inline]
pub fn send(
    mode: SendMode,
    to: Option<CommRank>,
    tag: Tag,
    (size, element): (Bytes, Element),
) -> Send {
    let (comm, ticket, expect) = (CommId::WORLD, Ticket::default(), Expect::Open);
    Send { mode, comm, to, tag, size, element, ticket, expect }
}

#[inline]
pub fn receive(from: Source, tag: Option<Tag>, (capacity, element): (Bytes, Element)) -> Receive {
    let wanted = Wanted { comm: CommId::WORLD, from, tag, expect: Expect::Open };
    Receive { mode: ReceiveMode::Standard, wanted, capacity, element }
}

impl Plain {
    /// A send or a receive in one of the first seven types, which all dialects count alike.
    #[inline(always)]
    pub fn message(&self, ranks: u32, untyped: BasicType) -> Option<(Operation, Form)> {
        let (&[peer, tag, count], id) = self.numbers().split_first_chunk()?;
        let basic = match *id {
            [id] if id <= BasicType::Byte as u32 => BasicType::from_id(id as u8)?,
            [] => untyped,
            _ => return None,
        };
        let (peer, tag) = ((peer < ranks).then_some(CommRank(peer))?, Tag(tag));
        let amount = (basic.size() * u64::from(count), Element::Basic(basic));
        let form =
            if matches!(self.name, ISEND | IRECV) { Form::Immediate } else { Form::Blocking };
        let operation = match self.name {
            SEND | ISEND => Operation::Send(send(SendMode::Standard, Some(peer), tag, amount)),
            RECV | IRECV => Operation::Receive(receive(Source::Rank(peer), Some(tag), amount)),
            _ => return None,
        };
        Some((operation, form))
    }
}
