//! Writing traces and timelines.
