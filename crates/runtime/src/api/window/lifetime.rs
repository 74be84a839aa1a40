//! Making, describing and freeing windows.

use crate::abi::*;
use crate::objects::{Info, ObjectKind, get_name, set_name};
use crate::rank::{Rank, Result, ensure};
use crate::window::{Flavour, Window};

/// The hints that the standard defines, with their defaults. They are kept, and change nothing.
const HINTS: [(&str, &str); 6] = [
    ("no_locks", "false"),
    ("accumulate_ordering", "rar,raw,war,waw"),
    ("accumulate_ops", "same_op_no_op"),
    ("same_size", "false"),
    ("same_disp_unit", "false"),
    ("alloc_shared_noncontig", "false"),
];

/// Gives the base of the memory that the window brings.
fn create(
    rank: &Rank,
    flavour: Flavour,
    [size, unit]: [i64; 2],
    info: InfoHandle,
    comm: CommHandle,
    win: Out<WinHandle>,
) -> Result<Pointer> {
    let (comm, hints) = (rank.comm(comm)?, rank.hints(info)?);
    comm.require_intra()?;
    ensure!(size >= 0, MPI_ERR_SIZE, "the size is negative: {size}");
    ensure!(unit > 0, MPI_ERR_DISP, "the displacement unit is {unit}, and must be positive");
    ensure!(size == 0 || flavour != Flavour::Given(Pointer::NULL), MPI_ERR_ARG, "the base is null");
    let window = Window::create(rank, &comm, flavour, size, unit)?;
    window.header.hints.replace(hints);
    win.set(WinHandle(window.header.handle.get()));
    Ok(window.base())
}

pub fn win_create(
    rank: &Rank,
    base: Pointer,
    size: i64,
    unit: i64,
    info: InfoHandle,
    comm: CommHandle,
    win: Out<WinHandle>,
) -> Result {
    create(rank, Flavour::Given(base), [size, unit], info, comm, win).map(drop)
}

pub fn win_allocate(
    rank: &Rank,
    size: i64,
    unit: i64,
    info: InfoHandle,
    comm: CommHandle,
    base: Out<Pointer>,
    win: Out<WinHandle>,
) -> Result {
    create(rank, Flavour::Allocated, [size, unit], info, comm, win).map(|start| base.set(start))
}

pub fn win_allocate_shared(
    rank: &Rank,
    size: i64,
    unit: i64,
    info: InfoHandle,
    comm: CommHandle,
    base: Out<Pointer>,
    win: Out<WinHandle>,
) -> Result {
    create(rank, Flavour::Shared, [size, unit], info, comm, win).map(|start| base.set(start))
}

pub fn win_create_dynamic(
    rank: &Rank,
    info: InfoHandle,
    comm: CommHandle,
    win: Out<WinHandle>,
) -> Result {
    create(rank, Flavour::Dynamic, [0, 1], info, comm, win).map(drop)
}

pub fn win_free(rank: &Rank, win: Out<WinHandle>) -> Result {
    let window = rank.window(win.get())?;
    window.epochs.borrow().ensure_idle()?;
    rank.holder(ObjectKind::Window, &window.header).delete_all()?;
    win.set(MPI_WIN_NULL);
    window.free(rank)
}

pub fn win_attach(rank: &Rank, win: WinHandle, base: Pointer, size: i64) -> Result {
    let window = rank.window(win)?;
    ensure!(size >= 0, MPI_ERR_SIZE, "the size is negative: {size}");
    window.memory.attach(base.address(), size)
}

pub fn win_detach(rank: &Rank, win: WinHandle, base: Pointer) -> Result {
    rank.window(win)?.memory.detach(base.address())
}

pub fn win_shared_query(
    rank: &Rank,
    win: WinHandle,
    member: c_int,
    size: OutCount,
    unit: OutCount,
    base: Out<Pointer>,
) -> Result {
    let window = rank.window(win)?;
    let part = window.shared_part(window.comm.peer(member)?)?;
    base.set(part.0);
    size.set(part.1);
    unit.set(part.2);
    Ok(())
}

pub fn win_get_group(rank: &Rank, win: WinHandle, group: Out<GroupHandle>) -> Result {
    rank.group_handle(rank.window(win)?.comm.members.local.clone()).map(|it| group.set(it))
}

pub fn win_set_name(rank: &Rank, win: WinHandle, name: Text) -> Result {
    set_name(&rank.window(win)?.header.name, name)
}

pub fn win_get_name(rank: &Rank, win: WinHandle, name: OutText, length: Out<c_int>) -> Result {
    get_name(&rank.window(win)?.header.name, "", name, length)
}

pub fn win_set_info(rank: &Rank, win: WinHandle, info: InfoHandle) -> Result {
    rank.window(win)?.header.hints.borrow_mut().update(&rank.hints(info)?);
    Ok(())
}

pub fn win_get_info(rank: &Rank, win: WinHandle, info: Out<InfoHandle>) -> Result {
    let window = rank.window(win)?;
    let given = window.header.hints.borrow();
    let used = HINTS.map(|(key, default)| (key, given.get(key).unwrap_or(default.as_bytes())));
    rank.info_handle(Info::from_iter(used)).map(|it| info.set(it))
}
