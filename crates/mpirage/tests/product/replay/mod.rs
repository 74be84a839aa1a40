//! Replays of traces that are written by hand, or by SimGrid.

mod broken;
mod files;
mod native;
mod public;
mod simgrid;

use crate::support::{Finished, Scratch, assert_close};

/// Hosts of 1 Gflop/s. A message alone takes [`message`].
pub const PLAIN: &str = "--mpi smpi --platform flat:nodes=8,cores=1,speed=1Gf,bw=1MBps,lat=1ms \
                         --cfg network/model:raw";
/// Under SimGrid's model, of the first test in a row. The second costs twice that.
const TEST: f64 = 1e-4;

/// It crosses two links, with an envelope of 16 bytes.
pub fn message(bytes: u64) -> f64 {
    2e-3 + (bytes + 16) as f64 / 1e6
}

/// A folder whose file `t` holds `lines`, with `;` for the end of a line.
fn with_trace(lines: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("t", lines.split(';').map(|line| format!("{}\n", line.trim())).collect::<String>());
    scratch
}

fn replay(options: &str, lines: &str) -> Finished {
    with_trace(lines).mpirage(&format!("replay {PLAIN} {options} t"))
}

#[track_caller]
fn assert_takes(options: &str, lines: &str, seconds: f64) {
    assert_close(with_trace(lines).time("replay", &format!("{PLAIN} {options} t")), seconds, 1e-9);
}
