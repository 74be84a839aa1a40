//! The clock, the event queue, and the sharing of links and cores.
