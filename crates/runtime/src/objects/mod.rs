//! What a rank's handles stand for.
