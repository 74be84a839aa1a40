//! The compiler wrappers, the ABI and the Fortran bindings.
