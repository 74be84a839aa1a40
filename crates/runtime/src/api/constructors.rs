//! Making communicators.

use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use mpirage_mpi::{Constructor, Constructor::*, Group, Launch, Members, RemoteLeader};
use rustc_hash::FxBuildHasher;

use super::arguments::{natural, tag_of};
use super::attributes::holder;
use super::communicators::{release, remote_group};
use super::groups::contains;
use crate::abi::*;
use crate::objects::{Comm, Header, Info, ObjectKind, Request, Work, id_of};
use crate::rank::{Rank, Result, ensure, error};

/// Gives the program the new communicator, or the null handle if the caller is no member.
pub(super) fn make(
    rank: &Rank,
    function: Constructor,
    parent: &Comm,
    members: Members,
    new: Out<CommHandle>,
) -> Result<Option<Rc<Comm>>> {
    let comm = rank.construct(function, parent, members, Launch::Blocking)?;
    new.set(comm.as_ref().map_or(MPI_COMM_NULL, |comm| comm.handle()));
    Ok(comm)
}

fn duplicate(
    rank: &Rank,
    function: Constructor,
    (comm, info): (CommHandle, InfoHandle),
    new: Out<CommHandle>,
    request: Option<Out<RequestHandle>>,
) -> Result {
    let (original, hints) = (rank.comm(comm)?, rank.hints(info)?);
    new.set(MPI_COMM_NULL);
    let mut launch = Launch::Blocking;
    if let Some(request) = request {
        request
            .set(rank.requests.insert(Request::active(Work::Collective(None), &original.header))?);
        launch = Launch::Immediate(id_of(request.get()));
    }
    let copy = rank.construct(function, &original, Members::Same, launch)?.expect("it is a member");
    copy.header.hints.replace(hints);
    original.topology.get().map(|topology| copy.topology.set(topology.clone()));
    if let Err(error) = holder(rank, &original).copy_to(&copy.header.attributes) {
        return release(rank, &copy).and(Err(error));
    }
    new.set(copy.handle());
    Ok(())
}

pub fn comm_dup(rank: &Rank, comm: CommHandle, new: Out<CommHandle>) -> Result {
    duplicate(rank, CommDup, (comm, MPI_INFO_NULL), new, None)
}

pub fn comm_dup_with_info(
    rank: &Rank,
    comm: CommHandle,
    info: InfoHandle,
    new: Out<CommHandle>,
) -> Result {
    duplicate(rank, CommDupWithInfo, (comm, info), new, None)
}

pub fn comm_idup(
    rank: &Rank,
    comm: CommHandle,
    new: Out<CommHandle>,
    request: Out<RequestHandle>,
) -> Result {
    duplicate(rank, CommIdup, (comm, MPI_INFO_NULL), new, Some(request))
}

pub fn comm_idup_with_info(
    rank: &Rank,
    comm: CommHandle,
    info: InfoHandle,
    new: Out<CommHandle>,
    request: Out<RequestHandle>,
) -> Result {
    duplicate(rank, CommIdupWithInfo, (comm, info), new, Some(request))
}

fn subgroup(rank: &Rank, comm: &Comm, group: GroupHandle) -> Result<Group> {
    let group = rank.group(group)?;
    let inside = contains(&comm.members.local, &group);
    ensure!(inside, MPI_ERR_GROUP, "the group has a member that the communicator has not");
    Ok(group)
}

pub fn comm_create(
    rank: &Rank,
    comm: CommHandle,
    group: GroupHandle,
    new: Out<CommHandle>,
) -> Result {
    let comm = rank.comm(comm)?;
    let group = subgroup(rank, &comm, group)?;
    let members = match (comm.is_inter(), group.rank_of(rank.id())) {
        (true, place) => {
            Members::Split { colour: place.map(|_| 0), key: place.map_or(0, |it| it.0 as i32) }
        }
        (false, _) => Members::Subset(group),
    };
    make(rank, CommCreate, &comm, members, new).map(drop)
}

/// A rank outside `local` takes no part.
fn make_listed(
    rank: &Rank,
    function: Constructor,
    parent: &Comm,
    (local, remote, key): (Group, Option<Group>, u64),
    new: Out<CommHandle>,
) -> Result<Option<Rc<Comm>>> {
    new.set(MPI_COMM_NULL);
    if local.rank_of(rank.id()).is_none() {
        return Ok(None);
    }
    make(rank, function, parent, Members::Listed { local, remote, key }, new)
}

pub fn comm_create_group(
    rank: &Rank,
    comm: CommHandle,
    group: GroupHandle,
    tag: c_int,
    new: Out<CommHandle>,
) -> Result {
    let comm = rank.comm(comm)?;
    comm.require_intra()?;
    let members = (subgroup(rank, &comm, group)?, None, tag_of(tag)?.0.into());
    make_listed(rank, CommCreateGroup, &comm, members, new).map(drop)
}

/// The handler is the new communicator's, and takes the errors of making it.
fn make_from_groups(
    rank: &Rank,
    (local, remote): (GroupHandle, Option<GroupHandle>),
    (tag, info, errhandler): (Text, InfoHandle, ErrhandlerHandle),
    new: Out<CommHandle>,
) -> Result {
    let errhandler = rank.errhandler(errhandler, ObjectKind::Comm)?;
    let check = || -> Result<(_, Info)> {
        let (local, remote) = (rank.group(local)?, remote.map(|it| rank.group(it)).transpose()?);
        let overlaps = remote.as_ref().is_some_and(|remote| remote.rank_of(rank.id()).is_some());
        ensure!(!overlaps, MPI_ERR_COMM, "the caller is in the remote group");
        let tag = tag.bytes()?;
        ensure!(tag.len() <= MPI_MAX_STRINGTAG_LEN, MPI_ERR_ARG, "the string tag is too long");
        Ok(((local, remote, FxBuildHasher.hash_one(tag)), rank.hints(info)?))
    };
    let (members, hints) =
        check().map_err(|error| error.on(&Header::new(MPI_COMM_NULL, errhandler.clone())))?;
    new.set(MPI_COMM_NULL);
    let function = match &members.1 {
        Some(remote) if remote.is_empty() => return Ok(()),
        Some(_) => IntercommCreateFromGroups,
        None => CommCreateFromGroup,
    };
    if let Some(comm) = make_listed(rank, function, &rank.alone, members, new)? {
        comm.header.errhandler.replace(errhandler);
        comm.header.hints.replace(hints);
    }
    Ok(())
}

pub fn comm_create_from_group(
    rank: &Rank,
    group: GroupHandle,
    tag: Text,
    info: InfoHandle,
    errhandler: ErrhandlerHandle,
    new: Out<CommHandle>,
) -> Result {
    make_from_groups(rank, (group, None), (tag, info, errhandler), new)
}

/// The groups say all that the leaders would tell each other.
pub fn intercomm_create_from_groups(
    rank: &Rank,
    local: GroupHandle,
    _local_leader: c_int,
    remote: GroupHandle,
    _remote_leader: c_int,
    tag: Text,
    info: InfoHandle,
    errhandler: ErrhandlerHandle,
    new: Out<CommHandle>,
) -> Result {
    make_from_groups(rank, (local, Some(remote)), (tag, info, errhandler), new)
}

pub fn comm_split(
    rank: &Rank,
    comm: CommHandle,
    colour: c_int,
    key: c_int,
    new: Out<CommHandle>,
) -> Result {
    let colour = match colour {
        MPI_UNDEFINED => None,
        _ => Some(natural(colour, MPI_ERR_ARG, "the colour")? as u32),
    };
    make(rank, CommSplit, &*rank.comm(comm)?, Members::Split { colour, key }, new).map(drop)
}

const RESOURCE: &str = "mpi_hw_resource_type";
const SHARED_MEMORY: &[u8] = b"mpi_shared_memory";
/// MPICH's `MPIX_COMM_TYPE_NEIGHBORHOOD`.
const NEIGHBOURHOOD: c_int = 4;

/// A simulated host has no parts, so it is the only level of hardware.
pub fn comm_split_type(
    rank: &Rank,
    comm: CommHandle,
    split_type: c_int,
    key: c_int,
    info: InfoHandle,
    new: Out<CommHandle>,
) -> Result {
    let (comm, hints) = (rank.comm(comm)?, rank.hints(info)?);
    let host = Some(rank.clock.rules().host);
    let colour = match split_type {
        MPI_COMM_TYPE_SHARED | MPI_COMM_TYPE_HW_UNGUIDED => host,
        MPI_COMM_TYPE_HW_GUIDED => host.filter(|_| hints.get(RESOURCE) == Some(SHARED_MEMORY)),
        // All ranks see one file system.
        NEIGHBOURHOOD => (hints.get("nbhd_common_dirname"))
            .and_then(|folder| Path::new(OsStr::from_bytes(folder)).is_dir().then_some(0)),
        MPI_UNDEFINED => None,
        _ => return Err(error!(MPI_ERR_ARG, "{split_type} is no type of split")),
    };
    let part = make(rank, CommSplitType, &comm, Members::Split { colour, key }, new)?;
    let Some(part) = part.filter(|_| split_type == MPI_COMM_TYPE_HW_UNGUIDED) else {
        return Ok(());
    };
    // An unguided split gives only strict subsets, and says what they share.
    if part.size() == comm.size() {
        new.set(MPI_COMM_NULL);
        release(rank, &part)?;
    } else if let Ok(mut info) = rank.extras().infos.borrow(info) {
        info.set(RESOURCE, SHARED_MEMORY);
    }
    Ok(())
}

pub fn intercomm_create(
    rank: &Rank,
    local: CommHandle,
    leader: c_int,
    peer_comm: CommHandle,
    remote_leader: c_int,
    tag: c_int,
    new: Out<CommHandle>,
) -> Result {
    let local = rank.comm(local)?;
    local.require_intra()?;
    let leader = local.member(leader, MPI_ERR_RANK)?;
    let mut remote = None;
    if leader == local.members.rank {
        let bridge = rank.comm(peer_comm)?;
        let other = bridge.member(remote_leader, MPI_ERR_RANK)?;
        let apart = local.members.local.rank_of(bridge.members.peers().member(other)).is_none();
        ensure!(apart, MPI_ERR_RANK, "the remote leader is in the local group");
        remote = Some(RemoteLeader { comm: bridge.id, rank: other, tag: tag_of(tag)? });
    }
    make(rank, IntercommCreate, &local, Members::Bridge { leader, remote }, new).map(drop)
}

pub fn intercomm_merge(rank: &Rank, comm: CommHandle, high: bool, new: Out<CommHandle>) -> Result {
    let comm = rank.comm(comm)?;
    remote_group(&comm)?;
    make(rank, IntercommMerge, &comm, Members::Merge { high }, new).map(drop)
}
