//! Runs short programs of calls, and holds their dates to the model's closed forms.

mod communicators;
mod faults;
mod point_to_point;
mod polls;
mod reference;
pub mod support;
mod windows;
