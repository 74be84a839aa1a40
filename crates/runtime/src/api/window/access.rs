//! Putting, getting and accumulating.

use std::rc::Rc;

use mpirage_base::Bytes;
use mpirage_live::remote::Action;
use mpirage_mpi::{Access, AccessKind, Call, Launch, Operation};

use crate::abi::*;
use crate::datatype::{Buffer, Datatype, Kind, TooLarge};
use crate::operator::{Builtin, Operator};
use crate::rank::{Rank, Result, ensure, error};
use crate::window::{Target, Transfer, Window};

/// An address, a count and a datatype, as the program gave them.
type Items = (Pointer, i64, DatatypeHandle);

/// An access whose window and target are checked.
struct Aimed<'a> {
    rank: &'a Rank,
    window: Rc<Window>,
    /// `None` is `MPI_PROC_NULL`.
    target: Option<Target>,
    datatype: Datatype,
    /// The packed bytes of the target's items.
    size: usize,
    request: Option<Out<RequestHandle>>,
}

impl<'a> Aimed<'a> {
    fn new(
        rank: &'a Rank,
        win: WinHandle,
        (member, displacement): (c_int, i64),
        (count, datatype): (i64, DatatypeHandle),
        request: Option<Out<RequestHandle>>,
    ) -> Result<Self> {
        let window = rank.window(win)?;
        let (member, (count, datatype)) = (window.comm.peer(member)?, rank.items(count, datatype)?);
        let size = count.checked_mul(datatype.size()).ok_or(TooLarge)?;
        let target = |member| Target { member, displacement, count, datatype: datatype.clone() };
        Ok(Self { rank, window, target: member.map(target), datatype, size, request })
    }

    fn buffer(&self, (address, count, datatype): Items) -> Result<Buffer> {
        // Nothing is moved to or from `MPI_PROC_NULL`, so programs pass null buffers with it.
        if self.target.is_none() {
            return self.rank.items(count, datatype).map(|_| Buffer::EMPTY);
        }
        self.rank.buffer(address, count, datatype)
    }

    fn put(&self, origin: Items) -> Result {
        self.update(AccessKind::Put, Action::Replace, &self.buffer(origin)?, None)
    }

    fn get(&self, origin: Items) -> Result {
        self.update(AccessKind::Get, Action::Nothing, &Buffer::EMPTY, Some(self.buffer(origin)?))
    }

    fn accumulate(&self, origin: Items, operator: OpHandle) -> Result {
        ensure!(operator != MPI_NO_OP, MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
        self.update(AccessKind::Accumulate, self.action(operator)?, &self.buffer(origin)?, None)
    }

    /// With `MPI_NO_OP`, the origin's arguments may be anything.
    fn fetch_and_accumulate(
        &self,
        kind: AccessKind,
        origin: Items,
        result: Items,
        operator: OpHandle,
    ) -> Result {
        let origin = if operator == MPI_NO_OP { Buffer::EMPTY } else { self.buffer(origin)? };
        self.update(kind, self.action(operator)?, &origin, Some(self.buffer(result)?))
    }

    fn action(&self, operator: OpHandle) -> Result<Action> {
        match self.rank.operator(operator)? {
            Operator::User(_) => Err(error!(MPI_ERR_OP, "the operator must be a predefined one")),
            Operator::Builtin(Builtin::Replace) => Ok(Action::Replace),
            Operator::Builtin(Builtin::NoOp) => Ok(Action::Nothing),
            Operator::Builtin(_) if self.size == 0 => Ok(Action::Nothing),
            Operator::Builtin(builtin) => {
                let mixed = || error!(MPI_ERR_TYPE, "the target's type mixes predefined types");
                let element = self.datatype.map().uniform().ok_or_else(mixed)?;
                let (name, items) = (builtin.name(), element.name());
                ensure!(
                    builtin.is_defined_for(element),
                    MPI_ERR_OP,
                    "{name} cannot combine {items}"
                );
                Ok(Action::Combine { operator: operator.0, element: element.handle() })
            }
        }
    }

    fn update(
        &self,
        kind: AccessKind,
        action: Action,
        origin: &Buffer,
        result: Option<Buffer>,
    ) -> Result {
        fits(origin.size(), self.size, "the target")?;
        let size = match &result {
            Some(result) if self.target.is_some() => {
                fits(self.size, result.size(), "the result").map(|()| self.size)?
            }
            _ => origin.size(),
        };
        self.launch(kind, Transfer { size, action, data: origin.pack(), result })
    }

    fn launch(&self, kind: AccessKind, transfer: Transfer) -> Result {
        let Self { rank, window, target, request, .. } = self;
        let operation = Operation::Access(Access {
            kind,
            window: window.comm.id,
            target: target.as_ref().map(|target| target.member),
            sent: Bytes(transfer.data.len() as u64),
            fetched: Bytes(if kind.fetches() { transfer.size as u64 } else { 0 }),
        });
        target.as_ref().map_or(Ok(()), |target| window.access(rank, target, transfer))?;
        let Some(request) = request else {
            rank.submit(Call::Operate(operation, Launch::Blocking));
            return Ok(());
        };
        // The request only times the access, so its result must be in place first.
        if kind.fetches() {
            window.settle(rank)?;
        }
        rank.launch_fixed(operation, &window.header, 0).map(|handle| request.set(handle))
    }
}

fn fits(size: usize, room: usize, place: &str) -> Result {
    ensure!(size <= room, MPI_ERR_TRUNCATE, "{size} bytes do not fit in {place}, which has {room}");
    Ok(())
}

/// Defines a function and its form with a request. `$finish` is given the access, and the origin's
/// [`Items`].
macro_rules! with_and_without_request {
    ($plain:ident, $requested:ident($($result:ident: $result_type:ty),*; $($operator:ident)?)
     |$aimed:ident, $origin:ident| $finish:expr) => {
        with_and_without_request!(@one $plain($($result: $result_type),*; $($operator)?;)
            |$aimed, $origin| $finish);
        with_and_without_request!(@one $requested($($result: $result_type),*; $($operator)?; request)
            |$aimed, $origin| $finish);
    };
    (@one $name:ident($($result:ident: $result_type:ty),*; $($operator:ident)?; $($request:ident)?)
     |$aimed:ident, $origin:ident| $finish:expr) => {
        pub fn $name(
            rank: &Rank,
            address: Pointer,
            count: i64,
            datatype: DatatypeHandle,
            $($result: $result_type,)*
            target: c_int,
            displacement: i64,
            target_count: i64,
            target_type: DatatypeHandle,
            $($operator: OpHandle,)?
            win: WinHandle,
            $($request: Out<RequestHandle>,)?
        ) -> Result {
            let (items, request) = ((target_count, target_type), [$($request)?].first().copied());
            let $aimed = Aimed::new(rank, win, (target, displacement), items, request)?;
            let $origin = (address, count, datatype);
            $finish
        }
    };
}

with_and_without_request!(put, rput(;) |aimed, origin| aimed.put(origin));
with_and_without_request!(get, rget(;) |aimed, origin| aimed.get(origin));
with_and_without_request!(
    accumulate, raccumulate(; operator) |aimed, origin| aimed.accumulate(origin, operator)
);
with_and_without_request!(
    get_accumulate,
    rget_accumulate(result: Pointer, result_count: i64, result_type: DatatypeHandle; operator)
    |aimed, origin| {
        let result = (result, result_count, result_type);
        aimed.fetch_and_accumulate(AccessKind::GetAccumulate, origin, result, operator)
    }
);

pub fn fetch_and_op(
    rank: &Rank,
    origin: Pointer,
    result: Pointer,
    datatype: DatatypeHandle,
    target: c_int,
    displacement: i64,
    operator: OpHandle,
    win: WinHandle,
) -> Result {
    let aimed = Aimed::new(rank, win, (target, displacement), (1, datatype), None)?;
    ensure!(aimed.datatype.as_predefined().is_some(), MPI_ERR_TYPE, "the type must be predefined");
    let [origin, result] = [origin, result].map(|address| (address, 1, datatype));
    aimed.fetch_and_accumulate(AccessKind::FetchAndOp, origin, result, operator)
}

pub fn compare_and_swap(
    rank: &Rank,
    origin: Pointer,
    expected: Pointer,
    result: Pointer,
    datatype: DatatypeHandle,
    target: c_int,
    displacement: i64,
    win: WinHandle,
) -> Result {
    let aimed = Aimed::new(rank, win, (target, displacement), (1, datatype), None)?;
    let kind = aimed.datatype.as_predefined().map(|predefined| predefined.kind());
    let exact = matches!(kind, Some(Kind::Integer(_) | Kind::Logical(_) | Kind::Byte));
    ensure!(exact, MPI_ERR_TYPE, "the type must be a predefined integer, logical or byte");
    let mut data = aimed.buffer((origin, 1, datatype))?.pack();
    aimed.buffer((expected, 1, datatype))?.append_to(&mut data);
    let (size, result) = (aimed.size, Some(aimed.buffer((result, 1, datatype))?));
    aimed.launch(AccessKind::CompareAndSwap, Transfer { size, action: Action::Swap, data, result })
}
