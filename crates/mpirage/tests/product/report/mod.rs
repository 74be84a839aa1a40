//! The analysis and its page.

mod live;
mod page;
mod planted;

use serde_json::Value;

use crate::support::{Scratch, assert_close};

/// A byte, a flop and a nanosecond are worth the same here, and messages have no latency.
const CLUSTER: &str = r#"<platform version="4.1">
  <config><prop id="network/model" value="raw"/></config>
  <cluster id="c" prefix="n" suffix="" radical="0-4095" speed="1Gf" bw="1GBps" lat="0s"/>
</platform>"#;

/// A trace in which rank `r` makes the calls `calls(r)`, which `;` separates.
fn trace(ranks: u32, calls: impl Fn(u32) -> String) -> String {
    let lines = |rank| -> String {
        let calls = calls(rank);
        let calls = calls.split(';').filter(|call| !call.is_empty());
        calls.map(|call| format!("{rank} {call}\n")).collect()
    };
    format!("mpirage-trace 1\nranks {ranks}\n{}end\n", (0..ranks).map(lines).collect::<String>())
}

/// What a replay with `--report` says.
struct Analysed {
    summary: Value,
    terminal: String,
    scratch: Scratch,
}

impl Analysed {
    #[track_caller]
    fn on(platform: &str, trace: &str) -> Self {
        let scratch = Scratch::new();
        scratch.write("platform.xml", platform).write("trace", trace);
        Self::by(scratch, "replay --platform platform.xml", "trace")
    }

    #[track_caller]
    fn by(scratch: Scratch, command: &str, subject: &str) -> Self {
        let outputs = "--report report.html --summary summary.json";
        let terminal = scratch.mpirage(&format!("{command} {outputs} {subject}")).success().stderr;
        Self { summary: scratch.json("summary.json"), terminal, scratch }
    }

    /// Each key is a JSON pointer. The tolerance covers the 16 bytes of each message's envelope.
    #[track_caller]
    fn has(&self, figures: &[(&str, f64)]) -> &Self {
        for &(pointer, expected) in figures {
            let actual = self.summary.pointer(pointer).and_then(Value::as_f64);
            let actual = actual.unwrap_or_else(|| panic!("no {pointer} in {:#}", self.summary));
            println!("{pointer}");
            assert_close(1.0 + actual, 1.0 + expected, 1e-6);
        }
        self
    }

    #[track_caller]
    fn says(&self, phrases: &[&str]) -> &Self {
        let page = self.scratch.read("report.html");
        for phrase in phrases {
            assert!(self.terminal.contains(phrase), "no `{phrase}` in:\n{}", self.terminal);
            assert!(page.contains(phrase), "no `{phrase}` in the page");
        }
        self
    }
}
