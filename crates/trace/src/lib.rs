//! Calls to and from trace files, and timelines for viewers.
