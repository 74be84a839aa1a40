//! The call that built a datatype. Its type map and its contents both follow from this.

use super::type_map::scaled;
use super::{
    Datatype, DistributedAxis, Kind, Order, Predefined, SubarrayAxis, TooLarge, TypeMap, arrays,
};
use crate::abi::*;

/// What a stride or a displacement counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Items,
    Bytes,
}

impl Unit {
    fn in_bytes(self, amount: i64, item: &TypeMap) -> Result<i64, TooLarge> {
        match self {
            Self::Items => scaled(amount, item.extent()),
            Self::Bytes => Ok(amount),
        }
    }

    fn all_in_bytes(self, amounts: &[i64], item: &TypeMap) -> Result<Vec<i64>, TooLarge> {
        amounts.iter().map(|&amount| self.in_bytes(amount, item)).collect()
    }
}

/// Whether a constructor was the classic one or its large-count `_c` form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Classic,
    Large,
}

#[derive(Debug)]
pub enum Recipe {
    Dup(Datatype),
    Contiguous {
        count: usize,
        item: Datatype,
    },
    Vector {
        count: usize,
        length: usize,
        stride: i64,
        unit: Unit,
        item: Datatype,
    },
    Indexed {
        lengths: Vec<usize>,
        displacements: Vec<i64>,
        unit: Unit,
        item: Datatype,
    },
    IndexedBlock {
        length: usize,
        displacements: Vec<i64>,
        unit: Unit,
        item: Datatype,
    },
    Struct {
        lengths: Vec<usize>,
        displacements: Vec<i64>,
        fields: Vec<Datatype>,
    },
    Subarray {
        axes: Vec<SubarrayAxis>,
        order: Order,
        item: Datatype,
    },
    Distributed {
        rank: usize,
        axes: Vec<DistributedAxis>,
        order: Order,
        item: Datatype,
    },
    Resized {
        lower: i64,
        extent: i64,
        item: Datatype,
    },
    /// `arguments` are the precision and the range, or for an integer the range alone.
    FortranKind {
        matched: Predefined,
        arguments: Vec<i32>,
    },
}

/// What `MPI_Type_get_envelope` counts and `MPI_Type_get_contents` gives.
#[derive(Debug, Default)]
pub struct Contents {
    pub combiner: i32,
    pub integers: Vec<i32>,
    pub addresses: Vec<i64>,
    pub large_counts: Vec<i64>,
    pub datatypes: Vec<Datatype>,
}

impl Contents {
    pub fn of_predefined() -> Self {
        Self { combiner: MPI_COMBINER_NAMED, ..Self::default() }
    }

    fn push_counts(&mut self, width: Width, counts: impl IntoIterator<Item = usize>) {
        self.push(width, Unit::Items, counts.into_iter().map(|count| count as i64));
    }

    fn push(&mut self, width: Width, unit: Unit, amounts: impl IntoIterator<Item = i64>) {
        match (width, unit) {
            (Width::Large, _) => self.large_counts.extend(amounts),
            (Width::Classic, Unit::Bytes) => self.addresses.extend(amounts),
            (Width::Classic, Unit::Items) => {
                self.integers.extend(amounts.into_iter().map(|amount| amount as i32));
            }
        }
    }
}

type MapOf<'a> = &'a mut dyn FnMut(&Datatype) -> Result<TypeMap, TooLarge>;

impl Recipe {
    /// `map_of` gives the map of each type that this one is made from.
    pub(super) fn type_map(&self, map_of: MapOf) -> Result<TypeMap, TooLarge> {
        match self {
            Self::Dup(item) => map_of(item),
            Self::Contiguous { count: 0, .. }
            | Self::Vector { count: 0, .. }
            | Self::Vector { length: 0, .. }
            | Self::IndexedBlock { length: 0, .. } => Ok(TypeMap::EMPTY),
            Self::Contiguous { count, item } => {
                map_of(item).and_then(|item| item.repeat(*count, item.extent()))
            }
            Self::Vector { count, length, stride, unit, item } => {
                let item = map_of(item)?;
                let block = item.repeat(*length, item.extent())?;
                if *count == 1 {
                    return Ok(block);
                }
                block.repeat(*count, unit.in_bytes(*stride, &item)?)
            }
            Self::Indexed { lengths, displacements, unit, item } => {
                let item = map_of(item)?;
                let blocks = unit.all_in_bytes(displacements, &item)?.into_iter();
                let blocks = blocks.zip(lengths.iter().copied());
                TypeMap::list([(&item, blocks.filter(|&(_, length)| length > 0))])
            }
            Self::IndexedBlock { length, displacements, unit, item } => {
                let item = map_of(item)?;
                let starts = unit.all_in_bytes(displacements, &item)?.into_iter();
                TypeMap::list([(&item, starts.map(|start| (start, *length)))])
            }
            Self::Struct { lengths, displacements, fields } => {
                struct_map(lengths, displacements, fields, map_of)
            }
            Self::Subarray { axes, order, item } => arrays::subarray(map_of(item)?, axes, *order),
            Self::Distributed { rank, axes, order, item } => {
                arrays::distributed(map_of(item)?, axes, *order, *rank)
            }
            Self::Resized { lower, extent, item } => map_of(item)?.resized(*lower, *extent),
            Self::FortranKind { matched, .. } => map_of(&Datatype::Predefined(*matched)),
        }
    }

    fn combiner(&self) -> i32 {
        match self {
            Self::Dup(_) => MPI_COMBINER_DUP,
            Self::Contiguous { .. } => MPI_COMBINER_CONTIGUOUS,
            Self::Vector { unit: Unit::Items, .. } => MPI_COMBINER_VECTOR,
            Self::Vector { unit: Unit::Bytes, .. } => MPI_COMBINER_HVECTOR,
            Self::Indexed { unit: Unit::Items, .. } => MPI_COMBINER_INDEXED,
            Self::Indexed { unit: Unit::Bytes, .. } => MPI_COMBINER_HINDEXED,
            Self::IndexedBlock { unit: Unit::Items, .. } => MPI_COMBINER_INDEXED_BLOCK,
            Self::IndexedBlock { unit: Unit::Bytes, .. } => MPI_COMBINER_HINDEXED_BLOCK,
            Self::Struct { .. } => MPI_COMBINER_STRUCT,
            Self::Subarray { .. } => MPI_COMBINER_SUBARRAY,
            Self::Distributed { .. } => MPI_COMBINER_DARRAY,
            Self::FortranKind { matched, .. } => match matched.kind() {
                Kind::Real(_) => MPI_COMBINER_F90_REAL,
                Kind::Complex(_) => MPI_COMBINER_F90_COMPLEX,
                _ => MPI_COMBINER_F90_INTEGER,
            },
            Self::Resized { .. } => MPI_COMBINER_RESIZED,
        }
    }

    fn parts(&self) -> &[Datatype] {
        match self {
            Self::Dup(item)
            | Self::Contiguous { item, .. }
            | Self::Vector { item, .. }
            | Self::Indexed { item, .. }
            | Self::IndexedBlock { item, .. }
            | Self::Subarray { item, .. }
            | Self::Distributed { item, .. }
            | Self::Resized { item, .. } => std::slice::from_ref(item),
            Self::Struct { fields, .. } => fields,
            Self::FortranKind { .. } => &[],
        }
    }

    pub(super) fn contents(&self, width: Width) -> Contents {
        let datatypes = self.parts().to_vec();
        let mut contents = Contents { combiner: self.combiner(), datatypes, ..Contents::default() };
        let mut push_blocks = |lengths: &[usize], displacements: &[i64], unit| {
            contents.push_counts(width, [displacements.len()]);
            contents.push_counts(width, lengths.iter().copied());
            contents.push(width, unit, displacements.iter().copied());
        };
        match self {
            Self::Dup(_) => {}
            Self::Contiguous { count, .. } => contents.push_counts(width, [*count]),
            Self::Vector { count, length, stride, unit, .. } => {
                contents.push_counts(width, [*count, *length]);
                contents.push(width, *unit, [*stride]);
            }
            Self::Indexed { lengths, displacements, unit, .. } => {
                push_blocks(lengths, displacements, *unit);
            }
            Self::IndexedBlock { length, displacements, unit, .. } => {
                push_blocks(&[*length], displacements, *unit);
            }
            Self::Struct { lengths, displacements, .. } => {
                push_blocks(lengths, displacements, Unit::Bytes);
            }
            Self::Subarray { axes, order, .. } => {
                contents.integers.push(axes.len() as i32);
                contents.push_counts(width, axes.iter().map(|axis| axis.size));
                contents.push_counts(width, axes.iter().map(|axis| axis.subsize));
                contents.push_counts(width, axes.iter().map(|axis| axis.start));
                contents.integers.push(*order as i32);
            }
            Self::Distributed { rank, axes, order, .. } => {
                let ranks = axes.iter().map(|axis| axis.processes).product();
                contents.push_counts(Width::Classic, [ranks, *rank, axes.len()]);
                contents.push_counts(width, axes.iter().map(|axis| axis.size));
                contents.integers.extend(axes.iter().map(|axis| axis.distribution as i32));
                contents.integers.extend(axes.iter().map(|axis| axis.argument));
                contents.push_counts(Width::Classic, axes.iter().map(|axis| axis.processes));
                contents.integers.push(*order as i32);
            }
            Self::Resized { lower, extent, .. } => {
                contents.push(width, Unit::Bytes, [*lower, *extent]);
            }
            Self::FortranKind { arguments, .. } => contents.integers.extend(arguments),
        }
        contents
    }
}

/// `MPI_LB` and `MPI_UB` among the fields set the bounds.
fn struct_map(
    lengths: &[usize],
    displacements: &[i64],
    fields: &[Datatype],
    map_of: MapOf,
) -> Result<TypeMap, TooLarge> {
    let (mut lower, mut upper, mut parts) = (None, None, Vec::with_capacity(fields.len()));
    for ((&length, &displacement), field) in lengths.iter().zip(displacements).zip(fields) {
        match field.as_predefined() {
            Some(Predefined::LOWER_BOUND) => lower = Some(displacement),
            Some(Predefined::UPPER_BOUND) => upper = Some(displacement),
            _ if length > 0 => parts.push((map_of(field)?, [(displacement, length)])),
            _ => {}
        }
    }
    let map = TypeMap::list(parts.iter().map(|(map, block)| (map, *block)))?;
    // MPICH takes a struct of one type for an indexed type, which has no padding.
    let mixed = fields.iter().any(|field| field.handle() != fields[0].handle());
    let map = if mixed { map.padded()? } else { map };
    let (lower, upper) = (lower.unwrap_or(map.bounds().lower), upper.unwrap_or(map.bounds().upper));
    map.resized(lower, upper.checked_sub(lower).ok_or(TooLarge)?)
}
