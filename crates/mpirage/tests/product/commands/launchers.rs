//! `smpirun` against SimGrid's own, and `mpiexec`.

use std::fs;
use std::path::Path;

use mpirage_platform::{HostId, Source};

use super::{DEADLOCK, add_ring, add_script, with_pair};
use crate::support::{Finished, MPIRAGE, Scratch, assert_close, extra_inputs};

const RING_OF_3: &str = "the token passed 3 ranks and holds 3\n";

fn simgrid(scratch: &Scratch, arguments: &str) -> Finished {
    let mut smpirun = scratch.command("smpirun");
    Finished::of(smpirun.args(arguments.split_whitespace()).arg("--cfg=network/optim:Full"))
}

/// The number after the last `phrase` on stderr, as a script would read it.
fn number_after(phrase: &str, finished: &Finished) -> Option<f64> {
    finished.stderr.rsplit_once(phrase)?.1.split_whitespace().next()?.parse().ok()
}

/// A list of ranks that pass messages of three sizes around a ring, and then sum.
fn add_exchange(scratch: &Scratch, ranks: usize) {
    for rank in 0..ranks {
        let (next, previous) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
        let mut actions = vec!["init".into(), format!("compute {}", 1000 * (rank + 1))];
        for size in [100, 20_000, 3_000_000] {
            actions.push(format!("irecv {previous} 0 {size}"));
            actions.extend([format!("send {next} 0 {size}"), "waitall".into()]);
        }
        actions.extend(["allreduce 4096 0".into(), "finalize".into()]);
        let lines: String = actions.iter().map(|action| format!("{rank} {action}\n")).collect();
        scratch.write(&format!("rank-{rank}"), lines);
    }
    scratch.write("list", (0..ranks).map(|rank| format!("rank-{rank}\n")).collect::<String>());
}

#[test]
fn scripts_find_the_lines_and_the_placement_of_simgrid() {
    let scratch = Scratch::new();
    let cluster = r#"<cluster id="c" prefix="n" suffix="" radical="0-11" core="2" speed="1Mf"
                              bw="1Gbps" lat="10us"/>"#;
    let doctype = r#"<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">"#;
    scratch.write("c.xml", format!(r#"{doctype}<platform version="4.1">{cluster}</platform>"#));
    scratch.write("hosts", "n3:2\nn1\n");
    add_exchange(&scratch, 5);
    for flags in [
        "",
        "-hostfile hosts --cfg=smpi/init:0.25",
        "-machinefile hosts --log=root.thres:info --cfg=smpi/bw-factor:0:0.5,network/TCP-gamma:9e3",
    ] {
        let arguments =
            format!("-np 5 -platform c.xml -map {flags} -replay list --cfg=smpi/display-timing:1");
        let ours = scratch.mpirage(&format!("smpirun {arguments}")).success();
        let theirs = simgrid(&scratch, &arguments).success();
        for phrase in ["Simulation time", "Simulated time:"] {
            let [ours, theirs] = [&ours, &theirs].map(|run| number_after(phrase, run).unwrap());
            assert_close(ours, theirs, 2e-5);
        }
        let [ours, theirs] = [&ours, &theirs].map(|run| {
            let is_wanted =
                |line: &&str| line.contains("[rank") || line.contains("Simulation time");
            run.stderr.lines().filter(is_wanted).collect::<Vec<_>>()
        });
        assert_eq!(ours, theirs);
    }
}

/// Why our answer on one of SimGrid's example platforms is not that of the installed SimGrid.
fn departure(platform: &Path) -> Option<&'static str> {
    let name = platform.file_name()?.to_str()?;
    match name {
        "config.xml" => Some("Debian's SimGrid is too old for its settings"),
        "cluster_and_one_host.xml" => Some("SimGrid has no loopback in a zone with no routing"),
        _ => name.starts_with("wifi").then_some("Wi-Fi is refused"),
    }
}

/// A hostfile that reaches from the first host to the last, and so crosses zones.
fn spread_hosts(file: &Path, lines: usize) -> String {
    let platform = Source::open(file).and_then(|source| source.load()).unwrap();
    let host = |line| HostId((line * platform.host_count() / lines) as u32);
    (0..lines).map(|line| platform.host_name(host(line)) + "\n").collect()
}

#[test]
fn replays_on_simgrids_example_platforms_give_its_times() {
    let Some(inputs) = extra_inputs() else { return };
    let scratch = Scratch::new();
    add_exchange(&scratch, 6);
    let entries = fs::read_dir(inputs.join("public/simgrid/platforms")).unwrap();
    let platforms = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let (mut agreed, mut disagreements) = (0, Vec::new());
    for platform in platforms.filter(|platform| departure(platform).is_none()) {
        scratch.write("hosts", spread_hosts(&platform, 6));
        let arguments = format!("-platform {} -hostfile hosts -replay list", platform.display());
        let ours = scratch.mpirage(&format!("smpirun {arguments}"));
        let times =
            [&ours, &simgrid(&scratch, &arguments)].map(|run| number_after("Simulation time", run));
        match times {
            [Some(ours), Some(theirs)] if (ours - theirs).abs() <= 1e-6 + 2e-5 * theirs => {
                agreed += 1
            }
            [None, None] => drop(ours.fails_with(1, &["error: ", "help: "])),
            _ => disagreements.push((platform, times, ours.stderr)),
        }
    }
    assert!(disagreements.is_empty() && agreed >= 30, "{agreed} agree: {disagreements:#?}");
}

#[test]
fn smpirun_hides_its_own_flags_from_the_program_and_gives_each_host_a_rank() {
    let scratch = with_pair();
    add_ring(&scratch);
    add_script(&scratch, "start", "echo $SMPI_GLOBAL_SIZE \"$@\"; exec ./ring");
    let flags = "one --cfg=smpi/display-timing:yes --log=no_loc two -- --cfg=kept";
    let run = scratch.mpirage(&format!("smpirun -platform pair.xml -wrapper env ./start {flags}"));
    let stdout = run.fails_with(0, &["Simulated time: ", "MPI smpi, network SMPI"]).stdout;
    let arguments = "2 one two --cfg=kept\n".repeat(2);
    assert_eq!(stdout, arguments + "the token passed 2 ranks and holds 1\n");
}

#[test]
fn the_trace_flags_write_what_simgrids_tools_read() {
    let scratch = with_pair();
    add_ring(&scratch);
    scratch.write("pair.xml", super::PAIR.replace("raw", "SMPI"));
    let common = "-np 2 -platform pair.xml --cfg=smpi/simulate-computation:no";
    scratch
        .mpirage(&format!("smpirun {common} -trace -trace-grouped -replay send.trace"))
        .success();
    let dump = Finished::of(scratch.command("pj_dump").arg("smpi_simgrid.trace")).success();
    assert!(dump.stdout.contains("HOST"), "{}", dump.stdout);

    let traced = format!("smpirun {common} -trace-ti -trace-file list --summary s.json ./ring");
    scratch.mpirage(&traced).success();
    let replayed = simgrid(&scratch, &format!("{common} -replay list")).success();
    let time = scratch.json("s.json")["simulated_time"].as_f64().unwrap();
    assert_close(number_after("Simulation time", &replayed).unwrap(), time, 1e-3);
}

#[test]
fn smpirun_fails_where_simgrid_would_not_and_names_what_it_lacks() {
    let scratch = with_pair();
    scratch.write("stuck", DEADLOCK);
    scratch.mpirage("smpirun -platform pair.xml -replay stuck").fails_with(1, &["deadlock"]);
    scratch.mpirage("smpirun -platfrom pair.xml x").fails_with(2, &["did you mean `-platform`?"]);
    scratch.mpirage("smpirun -np").fails_with(2, &["needs a value"]);
    scratch.mpirage("smpirun -np 2 -replay stuck ./mine").fails_with(2, &["./mine"]);
}

#[test]
fn mpiexec_takes_the_flags_of_mpich_and_open_mpi_and_our_own() {
    let scratch = with_pair();
    add_ring(&scratch);
    add_script(&scratch, "start", "echo $A$B$C >../seen; exec ../ring");
    scratch.write("inner/.keep", "");
    let flags = "-np 3 -ppn 2 --oversubscribe --bind-to core -wdir inner -genv A 1 -env B=2 -x C=3";
    let mut mpiexec = scratch.command(MPIRAGE);
    mpiexec.arg("mpiexec").args(flags.split(' ')).args(["--mpi=ompi", "../start"]);
    mpiexec.env("MPIRAGE_OPTIONS", "--mpi smpi --summary '../the summary'");
    assert_eq!(Finished::of(&mut mpiexec).success().stdout, RING_OF_3);
    assert_eq!(scratch.read("seen"), "123\n");
    let summary = scratch.json("the summary");
    assert_eq!((&summary["hosts"], &summary["mpi"]), (&2.into(), &"ompi".into()));

    scratch.mpirage("mpirun -n 1 ./ring : -n 1 ./ring").fails_with(2, &["several programs"]);
    scratch.mpirage("mpirun --mca btl tcp ./ring").fails_with(2, &["`--mca` is not supported"]);
}
