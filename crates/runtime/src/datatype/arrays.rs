//! The part of a multidimensional array that a subarray or a distribution selects.

use super::type_map::scaled;
use super::{TooLarge, TypeMap};
use crate::abi;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Order {
    /// The last axis varies fastest.
    C = abi::MPI_ORDER_C,
    Fortran = abi::MPI_ORDER_FORTRAN,
}

impl Order {
    fn fastest_first<Axis>(self, mut axes: Vec<Axis>) -> Vec<Axis> {
        if self == Self::C {
            axes.reverse();
        }
        axes
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SubarrayAxis {
    pub size: usize,
    pub subsize: usize,
    pub start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Distribution {
    Block = abi::MPI_DISTRIBUTE_BLOCK,
    Cyclic = abi::MPI_DISTRIBUTE_CYCLIC,
    None = abi::MPI_DISTRIBUTE_NONE,
}

#[derive(Clone, Copy, Debug)]
pub struct DistributedAxis {
    pub size: usize,
    pub distribution: Distribution,
    /// The length of a block, or negative for the default.
    pub argument: i32,
    pub processes: usize,
}

impl DistributedAxis {
    /// Every distribution deals blocks of this length to the processes in turn.
    fn block_length(&self) -> usize {
        let length = match (self.distribution, usize::try_from(self.argument)) {
            (Distribution::None, _) => self.size,
            (_, Ok(length)) => length,
            (Distribution::Block, Err(_)) => self.size.div_ceil(self.processes),
            (Distribution::Cyclic, Err(_)) => 1,
        };
        length.max(1)
    }

    fn select(&self, item: &TypeMap, process: usize) -> Result<TypeMap, TooLarge> {
        let (length, unit) = (self.block_length(), item.extent());
        let period = length.checked_mul(self.processes).ok_or(TooLarge)?;
        let first = (length * process).min(self.size);
        let whole = (self.size - first + period - length) / period;
        let last = (first + whole * period).min(self.size);
        let blocks = item.repeat(length, unit)?.repeat(whole, scaled(period, unit)?)?;
        let selection = TypeMap::list([
            (&blocks, [(scaled(first, unit)?, 1)]),
            (item, [(scaled(last, unit)?, self.size - last)]),
        ]);
        selection?.resized(0, scaled(self.size, unit)?)
    }
}

pub fn subarray(item: TypeMap, axes: &[SubarrayAxis], order: Order) -> Result<TypeMap, TooLarge> {
    let (mut stride, mut offset) = (item.extent(), 0_i64);
    let mut selection = item;
    for axis in order.fastest_first(axes.to_vec()) {
        selection = selection.repeat(axis.subsize, stride)?;
        offset = offset.checked_add(scaled(axis.start, stride)?).ok_or(TooLarge)?;
        stride = scaled(axis.size, stride)?;
    }
    TypeMap::list([(&selection, [(offset, 1)])])?.resized(0, stride)
}

pub fn distributed(
    item: TypeMap,
    axes: &[DistributedAxis],
    order: Order,
    rank: usize,
) -> Result<TypeMap, TooLarge> {
    // The grid of processes is in C order, whatever the order of the array.
    let mut later: usize = axes.iter().map(|axis| axis.processes).product();
    let placed = axes.iter().map(|axis| {
        later /= axis.processes;
        (axis, rank / later % axis.processes)
    });
    let mut placed = order.fastest_first(placed.collect()).into_iter();
    placed.try_fold(item, |item, (axis, process)| axis.select(&item, process))
}
