//! Cartesian topologies. Ranks are never reordered.

use std::rc::Rc;

use mpirage_mpi::{Constructor, Members};

use super::arguments::natural;
use super::constructors::make;
use super::graphs::{make_first, map_first};
use crate::abi::*;
use crate::objects::{Axis, Comm, Grid, Topology, balanced_factors};
use crate::rank::{Rank, Result, ensure, error};

fn grid_of(comm: &Comm) -> Result<&Grid> {
    match comm.topology.get().map(Rc::as_ref) {
        Some(Topology::Cartesian(grid)) => Ok(grid),
        _ => Err(error!(MPI_ERR_TOPOLOGY, "the communicator has no Cartesian topology")),
    }
}

/// A grid, and its number of ranks.
fn read_grid(axes: c_int, lengths: Array<c_int>, periods: Array<c_int>) -> Result<(Grid, u32)> {
    let axes = natural(axes, MPI_ERR_DIMS, "the number of dimensions")?;
    let axis = |(&length, &periodic): (&c_int, &c_int)| {
        let length = natural(length, MPI_ERR_DIMS, "a dimension")? as u32;
        Ok(Axis { length, periodic: periodic != 0 })
    };
    let axes = lengths
        .read(axes)?
        .iter()
        .zip(periods.read(axes)?)
        .map(axis)
        .collect::<Result<Vec<_>>>()?;
    let size = axes.iter().fold(1, |size, axis| axis.length.saturating_mul(size));
    Ok((Grid(axes), size))
}

pub fn cart_create(
    rank: &Rank,
    comm: CommHandle,
    axes: c_int,
    lengths: Array<c_int>,
    periods: Array<c_int>,
    _reorder: bool,
    new: Out<CommHandle>,
) -> Result {
    let (comm, (grid, size)) = (rank.comm(comm)?, read_grid(axes, lengths, periods)?);
    make_first(rank, Constructor::CartCreate, &comm, size, Topology::Cartesian(grid), new)
}

pub fn cart_map(
    rank: &Rank,
    comm: CommHandle,
    axes: c_int,
    lengths: Array<c_int>,
    periods: Array<c_int>,
    place: Out<c_int>,
) -> Result {
    place.set(map_first(&*rank.comm(comm)?, read_grid(axes, lengths, periods)?.1)?);
    Ok(())
}

pub fn cart_sub(
    rank: &Rank,
    comm: CommHandle,
    remain: Array<c_int>,
    new: Out<CommHandle>,
) -> Result {
    let comm = rank.comm(comm)?;
    let grid = grid_of(&comm)?;
    let (mut kept, mut colour) = (Vec::new(), 0);
    let places = grid.0.iter().zip(grid.coordinates(comm.rank()));
    for ((&axis, coordinate), &remains) in places.zip(remain.read(grid.0.len())?) {
        if remains != 0 { kept.push(axis) } else { colour = colour * axis.length + coordinate }
    }
    // As in MPICH, only the first rank gets a grid with no dimensions.
    let colour = (!kept.is_empty() || comm.rank() == 0).then_some(colour);
    let members = Members::Split { colour, key: comm.rank() as i32 };
    let part = make(rank, Constructor::CartSub, &comm, members, new)?;
    part.inspect(|part| part.shape(Topology::Cartesian(Grid(kept))));
    Ok(())
}

pub fn cartdim_get(rank: &Rank, comm: CommHandle, axes: Out<c_int>) -> Result {
    axes.set(grid_of(&*rank.comm(comm)?)?.0.len() as c_int);
    Ok(())
}

pub fn cart_get(
    rank: &Rank,
    handle: CommHandle,
    room: c_int,
    lengths: OutArray<c_int>,
    periods: OutArray<c_int>,
    coordinates: OutArray<c_int>,
) -> Result {
    let comm = rank.comm(handle)?;
    cart_coords(rank, handle, comm.rank() as c_int, room, coordinates)?;
    let of_axis = |axis: &Axis| (axis.length as c_int, c_int::from(axis.periodic));
    let (all_lengths, all_periods): (Vec<_>, Vec<_>) =
        grid_of(&comm)?.0.iter().map(of_axis).unzip();
    Ok(lengths.write(&all_lengths).and(periods.write(&all_periods))?)
}

pub fn cart_coords(
    rank: &Rank,
    comm: CommHandle,
    place: c_int,
    room: c_int,
    coordinates: OutArray<c_int>,
) -> Result {
    let comm = rank.comm(comm)?;
    let (grid, place) = (grid_of(&comm)?, comm.member(place, MPI_ERR_RANK)?);
    let axes = grid.0.len();
    ensure!(room >= axes as c_int, MPI_ERR_ARG, "there is room for {room} of {axes} dimensions");
    let cells = coordinates.cells(axes)?.iter();
    cells
        .zip(grid.coordinates(place.0))
        .for_each(|(cell, coordinate)| cell.set(coordinate as c_int));
    Ok(())
}

pub fn cart_rank(
    rank: &Rank,
    comm: CommHandle,
    coordinates: Array<c_int>,
    place: Out<c_int>,
) -> Result {
    let comm = rank.comm(comm)?;
    let (axes, mut found) = (&grid_of(&comm)?.0, 0);
    for (axis, &coordinate) in axes.iter().zip(coordinates.read(axes.len())?) {
        let outside = || {
            error!(MPI_ERR_ARG, "coordinate {coordinate} is outside a dimension of {}", axis.length)
        };
        found = found * axis.length + axis.wrap(coordinate.into()).ok_or_else(outside)?;
    }
    place.set(found as c_int);
    Ok(())
}

pub fn cart_shift(
    rank: &Rank,
    comm: CommHandle,
    axis: c_int,
    distance: c_int,
    source: Out<c_int>,
    target: Out<c_int>,
) -> Result {
    let comm = rank.comm(comm)?;
    let grid = grid_of(&comm)?;
    ensure!(!grid.0.is_empty(), MPI_ERR_TOPOLOGY, "the grid has no dimensions");
    ensure!((axis as usize) < grid.0.len(), MPI_ERR_ARG, "the grid has no dimension {axis}");
    for (out, sign) in [(source, -1), (target, 1)] {
        let neighbour = grid.shift(comm.rank(), axis as usize, sign * i64::from(distance));
        out.set(neighbour.map_or(MPI_PROC_NULL, |neighbour| neighbour.0 as c_int));
    }
    Ok(())
}

pub fn dims_create(_: &Rank, nodes: c_int, axes: c_int, lengths: OutArray<c_int>) -> Result {
    ensure!(nodes > 0, MPI_ERR_ARG, "the number of nodes is {nodes}");
    let lengths = lengths.cells(natural(axes, MPI_ERR_DIMS, "the number of dimensions")?)?;
    let (free, fixed): (Vec<_>, Vec<_>) = lengths.iter().partition(|length| length.get() == 0);
    let divide =
        |rest: c_int, length: c_int| (length > 0 && rest % length == 0).then(|| rest / length);
    let rest = fixed.iter().map(|length| length.get()).try_fold(nodes, divide);
    let rest = rest.filter(|&rest| rest == 1 || !free.is_empty());
    let rest =
        rest.ok_or_else(|| error!(MPI_ERR_DIMS, "the given dimensions do not fit {nodes} nodes"))?;
    let factors = balanced_factors(rest as u32, free.len());
    free.into_iter().zip(factors).for_each(|(length, factor)| length.set(factor as c_int));
    Ok(())
}
