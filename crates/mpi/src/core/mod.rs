//! The state of a run, and the few operations that every call is built from.

mod gate;
mod lull;
mod matching;
mod membership;
mod scheduler;
mod stall;
mod state;
mod strand;
mod transfer;
mod transfers;

pub(crate) use gate::*;
pub(crate) use lull::*;
pub(crate) use matching::*;
pub(crate) use membership::*;
pub(crate) use scheduler::*;
pub(crate) use stall::*;
pub(crate) use state::*;
pub(crate) use strand::*;
pub(crate) use transfer::*;
pub(crate) use transfers::*;
