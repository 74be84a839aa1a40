//! Explains a run: where the time goes and who is to blame.
