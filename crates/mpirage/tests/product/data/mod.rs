//! Datatypes, operators, windows and files.
