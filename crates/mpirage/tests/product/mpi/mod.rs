//! The behaviour of MPI's calls, under both hostings.

mod faults;
mod outside;
mod workloads;

use crate::support::Scratch;

/// Runs a program that checks itself, on each of these rank counts and under each library.
#[track_caller]
fn check(source: &str, rank_counts: &[u32]) {
    let scratch = Scratch::new();
    scratch.compile(&format!("mpi/{source}"));
    for ranks in rank_counts {
        for library in ["mpich", "ompi", "smpi"] {
            let options = format!("-n {ranks} --mpi {library} --ranks-per-host 2");
            assert_eq!(scratch.run_everywhere(&format!("{options} ./program")).0, "ok\n");
        }
    }
}

#[test]
fn sends_receives_and_requests_follow_the_standard() {
    check("point_to_point.c", &[1, 2, 5]);
}

#[test]
fn every_collective_gives_its_result_in_every_form() {
    check("collectives.c", &[1, 3, 8]);
}

#[test]
fn groups_communicators_and_topologies_follow_the_standard() {
    check("communicators.c", &[6]);
}

#[test]
fn attributes_infos_errors_and_sessions_follow_the_standard() {
    check("objects.c", &[2]);
}
