//! Reports of programs.

use super::{Analysed, CLUSTER};
use crate::support::{HOSTINGS, Scratch};

#[test]
fn a_run_and_its_replay_name_the_same_rank_and_source_line() {
    for hosting in HOSTINGS {
        let scratch = Scratch::new();
        scratch.write("platform.xml", CLUSTER).compile("report/straggler.c");
        let options = format!("-n 4 --platform platform.xml --hosting {hosting} --compute off");
        let run = Analysed::by(scratch, &format!("run {options} --trace trace"), "./program");
        run.has(&[
            ("/wait_causes/0/rank", 2.0),
            ("/wait_causes/0/seconds", 2.0 * 3.0 * 2.0),
            ("/critical_path/compute", 2.0 * (3.0 + 4.0)),
        ])
        .says(&["before MPI_Barrier at straggler.c:10", "before MPI_Allreduce at straggler.c:12"]);
        let replay = Analysed::by(run.scratch, "replay --platform platform.xml", "trace");
        for field in ["findings", "critical_path", "wait_causes", "hot_links", "mean_rank"] {
            assert_eq!(replay.summary[field], run.summary[field]);
        }
    }
}
