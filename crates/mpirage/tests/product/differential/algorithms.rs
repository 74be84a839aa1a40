//! A collective algorithm that has a name in SimGrid takes the time that it takes there.

use super::simgrid_time;
use crate::support::Scratch;

const PLATFORM: &str = r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="z" routing="Full">
<cluster id="c" prefix="n" suffix="" radical="0-15" speed="1Gf" bw="1GBps" lat="1us"/>
</zone></platform>
"#;

/// Rank counts, and doubles in a block. The first suits the algorithms that need a power of two.
const SHAPES: [(usize, usize); 2] = [(8, 20_000), (14, 600)];

/// One call, with root 3 and uneven blocks where the collective has them.
fn action(collective: &str, rank: usize, ranks: usize, count: usize) -> String {
    let block = |key: usize| count * (1 + key % 3) / 2;
    let blocks = |shift| Vec::from_iter((0..ranks).map(|peer| block(peer + shift).to_string()));
    let (same, own) = (blocks(0).join(" "), blocks(rank).join(" "));
    let total: usize = (0..ranks).map(|peer| block(peer + rank)).sum();
    match collective {
        "allgather" | "alltoall" => format!("{collective} {count} {count} 0 0"),
        "gather" | "scatter" => format!("{collective} {count} {count} 3 0 0"),
        "allgatherv" => format!("allgatherv {} {same} 0 0", block(rank)),
        "alltoallv" => format!("alltoallv {total} {own} {total} {own} 0 0"),
        "allreduce" => format!("allreduce {count} 0 0"),
        "reduce" => format!("reduce {count} 0 3 0"),
        "reduce_scatter" => format!("reducescatter {same} 0 0"),
        "bcast" => format!("bcast {count} 3 0"),
        _ => collective.into(),
    }
}

fn agree(collective: &str, algorithms: &str) {
    let scratch = Scratch::new();
    let hosts: String = (0..16).map(|host| format!("n{host}\n")).collect();
    scratch.write("platform.xml", PLATFORM).write("hosts.txt", hosts);
    scratch.write("trace.txt", "actions.txt\n");
    for algorithm in algorithms.split_whitespace() {
        let needs_power = algorithm.starts_with("pair");
        for &(ranks, count) in &SHAPES[..if needs_power { 1 } else { 2 }] {
            let lines = (0..ranks).map(|rank| {
                let call = action(collective, rank, ranks, count);
                format!("{rank} init\n{rank} {call}\n{rank} finalize\n")
            });
            scratch.write("actions.txt", lines.collect::<String>());
            let setting = format!("smpi/{collective}:{algorithm}");
            let expected = simgrid_time(&scratch, ranks, &[&setting]);
            let files = "--platform platform.xml --hostfile hosts.txt trace.txt";
            let time = scratch.time("replay", &format!("--mpi smpi --cfg {setting} {files}"));
            let error = (time / expected - 1.0).abs();
            assert!(error < 0.01, "{setting}, {ranks} ranks: {time:e} is not {expected:e}");
        }
    }
}

#[test]
fn gathers_and_scatters_agree_with_simgrid() {
    agree("gather", "ompi_basic_linear ompi_binomial ompi_linear_sync");
    agree("scatter", "ompi_basic_linear ompi_binomial ompi_linear_nb");
    agree("allgather", "bruck GB NTSLR NTSLR_NB pair rdb ring spreading_simple");
    agree("allgather", "ompi_neighborexchange");
    agree("allgatherv", "pair ring ompi_neighborexchange ompi_bruck mpich_rdb mpich_ring");
}

#[test]
fn all_to_alls_agree_with_simgrid() {
    agree("alltoall", "basic_linear bruck pair ring rdb mvapich2_scatter_dest");
    agree("alltoall", "pair_one_barrier ring_one_barrier");
    agree("alltoallv", "bruck pair ring ompi_basic_linear");
}

#[test]
fn barriers_and_broadcasts_agree_with_simgrid() {
    agree("barrier", "ompi_basic_linear ompi_tree ompi_bruck ompi_recursivedoubling");
    agree("barrier", "ompi_doublering");
    agree("bcast", "binomial_tree flattree NTSB NTSL ompi_split_bintree ompi_pipeline");
    agree("bcast", "scatter_LR_allgather scatter_rdb_allgather");
}

#[test]
fn reductions_agree_with_simgrid() {
    agree("reduce", "binomial flat_tree scatter_gather ompi_chain ompi_pipeline ompi_binary");
    agree("reduce", "ompi_in_order_binary ompi_binomial");
    agree("allreduce", "lr rab_rdb rdb redbcast ompi_ring_segmented");
    agree("reduce_scatter", "ompi_basic_recursivehalving ompi_ring ompi_butterfly");
    agree("reduce_scatter", "mpich_pair mpich_rdb");
}
