//! Traces of live runs, their replays, and timelines.

mod cases;
mod layout;
mod paje;
mod perfetto;
mod polling;
mod random;

use crate::support::{Finished, Scratch};

/// Shows all that a Paje file can say of calls and messages.
const EVERYTHING: &str = "--cfg tracing/smpi/display-sizes:yes --cfg tracing/smpi/internals:yes \
                          --cfg tracing/smpi/computing:yes --cfg tracing/smpi/sleeping:yes \
                          --cfg smpi/trace-call-location:yes --cfg tracing/precision:9";

/// What `pj_dump` makes of a Paje file, which it must accept.
struct Dump(Vec<Vec<String>>);

impl Dump {
    #[track_caller]
    fn of(scratch: &Scratch, arguments: &str) -> Self {
        let mut command = scratch.command("pj_dump");
        let rows =
            Finished::of(command.args(["-u", "-l", "9"]).args(arguments.split(' '))).success();
        Self(rows.stdout.lines().map(|row| row.split(", ").map(String::from).collect()).collect())
    }

    /// The chosen columns, joined by spaces, of the rows of one kind that hold every word; sorted.
    fn select(&self, kind: &str, words: &[&str], columns: &[usize]) -> Vec<String> {
        let holds =
            |row: &[String], word: &str| row.iter().any(|field| field.trim_matches('"') == word);
        let rows =
            self.0.iter().filter(|row| row[0] == kind && words.iter().all(|it| holds(row, it)));
        let join = |row: &Vec<String>| {
            Vec::from_iter(columns.iter().map(|&column| row[column].trim_matches('"'))).join(" ")
        };
        let mut selected: Vec<_> = rows.map(join).collect();
        selected.sort();
        selected
    }

    /// Each as its sender, its receiver and its size.
    fn messages(&self) -> Vec<String> {
        let links = self.select("Link", &["MPI_LINK"], &[7, 8, 10]);
        links.iter().map(|link| link.replace("rank-", "")).collect()
    }

    /// With internals and sizes, the links are the summary's messages.
    #[track_caller]
    fn assert_adds_up(&self, summary: &serde_json::Value) {
        let sizes = self.select("Link", &["MPI_LINK"], &[10]);
        assert_eq!(summary["messages"], sizes.len());
        assert_eq!(
            summary["bytes"],
            sizes.iter().map(|size| size.parse::<u64>().unwrap()).sum::<u64>()
        );
    }
}
