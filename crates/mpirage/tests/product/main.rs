//! Tests that drive the built `mpirage` as a user would. They share one binary, to link only once.

mod commands;
mod data;
mod differential;
mod hosting;
mod mpi;
mod platforms;
mod replay;
mod report;
mod support;
mod toolchain;
mod tracing;
