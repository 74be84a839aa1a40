//! Starting and ending, sessions, and what a rank can ask about its surroundings.

use mpirage_live::{Answer, Command};
use mpirage_mpi::{Call, Group};

use super::attributes::holder;
use super::info::write_sized;
use crate::abi::*;
use crate::objects::{Header, Info, ObjectKind, Session, Stage};
use crate::rank::{Phase, Rank, Result, ensure, error};

pub fn init(rank: &Rank) -> Result {
    ensure!(rank.phase.get() == Phase::Before, MPI_ERR_OTHER, "MPI was initialised before");
    if !rank.is_open() {
        rank.clock.forgive();
    }
    rank.phase.set(Phase::Initialised);
    rank.main_thread.set(this_thread());
    rank.perform(Call::Init { synchronise: true });
    Ok(())
}

pub fn init_thread(rank: &Rank, required: c_int, provided: Out<c_int>) -> Result {
    init(rank)?;
    rank.thread_level.set(thread_level_for(required));
    query_thread(rank, provided)
}

pub(super) fn thread_level_for(required: c_int) -> c_int {
    required.clamp(MPI_THREAD_SINGLE, MPI_THREAD_SERIALIZED)
}

pub fn query_thread(rank: &Rank, provided: Out<c_int>) -> Result {
    provided.set(rank.thread_level.get());
    Ok(())
}

pub fn is_thread_main(rank: &Rank, flag: OutFlag) -> Result {
    flag.set(rank.main_thread.get() == this_thread());
    Ok(())
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: `pthread_self` has no precondition.
    unsafe { libc::pthread_self() }
}

pub fn initialized(rank: &Rank, flag: OutFlag) -> Result {
    flag.set(rank.phase.get() != Phase::Before);
    Ok(())
}

pub fn finalize(rank: &Rank) -> Result {
    ensure!(rank.phase.get() == Phase::Initialised, MPI_ERR_OTHER, "MPI is not initialised");
    holder(rank, &rank.alone).delete_all()?;
    holder(rank, &rank.world).delete_all()?;
    if rank.requests.any(|request| request.stage == Stage::Active && request.is_held()) {
        rank.warn("calls MPI_Finalize with a request that it never waited for or freed");
    }
    rank.perform(Call::Finalize);
    rank.phase.set(Phase::Finalised);
    Ok(())
}

pub fn finalized(rank: &Rank, flag: OutFlag) -> Result {
    flag.set(rank.phase.get() == Phase::Finalised);
    Ok(())
}

/// The run fails even if the code's low byte, which is all that a shell sees, is 0 by accident.
pub fn abort(rank: &Rank, _: CommHandle, code: c_int) -> Result {
    let status = if code as u8 == 0 && code != 0 { 1 } else { code as u8 };
    rank.stop(format!("called MPI_Abort with code {code}"), status)
}

pub fn wtime(rank: &Rank, now: Out<f64>) -> Result {
    now.set(rank.read_clock().0);
    Ok(())
}

/// That of the clock which MPICH reads.
pub fn wtick(_: &Rank, resolution: Out<f64>) -> Result {
    resolution.set(1e-9);
    Ok(())
}

pub fn get_processor_name(rank: &Rank, name: OutText, length: Out<c_int>) -> Result {
    let Answer::HostName(host) = rank.request(Command::NameHost) else {
        unreachable!("the engine knows every host's name");
    };
    length.set(name.write(host, MPI_MAX_PROCESSOR_NAME - 1)?);
    Ok(())
}

pub fn get_version(_: &Rank, version: Out<c_int>, subversion: Out<c_int>) -> Result {
    version.set(MPI_VERSION);
    subversion.set(MPI_SUBVERSION);
    Ok(())
}

/// Programs that load MPI at run time, such as mpi4py, tell the ABI from the first words.
pub fn get_library_version(_: &Rank, text: OutText, length: Out<c_int>) -> Result {
    let version =
        concat!("MPICH Version: 4.0.2 (ABI only)\nmpirage ", env!("CARGO_PKG_VERSION"), "\n");
    length.set(text.write(version, MPI_MAX_LIBRARY_VERSION_STRING - 1)?);
    Ok(())
}

/// It is there for profilers to replace, and the standard has it do nothing.
pub fn pcontrol(_: &Rank, _level: c_int) -> Result {
    Ok(())
}

const PROCESS_SETS: [&str; 2] = ["mpi://WORLD", "mpi://SELF"];
const THREAD_LEVELS: [&str; 3] =
    ["MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED"];

pub fn session_init(
    rank: &Rank,
    info: InfoHandle,
    errhandler: ErrhandlerHandle,
    session: Out<SessionHandle>,
) -> Result {
    let header = Header::new(MPI_SESSION_NULL, rank.errhandler(errhandler, ObjectKind::Session)?);
    let hints = rank.hints(info).map_err(|error| error.on(&header))?;
    let asked =
        THREAD_LEVELS.iter().find(|level| hints.get("thread_level") == Some(level.as_bytes()));
    header.hints.borrow_mut().set("thread_level", asked.unwrap_or(&THREAD_LEVELS[2]));
    if !rank.is_open() {
        rank.clock.forgive();
    }
    session.set(rank.extras().sessions.insert(Session(header.clone()))?);
    header.handle.set(session.get().0);
    rank.extras().open_sessions.update(|open| open + 1);
    Ok(())
}

pub fn session_finalize(rank: &Rank, session: Out<SessionHandle>) -> Result {
    rank.extras().sessions.remove(session.get())?;
    rank.catch_up();
    rank.extras().open_sessions.update(|open| open - 1);
    session.set(MPI_SESSION_NULL);
    Ok(())
}

pub fn session_get_info(rank: &Rank, session: SessionHandle, used: Out<InfoHandle>) -> Result {
    used.set(rank.info_handle(rank.session(session)?.hints.borrow().clone())?);
    Ok(())
}

pub fn session_get_num_psets(
    rank: &Rank,
    session: SessionHandle,
    info: InfoHandle,
    count: Out<c_int>,
) -> Result {
    rank.session(session).and(rank.hints(info))?;
    count.set(PROCESS_SETS.len() as c_int);
    Ok(())
}

pub fn session_get_nth_pset(
    rank: &Rank,
    session: SessionHandle,
    info: InfoHandle,
    n: c_int,
    length: Out<c_int>,
    out: OutText,
) -> Result {
    rank.session(session).and(rank.hints(info))?;
    let name = PROCESS_SETS
        .get(n as usize)
        .ok_or_else(|| error!(MPI_ERR_ARG, "there is no process set {n}"))?;
    write_sized(name.as_bytes(), length, out)
}

fn process_set(rank: &Rank, session: SessionHandle, name: Text) -> Result<Group> {
    let name = rank.session(session).and(name.stripped().read().map_err(Into::into))?;
    let mut sets = PROCESS_SETS.iter().zip([&rank.world, &rank.alone]);
    let found = sets.find(|(known, _)| known.eq_ignore_ascii_case(&name));
    Ok(found
        .ok_or_else(|| error!(MPI_ERR_ARG, "there is no process set `{name}`"))?
        .1
        .members
        .local
        .clone())
}

pub fn session_get_pset_info(
    rank: &Rank,
    session: SessionHandle,
    name: Text,
    info: Out<InfoHandle>,
) -> Result {
    let size = process_set(rank, session, name)?.len().to_string();
    info.set(rank.info_handle(Info::from_iter([("mpi_size", size)]))?);
    Ok(())
}

pub fn group_from_session_pset(
    rank: &Rank,
    session: SessionHandle,
    name: Text,
    group: Out<GroupHandle>,
) -> Result {
    group.set(rank.group_handle(process_set(rank, session, name)?)?);
    Ok(())
}
