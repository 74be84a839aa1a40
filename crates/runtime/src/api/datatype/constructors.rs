//! Making datatypes.

use super::super::arguments::{count_of, natural};
use crate::abi::*;
use crate::datatype::{
    DistributedAxis, Distribution, Order, Predefined, Recipe, SubarrayAxis, Unit,
};
use crate::rank::{Rank, Result, ensure, error};

fn naturals(values: Counts, length: usize, what: &str) -> Result<Vec<usize>> {
    values.read(length)?.map(|value| natural(value, MPI_ERR_ARG, what)).collect()
}

const LENGTH: &str = "a block length";

fn build(rank: &Rank, recipe: Recipe, newtype: Out<DatatypeHandle>, large: bool) -> Result {
    rank.build_datatype(recipe, large).map(|handle| newtype.set(handle))
}

pub fn type_contiguous(
    rank: &Rank,
    count: i64,
    oldtype: DatatypeHandle,
    newtype: Out<DatatypeHandle>,
    large: bool,
) -> Result {
    let recipe = Recipe::Contiguous { count: count_of(count)?, item: rank.ingredient(oldtype)? };
    build(rank, recipe, newtype, large)
}

/// The constructors that come in two forms: one counts distances in items, the other in bytes.
macro_rules! constructors_in {
    ($unit:expr; $vector:ident, $indexed:ident, $indexed_block:ident) => {
        pub fn $vector(
            rank: &Rank,
            count: i64,
            length: i64,
            stride: i64,
            oldtype: DatatypeHandle,
            newtype: Out<DatatypeHandle>,
            large: bool,
        ) -> Result {
            let (count, length) = (count_of(count)?, natural(length, MPI_ERR_ARG, LENGTH)?);
            let (unit, item) = ($unit, rank.ingredient(oldtype)?);
            build(rank, Recipe::Vector { count, length, stride, unit, item }, newtype, large)
        }

        pub fn $indexed(
            rank: &Rank,
            count: i64,
            lengths: Counts,
            displacements: Counts,
            oldtype: DatatypeHandle,
            newtype: Out<DatatypeHandle>,
            large: bool,
        ) -> Result {
            let recipe = Recipe::Indexed {
                lengths: naturals(lengths, count_of(count)?, LENGTH)?,
                displacements: displacements.read(count_of(count)?)?.collect(),
                unit: $unit,
                item: rank.ingredient(oldtype)?,
            };
            build(rank, recipe, newtype, large)
        }

        pub fn $indexed_block(
            rank: &Rank,
            count: i64,
            length: i64,
            displacements: Counts,
            oldtype: DatatypeHandle,
            newtype: Out<DatatypeHandle>,
            large: bool,
        ) -> Result {
            let recipe = Recipe::IndexedBlock {
                displacements: displacements.read(count_of(count)?)?.collect(),
                length: natural(length, MPI_ERR_ARG, LENGTH)?,
                unit: $unit,
                item: rank.ingredient(oldtype)?,
            };
            build(rank, recipe, newtype, large)
        }
    };
}

constructors_in!(Unit::Items; type_vector, type_indexed, type_create_indexed_block);
constructors_in!(Unit::Bytes; type_create_hvector, type_create_hindexed, type_create_hindexed_block);

pub fn type_create_struct(
    rank: &Rank,
    count: i64,
    lengths: Counts,
    displacements: Counts,
    types: Array<DatatypeHandle>,
    newtype: Out<DatatypeHandle>,
    large: bool,
) -> Result {
    let count = count_of(count)?;
    let recipe = Recipe::Struct {
        lengths: naturals(lengths, count, LENGTH)?,
        displacements: displacements.read(count)?.collect(),
        fields: types.read(count)?.iter().map(|&it| rank.ingredient(it)).collect::<Result<_>>()?,
    };
    build(rank, recipe, newtype, large)
}

pub fn type_create_resized(
    rank: &Rank,
    oldtype: DatatypeHandle,
    lower: i64,
    extent: i64,
    newtype: Out<DatatypeHandle>,
    large: bool,
) -> Result {
    build(rank, Recipe::Resized { lower, extent, item: rank.ingredient(oldtype)? }, newtype, large)
}

fn dimensions(count: c_int) -> Result<usize> {
    ensure!(count > 0, MPI_ERR_DIMS, "an array has at least one dimension, not {count}");
    Ok(count as usize)
}

fn order_of(order: c_int) -> Result<Order> {
    match order {
        MPI_ORDER_C => Ok(Order::C),
        MPI_ORDER_FORTRAN => Ok(Order::Fortran),
        _ => Err(error!(MPI_ERR_ARG, "{order} is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN")),
    }
}

pub fn type_create_subarray(
    rank: &Rank,
    ndims: c_int,
    sizes: Counts,
    subsizes: Counts,
    starts: Counts,
    order: c_int,
    oldtype: DatatypeHandle,
    newtype: Out<DatatypeHandle>,
    large: bool,
) -> Result {
    let ndims = dimensions(ndims)?;
    let (sizes, starts) = (naturals(sizes, ndims, "a size")?, naturals(starts, ndims, "a start")?);
    let subsizes = naturals(subsizes, ndims, "a subsize")?;
    let axis = |i: usize| {
        let (size, subsize, start) = (sizes[i], subsizes[i], starts[i]);
        ensure!(
            start + subsize <= size,
            MPI_ERR_ARG,
            "in dimension {i}, {subsize} items from {start} on do not fit in {size}"
        );
        Ok(SubarrayAxis { size, subsize, start })
    };
    let axes = (0..ndims).map(axis).collect::<Result<_>>()?;
    let recipe =
        Recipe::Subarray { axes, order: order_of(order)?, item: rank.ingredient(oldtype)? };
    build(rank, recipe, newtype, large)
}

pub fn type_create_darray(
    rank: &Rank,
    size: c_int,
    place: c_int,
    ndims: c_int,
    sizes: Counts,
    distributions: Array<c_int>,
    arguments: Array<c_int>,
    processes: Array<c_int>,
    order: c_int,
    oldtype: DatatypeHandle,
    newtype: Out<DatatypeHandle>,
    large: bool,
) -> Result {
    ensure!((0..size).contains(&place), MPI_ERR_RANK, "there is no rank {place} among {size}");
    let ndims = dimensions(ndims)?;
    let (sizes, distributions) = (naturals(sizes, ndims, "a size")?, distributions.read(ndims)?);
    let (arguments, processes) = (arguments.read(ndims)?, processes.read(ndims)?);
    let axis = |i: usize| distributed_axis(sizes[i], distributions[i], arguments[i], processes[i]);
    let axes = (0..ndims).map(axis).collect::<Result<_>>()?;
    let grid = processes.iter().try_fold(1, |grid: c_int, &more| grid.checked_mul(more));
    ensure!(grid == Some(size), MPI_ERR_ARG, "a grid of {processes:?} does not have {size} ranks");
    let (order, item) = (order_of(order)?, rank.ingredient(oldtype)?);
    build(rank, Recipe::Distributed { rank: place as usize, axes, order, item }, newtype, large)
}

fn distributed_axis(
    size: usize,
    distribution: c_int,
    argument: c_int,
    processes: c_int,
) -> Result<DistributedAxis> {
    ensure!(processes > 0, MPI_ERR_ARG, "a dimension of the grid has {processes} ranks");
    let (processes, default) = (processes as usize, argument == MPI_DISTRIBUTE_DFLT_DARG);
    let (distribution, valid) = match distribution {
        MPI_DISTRIBUTE_NONE => (Distribution::None, processes == 1),
        MPI_DISTRIBUTE_CYCLIC => (Distribution::Cyclic, default || argument > 0),
        MPI_DISTRIBUTE_BLOCK => {
            let covers = argument > 0 && argument as usize * processes >= size;
            (Distribution::Block, default || covers)
        }
        _ => return Err(error!(MPI_ERR_ARG, "{distribution} is not a distribution")),
    };
    ensure!(
        valid,
        MPI_ERR_ARG,
        "this distribution, with argument {argument}, cannot deal {size} items to {processes} ranks"
    );
    Ok(DistributedAxis { size, distribution, argument, processes })
}

/// The decimal precision and range of gfortran's real kinds 4, 8, 10 and 16.
const REAL_LIMITS: [(c_int, c_int); 4] = [(6, 37), (15, 307), (18, 4931), (33, 4931)];
/// The decimal range of its integer kinds 1, 2, 4 and 8.
const INTEGER_RANGES: [c_int; 4] = [2, 4, 9, 18];

fn floating_kind(
    rank: &Rank,
    kinds: [Predefined; 4],
    precision: c_int,
    range: c_int,
) -> Result<DatatypeHandle> {
    let stated = precision != MPI_UNDEFINED || range != MPI_UNDEFINED;
    ensure!(stated, MPI_ERR_ARG, "both the precision and the range are MPI_UNDEFINED");
    let kind = REAL_LIMITS.iter().position(|most| precision <= most.0 && range <= most.1);
    let missing = || error!(MPI_ERR_ARG, "no kind has precision {precision} and range {range}");
    rank.fortran_kind(kinds[kind.ok_or_else(missing)?], vec![precision, range])
}

pub fn type_create_f90_real(
    rank: &Rank,
    precision: c_int,
    range: c_int,
    newtype: Out<DatatypeHandle>,
) -> Result {
    floating_kind(rank, Predefined::REAL_KINDS, precision, range).map(|it| newtype.set(it))
}

pub fn type_create_f90_complex(
    rank: &Rank,
    precision: c_int,
    range: c_int,
    newtype: Out<DatatypeHandle>,
) -> Result {
    floating_kind(rank, Predefined::COMPLEX_KINDS, precision, range).map(|it| newtype.set(it))
}

pub fn type_create_f90_integer(rank: &Rank, range: c_int, newtype: Out<DatatypeHandle>) -> Result {
    let kind = INTEGER_RANGES.iter().position(|&most| range <= most);
    let kind = kind.ok_or_else(|| error!(MPI_ERR_ARG, "no integer kind has range {range}"))?;
    rank.fortran_kind(Predefined::SIZED_INTEGERS[kind], vec![range]).map(|it| newtype.set(it))
}

pub fn type_match_size(
    _: &Rank,
    class: c_int,
    size: c_int,
    datatype: Out<DatatypeHandle>,
) -> Result {
    let types = match class {
        MPI_TYPECLASS_INTEGER => Predefined::SIZED_INTEGERS,
        MPI_TYPECLASS_REAL => Predefined::SIZED_REALS,
        MPI_TYPECLASS_COMPLEX => Predefined::SIZED_COMPLEXES,
        _ => return Err(error!(MPI_ERR_ARG, "{class} is not a class of types")),
    };
    let found = types.iter().find(|it| it.map().size() == size as usize);
    let found =
        found.ok_or_else(|| error!(MPI_ERR_ARG, "no type of this class has {size} bytes"))?;
    datatype.set(DatatypeHandle(found.handle()));
    Ok(())
}
