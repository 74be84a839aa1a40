//! Turns the lines of our own traces into calls.
//!
//! Invariant: a line's every word is understood or refused, so a newer trace is never misread.

mod collective;
mod construct;
mod frame;
mod line;
mod player;
mod point_to_point;
mod shortcut;
mod statement;

pub use frame::Frame;
pub use player::Player;
