//! What a rank and the engine say to each other.
//!
//! A rank runs ahead of the clock, and collects commands until it needs an answer. Then it hands
//! over. The engine carries the commands out in order, and resumes the rank at the date at which
//! the last one ends.

use bytes::BytesMut;
use mpirage_base::{Seconds, Speed};
use mpirage_mpi::{Call, Outcome, RequestId, Site, Ticket};
use serde::{Deserialize, Serialize};

use crate::{Collected, Contribution, MeetingId, Need, remote};

/// Packed data. Clones and slices share it.
pub type Payload = bytes::Bytes;

/// A process has one, which serves whichever rank has the turn, and so stays in the cache.
/// Whoever reads a list leaves it empty for its next writer.
#[derive(Debug, Default)]
pub struct Exchange {
    pub batch: Batch,
    pub reply: Reply,
    /// The data that the batch holds.
    pub queued_bytes: usize,
    /// Small payloads are cut from it, which saves an allocation each.
    pub slate: BytesMut,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    pub commands: Vec<Command>,
    /// What the commands send; see [`Batch::attach`].
    pub payloads: Vec<Payload>,
}

/// The ticket of a message without data.
pub const NO_PAYLOAD: Ticket = Ticket(0);

impl Batch {
    /// The ticket under which a call of this batch sends `payload`.
    #[inline]
    pub fn attach(&mut self, payload: Payload) -> Ticket {
        if payload.is_empty() {
            return NO_PAYLOAD;
        }
        self.payloads.push(payload);
        Ticket(self.payloads.len() as u32)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    Perform(Call, Site),
    /// Gives [`Answer::Welcome`].
    Greet,
    /// Gives [`Answer::HostName`].
    NameHost,
    Contribute(Box<Contribution>),
    /// Gives [`Answer::Collected`]. It follows a call that has heard from all the ranks it needs.
    Collect(MeetingId, Need),
    /// The running results that the rank made of [`Collected::Operands`], for others to reuse.
    Folded(MeetingId, Box<(Need, Vec<Payload>)>),
    Remote(Box<remote::Order>),
    /// The only command of the batch that answers [`Answer::Errand`].
    Report(Box<remote::Report>),
    /// A sample of the CPU time that the program spent between two polls.
    BetweenPolls(Seconds),
    /// Sloppiness that the run survives. The text completes "rank 3 …"; only the first is shown.
    Warn(Box<str>, Site),
    /// Ends the whole run.
    Stop(Box<Stop>),
    /// The rank is about to exit.
    End,
}

/// `MPI_Abort`, or an error whose handler is fatal.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stop {
    /// Completes "rank 3 …".
    pub cause: String,
    pub site: Site,
    pub status: u8,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub now: Seconds,
    /// Of the batch's last command, if that is a call.
    pub outcome: Outcome,
    /// The data of each [`mpirage_mpi::Status::Message`] in `outcome` that is no probe's, in order.
    pub payloads: Vec<Payload>,
    /// To the batch's last command, if that asks something.
    pub answer: Option<Answer>,
    /// Receives whose requests were freed, and which have since ended.
    pub orphans: Vec<(RequestId, Payload)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Welcome(Welcome),
    HostName(String),
    Collected(Collected),
    Remote(Box<remote::Report>),
    /// Interrupts a rank that waits for its reply. It reports, and waits on.
    Errand(Box<remote::Errand>),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Welcome {
    /// Equal for the ranks of one simulated host.
    pub host: u32,
    /// Of one of its cores, before any profile slows it.
    pub speed: Speed,
    /// What one reading of the clock costs.
    pub clock_cost: Seconds,
    /// Turns measured time into work.
    pub machine_speed: Speed,
    /// A shorter burst of computation does not count.
    pub least_burst: Seconds,
    /// If not, the predefined communicators start with `MPI_ERRORS_RETURN`.
    pub errors_are_fatal: bool,
}
