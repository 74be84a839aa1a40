//! Sweeps on this machine.

use std::process::Stdio;

use super::{PAIR, add_ring, add_script, column, send_time, wait_until, with_pair};
use crate::support::{Finished, MPIRAGE, Scratch, assert_close};

fn times(scratch: &Scratch) -> Vec<f64> {
    column(scratch, "out.csv", "simulated_time").iter().map(|time| time.parse().unwrap()).collect()
}

#[test]
fn every_combination_comes_in_the_order_listed() {
    let scratch = with_pair();
    let vary = "--vary speed=x1,4Gf --vary latency=x3,0 --vary bandwidth=x0.5,x2";
    let sweep =
        scratch.mpirage(&format!("sweep --platform pair.xml {vary} --csv out.csv send.trace"));
    let table = sweep.success().stdout;
    assert!(table.lines().nth(1).unwrap().contains("3.003 s"), "{table}");
    assert_eq!(column(&scratch, "out.csv", "latency"), ["x3", "x3", "0", "0"].repeat(2));
    let times = times(&scratch);
    assert_eq!(times.len(), 8);
    for (point, time) in times.into_iter().enumerate() {
        let expected =
            send_time([1.0, 4.0][point / 4], [3.0, 0.0][point / 2 % 2], [0.5, 2.0][point % 2]);
        assert_close(time, expected, 1e-12);
    }
}

#[test]
fn a_sweep_gives_the_numbers_of_single_replays() {
    let scratch = with_pair();
    scratch.write("apart", "node-0\nnode-1\n").write("together", "node-0:2\n");
    scratch.write("sum", "0 allreduce 4000 0\n1 allreduce 4000 0\n");
    let platforms = "flat:nodes=2,bw=1Gbps,fattree:nodes=8,lat=3us";
    let vary = format!(
        "--vary platform={platforms} --vary hostfile=apart,together --vary mpi=smpi,ompi \
         --vary smpi/os=0:1e-6:0,0:0:1e-9"
    );
    scratch.mpirage(&format!("sweep {vary} --csv out.csv sum")).success();
    let [platform, hostfile, mpi, overhead] =
        ["platform", "hostfile", "mpi", "smpi/os"].map(|key| column(&scratch, "out.csv", key));
    let single = |point: usize| {
        let cluster = format!("--platform {} --hostfile {}", platform[point], hostfile[point]);
        let model = format!("--mpi {} --cfg smpi/os:{}", mpi[point], overhead[point]);
        scratch.time("replay", &format!("{cluster} {model} sum"))
    };
    assert_eq!(times(&scratch), (0..16).map(single).collect::<Vec<_>>());
}

#[test]
fn a_program_gives_a_scaling_curve() {
    let scratch = Scratch::new();
    add_ring(&scratch);
    for program in ["./ring", "ring.c"] {
        let sweep = format!("sweep --compute off --vary ranks=2,8,40 --csv out.csv {program}");
        assert!(!scratch.mpirage(&sweep).success().stdout.contains("token"));
        assert_eq!(column(&scratch, "out.csv", "messages"), ["2", "8", "40"]);
    }
    assert_eq!(times(&scratch)[2], scratch.time("run", "--compute off -n 40 ./ring"));
}

#[test]
fn a_failed_point_is_reported_and_the_others_are_kept() {
    let scratch = with_pair();
    let sweep = "sweep --vary platform=later.xml,pair.xml --csv out.csv --html out.html send.trace";
    scratch
        .mpirage(sweep)
        .fails_with(1, &["1 of 2 points failed", "platform=later.xml: later.xml"]);
    assert_eq!(column(&scratch, "out.csv", "simulated_time")[0], "");
    assert!(column(&scratch, "out.csv", "error")[0].contains("No such file"));
    assert!(scratch.read("out.html").contains("2.001 s"));

    // What was kept must not outlive the files that it came from.
    scratch.write("later.xml", PAIR).write("pair.xml", PAIR.replace("1ms", "10ms"));
    scratch.mpirage(sweep).success();
    assert_close(times(&scratch)[1], send_time(1.0, 10.0, 1.0), 1e-12);
}

#[test]
fn a_killed_sweep_resumes_where_it_was() {
    let scratch = Scratch::new();
    add_ring(&scratch);
    let hang_third = "if [ $(wc -l <starts) = 3 ]; then echo $$ >hung; exec tail -f starts; fi";
    add_script(&scratch, "start", &format!("echo >>starts; {hang_third}; exec ./ring"));
    let sweep = "sweep --jobs 1 --vary latency=x1,x2,x3,x4 --csv out.csv ./start";
    let mut first =
        scratch.command(MPIRAGE).args(sweep.split(' ')).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the third point hangs", || {
        scratch.path("hung").metadata().is_ok_and(|file| file.len() > 0)
    });
    scratch.mpirage(sweep).fails_with(1, &["already running"]);
    first.kill().and_then(|()| first.wait()).unwrap();
    let status = format!("/proc/{}/status", scratch.read("hung").trim());
    let is_gone =
        || std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"));
    wait_until("the point ends with its sweep", is_gone);
    assert!(!scratch.path("out.csv").exists());

    scratch.mpirage(sweep).fails_with(0, &["resuming after 2 points of 4"]);
    assert_eq!((times(&scratch).len(), scratch.read("starts").len()), (4, 5));
}

#[test]
fn a_wrong_sweep_is_refused_before_any_point_runs() {
    let scratch = with_pair();
    for (options, phrase) in [
        ("--vary bandwith=x2", "did you mean `bandwidth`?"),
        ("--vary smpi/allredcue=rdb", "did you mean `smpi/allreduce`?"),
        ("--vary latency=x1,fast", "fast"),
        ("--vary latency=x1,", "empty"),
        ("--vary latency", "no values"),
        ("--vary mpi=mpich,impi", "impi"),
        ("--vary ranks=2,4", "the program instead"),
        ("--vary speed=x2 --csv send.trace", "would overwrite"),
        ("--vary platform=flat:nodes=2,pair.xml --html pair.xml", "would overwrite"),
    ] {
        scratch.mpirage(&format!("sweep {options} send.trace")).fails_with(2, &[phrase]);
    }
    scratch.mpirage("sweep --vary speed=x2 missing").fails_with(1, &["missing"]);
    scratch.mpirage("sweep --vary speed=x2 /dev/stdin").fails_with(1, &["cannot be a pipe"]);
}

#[test]
fn a_sweep_of_links_that_no_message_takes_says_so() {
    let scratch = with_pair();
    scratch.mpirage("sweep --vary latency=x1,x2 send.trace").fails_with(0, &["on one host"]);
    let spread = scratch.mpirage("sweep --ranks-per-host 1 --vary latency=x1,x2 send.trace");
    assert_eq!(spread.success().stderr, "");
}

#[test]
fn options_may_follow_a_trace() {
    let scratch = with_pair();
    scratch.mpirage("sweep --vary speed=x2 send.trace --platform pair.xml --csv out.csv").success();
    assert_close(times(&scratch)[0], send_time(2.0, 1.0, 1.0), 1e-12);
}

#[test]
fn names_stay_text_in_the_page_and_the_csv() {
    let scratch = with_pair();
    scratch.write("<img src=x>.xml", PAIR).write("=1+1", PAIR);
    let mut sweep = scratch.command(MPIRAGE);
    sweep.args(["sweep", "--vary", "platform=<img src=x>.xml,=1+1", "--vary", "speed=x1,x2"]);
    Finished::of(sweep.args("--csv out.csv --html out.html send.trace".split(' '))).success();
    let page = scratch.read("out.html");
    assert!(page.contains("&lt;img src=x&gt;.xml") && !page.contains("<img"), "{page}");
    assert_eq!((page.matches("<circle").count(), page.matches("class=\"bar\"").count()), (4, 4));
    assert_eq!(column(&scratch, "out.csv", "platform")[2], "'=1+1");
}

#[test]
fn a_terminal_sees_progress_and_a_pipe_does_not() {
    let scratch = Scratch::new();
    add_ring(&scratch);
    let wait = "until grep -q 'points done' screen; do sleep 0.05; done";
    add_script(&scratch, "start", &format!("timeout 120 sh -c \"{wait}\"; exec ./ring"));
    let sweep = "sweep --vary speed=x1 ./start";
    let mut terminal = scratch.command("script");
    terminal.args(["--quiet", "--return", "--flush", "--command", &format!("{MPIRAGE} {sweep}")]);
    let screen = Finished::of(terminal.arg("screen")).success().stdout;
    assert!(screen.contains("0 of 1 points done"), "{screen}");

    add_script(&scratch, "start", "timeout 1 tail -f /dev/null; exec ./ring");
    assert_eq!(scratch.mpirage(sweep).success().stderr, "");
}
