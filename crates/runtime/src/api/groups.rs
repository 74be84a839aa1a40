//! Groups.

use mpirage_mpi::{CommRank, Group, WorldRank};
use rustc_hash::FxHashSet;

use super::arguments::natural;
use crate::abi::*;
use crate::rank::{Rank, Result, ensure, error};

pub fn group_size(rank: &Rank, group: GroupHandle, size: Out<c_int>) -> Result {
    size.set(rank.group(group)?.len() as c_int);
    Ok(())
}

pub fn group_rank(rank: &Rank, group: GroupHandle, place: Out<c_int>) -> Result {
    place.set(place_in(&rank.group(group)?, rank.id()));
    Ok(())
}

fn place_in(group: &Group, member: WorldRank) -> c_int {
    group.rank_of(member).map_or(MPI_UNDEFINED, |place| place.0 as c_int)
}

fn member_at(group: &Group, place: c_int) -> Result<WorldRank> {
    let member = group.get(CommRank(place as u32));
    member.ok_or_else(|| error!(MPI_ERR_RANK, "a group of {} has no rank {place}", group.len()))
}

pub fn group_translate_ranks(
    rank: &Rank,
    from: GroupHandle,
    n: c_int,
    places: Array<c_int>,
    to: GroupHandle,
    translated: OutArray<c_int>,
) -> Result {
    let (from, to, n) = (rank.group(from)?, rank.group(to)?, natural(n, MPI_ERR_ARG, "n")?);
    for (&place, out) in places.read(n)?.iter().zip(translated.cells(n)?) {
        out.set(if place == MPI_PROC_NULL {
            place
        } else {
            place_in(&to, member_at(&from, place)?)
        });
    }
    Ok(())
}

pub(super) fn compare(one: &Group, other: &Group) -> c_int {
    if one == other {
        MPI_IDENT
    } else if one.len() == other.len() && contains(one, other) {
        MPI_SIMILAR
    } else {
        MPI_UNEQUAL
    }
}

pub(super) fn contains(whole: &Group, part: &Group) -> bool {
    let has = |member| whole.rank_of(member).is_some();
    match (whole.as_strided(), part.as_strided()) {
        // Two members fix the spacing, and the last one the end.
        (Some(_), Some(_)) => part.iter().take(2).chain(part.iter().next_back()).all(has),
        _ => whole == part || part.iter().all(has),
    }
}

pub fn group_compare(
    rank: &Rank,
    one: GroupHandle,
    other: GroupHandle,
    result: Out<c_int>,
) -> Result {
    result.set(compare(&rank.group(one)?, &rank.group(other)?));
    Ok(())
}

/// The members of `from` that are in `filter`, or else those that are not.
fn filtered<'a>(
    from: &'a Group,
    filter: &'a Group,
    inside: bool,
) -> impl Iterator<Item = WorldRank> + 'a {
    from.iter().filter(move |&member| filter.rank_of(member).is_some() == inside)
}

fn combine(
    rank: &Rank,
    [one, other]: [GroupHandle; 2],
    new: Out<GroupHandle>,
    make: fn(&Group, &Group) -> Group,
) -> Result {
    new.set(rank.group_handle(make(&rank.group(one)?, &rank.group(other)?))?);
    Ok(())
}

pub fn group_union(
    rank: &Rank,
    one: GroupHandle,
    other: GroupHandle,
    new: Out<GroupHandle>,
) -> Result {
    combine(rank, [one, other], new, |one, other| {
        one.iter().chain(filtered(other, one, false)).collect()
    })
}

pub fn group_intersection(
    rank: &Rank,
    one: GroupHandle,
    other: GroupHandle,
    new: Out<GroupHandle>,
) -> Result {
    combine(rank, [one, other], new, |one, other| filtered(one, other, true).collect())
}

pub fn group_difference(
    rank: &Rank,
    one: GroupHandle,
    other: GroupHandle,
    new: Out<GroupHandle>,
) -> Result {
    combine(rank, [one, other], new, |one, other| filtered(one, other, false).collect())
}

/// The members at these places, of which none may repeat.
fn chosen(group: &Group, places: impl Iterator<Item = c_int>, class: c_int) -> Result<Group> {
    let mut seen = FxHashSet::default();
    let member = |place| {
        ensure!(seen.insert(place), class, "rank {place} is given twice");
        member_at(group, place)
    };
    places.map(member).collect()
}

fn listed(group: &Group, n: c_int, places: Array<c_int>) -> Result<Group> {
    let (n, size) = (natural(n, MPI_ERR_ARG, "n")?, group.len() as usize);
    ensure!(n <= size, MPI_ERR_ARG, "{n} ranks are given of a group of {size}");
    chosen(group, places.read(n)?.iter().copied(), MPI_ERR_RANK)
}

fn in_ranges(group: &Group, n: c_int, ranges: Array<[c_int; 3]>) -> Result<Group> {
    let ranges = ranges.read(natural(n, MPI_ERR_ARG, "n")?)?;
    let lengths =
        ranges.iter().map(|&range| length_of(range, group.len())).collect::<Result<Vec<_>>>()?;
    if let (&[[first, _, stride]], Some((_, step, _))) = (ranges, group.as_strided()) {
        return Ok(Group::strided(member_at(group, first)?, step.wrapping_mul(stride), lengths[0]));
    }
    let places = |(&[first, _, stride], length): (&[c_int; 3], u32)| {
        (0..length as c_int).map(move |index| first + index * stride)
    };
    chosen(group, ranges.iter().zip(lengths).flat_map(places), MPI_ERR_ARG)
}

fn length_of([first, last, stride]: [c_int; 3], size: u32) -> Result<u32> {
    let [from, to, step] = [first, last, stride].map(i64::from);
    let steps = (to - from).checked_div(step).filter(|_| (to - from) * step >= 0);
    let inside =
        |steps: &i64| [from, from + steps * step].iter().all(|end| (0..size.into()).contains(end));
    let length = steps.filter(inside).map(|steps| steps as u32 + 1);
    length.ok_or_else(|| {
        error!(MPI_ERR_ARG, "{first} to {last} by {stride} is no range in a group of {size}")
    })
}

macro_rules! selections {
    ($($include:ident, $exclude:ident: $choose:ident of $item:ty;)*) => {$(
        pub fn $include(
            rank: &Rank, group: GroupHandle, n: c_int, items: Array<$item>, new: Out<GroupHandle>,
        ) -> Result {
            new.set(rank.group_handle($choose(&rank.group(group)?, n, items)?)?);
            Ok(())
        }

        pub fn $exclude(
            rank: &Rank, group: GroupHandle, n: c_int, items: Array<$item>, new: Out<GroupHandle>,
        ) -> Result {
            let group = rank.group(group)?;
            new.set(rank.group_handle(filtered(&group, &$choose(&group, n, items)?, false).collect())?);
            Ok(())
        }
    )*};
}

selections! {
    group_incl, group_excl: listed of c_int;
    group_range_incl, group_range_excl: in_ranges of [c_int; 3];
}

pub fn group_free(rank: &Rank, group: Out<GroupHandle>) -> Result {
    if group.get() != MPI_GROUP_EMPTY {
        rank.groups.remove(group.get())?;
    }
    group.set(MPI_GROUP_NULL);
    Ok(())
}
