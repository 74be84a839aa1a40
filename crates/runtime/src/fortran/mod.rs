//! The Fortran entry points.
