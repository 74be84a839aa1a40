//! Progress on a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use mpirage_base::say;

/// Work that ends sooner shows no progress.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const REDRAW_PAUSE: Duration = Duration::from_millis(200);
const FIRST_LINE_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_LINE_PAUSE: Duration = Duration::from_secs(30);
const ERASE_LINE: &str = "\r\x1b[K";

/// Says how far some work is, if stderr is a terminal. It has no thread, so a process may fork.
pub struct Ticker {
    start: Instant,
    /// `None` if nobody watches.
    due: Option<Duration>,
    redraws: bool,
    is_drawn: bool,
}

impl Ticker {
    /// One line that is redrawn, and erased at the end.
    pub fn in_place(is_wanted: bool) -> Self {
        Self::new(is_wanted, FIRST_PAUSE, true)
    }

    /// Whole lines, ever more rarely, for a terminal that a program writes to as well.
    pub(crate) fn by_lines(is_wanted: bool) -> Self {
        Self::new(is_wanted, FIRST_LINE_PAUSE, false)
    }

    fn new(is_wanted: bool, pause: Duration, redraws: bool) -> Self {
        let due = (is_wanted && io::stderr().is_terminal()).then_some(pause);
        Self { start: Instant::now(), due, redraws, is_drawn: false }
    }

    pub fn tick(&mut self, describe: impl FnOnce() -> String) {
        let Some(due) = self.due else { return };
        let elapsed = self.start.elapsed();
        if elapsed < due {
            return;
        }
        let line = format!("mpirage: {} s: {}", elapsed.as_secs(), describe());
        if self.redraws {
            self.due = Some(elapsed + REDRAW_PAUSE);
            self.is_drawn = true;
            say(&format!("{ERASE_LINE}{line}"));
        } else {
            self.due = Some(elapsed + elapsed.min(LONGEST_LINE_PAUSE));
            say(&format!("{line}\n"));
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        if self.is_drawn {
            say(ERASE_LINE);
        }
    }
}
