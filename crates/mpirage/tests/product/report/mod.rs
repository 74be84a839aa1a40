//! The analysis and its report.
