//! The calls of plain lines. Whatever is doubtful or wrong is left to the general reader.

use mpirage_base::{Bytes, Flops};
use mpirage_mpi::{BasicType, Call, CommRank, Element, Operation, SendMode, Source, Tag};

use super::pending::Key;
use super::player::Player;
use super::point_to_point::{receive, send};
use crate::read::plain::{Plain, name};
use crate::syntax::Form;

const COMPUTE: u64 = name("compute");
const SEND: u64 = name("send");
const ISEND: u64 = name("isend");
const RECV: u64 = name("recv");
const IRECV: u64 = name("irecv");

impl Player<'_> {
    /// Overwrites `call`, unless it declines the line.
    #[inline]
    pub(super) fn shortcut(&mut self, line: &Plain, call: &mut Call) -> Option<()> {
        let form =
            if matches!(line.name, ISEND | IRECV) { Form::Immediate } else { Form::Blocking };
        match (line.name, line.numbers()) {
            (COMPUTE, &[flops]) if !self.context.options.skip_compute => {
                *call = Call::Compute { flops: Flops(flops.into()), threads: 1 };
            }
            (SEND | ISEND, numbers) => {
                let (to, tag, amount) = self.message(numbers)?;
                let send = send(SendMode::Standard, Some(to), tag, amount);
                let launch = self.launch(form, Key::of_send(self.own(), &send), Bytes::ZERO);
                *call = Call::Operate(Operation::Send(send), launch);
            }
            (RECV | IRECV, numbers) => {
                let (from, tag, amount) = self.message(numbers)?;
                let receive = receive(Source::Rank(from), Some(tag), amount);
                let key = Key::of_receive(self.own(), &receive.wanted);
                let launch = self.launch(form, key, receive.capacity);
                *call = Call::Operate(Operation::Receive(receive), launch);
            }
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn message(&self, numbers: &[u32]) -> Option<(CommRank, Tag, (Bytes, Element))> {
        let (&[peer, tag, count], id) = numbers.split_first_chunk()?;
        let basic = match *id {
            [id] if id <= BasicType::Byte as u32 => BasicType::from_id(id as u8)?,
            [] => self.context.default_type.get(),
            _ => return None,
        };
        let amount = (basic.size() * u64::from(count), Element::Basic(basic));
        let is_sound = peer < self.context.text.ranks() && self.context.survey.is_known_tagged();
        is_sound.then_some((CommRank(peer), Tag(tag), amount))
    }
}
