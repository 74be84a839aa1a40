//! The options of `run` and `replay`, and the commands that list things.

use super::{PAIR, add_ring, add_script, send_time, with_pair};
use crate::support::{Finished, MPIRAGE, Scratch, assert_close, repository_file};

#[test]
fn the_summary_gives_the_time_the_traffic_and_what_they_rest_on() {
    let scratch = with_pair();
    let phrases = ["simulated time 2.001 s", "pair.xml, 2 ranks on 2 hosts", "1 message, 1 MB"];
    let replay = scratch.mpirage("replay --platform pair.xml --summary s.json send.trace");
    assert_eq!(replay.fails_with(0, &phrases).stdout, "");
    let summary = scratch.json("s.json");
    assert_close(summary["simulated_time"].as_f64().unwrap(), send_time(1.0, 1.0, 1.0), 1e-12);
    assert_close(summary["compute_time"].as_f64().unwrap(), 0.5, 1e-12);
    assert_close(summary["mpi_time"].as_f64().unwrap(), 1.501, 1e-12);
    assert_eq!([&summary["ranks"], &summary["messages"], &summary["bytes"]], [2, 1, 999_984]);
    assert_eq!([&summary["mpi"], &summary["network_model"]], ["mpich", "raw"]);
}

#[test]
fn the_summary_names_the_algorithm_that_a_key_chose() {
    let scratch = with_pair();
    scratch
        .write("sum.trace", "0 allreduce 8 0\n1 allreduce 8 0\n0 allreduce 8 0\n1 allreduce 8 0\n");
    let replay = scratch.mpirage("replay --cfg smpi/allreduce:rdb --summary s.json sum.trace");
    replay.fails_with(0, &["allreduce: rdb"]);
    assert_eq!(scratch.json("s.json")["algorithms"]["allreduce"]["rdb"], 2);
}

#[test]
fn options_change_the_platform_and_cfg_wins_over_its_config() {
    let scratch = with_pair();
    let time =
        |options| scratch.time("replay", &format!("--platform pair.xml {options} send.trace"));
    assert_close(time("--speed x4 --latency 5ms --bandwidth x2"), send_time(4.0, 5.0, 2.0), 1e-12);
    assert_close(time("--compute off"), send_time(f64::INFINITY, 1.0, 1.0), 1e-12);
    let both = "--cfg smpi/lat-factor:3,network/bandwidth-factor:0.5";
    assert_close(time(both), send_time(1.0, 3.0, 0.5), 1e-12);
    let lv08 = "--cfg=network/model:LV08 --cfg=network/crosstraffic:no";
    assert_close(time(lv08), send_time(1.0, 13.01, 0.97), 1e-12);
}

#[test]
fn a_wrong_command_line_exits_with_2_and_says_how_to_mend_it() {
    let scratch = with_pair();
    for (options, phrase) in [
        ("--cfg smpi/alreduce:rdb", "did you mean `smpi/allreduce`?"),
        ("--cfg smpi/allreduce:rbd", "did you mean `rdb`?"),
        ("--cfg smpi/coll-selector:mvapich2", "mvapich2"),
        ("--cfg plugin:host_energy", "no plugins"),
        ("--cfg smpi/test:-1", "negative"),
        ("--cfg smpi/test", "has no value"),
        ("--bandwidth x0", "x0"),
        ("--mpi impi", "possible values"),
        ("--platfrom pair.xml", "--platform"),
        ("-n 0", "from 1 to"),
    ] {
        scratch.mpirage(&format!("replay {options} send.trace")).fails_with(2, &[phrase]);
    }
    scratch.mpirage("run -n 99999999 true").fails_with(2, &["from 1 to"]);
    scratch.mpirage("run -n 2").fails_with(2, &["PROGRAM"]);
}

#[test]
fn bad_input_exits_with_1_and_names_its_place() {
    let scratch = with_pair();
    scratch.mpirage("replay -n 3 send.trace").fails_with(1, &["send.trace", "2 ranks, but 3"]);
    scratch.write("ib.xml", PAIR.replace("raw", "IB"));
    scratch.mpirage("platform ib.xml").fails_with(1, &["ib.xml:4", "network/model:IB"]);
    scratch.mpirage("replay --platform ib.xml --cfg network/model:raw send.trace").success();
}

#[test]
fn a_built_in_platform_is_printed_as_xml_that_gives_the_same_time() {
    let scratch = with_pair();
    let line = "flat:nodes=4,cores=1,bw=1Gbps,lat=2us";
    for (arguments, option) in [(line, format!("--platform {line}")), ("-n 2", String::new())] {
        scratch
            .write("edit.xml", scratch.mpirage(&format!("platform {arguments}")).success().stdout);
        let by_xml = scratch.time("replay", "--platform edit.xml send.trace");
        assert_eq!(by_xml, scratch.time("replay", &format!("{option} send.trace")));
    }
}

#[test]
fn everything_after_the_program_is_its_own() {
    let scratch = Scratch::new();
    add_ring(&scratch);
    add_script(&scratch, "start", "printf '%s\\n' \"$*\"; exec ./ring");
    let run = scratch.mpirage("run --quiet -n 1 ./start -n 5 --help -- --cfg x").success();
    assert_eq!(run.stdout, "-n 5 --help -- --cfg x\nthe token passed 1 ranks and holds 0\n");
    assert_eq!(run.stderr, "");
}

#[test]
fn the_one_dash_options_of_other_launchers_work_before_the_program() {
    let scratch = with_pair();
    add_ring(&scratch);
    add_script(&scratch, "start", "echo $1; exec ./ring");
    scratch.write("hosts", "b\n");
    let run = scratch.mpirage("run -np 1 -hostfile hosts -platform pair.xml ./start -np");
    assert!(run.fails_with(0, &["pair.xml, 1 rank"]).stdout.starts_with("-np\n"));
}

#[test]
fn the_built_in_cluster_grows_to_the_hosts_of_a_hostfile() {
    let scratch = with_pair();
    scratch.write("hosts", "node-0\nnode-100\n");
    // At 10 Gflop/s, then over four cables of 500 ns and 25 GB/s.
    assert_close(scratch.time("replay", "--hostfile hosts send.trace"), 0.1 + 2e-6 + 4e-5, 1e-12);
}

#[test]
fn a_program_that_changes_folder_finds_its_platform_and_leaves_outputs_where_asked() {
    let scratch = with_pair();
    add_ring(&scratch);
    add_script(&scratch, "start", "mkdir -p inner; cd inner; exec ../ring");
    scratch.write("hosts", "b\na\nb\n");
    scratch.time("run", "--platform pair.xml --hostfile hosts ./start");
    let summary = scratch.json("summary.json");
    assert_eq!([&summary["ranks"], &summary["oversubscribed_ranks"]], [3, 1]);
    assert_eq!(summary["platform"], "pair.xml");
}

#[test]
fn every_listed_algorithm_is_accepted() {
    let scratch = with_pair();
    let listing = scratch.mpirage("algorithms").success().stdout;
    let mut replay = scratch.command(MPIRAGE);
    replay.arg("sweep");
    let allreduce = listing.lines().skip_while(|line| *line != "smpi/allreduce").skip(1);
    let names: Vec<_> =
        allreduce.map_while(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"rdb"), "{listing}");
    replay.args(["--vary", &format!("smpi/allreduce={}", names.join(",")), "send.trace"]);
    assert_eq!(Finished::of(&mut replay).success().stdout.lines().count(), names.len() + 1);
}

#[test]
fn the_manual_has_every_option_of_a_run() {
    let manual = std::fs::read_to_string(repository_file("docs/commands.md")).unwrap();
    let help = Scratch::new().mpirage("run --help").success().stdout;
    let options = help.split_whitespace().filter(|word| word.starts_with("--"));
    let missing: Vec<_> = options.filter(|option| !manual.contains(option)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn likely_slips_of_the_command_line_are_pointed_out() {
    let scratch = with_pair();
    scratch.write("app.c", "#include <mpi.h>\nint main() { MPI_Init(0, 0); MPI_Finalize(); }\n");
    scratch.mpirage("-n 2 app.c").fails_with(2, &["try `mpirage run -n 2 app.c`"]);
    scratch.write("run", "").mpirage("run --rank 2 app.c").fails_with(2, &["'--rank'"]);
    scratch.mpirage("run app.c -n 2").fails_with(0, &["`-n` goes to the program"]);
    scratch.mpirage("run send.trace").fails_with(1, &["mpirage replay"]);
    scratch.mpirage("replay --bandwidth 2 send.trace").fails_with(2, &["write `x2`"]);
    scratch.mpirage("replay --latency x2 send.trace").fails_with(0, &["ran on one host"]);
    let spread = scratch.mpirage("replay --latency x2 --ranks-per-host 1 send.trace").success();
    assert!(!spread.stderr.contains("one host"), "{spread:?}");
    let both = "sweep --vary hostfile=a,b --vary ranks-per-host=1,2 send.trace";
    scratch.mpirage(both).fails_with(2, &["vary only one"]);
}

#[test]
fn faster_cores_shorten_the_seconds_that_a_program_computes_here() {
    let scratch = Scratch::new();
    let main = "int main() { MPI_Init(0, 0); smpi_execute(8); MPI_Finalize(); }";
    scratch.write("app.c", format!("#include <smpi/smpi.h>\n{main}\n"));
    let time = |options| {
        scratch.time(
            "run",
            &format!("--compute off --platform flat:nodes=1,speed=2Gf {options} app.c"),
        )
    };
    assert_close(time(""), 8.0, 1e-12);
    assert_close(time("--speed x4"), 2.0, 1e-12);
    assert_close(time("--speed 4Gf"), 4.0, 1e-12);
    assert_close(time("--speed 4Gf --host-speed 1Gf"), 2.0, 1e-12);
}

#[test]
fn a_warning_that_cannot_be_written_does_no_harm() {
    let scratch = Scratch::new();
    scratch.write("cut.trace", "0 init\n0 compute 1\n");
    scratch.mpirage("replay cut.trace").fails_with(0, &["warning"]);
    let full = std::fs::File::create("/dev/full").unwrap();
    Finished::of(scratch.command(MPIRAGE).args(["replay", "cut.trace"]).stderr(full)).success();
}
