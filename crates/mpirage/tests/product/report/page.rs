//! The page, in a browser.

use super::{Analysed, CLUSTER, trace};
use crate::support::{Finished, Scratch, repository_file};

fn with_markup_in_every_name() -> Analysed {
    let calls = [
        "compute 1e9;recv 2 7 1000000000",
        "compute 1e9",
        "compute 3e9;send 0 7 1000000000 @1",
        "compute 1e9",
    ];
    let site = "ranks 4\nsite 1 9 \"f<T>\" \"<!--<script>.c\"\n";
    let platform = CLUSTER.replace(r#""n""#, r#""&lt;/script>&lt;img src=x>""#);
    let scratch = Scratch::new();
    scratch.write("<i>.xml", platform.replace(r#"id="c""#, r#"id="&lt;img src=y>""#));
    scratch
        .write("<b>&amp;", trace(4, |rank| calls[rank as usize].into()).replace("ranks 4\n", site));
    Analysed::by(scratch, "replay --platform <i>.xml", "<b>&amp;")
}

fn too_large_to_show_whole() -> Analysed {
    let step = |rank| format!("compute {}e6;allreduce 8 0;", if rank == 1000 { 3 } else { 1 });
    Analysed::on(CLUSTER, &trace(4096, |rank| step(rank).repeat(11)))
}

#[test]
fn pages_work_offline_and_zoom_hover_and_sort() {
    let runs = [with_markup_in_every_name(), too_large_to_show_whole()];
    let pages = runs.each_ref().map(|run| run.scratch.path("report.html"));
    assert!(pages[1].metadata().unwrap().len() < 10_000_000);
    let script = repository_file("crates/analysis/web/test/browser.js");
    Finished::of(runs[0].scratch.command("node").arg(script).args(pages)).success();
}

#[test]
fn a_report_changes_no_time_and_is_the_same_on_every_run() {
    let step = |rank| format!("compute {}e6;alltoall 100000 100000;", 1 + rank % 3);
    let trace = trace(9, |rank| step(rank).repeat(3));
    let [one, other] = [(); 2].map(|()| Analysed::on(CLUSTER, &trace));
    assert!(one.scratch.read("report.html") == other.scratch.read("report.html"));
    let unobserved = other.scratch.time("replay", "--platform platform.xml trace");
    assert_eq!(one.summary["simulated_time"], unobserved);
}
