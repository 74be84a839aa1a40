//! Pins the choice on both sides of every threshold.

use mpirage_base::Bytes;

use super::{mpich, ompi, tuned};
use crate::CollectiveKind::{self, *};
use crate::collective::Args;
use crate::{Operator, Sizes};

/// Our names for Open MPI's algorithms, in the order of its numbers.
const OMPI_NUMBERS: [(CollectiveKind, &str); 12] = [
    (Barrier, "ompi_basic_linear - ompi_recursivedoubling ompi_bruck - ompi_tree"),
    (
        Bcast,
        "flattree chain chain split_binary_tree binary_tree ompi_binomial knomial scatter_rdb_allgather",
    ),
    (Gather, "ompi_basic_linear ompi_binomial linear_sync"),
    (Scatter, "ompi_basic_linear binomial linear"),
    (
        Reduce,
        "ompi_basic_linear chain chain binary_tree overlapped_binomial ompi_in_order_binary scatter_gather",
    ),
    (Allreduce, "ompi_basic_linear redbcast rdb ring ring rab_rdb"),
    (Allgather, "- bruck rdb logical_ring ompi_neighborexchange logical_ring"),
    (Allgatherv, "GB bruck logical_ring ompi_neighborexchange logical_ring"),
    (Alltoall, "basic_linear pairwise bruck basic_linear pairwise"),
    (Alltoallv, "sparse_linear pairwise"),
    (ReduceScatter, "non_overlapping ompi_basic_recursivehalving ompi_ring ompi_butterfly"),
    (ReduceScatterBlock, "non_overlapping mpich_rdb ompi_basic_recursivehalving ompi_butterfly"),
];

/// Each step's first and last value; the last step is taken to end at `end`.
fn edges<T: Copy>(steps: &[(u64, T)], end: u64) -> impl Iterator<Item = (u64, T)> {
    let ends = steps.iter().skip(1).map(|step| step.0).chain([end]);
    steps.iter().zip(ends).flat_map(|(&(first, value), end)| [(first, value), (end - 1, value)])
}

#[test]
fn open_mpi_chooses_as_its_decision_functions_do() {
    let lines: Vec<_> = include_str!("ompi_decisions.txt")
        .lines()
        .filter_map(|line| line.split_once(": "))
        .collect();
    let rows = lines.iter().filter(|(head, _)| !head.starts_with('#')).map(|(head, row)| {
        let (title, ranks) = head.split_once(' ').unwrap();
        (title, (ranks.parse::<u64>().unwrap(), *row))
    });
    for table in rows.collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
        let (title, steps) = (table[0].0, table.iter().map(|row| row.1).collect::<Vec<_>>());
        let name = title.trim_end_matches("/noncommutative");
        let (kind, names) = OMPI_NUMBERS.into_iter().find(|(kind, _)| kind.name() == name).unwrap();
        for (ranks, row) in edges(&steps, 10_000) {
            let steps = row.split(' ').map(|step| step.split_once('=').unwrap());
            let steps: Vec<(u64, usize)> = steps
                .map(|(size, number)| (size.parse().unwrap(), number.parse().unwrap()))
                .collect();
            for (size, number) in edges(&steps, 1 << 30) {
                let mut args = Args::new(kind, Bytes(size));
                args.operator = (name != title).then_some(Operator::NonCommutative);
                if kind == ReduceScatter {
                    args.send = Sizes::Each(
                        (0..ranks).map(|rank| Bytes(if rank == 0 { size } else { 0 })).collect(),
                    );
                }
                let chosen = tuned::choose(ranks as u32, &args).map(|chosen| chosen.name());
                assert_eq!(
                    chosen,
                    names.split(' ').nth(number - 1),
                    "{title}, {ranks} ranks, {size} bytes"
                );
            }
        }
    }
}

/// A collective, a rank count, the last size of one algorithm, that one, and the next.
type Threshold = (CollectiveKind, u32, u64, &'static str, &'static str);

fn assert_thresholds(
    thresholds: &[Threshold],
    blocking: bool,
    choose: impl Fn(u32, &Args) -> &'static str,
) {
    for &(kind, ranks, last, before, after) in thresholds {
        let chosen = [last, last + 1]
            .map(|size| choose(ranks, &Args { blocking, ..Args::new(kind, Bytes(size)) }));
        assert_eq!(chosen, [before, after], "{kind:?}, {ranks} ranks, {last} bytes");
    }
}

#[test]
fn mpich_chooses_as_its_tuning_files_say() {
    let flat = |ranks, args: &Args| mpich::flat(ranks, args).name();
    let common = [
        (Bcast, 7, 1 << 20, "binomial_tree", "binomial_tree"),
        (Reduce, 8, 2048, "binomial", "scatter_gather"),
        (Reduce, 5000, 4095, "binomial", "scatter_gather"),
        (Allreduce, 5000, 4095, "rdb", "rab_rdb"),
        (Allgather, 8, 65_535, "rdb", "logical_ring"),
        (Allgather, 10, 8191, "bruck", "logical_ring"),
        (Allgatherv, 8, 65_535, "rdb", "mpich_segmented_ring"),
        (Allgatherv, 10, 8191, "bruck", "mpich_segmented_ring"),
        (Alltoall, 7, 256, "mpich_scattered", "mpich_scattered"),
        (Alltoall, 7, 32_768, "mpich_scattered", "pairwise"),
        (Alltoall, 8, 32_768, "mpich_scattered", "pair"),
        (ReduceScatter, 8, 65_535, "ompi_basic_recursivehalving", "mpich_pair"),
        (ReduceScatterBlock, 8, 65_535, "ompi_basic_recursivehalving", "mpich_pair"),
    ];
    let blocking = [
        (Bcast, 8, 12_288, "binomial_tree", "scatter_rdb_allgather"),
        (Bcast, 8, 524_288, "scatter_rdb_allgather", "scatter_LR_allgather"),
        (Bcast, 9, 12_288, "binomial_tree", "scatter_LR_allgather"),
        (Allreduce, 8, 8, "rdb", "rab_rdb"),
        (Alltoall, 8, 256, "bruck", "mpich_scattered"),
    ];
    let immediate = [
        (Bcast, 8, 12_287, "binomial_tree", "scatter_rdb_allgather"),
        (Bcast, 8, 524_287, "scatter_rdb_allgather", "scatter_LR_allgather"),
        (Bcast, 9, 12_287, "binomial_tree", "scatter_LR_allgather"),
        (Allreduce, 8, 2048, "rdb", "rab_rdb"),
        (Alltoall, 8, 2048, "bruck", "mpich_scattered"),
    ];
    assert_thresholds(&[&common[..], &blocking].concat(), true, flat);
    assert_thresholds(&[&common[..], &immediate].concat(), false, flat);
    let node_aware = [
        (Bcast, 7, 1 << 20, "mpich_smp", "mpich_smp"),
        (Bcast, 8, 12_287, "mpich_smp", "mpich_smp_local_first"),
        (Bcast, 8, 524_287, "mpich_smp_local_first", "flat"),
        (Bcast, 9, 12_287, "mpich_smp", "flat"),
        (Reduce, 8, 2048, "mpich_smp_local_last", "mpich_smp"),
    ];
    assert_thresholds(&node_aware, true, |ranks, args| {
        mpich::node_aware(ranks, args).map_or("flat", |chosen| chosen.name())
    });
}

#[test]
fn mpich_halves_only_for_predefined_operators() {
    for (kind, expected) in [(Reduce, "binomial"), (Allreduce, "rdb")] {
        let args =
            Args { operator: Some(Operator::Commutative), ..Args::new(kind, Bytes(1 << 20)) };
        assert_eq!(mpich::flat(8, &args).name(), expected);
    }
}

#[test]
fn open_mpi_chooses_non_blocking_schedules_as_libnbc_does() {
    let thresholds = [
        (Bcast, 4, 1 << 20, "flattree", "flattree"),
        (Bcast, 5, 1, "ompi_binomial", "ompi_binomial"),
        (Reduce, 2, 65_535, "binomial", "chain"),
        (Reduce, 9, 7, "binomial", "scatter_gather"),
        (Allreduce, 3, 65_535, "binomial", "binomial"),
        (Allreduce, 4, 65_535, "binomial", "rab_rdb"),
        (Allreduce, 1 << 17, (1 << 17) - 1, "ring", "rab_rdb"),
    ];
    assert_thresholds(&thresholds, false, |ranks, args| ompi::non_blocking(ranks, args).name());
}
