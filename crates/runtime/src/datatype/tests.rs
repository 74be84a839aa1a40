//! Packing, held against type maps that are written out in full.

use std::collections::HashSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const CHAR: i32 = 0x4c00_0101;
const SHORT: i32 = 0x4c00_0203;
const INT: i32 = 0x4c00_0405;
const LONG: i32 = 0x4c00_0807;
const DOUBLE: i32 = 0x4c00_080b;
const LONG_DOUBLE: i32 = 0x4c00_100c;

fn named(handle: i32) -> Datatype {
    Datatype::predefined(handle).unwrap()
}

fn derived(recipe: Recipe) -> Datatype {
    Datatype::Derived(Rc::new(Derived::new(recipe, Width::Classic).unwrap()))
}

/// The offset and the size of each element, by the standard's definition of each constructor.
fn elements(datatype: &Datatype) -> Vec<(i64, usize)> {
    let Datatype::Derived(derived) = datatype else { return vec![(0, datatype.size())] };
    let bytes = |amount: i64, unit: &Unit, item: &Datatype| match unit {
        Unit::Items => amount * item.extent(),
        Unit::Bytes => amount,
    };
    let blocks: Vec<(i64, usize, &Datatype)> = match &derived.recipe {
        Recipe::Dup(item) | Recipe::Resized { item, .. } => vec![(0, 1, item)],
        Recipe::Contiguous { count, item } => vec![(0, *count, item)],
        Recipe::Vector { count, length, stride, unit, item } => {
            (0..*count as i64).map(|i| (i * bytes(*stride, unit, item), *length, item)).collect()
        }
        Recipe::Indexed { lengths, displacements, unit, item } => (0..lengths.len())
            .map(|i| (bytes(displacements[i], unit, item), lengths[i], item))
            .collect(),
        Recipe::IndexedBlock { length, displacements, unit, item } => {
            displacements.iter().map(|&start| (bytes(start, unit, item), *length, item)).collect()
        }
        Recipe::Struct { lengths, displacements, fields } => {
            (0..fields.len()).map(|i| (displacements[i], lengths[i], &fields[i])).collect()
        }
        Recipe::Subarray { axes, order, item } => {
            let selects = |axis: usize, i| {
                (axes[axis].start..axes[axis].start + axes[axis].subsize).contains(&i)
            };
            cells(axes.iter().map(|axis| axis.size).collect(), *order, item, selects)
        }
        Recipe::Distributed { rank, axes, order, item } => {
            let sizes = axes.iter().map(|axis| axis.size).collect();
            cells(sizes, *order, item, |axis, i| owns(axes, *rank, axis, i))
        }
        Recipe::FortranKind { .. } => unreachable!("never drawn"),
    };
    blocks.into_iter().flat_map(|(start, count, item)| repeated(item, start, count)).collect()
}

fn repeated(item: &Datatype, start: i64, count: usize) -> Vec<(i64, usize)> {
    let one = elements(item);
    let copy =
        |i| one.iter().map(move |(offset, size)| (start + i * item.extent() + offset, *size));
    (0..count as i64).flat_map(copy).collect()
}

/// The cells of an array whose index is selected on every axis.
fn cells(
    sizes: Vec<usize>,
    order: Order,
    item: &Datatype,
    selects: impl Fn(usize, usize) -> bool,
) -> Vec<(i64, usize, &Datatype)> {
    let stride = |axis: usize| match order {
        Order::C => sizes[axis + 1..].iter().product::<usize>(),
        Order::Fortran => sizes[..axis].iter().product(),
    };
    (0..sizes.iter().product())
        .filter(|cell| {
            (0..sizes.len()).all(|axis| selects(axis, cell / stride(axis) % sizes[axis]))
        })
        .map(|cell: usize| (cell as i64 * item.extent(), 1, item))
        .collect()
}

fn owns(axes: &[DistributedAxis], rank: usize, axis: usize, index: usize) -> bool {
    let DistributedAxis { size, distribution, argument, processes } = axes[axis];
    let later: usize = axes[axis + 1..].iter().map(|axis| axis.processes).product();
    let owner = match distribution {
        Distribution::Block => index / size.div_ceil(processes),
        _ => index / argument as usize % processes,
    };
    owner == rank / later % processes
}

fn subarray_axis() -> impl Strategy<Value = SubarrayAxis> {
    (0..2_usize, 1..3_usize, 0..2_usize).prop_map(|(start, subsize, rest)| SubarrayAxis {
        size: start + subsize + rest,
        subsize,
        start,
    })
}

fn distributed_axis() -> impl Strategy<Value = DistributedAxis> {
    (1..7_usize, 0..3, 1..4_usize).prop_map(|(size, length, processes)| {
        let (distribution, argument) = match length {
            0 => (Distribution::Block, crate::abi::MPI_DISTRIBUTE_DFLT_DARG),
            _ => (Distribution::Cyclic, length),
        };
        DistributedAxis { size, distribution, argument, processes }
    })
}

fn recipe(item: BoxedStrategy<Datatype>) -> impl Strategy<Value = Recipe> {
    let (count, place) = (0..4_usize, -6..12_i64);
    let unit = prop_oneof![Just(Unit::Items), Just(Unit::Bytes)];
    let order = prop_oneof![Just(Order::C), Just(Order::Fortran)];
    let blocks = vec((count.clone(), place.clone()), 0..4).prop_map(|all| all.into_iter().unzip());
    prop_oneof![
        (count.clone(), item.clone()).prop_map(|(count, item)| Recipe::Contiguous { count, item }),
        (count.clone(), count.clone(), place.clone(), unit.clone(), item.clone()).prop_map(
            |(count, length, stride, unit, item)| Recipe::Vector {
                count,
                length,
                stride,
                unit,
                item
            }
        ),
        (blocks.clone(), unit.clone(), item.clone()).prop_map(
            |((lengths, displacements), unit, item)| Recipe::Indexed {
                lengths,
                displacements,
                unit,
                item
            }
        ),
        (count, vec(place.clone(), 0..4), unit, item.clone()).prop_map(
            |(length, displacements, unit, item)| Recipe::IndexedBlock {
                length,
                displacements,
                unit,
                item
            }
        ),
        (blocks, vec(item.clone(), 3)).prop_map(|((lengths, displacements), mut fields)| {
            fields.truncate(Vec::len(&lengths));
            Recipe::Struct { lengths, displacements, fields }
        }),
        (place.clone(), place, item.clone()).prop_map(|(lower, extent, item)| Recipe::Resized {
            lower,
            extent,
            item
        }),
        (vec(subarray_axis(), 1..3), order.clone(), item.clone())
            .prop_map(|(axes, order, item)| Recipe::Subarray { axes, order, item }),
        (vec(distributed_axis(), 1..3), 0..9_usize, order, item).prop_map(
            |(axes, rank, order, item)| {
                let rank = rank % axes.iter().map(|axis| axis.processes).product::<usize>();
                Recipe::Distributed { rank, axes, order, item }
            }
        ),
    ]
}

fn datatype() -> impl Strategy<Value = Datatype> {
    let leaf = proptest::sample::select(&[CHAR, SHORT, INT, DOUBLE][..]).prop_map(named);
    leaf.prop_recursive(3, 12, 2, |item| recipe(item).prop_map(derived))
}

/// The offset of each packed byte of `count` items.
fn offsets(datatype: &Datatype, count: usize) -> Vec<i64> {
    repeated(datatype, 0, count).into_iter().flat_map(|(at, size)| at..at + size as i64).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn packing_follows_the_type_map(
        datatype in datatype(),
        count in prop_oneof![12 => 0..4_usize, 3 => Just(9), 1 => Just(130)],
        cut in prop_oneof![0..200_usize, 0..20_000_usize],
    ) {
        let offsets = offsets(&datatype, count);
        let lowest = offsets.iter().min().map_or(0, |&lowest| lowest);
        let places: Vec<_> = offsets.iter().map(|offset| (offset - lowest) as usize).collect();
        let length = places.iter().max().map_or(0, |last| last + 1);
        let mut memory: Vec<u8> = (0..length).map(|i| (i % 251) as u8).collect();
        let mut expected = memory.clone();
        let address = memory.as_mut_ptr().wrapping_offset(-lowest as isize).cast();
        // SAFETY: the memory covers every offset.
        let buffer = unsafe { Buffer::new(address, count, datatype) }.unwrap();
        prop_assert_eq!(buffer.pack(), places.iter().map(|&at| expected[at]).collect::<Vec<_>>());

        // The standard does not say in which order a receive writes to overlapping places.
        if places.iter().collect::<HashSet<_>>().len() < places.len() {
            return Ok(());
        }
        let message: Vec<u8> = (0..cut).map(|i| (i % 241) as u8).collect();
        prop_assert_eq!(buffer.unpack(&message), cut.min(places.len()));
        places.iter().zip(message).for_each(|(&at, byte)| expected[at] = byte);
        prop_assert_eq!(memory, expected);
    }

    #[test]
    fn a_walk_may_start_and_end_anywhere(datatype in datatype(), ends in [0..1000_usize, 0..1000]) {
        let offsets = offsets(&datatype, 3);
        let [one, other] = ends.map(|end| end % (offsets.len() + 1));
        let (range, mut walked) = (one.min(other)..one.max(other), Vec::new());
        datatype.map().walk(range.clone(), |runs| {
            walked.extend(runs.offsets().flat_map(|at| at..at + runs.length as i64));
        });
        prop_assert_eq!(walked, &offsets[range]);
    }

    #[test]
    fn elements_are_counted_only_when_whole(datatype in datatype()) {
        let mut bytes = 0;
        for (count, (_, size)) in repeated(&datatype, 0, 2).into_iter().enumerate().take(50) {
            prop_assert_eq!(datatype.map().elements_in(bytes), Some(count));
            prop_assert_eq!(datatype.map().bytes_of_elements(count), Some(bytes));
            prop_assert!(size == 1 || datatype.map().elements_in(bytes + 1).is_none());
            bytes += size;
        }
    }

    #[test]
    fn true_bounds_enclose_the_data_exactly(datatype in datatype()) {
        let (offsets, bounds) = (offsets(&datatype, 1), datatype.map().true_bounds());
        prop_assert_eq!(datatype.size(), offsets.len());
        if !offsets.is_empty() {
            prop_assert_eq!(offsets.iter().min(), Some(&bounds.lower));
            prop_assert_eq!(offsets.iter().max(), Some(&(bounds.upper - 1)));
        }
    }
}

#[test]
fn an_exabyte_is_described_without_being_listed_and_more_is_refused() {
    let every_other =
        |count, item| Recipe::Vector { count, length: 1, stride: 2, unit: Unit::Items, item };
    let huge = derived(every_other(1 << 30, derived(every_other(1 << 28, named(INT)))));
    assert_eq!(huge.size(), 1 << 60);
    let mut last = None;
    huge.map().walk(huge.size() - 4..huge.size(), |runs| last = Some(runs.offset));
    assert_eq!(last, Some(huge.extent() - 4));
    assert!(Derived::new(every_other(8, huge), Width::Large).is_err());
}

#[test]
fn external32_is_big_endian_with_the_standards_sizes() {
    let minus_two = external32::encode(&named(LONG), &(-2_i64).to_ne_bytes());
    assert_eq!(minus_two, [0xff, 0xff, 0xff, 0xfe]);
    assert_eq!(external32::decode(&named(LONG), &minus_two), (-2_i64).to_ne_bytes());

    let one_and_a_half = (0x3fff_8000_u128 << 96).to_be_bytes();
    let native = external32::decode(&named(LONG_DOUBLE), &one_and_a_half);
    assert_eq!(external32::encode(&named(LONG_DOUBLE), &native), one_and_a_half);
}
