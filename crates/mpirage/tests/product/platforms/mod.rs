//! Platform files and hostfiles.
