//! Datatypes, and packing by them.
