//! The MPI library that programs load: the ABI, handles, datatypes, moving data, and hosting.
//!
//! It never knows how time is computed. All of the project's `unsafe` code is here.

#![allow(unsafe_code)]

mod abi;
mod allocator;
mod api;
mod datatype;
mod extensions;
mod file;
mod fortran;
mod hosting;
mod objects;
mod operator;
mod rank;
mod window;
