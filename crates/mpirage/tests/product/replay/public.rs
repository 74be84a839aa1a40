//! SimGrid's example traces, beside SimGrid.

use std::fs;

use crate::differential::simgrid_time;
use crate::support::{Scratch, assert_close, extra_inputs};

#[test]
fn simgrids_example_traces_replay_to_its_times() {
    let Some(inputs) = extra_inputs() else { return };
    let (scratch, public) = (Scratch::new(), inputs.join("public/simgrid"));
    fs::copy(public.join("platforms/small_platform.xml"), scratch.path("platform.xml")).unwrap();
    scratch.write("hosts.txt", "Tremblay\nJupiter\nFafard\nGinette\n");
    let files = fs::read_dir(public.join("traces")).unwrap();
    let files = files.map(|file| format!("{}\n", file.unwrap().path().display()));
    let (mut lists, mut by_rank): (Vec<_>, Vec<_>) =
        files.partition(|path| path.contains("/actions_"));
    assert_eq!((lists.len(), by_rank.len()), (11, 2));
    by_rank.sort();
    lists.push(by_rank.concat());
    // In SimGrid one rank's failed test makes another's dearer, unless tests never get dearer.
    let setting = "smpi/grow-injected-times:no";
    for list in lists {
        let options =
            format!("--mpi smpi --platform platform.xml --hostfile hosts.txt --cfg {setting}");
        let time =
            scratch.write("trace.txt", &list).time("replay", &format!("{options} trace.txt"));
        let ranks = scratch.json("summary.json")["ranks"].as_u64().unwrap();
        assert_close(time, simgrid_time(&scratch, ranks as usize, &[setting]), 1e-6);
    }
}
