//! MPICH's ABI: handle values, struct layouts and the C entry points.
