//! Agreement with SimGrid on random platforms and traces.
