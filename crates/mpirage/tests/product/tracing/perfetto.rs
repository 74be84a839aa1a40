//! What Perfetto files hold, by Perfetto's published schema.

use crate::replay::PLAIN;
use crate::support::{Finished, Scratch, python, repository_file};

/// The communicator holds ranks 2 and 1, in that order. Making it is a barrier: two empty messages.
const TRACE: &str = r#"mpirage-trace 1
ranks 3
site 1 12 "main" "app.c"
0 compute 1e9
1 comm_create_group new=2 group=2,1 tag=0
1 sleep 1
1 send 0 5 12498 0 comm=2 @1
1 bcast 984 0 6 comm=2
2 comm_create_group new=2 group=2,1 tag=0
2 recv any any 200000 6 comm=2
2 bcast 984 0 6 comm=2
end
"#;

fn events(options: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch
        .write("t", TRACE)
        .mpirage(&format!("replay {PLAIN} {options} --perfetto p t"))
        .success();
    let script = repository_file("crates/mpirage/tests/product/tracing/perfetto_events.py");
    let events = Finished::of(scratch.command(python()).arg(script).arg("p")).success().stdout;
    let mut events: Vec<_> = events.lines().map(String::from).collect();
    events.sort();
    events
}

#[test]
fn slices_and_flows_give_world_ranks_bytes_and_sites() {
    let expected = [
        "flow: rank 1 at 1004032000 to rank 2 at 1106032000 bytes=99984 peer=1 tag=5",
        "rank 0: computing from 0 to 1000000000 flops=1000000000.0",
        "rank 1: MPI_Bcast bytes=984 root=2 from 1106032000 to 1109032000",
        "rank 1: MPI_Comm_create_group from 0 to 4032000",
        "rank 1: MPI_Send in main app.c:12 bytes=99984 peer=2 tag=5 from 1004032000 to 1106032000",
        "rank 1: sleeping from 4032000 to 1004032000",
        "rank 2: MPI_Bcast bytes=984 root=2 from 1106032000 to 1106032000",
        "rank 2: MPI_Comm_create_group from 0 to 2016000",
        "rank 2: MPI_Recv bytes=200000 from 2016000 to 1106032000 source=1 source_tag=5 \
         received_bytes=99984",
    ];
    assert_eq!(events(""), expected);
}

#[test]
fn with_internals_the_messages_of_collectives_are_flows_too() {
    let events = events("--cfg tracing/smpi/internals:yes --cfg tracing/smpi/computing:no");
    assert_eq!(events.iter().filter(|event| event.starts_with("flow")).count(), 4);
    assert!(!events.iter().any(|event| event.contains("computing")));
}
