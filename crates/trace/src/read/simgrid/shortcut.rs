//! The calls of plain lines. Whatever is doubtful or wrong is left to the general reader.

use mpirage_base::{Bytes, Flops};
use mpirage_mpi::{Call, Operation};

use super::pending::Key;
use super::player::Player;
use crate::read::plain::{Plain, name};

const COMPUTE: u64 = name("compute");

impl Player<'_> {
    /// Overwrites `call`, unless it declines the line.
    #[inline]
    pub(super) fn shortcut(&mut self, line: &Plain, call: &mut Call) -> Option<()> {
        let context = &self.context;
        if let (COMPUTE, &[flops], false) =
            (line.name, line.numbers(), context.options.skip_compute)
        {
            *call = Call::Compute { flops: Flops(flops.into()), threads: 1 };
            return Some(());
        }
        let (operation, form) = line.message(context.text.ranks(), context.default_type.get())?;
        let (key, capacity) = match &operation {
            _ if !context.survey.is_known_tagged() => return None,
            Operation::Send(send) => (Key::of_send(self.own(), send), Bytes::ZERO),
            Operation::Receive(it) => (Key::of_receive(self.own(), &it.wanted), it.capacity),
            _ => return None,
        };
        *call = Call::Operate(operation, self.launch(form, key, capacity));
        Some(())
    }
}
